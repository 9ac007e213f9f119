//! Which of an array's axes are the pictures, their rows, their columns and their channels.

use std::str::FromStr;

use nuclet::{Error, Result};
use serde::Deserialize;

use super::Array;

/// Rows of fewer values than a picture of this side stay a table, however smooth they are.
const SMALLEST_GUESSED_SIDE: usize = 12;
/// Rows are pictures when vertical neighbours differ by less than this share of what distant pixels do.
const SMOOTH: f64 = 0.8;

/// The shape of one flattened picture in NumPy's order, parsed from text such as `28x20`, `32x32x3` or `3x32x32`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Shape(pub Vec<usize>);

impl FromStr for Shape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let extents: Option<Vec<usize>> = text.split(['x', 'X', ',']).map(|word| word.trim().parse().ok()).collect();
        let shape = extents.filter(|extents| (2..=3).contains(&extents.len())).map(Self);
        shape.ok_or_else(|| Error::Options("a shape is HEIGHTxWIDTH, with any channels before or after".into()))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub extent: usize,
    /// In values.
    pub stride: usize,
}

const SINGLE: Axis = Axis { extent: 1, stride: 0 };

#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub pictures: Axis,
    pub rows: Axis,
    pub columns: Axis,
    pub channels: Axis,
}

impl Layout {
    pub fn size(&self) -> usize {
        self.rows.extent * self.columns.extent * self.channels.extent
    }

    /// Whether each picture is one block, in the order of a [`nuclet::Picture`].
    pub fn is_packed(&self) -> bool {
        let channels = self.channels.extent;
        let expected = [(self.channels, 1), (self.columns, channels), (self.rows, channels * self.columns.extent)];
        expected.iter().all(|&(axis, stride)| axis.extent == 1 || axis.stride == stride)
    }

    /// Where one picture's values are, in the order of a [`nuclet::Picture`].
    pub fn positions(self, picture: usize) -> impl Iterator<Item = usize> {
        let along = |axis: Axis| move |start: usize| (0..axis.extent).map(move |step| start + step * axis.stride);
        along(self.rows)(picture * self.pictures.stride).flat_map(along(self.columns)).flat_map(along(self.channels))
    }
}

impl Array<'_> {
    pub(super) fn layout(&self, shape: Option<&Shape>) -> Result<Layout> {
        let refuse = |cause: &str| Err(Error::Data(format!("an array of shape {:?} {cause}", self.shape)));
        let mut axes: Vec<Axis> =
            self.shape.iter().zip(self.strides()).map(|(&extent, stride)| Axis { extent, stride }).collect();
        if let [pictures, row] = axes[..] {
            axes = match shape.cloned().or_else(|| self.square_shape()) {
                Some(Shape(extents)) if extents.iter().fold(1, |all, &one| one.saturating_mul(all)) != row.extent => {
                    return refuse(&format!("does not hold pictures of shape {extents:?}"));
                }
                // As many rows as columns are far more often one picture than a set of tiny ones.
                _ if shape.is_none() && pictures.extent == row.extent && !self.holds_flattened_pictures() => {
                    vec![SINGLE, pictures, row]
                }
                Some(Shape(extents)) => {
                    let stride = |axis: usize| row.stride * extents[axis + 1..].iter().product::<usize>();
                    let inner = extents.iter().enumerate().map(|(axis, &extent)| Axis { extent, stride: stride(axis) });
                    [pictures].into_iter().chain(inner).collect()
                }
                None => {
                    return refuse(
                        "is ambiguous: give flattened pictures a shape (--shape HEIGHTxWIDTH), and a single picture \
                         a leading axis of 1",
                    );
                }
            };
        }
        let few = |axis: Axis| axis.extent <= 4;
        let (pictures, rows, columns, channels) = match axes[..] {
            [rows, columns, channels] if few(channels) && columns.extent > 8 => (SINGLE, rows, columns, channels),
            [pictures, rows, columns] => (pictures, rows, columns, SINGLE),
            [pictures, rows, columns, channels] if few(channels) && rows.extent > 1 => {
                (pictures, rows, columns, channels)
            }
            [pictures, channels, rows, columns] if few(channels) => (pictures, rows, columns, channels),
            _ => return refuse("is not pictures: give (count, height, width), with 1 to 4 channels second or last"),
        };
        Ok(Layout { pictures, rows, columns, channels })
    }

    /// Whether the rows of this two-dimensional array look like square pictures rather than a table.
    pub fn holds_flattened_pictures(&self) -> bool {
        self.square_shape().is_some_and(|Shape(extents)| {
            let (side, columns) = (extents[1], self.shape[1]);
            let below = if extents[2..] == [3] { 3 * side } else { side };
            side >= SMALLEST_GUESSED_SIDE && self.roughness(below) < SMOOTH * self.roughness(columns / 2 + side / 2)
        })
    }

    /// The square picture that fits a row. Colours are interleaved or in planes, whichever is smoother.
    fn square_shape(&self) -> Option<Shape> {
        let [_, columns] = self.shape[..] else { return None };
        let (grey, colour) = (columns.isqrt(), (columns / 3).isqrt());
        Some(Shape(match columns {
            _ if columns == grey * grey => vec![grey, grey],
            _ if columns != 3 * colour * colour => return None,
            _ if self.roughness(3 * colour) < self.roughness(colour) => vec![colour, colour, 3],
            _ => vec![3, colour, colour],
        }))
    }

    /// The summed difference between values `lag` columns apart, over some of the rows.
    fn roughness(&self, lag: usize) -> f64 {
        let (rows, columns, strides) = (self.shape[0], self.shape[1], self.strides());
        let value =
            |row: usize, column: usize| self.element.number(&self.bytes, row * strides[0] + column * strides[1]);
        let cells = (0..rows).step_by(rows.div_ceil(64)).flat_map(|row| (0..columns).map(move |column| (row, column)));
        cells.map(|(row, column)| (value(row, column) - value(row, (column + lag) % columns)).abs().max(0.0)).sum()
    }
}
