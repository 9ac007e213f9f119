//! Small, robust picture classifiers and a search for high-order interactions in tables.

pub mod classic;
pub mod data;
mod error;
pub mod higher_order;
pub mod metrics;
pub mod model;
pub mod network;
pub mod nuisance;
mod onnx;
pub mod options;
pub mod prepare;
pub mod random;
pub mod robust;
pub mod run;
pub mod stress;
pub mod tables;
pub mod terms;
pub mod train;
pub mod validation;
pub mod wiring;

pub use data::{Inputs, Labels, Picture, PictureSource, Table, Target};
pub use error::{Error, Result};
pub use model::{Model, Predictions, Probabilities};
pub use options::{Ignore, Kind, Options};
pub use run::{Progress, Silent, Workers};
