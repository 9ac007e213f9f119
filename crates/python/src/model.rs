//! The one native class. Results with structure go to Python as the JSON that the command prints.

use std::path::{Path, PathBuf};

use nuclet::model::Request;
use nuclet::model::{FileKind, write_atomically};
use nuclet::stress::{self, StressOptions};
use nuclet::tables::PairScan;
use nuclet::{Error, Inputs, Options, PictureSource, Predictions, metrics};
use nuclet_io::Purpose;
use nuclet_io::picture::PictureFiles;
use nuclet_report::{evaluation_page, explanation_page, stress_page};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyType;
use serde::Serialize;

use crate::error::raise;
use crate::inputs::Given;
use crate::labelled::{self, Labelled};
use crate::options;
use crate::work::{Relay, briefly, watched, workers};

/// The JSON of a result, and its HTML page.
type Report = (String, String);
/// Each input's class, and whether the model is sure of it.
type Verdicts<'py> = (Bound<'py, PyArray1<isize>>, Bound<'py, PyArray1<bool>>);

#[pyclass(frozen, module = "nuclet._native")]
pub struct Model(pub nuclet::Model);

#[pymethods]
impl Model {
    /// From the bytes of a model file.
    #[new]
    fn new(py: Python, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| nuclet::Model::from_bytes(bytes)).map(Self).map_err(raise)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<u8>,)) {
        (py.get_type::<Self>(), (self.0.to_bytes(),))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| nuclet::Model::load(path)).map(Self).map_err(raise)
    }

    fn save(&self, py: Python, path: PathBuf, force: bool) -> PyResult<()> {
        py.detach(|| write(&path, FileKind::Model, &self.0.to_bytes(), force)).map_err(raise)
    }

    fn export(&self, py: Python, path: PathBuf, force: bool) -> PyResult<()> {
        py.detach(|| write(&path, FileKind::Onnx, &self.0.to_onnx()?, force)).map_err(raise)
    }

    /// Afresh, or further from an `earlier` model.
    #[staticmethod]
    fn train(
        py: Python,
        data: Vec<Labelled>,
        options: &str,
        earlier: Option<&Self>,
        scans: Vec<String>,
        progress: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let options: Options = options::parse(options).map_err(raise)?;
        options.check().map_err(raise)?;
        let scans: Vec<_> =
            scans.iter().map(|scan| PairScan::from_json(scan)).collect::<Result<_, _>>().map_err(raise)?;
        let purpose = earlier.map_or(Purpose::Training(options.model), |earlier| Purpose::Model(&earlier.0));
        let (relay, workers) = (Relay::default(), workers(py, options.threads)?);
        let open = labelled::open(&data, purpose, workers);
        let train = || match (open(&relay)?, earlier) {
            (set, Some(earlier)) => earlier.0.train_further(set.dataset(), &options, &relay),
            (set, None) => nuclet::Model::train_with_scans(set.dataset(), &options, &scans, &relay),
        };
        watched(py, &relay, progress, train).map(Self)
    }

    #[getter]
    fn kind(&self) -> String {
        self.0.kind().to_string()
    }

    #[getter]
    fn labels(&self) -> &[String] {
        self.0.labels()
    }

    #[getter]
    fn threshold(&self) -> f32 {
        self.0.threshold()
    }

    /// `None` for a picture model.
    #[getter]
    fn columns(&self) -> Option<Vec<&str>> {
        Some(self.0.table_model()?.column_names().collect())
    }

    /// A row of probabilities for each input, or a regressor's values.
    fn predict<'py>(&self, py: Python<'py>, given: Given, threads: Option<usize>) -> PyResult<Bound<'py, PyAny>> {
        Ok(match self.predictions(py, &given, threads, false)? {
            Predictions::Values(values) => values.into_pyarray(py).into_any(),
            Predictions::Classes(rows) => {
                let rows = Array2::from_shape_vec((rows.len(), rows.classes()), rows.into_values());
                rows.expect("probabilities are whole rows").into_pyarray(py).into_any()
            }
        })
    }

    fn decide<'py>(
        &self,
        py: Python<'py>,
        given: Given,
        threads: Option<usize>,
        needs_sure: bool,
    ) -> PyResult<Verdicts<'py>> {
        let Predictions::Classes(rows) = self.predictions(py, &given, threads, needs_sure)? else {
            return Err(raise(Error::Unsupported("a regressor has no classes".into())));
        };
        let (classes, sure): (Vec<_>, Vec<_>) = rows.verdicts().map(|one| (one.class as isize, one.sure)).unzip();
        Ok((classes.into_pyarray(py), sure.into_pyarray(py)))
    }

    /// Without a `subtitle` the page is empty.
    fn evaluate(
        &self,
        py: Python,
        data: Vec<Labelled>,
        threads: Option<usize>,
        subtitle: Option<&str>,
    ) -> PyResult<Report> {
        let (relay, workers) = (Relay::default(), workers(py, threads)?);
        let open = labelled::open(&data, Purpose::Model(&self.0), workers);
        watched(py, &relay, None, || {
            let set = open(&relay)?;
            let evaluation = metrics::evaluate(&self.0, set.examples.inputs(), &set.target, workers)?;
            let page = subtitle.map(|subtitle| evaluation_page(&self.0, set.examples.inputs(), &evaluation, subtitle));
            Ok((to_json(&evaluation), page.transpose()?.unwrap_or_default()))
        })
    }

    fn stress(
        &self,
        py: Python,
        data: Vec<Labelled>,
        photos: Option<PathBuf>,
        options: &str,
        threads: Option<usize>,
        subtitle: &str,
    ) -> PyResult<Report> {
        let options: StressOptions = options::parse(options).map_err(raise)?;
        let (relay, workers) = (Relay::default(), workers(py, threads)?);
        let open = labelled::open(&data, Purpose::Model(&self.0), workers);
        watched(py, &relay, None, || {
            let photos = photos.map(|path| PictureFiles::find(&path, &relay)).transpose()?;
            let photos = photos.as_ref().map(|photos| photos as &dyn PictureSource);
            let result = stress::stress(&self.0, open(&relay)?.pictures()?, photos, &options, workers, &relay)?;
            Ok((to_json(&result), stress_page(&result, subtitle)))
        })
    }

    /// The page shows any pictures as the model sees them. Without a `subtitle` it is empty.
    fn explain(&self, py: Python, given: Option<Given>, subtitle: Option<&str>) -> PyResult<Report> {
        let relay = Relay::default();
        let open = given.as_ref().map(Given::open);
        watched(py, &relay, None, || {
            let opened = open.map(|open| open(&relay)).transpose()?;
            let pictures = opened.as_ref().and_then(|opened| match opened.inputs() {
                Inputs::Pictures(pictures) => Some(pictures),
                Inputs::Table(_) => None,
            });
            let page = subtitle.map(|subtitle| explanation_page(&self.0, pictures, subtitle));
            Ok((to_json(&self.0.explain()), page.transpose()?.unwrap_or_default()))
        })
    }
}

