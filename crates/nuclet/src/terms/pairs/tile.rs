//! Sixteen columns laid out for vector instructions, and the screening of all pairs between two such tiles.

use nuclet_kernels::fearless_simd::Simd;
use nuclet_kernels::overlaps::{self, LANES, Packing, StringWords, TileWords};
use nuclet_kernels::{level, math, vectorised};

use super::layout::{Layout, on_lines};
use crate::Workers;

type Lanes = [f32; LANES];

pub(super) struct Tile {
    pub columns: Vec<u32>,
    /// The most lines and factors that any of the columns has; the others are padded with zeros. The lines are even.
    shape: [usize; 2],
    /// For every four of the lines, column after column: their words.
    strings: Vec<StringWords>,
    /// For every two lines: their words, with the columns along the lanes.
    lanes: Vec<TileWords>,
    /// Factors by lines: each factor as weights of the centred lines.
    weights: Vec<Lanes>,
    /// Each line's share of the rows, and its sum of residuals.
    shares: Vec<Lanes>,
    sums: Vec<Lanes>,
    total: f32,
}

/// Scratch space.
#[derive(Default)]
pub(super) struct Room {
    overlaps: Vec<Lanes>,
    row: Vec<Lanes>,
}

impl Tile {
    /// Every searched column, beside others with about as many bins.
    pub fn all(layout: &Layout, workers: &Workers) -> Vec<Self> {
        let lines = |column: u32| layout.inputs.variable(column).lines();
        let mut columns = layout.inputs.searched.clone();
        columns.sort_by_key(|&column| lines(column));
        let (mut groups, mut rest) = (Vec::new(), &columns[..]);
        while let Some(&first) = rest.first() {
            let count = rest.iter().take(LANES).take_while(|&&column| lines(column) <= 2 * lines(first)).count();
            groups.extend(rest.split_off(..count));
        }
        workers.map(groups.len(), |group| Self::new(layout, groups[group]))
    }

    fn new(layout: &Layout, columns: &[u32]) -> Self {
        let (inputs, words, packing) = (layout.inputs, layout.words(), Packing::new(level()));
        let lines =
            columns.iter().map(|&column| inputs.variable(column).lines()).max().unwrap_or(0).next_multiple_of(2);
        let factors = columns.iter().map(|&column| inputs.variable(column).factors.len()).max().unwrap_or(0);
        let mut strings = vec![StringWords::default(); columns.len().next_multiple_of(2) * lines / 4 * words];
        let mut lanes = vec![TileWords::default(); lines / 2 * words * packing.parts()];
        let [mut weights, mut shares, mut sums] =
            [factors * lines, lines, lines].map(|count| vec![[0.0; LANES]; count]);
        let (all, mut counts) = (layout.line(columns[0], usize::MAX), Vec::new());
        for (lane, &column) in columns.iter().enumerate() {
            let variable = inputs.variable(column);
            for bin in 0..variable.lines() {
                let (line, place) = (layout.line(column, bin), lane * lines + bin);
                packing.put_string(&mut strings[place / 4 * words..], place % 4, line);
                packing.put_lane(&mut lanes[bin / 2 * words * packing.parts()..], bin % 2, lane, line);
                (shares[bin][lane], sums[bin][lane]) =
                    (variable.shares[bin], vectorised!(layout.overlap(line, all, 1, &mut counts)));
            }
            for (factor, profile) in layout.profiles(column) {
                let own = on_lines(profile, 1).into_iter().take(variable.lines());
                weights[factor as usize * lines..].iter_mut().zip(own).for_each(|(lanes, weight)| lanes[lane] = weight);
            }
        }
        let total = layout.overlap(all, all, 1, &mut counts);
        Self { columns: columns.to_vec(), shape: [lines, factors], strings, lanes, weights, shares, sums, total }
    }

