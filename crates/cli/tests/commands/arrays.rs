//! The same pictures as arrays of every type, order and format.

use crate::formats::{amat, floats, gzipped, idx, npy, npz};
use crate::scratch::{SIDE, Scratch, shape};

const COUNT: usize = 6;
const EDGE: usize = SIDE as usize;
pub const LABELS: [u8; COUNT] = [0, 1, 2, 0, 1, 2];

pub fn pixels() -> Vec<u8> {
    (0..COUNT).flat_map(|index| shape(index % 3, 5 * index).into_raw()).collect()
}

/// A model, and the probabilities of the pictures as plain bytes.
fn with_reference() -> (Scratch, Vec<[f32; 3]>) {
    let scratch = Scratch::with_model();
    scratch.write("plain.npy", npy("|u1", &[COUNT, EDGE, EDGE], false, &pixels()));
    let outcome = scratch.ok("predict model plain.npy");
    assert_eq!(outcome.column("label"), ["flat", "ring", "tall"].repeat(2));
    assert_eq!(outcome.column("input"), ["0", "1", "2", "3", "4", "5"]);
    let reference = scratch.probabilities("plain.npy");
    (scratch, reference)
}

#[test]
fn every_type_scale_and_layout_gives_the_same_result() {
    let ((scratch, reference), pixels) = (with_reference(), pixels());
    let (cube, area) = ([COUNT, EDGE, EDGE], EDGE * EDGE);
    let each = |bytes: fn(u8) -> Vec<u8>| pixels.iter().flat_map(|&pixel| bytes(pixel)).collect::<Vec<u8>>();
    let fortran: Vec<u8> =
        (0..pixels.len()).map(|at| pixels[at % COUNT * area + at / COUNT % EDGE * EDGE + at / COUNT / EDGE]).collect();
    let planes: Vec<u8> = pixels.chunks(area).flat_map(|picture| picture.repeat(3)).collect();
    let files = [
        ("unit.npy", npy("<f4", &cube, false, &each(|pixel| floats([f32::from(pixel) / 255.0])))),
        ("signed.npy", npy("<f4", &cube, false, &each(|pixel| floats([f32::from(pixel) / 127.5 - 1.0])))),
        ("double.npy", npy(">f8", &cube, false, &each(|pixel| f64::from(pixel).to_be_bytes().into()))),
        ("half.npy", npy("<f2", &cube, false, &each(|pixel| vec![0, pixel & 0x3c]))),
        ("long.npy", npy("<i8", &cube, false, &each(|pixel| i64::from(pixel).to_le_bytes().into()))),
        ("twelve-bit.npy", npy("<u2", &cube, false, &each(|pixel| vec![pixel, pixel >> 4]))),
        ("bool.npy", npy("|b1", &cube, false, &each(|pixel| vec![pixel >> 7]))),
        ("fortran.npy", npy("|u1", &cube, true, &fortran)),
        ("flattened.npy", npy("|u1", &[COUNT, area], false, &pixels)),
        ("one-channel.npy", npy("|u1", &[COUNT, 1, EDGE, EDGE], false, &pixels)),
        ("colour.npy", npy("|u1", &[COUNT, EDGE, EDGE, 3], false, &each(|pixel| vec![pixel; 3]))),
        ("flattened-colour.npy", npy("|u1", &[COUNT, 3 * area], false, &each(|pixel| vec![pixel; 3]))),
        ("planes.npy", npy("|u1", &[COUNT, 3, EDGE, EDGE], false, &planes)),
        ("flattened-planes.npy", npy("|u1", &[COUNT, 3 * area], false, &planes)),
        ("strokes.npy", npy("|u1", &[COUNT, EDGE, EDGE, 4], false, &each(|pixel| vec![255, 255, 255, pixel]))),
        ("only.npz", npz(&[("arr_0", npy("|u1", &cube, false, &pixels))])),
        ("images-idx3-ubyte", idx(&[COUNT as u32, SIDE, SIDE], &pixels)),
        ("images.gz", gzipped(&idx(&[COUNT as u32, SIDE, SIDE], &pixels))),
        ("text.amat", amat(&pixels, &LABELS).into()),
    ];
    for (name, bytes) in files {
        scratch.write(name, bytes);
        scratch.agrees(name, &reference, 1e-5);
    }
    scratch.write("single.npy", npy("|u1", &[EDGE, EDGE], false, &pixels[..area]));
    scratch.agrees("single.npy", &reference[..1], 0.0);
}

