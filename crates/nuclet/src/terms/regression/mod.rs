//! Linear and logistic regression on products of factors, and the tests that rest on a fitted one.

mod basis;
mod cholesky;
mod outcome;
mod products;
mod saddlepoint;
mod score;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use basis::{Basis, Column, Metric};
pub(crate) use cholesky::Cholesky;
use nuclet_kernels::{math, vectorised};
pub(crate) use outcome::Outcome;
pub(super) use products::dot;
pub(crate) use score::Estimate;
pub(super) use score::{Null, Score};

use super::factor::Product;
use super::groups::Groups;
use super::inputs::Inputs;
use super::kinship::Relatives;
use crate::Workers;

/// Half this times a squared weight is added to a binary loss, so that separable classes have a best fit.
const RIDGE: f64 = 0.02;
const MOST_STEPS: usize = 60;
/// A step that promises fewer nats than this is not taken.
const SETTLED: f64 = 0.002;
/// How far any row's log-odds may have moved since the rows were weighed: while fitting, and in the result.
const STALE: [f32; 2] = [1.0, 0.1];
/// Multiplications in weighing the rows afresh, from which a fit is approximated.
const COSTLY: usize = 50_000_000;
/// Multiplications in a unit of work.
const MULTIPLICATIONS: usize = 25;

/// An outcome, with all that its regressions are adjusted for.
pub(super) struct Study<'a> {
    pub inputs: &'a Inputs<'a>,
    pub outcome: Outcome<'a>,
    /// Each of their levels has an intercept of its own.
    pub strata: Vec<&'a Groups>,
    pub relatives: Option<Relatives>,
    pub ridge: f64,
    /// Added to each row's sum.
    pub offset: Option<Vec<f32>>,
    pub workers: &'a Workers,
    /// The work done so far.
    pub work: AtomicU64,
}

impl<'a> Study<'a> {
    /// Adjusted for nothing yet.
    pub fn new(inputs: &'a Inputs<'a>, outcome: Outcome<'a>, workers: &'a Workers) -> Self {
        let ridge = if outcome.is_binary() { RIDGE } else { 0.0 };
        Self { inputs, outcome, strata: Vec::new(), relatives: None, ridge, offset: None, workers, work: 0.into() }
    }

    pub fn charge(&self, multiplications: usize) {
        self.work.fetch_add((multiplications / MULTIPLICATIONS) as u64, Ordering::Relaxed);
    }

    /// 1 for each of the `wanted` rows, unless its stratum is all of one class and so says nothing; otherwise 0.
    pub fn included(&self, wanted: impl Fn(usize) -> bool) -> Vec<f32> {
        let mut included: Vec<f32> = (0..self.inputs.rows).map(|row| f32::from(wanted(row))).collect();
        for strata in self.strata.iter().filter(|_| self.outcome.is_binary()) {
            let rows = strata.sums(included.iter().copied());
            let cases = strata.sums(included.iter().enumerate().map(|(row, weight)| weight * self.outcome.value(row)));
            for (weight, &group) in included.iter_mut().zip(&strata.of_row) {
                *weight *= f32::from(0.0 < cases[group as usize] && cases[group as usize] < rows[group as usize]);
            }
        }
        included
    }
}

/// Products with their best weights. The fit takes rows to be unrelated; its [`Null`] does not.
#[derive(Clone)]
pub(super) struct Regression {
    pub products: Vec<Product>,
    pub weights: Vec<f64>,
    /// Each row's log-odds or expected value.
    pub sums: Vec<f32>,
    /// The negative log-likelihood, or half the squared error.
    pub loss: f64,
    pub included: Column,
    sources: Vec<Column>,
    residuals: Vec<f32>,
    basis: Basis,
    /// The sums that the basis weighs the rows by.
    weighed_at: Column,
    is_converged: bool,
}

