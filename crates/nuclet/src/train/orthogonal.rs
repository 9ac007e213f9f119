//! Bringing a matrix's singular values near one by Newton-Schulz iteration.

use nuclet_kernels::{Buffer, Finish, Matrix, Rows, math, matmul};

/// Muon's quintic, which trades exactness for speed: singular values end between about 0.7 and 1.2.
const QUINTIC: [f32; 3] = [3.4445, -4.775, 2.0315];
const ITERATIONS: usize = 5;

/// In place, for rows of `width` values. It iterates on the small Gram matrix, and touches the tall one twice.
pub(super) fn orthogonalise(matrix: &mut Buffer, width: usize) {
    let rows = matrix.len() / width;
    let product = |left: &Buffer, right: &Buffer| {
        let mut out = Buffer::zeros(left.len());
        matmul(
            Matrix::new(left, left.len() / width, width),
            Rows::new(right.with_slack(), width),
            &mut out,
            Finish::Replace,
        );
        out
    };
    let mut gram = Buffer::zeros(width * width);
    matmul(
        Matrix::new(matrix, rows, width).transposed(),
        Rows::new(matrix.with_slack(), width),
        &mut gram,
        Finish::Replace,
    );
    // At least the largest eigenvalue. The margin and the ridge keep rounding from pushing any out of [0, 1].
    let bound = 1.01 * gram.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt() as f32 + 1e-20;
    gram.iter_mut().for_each(|value| *value /= bound);
    gram.iter_mut().step_by(width + 1).for_each(|value| *value += 1e-5);
    let mut whitening = Buffer::zeros(width * width);
    whitening.iter_mut().step_by(width + 1).for_each(|value| *value = bound.sqrt().recip());
    for iteration in 1..=ITERATIONS {
        let mut factor = product(&gram, &gram);
        factor.iter_mut().for_each(|value| *value *= QUINTIC[2]);
        math::add_scaled(&mut factor, QUINTIC[1], &gram);
        factor.iter_mut().step_by(width + 1).for_each(|value| *value += QUINTIC[0]);
        whitening = product(&whitening, &factor);
        if iteration < ITERATIONS {
            gram = product(&factor, &product(&gram, &factor));
        }
    }
    *matrix = product(matrix, &whitening);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Draw, stream};

    #[test]
    fn columns_of_very_different_sizes_come_out_near_unit_length() {
        let mut random = stream(0, "matrix", 0);
        let values: Vec<f32> = (0..100 * 8).map(|index| random.normal() * 0.6_f32.powi(index % 8)).collect();
        let mut matrix = Buffer::from(&values[..]);
        orthogonalise(&mut matrix, 8);
        for column in 0..8 {
            let length = matrix[column..].iter().step_by(8).map(|value| value * value).sum::<f32>().sqrt();
            assert!((0.6..1.25).contains(&length), "column {column}: {length}");
        }
    }
}
