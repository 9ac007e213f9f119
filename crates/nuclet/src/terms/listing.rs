//! The last tests: what is listed, each with its p-value given all the rest and with its weight.

use super::effects::{self, Effects, Interaction, columns};
use super::exact::Trial;
use super::factor::{Product, Test};
use super::main_effects::block_cost;
use super::regression::{Estimate, Null, Outcome, Score, Study};
use super::significance::{Significance, ln_tail};
use super::{Choice, Finding, Term, shapes};
use crate::Result;

/// The other classes that one is compared with, from the largest down.
const MOST_RIVALS: usize = 8;
/// A main effect whose own weight gains this many times its cost needs no fit without it.
const BEYOND_DOUBT: f64 = 3.0;

/// One outcome's effects while they are put to the test.
pub(super) struct Listing<'a> {
    study: &'a Study<'a>,
    significance: Significance,
    pub effects: Effects,
    null: Null,
    /// With three or more classes: other classes, each with the products of its own model.
    rivals: Vec<(u32, &'a [Product])>,
    go_on: &'a dyn Fn() -> Result<()>,
}

impl<'a> Listing<'a> {
    /// `all` holds the products of every outcome's model.
    pub fn new(
        study: &'a Study<'a>,
        significance: Significance,
        effects: Effects,
        all: &'a [Vec<Product>],
        go_on: &'a dyn Fn() -> Result<()>,
    ) -> Self {
        let mut rivals = Vec::new();
        if let Outcome::Class { labels, class } = study.outcome
            && all.len() > 1
        {
            let mut counts = vec![0_usize; all.len()];
            labels.iter().for_each(|&label| counts[label as usize] += 1);
            rivals.extend((0..).zip(all.iter().map(Vec::as_slice)).filter(|rival| rival.0 != class));
            rivals.sort_by_key(|rival| std::cmp::Reverse(counts[rival.0 as usize]));
            rivals.truncate(MOST_RIVALS);
        }
        let null = Null::of_all_rows(study, effects.products(study.inputs));
        Self { study, significance, effects, null, rivals, go_on }
    }

