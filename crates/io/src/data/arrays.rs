//! Labelled examples from an array file.

use std::path::Path;

use nuclet::data::table::{Column, Task};
use nuclet::{Error, Kind, Labels, Progress, Result, Table};

use super::label_columns::{LabelColumns, Wanted};
use super::sheet::Sheet;
use super::{Data, DataOptions, Examples, Purpose};
use crate::Naming;
use crate::array::{Array, ArrayFile, is_array_file};
use crate::table::split;

pub(super) fn open(path: &Path, options: &DataOptions, purpose: Purpose, progress: &dyn Progress) -> Result<Data> {
    let ArrayFile { x, y, groups } = ArrayFile::read(path)?;
    let examples = match is_table(&x, options, purpose, progress) {
        true => x.into_table().map(Examples::Table),
        false => options.array.pictures(x).map(Examples::Pictures),
    }
    .naming(path)?;
    let count = examples.inputs().len();
    let labels = match (&options.labels, y, examples) {
        (Some(file), _, examples) => (read_list(file, options.wanted_labels(), count)?, examples),
        (None, Some(y), examples) => (counted(y.labels(), count).naming(path)?, examples),
        (None, None, Examples::Table(table)) if options.target.is_some() => {
            return Ok(Data::of_table(split(table, &options.roles(), purpose.model()).naming(path)?, progress));
        }
        (None, None, _) => {
            return Err(Error::Data("there are no labels: give --labels FILE, or an NPZ with an array 'y'".into()))
                .naming(path);
        }
    };
    let groups = match (&options.training.groups, &options.labels) {
        (Some(column), Some(file)) if !Path::new(column).is_file() => {
            Some(read_list(file, Wanted { named: Some(column), other: None }, count)?)
        }
        (Some(file), _) => Some(read_list(Path::new(file), Wanted::default(), count)?),
        (None, _) => groups.map(|groups| counted(groups.labels(), count).naming(path)).transpose()?,
    };
    match labels {
        (labels, Examples::Table(table)) => label_table(table, &labels, groups, options, purpose, progress),
        (labels, Examples::Pictures(pictures)) => check_classes(&labels)
            .map(|()| Data::of_pictures(pictures, Labels::new(&labels), groups.as_deref().map(Labels::new))),
    }
    .naming(path)
}

fn is_table(array: &Array, options: &DataOptions, purpose: Purpose, progress: &dyn Progress) -> bool {
    match purpose {
        _ if array.shape().len() != 2 => false,
        Purpose::Model(model) => model.table_model().is_some(),
        _ if options.asks_for_table() => true,
        _ if options.array.any() => false,
        Purpose::Training(Kind::Lenet) => false,
        Purpose::Training(Kind::Terms | Kind::Implicit) => true,
        Purpose::Training(_) if array.holds_flattened_pictures() => {
            progress.warn("the array's rows are read as flattened square pictures; --as-table reads them as a table");
            false
        }
        Purpose::Training(_) => {
            progress
                .warn("the array is read as a table; if its rows are flattened pictures, give --shape HEIGHTxWIDTH");
            true
        }
    }
}

/// One entry for each of `count` examples, from an array or from a column of a text file.
fn read_list(path: &Path, wanted: Wanted, count: usize) -> Result<Vec<String>> {
    if is_array_file(path) {
        let file = ArrayFile::read(path)?;
        return counted(file.y.unwrap_or(file.x).labels(), count).naming(path);
    }
    let sheet = Sheet::read(path, |sheet| sheet.rows.iter().filter(|row| row.cells.len() > 1).count())?;
    // A header is known by its names, or by being the one row too many above a list of numbers or flags.
    let is_value = |cell: &String| cell.parse::<f64>().is_ok() || cell.to_lowercase().parse::<bool>().is_ok();
    let is_values = |row: usize| sheet.rows[row].cells.iter().all(is_value);
    let is_worded =
        |row: usize| sheet.rows.get(row).is_some_and(|row| row.cells.iter().any(|cell| wanted.is_heading(cell)));
    let surplus = sheet.rows.len().saturating_sub(count);
    let start = match surplus {
        _ if is_worded(0) => 1,
        // There are titles above the header.
        2.. if is_worded(surplus - 1) => surplus,
        _ => usize::from(surplus == 1 && !is_values(0) && is_values(1)),
    };
    let (header, rows) = sheet.rows.split_at(start);
    let counts_rows =
        |from: usize| (from..).zip(rows).all(|(number, row)| row.cells.len() > 1 && row.cell(0) == number.to_string());
    let index_column = (counts_rows(0) || counts_rows(1)).then_some(0);
    let columns = LabelColumns::find(header.last(), rows, index_column, wanted).naming(path)?;
    counted(rows.iter().map(|row| columns.label(row).map(str::to_owned)).collect(), count).naming(path)
}

fn counted(labels: Result<Vec<String>>, count: usize) -> Result<Vec<String>> {
    labels.and_then(|labels| match labels.len() {
        found if found != count => Err(Error::Data(format!("there are {count} examples but {found} labels"))),
        _ => Ok(labels),
    })
}

fn check_classes(labels: &[String]) -> Result<()> {
    if let Some(example) = labels.iter().position(String::is_empty) {
        return Err(Error::Data(format!("the label of example {example} is empty or NaN: remove that example")));
    }
    let fractions = labels.iter().filter(|label| label.parse::<f64>().is_ok_and(|value| value.fract().abs() > 0.0));
    match fractions.collect::<std::collections::HashSet<_>>().len() {
        distinct if distinct > 10 && 2 * distinct > labels.len() => {
            Err(Error::Data("picture models need classes, but the labels are continuous values".into()))
        }
        _ => Ok(()),
    }
}

fn label_table(
    table: Table,
    labels: &[String],
    groups: Option<Vec<String>>,
    options: &DataOptions,
    purpose: Purpose,
    progress: &dyn Progress,
) -> Result<Data> {
    let column = Column::from_texts(labels);
    let trained = purpose.model().map(|model| if model.is_regressor() { Task::Regression } else { Task::Classes });
    let task = trained.or(options.training.task).unwrap_or_else(|| column.task());
    if task == Task::Regression && trained.or(options.training.task).is_none() {
        progress.warn("the labels are continuous, so this is a regression; --task classes treats them as classes");
    }
    let (target, rows) = column.target("y", task)?;
    let positions = |names: &[String]| names.iter().map(|name| table.position(name)).collect::<Result<Vec<_>>>();
    let (chosen, dropped) = (positions(&options.training.columns)?, positions(&options.training.drop)?);
    let mut table =
        table.retain(|column| (chosen.is_empty() || chosen.contains(&column)) && !dropped.contains(&column))?;
    if rows.len() < table.rows() {
        progress.warn(&format!(
            "{} of {} rows have no label and are left out",
            table.rows() - rows.len(),
            table.rows()
        ));
        table = table.select(&rows);
    }
    Ok(Data {
        examples: Examples::Table(table),
        target,
        groups: groups.map(|groups| Labels::new(&groups).select(&rows)),
    })
}
