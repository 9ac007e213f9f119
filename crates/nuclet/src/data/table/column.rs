//! One column's cells, stored compactly. Storage does not decide meaning: text that reads as numbers is numbers.

use std::borrow::Cow;
use std::collections::HashMap;

use super::amount::{self, Amount};
use super::spelling::are_distinct_codes;
use super::{ColumnBuilder, cell};
use crate::{Error, Result};

/// Numbers, text or both, with missing cells.
#[derive(Clone, Debug)]
pub struct Column(pub(crate) Cells);

#[derive(Clone, Debug)]
pub(crate) enum Cells {
    /// NaN is missing.
    Single(Vec<f32>),
    Double(Vec<f64>),
    /// Trimmed texts, which may repeat or go unused, and each row's index into them.
    Coded(Vec<Box<str>>, Codes),
}

#[derive(Clone, Debug)]
pub(crate) enum Codes {
    Narrow(Vec<u8>),
    Wide(Vec<u32>),
}

impl Codes {
    pub fn len(&self) -> usize {
        match self {
            Self::Narrow(codes) => codes.len(),
            Self::Wide(codes) => codes.len(),
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> usize {
        match self {
            Self::Narrow(codes) => codes[row].into(),
            Self::Wide(codes) => codes[row] as usize,
        }
    }

    #[inline]
    pub fn push(&mut self, code: usize) {
        match (&mut *self, u8::try_from(code)) {
            (Self::Narrow(codes), Ok(code)) => codes.push(code),
            (Self::Narrow(codes), _) => {
                *self = Self::Wide(codes.iter().map(|&code| code.into()).chain([code as u32]).collect());
            }
            (Self::Wide(codes), _) => codes.push(code as u32),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.len()).map(|row| self.get(row))
    }

    fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Narrow(codes) => Self::Narrow(rows.iter().map(|&row| codes[row]).collect()),
            Self::Wide(codes) => Self::Wide(rows.iter().map(|&row| codes[row]).collect()),
        }
    }
}

impl Column {
    /// NaN is missing.
    pub fn from_f32(values: Vec<f32>) -> Self {
        Self(Cells::Single(values))
    }

    /// NaN is missing. Booleans are 1 and 0. Values below 2²⁴ are kept as float32.
    pub fn from_numbers(values: impl IntoIterator<Item = f64>) -> Self {
        let values = values.into_iter();
        let mut builder = ColumnBuilder::for_numbers(values.size_hint().0);
        values.for_each(|value| builder.push_number(value));
        builder.finish()
    }

    /// Cells as a file would hold them; empty text is missing.
    pub fn from_texts<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> Self {
        let mut builder = ColumnBuilder::default();
        texts.into_iter().for_each(|text| builder.push_text(text.as_ref()));
        builder.finish()
    }

    /// A categorical column: each row's index into `levels`. An index outside them, such as -1, is missing.
    pub fn from_codes<S: AsRef<str>>(levels: &[S], codes: impl IntoIterator<Item = i64>) -> Self {
        let texts = levels.iter().map(|level| level.as_ref().trim()).chain([""]).map(Box::from).collect();
        let codes = codes.into_iter().map(|code| usize::try_from(code).unwrap_or(usize::MAX).min(levels.len()));
        // The width is chosen once, which leaves a plain loop over the cells.
        let codes = match u8::try_from(levels.len()) {
            Ok(_) => Codes::Narrow(codes.map(|code| code as u8).collect()),
            Err(_) => Codes::Wide(codes.map(|code| code as u32).collect()),
        };
        Self(Cells::Coded(texts, codes))
    }

