//! Each input of the trees cut into at most 255 bins, a byte for each cell. Bin 0 holds the missing values.

use rayon::prelude::*;

use crate::tables::encoding::Feature;
use crate::tables::{Training, sample};

/// Rows that the edges are taken from.
const SAMPLED: usize = 20_000;
/// Bins of all inputs together, so that a wide table's histograms stay small.
const MOST_BINS: usize = 100_000;

pub(super) struct Input {
    /// Its place in a block: a column, or past those a feature.
    pub place: u32,
    /// Bin `b` holds the values above `edges[b - 2]` and up to `edges[b - 1]`. A category's edges are its values.
    pub edges: Vec<f32>,
    pub is_category: bool,
    /// Where its bins start in a histogram.
    pub offset: usize,
}

pub(super) struct Bins {
    pub inputs: Vec<Input>,
    /// Rows by inputs.
    cells: Vec<u8>,
}

impl Bins {
    /// The columns that vary, and `products`, which must be the first features of the final sum. Call it within the pool.
    pub fn new(training: &Training, products: &[Feature]) -> Self {
        let (profiles, values) = (&training.encoding.profiles, training.values);
        let rows = sample(training.rows.clone(), SAMPLED, "bin rows", training.run);
        // A large table's time goes into its histograms, which fewer bins keep in the L2 cache.
        let finest = if training.rows.len() > super::MANY_ROWS { 127 } else { 254 };
        let most = (training.rows.len() / 8).clamp(32, finest).min((MOST_BINS / profiles.len()).max(8));
        let columns = profiles.par_iter().enumerate().filter(|(_, profile)| !profile.tests.is_empty()).map(
            |(column, profile)| {
                let is_category = profile.moments.is_none();
                let edges =
                    if is_category { profile.levels.clone() } else { edges(values.column(column, &rows), most) };
                Input { place: column as u32, edges, is_category, offset: 0 }
            },
        );
        let mut inputs: Vec<Input> = columns.collect();
        let product =
            |index| Input { place: (profiles.len() + index) as u32, edges: vec![0.0], is_category: false, offset: 0 };
        inputs.extend((0..products.len()).map(product));
        for index in 1..inputs.len() {
            inputs[index].offset = inputs[index - 1].end();
        }

        let (width, step) = (inputs.len(), values.block_rows());
        let mut cells = vec![0; training.table.rows() * width];
        cells.par_chunks_mut(step * width.max(1)).enumerate().for_each(|(index, cells)| {
            let block = values.block(&(index * step..).take(cells.len() / width).collect::<Vec<_>>(), products);
            for (at, input) in inputs.iter().enumerate() {
                for (cell, &value) in cells[at..].iter_mut().step_by(width).zip(block.column(input.place)) {
                    *cell = input.bin(value);
                }
            }
        });
        Self { inputs, cells }
    }

    #[inline(always)]
    pub fn row(&self, row: u32) -> &[u8] {
        &self.cells[row as usize * self.inputs.len()..][..self.inputs.len()]
    }
}

impl Input {
    /// Where the next input's bins start.
    pub fn end(&self) -> usize {
        self.offset + self.edges.len() + 2
    }

    #[inline(always)]
    fn bin(&self, value: f32) -> u8 {
        let below = self.edges.partition_point(|&edge| edge < value);
        match value {
            _ if value.is_nan() => 0,
            // A category that the profile's sample missed is equal to no edge.
            _ if self.is_category && self.edges.get(below) != Some(&value) => self.edges.len() as u8 + 1,
            _ => below as u8 + 1,
        }
    }
}

/// Fewer than `most` edges between distinct values: all of them if there are so few, or else at even shares of the rows.
fn edges(mut values: Vec<f32>, most: usize) -> Vec<f32> {
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f32::total_cmp);
    let mut places: Vec<usize> = (1..values.len()).filter(|&place| values[place - 1] < values[place]).collect();
    if places.len() >= most {
        let next_change =
            |share: usize| places.get(places.partition_point(|&place| place * most < share * values.len()));
        places = (1..most).filter_map(next_change).copied().collect();
        places.dedup();
    }
    let between =
        |place: usize| Some(values[place - 1].midpoint(values[place])).filter(|&middle| middle < values[place]);
    places.into_iter().map(|place| between(place).unwrap_or(values[place - 1])).collect()
}