impl Model {
    fn predictions(
        &self,
        py: Python,
        given: &Given,
        threads: Option<usize>,
        needs_sure: bool,
    ) -> PyResult<Predictions> {
        let relay = Relay::default();
        let request = Request { workers: workers(py, threads)?, progress: &relay, needs_sure };
        if let Given::Rows { rows } = given
            && let Some(numbers) = rows.array().map_err(raise)?.as_numbers()
        {
            return briefly(py, &relay, || self.0.predict_array_with(&numbers, request));
        }
        let open = given.open();
        let predict = || self.0.predict_with(open(&relay)?.inputs(), request);
        if given.is_small() { briefly(py, &relay, predict) } else { watched(py, &relay, None, predict) }
    }
}

/// One part of the scan of a table's pairs, as JSON for [`Model::train`].
#[pyfunction]
pub fn scan_pairs(py: Python, data: Vec<Labelled>, options: &str, part: usize, parts: usize) -> PyResult<String> {
    let options: Options = options::parse(options).map_err(raise)?;
    let (relay, workers) = (Relay::default(), workers(py, options.threads)?);
    let open = labelled::open(&data, Purpose::Training(options.model), workers);
    watched(py, &relay, None, || Ok(PairScan::new(open(&relay)?.dataset(), &options, part, parts, &relay)?.to_json()))
}

#[pyfunction]
pub fn save_report(py: Python, path: PathBuf, page: &str, force: bool) -> PyResult<()> {
    py.detach(|| write(&path, FileKind::Report, page.as_bytes(), force)).map_err(raise)
}

fn write(path: &Path, kind: FileKind, bytes: &[u8], force: bool) -> nuclet::Result<()> {
    if !force {
        kind.check_replaceable(path)?;
    }
    write_atomically(path, bytes)
}

fn to_json(result: &impl Serialize) -> String {
    serde_json::to_string(result).expect("results are plain data")
}
