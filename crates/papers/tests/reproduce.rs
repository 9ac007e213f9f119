//! Whole reproductions, on a tiny stand-in for MNIST.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use nuclet::random::{Draw, stream};
use nuclet::{Error, Picture, Progress, Silent};
use nuclet_papers::{Setup, higher_order, nucleus};

const COUNT: usize = 24;

/// Class 0 is an upright bar and class 1 a flat one.
fn bar(index: usize) -> impl Iterator<Item = u8> {
    let across = move |at: usize| if index.is_multiple_of(2) { at % 28 } else { at / 28 };
    (0..784).map(move |at| {
        255 * u8::from((12..14 + index / 8).contains(&across(at)) && (5..23).contains(&across(at % 28 * 28 + at / 28)))
    })
}

fn setup(folder: &Path) -> Setup {
    for part in ["train", "t10k"] {
        let header =
            |numbers: &[usize]| numbers.iter().flat_map(|&number| (number as u32).to_be_bytes()).collect::<Vec<u8>>();
        let pictures = [header(&[0x803, COUNT, 28, 28]), (0..COUNT).flat_map(bar).collect()].concat();
        let labels = [header(&[0x801, COUNT]), [0, 1].repeat(COUNT / 2)].concat();
        std::fs::write(folder.join(format!("{part}-images-idx3-ubyte")), pictures).unwrap();
        std::fs::write(folder.join(format!("{part}-labels-idx1-ubyte")), labels).unwrap();
    }
    Setup { mnist: folder.into(), output: folder.join("out"), quick: true, seeds: None, threads: Some(1) }
}

fn photograph(folder: &Path, contrast: f32) {
    let mut random = stream(0, "photograph", 0);
    let picture =
        Picture::new(40, 40, 1, (0..1600).map(|_| random.uniform(0.0, contrast)).collect::<Vec<_>>()).unwrap();
    std::fs::write(folder.join("photo.png"), nuclet_io::picture::encode_png(&picture)).unwrap();
}

/// Counts finished runs, and asks to stop after some.
struct Watcher {
    finished: AtomicUsize,
    patience: usize,
}

impl Progress for Watcher {
    fn warn(&self, message: &str) {
        self.finished.fetch_add(message.starts_with("finished").into(), Ordering::Relaxed);
    }

    fn cancelled(&self) -> bool {
        self.finished.load(Ordering::Relaxed) >= self.patience
    }
}

#[test]
fn an_interrupted_nucleus_run_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let setup = setup(folder.path());
    photograph(folder.path(), 1.0);
    let [hasty, patient] = [3, usize::MAX].map(|patience| Watcher { finished: 0.into(), patience });
    assert!(matches!(nucleus::reproduce(&setup, folder.path(), &hasty), Err(Error::Cancelled)));
    let findings = nucleus::reproduce(&setup, folder.path(), &patient).unwrap();
    assert_eq!(patient.finished.into_inner() + 3, findings.tables[0].rows.len());
    assert!(findings.to_string().contains("57.33"));
    assert_eq!(findings.page.matches("<h3>ROC</h3>").count(), 3);
}

#[test]
fn the_original_sets_are_read_transposed() {
    let folder = tempfile::tempdir().unwrap();
    let line = |index: usize| {
        bar(index ^ 1).map(|value| format!("{} ", value / 255)).collect::<String>() + &format!("{}\n", index % 2)
    };
    for kind in ["images", "random"] {
        let path = folder.path().join(format!("mnist_background_{kind}_test.amat"));
        std::fs::write(path, (0..COUNT).map(line).collect::<String>()).unwrap();
    }
    let tables = nucleus::reproduce(&setup(folder.path()), folder.path(), &Silent).unwrap().tables;
    let accuracies = |set: usize| tables[set].rows.iter().map(|row| &*row[1]).collect::<Vec<_>>();
    assert!(accuracies(0).contains(&"100.00"));
    assert_eq!(accuracies(0), accuracies(1));
}

#[test]
fn unusable_folders_are_named() {
    let (folder, empty) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let setup = setup(folder.path());
    photograph(folder.path(), 0.05);
    let message = |setup: &Setup| nucleus::reproduce(setup, folder.path(), &Silent).map(drop).unwrap_err().to_string();
    assert!(message(&setup).contains("too flat"));
    assert!(message(&Setup { mnist: empty.path().into(), ..setup }).contains("train-images"));
}

#[test]
fn the_periodic_network_cannot_tell_wrapped_digits_from_upright_ones() {
    let folder = tempfile::tempdir().unwrap();
    let table = higher_order::reproduce(&setup(folder.path()), &Silent).unwrap().tables.swap_remove(0);
    let row = table.rows.iter().find(|row| row[0].contains("periodic")).unwrap();
    let of = |set: &str| &*row[table.headings.iter().position(|heading| heading == set).unwrap()];
    assert_eq!([of("upright"), of("wrapped")], ["100.0"; 2]);
}
