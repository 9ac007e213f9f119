//! Products of long columns. Sums are float32 within a block of rows and float64 across blocks, in one order.

use nuclet_kernels::{math, vectorised};

use crate::Workers;

/// Rows at a time: a hundred columns of them fit the L2 cache, and float32 sums over them stay accurate.
const BLOCK: usize = 1024;
/// Rows in one parallel piece, and the multiplications below which threads cost more than they save.
const PIECE: usize = 4 * BLOCK;
const THREADED: usize = 4_000_000;

pub(in crate::terms) fn dot(a: &[f32], b: &[f32]) -> f64 {
    let mut sum = 0.0;
    vectorised!(for (a, b) in a.chunks(BLOCK).zip(b.chunks(BLOCK)) {
        sum += f64::from(math::dot(a, b));
    });
    sum
}

/// For the `right` column at each index, its dot products with the first `wanted(index)` of `left`, which never falls.
pub(super) fn cross(
    left: &[&[f32]],
    right: &[&[f32]],
    wanted: impl Fn(usize) -> usize + Sync,
    workers: &Workers,
) -> Vec<Vec<f64>> {
    let rows = right.first().map_or(0, |column| column.len());
    let zeros = || (0..right.len()).map(|index| vec![0.0; wanted(index)]).collect::<Vec<_>>();
    let piece = |piece: usize| {
        let mut sums = zeros();
        vectorised!(for start in (piece * PIECE..rows.min((piece + 1) * PIECE)).step_by(BLOCK) {
            let block = start..rows.min(start + BLOCK);
            for (right, sums) in right.chunks(4).zip(sums.chunks_mut(4)) {
                let right: [&[f32]; 4] = std::array::from_fn(|index| &right[index % right.len()][block.clone()]);
                for first in (0..sums[sums.len() - 1].len()).step_by(4) {
                    let left = std::array::from_fn(|index| &left[(first + index).min(left.len() - 1)][block.clone()]);
                    let dots = match sums.len() {
                        1 => math::dots(left, [right[0]]).map(|[dot]| [dot; 4]),
                        _ => math::dots(left, right),
                    };
                    for (column, sums) in sums.iter_mut().enumerate() {
                        sums.iter_mut().skip(first).zip(dots).for_each(|(sum, dots)| *sum += f64::from(dots[column]));
                    }
                }
            }
        });
        sums
    };
    let mut totals = zeros();
    for sums in threads(workers, rows * left.len() * right.len(), rows.div_ceil(PIECE), piece) {
        totals.iter_mut().flatten().zip(sums.iter().flatten()).for_each(|(total, sum)| *total += sum);
    }
    totals
}

/// From each of `targets`, takes the sum of the `columns` times that target's `weights`.
pub(super) fn subtract(targets: &mut [Vec<f32>], columns: &[&[f32]], weights: &[Vec<f64>], workers: &Workers) {
    let rows = targets.first().map_or(0, Vec::len);
    let piece = |piece: usize| {
        let range = piece * PIECE..rows.min((piece + 1) * PIECE);
        let mut parts: Vec<Vec<f32>> = targets.iter().map(|target| target[range.clone()].to_vec()).collect();
        vectorised!(for start in range.clone().step_by(BLOCK) {
            let block = start..rows.min(start + BLOCK);
            for (part, weights) in parts.iter_mut().zip(weights) {
                let part = &mut part[start - range.start..][..block.len()];
                for (columns, weights) in columns.chunks(4).zip(weights.chunks(4)) {
                    let [a, b, c, d] = std::array::from_fn(|index| &columns[index % columns.len()][block.clone()]);
                    let [p, q, r, s] =
                        std::array::from_fn(|index| weights.get(index).map_or(0.0, |&weight| weight as f32));
                    for ((((out, a), b), c), d) in part.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                        *out -= (p * a + q * b) + (r * c + s * d);
                    }
                }
            }
        });
        parts
    };
    let pieces = threads(workers, rows * columns.len() * targets.len(), rows.div_ceil(PIECE), piece);
    for (index, parts) in pieces.into_iter().enumerate() {
        for (target, part) in targets.iter_mut().zip(parts) {
            target[index * PIECE..][..part.len()].copy_from_slice(&part);
        }
    }
}

fn threads<T: Send>(workers: &Workers, work: usize, count: usize, piece: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    if work < THREADED { (0..count).map(piece).collect() } else { workers.map(count, piece) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Draw, stream};

    #[test]
    fn blocked_products_agree_with_plain_sums() {
        let (random, workers) = (&mut stream(0, "columns", 0), Workers::default());
        let columns: Vec<Vec<f32>> = (0..7).map(|_| (0..5003).map(|_| random.normal()).collect()).collect();
        let all: Vec<&[f32]> = columns.iter().map(Vec::as_slice).collect();
        for (index, row) in cross(&all, &all[2..], |index| index + 3, &workers).iter().enumerate() {
            let plain =
                |other: usize| all[other].iter().zip(all[index + 2]).map(|(a, b)| f64::from(a * b)).sum::<f64>();
            assert!(
                row.len() == index + 3 && row.iter().zip(0..).all(|(sum, other)| (sum - plain(other)).abs() < 1e-2)
            );
        }
        let mut targets = [columns[0].clone()];
        subtract(&mut targets, &all[1..], &[vec![1.0, 0.0, 0.0, 0.0, 0.0, -2.0]], &workers);
        assert!((0..5003).all(|row| (targets[0][row] - (all[0][row] - all[1][row] + 2.0 * all[6][row])).abs() < 1e-5));
    }
}
