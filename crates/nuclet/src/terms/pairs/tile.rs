//! Sixteen columns laid out for vector instructions, and the screening of their pairs with one other column.

use nuclet_kernels::overlaps::LANES;
use nuclet_kernels::{math, vectorised};

use super::layout::{Layout, on_lines};
use crate::Workers;

pub(super) type Lanes = [f32; LANES];

pub(super) struct Tile {
    pub columns: Vec<u32>,
    /// The most lines and factors that any of the columns has; the others are padded with zeros.
    shape: [usize; 2],
    /// Factors by lines: each factor as weights of the centred lines.
    weights: Vec<Lanes>,
    /// Each line's share of the rows, and its sum of residuals.
    shares: Vec<Lanes>,
    sums: Vec<Lanes>,
    total: f32,
    /// For two lines: the lower triangle that makes them independent and of unit variance.
    whitening: [Lanes; 3],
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
        // A pair costs as much as its later column has rows outside its fullest bin, so those with few come last.
        let fullest = |column: u32| layout.inputs.variable(column).shares.last().map_or(0, |share| share.to_bits());
        columns.sort_by_key(|&column| (lines(column), fullest(column)));
        let (mut groups, mut rest) = (Vec::new(), &columns[..]);
        while let Some(&first) = rest.first() {
            let count = rest.iter().take(LANES).take_while(|&&column| lines(column) <= 2 * lines(first)).count();
            groups.extend(rest.split_off(..count));
        }
        workers.map(groups.len(), |group| Self::new(layout, groups[group]))
    }

    fn new(layout: &Layout, columns: &[u32]) -> Self {
        let inputs = layout.inputs;
        let lines = columns.iter().map(|&column| inputs.variable(column).lines()).max().unwrap_or(0);
        let factors = columns.iter().map(|&column| inputs.variable(column).factors.len()).max().unwrap_or(0);
        let [mut weights, mut shares, mut sums] =
            [factors * lines, lines, lines].map(|count| vec![[0.0; LANES]; count]);
        let (all, mut counts) = (layout.line(columns[0], usize::MAX), Vec::new());
        for (lane, &column) in columns.iter().enumerate() {
            let variable = inputs.variable(column);
            for bin in 0..variable.lines() {
                let line = layout.line(column, bin);
                (shares[bin][lane], sums[bin][lane]) =
                    (variable.shares[bin], vectorised!(layout.overlap(line, all, 1, &mut counts)));
            }
            for (factor, profile) in layout.profiles(column) {
                let own = on_lines(profile, 1).into_iter().take(variable.lines());
                weights[factor as usize * lines..].iter_mut().zip(own).for_each(|(lanes, weight)| lanes[lane] = weight);
            }
        }
        let total = layout.overlap(all, all, 1, &mut counts);
        let mut whitening = [[0.0; LANES]; 3];
        if let [firsts, seconds] = &shares[..] {
            for (lane, (&first, &second)) in firsts.iter().zip(seconds).enumerate() {
                let scale = |variance: f32| if variance > 0.0 { variance.sqrt().recip() } else { 0.0 };
                let (own, given) =
                    (scale(first * (1.0 - first)), scale(second * (1.0 - first - second) / (1.0 - first)));
                [whitening[0][lane], whitening[1][lane], whitening[2][lane]] =
                    [own, given * second / (1.0 - first), given];
            }
        }
        Self { whitening, columns: columns.to_vec(), shape: [lines, factors], weights, shares, sums, total }
    }

    pub fn lines(&self) -> usize {
        self.shape[0]
    }

    /// The best gain of one `own` column with each of `right`'s, given the `overlap` of each two of their lines; `None`
    /// if none is above the `bar`.
    ///
    /// It takes the variance of independent columns, so its gain is never below that of [`Layout::best_product`].
    #[inline(always)]
    pub fn screen(
        &self,
        own: usize,
        right: &Self,
        overlap: impl Fn(usize, usize) -> Lanes,
        bar: f32,
        room: &mut Room,
    ) -> Option<Lanes> {
        let is_above = |gains: &Lanes, bar: f32| gains.iter().fold(false, |any, &gain| any | (gain > bar));
        // Nearly all pairs of genotypes are settled by a bound, which is a quarter of the work. Rounding needs some slack.
        if [self.lines(), right.lines()] == [2, 2] && !is_above(&self.ceiling(own, right, &overlap), 0.99 * bar) {
            return None;
        }
        room.overlaps.clear();
        for line in 0..self.lines() {
            for other in 0..right.lines() {
                room.overlaps.push(self.centred(own, right, [line, other], overlap(line, other)));
            }
        }
        room.row.resize(right.lines(), [0.0; LANES]);
        Some(self.gains(own, right, &room.overlaps, &mut room.row)).filter(|gains| is_above(gains, bar))
    }

    /// What the overlap of two lines would be if each had lost its mean.
    #[inline(always)]
    fn centred(&self, own: usize, right: &Self, [line, other]: [usize; 2], mut cell: Lanes) -> Lanes {
        let share = self.shares[line][own];
        let (sum, sums, shares) = (self.sums[line][own] - share * self.total, &right.sums[other], &right.shares[other]);
        for lane in 0..LANES {
            cell[lane] -= share * sums[lane] + sum * shares[lane];
        }
        cell
    }

    /// For two lines on each side: the gain of all products together, which no one of them exceeds.
    #[inline(always)]
    fn ceiling(&self, own: usize, right: &Self, overlap: &impl Fn(usize, usize) -> Lanes) -> Lanes {
        let upper = [self.centred(own, right, [0, 0], overlap(0, 0)), self.centred(own, right, [0, 1], overlap(0, 1))];
        let lower = [self.centred(own, right, [1, 0], overlap(1, 0)), self.centred(own, right, [1, 1], overlap(1, 1))];
        let ([a, b, c], [p, q, r]) =
            ([self.whitening[0][own], self.whitening[1][own], self.whitening[2][own]], &right.whitening);
        let mut ceiling = [0.0; LANES];
        for (lane, ceiling) in ceiling.iter_mut().enumerate() {
            let square =
                |first: f32, second: f32| (p[lane] * first).powi(2) + (q[lane] * first + r[lane] * second).powi(2);
            *ceiling = a * a * square(upper[0][lane], upper[1][lane])
                + square(b * upper[0][lane] + c * lower[0][lane], b * upper[1][lane] + c * lower[1][lane]);
        }
        ceiling
    }

    /// From the centred `overlaps` of the lines.
    #[inline(always)]
    fn gains(&self, own: usize, right: &Self, overlaps: &[Lanes], row: &mut [Lanes]) -> Lanes {
        let [[lines, factors], [others, other_factors]] = [self.shape, right.shape];
        let (overlaps, row, own) = (&overlaps[..lines * others], &mut row[..others], own % LANES);
        let (weights, other_weights) = (&self.weights[..factors * lines], &right.weights[..other_factors * others]);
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
