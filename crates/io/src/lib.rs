//! Reads pictures, arrays, fonts and tables for nuclet, and writes its predictions.
//!
//! [`Data`] opens labelled examples of any kind, and [`predict::write_csv`] streams predictions on files.

pub mod array;
pub mod data;
pub mod font;
pub mod picture;
pub mod predict;
pub mod table;

use std::path::Path;

pub use data::{ArrayOptions, Data, DataOptions, Examples, Purpose};
use nuclet::{Error, Result};

/// Puts a file's name before a message on its content.
pub(crate) trait Naming {
    fn naming(self, path: &Path) -> Self;
}

impl<T> Naming for Result<T> {
    fn naming(self, path: &Path) -> Self {
        self.map_err(|error| match error {
            Error::Data(message) => Error::Data(format!("{}: {message}", path.display())),
            other => other,
        })
    }
}
