//! Sets of labelled grey digits, and MNIST's files.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use maud::{Html, html};
use nuclet::nuisance::Plane;
use nuclet::random::{Random, stream};
use nuclet::{Error, Labels, Picture, Result};
use nuclet_io::ArrayOptions;
use nuclet_io::array::ArrayFile;

use crate::Setup;

/// Training and test digits in a quick run.
const QUICK: [usize; 2] = [2000, 500];

#[derive(Clone)]
pub struct Digits {
    pub name: &'static str,
    pub pictures: Vec<Picture<'static>>,
    pub labels: Labels,
}

impl Digits {
    /// The training set and the test set.
    pub fn mnist(setup: &Setup) -> Result<[Self; 2]> {
        let read = |name, part: &str, quick: usize| {
            let file = |what: &str| {
                find(&setup.mnist, &[part, what])?.ok_or_else(|| {
                    Error::Data(format!("{}: there is no MNIST file named like {part}-{what}", setup.mnist.display()))
                })
            };
            let (pictures, labels) = (file("images")?, ArrayFile::read(&file("labels")?)?.x);
            let file = ArrayFile { y: Some(labels), ..ArrayFile::read(&pictures)? };
            Self::of_file(name, &pictures, file, false, if setup.quick { quick } else { usize::MAX })
        };
        Ok([read("training", "train", QUICK[0])?, read("clean", "t10k", QUICK[1])?])
    }

    /// One of the original background sets, which are stored transposed.
    pub fn amat(name: &'static str, path: &Path, setup: &Setup) -> Result<Self> {
        Self::of_file(name, path, ArrayFile::read(path)?, true, if setup.quick { QUICK[1] } else { usize::MAX })
    }

    fn of_file(name: &'static str, path: &Path, file: ArrayFile, transpose: bool, most: usize) -> Result<Self> {
        let labels = file.y.map_or(Ok(Vec::new()), |labels| labels.labels())?;
        let source = ArrayOptions { shape: None, transpose }.pictures(file.x)?;
        let digit = |index| {
            let picture = source.get(index).ok()?;
            Picture::new(28, 28, 1, picture.to_bytes().into_owned()).ok()
        };
        let count = source.len().min(most);
        match (0..count).map(digit).collect() {
            Some(pictures) if count > 0 && labels.len() == source.len() => {
                Ok(Self { name, pictures, labels: Labels::new(&labels[..count]) })
            }
            _ => Err(Error::Data(format!("{}: these are not 28x28 digits with one label each", path.display()))),
        }
    }

    /// The same digits, each changed at random. The draws depend on the name alone, so every network sees the same.
    pub fn changed(&self, name: &'static str, mut change: impl FnMut(Plane, &mut Random) -> Plane) -> Self {
        let mut random = stream(0, name, 0);
        let changed = |picture: &Picture| {
            let plane = change(
                Plane { width: picture.width(), height: picture.height(), values: picture.to_floats() },
                &mut random,
            );
            let bytes: Vec<u8> = plane.values.iter().map(|value| (value * 255.0).round() as u8).collect();
            Picture::new(plane.width, plane.height, 1, bytes).expect("a plane is a picture")
        };
        Self { name, pictures: self.pictures.iter().map(changed).collect(), labels: self.labels.clone() }
    }
}

impl Hash for Digits {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.pictures.iter().for_each(|picture| picture.to_bytes().hash(hasher));
        self.labels.indices().hash(hasher);
    }
}

/// A strip of the first digits of each set.
pub fn gallery<'a>(sets: impl IntoIterator<Item = &'a Digits>) -> Html {
    html! { @for set in sets { figure {
        div.strip { @for digit in set.pictures.iter().take(16) { (nuclet_report::picture(digit, set.name)) } }
        figcaption { (set.name) }
    } } }
}

/// The first file in a folder whose name holds all the `words`.
pub fn find(folder: &Path, words: &[&str]) -> Result<Option<PathBuf>> {
    let entries =
        folder.read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>).map_err(Error::io(folder))?;
    let named =
        entries.iter().filter(|entry| words.iter().all(|word| entry.file_name().to_string_lossy().contains(word)));
    Ok(named.map(std::fs::DirEntry::path).filter(|path| path.is_file()).min())
}
