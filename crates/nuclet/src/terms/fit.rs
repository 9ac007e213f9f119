//! The best weights for a given set of terms, by Fisher scoring, and score tests of further terms.
//!
//! Parameters are ordered: the flip rate, the bias, the covariates' weights, the terms' weights.

use std::sync::atomic::{AtomicU64, Ordering};

use nuclet_kernels::{Buffer, bits, math, vectorised};

use super::cholesky::{Cholesky, dot};
use super::outcome::{LEAST_FLIP, Outcome};
use super::{Bipolar, Term};
use crate::Workers;

/// Rows taken at a time: a hundred columns of them fit the L2 cache, and float32 sums over them stay accurate.
const BLOCK: usize = 1024;
/// Blocks below which threads cost more than they save.
const FEW_BLOCKS: usize = 8;
/// Half this times a squared weight is added to a binary loss, so that separable classes have a best fit.
const RIDGE: f64 = 0.02;
const MOST_FLIP: f64 = 0.3;
const MOST_STEPS: usize = 50;
/// A step that promises fewer nats than this is not taken.
const SETTLED: f64 = 0.005;

/// The data that terms are fitted to.
pub(super) struct Fitter<'a> {
    pub inputs: &'a Bipolar,
    pub outcome: &'a Outcome,
    pub workers: &'a Workers,
    /// The work done so far.
    pub work: AtomicU64,
}

/// Terms with their best weights.
#[derive(Clone)]
pub(super) struct Fit {
    pub terms: Vec<Term>,
    parameters: Vec<f64>,
    /// The penalised negative log-likelihood.
    pub nats: f64,
    information: Cholesky,
    /// For each row: the root of its Fisher weight, the flip rate's slope, and the residual.
    rows: [Vec<f32>; 3],
}

impl Fit {
    pub fn flip(&self) -> f64 {
        self.parameters[0]
    }

    /// The bias, then the covariates' weights, then the terms'.
    pub fn weights(&self) -> &[f64] {
        &self.parameters[1..]
    }

    /// Half the squared z-score of a term's weight: a cheap guess at what dropping it would lose.
    pub fn wald(&self, term: usize, outcome: &Outcome) -> f64 {
        let at = self.parameters.len() - self.terms.len() + term;
        let unit: Vec<f64> = (0..self.parameters.len()).map(|index| f64::from(index == at)).collect();
        let (whitened, residuals) = (self.information.whiten(&unit), &self.rows[2]);
        let noise = if outcome.is_binary() { 1.0 } else { math::dot(residuals, residuals) / residuals.len() as f32 };
        0.5 * self.parameters[at].powi(2) / (dot(&whitened, &whitened) * f64::from(noise)).max(1e-300)
    }
}

/// One pass over the rows.
struct Evaluation {
    loss: f64,
    ascent: Vec<f64>,
    information: Vec<Vec<f64>>,
    rows: [Vec<f32>; 3],
}

