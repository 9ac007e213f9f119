//! Telling a column that names rows from one that describes them.
//!
//! Files are often sorted by their target, so a row number would predict it perfectly and mean nothing.

use std::collections::HashSet;

use crate::data::table::{Cells, Column, Dates, cell, words};

/// With fewer rows than this, all-distinct values are no surprise.
const FEWEST_ROWS: usize = 20;
/// Last words of a name that mark an identifier, and words that mark a quantity which may well count up by one.
const IDENTIFIER_WORDS: [&str; 11] = ["", "id", "iid", "idx", "index", "row", "key", "no", "nr", "number", "uuid"];
const QUANTITY_WORDS: [&str; 10] = ["year", "month", "week", "day", "date", "hour", "time", "age", "step", "t"];

/// Text that is mostly distinct; or distinct whole numbers that are named like an identifier, or fill their range.
pub(crate) fn is_identifier(name: &str, column: &Column) -> bool {
    // Most columns show at once that they are none, which spares sorting them.
    let repeats = match &column.0 {
        Cells::Coded(texts, codes) => texts.len() < FEWEST_ROWS.min(codes.len()),
        Cells::Single(values) => values.first_chunk::<100>().is_some_and(|first| {
            first.iter().any(|value| value.fract().abs() > 0.0)
                || first.map(f32::to_bits).iter().collect::<HashSet<_>>().len() < 50
        }),
        Cells::Double(_) => false,
    };
    // Rising prices, clock times and dates describe their rows.
    if repeats || column.unit().is_some() || Dates::fill(column) {
        return false;
    }
    let words = words(name);
    let is_named_so = IDENTIFIER_WORDS.contains(&words.last().map_or("", String::as_str)) || name == "Unnamed: 0";
    let Ok(mut numbers) = column.numbers() else {
        let texts: Vec<_> =
            (0..column.len()).map(|row| column.text(row)).filter(|text| !cell::is_missing(text)).collect();
        let distinct: HashSet<_> = texts.iter().collect();
        // Numbers with a slip among them are an error, which the column's profile reports.
        let is_slip = super::field::is_mostly_numbers(column) && !is_named_so;
        return (is_named_so || distinct.len() >= FEWEST_ROWS) && 2 * distinct.len() > texts.len() && !is_slip;
    };
    numbers.retain(|value| !value.is_nan());
    if 2 * numbers.len() <= column.len() || numbers.iter().any(|value| value.fract() != 0.0) {
        return false;
    }
    numbers.sort_by(f64::total_cmp);
    let (count, distinct) = (numbers.len(), numbers.chunk_by(|a, b| a == b).count());
    let counts_rows = distinct == count && count >= FEWEST_ROWS && numbers[count - 1] - numbers[0] < 1.5 * count as f64;
    is_named_so && 10 * distinct > 9 * count
        || counts_rows && !words.iter().any(|word| QUANTITY_WORDS.contains(&word.as_str()))
}
