//! What the pixels of one photo say, in the form in which photos are compared.

use crate::dating::{
    distribution::{CLOSE_YEARS, Distribution},
    vector::dot,
    years::Years,
};

/// No one photo may rule a year out for the others.
const LEAST_LOG_PROBABILITY: f32 = -14.0;

/// The pixels flatly contradict a date when they leave it less than this, give or take ten years.
const CONTRADICTION: f32 = 0.003;

pub struct Look {
    pub(super) distribution: Distribution,
    /// The centred embedding of the frame, of unit length.
    pub(super) direction: Vec<f32>,
    pub(super) logs: Vec<f32>,
    /// The square roots of the probabilities, which are of unit length too.
    pub(super) roots: Vec<f32>,
    pub(super) mean: f32,
    pub(super) deviation: f32,
}

impl Look {
    pub fn new(frame: &[f32], distribution: Distribution, centre: &[f32]) -> Self {
        let mut direction: Vec<f32> =
            frame.iter().zip(centre).map(|(value, centre)| value - centre).collect();
        let length = dot(&direction, &direction).sqrt().max(1e-6);
        direction.iter_mut().for_each(|value| *value /= length);

        let shares = distribution.probabilities();
        let expect = |value: &dyn Fn(f32) -> f32| {
            Years::MODEL.iter().zip(shares).map(|(year, share)| share * value(year as f32)).sum::<f32>()
        };
        let mean = expect(&|year| year);
        Self {
            direction,
            logs: shares.iter().map(|share| share.ln().max(LEAST_LOG_PROBABILITY)).collect(),
            roots: shares.iter().map(|share| share.max(1e-12).sqrt()).collect(),
            mean,
            deviation: (expect(&|year| (year - mean).powi(2)) + 1.0).sqrt(),
            distribution,
        }
    }

    /// How alike two pictures are, from -1 to 1.
    pub(super) fn likeness(&self, other: &Self) -> f32 {
        dot(&self.direction, &other.direction)
    }

    /// How far two distributions overlap, from 0 to 1.
    pub(super) fn agreement(&self, other: &Self) -> f32 {
        dot(&self.roots, &other.roots)
    }

    pub(super) fn chance_near(&self, year: i32) -> f32 {
        self.distribution.probability(Years::only(year).widened(CLOSE_YEARS))
    }

    /// True of the date on a camera copy of an old print.
    pub(super) fn contradicts(&self, years: Years) -> bool {
        self.distribution.probability(years.widened(10)) < CONTRADICTION
    }
}
