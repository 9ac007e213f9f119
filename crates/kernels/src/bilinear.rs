//! Sampling a picture between its pixels.

use crate::{math, vectorised};

const LANES: usize = 64;

/// The bilinear value at each point `(xs[i], ys[i]) + origin` of a picture whose rows are `line` long.
///
/// Points are clamped to the last but one row and column, so the picture should carry a margin of one pixel before
/// and two after, filled with what lies outside it.
pub fn bilinear(picture: &[f32], line: usize, origin: [f32; 2], xs: &[f32], ys: &[f32], out: &mut [f32]) {
    // Adding 2^23 leaves a whole number in the low bits, where a cast would need a check for each lane.
    const WHOLE: f32 = 8_388_608.0;
    assert!(line >= 2 && picture.len() >= 2 * line && picture.len() < 1 << 23, "the picture is too small or too large");
    let limits = [(line - 2) as f32, (picture.len() / line - 2) as f32];
    let (upper, lower) = (&picture[..picture.len() - line], &picture[line..]);
    let (mut corners, mut across, mut down) = ([0; LANES], [0.0; LANES], [0.0; LANES]);
    let (mut above, mut below) = ([[0.0; 2]; LANES], [[0.0; 2]; LANES]);
    vectorised!(for ((xs, ys), out) in xs.chunks(LANES).zip(ys.chunks(LANES)).zip(out.chunks_mut(LANES)) {
        for (lane, (x, y)) in xs.iter().zip(ys).enumerate().take(LANES) {
            let x = math::min(math::max(x + origin[0], 0.0), limits[0]);
            let y = math::min(math::max(y + origin[1], 0.0), limits[1]);
            (across[lane], down[lane]) = (x - x.floor(), y - y.floor());
            corners[lane] = (y.floor() * line as f32 + x.floor() + WHOLE).to_bits() - WHOLE.to_bits();
        }
        for ((above, below), &corner) in above.iter_mut().zip(&mut below).zip(&corners[..xs.len()]) {
            let pair = corner as usize..corner as usize + 2;
            above.copy_from_slice(&upper[pair.clone()]);
            below.copy_from_slice(&lower[pair]);
        }
        for (lane, out) in out.iter_mut().enumerate().take(LANES) {
            let blend = |[left, right]: [f32; 2]| left + across[lane] * (right - left);
            *out = blend(above[lane]) + down[lane] * (blend(below[lane]) - blend(above[lane]));
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{available_levels, with_level};

    #[test]
    fn a_plane_is_reproduced_between_its_pixels_at_every_level() {
        let picture: Vec<f32> = (0..80).map(|index| (index % 10 * 2 + index / 10 * 32) as f32).collect();
        let xs: Vec<f32> = (0..150).map(|step| step as f32 / 8.0 - 4.0).collect();
        let ys: Vec<f32> = xs.iter().map(|x| 7.0 - x).collect();
        let expected: Vec<f32> =
            xs.iter().zip(&ys).map(|(x, y)| 2.0 * (x + 1.0).clamp(0.0, 8.0) + 32.0 * y.clamp(0.0, 6.0)).collect();
        for level in available_levels() {
            let mut out = vec![0.0; xs.len()];
            with_level(level, || bilinear(&picture, 10, [1.0, 0.0], &xs, &ys, &mut out));
            assert_eq!(out, expected);
        }
    }
}
