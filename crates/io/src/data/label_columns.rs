//! Which columns of a sheet hold the labels.

use std::collections::HashSet;

use nuclet::data::table::listed;
use nuclet::{Error, Result};

use super::sheet::Row;

/// Headings that mark the labels, in any letter case.
const LABEL_NAMES: [&str; 6] = ["label", "class", "target", "labels", "category", "y"];

/// What is wanted of a sheet.
#[derive(Clone, Copy, Default)]
pub(super) struct Wanted<'a> {
    /// The heading of the column to read; without it, the labels are found.
    pub named: Option<&'a str>,
    /// The heading of a column that has another use.
    pub other: Option<&'a str>,
}

impl Wanted<'_> {
    /// Whether a column with this heading holds labels or groups.
    pub fn is_heading(self, cell: &str) -> bool {
        LABEL_NAMES.into_iter().chain(self.named).chain(self.other).any(|name| cell.eq_ignore_ascii_case(name))
    }
}

pub(super) enum LabelColumns {
    One(usize),
    /// A column and a name for each class.
    OneHot(Vec<(usize, String)>),
}

impl LabelColumns {
    /// The column that is named; or else one-hot columns, one headed like labels, or the only one beside the `key`.
    pub fn find(header: Option<&Row>, rows: &[Row], key: Option<usize>, wanted: Wanted) -> Result<Self> {
        let headings = header.map_or(&[][..], |header| &header.cells);
        let headed = |name: &str| {
            let mut columns =
                (0..headings.len()).filter(|&at| Some(at) != key && headings[at].eq_ignore_ascii_case(name));
            let first = columns.next()?;
            Some(match columns.any(|other| rows.iter().any(|row| row.cell(other) != row.cell(first))) {
                true => Err(Error::Data(format!("two columns are headed '{name}', and they differ: rename one"))),
                false => Ok(first),
            })
        };
        if let Some(name) = wanted.named {
            let absent = || Error::Data(format!("there is no column '{name}' among [{}]", listed(headings)));
            return headed(name).ok_or_else(absent)?.map(Self::One);
        }
        let (width, other) =
            (rows.iter().map(|row| row.cells.len()).max().unwrap_or(1), wanted.other.and_then(headed).transpose()?);
        let mut used: Vec<usize> =
            (0..width).filter(|&at| Some(at) != key && rows.iter().any(|row| !row.cell(at).is_empty())).collect();
        let is_index = |at: usize| {
            let mut seen = HashSet::new();
            header.is_some_and(|header| header.marks_index(at))
                && rows.iter().all(|row| row.cell(at).parse::<u64>().is_ok_and(|number| seen.insert(number)))
        };
        let is_only = used.len() == 1;
        used.retain(|&at| (is_only || Some(at) != other) && ((is_only && at > 0) || !is_index(at)));
        // A stray cell among flags is then reported with its line.
        let are_flags =
            used.iter().all(|&at| 4 * rows.iter().filter(|row| flag(row.cell(at)).is_none()).count() < rows.len());
        let one_hot = Self::OneHot(used.iter().copied().zip(class_names(header, &used)).collect());
        // One class of an alphabet is called 'y'.
        let is_alphabet = || are_flags && used.len() > 2 && rows.iter().all(|row| one_hot.label(row).is_ok());
        match (LABEL_NAMES.into_iter().find_map(headed).transpose()?, &used[..]) {
            (Some(column), _) if !is_alphabet() => Ok(Self::One(column)),
            (None, &[column]) => Ok(Self::One(column)),
            (None, []) => Err(Error::Data("it holds no labels".into())),
            _ if are_flags => Ok(one_hot),
            _ => Err(Error::Data(
                "several columns could be the labels: head one 'label', or name it with --target".into(),
            )),
        }
    }

    pub fn first(&self) -> usize {
        match self {
            Self::One(column) => *column,
            Self::OneHot(classes) => classes[0].0,
        }
    }

    /// Empty for a row without one.
    pub fn label<'a>(&'a self, row: &'a Row) -> Result<&'a str> {
        let refuse = |cause: &str| Err(Error::Data(format!("line {}: {cause}", row.line)));
        let Self::OneHot(classes) = self else {
            let label = row.cell(self.first());
            return if label.contains('\n') {
                refuse("the label runs over several lines: is a quote left open?")
            } else {
                Ok(label)
            };
        };
        if let Some(stray) = classes.iter().map(|class| row.cell(class.0)).find(|cell| flag(cell).is_none()) {
            return refuse(&format!(
                "one-hot labels are 0 or 1, not '{stray}': mend it, or name one column with --target"
            ));
        }
        let mut marked = classes.iter().filter(|class| flag(row.cell(class.0)) == Some(true));
        match (marked.next(), marked.count()) {
            (Some((_, name)), 0) => Ok(name),
            _ if classes.iter().all(|class| row.cell(class.0).is_empty()) => Ok(""),
            (first, others) => refuse(&format!(
                "one-hot labels mark one class in each row, but this marks {}: mend it, or name one column with --target",
                first.map_or(0, |_| 1 + others)
            )),
        }
    }
}

fn flag(cell: &str) -> Option<bool> {
    match cell.parse::<f64>() {
        Ok(number) => (number == 0.0 || number == 1.0).then_some(number == 1.0),
        Err(_) if cell.is_empty() => Some(false),
        Err(_) => cell.to_ascii_lowercase().parse().ok(),
    }
}

/// The headings, without the `label_` that pandas puts before each; or else the positions, as for an array.
fn class_names(header: Option<&Row>, columns: &[usize]) -> Vec<String> {
    let Some(header) = header.filter(|header| columns.iter().all(|&at| !header.cell(at).is_empty())) else {
        return (0..columns.len()).map(|position| position.to_string()).collect();
    };
    let without = |name: &str| {
        columns.iter().map(|&at| Some(header.cell(at).strip_prefix(name)?.strip_prefix('_')?.to_owned())).collect()
    };
    LABEL_NAMES
        .into_iter()
        .find_map(without)
        .unwrap_or_else(|| columns.iter().map(|&at| header.cell(at).to_owned()).collect())
}
