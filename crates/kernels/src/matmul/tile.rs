//! Blocks for the caches and tiles for the registers.

// Bounds are checked once for a whole product; checking each load would halve the speed.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::slice::from_raw_parts_mut;

use fearless_simd::prelude::*;

use super::{Axis, Finish, Matrix, Rows};
use crate::Buffer;

/// A panel of the right factor this deep, two vectors wide, stays in the L1 cache.
const DEPTH_BLOCK: usize = 288;
/// This many rows of the left factor stay in the L2 cache while every panel passes them. Every tile divides it.
const ROW_BLOCK: usize = 126;

#[derive(Default)]
pub(super) struct Scratch {
    depths: Vec<usize>,
    rows: Vec<usize>,
    out_rows: Vec<usize>,
    copy: Buffer,
}

thread_local! {
    pub(super) static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// One block of the left factor against one panel of the right.
///
/// Every `left + rows[i] + depths[k]` is readable; so are the whole vectors that cover `width` values from each
/// `right + k * right_step`; and `width` values from each `out + out_rows[i]` are writable.
struct Block<'a> {
    left: *const f32,
    rows: &'a [usize],
    depths: &'a [usize],
    right: *const f32,
    right_step: usize,
    width: usize,
    out: *mut f32,
    out_rows: &'a [usize],
    add: bool,
    /// Whether each output row adjoins the next, which then overwrites what a whole vector spills into it.
    may_spill: bool,
    bias: Option<&'a [f32]>,
    floor: f32,
}

#[inline(always)]
pub(super) fn multiply<S: Simd>(
    simd: S,
    left: Matrix,
    right: Rows,
    out: &mut [f32],
    out_rows: Axis,
    finish: Finish,
    scratch: &mut Scratch,
) {
    let (rows, depth, lanes) = (left.rows.len(), left.columns.len(), S::f32s::LEN);
    assert!(out_rows.len() == rows && out_rows.reach().saturating_add(right.width) <= out.len(), "output too short");
    if depth > 0 {
        assert!(left.rows.reach().saturating_add(left.columns.reach()) < left.values.len(), "left factor too short");
        let reach = (depth - 1).saturating_mul(right.step).saturating_add(right.width);
        assert!(reach <= right.values.len(), "right factor too short");
    }
    let blocks = depth.div_ceil(DEPTH_BLOCK).max(1);
    for block in 0..blocks {
        let (first, end) = (depth * block / blocks, depth * (block + 1) / blocks);
        scratch.depths.clear();
        if end > first {
            left.columns.list(first, end - first, &mut scratch.depths);
        }
        for top in (0..rows).step_by(ROW_BLOCK) {
            let height = ROW_BLOCK.min(rows - top);
            left.rows.list(top, height, &mut scratch.rows);
            out_rows.list(top, height, &mut scratch.out_rows);
            let mut column = 0;
            while column < right.width {
                let vectors = panel_vectors(height, (right.width - column).div_ceil(lanes));
                let width = (vectors * lanes).min(right.width - column);
                let (mut panel, mut right_step) =
                    (right.values.get(first * right.step + column..).unwrap_or_default(), right.step);
                // Rows a large power of two apart evict each other from the caches.
                let crowded = right_step.is_multiple_of(128) && height >= 36;
                if end > first && (crowded || (end - first - 1) * right_step + vectors * lanes > panel.len()) {
                    // Also where the last vector would pass the slice's end, the tiles read a padded copy.
                    scratch.copy.resize((end - first) * vectors * lanes);
                    for (k, copy) in scratch.copy.chunks_exact_mut(vectors * lanes).enumerate() {
                        copy[..width].copy_from_slice(&panel[k * right_step..][..width]);
                    }
                    (panel, right_step) = (&scratch.copy, vectors * lanes);
                }
                let add = block > 0 || matches!(finish, Finish::Add);
                let block = Block {
                    left: left.values.as_ptr(),
                    rows: &scratch.rows,
                    depths: &scratch.depths,
                    right: panel.as_ptr(),
                    right_step,
                    width,
                    out: out[column..].as_mut_ptr(),
                    out_rows: &scratch.out_rows,
                    add,
                    may_spill: !add
                        && out_rows.pattern.len() == 1
                        && out_rows.step == width
                        && width == right.width
                        && vectors * lanes <= 2 * width,
                    bias: match finish {
                        Finish::Bias { bias, .. } if block == 0 => Some(&bias[column..column + width]),
                        _ => None,
                    },
                    floor: match finish {
                        Finish::Bias { rectify: true, .. } if block + 1 == blocks => 0.0,
                        _ => f32::NEG_INFINITY,
                    },
                };
                // SAFETY: the assertions and the padded copy above establish what `Block` requires.
                unsafe { choose_tiles(simd, &block, vectors) };
                column += width;
            }
        }
    }
}

/// A tile needs about eight sums to hide the latency of a multiply-add, and its sums and operands must fit 16 registers.
#[inline(always)]
fn panel_vectors(rows: usize, remaining: usize) -> usize {
    match (rows, remaining) {
        (1, 8..) => 8,
        (1, 4..) => 4,
        (_, 1..=3) => remaining,
        _ => 2,
    }
}

