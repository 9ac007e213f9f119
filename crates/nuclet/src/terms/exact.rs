//! The test of an interaction: whether a term adds to every function of fewer of its columns.
//!
//! The null model holds the search's other effects, each of the term's columns in full and the term's own parts. Whatever
//! those can only approximate, such as a jump between two knots, is swept out of the term cell by cell.

use std::collections::HashSet;
use std::sync::Arc;

use super::Term;
use super::effects::{self, Effects, SHORT, columns};
use super::factor::Product;
use super::groups::Groups;
use super::inputs::Inputs;
use super::regression::{Estimate, Null, Outcome, Regression, Score, Study};
use super::screen::Screen;
use super::shapes::{self, FEW_LEVELS};

/// Other effects of each kind, main or interaction, whose cells are swept out. Each costs a few percent of the evidence.
const OTHERS_SWEPT: usize = 3;

/// Related numbers that the null model holds in full, and the gain a row from which they count: an r² of about 0.06.
const RELATED: usize = 3;
const RELATED_GAIN: f32 = 0.03;

pub(super) struct Trial {
    null: Null,
    pub score: Score,
}

impl Trial {
    /// Tests `term` beside the `products` of `effects`, in the `wanted` rows that have all its columns.
    pub fn new(
        study: &Study,
        (effects, products): (&Effects, &[Product]),
        term: &Term,
        wanted: impl Fn(usize) -> bool,
        earlier: &Null,
    ) -> Self {
        let inputs = study.inputs;
        let gapped: Vec<_> = columns(term).filter(|&column| inputs.variable(column).gap.is_some()).collect();
        let gapped: Vec<_> = gapped.into_iter().map(|column| inputs.values(column)).collect();
        let included = study.included(|row| wanted(row) && gapped.iter().all(|values| !values[row].is_nan()));
        let rows = informative_rows(study.outcome, &included);

        let mut products = effects::without(products, term);
        let mains = columns(term).filter(|&column| term.len() <= SHORT || !inputs.variable(column).is_continuous());
        let mains = mains.chain(related(study, term)).flat_map(|column| shapes::full(inputs, column, rows));
        effects::extend(&mut products, mains.chain(effects::parts(inputs, term)));
        let null =
            Null::new(study, Regression::new(study, products, Arc::new(included), Some(&earlier.fit)), Some(earlier));
        let mut direction = null.directions(study, &[effects::product(inputs, term)]).remove(0);
        null.sweep(study, &mut direction, &grids(inputs, effects, term, rows));
        Self { score: null.score(study, &direction), null }
    }

    /// The term's weight, once it has joined the null model.
    pub fn estimate(&self, study: &Study, term: &Term) -> Estimate {
        let product = effects::product(study.inputs, term);
        let products = [&self.null.fit.products[..], std::slice::from_ref(&product)].concat();
        self.null.refit(study, products).estimate(study, &product)
    }
}

/// The numbers that go most closely with the term's columns. One may be computed from them, as a body mass index is from
/// weight and height, and its curve then looks like their interaction.
fn related(study: &Study, term: &Term) -> Vec<u32> {
    let inputs = study.inputs;
    let is_other = |&column: &u32| inputs.variable(column).is_continuous() && columns(term).all(|own| own != column);
    let numbers: Vec<u32> = (0..inputs.variables.len() as u32)
        .filter(|&column| inputs.variable(column).number().is_some())
        .filter(is_other)
        .collect();
    let mut found = Vec::new();
    for &choice in term.iter().filter(|_| term.len() <= SHORT && !numbers.is_empty()) {
        let own = inputs.evaluate(&shapes::line(inputs, choice.column).unwrap_or_else(|| inputs.factors(&[choice])));
        found.extend(Screen::new(study, &own, &[]).best(&numbers, RELATED_GAIN * inputs.rows as f32));
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = HashSet::new();
    found.into_iter().map(|(_, choice)| choice.column).filter(|&column| seen.insert(column)).take(RELATED).collect()
}

/// The included rows, or fewer where one class is so rare that it limits what can be fitted.
fn informative_rows(outcome: Outcome, included: &[f32]) -> usize {
    let rows = || (0..included.len()).filter(|&row| included[row] > 0.0);
    let (all, cases) = (rows().count(), rows().filter(|&row| outcome.value(row) > 0.0).count());
    if outcome.is_binary() { all.min(4 * cases.min(all - cases)) } else { all }
}

/// The cells of every set of columns whose effect the null model may hold only roughly.
fn grids(inputs: &Inputs, effects: &Effects, term: &Term, rows: usize) -> Vec<Groups> {
    let own: Vec<u32> = columns(term).collect();
    let is_rough = |set: &Vec<u32>| {
        let most = if set.len() == 1 { FEW_LEVELS } else { 2 };
        set.iter().any(|&column| !(1..=most).contains(&inputs.variable(column).description.levels.len()))
    };
    let subset = |one: usize| if own.len() > SHORT { vec![own[one]] } else { [&own[..one], &own[one + 1..]].concat() };
    let subsets = (0..own.len()).map(subset);
    let others = effects.interactions.iter().map(|other| columns(other.lead()).collect::<Vec<u32>>()).filter(|other| {
        let shared = other.iter().filter(|column| own.contains(column)).count();
        other.len() < SHORT && 0 < shared && shared < own.len().min(other.len()) && is_rough(other)
    });
    let is_curved = |(column, products): &(&u32, &Vec<Product>)| {
        products.len() > 2 && inputs.variable(**column).is_continuous() && !own.contains(column)
    };
    let curves = effects.mains.iter().filter(is_curved).map(|(&column, _)| vec![column]);
    let grid = |set: Vec<u32>| {
        let cells = (rows as f64).sqrt().max(if set.len() > 1 { rows as f64 / 40.0 } else { 0.0 });
        Some(inputs.grid(&set, cells)).filter(|grid| set.len() == 1 || 4 * grid.count <= inputs.rows)
    };
    subsets
        .filter(is_rough)
        .chain(others.take(OTHERS_SWEPT))
        .chain(curves.take(OTHERS_SWEPT))
        .filter_map(grid)
        .collect()
}
