//! NumPy's NPY files, and NPZ archives of them.

use std::io::{Read, Seek};

use npyz::{DType, NpyHeader, Order};
use nuclet::{Error, Result};
use zip::ZipArchive;

use super::file::{damaged, read_values};
use super::{Array, ArrayFile};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit, which keeps a wrong length from being allocated.
const LONGEST_HEADER: usize = 10_000;

pub(super) fn read(mut reader: impl Read) -> Result<Array<'static>> {
    let mut start = [0; 12];
    reader.read_exact(&mut start).map_err(damaged)?;
    let length = &start[8..if start[6] == 1 { 10 } else { 12 }];
    let length = length.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte));
    if !start.starts_with(MAGIC) || length > LONGEST_HEADER {
        return Err(Error::Data("not an NPY file of plain values".into()));
    }
    let mut reader = start.chain(reader);
    let header = NpyHeader::from_reader(&mut reader).map_err(damaged)?;
    let DType::Plain(element) = header.dtype() else {
        return Err(Error::Data("structured arrays cannot be read: save plain numbers".into()));
    };
    let shape: Vec<usize> = header.shape().iter().map(|&extent| extent as usize).collect();
    read_values(reader, element.to_string().parse()?, &shape, header.order() == Order::Fortran)
}

/// Reads `x`, or the only array, with `y` and `groups` if they are there.
pub(super) fn read_archive(reader: impl Read + Seek) -> Result<ArrayFile> {
    let unreadable = |error| Error::Data(format!("not an NPZ file, or one that is cut short: {error}"));
    let mut archive = ZipArchive::new(reader).map_err(unreadable)?;
    let name = |name: &[u8]| String::from_utf8_lossy(name).trim_end_matches(".npy").to_owned();
    let names: Vec<String> = archive.file_names_raw().map(name).collect();
    let find = |wanted: &str| names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
    let mut member = |index: usize| {
        let member = archive.by_index(index).map_err(unreadable)?;
        read(member).map_err(|error| Error::Data(format!("array '{}': {error}", names[index])))
    };
    let x = find("x").or((names.len() == 1).then_some(0)).ok_or_else(|| {
        let names = names.join(", ");
        Error::Data(format!(
            "there is no array 'x' among [{names}]: save it as numpy.savez(path, x=examples, y=labels)"
        ))
    })?;
    Ok(ArrayFile {
        x: member(x)?,
        y: find("y").filter(|&y| y != x).map(&mut member).transpose()?,
        groups: find("groups").filter(|&groups| groups != x).map(&mut member).transpose()?,
    })
}
