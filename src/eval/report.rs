//! The figures of an evaluation.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use super::Score;
use crate::dating::distribution::CLOSE_YEARS;

const CALIBRATION_BINS: usize = 5;

#[derive(Serialize)]
pub struct Report {
    all: Figures,
    /// Five equal groups, from the least sure to the most.
    by_confidence: Vec<Figures>,
    by_decade: BTreeMap<String, Figures>,
    by_collection: BTreeMap<String, Figures>,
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
            mean_views: mean(&|score| score.views as f64),
        }
    }
}

impl Report {
    /// `scores` must not be empty.
    pub fn new(scores: &[Score]) -> Self {
        let grouped = |key: &dyn Fn(&Score) -> String| {
            let mut groups = BTreeMap::<_, Vec<_>>::new();
            scores.iter().for_each(|score| groups.entry(key(score)).or_default().push(score));
            groups
                .into_iter()
                .filter(|(name, _)| !name.is_empty())
                .map(|(name, group)| (name, Figures::new(&group)))
                .collect()
        };
        let mut ranked: Vec<&Score> = scores.iter().collect();
        ranked.sort_by(|one, other| one.estimate.confidence.total_cmp(&other.estimate.confidence));
        Self {
            all: Figures::new(&ranked),
            by_confidence: ranked.chunks(ranked.len().div_ceil(CALIBRATION_BINS)).map(Figures::new).collect(),
            by_decade: grouped(&|score| format!("{}s", score.year / 10 * 10)),
            by_collection: grouped(&|score| score.collection.clone()),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:24}  photos  error  within 5  within 10  confidence  range holds  width  views", "")?;
        let by_confidence = (1..)
            .zip(&self.by_confidence)
            .map(|(rank, figures)| (format!("confidence group {rank}"), figures));
        let by_name =
            self.by_decade.iter().chain(&self.by_collection).map(|(name, figures)| (name.clone(), figures));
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
            estimate,
            views: 5,
        });
        let all = Report::new(&scores).all;
        assert_eq!((all.mean_error, all.within_5, all.within_10), (10.0, 0.5, 0.75));
        assert_eq!((all.range_holds, all.median_range_width), (0.5, 18));
    }
}
