//! One unit's response to its gated sum (Eqs. 31 and 32).

use std::f32::consts::FRAC_PI_2;
use std::ops::RangeInclusive;

use nuclet_kernels::math;
use serde::{Deserialize, Serialize};

/// Gaussians that are summed. With α at least 1/2, any other is below e⁻⁴.
pub(crate) const NEAREST: usize = 4;

/// What turns a gated sum into a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    /// The paper's alternating Gaussians.
    Gaussians,
    /// The same gates under a cosine.
    Cosine,
    /// Durbin and Rumelhart's product unit on ±1: cos(π Σ pᵢ [xᵢ = -1]), whose exponents p are free.
    Product,
}

/// A, and its derivatives.
#[derive(Clone, Copy, Default)]
pub(super) struct Response {
    pub value: f32,
    pub by_sum: f32,
    /// The row of each α that took part, and the derivative by it.
    pub by_alphas: [(u32, f32); NEAREST],
}

/// q(x) to z(x) of Eq. 31, for a row of `inputs` values of ±1 that add up to `total`.
#[inline(always)]
pub(super) fn limits(inputs: usize, total: f32) -> RangeInclusive<i32> {
    let plus = ((inputs as f32 + total) / 2.0).round().clamp(0.0, inputs as f32) as i32;
    lowest(inputs as i32 - plus)..=(plus + 3) / 2
}

/// The smallest integer above -(count + 5) / 2.
#[inline(always)]
fn lowest(count: i32) -> i32 {
    (-count - 5).div_euclid(2) + 1
}

impl Unit {
    /// `sum` is B at l = 0, and `alpha` gives α by l - lᵢ.
    #[inline(always)]
    pub(super) fn respond(
        self,
        sum: f32,
        inputs: usize,
        limits: &RangeInclusive<i32>,
        alpha: impl Fn(usize) -> f32,
    ) -> Response {
        let mut response = Response::default();
        if self != Self::Gaussians {
            let (sine, cosine) = (FRAC_PI_2 * sum).sin_cos();
            return Response { value: cosine, by_sum: -FRAC_PI_2 * sine, ..response };
        }
        let first = (sum / 2.0).floor().clamp(-1e9, 1e9) as i32 - 1;
        for (l, by_alpha) in (first..).zip(&mut response.by_alphas) {
            if limits.contains(&l) {
                let index = (l - lowest(inputs as i32)) as usize;
                let (alpha, b) = (alpha(index), sum - 2.0 * l as f32);
                let gaussian = (1 - 2 * (l & 1)) as f32 * math::exp(-(alpha * b) * (alpha * b));
                response.value += gaussian;
                response.by_sum -= 2.0 * alpha * alpha * b * gaussian;
                *by_alpha = (index as u32, -2.0 * alpha * b * b * gaussian);
            }
        }
        response
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn open_gates_make_the_product_at_every_order() {
        for (inputs, order) in (1..=7_usize).flat_map(|inputs| (0..=inputs).map(move |order| (inputs, order))) {
            for pattern in 0..1 << inputs {
                let x: Vec<f32> = (0..inputs).map(|bit| if pattern >> bit & 1 == 1 { -1.0 } else { 1.0 }).collect();
                let sum = x[..order].iter().sum::<f32>() - (order % 2) as f32;
                let alpha = |index: usize| if index < inputs + 4 { 2.0 } else { f32::NAN };
                let found = Unit::Gaussians.respond(sum, inputs, &limits(inputs, x.iter().sum()), alpha).value;
                let wanted = (-1.0_f32).powi(order as i32 / 2) * x[..order].iter().product::<f32>();
                assert!((found - wanted).abs() < 1e-5, "{x:?} at order {order}: {found}");
            }
        }
    }
}
