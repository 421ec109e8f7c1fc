//! The figures of an evaluation.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde::Serialize;

use super::{Score, Scores, Setting};
use crate::dating::distribution::CLOSE_YEARS;

const CALIBRATION_BINS: usize = 5;

#[derive(Serialize)]
pub struct Report {
    all: Figures,
    /// Five equal groups, from the least sure to the most.
    by_confidence: Vec<Figures>,
    by_decade: BTreeMap<String, Figures>,
    by_collection: BTreeMap<String, Figures>,
    by_fold: BTreeMap<String, Figures>,
    in_context: Vec<InContext>,
    /// Of held-out photos that were turned into negatives, or given only a negative's cast.
    abstained_on_negatives: Option<f64>,
    abstained_on_tinted: Option<f64>,
}

#[derive(Serialize)]
struct InContext {
    arrangement: String,
    dated_share: f32,
    /// The mean error as a share of that of the pixels alone, on the same photos.
    error_ratio: f64,
    error_ratio_by_fold: BTreeMap<String, f64>,
    #[serde(flatten)]
    figures: Figures,
}

impl InContext {
    fn new(setting: &Setting, pairs: &[(Score, Score)]) -> Self {
        let ratio = |fold: Option<&String>| {
            let kept = pairs.iter().filter(|(score, _)| fold.is_none_or(|fold| *fold == score.fold));
            let (alone, in_context): (Vec<_>, Vec<_>) =
                kept.map(|(alone, in_context)| (alone, in_context)).unzip();
            Figures::new(&in_context).mean_error / Figures::new(&alone).mean_error
        };
        let folds: BTreeSet<_> =
            pairs.iter().map(|(score, _)| &score.fold).filter(|fold| !fold.is_empty()).collect();
        Self {
            arrangement: format!("{:?}", setting.arrangement).to_lowercase(),
            dated_share: setting.dated_share,
            error_ratio: ratio(None),
            error_ratio_by_fold: folds.into_iter().map(|fold| (fold.clone(), ratio(Some(fold)))).collect(),
            figures: Figures::new(&pairs.iter().map(|(_, score)| score).collect::<Vec<_>>()),
        }
    }
}

#[derive(Serialize)]
struct Figures {
    photos: usize,
    mean_error: f64,
    within_5: f64,
    within_10: f64,
    mean_confidence: f64,
    range_holds: f64,
    median_range_width: i32,
    mean_views: f64,
    abstained: f64,
}

impl Figures {
    fn new(scores: &[&Score]) -> Self {
        let mean = |value: &dyn Fn(&Score) -> f64| {
            scores.iter().map(|score| value(score)).sum::<f64>() / scores.len() as f64
        };
        let error = |score: &Score| (score.estimate.year - score.year).abs();
        let mut widths: Vec<i32> =
            scores.iter().map(|score| score.estimate.latest - score.estimate.earliest).collect();
        widths.sort_unstable();
        Self {
            photos: scores.len(),
            mean_error: mean(&|score| error(score).into()),
            within_5: mean(&|score| (error(score) <= CLOSE_YEARS).into()),
            within_10: mean(&|score| (error(score) <= 10).into()),
            mean_confidence: mean(&|score| score.estimate.confidence),
            range_holds: mean(&|score| {
                (score.estimate.earliest..=score.estimate.latest).contains(&score.year).into()
            }),
            median_range_width: widths[widths.len() / 2],
            abstained: mean(&|score| score.is_turned_away.into()),
            mean_views: mean(&|score| score.views as f64),
        }
    }
}

