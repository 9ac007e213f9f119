//! What a term must gain to be believed, however it was found. This takes the place of weight elimination (Eq. 37).
//!
//! The allowed chance of a false term is shared out among the orders, among the sets of columns of each order, and among
//! each column's factors. This is a weighted Bonferroni correction over every term that could have been searched, so a
//! longer search does not weaken it. A gain is half a χ² statistic of one degree of freedom, in nats.

use std::f64::consts::PI;

use statrs::function::factorial::ln_binomial;

use super::Choice;
use super::inputs::Inputs;

/// The shares of main effects and of pairs. The rest goes to order k in proportion to 1 / (k (k + 1)).
const FIRST_SHARES: [f64; 2] = [0.2, 0.6];
/// Up to pairs: by how many of the columns offer a number or a dose, the share of the terms that take so many of those.
/// Most effects rise with the value, and the textbook interactions have two factors of a kind. A mixed pair has two orders.
const NUMBER_SHARES: [&[f64]; 3] = [&[1.0], &[0.4, 0.6], &[0.44, 0.06, 0.44]];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Significance {
    columns: usize,
    conditions: usize,
    /// Outcomes that are searched separately.
    outcomes: usize,
    /// The allowed chance of any false term.
    pub level: f64,
}

impl Significance {
    pub fn new(inputs: &Inputs, outcomes: usize, level: f64) -> Self {
        Self { columns: inputs.searched.len().max(1), conditions: inputs.choices.len().max(1), outcomes, level }
    }

    /// The columns that terms may be made of.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The gain at which a term's corrected p-value equals the level.
    pub fn cost(&self, inputs: &Inputs, term: &[Choice]) -> f64 {
        gain_for(self.level.ln() - self.ln_tests(inputs, term))
    }

    /// The [`cost`](Self::cost) of so many conditions, from columns that have the average number of them.
    pub fn usual_cost(&self, order: usize) -> f64 {
        let ln_choices = order as f64 * (self.conditions as f64 / self.columns as f64).ln();
        gain_for(self.level.ln() - self.ln_sets(order) - ln_choices)
    }

    /// The natural logarithm of the corrected p-value.
    pub fn ln_p_value(&self, inputs: &Inputs, term: &[Choice], gain: f64) -> f64 {
        (ln_tail(gain) + self.ln_tests(inputs, term)).min(0.0)
    }

    fn ln_tests(&self, inputs: &Inputs, term: &[Choice]) -> f64 {
        let has_number = |choice: &Choice| inputs.variable(choice.column).number().is_some();
        let is_number = |choice: &Choice| inputs.variable(choice.column).number() == Some(choice.factor as usize);
        let choices = |choice: &Choice| {
            let variable = inputs.variable(choice.column);
            if term.len() == 1 { variable.choices() } else { variable.factors.len() }
        };
        if term.len() > FIRST_SHARES.len() {
            return self.ln_sets(term.len()) + term.iter().map(|choice| (choices(choice) as f64).ln()).sum::<f64>();
        }
        let [offered, taken] = [&has_number as &dyn Fn(&Choice) -> bool, &is_number]
            .map(|holds| term.iter().filter(|one| holds(one)).count());
        let conditions = term
            .iter()
            .filter(|choice| !is_number(choice))
            .map(|choice| choices(choice) - usize::from(has_number(choice)));
        self.ln_sets(term.len()) + (conditions.product::<usize>() as f64 / NUMBER_SHARES[offered][taken]).ln()
    }

    fn ln_sets(&self, order: usize) -> f64 {
        let order = order.clamp(1, self.columns);
        // From order 3 on, 1 / (k (k + 1)) sums to a third.
        let later = 3.0 * (1.0 - FIRST_SHARES.iter().sum::<f64>()) / (order * (order + 1)) as f64;
        let share = FIRST_SHARES.get(order - 1).copied().unwrap_or(later);
        (self.outcomes as f64 / share).ln() + ln_binomial(self.columns as u64, order as u64)
    }
}

/// The gain whose [`ln_tail`] is `ln_chance`.
pub(super) fn gain_for(ln_chance: f64) -> f64 {
    (0..6).fold(-ln_chance, |gain, _| (gain + ln_tail(gain) - ln_chance).max(0.0))
}

/// ln P(χ²₁ > 2 gain), by the upper bound of Abramowitz and Stegun's 7.1.13: at most 7% high, and never underflowing.
pub(super) fn ln_tail(gain: f64) -> f64 {
    let gain = gain.max(0.0);
    -gain - (PI.sqrt() / 2.0 * (gain.sqrt() + (gain + 4.0 / PI).sqrt())).ln()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terms::tests::with_inputs;

    #[test]
    fn the_tail_is_a_tight_upper_bound() {
        for gain in [0.0_f64, 0.3, 1.0, 5.0, 40.0, 300.0] {
            let ratio = ln_tail(gain).exp() / statrs::function::erf::erfc(gain.sqrt());
            assert!((0.999_999..1.07).contains(&ratio), "{gain}: {ratio}");
        }
    }

    #[test]
    fn the_chances_of_all_terms_sum_to_at_most_the_level() {
        let columns: Vec<Vec<f32>> =
            [2, 3, 3, 5, 40].iter().map(|levels| (0..200).map(|row| (row % levels) as f32).collect()).collect();
        with_inputs(&columns, |inputs| {
            let mut terms = vec![Vec::new()];
            for column in 0..5 {
                let choices = (0..inputs.variable(column).factors.len() as u32).map(|factor| Choice { column, factor });
                let longer = choices.flat_map(|choice| terms.iter().map(move |term| [term, &[choice][..]].concat()));
                terms.extend(longer.collect::<Vec<_>>());
            }
            let significance = Significance::new(inputs, 1, 0.01);
            let total: f64 = terms[1..].iter().map(|term| ln_tail(significance.cost(inputs, term)).exp()).sum();
            assert!((0.008..=0.01).contains(&total), "{total}");
            let ln_p_value = significance.ln_p_value(inputs, &terms[77], significance.cost(inputs, &terms[77]));
            assert!((ln_p_value.exp() - 0.01).abs() < 1e-6);
        });
    }
}
