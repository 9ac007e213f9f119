//! What a sum of terms explains, and how each row's likelihood depends on the sum.

use nuclet_kernels::math;
use rand::seq::SliceRandom;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::random::Random;

/// The least share of flipped labels, which also keeps every probability away from zero.
pub(super) const LEAST_FLIP: f64 = 1e-7;
/// Below this share of the outcome's variance, residuals are rounding errors.
const LEAST_VARIANCE: f64 = 1e-9;

pub(crate) enum Outcome {
    /// +1 or -1, with P(+1) = flip + (1 - 2 flip) logistic(sum). With no flips this is Eq. 30 at β = 1/2.
    Binary(Vec<f32>),
    /// Standardised values: the sum plus noise.
    Continuous { values: Vec<f32>, tie_order: Vec<u32>, normal_quantiles: Vec<f32> },
}

/// For each row of a block, scaled so that Fisher scoring becomes least squares.
pub(super) struct Slopes {
    /// The square root of the Fisher weight of the sum.
    pub sum: Vec<f32>,
    /// The same for the flip rate.
    pub flip: Vec<f32>,
    /// Pearson's residual.
    pub residual: Vec<f32>,
    /// The negative log-likelihood, or half the squared error.
    pub loss: f64,
}

impl Outcome {
    /// `values` have mean 0 and variance 1.
    pub fn continuous(values: Vec<f32>, random: &mut Random) -> Self {
        let mut tie_order: Vec<u32> = (0..values.len() as u32).collect();
        tie_order.shuffle(random);
        let quantile = |rank: usize| Normal::standard().inverse_cdf((rank as f64 + 0.5) / values.len() as f64) as f32;
        Self::Continuous { normal_quantiles: (0..values.len()).map(quantile).collect(), values, tie_order }
    }

    pub(super) fn values(&self) -> &[f32] {
        let (Self::Binary(values) | Self::Continuous { values, .. }) = self;
        values
    }

    pub(super) fn is_binary(&self) -> bool {
        matches!(self, Self::Binary(_))
    }

    /// For the rows from `start` whose sums are given.
    #[inline(always)]
    pub(super) fn slopes(&self, start: usize, sums: &[f32], flip: f32) -> Slopes {
        let (rows, values) = (sums.len(), &self.values()[start..][..sums.len()]);
        if !self.is_binary() {
            let residual: Vec<f32> = values.iter().zip(sums).map(|(value, sum)| value - sum).collect();
            let loss = 0.5 * f64::from(math::dot(&residual, &residual));
            return Slopes { sum: vec![1.0; rows], flip: vec![0.0; rows], residual, loss };
        }
        let [mut sum, mut flip_slope, mut residual, mut likelihood] = std::array::from_fn(|_| vec![0.0; rows]);
        for row in 0..rows {
            let (label, kept) = (values[row], 1.0 - 2.0 * flip);
            // Bounded, so that squared slopes are never denormal.
            let odds = math::exp(math::max(-25.0, math::min(25.0, -label * sums[row])));
            let (right, wrong) = (1.0 / (1.0 + odds), odds / (1.0 + odds));
            let (seen, unseen) = (flip + kept * right, flip + kept * wrong);
            let scale = (seen * unseen).sqrt().recip();
            sum[row] = kept * right * wrong * scale;
            flip_slope[row] = label * (wrong - right) * scale;
            residual[row] = label * unseen * scale;
            likelihood[row] = seen;
        }
        // One logarithm serves many rows; their product is at least LEAST_FLIP to that power.
        let products = likelihood.chunks(32).map(|rows| rows.iter().map(|&seen| f64::from(seen)).product::<f64>());
        Slopes { sum, flip: flip_slope, residual, loss: -products.map(f64::ln).sum::<f64>() }
    }

    /// A loss in nats above that of a perfect fit.
    pub(super) fn nats(&self, loss: f64) -> f64 {
        let rows = self.values().len() as f64;
        if self.is_binary() { loss } else { 0.5 * rows * (2.0 * loss / rows / LEAST_VARIANCE).ln_1p() }
    }

    /// Replaces continuous residuals by the normal quantiles of their ranks, with ties in a random order.
    ///
    /// Under no effect these are exactly a shuffled normal sample, so that skew and outliers cannot fake a term.
    pub(super) fn make_robust(&self, residuals: &mut [f32]) {
        if let Self::Continuous { tie_order, normal_quantiles, .. } = self {
            let mut order: Vec<(f32, u32)> = tie_order.iter().map(|&row| (residuals[row as usize], row)).collect();
            order.sort_by(|a, b| a.0.total_cmp(&b.0));
            order.iter().zip(normal_quantiles).for_each(|(&(_, row), &quantile)| residuals[row as usize] = quantile);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slopes_times_residuals_are_the_numerical_gradient() {
        for (label, sum) in [(1.0, 0.7), (-1.0, 2.0), (-1.0, -0.4)] {
            let outcome = Outcome::Binary(vec![label]);
            let loss = |sum: f32, flip: f32| outcome.slopes(0, &[sum], flip).loss as f32;
            let slopes = outcome.slopes(0, &[sum], 0.1);
            let by_sum = (loss(sum - 0.01, 0.1) - loss(sum + 0.01, 0.1)) / 0.02;
            let by_flip = (loss(sum, 0.099) - loss(sum, 0.101)) / 0.002;
            assert!((slopes.sum[0] * slopes.residual[0] - by_sum).abs() < 1e-3);
            assert!((slopes.flip[0] * slopes.residual[0] - by_flip).abs() < 1e-2);
        }
    }
}
