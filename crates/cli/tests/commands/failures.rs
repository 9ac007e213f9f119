//! Every failure names its cause, exits with its code, and harms no file.

use std::io::Read;
use std::process::Stdio;

use crate::arrays::{LABELS, pixels};
use crate::formats::{amat, floats, gzipped, idx, npy, npz, raw_png};
use crate::scratch::{SHAPES, Scratch};

#[test]
fn bad_data_is_named_and_the_earlier_model_stays_whole() {
    let scratch = Scratch::with_model();
    let (x, y) = (npy("|u1", &[6, 24, 24], false, &pixels()), npy("|u1", &[6], false, &LABELS));
    let cut = |bytes: &[u8]| bytes[..bytes.len() * 3 / 4].to_vec();
    let with_nan =
        floats(pixels().iter().enumerate().map(|(at, &pixel)| if at == 2000 { f32::NAN } else { pixel.into() }));
    std::fs::create_dir(scratch.path("empty")).unwrap();
    scratch.classes("single", &["only"], 3);
    scratch.classes("bomb", &SHAPES, 1);
    scratch.write("bomb/flat/0.png", raw_png([30_000, 30_000], [8, 0, 0, 0, 0], &[], &[0]));
    let files = [
        ("few.npz", npz(&[("x", x.clone()), ("y", npy("|u1", &[5], false, &LABELS[..5]))]), "6 examples but 5 labels"),
        (
            "nan.npz",
            npz(&[("x", npy("<f4", &[6, 24, 24], false, &with_nan)), ("y", y.clone())]),
            "picture 3: a pixel is NaN",
        ),
        ("no-label.npz", npz(&[("x", x.clone()), ("y", npy("<f4", &[6], false, &floats([f32::NAN; 6])))]), "example 0"),
        ("names.npz", npz(&[("a", x.clone()), ("b", y.clone())]), "no array 'x' among [a, b]"),
        ("cut.npz", cut(&npz(&[("x", x.clone()), ("y", y)])), "cut short"),
        ("cut.npy", cut(&x), "cut short"),
        ("cut-ubyte", cut(&idx(&[6, 24, 24], &pixels())), "cut short"),
        ("cut.gz", cut(&gzipped(&idx(&[6, 24, 24], &pixels()))), "cut short"),
        ("cut.amat", cut(amat(&pixels(), &LABELS).as_bytes()), "line 5"),
        ("unlabelled.npy", x, "--labels"),
        ("objects.npy", npy("|O", &[1], false, &[]), "pickled"),
        ("huge-ubyte", idx(&[u32::MAX; 3], &[0]), "past the limit"),
        ("huge.npy", npy("<f8", &[1 << 40, 1 << 40], false, &[0]), "past the limit"),
        ("notes.doc", b"notes".into(), "not a readable picture"),
    ];
    files.iter().for_each(|(name, bytes, _)| scratch.write(name, bytes));
    let others = [("missing", "missing: "), ("empty", "empty"), ("single", "one class"), ("bomb", "past the limit")];
    let earlier = scratch.read("model");
    for (data, cause) in files.iter().map(|file| (file.0, file.2)).chain(others) {
        let outcome = scratch.exits(1, &format!("train {data} -o model"));
        assert!(outcome.says(cause).out.is_empty() && scratch.read("model") == earlier, "{data}");
    }
}

#[test]
fn bad_model_files_are_named() {
    let scratch = Scratch::with_model();
    scratch.classes("data", &SHAPES, 1);
    let model = scratch.read("model");
    let changed = |at: usize| [&model[..at], &[model[at] ^ 0x40], &model[at + 1..]].concat();
    let files = [
        (model[..999].to_vec(), "cut short"),
        (b"PK\x03\x04".into(), "not a nuclet model"),
        (changed(8), "newer"),
        (changed(999), "damaged"),
    ];
    for (bytes, cause) in files {
        scratch.write("bad", bytes);
        assert!(scratch.exits(1, "predict bad data").says("bad: ").says(cause).out.is_empty());
    }
}

#[test]
fn a_bad_output_is_found_before_the_data_is_read() {
    let scratch = Scratch::new();
    scratch.write("folder/file", "");
    scratch.exits(1, "train missing -o nowhere/model").says("its folder does not exist");
    scratch.exits(1, "train missing -o folder").says("it is a folder");
    scratch.exits(1, "train missing -o folder/file/model").says("cannot be written");
    scratch.exits(2, "train missing -o same --preview ./same").says("the same file");
}

#[test]
fn an_output_never_overwrites_an_input() {
    let scratch = Scratch::with_model();
    scratch.classes("data", &SHAPES, 1);
    scratch.write("labels.csv", "flat/0.png,a\nring/0.png,b\n");
    let lines = [
        "train data -o data/flat/0.png",
        "train data --labels labels.csv -o data/../labels.csv",
        "train data -o new --preview data/ring/0.png",
        "train data --from model -o model",
        "evaluate model data --report model",
        "stress model data --report data/tall/0.png",
        "explain model --report ./model",
    ];
    for line in lines {
        scratch.exits(1, line).says("would overwrite the input");
    }
    // An earlier model among the data is no input.
    for _ in 0..2 {
        scratch.ok("train data -o data/model --epochs 1");
    }
}

#[test]
fn wrong_usage_exits_with_two_and_help_has_examples() {
    let scratch = Scratch::with_model();
    let lines = [
        "",
        "train data",
        "train data -o m --epochs 0",
        "train --font f -o m",
        "predict model x --threshold 2",
        "predict model x --cells 0",
    ];
    for line in lines {
        assert!(scratch.exits(2, line).out.is_empty());
    }
    for command in ["demo", "train", "predict", "evaluate", "stress", "explain"] {
        scratch.ok(&format!("{command} --help")).says(&format!("Examples:\n  nuclet {command}"));
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let scratch = Scratch::with_model();
    scratch.write("many.npy", npy("|u1", &[6000, 24, 24], false, &pixels().repeat(1000)));
    let mut child =
        scratch.command("predict model many.npy").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 5]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_training_and_loses_no_file() {
    let scratch = Scratch::with_model();
    scratch.classes("data", &SHAPES, 3);
    let earlier = scratch.read("model");
    let mut child = scratch.command("train data -o model --epochs 1000000").stderr(Stdio::piped()).spawn().unwrap();
    // The first message comes after the handler is set.
    child.stderr.as_mut().unwrap().read_exact(&mut [0; 1]).unwrap();
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
    assert!(scratch.read("model") == earlier);
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 2);
}
