//! L-BFGS, for the small convex problems of `auto`. They need an exact optimum, which minibatches would not reach.

use std::collections::VecDeque;

use nuclet_kernels::math::{add_scaled, dot};

/// Steps whose curvature is remembered.
const MEMORY: usize = 8;
/// It stops when three steps in a row each gain less than this share of the loss.
const TOLERANCE: f64 = 1e-4;

/// Moves `point` downhill for at most `steps` steps. `loss(point, gradient)` overwrites the gradient.
pub(super) fn minimise(point: &mut Vec<f32>, steps: usize, mut loss: impl FnMut(&[f32], &mut [f32]) -> f64) {
    let mut gradient = vec![0.0; point.len()];
    let mut lowest = loss(point, &mut gradient);
    let (mut memory, mut stalls) = (VecDeque::<[Vec<f32>; 2]>::new(), 0);
    for _ in 0..steps {
        let direction = direction(&gradient, &memory);
        let slope = f64::from(dot(&direction, &gradient));
        let mut next_gradient = vec![0.0; point.len()];
        let found =
            (0..12).map(|shortenings| 0.3_f32.powi(shortenings)).take_while(|_| slope > 0.0).find_map(|length| {
                let mut next = point.clone();
                add_scaled(&mut next, -length, &direction);
                let value = loss(&next, &mut next_gradient);
                (value <= lowest - 1e-4 * f64::from(length) * slope).then_some((next, value))
            });
        let Some((next, value)) = found else { return };
        let change = [(&next, &*point), (&next_gradient, &gradient)]
            .map(|(new, old)| new.iter().zip(old).map(|(a, b)| a - b).collect::<Vec<_>>());
        if dot(&change[0], &change[1]) > 1e-20 {
            memory.push_front(change);
            memory.truncate(MEMORY);
        }
        stalls = if lowest - value < TOLERANCE * value { stalls + 1 } else { 0 };
        (*point, gradient, lowest) = (next, next_gradient, value);
        if stalls == 3 {
            return;
        }
    }
}

/// The remembered inverse curvature times the gradient, by the two-loop recursion. The newest step comes first.
fn direction(gradient: &[f32], memory: &VecDeque<[Vec<f32>; 2]>) -> Vec<f32> {
    let mut direction = gradient.to_vec();
    let mut shares = Vec::new();
    for [step, bend] in memory {
        shares.push(dot(step, &direction) / dot(step, bend));
        add_scaled(&mut direction, -shares[shares.len() - 1], bend);
    }
    let scale = memory
        .front()
        .map_or(0.5 / (dot(gradient, gradient).sqrt() + 1e-10), |[step, bend]| dot(step, bend) / dot(bend, bend));
    direction.iter_mut().for_each(|value| *value *= scale);
    for ([step, bend], share) in memory.iter().zip(shares).rev() {
        let correction = share - dot(bend, &direction) / dot(step, bend);
        add_scaled(&mut direction, correction, step);
    }
    direction
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_badly_scaled_bowl_is_descended() {
        let mut point = vec![0.0; 6];
        minimise(&mut point, 100, |point, gradient| {
            let steepness = |index: usize| 4_f32.powi(index as i32);
            (0..6).for_each(|index| gradient[index] = steepness(index) * (point[index] - 1.0));
            (0..6).map(|index| f64::from(0.5 * gradient[index] * (point[index] - 1.0))).sum()
        });
        assert!(point.iter().all(|value| (value - 1.0).abs() < 1e-3), "{point:?}");
    }
}
