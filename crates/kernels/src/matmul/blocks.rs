//! Blocks for the caches, and the bounds checks on which the tiles rely.

#![allow(unsafe_code)]

use std::cell::RefCell;

use fearless_simd::prelude::*;

use super::tile::{Block, Start, choose_tiles, panel_vectors};
use super::{Axis, Finish, Matrix, Rows, Stack};
use crate::Buffer;

/// A panel of the right factor this deep, two vectors wide, stays in the L1 cache.
const DEPTH_BLOCK: usize = 400;
/// This many rows of the left factor stay in the L2 cache while every panel passes them.
const ROW_BLOCK: usize = 144;

/// The offsets of one block, and a copy of a panel.
#[derive(Default)]
pub(super) struct Scratch {
    rows: Vec<usize>,
    out_rows: Vec<usize>,
    left_depths: Vec<usize>,
    right_depths: Vec<usize>,
    copy: Buffer,
    copy_depths: Vec<usize>,
}

thread_local! {
    pub(super) static SCRATCH: RefCell<Scratch> = RefCell::default();
}

pub(super) struct Product<'a> {
    pub left: Matrix<'a>,
    pub right: Rows<'a>,
    pub out_rows: Axis<'a>,
    pub stack: Stack,
    pub finish: Finish<'a>,
}

impl Product<'_> {
    #[inline(always)]
    pub fn compute<S: Simd>(&self, simd: S, out: &mut [f32], scratch: &mut Scratch) {
        let Self { left, right, out_rows, stack, .. } = *self;
        let (rows, depth) = (left.rows.len(), left.columns.len());
        assert!(out_rows.len() == rows && right.starts.len() >= depth, "the shapes differ");
        let last = |step: usize| stack.count.saturating_sub(1).saturating_mul(step);
        let left_reach = left.rows.reach(rows).saturating_add(left.columns.reach(depth));
        let (right_reach, width) = (right.starts.reach(depth), right.width);
        let holds =
            |values: &[f32], parts: [usize; 3]| parts.into_iter().fold(0, usize::saturating_add) <= values.len();
        assert!(depth == 0 || holds(left.values, [last(stack.left_step), left_reach, 1]), "left factor too short");
        assert!(
            depth == 0 || holds(right.values, [last(stack.right_step), right_reach, width]),
            "right factor too short"
        );
        assert!(holds(out, [last(stack.out_step), out_rows.reach(rows), width]), "output too short");

        let blocks = depth.div_ceil(DEPTH_BLOCK).max(1);
        for block in 0..blocks {
            let depths = depth * block / blocks..depth * (block + 1) / blocks;
            left.columns.list(depths.clone(), &mut scratch.left_depths);
            right.starts.list(depths, &mut scratch.right_depths);
            for top in (0..rows).step_by(ROW_BLOCK) {
                let rows = top..rows.min(top + ROW_BLOCK);
                left.rows.list(rows.clone(), &mut scratch.rows);
                out_rows.list(rows, &mut scratch.out_rows);
                for index in 0..stack.count {
                    let left = &left.values[index * stack.left_step..];
                    let (right, out) = (&right.values[index * stack.right_step..], &mut out[index * stack.out_step..]);
                    let place = [block == 0, block + 1 == blocks];
                    // SAFETY: the assertions above.
                    unsafe { self.panels(simd, left, (right, right_reach), out, place, scratch) };
                }
            }
        }
    }

    /// One block against each panel in turn.
    ///
    /// # Safety
    /// The slices hold every offset in `scratch`, and none of its `right_depths` is above `reach`.
    #[inline(always)]
    unsafe fn panels<S: Simd>(
        &self,
        simd: S,
        left: &[f32],
        (right, reach): (&[f32], usize),
        out: &mut [f32],
        [is_first, is_last]: [bool; 2],
        scratch: &mut Scratch,
    ) {
        let (lanes, height, depth) = (S::f32s::LEN, scratch.rows.len(), scratch.left_depths.len());
        // Rows a large power of two apart evict each other from the caches.
        let starts = self.right.starts;
        let crowded = starts.pattern.len() == 1 && starts.step.is_multiple_of(128) && height >= 36;
        let mut column = 0;
        while column < self.right.width {
            let vectors = panel_vectors::<S>(height, (self.right.width - column).div_ceil(lanes));
            let (width, padded) = ((vectors * lanes).min(self.right.width - column), vectors * lanes);
            let (mut panel, mut right_depths) = (right.get(column..).unwrap_or_default(), &scratch.right_depths);
            // Also where the last vector would pass the slice's end, the tiles read a padded copy.
            if depth > 0 && (crowded || reach + padded > panel.len()) {
                for (copy, &start) in scratch.copy.resize(depth * padded).chunks_exact_mut(padded).zip(right_depths) {
                    copy[..width].copy_from_slice(&panel[start..][..width]);
                }
                Axis::even(depth, padded).list(0..depth, &mut scratch.copy_depths);
                (panel, right_depths) = (&scratch.copy, &scratch.copy_depths);
            }
            let block = Block {
                left: left.as_ptr(),
                rows: &scratch.rows,
                left_depths: &scratch.left_depths,
                right: panel.as_ptr(),
                right_depths,
                width,
                out: out[column..].as_mut_ptr(),
                out_rows: &scratch.out_rows,
                start: match self.finish {
                    Finish::Replace | Finish::Bias { .. } if !is_first => Start::Output,
                    Finish::Bias { bias, .. } => Start::Bias(&bias[column..column + width]),
                    _ => Start::Bias(&[]),
                },
                add: matches!(self.finish, Finish::Add),
                floor: match self.finish {
                    Finish::Bias { rectify: true, .. } if is_last => 0.0,
                    _ => f32::NEG_INFINITY,
                },
            };
            // SAFETY: the caller's promise and the padded copy establish what `Block` requires.
            unsafe { choose_tiles(simd, &block, vectors) };
            column += width;
        }
    }
}
