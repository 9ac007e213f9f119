//! The columns that a model expects, and finding them in a table.

use std::cell::LazyCell;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::reader::Reader;
use super::{Field, Reading, Values};
use crate::data::table::{Numbers, listed};
use crate::{Error, Result, Table};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Schema {
    /// One for each of the table's columns, and then the parts of some.
    pub fields: Vec<Field>,
}

impl Schema {
    /// The number of the table's own columns.
    pub fn width(&self) -> usize {
        self.fields.partition_point(|field| !matches!(field.reading, Reading::Part { .. }))
    }

    /// The table's column that a field is read from.
    pub fn source(&self, field: usize) -> usize {
        if let Reading::Part { column, .. } = self.fields[field].reading { column as usize } else { field }
    }

    /// For a schema that was read from a file: whether it can be bound without a panic.
    pub fn is_sound(&self) -> bool {
        let width = self.width();
        let is_sound = |(position, field): (usize, &Field)| {
            self.source(position) < width && field.familiar.as_ref().is_none_or(|familiar| !familiar.typical.is_empty())
        };
        width > 0 && self.fields.iter().enumerate().all(is_sound)
    }

    /// Finds each field's column: by name, or by position in an array.
    pub fn bind<'a>(&self, table: &'a Table) -> Result<Values<'a>> {
        self.bind_some(table, &vec![true; self.fields.len()])
    }

    /// As [`bind`](Self::bind), but only the `wanted` fields are needed, and only they can be read.
    pub fn bind_some<'a>(&self, table: &'a Table, wanted: &[bool]) -> Result<Values<'a>> {
        let (find, own) = (table.finder(), &self.fields[..self.width()]);
        let by_position = !table.is_named() && table.names().len() == own.len();
        // An array that lost columns to --drop keeps its names, and the whole array can be matched by them.
        let has_gaps = || own.iter().enumerate().any(|(position, field)| field.name != format!("x{position}"));
        // The model may have both `x` and `X`, and one must not stand in for the other.
        let names: LazyCell<HashSet<&String>, _> = LazyCell::new(|| own.iter().map(|field| &field.name).collect());
        let find =
            |name: &String| find(name).filter(|&at| table.names()[at] == *name || !names.contains(&table.names()[at]));
        let (mut readers, mut absent) = (Vec::with_capacity(self.fields.len()), Vec::new());
        let (mut dates, mut latest) = (None, 0);
        for (position, field) in self.fields.iter().enumerate().filter(|&(position, _)| wanted[position]) {
            let source = self.source(position);
            if std::mem::replace(&mut latest, source) != source {
                dates = None;
            }
            let name = &own[source].name;
            match if by_position { Some(source) } else { find(name) } {
                _ if matches!(field.reading, Reading::Skipped) => readers.push((position, Reader::SKIPPED)),
                Some(at) => readers.push((position, Reader::of_column(field, name, &table.columns()[at], &mut dates)?)),
                None => absent.push(name),
            }
        }
        if !(table.is_named() || by_position || has_gaps() && absent.is_empty()) {
            let (found, wanted) = (table.names().len(), own.len());
            return Err(Error::Data(format!("the array has {found} columns, but the model was trained on {wanted}")));
        }
        if !absent.is_empty() {
            absent.dedup();
            let (absent, present) = (listed(&absent), listed(table.names()));
            return Err(Error::Data(format!(
                "the table lacks columns that the model needs: {absent}; it has {present}"
            )));
        }
        Ok(Values::new(readers.into_iter(), self.fields.len()))
    }

    /// Reads the `wanted` columns of an array that has one for each field.
    pub fn bind_array<'a>(&self, numbers: &'a dyn Numbers, wanted: &[bool]) -> Values<'a> {
        let fields = self.fields.iter().enumerate().filter(|&(column, _)| wanted[column]);
        Values::new(fields.map(|(column, field)| (column, Reader::of_array(field, numbers, column))), wanted.len())
    }
}
