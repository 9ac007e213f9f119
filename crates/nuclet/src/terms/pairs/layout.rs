//! The bins' lines over rows that are sorted by their residual, and the gain of one pair of columns on them.

use nuclet_kernels::overlaps::{Run, STRETCH_WORDS};
use nuclet_kernels::{math, vectorised};

use super::Pair;
use crate::terms::Choice;
use crate::terms::inputs::Inputs;
use crate::terms::matrix::{BitMatrix, pack};

/// The residuals of one run differ by at most this many standard deviations, which loses 2% of a gain.
const SPREAD: f32 = 0.5;
/// A run may hand its last rows to the next, and so need no padding, across a gap of less than this.
const GAP: f32 = 0.1;

pub(super) struct Layout<'a> {
    pub inputs: &'a Inputs<'a>,
    pub runs: Vec<Run>,
    /// No pair that gains less is kept.
    pub least_gain: f32,
    /// The bins' lines, and after them one of all rows.
    lines: BitMatrix,
    /// For each 32-bit word, its rows' mean residual and mean squared residual. The squares of all rows sum to 1/2.
    weights: [Vec<f32>; 2],
}

impl<'a> Layout<'a> {
    pub fn new(inputs: &'a Inputs<'a>, slopes: &[f32], least_gain: f64) -> Self {
        let deviation = (crate::terms::regression::dot(slopes, slopes) / slopes.len() as f64).sqrt().max(1e-30) as f32;
        let mut sorted: Vec<(f32, u32)> = slopes.iter().map(|slope| slope / deviation).zip(0..).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));

        let (mut rows, mut runs, mut weights, mut rest) =
            (Vec::new(), Vec::new(), [Vec::new(), Vec::new()], &sorted[..]);
        let unit = (0.5 / slopes.len() as f32).sqrt();
        while let Some(&(first, _)) = rest.first() {
            let mut count = rest.iter().take_while(|row| row.0 <= first + SPREAD).count().max(1);
            if count > 32 && rest.get(count).is_some_and(|next| next.0 - rest[count - 1].0 < GAP) {
                // The kernel pays for each stretch that it begins.
                count -= count % if count > 32 * STRETCH_WORDS { 32 * STRETCH_WORDS } else { 32 };
            }
            let run;
            (run, rest) = rest.split_at(count);
            let moment = |power: i32| run.iter().map(|row| (unit * row.0).powi(power)).sum::<f32>() / count as f32;
            let words = count.div_ceil(32);
            runs.push(Run { words, weight: moment(1) });
            weights.iter_mut().zip(1..).for_each(|(weights, power)| weights.extend(vec![moment(power); words]));
            rows.extend((0..32 * words).map(|slot| run.get(slot).map(|row| row.1)));
        }
        let mut lines =
            inputs.bins.transposed(&(0..inputs.bins.lines() as u32).map(Some).collect::<Vec<_>>()).transposed(&rows);
        lines.push(&pack(&rows, Option::is_some));
        Self { inputs, runs, least_gain: least_gain as f32, lines, weights }
    }

    pub fn words(&self) -> usize {
        self.weights[0].len()
    }

    /// The words of a column's bin; past its last line, those of all rows.
    #[inline(always)]
    pub fn line(&self, column: u32, bin: usize) -> &[u32] {
        let is_own = bin < self.inputs.variable(column).lines();
        let line = if is_own { self.inputs.first_bins[column as usize] + bin } else { self.lines.lines() - 1 };
        &bytemuck::cast_slice(self.lines.line(line))[..self.words()]
    }

    /// The words of a column's bin; past its last line, none.
    pub fn own_line(&self, column: u32, bin: usize) -> &[u32] {
        if bin < self.inputs.variable(column).lines() { self.line(column, bin) } else { &[] }
    }

    /// The factors of a column that have rows enough to reach the least gain, each with its value in each bin.
    pub fn profiles(&self, column: u32) -> impl Iterator<Item = (u32, &[f32])> {
        let reaches =
            |profile: &[f32]| profile.iter().all(|value| value * value * self.least_gain <= self.inputs.rows as f32);
        (0..).zip(self.inputs.variable(column).profiles()).filter(move |(_, profile)| reaches(profile))
    }

    /// The sum of the residuals, or with `power` 2 of their squares, in the rows that two lines share.
    #[inline(always)]
    pub fn overlap(&self, a: &[u32], b: &[u32], power: usize, counts: &mut Vec<f32>) -> f32 {
        counts.clear();
        counts.extend(a.iter().zip(b).map(|(a, b)| (a & b).count_ones() as f32));
        math::dot(counts, &self.weights[power - 1])
    }

    /// The best product of two columns, by the larger of the sandwich variance and that of independent columns.
    pub fn best_product(&self, left: u32, right: u32) -> Option<Pair> {
        let [height, width] = [left, right].map(|column| self.inputs.variable(column).lines() + 1);
        let (mut tables, mut counts) = ([Vec::new(), Vec::new()], Vec::new());
        vectorised!(for (table, power) in tables.iter_mut().zip(1..) {
            for cell in 0..height * width {
                table.push(self.overlap(
                    self.line(left, cell / width),
                    self.line(right, cell % width),
                    power,
                    &mut counts,
                ));
            }
        });
        let others: Vec<_> = self
            .profiles(right)
            .map(|(factor, profile)| (factor, [1, 2].map(|power| on_lines(profile, power))))
            .collect();
        let mut best: Option<Pair> = None;
        for (own, profile) in self.profiles(left) {
            let sums = [1, 2].map(|power| {
                let mut sums = vec![0.0; width];
                for (&weight, row) in
                    on_lines(profile, power).iter().zip(tables[power - 1].chunks(width)).filter(|pair| *pair.0 != 0.0)
                {
                    math::add_scaled(&mut sums, weight, row);
                }
                sums
            });
            for (other, weights) in &others {
                let [score, sandwich] =
                    [0, 1].map(|power| sums[power].iter().zip(&weights[power]).map(|(a, b)| a * b).sum::<f32>());
                let gain = score * score / (2.0 * sandwich).max(1.0);
                if best.is_none_or(|best| gain > best.0) {
                    let mut pair = [Choice { column: left, factor: own }, Choice { column: right, factor: *other }];
                    pair.sort();
                    best = Some((gain, pair));
                }
            }
        }
        best
    }
}

/// A power of a factor as weights of its column's lines: each bin's excess over the last, and then the last's value.
pub(super) fn on_lines(profile: &[f32], power: usize) -> Vec<f32> {
    let (last, bins) = (profile[profile.len() - 1].powi(power as i32), &profile[..profile.len() - 1]);
    bins.iter().map(|value| value.powi(power as i32) - last).chain([last]).collect()
}
