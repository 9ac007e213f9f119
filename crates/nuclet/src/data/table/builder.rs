//! Filling a column one cell at a time, without knowing what it will hold.

use std::collections::HashMap;

use super::cell;
use super::column::{Cells, Codes, Column};

/// Numbers keep their spelling until a column has more distinct ones than this, since they may be labels.
const SPELLED_NUMBERS: usize = 64;
/// Up to here a scan finds a text faster than a hash does.
const SCANNED: usize = 8;

/// Builds a [`Column`] in little more memory than the column itself takes.
#[derive(Debug)]
pub struct ColumnBuilder {
    cells: Cells,
    /// The code of each text past the scanned ones.
    index: HashMap<Box<str>, usize>,
    has_words: bool,
}

impl Default for ColumnBuilder {
    fn default() -> Self {
        Self { cells: Cells::Coded(Vec::new(), Codes::Narrow(Vec::new())), index: HashMap::new(), has_words: false }
    }
}

impl ColumnBuilder {
    /// For a column that will mostly get [`push_number`](Self::push_number).
    pub fn for_numbers(capacity: usize) -> Self {
        Self { cells: Cells::Single(Vec::with_capacity(capacity)), ..Self::default() }
    }

    /// For ids and typed text, which keep their spelling even if all read as numbers: `1.10` is not `1.1`.
    pub fn for_texts() -> Self {
        Self { has_words: true, ..Self::default() }
    }

    /// NaN is missing.
    #[inline]
    pub fn push_number(&mut self, value: f64) {
        let value = cell::kept(value);
        match &mut self.cells {
            Cells::Single(values) if f64::from(value as f32) == value || value.is_nan() => values.push(value as f32),
            Cells::Single(values) => {
                self.cells = Cells::Double(values.iter().map(|&value| value.into()).chain([value]).collect());
            }
            Cells::Double(values) => values.push(value),
            Cells::Coded(..) => self.push_coded(&cell::spelled(value)),
        }
    }

    /// Surrounding spaces are dropped; empty text is missing.
    #[inline]
    pub fn push_text(&mut self, text: &str) {
        let text = text.trim();
        if !matches!(self.cells, Cells::Coded(..)) {
            if let Some(value) = plain_number(text) {
                return self.push_number(value);
            }
            let numbers = std::mem::replace(self, Self::for_texts()).finish();
            (0..numbers.len()).for_each(|row| self.push_coded(&numbers.text(row)));
        }
        self.push_coded(text);
    }

    #[inline]
    fn push_coded(&mut self, text: &str) {
        let Cells::Coded(texts, codes) = &mut self.cells else { unreachable!("callers look at the storage first") };
        // Comparing bytes in place beats a call to memcmp on the one-letter cells of genotype tables.
        let scanned = texts.iter().take(SCANNED).position(|known| known.bytes().eq(text.bytes()));
        if let Some(code) = scanned.or_else(|| self.index.get(text).copied()) {
            return codes.push(code);
        }
        if texts.len() >= SCANNED {
            self.index.insert(text.into(), texts.len());
        }
        codes.push(texts.len());
        texts.push(text.into());
        self.has_words |= plain_number(text).is_none();
        if texts.len() > SPELLED_NUMBERS && !self.has_words {
            let spelled = std::mem::replace(self, Self::for_numbers(0)).finish();
            spelled.numbers().into_iter().flatten().for_each(|value| self.push_number(value));
        }
    }

    pub fn finish(self) -> Column {
        Column(self.cells)
    }
}

#[inline]
fn plain_number(text: &str) -> Option<f64> {
    if cell::is_code(text) { None } else { cell::bare_number(text) }
}