    /// Tests some pairs that are not in the model. One that proves significant after all joins it, and is not returned.
    pub fn runners_up(&mut self, pairs: Vec<Term>) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for pair in pairs {
            let (gain, trials) = self.test(&pair)?;
            if self.is_significant(&pair, gain) {
                self.effects.interactions.push(Interaction(vec![pair]));
                self.refit();
            } else {
                findings.push(self.interaction(pair, gain, &trials));
            }
        }
        Ok(findings)
    }

    /// Drops each interaction that is not significant beside the others, and returns the rest.
    pub fn interactions(&mut self) -> Result<Vec<Finding>> {
        loop {
            let (before, mut findings) = (self.effects.interactions.len(), Vec::new());
            while let Some(term) = self.effects.interactions.get(findings.len()).map(|next| next.lead().clone()) {
                let (gain, trials) = self.test(&term)?;
                if self.is_significant(&term, gain) {
                    findings.push(self.interaction(term, gain, &trials));
                } else {
                    self.effects.interactions.remove(findings.len());
                    self.refit();
                }
            }
            if findings.len() == before {
                return Ok(findings);
            }
        }
    }

    /// The same for the main effects, weakest first. Call it last, since interactions are tested beside all of them.
    pub fn main_effects(&mut self) -> Result<Vec<Finding>> {
        let inputs = self.study.inputs;
        self.straighten();
        let strength = |(&column, pieces): (&u32, &Vec<Product>)| {
            (
                pieces.iter().take(2).map(|piece| self.null.estimate(self.study, piece).gain()).fold(0.0, f64::max),
                column,
            )
        };
        let mut order: Vec<_> =
            self.effects.mains.iter().filter(|main| inputs.variable(*main.0).is_searched()).map(strength).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        loop {
            let mut findings = Vec::new();
            for &(_, column) in &order {
                (self.go_on)()?;
                match self.main_effect(column) {
                    Some(finding) => findings.push(finding),
                    None => {
                        self.effects.mains.remove(&column);
                        self.refit();
                    }
                }
            }
            if findings.len() == order.len() {
                return Ok(findings);
            }
            order.retain(|(_, column)| self.effects.mains.contains_key(column));
        }
    }

    /// Replaces each curve by a line that does as well. An interaction that was found later may have bent it.
    fn straighten(&mut self) {
        let (study, inputs) = (self.study, self.study.inputs);
        for (column, pieces) in self.effects.mains.clone() {
            let Some(line) = shapes::line(inputs, column).filter(|_| inputs.variable(column).is_continuous()) else {
                continue;
            };
            let is_gap = |piece: &Product| piece[0].test() == Some(Test::Missing);
            let (mut straight, bends): (Vec<_>, Vec<_>) =
                pieces.into_iter().partition(|piece| *piece == line || is_gap(piece));
            if bends.len() + usize::from(straight.contains(&line)) > 1 {
                effects::extend(&mut straight, [line]);
                let mut simpler = self.effects.clone();
                simpler.mains.insert(column, straight);
                let null = self.null.approximate(study, simpler.products(inputs));
                let gain: f64 =
                    null.successive_gains(study, &null.directions(study, &bends)).into_iter().flatten().sum();
                if gain < block_cost(bends.len()) + self.significance.usual_cost(1) / 2.0 {
                    self.effects = simpler;
                    self.refit();
                }
            }
        }
    }

    /// A class against the rest is not additive where the classes against each other are, so those are what is tested.
    fn test(&self, term: &Term) -> Result<(f64, Vec<Trial>)> {
        (self.go_on)()?;
        let own = &self.null.fit.products;
        let against = |&(rival, theirs): &(u32, &[Product])| {
            let Outcome::Class { labels, class } = self.study.outcome else { unreachable!("only classes have rivals") };
            let mut products = own.clone();
            effects::extend(&mut products, theirs.iter().cloned());
            Trial::new(
                self.study,
                (&self.effects, &products),
                term,
                |row| [class, rival].contains(&labels[row]),
                &self.null,
            )
        };
        let trials: Vec<Trial> = match self.rivals[..] {
            [] => vec![Trial::new(self.study, (&self.effects, own), term, |_| true, &self.null)],
            _ => self.rivals.iter().map(against).collect(),
        };
        Ok((Score::pooled(trials.iter().map(|trial| &trial.score)).map_or(0.0, |score| score.gain(self.study)), trials))
    }

    fn interaction(&self, term: Term, gain: f64, trials: &[Trial]) -> Finding {
        let estimates: Vec<Estimate> = trials.iter().map(|trial| trial.estimate(self.study, &term)).collect();
        self.finding(&term, gain, self.study.inputs.factors(&term), Estimate::pooled(&estimates))
    }

    /// A column's effect by its best single factor, tested without the interactions that it is in.
    fn main_effect(&self, column: u32) -> Option<Finding> {
        let (study, inputs, variable) = (self.study, self.study.inputs, self.study.inputs.variable(column));
        let terms: Vec<Term> = (0..variable.choices() as u32).map(|factor| vec![Choice { column, factor }]).collect();
        let products: Vec<Product> = terms.iter().map(|term| inputs.factors(term)).collect();
        let is_gap = |piece: &&Product| variable.gap.as_ref().is_some_and(|gap| piece[0] == gap.0);
        let pieces: Vec<&Product> = self.effects.mains[&column].iter().filter(|piece| !is_gap(piece)).collect();
        let others = effects::without(&self.null.fit.products, &terms[0]);

        if others.len() + 1 == self.null.fit.products.len()
            && let Some(own) = products.iter().position(|product| pieces == [product])
            && let estimate = self.null.estimate(study, &products[own])
            && estimate.gain() > BEYOND_DOUBT * self.significance.cost(inputs, &terms[own])
        {
            return Some(self.finding(&terms[own], estimate.gain(), products[own].clone(), estimate));
        }
        let merit = |&(gain, term): &(f64, &Term)| gain - self.significance.cost(inputs, term);
        let best = |null: Null| {
            let directions = null.directions(study, &products);
            let gains = directions.iter().map(|direction| null.score(study, direction).gain(study));
            gains.zip(&terms).max_by(|a, b| merit(a).total_cmp(&merit(b))).filter(|best| merit(best) > 0.0)
        };
        let exact = || self.null.fit.is_costly().then(|| best(self.null.refit(study, others.clone())))?;
        let (gain, term) = best(self.null.approximate(study, others.clone())).or_else(exact)?;

        let best = inputs.factors(term);
        let (shown, is_curve) = match pieces[..] {
            _ if !variable.is_continuous() || is_gap(&&best) => (best, false),
            [only] => (only.clone(), false),
            _ => (shapes::line(inputs, column).unwrap_or(best), true),
        };
        let estimate = self.null.approximate(study, [others, vec![shown.clone()]].concat()).estimate(study, &shown);
        let is_own =
            |product: &&Product| product.first().is_some_and(|_| product.iter().all(|factor| factor.column == column));
        let shape = self
            .null
            .fit
            .products
            .iter()
            .filter(is_own)
            .map(|piece| (piece.clone(), self.null.weight(piece)))
            .collect();
        Some(Finding { shape, is_curve, ..self.finding(term, gain, shown, estimate) })
    }

    fn finding(&self, term: &Term, gain: f64, factors: Product, estimate: Estimate) -> Finding {
        let inputs = self.study.inputs;
        let refinements = self.effects.place(term).map_or(&[][..], |place| &self.effects.interactions[place].0[1..]);
        Finding {
            columns: columns(term).collect(),
            estimate: estimate.scaled(factors.iter().map(|factor| factor.unit().recip()).product()),
            factors,
            refinements: refinements.iter().map(|term| inputs.factors(term)).collect(),
            ln_p_value: self.significance.ln_p_value(inputs, term, gain),
            ln_plain_p_value: ln_tail(gain).min(0.0),
            is_linked: inputs.is_linked(term),
            shape: Vec::new(),
            is_curve: false,
        }
    }

    fn is_significant(&self, term: &Term, gain: f64) -> bool {
        gain > self.significance.cost(self.study.inputs, term)
    }

    fn refit(&mut self) {
        self.null = self.null.refit(self.study, self.effects.products(self.study.inputs));
    }
}
