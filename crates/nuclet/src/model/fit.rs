//! From a dataset to a model: the checks that every kind shares, and the choice of kind.

use super::{Body, Model, Summary};
use crate::data::{Dataset, Rendering, limits};
use crate::options::Nuisance;
use crate::run::Run;
use crate::tables::{PairScan, TableJob};
use crate::validation::Scored;
use crate::{
    Error, Inputs, Kind, Labels, Options, PictureSource, Progress, Result, Target, Workers, classic, higher_order,
    robust,
};

/// The threshold of models that do not choose their own.
const PLAIN_THRESHOLD: f32 = 0.75;

/// What each kind of picture model is trained from.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub pictures: &'a dyn PictureSource,
    pub labels: &'a Labels,
    pub groups: Option<&'a Labels>,
    pub options: &'a Options,
    pub run: Run<'a>,
}

/// What one kind of training returns.
pub(crate) struct Fitted<M> {
    pub model: M,
    pub validation: Option<Scored>,
    pub threshold: Option<f32>,
    pub ignored: Vec<Nuisance>,
    pub notes: Vec<String>,
}

impl<M> Fitted<M> {
    fn map<N>(self, wrap: impl FnOnce(Box<M>) -> N) -> Fitted<N> {
        let Self { model, validation, threshold, ignored, notes } = self;
        Fitted { model: wrap(Box::new(model)), validation, threshold, ignored, notes }
    }
}

impl Model {
    /// Trains a model. The same data and options give the same model at any number of threads.
    pub fn train(data: Dataset, options: &Options, progress: &dyn Progress) -> Result<Self> {
        Self::train_with_scans(data, options, &[], progress)
    }

    /// As [`train`](Self::train) on a table whose pairs have been scanned in parts, and with the same result.
    pub fn train_with_scans(
        data: Dataset,
        options: &Options,
        scans: &[PairScan],
        progress: &dyn Progress,
    ) -> Result<Self> {
        options.check()?;
        check_dataset(data)?;
        let run = Run { seed: options.seed, workers: &Workers::new(options.threads), progress };
        let mut rendering = Rendering::default();
        let fitted = match (data.inputs, data.target) {
            (Inputs::Table(table), target) => {
                TableJob { table, target, groups: data.groups, scans, options, run }.fit()?.map(Body::Table)
            }
            _ if !scans.is_empty() => {
                return Err(Error::Options("scans are for tables, but the data is pictures".into()));
            }
            (Inputs::Pictures(_), Target::Values(_)) => {
                return Err(Error::Data("picture models need classes, but the labels are continuous values".into()));
            }
            (Inputs::Pictures(pictures), Target::Classes(labels)) => {
                rendering = Rendering::of(pictures, run)?;
                let pictures = &rendering.applied_to(pictures);
                let job = Job { pictures, labels, groups: data.groups, options, run };
                match options.model {
                    Kind::Auto => robust::fit(job)?.map(Body::Robust),
                    Kind::Nucleus | Kind::Lenet | Kind::Dbn => classic::fit(job)?.map(Body::Classic),
                    Kind::HigherOrder => higher_order::fit(job)?.map(Body::HigherOrder),
                    kind @ (Kind::Implicit | Kind::Terms) => {
                        return Err(Error::Data(format!("the {kind} model reads tables, but the data is pictures")));
                    }
                }
            }
        };
        let (labels, class_counts) = match data.target {
            Target::Classes(labels) => (labels.names().to_vec(), labels.counts()),
            Target::Values(_) => Default::default(),
        };
        let Fitted { model: body, validation, threshold, ignored, notes } = fitted;
        let (validation, class_validation) = validation.map(|scored| (scored.validation, scored.classes)).unzip();
        let class_validation = class_validation.unwrap_or_default();
        Ok(Self {
            kind: options.model,
            labels,
            threshold: options.threshold.or(threshold).unwrap_or(PLAIN_THRESHOLD),
            summary: Summary {
                examples: data.inputs.len(),
                class_counts,
                validation,
                class_validation,
                ignored,
                notes: rendering.notes().chain(notes).collect(),
            },
            rendering,
            body,
        })
    }

