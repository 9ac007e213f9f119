//! Arrays of any shape and type, from NPY, NPZ, IDX and `.amat` files or from memory.

mod amat;
mod element;
mod file;
mod idx;
mod layout;
mod npy;
mod pictures;

use std::borrow::Cow;

pub use element::Element;
pub(crate) use file::unzipped;
pub use file::{ArrayFile, is_array_file};
pub use layout::Shape;
use nuclet::data::limits;
use nuclet::data::table::{Column, ColumnBuilder, Numbers};
use nuclet::{Error, Result, Table};
pub use pictures::ArrayPictures;

/// Values as they were stored. They are converted one picture or column at a time, so memory is never doubled.
#[derive(Clone, Debug)]
pub struct Array<'a> {
    element: Element,
    shape: Vec<usize>,
    /// Whether the first axis varies fastest.
    fortran: bool,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Array<'a> {
    /// Fails unless `bytes` fills the shape.
    pub fn new(element: Element, shape: &[usize], fortran: bool, bytes: impl Into<Cow<'a, [u8]>>) -> Result<Self> {
        let (bytes, expected) = (bytes.into(), checked_bytes(element, shape)?);
        match bytes.len() {
            found if found < expected => Err(Error::Data(format!("cut short: {found} of {expected} bytes are there"))),
            found if found > expected => Err(Error::Data(format!("there is more data than the shape {shape:?} holds"))),
            _ => Ok(Self { element, shape: shape.to_vec(), fortran, bytes }),
        }
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The distance between neighbours along each axis, in values.
    fn strides(&self) -> Vec<usize> {
        let inner = |axis: usize| if self.fortran { &self.shape[..axis] } else { &self.shape[axis + 1..] };
        (0..self.shape.len()).map(|axis| inner(axis).iter().product()).collect()
    }

    /// A two-dimensional array of numbers, to be read where it lies.
    pub fn as_numbers(&self) -> Option<impl Numbers> {
        (self.shape.len() == 2 && !self.element.is_text()).then(|| Grid { array: self, strides: self.strides() })
    }

    /// A two-dimensional array as a table whose columns are matched by position.
    pub fn to_table(&self) -> Result<Table> {
        if let Some(numbers) = self.as_numbers() {
            return Table::from_numbers(&numbers);
        }
        let (&[rows, columns], strides) = (&self.shape[..], self.strides()) else {
            return Err(Error::Data(format!("a table has two axes, but this array has the shape {:?}", self.shape)));
        };
        let at = |row: usize, column: usize| row * strides[0] + column * strides[1];
        Table::check_size(rows, columns)?;
        let texts = |column| Column::from_texts((0..rows).map(|row| self.element.text(&self.bytes, at(row, column))));
        Table::unnamed((0..columns).map(texts))
    }

    /// Like [`to_table`](Self::to_table), but frees the rows as it goes, so that both are never whole in memory.
    pub fn into_table(self) -> Result<Table> {
        const PIECES: usize = 8;
        let (&[rows, columns], false) = (&self.shape[..], self.fortran || self.element.is_text()) else {
            return self.to_table();
        };
        Table::check_size(rows, columns)?;
        let mut builders: Vec<_> = (0..columns).map(|_| ColumnBuilder::for_numbers(rows)).collect();
        let (mut bytes, line) = (self.bytes.into_owned(), columns * self.element.size);
        while !bytes.is_empty() {
            let piece = bytes.len().min(rows.div_ceil(PIECES) * line);
            for row in bytes[..piece].chunks(line) {
                let mut builders = builders.iter_mut();
                self.element.numbers(row, 0..columns, |value| {
                    builders.next().into_iter().for_each(|next| next.push_number(value))
                });
            }
            bytes.drain(..piece);
            bytes.shrink_to_fit();
        }
        Table::unnamed(builders.into_iter().map(ColumnBuilder::finish))
    }

    /// One label for each example, from a list, a single column or one-hot rows. NaN gives an empty label.
    pub fn labels(&self) -> Result<Vec<String>> {
        let is_missing = |row: usize| !self.element.is_text() && self.element.number(&self.bytes, row).is_nan();
        let text = |row| Ok(if is_missing(row) { String::new() } else { self.element.text(&self.bytes, row) });
        match self.shape[..] {
            [rows] | [rows, 1] | [1, rows] => (0..rows).map(text).collect(),
            [rows, _] => (0..rows).map(|row| self.hot_column(row).map(|column| column.to_string())).collect(),
            _ => Err(Error::Data(format!("labels are one to an example, but these have the shape {:?}", self.shape))),
        }
    }

    fn hot_column(&self, row: usize) -> Result<usize> {
        let strides = self.strides();
        let value = |column: usize| self.element.number(&self.bytes, row * strides[0] + column * strides[1]);
        match (0..self.shape[1]).filter(|&column| value(column) != 0.0).collect::<Vec<_>>()[..] {
            [column] if value(column) == 1.0 => Ok(column),
            _ => Err(Error::Data(format!("labels of shape {:?} must be one-hot, but row {row} is not", self.shape))),
        }
    }
}

struct Grid<'a> {
    array: &'a Array<'a>,
    strides: Vec<usize>,
}

impl Numbers for Grid<'_> {
    fn size(&self) -> [usize; 2] {
        [self.array.shape[0], self.array.shape[1]]
    }

    fn read(&self, column: usize, rows: &[usize], out: &mut [f64]) {
        let (first, step, mut out) = (column * self.strides[1], self.strides[0], out.iter_mut());
        let keep = move |value| out.next().into_iter().for_each(|out| *out = value);
        self.array.element.numbers(&self.array.bytes, rows.iter().map(|row| first + row * step), keep);
    }
}

/// The size of an array in bytes, if it is within the limits.
fn checked_bytes(element: Element, shape: &[usize]) -> Result<usize> {
    let refuse = |cause: String| Err(Error::Data(format!("an array of shape {shape:?} {cause}")));
    let bytes = shape.iter().fold(element.size, |product, &extent| product.saturating_mul(extent));
    if bytes == 0 {
        refuse("is empty".into())
    } else if bytes / element.size.min(8) > limits::VALUES {
        refuse(format!("is past the limit of {} values", limits::VALUES))
    } else if shape.first().is_some_and(|&rows| rows > limits::ROWS) {
        refuse(format!("is past the limit of {} rows", limits::ROWS))
    } else {
        Ok(bytes)
    }
}
