//! Turning pictures of any size into a network's input. A preparation is fitted once and stored in the model.

pub(crate) mod colour;
mod frames;
mod framing;
pub mod harmonics;
pub(crate) mod object;
mod resample;
mod survey;

pub use colour::{Grey, second_grey};
pub use frames::Frames;
pub use framing::{Framing, VARIANCE_FLOOR, standardise};
pub use object::Object;
pub use resample::{Window, border_median, resample};
pub use survey::Survey;
