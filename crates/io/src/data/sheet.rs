//! A file of labels as rows of text. Unlike a table's cells, `007` and `NA` are never read as anything else.

use std::path::Path;

use nuclet::data::table::listed;
use nuclet::{Error, Result};

use crate::array::unzipped;
use crate::{Naming, table};

/// Headings that mark the labels, in any letter case.
pub(super) const LABEL_NAMES: [&str; 6] = ["label", "class", "target", "labels", "category", "y"];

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
            cells: record.iter().map(|cell| cell.trim().to_owned()).collect(),
        };
        // Valid text in flexible records cannot fail to parse.
        let rows = builder.from_reader(text.as_bytes()).into_records().flatten().map(row);
        Self { rows: rows.filter(|row| row.cells.iter().any(|cell| !cell.is_empty())).collect() }
    }

    /// The column `named`, or else one headed like labels, or else the only one beside the `key`.
    pub fn label_column(header: Option<&Row>, rows: &[Row], key: Option<usize>, named: Option<&str>) -> Result<usize> {
        let headings = header.map_or(&[][..], |header| &header.cells);
        let headed = |name: &str| {
            (0..headings.len()).find(|&column| Some(column) != key && headings[column].eq_ignore_ascii_case(name))
        };
        if let Some(name) = named {
            return headed(name)
                .ok_or_else(|| Error::Data(format!("there is no column '{name}' among [{}]", listed(headings))));
        }
        let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(1);
        let is_used = |&column: &usize| Some(column) != key && rows.iter().any(|row| !row.cell(column).is_empty());
        match (LABEL_NAMES.into_iter().find_map(headed), &(0..width).filter(is_used).collect::<Vec<_>>()[..]) {
            (Some(column), _) | (None, &[column]) => Ok(column),
            (None, []) => Err(Error::Data("it holds no labels".into())),
            _ => Err(Error::Data(
                "several columns could be the labels: head one 'label', or name it with --target".into(),
            )),
        }
    }
}
