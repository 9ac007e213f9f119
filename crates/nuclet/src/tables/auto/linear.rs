//! Ridge regression, logistic or plain, along a path of ever weaker penalties.

use std::ops::Range;

use nuclet_kernels::{Finish, Matrix, Rows, math, matmul, vectorised};

use super::member::{Judge, Learner, Member, Start, Steps};
use super::minimise::minimise;
use crate::Result;
use crate::data::Split;
use crate::tables::encoding::Feature;
use crate::tables::sum::Sum;
use crate::tables::{Training, sample};

/// Half of each, times the squared weights, is added to the summed loss.
const PENALTIES: [f32; 8] = [3000.0, 300.0, 60.0, 15.0, 4.0, 1.0, 0.2, 0.02];
const STEPS: Steps = Steps { most: PENALTIES.len(), patience: 2, unvalidated: 6, is_costly: false };
const MOST_ITERATIONS: usize = 60;
/// Feature values that are held in memory. More rows would hardly move so simple a model.
const MOST_VALUES: usize = 4_000_000;
const FEWEST_ROWS: usize = 5000;

pub(super) struct Linear<'a> {
    judge: &'a Judge<'a>,
    /// The features of the final sum that this model weighs.
    places: Range<usize>,
    rows: Vec<usize>,
    /// Rows by features, of which the last is a constant.
    training: Vec<f32>,
    validation: Vec<f32>,
    /// After each step: features by outputs.
    path: Vec<Vec<f32>>,
    scores: Vec<f32>,
}

impl<'a> Linear<'a> {
    /// The member that weighs the `places` among the final sum's `features`.
    pub fn member(
        training: &'a Training,
        judge: &'a Judge,
        name: &'static str,
        features: &[Feature],
        places: Range<usize>,
    ) -> Result<Member<'a>> {
        let features = features.to_vec();
        let start: Start =
            Box::new(move |split| Box::new(Self::new(training, judge, &features, places.clone(), split)));
        Member::tune(name, start, STEPS, judge, training.run)
    }

    fn new(training: &Training, judge: &'a Judge, features: &[Feature], places: Range<usize>, split: &Split) -> Self {
        let features = [&features[places.clone()], &[Feature::Product(Vec::new())]].concat();
        let most = (MOST_VALUES / features.len().max(judge.prior.len())).max(FEWEST_ROWS);
        let rows = sample(split.training.clone(), most, "linear rows", training.run);
        let [training, validation] = [&rows, &split.validation].map(|rows| training.values.rows(rows, &features));
        Self { judge, places, rows, training, validation, path: Vec::new(), scores: Vec::new() }
    }

    fn width(&self) -> usize {
        self.places.len() + 1
    }

    fn scores(&self, inputs: &[f32], weights: &[f32]) -> Vec<f32> {
        let (rows, outputs) = (inputs.len() / self.width(), self.judge.prior.len());
        let mut scores = vec![0.0; rows * outputs];
        if outputs == 1 {
            vectorised!(for (score, row) in scores.iter_mut().zip(inputs.chunks(self.width())) {
                *score = math::dot(row, weights);
            });
        } else {
            matmul(Matrix::new(inputs, rows, self.width()), Rows::new(weights, outputs), &mut scores, Finish::Replace);
        }
        scores
    }

    fn loss(&self, penalty: f32, weights: &[f32], gradient: &mut [f32]) -> f64 {
        let (rows, width, outputs) = (self.rows.len(), self.width(), self.judge.prior.len());
        let mut slopes = self.scores(&self.training, weights);
        let loss = self.judge.descend(&self.rows, &mut slopes);
        if outputs == 1 {
            matmul(Matrix::new(&slopes, 1, rows), Rows::new(&self.training, width), gradient, Finish::Replace);
        } else {
            matmul(
                Matrix::new(&self.training, rows, width).transposed(),
                Rows::new(&slopes, outputs),
                gradient,
                Finish::Replace,
            );
        }
        let penalised = &weights[..weights.len() - outputs];
        math::add_scaled(gradient, penalty, penalised);
        loss + f64::from(0.5 * penalty * math::dot(penalised, penalised))
    }
}

impl Learner for Linear<'_> {
    fn advance(&mut self) -> Result<()> {
        let mut weights = self.path.last().cloned().unwrap_or_else(|| vec![0.0; self.width() * self.judge.prior.len()]);
        minimise(&mut weights, MOST_ITERATIONS, |weights, gradient| {
            self.loss(PENALTIES[self.path.len()], weights, gradient)
        });
        self.scores = self.scores(&self.validation, &weights);
        self.path.push(weights);
        Ok(())
    }

    fn validation_scores(&self) -> &[f32] {
        &self.scores
    }

    fn add_to(&self, sum: &mut Sum, steps: usize, weight: f32) {
        let outputs = sum.biases.len();
        let (weights, biases) = self.path[steps - 1].split_at(self.places.len() * outputs);
        math::add_scaled(&mut sum.weights[self.places.start * outputs..], weight, weights);
        math::add_scaled(&mut sum.biases, weight, biases);
    }
}
