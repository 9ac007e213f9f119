//! Decoding a picture by its content, upright and at full contrast.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use image::codecs::png::PngEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageReader};
use nuclet::data::{Samples, ValueRange, limits};
use nuclet::{Error, Picture, Result};

use super::format::format_of;
use super::{check_pixels, flatten, jpeg, tiff};
use crate::Naming;

/// The bytes of a file that are read before its format is known.
const START: usize = 8192;

/// Reads a picture file; an error names it.
pub fn read_picture(path: &Path) -> Result<Picture<'static>> {
    read_reduced(path, usize::MAX)
}

/// Like [`read_picture`], but a JPEG comes at an eighth of its size, which is several times faster, if its shorter
/// side then keeps `least_side` pixels.
pub fn read_reduced(path: &Path, least_side: usize) -> Result<Picture<'static>> {
    let read = || {
        let (mut file, mut bytes) = (File::open(path)?, Vec::with_capacity(START));
        // A foreign file may be huge, so the rest is read only behind a picture's signature.
        if (&mut file).take(START as u64).read_to_end(&mut bytes)? == START && format_of(&bytes).is_ok() {
            file.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    };
    decode_reduced(&read().map_err(Error::io(path))?, least_side).naming(path)
}

/// Decodes PNG, JPEG, BMP, TIFF, WebP, GIF or PNM. Of an animation or several pages, the first is read.
pub fn decode_picture(bytes: &[u8]) -> Result<Picture<'static>> {
    decode_reduced(bytes, usize::MAX)
}

/// See [`read_reduced`].
pub fn decode_reduced(bytes: &[u8], least_side: usize) -> Result<Picture<'static>> {
    let (mut image, orientation) = match format_of(bytes)? {
        ImageFormat::Jpeg => jpeg::decode(bytes, least_side),
        ImageFormat::Tiff => {
            let bytes = &tiff::in_usual_bit_order(bytes);
            decode_common(bytes, ImageFormat::Tiff).or_else(|error| tiff::decode(bytes).ok_or(error))
        }
        format => decode_common(bytes, format),
    }?;
    image.apply_orientation(orientation);

    let (width, height, channels) =
        (image.width() as usize, image.height() as usize, image.color().channel_count().into());
    let (samples, range) = if let Some(words) = image.as_flat_samples_u16() {
        deep(words.samples, channels, u16::MAX.into())
    } else if let Some(floats) = image.as_flat_samples_f32() {
        deep(floats.samples, channels, 1.0)
    } else {
        (image.into_bytes().into(), None)
    };
    Ok(flatten(width, height, channels, samples)?.with_range(range))
}

fn decode_common(bytes: &[u8], format: ImageFormat) -> Result<(DynamicImage, Orientation)> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut allowed = image::Limits::default();
    allowed.max_alloc = Some(16 * limits::PIXELS as u64);
    reader.limits(allowed);
    let mut decoder = reader.into_decoder().map_err(undecodable)?;
    let (width, height) = decoder.dimensions();
    check_pixels(width as usize, height as usize)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok((DynamicImage::from_decoder(decoder).map_err(undecodable)?, orientation))
}

fn undecodable(error: ImageError) -> Error {
    Error::Data(match error {
        ImageError::Unsupported(cause) => format!("{cause}: save the picture as PNG"),
        ImageError::Limits(_) => format!("the picture is past the limit of {} pixels", limits::PIXELS),
        cause => format!("the picture is damaged or cut short: {}", cause.to_string().trim()),
    })
}

/// Scales samples of more than 8 bits by the bits that they use; alpha keeps its full scale.
fn deep<T: Copy + Into<f32>>(samples: &[T], channels: usize, opaque: f32) -> (Samples<'static>, Option<ValueRange>) {
    let colours = if channels.is_multiple_of(2) { channels - 1 } else { channels };
    let values = samples.chunks_exact(channels).flat_map(|pixel| &pixel[..colours]).map(|&value| value.into());
    let (low, high) = values.fold((f32::MAX, f32::MIN), |(low, high), value: f32| (low.min(value), high.max(value)));
    let range = ValueRange { low: low.into(), high: high.into(), integers: opaque > 1.0 };
    let levels = range.levels();
    let scale = |(&value, channel): (&T, usize)| match channel < colours {
        true => levels.brightness(value.into()),
        false => value.into() / opaque,
    };
    (samples.iter().zip((0..channels).cycle()).map(scale).collect::<Vec<f32>>().into(), Some(range))
}

/// The bytes of an 8-bit PNG file.
pub fn encode_png(picture: &Picture) -> Vec<u8> {
    let colour = if picture.channels() == 1 { ExtendedColorType::L8 } else { ExtendedColorType::Rgb8 };
    let mut bytes = Vec::new();
    PngEncoder::new(&mut bytes)
        .write_image(&picture.to_bytes(), picture.width() as u32, picture.height() as u32, colour)
        .expect("a picture's samples fill its shape");
    bytes
}
