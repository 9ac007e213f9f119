//! Writing a file whole or not at all, and never over a file of another kind.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::Path;
use std::time::Duration;

use crate::{Error, Result};

/// The ends of a temporary file's name.
const PREFIX: &str = ".nuclet-";
const SUFFIX: &str = ".partial";
/// A temporary file that is still empty may be about to be locked, until it is this old.
const UNLOCKED: Duration = Duration::from_secs(60);

/// The kinds of file that nuclet writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileKind {
    Model,
    Onnx,
    Report,
    Png,
    Scan,
}

impl FileKind {
    /// Whether the file at `path` starts as one of this kind does.
    pub fn is_at(self, path: &Path) -> bool {
        let mut start = Vec::new();
        let has = |start: &[u8], part: &str| start.windows(part.len()).any(|window| window == part.as_bytes());
        File::open(path).and_then(|file| file.take(512).read_to_end(&mut start)).is_ok()
            && match self {
                Self::Model => start.starts_with(super::file::MAGIC),
                // The first fields are the version and the producer.
                Self::Onnx => matches!(&start[..], [8, _, rest @ ..] if rest.starts_with(b"\x12\x06nuclet")),
                Self::Report => start.starts_with(b"<!DOCTYPE html>") && has(&start, " · nuclet</title>"),
                Self::Png => start.starts_with(b"\x89PNG"),
                Self::Scan => start.starts_with(br#"{"part":"#),
            }
    }

    /// Fails with [`ErrorKind::AlreadyExists`] if writing to `path` would destroy a file of another kind.
    pub fn check_replaceable(self, path: &Path) -> Result<()> {
        if !path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) || self.is_at(path) {
            return Ok(());
        }
        let name = match self {
            Self::Model => "a nuclet model",
            Self::Onnx => "an ONNX export of nuclet's",
            Self::Report => "a nuclet report",
            Self::Png => "a PNG picture",
            Self::Scan => "a scan of pairs",
        };
        let cause =
            format!("this file is not {name}, so it is kept: choose another path, remove it, or force the writing");
        Err(Error::io(path)(std::io::Error::new(ErrorKind::AlreadyExists, cause)))
    }
}

/// Writes a whole file or nothing: a full disk or a kill leaves an earlier file as it was.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        // A link keeps pointing at its file, which is replaced.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut file = temporary_beside(&path)?;
        // The lock tells other writers that this one lives. Where there are no locks, they remove nothing.
        let _ = file.as_file().lock();
        if let Ok(earlier) = path.metadata() {
            file.as_file().set_permissions(earlier.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::io(path))
}

/// Finds out before long work whether [`write_atomically`] could write here.
pub fn check_writable(path: &Path) -> Result<()> {
    temporary_beside(path).map(drop).map_err(Error::io(path))
}

fn temporary_beside(path: &Path) -> std::io::Result<tempfile::NamedTempFile> {
    let refuse = |cause: &str| Err(std::io::Error::other(format!("cannot be written: {cause}")));
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    match path.metadata() {
        Ok(earlier) if earlier.is_dir() => return refuse("it is a folder"),
        Ok(earlier) if !earlier.is_file() => return refuse("it is not an ordinary file"),
        Ok(earlier) if earlier.permissions().readonly() => return refuse("it is read-only"),
        _ if path.as_os_str().is_empty() || path.to_string_lossy().ends_with(std::path::is_separator) => {
            return refuse("it does not name a file");
        }
        _ if !folder.is_dir() => return refuse("its folder does not exist"),
        _ => {}
    }
    remove_abandoned(folder);
    let mut builder = tempfile::Builder::new();
    // The default of 0600 would hide the model from a service's account; the umask still applies.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder.prefix(PREFIX).suffix(SUFFIX).tempfile_in(folder).or_else(|error| refuse(&error.kind().to_string()))
}

/// Removes the temporary files of writers that were killed. A failure here is no reason not to write.
fn remove_abandoned(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX));
        let was_locked = |file: std::fs::Metadata| {
            let age = file.modified().ok().and_then(|time| time.elapsed().ok());
            file.is_file() && (file.len() > 0 || age > Some(UNLOCKED))
        };
        if is_ours
            && entry.metadata().is_ok_and(was_locked)
            && File::open(entry.path()).is_ok_and(|file| file.try_lock_shared().is_ok())
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
