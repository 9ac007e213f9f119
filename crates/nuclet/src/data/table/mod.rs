//! Named columns of numbers and text.
//!
//! ```
//! use nuclet::data::table::{Column, Table};
//!
//! let age = Column::from_numbers([31.0, f64::NAN, 58.0]);
//! let genotype = Column::from_texts(["AA", "AG", "NA"]);
//! let table = Table::new([("age", age), ("rs12", genotype)])?;
//! assert_eq!((table.rows(), table.names().len()), (3, 2));
//! # Ok::<(), nuclet::Error>(())
//! ```

pub mod amount;
mod builder;
pub mod cell;
mod column;
mod date;
mod numbers;
mod sample;
mod spelling;
mod target;
mod task;
mod variant;
mod writing;

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

pub use builder::ColumnBuilder;
pub(crate) use column::Cells;
pub use column::Column;
pub(crate) use date::Dates;
pub use numbers::Numbers;
pub use sample::SampleId;
pub(crate) use spelling::alleles;
pub use spelling::{Spellings, commonest_spellings};
pub use task::Task;
pub use variant::Variant;
pub use writing::Writing;

use super::limits;
use crate::{Error, Result};

/// Columns of equal length, each with a name of its own.
#[derive(Clone, Debug)]
pub struct Table {
    names: Vec<String>,
    columns: Vec<Column>,
    named: bool,
    target_name: Option<String>,
    /// By the column's name.
    variants: HashMap<String, Variant>,
    covariates: Vec<String>,
    sample_ids: Option<Vec<SampleId>>,
    writing: Box<Writing>,
    /// Where each row was before rows were selected; empty if none were.
    origins: Box<[usize]>,
}

impl Table {
    /// Fails unless there is a column, all are equally long, and no name repeats. Names are trimmed.
    pub fn new<S: AsRef<str>>(columns: impl IntoIterator<Item = (S, Column)>) -> Result<Self> {
        let (names, columns): (Vec<String>, Vec<Column>) =
            columns.into_iter().map(|(name, column)| (name.as_ref().trim().to_owned(), column)).unzip();
        let rows = columns.first().ok_or_else(|| Error::Data("the table has no input columns".into()))?.len();
        Self::check_size(rows, columns.len())?;
        let mut seen = HashMap::with_capacity(names.len());
        for (position, (name, column)) in (1..).zip(names.iter().zip(&columns)) {
            if let Some(first) = seen.insert(name, position) {
                return Err(Error::Data(format!("columns {first} and {position} are both named '{name}': rename one")));
            }
            if column.len() != rows {
                return Err(Error::Data(format!(
                    "column '{name}' has {} rows, but the first has {rows}",
                    column.len()
                )));
            }
        }
        Ok(Self {
            names,
            columns,
            named: true,
            target_name: None,
            variants: HashMap::new(),
            covariates: Vec::new(),
            sample_ids: None,
            writing: Box::default(),
            origins: Box::default(),
        })
    }

    /// Columns called `x0`, `x1` and so on, which a model matches by position.
    pub fn unnamed(columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        let columns = columns.into_iter().enumerate().map(|(position, column)| (format!("x{position}"), column));
        Ok(Self { named: false, ..Self::new(columns)? })
    }

    /// An [`unnamed`](Self::unnamed) table from any array: `cell(row, column)`. NaN is missing.
    pub fn from_fn(rows: usize, columns: usize, cell: impl Fn(usize, usize) -> f64) -> Result<Self> {
        let read = |column, rows: &[usize], out: &mut [f64]| {
            out.iter_mut().zip(rows).for_each(|(out, &row)| *out = cell(row, column));
        };
        Self::from_blocks([rows, columns], &read)
    }

    /// An [`unnamed`](Self::unnamed) copy of an array.
    pub fn from_numbers(numbers: &dyn Numbers) -> Result<Self> {
        Self::from_blocks(numbers.size(), &|column, rows, out| numbers.read(column, rows, out))
    }

    fn from_blocks([rows, columns]: [usize; 2], read: &impl Fn(usize, &[usize], &mut [f64])) -> Result<Self> {
        /// Rows copied a column at a time, so that an array of either order is read from the cache.
        const BLOCK: usize = 256;
        Self::check_size(rows, columns)?;
        let mut builders: Vec<_> = (0..columns).map(|_| ColumnBuilder::for_numbers(rows)).collect();
        let mut cells = [0.0; BLOCK];
        for start in (0..rows).step_by(BLOCK) {
            let block: Vec<usize> = (start..rows.min(start + BLOCK)).collect();
            for (column, builder) in builders.iter_mut().enumerate() {
                read(column, &block, &mut cells[..block.len()]);
                cells[..block.len()].iter().for_each(|&cell| builder.push_number(cell));
            }
        }
        Self::unnamed(builders.into_iter().map(ColumnBuilder::finish))
    }

    /// An [`unnamed`](Self::unnamed) table from whole rows of `columns` values, one row after another.
    pub fn from_rows<T: Copy + Into<f64>>(values: &[T], columns: usize) -> Result<Self> {
        if columns == 0 || !values.len().is_multiple_of(columns) {
            return Err(Error::Data(format!("{} values are not whole rows of {columns} columns", values.len())));
        }
        Self::from_fn(values.len() / columns, columns, |row, column| values[row * columns + column].into())
    }

