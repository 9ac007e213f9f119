//! The outer loop: against the current residuals, try ever costlier searches until one offers a significant term.
//!
//! Work is counted, never timed, so that a seed gives one model. Its unit is about a nanosecond of one core.

use std::sync::atomic::Ordering;

use super::lottery::Lottery;
use super::scorer::{Scorer, Space};
use super::selection::Selection;
use super::shortlist::Shortlist;
use super::{Bipolar, Term, exhaustive};
use crate::Result;
use crate::run::Run;

/// Terms for one outcome, beyond which only the wide searches may add a few.
const MOST_TERMS: usize = 100;
const LATE_TERMS: usize = 12;
const LATE_TERMS_A_SEARCH: usize = 2;
/// The best candidates of a search whose neighbours are tried, and how often that is repeated.
const CLIMBERS: usize = 4;
const CLIMBS: usize = 3;

/// The work that one outcome may take.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    /// For terms beyond pairs. Single bits and pairs are always covered.
    pub searching: f64,
    /// For adding and refitting terms.
    pub growing: f64,
}

/// All bits and, where columns have several, the most even bit of each column. A term among those few is far cheaper to
/// find, and often lies next to the true one.
pub(super) struct Spaces {
    all: Space,
    core: Option<Space>,
}

impl Spaces {
    pub fn new(inputs: &Bipolar) -> Self {
        let bits: Vec<u32> = (0..inputs.bits.lines() as u32).collect();
        let skew = |bit: u32| inputs.bits.mean(bit as usize).abs();
        let core: Vec<u32> = bits
            .chunk_by(|&a, &b| inputs.sources[a as usize] == inputs.sources[b as usize])
            .filter_map(|bits| bits.iter().copied().min_by(|&a, &b| skew(a).total_cmp(&skew(b))))
            .collect();
        let core = (core.len() > 2 && 2 * core.len() <= bits.len()).then(|| Space::new(inputs, core));
        Self { all: Space::new(inputs, bits), core }
    }
}

pub(super) struct Search<'a> {
    pub selection: Selection<'a>,
    /// Every term up to this order has been scored against the current residuals.
    pub covered: usize,
    /// Terms admitted since the model outgrew its allowance.
    pub late_terms: Option<usize>,
    /// Candidates that may become significant once other terms are in.
    pool: Vec<Term>,
    allowance: Allowance,
    searched: f64,
    /// The search ends when it has done this much.
    deadline: f64,
    streams: u64,
    run: Run<'a>,
    report: &'a dyn Fn(f64) -> Result<()>,
}

impl<'a> Search<'a> {
    /// `hints` are tried first. `report` hears the share of the work that is done.
    pub fn new(
        selection: Selection<'a>,
        hints: Vec<Term>,
        allowance: Allowance,
        run: Run<'a>,
        report: &'a dyn Fn(f64) -> Result<()>,
    ) -> Self {
        let deadline = allowance.searching;
        Self {
            selection,
            covered: 0,
            late_terms: None,
            pool: hints,
            allowance,
            searched: 0.0,
            deadline,
            streams: 0,
            run,
            report,
        }
    }

    pub fn run(&mut self, spaces: &Spaces) -> Result<()> {
        loop {
            self.spend(0.0)?;
            let residuals = self.selection.fitter.residuals(&self.selection.fit);
            let scorer = Scorer::new(&spaces.all, &residuals, self.selection.significance);
            self.charge((40 + spaces.all.len() / 8) as f64 * residuals.len() as f64);
            let grown = self.selection.fitter.work.load(Ordering::Relaxed) as f64;
            if grown > self.allowance.growing || self.selection.fit.terms.len() >= MOST_TERMS {
                self.late_terms = Some(0);
            } else if self.search_nearby(&scorer) || self.selection.shorten() {
                continue;
            }
            if !self.search_widely(&scorer, spaces.core.as_ref())? {
                break;
            }
            // A new term may unmask another, so a find earns a little more work.
            self.deadline =
                self.deadline.max(self.searched + self.allowance.searching / 3.0).min(1.5 * self.allowance.searching);
        }
        Ok(())
    }

