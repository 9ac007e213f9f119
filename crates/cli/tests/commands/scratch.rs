//! A temporary folder to run the program in, and a small model of three shapes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use image::{GrayImage, Luma};

use crate::formats::png;

pub const SIDE: u32 = 24;
pub const SHAPES: [&str; 3] = ["flat", "ring", "tall"];

/// One of the [`SHAPES`], white on black, moved and sized a little by `variant`.
pub fn shape(class: usize, variant: usize) -> GrayImage {
    let (centre, reach) = ([11 + variant % 3, 11 + variant / 3 % 3], 6.0 + (variant / 9 % 3) as f32);
    GrayImage::from_fn(SIDE, SIDE, |x, y| {
        let (x, y) = ((x as f32 - centre[0] as f32).abs(), (y as f32 - centre[1] as f32).abs());
        let inside = [x < reach && y < 2.0, (x.hypot(y) - reach).abs() < 1.5, x < 2.0 && y < reach][class];
        Luma([if inside { 255 } else { 0 }])
    })
}

static MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let scratch = Scratch::new();
    scratch.classes("shapes", &SHAPES, 27);
    scratch.ok("train shapes -o model --epochs 150");
    scratch.read("model")
});

/// One row of `predict`'s output, by column name.
pub type Row = HashMap<String, String>;

pub struct Outcome {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Outcome {
    pub fn rows(&self) -> Vec<Row> {
        csv::Reader::from_reader(self.out.as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    pub fn column(&self, name: &str) -> Vec<String> {
        self.rows().iter().map(|row| row[name].clone()).collect()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.err.contains(words) || self.out.contains(words), "no '{words}' in:\n{}{}", self.err, self.out);
        self
    }
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Holds `model`, which knows the [`SHAPES`].
    pub fn with_model() -> Self {
        let scratch = Self::new();
        scratch.write("model", &*MODEL);
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// For many writes to one name: replacing a file in place makes some file systems wait for the disk.
    pub fn replace(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let _ = std::fs::remove_file(self.path(name));
        self.write(name, bytes);
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// A sub-folder of `each` pictures for each name, with the shapes in turn.
    pub fn classes(&self, folder: &str, names: &[&str], each: usize) {
        for (class, name) in names.iter().enumerate() {
            (0..each).for_each(|variant| {
                self.write(&format!("{folder}/{name}/{variant}.png"), png(shape(class % 3, variant)))
            });
        }
    }

    /// The program with the arguments in `line`, which are split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nuclet"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> Outcome {
        let output = self.command(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let outcome = Outcome { code: output.status.code(), out, err };
        assert_eq!(outcome.code, Some(code), "nuclet {line}\n{}", outcome.err);
        outcome
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Outcome {
        self.exits(0, line)
    }

    /// Each input's probabilities by the shapes' model.
    #[track_caller]
    pub fn probabilities(&self, data: &str) -> Vec<[f32; 3]> {
        let rows = self.ok(&format!("predict model {data} --probabilities")).rows();
        rows.iter().map(|row| SHAPES.map(|shape| row[&format!("p_{shape}")].parse().unwrap())).collect()
    }

    /// Asserts that `data` is read as `reference` is.
    #[track_caller]
    pub fn agrees(&self, data: &str, reference: &[[f32; 3]], tolerance: f32) {
        let found = self.probabilities(data);
        let mut pairs = found.iter().flatten().zip(reference.iter().flatten());
        assert!(
            found.len() == reference.len() && pairs.all(|(a, b)| (a - b).abs() <= tolerance),
            "{data}: {found:?}, not {reference:?}"
        );
    }
}
