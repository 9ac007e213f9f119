//! Examples with their labels: in memory, in files, or drawn from fonts.

use std::path::PathBuf;

use nuclet::data::Dataset;
use nuclet::data::table::Task;
use nuclet::{Error, Labels, Picture, PictureSource, Progress, Result, Target, Workers};
use nuclet_io::array::Shape;
use nuclet_io::data::respelled;
use nuclet_io::font::draw_fonts;
use nuclet_io::table::SampleFiles;
use nuclet_io::{Data, DataOptions, Examples, Purpose};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::inputs::{Coded, Given, Later, Opened, Stoppable};

#[derive(FromPyObject)]
pub enum Truth<'py> {
    Classes(Coded<'py>),
    Values(PyReadonlyArray1<'py, f64>),
}

/// Each form is a namespace with these attributes.
#[derive(FromPyObject)]
pub enum Labelled<'py> {
    Memory {
        inputs: Given<'py>,
        target: Truth<'py>,
        target_name: Option<String>,
        groups: Option<Coded<'py>>,
    },
    PictureFiles {
        paths: Vec<PathBuf>,
        labels: Option<PathBuf>,
        groups: Option<String>,
        shape: Option<Vec<usize>>,
    },
    TableFile {
        table: PathBuf,
        column: Option<String>,
        groups: Option<String>,
        regression: bool,
        pheno: Option<PathBuf>,
        covar: Option<PathBuf>,
    },
    Fonts {
        fonts: Vec<PathBuf>,
        text: String,
    },
}

/// As [`Data`], but it may borrow.
pub struct Set<'a> {
    pub examples: Opened<'a>,
    pub target: Target,
    groups: Option<Labels>,
}

/// Opens the parts as one set.
pub fn open<'a>(parts: &'a [Labelled], purpose: Purpose<'a>, workers: &'a Workers) -> Later<'a, Set<'a>> {
    let mut parts: Vec<_> = parts.iter().map(|part| part.open(purpose, workers)).collect();
    if parts.len() == 1 {
        return parts.remove(0);
    }
    Box::new(|progress| {
        let parts = parts.into_iter().map(|part| part(progress)?.into_owned_pictures());
        Ok(Set::of(Data::join(parts.collect::<Result<_>>()?)?, progress))
    })
}

impl Labelled<'_> {
    fn open<'a>(&'a self, purpose: Purpose<'a>, workers: &'a Workers) -> Later<'a, Set<'a>> {
        let mut options = DataOptions::default();
        let paths = match self {
            Self::Memory { inputs, target, target_name, groups } => {
                let (examples, groups) = (inputs.open(), groups.as_ref().map(labels));
                let target = match target {
                    Truth::Classes(classes) => Target::Classes(match purpose {
                        Purpose::Model(model) => respelled(&labels(classes), model.labels()),
                        _ => labels(classes),
                    }),
                    Truth::Values(values) => Target::Values(values.as_array().to_vec()),
                };
                return Box::new(move |progress| {
                    let examples = match (examples(progress)?, target_name) {
                        (Opened::Table(table), Some(name)) => Opened::Table(table.with_target_name(name)),
                        (examples, _) => examples,
                    };
                    Ok(Set { examples, target, groups })
                });
            }
            Self::Fonts { fonts, text } => {
                return Box::new(|progress| Ok(Set::of(draw_fonts(fonts, text, progress)?, progress)));
            }
            Self::PictureFiles { paths, labels, groups, shape } => {
                (options.labels, options.training.groups) = (labels.clone(), groups.clone());
                options.array.shape = shape.clone().map(Shape);
                &paths[..]
            }
            Self::TableFile { table, column, groups, regression, pheno, covar } => {
                options.samples = SampleFiles { pheno: pheno.clone(), covar: covar.clone() };
                (options.target, options.training.groups) = (column.clone(), groups.clone());
                options.training.task = Some(if *regression { Task::Regression } else { Task::Classes });
                options.training.as_table = true;
                std::slice::from_ref(table)
            }
        };
        Box::new(move |progress| Ok(Set::of(Data::open(paths, &options, purpose, workers, progress)?, progress)))
    }
}

fn labels(coded: &Coded) -> Labels {
    let (texts, codes) = coded.parts();
    Labels::new(texts).select(&codes.iter().map(|&code| code as usize).collect::<Vec<_>>())
}

impl<'a> Set<'a> {
    fn of(Data { examples, target, groups }: Data, progress: &'a dyn Progress) -> Self {
        let examples = match examples {
            Examples::Pictures(pictures) => Opened::Pictures(Stoppable { pictures, progress }),
            Examples::Table(table) => Opened::Table(table),
        };
        Self { examples, target, groups }
    }

    pub fn dataset(&self) -> Dataset<'_> {
        Dataset { inputs: self.examples.inputs(), target: &self.target, groups: self.groups.as_ref() }
    }

    pub fn pictures(&self) -> Result<(&dyn PictureSource, &Labels)> {
        match (&self.examples, &self.target) {
            (Opened::Pictures(pictures), Target::Classes(labels)) if pictures.len() == labels.len() => {
                Ok((pictures, labels))
            }
            _ => Err(Error::Data("pictures with one label each are needed here".into())),
        }
    }

    fn into_owned_pictures(self) -> Result<Data> {
        let (pictures, labels) = self.pictures()?;
        let owned = (0..pictures.len()).map(|index| pictures.get(index).map(Picture::into_owned));
        Ok(Data::of_pictures(Box::new(owned.collect::<Result<Vec<_>>>()?), labels.clone(), self.groups.clone()))
    }
}
