//! Table files: delimited text, spreadsheets, Parquet and PLINK.

mod roles;

use std::path::Path;

use nuclet::data::table::ColumnBuilder;
pub use nuclet::data::table::Task;
use nuclet::{Error, Result, Table};
pub use roles::{Labelled, Roles, split};

/// Whether the file's name says that it is a table.
pub fn is_table(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let extension = name.trim_end_matches(".gz").rsplit('.').next().unwrap_or_default();
    ["csv", "tsv", "txt", "tab", "xlsx", "parquet", "bed"].contains(&extension) && !path.is_dir()
}

/// Reads a whole table. Errors name the file.
pub fn read(path: &Path) -> Result<Table> {
    let failed = |error: csv::Error| Error::Data(format!("{}: {error}", path.display()));
    let mut reader = csv::Reader::from_path(path).map_err(failed)?;
    let names = reader.headers().map_err(failed)?.clone();
    let mut builders: Vec<_> = names.iter().map(|_| ColumnBuilder::default()).collect();
    for record in reader.records() {
        builders.iter_mut().zip(&record.map_err(failed)?).for_each(|(builder, text)| builder.push_text(text));
    }
    Table::new(names.iter().zip(builders.into_iter().map(ColumnBuilder::finish)))
}
