//! Reading a column as what is to be predicted.

use std::collections::HashSet;

use super::{Column, cell};
use crate::{Error, Labels, Result, Target};

/// Whole numbers with no more distinct values than this are classes, however few the rows.
const FEW_VALUES: usize = 10;

/// Whether a target holds classes or quantities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Task {
    /// Each distinct value is a class
    Classes,
    /// The values are quantities
    Regression,
}

impl Column {
    /// Regression if the cells are numbers, with fractions or with mostly distinct values.
    pub fn task(&self) -> Task {
        let Some(numbers) = self.plain_numbers() else { return Task::Classes };
        let present: Vec<f64> = numbers.into_iter().filter(|value| !value.is_nan()).collect();
        if present.iter().any(|value| value.fract() != 0.0) {
            return Task::Regression;
        }
        let distinct = present.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len();
        // Ages or counts repeat in a long table, but leave far fewer rows to each value than classes do.
        let scattered =
            2 * distinct > present.len() || distinct > 3 * FEW_VALUES && distinct.pow(2) > 4 * present.len();
        if distinct > FEW_VALUES && scattered { Task::Regression } else { Task::Classes }
    }

    /// The target of the rows that have one, and those rows.
    ///
    /// Labels stay text. `NA` and the like are missing among numbers and booleans, and labels among other text.
    pub fn target(&self, name: &str, task: Task) -> Result<(Target, Vec<usize>)> {
        let present = |numbers: &[f64]| (0..self.len()).filter(|&row| !numbers[row].is_nan()).collect::<Vec<_>>();
        if task == Task::Regression {
            let numbers = self.numbers().map_err(|row| self.not_a_number(name, row))?;
            if let Some(row) = numbers.iter().position(|value| value.is_infinite()) {
                return Err(Error::Data(format!("the target '{name}' is infinite in data row {}", row + 1)));
            }
            let rows = present(&numbers);
            return Ok((Target::Values(rows.iter().map(|&row| numbers[row]).collect()), rows));
        }
        let varies = |numbers: &Vec<f64>| {
            let mut values = numbers.iter().filter(|value| !value.is_nan());
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        let rows = match self.plain_numbers().filter(varies) {
            Some(numbers) => present(&numbers),
            None => (0..self.len()).filter(|&row| !self.text(row).is_empty()).collect(),
        };
        let texts: Vec<_> = rows.iter().map(|&row| self.text(row)).collect();
        Ok((Target::Classes(Labels::new(&texts)), rows))
    }

    /// The numbers, unless a cell holds a word or a code such as `007`.
    fn plain_numbers(&self) -> Option<Vec<f64>> {
        let has_codes =
            matches!(&self.0, super::Cells::Coded(texts, _) if texts.iter().any(|text| cell::is_code(text)));
        self.numbers().ok().filter(|_| !has_codes)
    }
}
