//! Noticing that a folder's sub-folders are the parts of a data set, such as its training and test pictures, and not classes.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use nuclet::data::table::listed;
use nuclet::{Error, Result};

use crate::Naming;

const TRAINING_WORDS: [&str; 3] = ["train", "training", "trainset"];
const TESTING_WORDS: [&str; 8] = ["test", "testing", "testset", "val", "valid", "validation", "eval", "dev"];

/// A folder directly under the root.
#[derive(Default)]
struct Outer<'a> {
    /// The names of the folders within it that hold pictures.
    inner: BTreeSet<&'a OsStr>,
    /// What to give in place of the root, for those to be the classes.
    advice: Option<&'a Path>,
    pictures: usize,
}

/// The folders between `root` and a picture under it.
pub(super) fn folders<'a>(root: &Path, picture: &'a Path) -> &'a Path {
    picture.parent().and_then(|parent| parent.strip_prefix(root).ok()).unwrap_or(Path::new(""))
}

/// Refuses a layout that has another reading, unless its outer folders are `known` classes.
pub(super) fn check(root: &Path, pictures: &[PathBuf], known: &[String]) -> Result<()> {
    let mut outers: BTreeMap<_, Outer> = BTreeMap::new();
    for picture in pictures {
        let mut names = folders(root, picture).iter();
        let Some(name) = names.next() else { continue };
        let outer = outers.entry(name.to_string_lossy()).or_default();
        outer.pictures += 1;
        if let Some(inner) = names.next_back() {
            outer.inner.insert(inner);
            outer.advice = outer.advice.or(picture.ancestors().nth(2));
        }
    }
    let mut holders: BTreeMap<&OsStr, usize> = BTreeMap::new();
    outers.values().flat_map(|outer| &outer.inner).for_each(|inner| *holders.entry(inner).or_default() += 1);
    // A lone folder is no set of classes, whatever it holds.
    let repeats =
        |outer: &&Outer| outer.inner.iter().filter(|&inner| holders[inner] >= outers.len().min(2)).count() > 1;
    let named = |words: &[&str]| outers.keys().filter(|name| has_word(name, words)).count();
    let has_names_of_parts = named(&TRAINING_WORDS) > 0 && named(&TESTING_WORDS) > 0 && outers.len() <= 4;
    let is_split = 2 * outers.values().filter(repeats).count() > outers.len() || has_names_of_parts;
    if !is_split || outers.keys().any(|name| known.iter().any(|class| class == name)) {
        return Ok(());
    }
    let (name, best) = outers
        .iter()
        .max_by_key(|(name, outer)| (has_word(name, &TRAINING_WORDS), outer.pictures))
        .expect("a split has parts");
    let advice = best.advice.map_or_else(
        || format!("{} with --labels", root.join(&**name).display()),
        |folder| folder.display().to_string(),
    );
    Err(Error::Data(format!(
        "its folders ({}) look like parts of a data set, not classes: give one part, such as {advice}. If they are the \
         classes, add --outer-classes, or give each picture's label",
        listed(&outers.keys().collect::<Vec<_>>())
    )))
    .naming(root)
}

fn has_word(name: &str, words: &[&str]) -> bool {
    name.to_lowercase().split(|letter: char| !letter.is_alphabetic()).any(|word| words.contains(&word))
}
