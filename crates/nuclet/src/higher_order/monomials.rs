//! The products of Eq. 1. Those that differ only in the order of their factors are one term.

use nuclet_kernels::vectorised;

use crate::{Error, Result};

/// In all the units together. Training holds about 30 bytes for each.
pub(super) const MOST_WEIGHTS: usize = 20_000_000;
/// The engine pads the units to this many, and the terms of a whole batch are held at once.
const LEAST_UNITS: usize = 32;

/// Products of 1 to `order` of the inputs: C(inputs + order, order) - 1. A float, since a request may be astronomical.
pub(super) fn count(inputs: usize, order: usize) -> f64 {
    (1..=order).fold(1.0, |count, factor| count * (inputs + factor) as f64 / factor as f64).round() - 1.0
}

pub(super) fn affordable(terms: f64, classes: usize) -> bool {
    terms * classes.max(LEAST_UNITS) as f64 <= MOST_WEIGHTS as f64
}

/// Fails, with the count and the `remedy`, if the network would be too large.
pub(super) fn afford(inputs: usize, order: usize, classes: usize, remedy: &str) -> Result<()> {
    let terms = count(inputs, order);
    if affordable(terms, classes) {
        return Ok(());
    }
    let written = |count: f64| if count < 1e15 { format!("{count}") } else { format!("{count:.2e}") };
    Err(Error::Options(format!(
        "order {order} over {inputs} inputs needs {} weights, {} for each of {classes} classes, past the limit of {} \
         for each: {remedy}",
        written((terms + 1.0) * classes as f64),
        written(terms + 1.0),
        MOST_WEIGHTS / classes.max(LEAST_UNITS)
    )))
}

/// Fills `out`, which is [`count`] long, order by order.
pub(super) fn expand(inputs: &[f32], order: usize, out: &mut [f32]) {
    out[..inputs.len()].copy_from_slice(inputs);
    // Where the last order's products whose first factor is each input start. All that follow have no earlier factor.
    let mut starts: Vec<usize> = (0..inputs.len()).collect();
    let mut filled = inputs.len();
    for _ in 1..order {
        let (lower, mut rest) = out.split_at_mut(filled);
        vectorised!(for (start, &input) in starts.iter_mut().zip(inputs) {
            let factors = &lower[std::mem::replace(start, filled)..];
            let products = rest.split_off_mut(..factors.len()).expect("`out` has room for every product");
            products.iter_mut().zip(factors).for_each(|(product, factor)| *product = input * factor);
            filled += factors.len();
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn primes_give_each_product_once() {
        let mut out = vec![0.0; count(3, 3) as usize];
        expand(&[2.0, 3.0, 5.0], 3, &mut out);
        assert_eq!(
            out,
            [2, 3, 5, 4, 6, 10, 9, 15, 25, 8, 12, 20, 18, 30, 50, 27, 45, 75, 125].map(|product| product as f32)
        );
    }
}
