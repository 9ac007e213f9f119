//! From a row's scores to its prediction.

use nuclet_kernels::math;
use serde::{Deserialize, Serialize};

/// A saturated output is exactly -1, and a row of those must still have a sum to divide by.
pub(crate) const LEAST_BIPOLAR_CHANCE: f32 = 1e-7;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Link {
    /// One score s gives the value `mean + scale * s`.
    Value { mean: f64, scale: f64 },
    /// A score for each of three or more classes.
    Softmax,
    /// Each score s gives `flip + (1 - 2 flip) logistic(s)`. One such is the probability of the second of two classes;
    /// more are one for each class, and are divided by their sum.
    Logistic { flips: Vec<f32> },
    /// As `Logistic`, where each score s between -1 and 1 gives (1 + s) / 2.
    Bipolar,
    /// The scores are the probabilities.
    Identity,
}

impl Link {
    /// The scores that a row needs for so many classes, of which a regressor has none; `None` if the link cannot serve.
    pub fn scores(&self, classes: usize) -> Option<usize> {
        let alone = if classes == 2 { 1 } else { classes };
        let scores = match self {
            Self::Value { mean, scale } => usize::from(classes == 0 && mean.is_finite() && scale.is_finite()),
            Self::Softmax | Self::Identity => classes,
            Self::Logistic { flips }
                if flips.len() != alone || !flips.iter().all(|flip| (0.0..=0.5).contains(flip)) =>
            {
                0
            }
            Self::Logistic { .. } | Self::Bipolar => alone,
        };
        (scores > 0).then_some(scores)
    }

    /// `scores` holds `rows` rows.
    pub fn apply(&self, mut scores: Vec<f32>, rows: usize) -> Vec<f64> {
        let width = scores.len() / rows;
        match self {
            Self::Value { mean, scale } => {
                return scores.iter().map(|&score| mean + scale * f64::from(score)).collect();
            }
            Self::Identity => {}
            Self::Softmax => scores.chunks_mut(width).for_each(math::softmax),
            Self::Logistic { flips } => {
                scores = shares(scores, width, |score, output| {
                    flips[output] + (1.0 - 2.0 * flips[output]) * math::logistic(score)
                });
            }
            Self::Bipolar => scores = shares(scores, width, |score, _| (0.5 + 0.5 * score).max(LEAST_BIPOLAR_CHANCE)),
        }
        scores.into_iter().map(f64::from).collect()
    }
}

/// Probabilities from each output's own `chance(score, output)`.
fn shares(mut scores: Vec<f32>, mut width: usize, chance: impl Fn(f32, usize) -> f32) -> Vec<f32> {
    let outputs = width;
    if outputs == 1 {
        (scores, width) = (scores.iter().flat_map(|&score| [-score, score]).collect(), 2);
    }
    for row in scores.chunks_mut(width) {
        row.iter_mut().enumerate().for_each(|(class, score)| *score = chance(*score, class % outputs));
        let total = math::sum(row);
        row.iter_mut().for_each(|chance| *chance /= total);
    }
    scores
}
