//! The TIFF files that the `image` crate declines: palettes, YCbCr, grey with alpha, and grey of 2, 4, 32 or 64 bits.
//! Microscopes and ImageJ write these.

use std::io::Cursor;

use ::tiff::decoder::{Decoder, DecodingResult};
use ::tiff::{ColorType, tags::Tag};
use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer};

use super::check_pixels;
use super::jpeg::to_rgb;

/// A directory entry that says "photometric interpretation: palette", and the place of its value, in each byte order.
const PALETTE_ENTRIES: [([u8; 10], usize); 2] =
    [([6, 1, 3, 0, 1, 0, 0, 0, 3, 0], 8), ([1, 6, 0, 3, 0, 0, 0, 1, 0, 3], 9)];

/// `None` unless the file is whole and of one of these kinds.
pub(super) fn decode(bytes: &[u8]) -> Option<(DynamicImage, Orientation)> {
    // The decoder refuses a palette's indices, but reads them once they are declared to be grey.
    let mut bytes = bytes.to_vec();
    let directory = Decoder::new(Cursor::new(&bytes)).ok()?.ifd_pointer()?.0 as usize;
    let (entry, value) = PALETTE_ENTRIES[usize::from(bytes[0] == b'M')];
    let palette_entry = bytes
        .get_mut(directory + 2..)?
        .as_chunks_mut::<12>()
        .0
        .iter_mut()
        .take(64)
        .find(|found| found.starts_with(&entry));
    let has_palette = palette_entry.map(|found| found[value] = 1).is_some();

    let mut decoder = Decoder::new(Cursor::new(&bytes)).ok()?;
    let (width, height) = decoder.dimensions().ok()?;
    check_pixels(width as usize, height as usize).ok()?;
    let orientation = decoder.get_tag_unsigned(Tag::Orientation).ok().and_then(Orientation::from_exif);
    let grey = |values: &mut dyn Iterator<Item = f32>| {
        ImageBuffer::from_vec(width, height, values.flat_map(|value| [value; 3]).collect())
            .map(DynamicImage::ImageRgb32F)
    };
    let image = match (decoder.colortype().ok()?, decoder.read_image().ok()?) {
        (ColorType::Gray(bits @ (1 | 2 | 4 | 8)), DecodingResult::U8(packed)) => {
            let (levels, bits, width) = (1 << bits, usize::from(bits), width as usize);
            let unpack = |row: &[u8], bit: usize| (usize::from(row[bit / 8]) >> (8 - bits - bit % 8)) % levels;
            let rows = packed.chunks_exact((width * bits).div_ceil(8).max(1));
            let indices = rows.flat_map(|row| (0..width).map(move |column| unpack(row, column * bits)));
            if has_palette {
                let palette = decoder.get_tag_u16_vec(Tag::ColorMap).ok().filter(|map| map.len() >= 3 * levels)?;
                let colour =
                    |index: usize| [0, 1, 2].map(|channel| (palette[channel * palette.len() / 3 + index] >> 8) as u8);
                ImageBuffer::from_vec(width as u32, height, indices.flat_map(colour).collect())
                    .map(DynamicImage::ImageRgb8)
            } else {
                grey(&mut indices.map(|index| index as f32 / (levels - 1) as f32))
            }
        }
        (ColorType::Multiband { bit_depth: 8, num_samples: 2 }, DecodingResult::U8(samples)) => {
            ImageBuffer::from_vec(width, height, samples).map(DynamicImage::ImageLumaA8)
        }
        (ColorType::YCbCr(8), DecodingResult::U8(samples)) => {
            let rgb = |pixel: &[u8; 3]| to_rgb(pixel.map(f32::from));
            ImageBuffer::from_vec(width, height, samples.as_chunks().0.iter().flat_map(rgb).collect())
                .map(DynamicImage::ImageRgb8)
        }
        (ColorType::Gray(_), DecodingResult::F32(values)) => grey(&mut values.into_iter()),
        (ColorType::Gray(_), DecodingResult::F64(values)) => grey(&mut values.into_iter().map(|value| value as f32)),
        (ColorType::Gray(_), DecodingResult::U32(values)) => grey(&mut values.into_iter().map(|value| value as f32)),
        (ColorType::Gray(_), DecodingResult::I32(values)) => grey(&mut values.into_iter().map(|value| value as f32)),
        (ColorType::Gray(_), DecodingResult::I16(values)) => grey(&mut values.into_iter().map(f32::from)),
        _ => None,
    };
    Some((image?, orientation.unwrap_or(Orientation::NoTransforms)))
}
