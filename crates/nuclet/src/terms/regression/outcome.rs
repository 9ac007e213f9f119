//! What a regression explains, and how each row's likelihood depends on its sum.

use nuclet_kernels::{math, vectorised};

/// Log-odds are cut off here, so that no row's weight vanishes.
pub(super) const REACH: f32 = 18.0;
const LEAST_WRONG_ROOT: f32 = 0.05;

#[derive(Clone, Copy)]
pub(crate) enum Outcome<'a> {
    /// Whether a row is of `class`. The sum is its log-odds.
    Class { labels: &'a [u32], class: u32 },
    /// Standardised values: the sum plus noise. Differences below `precision` are rounding errors.
    Values { values: &'a [f32], precision: f32 },
}

impl Outcome<'_> {
    pub(in crate::terms) fn is_binary(&self) -> bool {
        matches!(self, Self::Class { .. })
    }

    /// The value, or 1 for the class and 0 for any other.
    pub(in crate::terms) fn value(&self, row: usize) -> f32 {
        match self {
            Self::Class { labels, class } => f32::from(labels[row] == *class),
            Self::Values { values, .. } => values[row],
        }
    }

    /// The least residual variance of a quantity. Rounding errors can be systematic, so it grows with the `rows`.
    pub(super) fn least_variance(&self, rows: f64) -> f64 {
        if let Self::Values { precision, .. } = *self { rows * f64::from(precision).powi(2) } else { 0.0 }
    }

    /// Each row's outcome less its expectation; and the negative log-likelihood, or half the squared error.
    ///
    /// `included` is 1 for a row that counts, and 0 for any other.
    pub(super) fn residuals(&self, sums: &[f32], included: &[f32]) -> (Vec<f32>, f64) {
        let mut residuals = vec![0.0; sums.len()];
        let rows = residuals.iter_mut().zip(sums).zip(included);
        let loss = match *self {
            Self::Values { values, .. } => {
                rows.zip(values).for_each(|(((residual, sum), included), value)| *residual = included * (value - sum));
                0.5 * super::products::dot(&residuals, &residuals)
            }
            Self::Class { labels, class } => {
                let (mut inverses, mut beyond) = (vec![0.0; sums.len()], vec![0.0; sums.len()]);
                vectorised!(for ((((residual, sum), included), &label), (inverse, beyond)) in
                    rows.zip(labels).zip(inverses.iter_mut().zip(&mut beyond))
                {
                    let sign = if label == class { 1.0 } else { -1.0 };
                    let odds = included * math::exp(math::max(-REACH, math::min(REACH, -sign * sum)));
                    (*residual, *inverse) = (sign * odds / (1.0 + odds), odds);
                    *beyond = included * math::max(0.0, -sign * sum - REACH);
                });
                // One logarithm serves many rows; their product is at most e^(32 REACH).
                let products =
                    inverses.chunks(32).map(|rows| rows.iter().map(|&odds| 1.0 + f64::from(odds)).product::<f64>());
                products.map(f64::ln).sum::<f64>() + f64::from(vectorised!(math::sum(&beyond)))
            }
        };
        (residuals, loss)
    }

    /// The square root of each row's Fisher weight, raised for a row that is all but impossible under its sum.
    ///
    /// Such rows are the best evidence against a model, and with no weight their direction would be lost in rounding.
    pub(super) fn roots(&self, sums: &[f32], included: &[f32]) -> Vec<f32> {
        let mut roots = included.to_vec();
        if let Self::Class { labels, class } = *self {
            vectorised!(for ((root, &sum), &label) in roots.iter_mut().zip(sums).zip(labels) {
                let half = math::exp(-0.5 * math::min(REACH, sum.abs()));
                let least = if (label == class) == (sum < 0.0) { LEAST_WRONG_ROOT } else { 0.0 };
                *root *= math::max(least, half / (1.0 + half * half));
            });
        }
        roots
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn residuals_and_weights_are_the_numerical_derivatives() {
        for (label, sum) in [(1, 0.7), (0, 2.0), (0, -0.4), (1, -5.0), (1, 30.0)] {
            let outcome = Outcome::Class { labels: &[label], class: 1 };
            let at = |sum: f32| outcome.residuals(&[sum], &[1.0]);
            let (below, above) = (at(sum - 0.01), at(sum + 0.01));
            assert!((at(sum).0[0] - (below.1 - above.1) as f32 / 0.02).abs() < 1e-3);
            assert!((outcome.roots(&[sum], &[1.0])[0].powi(2) - (below.0[0] - above.0[0]) / 0.02).abs() < 1e-3);
        }
    }
}