    /// Lists in `passed` each own column and column of `right` that have a product above the own column's bar.
    ///
    /// It takes the variance of independent columns, so its gain is never below that of [`Layout::best_product`].
    #[inline(always)]
    pub fn screen<S: Simd>(
        &self,
        simd: S,
        right: &Self,
        layout: &Layout,
        bars: &[f32],
        room: &mut Room,
        passed: &mut Vec<(usize, usize)>,
    ) {
        /// Genotypes, for which loops of known length are worth a copy of the code.
        const GENOTYPES: [usize; 2] = [2, 4];
        let ([lines, _], [others, _], words) = (self.shape, right.shape, layout.words());
        room.overlaps.resize(2 * lines * others, [0.0; LANES]);
        room.row.resize(others, [0.0; LANES]);
        for (strings, first) in self.strings.chunks(lines / 2 * words).zip((0..).step_by(2)) {
            for (strings, overlaps) in strings.chunks(words).zip(room.overlaps.chunks_mut(4 * others)) {
                for (lanes, other) in right.lanes.chunks(2 * right.lanes.len() / others).zip((0..).step_by(2)) {
                    let found = overlaps::weighted(simd, strings, lanes, &layout.runs);
                    (0..4).for_each(|line| overlaps[line * others + other..][..2].copy_from_slice(&found[line]));
                }
            }
            for (own, overlaps) in (first..self.columns.len()).zip(room.overlaps.chunks_mut(lines * others)) {
                let gains = match [self.shape, right.shape] {
                    [GENOTYPES, GENOTYPES] => self.gains(own, right, [GENOTYPES; 2], overlaps, &mut [[0.0; LANES]; 2]),
                    shapes => self.gains(own, right, shapes, overlaps, &mut room.row),
                };
                if gains.iter().fold(false, |any, &gain| any | (gain > bars[own])) {
                    passed.extend(
                        (0..right.columns.len()).filter(|&other| gains[other] > bars[own]).map(|other| (own, other)),
                    );
                }
            }
        }
    }

    /// The best gain of one own column with each of `right`'s, given the `overlaps` of their lines.
    #[inline(always)]
    fn gains(
        &self,
        own: usize,
        right: &Self,
        shapes: [[usize; 2]; 2],
        overlaps: &mut [Lanes],
        row: &mut [Lanes],
    ) -> Lanes {
        let [[lines, factors], [others, other_factors]] = shapes;
        let (overlaps, row, own) = (&mut overlaps[..lines * others], &mut row[..others], own % LANES);
        let (weights, other_weights) = (&self.weights[..factors * lines], &right.weights[..other_factors * others]);
        for line in 0..lines {
            let share = self.shares[line][own];
            let sum = self.sums[line][own] - share * self.total;
            for other in 0..others {
                let (cell, sums, shares) = (overlaps[line * others + other], right.sums[other], right.shares[other]);
                overlaps[line * others + other] =
                    std::array::from_fn(|lane| cell[lane] - share * sums[lane] - sum * shares[lane]);
            }
        }
        let mut best = [0.0; LANES];
        for factor in 0..factors {
            row.fill([0.0; LANES]);
            for line in 0..lines {
                // A level's condition weighs one line alone.
                let weight = weights[factor * lines + line][own];
                for other in 0..if lines <= 2 || weight != 0.0 { others } else { 0 } {
                    let (sums, cell) = (row[other], overlaps[line * others + other]);
                    row[other] = std::array::from_fn(|lane| sums[lane] + weight * cell[lane]);
                }
            }
            for other_factor in 0..other_factors {
                let mut score = [0.0; LANES];
                for other in 0..others {
                    let (weights, sums) = (other_weights[other_factor * others + other], row[other]);
                    score = std::array::from_fn(|lane| score[lane] + weights[lane] * sums[lane]);
                }
                best = std::array::from_fn(|lane| math::max(best[lane], score[lane] * score[lane]));
            }
        }
        best
    }
}
