//! What a term must gain to be believed, however it was found. This takes the place of weight elimination (Eq. 37).
//!
//! The allowed chance of a false term is shared out: order k gets 1/(k(k+1)) of it, which sums to one over all orders,
//! and each of the C(N, k) terms of that order gets an equal part. This is Bonferroni's correction over every term that
//! could have been searched, so a longer search does not weaken it. Gains are log-likelihood ratios, in nats.

use std::f64::consts::PI;

use statrs::function::factorial::ln_binomial;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Significance {
    /// N, the bipolar inputs.
    pub bits: usize,
    /// Outcomes that are searched separately.
    pub outcomes: usize,
    /// The allowed chance of any false term.
    pub level: f64,
}

impl Significance {
    /// The gain at which a term's corrected p-value equals the level.
    pub fn cost(&self, order: usize) -> f64 {
        let ln_tail = self.level.ln() - self.ln_tests(order);
        (0..6).fold(-ln_tail, |gain, _| (gain + ln_chi_square_tail(gain) - ln_tail).max(0.0))
    }

    /// The natural logarithm of the corrected p-value.
    pub fn ln_p_value(&self, order: usize, gain: f64) -> f64 {
        (ln_chi_square_tail(gain.max(0.0)) + self.ln_tests(order)).min(0.0)
    }

    fn ln_tests(&self, order: usize) -> f64 {
        let order = order.min(self.bits).max(1);
        ((self.outcomes * order * (order + 1)) as f64).ln() + ln_binomial(self.bits.max(1) as u64, order as u64)
    }
}

/// ln P(χ²₁ > 2 gain), by the upper bound of Abramowitz and Stegun's 7.1.13: at most 7% high, and never underflowing.
fn ln_chi_square_tail(gain: f64) -> f64 {
    -gain - (PI.sqrt() / 2.0 * (gain.sqrt() + (gain + 4.0 / PI).sqrt())).ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_is_a_tight_upper_bound() {
        for gain in [0.0_f64, 0.3, 1.0, 5.0, 40.0, 300.0] {
            let ratio = ln_chi_square_tail(gain).exp() / statrs::function::erf::erfc(gain.sqrt());
            assert!((0.999_999..1.07).contains(&ratio), "{gain}: {ratio}");
        }
    }

    #[test]
    fn a_term_that_gains_its_cost_has_the_level_as_its_p_value() {
        let significance = Significance { bits: 3000, outcomes: 3, level: 0.01 };
        for order in [1, 2, 6, 1500, 3000] {
            assert!((significance.ln_p_value(order, significance.cost(order)).exp() - 0.01).abs() < 1e-6);
        }
    }
}