#[test]
fn transposed_pictures_have_an_option_and_a_preview() {
    let ((scratch, reference), pixels) = (with_reference(), pixels());
    let transposed: Vec<u8> =
        (0..pixels.len()).map(|at| pixels[at - at % (EDGE * EDGE) + at % EDGE * EDGE + at / EDGE % EDGE]).collect();
    scratch.write("turned.amat", amat(&transposed, &LABELS));
    scratch.write("upright.amat", amat(&pixels, &LABELS));
    scratch.agrees("turned.amat --transpose", &reference, 1e-5);
    let preview = |data: &str| {
        scratch.ok(&format!("train {data} -o new --epochs 1 --preview preview.png")).says("0 (2), 1 (2), 2 (2)");
        scratch.read("preview.png")
    };
    assert!(preview("turned.amat --transpose") == preview("upright.amat"));
    assert!(preview("turned.amat") != preview("upright.amat"));
}

#[test]
fn rows_that_are_not_square_need_a_shape() {
    let scratch = Scratch::with_model();
    scratch.write("rows.npy", npy("|u1", &[2, 20 * EDGE], false, &pixels()[2 * EDGE..22 * EDGE].repeat(2)));
    scratch.exits(1, "predict model rows.npy").says("ambiguous").says("--shape");
    scratch.exits(1, "predict model rows.npy --shape 20x20").says("does not hold pictures");
    assert_eq!(scratch.ok("predict model rows.npy --shape 20x24").column("label"), ["flat"; 2]);
}

#[test]
fn labels_of_every_kind_give_the_same_model() {
    let (scratch, _) = with_reference();
    let one_hot: Vec<u8> = LABELS.iter().flat_map(|&label| [0, 1, 2].map(|class| u8::from(class == label))).collect();
    let files = [
        ("bytes-ubyte", idx(&[6], &LABELS)),
        ("floats.npy", npy("<f4", &[6, 1], false, &floats(LABELS.map(f32::from)))),
        ("one-hot.npy", npy("|u1", &[6, 3], false, &one_hot)),
        ("words.npy", npy("<U2", &[6], false, &LABELS.map(|label| [b'0' + label, 0, 0, 0, 0, 0, 0, 0]).concat())),
        ("lines.txt", "0\n1\n2\n0\n1\n2\n".into()),
        ("headed.csv", "digit\r\n0\r\n1\r\n2\r\n0\r\n1\r\n2".into()),
        ("titled.csv", "Shapes\nlabel\n0\n1\n2\n0\n1\n2".into()),
        ("one-hot.csv", "1,0,0\n0,1,0\n0,0,1\n".repeat(2).into()),
        ("indexed.csv", ",0\n0,0\n1,1\n2,2\n3,0\n4,1\n5,2\n".into()),
    ];
    scratch.write("both.npz", npz(&[("y", npy("|u1", &[6], false, &LABELS)), ("x", scratch.read("plain.npy"))]));
    scratch.ok("train both.npz -o expected --epochs 1");
    for (name, bytes) in files {
        scratch.write(name, bytes);
        scratch.ok(&format!("train plain.npy --labels {name} -o found --epochs 1"));
        assert!(scratch.read("found") == scratch.read("expected"), "{name}");
    }
}

#[test]
fn two_axes_are_a_table_unless_they_look_like_pictures() {
    let scratch = Scratch::new();
    let cells: Vec<u8> = (0..200 * 144_u32).map(|at| (crc32fast::hash(at.to_string().as_bytes()) % 3) as u8).collect();
    let labels: Vec<u8> = cells.chunks(144).map(|row| u8::from(row[7] == 2)).collect();
    scratch.write(
        "table.npz",
        npz(&[("x", npy("|u1", &[200, 144], false, &cells)), ("y", npy("|u1", &[200], false, &labels))]),
    );
    scratch.ok("train table.npz -o table").says("read as a table");
    assert_eq!(scratch.ok("evaluate table table.npz --json").json()["accuracy"], 1.0);
    scratch.ok("train table.npz -o pictures --model lenet --epochs 1");
    scratch.ok("stress pictures table.npz --examples 1");
    scratch.exits(1, "stress table table.npz").says("reads tables");
}
