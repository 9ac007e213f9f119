//! Table files: delimited text, spreadsheets, Parquet and genotypes. `docs/tables.md` and `docs/genetics.md` state how
//! each is read.

mod delimited;
mod genotypes;
mod grid;
mod header;
mod ids;
mod join;
mod notation;
mod parquet;
mod roles;
mod sample_file;
mod spreadsheet;
mod values;

use std::path::Path;

pub use genotypes::companions;
use grid::Reading;
pub use join::{SampleFiles, read_inputs, read_labelled};
use notation::Hints;
use nuclet::data::table::SampleId;
pub use nuclet::data::table::Task;
use nuclet::tables::TableModel;
use nuclet::{Error, Result, Table};
pub use roles::{Labelled, Roles, split};

use crate::Naming;

type Reader = fn(&Path) -> Result<Table>;

enum Format {
    /// Rows of cells, whose text has to be interpreted.
    Grid(fn(&Path, Reading) -> Result<Table>),
    Typed(Reader),
}

/// Whether the file's name says that it is a table.
pub fn is_table(path: &Path) -> bool {
    format(path).is_some() && !path.is_dir()
}

/// Reads a whole table; a file of an unknown kind is read as delimited text. Errors name the file.
pub fn read(path: &Path) -> Result<Table> {
    read_for(path, None)
}

/// As [`read`]. For a `model`, numbers follow its training file where they show no notation, and empty rows stay.
pub fn read_for(path: &Path, model: Option<&TableModel>) -> Result<Table> {
    let hints = Hints { trained_on_commas: model.is_some_and(TableModel::has_decimal_comma), delimiter: None };
    match format(path).unwrap_or(Format::Grid(delimited::read)) {
        Format::Grid(read) => read(path, Reading { hints, keeps_gaps: model.is_some() }),
        Format::Typed(read) => read(path),
    }
    .naming(path)
}

/// Whose each row is, in a genotype file or in a table with an `IID` column.
pub fn sample_ids(path: &Path) -> Result<Vec<SampleId>> {
    ids::of_table(&read(path)?).naming(path)
}

/// Whether the file's name says that it holds genotypes, whose table has [sample ids](Table::sample_ids).
pub fn is_genotypes(path: &Path) -> bool {
    ending(path).is_some_and(|ending| genotypes::reader(&ending).is_some()) && !path.is_dir()
}

/// In lower case, and without that of gzip or bgzip.
fn ending(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let plain = name.strip_suffix(".gz").or(name.strip_suffix(".bgz")).unwrap_or(&name);
    Some(plain.rsplit_once('.')?.1.to_owned())
}

fn format(path: &Path) -> Option<Format> {
    Some(match ending(path)?.as_str() {
        "csv" | "tsv" | "txt" | "tab" => Format::Grid(delimited::read),
        "xlsx" | "xlsm" => Format::Grid(spreadsheet::read),
        "xls" | "ods" => {
            Format::Typed(|_| Err(Error::Data("this kind of spreadsheet is not read: save it as .xlsx or CSV".into())))
        }
        "parquet" | "pq" => Format::Typed(parquet::read),
        other => Format::Typed(genotypes::reader(other)?),
    })
}
