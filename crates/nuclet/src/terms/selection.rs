//! Which of the interactions that the searches offer enter the model.

use std::collections::HashMap;

use super::effects::{self, Effects, Interaction, SHORT, columns};
use super::exact::Trial;
use super::factor::Product;
use super::regression::{Null, Study};
use super::screen::Screen;
use super::significance::Significance;
use super::{Choice, Term};
use crate::Progress;

/// Candidates that are scored beside the whole model: always the few with the best rough gains, and further ones that
/// gain a share of their cost, as far as some multiplications allow.
const SCORED: [usize; 2] = [24, 256];
const ROUGHLY_PROMISING: f64 = 0.4;
const SCORING: usize = 50_000_000;
/// Of those, the most that are improved and then tested exactly in one round.
const TRIED: usize = 4;
/// The shares of its cost that a candidate must gain to be improved, and then to be tested exactly.
const PROMISING: [f64; 2] = [0.5, 0.7];
/// How often a term may be tested exactly. Failing once is not final, since later terms may unmask it.
const MOST_TRIALS: u8 = 2;
/// Terms of one set of columns, and what a further one must gain beyond the logarithm of their possible number.
const MOST_REFINEMENTS: usize = 10;
const REFINEMENT: f64 = 2.5;
/// The factors on each stem that are offered as neighbours.
const NEIGHBOURS: usize = 4;
/// The main effects that are such stems.
const EXTENDED_MAINS: usize = 6;

/// A model of one outcome, in which every interaction was significant when it entered.
pub(super) struct Selection<'a> {
    pub study: Study<'a>,
    pub significance: Significance,
    pub effects: Effects,
    /// The fit of `effects`.
    pub null: Null,
    /// How often each column's main effect has changed.
    pub changes: HashMap<u32, u8>,
    pub progress: &'a dyn Progress,
    trials: HashMap<Term, u8>,
    /// The products that the model may grow to.
    room: usize,
}

impl<'a> Selection<'a> {
    pub fn new(study: Study<'a>, significance: Significance, room: usize, progress: &'a dyn Progress) -> Self {
        let null = Null::of_all_rows(&study, vec![Product::new()]);
        let (effects, changes, trials) = Default::default();
        Self { study, significance, effects, null, changes, progress, trials, room }
    }

    /// Whether more than the covariates, which always fit, may enter.
    pub fn has_room(&self) -> bool {
        let inputs = self.study.inputs;
        let is_searched =
            |product: &&Product| product.first().is_some_and(|factor| inputs.variable(factor.column).is_searched());
        self.null.fit.products.iter().filter(is_searched).count() < self.room
    }

    pub fn refit(&mut self) {
        self.null = self.null.refit(&self.study, self.effects.products(self.study.inputs));
    }

    /// Admits the best candidate that is significant, or that refines an interaction of the model; false if none does.
    pub fn admit(&mut self, candidates: &[Term]) -> bool {
        let slopes = self.null.slopes(&self.study);
        let mut ranked = self.rank(candidates, &slopes);
        ranked.retain(|(gain, term)| {
            *gain > PROMISING[0] * self.cost(term) && (*gain > self.cost(term) || self.effects.place(term).is_none())
        });
        let mut tried: Vec<Term> = Vec::new();
        for (gain, term) in ranked.into_iter().take(TRIED) {
            let (gain, term) = self.improve(gain, term, &slopes);
            if let Some(place) = self.effects.place(&term) {
                if gain <= self.cost(&term) {
                    continue;
                }
                self.effects.interactions[place].0.push(term);
            } else if gain > PROMISING[1] * self.cost(&term) && !tried.contains(&term) {
                tried.push(term.clone());
                *self.trials.entry(term.clone()).or_default() += 1;
                let trial =
                    Trial::new(&self.study, (&self.effects, &self.null.fit.products), &term, |_| true, &self.null);
                if trial.score.gain(&self.study) <= self.cost(&term) {
                    continue;
                }
                self.effects.interactions.push(Interaction(vec![term]));
            } else {
                continue;
            }
            self.refit();
            return true;
        }
        false
    }

    /// [`score`](Self::score) of the candidates that may enter.
    fn rank(&self, candidates: &[Term], slopes: &[f32]) -> Vec<(f64, Term)> {
        self.score(candidates.iter().filter(|term| self.may_enter(term)).collect(), slopes)
    }

    /// The best of the candidates with their gains beside the model, by falling merit.
    pub fn score(&self, mut candidates: Vec<&Term>, slopes: &[f32]) -> Vec<(f64, Term)> {
        let inputs = self.study.inputs;
        candidates.sort();
        candidates.dedup();
        if candidates.len() > SCORED[0] {
            self.study.charge(candidates.iter().map(|term| (2 * term.len() + 8) * inputs.rows).sum());
            let merit = |term: &&Term| {
                self.null.rough_gain(&self.study, slopes, &effects::product(inputs, term)) - self.cost(term)
            };
            let mut merits: Vec<(f64, &Term)> = candidates.iter().map(|term| (merit(term), *term)).collect();
            merits.sort_by(|a, b| b.0.total_cmp(&a.0));
            let is_promising = |(merit, term): &&(f64, &Term)| *merit > (ROUGHLY_PROMISING - 1.0) * self.cost(term);
            let affordable = SCORED[1].min(SCORING / (inputs.rows * self.null.fit.products.len()));
            let count = merits.iter().take(affordable).take_while(is_promising).count().max(SCORED[0]);
            candidates = merits.into_iter().take(count).map(|(_, term)| term).collect();
        }
        let products: Vec<Product> = candidates.iter().map(|term| effects::product(inputs, term)).collect();
        let directions = self.null.directions(&self.study, &products);
        // Among terms that are significant anyway, the best is the one that explains the most.
        let gains = directions.iter().zip(&candidates).map(|(direction, term)| {
            let gain = self.null.score(&self.study, direction).gain(&self.study);
            if gain > self.cost(term) && !self.study.outcome.is_binary() {
                self.null.plain_gain(direction).max(self.cost(term) + 1.0)
            } else {
                gain
            }
        });
        let mut ranked: Vec<(f64, Term)> = gains.zip(candidates.iter().copied().cloned()).collect();
        ranked.sort_by(|a, b| (b.0 - self.cost(&b.1)).total_cmp(&(a.0 - self.cost(&a.1))));
        ranked
    }