/// # Safety
/// `block` holds what its documentation says, and `vectors` is the fewest vectors that cover its width.
#[inline(always)]
unsafe fn choose_tiles<S: Simd>(simd: S, block: &Block, vectors: usize) {
    let rows = block.rows.len();
    // SAFETY: passed on from the caller.
    unsafe {
        match (vectors, rows) {
            (8, _) => tiles::<S, 1, 8>(simd, block, 0, rows),
            (4, _) => tiles::<S, 1, 4>(simd, block, 0, rows),
            (3, _) => tiles::<S, 3, 3>(simd, block, 0, rows),
            (2, _) => {
                // Tiles of four take the remainder, so that few rows are computed in vain.
                let sixes = rows - [0, 7, 8, 3, 4, 0][rows % 6].min(rows);
                tiles::<S, 6, 2>(simd, block, 0, sixes);
                tiles::<S, 4, 2>(simd, block, sixes, rows);
            }
            _ => tiles::<S, 7, 1>(simd, block, 0, rows),
        }
    }
}

/// Computes the block's rows from `first` to `end` in tiles of `ROWS` rows by `VECTORS` vectors.
///
/// A function of its own for each shape leaves the register allocator a problem that it can solve.
///
/// # Safety
/// As for [`choose_tiles`].
#[inline(never)]
unsafe fn tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(simd: S, block: &Block, first: usize, end: usize) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let mut bias = [S::f32s::splat(simd, 0.0); VECTORS];
            for (bias, values) in bias.iter_mut().zip(block.bias.unwrap_or_default().chunks(S::f32s::LEN)) {
                *bias = load_part(simd, values);
            }
            for top in (first..end).step_by(ROWS) {
                // SAFETY: passed on from the caller.
                unsafe {
                    let sums = sum_tile::<S, ROWS, VECTORS>(simd, block, top, end, bias);
                    store_tile(simd, block, &block.out_rows[top..end], sums);
                }
            }
        },
    );
}

/// # Safety
/// As for [`choose_tiles`], with `top < end` among the block's rows.
#[inline(always)]
unsafe fn sum_tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    block: &Block,
    top: usize,
    end: usize,
    bias: [S::f32s; VECTORS],
) -> [[S::f32s; VECTORS]; ROWS] {
    // A short last tile repeats its last row.
    let left: [*const f32; ROWS] =
        std::array::from_fn(|row| block.left.wrapping_add(block.rows[(top + row).min(end - 1)]));
    let mut sums = [bias; ROWS];
    let (mut right, right_step) = (block.right, block.right_step);
    for &depth in block.depths {
        // SAFETY: `Block` promises whole vectors in each row of the panel, and a vector is nothing but its floats.
        let weights = unsafe { right.cast::<[S::f32s; VECTORS]>().read_unaligned() };
        for row in 0..ROWS {
            // SAFETY: `Block` promises every sum of a row's and a depth's offset.
            let value = S::f32s::splat(simd, unsafe { *left[row].add(depth) });
            for vector in 0..VECTORS {
                sums[row][vector] = weights[vector].mul_add(value, sums[row][vector]);
            }
        }
        right = right.wrapping_add(right_step);
    }
    sums
}

/// Writes as many rows as there are `out_rows`.
///
/// # Safety
/// As for [`choose_tiles`], with `out_rows` among the block's.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]
unsafe fn store_tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    &Block { out, width, add, may_spill, floor, .. }: &Block,
    out_rows: &[usize],
    sums: [[S::f32s; VECTORS]; ROWS],
) {
    let (lanes, floor) = (S::f32s::LEN, S::f32s::splat(simd, floor));
    if width == VECTORS * lanes || (may_spill && out_rows.len() > ROWS) {
        for row in 0..ROWS {
            let Some(&out_row) = out_rows.get(row) else { return };
            for vector in 0..VECTORS {
                // SAFETY: `Block` promises `width` values in each output row, and a spill ends within the next.
                unsafe {
                    let out = out.add(out_row + vector * lanes).cast::<S::f32s>();
                    let sum = if add { sums[row][vector] + out.read_unaligned() } else { sums[row][vector] };
                    out.write_unaligned(floor.max(sum));
                }
            }
        }
        return;
    }
    // A copy, since indexing the sums themselves at run time would force them out of the registers.
    let spilled = std::hint::black_box(sums);
    for (sums, &out_row) in spilled.iter().zip(out_rows) {
        for vector in 0..VECTORS {
            let count = if vector + 1 < VECTORS { lanes } else { width - vector * lanes };
            // SAFETY: as above.
            let out = unsafe { from_raw_parts_mut(out.add(out_row + vector * lanes), count) };
            let sum = if add { sums[vector] + load_part(simd, out) } else { sums[vector] };
            copy_part(floor.max(sum).as_slice(), out);
        }
    }
}

#[inline(always)]
fn load_part<S: Simd>(simd: S, values: &[f32]) -> S::f32s {
    if values.len() == S::f32s::LEN {
        return S::f32s::from_slice(simd, values);
    }
    let mut vector = S::f32s::splat(simd, 0.0);
    copy_part(values, &mut vector.as_mut_slice()[..values.len()]);
    vector
}

/// Fills `to`, of at most 16 values, by two overlapping moves: a call to `memcpy` would cost more than the tile.
#[inline(always)]
fn copy_part(from: &[f32], to: &mut [f32]) {
    #[inline(always)]
    fn ends<const SIZE: usize>(from: &[f32], to: &mut [f32]) {
        let last = to.len() - SIZE;
        to[..SIZE].copy_from_slice(&from[..SIZE]);
        to[last..][..SIZE].copy_from_slice(&from[last..][..SIZE]);
    }
    match to.len() {
        8.. => ends::<8>(from, to),
        4.. => ends::<4>(from, to),
        2.. => ends::<2>(from, to),
        _ => to[0] = from[0],
    }
}
