//! Which of the search's terms the blend is given.
//!
//! Terms were chosen on all rows, so one that merely traces a smooth effect looks better in validation than it is, and
//! would take weight from members that predict better. A term is therefore fed only if those members miss it.

use super::member::Judge;
use crate::tables::Training;
use crate::tables::discovery::Discovery;
use crate::tables::encoding::Feature;
use crate::terms::Product;

/// In units of the evidence that a term needs to be significant: what it must add to the linear model, what it must add
/// to the trees too, and what is so much that chance can be no large part of it.
const BEYOND_LINEAR: f64 = 0.5;
const BEYOND_TREES: f64 = 0.8;
const BEYOND_DOUBT: f64 = 3.0;

pub(super) struct Candidates<'a> {
    training: &'a Training<'a>,
    judge: &'a Judge<'a>,
    discovery: &'a Discovery,
    /// Those of several columns, each with what it adds to the linear model.
    interactions: Vec<(&'a Product, f64)>,
}

impl<'a> Candidates<'a> {
    /// The interactions that a linear model misses, given its validation `scores`.
    pub fn new(training: &'a Training, judge: &'a Judge, discovery: &'a Discovery, scores: &[f32]) -> Self {
        let interactions = discovery.terms().into_iter().filter(|term| term.len() > 1).map(|term| (term, 0.0));
        let mut all = Self { training, judge, discovery, interactions: interactions.collect() };
        let gains = all.gains(scores);
        all.interactions.iter_mut().zip(gains).for_each(|((_, gain), found)| *gain = found);
        all.interactions.retain(|&(_, gain)| gain > BEYOND_LINEAR);
        all
    }

    pub fn is_empty(&self) -> bool {
        self.interactions.is_empty()
    }

    /// Keeps those that the `scores` of a blend with trees miss too and, if there are any, those beyond doubt.
    pub fn narrow(&mut self, scores: &[f32]) {
        let is_missed: Vec<bool> = self.gains(scores).into_iter().map(|gain| gain > BEYOND_TREES).collect();
        let (any, mut is_missed) = (is_missed.contains(&true), is_missed.into_iter());
        self.interactions.retain(|&(_, gain)| is_missed.next() == Some(true) || any && gain > BEYOND_DOUBT);
    }

    /// The interactions and, if there are any, the conditions of one column.
    pub fn features(&self) -> Vec<Feature> {
        let singles = self
            .discovery
            .terms()
            .into_iter()
            .filter(|term| term.len() == 1 && term[0].test().is_some() && !self.is_empty());
        self.interactions.iter().map(|&(term, _)| term).chain(singles).map(|term| Feature::of_term(term)).collect()
    }

    /// Each interaction's score test against the validation residuals, over its cost.
    fn gains(&self, scores: &[f32]) -> Vec<f64> {
        let Self { training, judge, discovery, .. } = *self;
        if judge.rows.is_empty() || self.is_empty() {
            return vec![f64::INFINITY; self.interactions.len()];
        }
        let mut slopes = scores.to_vec();
        judge.descend(&judge.rows, &mut slopes);
        let (outputs, rows) = (judge.prior.len(), judge.rows.len() as f64);
        let products: Vec<Feature> = self.interactions.iter().map(|(term, _)| Feature::of_term(term)).collect();
        let signs = training.values.rows(&judge.rows, &products);
        let gain = |(index, &(term, _)): (usize, &(&Product, f64))| {
            let signs = signs[index..].iter().step_by(products.len()).map(|&sign| f64::from(sign));
            let mean = signs.clone().sum::<f64>() / rows;
            let owners = (0..outputs).filter(|&output| discovery.terms_of(output).any(|own| own == term));
            let nats = |output: usize| {
                let slopes = slopes[output..].iter().step_by(outputs);
                let parts = signs.clone().zip(slopes).map(|(sign, &slope)| (sign - mean) * f64::from(slope));
                0.5 * parts.clone().sum::<f64>().powi(2) / (parts.map(|part| part * part).sum::<f64>() + 1e-12)
            };
            // A part of the rows shows a part of the evidence.
            let cost =
                discovery.significance.usual_cost(term.len()) * (rows / discovery.rows.len() as f64).clamp(0.3, 1.0);
            owners.map(nats).fold(0.0, f64::max) / cost
        };
        // The products of one set of columns describe one interaction, and are fed together or not at all.
        let gains: Vec<f64> = self.interactions.iter().enumerate().map(gain).collect();
        let columns = |term: &'a Product| term.iter().map(|factor| factor.column);
        let of_set = |&(term, _): &(&'a Product, f64)| {
            let alike = self.interactions.iter().zip(&gains).filter(|((other, _), _)| columns(other).eq(columns(term)));
            alike.map(|(_, gain)| gain * gain).sum::<f64>().sqrt()
        };
        self.interactions.iter().map(of_set).collect()
    }
}
