//! Turning pictures of any size into a network's input. A preparation is fitted once and stored in the model.

mod colour;
mod frames;
mod framing;
mod resample;

pub use colour::Grey;
pub use frames::Frames;
pub use framing::{Framing, Survey, VARIANCE_FLOOR, standardise};
pub use resample::{Window, border_median, resample};