impl Fitter<'_> {
    /// Starts from the weights that `earlier` has for the same terms.
    pub fn fit(&self, terms: Vec<Term>, earlier: Option<&Fit>) -> Fit {
        let products = self.products(&terms);
        let mut parameters = self.starting_point(&terms, earlier);
        let flips = parameters[0] > LEAST_FLIP;
        let mut now = self.evaluate(&products, &parameters);
        let factor = |now: &mut Evaluation, flip: f64| {
            let pinned = if now.ascent[0] > 0.0 { flip >= MOST_FLIP } else { flip <= LEAST_FLIP };
            if pinned || !flips {
                now.information[0][0] = 0.0;
            }
            Cholesky::new(&now.information)
        };
        let mut information = factor(&mut now, parameters[0]);
        for _ in 0..MOST_STEPS {
            let step = information.solve(&now.ascent);
            let promised = (now.loss - 0.5 * dot(&step, &now.ascent)).max(0.0);
            if self.outcome.nats(now.loss) - self.outcome.nats(promised) < SETTLED {
                break;
            }
            let longest = step.iter().fold(0.0, |longest, change| change.abs().max(longest));
            let improved = (0..6).find_map(|halvings| {
                let length = (4.0 / longest).min(1.0) * 0.4_f64.powi(halvings);
                let mut moved: Vec<f64> = parameters.iter().zip(&step).map(|(at, step)| at + length * step).collect();
                moved[0] = moved[0].clamp(LEAST_FLIP, MOST_FLIP);
                Some(self.evaluate(&products, &moved)).filter(|next| next.loss < now.loss).zip(Some(moved))
            });
            let Some(improved) = improved else { break };
            (now, parameters) = improved;
            information = factor(&mut now, parameters[0]);
        }
        Fit { terms, parameters, nats: self.outcome.nats(now.loss), information, rows: now.rows }
    }

    /// What is left to explain in each row: the slope of its log-likelihood, made robust.
    pub fn residuals(&self, fit: &Fit) -> Vec<f32> {
        self.robust_residuals(fit).iter().zip(&fit.rows[0]).map(|(residual, slope)| residual * slope).collect()
    }

    /// The score test of adding each candidate to `fit`, in nats, after projecting out what `fit` already spans.
    pub fn gains(&self, fit: &Fit, candidates: &[Term]) -> Vec<f64> {
        let (products, candidates) = (self.products(&fit.terms), self.products(candidates));
        let ([slopes, flip_slopes, _], residuals) = (&fit.rows, self.robust_residuals(fit));
        let width = fit.parameters.len() + 1;
        // The residuals, then each candidate, against the model's columns and the residuals.
        let blocks = self.blocks((candidates.len() + 1) * width, |start, rows| {
            let (slopes, residuals) = (&slopes[start..][..rows], &residuals[start..][..rows]);
            let mut sums = Vec::with_capacity((candidates.len() + 1) * width);
            vectorised!({
                let mut columns = Buffer::zeros(width * rows);
                self.fill_columns(&products, start, slopes, &flip_slopes[start..][..rows], &mut columns);
                columns[(width - 1) * rows..].copy_from_slice(residuals);
                let mut tested = Buffer::from(residuals);
                for index in 0..=candidates.len() {
                    if index > 0 {
                        bits::signed(&candidates[index - 1][start / 64..], slopes, &mut tested);
                    }
                    math::dots(&tested, &columns, |dot| sums.push(f64::from(dot)));
                }
            });
            sums
        });
        let sums: Vec<f64> = (0..blocks[0].len()).map(|at| blocks.iter().map(|block| block[at]).sum()).collect();
        let explained = fit.information.whiten(&sums[..width - 1]);
        let total: f64 = slopes.iter().map(|&slope| f64::from(slope * slope)).sum();
        let gain = |sums: &[f64]| {
            let shared = fit.information.whiten(&sums[..width - 1]);
            let (score, variance) = (sums[width - 1] - dot(&shared, &explained), total - dot(&shared, &shared));
            if variance > 2e-5 * total { 0.5 * score * score / variance } else { 0.0 }
        };
        sums.chunks(width).skip(1).map(gain).collect()
    }

    /// The evidence in nats for `term`, which `with` has and `without` lacks.
    ///
    /// It is the likelihood ratio; for a continuous outcome, the lesser of that and the test on ranks.
    pub fn evidence(&self, term: &Term, with: &Fit, without: &Fit) -> f64 {
        let ratio = without.nats - with.nats;
        if self.outcome.is_binary() { ratio } else { ratio.min(self.gains(without, std::slice::from_ref(term))[0]) }
    }

    fn robust_residuals(&self, fit: &Fit) -> Vec<f32> {
        let mut residuals = fit.rows[2].clone();
        self.outcome.make_robust(&mut residuals);
        residuals
    }

    fn starting_point(&self, terms: &[Term], earlier: Option<&Fit>) -> Vec<f64> {
        let fixed = 2 + self.inputs.covariates.len();
        let mut parameters = earlier.map_or(vec![0.0; fixed], |fit| fit.parameters[..fixed].to_vec());
        let weight =
            |term| earlier.and_then(|fit| Some(fit.parameters[fixed + fit.terms.iter().position(|t| t == term)?]));
        parameters.extend(terms.iter().map(|term| weight(term).unwrap_or(0.0)));
        // One term alone cannot tell flips from a small weight.
        if !self.outcome.is_binary() || terms.len() <= 1 && fixed == 2 {
            parameters[0] = LEAST_FLIP;
            return parameters;
        }
        // Saturated weights have no gradient left, so start a little softer.
        let largest = parameters[2..].iter().fold(3.0, |largest, weight| weight.abs().max(largest));
        parameters[1..].iter_mut().for_each(|weight| *weight *= 3.0 / largest);
        let minority = 0.5 - 0.5 * f64::from(math::sum(self.outcome.values())).abs() / self.inputs.rows() as f64;
        parameters[0] = parameters[0].max(minority / 32.0).max(2.0 * LEAST_FLIP);
        parameters
    }

    fn evaluate(&self, products: &[Vec<u64>], parameters: &[f64]) -> Evaluation {
        let count = parameters.len();
        let blocks = self.blocks(count * (count + 7) / 2 + 40, |start, rows| {
            let (ones, mut sums) = (vec![1.0; rows], vec![0.0; rows]);
            let (mut ascent, mut information) = (Vec::new(), Vec::new());
            let slopes = vectorised!({
                let mut columns = Buffer::zeros(count * rows);
                self.fill_columns(products, start, &ones, &ones, &mut columns);
                for (column, &weight) in columns.chunks(rows).zip(parameters).skip(1) {
                    math::add_scaled(&mut sums, weight as f32, column);
                }
                let slopes = self.outcome.slopes(start, &sums, parameters[0] as f32);
                columns[..rows].copy_from_slice(&slopes.flip);
                for column in columns.chunks_mut(rows).skip(1) {
                    column.iter_mut().zip(&slopes.sum).for_each(|(value, slope)| *value *= slope);
                }
                math::dots(&slopes.residual, &columns, |dot| ascent.push(dot));
                for (column, count) in columns.chunks(rows).zip(1..) {
                    math::dots(column, &columns[..count * rows], |dot| information.push(dot));
                }
                slopes
            });
            (slopes, ascent, information)
        });

        let information = (1..=count).map(|length| vec![0.0; length]).collect();
        let mut total = Evaluation { loss: 0.0, ascent: vec![0.0; count], information, rows: Default::default() };
        for (slopes, ascent, information) in blocks {
            total.loss += slopes.loss;
            let sums = total.ascent.iter_mut().chain(total.information.iter_mut().flatten());
            sums.zip(ascent.into_iter().chain(information)).for_each(|(sum, part)| *sum += f64::from(part));
            total
                .rows
                .iter_mut()
                .zip([slopes.sum, slopes.flip, slopes.residual])
                .for_each(|(all, part)| all.extend(part));
        }
        if self.outcome.is_binary() {
            for (index, weight) in parameters.iter().enumerate().skip(1) {
                total.loss += 0.5 * RIDGE * weight * weight;
                total.ascent[index] -= RIDGE * weight;
                total.information[index][index] += RIDGE;
            }
        }
        total
    }

    /// A block's columns, one after another and one for each parameter, with each row times its slope.
    #[inline(always)]
    fn fill_columns(&self, products: &[Vec<u64>], start: usize, slopes: &[f32], flip_slopes: &[f32], out: &mut [f32]) {
        let mut columns = out.chunks_exact_mut(slopes.len());
        [flip_slopes, slopes].into_iter().zip(&mut columns).for_each(|(values, column)| column.copy_from_slice(values));
        for (covariate, column) in self.inputs.covariates.iter().zip(&mut columns) {
            column
                .iter_mut()
                .zip(&covariate[start..])
                .zip(slopes)
                .for_each(|((out, value), slope)| *out = value * slope);
        }
        for (product, column) in products.iter().zip(columns) {
            bits::signed(&product[start / 64..], slopes, column);
        }
    }

    /// `work(start, rows)` for each block, in order. Each row takes about `products` multiplications.
    fn blocks<T: Send>(&self, products: usize, work: impl Fn(usize, usize) -> T + Send + Sync) -> Vec<T> {
        let (rows, count) = (self.inputs.rows(), self.inputs.rows().div_ceil(BLOCK));
        self.work.fetch_add((rows * products / 12) as u64, Ordering::Relaxed);
        let block = |index: usize| work(index * BLOCK, BLOCK.min(rows - index * BLOCK));
        if count < FEW_BLOCKS { (0..count).map(block).collect() } else { self.workers.map(count, block) }
    }

    fn products(&self, terms: &[Term]) -> Vec<Vec<u64>> {
        terms.iter().map(|term| self.inputs.bits.product(term)).collect()
    }
}
