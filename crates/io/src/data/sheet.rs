//! A file of labels as rows of text. Unlike a table's cells, `007` and `NA` are never read as anything else.

use std::path::Path;

use nuclet::{Error, Result};

use crate::array::unzipped;
use crate::{Naming, table};

/// What pandas, polars and R put above their row numbers, in lower case.
const INDEX_NAMES: [&str; 5] = ["index", "level_0", "__index_level_0__", "row_nr", "...1"];

pub(super) struct Sheet {
    /// Without the empty ones.
    pub rows: Vec<Row>,
}

pub(super) struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// Of a header: whether a data frame may have written its row numbers in this column.
    pub fn marks_index(&self, column: usize) -> bool {
        match self.cell(column).to_lowercase().as_str() {
            "" => column < self.cells.len(),
            heading => INDEX_NAMES.contains(&heading) || heading.starts_with("unnamed: "),
        }
    }
}

impl Sheet {
    /// Reads delimited text with the delimiter that has the best `fit`, or a spreadsheet or Parquet file.
    pub fn read(path: &Path, fit: impl Fn(&Self) -> usize) -> Result<Self> {
        let ends = |ending| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending));
        if ["xlsx", "parquet"].into_iter().any(ends) {
            let table = table::read(path)?;
            let cells = |row| table.columns().iter().map(|column| column.text(row).into_owned()).collect();
            let rows = [table.names().to_vec()].into_iter().chain((0..table.rows()).map(cells));
            return Ok(Self { rows: (1..).zip(rows).map(|(line, cells)| Row { line, cells }).collect() });
        }
        let mut bytes = Vec::new();
        unzipped(path).and_then(|mut file| file.read_to_end(&mut bytes)).map_err(Error::io(path))?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed {
            return Err(Error::Data("this is not UTF-8 text: save it as CSV in UTF-8".into())).naming(path);
        }
        // The last of equally good ones wins, and that is the comma.
        let sheets = (*b"|\t;,").into_iter().map(|delimiter| Self::split(&text, delimiter));
        Ok(sheets.max_by_key(fit).expect("there are delimiters"))
    }

    fn split(text: &str, delimiter: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        let row = |record: csv::StringRecord| Row {
            line: record.position().map_or(0, csv::Position::line),
            cells: record.iter().map(|cell| bare(cell).to_owned()).collect(),
        };
        // Valid text in flexible records cannot fail to parse.
        let rows = builder.from_reader(text.as_bytes()).into_records().flatten().map(row);
        Self { rows: rows.filter(|row| row.cells.iter().any(|cell| !cell.is_empty())).collect() }
    }
}

/// A cell without what cannot be seen at its ends, and without quotes that a space after the delimiter hid from the reader.
fn bare(cell: &str) -> &str {
    let trimmed = cell.trim_matches(|letter: char| {
        letter.is_whitespace() || letter.is_control() || matches!(letter, '\u{200b}' | '\u{feff}')
    });
    let unquoted = || trimmed.strip_prefix('"')?.strip_suffix('"');
    cell.starts_with(' ').then(unquoted).flatten().unwrap_or(trimmed)
}
