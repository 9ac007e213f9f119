//! Contact sheets: many captioned pictures in one, to check data and results at a glance.

use ab_glyph::{Font, FontRef, ScaleFont, point};
use nuclet::prepare::{Window, resample};
use nuclet::{Labels, Picture, PictureSource, Result};

/// The side of a tile, the height of its caption and the gap around both, in pixels.
const TILE: usize = 72;
const CAPTION: usize = 22;
const GAP: usize = 8;
const COLUMNS: usize = 12;
const PREVIEW_TILES: usize = 8 * COLUMNS;

/// One picture of a sheet, already fitted to its place.
pub struct Tile {
    size: [usize; 2],
    samples: Vec<f32>,
    caption: String,
    colour: [u8; 3],
}

impl Tile {
    pub const PLAIN: [u8; 3] = [27, 35, 48];

    pub fn new(picture: &Picture, caption: &str, colour: [u8; 3]) -> Self {
        let longest = picture.width().max(picture.height());
        let size = [picture.width(), picture.height()].map(|side| (side * TILE).div_ceil(longest));
        let mut samples = vec![0.0; size[0] * size[1] * picture.channels()];
        resample(picture, Window::whole(picture), size, &mut samples);
        Self { size, samples, caption: caption.into(), colour }
    }
}

/// Lays the tiles out in rows.
pub fn contact_sheet(tiles: &[Tile]) -> Picture<'static> {
    let font = FontRef::try_from_slice(dejavu::sans::regular()).expect("the built-in font is valid");
    let font = font.as_scaled(17.0);
    let width = GAP + tiles.len().min(COLUMNS) * (TILE + GAP);
    let height = GAP + tiles.len().div_ceil(COLUMNS) * (TILE + CAPTION + GAP);
    let mut pixels = vec![[245_u8, 246, 248]; width * height];
    for (place, tile) in tiles.iter().enumerate() {
        let (left, top) = (GAP + place % COLUMNS * (TILE + GAP), GAP + place / COLUMNS * (TILE + CAPTION + GAP));
        let corner = (top + TILE - tile.size[1]) * width + left + (TILE - tile.size[0]) / 2;
        for (at, pixel) in tile.samples.chunks(tile.samples.len() / (tile.size[0] * tile.size[1])).enumerate() {
            let byte = |channel: usize| (pixel[channel % pixel.len()] * 255.0 + 0.5) as u8;
            pixels[corner + at / tile.size[0] * width + at % tile.size[0]] = std::array::from_fn(byte);
        }

        let glyphs = || tile.caption.chars().take(TILE).map(|character| font.glyph_id(character));
        let mut pen = (TILE as f32 - glyphs().map(|glyph| font.h_advance(glyph)).sum::<f32>()).max(0.0) / 2.0;
        for glyph in glyphs() {
            let outline =
                font.outline_glyph(glyph.with_scale_and_position(font.scale(), point(pen, font.ascent() + 3.0)));
            pen += font.h_advance(glyph);
            let Some(outline) = outline else { continue };
            outline.draw(|x, y, coverage| {
                let at = outline.px_bounds().min + point(x as f32, y as f32);
                if (at.x as usize) < TILE && (at.y as usize) < CAPTION {
                    let pixel = &mut pixels[(top + TILE + at.y as usize) * width + left + at.x as usize];
                    let blend = |paper: u8, ink: u8| f32::from(paper) + coverage * (f32::from(ink) - f32::from(paper));
                    *pixel = std::array::from_fn(|channel| blend(pixel[channel], tile.colour[channel]) as u8);
                }
            });
        }
    }
    Picture::new(width, height, 3, pixels.into_flattened()).expect("the pixels fill the sheet")
}

/// Some pictures of each class as they were read, above their labels.
pub fn preview(pictures: &dyn PictureSource, labels: &Labels) -> Result<Picture<'static>> {
    let mut members = vec![Vec::new(); labels.names().len()];
    labels.indices().iter().enumerate().for_each(|(example, &class)| members[class as usize].push(example));
    let each = (PREVIEW_TILES / members.len().max(1)).clamp(1, 2 * COLUMNS);
    let shown = members.iter().flat_map(|class| class.iter().step_by((class.len() / each).max(1)).take(each));
    let tile = |&example: &usize| Ok(Tile::new(&pictures.get(example)?, labels.name_of(example), Tile::PLAIN));
    Ok(contact_sheet(&shown.take(PREVIEW_TILES).map(tile).collect::<Result<Vec<_>>>()?))
}