impl Regression {
    /// Fits the `included` rows, starting from what an `earlier` fit of the same study knows.
    pub fn new(study: &Study, products: Vec<Product>, included: Column, earlier: Option<&Self>) -> Self {
        let place = |product: &Product| earlier?.place(product);
        let places: Vec<Option<usize>> = products.iter().map(place).collect();
        let source = |(product, place): (&Product, &Option<usize>)| match earlier.zip(*place) {
            Some((earlier, place)) => earlier.sources[place].clone(),
            None => Arc::new(study.inputs.evaluate(product)),
        };
        let sources: Vec<Column> = products.iter().zip(&places).map(source).collect();

        let mut weights = vec![0.0; products.len()];
        let mut sums = study.offset.clone().unwrap_or_else(|| vec![0.0; included.len()]);
        let (mut residuals, mut loss) = study.outcome.residuals(&sums, &included);
        if let Some(earlier) = earlier {
            let mut kept = earlier.sums.clone();
            for gone in (0..earlier.products.len()).filter(|&index| !places.contains(&Some(index))) {
                vectorised!(math::add_scaled(&mut kept, -earlier.weights[gone] as f32, &earlier.sources[gone]));
            }
            // Without a product that another's weight made up for, the earlier weights can be worse than none.
            if let Some(better) = Some(study.outcome.residuals(&kept, &included)).filter(|start| start.1 < loss) {
                (sums, (residuals, loss)) = (kept, better);
                weights = places.iter().map(|place| place.map_or(0.0, |place| earlier.weights[place])).collect();
            }
        }
        let alike = earlier
            .filter(|earlier| earlier.included == included && drift(study, &earlier.weighed_at, &sums) < STALE[0]);
        let (basis, weighed_at) = match alike {
            Some(earlier) => (
                Basis::new(study, earlier.basis.metric.clone(), &sources, Some(&earlier.basis)),
                earlier.weighed_at.clone(),
            ),
            None => weigh(study, &sources, &sums, &included),
        };
        let mut fit =
            Self { products, weights, sums, loss, included, sources, residuals, basis, weighed_at, is_converged: true };
        fit.converge(study);
        fit
    }

    /// The same rows with other products.
    pub fn refit(&self, study: &Study, products: Vec<Product>) -> Self {
        Self::new(study, products, self.included.clone(), Some(self))
    }

    /// Other products on this fit's own quadratic approximation, which spares weighing the rows afresh.
    ///
    /// The weights are left as they were, and a [`Null`] corrects them.
    fn linearised(&self, study: &Study, products: Vec<Product>) -> Self {
        let places: Vec<Option<usize>> = products.iter().map(|product| self.place(product)).collect();
        let source = |(product, place): (&Product, &Option<usize>)| {
            place.map_or_else(|| Arc::new(study.inputs.evaluate(product)), |place| self.sources[place].clone())
        };
        let sources: Vec<Column> = products.iter().zip(&places).map(source).collect();
        let mut residuals = self.residuals.clone();
        for gone in (0..self.products.len()).filter(|&index| !places.contains(&Some(index))) {
            let rows = residuals.iter_mut().zip(&*self.sources[gone]).zip(&*self.basis.metric.roots);
            rows.for_each(|((residual, value), root)| *residual += self.weights[gone] as f32 * value * root * root);
        }
        let weights = places.iter().map(|place| place.map_or(0.0, |place| self.weights[place])).collect();
        let basis = Basis::new(study, self.basis.metric.clone(), &sources, Some(&self.basis));
        Self { products, weights, sources, residuals, basis, is_converged: false, ..self.clone() }
    }

    fn place(&self, product: &Product) -> Option<usize> {
        self.products.iter().position(|known| known == product)
    }

    /// Whether weighing the rows afresh takes so long that it is worth avoiding.
    pub fn is_costly(&self) -> bool {
        self.sums.len() * self.products.len().pow(2) > COSTLY
    }

