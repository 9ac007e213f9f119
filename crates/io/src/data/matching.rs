//! Matching the rows of a labels file to picture files, however their paths are written.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use nuclet::{Error, Result};
use unicode_normalization::UnicodeNormalization;

use super::label_columns::{LabelColumns, Wanted};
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
    /// By path and by name in lower case, since Windows and macOS do not mind it.
    folded: HashMap<String, Found>,
    /// Single files are a choice among those listed, so a row without a file is then no mistake.
    expects_every_row: bool,
}

impl Finder {
    pub fn new(found: &[(&Path, PictureFiles)]) -> Self {
        let (mut relative, mut absolute, mut loose) = (HashMap::new(), HashMap::new(), HashMap::new());
        let mut folded = HashMap::new();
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
            [under, name].into_iter().for_each(|key| enter(&mut folded, key.to_string_lossy().to_lowercase().as_ref()));
            absolute.extend(resolved(path).map(|path| (path, index)));
            count += 1;
        }
        Self {
            count,
            relative,
            absolute,
            loose,
            folded,
            expects_every_row: found.iter().all(|(root, _)| root.is_dir()),
        }
    }

    /// Each picture's entry in the `wanted` column of the file.
    pub fn read(&self, file: &Path, wanted: Wanted) -> Result<Vec<Option<String>>> {
        let beside = file.parent().unwrap_or(file);
        let sheet = Sheet::read(file, |sheet| self.fits(&sheet.rows, beside).into_iter().max().unwrap_or(0))?;
        self.entries(&sheet, beside, wanted).naming(file)
    }

    fn entries(&self, sheet: &Sheet, beside: &Path, wanted: Wanted) -> Result<Vec<Option<String>>> {
        let (header, rows) = self.header_and_rows(sheet, beside, wanted)?;
        let key = self.path_column(header, rows, beside, wanted)?;
        let columns = LabelColumns::find(header, rows, Some(key), wanted)?;
        let column = columns.first();
        let width = header.map_or(0, |header| header.cells.len());

        let mut entries = vec![None; self.count];
        for row in rows {
            let (path, label) = (row.cell(key), columns.label(row)?);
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

    /// The rows begin at the first that names a file, and the header is among those above.
    fn header_and_rows<'a>(
        &self,
        sheet: &'a Sheet,
        beside: &Path,
        wanted: Wanted,
    ) -> Result<(Option<&'a Row>, &'a [Row])> {
        let best = best_of(&self.fits(&sheet.rows, beside))?;
        let names_a_file = |row: &Row| {
            self.find(row.cell(best), beside) != Found::Nothing || has_picture_ending(row.cell(best).as_ref())
        };
        let mut start = sheet.rows.iter().position(names_a_file).unwrap_or(0);
        // Under pandas' header `,0,1`, the first row begins with its number.
        if let [first, second, ..] = &sheet.rows[start..]
            && first.cell(0).is_empty()
            && first.cell(1) == "0"
            && second.cell(0).parse::<u64>().is_ok()
        {
            start += 1;
        }
        let is_worded = |row: &Row| row.cells.len() > 1 && row.cells.iter().any(|cell| wanted.is_heading(cell));
        // Titles above it and units below it say less than the header does.
        let words = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len();
        let (above, rows) = sheet.rows.split_at(start);
        Ok((above.iter().max_by_key(|row| (is_worded(row), words(row))), rows))
    }

    /// The column that names the most pictures. Numbers can name pictures by chance, so labels and a data frame's row
    /// numbers come last, and a rival that says otherwise is an error.
    fn path_column(&self, header: Option<&Row>, rows: &[Row], beside: &Path, wanted: Wanted) -> Result<usize> {
        let (mut fits, sample) = (self.fits(rows, beside), &rows[..rows.len().min(SAMPLE)]);
        let is_index = |column: usize| header.is_some_and(|header| header.marks_index(column));
        let is_label = |column: usize| header.is_some_and(|header| wanted.is_heading(header.cell(column)));
        let is_name = |column: usize| {
            let distinct = sample.iter().map(|row| row.cell(column)).collect::<HashSet<_>>().len();
            !is_index(column) && !is_label(column) && nearly(distinct, sample.len())
        };
        let has_names = (0..fits.len()).any(|column| fits[column] > 0 && is_name(column));
        let has_others = (0..fits.len()).any(|column| fits[column] > 0 && !is_label(column));
        for (column, fit) in fits.iter_mut().enumerate() {
            let has_endings = sample.iter().any(|row| has_picture_ending(row.cell(column).as_ref()));
            if !has_endings && ((has_names && is_index(column)) || (has_others && is_label(column))) {
                *fit = 0;
            }
        }
        let best = best_of(&fits)?;
        for rival in (0..fits.len()).filter(|&column| column != best && nearly(fits[column], fits[best])) {
            let differs = |row: &&Row| self.find(row.cell(best), beside) != self.find(row.cell(rival), beside);
            if let Some(row) = rows.iter().find(differs) {
                return Err(Error::Data(format!(
                    "columns {} and {} both name the pictures, and line {} has '{}' in one and '{}' in the other: \
                     remove the wrong column",
                    best + 1,
                    rival + 1,
                    row.line,
                    row.cell(best),
                    row.cell(rival)
                )));
            }
        }
        Ok(best)
    }

    /// For each column, how many different pictures it names. Full names count twice.
    fn fits(&self, rows: &[Row], beside: &Path) -> Vec<usize> {
        let fit = |column: usize| {
            let cells = rows.iter().filter(|row| row.cells.len() > 1).map(|row| row.cell(column));
            let named = cells.filter_map(|cell| match self.find(cell, beside) {
                Found::Picture(index) => Some((index, 1 + usize::from(has_picture_ending(cell.as_ref())))),
                Found::Several => Some((usize::MAX, 1)),
                _ => None,
            });
            named.take(SAMPLE).collect::<HashMap<_, _>>().values().sum()
        };
        (0..rows.iter().take(SAMPLE).map(|row| row.cells.len()).max().unwrap_or(0)).map(fit).collect()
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
        let endings = || std::iter::successors(Some(cell), |path| Some(path.split_once('/')?.1));
        endings()
            .find_map(|ending| self.relative.get(ending).or(self.loose.get(ending)))
            .or_else(|| endings().find_map(|ending| self.folded.get(&ending.to_lowercase())))
            // A data frame writes whole numbers as floats once one is missing.
            .or_else(|| self.loose.get(cell.strip_suffix(".0")?))
            .map_or(Found::Nothing, |&found| found)
    }
}

/// The first of the columns that fit best.
fn best_of(fits: &[usize]) -> Result<usize> {
    let best = (0..fits.len()).rev().filter(|&column| fits[column] > 0).max_by_key(|&column| fits[column]);
    best.ok_or_else(|| Error::Data("no row names one of the pictures: each row needs a path and a label".into()))
}

fn nearly(part: usize, whole: usize) -> bool {
    10 * part >= 9 * whole
}

/// A path as any system would write it: with forward slashes, and each accent joined to its letter.
fn plain(path: &str) -> String {
    path.replace('\\', "/").nfc().collect()
}

/// The path with its folder's links resolved. The file's own is kept, since several may lead to one picture.
fn resolved(path: &Path) -> Option<PathBuf> {
    Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
