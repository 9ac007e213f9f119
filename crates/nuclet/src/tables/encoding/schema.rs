//! The columns that a model expects, and how their cells become floats.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use nuclet_kernels::vectorised;
use serde::{Deserialize, Serialize};

use super::Values;
use crate::data::table::{Cells, Column, Numbers, cell, listed};
use crate::{Error, Result, Table};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Schema {
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Field {
    pub name: String,
    pub reading: Reading,
    /// What a missing value becomes. With `None` it stays NaN, and the model has learned what that means.
    pub fill: Option<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Reading {
    /// An identifier or an empty column, which prediction does not need.
    Skipped,
    /// As float32; an infinite number is missing.
    Numbers,
    /// As the index of the text; any other text is missing.
    Categories(Vec<String>),
}

impl Field {
    pub(super) fn skipped(name: &str) -> Self {
        Self { name: name.to_owned(), reading: Reading::Skipped, fill: None }
    }

    /// The cell that reads as `value`.
    pub(super) fn spelling(&self, value: f32) -> String {
        match &self.reading {
            Reading::Categories(categories) => categories[value as usize].clone(),
            _ => cell::spelled(value.into()),
        }
    }

    fn reader<'a>(&self, source: Source<'a>) -> Reader<'a> {
        // A file whose categories all happen to be numerals may spell them otherwise, or store them as numbers.
        let numerals = |categories: &[String]| {
            categories.iter().zip(0..).filter_map(|(text, index)| Some((cell::number(text)?, index as f32))).collect()
        };
        let numerals =
            if let Reading::Categories(categories) = &self.reading { Some(numerals(categories)) } else { None };
        Reader { source, fill: self.fill.unwrap_or(f32::NAN), by_code: Vec::new(), numerals }
    }

    pub(super) fn bind<'a>(&self, column: &'a Column) -> Result<Reader<'a>> {
        let mut reader = self.reader(Source::Cells(&column.0));
        let texts = if let Cells::Coded(texts, _) = &column.0 { &texts[..] } else { &[] };
        if let Reading::Categories(categories) = &self.reading {
            let indices: HashMap<&str, f32> =
                categories.iter().zip(0..).map(|(text, at)| (&text[..], at as f32)).collect();
            let index = |text: &str| indices.get(text).copied().unwrap_or_else(|| reader.of_text(text));
            reader.by_code = texts.iter().map(|text| index(text)).collect();
        } else if let Some(row) = column.first_word() {
            return Err(column.not_a_number(&self.name, row));
        } else {
            reader.by_code = texts.iter().map(|text| reader.of_text(text)).collect();
        }
        Ok(reader)
    }
}

/// One column of one table, ready to be read as its field says.
pub(super) struct Reader<'a> {
    source: Source<'a>,
    fill: f32,
    by_code: Vec<f32>,
    /// For categories: those that are numbers, with their index.
    numerals: Option<Vec<(f64, f32)>>,
}

enum Source<'a> {
    Skipped,
    Cells(&'a Cells),
    /// One of its columns.
    Array(&'a dyn Numbers, usize),
}

impl Reader<'_> {
    const SKIPPED: Self = Self { source: Source::Skipped, fill: f32::NAN, by_code: Vec::new(), numerals: None };

    pub fn read(&self, rows: &[usize], out: &mut [f32]) {
        let pairs = out.iter_mut().zip(rows);
        match self.source {
            Source::Skipped => pairs.for_each(|(out, _)| *out = self.fill),
            Source::Cells(Cells::Single(values)) => {
                pairs.for_each(|(out, &row)| *out = self.of_number(values[row].into()))
            }
            Source::Cells(Cells::Double(values)) => pairs.for_each(|(out, &row)| *out = self.of_number(values[row])),
            Source::Cells(Cells::Coded(_, codes)) => pairs.for_each(|(out, &row)| *out = self.by_code[codes.get(row)]),
            Source::Array(numbers, column) => {
                let mut cells = vec![0.0; rows.len()];
                numbers.read(column, rows, &mut cells);
                vectorised!(out.iter_mut().zip(cells).for_each(|(out, cell)| *out = self.of_number(cell)));
            }
        }
    }

    fn of_text(&self, text: &str) -> f32 {
        self.of_number(cell::number(text).unwrap_or(f64::NAN))
    }

    #[inline(always)]
    fn of_number(&self, value: f64) -> f32 {
        match &self.numerals {
            Some(numerals) => {
                numerals.iter().find(|numeral| numeral.0 == cell::kept(value)).map_or(self.fill, |numeral| numeral.1)
            }
            None if (value as f32).is_finite() => value as f32 + 0.0,
            None => self.fill,
        }
    }
}

impl Schema {
    /// The same, but every missing cell stays missing.
    pub fn unfilled(&self) -> Self {
        Self { fields: self.fields.iter().map(|field| Field { fill: None, ..field.clone() }).collect() }
    }

    /// Finds each field's column: by name, or by position in an array.
    pub fn bind<'a>(&self, table: &'a Table) -> Result<Values<'a>> {
        self.bind_some(table, &vec![true; self.fields.len()])
    }

    /// As [`bind`](Self::bind), but only the `wanted` columns are needed, and only they can be read.
    pub fn bind_some<'a>(&self, table: &'a Table, wanted: &[bool]) -> Result<Values<'a>> {
        let find = table.finder();
        let by_position = !table.is_named() && table.names().len() == self.fields.len();
        // An array that lost columns to --drop keeps its names, and the whole array can be matched by them.
        let has_gaps = self.fields.iter().enumerate().any(|(position, field)| field.name != format!("x{position}"));
        // The model may have both `x` and `X`, and one must not stand in for the other.
        let own: LazyCell<HashSet<&String>, _> =
            LazyCell::new(|| self.fields.iter().map(|field| &field.name).collect());
        let find =
            |name: &String| find(name).filter(|&at| table.names()[at] == *name || !own.contains(&table.names()[at]));
        let (mut readers, mut absent) = (Vec::with_capacity(self.fields.len()), Vec::new());
        for (position, field) in self.fields.iter().enumerate() {
            match if by_position { Some(position) } else { find(&field.name) } {
                _ if !wanted[position] => {}
                _ if matches!(field.reading, Reading::Skipped) => readers.push((position, Reader::SKIPPED)),
                Some(found) => readers.push((position, field.bind(&table.columns()[found])?)),
                None => absent.push(&field.name),
            }
        }
        if !(table.is_named() || by_position || has_gaps && absent.is_empty()) {
            let (found, wanted) = (table.names().len(), self.fields.len());
            return Err(Error::Data(format!("the array has {found} columns, but the model was trained on {wanted}")));
        }
        if !absent.is_empty() {
            let (absent, present) = (listed(&absent), listed(table.names()));
            return Err(Error::Data(format!(
                "the table lacks columns that the model needs: {absent}; it has {present}"
            )));
        }
        Ok(Values::new(readers.into_iter(), self.fields.len()))
    }

    /// Reads the `wanted` columns of an array that has one for each field.
    pub fn bind_array<'a>(&self, numbers: &'a dyn Numbers, wanted: &[bool]) -> Values<'a> {
        let reader = |(column, field): (usize, &Field)| match field.reading {
            Reading::Skipped => (column, Reader::SKIPPED),
            _ => (column, field.reader(Source::Array(numbers, column))),
        };
        Values::new(self.fields.iter().enumerate().filter(|&(column, _)| wanted[column]).map(reader), wanted.len())
    }
}
