//! Limited-memory BFGS, for the smooth convex losses of the head. It needs no seed and no step size.

use std::collections::VecDeque;

use crate::dating::vector::{add_scaled, dot};

const MEMORY: usize = 12;
const MAX_STEPS: usize = 400;
const MAX_HALVINGS: usize = 20;

/// Stops when a step gains less than this.
const TOLERANCE: f64 = 1e-6;

/// A step, the change in gradient that it caused, and their dot product.
type Curvature = (Vec<f32>, Vec<f32>, f32);

/// `loss` also returns its gradient.
pub fn minimise(mut point: Vec<f32>, loss: impl Fn(&[f32]) -> (f64, Vec<f32>)) -> Vec<f32> {
    let (mut value, mut gradient) = loss(&point);
    let mut history = VecDeque::<Curvature>::new();
    for _ in 0..MAX_STEPS {
        let uphill = precondition(gradient.clone(), &history);
        let slope = f64::from(dot(&uphill, &gradient));
        let tried = (0..MAX_HALVINGS).map(|halvings| 0.5f32.powi(halvings as i32)).find_map(|length| {
            let mut next = point.clone();
            add_scaled(&mut next, -length, &uphill);
            let (next_value, next_gradient) = loss(&next);
            (next_value <= value - 1e-4 * f64::from(length) * slope).then_some((
                next,
                next_value,
                next_gradient,
            ))
        });
        let Some((next, next_value, next_gradient)) = tried else { break };

        let difference =
            |new: &[f32], old: &[f32]| new.iter().zip(old).map(|(new, old)| new - old).collect::<Vec<_>>();
        let (step, change) = (difference(&next, &point), difference(&next_gradient, &gradient));
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            history.truncate(MEMORY - 1);
            history.push_front((step, change, curvature));
        }
        let gain = value - next_value;
        (point, value, gradient) = (next, next_value, next_gradient);
        if gain < TOLERANCE {
            break;
        }
    }
    point
}

/// The two-loop recursion. `history` has the newest first.
fn precondition(mut direction: Vec<f32>, history: &VecDeque<Curvature>) -> Vec<f32> {
    let mut shares = Vec::new();
    for (step, change, curvature) in history {
        let share = dot(step, &direction) / curvature;
        add_scaled(&mut direction, -share, change);
        shares.push(share);
    }
    if let Some((_, change, curvature)) = history.front() {
        let scale = curvature / dot(change, change);
        direction.iter_mut().for_each(|value| *value *= scale);
    }
    for ((step, change, curvature), share) in history.iter().zip(shares).rev() {
        let correction = share - dot(change, &direction) / curvature;
        add_scaled(&mut direction, correction, step);
    }
    direction
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_bottom_of_a_narrow_valley() {
        let (bottom, steepness) = ([3.0, -2.0, 0.5], [1.0, 40.0, 900.0]);
        let found = minimise(vec![0.0; 3], |point| {
            let gradient: Vec<f32> =
                (0..3).map(|axis| steepness[axis] * (point[axis] - bottom[axis])).collect();
            ((0..3).map(|axis| f64::from(gradient[axis].powi(2) / steepness[axis] / 2.0)).sum(), gradient)
        });
        assert!(found.iter().zip(bottom).all(|(found, bottom)| (found - bottom).abs() < 0.01), "{found:?}");
    }
}
