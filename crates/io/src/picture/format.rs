//! Telling which format a picture file has.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use image::{ImageFormat, ImageReader};
use nuclet::{Error, Result};

/// Endings that promise a picture. The last few cannot be decoded, and are listed so that they are reported.
const ENDINGS: [&str; 21] = [
    "png", "jpg", "jpeg", "jpe", "jfif", "bmp", "dib", "tif", "tiff", "webp", "gif", "pnm", "pbm", "pgm", "ppm", "pam",
    "heic", "heif", "avif", "jxl", "jp2",
];

/// Whether the file's ending, or else its header, says that it is a picture.
pub fn is_picture_file(path: &Path) -> bool {
    let has_header = || {
        let mut file = BufReader::new(File::open(path).ok()?);
        let format = format_of(file.fill_buf().ok()?).ok()?;
        ImageReader::with_format(file, format).into_dimensions().ok()
    };
    has_picture_ending(path) || (path.is_file() && has_header().is_some())
}

pub(crate) fn has_picture_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// The format that a file's first bytes show, if it is one that is read.
pub(super) fn format_of(start: &[u8]) -> Result<ImageFormat> {
    if start.starts_with(b"II+\0") || start.starts_with(b"MM\0+") {
        // BigTIFF
        return Ok(ImageFormat::Tiff);
    }
    image::guess_format(start).ok().filter(ImageFormat::reading_enabled).ok_or_else(|| match unread_format(start) {
        Some(name) => not_read(name),
        None if start.is_empty() => Error::Data("the file is empty".into()),
        None => Error::Data("not a PNG, JPEG, BMP, TIFF, WebP, GIF or PNM picture".into()),
    })
}

/// The refusal of a valid file.
pub(super) fn not_read(kind: &str) -> Error {
    Error::Data(format!(
        "{kind} pictures are not read: convert it to PNG or ordinary JPEG, as with `magick IN OUT.png`"
    ))
}

fn unread_format(start: &[u8]) -> Option<&'static str> {
    let Some((&[.., length, b'f', b't', b'y', b'p'], rest)) = start.split_first_chunk::<8>() else {
        return match start {
            [0xff, 0x0a, ..] | [0, 0, 0, 12, b'J', b'X', b'L', ..] => Some("JPEG XL"),
            [0xff, 0x4f, 0xff, 0x51, ..] | [0, 0, 0, 12, b'j', b'P', ..] => Some("JPEG 2000"),
            _ => None,
        };
    };
    // The first box of an ISO media file lists its brands.
    let has = |wanted: &[&[u8; 4]]| {
        rest.as_chunks().0.iter().take(usize::from(length / 4)).any(|brand| wanted.contains(&brand))
    };
    has(&[b"avif", b"avis"]).then_some("AVIF").or(has(&[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]).then_some("HEIC"))
}
