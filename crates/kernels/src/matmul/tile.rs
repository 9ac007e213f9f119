//! Tiles for the registers.

// Bounds are checked once for a whole block; checking each load would halve the speed.
#![allow(unsafe_code)]

use std::slice::{from_raw_parts, from_raw_parts_mut};

use fearless_simd::prelude::*;

/// One block of the left factor against one panel of the right.
///
/// Every `left + rows[i] + left_depths[k]` is readable; so are the whole vectors that cover `width` values from each
/// `right + right_depths[k]`; and `width` values from each `out + out_rows[i]` are writable.
pub(super) struct Block<'a> {
    pub left: *const f32,
    pub rows: &'a [usize],
    pub left_depths: &'a [usize],
    pub right: *const f32,
    pub right_depths: &'a [usize],
    pub width: usize,
    pub out: *mut f32,
    pub out_rows: &'a [usize],
    pub start: Start<'a>,
    /// Whether the sums are added to the output.
    pub add: bool,
    pub floor: f32,
}

/// What the sums start from.
#[derive(Clone, Copy)]
pub(super) enum Start<'a> {
    /// Zero where the slice ends.
    Bias(&'a [f32]),
    /// What the block before left in the output.
    Output,
}

/// Whether there are 32 vector registers, as with AVX-512, and not 16.
#[inline(always)]
fn is_roomy<S: Simd>() -> bool {
    S::f32s::LEN >= 16
}

/// How many of the `remaining` vectors the next panel takes. A tile needs about eight sums to hide the latency of a
/// multiply-add, and its sums and operands must fit the registers.
#[inline(always)]
pub(super) fn panel_vectors<S: Simd>(rows: usize, remaining: usize) -> usize {
    match (rows, remaining) {
        (1, 8..) => 8,
        (1, 6..) => 6,
        (1, 4..) | (2, 4 | 7..) => 4,
        (_, 1..=3) => remaining,
        (_, 4 | 7..) if is_roomy::<S>() => 4,
        (_, 5..) if rows <= 3 || is_roomy::<S>() => 3,
        _ => 2,
    }
}

/// # Safety
/// `block` holds what its documentation says, and `vectors` is the fewest vectors that cover its width.
#[inline(always)]
pub(super) unsafe fn choose_tiles<S: Simd>(simd: S, block: &Block, vectors: usize) {
    let rows = block.rows.len();
    // SAFETY: passed on from the caller.
    unsafe {
        match (vectors, rows) {
            (8, _) => tiles::<S, 1, 8>(simd, block, 0, rows),
            (6, _) => tiles::<S, 1, 6>(simd, block, 0, rows),
            (4, 1) => tiles::<S, 1, 4>(simd, block, 0, rows),
            (4, 3..) if is_roomy::<S>() => tall_tiles::<S, 4>(simd, block),
            (4, _) => tiles::<S, 2, 4>(simd, block, 0, rows),
            (3, 1 | 2) => tiles::<S, 2, 3>(simd, block, 0, rows),
            (3, 4..) if is_roomy::<S>() => tall_tiles::<S, 3>(simd, block),
            (3, _) => tiles::<S, 3, 3>(simd, block, 0, rows),
            (2, _) => tall_tiles::<S, 2>(simd, block),
            _ => tiles::<S, 8, 1>(simd, block, 0, rows),
        }
    }
}

/// Tiles of six rows. Tiles of four take the remainder, so that few rows are computed in vain.
///
/// # Safety
/// As for [`choose_tiles`].
#[inline(always)]
unsafe fn tall_tiles<S: Simd, const VECTORS: usize>(simd: S, block: &Block) {
    let rows = block.rows.len();
    let sixes = rows - [0, 7, 8, 3, 4, 0][rows % 6].min(rows);
    // SAFETY: passed on from the caller.
    unsafe {
        if sixes > 0 {
            tiles::<S, 6, VECTORS>(simd, block, 0, sixes);
        }
        if sixes < rows {
            tiles::<S, 4, VECTORS>(simd, block, sixes, rows);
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
            if let Start::Bias(values) = block.start {
                for (bias, values) in bias.iter_mut().zip(values.chunks(S::f32s::LEN)) {
                    *bias = load_part(simd, values);
                }
            }
            for top in (first..end).step_by(ROWS) {
                // A short last tile repeats its last row.
                let rows: [usize; ROWS] = std::array::from_fn(|row| (top + row).min(end - 1));
                // SAFETY: passed on from the caller.
                unsafe {
                    let sums = match block.start {
                        Start::Bias(_) => [bias; ROWS],
                        Start::Output => load_tile(simd, block, rows),
                    };
                    store_tile(simd, block, &block.out_rows[top..end], sum_tile(simd, block, rows, sums));
                }
            }
        },
    );
}

/// # Safety
/// As for [`choose_tiles`].
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]
unsafe fn load_tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    block: &Block,
    rows: [usize; ROWS],
) -> [[S::f32s; VECTORS]; ROWS] {
    let (lanes, mut sums) = (S::f32s::LEN, [[S::f32s::splat(simd, 0.0); VECTORS]; ROWS]);
    for row in 0..ROWS {
        for vector in 0..VECTORS {
            let count = if vector + 1 < VECTORS { lanes } else { block.width - vector * lanes };
            // SAFETY: `Block` promises `width` values in each output row.
            let values = unsafe { from_raw_parts(block.out.add(block.out_rows[rows[row]] + vector * lanes), count) };
            sums[row][vector] = load_part(simd, values);
        }
    }
    sums
}

/// # Safety
/// As for [`choose_tiles`].
#[inline(always)]
unsafe fn sum_tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    block: &Block,
    rows: [usize; ROWS],
    mut sums: [[S::f32s; VECTORS]; ROWS],
) -> [[S::f32s; VECTORS]; ROWS] {
    let left: [*const f32; ROWS] = std::array::from_fn(|row| block.left.wrapping_add(block.rows[rows[row]]));
    for (&left_depth, &right_depth) in block.left_depths.iter().zip(block.right_depths) {
        // SAFETY: `Block` promises whole vectors in each row of the panel, and a vector is nothing but its floats.
        let weights = unsafe { block.right.add(right_depth).cast::<[S::f32s; VECTORS]>().read_unaligned() };
        for row in 0..ROWS {
            // SAFETY: `Block` promises every sum of a row's and a depth's offset.
            let value = S::f32s::splat(simd, unsafe { *left[row].add(left_depth) });
            for vector in 0..VECTORS {
                sums[row][vector] = weights[vector].mul_add(value, sums[row][vector]);
            }
        }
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
    &Block { out, width, add, floor, .. }: &Block,
    out_rows: &[usize],
    sums: [[S::f32s; VECTORS]; ROWS],
) {
    let (lanes, floor) = (S::f32s::LEN, S::f32s::splat(simd, floor));
    if width == VECTORS * lanes {
        for row in 0..ROWS {
            let Some(&out_row) = out_rows.get(row) else { return };
            for vector in 0..VECTORS {
                // SAFETY: `Block` promises `width` values in each output row.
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
