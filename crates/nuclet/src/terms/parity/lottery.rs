//! Sharing work among the randomised searches, which take over where scoring every term costs too much.

use super::scorer::Scorer;
use super::shortlist::Shortlist;
use super::{decoding, hashing};
use crate::run::Run;

/// Orders beyond the exhaustive ones that hashing looks for.
const HASHED_ORDERS: usize = 4;
/// The work that each search gets in the first round. It doubles, so that easy terms are found early.
const FIRST_SLICE: f64 = 2e6;
const LONGEST_SLICE: f64 = 64e6;
/// The work of one parallel piece, where the search's own steps are no longer.
const PIECE: f64 = 4e6;

struct Entrant<'a> {
    scorer: &'a Scorer<'a>,
    /// `None` decodes.
    plan: Option<hashing::Plan>,
    least_work: f64,
    /// Work that it has been granted and has not yet done.
    credit: f64,
}

/// The randomised searches against one set of residuals.
pub(super) struct Lottery<'a> {
    entrants: Vec<Entrant<'a>>,
    slice: f64,
}

impl<'a> Lottery<'a> {
    pub fn new() -> Self {
        Self { entrants: Vec::new(), slice: FIRST_SLICE }
    }

    /// Enters the searches of a space for orders above `covered`, as far as they fit the `budget`.
    pub fn enter(&mut self, scorer: &'a Scorer<'a>, covered: usize, budget: f64) {
        let bits = scorer.space.len();
        let orders = covered + 1..=(covered + HASHED_ORDERS).min(hashing::HIGHEST_ORDER).min(bits);
        let plans =
            orders.filter_map(|order| hashing::Plan::new(bits, order, budget)).map(|plan| (Some(plan), plan.work));
        let decoder =
            decoding::least_work(bits, scorer.residuals.len()).filter(|&work| covered < bits && work < budget / 2.0);
        // Decoding serves all orders, so it enters twice.
        let searches = plans.chain([decoder; 2].into_iter().flatten().map(|work| (None, work)));
        self.entrants.extend(searches.map(|(plan, least_work)| Entrant { scorer, plan, least_work, credit: 0.0 }));
    }

    /// Spends up to about `budget`, and returns the best terms and the work granted; `None` if there is no search.
    ///
    /// `streams` counts the random streams used, so that no later round repeats one.
    pub fn round(&mut self, budget: f64, streams: &mut u64, run: Run) -> Option<(Shortlist, f64)> {
        if self.entrants.is_empty() {
            return None;
        }
        let slice = self.slice.min(budget / self.entrants.len() as f64).max(FIRST_SLICE / 16.0);
        self.slice = (2.0 * self.slice).min(LONGEST_SLICE);
        let mut pieces = Vec::new();
        for (index, entrant) in self.entrants.iter_mut().enumerate() {
            entrant.credit += slice;
            if entrant.credit >= entrant.least_work {
                // Each piece samples rows and may eliminate afresh, which several of its steps must repay.
                let count = (entrant.credit / PIECE.max(4.0 * entrant.least_work)).max(1.0) as usize;
                pieces.extend(std::iter::repeat_n((index, entrant.credit / count as f64), count));
            }
        }
        let results = run.workers.map(pieces.len(), |piece| {
            let (Entrant { scorer, plan, .. }, allowance) = (&self.entrants[pieces[piece].0], pieces[piece].1);
            let random = &mut run.stream("term search", *streams + piece as u64);
            match plan {
                Some(plan) => hashing::search(scorer, *plan, allowance, random),
                None => decoding::search(scorer, allowance, random),
            }
        });
        *streams += pieces.len() as u64;
        let mut shortlist = Shortlist::default();
        for ((index, _), (found, work)) in pieces.into_iter().zip(results) {
            self.entrants[index].credit -= work;
            shortlist.merge(found);
        }
        Some((shortlist, slice * self.entrants.len() as f64))
    }
}
