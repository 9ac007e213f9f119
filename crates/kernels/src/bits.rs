//! Bit counting for the term search. Call these inside [`vectorised!`](crate::vectorised), which picks the instructions.

use fearless_simd::prelude::*;
use fearless_simd::{u32x16, u64x8};

/// Bit strings that are compared with one other string at once: two AVX2 vectors, or one of AVX-512.
pub const TILE: usize = 8;

/// For each of [`TILE`] strings, the sum over words of `weights[word]` times the bits that differ from `string`.
///
/// `tile[word]` holds that word of every string, so that the strings lie along the vector lanes. Weights are
/// below 2²⁶.
#[inline(always)]
pub fn weighted_distances<S: Simd>(simd: S, string: &[u64], weights: &[u32], tile: &[[u64; TILE]]) -> [u64; TILE] {
    let mut sums = u64x8::splat(simd, 0);
    for ((&word, &weight), others) in string.iter().zip(weights).zip(tile) {
        let counts = (u64x8::from_slice(simd, others) ^ word).count_ones();
        // Counts and products fit the low half of a lane, and 32-bit products take one instruction at every level.
        sums += (counts.bitcast::<u32x16<S>>() * weight).bitcast::<u64x8<S>>();
    }
    sums.into()
}

/// The number of bits that differ.
#[inline(always)]
pub fn distance(a: &[u64], b: &[u64]) -> u32 {
    a.iter().zip(b).map(|(a, b)| (a ^ b).count_ones()).sum()
}

/// `out ^= words`.
#[inline(always)]
pub fn toggle(out: &mut [u64], words: &[u64]) {
    out.iter_mut().zip(words).for_each(|(out, word)| *out ^= word);
}

/// The sum of the `values` whose bit is set.
#[inline(always)]
pub fn masked_sum(words: &[u64], values: &[f32]) -> f32 {
    let masked = |half: u32, bit: usize, value: f32| if half & 1 << bit != 0 { value } else { 0.0 };
    let half = |index: usize| (words[index / 2] >> (index % 2 * 32)) as u32;
    let ((whole, rest), mut lanes) = (values.as_chunks::<32>(), [0.0; 32]);
    for (index, values) in whole.iter().enumerate() {
        let half = half(index);
        for (bit, (lane, &value)) in lanes.iter_mut().zip(values).enumerate() {
            *lane += masked(half, bit, value);
        }
    }
    let rest: f32 = rest.iter().enumerate().map(|(bit, &value)| masked(half(whole.len()), bit, value)).sum();
    crate::math::sum(&std::hint::black_box(lanes)) + rest
}

/// Transposes 64 by 64 bits in place, by swapping ever smaller blocks.
#[inline(always)]
pub fn transpose(block: &mut [u64; 64]) {
    let mut mask = u64::from(u32::MAX);
    for size in [32, 16, 8, 4, 2, 1] {
        for pair in block.chunks_exact_mut(2 * size) {
            let (upper, lower) = pair.split_at_mut(size);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let swapped = (*upper >> size ^ *lower) & mask;
                *upper ^= swapped << size;
                *lower ^= swapped;
            }
        }
        mask ^= mask << (size / 2);
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::{available_levels, vectorised, with_level};

    fn bit(words: &[u64], index: usize) -> bool {
        words[index / 64] >> (index % 64) & 1 == 1
    }

    #[test]
    fn every_level_agrees_with_counting_one_bit_at_a_time() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let string: [u64; 64] = std::array::from_fn(|_| random.random());
        let tile: Vec<[u64; TILE]> = (0..64).map(|_| std::array::from_fn(|_| random.random())).collect();
        let weights: Vec<u32> = (0..64).map(|_| random.random_range(0..1000)).collect();
        let values: Vec<f32> = (0..100).map(|_| random.random()).collect();
        for level in available_levels() {
            let (mut transposed, mut masked) = (string, 0.0);
            let distances = with_level(level, || {
                vectorised!(transpose(&mut transposed));
                masked = vectorised!(masked_sum(&string, &values));
                fearless_simd::dispatch!(level, simd => weighted_distances(simd, &string, &weights, &tile))
            });
            for (lane, distance) in distances.into_iter().enumerate() {
                let other: Vec<u64> = tile.iter().map(|words| words[lane]).collect();
                let differing = (0..64 * 64).filter(|&index| bit(&string, index) != bit(&other, index));
                assert_eq!(distance, differing.map(|index| u64::from(weights[index / 64])).sum::<u64>());
            }
            assert!((0..64 * 64).all(|index| bit(&string, index) == bit(&transposed, index % 64 * 64 + index / 64)));
            let wanted: f32 = (0..100).filter(|&row| bit(&string, row)).map(|row| values[row]).sum();
            assert!((masked - wanted).abs() < 1e-4);
        }
    }
}
