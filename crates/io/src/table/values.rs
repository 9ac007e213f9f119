//! The cells of a phenotype or a covariate, and PLINK's codes for a missing one.

use nuclet::data::table::{Column, cell};
use nuclet::{Error, Result};
use unicode_normalization::UnicodeNormalization;

const MISSING: f64 = -9.0;

/// Whether the column has no numbers but 1 for a control, 2 for a case, and the codes for neither.
pub(super) fn is_status(column: &Column) -> bool {
    numbers(column).all(|value| [MISSING, 0.0, 1.0, 2.0].contains(&value))
}

/// Whether a status has a 2. Without one, a phenotype file's 0 and 1 are controls and cases.
pub(super) fn has_cases(column: &Column) -> bool {
    numbers(column).any(|value| value == 2.0)
}

fn numbers(column: &Column) -> impl Iterator<Item = f64> {
    (0..column.len()).filter_map(|row| cell::number(&column.text(row))).filter(|value| !value.is_nan())
}

/// Refuses a number such as `(0.5)` or `9-`, which would pass for a category or for missing.
pub(super) fn check_numbers(name: &str, column: &Column) -> Result<()> {
    let is_miswritten = |text: &str| {
        let bare = || text.nfkc().collect::<String>().trim_matches(['(', ')', '-']).parse::<f64>();
        cell::number(text).is_none() && bare().is_ok()
    };
    (0..column.len()).find(|&row| is_miswritten(&column.text(row))).map_or(Ok(()), |row| {
        Err(Error::Data(format!(
            "column '{name}' has '{:.60}' in data row {}: write a plain number such as -1.5 there",
            column.text(row),
            row + 1
        )))
    })
}

/// The column with empty cells for `NA`, -9 and perhaps 0. Numbers lose their spelling, so that `2.0` is the class `2`.
pub(super) fn blanked(column: &Column, zero_is_missing: bool) -> Column {
    let is_code = |value: f64| value == MISSING || zero_is_missing && value == 0.0;
    let is_missing = |text: &str| cell::is_missing(text) || cell::number(text).is_some_and(is_code);
    let texts = (0..column.len()).map(|row| column.text(row));
    let column = Column::from_texts(texts.map(|text| if is_missing(&text) { "".into() } else { text }));
    column.numbers().map_or(column, Column::from_numbers)
}