    /// A copy of a default picture model that has also learned these pictures, in seconds and without forgetting the
    /// rest. Their labels must be among the model's. Of `options`, the epochs, threshold, seed and threads count.
    pub fn train_further(&self, data: Dataset, options: &Options, progress: &dyn Progress) -> Result<Self> {
        options.check()?;
        let (Body::Robust(model), Inputs::Pictures(pictures), Target::Classes(labels)) =
            (&self.body, data.inputs, data.target)
        else {
            return Err(Error::Unsupported(
                "only the default picture model can be trained further, on labelled pictures".into(),
            ));
        };
        check_counts(data)?;
        let class_of = |name: &String| {
            let unknown = || {
                Error::Data(format!("the model has no class '{name}': to add a class, train afresh on every picture"))
            };
            self.labels.iter().position(|label| label == name).ok_or_else(unknown)
        };
        let known = labels.names().iter().map(class_of).collect::<Result<Vec<usize>>>()?;
        let classes: Vec<u32> = labels.indices().iter().map(|&index| known[index as usize] as u32).collect();
        let run = Run { seed: options.seed, workers: &Workers::new(options.threads), progress };
        let pictures = &self.rendering.applied_to(pictures);
        let body = Body::Robust(Box::new(robust::train_further(model, pictures, &classes, options.epochs, run)?));

        // The earlier score is that of another model.
        let mut summary = Summary { validation: None, class_validation: Vec::new(), ..self.summary.clone() };
        summary.examples += classes.len();
        classes.iter().for_each(|&class| summary.class_counts[class as usize] += 1);
        summary.notes.push(format!(
            "Trained further on {} pictures: evaluate it on others to learn its accuracy.",
            classes.len()
        ));
        Ok(Self {
            kind: self.kind,
            labels: self.labels.clone(),
            threshold: options.threshold.unwrap_or(self.threshold),
            summary,
            rendering: self.rendering,
            body,
        })
    }
}

impl PairScan {
    /// Scans one `part` of so many `parts`, counted from 1. Training must be given the same data and options.
    pub fn new(data: Dataset, options: &Options, part: usize, parts: usize, progress: &dyn Progress) -> Result<Self> {
        options.check()?;
        check_dataset(data)?;
        let Inputs::Table(table) = data.inputs else {
            return Err(Error::Data("pairs are scanned in a table, but the data is pictures".into()));
        };
        let run = Run { seed: options.seed, workers: &Workers::new(options.threads), progress };
        TableJob { table, target: data.target, groups: data.groups, scans: &[], options, run }.scan(part, parts)
    }
}

fn check_counts(data: Dataset) -> Result<()> {
    let (examples, labelled) = (data.inputs.len(), data.target.len());
    Err(Error::Data(match data.groups {
        _ if examples == 0 => "there are no examples to train on".into(),
        _ if labelled != examples => format!("there are {examples} examples but {labelled} labels"),
        Some(groups) if groups.len() != examples => {
            format!("there are {examples} examples but {} groups", groups.len())
        }
        _ => return Ok(()),
    }))
}

fn check_dataset(data: Dataset) -> Result<()> {
    check_counts(data)?;
    let problem = match data.target {
        Target::Classes(labels) if labels.names().len() < 2 => {
            format!("every example is of one class, '{}': training needs at least two", labels.name_of(0))
        }
        Target::Classes(labels) if labels.names().len() > limits::CLASSES => {
            format!("{} classes are past the limit of {}", labels.names().len(), limits::CLASSES)
        }
        Target::Values(values) if values.iter().any(|value| !value.is_finite()) => {
            "the target holds NaN or an infinite value".into()
        }
        _ => return Ok(()),
    };
    Err(Error::Data(problem))
}
