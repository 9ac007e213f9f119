//! Score tests of further products against a fitted regression, and the intervals of its own weights.
//!
//! A variance is the larger of the model's and the sandwich estimate. The sandwich covers uneven noise and heavy tails; the
//! model's covers a rare level whose rows happen to agree. The score of a class can be far from normal, so its tail is
//! taken from the saddlepoint.

use nuclet_kernels::{math, vectorised};

use super::basis::{Basis, DEPENDENT, Metric};
use super::cholesky::Cholesky;
use super::{Regression, Study, dot, products, saddlepoint};
use crate::terms::factor::Product;
use crate::terms::groups::Groups;

/// With fewer residual degrees of freedom, nothing can be tested.
const LEAST_FREEDOM: f64 = 5.0;
/// From this gain on, the tail of a class's score is not taken to be normal.
const TAIL: f64 = 4.0;
/// A class's variance follows from its mean, so the sandwich is only a guard against a few mislabelled rows. A real
/// effect raises it too, and it must exceed the model's by this factor to count.
const SANDWICH_SLACK: f64 = 4.0;
/// Skewed noise gives Student's t a heavier tail than it should have, so only this share of its gain counts.
const WALD_SHARE: f64 = 0.8;
/// The normal quantile of a 95% interval.
const INTERVAL: f64 = 1.96;

/// A regression as the null hypothesis.
pub(in crate::terms) struct Null {
    pub fit: Regression,
    basis: Basis,
    /// Whitened, and free of the basis.
    residuals: Vec<f32>,
    /// What allowing for relatives, or converging, adds to the fit's weights.
    corrections: Vec<f64>,
    /// The variance of a whitened residual, as the model has it.
    dispersion: f64,
    /// The rows over the residual degrees of freedom; infinite if too few are left.
    inflation: f64,
    /// The part of that which is due to the strata.
    stratified: f64,
    rank: usize,
}

/// The evidence for one product.
#[derive(Clone)]
pub(in crate::terms) struct Score {
    /// Each row's part of the score.
    parts: Vec<f32>,
    sum: f64,
    model_variance: f64,
    /// What the sum of squared parts falls short by, and by how much more if they are first summed over clusters.
    inflations: [f64; 2],
}

/// A weight and its standard error.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub weight: f64,
    pub error: f64,
}

impl Null {
    /// Takes what it can from an `earlier` null of the same study.
    pub fn new(study: &Study, fit: Regression, earlier: Option<&Self>) -> Self {
        let basis = match study.relatives {
            None => fit.basis.clone(),
            Some(_) => {
                let metric = Metric { decorrelates: true, ..fit.basis.metric.clone() };
                let earlier = earlier.map(|earlier| &earlier.basis).filter(|basis| basis.metric.decorrelates);
                Basis::new(study, metric, &fit.sources, earlier)
            }
        };
        let mut residuals = [fit.pearson_residuals()];
        basis.metric.adjust(study, &mut residuals);
        let mut corrections = basis.project(study, &mut residuals).remove(0);
        if study.relatives.is_none() && fit.is_converged {
            // All that is left is the pull of the ridge.
            corrections.fill(0.0);
        }
        let [residuals] = residuals;

        let rows = dot(&fit.included, &fit.included);
        let filled =
            |strata: &&Groups| strata.sums(fit.included.iter().copied()).iter().filter(|&&rows| rows > 0.0).count();
        let stratified = rows / (rows - study.strata.iter().map(filled).sum::<usize>() as f64).max(0.0);
        // Rows whose class is all but certain say nothing, and so are no degrees of freedom.
        let weights: Vec<f32> = basis.metric.roots.iter().map(|root| root * root).collect();
        let effective = dot(&weights, &fit.included).powi(2) / dot(&weights, &weights) / stratified;
        let rank = basis.rank(study);
        let freedom = effective - rank as f64;
        let inflation = if freedom >= LEAST_FREEDOM { stratified * effective / freedom } else { f64::INFINITY };
        let spread = (dot(&residuals, &residuals) / rows).max(study.outcome.least_variance(rows));
        let dispersion = if study.outcome.is_binary() { 1.0 } else { spread };
        Self { fit, basis, residuals, corrections, dispersion, inflation, stratified, rank }
    }

    /// Fits every row that says anything, from no earlier fit.
    pub fn of_all_rows(study: &Study, products: Vec<Product>) -> Self {
        Self::new(study, Regression::new(study, products, study.included(|_| true).into(), None), None)
    }

