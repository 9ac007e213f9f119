//! Rough gains of one more factor on a fixed stem, for every column, from sums over the columns' bins.

use nuclet_kernels::{bits, math, vectorised};

use super::Choice;
use super::regression::Study;

/// Values that one parallel piece looks at.
const PIECE: usize = 1 << 23;

pub(super) struct Screen<'a> {
    study: &'a Study<'a>,
    /// The slopes times the stem, and their squares, each with its sum.
    weighted: [(Vec<f32>, f32); 2],
}

impl<'a> Screen<'a> {
    pub fn new(study: &'a Study<'a>, slopes: &[f32], stem: &[Choice]) -> Self {
        let mut weighted = study.inputs.evaluate(&study.inputs.factors(stem));
        weighted.iter_mut().zip(slopes).for_each(|(value, slope)| *value *= slope);
        let squares = weighted.iter().map(|value| value * value).collect();
        let with_total = |values: Vec<f32>| {
            let total = vectorised!(math::sum(&values));
            (values, total)
        };
        Self { study, weighted: [weighted, squares].map(with_total) }
    }

    /// The best factor of each of `columns` that gains more than `bar`, best first.
    pub fn best(&self, columns: &[u32], bar: f32) -> Vec<(f32, Choice)> {
        let inputs = self.study.inputs;
        let lines: usize = columns.iter().map(|&column| inputs.variable(column).lines()).sum();
        self.study.charge(2 * lines * inputs.rows + 1000 * columns.len());
        let pieces: Vec<&[u32]> =
            columns.chunks(columns.len().div_ceil(1 + lines * inputs.rows / PIECE).max(1)).collect();
        let piece = |piece: usize| {
            let (mut found, mut room) = (Vec::new(), Default::default());
            vectorised!(for &column in pieces[piece] {
                found.extend(self.best_of(column, bar, &mut room));
            });
            found
        };
        let mut found = self.study.workers.map(pieces.len(), piece).concat();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found
    }

    #[inline(always)]
    fn best_of(&self, column: u32, mut bar: f32, [sums, squares]: &mut [Vec<f32>; 2]) -> Option<(f32, Choice)> {
        let (inputs, [(values, total), (squared, energy)]) = (self.study.inputs, &self.weighted);
        inputs.bin_sums(column, values, *total, sums);
        squares.clear();
        let mut best = None;
        for (profile, factor) in inputs.variable(column).profiles().zip(0..) {
            let half_square = 0.5 * profile.iter().zip(&*sums).map(|(value, sum)| value * sum).sum::<f32>().powi(2);
            if half_square > bar * energy {
                if squares.is_empty() {
                    inputs.bin_sums(column, squared, *energy, squares);
                }
                let gain =
                    half_square / math::sum_pairs(profile, squares, |value, sum| value * value * sum).max(*energy);
                if gain > bar {
                    (bar, best) = (gain, Some((gain, Choice { column, factor })));
                }
            }
        }
        best
    }

    /// The gain of all a column's bins together.
    pub fn spread(&self, column: u32) -> f64 {
        let (inputs, [(values, total), (_, energy)], mut sums) = (self.study.inputs, &self.weighted, Vec::new());
        vectorised!(inputs.bin_sums(column, values, *total, &mut sums));
        f64::from(
            0.5 * math::sum_pairs(&sums, &inputs.variable(column).shares, |sum, share| sum * sum / share) / energy,
        )
    }

    /// The gain of a column's being missing, if that can be listed.
    pub fn gap(&self, column: u32) -> Option<(f32, Choice)> {
        let (variable, [(values, total), (_, energy)]) = (self.study.inputs.variable(column), &self.weighted);
        let (_, line) = variable.gap.as_ref().filter(|_| variable.choices() > variable.factors.len())?;
        let share = line.iter().map(|word| word.count_ones()).sum::<u32>() as f32 / values.len() as f32;
        let score = vectorised!(bits::masked_sum(line, values)) - share * total;
        Some((
            0.5 * score * score / (energy * share * (1.0 - share)),
            Choice { column, factor: variable.factors.len() as u32 },
        ))
    }
}
