//! Weighted counts of the bits that strings share, for the scan of all pairs.
//!
//! One side is a [`Panel`] of 128 strings, whose bits in one row are the half-bytes of one cache line. The other is
//! [`Lists`] of set bits. Adding up the listed rows counts all 128 overlaps at once, and a clear bit costs nothing.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u8x64, u32x16};

/// Strings that lie along the vector lanes, and how many such lines a panel has.
pub const LANES: usize = 16;
pub const LINES: usize = 8;
/// A stretch's rows have numbers of one byte, fit the L1 cache, and leave one number for a row of zeros.
pub const STRETCH_WORDS: usize = 7;
const NO_ROW: u8 = u8::MAX;
/// As many as half a byte can count.
const ROWS_AT_ONCE: usize = 15;

/// Consecutive 32-bit words whose bits share a weight.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub words: usize,
    pub weight: f32,
}

/// One string's overlaps with those of a panel.
pub type Overlaps = [[f32; LANES]; LINES];

/// A vector that crossed a cache line would take twice as long to load.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row([u8; 64]);

/// For every four rows, half a byte for each string.
pub struct Panel(Vec<Row>);

/// For each stretch of rows in turn, each string's set bits.
pub struct Lists {
    /// Each stretch's words and weight.
    stretches: Vec<Run>,
    /// Stretches by strings: how many of the `rows` are its.
    lengths: Vec<u8>,
    rows: Vec<[u8; ROWS_AT_ONCE]>,
}

impl Panel {
    /// With no bit set.
    pub fn new(words: usize) -> Self {
        Self(vec![Row([0; 64]); 8 * words])
    }

    pub fn put(&mut self, line: usize, lane: usize, words: &[u32]) {
        for (rows, word) in self.0.as_chunks_mut::<8>().0.iter_mut().zip(words) {
            for (step, Row(bytes)) in rows.iter_mut().enumerate() {
                // Byte k of sixteen 32-bit lanes then widens to one line.
                bytes[4 * lane + line / 2] |= ((word >> (4 * step) & 15) << (line % 2 * 4)) as u8;
            }
        }
    }
}

impl Lists {
    /// A string has as many words as the `runs` cover, or none.
    pub fn new(strings: &[&[u32]], runs: &[Run]) -> Self {
        let (mut lists, mut first) = (Self { stretches: Vec::new(), lengths: Vec::new(), rows: Vec::new() }, 0);
        let mut set = Vec::new();
        for (run, done) in
            runs.iter().flat_map(|run| (0..run.words).step_by(STRETCH_WORDS).map(move |done| (run, done)))
        {
            let words = STRETCH_WORDS.min(run.words - done);
            for string in strings {
                set.clear();
                for (mut word, start) in string.iter().copied().skip(first).take(words).zip((0..).step_by(32)) {
                    while word != 0 {
                        set.push((start + word.trailing_zeros()) as u8);
                        word &= word - 1;
                    }
                }
                set.resize(set.len().next_multiple_of(ROWS_AT_ONCE), NO_ROW);
                lists.lengths.push((set.len() / ROWS_AT_ONCE) as u8);
                lists.rows.extend_from_slice(set.as_chunks().0);
            }
            lists.stretches.push(Run { words, ..*run });
            first += words;
        }
        lists
    }
}

/// Sets each listed string's `sums`: with each string of the panel, the summed weights of the bits that both have.
#[inline(always)]
pub fn weighted<S: Simd>(simd: S, lists: &Lists, panel: &Panel, sums: &mut [Overlaps]) {
    let load = |Row(bytes): &Row| u8x64::from_slice(simd, bytes);
    let shifted = |bytes: u8x64<S>, bits: u32| (bytes.bitcast::<u32x16<S>>() >> bits).bitcast::<u8x64<S>>();
    let (mut table, mut packed, mut listed) = ([Row([0; 64]); 256], &panel.0[..], &lists.rows[..]);
    sums.fill(Overlaps::default());
    for (stretch, lengths) in lists.stretches.iter().zip(lists.lengths.chunks(sums.len())) {
        let own = packed.split_off(..8 * stretch.words).expect("the panel has as many words as the runs");
        for (rows, four) in table.as_chunks_mut::<4>().0.iter_mut().zip(own) {
            for (Row(row), step) in rows.iter_mut().zip(0..) {
                *row = (shifted(load(four), step) & 0x11).into();
            }
        }
        for (sums, &length) in sums.iter_mut().zip(lengths).filter(|(_, length)| **length > 0) {
            // The even line's count plus 16 times the odd line's, which wraps, and the odd line's alone.
            let (mut mixed, mut odd) = (u8x64::splat(simd, 0), u8x64::splat(simd, 0));
            for rows in listed.split_off(..usize::from(length)).expect("the lengths count the lists") {
                let mut both = u8x64::splat(simd, 0);
                // A list's last rows are often padding alone.
                let (early, late) = rows.split_at(ROWS_AT_ONCE / 2);
                for &row in early {
                    both += load(&table[usize::from(row)]);
                }
                if late[0] != NO_ROW {
                    for &row in late {
                        both += load(&table[usize::from(row)]);
                    }
                }
                mixed += both;
                odd += shifted(both, 4) & 15;
            }
            let even = mixed - ((odd.bitcast::<u32x16<S>>() << 4).bitcast::<u8x64<S>>() & 0xf0);
            for (line, sums) in sums.iter_mut().enumerate() {
                let counts = shifted([even, odd][line % 2], 8 * (line / 2) as u32).bitcast::<i32x16<S>>() & 255;
                *sums = counts.to_float::<f32x16<S>>().mul_add(stretch.weight, f32x16::from_slice(simd, sums)).into();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::available_levels;

    #[test]
    fn overlaps_agree_with_plain_counts_at_every_level() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
        let runs = [(40, 2.0), (1, -3.0), (7, 0.5)].map(|(words, weight)| Run { words, weight });
        let weights: Vec<f32> = runs.iter().flat_map(|run| vec![run.weight; run.words]).collect();
        // Every sixteenth string is full, which is the most that a byte must count.
        let mut string = |index: usize| {
            weights.iter().map(|_| if index.is_multiple_of(LANES) { u32::MAX } else { random.random() }).collect()
        };
        let mut own: [Vec<u32>; 5] = std::array::from_fn(&mut string);
        own[2].clear();
        let others: [Vec<u32>; LINES * LANES] = std::array::from_fn(&mut string);
        let (lists, mut panel) = (Lists::new(&own.each_ref().map(Vec::as_slice), &runs), Panel::new(weights.len()));
        others.iter().enumerate().for_each(|(at, words)| panel.put(at / LANES, at % LANES, words));
        for level in available_levels() {
            let mut found = [[[1.0; LANES]; LINES]; 5];
            dispatch!(level, simd => weighted(simd, &lists, &panel, &mut found));
            for (own, found) in own.iter().zip(found) {
                let count = |other: &Vec<u32>| {
                    own.iter()
                        .zip(other)
                        .zip(&weights)
                        .map(|((a, b), weight)| weight * (a & b).count_ones() as f32)
                        .sum()
                };
                assert_eq!(found.as_flattened(), others.iter().map(count).collect::<Vec<f32>>());
            }
        }
    }
}
