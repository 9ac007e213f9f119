//! What can go wrong, sorted by who can mend it.

use std::path::{Path, PathBuf};

/// A failure whose message names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options are wrong, or do not suit the model.
    #[error("{0}")]
    Options(String),
    /// The data is malformed, past a limit, or does not suit the model.
    #[error("{0}")]
    Data(String),
    /// A model file is damaged, foreign or from a later release.
    #[error("{0}")]
    ModelFile(String),
    /// This kind of model cannot do what was asked.
    #[error("{0}")]
    Unsupported(String),
    /// The operating system refused to read or write a file.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    /// [`Progress::cancelled`](crate::Progress::cancelled) asked for a stop.
    #[error("interrupted")]
    Cancelled,
}

impl Error {
    /// For `map_err`: names the file that an operation failed on.
    pub fn io(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