    /// Single bits, earlier candidates, and the neighbours and products of the model's terms.
    fn search_nearby(&mut self, scorer: &Scorer) -> bool {
        let mut shortlist = Shortlist::default();
        for term in self.pool.iter().chain(&self.selection.products()) {
            scorer.offer(term, &mut shortlist);
        }
        for term in self.selection.fit.terms.iter().chain([&Term::new()]) {
            self.charge(exhaustive::neighbours(scorer, term, &mut shortlist));
        }
        self.admit(scorer, shortlist)
    }

    /// Whether a term was admitted before the work ran out.
    fn search_widely(&mut self, scorer: &Scorer, core: Option<&Space>) -> Result<bool> {
        self.covered = 1;
        let mut covered = 1;
        let admitted = self.search_exhaustively(scorer, scorer, 0.5, &mut covered)?;
        self.covered = covered;
        if admitted || covered >= scorer.space.len() || !self.could_admit(covered + 1) {
            return Ok(admitted);
        }
        let core = core.map(|core| Scorer::new(core, scorer.residuals, scorer.significance));
        let mut lottery = Lottery::new();
        lottery.enter(scorer, covered, self.deadline - self.searched);
        if let Some(core) = &core {
            if self.search_exhaustively(core, scorer, 0.15, &mut covered)? {
                return Ok(true);
            }
            lottery.enter(core, covered, self.deadline - self.searched);
        }
        while self.searched < self.deadline
            && let Some((found, work)) = lottery.round(self.deadline - self.searched, &mut self.streams, self.run)
        {
            self.spend(work)?;
            if self.admit_from_afar(scorer, found) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Raises `covered` while the next order of `searched` takes at most `share` of the work that is left.
    fn search_exhaustively(
        &mut self,
        searched: &Scorer,
        all: &Scorer,
        share: f64,
        covered: &mut usize,
    ) -> Result<bool> {
        for order in *covered + 1..=searched.space.len() {
            let work = exhaustive::work(searched, order);
            if order == 2 {
                self.charge(work.min(self.allowance.growing / 16.0));
            } else if work <= share * (self.deadline - self.searched) && self.could_admit(order) {
                self.spend(work)?;
            } else {
                break;
            }
            let found = exhaustive::all_of_order(searched, order, self.run)?;
            *covered = order;
            if self.admit_from_afar(all, found) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether to start again. It keeps the candidates, so that several terms from one costly search need no second one.
    fn admit_from_afar(&mut self, scorer: &Scorer, found: Shortlist) -> bool {
        if let Some(count) = self.late_terms {
            // Starting again would meet the same crowd of small short terms, and never reach the longer searches.
            let turns = 0..LATE_TERMS_A_SEARCH.min(LATE_TERMS - count);
            self.late_terms = Some(count + turns.take_while(|_| self.admit(scorer, found.clone())).count());
            return false;
        }
        self.pool.splice(..0, found.terms().cloned());
        self.pool.truncate(256);
        self.admit(scorer, found)
    }

    /// Climbs from the best candidates to better neighbours, and admits the best if it is significant.
    fn admit(&mut self, scorer: &Scorer, mut shortlist: Shortlist) -> bool {
        let mut climbed: Vec<Term> = Vec::new();
        for _ in 0..CLIMBS {
            let best: Vec<Term> =
                shortlist.terms().take(CLIMBERS).filter(|term| !climbed.contains(term)).cloned().collect();
            best.iter().for_each(|term| self.charge(exhaustive::neighbours(scorer, term, &mut shortlist)));
            climbed.extend(best);
        }
        self.selection.admit(shortlist.terms().cloned())
    }

    /// Whether enough is left unexplained to pay for a term of this order.
    fn could_admit(&self, order: usize) -> bool {
        let Selection { fit, fitter, significance, .. } = &self.selection;
        fit.nats.min(0.7 * fitter.inputs.rows() as f64) > significance.cost(order)
    }

    /// Counts work against the allowance for growing.
    fn charge(&self, work: f64) {
        self.selection.fitter.work.fetch_add(work as u64, Ordering::Relaxed);
    }

    /// Counts work against the allowance for searching.
    fn spend(&mut self, work: f64) -> Result<()> {
        self.searched += work;
        (self.report)((self.searched / self.deadline.max(1.0)).min(1.0))
    }
}
