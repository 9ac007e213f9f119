//! From rows of text, as delimited files and spreadsheets hold them, to a table.

use std::borrow::Cow;

use csv::StringRecord;
use nuclet::data::table::{Column, ColumnBuilder, Writing, cell};
use nuclet::{Error, Result, Table};
use unicode_normalization::UnicodeNormalization;

use super::header::Header;
use super::ids;
use super::notation::{Hints, Notation};

/// The header and the way numbers are written are told from this many first rows, or from so many cells.
const SAMPLED_ROWS: usize = 1000;
const SAMPLED_CELLS: usize = 100_000;
const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

type Named = Vec<(String, Column)>;

#[derive(Clone, Default)]
pub(super) struct Row {
    /// From 1, as an editor shows it.
    pub line: u64,
    pub cells: StringRecord,
    /// Whether cells that are absent at the end are empty, as in a spreadsheet, and not lost.
    pub is_open_ended: bool,
    /// In a spreadsheet, whether each cell's type is a number, so that its point is a decimal point.
    pub numbers: Vec<bool>,
    /// The rows of empty cells just above it.
    pub gap: usize,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", str::trim)
    }

    pub fn is_number(&self, column: usize) -> bool {
        self.numbers.get(column) == Some(&true)
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim).filter(|cell| !cell.is_empty())
    }
}

/// What a file is read for.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading {
    pub hints: Hints,
    /// Whether a row of empty cells between others is a row, as it must be where rows are known by their numbers.
    pub keeps_gaps: bool,
}

/// `next` overwrites a row with the next one, and returns false at the end.
pub(super) fn read(next: impl FnMut(&mut Row) -> Result<bool>, reading: Reading) -> Result<Table> {
    let (columns, decimal_comma) = columns(next, Header::find, reading)?;
    Ok(Table::new(columns)?.with_writing(Writing { decimal_comma, ..Writing::default() }))
}

/// As [`read`], under the header that `find` takes from the first rows. Names may repeat. Also tells of decimal commas.
pub(super) fn columns(
    mut next: impl FnMut(&mut Row) -> Result<bool>,
    find: impl FnOnce(&[Row]) -> Result<Header>,
    reading: Reading,
) -> Result<(Named, bool)> {
    let mut next = |row: &mut Row| {
        row.gap = 0;
        while next(row)? {
            if row.filled().next().is_some() {
                row.gap *= usize::from(reading.keeps_gaps);
                return Ok(true);
            }
            // A line of spaces has no cells, and is no row.
            row.gap += usize::from(row.cells.len() > 1 || row.cells.iter().eq([""]));
        }
        Ok::<_, Error>(false)
    };
    let (mut sample, mut row) = (Vec::<Row>::new(), Row::default());
    while sample.len() < SAMPLED_ROWS
        && (sample.len() < 10 || sample.len() * row.cells.len() < SAMPLED_CELLS)
        && next(&mut row)?
    {
        Table::check_size(0, row.cells.len())?;
        sample.push(row.clone());
    }
    let header = find(&sample)?;
    let notation = Notation::of(&sample[header.rows..], header.names.len(), reading.hints);
    let decimal_comma = notation.has_commas;
    let builders = header.names.iter().map(|name| ids::builder(name).unwrap_or_default()).collect();
    let mut filler = Filler { header: &header, notation, builders, rows: 0, last_line: 0 };
    sample.drain(..).skip(header.rows).try_for_each(|row| filler.push(&row))?;
    while next(&mut row)? {
        filler.push(&row)?;
    }

    let (last_line, columns) =
        (filler.last_line, filler.builders.into_iter().map(ColumnBuilder::finish).collect::<Vec<_>>());
    refuse_totals(&columns, last_line)?;
    let is_kept = |(_, (name, column)): &(usize, (String, Column))| {
        !name.is_empty() || (0..column.len()).any(|row| !column.text(row).is_empty())
    };
    // An unnamed first column is a data frame's index, which keeps its empty name and is known by it.
    let named = |(position, (name, column)): (usize, (String, Column))| match name.is_empty() && position > 0 {
        true => (format!("column {}", position + 1), column),
        false => (name, column),
    };
    Ok((header.names.into_iter().zip(columns).enumerate().filter(is_kept).map(named).collect(), decimal_comma))
}

struct Filler<'a> {
    header: &'a Header,
    notation: Notation,
    builders: Vec<ColumnBuilder>,
    rows: usize,
    last_line: u64,
}

impl Filler<'_> {
    fn push(&mut self, row: &Row) -> Result<()> {
        let (line, width) = (row.line, self.builders.len());
        let is_short = row.cells.len() < self.header.named() && !row.is_open_ended;
        if is_short || (width..row.cells.len()).any(|column| !row.cell(column).is_empty()) {
            return Err(Error::Data(format!(
                "line {line} has {} cells, but the header has {width}: mend or remove that line, and put text that holds \
                 the delimiter in quotation marks",
                row.cells.len()
            )));
        }
        (self.rows, self.last_line) = (self.rows + row.gap + 1, line);
        Table::check_size(self.rows, width)?;
        (0..row.gap).for_each(|_| self.builders.iter_mut().for_each(|builder| builder.push_text("")));
        let cells = self.builders.iter_mut().zip(row.cells.iter().chain(std::iter::repeat("")));
        if self.notation.is_plain(row.cells.as_slice()) {
            cells.for_each(|(builder, text)| builder.push_text(text));
            return Ok(());
        }
        for (column, (builder, text)) in cells.enumerate() {
            let text = tidy(text);
            let plain = if row.is_number(column) { Ok(text.clone()) } else { self.notation.plain(column, &text) };
            builder.push_text(&plain.map_err(|sign| {
                Error::Data(format!(
                    "line {line}, column '{}': the {sign} in '{text}' may part thousands or decimals; save the numbers \
                     without thousands separators, or show the decimal mark in one cell, as in 1234.5 or 1234,5",
                    self.header.names[column]
                ))
            })?);
        }
        Ok(())
    }
}

/// A cell without the marks of where it was typed: padding, no-break spaces, split accents, quotes after a space.
pub(super) fn tidy(text: &str) -> Cow<'_, str> {
    let trimmed = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0');
    let unquoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|_| text.starts_with(' '));
    match unquoted.unwrap_or(trimmed) {
        text if text.is_ascii() => text.into(),
        text => text.replace(['\u{a0}', '\u{202f}'], " ").nfc().collect(),
    }
}

/// Fails if the last row is a word such as "Total", which its column has nowhere else, and otherwise numbers.
fn refuse_totals(columns: &[Column], line: u64) -> Result<()> {
    let Some(last) = columns.first().map(|column| column.len() - 1).filter(|&last| last > 1) else { return Ok(()) };
    let mut words = columns.iter().filter(|column| cell::number(&column.text(last)).is_none());
    if let (Some(column), None) = (words.next(), words.next())
        && let word = column.text(last)
        && TOTALS.iter().any(|total| word.trim_end_matches(':').eq_ignore_ascii_case(total))
        && (0..last).all(|row| column.text(row) != word)
    {
        return Err(Error::Data(format!("line {line} is a row of totals ('{word}'), not an example: remove it")));
    }
    Ok(())
}
