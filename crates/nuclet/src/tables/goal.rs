//! A target as table models learn it: one or more scores for each row.

use nuclet_kernels::math;

use super::link::Link;
use crate::Target;
use crate::data::table::cell;
use crate::validation::Scored;

pub(super) enum Goal<'a> {
    /// Two classes take one score, that of the second; more take one each.
    Classes { indices: &'a [u32], names: &'a [String] },
    /// `values` are standardised.
    Values { values: Vec<f32>, mean: f64, scale: f64 },
}

impl<'a> Goal<'a> {
    pub fn new(target: &'a Target) -> Self {
        match target {
            Target::Classes(labels) => Self::Classes { indices: labels.indices(), names: labels.names() },
            Target::Values(values) => {
                // As a table holds them, so that an array and a file of the same values give one model.
                let values = values.iter().map(|&value| cell::kept(value));
                let (mean, scale) = super::mean_and_deviation(values.clone());
                let standard = |value: f64| if scale > 0.0 { ((value - mean) / scale) as f32 } else { 0.0 };
                Self::Values { values: values.map(standard).collect(), mean, scale }
            }
        }
    }

    pub fn outputs(&self) -> usize {
        match self {
            Self::Classes { names, .. } if names.len() > 2 => names.len(),
            _ => 1,
        }
    }

    /// The class that an output scores.
    pub fn class(&self, output: usize) -> Option<&'a str> {
        let Self::Classes { names, .. } = self else { return None };
        Some(&names[output + usize::from(names.len() == 2)])
    }

    /// The standardised value, or 1 in the rows of the output's class and 0 elsewhere.
    #[inline(always)]
    pub fn value(&self, row: usize, output: usize) -> f32 {
        match self {
            Self::Classes { indices, names } => {
                f32::from(indices[row] as usize == output + usize::from(names.len() == 2))
            }
            Self::Values { values, .. } => values[row],
        }
    }

    /// The mean and the unit of [`value`](Self::value), in the user's terms.
    pub fn scaling(&self) -> (f64, f64) {
        if let Self::Values { mean, scale, .. } = *self { (mean, scale) } else { (0.0, 1.0) }
    }

    /// The link of scores that are log-odds or standardised values.
    pub fn link(&self) -> Link {
        match *self {
            Self::Values { mean, scale, .. } => Link::Value { mean, scale },
            _ if self.outputs() > 1 => Link::Softmax,
            _ => Link::Logistic { flips: vec![0.0] },
        }
    }

    /// Turns a row's scores into the derivatives of its loss, and returns the loss: cross-entropy, or half the squared error.
    #[inline(always)]
    pub fn descend(&self, row: usize, scores: &mut [f32]) -> f32 {
        let likelihood = match (self, &mut *scores) {
            (Self::Values { values, .. }, scores) => {
                scores[0] -= values[row];
                return 0.5 * scores[0] * scores[0];
            }
            (Self::Classes { indices, .. }, [score]) => {
                let sign = if indices[row] == 1 { 1.0 } else { -1.0 };
                let odds = math::exp(-sign * *score);
                *score = -sign * odds / (1.0 + odds);
                1.0 / (1.0 + odds)
            }
            (Self::Classes { indices, .. }, scores) => {
                math::softmax(scores);
                let likelihood = scores[indices[row] as usize];
                scores[indices[row] as usize] -= 1.0;
                likelihood
            }
        };
        -likelihood.ln()
    }

    /// The second derivative of the loss by a score, given the first.
    #[inline(always)]
    pub fn curvature(&self, slope: f32) -> f32 {
        if let Self::Values { .. } = self { 1.0 } else { slope.abs() * (1.0 - slope.abs()) }
    }

    /// The scores that know nothing of a row.
    pub fn prior(&self, rows: &[usize]) -> Vec<f32> {
        let Self::Classes { indices, names } = self else { return vec![0.0] };
        let mut counts = vec![0.5_f64; names.len()];
        rows.iter().for_each(|&row| counts[indices[row] as usize] += 1.0);
        match counts[..] {
            [first, second] => vec![(second / first).ln() as f32],
            _ => counts.iter().map(|count| (count / rows.len() as f64).ln() as f32).collect(),
        }
    }

    /// Each row's class, for splits; all values are of one.
    pub fn strata(&self) -> Vec<u32> {
        match self {
            Self::Classes { indices, .. } => indices.to_vec(),
            Self::Values { values, .. } => vec![0; values.len()],
        }
    }

    /// Scores what a [`Link`] gave for held-out `rows`. `groups` has an entry for every row of the table.
    pub fn score(&self, rows: &[usize], predictions: &[f64], groups: &[u32]) -> Scored {
        let groups: Vec<u32> = rows.iter().map(|&row| groups[row]).collect();
        match self {
            Self::Classes { indices, names } => {
                let chances: Vec<f32> = predictions.iter().map(|&chance| chance as f32).collect();
                Scored::classes(
                    &chances,
                    names.len(),
                    &rows.iter().map(|&row| indices[row]).collect::<Vec<_>>(),
                    &groups,
                )
            }
            Self::Values { values, mean, scale } => {
                let truth: Vec<f64> = rows.iter().map(|&row| mean + scale * f64::from(values[row])).collect();
                Scored::values(predictions, &truth, &groups)
            }
        }
    }
}
