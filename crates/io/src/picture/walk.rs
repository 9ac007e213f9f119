//! Listing the files under a folder in sorted order, without the litter that tools leave there.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use nuclet::{Error, Result};

/// Skipped, as is every name that starts with a dot.
const LITTER: [&str; 6] = ["__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "Thumbs.db", "desktop.ini"];

/// The files under a folder, at any depth. Only the names in the folders being visited are held.
pub struct Walk {
    open: Vec<Folder>,
}

struct Folder {
    path: PathBuf,
    /// With links resolved, to notice one that leads back up.
    real: PathBuf,
    /// Each name and whether it is a folder, last first.
    entries: Vec<(Box<OsStr>, bool)>,
}

impl Walk {
    pub fn new(folder: &Path) -> Result<Self> {
        Ok(Self { open: vec![Folder::read(folder).map_err(Error::io(folder))?] })
    }
}

impl Iterator for Walk {
    type Item = Result<PathBuf>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let folder = self.open.last_mut()?;
            let Some((name, is_folder)) = folder.entries.pop() else {
                self.open.pop();
                continue;
            };
            let path = folder.path.join(&*name);
            if !is_folder {
                return Some(Ok(path));
            }
            match Folder::read(&path) {
                Ok(inner) if self.open.iter().any(|outer| outer.real == inner.real) => {}
                Ok(inner) => self.open.push(inner),
                Err(cause) => return Some(Err(Error::Io { path, cause })),
            }
        }
    }
}

impl Folder {
    fn read(path: &Path) -> std::io::Result<Self> {
        let mut entries = Vec::new();
        for entry in path.read_dir()? {
            let entry = entry?;
            let (name, mut kind) = (entry.file_name(), entry.file_type()?);
            if kind.is_symlink() {
                // A broken link stays in the list, to be reported as unreadable.
                kind = entry.path().metadata().map_or(kind, |target| target.file_type());
            }
            let hidden = name.as_encoded_bytes().starts_with(b".");
            let is_litter = hidden || LITTER.iter().any(|litter| name.eq_ignore_ascii_case(litter));
            if !is_litter && (kind.is_file() || kind.is_dir() || kind.is_symlink()) {
                entries.push((name.into_boxed_os_str(), kind.is_dir()));
            }
        }
        entries.sort_unstable_by(|a, b| b.cmp(a));
        Ok(Self { path: path.to_owned(), real: path.canonicalize()?, entries })
    }
}
