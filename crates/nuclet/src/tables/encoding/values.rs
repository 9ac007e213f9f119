//! A table seen through a schema, a block of rows at a time.

use nuclet_kernels::vectorised;

use super::Feature;
use super::schema::Reader;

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
        let mut values = vec![0.0; rows.len()];
        self.readers[self.places[column] as usize].1.read(rows, &mut values);
        values
    }

    /// How many rows a block should hold.
    pub fn block_rows(&self) -> usize {
        (BLOCK_VALUES / self.readers.len().max(1)).clamp(16, 512)
    }

    /// Some rows, at least one, with `features` as further columns.
    pub fn block(&self, rows: &[usize], features: &[Feature]) -> Block<'_> {
        let mut columns = vec![0.0; self.readers.len() * rows.len()];
        self.readers.iter().zip(columns.chunks_mut(rows.len())).for_each(|((_, reader), out)| reader.read(rows, out));
        let block = Block { rows: rows.len(), places: &self.places, columns, features: Vec::new() };
        let mut values = vec![0.0; features.len() * rows.len()];
        vectorised!(for (feature, out) in features.iter().zip(values.chunks_mut(rows.len())) {
            feature.fill(&block, out);
        });
        Block { features: values, ..block }
    }

    /// The features of each row, one row after another.
    pub fn rows(&self, rows: &[usize], features: &[Feature]) -> Vec<f32> {
        let mut values = vec![0.0; rows.len() * features.len()];
        let step = self.block_rows();
        for (rows, out) in rows.chunks(step).zip(values.chunks_mut(step * features.len().max(1))) {
            let block = self.block(rows, features);
            nuclet_kernels::transpose(&block.features, [features.len(), rows.len()], rows.len(), out, features.len());
        }
        values
    }
}

/// Some rows, a column at a time.
pub(crate) struct Block<'a> {
    pub rows: usize,
    places: &'a [u32],
    columns: Vec<f32>,
    pub features: Vec<f32>,
}

impl Block<'_> {
    /// A column of the table or, past those, a feature.
    #[inline(always)]
    pub fn column(&self, column: u32) -> &[f32] {
        match self.places.get(column as usize) {
            Some(&place) => &self.columns[place as usize * self.rows..][..self.rows],
            None => &self.features[(column as usize - self.places.len()) * self.rows..][..self.rows],
        }
    }
}
