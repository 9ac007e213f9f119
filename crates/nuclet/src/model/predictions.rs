//! What prediction is asked for, and what it returns.

use crate::{Progress, Silent, Workers};

/// How to predict.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub workers: &'a Workers,
    /// Hears of a table's columns that are unlike those of training.
    pub progress: &'a dyn Progress,
    /// Without this, a table's rows are not compared with training, which saves time, and none is sure.
    pub needs_sure: bool,
}

impl<'a> Request<'a> {
    pub fn new(workers: &'a Workers) -> Self {
        Self { workers, progress: &Silent, needs_sure: true }
    }
}

/// One result for each input, in input order.
#[derive(Clone, Debug, PartialEq)]
pub enum Predictions {
    Classes(Probabilities),
    Values(Vec<f64>),
}

/// A row of probabilities for each input, in the order of [`Model::labels`](crate::Model::labels).
#[derive(Clone, Debug, PartialEq)]
pub struct Probabilities {
    classes: usize,
    values: Vec<f32>,
    threshold: f32,
    /// The inputs that are too unlike training to be sure of. It may be empty.
    unsure: Vec<bool>,
}

/// The decision on one input. Classes are indices into [`Model::labels`](crate::Model::labels).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// The best guess, sure or not.
    pub class: usize,
    pub confidence: f32,
    pub runner_up: usize,
    pub runner_up_confidence: f32,
    /// Whether the confidence reaches the threshold, and the answer rests on no cell that had to be guessed.
    pub sure: bool,
}

impl Probabilities {
    /// `values` holds whole rows of at least two `classes`.
    pub fn new(classes: usize, values: Vec<f32>, threshold: f32) -> Self {
        assert!(classes >= 2 && values.len().is_multiple_of(classes), "probabilities need whole rows of two or more");
        Self { classes, values, threshold, unsure: Vec::new() }
    }

    pub(crate) fn with_unsure(self, unsure: Vec<bool>) -> Self {
        Self { unsure, ..self }
    }

    pub(crate) fn even(classes: usize) -> f32 {
        1.0 / classes as f32
    }

    pub fn classes(&self) -> usize {
        self.classes
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.classes
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn row(&self, input: usize) -> &[f32] {
        &self.values[input * self.classes..][..self.classes]
    }

    /// Every row, one after another.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn into_values(self) -> Vec<f32> {
        self.values
    }

    /// Whether no threshold would make the model sure of an input.
    pub(crate) fn is_doubted(&self, input: usize) -> bool {
        self.unsure.get(input) == Some(&true)
    }

    /// Ties go to the earlier class, and are never sure.
    pub fn verdict(&self, input: usize) -> Verdict {
        let row = self.row(input);
        let (mut class, mut runner_up) = if row[1] > row[0] { (1, 0) } else { (0, 1) };
        for (other, &probability) in row.iter().enumerate().skip(2) {
            if probability > row[class] {
                (class, runner_up) = (other, class);
            } else if probability > row[runner_up] {
                runner_up = other;
            }
        }
        let (confidence, runner_up_confidence) = (row[class], row[runner_up]);
        let sure = confidence >= self.threshold && confidence > runner_up_confidence && !self.is_doubted(input);
        Verdict { class, confidence, runner_up, runner_up_confidence, sure }
    }

    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> + '_ {
        (0..self.len()).map(|input| self.verdict(input))
    }
}
