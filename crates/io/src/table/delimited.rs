//! CSV, TSV and other delimited text, gzipped or not.

use std::io::{Cursor, Read};
use std::path::Path;

use csv::{ByteRecord, StringRecord};
use nuclet::{Error, Result, Table};

use super::grid::{self, Row};
use crate::array::unzipped;

/// The bytes and the rows from which the delimiter is told.
const SNIFFED_BYTES: u64 = 1 << 20;
const SNIFFED_ROWS: usize = 40;
/// Of equally good ones the last wins, since commas also part decimals.
const DELIMITERS: [u8; 4] = *b"|,;\t";

/// What may part the cells.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// One delimiter throughout.
    Table,
    /// Also any mix of spaces and tabs, as PLINK takes.
    Plink,
}

pub(super) fn read(path: &Path) -> Result<Table> {
    grid::read(rows(path, Dialect::Table)?)
}

/// The file's rows, as [`grid::read`] takes them.
pub(super) fn rows(path: &Path, dialect: Dialect) -> Result<impl FnMut(&mut Row) -> Result<bool>> {
    let mut rest = unzipped(path).map_err(Error::io(path))?;
    let mut start = Vec::new();
    rest.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start).map_err(damaged)?;
    if start.starts_with(&[0xff, 0xfe]) || start.starts_with(&[0xfe, 0xff]) {
        // A spreadsheet's "Unicode text" is UTF-16, which the decoder tells by this mark.
        rest.read_to_end(&mut start).map_err(damaged)?;
        start = encoding_rs::UTF_8.decode(&start).0.into_owned().into_bytes();
    }

    // A lone column of a CSV file may well hold spaces.
    let may_be_spaced = !path.to_string_lossy().to_lowercase().trim_end_matches(".gz").ends_with(".csv");
    let delimiter = match (delimiter(&start), dialect) {
        (Some(b'\t'), Dialect::Plink) if mixes_blanks(&start) => b' ',
        (Some(delimiter), _) => delimiter,
        (None, Dialect::Table) if !may_be_spaced => b',',
        (None, _) => b' ',
    };
    let mut reader = reader(Cursor::new(start).chain(rest), delimiter);
    Ok(move |row: &mut Row| {
        let found = reader.read_record(&mut row.cells).map_err(|error| match error.kind() {
            csv::ErrorKind::Utf8 { pos, .. } => Error::Data(format!(
                "line {} is not UTF-8 text: save the file as CSV in UTF-8",
                pos.as_ref().map_or(1, csv::Position::line)
            )),
            _ => damaged(error),
        })?;
        row.line = row.cells.position().map_or(0, csv::Position::line);
        if row.cells.as_slice().contains('\n')
            && row.cells.iter().any(|cell| swallows_rows(cell, delimiter, row.cells.len()))
        {
            return Err(Error::Data(format!("a quotation mark on line {} is never closed", row.line)));
        }
        if delimiter == b' ' {
            let cells =
                row.cells.iter().flat_map(|cell| cell.split(|letter| letter == '\t' && dialect == Dialect::Plink));
            row.cells = cells.filter(|cell| !cell.is_empty()).collect::<StringRecord>();
        }
        Ok(found)
    })
}

fn reader<R: Read>(source: R, delimiter: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .from_reader(source)
}

/// The delimiter that parts most of the first rows into equally many cells; `None` if none parts them.
fn delimiter(start: &[u8]) -> Option<u8> {
    let fit = |delimiter: u8| {
        let records = reader(start, delimiter).into_byte_records().take(SNIFFED_ROWS).flatten();
        let mut widths: Vec<usize> = records.map(|record| ByteRecord::len(&record)).collect();
        let rows = widths.len();
        widths.retain(|&width| width > 1);
        widths.sort_unstable();
        let agreeing = widths.chunk_by(|a, b| a == b).map(<[usize]>::len).max()?;
        (3 * widths.len() >= rows).then_some((agreeing + widths.len(), delimiter))
    };
    DELIMITERS.into_iter().filter_map(fit).max_by_key(|&(rows, _)| rows).map(|(_, delimiter)| delimiter)
}

/// Whether the first lines have equally many words, but tabs alone do not part them so.
fn mixes_blanks(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start);
    // The last line may be cut short.
    let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n') && !line.trim().is_empty());
    let counts =
        whole.take(SNIFFED_ROWS).map(|line| (line.split_whitespace().count(), line.trim().split('\t').count()));
    let (words, cells): (Vec<usize>, Vec<usize>) = counts.unzip();
    words != cells && words.iter().all(|&count| count == words[0])
}

/// Whether the further lines of a cell are all whole rows of `width` cells, as when a quotation mark is left open.
fn swallows_rows(cell: &str, delimiter: u8, width: usize) -> bool {
    let is_row = |line: &str| line.split(char::from(delimiter)).count() == width;
    width > 1 && cell.lines().count() > 2 && cell.lines().skip(1).take(3).all(is_row)
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Data(format!("the file is damaged or cut short: {cause}"))
}
