//! MNIST's IDX format: two zeros, a type, a number of axes, each axis's extent, then the values, all big-endian.

use std::io::Read;

use nuclet::{Error, Result};

use super::Array;
use super::file::{damaged, read_values};

pub(super) fn read(mut reader: impl Read) -> Result<Array<'static>> {
    let mut word = || {
        let mut bytes = [0; 4];
        reader.read_exact(&mut bytes).map(|()| bytes).map_err(damaged)
    };
    let (element, axes) = match word()? {
        [0, 0, 0x08, axes] => ("|u1", axes),
        [0, 0, 0x09, axes] => ("|i1", axes),
        [0, 0, 0x0b, axes] => (">i2", axes),
        [0, 0, 0x0c, axes] => (">i4", axes),
        [0, 0, 0x0d, axes] => (">f4", axes),
        [0, 0, 0x0e, axes] => (">f8", axes),
        _ => return Err(Error::Data("not an IDX file".into())),
    };
    let shape: Vec<usize> = (0..axes).map(|_| Ok(u32::from_be_bytes(word()?) as usize)).collect::<Result<_>>()?;
    read_values(reader, element.parse()?, &shape, false)
}
