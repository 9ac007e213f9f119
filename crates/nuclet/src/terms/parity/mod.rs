//! The searches for long products of ±1 conditions, in which no shorter product shows any effect.
//!
//! They only propose. Work is counted, never timed, so that a seed gives one model; its unit is about a nanosecond.

mod decoding;
mod exhaustive;
mod hashing;
mod lottery;
mod scorer;
mod shortlist;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use lottery::Lottery;
use scorer::{Scorer, Space};
use shortlist::Shortlist;

use super::Term;
use super::inputs::Inputs;
use super::significance::Significance;
use crate::Result;
use crate::run::Run;

/// The best candidates of a search whose neighbours are tried, and how often that is repeated.
const CLIMBERS: usize = 4;
const CLIMBS: usize = 3;

/// The conditions of a product, as rising numbers of their lines.
type Parity = Vec<u32>;

/// The product of two parities: the bits that are in one of them.
fn times(a: &[u32], b: &[u32]) -> Parity {
    let set = |term: &[u32]| term.iter().copied().collect::<BTreeSet<u32>>();
    set(a).symmetric_difference(&set(b)).copied().collect()
}

/// All bits and, where columns have several, the most even bit of each column. A term among those few is far cheaper to
/// find, and often lies next to the true one.
pub(super) struct Spaces {
    all: Space,
    core: Option<Space>,
}

impl Spaces {
    pub fn new(inputs: &Inputs) -> Self {
        let bits: Vec<u32> = (0..inputs.choices.len() as u32).collect();
        let skew = |bit: u32| inputs.conditions.mean(bit as usize).abs();
        let core: Vec<u32> = bits
            .chunk_by(|&a, &b| inputs.choices[a as usize].column == inputs.choices[b as usize].column)
            .filter_map(|bits| bits.iter().copied().min_by(|&a, &b| skew(a).total_cmp(&skew(b))))
            .collect();
        let core = (core.len() > 2 && 2 * core.len() <= bits.len()).then(|| Space::new(&inputs.conditions, core));
        Self { all: Space::new(&inputs.conditions, bits), core }
    }
}

/// What the searches ask of the model that they search for.
pub(super) trait Judge {
    /// Whether enough is left unexplained to pay for a term of this order.
    fn could_admit(&self, order: usize) -> bool;

    /// Whether the residuals have changed, so that the searches must start again.
    fn offer(&mut self, candidates: Vec<Term>) -> bool;
}

/// The searches for one outcome, with the work that is left for them.
pub(super) struct Parities<'a> {
    /// Every term up to this order has been scored against the latest residuals.
    pub covered: usize,
    inputs: &'a Inputs<'a>,
    allowance: f64,
    searched: f64,
    /// The searches end when they have done this much.
    deadline: f64,
    streams: u64,
    run: Run<'a>,
    report: &'a dyn Fn(f64) -> Result<()>,
}

impl<'a> Parities<'a> {
    /// `report` hears the share of the work that is done.
    pub fn new(inputs: &'a Inputs<'a>, allowance: f64, run: Run<'a>, report: &'a dyn Fn(f64) -> Result<()>) -> Self {
        Self { covered: 2, inputs, allowance, searched: 0.0, deadline: allowance, streams: 0, run, report }
    }

    /// Tries ever costlier searches against the `slopes` of a fit, until the judge takes a term or the work runs out.
    pub fn search(
        &mut self,
        spaces: &Spaces,
        slopes: &[f32],
        significance: Significance,
        judge: &mut dyn Judge,
    ) -> Result<bool> {
        let scorer = &Scorer::new(&spaces.all, slopes, significance);
        let mut covered = 2;
        let mut is_taken = self.search_exhaustively([scorer; 2], 0.5, &mut covered, judge)?;
        self.covered = covered;
        if !is_taken && covered < self.inputs.searched.len() && judge.could_admit(covered + 1) {
            let core = spaces.core.as_ref().map(|core| Scorer::new(core, slopes, significance));
            let mut lottery = Lottery::new();
            lottery.enter(scorer, covered, self.deadline - self.searched);
            if let Some(core) = &core {
                is_taken = self.search_exhaustively([core, scorer], 0.15, &mut covered, judge)?;
                lottery.enter(core, covered, self.deadline - self.searched);
            }
            while !is_taken
                && self.searched < self.deadline
                && let Some((found, work)) = lottery.round(self.deadline - self.searched, &mut self.streams, self.run)
            {
                self.spend(work)?;
                is_taken = judge.offer(self.climb(scorer, found));
            }
        }
        // A new term may unmask another, so a find earns a little more work.
        self.deadline = self.deadline.max(self.searched + self.allowance / 3.0).min(1.5 * self.allowance);
        Ok(is_taken)
    }

    /// Raises `covered` while the next order of `searched` takes at most `share` of the work that is left.
    fn search_exhaustively(
        &mut self,
        [searched, all]: [&Scorer; 2],
        share: f64,
        covered: &mut usize,
        judge: &mut dyn Judge,
    ) -> Result<bool> {
        for order in *covered + 1..=self.inputs.searched.len() {
            let work = exhaustive::work(searched, order);
            if work > share * (self.deadline - self.searched) || !judge.could_admit(order) {
                break;
            }
            self.spend(work)?;
            let found = exhaustive::all_of_order(searched, order, self.run)?;
            *covered = order;
            if judge.offer(self.climb(all, found)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Climbs from the best candidates to better neighbours, and returns as terms those that are worth a closer look.
    fn climb(&mut self, scorer: &Scorer, mut shortlist: Shortlist) -> Vec<Term> {
        let mut climbed: Vec<Parity> = Vec::new();
        for _ in 0..CLIMBS {
            let best: Vec<Parity> =
                shortlist.terms().take(CLIMBERS).filter(|term| !climbed.contains(term)).cloned().collect();
            let climb = |index: usize| {
                let mut own = shortlist.clone();
                (exhaustive::neighbours(scorer, &best[index], &mut own), own)
            };
            for (work, found) in self.run.workers.map(best.len(), climb) {
                self.searched += work;
                shortlist.merge(found);
            }
            climbed.extend(best);
        }
        let term = |parity: &Parity| {
            let mut term: Term = parity.iter().map(|&bit| self.inputs.choices[bit as usize]).collect();
            // The selection looks for the best factor of each column anyway.
            term.dedup_by_key(|choice| choice.column);
            term
        };
        shortlist.above(|parity| -0.6 * scorer.significance.usual_cost(parity.len()) as f32).map(term).collect()
    }

    fn spend(&mut self, work: f64) -> Result<()> {
        self.searched += work;
        (self.report)((self.searched / self.deadline.max(1.0)).min(1.0))
    }
}
