//! Reading a column's cells as the floats that its field says.

use nuclet_kernels::vectorised;

use super::familiar::Familiar;
use super::field::{Field, Reading};
use super::part::Part;
use crate::data::table::{Cells, Column, Dates, Numbers, Spellings, cell};
use crate::{Error, Result};

/// What a category that the model does not have reads as, before it is filled. No number reads so.
pub(super) const UNKNOWN: f32 = f32::INFINITY;

/// One column of one table, ready to be read as its field says.
pub(super) struct Reader<'a> {
    source: Source<'a>,
    fill: f32,
    /// What is taken from each number.
    origin: f64,
    by_code: Vec<f32>,
    /// For categories: those that are numbers, with their index.
    numerals: Option<Vec<(f64, f32)>>,
}

enum Source<'a> {
    Skipped,
    Cells(&'a Cells),
    /// One of its columns.
    Array(&'a dyn Numbers, usize),
}

impl<'a> Reader<'a> {
    pub const SKIPPED: Self =
        Self { source: Source::Skipped, fill: f32::NAN, origin: 0.0, by_code: Vec::new(), numerals: None };

    fn new(field: &Field, source: Source<'a>) -> Self {
        let mut reader = Self { source, fill: field.fill.unwrap_or(f32::NAN), ..Self::SKIPPED };
        match &field.reading {
            // A file whose categories all happen to be numerals may store them as numbers.
            Reading::Categories(categories) => {
                let numeral = |(text, index): (&String, u16)| Some((cell::number(text)?, f32::from(index)));
                reader.numerals = Some(categories.iter().zip(0..=u16::MAX).filter_map(numeral).collect());
            }
            Reading::Part { part: Part::Above(origin), .. } => reader.origin = *origin,
            _ => {}
        }
        reader
    }

    pub fn of_array(field: &Field, numbers: &'a dyn Numbers, column: usize) -> Self {
        if let Reading::Skipped = field.reading {
            Self::SKIPPED
        } else {
            Self::new(field, Source::Array(numbers, column))
        }
    }

    /// Reads the column called `name`. `dates` keeps its dates, if it has any, for its other parts.
    pub fn of_column(field: &Field, name: &str, column: &'a Column, dates: &mut Option<Dates>) -> Result<Self> {
        let mut reader = Self::new(field, Source::Cells(&column.0));
        let texts = column.texts();
        let number = |text: &str| reader.of_number(cell::number(text).unwrap_or(f64::NAN));
        reader.by_code = match field.reading {
            Reading::Categories(ref categories) => {
                let spellings = Spellings::new(categories);
                let index = |text: &str| match spellings.find(text) {
                    Some(index) => index as f32,
                    None if cell::is_missing(text) => f32::NAN,
                    // `007` is the 7 of a file that lost its zeros, but longer codes are not told apart as numbers.
                    None if text.len() <= cell::EXACT_DIGITS && cell::number(text).is_some() => number(text),
                    None => UNKNOWN,
                };
                texts.iter().map(|text| index(text)).collect()
            }
            Reading::Part { part, day_first, .. } if !matches!(part, Part::Above(_)) => {
                let read = dates.take().map_or_else(|| Dates::read(name, column, day_first), Ok)?;
                dates
                    .insert(read)
                    .by_code
                    .iter()
                    .map(|date| date.map_or(f32::NAN, |date| part.of_date(date) as f32))
                    .collect()
            }
            _ => {
                column.check_numbers(name)?;
                check_unit(field, name, column)?;
                texts.iter().map(|text| number(text)).collect()
            }
        };
        Ok(reader)
    }

    /// A missing cell is NaN, and an unknown category is [`UNKNOWN`].
    pub fn read(&self, rows: &[usize], out: &mut [f32]) {
        let pairs = out.iter_mut().zip(rows);
        match self.source {
            Source::Skipped => out.fill(f32::NAN),
            Source::Cells(Cells::Single(values)) => {
                pairs.for_each(|(out, &row)| *out = self.of_number(values[row].into()))
            }
            Source::Cells(Cells::Double(values)) => pairs.for_each(|(out, &row)| *out = self.of_number(values[row])),
            Source::Cells(Cells::Coded(_, codes)) => pairs.for_each(|(out, &row)| *out = self.by_code[codes.get(row)]),
            Source::Array(numbers, column) => {
                let mut cells = vec![0.0; rows.len()];
                numbers.read(column, rows, &mut cells);
                vectorised!(out.iter_mut().zip(cells).for_each(|(out, cell)| *out = self.of_number(cell)));
            }
        }
    }

    /// Gives missing and unknown cells the field's fill.
    #[inline(always)]
    pub fn fill(&self, values: &mut [f32]) {
        values.iter_mut().for_each(|value| *value = if value.is_finite() { *value } else { self.fill });
    }

    #[inline(always)]
    fn of_number(&self, value: f64) -> f32 {
        let number = (value - self.origin) as f32;
        match &self.numerals {
            Some(numerals) if !value.is_nan() => {
                numerals.iter().find(|numeral| numeral.0 == cell::kept(value)).map_or(UNKNOWN, |numeral| numeral.1)
            }
            None if number.is_finite() => number + 0.0,
            _ => f32::NAN,
        }
    }
}

/// Refuses another currency than training had, and a percentage on one side with its bare figure on the other.
fn check_unit(field: &Field, name: &str, column: &Column) -> Result<()> {
    let had_fractions = field.familiar.as_ref().map(Familiar::has_fractions);
    let has_figures = || column.numbers().is_ok_and(|numbers| numbers.iter().any(|value| value.abs() > 2.0));
    let (trained, given) = match (field.unit.as_deref(), column.unit()) {
        (Some(trained), Some(given)) if trained != given => (trained, given),
        (None, Some("%")) if had_fractions != Some(true) => ("plain numbers", "%"),
        (Some("%"), None) if had_fractions == Some(true) && has_figures() => ("%", "plain numbers"),
        _ => return Ok(()),
    };
    Err(Error::Data(format!(
        "column '{name}' is in {given}, but was in {trained} in training: write it as it was then"
    )))
}
