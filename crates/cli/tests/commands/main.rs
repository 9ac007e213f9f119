//! Runs the real program on files that each test writes.

mod arrays;
mod failures;
mod fonts;
mod formats;
mod fuzz;
mod genetics;
mod jpeg;
mod labels;
mod outputs;
mod pictures;
mod rendering;
mod reports;
mod scratch;
mod shared;
mod validation;