impl Report {
    /// There must be at least one score.
    pub fn new(Scores { pixels_alone: scores, in_context, on_film }: &Scores, settings: &[Setting]) -> Self {
        let grouped = |key: &dyn Fn(&Score) -> String| {
            let mut groups = BTreeMap::<_, Vec<_>>::new();
            scores.iter().for_each(|score| groups.entry(key(score)).or_default().push(score));
            groups
                .into_iter()
                .filter(|(name, _)| !name.is_empty())
                .map(|(name, group)| (name, Figures::new(&group)))
                .collect()
        };
        let abstained = |kind: usize| {
            (!on_film.is_empty())
                .then(|| on_film.iter().filter(|both| both[kind]).count() as f64 / on_film.len() as f64)
        };
        let mut ranked: Vec<&Score> = scores.iter().collect();
        ranked.sort_by(|one, other| one.estimate.confidence.total_cmp(&other.estimate.confidence));
        Self {
            all: Figures::new(&ranked),
            abstained_on_negatives: abstained(0),
            abstained_on_tinted: abstained(1),
            by_confidence: ranked.chunks(ranked.len().div_ceil(CALIBRATION_BINS)).map(Figures::new).collect(),
            by_decade: grouped(&|score| format!("{}s", score.year / 10 * 10)),
            by_collection: grouped(&|score| score.collection.clone()),
            by_fold: grouped(&|score| {
                if score.fold.is_empty() { String::new() } else { format!("fold {}", score.fold) }
            }),
            in_context: settings
                .iter()
                .zip(in_context)
                .filter(|(_, pairs)| !pairs.is_empty())
                .map(|(setting, pairs)| InContext::new(setting, pairs))
                .collect(),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:24}  photos  error  within 5  within 10  confidence  range holds  width  views", "")?;
        let by_confidence = (1..)
            .zip(&self.by_confidence)
            .map(|(rank, figures)| (format!("confidence group {rank}"), figures));
        let by_name = self
            .by_decade
            .iter()
            .chain(&self.by_collection)
            .chain(&self.by_fold)
            .map(|(name, figures)| (name.clone(), figures));
        for (name, figures) in
            std::iter::once(("all".to_owned(), &self.all)).chain(by_confidence).chain(by_name)
        {
            let Figures { photos, mean_error, median_range_width: width, mean_views, .. } = figures;
            let [five, ten, confidence, holds] =
                [figures.within_5, figures.within_10, figures.mean_confidence, figures.range_holds]
                    .map(|share| share * 100.0);
            write!(
                f,
                "\n{name:24}  {photos:6}  {mean_error:5.2}  {five:7.0}%  {ten:8.0}%  {confidence:9.0}%  {holds:10.0}%  {width:5}  {mean_views:5.1}"
            )?;
        }
        write!(f, "\n\nabstains on {:.1}% of these photos", self.all.abstained * 100.0)?;
        if let Some((negatives, tinted)) = self.abstained_on_negatives.zip(self.abstained_on_tinted) {
            write!(
                f,
                ", on {:.0}% of their negatives, and on {:.1}% with only the cast of one",
                negatives * 100.0,
                tinted * 100.0
            )?;
        }
        if !self.in_context.is_empty() {
            write!(
                f,
                "\n\narrangement  dated  error  against pixels alone  within 5  confidence  range holds  width"
            )?;
        }
        for InContext { arrangement, dated_share, error_ratio, figures, .. } in &self.in_context {
            let Figures { mean_error, median_range_width: width, .. } = figures;
            let [dated, five, confidence, holds] =
                [f64::from(*dated_share), figures.within_5, figures.mean_confidence, figures.range_holds]
                    .map(|share| share * 100.0);
            write!(
                f,
                "\n{arrangement:11}  {dated:4.0}%  {mean_error:5.2}  {error_ratio:20.2}  {five:7.0}%  {confidence:9.0}%  {holds:10.0}%  {width:5}"
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dating::distribution::Estimate;

    #[test]
    fn figures_match_a_worked_example() {
        let estimate = Estimate { year: 1970, earliest: 1960, latest: 1978, confidence: 0.4 };
        let scores = [1970, 1965, 1980, 1945].map(|year| Score {
            year,
            collection: String::new(),
            fold: String::new(),
            estimate,
            views: 5,
            is_turned_away: false,
        });
        let all = Figures::new(&scores.each_ref());
        assert_eq!((all.mean_error, all.within_5, all.within_10), (10.0, 0.5, 0.75));
        assert_eq!((all.range_holds, all.median_range_width), (0.5, 18));
    }
}