    /// Newton's method, which weighs the rows afresh only when they have moved.
    fn converge(&mut self, study: &Study) {
        // Least squares is solved in one step, and a second removes the rounding errors of the first.
        for _ in 0..if study.outcome.is_binary() { MOST_STEPS } else { 2 } {
            let has_moved = self.step(study);
            if drift(study, &self.weighed_at, &self.sums) > STALE[usize::from(!has_moved)] {
                (self.basis, self.weighed_at) = weigh(study, &self.sources, &self.sums, &self.included);
            } else if !has_moved {
                break;
            }
        }
    }

    /// Whether it found a better fit.
    fn step(&mut self, study: &Study) -> bool {
        let working = self.pearson_residuals();
        let mut left = [working.clone()];
        self.basis.metric.adjust(study, &mut left);
        let sums = self.basis.correlate(study, &left).remove(0);
        let ascent: Vec<f64> = sums.iter().zip(&self.weights).map(|(sum, weight)| sum - study.ridge * weight).collect();
        let step = self.basis.factor.solve(&ascent);
        // What the strata's intercepts would gain comes on top.
        let promise = 0.5 * (cholesky::dot(&step, &ascent) + dot(&working, &working) - dot(&left[0], &left[0]));
        if study.outcome.is_binary() && promise < SETTLED {
            return false;
        }
        let change = if study.strata.is_empty() {
            self.combined(study, &step)
        } else {
            self.basis.subtract(study, &mut left, std::slice::from_ref(&step));
            let rows = working.iter().zip(&left[0]).zip(&*self.basis.metric.roots);
            rows.map(|((all, left), &root)| if root > 0.0 { (all - left) / root } else { 0.0 }).collect()
        };

        let penalty = |weights: &[f64]| 0.5 * study.ridge * cholesky::dot(weights, weights);
        for length in (0..8).map(|shortenings| 0.4_f64.powi(shortenings)) {
            let weights: Vec<f64> =
                self.weights.iter().zip(&step).map(|(weight, step)| weight + length * step).collect();
            let mut sums = self.sums.clone();
            vectorised!(math::add_scaled(&mut sums, length as f32, &change));
            let (residuals, loss) = study.outcome.residuals(&sums, &self.included);
            study.charge(100 * sums.len());
            if loss + penalty(&weights) < self.loss + penalty(&self.weights) || !study.outcome.is_binary() {
                (self.weights, self.sums, self.residuals, self.loss) = (weights, sums, residuals, loss);
                return true;
            }
        }
        false
    }

    /// The sum of the columns times some `weights`.
    fn combined(&self, study: &Study, weights: &[f64]) -> Vec<f32> {
        let sources: Vec<&[f32]> = self.sources.iter().map(|source| &source[..]).collect();
        let mut sums = [vec![0.0; self.sums.len()]];
        products::subtract(&mut sums, &sources, &[weights.iter().map(|weight| -weight).collect()], study.workers);
        let [sums] = sums;
        sums
    }

    fn pearson_residuals(&self) -> Vec<f32> {
        let rows = self.residuals.iter().zip(&*self.basis.metric.roots);
        vectorised!(rows.map(|(residual, &root)| if root > 0.0 { residual / root } else { 0.0 }).collect())
    }
}

fn weigh(study: &Study, sources: &[Column], sums: &[f32], included: &[f32]) -> (Basis, Column) {
    let metric = Metric { roots: Arc::new(study.outcome.roots(sums, included)), decorrelates: false };
    (Basis::new(study, metric, sources, None), Arc::new(sums.to_vec()))
}

/// The most that a row's log-odds differ, as far as that changes a weight that matters.
fn drift(study: &Study, before: &[f32], after: &[f32]) -> f32 {
    let change = |(a, b): (&f32, &f32)| (a.clamp(-9.0, 9.0) - b.clamp(-9.0, 9.0)).abs().to_bits();
    // Floats that are not negative sort as their bits do, and a maximum of integers vectorises.
    let most = || vectorised!(before.iter().zip(after).map(change).max()).map_or(0.0, f32::from_bits);
    if study.outcome.is_binary() { most() } else { 0.0 }
}
