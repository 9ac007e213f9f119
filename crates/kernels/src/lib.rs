//! SIMD kernels with run-time dispatch. They know shapes and numbers, and nothing of models.
//!
//! Each kernel is written once over the instruction set, and [`level`] chooses the set.

mod bilinear;
pub mod bits;
mod buffer;
mod level;
pub mod math;
mod matmul;
pub mod overlaps;
mod transpose;
pub mod winograd;

pub use bilinear::bilinear;
pub use buffer::Buffer;
#[doc(hidden)]
pub use fearless_simd;
pub use level::{Level, available_levels, level, level_name, with_level};
pub use matmul::{Axis, Finish, Matrix, Rows, Stack, matmul, matmul_into, matmul_stack};
pub use transpose::transpose;
