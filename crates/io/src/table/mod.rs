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
pub use join::{SampleFiles, read_inputs, read_labelled};
use nuclet::data::table::SampleId;
pub use nuclet::data::table::Task;
use nuclet::{Error, Result, Table};
pub use roles::{Labelled, Roles, split};

use crate::Naming;

type Reader = fn(&Path) -> Result<Table>;

/// Whether the file's name says that it is a table.
pub fn is_table(path: &Path) -> bool {
    reader(path).is_some() && !path.is_dir()
}

/// Reads a whole table; a file of an unknown kind is read as delimited text. Errors name the file.
pub fn read(path: &Path) -> Result<Table> {
    reader(path).unwrap_or(delimited::read)(path).naming(path)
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

fn reader(path: &Path) -> Option<Reader> {
    Some(match ending(path)?.as_str() {
        "csv" | "tsv" | "txt" | "tab" => delimited::read,
        "xlsx" | "xlsm" => spreadsheet::read,
        "xls" | "ods" => |_| Err(Error::Data("this kind of spreadsheet is not read: save it as .xlsx or CSV".into())),
        "parquet" | "pq" => parquet::read,
        other => return genotypes::reader(other),
    })
}
