//! What fax machines write into TIFF files and the `tiff` crate lacks: bits in reverse order, and Group 3 coding.

use std::borrow::Cow;
use std::io::Cursor;

use hayro_ccitt::{DecodeSettings, EncodingMode};
use image::GrayImage;
use tiff::decoder::Decoder;
use tiff::tags::Tag;

const LOWEST_BIT_FIRST: u16 = 2;
/// Values of the compression tag.
const RUN_LENGTHS: u16 = 2;
const GROUP_3: u16 = 3;
const JPEG: u16 = 7;
/// Its lowest bit says that rows are coded against the row above.
const GROUP_3_OPTIONS: Tag = Tag::Unknown(292);

/// The file with the highest bit of each byte first, as the decoder takes for granted.
pub fn in_usual_bit_order(bytes: &[u8]) -> Cow<'_, [u8]> {
    let reversed = || {
        let mut decoder = Decoder::new(Cursor::new(bytes)).ok()?;
        let mut tag = |tag| decoder.get_tag_unsigned::<u16>(tag).ok();
        if tag(Tag::FillOrder)? != LOWEST_BIT_FIRST || tag(Tag::Compression) == Some(JPEG) {
            return None;
        }
        let mut list = |strips, tiles| decoder.get_tag_u64_vec(strips).or_else(|_| decoder.get_tag_u64_vec(tiles)).ok();
        let (starts, lengths) =
            (list(Tag::StripOffsets, Tag::TileOffsets)?, list(Tag::StripByteCounts, Tag::TileByteCounts)?);
        let mut parts: Vec<_> = starts.into_iter().zip(lengths).collect();
        parts.sort_unstable();
        // Equal parts may share their bytes, which are then reversed once.
        let (mut reversed, mut done) = (bytes.to_vec(), 0);
        for (start, length) in parts {
            let end = (start.saturating_add(length) as usize).max(done);
            reversed.get_mut(done.max(start as usize)..end)?.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
            done = end;
        }
        Some(reversed)
    };
    reversed().map_or(Cow::Borrowed(bytes), Cow::Owned)
}

/// `None` unless the page is coded by Group 3, and whole. Its size must have been checked.
pub(super) fn group_3(decoder: &mut Decoder<Cursor<&Vec<u8>>>, bytes: &[u8]) -> Option<GrayImage> {
    let compression =
        decoder.get_tag_unsigned(Tag::Compression).ok().filter(|code| [RUN_LENGTHS, GROUP_3].contains(code))?;
    let ((width, height), strip_rows) = (decoder.dimensions().ok()?, decoder.chunk_dimensions().1);
    let is_two_dimensional = decoder.get_tag_u32(GROUP_3_OPTIONS).is_ok_and(|options| options % 2 == 1);
    let white_is_zero = decoder.get_tag_u32(Tag::PhotometricInterpretation).ok()? == 0;
    let mut page = Page { pixels: Vec::new(), width: width as usize, paper: u8::MAX * u8::from(white_is_zero) };
    let [starts, lengths] = [Tag::StripOffsets, Tag::StripByteCounts].map(|tag| decoder.get_tag_u64_vec(tag).ok());
    for ((start, length), top) in starts?.into_iter().zip(lengths?).zip((0..height).step_by(strip_rows.max(1) as usize))
    {
        let settings = DecodeSettings {
            columns: width,
            rows: strip_rows.clamp(1, height - top),
            end_of_block: false,
            end_of_line: compression == GROUP_3,
            rows_are_byte_aligned: compression == RUN_LENGTHS,
            encoding: if is_two_dimensional { EncodingMode::Group3_2D } else { EncodingMode::Group3_1D },
            strict: true,
            cancel: None,
        };
        hayro_ccitt::decode(bytes.get(start as usize..)?.get(..length as usize)?, &mut page, &settings).ok()?;
    }
    GrayImage::from_vec(width, height, page.pixels)
}

struct Page {
    pixels: Vec<u8>,
    width: usize,
    /// The brightness of each row's first run.
    paper: u8,
}

impl hayro_ccitt::Decoder for Page {
    fn push_row(&mut self, changes: &[u32]) {
        let (start, width) = (self.pixels.len(), self.width);
        let ends = changes.iter().map(|&change| width.min(change as usize)).chain([width]);
        for (end, colour) in ends.zip([self.paper, !self.paper].into_iter().cycle()) {
            self.pixels.resize(start + end, colour);
        }
    }
}
