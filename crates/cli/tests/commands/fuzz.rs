//! Seeded mutations of valid files: each must be read or refused, never panic. `NUCLET_FUZZ` multiplies the rounds.

use std::panic::{AssertUnwindSafe, catch_unwind};

use image::ImageFormat;
use nuclet::random::{Draw, Random, stream};
use nuclet::{Inputs, Model, Picture, PictureSource, Silent, Workers};
use nuclet_io::array::ArrayFile;
use nuclet_io::picture::decode_reduced;
use nuclet_io::table::{Roles, SampleFiles, read_inputs, read_labelled};

use crate::formats::{amat, encoded, floats, gzipped, idx, npy, npz, raw_tiff};
use crate::genetics::write_cohort;
use crate::scratch::{SHAPES, Scratch, shape};

/// Changes, inserts or cuts at a few of the `places`.
fn mutated(original: &[u8], places: &[usize], random: &mut Random) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..1 + random.below(2) {
        let at = places[random.below(places.len())];
        let Some(byte) = bytes.get_mut(at) else { continue };
        match random.below(12) {
            0 => bytes.truncate(at),
            1 => bytes.insert(at, b"0 9\n-e.,(\xff"[random.below(10)]),
            2..=4 => *byte = [0, 1, 0x7f, 0xff][random.below(4)],
            5..=8 => *byte = byte.wrapping_add([1, 255][random.below(2)]),
            _ => *byte ^= 1 << random.below(8),
        }
    }
    bytes
}

/// `read` says whether it accepted the bytes. Some mutations must be accepted, or they never got past the first check.
fn fuzz(name: &str, original: &[u8], places: &[usize], rounds: u64, read: impl Fn(Vec<u8>) -> bool) {
    assert!(read(original.to_vec()), "{name}");
    let rounds = rounds * std::env::var("NUCLET_FUZZ").map_or(1, |factor| factor.parse().unwrap());
    let attempt =
        |round| catch_unwind(AssertUnwindSafe(|| read(mutated(original, places, &mut stream(0, name, round))))).ok();
    let outcomes: Vec<Option<bool>> = (0..rounds).map(attempt).collect();
    assert_eq!(outcomes.iter().position(Option::is_none), None, "{name} panicked in this round");
    assert!(outcomes.contains(&Some(true)) && outcomes.contains(&Some(false)), "{name}");
}

fn everywhere(bytes: &[u8]) -> Vec<usize> {
    (0..bytes.len()).collect()
}

#[test]
fn array_files() {
    let (scratch, pixels) = (Scratch::new(), (0..50).map(|at| 5 * at).collect::<Vec<u8>>());
    let cube = npy("<f4", &[2, 5, 5], true, &floats(pixels.iter().map(|&pixel| pixel.into())));
    let files = [
        ("a-ubyte", idx(&[2, 5, 5], &pixels)),
        ("a.gz", gzipped(&idx(&[2, 25], &pixels))),
        ("a.amat", amat(&pixels, &[0, 1]).into()),
        ("a.npz", npz(&[("x", cube.clone()), ("y", npy("<U1", &[2], false, b"a\0\0\0b\0\0\0"))])),
        ("a.npy", cube),
    ];
    for (name, bytes) in files {
        fuzz(name, &bytes, &everywhere(&bytes), 1500, |bytes| {
            scratch.replace(name, bytes);
            let Ok(ArrayFile { x, y, .. }) = ArrayFile::read(&scratch.path(name)) else { return false };
            let _ = (x.labels(), x.clone().into_table(), y.map(|y| y.labels()));
            x.into_pictures(None).is_ok_and(|pictures| (0..pictures.len()).all(|index| pictures.get(index).is_ok()))
        });
    }
}

