//! JPEG files, in full or at an eighth of their size.

mod header;
mod huffman;
mod means;

use header::Header;
use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer};
use nuclet::{Error, Result};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::check_pixels;
use super::format::not_read;

const END_MARKER: [u8; 2] = [0xff, 0xd9];

/// Decodes at an eighth of the size if the shorter side then keeps `least_side` pixels.
pub(super) fn decode(bytes: &[u8], least_side: usize) -> Result<(DynamicImage, Orientation)> {
    let damaged = |cause: &dyn std::fmt::Display| Error::Data(format!("the picture is damaged or cut short: {cause}"));
    let header = Header::read(bytes).ok_or_else(|| damaged(&"its header is not whole"))?;
    if let Some(kind) = header.unread_kind() {
        return Err(not_read(&format!("{kind} JPEG")));
    }
    let (width, height) = (header.width, header.height);
    check_pixels(width, height)?;
    // The decoder would fill the missing part with grey, and say nothing.
    if memchr::memmem::rfind(header.scan, &END_MARKER).is_none() {
        return Err(Error::Data("the picture is cut short".into()));
    }
    let orientation = header.exif.and_then(Orientation::from_exif_chunk).unwrap_or(Orientation::NoTransforms);
    let (size, samples) = match (width.min(height) / 8 >= least_side.max(1)).then(|| means::decode(&header)).flatten() {
        Some(reduced) => reduced,
        None => {
            let colours = if header.components.len() == 1 { ColorSpace::Luma } else { ColorSpace::RGB };
            let options = DecoderOptions::default().set_strict_mode(false).jpeg_set_out_colorspace(colours);
            let options = options.set_max_width(width).set_max_height(height);
            let decoded = JpegDecoder::new_with_options(ZCursor::new(bytes), options).decode();
            ([width, height], decoded.map_err(|error| damaged(&error.to_string().trim()))?)
        }
    };
    let [width, height] = size.map(|side| side as u32);
    let image = match header.components.len() {
        1 => ImageBuffer::from_vec(width, height, samples).map(DynamicImage::ImageLuma8),
        _ => ImageBuffer::from_vec(width, height, samples).map(DynamicImage::ImageRgb8),
    };
    Ok((image.ok_or_else(|| damaged(&"its pixels do not fill its size"))?, orientation))
}

/// JFIF's conversion of luma and two chromas, each from 0 to 255.
pub(super) fn to_rgb([luma, blue, red]: [f32; 3]) -> [u8; 3] {
    let (blue, red) = (blue - 128.0, red - 128.0);
    [1.402 * red, -0.344 * blue - 0.714 * red, 1.772 * blue].map(|tint| (luma + tint + 0.5) as u8)
}
