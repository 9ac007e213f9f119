//! SIMD kernels with run-time dispatch. They know shapes and numbers, and nothing of models.
//!
//! Each kernel is written once over the instruction set, and [`level`] chooses the set.

pub mod bits;
mod level;

pub use level::{Level, available_levels, level, level_name, with_level};

#[doc(hidden)]
pub use fearless_simd;