#[test]
fn genotype_phenotype_and_covariate_files() {
    let scratch = Scratch::new();
    write_cohort(&scratch, 5);
    let [pheno, covar] = ["traits.txt", "pcs.eigenvec"].map(|name| Some(scratch.path(name)));
    let files = SampleFiles { pheno, covar };
    for (name, genotypes) in [
        ("study.vcf", "study.vcf"),
        ("study.raw", "study.raw"),
        ("study.bim", "study.raw"),
        ("study.bim", "study.bed"),
        ("study.fam", "study.bed"),
        ("traits.txt", "study.vcf"),
        ("pcs.eigenvec", "study.bed"),
    ] {
        let (original, genotypes) = (scratch.read(name), scratch.path(genotypes));
        fuzz(name, &original, &everywhere(&original), 600, |bytes| {
            scratch.replace(name, bytes);
            let _ = read_inputs(&genotypes, files.covar.as_deref(), None, &Silent);
            read_labelled(&genotypes, &files, &Roles::default(), None).is_ok()
        });
        scratch.replace(name, original);
    }
}

#[test]
fn picture_files() {
    let ring = shape(1, 0);
    let palette = raw_tiff(&ring, 4, 3, &[(320, (0..48).map(|entry| entry << 10).collect())], &ring.as_raw()[..288]);
    for (name, bytes) in [("jpeg", encoded(ring, ImageFormat::Jpeg)), ("tiff", palette)] {
        fuzz(name, &bytes, &everywhere(&bytes), 1000, |bytes| decode_reduced(&bytes, 1).is_ok());
    }
}

/// The places in a MessagePack document outside its blocks of weights and mostly outside its keys, where a change
/// reaches the model's own checks.
fn structure(body: &[u8]) -> Vec<usize> {
    let (mut places, mut at) = (Vec::new(), 0);
    let length = |at: usize, size: usize| {
        size + body[at + 1..][..size].iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte))
    };
    while at < body.len() {
        let (changed, whole) = match body[at] {
            tag @ 0xa0..=0xbf => (0, usize::from(tag - 0xa0)),
            0xc4 | 0xd9 => (5, length(at, 1)),
            0xc5 | 0xda => (6, length(at, 2)),
            0xc6 => (8, length(at, 4)),
            0xcc | 0xd0 => (2, 1),
            0xcd | 0xd1 | 0xdc => (3, 2),
            0xca | 0xce | 0xd2 | 0xdd => (5, 4),
            0xcb | 0xcf | 0xd3 => (9, 8),
            0xde => (3, 2),
            _ => (1, 0),
        };
        places.extend(at..at + changed);
        at += 1 + whole;
    }
    places
}

#[test]
fn model_files_with_a_valid_checksum() {
    const HEADER: usize = 24;
    let scratch = Scratch::new();
    scratch.classes("shapes", &SHAPES, 4);
    let row = |at: usize| {
        format!(
            "{},{},{},{}\n",
            at % 2,
            ["AA", "AG", "GG"][at % 3],
            at % 7,
            (at % 2) ^ usize::from(at.is_multiple_of(3))
        )
    };
    scratch.write("table.csv", "a,b,c,class\n".to_owned() + &(0..200).map(row).collect::<String>());
    let pictures = vec![
        Picture::new(24, 24, 1, shape(1, 0).into_raw()).unwrap(),
        Picture::new(2, 1, 3, vec![0_u8, 9, 99, 255, 0, 7]).unwrap(),
    ];
    let (table, workers) = (nuclet_io::table::read(&scratch.path("table.csv")).unwrap(), Workers::new(Some(1)));
    let trainings = [
        "shapes",
        "shapes --ignore rotation,position",
        "shapes --ignore auto,position,size",
        "shapes --model lenet",
        "shapes --model dbn",
        "shapes --model nucleus",
        "shapes --model higher-order --ignore position",
        "table.csv",
        "table.csv --model terms",
        "table.csv --model implicit",
        "table.csv --model higher-order",
    ];
    for training in trainings {
        scratch.ok(&format!("train {training} -o model --epochs 1"));
        let file = scratch.read("model");
        fuzz(training, &file[HEADER..], &structure(&file[HEADER..]), 150, |body| {
            let sealed =
                [&file[..12], &crc32fast::hash(&body).to_le_bytes(), &(body.len() as u64).to_le_bytes(), &body]
                    .concat();
            let Ok(model) = Model::from_bytes(&sealed) else { return false };
            let _ = (model.explain(), model.inspect(&pictures[0]));
            [Inputs::Pictures(&pictures), Inputs::Table(&table)]
                .into_iter()
                .any(|inputs| model.predict(inputs, &workers).is_ok())
        });
    }
}
