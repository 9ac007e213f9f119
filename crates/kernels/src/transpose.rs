//! Transposing a matrix, in squares that fit the registers.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};

use crate::level;

const SIDE: usize = 8;

/// Writes the `rows` by `columns` matrix whose rows start `step` apart as `columns` rows that start `out_step` apart.
pub fn transpose(values: &[f32], [rows, columns]: [usize; 2], step: usize, out: &mut [f32], out_step: usize) {
    if rows < SIDE || columns < SIDE {
        for row in 0..rows {
            (0..columns).for_each(|column| out[column * out_step + row] = values[row * step + column]);
        }
        return;
    }
    // The last square of a ragged side overlaps the one before it.
    let starts = |extent: usize| (0..extent).step_by(SIDE).map(move |start| start.min(extent - SIDE));
    dispatch!(level(), simd => for top in starts(rows) {
        for left in starts(columns) {
            square(simd, &values[top * step + left..], step, &mut out[left * out_step + top..], out_step);
        }
    });
}

/// Three perfect shuffles transpose eight vectors of eight.
#[inline(always)]
fn square<S: Simd>(simd: S, values: &[f32], step: usize, out: &mut [f32], out_step: usize) {
    let mut lines = [f32x8::splat(simd, 0.0); SIDE];
    for (index, line) in lines.iter_mut().enumerate() {
        *line = f32x8::from_slice(simd, &values[index * step..][..SIDE]);
    }
    for _ in 0..SIDE.ilog2() {
        let before = lines;
        for index in 0..SIDE / 2 {
            (lines[2 * index], lines[2 * index + 1]) = before[index].interleave(before[index + SIDE / 2]);
        }
    }
    for (index, line) in lines.iter().enumerate() {
        out[index * out_step..][..SIDE].copy_from_slice(line.as_slice());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{available_levels, with_level};

    #[test]
    fn every_level_swaps_the_indices_and_writes_nothing_else() {
        let matrix: Vec<f32> = (1..=20 * 21).map(|value| value as f32).collect();
        for (level, size) in available_levels().into_iter().flat_map(|level| (0..400).map(move |size| (level, size))) {
            let (rows, columns, mut out) = (size / 20, size % 20, [0.0; 20 * 23]);
            with_level(level, || transpose(&matrix, [rows, columns], 21, &mut out, 23));
            for (index, &value) in out.iter().enumerate() {
                let (row, column) = (index % 23, index / 23);
                assert_eq!(value, if row < rows && column < columns { matrix[row * 21 + column] } else { 0.0 });
            }
        }
    }
}
