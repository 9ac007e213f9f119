//! The outer loop: against the current residuals, try ever costlier searches until one offers a significant term.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use super::effects::{self, Interaction, SHORT, columns};
use super::factor::{Factor, Product};
use super::pairs::{self, Pair};
use super::parity::{Judge, Parities, Spaces};
use super::selection::Selection;
use super::{Choice, Term};
use crate::Result;
use crate::run::Run;

/// Interactions of one outcome, beyond which only the wide searches may add a few.
const MOST_TERMS: usize = 100;
const LATE_TERMS: usize = 12;
const LATE_TERMS_A_SEARCH: usize = 2;
/// Unions of the model's terms that are tried at once, and plain products that are kept for prediction.
const UNIONS: usize = 8;
const MOST_USEFUL: usize = 12;
/// Terms among which products of two and three are tried.
const COMBINED: usize = 10;
/// Candidates of the costly searches that are kept, so that several terms from one search need no second one.
const POOLED: usize = 128;
/// Rows times pairs, of those that are looked at after a scan.
const PAIR_VALUES: usize = 4_000_000;
/// The pairs are scanned again after a find if that takes at most this share of the allowance.
const RESCAN: f64 = 0.05;

pub(super) struct Search<'a> {
    pub selection: Selection<'a>,
    /// Terms admitted since the model outgrew its allowance.
    pub late_terms: Option<usize>,
    /// Plain ±1 products that would predict well, whether or not they add to their own parts.
    pub useful: Vec<Product>,
    /// The best of the latest scan of all pairs.
    pairs: Vec<Term>,
    pool: Vec<Term>,
    /// The work that adding and refitting terms may take.
    allowance: f64,
}

impl<'a> Search<'a> {
    /// `pairs` were scanned against the selection's main effects. `hints` are tried with them.
    pub fn new(selection: Selection<'a>, pairs: &[Pair], hints: Vec<Term>, allowance: f64) -> Self {
        let pairs = terms(pairs, selection.study.inputs.rows);
        selection.study.work.store(0, Ordering::Relaxed);
        Self { selection, late_terms: None, useful: Vec::new(), pairs, pool: hints, allowance }
    }

    pub fn run(
        &mut self,
        parities: &mut Parities,
        spaces: &LazyLock<Spaces, impl FnOnce() -> Spaces>,
        run: Run,
    ) -> Result<()> {
        let inputs = self.selection.study.inputs;
        let (mut is_scanned, first_slopes) = (true, self.selection.null.slopes(&self.selection.study));
        loop {
            if run.progress.cancelled() {
                return Err(crate::Error::Cancelled);
            }
            let Selection { study, effects, .. } = &self.selection;
            let is_spent = study.work.load(Ordering::Relaxed) as f64 > self.allowance;
            if is_spent || effects.interactions.len() >= MOST_TERMS || !self.selection.has_room() && !is_scanned {
                self.late_terms = Some(0);
            } else if self.search_nearby() {
                is_scanned = false;
                continue;
            }
            let slopes = self.selection.null.slopes(&self.selection.study);
            if !std::mem::replace(&mut is_scanned, true)
                && pairs::work(inputs) <= RESCAN * self.allowance
                && self.could_admit(2)
            {
                self.selection.study.work.fetch_add(pairs::work(inputs) as u64, Ordering::Relaxed);
                self.pairs = terms(&pairs::scan(inputs, &slopes, [0, 1], run)?, inputs.rows);
                if self.late_terms.is_none() && self.selection.admit(&self.pairs) {
                    is_scanned = false;
                    continue;
                }
            }
            if inputs.searched.len() < 3
                || !self.could_admit(3)
                || !parities.search(spaces, &slopes, self.selection.significance, self)?
            {
                self.note_union(&first_slopes);
                return Ok(());
            }
            is_scanned = false;
        }
    }

    /// The best `count` pairs of columns that are not in the model; none if its interactions leave nothing to explain.
    pub fn runners_up(&self, count: usize) -> Vec<Term> {
        if !self.selection.effects.interactions.is_empty() && !self.could_admit(2) {
            return Vec::new();
        }
        let (selection, mut seen) = (&self.selection, BTreeSet::new());
        let is_open = |term: &&Term| term.len() == 2 && selection.effects.place(term).is_none();
        let open: Vec<Term> = self.pairs.iter().chain(&self.pool).filter(is_open).cloned().collect();
        let ranked = selection
            .score(open.iter().collect(), &selection.null.slopes(&selection.study))
            .into_iter()
            .map(|(_, pair)| pair);
        ranked.filter(|pair| seen.insert(columns(pair).collect::<Vec<_>>())).take(count).collect()
    }

    /// Earlier candidates, then main effects, then the neighbours and products of the model's terms.
    fn search_nearby(&mut self) -> bool {
        if self.selection.admit(&[&self.pairs[..], &self.pool].concat()) {
            return true;
        }
        if !self.selection.effects.interactions.is_empty() && self.selection.grow_main_effects() {
            return true;
        }
        self.pool.splice(..0, [self.selection.neighbours(), self.products()].concat());
        let is_admitted = self.selection.admit(&self.pool);
        self.pool.truncate(POOLED);
        is_admitted || self.selection.admit(&self.unions())
    }