    /// The model's main effects and short terms with one factor more, or with one in the place of another.
    pub fn neighbours(&self) -> Vec<Term> {
        let (inputs, slopes) = (self.study.inputs, self.null.slopes(&self.study));
        let leads = self.effects.interactions.iter().map(Interaction::lead).filter(|term| term.len() <= SHORT);
        let mut stems: Vec<Term> = leads.flat_map(|term| shorter(term).chain([term.clone()])).collect();
        // A strong main effect makes the rows' weights uneven, and the scan of all pairs then underrates its partners.
        let mains = self.strongest_main_effects();
        let mut found: Vec<Term> = (0..mains.len())
            .flat_map(|later| mains[..later].iter().map(|&one| with(&[one], mains[later])).collect::<Vec<_>>())
            .collect();
        stems.extend(mains.into_iter().map(|main| vec![main]));
        stems.sort();
        stems.dedup();
        for stem in stems {
            let screen = Screen::new(&self.study, &slopes, &stem);
            let others: Vec<u32> =
                inputs.searched.iter().copied().filter(|other| columns(&stem).all(|own| own != *other)).collect();
            let bar = (0.3 * self.significance.usual_cost(stem.len() + 1)).min(2.0 * REFINEMENT);
            found.extend(
                screen.best(&others, bar as f32).into_iter().take(NEIGHBOURS).map(|(_, choice)| with(&stem, choice)),
            );
        }
        found
    }

    /// The factor with the largest weight in each of a few main effects.
    fn strongest_main_effects(&self) -> Vec<Choice> {
        let strongest = |(&column, pieces): (&u32, &Vec<Product>)| {
            let variable = Some(self.study.inputs.variable(column)).filter(|variable| variable.is_searched())?;
            let own = variable.factors.iter().zip(0..).filter(|(factor, _)| pieces.contains(&vec![**factor]));
            let weights = own.map(|(&known, factor)| (self.null.weight(&vec![known]).abs(), Choice { column, factor }));
            weights.max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut mains: Vec<(f64, Choice)> = self.effects.mains.iter().filter_map(strongest).collect();
        mains.sort_by(|a, b| b.0.total_cmp(&a.0));
        mains.into_iter().take(EXTENDED_MAINS).map(|main| main.1).collect()
    }

    /// Climbs to a better term of the same columns, or of all but one of them.
    fn improve(&self, mut gain: f64, mut term: Term, slopes: &[f32]) -> (f64, Term) {
        const CLIMBS: usize = 4;
        let inputs = self.study.inputs;
        for _ in 0..CLIMBS {
            let mut rivals: Vec<Term> = shorter(&term).collect();
            for (stem, choice) in
                shorter(&term).zip(&term).filter(|pair| inputs.variable(pair.1.column).factors.len() > 1)
            {
                let best = Screen::new(&self.study, slopes, &stem).best(&[choice.column], 0.0).pop().map(|best| best.1);
                let number =
                    inputs.variable(choice.column).number().map(|factor| Choice { factor: factor as u32, ..*choice });
                rivals.extend(
                    best.into_iter().chain(number).map(|choice| with(&stem, choice)).filter(|rival| *rival != term),
                );
            }
            match self.rank(&rivals, slopes).into_iter().next() {
                Some(best) if best.0 - self.cost(&best.1) > gain - self.cost(&term) => (gain, term) = best,
                _ => break,
            }
        }
        (gain, term)
    }

    fn may_enter(&self, term: &Term) -> bool {
        let has_number = || term.iter().any(|&choice| self.study.inputs.factor(choice).test().is_none());
        let is_open = match self.effects.place(term).map(|place| &self.effects.interactions[place].0) {
            Some(terms) => terms.len() < MOST_REFINEMENTS && !terms.contains(term) && self.has_room(),
            None => self.trials.get(term).is_none_or(|&trials| trials < MOST_TRIALS),
        };
        term.len() > 1 && is_open && (term.len() <= SHORT || !has_number())
    }

    /// The gain that a term needs. Little is enough for one that only refines an interaction, and so claims nothing.
    fn cost(&self, term: &Term) -> f64 {
        let inputs = self.study.inputs;
        match self.effects.place(term) {
            Some(_) => {
                REFINEMENT
                    + columns(term).map(|column| (inputs.variable(column).factors.len() as f64).ln()).sum::<f64>()
            }
            None => self.significance.cost(inputs, term),
        }
    }
}

/// The term without each of its factors in turn.
fn shorter(term: &Term) -> impl Iterator<Item = Term> + '_ {
    (0..term.len()).map(|left_out| [&term[..left_out], &term[left_out + 1..]].concat())
}

fn with(stem: &[Choice], choice: Choice) -> Term {
    let (before, after) = stem.split_at(stem.partition_point(|other| *other < choice));
    [before, &[choice], after].concat()
}
