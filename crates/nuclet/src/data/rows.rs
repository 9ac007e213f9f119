//! Examples that are already numbers.

use crate::{Error, Result};

/// Rows of finite floats, each with a class.
#[derive(Clone, Copy, Debug)]
pub struct LabelledRows<'a> {
    pub values: &'a [f32],
    pub width: usize,
    /// Each row's class, below `classes`.
    pub labels: &'a [u32],
    pub classes: usize,
}

impl LabelledRows<'_> {
    pub(crate) fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.width..][..self.width]
    }

    pub(crate) fn check(&self) -> Result<()> {
        let whole = !self.values.is_empty() && Some(self.values.len()) == self.labels.len().checked_mul(self.width);
        if whole && self.labels.iter().all(|&label| (label as usize) < self.classes) {
            return Ok(());
        }
        Err(Error::Data("training needs at least one column, and one class for each row".into()))
    }
}
