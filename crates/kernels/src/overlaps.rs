//! Weighted counts of the bits that strings share, for the scan of all pairs.
//!
//! AVX-512 counts a lane's bits in one step. The other levels look the counts up, four rows at a time, which needs the
//! words packed otherwise. The level is a property of [`Packing`], so that words are read as they were written.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, f32x16, i32x8, i32x16, u8x16, u8x32, u16x16, u32x8, u32x16};

/// Strings that lie along the vector lanes.
pub const LANES: usize = 16;

/// Consecutive 32-bit words whose bits share a weight.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub words: usize,
    pub weight: f32,
}

/// One word of each of four strings.
#[derive(Clone, Copy, Debug, Default)]
pub struct StringWords([u32; 4]);

/// A part of one word of each string of two tiles. A vector that crossed a cache line would take twice as long to load.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct TileWords([[u32; LANES]; 2]);

/// Four strings by two tiles.
pub type Overlaps = [[[f32; LANES]; 2]; 4];

/// How words are laid out for one level of instructions.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    looks_up: bool,
}

/// For two strings' four bits in one byte, and any four bits: the bits that each of the two shares with those.
#[repr(align(64))]
struct Shared([[u8; 16]; 256]);

static SHARED: Shared = {
    let (mut table, mut entry) = ([[0; 16]; 256], 0_usize);
    while entry < 256 * 16 {
        let (both, other) = (entry / 16, entry % 16);
        table[both][other] = ((both & other).count_ones() + 16 * (both >> 4 & other).count_ones()) as u8;
        entry += 1;
    }
    Shared(table)
};

#[inline(always)]
fn looks_up<S: Simd>(_: S) -> bool {
    size_of::<S::u32s>() < size_of::<[u32; LANES]>()
}

impl Packing {
    pub fn new(level: Level) -> Self {
        Self { looks_up: dispatch!(level, simd => looks_up(simd)) }
    }

    /// How many [`TileWords`] hold one word.
    pub fn parts(self) -> usize {
        1 + usize::from(self.looks_up)
    }

    /// Writes one of the four strings into words that were zero.
    pub fn put_string(self, out: &mut [StringWords], string: usize, words: &[u32]) {
        for (StringWords(out), &word) in out.iter_mut().zip(words) {
            if self.looks_up {
                let bytes = &mut bytemuck::cast_slice_mut::<u32, u8>(out)[string / 2 * 8..][..8];
                bytes.iter_mut().zip(nibbles(word)).for_each(|(byte, nibble)| *byte |= nibble << (string % 2 * 4));
            } else {
                out[string] = word;
            }
        }
    }

    /// Writes the string in one `lane` of one of the two tiles.
    pub fn put_lane(self, out: &mut [TileWords], tile: usize, lane: usize, words: &[u32]) {
        for (out, &word) in out.chunks_mut(self.parts()).zip(words) {
            if self.looks_up {
                // Byte k of eight 32-bit lanes then widens to eight consecutive strings.
                let place = lane % 8 * 4 + tile * 2 + lane / 8;
                for (step, nibble) in nibbles(word).into_iter().enumerate() {
                    bytemuck::cast_slice_mut::<_, u8>(&mut out[step / 4].0)[step % 4 * 32 + place] = nibble;
                }
            } else {
                out[0].0[tile][lane] = word;
            }
        }
    }
}

fn nibbles(word: u32) -> [u8; 8] {
    std::array::from_fn(|step| (word >> (4 * step) & 15) as u8)
}

/// The summed weights of the bits that are set in both, for words that were packed for the level of `simd`.
///
/// Every string has as many words as the `runs` cover.
#[inline(always)]
pub fn weighted<S: Simd>(simd: S, strings: &[StringWords], tiles: &[TileWords], runs: &[Run]) -> Overlaps {
    if looks_up(simd) { looked_up(simd, strings, tiles, runs) } else { counted(simd, strings, tiles, runs) }
}

#[inline(always)]
fn counted<S: Simd>(simd: S, strings: &[StringWords], tiles: &[TileWords], runs: &[Run]) -> Overlaps {
    let mut totals = [[f32x16::splat(simd, 0.0); 2]; 4];
    let mut words = strings.iter().zip(tiles);
    for run in runs {
        let mut counts = [[u32x16::splat(simd, 0); 2]; 4];
        for (StringWords(strings), TileWords(tiles)) in words.by_ref().take(run.words) {
            let tiles = [u32x16::from_slice(simd, &tiles[0]), u32x16::from_slice(simd, &tiles[1])];
            for (counts, &word) in counts.iter_mut().zip(strings) {
                for (count, tile) in counts.iter_mut().zip(tiles) {
                    *count += (tile & word).count_ones();
                }
            }
        }
        for (total, &count) in totals.as_flattened_mut().iter_mut().zip(counts.as_flattened()) {
            *total = count.bitcast::<i32x16<S>>().to_float::<f32x16<S>>().mul_add(run.weight, *total);
        }
    }
    let mut sums = Overlaps::default();
    for (sum, total) in sums.as_flattened_mut().iter_mut().zip(totals.as_flattened()) {
        *sum = (*total).into();
    }
    sums
}

