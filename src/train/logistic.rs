//! Logistic regression.

use super::lbfgs;
use crate::dating::{
    context::logistic,
    vector::{add_scaled, combine, dot},
};

pub struct Sample<F> {
    pub features: F,
    pub is_true: bool,
    pub weight: f32,
}

/// `penalty` is on the squares of the weights.
pub fn fit(samples: &[Sample<impl AsRef<[f32]>>], width: usize, penalty: f32) -> Vec<f32> {
    let total: f64 = samples.iter().map(|sample| f64::from(sample.weight)).sum();
    lbfgs::minimise(vec![0.0; width], |weights| {
        let (mut loss, mut gradient) =
            (f64::from(penalty / 2.0 * dot(weights, weights)), combine(&[penalty], &[weights]));
        for Sample { features, is_true, weight } in samples {
            let (sign, share) = (if *is_true { 1.0 } else { -1.0 }, f64::from(*weight) / total);
            let right = logistic(sign * dot(features.as_ref(), weights));
            loss -= share * f64::from(right.max(1e-30).ln());
            add_scaled(&mut gradient, share as f32 * sign * (right - 1.0), features.as_ref());
        }
        (loss, gradient)
    })
}
