//! The one matrix product.
//!
//! Its factors are read through [`Axis`] tables, so the same kernel multiplies plain and transposed matrices and
//! convolves pictures, forwards and backwards, without unfolding or packing anything. Unless it is added to the output,
//! each result is one sum in the order of the depth: it depends neither on the other rows nor on terms that are zero.

mod blocks;
#[cfg(test)]
mod tests;
mod tile;

use std::ops::Range;

use fearless_simd::dispatch;

use crate::level::{level, narrow_level};

/// Up to this depth, storing a tile is a large part of its cost.
const SHALLOW: usize = 96;

/// Where the rows or the columns of a matrix start: a pattern of offsets, repeated at a fixed step.
#[derive(Clone, Copy, Debug)]
pub struct Axis<'a> {
    pattern: &'a [u32],
    repeats: usize,
    step: usize,
}

impl<'a> Axis<'a> {
    /// `0, step, 2 * step, ...`
    pub fn even(count: usize, step: usize) -> Self {
        Self { pattern: &[0], repeats: count, step }
    }

    /// `pattern`, then `pattern + step`, and so on.
    pub fn repeat(pattern: &'a [u32], repeats: usize, step: usize) -> Self {
        Self { pattern, repeats, step }
    }

    fn len(&self) -> usize {
        self.pattern.len() * self.repeats
    }

    /// The largest offset in the repeats that hold the first `places`; saturating, so that an absurd axis fails the
    /// bounds check.
    #[inline(always)]
    fn reach(&self, places: usize) -> usize {
        let furthest = self.pattern.iter().fold(0, |furthest, &offset| furthest.max(offset)) as usize;
        let repeats = if places == self.len() { self.repeats } else { places.div_ceil(self.pattern.len()) };
        repeats.saturating_sub(1).saturating_mul(self.step).saturating_add(furthest)
    }

    /// Replaces `out` with the offsets of a range of places.
    #[inline(always)]
    fn list(&self, places: Range<usize>, out: &mut Vec<usize>) {
        out.clear();
        if let &[only] = self.pattern {
            out.extend(places.map(|repeat| only as usize + repeat * self.step));
        } else if !places.is_empty() {
            let length = self.pattern.len();
            let (mut base, mut skip) = (places.start / length * self.step, places.start % length);
            while out.len() < places.len() {
                let run = &self.pattern[skip..length.min(skip + places.len() - out.len())];
                out.extend(run.iter().map(|&offset| base + offset as usize));
                (base, skip) = (base + self.step, 0);
            }
        }
    }
}

/// A left factor: its element (i, k) is `values[rows[i] + columns[k]]`.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    pub values: &'a [f32],
    pub rows: Axis<'a>,
    pub columns: Axis<'a>,
}

impl<'a> Matrix<'a> {
    /// Rows one after another.
    pub fn new(values: &'a [f32], rows: usize, columns: usize) -> Self {
        Self::strided(values, rows, columns, columns)
    }

    /// Rows that start `step` apart.
    pub fn strided(values: &'a [f32], rows: usize, columns: usize, step: usize) -> Self {
        Self { values, rows: Axis::even(rows, step), columns: Axis::even(columns, 1) }
    }

    pub fn transposed(self) -> Self {
        Self { values: self.values, rows: self.columns, columns: self.rows }
    }
}

/// A right factor: its element (k, j) is `values[starts[k] + j]`. It may have more rows than a product uses.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    pub values: &'a [f32],
    pub width: usize,
    pub starts: Axis<'a>,
}

impl<'a> Rows<'a> {
    /// Rows one after another.
    pub fn new(values: &'a [f32], width: usize) -> Self {
        Self::strided(values, width, width)
    }

    /// Rows that start `step` apart.
    pub fn strided(values: &'a [f32], width: usize, step: usize) -> Self {
        Self { values, width, starts: Axis::even(usize::MAX, step) }
    }
}

/// Several products of one shape, whose factors and outputs follow each other at fixed steps.
#[derive(Clone, Copy, Debug)]
pub struct Stack {
    pub count: usize,
    pub left_step: usize,
    pub right_step: usize,
    pub out_step: usize,
}

/// What becomes of the product.
#[derive(Clone, Copy, Debug)]
pub enum Finish<'a> {
    /// It replaces the output.
    Replace,
    /// It is added to the output, whose rows may then overlap.
    Add,
    /// It replaces the output, with a bias for each column and, if `rectify`, negative results made zero.
    Bias { bias: &'a [f32], rectify: bool },
}

/// `out = left * right`, with the rows of `out` one after another. Panics if a slice is too short for its shape.
pub fn matmul(left: Matrix, right: Rows, out: &mut [f32], finish: Finish) {
    matmul_into(left, right, out, Axis::even(left.rows.len(), right.width), finish);
}

/// [`matmul`] into rows that start at `out_rows`.
pub fn matmul_into(left: Matrix, right: Rows, out: &mut [f32], out_rows: Axis, finish: Finish) {
    multiply(left, right, out, out_rows, Stack { count: 1, left_step: 0, right_step: 0, out_step: 0 }, finish);
}

/// [`matmul`] for each product of a stack, which prepares the offsets once.
pub fn matmul_stack(left: Matrix, right: Rows, out: &mut [f32], stack: Stack, finish: Finish) {
    multiply(left, right, out, Axis::even(left.rows.len(), right.width), stack, finish);
}

fn multiply(left: Matrix, right: Rows, out: &mut [f32], out_rows: Axis, stack: Stack, finish: Finish) {
    if left.rows.len() > 0 && right.width > 0 {
        let product = blocks::Product { left, right, out_rows, stack, finish };
        // Rows that end in half a vector of sixteen fill whole vectors of eight, and are stored without a detour.
        let level = if right.width % 16 == 8 && left.columns.len() <= SHALLOW { narrow_level() } else { level() };
        blocks::SCRATCH.with_borrow_mut(|scratch| dispatch!(level, simd => product.compute(simd, out, scratch)));
    }
}