#[inline(always)]
fn looked_up<S: Simd>(simd: S, strings: &[StringWords], tiles: &[TileWords], runs: &[Run]) -> Overlaps {
    /// A byte can count the bits of this many words.
    const WORDS_AT_ONCE: usize = 7;
    let mut sums = Overlaps::default();
    let (mut strings, mut tiles) = (strings, tiles.as_chunks::<2>().0);
    for run in runs {
        let mut left = run.words;
        while left > 0 {
            let count = left.min(WORDS_AT_ONCE);
            let words = strings[..count].iter().zip(&tiles[..count]);
            (strings, tiles, left) = (&strings[count..], &tiles[count..], left - count);
            // For each two strings: the first's count plus 16 times the second's, which wraps, and the second's alone.
            let mut counts = [[u8x32::splat(simd, 0); 2]; 2];
            for (StringWords(strings), halves) in words {
                let strings: &[[u8; 8]; 2] = bytemuck::cast_ref(strings);
                // Half a byte can count three steps.
                for steps in [0..3, 3..6, 6..8] {
                    let mut both = [u8x32::splat(simd, 0); 2];
                    for step in steps {
                        let others: &[[u8; 32]; 4] = bytemuck::cast_ref(&halves[step / 4].0);
                        let others = u8x32::from_slice(simd, &others[step % 4]);
                        for (both, strings) in both.iter_mut().zip(strings) {
                            let table = u8x16::from_slice(simd, &SHARED.0[usize::from(strings[step])]);
                            *both += u8x32::block_splat(table).swizzle_dyn_within_blocks(others);
                        }
                    }
                    for ([mixed, second], both) in counts.iter_mut().zip(both) {
                        *mixed += both;
                        *second += (both.bitcast::<u16x16<S>>() >> 4).bitcast::<u8x32<S>>() & 15;
                    }
                }
            }
            for (sums, [mixed, second]) in sums.as_chunks_mut::<2>().0.iter_mut().zip(counts) {
                let first = mixed - ((second.bitcast::<u16x16<S>>() << 4).bitcast::<u8x32<S>>() & 0xf0);
                for (sums, counts) in sums.iter_mut().zip([first, second]) {
                    for (byte, sums) in sums.as_flattened_mut().as_chunks_mut::<8>().0.iter_mut().enumerate() {
                        let counts = (counts.bitcast::<u32x8<S>>() >> (8 * byte as u32) & 255).bitcast::<i32x8<S>>();
                        *sums = counts.to_float::<f32x8<S>>().mul_add(run.weight, f32x8::from_slice(simd, sums)).into();
                    }
                }
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::available_levels;

    #[test]
    fn overlaps_agree_with_plain_counts_at_every_level() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
        let runs = [(40, 2.0), (1, -3.0), (7, 0.5)].map(|(words, weight)| Run { words, weight });
        let weights: Vec<f32> = runs.iter().flat_map(|run| vec![run.weight; run.words]).collect();
        // The first two strings and lanes are full, which is the most that a byte must count.
        let mut string = |index| weights.iter().map(|_| if index < 2 { u32::MAX } else { random.random() }).collect();
        let own: [Vec<u32>; 4] = std::array::from_fn(&mut string);
        let others: [Vec<u32>; 2 * LANES] = std::array::from_fn(&mut string);
        for level in available_levels() {
            let packing = Packing::new(level);
            let mut strings = vec![StringWords::default(); weights.len()];
            let mut tiles = vec![TileWords::default(); weights.len() * packing.parts()];
            own.iter().enumerate().for_each(|(index, words)| packing.put_string(&mut strings, index, words));
            others
                .iter()
                .enumerate()
                .for_each(|(at, words)| packing.put_lane(&mut tiles, at / LANES, at % LANES, words));
            let found = dispatch!(level, simd => weighted(simd, &strings, &tiles, &runs));
            for (string, other) in (0..8 * LANES).map(|index| (index % 4, index / 4)) {
                let count = |word: usize| (own[string][word] & others[other][word]).count_ones() as f32;
                let wanted: f32 = weights.iter().enumerate().map(|(word, weight)| weight * count(word)).sum();
                assert_eq!(found[string].as_flattened()[other], wanted);
            }
        }
    }
}
