//! Matching the rows of a labels file to picture files, however their paths are written.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use nuclet::{Error, Result};
use unicode_normalization::UnicodeNormalization;

use super::sheet::{Row, Sheet};
use crate::Naming;
use crate::picture::{PictureFiles, has_picture_ending};

/// Rows in which the column of paths is looked for.
const SAMPLE: usize = 1000;

/// What a cell refers to.
#[derive(Clone, Copy, PartialEq)]
enum Found {
    Picture(usize),
    Several,
    /// A file that exists but is not among the data.
    Elsewhere,
    Nothing,
}

pub(super) struct Finder {
    count: usize,
    /// By the path under the data's folder.
    relative: HashMap<String, Found>,
    absolute: HashMap<PathBuf, usize>,
    /// By file name, and by path or name without the ending.
    loose: HashMap<String, Found>,
    /// Single files are a choice among those listed, so a row without a file is then no mistake.
    expects_every_row: bool,
}

impl Finder {
    pub fn new(found: &[(&Path, PictureFiles)]) -> Self {
        let (mut relative, mut absolute, mut loose) = (HashMap::new(), HashMap::new(), HashMap::new());
        let files = found.iter().flat_map(|(root, files)| files.paths.iter().map(move |path| (*root, path)));
        let mut count = 0;
        for (index, (root, path)) in files.enumerate() {
            let enter = |map: &mut HashMap<String, Found>, key: &Path| {
                let known = map.entry(plain(&key.to_string_lossy())).or_insert(Found::Picture(index));
                *known = if *known == Found::Picture(index) { *known } else { Found::Several };
            };
            let name = Path::new(path.file_name().unwrap_or_default());
            let under = path.strip_prefix(root).ok().filter(|_| root != path).unwrap_or(name);
            enter(&mut relative, under);
            [name, &name.with_extension(""), &under.with_extension("")]
                .into_iter()
                .for_each(|key| enter(&mut loose, key));
            absolute.extend(resolved(path).map(|path| (path, index)));
            count += 1;
        }
        Self { count, relative, absolute, loose, expects_every_row: found.iter().all(|(root, _)| root.is_dir()) }
    }

    /// Each picture's entry in the file's column of labels, or in the one `named`.
    pub fn read(&self, file: &Path, named: Option<&str>) -> Result<Vec<Option<String>>> {
        let beside = file.parent().unwrap_or(file);
        let sheet = Sheet::read(file, |sheet| self.path_column(sheet, beside).1)?;
        self.entries(&sheet, beside, named).naming(file)
    }

    fn entries(&self, sheet: &Sheet, beside: &Path, named: Option<&str>) -> Result<Vec<Option<String>>> {
        let (key, matches) = self.path_column(sheet, beside);
        if matches == 0 {
            return Err(Error::Data("no row names one of the pictures: each row needs a path and a label".into()));
        }
        let names_a_file = |row: &Row| {
            self.find(row.cell(key), beside) != Found::Nothing || has_picture_ending(row.cell(key).as_ref())
        };
        let (above, rows) = sheet.rows.split_at(sheet.rows.iter().position(names_a_file).unwrap_or(0));
        let column = Sheet::label_column(above.last(), rows, Some(key), named)?;
        let width = above.last().map_or(0, |header| header.cells.len());

        let mut entries = vec![None; self.count];
        for row in rows {
            let (path, label) = (row.cell(key), row.cell(column));
            let refuse = |cause: &str| Err(Error::Data(format!("line {}: '{path}' {cause}", row.line)));
            match self.find(path, beside) {
                Found::Picture(_) if width > column && row.cells.iter().skip(width).any(|cell| !cell.is_empty()) => {
                    return refuse(
                        "has more cells than the header: put quotes around a label that holds the delimiter",
                    );
                }
                Found::Picture(_) if label.is_empty() => {}
                Found::Picture(index) => match entries[index].replace(label.to_owned()) {
                    Some(earlier) if earlier != label => return refuse(&format!("is both '{earlier}' and '{label}'")),
                    _ => {}
                },
                Found::Several => return refuse("could be several pictures: give its folder and its ending"),
                Found::Nothing if self.expects_every_row => return refuse("is not among the pictures"),
                Found::Nothing | Found::Elsewhere => {}
            }
        }
        if entries.iter().all(Option::is_none) {
            return Err(Error::Data(format!("column {} is empty for every picture", column + 1)));
        }
        Ok(entries)
    }

    /// The column that names the most different pictures, and how many. Full names beat bare ones, which a column of
    /// row numbers could match by chance.
    fn path_column(&self, sheet: &Sheet, beside: &Path) -> (usize, usize) {
        let score = |column: usize| {
            let cells = sheet.rows.iter().filter(|row| row.cells.len() > 1).map(|row| row.cell(column));
            let named = cells.filter_map(|cell| match self.find(cell, beside) {
                Found::Picture(index) => Some((index, 1 + usize::from(has_picture_ending(cell.as_ref())))),
                Found::Several => Some((usize::MAX, 1)),
                _ => None,
            });
            named.take(SAMPLE).collect::<HashMap<_, _>>().values().sum()
        };
        let width = sheet.rows.iter().take(SAMPLE).map(|row| row.cells.len()).max().unwrap_or(0);
        (0..width).rev().map(|column| (column, score(column))).max_by_key(|pair| pair.1).unwrap_or((0, 0))
    }

    fn find(&self, cell: &str, beside: &Path) -> Found {
        let cell = plain(cell);
        let cell = cell.trim_start_matches("./");
        if let Some(&found @ Found::Picture(_)) = self.relative.get(cell) {
            return found;
        }
        let places = [beside.join(cell), cell.into()];
        let mut existing = places.iter().filter(|place| cell.contains(['/', '.']) && place.is_file()).peekable();
        if existing.peek().is_some() {
            let index = existing.find_map(|place| self.absolute.get(&resolved(place)?));
            return index.map_or(Found::Elsewhere, |&index| Found::Picture(index));
        }
        // A path written on another machine still ends like ours.
        let mut endings = std::iter::successors(Some(cell), |path| Some(path.split_once('/')?.1));
        endings
            .find_map(|ending| self.relative.get(ending).or(self.loose.get(ending)))
            .map_or(Found::Nothing, |&found| found)
    }
}

/// A path as any system would write it: with forward slashes, and each accent joined to its letter.
fn plain(path: &str) -> String {
    path.replace('\\', "/").nfc().collect()
}

/// The path with its folder's links resolved. The file's own is kept, since several may lead to one picture.
fn resolved(path: &Path) -> Option<PathBuf> {
    Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
