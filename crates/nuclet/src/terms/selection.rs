//! Which of the candidates that the searches offer enter the model, and which terms leave it.

use std::collections::HashMap;

use super::fit::{Fit, Fitter};
use super::significance::Significance;
use super::{Term, times};
use crate::Result;

/// Candidates that get a full refit, of those that the score test likes.
const REFITTED: usize = 3;
/// Terms among which products of two and three are tried.
const COMBINED: usize = 10;
/// How often a term may enter, so that no pair of moves can undo each other for ever.
const MOST_ENTRIES: u8 = 2;

/// A model in which every term is significant.
pub(super) struct Selection<'a> {
    pub fitter: Fitter<'a>,
    pub significance: Significance,
    pub fit: Fit,
    entries: HashMap<Term, u8>,
}

impl<'a> Selection<'a> {
    pub fn new(fitter: Fitter<'a>, significance: Significance) -> Self {
        Self { fit: fitter.fit(Vec::new(), None), fitter, significance, entries: HashMap::new() }
    }

    /// Admits the candidate whose evidence most exceeds its cost, if any does.
    pub fn admit(&mut self, candidates: impl IntoIterator<Item = Term>) -> bool {
        let mut candidates: Vec<Term> = candidates.into_iter().map(|term| self.fitter.inputs.shortest(&term)).collect();
        candidates.sort();
        candidates.dedup();
        candidates.retain(|term| !term.is_empty() && self.may_enter(term));
        if candidates.is_empty() {
            return false;
        }
        let gains = self.fitter.gains(&self.fit, &candidates);
        // The score test understates a strong term, hence half the cost.
        let promising = candidates.into_iter().zip(gains).filter(|(term, gain)| *gain > 0.5 * self.cost(term));
        let mut ranked: Vec<(f64, Term)> = promising.map(|(term, gain)| (gain - self.cost(&term), term)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut best: Option<(f64, Fit)> = None;
        for (promise, term) in ranked.into_iter().take(REFITTED) {
            if best.as_ref().is_some_and(|(merit, _)| promise < 0.8 * merit) {
                break;
            }
            let with = self.trimmed(self.extended(&self.fit, term), &self.fit);
            let term = with.terms.last().expect("a term was added");
            let merit = self.fitter.evidence(term, &with, &self.fit) - self.cost(term);
            if merit > best.as_ref().map_or(0.0, |best| best.0) {
                best = Some((merit, with));
            }
        }
        let Some((_, fit)) = best else { return false };
        self.take(fit);
        while self.drop_weak() {}
        true
    }

    /// Replaces a term by a shorter one that does nearly as well: its product with one or two others, or a part of it.
    pub fn shorten(&mut self) -> bool {
        let terms = &self.fit.terms;
        if terms.len() < 2 || terms.len() > COMBINED {
            return false;
        }
        let products = self.products();
        let shorter = (0..terms.len()).find_map(|index| {
            let (term, without) = (&terms[index], self.without(index));
            let trimmed = self.trimmed(self.extended(&without, term.clone()), &without);
            if trimmed.terms.last() != Some(term) {
                return Some(trimmed);
            }
            // The sign of a + b + c is also that of a + b - abc.
            let rivals: Vec<Term> = products.iter().filter(|rival| rival.len() < term.len()).cloned().collect();
            let gains = self.fitter.gains(&without, &rivals);
            let (rival, _) = rivals.into_iter().zip(gains).max_by(|a, b| a.1.total_cmp(&b.1))?;
            let saved = self.cost(term) - self.cost(&rival);
            Some(self.extended(&without, rival)).filter(|fit| fit.nats < self.fit.nats + saved)
        });
        let Some(fit) = shorter else { return false };
        self.take(fit);
        while self.drop_weak() {}
        true
    }

    /// The products of two and of three of the first terms.
    pub fn products(&self) -> Vec<Term> {
        let terms = &self.fit.terms[..self.fit.terms.len().min(COMBINED)];
        let mut products = Vec::new();
        for (index, first) in terms.iter().enumerate() {
            for (earlier, second) in terms[..index].iter().enumerate() {
                let pair = times(first, second);
                products.extend(terms[..earlier].iter().map(|third| times(&pair, third)));
                products.push(pair);
            }
        }
        let shortest = products.iter().map(|term| self.fitter.inputs.shortest(term));
        shortest.filter(|term| !term.is_empty() && self.may_enter(term)).collect()
    }

    /// Each term's evidence given all the others, after dropping any for which that is too little.
    pub fn finish(mut self, go_on: &dyn Fn() -> Result<()>) -> Result<(Fit, Vec<f64>)> {
        loop {
            let (before, mut evidence) = (self.fit.terms.len(), Vec::new());
            while evidence.len() < self.fit.terms.len() {
                go_on()?;
                match self.test(evidence.len()) {
                    (nats, without) if nats < self.cost(&self.fit.terms[evidence.len()]) => self.fit = without,
                    (nats, _) => evidence.push(nats),
                }
            }
            if evidence.len() == before {
                return Ok((self.fit, evidence));
            }
        }
    }

    /// Drops a term that the others have made needless.
    fn drop_weak(&mut self) -> bool {
        let strength = |index: usize| self.fit.wald(index, self.fitter.outcome) / self.cost(&self.fit.terms[index]);
        let mut weak: Vec<(f64, usize)> =
            (0..self.fit.terms.len().saturating_sub(1)).map(|at| (strength(at), at)).collect();
        weak.retain(|(strength, _)| *strength < 1.2);
        weak.sort_by(|a, b| a.0.total_cmp(&b.0));
        let dropped = weak.into_iter().take(REFITTED).find_map(|(_, index)| {
            let (evidence, without) = self.test(index);
            (evidence < self.cost(&self.fit.terms[index])).then_some(without)
        });
        dropped.map(|fit| self.fit = fit).is_some()
    }

    /// Strips the last term of `with` of each bit that adds less than a term of one bit would have to.
    ///
    /// A nearly constant bit changes a product in few rows, and could otherwise ride on a real term by chance.
    fn trimmed(&self, with: Fit, without: &Fit) -> Fit {
        let term = with.terms.last().expect("a term was added");
        let parts = term.iter().map(|&bit| times(term, &[bit])).filter(|part| !part.is_empty() && self.may_enter(part));
        let parts: Vec<Term> = parts.chain([term.clone()]).collect();
        let mut gains = self.fitter.gains(without, &parts);
        let (whole, margin) = (gains.pop().unwrap_or_default(), self.significance.cost(1));
        let best = parts.into_iter().zip(gains).max_by(|a, b| a.1.total_cmp(&b.1));
        match best.filter(|(_, gain)| *gain > 0.7 * whole - margin).map(|(part, _)| self.extended(without, part)) {
            Some(shorter) if shorter.nats < with.nats + margin => self.trimmed(shorter, without),
            _ => with,
        }
    }

    /// A term's evidence, and the model without it.
    fn test(&self, index: usize) -> (f64, Fit) {
        let without = self.without(index);
        (self.fitter.evidence(&self.fit.terms[index], &self.fit, &without), without)
    }

    fn without(&self, index: usize) -> Fit {
        self.fitter.fit([&self.fit.terms[..index], &self.fit.terms[index + 1..]].concat(), Some(&self.fit))
    }

    fn extended(&self, fit: &Fit, term: Term) -> Fit {
        self.fitter.fit(fit.terms.iter().cloned().chain([term]).collect(), Some(fit))
    }

    fn take(&mut self, fit: Fit) {
        *self.entries.entry(fit.terms.last().cloned().unwrap_or_default()).or_default() += 1;
        self.fit = fit;
    }

    fn may_enter(&self, term: &Term) -> bool {
        !self.fit.terms.contains(term) && self.entries.get(term).is_none_or(|&entries| entries < MOST_ENTRIES)
    }

    fn cost(&self, term: &Term) -> f64 {
        self.significance.cost(term.len())
    }
}
