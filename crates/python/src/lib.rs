//! `nuclet._native`: one model class and the command, for the estimators in `python/nuclet`.

mod error;
mod inputs;
mod labelled;
mod model;
mod options;
mod work;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use nuclet::data::table::Column;
    use pyo3::prelude::*;

    use crate::error::raise;
    use crate::inputs::Buffer;
    #[pymodule_export]
    use crate::model::{Model, save_report, scan_pairs};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `nuclet` command and returns its exit code.
    #[pyfunction]
    fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| nuclet_cli::run(arguments))
    }

    /// Each row's FID, which is empty if the file gives none, and its IID.
    #[pyfunction]
    fn sample_ids(py: Python, path: PathBuf) -> PyResult<Vec<(String, String)>> {
        let ids = py.detach(|| nuclet_io::table::sample_ids(&path)).map_err(raise)?;
        Ok(ids.into_iter().map(|id| (id.fid.unwrap_or_default(), id.iid)).collect())
    }

    /// The numbers in the cells of the column called `name`; NaN where one is missing.
    #[pyfunction]
    fn read_numbers(cells: Vec<String>, name: &str) -> PyResult<Vec<f64>> {
        Column::from_texts(cells).quantities(name).map_err(raise)
    }

    /// Each value as the text that the command would read it as.
    #[pyfunction]
    fn spell(values: Buffer) -> PyResult<Vec<String>> {
        values.array().and_then(|array| array.labels()).map_err(raise)
    }
}
