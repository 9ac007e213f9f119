//! Picture files as a set, each decoded when it is asked for.

use std::path::{Path, PathBuf};

use nuclet::{Error, Picture, PictureSource, Progress, Result};

use super::{Walk, is_picture_file, read_reduced};

/// What a large JPEG's shorter side must keep to be read at an eighth: more than any model takes in, with room for
/// those that find an object and crop it.
const LEAST_SIDE: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct PictureFiles {
    pub paths: Vec<PathBuf>,
}

impl PictureFiles {
    /// The pictures under a folder in sorted order, or a single file. Other files are skipped and counted.
    pub fn find(path: &Path, progress: &dyn Progress) -> Result<Self> {
        if !path.metadata().map_err(Error::io(path))?.is_dir() {
            return Ok(Self { paths: vec![path.to_owned()] });
        }
        let files: Vec<PathBuf> = Walk::new(path)?.collect::<Result<_>>()?;
        let (paths, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_picture_file(file));
        if paths.is_empty() {
            return Err(Self::none_in(path));
        }
        if let Some(first) = others.first() {
            progress.warn(&format!("files skipped as not pictures: {}, such as {}", others.len(), first.display()));
        }
        Ok(Self { paths })
    }

    pub(crate) fn none_in(folder: &Path) -> Error {
        Error::Data(format!("{}: the folder is empty or holds no pictures", folder.display()))
    }
}

impl PictureSource for PictureFiles {
    fn len(&self) -> usize {
        self.paths.len()
    }

    fn get(&self, index: usize) -> Result<Picture<'_>> {
        read_reduced(&self.paths[index], LEAST_SIDE)
    }

    fn name(&self, index: usize) -> String {
        self.paths[index].display().to_string()
    }
}