    pub fn len(&self) -> usize {
        match &self.0 {
            Cells::Single(values) => values.len(),
            Cells::Double(values) => values.len(),
            Cells::Coded(_, codes) => codes.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A cell as text; an empty cell or a missing number gives empty text.
    pub fn text(&self, row: usize) -> Cow<'_, str> {
        match &self.0 {
            Cells::Single(values) => cell::spelled(values[row].into()).into(),
            Cells::Double(values) => cell::spelled(values[row]).into(),
            Cells::Coded(texts, codes) => Cow::Borrowed(&texts[codes.get(row)]),
        }
    }

    /// Every cell as a number, NaN where missing; or the first row that holds other text.
    pub fn numbers(&self) -> Result<Vec<f64>, usize> {
        match &self.0 {
            Cells::Single(values) => Ok(values.iter().map(|&value| value.into()).collect()),
            Cells::Double(values) => Ok(values.clone()),
            Cells::Coded(texts, codes) => {
                let numbers: Vec<_> = texts.iter().map(|text| cell::number(text)).collect();
                codes.iter().enumerate().map(|(row, code)| numbers[code].ok_or(row)).collect()
            }
        }
    }

    /// The first row that holds text other than a number, a boolean or a missing value.
    pub(crate) fn first_word(&self) -> Option<usize> {
        let Cells::Coded(texts, codes) = &self.0 else { return None };
        let is_word: Vec<bool> = texts.iter().map(|text| cell::number(text).is_none()).collect();
        is_word.contains(&true).then(|| codes.iter().position(|code| is_word[code]))?
    }

    /// The place of each text that a cell has, and how many have it. Stored numbers have none.
    pub(crate) fn counted_codes(&self) -> impl Iterator<Item = (usize, usize)> + Clone + use<> {
        let mut counts = Vec::new();
        if let Cells::Coded(texts, codes) = &self.0 {
            counts.resize(texts.len(), 0);
            codes.iter().for_each(|code| counts[code] += 1);
        }
        counts.into_iter().enumerate().filter(|&(_, count)| count > 0)
    }

    pub(crate) fn counted_texts(&self) -> impl Iterator<Item = (&str, usize)> {
        self.counted_codes().map(|(code, count)| (&*self.texts()[code], count))
    }

    /// The stored texts, of which some may go unused.
    pub(crate) fn texts(&self) -> &[Box<str>] {
        if let Cells::Coded(texts, _) = &self.0 { texts } else { &[] }
    }

    /// Whether its numerals are codes, since they tell apart spellings of one number, such as `1.1` and `1.10`.
    pub(crate) fn holds_codes(&self) -> bool {
        /// Among more, two spellings of a measured value are no surprise.
        const MOST_CODES: usize = 200;
        if self.texts().len() > MOST_CODES || !self.texts().iter().any(|text| text.len() > 1) {
            return false;
        }
        let mut alike: HashMap<u64, Vec<(&str, usize)>> = HashMap::new();
        for (text, count) in self.counted_texts() {
            cell::number(text).inspect(|value| alike.entry(value.to_bits()).or_default().push((text, count)));
        }
        alike.values().any(|spellings| are_distinct_codes(spellings))
    }

    /// The first `%` or currency among its cells, or `seconds` for times and durations.
    pub(crate) fn unit(&self) -> Option<&'static str> {
        self.texts().iter().find_map(|text| unit(text))
    }

    /// Fails on a cell that holds a word, another unit than the first, or the bare figure of a percentage.
    pub(crate) fn check_numbers(&self, name: &str) -> Result<()> {
        if let Some(row) = self.first_word() {
            return Err(self.not_a_number(name, row));
        }
        let Some(first) = self.unit() else { return Ok(()) };
        let is_bare = |text: &str| first == "%" && cell::number(text).is_some_and(|value| value.abs() > 1.0);
        let mut texts = self.counted_texts().map(|(text, _)| text);
        texts.find(|text| unit(text).map_or_else(|| is_bare(text), |own| own != first)).map_or(Ok(()), |text| {
            Err(Error::Data(format!("column '{name}' is in {first}, but has '{text:.60}': write all its cells alike")))
        })
    }

    /// The error for text at `row` of a column that has to hold numbers.
    pub(crate) fn not_a_number(&self, name: &str, row: usize) -> Error {
        let text: String = self.text(row).chars().take(60).collect();
        Error::Data(format!(
            "column '{name}' holds numbers, but data row {} has '{text}': write a plain number such as 1234.5 there, \
             or leave the cell empty",
            row + 1
        ))
    }

    /// The cells of some rows.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self(match &self.0 {
            Cells::Single(values) => Cells::Single(rows.iter().map(|&row| values[row]).collect()),
            Cells::Double(values) => Cells::Double(rows.iter().map(|&row| values[row]).collect()),
            Cells::Coded(texts, codes) => Cells::Coded(texts.clone(), codes.select(rows)),
        })
    }
}

fn unit(text: &str) -> Option<&'static str> {
    let amount = Amount::of(text).filter(|amount| amount.value().is_some());
    amount.map(|amount| amount.unit).or_else(|| amount::seconds(text).map(|_| "seconds"))
}