    /// The terms that most of the model's own are parts of. So little of one may be left that no screen would pass it.
    fn unions(&self) -> Vec<Term> {
        let effects = &self.selection.effects;
        let leads: Vec<&Term> = effects.interactions.iter().map(Interaction::lead).collect();
        let mut counts = BTreeMap::new();
        for (first, second) in
            leads.iter().enumerate().flat_map(|(at, first)| leads[..at].iter().map(move |second| (first, second)))
        {
            let mut union = [&first[..], second].concat();
            union.sort();
            union.dedup_by_key(|choice| choice.column);
            if union.len() <= SHORT + 1 && effects.place(&union).is_none() {
                *counts.entry(union).or_insert(0) += 1;
            }
        }
        let mut unions: Vec<(Term, usize)> = counts.into_iter().collect();
        unions.sort_by_key(|(union, count)| Reverse((count * 64) >> union.len()));
        unions.into_iter().take(UNIONS).map(|(union, _)| union).collect()
    }

    /// A product of uneven conditions is mostly its lower interactions, and few rows may show its own order.
    fn note_if_useful(&mut self, term: Option<&Term>) {
        let Selection { study, null, significance, .. } = &self.selection;
        let Some(term) = term.filter(|term| term.len() > 2 && self.useful.len() < MOST_USEFUL) else { return };
        let product = self.plain(term);
        let direction = null.directions(study, std::slice::from_ref(&product)).remove(0);
        if null.score(study, &direction).gain(study) > significance.cost(study.inputs, term) {
            effects::extend(&mut self.useful, [product]);
        }
    }

    /// Once its parts are in the model, such a product adds too little to be offered. It is known by explaining far more
    /// of the `slopes` that the search began with than any of the model's terms does.
    fn note_union(&mut self, slopes: &[f32]) {
        let Selection { study, null, effects, .. } = &self.selection;
        let gain = |term: &Term| null.rough_gain(study, slopes, &self.plain(term));
        let bar = 2.0 * effects.interactions.iter().map(|one| gain(one.lead())).fold(0.0, f64::max);
        let best = self.unions().into_iter().map(|union| (gain(&union), union)).max_by(|a, b| a.0.total_cmp(&b.0));
        let product = best.filter(|best| best.0 > bar).map(|(_, union)| self.plain(&union));
        effects::extend(&mut self.useful, product);
    }

    /// A term with its conditions as plain ±1.
    fn plain(&self, term: &Term) -> Product {
        self.selection.study.inputs.factors(term).into_iter().map(Factor::uncentred).collect()
    }

    /// The products of two and of three of the first terms. A search may meet one of those before the terms themselves.
    fn products(&self) -> Vec<Term> {
        let Selection { study, effects, .. } = &self.selection;
        let flags = effects.mains.keys().filter(|&&column| study.inputs.variable(column).factors.len() == 1);
        let flags = flags.filter(|&&column| study.inputs.variable(column).is_searched());
        let leads = effects.interactions.iter().map(Interaction::lead).cloned();
        let terms: Vec<Term> =
            leads.chain(flags.map(|&column| vec![Choice { column, factor: 0 }])).take(COMBINED).collect();
        let times = |a: &Term, b: &Term| {
            let mut product: Term =
                a.iter().chain(b).copied().filter(|choice| a.contains(choice) != b.contains(choice)).collect();
            product.sort();
            product.dedup_by_key(|choice| choice.column);
            product
        };
        let mut products = Vec::new();
        for (index, first) in terms.iter().enumerate() {
            for (earlier, second) in terms[..index].iter().enumerate() {
                let pair = times(first, second);
                products.extend(terms[..earlier].iter().map(|third| times(&pair, third)));
                products.push(pair);
            }
        }
        products
    }
}

impl Judge for Search<'_> {
    fn could_admit(&self, order: usize) -> bool {
        self.selection.null.unexplained() > self.selection.significance.usual_cost(order)
    }

    fn offer(&mut self, candidates: Vec<Term>) -> bool {
        self.note_if_useful(candidates.first());
        if let Some(count) = self.late_terms {
            // Starting again would meet the same crowd of small short terms, and never reach the longer searches.
            let turns = 0..LATE_TERMS_A_SEARCH.min(LATE_TERMS - count);
            self.late_terms = Some(count + turns.take_while(|_| self.selection.admit(&candidates)).count());
            return false;
        }
        let is_admitted = !candidates.is_empty() && self.selection.admit(&candidates);
        self.pool.splice(..0, candidates);
        self.pool.truncate(POOLED);
        is_admitted
    }
}

/// The best of the pairs: fewer in a tall table, where each costs more to look at and the scan ranks them better.
fn terms(pairs: &[Pair], rows: usize) -> Vec<Term> {
    pairs.iter().take((PAIR_VALUES / rows).max(POOLED / 2)).map(|(_, pair)| pair.to_vec()).collect()
}
