//! The trained model: what training returns, the file holds and prediction uses.

mod file;
mod fit;
mod output;
mod predictions;
mod reader;
mod summary;

pub(crate) use fit::{Fitted, Job};
pub use output::{FileKind, check_writable, write_atomically};
pub use predictions::{Predictions, Probabilities, Request, Verdict};
pub use reader::Inspection;
pub(crate) use reader::Reader;
use serde::{Deserialize, Serialize};
pub use summary::{Explanation, Summary};

pub use crate::validation::{ClassValidation, Validation};

use crate::classic::ClassicModel;
use crate::data::Rendering;
use crate::data::table::Numbers;
use crate::higher_order::HigherOrderModel;
use crate::options::check_threshold;
use crate::robust::RobustModel;
use crate::tables::{Predicted, TableModel};
use crate::{Error, Inputs, Kind, Picture, PictureSource, Result, Workers};

/// A trained classifier or regressor. It is immutable, and can be shared between threads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    kind: Kind,
    /// Empty for a regressor.
    labels: Vec<String>,
    threshold: f32,
    summary: Summary,
    #[serde(default)]
    rendering: Rendering,
    pub(crate) body: Body,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Body {
    Robust(Box<RobustModel>),
    Classic(Box<ClassicModel>),
    HigherOrder(Box<HigherOrderModel>),
    Table(Box<TableModel>),
}

impl Model {
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The class names, in the order of the probabilities. A regressor has none.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    pub fn is_regressor(&self) -> bool {
        self.labels.is_empty()
    }

    /// What training saw and chose.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The confidence from which a prediction is sure.
    pub fn threshold(&self) -> f32 {
        self.threshold
    }

    pub fn with_threshold(self, threshold: f32) -> Result<Self> {
        check_threshold(threshold)?;
        Ok(Self { threshold, ..self })
    }

    /// The scale and the backdrop of the training pictures, which prediction applies to every picture.
    pub fn rendering(&self) -> Rendering {
        self.rendering
    }

    /// The table model, unless this model reads pictures.
    pub fn table_model(&self) -> Option<&TableModel> {
        if let Body::Table(model) = &self.body { Some(model) } else { None }
    }

    /// Fails on the first unreadable input. A result does not depend on the other inputs.
    pub fn predict(&self, inputs: Inputs, workers: &Workers) -> Result<Predictions> {
        self.predict_with(inputs, Request::new(workers))
    }

    /// As [`predict`](Self::predict), with more say in how.
    pub fn predict_with(&self, inputs: Inputs, request: Request) -> Result<Predictions> {
        match inputs {
            Inputs::Pictures(pictures) => {
                let (probabilities, unreadable) = self.predict_readable(pictures, request.workers)?;
                unreadable.into_iter().next().map_or(Ok(Predictions::Classes(probabilities)), |(_, error)| Err(error))
            }
            Inputs::Table(table) => {
                self.predict_table(request, |model, threshold| model.predict(table, threshold, request))
            }
        }
    }

    /// For a table model: as [`predict`](Self::predict) on a table of these numbers, but without copying them, and
    /// reading only the columns that the model uses.
    pub fn predict_array(&self, numbers: &dyn Numbers, workers: &Workers) -> Result<Predictions> {
        self.predict_array_with(numbers, Request::new(workers))
    }

    /// As [`predict_array`](Self::predict_array), with more say in how.
    pub fn predict_array_with(&self, numbers: &dyn Numbers, request: Request) -> Result<Predictions> {
        self.predict_table(request, |model, threshold| model.predict_array(numbers, threshold, request))
    }

    fn predict_table(
        &self,
        request: Request,
        predict: impl FnOnce(&TableModel, Option<f32>) -> Result<Predicted>,
    ) -> Result<Predictions> {
        let misfit = || Error::Data("this model reads pictures, but the data is a table".into());
        let threshold = (request.needs_sure && !self.is_regressor()).then_some(self.threshold);
        let Predicted { values, unsure, .. } = predict(self.table_model().ok_or_else(misfit)?, threshold)?;
        if self.is_regressor() {
            return Ok(Predictions::Values(values));
        }
        let values = values.into_iter().map(|value| value as f32).collect();
        let probabilities = Probabilities::new(self.labels.len(), values, threshold.unwrap_or(f32::INFINITY));
        Ok(Predictions::Classes(probabilities.with_unsure(unsure)))
    }

    /// Goes on past unreadable pictures, which get even probabilities and are listed by their index.
    pub fn predict_readable(
        &self,
        pictures: &dyn PictureSource,
        workers: &Workers,
    ) -> Result<(Probabilities, Vec<(usize, Error)>)> {
        let pictures = &self.rendering.applied_to(pictures);
        let (values, unreadable) = reader::read_all(self.reader()?, self.labels.len(), pictures, workers);
        Ok((Probabilities::new(self.labels.len(), values, self.threshold), unreadable))
    }

    /// What the model sees of a picture, and which pixels decided.
    pub fn inspect(&self, picture: &Picture) -> Result<Inspection> {
        Ok(self.reader()?.inspect(&self.rendering.apply(picture.view())))
    }

    /// What the model has learned, as far as its kind can tell.
    pub fn explain(&self) -> Explanation {
        let nucleus = match &self.body {
            Body::Classic(model) => model.nucleus(),
            Body::Table(model) => model.nucleus(),
            Body::Robust(_) | Body::HigherOrder(_) => None,
        };
        Explanation {
            kind: self.kind,
            labels: self.labels.clone(),
            threshold: self.threshold,
            summary: self.summary.clone(),
            terms: self.table_model().and_then(TableModel::terms),
            nucleus,
        }
    }

    fn reader(&self) -> Result<&dyn Reader> {
        match &self.body {
            Body::Robust(model) => Ok(&**model),
            Body::Classic(model) => Ok(&**model),
            Body::HigherOrder(model) => Ok(&**model),
            Body::Table(_) => Err(Error::Data("this model reads tables, but the data is pictures".into())),
        }
    }
}
