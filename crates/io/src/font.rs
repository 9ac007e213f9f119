//! Training pictures from fonts: each character light on dark, in a box that all of its font's characters share.
//!
//! The shared box keeps each character's size and height, which is all that tells `o` from `O` or `,` from `'`.

use std::path::{Path, PathBuf};

use ab_glyph::{Font, FontRef, GlyphId, Rect, point};
use nuclet::{Error, Labels, Picture, PictureSource, Progress, Result};
use ttf_parser::{RawFace, Tag};
use unicode_normalization::UnicodeNormalization;

use crate::picture::Walk;
use crate::{Data, Naming};

/// The height of every picture, in pixels; the width follows the font.
const HEIGHT: f32 = 64.0;
/// On each side of the box, as shares of its width and of its height.
const MARGINS: (f32, f32) = (0.3, 0.2);
/// The size at which outlines are measured, so large that rounding to pixels does not matter.
const MEASURING: f32 = 4096.0;
const ENDINGS: [&str; 4] = ["ttf", "otf", "ttc", "otc"];

/// Draws each distinct character of `text` in every font among the files and folders. Each font is a group.
///
/// A font that lacks a character is skipped for it, and reported to `progress`.
pub fn draw_fonts(paths: &[PathBuf], text: &str, progress: &dyn Progress) -> Result<Data> {
    let mut drawings = Drawings::new(text)?;
    for path in paths {
        if !path.metadata().map_err(Error::io(path))?.is_dir() {
            drawings.add_file(path, true, progress)?;
            continue;
        }
        let is_font = |file: &PathBuf| {
            file.extension().is_some_and(|found| ENDINGS.iter().any(|known| found.eq_ignore_ascii_case(known)))
        };
        let files: Vec<PathBuf> =
            Walk::new(path)?.filter(|file| file.as_ref().map_or(true, is_font)).collect::<Result<_>>()?;
        if files.is_empty() {
            return Err(Error::Data("the folder holds no TrueType or OpenType fonts".into())).naming(path);
        }
        for file in files {
            match drawings.add_file(&file, false, progress) {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(error) => progress.warn(&format!("skipped {error}")),
                Ok(()) => {}
            }
        }
    }
    drawings.finish()
}

/// Two sets of faces of the built-in DejaVu family, with none in common.
#[derive(Clone, Copy, Debug)]
pub enum BuiltIn {
    Training,
    Testing,
}

/// Draws `text` in built-in fonts.
pub fn draw_built_in_fonts(set: BuiltIn, text: &str, progress: &dyn Progress) -> Result<Data> {
    let mut drawings = Drawings::new(text)?;
    let faces: &[(&str, &[u8])] = match set {
        BuiltIn::Training => &[
            ("DejaVu Sans", dejavu::sans::regular()),
            ("DejaVu Sans Bold", dejavu::sans::bold()),
            ("DejaVu Sans Mono", dejavu::sans_mono::regular()),
            ("DejaVu Sans Mono Bold Oblique", dejavu::sans_mono::bold_oblique()),
            ("DejaVu Serif", dejavu::serif::regular()),
            ("DejaVu Serif Bold", dejavu::serif::bold()),
        ],
        BuiltIn::Testing => &[
            ("DejaVu Sans Mono Bold", dejavu::sans_mono::bold()),
            ("DejaVu Sans Mono Oblique", dejavu::sans_mono::oblique()),
            ("DejaVu Serif Condensed Bold Italic", dejavu::serif_condensed::bold_italic()),
        ],
    };
    for (name, bytes) in faces {
        drawings.add(name, &FontRef::try_from_slice(bytes).expect("the built-in fonts are valid"), progress)?;
    }
    drawings.finish()
}

#[derive(Default)]
struct Drawings {
    characters: Vec<char>,
    pictures: Vec<Picture<'static>>,
    labels: Vec<String>,
    fonts: Vec<String>,
}

impl Drawings {
    fn new(text: &str) -> Result<Self> {
        let mut characters: Vec<char> = text.nfc().filter(|character| !character.is_whitespace()).collect();
        characters.sort_unstable();
        characters.dedup();
        if characters.is_empty() {
            return Err(Error::Options("--text has no visible characters".into()));
        }
        Ok(Self { characters, ..Self::default() })
    }

    /// Adds a font, or each font of a collection. A symbol font must be named, and not merely lie in a folder.
    fn add_file(&mut self, path: &Path, is_named: bool, progress: &dyn Progress) -> Result<()> {
        let bytes = std::fs::read(path).map_err(Error::io(path))?;
        if !is_named && self.characters.iter().any(char::is_ascii) && is_symbol_font(&bytes) {
            let cause = "a symbol font draws other shapes for ordinary characters; name its file to use it";
            return Err(Error::Data(cause.into())).naming(path);
        }
        let most = if bytes.starts_with(b"ttcf") { u32::MAX } else { 1 };
        let fonts: Vec<FontRef> =
            (0..most).map_while(|index| FontRef::try_from_slice_and_index(&bytes, index).ok()).collect();
        match &fonts[..] {
            [] => Err(Error::Data("not a TrueType or OpenType font".into())).naming(path),
            [font] => self.add(&path.display().to_string(), font, progress),
            _ => (0..)
                .zip(&fonts)
                .try_for_each(|(index, font)| self.add(&format!("{} #{index}", path.display()), font, progress)),
        }
    }