    /// For readers, before they allocate: fails past the stated [`limits`].
    pub fn check_size(rows: usize, columns: usize) -> Result<()> {
        let sizes = [
            (rows, limits::ROWS, "rows"),
            (columns, limits::COLUMNS, "columns"),
            (rows.saturating_mul(columns), limits::VALUES, "cells"),
        ];
        sizes.into_iter().find(|(size, limit, _)| size > limit).map_or(Ok(()), |(size, limit, what)| {
            Err(Error::Data(format!("the table has {size} {what}, past the limit of {limit}")))
        })
    }

    /// Records which column the target came from. A model keeps the name, so that evaluation finds the column again.
    pub fn with_target_name(self, name: &str) -> Self {
        Self { target_name: Some(name.to_owned()), ..self }
    }

    pub fn target_name(&self) -> Option<&str> {
        self.target_name.as_deref()
    }

    /// Marks the named columns as genotypes, so that the term search adjusts for relatedness and linkage.
    pub fn with_variants(mut self, variants: impl IntoIterator<Item = (String, Variant)>) -> Self {
        self.variants.extend(variants);
        self
    }

    /// `None` unless the column was marked as genotypes.
    pub fn variant(&self, column: usize) -> Option<&Variant> {
        self.variants.get(&self.names[column])
    }

    /// Marks the named columns as covariates, in addition to those of the training options.
    pub fn with_covariates(mut self, names: impl IntoIterator<Item = String>) -> Self {
        self.covariates.extend(names);
        self
    }

    /// The columns that are marked as covariates, and are still in the table.
    pub fn covariates(&self) -> impl Iterator<Item = &String> {
        self.covariates.iter().filter(|name| self.names.contains(name))
    }

    /// Records whose each row is. Fails unless there is one id for each row.
    pub fn with_sample_ids(self, ids: Vec<SampleId>) -> Result<Self> {
        if ids.len() != self.rows() {
            return Err(Error::Data(format!("the table has {} rows, but {} sample ids", self.rows(), ids.len())));
        }
        Ok(Self { sample_ids: Some(ids), ..self })
    }

    /// Each row's id, in a table from a genotype file.
    pub fn sample_ids(&self) -> Option<&[SampleId]> {
        self.sample_ids.as_deref()
    }

    pub fn with_writing(self, writing: Writing) -> Self {
        Self { writing: Box::new(writing), ..self }
    }

    pub fn writing(&self) -> &Writing {
        &self.writing
    }

    /// Adds columns at the end. A column that the [`finder`](Self::finder) takes for one of them makes way.
    pub fn with_columns(mut self, added: Vec<(String, Column)>) -> Result<Self> {
        let replaced: HashSet<usize> = added.iter().map(|(name, _)| name.as_str()).filter_map(self.finder()).collect();
        for &position in &replaced {
            self.variants.remove(&self.names[position]);
        }
        let columns = self.names.into_iter().zip(self.columns).enumerate();
        let kept = columns.filter(|(position, _)| !replaced.contains(position)).map(|(_, column)| column);
        let Self { names, columns, .. } = Self::new(kept.chain(added))?;
        Ok(Self { names, columns, ..self })
    }

    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// False for an array, whose names are made up.
    pub fn is_named(&self) -> bool {
        self.named
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The position of a column, or an error that lists the names there are.
    pub fn position(&self, name: &str) -> Result<usize> {
        let exact = self.names.iter().position(|known| known == name);
        exact.or_else(|| self.finder()(name)).ok_or_else(|| {
            Error::Data(format!("the table has no column '{name}'; its columns are {}", listed(&self.names)))
        })
    }

    /// Finds the column of a name or, failing that, the only one that has the name in another letter case.
    pub fn finder(&self) -> impl Fn(&str) -> Option<usize> {
        let exact: HashMap<&str, usize> = self.names.iter().map(String::as_str).zip(0..).collect();
        let folded = LazyCell::new(|| {
            let mut folded = HashMap::new();
            for (position, name) in self.names.iter().enumerate() {
                folded.entry(name.to_lowercase()).and_modify(|only| *only = None).or_insert(Some(position));
            }
            let stored =
                |position: usize| Some((self.variant(position)?.stored_name.as_ref()?.to_lowercase(), Some(position)));
            folded.extend((0..self.names.len()).filter_map(stored));
            folded
        });
        move |name| exact.get(name).copied().or_else(|| *folded.get(&name.to_lowercase())?)
    }

    /// Keeps the columns whose position passes `keep`. Fails if none does.
    pub fn retain(self, keep: impl Fn(usize) -> bool) -> Result<Self> {
        let columns = self.names.into_iter().zip(self.columns).enumerate().filter(|&(position, _)| keep(position));
        let Self { names, columns, .. } = Self::new(columns.map(|(_, column)| column))?;
        Ok(Self { names, columns, ..self })
    }

    /// Keeps some rows, in the given order. Each column is freed as its successor is made.
    pub fn select(self, rows: &[usize]) -> Self {
        let origins = rows.iter().map(|&row| self.row_number(row)).collect();
        let sample_ids = self.sample_ids.map(|ids| rows.iter().map(|&row| ids[row].clone()).collect());
        Self {
            columns: self.columns.into_iter().map(|column| column.select(rows)).collect(),
            sample_ids,
            origins,
            ..self
        }
    }

    /// A row's number from 0 in the table as it was read, before any [`select`](Self::select).
    pub fn row_number(&self, row: usize) -> usize {
        self.origins.get(row).copied().unwrap_or(row)
    }
}

/// The first few names, quoted, for a message.
pub fn listed<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("'{:.60}'", name.as_ref())).collect();
    let more = if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() };
    shown.join(", ") + &more
}

/// The lower-case words of `patient_id`, `PassengerId` or `Row No.`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
