//! Table files: delimited text, spreadsheets, Parquet and PLINK. `docs/tables.md` states how each is read.

mod delimited;
mod grid;
mod header;
mod notation;
mod parquet;
mod plink;
mod roles;
mod spreadsheet;

use std::path::Path;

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

fn reader(path: &Path) -> Option<Reader> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let plain = name.strip_suffix(".gz").unwrap_or(&name);
    Some(match plain.rsplit_once('.')?.1 {
        "csv" | "tsv" | "txt" | "tab" => delimited::read,
        "xlsx" | "xlsm" => spreadsheet::read,
        "xls" | "ods" => |_| Err(Error::Data("this kind of spreadsheet is not read: save it as .xlsx or CSV".into())),
        "parquet" | "pq" => parquet::read,
        "bed" => plink::read,
        _ => return None,
    })
}
