//! Sums of products of bipolar inputs: the model of Güler's section 3, and two ways to find its terms.
//!
//! [`implicit`] is the paper's own, gradient descent on Eqs. 30-37. The rest is a discrete search for the same sum, since
//! a product gives no gradient until nearly all its factors are in place. `docs/tables.md` describes both.

mod cholesky;
mod decoding;
mod exhaustive;
mod fit;
mod hashing;
pub mod implicit;
mod lottery;
mod matrix;
mod outcome;
mod scorer;
mod search;
mod selection;
mod shortlist;
mod significance;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use fit::Fitter;
pub(crate) use matrix::{BitMatrix, pack};
pub(crate) use outcome::Outcome;
use search::{Allowance, Search, Spaces};
use selection::Selection;
pub(crate) use significance::Significance;

use crate::Result;
use crate::run::Run;

/// The work in a budget of 1.
const UNIT_BUDGET: f64 = 1e9;

/// The bits of a product, rising.
pub(crate) type Term = Vec<u32>;

/// What terms are made of, and what they are adjusted for.
pub(crate) struct Bipolar {
    /// A line for each input, over the rows.
    pub bits: BitMatrix,
    /// The column that each bit came from, never falling.
    pub sources: Vec<u32>,
    /// Standardised values that are always in the sum.
    pub covariates: Vec<Vec<f32>>,
}

impl Bipolar {
    pub fn rows(&self) -> usize {
        self.bits.length()
    }

    /// The same product up to its sign, with several bits of one column replaced by one or none where that is equal.
    fn shortest(&self, term: &Term) -> Term {
        let source = |bit: u32| self.sources[bit as usize];
        let shortest = |group: &[u32]| {
            if group.len() == 1 {
                return group.to_vec();
            }
            let (product, column) = (self.bits.product(group), source(group[0]));
            let siblings = self.sources.partition_point(|&other| other < column)
                ..self.sources.partition_point(|&other| other <= column);
            let is_equal = |rival: &Term| {
                (nuclet_kernels::bits::distance(&product, &self.bits.product(rival)) as usize)
                    .is_multiple_of(self.rows())
            };
            siblings.map(|bit| vec![bit as u32]).chain([Term::new()]).find(is_equal).unwrap_or_else(|| group.to_vec())
        };
        term.chunk_by(|&a, &b| source(a) == source(b)).flat_map(shortest).collect()
    }
}

/// The product of two terms: the bits that are in one of them.
fn times(a: &[u32], b: &[u32]) -> Term {
    let set = |term: &[u32]| term.iter().copied().collect::<BTreeSet<u32>>();
    set(a).symmetric_difference(&set(b)).copied().collect()
}

/// Where candidates come from.
#[derive(Clone, Copy)]
pub(crate) enum Candidates<'a> {
    /// A search with this budget.
    Searched(f64),
    /// These alone.
    Given(&'a [Term]),
}

/// The significant terms for one outcome.
pub(crate) struct Found {
    pub terms: Vec<Term>,
    /// The bias, then the covariates' weights, then the terms'.
    pub weights: Vec<f64>,
    pub flip: f64,
    /// For each term, the natural logarithm of its corrected p-value, given the other terms.
    pub ln_p_values: Vec<f64>,
    /// Every term up to this order was scored.
    pub exhaustive_order: usize,
    /// Whether terms were still being found when the work for them ran out.
    pub cut_short: bool,
}

/// Finds the terms of each of `significance.outcomes` outcomes, which `outcome` makes one at a time.
pub(crate) fn find(
    inputs: &Bipolar,
    outcome: impl Fn(usize) -> Outcome,
    significance: Significance,
    candidates: Candidates,
    run: Run,
) -> Result<Vec<Found>> {
    /// Steps of progress for each outcome.
    const STEPS: usize = 100;
    let (count, spaces) = (significance.outcomes, std::cell::LazyCell::new(|| Spaces::new(inputs)));
    let mut all: Vec<Found> = Vec::with_capacity(count);
    for index in 0..count {
        let outcome = &outcome(index);
        let fitter = Fitter { inputs, outcome, workers: run.workers, work: 0.into() };
        let mut selection = Selection::new(fitter, significance);
        let (mut exhaustive_order, mut cut_short) = (0, false);
        let report = |share: f64| run.advance("terms", ((index as f64 + share) * STEPS as f64) as usize, count * STEPS);
        match candidates {
            Candidates::Given(terms) => while selection.admit(terms.iter().cloned()) {},
            Candidates::Searched(budget) => {
                let share = UNIT_BUDGET / count as f64;
                let allowance = Allowance { searching: budget * share, growing: 3.0 * budget.max(1.0) * share };
                let hints = all.iter().flat_map(|found| &found.terms).filter(|term| term.len() > 2).take(64).cloned();
                let run = Run { seed: run.seed.wrapping_add((index as u64) << 40), ..run };
                let mut search = Search::new(selection, hints.collect(), allowance, run, &report);
                search.run(&spaces)?;
                (selection, exhaustive_order, cut_short) =
                    (search.selection, search.covered, search.late_terms.is_some());
            }
        }
        let (fit, evidence) = selection.finish(&|| report(1.0))?;
        let ln_p_values =
            fit.terms.iter().zip(evidence).map(|(term, nats)| significance.ln_p_value(term.len(), nats)).collect();
        let (weights, flip) = (fit.weights().to_vec(), fit.flip());
        all.push(Found { terms: fit.terms, weights, flip, ln_p_values, exhaustive_order, cut_short });
    }
    Ok(all)
}
