//! An array as a set of pictures.

use std::borrow::Cow;

use nuclet::data::{Levels, Samples, ValueRange};
use nuclet::{Error, Picture, PictureSource, Result};
use nuclet_kernels::vectorised;

use super::element::Kind;
use super::layout::Layout;
use super::{Array, Shape};
use crate::picture::{check_pixels, flatten};

/// The pictures of an array, converted as they are asked for.
#[derive(Clone, Debug)]
pub struct ArrayPictures<'a> {
    array: Array<'a>,
    layout: Layout,
    /// `None` for ordinary bytes.
    range: Option<ValueRange>,
}

impl<'a> Array<'a> {
    /// Reads the array as pictures. Flattened rows that are not square need a `shape`.
    ///
    /// Black and white are judged once for the whole array, so that its pictures keep their relative brightness.
    pub fn into_pictures(self, shape: Option<&Shape>) -> Result<ArrayPictures<'a>> {
        if self.element.is_text() {
            return Err(Error::Data("the array holds text, not pixels".into()));
        }
        let layout = self.layout(shape)?;
        check_pixels(layout.columns.extent, layout.rows.extent)?;
        let range = self.range();
        Ok(ArrayPictures { array: self, layout, range })
    }

    fn range(&self) -> Option<ValueRange> {
        // One bright byte settles it, without a pass over the whole array.
        if self.element.is_byte() && self.bytes.iter().any(|&byte| byte > 16) {
            return None;
        }
        if let Some([low, high]) = self.floats().and_then(range_unless_negative) {
            return Some(ValueRange { low: low.into(), high: high.into(), integers: false });
        }
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        self.element.numbers(&self.bytes, 0..self.bytes.len() / self.element.size, |value| {
            if value.is_finite() {
                (low, high) = (low.min(value), high.max(value));
            }
        });
        Some(ValueRange { low, high, integers: matches!(self.element.kind, Kind::Signed | Kind::Unsigned) })
    }

    /// The values, if they already lie in memory as this machine's float32.
    fn floats(&self) -> Option<&[f32]> {
        bytemuck::try_cast_slice(&self.bytes).ok().filter(|_| self.element.is_native_float())
    }
}

/// `None` also for NaN and infinity. The other floats are ordered as their bits, and comparing integers vectorises.
fn range_unless_negative(values: &[f32]) -> Option<[f32; 2]> {
    let bits = values.iter().map(|value| value.to_bits() as i32);
    let (low, high) = vectorised!(bits.fold((i32::MAX, i32::MIN), |(low, high), bits| (low.min(bits), high.max(bits))));
    (low >= 0 && high < f32::INFINITY.to_bits() as i32).then(|| [low, high].map(|bits| f32::from_bits(bits as u32)))
}

impl ArrayPictures<'_> {
    /// Swaps each picture's rows and columns.
    pub fn transposed(self) -> Self {
        Self { layout: Layout { rows: self.layout.columns, columns: self.layout.rows, ..self.layout }, ..self }
    }
}

impl PictureSource for ArrayPictures<'_> {
    fn len(&self) -> usize {
        self.layout.pictures.extent
    }

    fn get(&self, index: usize) -> Result<Picture<'_>> {
        let Self { array: Array { element, bytes, .. }, layout, range } = self;
        let levels = range.map_or(Levels::BYTE, ValueRange::levels);
        let (start, size) = (index * layout.pictures.stride, layout.size());
        let samples = if range.is_none() {
            Samples::Bytes(match layout.is_packed() {
                true => Cow::Borrowed(&bytes[start..start + size]),
                false => layout.positions(index).map(|position| bytes[position]).collect(),
            })
        } else if let Some(floats) = self.array.floats().filter(|_| levels == Levels::UNIT && layout.is_packed()) {
            Samples::Floats(Cow::Borrowed(&floats[start..start + size]))
        } else {
            let mut floats = Vec::with_capacity(size);
            let keep = |value: f64| floats.push(levels.brightness(value as f32));
            match layout.is_packed() {
                true => element.numbers(bytes, start..start + size, keep),
                false => element.numbers(bytes, layout.positions(index), keep),
            }
            floats.into()
        };
        flatten(layout.columns.extent, layout.rows.extent, layout.channels.extent, samples)
            .map(|picture| picture.with_range(*range))
            .map_err(|error| Error::Data(format!("picture {index}: {error}")))
    }
}
