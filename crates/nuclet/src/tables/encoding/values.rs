//! A table seen through a schema, a block of rows at a time.

use nuclet_kernels::vectorised;

use super::Feature;
use super::reader::Reader;

/// Values in one block, which then fits the L2 cache unless the table is very wide.
const BLOCK_VALUES: usize = 1 << 16;

pub(crate) struct Values<'a> {
    /// Those of the columns that are read, each with its column's number.
    readers: Vec<(usize, Reader<'a>)>,
    /// For each column that is read, its place among those.
    places: Vec<u32>,
}

impl<'a> Values<'a> {
    pub(super) fn new(readers: impl Iterator<Item = (usize, Reader<'a>)>, columns: usize) -> Self {
        let (readers, mut places): (Vec<_>, _) = (readers.collect(), vec![u32::MAX; columns]);
        readers.iter().zip(0..).for_each(|(&(column, _), place)| places[column] = place);
        Self { readers, places }
    }

    pub fn column(&self, column: usize, rows: &[usize]) -> Vec<f32> {
        let (mut values, reader) = (vec![0.0; rows.len()], &self.readers[self.places[column] as usize].1);
        reader.read(rows, &mut values);
        reader.fill(&mut values);
        values
    }

    /// As [`column`](Self::column), but every missing cell stays NaN.
    pub fn unfilled_column(&self, column: usize, rows: &[usize]) -> Vec<f32> {
        let mut values = vec![0.0; rows.len()];
        self.readers[self.places[column] as usize].1.read(rows, &mut values);
        values.iter_mut().for_each(|value| *value = if value.is_finite() { *value } else { f32::NAN });
        values
    }

    /// How many rows a block should hold.
    pub fn block_rows(&self) -> usize {
        (BLOCK_VALUES / self.readers.len().max(1)).clamp(16, 512)
    }

    /// Some rows, at least one, with `features` as further columns.
    pub fn block(&self, rows: &[usize], features: &[Feature]) -> Block<'_> {
        let mut block = self.unfilled_block(rows);
        self.fill(&mut block);
        block.compute(features);
        block
    }

    /// Some rows as their readers give them.
    pub fn unfilled_block(&self, rows: &[usize]) -> Block<'_> {
        let mut cells = vec![0.0; self.readers.len() * rows.len()];
        self.readers.iter().zip(cells.chunks_mut(rows.len())).for_each(|((_, reader), out)| reader.read(rows, out));
        Block { rows: rows.len(), values: self, cells, features: Vec::new() }
    }

    pub fn fill(&self, block: &mut Block) {
        vectorised!(for ((_, reader), cells) in self.readers.iter().zip(block.cells.chunks_mut(block.rows)) {
            reader.fill(cells);
        });
    }

    /// The features of each row, one row after another.
    pub fn rows(&self, rows: &[usize], features: &[Feature]) -> Vec<f32> {
        let mut values = vec![0.0; rows.len() * features.len()];
        let step = self.block_rows();
        for (rows, out) in rows.chunks(step).zip(values.chunks_mut(step * features.len().max(1))) {
            self.block(rows, features).features_by_row(out);
        }
        values
    }
}

/// Some rows, a column at a time.
pub(crate) struct Block<'a> {
    pub rows: usize,
    values: &'a Values<'a>,
    cells: Vec<f32>,
    pub features: Vec<f32>,
}

impl Block<'_> {
    /// A column of the table or, past those, a feature.
    #[inline(always)]
    pub fn column(&self, column: u32) -> &[f32] {
        let places = &self.values.places;
        match places.get(column as usize) {
            Some(&place) => &self.cells[place as usize * self.rows..][..self.rows],
            None => &self.features[(column as usize - places.len()) * self.rows..][..self.rows],
        }
    }

    pub fn column_mut(&mut self, column: usize) -> &mut [f32] {
        &mut self.cells[self.values.places[column] as usize * self.rows..][..self.rows]
    }

    /// Each column that was read, with its number.
    #[inline(always)]
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (usize, &[f32])> {
        self.values.readers.iter().map(|(column, _)| *column).zip(self.cells.chunks(self.rows))
    }

    /// Some of its rows, without their features.
    pub fn select(&self, rows: &[usize]) -> Self {
        let cells = self.cells.chunks(self.rows).flat_map(|cells| rows.iter().map(|&row| cells[row])).collect();
        Self { rows: rows.len(), values: self.values, cells, features: Vec::new() }
    }

    /// Makes `features` its further columns.
    pub fn compute(&mut self, features: &[Feature]) {
        let mut values = vec![0.0; features.len() * self.rows];
        vectorised!(for (feature, out) in features.iter().zip(values.chunks_mut(self.rows)) {
            feature.fill(self, out);
        });
        self.features = values;
    }

    pub fn features_by_row(&self, out: &mut [f32]) {
        let count = self.features.len() / self.rows;
        nuclet_kernels::transpose(&self.features, [count, self.rows], self.rows, out, count);
    }
}
