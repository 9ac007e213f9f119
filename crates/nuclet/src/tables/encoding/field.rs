//! One column that a model expects, and the choice of how it is read.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::familiar::Familiar;
use super::part::{Part, WEEKDAYS};
use crate::Result;
use crate::data::table::{Cells, Column, Dates, cell, commonest_spellings};

const MOST_CATEGORIES: usize = 200;
/// Up to this many categories, even one that is seen once is kept.
const FEW_CATEGORIES: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Field {
    pub name: String,
    pub reading: Reading,
    /// What a missing value becomes. With `None` it stays NaN, and the model has learned what that means.
    pub fill: Option<f32>,
    /// The `%` or the currency that the training cells had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// What training saw, of a column that the model uses. Format 1 did not keep it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub familiar: Option<Familiar>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Reading {
    /// An identifier, an empty column, or one of which only parts are read.
    Skipped,
    /// As float32; an infinite number is missing.
    Numbers,
    /// As the index of the text; any other text is missing.
    Categories(Vec<String>),
    /// A part of one of the table's columns. Such fields come after all others.
    Part { column: u32, part: Part, day_first: Option<bool> },
}

impl Field {
    pub(super) fn new(name: &str, reading: Reading) -> Self {
        Self { name: name.to_owned(), reading, fill: None, unit: None, familiar: None }
    }

    /// The field of a table's column, or those of its parts; and whether some categories were too rare to keep.
    pub(super) fn choose(name: &str, column: &Column, position: usize) -> Result<(Vec<Self>, bool)> {
        let parts = |parts: Vec<Part>, day_first| {
            let field =
                |part: Part| Self::new(&part.name(name), Reading::Part { column: position as u32, part, day_first });
            Ok((parts.into_iter().map(field).collect(), false))
        };
        let reading = match column.first_word() {
            None if column.holds_codes() => categories(column),
            None => match merged_by_rounding(column) {
                Some((least, distinct)) if distinct > MOST_CATEGORIES.min(column.len() / 2) => {
                    return parts(vec![Part::Above(least)], None);
                }
                Some(_) => categories(column),
                None => (Reading::Numbers, false),
            },
            Some(_) if Dates::fill(column) => {
                let Dates { by_code, day_first } = Dates::read(name, column, None)?;
                return parts(Part::of_dates(column.counted_codes().filter_map(|(code, _)| by_code[code])), day_first);
            }
            Some(row) if is_mostly_numbers(column) => return Err(column.not_a_number(name, row)),
            Some(_) => categories(column),
        };
        let unit = column.unit().filter(|_| matches!(reading.0, Reading::Numbers)).map(str::to_owned);
        Ok((vec![Self { unit, ..Self::new(name, reading.0) }], reading.1))
    }

    /// Whether its values are quantities, and not the indices of names.
    pub fn is_number(&self) -> bool {
        !matches!(self.reading, Reading::Skipped | Reading::Categories(_) | Reading::Part { part: Part::Weekday, .. })
    }

    /// Whether it counts a date's days, and so could mimic every other part of that date.
    pub fn is_time(&self) -> bool {
        matches!(self.reading, Reading::Part { part: Part::Days(_), .. })
    }

    /// The cell that reads as `value`.
    pub(super) fn spelling(&self, value: f32) -> String {
        match &self.reading {
            Reading::Categories(categories) => categories[value as usize].clone(),
            Reading::Part { part: Part::Weekday, .. } => WEEKDAYS[value as usize].into(),
            _ => cell::spelled(value.into()),
        }
    }
}

/// The most frequent categories in their commonest spellings, sorted as text; and whether there are others.
fn categories(column: &Column) -> (Reading, bool) {
    let spellings = counts(column);
    let mut counts: Vec<(&str, usize)> = spellings.iter().map(|(text, &count)| (&text[..], count)).collect();
    for (place, commonest) in commonest_spellings(&counts).into_iter().enumerate() {
        counts[commonest].1 += std::mem::take(&mut counts[place].1);
    }
    counts.retain(|&(_, count)| count > 0);
    let all = counts.len();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.retain(|&(_, count)| count > 1 || all <= FEW_CATEGORIES);
    counts.truncate(MOST_CATEGORIES);
    counts.sort();
    (Reading::Categories(counts.iter().map(|(text, _)| (*text).to_owned()).collect()), counts.len() < all)
}

/// How often each text is there, but for the missing ones.
fn counts(column: &Column) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    let mut add = |text: &str, count| {
        if !cell::is_missing(text) {
            *counts.entry(text.to_owned()).or_default() += count;
        }
    };
    match column.0 {
        Cells::Coded(..) => column.counted_texts().for_each(|(text, count)| add(text, count)),
        _ => (0..column.len()).for_each(|row| add(&column.text(row), 1)),
    }
    counts
}

/// If float32 would merge many of a column's numbers, as it does long codes: the least of them, and how many differ.
fn merged_by_rounding(column: &Column) -> Option<(f64, usize)> {
    let is_large =
        |text: &str| cell::number(text).is_some_and(|value| f64::from(value as f32) != value && value.is_finite());
    let numbers = match &column.0 {
        Cells::Single(_) => return None,
        Cells::Coded(texts, _) if !texts.iter().any(|text| is_large(text)) => return None,
        _ => column.numbers().ok()?,
    };
    let mut numbers: Vec<f64> = numbers.into_iter().filter(|value| value.is_finite()).collect();
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    let rounded = numbers.iter().map(|&value| (value as f32).to_bits()).collect::<HashSet<_>>().len();
    // Codes of more than 15 digits differ as text alone.
    let distinct = numbers.len().max(column.counted_texts().filter(|(text, _)| cell::is_code(text)).count());
    let (least, most) = (*numbers.first()?, *numbers.last()?);
    let is_helped = distinct <= MOST_CATEGORIES || 10 * rounded < 9 * distinct && 16.0 * (most - least) < most.abs();
    (rounded < distinct && is_helped).then_some((least, distinct))
}

/// Whether a column with text in it is meant to hold quantities: many distinct numbers, and few spellings of anything else.
pub(super) fn is_mostly_numbers(column: &Column) -> bool {
    if column.texts().len() <= FEW_CATEGORIES {
        return false;
    }
    let bare = |text: &str| cell::number(text.trim_matches(['$', '€', '£', '¥', '%', ' ']).replace(',', "").as_str());
    let texts = column.counted_texts().map(|(text, _)| text).filter(|text| !cell::is_missing(text));
    let (numbers, others): (Vec<&str>, Vec<&str>) = texts.partition(|text| bare(text).is_some());
    numbers.len() > FEW_CATEGORIES && numbers.len() >= 5 * others.len()
}
