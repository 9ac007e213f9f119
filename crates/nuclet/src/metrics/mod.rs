//! How well a model does on labelled examples. The figures agree with scikit-learn's.

mod classes;
mod ranking;

pub use classes::{ClassFigures, ClassScores, Confusion, Coverage, Misread};
pub use ranking::Ranking;
use serde::Serialize;

use crate::{Error, Inputs, Model, Predictions, Result, Target, Workers};

/// The result of [`evaluate`].
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Evaluation {
    Classes(Box<ClassScores>),
    Values(ValueScores),
}

/// Predicts the inputs and compares the results with `target`.
pub fn evaluate(model: &Model, inputs: Inputs, target: &Target, workers: &Workers) -> Result<Evaluation> {
    check_counts(inputs.len(), target.len())?;
    match (model.predict(inputs, workers)?, target) {
        (Predictions::Classes(probabilities), Target::Classes(truth)) => {
            let mut scores = ClassScores::new(model.labels(), &probabilities, truth)?;
            for misread in &mut scores.misread {
                misread.input = match inputs {
                    Inputs::Pictures(pictures) => pictures.name(misread.index),
                    Inputs::Table(table) => table.row_number(misread.index).to_string(),
                };
            }
            Ok(Evaluation::Classes(Box::new(scores)))
        }
        (Predictions::Values(values), Target::Values(truth)) => {
            Ok(Evaluation::Values(ValueScores::new(&values, truth)?))
        }
        (Predictions::Classes(_), _) => {
            Err(Error::Data("the model gives classes, but the labels are continuous".into()))
        }
        (Predictions::Values(_), _) => Err(Error::Data("the model gives values, but the labels are classes".into())),
    }
}

pub(crate) fn check_counts(examples: usize, labels: usize) -> Result<()> {
    match examples {
        0 => Err(Error::Data("there are no examples to measure on".into())),
        _ if examples != labels => Err(Error::Data(format!("there are {examples} examples but {labels} labels"))),
        _ => Ok(()),
    }
}

/// A regressor's figures.
#[derive(Clone, Debug, Serialize)]
pub struct ValueScores {
    pub examples: usize,
    /// The share of the variance explained. A constant target gives 1 if it is met exactly, and otherwise 0.
    pub r2: f64,
    pub rmse: f64,
    pub mean_absolute_error: f64,
    /// Evenly spaced examples as (actual, predicted), for a plot.
    #[serde(skip)]
    pub sample: Vec<(f64, f64)>,
}

impl ValueScores {
    const SAMPLE: usize = 1500;

    pub fn new(predicted: &[f64], actual: &[f64]) -> Result<Self> {
        check_counts(predicted.len(), actual.len())?;
        let count = actual.len() as f64;
        let pairs = || actual.iter().copied().zip(predicted.iter().copied());
        let mean = actual.iter().sum::<f64>() / count;
        let spread: f64 = actual.iter().map(|value| (value - mean).powi(2)).sum();
        let squared: f64 = pairs().map(|(actual, predicted)| (actual - predicted).powi(2)).sum();
        Ok(Self {
            examples: actual.len(),
            r2: if spread > 0.0 { 1.0 - squared / spread } else { f64::from(squared == 0.0) },
            rmse: (squared / count).sqrt(),
            mean_absolute_error: pairs().map(|(actual, predicted)| (actual - predicted).abs()).sum::<f64>() / count,
            sample: pairs().step_by(actual.len().div_ceil(Self::SAMPLE)).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regression_figures_match_a_worked_case() {
        let scores = ValueScores::new(&[2.5, 0.0, 2.0, 8.0], &[3.0, -0.5, 2.0, 7.0]).unwrap();
        assert!((scores.r2 - (1.0 - 1.5 / 29.1875)).abs() < 1e-12);
        assert_eq!((scores.rmse, scores.mean_absolute_error), (0.375_f64.sqrt(), 0.5));
        assert_eq!(ValueScores::new(&[1.0, 2.0], &[1.0, 1.0]).unwrap().r2, 0.0);
    }
}
