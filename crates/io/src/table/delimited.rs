//! CSV, TSV and other delimited text, gzipped or not.

use std::io::{Cursor, Read};
use std::path::Path;

use csv::{ByteRecord, StringRecord};
use encoding_rs_io::DecodeReaderBytesBuilder;
use nuclet::{Error, Result, Table};

use super::grid::{self, Reading, Row};
use crate::array::unzipped;

/// The bytes and the rows from which the delimiter is told.
const SNIFFED_BYTES: u64 = 1 << 20;
const SNIFFED_ROWS: usize = 40;
/// Room for the most columns, with names of 30 letters.
pub(super) const LONGEST_LINE: u64 = 1 << 26;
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

pub(super) fn read(path: &Path, mut reading: Reading) -> Result<Table> {
    let (rows, delimiter) = rows(path, Dialect::Table)?;
    reading.hints.delimiter = delimiter;
    grid::read(rows, reading)
}

/// The file's rows, as [`grid::read`] takes them, and the delimiter if they have one.
pub(super) fn rows(path: &Path, dialect: Dialect) -> Result<(impl FnMut(&mut Row) -> Result<bool>, Option<u8>)> {
    // A spreadsheet's "Unicode text" is UTF-16, which the decoder tells by its mark.
    let mut rest = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(unzipped(path).map_err(Error::io(path))?);
    let mut start = Vec::new();
    rest.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start).map_err(damaged)?;

    // A lone column of a CSV file may well hold spaces.
    let may_be_spaced = !path.to_string_lossy().to_lowercase().trim_end_matches(".gz").ends_with(".csv");
    let sniffed = delimiter(&start);
    let delimiter = match (sniffed, dialect) {
        (Some(b'\t'), Dialect::Plink) if mixes_blanks(&start) => b' ',
        (Some(delimiter), _) => delimiter,
        (None, Dialect::Table) if !may_be_spaced => b',',
        (None, _) => b' ',
    };
    let mut reader = reader(Cursor::new(start).chain(rest).take(0), delimiter);
    let next = move |row: &mut Row| {
        reader.get_mut().set_limit(LONGEST_LINE);
        let (line, found) = (reader.position().line(), reader.read_record(&mut row.cells));
        if reader.get_ref().limit() == 0 {
            return Err(too_long(line));
        }
        let found = found.map_err(|error| match error.kind() {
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
    };
    Ok((next, sniffed))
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

pub(super) fn too_long(line: u64) -> Error {
    Error::Data(format!(
        "line {line} is longer than the limit of {} MB, or has a quotation mark that is never closed",
        LONGEST_LINE >> 20
    ))
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Data(format!("the file is damaged or cut short: {cause}"))
}
