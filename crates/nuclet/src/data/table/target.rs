//! Reading a column as what is to be predicted.

use super::{Column, Task, cell};
use crate::{Error, Labels, Result, Target};

impl Column {
    /// The target of the rows that have one, and those rows.
    ///
    /// Labels stay text. `NA` and the like are missing among numbers and booleans, and labels among other text.
    pub fn target(&self, name: &str, task: Task) -> Result<(Target, Vec<usize>)> {
        let present = |numbers: &[f64]| (0..self.len()).filter(|&row| !numbers[row].is_nan()).collect::<Vec<_>>();
        if task == Task::Regression {
            let numbers = self.quantities(name)?;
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
        Ok(match self.plain_numbers().filter(varies) {
            Some(numbers) => self.classes(present(&numbers)),
            None => self.text_classes(),
        })
    }

    /// As [`numbers`](Self::numbers), with an error that names a word or a second unit in the column called `name`.
    pub fn quantities(&self, name: &str) -> Result<Vec<f64>> {
        self.check_numbers(name).map(|()| self.numbers().unwrap_or_default())
    }

    /// As [`target`](Self::target) for a column whose type is text, in which `None` is a label even among digits.
    pub fn text_classes(&self) -> (Target, Vec<usize>) {
        let is_gap = |text: &str| text.is_empty() || cell::is_error(text);
        self.classes((0..self.len()).filter(|&row| !is_gap(&self.text(row))).collect())
    }

    fn classes(&self, rows: Vec<usize>) -> (Target, Vec<usize>) {
        let texts: Vec<_> = rows.iter().map(|&row| self.text(row)).collect();
        (Target::Classes(Labels::new(&texts)), rows)
    }

    /// The numbers, unless a cell holds a word or a code such as `007`.
    pub(super) fn plain_numbers(&self) -> Option<Vec<f64>> {
        let has_codes = self.counted_texts().any(|(text, _)| cell::is_code(text)) || self.holds_codes();
        self.numbers().ok().filter(|_| !has_codes)
    }
}