    /// The same rows with other products.
    pub fn refit(&self, study: &Study, products: Vec<Product>) -> Self {
        Self::new(study, self.fit.refit(study, products), Some(self))
    }

    /// As [`refit`](Self::refit), but for a costly fit only to first order. That understates an overwhelming effect.
    pub fn approximate(&self, study: &Study, products: Vec<Product>) -> Self {
        match self.fit.is_costly() {
            true => Self::new(study, self.fit.linearised(study, products), Some(self)),
            false => self.refit(study, products),
        }
    }

    /// Whether enough degrees of freedom are left for any test.
    pub fn can_test(&self) -> bool {
        self.inflation.is_finite()
    }

    /// The most that any product could gain.
    pub fn unexplained(&self) -> f64 {
        0.5 * dot(&self.residuals, &self.residuals) / (self.dispersion * self.inflation)
    }

    /// The whitened residuals.
    pub fn residuals(&self) -> &[f32] {
        &self.residuals
    }

    /// What a product is multiplied by, row by row, to give its score.
    pub fn slopes(&self, study: &Study) -> Vec<f32> {
        let mut slopes = self.residuals.clone();
        study.relatives.iter().for_each(|relatives| relatives.transposed(&mut slopes));
        slopes.iter_mut().zip(&*self.basis.metric.roots).for_each(|(slope, root)| *slope *= root);
        slopes
    }

    /// A product's gain against the [`slopes`](Self::slopes), as if it were unrelated to all that the null holds.
    pub fn rough_gain(&self, study: &Study, slopes: &[f32], product: &Product) -> f64 {
        let values = study.inputs.evaluate(product);
        let squares =
            |by: &[f32]| f64::from(vectorised!(math::sum_pairs(&values, by, |value, by| (value * by).powi(2))));
        let sandwich = squares(slopes) / if study.outcome.is_binary() { SANDWICH_SLACK } else { 1.0 };
        let variance = sandwich.max(self.dispersion * squares(&self.basis.metric.roots));
        0.5 * dot(&values, slopes).powi(2) / variance.max(f64::MIN_POSITIVE)
    }

    /// Each product, whitened and free of the null. It is all zeros if the null spans it.
    pub fn directions(&self, study: &Study, products: &[Product]) -> Vec<Vec<f32>> {
        let mut directions: Vec<Vec<f32>> = products.iter().map(|product| study.inputs.evaluate(product)).collect();
        let lengths = self.basis.metric.whiten(study, &mut directions);
        self.basis.project(study, &mut directions);
        for (direction, length) in directions.iter_mut().zip(lengths) {
            if dot(direction, direction) <= DEPENDENT * length {
                direction.fill(0.0);
            }
        }
        directions
    }

    /// Also frees a direction of every function of the cells of each of `grids`, which the null can only approximate.
    pub fn sweep(&self, study: &Study, direction: &mut Vec<f32>, grids: &[Groups]) {
        const ROUNDS: usize = 4;
        let length = dot(direction, direction);
        for _ in (0..ROUNDS).filter(|_| !grids.is_empty()) {
            grids.iter().for_each(|grid| grid.remove_means(&self.basis.metric.roots, direction));
            self.basis.project(study, std::slice::from_mut(direction));
        }
        // So little would be left of it that the grids' own coarseness could decide the test.
        if dot(direction, direction) < 0.05 * length {
            direction.fill(0.0);
        }
    }

    pub fn score(&self, study: &Study, direction: &[f32]) -> Score {
        self.score_against(study, direction, &self.residuals)
    }

    fn score_against(&self, study: &Study, direction: &[f32], residuals: &[f32]) -> Score {
        let parts = vectorised!(direction.iter().zip(residuals).map(|(a, b)| a * b).collect());
        let model_variance = self.inflation * self.dispersion * dot(direction, direction);
        let clusters = study.inputs.clusters.as_ref().map_or(1.0, |clusters| clusters.count as f64);
        let clustered =
            self.stratified * clusters / (clusters - self.rank as f64).max(0.25 * clusters) / self.inflation;
        let mut score =
            Score { parts, sum: dot(direction, residuals), model_variance, inflations: [self.inflation, clustered] };
        let normal_gain = 0.5 * score.sum * score.sum / model_variance;
        if study.outcome.is_binary() && normal_gain > TAIL {
            let standardised = score.sum / self.inflation.sqrt();
            let gain = saddlepoint::gain(&self.fit.weighed_at, &self.basis.metric.roots, direction, standardised);
            study.charge(100 * direction.len());
            score.model_variance *= normal_gain / gain.clamp(1e-9, SANDWICH_SLACK * normal_gain);
            score.inflations[0] /= SANDWICH_SLACK;
        } else if normal_gain > TAIL
            && let gain = WALD_SHARE * self.wald_gain(study, direction, residuals, score.sum)
            && gain * 2.0 * score.row_variance() > score.sum * score.sum
        {
            (score.model_variance, score.inflations[0]) = (0.5 * score.sum * score.sum / gain, 0.0);
        }
        score
    }

