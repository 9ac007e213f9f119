//! Main effects and interactions in a table: the searches that propose them, and the test that they must pass.
//!
//! A set of columns interacts if the outcome is not a sum of functions of its proper subsets: in log-odds for classes,
//! and in its own units for a quantity. A term is a product of one factor from each column, and stands for such a set.
//! [`implicit`] is Güler's own way to find products, by gradient descent on Eqs. 30-37. `docs/interactions.md` is the guide.

mod adjustment;
mod effects;
mod exact;
mod factor;
mod groups;
pub mod implicit;
mod inputs;
mod kinship;
mod listing;
mod main_effects;
mod matrix;
mod pairs;
mod parity;
pub(crate) mod predictor;
mod regression;
mod screen;
mod search;
mod selection;
mod shapes;
mod significance;
#[cfg(test)]
mod tests;
mod variable;

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use effects::{Effects, Interaction};
pub(crate) use factor::{Factor, Form, Product, Test, round_between};
pub(crate) use groups::Groups;
pub(crate) use inputs::Inputs;
use kinship::Kinship;
use listing::Listing;
pub(crate) use pairs::{Pair, merge};
use parity::{Parities, Spaces};
use regression::Study;
pub(crate) use regression::{Cholesky, Estimate, Outcome};
use search::Search;
use selection::Selection;
use serde::{Deserialize, Serialize};
pub(crate) use shapes::FEW_LEVELS;
pub(crate) use significance::Significance;
pub(crate) use variable::{Description, Role};

use crate::run::Run;
use crate::{Error, Result};

/// The work in a budget of 1.
const UNIT_BUDGET: f64 = 1e9;
/// Steps of progress for each outcome.
const STEPS: usize = 100;
/// The most classes that are searched at once, and the long terms that they are told of.
const WAVE: usize = 16;
const MOST_HINTS: usize = 64;

/// One of a column's factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Choice {
    pub column: u32,
    pub factor: u32,
}

/// The factors of a product, from rising columns.
pub(crate) type Term = Vec<Choice>;

/// What to search for, and how hard.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub inputs: &'a Inputs<'a>,
    /// One for a quantity or for two classes, and otherwise one for each class.
    pub outcomes: &'a [Outcome<'a>],
    pub significance: Significance,
    pub budget: f64,
    /// How many pairs are tested and returned although they are not significant.
    pub runners_up: usize,
    pub run: Run<'a>,
}

/// Where candidate interactions come from.
#[derive(Clone, Copy)]
pub(crate) enum Candidates<'a> {
    Searched,
    /// The search, with each outcome's pairs already scanned.
    Scanned(&'a [Vec<Pair>]),
    /// These alone.
    Given(&'a [Term]),
}

/// A main effect or an interaction, with its test.
#[derive(Clone)]
pub(crate) struct Finding {
    pub columns: Vec<u32>,
    /// What the weight belongs to, one for each column.
    pub factors: Product,
    /// For a unit of each column that is a number, and for +1 against 0 of each condition.
    pub estimate: Estimate,
    /// Corrected for every term that could have been searched, and not corrected.
    pub ln_p_value: f64,
    pub ln_plain_p_value: f64,
    pub is_linked: bool,
    /// Further products of an interaction's columns that improve the fit.
    pub refinements: Vec<Product>,
    /// A main effect in full, as products and their weights; and whether that is more than one line or step.
    pub shape: Vec<(Product, f64)>,
    pub is_curve: bool,
}

/// An outcome's effects before the last tests, with the `pairs` that came next.
struct Searched<'a> {
    study: Study<'a>,
    effects: Effects,
    pairs: Vec<Term>,
    found: Found,
}

/// What was found for one outcome.
#[derive(Clone, Default)]
pub(crate) struct Found {
    /// All that is significant, each given the rest.
    pub findings: Vec<Finding>,
    pub runners_up: Vec<Finding>,
    /// The regression columns of the findings and the covariates.
    pub products: Vec<Product>,
    /// Products of conditions that predict well, although they may not be significant interactions.
    pub useful: Vec<Product>,
    /// Every term up to this order was scored.
    pub exhaustive_order: usize,
    /// Whether terms were still being found when the work or the room for them ran out.
    pub cut_short: bool,
    /// The share of the residual variance that kinship explains; `None` without genotypes.
    pub heritability: Option<f32>,
    pub is_testable: bool,
}

impl<'a> Task<'a> {
    /// A checksum of the binned inputs and the outcome, by which the parts of a scan know their table.
    pub fn fingerprint(self) -> u32 {
        let (mut hasher, inputs) = (crc32fast::Hasher::new(), self.inputs);
        (0..inputs.bins.lines()).for_each(|line| hasher.update(bytemuck::cast_slice(inputs.bins.line(line))));
        inputs.strata.iter().for_each(|strata| hasher.update(bytemuck::cast_slice(&strata.of_row)));
        hasher.update(bytemuck::cast_slice(&inputs.searched));
        hasher.update(match self.outcomes[0] {
            Outcome::Class { labels, .. } => bytemuck::cast_slice(labels),
            Outcome::Values { values, .. } => bytemuck::cast_slice(values),
        });
        hasher.finalize()
    }

