//! A PLINK-style file of phenotypes or covariates: FID, IID and then values, with or without a header.

use std::path::Path;

use nuclet::data::table::{Column, SampleId};
use nuclet::{Error, Result, Table};

use super::delimited::{self, Dialect};
use super::grid::{self, Row};
use super::header::Header;
use super::ids::{self, ID_HEADINGS, is_heading};
use super::{ending, values};
use crate::Naming;

/// Further ids, which some of PLINK's files have before their values.
const OTHER_IDS: [&str; 3] = ["SID", "PAT", "MAT"];

pub(super) struct SampleFile<'a> {
    pub path: &'a Path,
    ids: Vec<SampleId>,
    /// Without the ids. It has at least one column.
    pub values: Table,
}

impl<'a> SampleFile<'a> {
    /// Without a header, the values are named `stem` and their number, as in PLINK 2.
    pub fn read(path: &'a Path, stem: &str) -> Result<Self> {
        let table = match ending(path).as_deref() {
            Some("xlsx" | "xlsm" | "xls" | "ods" | "parquet" | "pq") => super::read(path)?,
            Some("fam") => {
                let remedy = "a .fam has parents after its ids: keep only FID, IID and the values, as with awk '{print $1, $2, $6}'";
                return Err(Error::Data(remedy.into())).naming(path);
            }
            _ => delimited::rows(path, Dialect::Plink)
                .and_then(|(rows, _)| Ok(grid::columns(rows, |sample| header(sample, stem), Default::default())?.0))
                .and_then(Table::new)
                .naming(path)?,
        };
        let ids = ids::distinct(&table).naming(path)?;
        // An unnamed column is a data frame's index.
        let is_value =
            |name: &String| !(name.is_empty() || is_heading(name, &ID_HEADINGS) || is_heading(name, &OTHER_IDS));
        let are_values: Vec<bool> = table.names().iter().map(is_value).collect();
        if !are_values.contains(&true) {
            return Err(no_values()).naming(path);
        }
        let values = table.retain(|column| are_values[column])?;
        for (name, column) in values.names().iter().zip(values.columns()) {
            values::check_numbers(name, column).naming(path)?;
        }
        Ok(Self { path, ids, values })
    }

    /// The row of each of the `people` in the file at `source`. Fails if none has one.
    pub fn rows_of(&self, people: &[SampleId], source: &Path) -> Result<Vec<Option<usize>>> {
        let rows = ids::matched(people, &self.ids).naming(self.path)?;
        if let (Some(person), Some(listed)) = (people.first(), self.ids.first())
            && rows.iter().all(Option::is_none)
        {
            return Err(Error::Data(format!(
                "none of its ids, such as '{listed}', is among those of {}, such as '{person}': write the same FID and \
                 IID in both, or head a lone column of ids IID",
                source.display()
            )))
            .naming(self.path);
        }
        Ok(rows)
    }

    /// One column's name, and its cells in `rows` as a phenotype.
    pub fn phenotype(&self, position: usize, rows: &[usize]) -> (String, Column) {
        // Judged on the whole file, since the people at hand may all be controls.
        let column = &self.values.columns()[position];
        self.column(position, rows, values::is_status(column) && values::has_cases(column))
    }

    /// Each column's name, and its cells in `rows` as a covariate.
    pub fn covariates(&self, rows: &[usize]) -> Vec<(String, Column)> {
        (0..self.values.names().len()).map(|position| self.column(position, rows, false)).collect()
    }

    fn column(&self, position: usize, rows: &[usize], zero_is_missing: bool) -> (String, Column) {
        let cells = self.values.columns()[position].select(rows);
        (self.values.names()[position].clone(), values::blanked(&cells, zero_is_missing))
    }
}

fn header(sample: &[Row], stem: &str) -> Result<Header> {
    Header::with_ids(sample).unwrap_or_else(|| {
        let width = |row: &Row| (0..row.cells.len()).rfind(|&column| !row.cell(column).is_empty());
        let last =
            sample.iter().filter_map(width).max().filter(|&last| last >= ID_HEADINGS.len()).ok_or_else(no_values)?;
        let values = (1..last).map(|number| format!("{stem}{number}"));
        Ok(Header { names: ID_HEADINGS.into_iter().map(str::to_owned).chain(values).collect(), rows: 0 })
    })
}

fn no_values() -> Error {
    Error::Data("it holds no values: each line needs FID, IID and a value, or a header that starts with IID".into())
}