    /// For a quantity: the gain of Student's t, with the residuals that are left once the direction has been fitted.
    ///
    /// The null's residuals hold the effect itself, so that a score can never prove much in few rows, however clear.
    fn wald_gain(&self, study: &Study, direction: &[f32], residuals: &[f32], sum: f64) -> f64 {
        let (length, rows) = (dot(direction, direction), dot(&self.fit.included, &self.fit.included));
        let (mut left, mut parts) = (residuals.to_vec(), vec![0.0; residuals.len()]);
        let leverages: Vec<f32> = direction.iter().map(|value| value * value / length as f32).collect();
        vectorised!({
            math::add_scaled(&mut left, -(sum / length) as f32, direction);
            for (((part, left), value), leverage) in parts.iter_mut().zip(&left).zip(direction).zip(&leverages) {
                *part = value * left / math::max(0.01, 1.0 - leverage);
            }
        });
        let dispersion = (dot(&left, &left) / rows).max(study.outcome.least_variance(rows));
        let variance = self.inflation * dot(&parts, &parts).max(dispersion * length);
        // Satterthwaite's degrees of freedom: the rows that the direction really rests on.
        let independent =
            study.inputs.clusters.as_ref().map_or(1.0, |clusters| clusters.count as f64 / residuals.len() as f64);
        let freedom = (independent / dot(&leverages, &leverages) / self.inflation - 1.0).max(1e-3);
        0.5 * freedom * (sum * sum / variance / freedom).ln_1p()
    }

    /// What a direction would add to the fit, if the model's variance were right.
    pub fn plain_gain(&self, direction: &[f32]) -> f64 {
        0.5 * dot(direction, &self.residuals).powi(2) / (self.dispersion * dot(direction, direction))
    }

    /// Forward selection: the directions that gain more than their `costs`, each given the better ones, best first.
    pub fn select(&self, study: &Study, mut directions: Vec<Vec<f32>>, costs: &[f64]) -> Vec<usize> {
        let (mut residuals, mut chosen) = (self.residuals.clone(), Vec::new());
        let lengths: Vec<f64> = directions.iter().map(|direction| dot(direction, direction)).collect();
        let mut open: Vec<usize> = (0..directions.len()).collect();
        loop {
            let gain = |index: usize| self.score_against(study, &directions[index], &residuals).gain(study);
            let mut merits: Vec<(usize, f64)> = open.iter().map(|&index| (index, gain(index) - costs[index])).collect();
            merits.retain(|&(_, merit)| merit > 0.0);
            let Some(&(best, _)) = merits.iter().max_by(|a, b| a.1.total_cmp(&b.1)) else { return chosen };
            let taken = std::mem::take(&mut directions[best]);
            let length = dot(&taken, &taken);
            let free = |other: &mut [f32]| {
                let share = (dot(other, &taken) / length) as f32;
                vectorised!(math::add_scaled(other, -share, &taken));
            };
            free(&mut residuals);
            open = merits.into_iter().map(|(index, _)| index).filter(|&index| index != best).collect();
            open.iter().for_each(|&index| free(&mut directions[index]));
            open.retain(|&index| dot(&directions[index], &directions[index]) > 1e-4 * lengths[index]);
            study.charge(40 * open.len() * residuals.len());
            chosen.push(best);
        }
    }

    /// What each of some directions adds to those before it, by the model's variance; `None` if it depends on them.
    pub fn successive_gains(&self, study: &Study, directions: &[Vec<f32>]) -> Vec<Option<f64>> {
        let columns: Vec<&[f32]> = directions.iter().map(Vec::as_slice).collect();
        let gram = products::cross(&columns, &columns, |index| index + 1, study.workers);
        let factor = Cholesky::new(&gram, 0.0, |index| 1e-4 * gram[index][index]);
        let scores = factor.whiten(&columns.iter().map(|column| dot(column, &self.residuals)).collect::<Vec<_>>());
        let gain = |score: f64| 0.5 * score * score / (self.dispersion * self.inflation);
        factor.pivots().zip(scores).map(|(pivot, score)| pivot.map(|_| gain(score))).collect()
    }

