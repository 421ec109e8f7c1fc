//! What the album and the anchors say about a photo's year.
//!
//! Either the photo is from the very year of an anchor in its album, or its year follows a
//! softmax over a weighted sum of *opinions*. The weights are fitted on unseen collections, which
//! keeps pooling from growing overconfident: the photos of one roll share their errors.

use std::sync::LazyLock;

use super::{ContextModel, Neighbourhood};
use crate::dating::{
    distribution::{Distribution, gaussian},
    vector::{add_scaled, combine, dot},
    years::Years,
};

pub const OPINION_COUNT: usize = 8;

/// How much of an anchor's error is its own, beside the share that photos like it have too.
const OWN_ERROR_VARIANCE: f32 = 0.5;

/// In deviations. One wrong anchor can pull only so far.
const LARGEST_ERROR: f32 = 2.5;

/// For each year, a bell around it that is scaled to a mean height of one.
type Bells = LazyLock<Vec<Vec<f32>>>;

static NARROW: Bells = LazyLock::new(|| bells(4.0));
static WIDE: Bells = LazyLock::new(|| bells(10.0));

fn bells(deviation: f32) -> Vec<Vec<f32>> {
    let scale = Years::MODEL.count() as f32;
    Years::MODEL
        .iter()
        .map(|year| gaussian(year, deviation).into_iter().map(|share| share * scale).collect())
        .collect()
}

fn index(year: i32) -> usize {
    (year.clamp(Years::MODEL.first, Years::MODEL.last) - Years::MODEL.first) as usize
}

/// The logarithm of one plus a weighted sum.
fn density<'a>(parts: impl Iterator<Item = (f32, &'a [f32])>) -> Vec<f32> {
    let mut sum = vec![0.0; Years::MODEL.count()];
    parts.for_each(|(weight, heights)| add_scaled(&mut sum, weight, heights));
    sum.into_iter().map(f32::ln_1p).collect()
}

fn shifted(logits: &[f32], years_later: f32) -> Vec<f32> {
    let last = logits.len() - 1;
    let at = |place: f32| {
        logits[place as usize] * (1.0 - place.fract())
            + logits[(place as usize + 1).min(last)] * place.fract()
    };
    (0..=last).map(|year| at((year as f32 - years_later).clamp(0.0, last as f32))).collect()
}

impl Neighbourhood<'_> {
    /// For each year, the odds that the photo shares it with an anchor of its album.
    pub fn anchor_odds(&self, same_year: &[f32]) -> Vec<f32> {
        let mut odds = vec![0.0f32; Years::MODEL.count()];
        for (years, chance) in
            self.others().zip(same_year).filter_map(|((_, other), chance)| Some((other.years?, chance)))
        {
            for year in years.iter() {
                // Anchors that agree have raised each other's chance already, so they do not add up.
                odds[index(year)] = odds[index(year)].max(chance / (1.001 - chance) / years.count() as f32);
            }
        }
        odds
    }

    /// Each is one logit a year. `odds` are those of [`Self::anchor_odds`].
    pub fn opinions(&self, same_year: &[f32], odds: &[f32]) -> [Vec<f32>; OPINION_COUNT] {
        let own = &self.own().logs;
        // Squared, so that many unlikely companions do not add up to a likely one.
        let company: f32 = same_year.iter().map(|chance| chance * chance).sum();
        let mut pooled = combine(&[1.0 / (1.0 + company)], &[own]);
        for ((_, other), chance) in self.others().zip(same_year) {
            add_scaled(&mut pooled, chance * chance / (1.0 + company), &other.look.logs);
        }
        let anchors =
            || self.anchors.iter().map(|(look, year, likeness)| (*look, index(*year), likeness.max(0.0)));
        [
            own.clone(),
            // The occasion moves the estimate, and sharpens it.
            combine(&[1.0, -1.0], &[&pooled, own]),
            combine(&[company / (1.0 + company)], &[&pooled]),
            // The model errs on this photo as it does on anchors like it.
            combine(&[1.0, -1.0], &[&shifted(&pooled, self.expected_error()), &pooled]),
            // The years of alike anchors are likely, but not where the model merely thinks that they are.
            density(anchors().map(|(_, year, likeness)| (likeness.powi(2), WIDE[year].as_slice()))),
            density(anchors().map(|(_, year, likeness)| (5.0 * likeness.powi(5), NARROW[year].as_slice()))),
            density(anchors().map(|(look, _, likeness)| {
                (likeness.powi(2) * Years::MODEL.count() as f32, look.distribution.probabilities())
            })),
            // An album that is not from one year may still be from a few.
            density(
                odds.iter()
                    .zip(NARROW.iter())
                    .filter(|(odds, _)| **odds > 0.0)
                    .map(|(odds, bell)| (0.2 * odds, bell.as_slice())),
            ),
        ]
    }

    /// In years: a Gaussian process over likeness, on the model's errors at the anchors.
    fn expected_error(&self) -> f32 {
        // With L the Cholesky factor of the anchors' covariance, this is (L⁻¹ likenesses)·(L⁻¹ errors).
        let mut factor: Vec<Vec<f32>> = Vec::new();
        let (mut likenesses, mut errors) = (Vec::new(), Vec::new());
        for (look, year, likeness) in &self.anchors {
            let mut row = Vec::new();
            for (earlier, (other, ..)) in factor.iter().zip(&self.anchors) {
                let (diagonal, before) = earlier.split_last().expect("each row ends in its diagonal");
                row.push((look.likeness(other) - dot(&row, before)) / diagonal);
            }
            let diagonal = (1.0 + OWN_ERROR_VARIANCE - dot(&row, &row)).sqrt();
            let error = ((*year as f32 - look.mean) / look.deviation).clamp(-LARGEST_ERROR, LARGEST_ERROR);
            likenesses.push((likeness - dot(&row, &likenesses)) / diagonal);
            errors.push((error - dot(&row, &errors)) / diagonal);
            row.push(diagonal);
            factor.push(row);
        }
        dot(&likenesses, &errors) * self.own().deviation
    }

    pub(super) fn belief(&self, model: &ContextModel, same_year: &[f32], allowed: Years) -> Distribution {
        if self.album.len() == 1 && self.anchors.is_empty() {
            return self.own().distribution.clone();
        }
        let odds = self.anchor_odds(same_year);
        let smooth = Distribution::from_logits(
            &combine(&model.opinion_weights, &self.opinions(same_year, &odds)),
            allowed,
        );
        smooth.reweighted(|year, share| if allowed.contains(year) { share + odds[index(year)] } else { 0.0 })
    }
}
