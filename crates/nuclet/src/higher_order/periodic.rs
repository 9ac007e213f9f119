//! Eqs. 10-11 in the paper's exact setting: pixels of -1 and +1, on a grid that wraps around.

use nuclet_kernels::{math, vectorised};

use crate::network::Shape;

/// The sum of the pixels, then one sum for each offset down to half the height: the rest are their opposites.
pub(super) fn count(frame: Shape) -> usize {
    1 + frame.width * (frame.height / 2 + 1)
}

/// Adds the mean pixel and the mean product at each offset. A pixel is +1 above the middle of the picture's range.
pub(super) fn add_sums(values: &[f32], frame: Shape, sums: &mut [f32]) {
    let middle =
        (values.iter().copied().fold(f32::MAX, math::min) + values.iter().copied().fold(f32::MIN, math::max)) / 2.0;
    let bits = |row: &[f32]| row.iter().fold(0, |bits, &value| bits << 1 | u64::from(value > middle));
    let rows: Vec<u64> = values.chunks_exact(frame.width).map(bits).collect();
    let mean = |negative: u32| 1.0 - 2.0 * negative as f32 / values.len() as f32;
    sums[0] -= mean(rows.iter().map(|row| row.count_ones()).sum());

    let (mut rolled, whole) = (rows.repeat(2), u64::MAX >> (64 - frame.width));
    vectorised!(for sums in sums[1..].chunks_exact_mut(frame.height / 2 + 1) {
        for (down, sum) in sums.iter_mut().enumerate() {
            *sum += mean(rows.iter().zip(&rolled[down..]).map(|(a, b)| (a ^ b).count_ones()).sum());
        }
        rolled.iter_mut().for_each(|row| *row = (*row << 1 | *row >> (frame.width - 1)) & whole);
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Draw, stream};

    #[test]
    fn bits_agree_with_products_of_signs() {
        for (width, height) in [(5, 4), (64, 3), (1, 2)] {
            let (frame, mut random) = (Shape { width, height, channels: 1 }, stream(0, "signs", 0));
            let mut signs: Vec<f32> = (0..frame.size()).map(|_| if random.chance(0.3) { 1.0 } else { -1.0 }).collect();
            signs[..2].copy_from_slice(&[1.0, -1.0]);
            let mut sums = vec![0.0; count(frame)];
            add_sums(&signs, frame, &mut sums);
            assert!((sums[0] - math::sum(&signs) / signs.len() as f32).abs() < 1e-6);
            for (offset, sum) in sums[1..].iter().enumerate() {
                let (across, down) = (offset / (height / 2 + 1), offset % (height / 2 + 1));
                let product =
                    |at: usize| signs[at] * signs[(at / width + down) % height * width + (at + across) % width];
                assert!((sum - (0..signs.len()).map(product).sum::<f32>() / signs.len() as f32).abs() < 1e-6);
            }
        }
    }
}