    /// One of several parts of the scan of all pairs, for each outcome.
    pub fn scan(self, part: [usize; 2]) -> Result<Vec<Vec<Pair>>> {
        let kinship = Kinship::new(self.inputs, self.run)?;
        let scan = |&outcome: &Outcome<'a>| {
            let (selection, _) = self.main_effects(outcome, kinship.as_ref())?;
            pairs::scan(self.inputs, &selection.null.slopes(&selection.study), part, self.run)
        };
        self.outcomes.iter().map(scan).collect()
    }

    pub fn find(self, candidates: Candidates) -> Result<Vec<Found>> {
        let Self { inputs, outcomes, significance, run, .. } = self;
        let (kinship, spaces) = (Kinship::new(inputs, run)?, LazyLock::new(|| Spaces::new(inputs)));
        let (mut searched, mut hints, done) = (Vec::<Searched>::new(), Vec::new(), AtomicUsize::new(0));
        while searched.len() < outcomes.len() {
            // Classes often share their long terms, so each wave is told those of the earlier ones.
            let (first, count) =
                (searched.len(), (outcomes.len() - searched.len()).min(WAVE).min(2 * searched.len() + 1));
            let report = |share: f64| {
                let own = ((first as f64 + share * count as f64) * STEPS as f64) as usize;
                run.advance("terms", done.fetch_max(own, Ordering::Relaxed).max(own), outcomes.len() * STEPS)
            };
            let search = |place| self.search(first + place, candidates, kinship.as_ref(), &spaces, &hints, &report);
            for one in run.workers.map(count, search) {
                let one = one?;
                let long = one.effects.interactions.iter().map(Interaction::lead).filter(|term| term.len() > 2);
                hints.extend(long.take(MOST_HINTS.saturating_sub(hints.len())).cloned());
                searched.push(one);
            }
        }

        let all: Vec<Vec<Product>> = searched.iter().map(|one| one.effects.products(inputs)).collect();
        let listed = AtomicUsize::new(0);
        let list = |index: usize| {
            let Searched { study, effects, pairs, found } = &searched[index];
            let go_on = || run.advance("testing terms", listed.load(Ordering::Relaxed), outcomes.len());
            let mut listing = Listing::new(study, significance, effects.clone(), &all, &go_on);
            let runners_up = listing.runners_up(pairs.clone())?;
            let findings = [listing.interactions()?, listing.main_effects()?].concat();
            listed.fetch_add(1, Ordering::Relaxed);
            Ok(Found {
                findings,
                runners_up,
                products: shapes::held(inputs, listing.effects.products(inputs)),
                ..found.clone()
            })
        };
        run.workers.map(outcomes.len(), list).into_iter().collect()
    }

    /// Selects the effects of the outcome at `index`. `hints` are tried with the first candidates.
    fn search(
        self,
        index: usize,
        candidates: Candidates,
        kinship: Option<&Kinship>,
        spaces: &LazyLock<Spaces, impl FnOnce() -> Spaces>,
        hints: &[Term],
        report: &(dyn Fn(f64) -> Result<()> + Sync),
    ) -> Result<Searched<'a>> {
        let Self { inputs, outcomes, run, .. } = self;
        report(0.0)?;
        let (mut selection, is_testable) = self.main_effects(outcomes[index], kinship)?;
        let mut found = Found { is_testable, cut_short: !selection.has_room(), ..Found::default() };
        let scanned = match candidates {
            Candidates::Searched => Some(pairs::scan(inputs, &selection.null.slopes(&selection.study), [0, 1], run)?),
            Candidates::Scanned(pairs) => Some(self.checked(pairs.get(index))?),
            Candidates::Given(terms) => {
                while selection.admit(terms) | selection.grow_main_effects() {}
                None
            }
        };
        let mut pairs = Vec::new();
        if let Some(scanned) = scanned {
            let share = UNIT_BUDGET / outcomes.len() as f64;
            let run = Run { seed: run.seed.wrapping_add((index as u64) << 40), ..run };
            let mut parities = Parities::new(inputs, self.budget * share, run, report);
            let mut search = Search::new(selection, &scanned, hints.to_vec(), 3.0 * self.budget.max(1.0) * share);
            search.run(&mut parities, spaces, run)?;
            pairs = search.runners_up(self.runners_up.div_ceil(outcomes.len()));
            found.exhaustive_order = parities.covered;
            found.cut_short |= search.late_terms.is_some();
            (selection, found.useful) = (search.selection, search.useful);
        }
        found.heritability = kinship.map(|_| selection.study.relatives.as_ref().map_or(0.0, |all| all.heritability));
        Ok(Searched { study: selection.study, effects: selection.effects, pairs, found })
    }

    /// The model that pairs are first scanned against, and whether the covariates leave anything to test.
    fn main_effects(self, outcome: Outcome<'a>, kinship: Option<&Kinship>) -> Result<(Selection<'a>, bool)> {
        // A fit costs the rows times the square of the products.
        let affordable =
            (8.0 * UNIT_BUDGET * self.budget.max(1.0) / (self.inputs.rows * self.outcomes.len()) as f64).sqrt();
        let room = (affordable as usize).clamp(60, 600).min(self.inputs.rows / 3 + 2);
        let mut selection = Selection::new(
            Study::new(self.inputs, outcome, self.run.workers),
            self.significance,
            room,
            self.run.progress,
        );
        let is_testable = selection.adjust(kinship);
        if self.run.progress.cancelled() { Err(Error::Cancelled) } else { Ok((selection, is_testable)) }
    }

    /// Pairs that were read from a file, if they are this table's.
    fn checked(self, pairs: Option<&Vec<Pair>>) -> Result<Vec<Pair>> {
        let exists = |choice: &Choice| {
            let variable = self.inputs.variables.get(choice.column as usize).filter(|variable| variable.is_searched());
            variable.is_some_and(|variable| (choice.factor as usize) < variable.factors.len())
        };
        let fits = |pairs: &&Vec<Pair>| {
            pairs.iter().all(|(_, pair)| pair.iter().all(exists) && pair[0].column < pair[1].column)
        };
        pairs
            .filter(fits)
            .cloned()
            .ok_or_else(|| Error::Data("a scan holds pairs that this table does not have".into()))
    }
}
