//! What models learn from and predict on.

mod labels;
mod levels;
pub mod limits;
mod picture;
mod rendering;
mod rows;
mod split;
pub mod table;
mod transparency;

pub use labels::{Labels, Target};
pub use levels::{Levels, ValueRange};
pub use picture::{Chain, Picture, PictureArray, PictureSource, Samples, Selection};
pub use rendering::Rendering;
pub use rows::LabelledRows;
pub use split::Split;
pub use table::Table;
pub use transparency::Transparency;

/// The examples, without their labels.
#[derive(Clone, Copy)]
pub enum Inputs<'a> {
    Pictures(&'a dyn PictureSource),
    Table(&'a Table),
}

impl Inputs<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Pictures(pictures) => pictures.len(),
            Self::Table(table) => table.rows(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Labelled examples to train on.
#[derive(Clone, Copy)]
pub struct Dataset<'a> {
    pub inputs: Inputs<'a>,
    pub target: &'a Target,
    /// Each example's group (a device, a writer, a font). Validation holds out whole groups.
    pub groups: Option<&'a Labels>,
}

impl<'a> Dataset<'a> {
    pub fn new(inputs: Inputs<'a>, target: &'a Target) -> Self {
        Self { inputs, target, groups: None }
    }
}
