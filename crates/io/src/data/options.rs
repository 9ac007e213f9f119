//! How to read the data, once for the command line and Python.

use std::path::{Path, PathBuf};

use nuclet::{Kind, Model, PictureSource, Result};

use super::label_columns::Wanted;
use crate::array::{Array, Shape};
use crate::table::{Roles, SampleFiles, Task};

/// How an array holds its pictures.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ArrayOptions {
    /// The shape of the flattened pictures in an array's rows, such as 28x20, 32x32x3 or 3x32x32 [default: square]
    #[arg(long, value_name = "HEIGHTxWIDTH")]
    pub shape: Option<Shape>,

    /// Swap the rows and columns of an array's pictures, as EMNIST and some .amat files need
    #[arg(long)]
    pub transpose: bool,
}

impl ArrayOptions {
    pub fn pictures<'a>(&self, array: Array<'a>) -> Result<Box<dyn PictureSource + Send + 'a>> {
        let pictures = array.into_pictures(self.shape.as_ref())?;
        Ok(Box::new(if self.transpose { pictures.transposed() } else { pictures }))
    }

    pub(crate) fn any(&self) -> bool {
        self.shape.is_some() || self.transpose
    }
}

/// Where the labels are and how to read the examples. The default suits most data.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct DataOptions {
    /// A CSV of path and label for picture files; an NPY, IDX or text file of one label an example for an array
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,

    /// The column to predict, in a table, the --labels file or the --pheno file [default: found by its name, or the last;
    /// the first in --pheno]
    #[arg(long, value_name = "COLUMN")]
    pub target: Option<String>,

    #[command(flatten)]
    pub samples: SampleFiles,

    /// Take the folders directly under DATA as the classes, although they look like the parts of a data set
    #[arg(long, conflicts_with = "labels")]
    pub outer_classes: bool,

    /// Leave out unreadable pictures, and say how many, instead of stopping
    #[arg(long)]
    pub skip_unreadable: bool,

    #[command(flatten)]
    pub array: ArrayOptions,

    #[arg(skip)]
    pub training: TrainingData,
}

/// The part of [`DataOptions`] that only training uses.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct TrainingData {
    /// Examples that validation must hold out together (a device, a writer): a column of the table or of the --labels
    /// file, or a file like that one
    #[arg(long, value_name = "COLUMN|FILE")]
    pub groups: Option<String>,

    /// The only columns of a table to learn from
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub columns: Vec<String>,

    /// Columns of a table not to learn from
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub drop: Vec<String>,

    /// What a table's target holds [default: judged from its values]
    #[arg(long, value_enum)]
    pub task: Option<Task>,

    /// Read a two-dimensional array as a table, even if its rows look like flattened pictures
    #[arg(long)]
    pub as_table: bool,
}

impl DataOptions {
    /// The files that are read beside the data.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.labels, &self.samples.pheno, &self.samples.covar].into_iter().flatten().map(PathBuf::as_path)
    }

    pub(super) fn wanted_labels(&self) -> Wanted<'_> {
        Wanted { named: self.target.as_deref(), other: self.training.groups.as_deref() }
    }

    pub(super) fn roles(&self) -> Roles {
        let TrainingData { groups, columns, drop, task, .. } = self.training.clone();
        Roles { target: self.target.clone(), columns, drop, groups, task }
    }

    /// Whether an option for tables alone is set.
    pub(super) fn asks_for_table(&self) -> bool {
        let TrainingData { columns, drop, task, as_table, .. } = &self.training;
        *as_table || !columns.is_empty() || !drop.is_empty() || *task == Some(Task::Regression)
    }
}

/// What the data is for, which decides whether a two-dimensional array is pictures or a table.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Training(Kind),
    Model(&'a Model),
}

impl<'a> Purpose<'a> {
    pub(super) fn model(self) -> Option<&'a Model> {
        if let Self::Model(model) = self { Some(model) } else { None }
    }
}
