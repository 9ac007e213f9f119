//! The TIFF files that the `image` crate declines: palettes, YCbCr, grey with extra samples, grey of 2, 4, 32 or 64
//! bits, and faxes. Microscopes, ImageJ and fax machines write these.

mod fax;

use std::io::{Cursor, Read, Seek};

use ::tiff::decoder::{Decoder, DecodingResult};
use ::tiff::{ColorType, tags::Tag};
pub(super) use fax::in_usual_bit_order;
use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer};

use super::check_pixels;
use super::jpeg::to_rgb;

const BLACK_IS_ZERO: u8 = 1;
const PALETTE: u16 = 3;

/// Declares a palette's indices to be grey, since the decoder refuses them otherwise. Returns whether there is a palette.
fn disguise_palette(bytes: &mut [u8]) -> Option<bool> {
    let mut decoder = Decoder::new(Cursor::new(&*bytes)).ok()?;
    if decoder.get_tag_unsigned(Tag::PhotometricInterpretation).ok() != Some(PALETTE) {
        return Some(false);
    }
    let (directory, tag) = (decoder.ifd_pointer()?.0 as usize, Tag::PhotometricInterpretation.to_u16());
    let (tag, low_byte) = if bytes[0] == b'M' { (tag.to_be_bytes(), 1) } else { (tag.to_le_bytes(), 0) };
    // In bytes: the count of entries, an entry, and the place of its value. BigTIFF's are wider.
    let [count, entry, value] = if bytes[2..4].contains(&b'+') { [8, 20, 12] } else { [2, 12, 8] };
    let mut entries = bytes.get_mut(directory + count..)?.chunks_exact_mut(entry);
    entries.find(|entry| entry.starts_with(&tag))?[value + low_byte] = BLACK_IS_ZERO;
    Some(true)
}

/// `None` unless the file is whole and of one of these kinds.
pub(super) fn decode(bytes: &[u8]) -> Option<(DynamicImage, Orientation)> {
    let mut bytes = bytes.to_vec();
    let has_palette = disguise_palette(&mut bytes)?;
    let mut decoder = Decoder::new(Cursor::new(&bytes)).ok()?;
    let (width, height) = decoder.dimensions().ok()?;
    check_pixels(width as usize, height as usize).ok()?;
    let orientation = decoder.get_tag_unsigned(Tag::Orientation).ok().and_then(Orientation::from_exif);
    let orientation = orientation.unwrap_or(Orientation::NoTransforms);
    let grey = |values: &mut dyn Iterator<Item = f32>| {
        ImageBuffer::from_vec(width, height, values.flat_map(|value| [value; 3]).collect())
            .map(DynamicImage::ImageRgb32F)
    };
    if let Some(page) = fax::group_3(&mut decoder, &bytes) {
        return Some((page.into(), orientation));
    }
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
        (ColorType::Multiband { bit_depth: 8, num_samples }, DecodingResult::U8(samples)) => {
            ImageBuffer::from_vec(width, height, grey_and_alpha(&mut decoder, &samples, num_samples, u8::MAX)?)
                .map(DynamicImage::ImageLumaA8)
        }
        (ColorType::Multiband { bit_depth: 16, num_samples }, DecodingResult::U16(samples)) => {
            ImageBuffer::from_vec(width, height, grey_and_alpha(&mut decoder, &samples, num_samples, u16::MAX)?)
                .map(DynamicImage::ImageLumaA16)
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
    Some((image?, orientation))
}

/// The grey of each pixel, and its first extra sample if that is declared to be alpha.
fn grey_and_alpha<T: Copy>(
    decoder: &mut Decoder<impl Read + Seek>,
    samples: &[T],
    count: u16,
    opaque: T,
) -> Option<Vec<T>> {
    let has_alpha = matches!(decoder.get_tag_u16_vec(Tag::ExtraSamples).ok().as_deref(), Some([1 | 2, ..]));
    // Of separate planes only the first has been read.
    let is_planar = decoder.get_tag_unsigned::<u16>(Tag::PlanarConfiguration).ok() == Some(2);
    let pixels = samples.chunks_exact(if is_planar { 1 } else { count.max(1).into() });
    let pair = |pixel: &[T]| Some([pixel[0], if has_alpha { *pixel.get(1)? } else { opaque }]);
    Some(pixels.map(pair).collect::<Option<Vec<_>>>()?.into_flattened())
}
