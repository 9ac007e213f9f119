//! Telling array files apart by their content.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use nuclet::{Error, Result};

use super::{Array, Element, amat, checked_bytes, idx, npy};
use crate::Naming;

/// The examples of a file, with their labels and groups if it has them.
#[derive(Debug)]
pub struct ArrayFile {
    pub x: Array<'static>,
    pub y: Option<Array<'static>>,
    pub groups: Option<Array<'static>>,
}

impl From<Array<'static>> for ArrayFile {
    fn from(x: Array<'static>) -> Self {
        Self { x, y: None, groups: None }
    }
}

enum Format {
    Npz,
    Npy,
    Idx,
    Amat,
}

impl ArrayFile {
    /// Reads NPZ, or NPY, IDX or `.amat`, which may be gzipped.
    pub fn read(path: &Path) -> Result<Self> {
        let mut reader = unzipped(path).map_err(Error::io(path))?;
        match format(path, reader.fill_buf().map_err(damaged).naming(path)?) {
            Some(Format::Npz) => npy::read_archive(BufReader::new(File::open(path).map_err(Error::io(path))?)),
            Some(Format::Npy) => npy::read(reader).map(Self::from),
            Some(Format::Idx) => idx::read(reader).map(Self::from),
            Some(Format::Amat) => amat::read(reader),
            None => Err(Error::Data("not an NPY, NPZ, IDX or .amat file".into())),
        }
        .naming(path)
    }
}

/// Whether the file's first bytes, or else its name, say that it is for [`ArrayFile::read`].
pub fn is_array_file(path: &Path) -> bool {
    let mut start = Vec::new();
    // A file that cannot be read is judged by its name, and its reader reports the cause.
    let _ = unzipped(path).and_then(|reader| reader.take(8).read_to_end(&mut start));
    format(path, &start).is_some()
}

fn format(path: &Path, start: &[u8]) -> Option<Format> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let ends = |ending: &str| name.trim_end_matches(".gz").ends_with(ending);
    match start {
        _ if start.starts_with(npy::MAGIC) => Some(Format::Npy),
        [0, 0, 8..=14, 1..=4, ..] => Some(Format::Idx),
        _ if ends(".npz") || (ends(".npy") && start.starts_with(b"PK")) => Some(Format::Npz),
        _ if ends(".npy") => Some(Format::Npy),
        _ if ends("-ubyte") || ends(".idx") => Some(Format::Idx),
        _ => ends(".amat").then_some(Format::Amat),
    }
}

/// Opens a file that may be gzipped.
pub(crate) fn unzipped(path: &Path) -> std::io::Result<Box<dyn BufRead>> {
    let mut file = BufReader::new(File::open(path)?);
    let gzipped = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    Ok(if gzipped { Box::new(BufReader::new(MultiGzDecoder::new(file))) } else { Box::new(file) })
}

/// Reads the values behind a header. Memory grows with what is there, whatever the header claims.
pub(super) fn read_values(
    reader: impl Read,
    element: Element,
    shape: &[usize],
    fortran: bool,
) -> Result<Array<'static>> {
    let expected = checked_bytes(element, shape)?;
    let mut bytes = Vec::new();
    // Asking for one more byte finds surplus data, and makes a decompressor verify its checksum.
    reader.take(expected as u64 + 1).read_to_end(&mut bytes).map_err(damaged)?;
    Array::new(element, shape, fortran, bytes)
}

pub(super) fn damaged(error: std::io::Error) -> Error {
    Error::Data(match error.kind() {
        std::io::ErrorKind::UnexpectedEof => "the file is cut short".into(),
        std::io::ErrorKind::OutOfMemory => "there is not enough memory to hold it".into(),
        _ => format!("the file is damaged or cut short: {error}"),
    })
}
