//! Branch-free functions and ordered sums that vectorise inside [`vectorised!`](crate::vectorised).

const LANES: usize = 16;

/// e^x to a relative error of 3e-7, for x from -60 to 60. It is flat beyond, which keeps denormals out of later sums.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = -2.121_944_4e-4;
    let x = x.clamp(-60.0, 60.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let power = shifted - ROUNDER;
    let r = x - power * LN_2_HIGH - power * LN_2_LOW;
    let series =
        1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

#[inline(always)]
pub fn logistic(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x))
}

/// To an absolute error of 3e-7.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    2.0 * logistic(2.0 * x) - 1.0
}

/// 1 / sqrt(x) to a relative error of 1e-6, for a positive normal x, at a third of the cost of a root and a division.
#[inline(always)]
pub fn inverse_root(x: f32) -> f32 {
    // Halving the exponent gives a first guess; the constants of the first Newton step are Kadlec's.
    let guess = f32::from_bits(0x5F1F_FFF9_u32.wrapping_sub(x.to_bits() >> 1));
    let better = 0.703_952_25 * guess * (2.389_244_6 - x * guess * guess);
    better * (1.500_000_4 - 0.5 * x * better * better)
}

/// The larger of two numbers in one instruction; `f32::max` spends three on NaN.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The sum of `term(a[i], b[i])`, added in the same order at every SIMD level.
#[inline(always)]
pub fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a_whole, a_rest), (b_whole, b_rest)) = (a.as_chunks::<LANES>(), b[..a.len()].as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a_whole.iter().zip(b_whole) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let rest: f32 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    // Hiding the lanes stops the compiler from narrowing the loop above to suit this sum.
    std::hint::black_box(lanes).iter().sum::<f32>() + rest
}

#[inline(always)]
pub fn sum(values: &[f32]) -> f32 {
    sum_pairs(values, values, |value, _| value)
}

#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    sum_pairs(a, b, |a, b| a * b)
}

/// The [`dot`] of each of four `left` columns with each `right` one. Taking many at a time spares loads.
#[inline(always)]
pub fn dots<const N: usize>(left: [&[f32]; 4], right: [&[f32]; N]) -> [[f32; N]; 4] {
    let whole = left[0].len() / LANES;
    // An array's `map` would not be inlined here, and would hide the lengths.
    let none: &[[f32; LANES]] = &[];
    let (mut a, mut b) = ([none; 4], [none; N]);
    for (chunks, column) in a.iter_mut().zip(left) {
        *chunks = &column.as_chunks().0[..whole];
    }
    for (chunks, column) in b.iter_mut().zip(right) {
        *chunks = &column.as_chunks().0[..whole];
    }
    let mut sums = [[[0.0; LANES]; N]; 4];
    for index in 0..whole {
        for (sums, a) in sums.iter_mut().zip(a) {
            for (sums, b) in sums.iter_mut().zip(b) {
                let (a, b) = (a[index], b[index]);
                *sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
            }
        }
    }
    let (sums, mut dots) = (std::hint::black_box(sums), [[0.0; N]; 4]);
    for ((dots, sums), a) in dots.iter_mut().zip(&sums).zip(left) {
        for ((dot, lanes), b) in dots.iter_mut().zip(sums).zip(right) {
            let rest: f32 = a[whole * LANES..].iter().zip(&b[whole * LANES..]).map(|(a, b)| a * b).sum();
            *dot = lanes.iter().sum::<f32>() + rest;
        }
    }
    dots
}

/// `out += scale * values`.
#[inline(always)]
pub fn add_scaled(out: &mut [f32], scale: f32, values: &[f32]) {
    out.iter_mut().zip(values).for_each(|(out, value)| *out += scale * value);
}

/// Turns scores into probabilities in place.
#[inline(always)]
pub fn softmax(scores: &mut [f32]) {
    let top = scores.iter().copied().fold(f32::MIN, max);
    scores.iter_mut().for_each(|score| *score = exp(*score - top));
    let total = sum(scores);
    scores.iter_mut().for_each(|score| *score /= total);
}

/// The first index of the largest value.
pub fn argmax(values: &[f32]) -> usize {
    (0..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{available_levels, vectorised, with_level};

    #[test]
    fn functions_keep_their_error_bounds_at_every_level() {
        let inputs: Vec<f32> = (-5999..6000).map(|step| step as f32 / 100.0).collect();
        for level in available_levels() {
            let results: Vec<_> =
                with_level(level, || vectorised!(inputs.iter().map(|&x| (exp(x), tanh(x))).collect()));
            for (&x, (exp, tanh)) in inputs.iter().zip(results) {
                assert!((f64::from(exp) / f64::from(x).exp() - 1.0).abs() < 3e-7, "exp({x})");
                assert!((f64::from(tanh) - f64::from(x).tanh()).abs() < 3e-7, "tanh({x})");
            }
        }
    }

    #[test]
    fn the_inverse_root_keeps_its_error_bound() {
        for x in (-30_000..30_000).map(|step| (step as f32 / 1000.0).exp()) {
            assert!((f64::from(inverse_root(x)) * f64::from(x).sqrt() - 1.0).abs() < 1e-6, "{x}");
        }
    }

    #[test]
    fn several_dots_are_each_dot() {
        let values: Vec<f32> = (0..500).map(|value| (value as f32).sin()).collect();
        for length in 0..50 {
            let column = |index: usize| &values[index * 60..][..length];
            let found = vectorised!(dots([0, 1, 2, 3].map(column), [4, 5].map(column)));
            assert_eq!(found, [0, 1, 2, 3].map(|left| [4, 5].map(|right| dot(column(left), column(right)))));
        }
    }

    #[test]
    fn sums_cover_every_length() {
        for len in 0..50 {
            let values: Vec<f32> = (0..len).map(|value| value as f32).collect();
            assert_eq!(dot(&values, &values), values.iter().map(|value| value * value).sum::<f32>());
        }
    }
}
