//! The segments of a JPEG file up to its first scan (ITU-T T.81, annex B).

/// What the segments declare. Nothing here is yet known to be consistent.
#[derive(Default)]
pub(super) struct Header<'a> {
    /// The frame's marker, which tells the kind of coding.
    pub coding: u8,
    pub precision: u8,
    pub width: usize,
    pub height: usize,
    /// For each: its name, its blocks across and down a unit as two nibbles, and its quantisation table.
    pub components: &'a [[u8; 3]],
    /// The first entry of each quantisation table.
    pub mean_steps: [u16; 4],
    /// The DC tables, then the AC tables: 16 counts of codes by length, then the symbols.
    pub huffman: [[&'a [u8]; 4]; 2],
    /// Units between restart markers; 0 for none.
    pub restart_interval: usize,
    /// Whether Adobe's segment says that the components are not luma and chroma.
    pub untransformed: bool,
    pub exif: Option<&'a [u8]>,
    pub scan_header: &'a [u8],
    /// Everything after the scan's header.
    pub scan: &'a [u8],
}

impl<'a> Header<'a> {
    /// `None` if the bytes end before the first scan.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let (mut header, mut rest) = (Self::default(), bytes.get(2..)?);
        loop {
            // Some writers leave padding or litter between segments.
            let start =
                rest.windows(2).position(|pair| pair[0] == 0xff && !matches!(pair[1], 0 | 1 | 0xd0..=0xd9 | 0xff))?;
            let (marker, length) = (rest[start + 1], word(rest, start + 2)?);
            let (segment, after) = rest[start + 2..].split_at_checked(length)?;
            let body = segment.get(2..)?;
            rest = after;
            match marker {
                0xda => return Some(Self { scan_header: body, scan: rest, ..header }),
                0xc4 => header.read_huffman(body)?,
                0xc0..=0xcf | 0xf7 if marker != 0xcc => {
                    (header.coding, header.precision) = (marker, *body.first()?);
                    (header.height, header.width) = (word(body, 1)?, word(body, 3)?);
                    header.components = body.get(6..)?.as_chunks().0;
                }
                0xdb => header.read_quantisation(body)?,
                0xdd => header.restart_interval = word(body, 0)?,
                0xe1 => header.exif = header.exif.or(body.strip_prefix(b"Exif\0\0")),
                0xee => header.untransformed = body.starts_with(b"Adobe") && body.get(11) == Some(&0),
                _ => {}
            }
        }
    }

    /// The name of a valid coding that the decoder lacks.
    pub fn unread_kind(&self) -> Option<&'static str> {
        match (self.coding, self.precision) {
            (0xc3 | 0xf7, _) => Some("lossless"),
            (0xc5..=0xc7, _) => Some("hierarchical"),
            (0xc9..=0xcf, _) => Some("arithmetic-coded"),
            (_, 12) => Some("12-bit"),
            _ => None,
        }
    }

    fn read_huffman(&mut self, mut body: &'a [u8]) -> Option<()> {
        while let Some((&name, table)) = body.split_first().filter(|_| body.len() > 16) {
            let symbols: usize = table[..16].iter().map(|&count| usize::from(count)).sum();
            let slot = self.huffman.get_mut(usize::from(name >> 4))?.get_mut(usize::from(name & 15))?;
            (*slot, body) = table.split_at_checked(16 + symbols)?;
        }
        Some(())
    }

    fn read_quantisation(&mut self, mut body: &[u8]) -> Option<()> {
        while let Some((&name, table)) = body.split_first().filter(|_| body.len() > 64) {
            let (step, size) = if name < 16 { (table[0].into(), 64) } else { (word(table, 0)? as u16, 128) };
            *self.mean_steps.get_mut(usize::from(name & 15))? = step;
            body = table.get(size..)?;
        }
        Some(())
    }
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?).into())
}
