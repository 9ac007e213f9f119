//! What training saw of a column, by which prediction knows a cell that it can only guess at.

use serde::{Deserialize, Serialize};

use super::reader::UNKNOWN;

/// The most values that stand for a column.
pub(crate) const TYPICAL: usize = 16;
/// A model has learned what a missing cell means if it saw this many, or this share of the rows.
const LEARNED_MISSING: (usize, f64) = (30, 0.1);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Familiar {
    /// Rising: each level of a column that has few, or else quantiles from the least value to the greatest.
    pub typical: Vec<f32>,
    /// Whether these are the only values that a number had, each many times.
    pub are_all: bool,
    pub knows_missing: bool,
    /// Whether rare categories counted as missing, so that a new one is nothing new.
    pub knows_others: bool,
}

/// Why a cell is not like those of training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Strange {
    Missing,
    /// A new category, or a number between the only ones that there were.
    Unknown,
    Far,
}

impl Familiar {
    /// From a column's `sorted` values and its `levels`, and the number of `missing` cells if the model sees them.
    pub(super) fn new(sorted: &[f32], levels: &[f32], is_number: bool, missing: usize, is_crowded: bool) -> Self {
        let quantile = |step: usize| sorted[step * (sorted.len() - 1) / (TYPICAL - 1)];
        let has_few = (1..=TYPICAL).contains(&levels.len());
        let share = missing as f64 / (missing + sorted.len()) as f64;
        let knows_missing = missing >= LEARNED_MISSING.0 || share >= LEARNED_MISSING.1;
        Self {
            typical: if has_few { levels.to_vec() } else { (0..TYPICAL).map(quantile).collect() },
            are_all: is_number && has_few && sorted.len() >= 10 * levels.len(),
            knows_missing,
            knows_others: is_crowded && knows_missing,
        }
    }

    /// Outside these, a number is far from training: further from its range than that is wide.
    pub fn bounds(&self) -> [f32; 2] {
        let (least, most) = (self.typical[0], self.typical[self.typical.len() - 1]);
        [least - (most - least), most + (most - least)]
    }

    /// Whether all values were shares, such as 0.125 for 12.5%.
    pub(super) fn has_fractions(&self) -> bool {
        self.typical.iter().all(|value| value.abs() <= 1.0)
    }

    /// Quickly, whether no cell can be strange.
    #[inline(always)]
    pub fn has_all(&self, cells: &[f32]) -> bool {
        let [low, high] = self.bounds();
        let count =
            |holds: &dyn Fn(f32) -> bool| cells.iter().map(|&cell| u32::from(holds(cell))).sum::<u32>() as usize;
        let known = match self.are_all {
            true => self.typical.iter().map(|&level| count(&|cell| cell == level)).sum(),
            false => count(&|cell| (low <= cell) & (cell <= high)),
        };
        known + if self.knows_missing { count(&f32::is_nan) } else { 0 } == cells.len()
    }

    /// For a cell as it is read, before it is filled.
    pub fn judge(&self, cell: f32) -> Option<Strange> {
        let [low, high] = self.bounds();
        // A dose that was imputed as 0.98 is still 1.
        let is_level = || self.typical.iter().any(|level| (cell - level).abs() <= 0.02 * (high - low));
        match cell {
            _ if cell.is_nan() => (!self.knows_missing).then_some(Strange::Missing),
            UNKNOWN => (!self.knows_others).then_some(Strange::Unknown),
            _ if cell < low || cell > high => Some(Strange::Far),
            _ => (self.are_all && !is_level()).then_some(Strange::Unknown),
        }
    }
}
