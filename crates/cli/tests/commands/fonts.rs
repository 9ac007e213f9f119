//! Training from fonts.

use nuclet::{Picture, Silent};
use nuclet_io::font::{BuiltIn, draw_built_in_fonts};

use crate::scratch::{SHAPES, Scratch};

/// A collection that lists one font twice.
fn collection(font: &[u8]) -> Vec<u8> {
    const HEADER: u32 = 20;
    let mut font = font.to_vec();
    for table in 0..usize::from(font[5]) {
        let offset: &mut [u8; 4] = font[12 + 16 * table + 8..].first_chunk_mut().unwrap();
        *offset = (u32::from_be_bytes(*offset) + HEADER).to_be_bytes();
    }
    [&b"ttcf"[..], &[1 << 16, 2, HEADER, HEADER].map(u32::to_be_bytes).concat(), &font].concat()
}

#[test]
fn files_folders_and_collections_are_drawn_and_gaps_are_reported() {
    let scratch = Scratch::new();
    scratch.write("fonts/deep/sans.TTF", dejavu::sans::regular());
    scratch.write("fonts/broken.otf", "not a font");
    scratch.write("fonts/LICENSE", "free");
    scratch.write("pair.ttc", collection(dejavu::serif::regular()));
    let outcome = scratch.ok("train --font fonts pair.ttc --text -1א1 -o model --epochs 1");
    outcome.says("- (3), 1 (3), א (1)").says("pair.ttc #1 lacks 'א'").says("skipped fonts/broken.otf");
    scratch.exits(1, "train --font pair.ttc --text 1漢 -o model").says("no font has '漢'");
    scratch.exits(1, "train --font fonts/broken.otf --text 12 -o model").says("not a TrueType or OpenType font");

    scratch.classes("photos", &["1", "ring"], 2);
    scratch.ok("train photos --font pair.ttc --text 12 -o model --epochs 1").says("1 (4), 2 (2), ring (2)");
}

#[test]
fn a_symbol_font_is_used_only_if_it_is_named() {
    let (scratch, mut symbols) = (Scratch::new(), dejavu::serif::regular().to_vec());
    let entry = symbols.array_windows().position(|tag| tag == b"OS/2").unwrap();
    let table = u32::from_be_bytes(*symbols[entry + 8..].first_chunk().unwrap());
    symbols[table as usize + 30] = 12;
    scratch.write("fonts/sans.ttf", dejavu::sans::regular());
    scratch.write("fonts/symbols.ttf", symbols);
    scratch.ok("train --font fonts --text 12 -o model --epochs 1").says("1 (1), 2 (1)").says("a symbol font");
    scratch.ok("train --font fonts/sans.ttf fonts/symbols.ttf --text 12 -o model --epochs 1").says("1 (2), 2 (2)");
}

#[test]
fn characters_keep_their_size_and_height_within_a_font() {
    let data = draw_built_in_fonts(BuiltIn::Training, "oO,'", &Silent).unwrap();
    let (pictures, labels) = data.pictures().unwrap();
    let inked_rows = |label: &str| {
        let picture: Picture = pictures.get((0..4).find(|&index| labels.name_of(index) == label).unwrap()).unwrap();
        let inked: Vec<bool> =
            picture.to_bytes().chunks(picture.width()).map(|row| row.iter().any(|&pixel| pixel > 127)).collect();
        inked.iter().position(|&ink| ink).unwrap()..inked.iter().rposition(|&ink| ink).unwrap()
    };
    assert!(inked_rows("O").len() * 10 > inked_rows("o").len() * 12);
    assert!(inked_rows("'").end < 32 && inked_rows(",").start > 32);
    assert!(inked_rows("O").start >= 8 && inked_rows(",").end <= 56);
    assert_eq!(data.groups.as_ref().unwrap().counts(), [4; 6]);
}

#[test]
fn a_model_is_trained_further_on_a_few_pictures() {
    let scratch = Scratch::with_model();
    scratch.classes("more", &SHAPES[..1], 2);
    scratch.classes("all", &SHAPES, 3);
    scratch.ok("train more --from model -o better --epochs 2");
    assert!(scratch.read("better") != scratch.read("model"));
    assert_eq!(scratch.ok("evaluate better all --json").json()["accuracy"], 1.0);
}
