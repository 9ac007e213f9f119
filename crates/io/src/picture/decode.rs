//! Decoding a picture by its content, upright and at full contrast.

use std::io::Cursor;
use std::path::Path;

use image::codecs::png::PngEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageReader};
use nuclet::data::{Samples, limits};
use nuclet::{Error, Picture, Result};

use super::{Levels, check_pixels, flatten, tiff};
use crate::Naming;

/// Endings that promise a picture. The last few cannot be decoded, and are listed so that they are reported.
const ENDINGS: [&str; 21] = [
    "png", "jpg", "jpeg", "jpe", "jfif", "bmp", "dib", "tif", "tiff", "webp", "gif", "pnm", "pbm", "pgm", "ppm", "pam",
    "heic", "heif", "avif", "jxl", "jp2",
];

/// Whether the file's ending, or else its header, says that it is a picture.
pub fn is_picture_file(path: &Path) -> bool {
    let has_header = || {
        let reader = ImageReader::new(std::io::BufReader::new(std::fs::File::open(path).ok()?));
        reader.with_guessed_format().ok()?.into_dimensions().ok()
    };
    has_picture_ending(path) || (path.is_file() && has_header().is_some())
}

pub(crate) fn has_picture_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// Reads a picture file; an error names it.
pub fn read_picture(path: &Path) -> Result<Picture<'static>> {
    decode_picture(&std::fs::read(path).map_err(Error::io(path))?).naming(path)
}

/// Decodes PNG, JPEG, BMP, TIFF, WebP, GIF or PNM. Of an animation or several pages, the first is read.
pub fn decode_picture(bytes: &[u8]) -> Result<Picture<'static>> {
    let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled).ok_or_else(|| {
        let cause =
            if bytes.is_empty() { "the file is empty" } else { "not a PNG, JPEG, BMP, TIFF, WebP, GIF or PNM picture" };
        Error::Data(cause.into())
    })?;
    if format == ImageFormat::Jpeg && !jpeg_is_whole(bytes) {
        return Err(Error::Data("the picture is cut short".into()));
    }
    let (mut image, orientation) = decode_common(bytes, format)
        .or_else(|error| (format == ImageFormat::Tiff).then(|| tiff::decode(bytes)).flatten().ok_or(error))?;
    image.apply_orientation(orientation);

    let (width, height, channels) =
        (image.width() as usize, image.height() as usize, image.color().channel_count().into());
    let samples = if let Some(words) = image.as_flat_samples_u16() {
        deep(words.samples, channels, u16::MAX.into())
    } else if let Some(floats) = image.as_flat_samples_f32() {
        deep(floats.samples, channels, 1.0)
    } else {
        image.into_bytes().into()
    };
    flatten(width, height, channels, samples)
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
fn deep<T: Copy + Into<f32>>(samples: &[T], channels: usize, opaque: f32) -> Samples<'static> {
    let colours = if channels.is_multiple_of(2) { channels - 1 } else { channels };
    let values = samples.chunks_exact(channels).flat_map(|pixel| &pixel[..colours]).map(|&value| value.into());
    let (low, high) = values.fold((f32::MAX, f32::MIN), |(low, high), value: f32| (low.min(value), high.max(value)));
    let levels = Levels::spanning(low.into(), high.into());
    let scale = |(&value, channel): (&T, usize)| match channel < colours {
        true => levels.brightness(value.into()),
        false => value.into() / opaque,
    };
    samples.iter().zip((0..channels).cycle()).map(scale).collect::<Vec<f32>>().into()
}

/// The decoder fills a cut-short JPEG with grey and says nothing, so its end marker is looked for here.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END: [u8; 2] = [0xff, 0xd9];
    // The segments before the scan are skipped, since a thumbnail among them has an end marker of its own.
    let mut rest = &bytes[2..];
    while let &[0xff, marker, high, low, ..] = rest
        && marker != START_OF_SCAN
    {
        let length = if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
        rest = rest.get(length..).unwrap_or_default();
    }
    rest.windows(2).rev().any(|pair| pair == END)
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
