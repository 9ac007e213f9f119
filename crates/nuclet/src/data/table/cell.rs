//! What the text of one cell means. Every reader and data frame goes through these rules.

use super::amount::{self, Amount};

/// Spellings of a missing value in any input column, in any letter case.
const MISSING: [&str; 8] = ["", "na", "n/a", "nan", "null", "#n/a", "<na>", "nat"];
/// What a spreadsheet shows for a formula that failed, which is missing too.
const ERRORS: [&str; 8] = ["#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#spill!", "#calc!"];
/// Spellings that mean missing among numbers, but may name a category among words.
const MISSING_NUMBER: [&str; 4] = ["none", "?", "-", "."];
/// Up to here every whole number is a float32.
const EXACT_IN_F32: f64 = (1 << f32::MANTISSA_DIGITS) as f64;
/// Whole numbers of more digits are not all float64s.
pub(crate) const EXACT_DIGITS: usize = 15;

/// Whether an input cell is missing, whatever its column holds.
pub fn is_missing(text: &str) -> bool {
    MISSING.iter().any(|spelling| text.eq_ignore_ascii_case(spelling)) || is_error(text)
}

pub(super) fn is_error(text: &str) -> bool {
    text.starts_with('#') && ERRORS.iter().chain(&["#n/a"]).any(|error| text.eq_ignore_ascii_case(error))
}

/// The cell's value in a column of numbers: NaN if missing, 1 and 0 for booleans, and `None` for other text.
///
/// Money is its figure, a percentage is a fraction, and a duration or a time of day is in seconds.
pub fn number(text: &str) -> Option<f64> {
    bare_number(text).or_else(|| Amount::of(text).map_or_else(|| amount::seconds(text), |one| one.value()).map(kept))
}

/// As [`number`], for a cell without a unit.
pub(super) fn bare_number(text: &str) -> Option<f64> {
    match text.parse() {
        Ok(value) => Some(kept(value)),
        _ if is_missing(text) || MISSING_NUMBER.iter().any(|none| text.eq_ignore_ascii_case(none)) => Some(f64::NAN),
        _ => ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word)).map(|bit| bit as f64),
    }
}

/// Numbers are kept as float32, but for large ones, which may be codes that must stay distinct.
pub(crate) fn kept(value: f64) -> f64 {
    // Adding zero turns -0 into 0.
    if value.abs() <= EXACT_IN_F32 { f64::from(value as f32) + 0.0 } else { value }
}

/// Whether digits are a code, such as `007`, that would not survive being stored as a number.
pub(crate) fn is_code(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    (text.len() > 1 && text.starts_with('0') || digits.len() > EXACT_DIGITS)
        && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// The shortest text of a kept number; empty for a missing one.
pub(crate) fn spelled(value: f64) -> String {
    match value {
        _ if value.is_nan() => String::new(),
        _ if value.abs() <= EXACT_IN_F32 => (value as f32).to_string(),
        _ => value.to_string(),
    }
}
