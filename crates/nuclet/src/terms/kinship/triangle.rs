//! The Cholesky factor of a large matrix, in float32 and on the one matrix product.

use nuclet_kernels::{Finish, Matrix, Rows, math, matmul, vectorised};

use crate::Workers;

/// Lines that are eliminated together, and the columns in one parallel piece of that.
const BAND: usize = 64;
const PIECE: usize = 256;

/// The upper triangle U of Uᵀ U, in a square array.
pub(super) struct Triangle {
    size: usize,
    values: Vec<f32>,
}

impl Triangle {
    /// Reads only the upper triangle of `values`, which must be positive definite.
    pub fn factor(mut values: Vec<f32>, size: usize, workers: &Workers) -> Self {
        for first in (0..size).step_by(BAND) {
            let (done, rest) = values.split_at_mut(first * size);
            let lines = BAND.min(size - first);
            let pieces = workers.map(if first == 0 { 0 } else { (size - first).div_ceil(PIECE) }, |piece| {
                let start = first + piece * PIECE;
                let width = PIECE.min(size - start);
                let mut product = vec![0.0; lines * width];
                let left = Matrix::strided(&done[first..], first, lines, size).transposed();
                matmul(left, Rows::strided(&done[start..], width, size), &mut product, Finish::Replace);
                product
            });
            vectorised!({
                for (product, start) in pieces.iter().zip((first..).step_by(PIECE)) {
                    for (line, part) in rest.chunks_mut(size).zip(product.chunks(product.len() / lines)) {
                        math::add_scaled(&mut line[start..], -1.0, part);
                    }
                }
                for own in first..first + lines {
                    let (earlier, line) = rest.split_at_mut((own - first) * size);
                    let line = &mut line[own..size];
                    for earlier in earlier.chunks(size) {
                        math::add_scaled(line, -earlier[own], &earlier[own..]);
                    }
                    let scale = line[0].sqrt().recip();
                    line.iter_mut().for_each(|value| *value *= scale);
                }
            });
        }
        Self { size, values }
    }

    pub fn ln_determinant(&self) -> f64 {
        self.values.iter().step_by(self.size + 1).map(|&pivot| f64::from(pivot).ln()).sum()
    }

    /// Multiplies each of several vectors, one after another in `vectors`, by U⁻ᵀ.
    pub fn solve_transposed(&self, vectors: &mut [f32]) {
        let (size, count) = (self.size, vectors.len() / self.size);
        let mut product = vec![0.0; count * size];
        for first in (0..size).step_by(BAND) {
            let end = size.min(first + BAND);
            vectorised!(for vector in vectors.chunks_mut(size) {
                for own in first..end {
                    let line = &self.values[own * size..][own..end];
                    vector[own] /= line[0];
                    let solved = vector[own];
                    math::add_scaled(&mut vector[own + 1..end], -solved, &line[1..]);
                }
            });
            if end < size {
                let (left, product) =
                    (Matrix::strided(&vectors[first..], count, BAND, size), &mut product[..count * (size - end)]);
                matmul(
                    left,
                    Rows::strided(&self.values[first * size + end..], size - end, size),
                    product,
                    Finish::Replace,
                );
                vectorised!(for (vector, part) in vectors.chunks_mut(size).zip(product.chunks(size - end)) {
                    math::add_scaled(&mut vector[end..], -1.0, part);
                });
            }
        }
    }

    /// Multiplies a vector by U⁻¹.
    pub fn solve(&self, vector: &mut [f32]) {
        vectorised!(for (own, line) in self.values.chunks(self.size).enumerate().rev() {
            vector[own] = (vector[own] - math::dot(&line[own + 1..], &vector[own + 1..])) / line[own];
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Draw, stream};

    #[test]
    fn both_solves_together_invert_the_matrix() {
        let random = &mut stream(0, "matrix", 0);
        for size in [1, 64, 333] {
            let points: Vec<[f32; 5]> = (0..size).map(|_| [0.0; 5].map(|_| random.normal())).collect();
            let entry = |row: usize, column: usize| math::dot(&points[row], &points[column]) + f32::from(row == column);
            let matrix: Vec<f32> = (0..size * size).map(|at| entry(at / size, at % size)).collect();
            let triangle = Triangle::factor(matrix.clone(), size, &Workers::default());
            let wanted: Vec<f32> = (0..2 * size).map(|_| random.normal()).collect();
            let times = |vector| matrix.chunks(size).map(move |line| math::dot(line, vector));
            let mut found: Vec<f32> = wanted.chunks(size).flat_map(times).collect();
            triangle.solve_transposed(&mut found);
            found.chunks_mut(size).for_each(|vector| triangle.solve(vector));
            assert!(found.iter().zip(&wanted).all(|(found, wanted)| (found - wanted).abs() < 1e-2), "{size}");
        }
    }
}