    /// The weight of one of the null's own products; its error is infinite if the others span it.
    pub fn estimate(&self, study: &Study, product: &Product) -> Estimate {
        let unit: Vec<f64> = self.fit.products.iter().map(|known| -f64::from(known == product)).collect();
        let solved = self.basis.factor.solve(&unit);
        let mut influence = [vec![0.0; self.residuals.len()]];
        self.basis.subtract(study, &mut influence, std::slice::from_ref(&solved));
        // Where only the ridge keeps the weight finite, the inverse of the information is the larger.
        let inverse = super::cholesky::dot(&solved, &unit) * self.dispersion * self.inflation;
        let variance = self.score(study, &influence[0]).variance(study).max(inverse);
        // An intercept for every few rows inflates log-odds by this much, as Neyman and Scott showed.
        let bias = if study.outcome.is_binary() { self.stratified } else { 1.0 };
        let error = if variance > 0.0 { variance.sqrt() / bias } else { f64::INFINITY };
        Estimate { weight: self.weight(product) / bias, error }
    }

    /// The weight of one of the null's own products, and 0 for any other.
    pub fn weight(&self, product: &Product) -> f64 {
        self.fit.place(product).map_or(0.0, |place| self.fit.weights[place] + self.corrections[place])
    }
}

impl Score {
    /// The sum of scores whose rows may overlap.
    pub fn pooled<'a>(scores: impl Iterator<Item = &'a Self>) -> Option<Self> {
        let mut scores = scores.filter(|score| score.model_variance.is_normal());
        let mut pooled = scores.next()?.clone();
        let mut apart = dot(&pooled.parts, &pooled.parts);
        for score in scores {
            apart += dot(&score.parts, &score.parts);
            math::add_scaled(&mut pooled.parts, 1.0, &score.parts);
            pooled.sum += score.sum;
            pooled.model_variance += score.model_variance;
            pooled.inflations = [0, 1].map(|kind| pooled.inflations[kind].max(score.inflations[kind]));
        }
        // Shared rows make the scores covary, which only the sandwich sees.
        pooled.model_variance *= (dot(&pooled.parts, &pooled.parts) / apart).max(1.0);
        Some(pooled)
    }

    /// Half the squared z-score.
    pub fn gain(&self, study: &Study) -> f64 {
        let variance = self.variance(study);
        if variance > 0.0 { 0.5 * self.sum * self.sum / variance } else { 0.0 }
    }

    fn variance(&self, study: &Study) -> f64 {
        let squares = dot(&self.parts, &self.parts);
        let clustered =
            |clusters: &Groups| clusters.sums(self.parts.iter().copied()).iter().map(|sum| sum * sum).sum::<f64>();
        let design_effect =
            study.inputs.clusters.as_ref().map_or(1.0, |clusters| self.inflations[1] * clustered(clusters) / squares);
        self.row_variance() * design_effect.max(1.0)
    }

    fn row_variance(&self) -> f64 {
        self.model_variance.max(self.inflations[0] * dot(&self.parts, &self.parts))
    }
}

impl Estimate {
    /// The mean of estimates from overlapping rows, each weighted by its precision.
    pub(in crate::terms) fn pooled(all: &[Self]) -> Self {
        let known = || all.iter().filter(|one| one.error.is_finite());
        let total: f64 = known().map(|one| one.error.powi(-2)).sum();
        let mean = |value: fn(&Self) -> f64| known().map(|one| value(one) * one.error.powi(-2)).sum::<f64>() / total;
        // The mean of the errors bounds the error of the mean, however the estimates covary.
        let pooled = Self { weight: mean(|one| one.weight), error: mean(|one| one.error) };
        if total > 0.0 { pooled } else { Self { weight: 0.0, error: f64::INFINITY } }
    }

    pub fn scaled(self, scale: f64) -> Self {
        Self { weight: scale * self.weight, error: scale * self.error }
    }

    /// The 95% interval.
    pub fn interval(self) -> [f64; 2] {
        [self.weight - INTERVAL * self.error, self.weight + INTERVAL * self.error]
    }

    /// Half the squared z-score.
    pub(in crate::terms) fn gain(self) -> f64 {
        0.5 * (self.weight / self.error).powi(2)
    }
}
