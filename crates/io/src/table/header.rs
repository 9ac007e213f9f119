//! Finding the column names among a table's first rows.

use std::collections::HashSet;

use nuclet::data::table::cell;
use nuclet::{Error, Result};

use super::grid::{Row, tidy};
use super::ids::is_heading;

pub(super) struct Header {
    /// One for each column; empty where the file gives none.
    pub names: Vec<String>,
    /// The rows before the data.
    pub rows: usize,
}

impl Header {
    /// Skips titles and notes, which fill few cells. A file without a header gets the names `x0`, `x1` and so on.
    pub fn find(sample: &[Row]) -> Result<Self> {
        let mut counts: Vec<usize> = sample.iter().map(|row| row.filled().count()).collect();
        counts.sort_unstable();
        // Not the fullest row, which may be a broken one.
        let usual = *counts.get(counts.len() * 3 / 4).ok_or_else(|| Error::Data("the file is empty".into()))?;
        let is_header = |(index, row): (usize, &Row)| {
            let filled = row.filled().count();
            // Names have a gap before them only where an index column has none.
            let is_indexed = row.cells.len() > 1 && row.cell(0).is_empty() && filled + 1 == usual;
            let is_detail = filled <= 2
                && sample
                    .get(index + 1)
                    .is_some_and(|next| usual > filled + 1 || names_numbers(next, &sample[index + 2..]));
            is_indexed || 2 * filled > usual && !(is_detail && filled < usual)
        };
        let first = sample.iter().enumerate().position(is_header).unwrap_or(0);
        let (row, below) = (&sample[first], &sample[first + 1..]);
        let mut header = Self { names: names(row), rows: first + 1 };

        if is_data(row, below) {
            header = Self { names: (0..row.cells.len()).map(|column| format!("x{column}")).collect(), rows: first };
        } else if let [second, data @ ..] = below
            && names_numbers(second, data)
        {
            header = Self { names: two_rows(row, second)?, rows: first + 2 };
        }
        let data = &sample[header.rows..];
        let Some(widest) = data.iter().map(|row| row.cells.len()).max() else {
            return Err(Error::Data("the file has a header but no rows of data".into()));
        };
        let width = header.names.len();
        if row.is_open_ended {
            header.names.resize(widest.max(width), String::new());
        } else if width > 1 && data.iter().all(|row| row.cells.len() == width + 1 && !row.cell(width).is_empty()) {
            // R writes no heading over its row names, which are distinct.
            if data.iter().map(|row| row.cell(0)).collect::<HashSet<_>>().len() == data.len() {
                header.names.insert(0, String::new());
            }
        }
        Ok(header)
    }

    /// Starts at the row that names `IID`, as PLINK's headers do. `None` if there is no such row.
    pub fn with_ids(sample: &[Row]) -> Option<Result<Self>> {
        let first = sample.iter().position(|row| row.cells.iter().any(|name| is_heading(&tidy(name), &["IID"])))?;
        Some(Self::find(&sample[first..]).map(|header| Self { rows: first + header.rows, ..header }))
    }

    /// The columns up to the last one that has a name.
    pub fn named(&self) -> usize {
        self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)
    }
}

fn names(row: &Row) -> Vec<String> {
    row.cells.iter().map(|name| tidy(name).into_owned()).collect()
}

fn is_numeral(text: &str) -> bool {
    cell::number(text).is_some() || cell::number(&text.replace(',', ".")).is_some()
}

/// Whether a row is of the same make as those `below`: it has numbers, and each of its words comes again in its column.
fn is_data(row: &Row, below: &[Row]) -> bool {
    let numbers: Vec<f64> = row.filled().filter_map(|text| text.replace(',', ".").parse().ok()).collect();
    // Column numbers, years and wavelengths rise.
    let counts_up = numbers.iter().zip(0..).all(|(&number, index)| number == f64::from(index));
    let is_scale = counts_up && numbers.len() > 1 || numbers.len() >= 5 && numbers.is_sorted_by(|a, b| a < b);
    let fits = |column: usize| {
        is_numeral(row.cell(column)) || below.iter().any(|other| other.cell(column) == row.cell(column))
    };
    !numbers.is_empty() && !is_scale && (0..row.cells.len()).all(fits)
}

/// Whether a row has no number, and has words over most of the columns that hold only numbers `below`.
fn names_numbers(row: &Row, below: &[Row]) -> bool {
    let is_numeric = |&column: &usize| {
        below.iter().all(|row| is_numeral(row.cell(column))) && below.iter().any(|row| !row.cell(column).is_empty())
    };
    if row.filled().any(|text| text.parse::<f64>().is_ok_and(f64::is_finite)) {
        return false;
    }
    // A row of nothing but dashes says that the columns have no unit.
    let are_dashes =
        row.filled().all(|text| text == "-") && below.iter().all(|row| row.filled().all(|text| text != "-"));
    let is_unnamed = |text: &str| is_numeral(text) && !(are_dashes && text == "-");
    let (unnamed, named): (Vec<usize>, Vec<usize>) =
        (0..row.cells.len()).filter(is_numeric).partition(|&column| is_unnamed(row.cell(column)));
    named.len() > unnamed.len()
}

/// Names from a row of groups above a row of names: the lower ones if they are distinct, and otherwise both joined.
fn two_rows(upper: &Row, lower: &Row) -> Result<Vec<String>> {
    let distinct = |row: &Row| row.filled().collect::<HashSet<_>>().len();
    if distinct(upper) == upper.filled().count() && upper.filled().count() >= lower.filled().count() {
        let (line, example) = (lower.line, lower.filled().next().unwrap_or_default());
        return Err(Error::Data(format!(
            "line {line} holds units or a second header ('{example}'), not data: remove it"
        )));
    }
    if distinct(lower) == lower.filled().count() && distinct(lower) >= upper.filled().count() {
        return Ok(names(lower));
    }
    let joined = |column: usize| tidy(&format!("{} {}", upper.cell(column), lower.cell(column))).into_owned();
    Ok((0..upper.cells.len().max(lower.cells.len())).map(joined).collect())
}