    fn add(&mut self, name: &str, font: &FontRef, progress: &dyn Progress) -> Result<()> {
        if progress.cancelled() {
            return Err(Error::Cancelled);
        }
        let inks: Vec<Option<Rect>> =
            self.characters.iter().map(|&character| ink(font, font.glyph_id(character))).collect();
        let frame = shared_box(font, inks.iter().flatten());
        let mut lacking = String::new();
        for (&character, ink) in self.characters.iter().zip(&inks) {
            if ink.is_none() {
                lacking.push(character);
                continue;
            }
            self.pictures.push(draw(font, font.glyph_id(character), frame)?);
            self.labels.push(character.to_string());
            self.fonts.push(name.to_owned());
        }
        match lacking.chars().count() {
            0 => {}
            1..=40 => progress.warn(&format!("{name} lacks '{lacking}', and is skipped there")),
            count => progress
                .warn(&format!("{name} lacks {count} characters, such as '{lacking:.40}', and is skipped there")),
        }
        Ok(())
    }

    fn finish(self) -> Result<Data> {
        let (labels, groups) = (Labels::new(&self.labels), Labels::new(&self.fonts));
        if labels.names().len() < self.characters.len() {
            let undrawn = self.characters.iter().filter(|character| !labels.names().contains(&character.to_string()));
            let undrawn: String = undrawn.take(40).collect();
            return Err(Error::Data(format!("no font has '{undrawn}': add one that does, or take that out of --text")));
        }
        Ok(Data::of_pictures(Box::new(self), labels, Some(groups)))
    }
}

impl PictureSource for Drawings {
    fn len(&self) -> usize {
        self.pictures.len()
    }

    fn get(&self, index: usize) -> Result<Picture<'_>> {
        Ok(self.pictures[index].view())
    }

    fn name(&self, index: usize) -> String {
        format!("'{}' in {}", self.labels[index], self.fonts[index])
    }
}

/// Whether the font's OS/2 table gives its IBM class as symbolic, or its PANOSE family as pictorial.
fn is_symbol_font(bytes: &[u8]) -> bool {
    let table = RawFace::parse(bytes, 0).ok().and_then(|face| face.table(Tag::from_bytes(b"OS/2")));
    matches!(table.and_then(|table| table.get(30..33)), Some([12, _, _] | [_, _, 5]))
}

/// Half the glyph's advance at a size. Glyphs are placed by their advance, which keeps a display's `1` at the right.
fn half_advance(font: &FontRef, glyph: GlyphId, size: f32) -> f32 {
    font.h_advance_unscaled(glyph) * size / font.height_unscaled() / 2.0
}

/// The ink's extent at the measuring size, from the middle of the glyph's baseline. A missing glyph has none.
fn ink(font: &FontRef, glyph: GlyphId) -> Option<Rect> {
    let placed = glyph.with_scale_and_position(MEASURING, point(-half_advance(font, glyph, MEASURING), 0.0));
    let bounds = font.outline_glyph(placed).filter(|_| glyph.0 != 0)?.px_bounds();
    // A damaged font may put its points anywhere.
    let is_near =
        [bounds.min.x, bounds.min.y, bounds.max.x, bounds.max.y].iter().all(|edge| edge.abs() < 16.0 * MEASURING);
    is_near.then_some(bounds)
}

/// The box around all the inks, with margins. It is never smaller than a lower-case letter, so a dot stays a dot.
fn shared_box<'a>(font: &FontRef, inks: impl Iterator<Item = &'a Rect>) -> Rect {
    let em = MEASURING * font.units_per_em().unwrap_or(font.height_unscaled()) / font.height_unscaled();
    let least = Rect { min: point(-0.15 * em, -0.45 * em), max: point(0.15 * em, 0.0) };
    let all = inks.fold(least, |all, ink| Rect {
        min: point(all.min.x.min(ink.min.x), all.min.y.min(ink.min.y)),
        max: point(all.max.x.max(ink.max.x), all.max.y.max(ink.max.y)),
    });
    let margin = point(MARGINS.0 * all.width(), MARGINS.1 * all.height());
    Rect { min: all.min - margin, max: all.max + margin }
}

fn draw(font: &FontRef, glyph: GlyphId, frame: Rect) -> Result<Picture<'static>> {
    let scale = HEIGHT / frame.height();
    let (width, height) = ((frame.width() * scale).round().max(1.0) as usize, HEIGHT as usize);
    let size = MEASURING * scale;
    let origin = point(-frame.min.x * scale - half_advance(font, glyph, size), -frame.min.y * scale);
    let mut pixels = vec![0_u8; width * height];
    if let Some(outline) = font.outline_glyph(glyph.with_scale_and_position(size, origin)) {
        let corner = outline.px_bounds().min;
        outline.draw(|x, y, coverage| {
            let (x, y) = ((corner.x + x as f32) as usize, (corner.y + y as f32) as usize);
            if x < width && y < height {
                pixels[y * width + x] = (coverage * 255.0 + 0.5) as u8;
            }
        });
    }
    Picture::new(width, height, 1, pixels)
}
