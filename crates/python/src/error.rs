//! From the library's errors to Python's exceptions.

use std::io::ErrorKind;

use nuclet::Error;
use pyo3::exceptions::{PyFileExistsError, PyKeyboardInterrupt, PyOSError};
use pyo3::{PyErr, import_exception};

import_exception!(nuclet.errors, NucletError);
import_exception!(nuclet.errors, OptionsError);
import_exception!(nuclet.errors, DataError);
import_exception!(nuclet.errors, ModelFileError);
import_exception!(nuclet.errors, UnsupportedError);

pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Options(message) => OptionsError::new_err(message),
        Error::Data(message) => DataError::new_err(message),
        Error::ModelFile(message) => ModelFileError::new_err(message),
        Error::Unsupported(message) => UnsupportedError::new_err(message),
        // Python picks the subclass, such as FileNotFoundError, by the number.
        Error::Io { path, cause } => match cause.raw_os_error() {
            Some(number) => PyOSError::new_err((number, cause.kind().to_string(), path.into_os_string())),
            None if cause.kind() == ErrorKind::AlreadyExists => {
                PyFileExistsError::new_err(format!("{}: {cause} with force=True", path.display()))
            }
            None => PyOSError::new_err(format!("{}: {cause}", path.display())),
        },
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
        other => NucletError::new_err(other.to_string()),
    }
}
