//! From colour to grey.

use std::array::from_fn;

use nuclet_kernels::{math, vectorised};
use serde::{Deserialize, Serialize};

/// The weights of red, green and blue in brightness (ITU-R BT.601).
pub(crate) const LUMA: [f32; 3] = [0.299, 0.587, 0.114];
/// Squarings of the colours' covariance, which raise it to the 16th power.
pub(crate) const SQUARINGS: usize = 4;
/// Added to each channel's variance, so that a flat picture falls back on brightness.
pub(crate) const RIDGE: f32 = 1e-9;

/// How a colour picture becomes grey.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Grey {
    Brightness,
    /// Along the direction in which the picture's colours differ most, so that red on an equally bright green shows.
    Contrast,
}

impl Grey {
    /// The weights of the channels for this picture. Their sizes sum to one.
    pub fn weights(self, rgb: &[[f32; 3]]) -> [f32; 3] {
        if self == Self::Brightness { LUMA } else { widest_axis(covariance(rgb)) }
    }

    /// Fills `grey`, from 0 to 1. A picture whose channels are equal comes through unchanged.
    pub fn apply(self, rgb: &[f32], grey: &mut [f32]) {
        let rgb = rgb.as_chunks::<3>().0;
        if is_grey(rgb) {
            return grey.iter_mut().zip(rgb).for_each(|(grey, pixel)| *grey = pixel[0]);
        }
        let weights = self.weights(rgb);
        let offset = 0.5 - dot([0.5; 3], weights);
        grey.iter_mut().zip(rgb).for_each(|(grey, &pixel)| *grey = offset + dot(pixel, weights));
    }
}

/// The grey picture along the colours' second direction, unless they vary in hardly more than one.
pub fn second_grey(rgb: &[f32]) -> Option<Vec<f32>> {
    const LEAST_SHARE: f32 = 0.005;
    let pixels = rgb.as_chunks::<3>().0;
    let spread = covariance(pixels);
    let first = widest_axis(spread);
    let without_first = |colour: [f32; 3]| from_fn(|c| colour[c] - first[c] * dot(colour, first) / dot(first, first));
    let halfway: [[f32; 3]; 3] = spread.map(without_first);
    let rest: [[f32; 3]; 3] = from_fn(|c| without_first(halfway.map(|row| row[c])));
    // Where nothing is left, the search would fall back on brightness, which the first grey already shows.
    let is_colourful = trace(rest) > 3.0 * LEAST_SHARE * dot(first, spread.map(|row| dot(row, first))) + 1e-4;
    is_colourful.then(|| widest_axis(rest)).map(|second| pixels.iter().map(|&pixel| dot(pixel, second)).collect())
}

fn covariance(rgb: &[[f32; 3]]) -> [[f32; 3]; 3] {
    let (count, mut spread) = (rgb.len() as f32, [[0.0; 3]; 3]);
    let mut planes: [Vec<f32>; 3] = from_fn(|channel| rgb.iter().map(|pixel| pixel[channel]).collect());
    vectorised!(for channel in 0..3 {
        let mean = math::sum(&planes[channel]) / count;
        planes[channel].iter_mut().for_each(|value| *value -= mean);
        for other in 0..=channel {
            let shared = math::dot(&planes[channel], &planes[other]) / count;
            (spread[channel][other], spread[other][channel]) = (shared, shared);
        }
    });
    spread
}

/// The direction of most variance, with sizes that sum to one.
fn widest_axis(mut spread: [[f32; 3]; 3]) -> [f32; 3] {
    (0..3).for_each(|c| spread[c][c] += RIDGE);
    for _ in 0..SQUARINGS {
        let unit = spread.map(|row| row.map(|value| value / trace(spread)));
        spread = unit.map(|row| unit.map(|column| dot(row, column)));
    }
    // Starting from brightness keeps the lighter colour the lighter grey.
    let axis = spread.map(|row| dot(row, LUMA));
    let size: f32 = axis.iter().map(|weight| weight.abs()).sum();
    axis.map(|weight| weight / (size + f32::MIN_POSITIVE))
}

fn trace(matrix: [[f32; 3]; 3]) -> f32 {
    matrix[0][0] + matrix[1][1] + matrix[2][2]
}

pub(super) fn is_grey(rgb: &[[f32; 3]]) -> bool {
    rgb.iter().all(|[red, green, blue]| red == green && green == blue)
}

fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_of_nearly_equal_brightness_keep_their_contrast() {
        let (rgb, mut grey) = ([0.9, 0.1, 0.1, 0.1, 0.52, 0.1], [0.0; 2]);
        Grey::Brightness.apply(&rgb, &mut grey);
        assert!((grey[1] - grey[0]).abs() < 0.01);
        Grey::Contrast.apply(&rgb, &mut grey);
        assert!(grey[1] - grey[0] > 0.6, "{grey:?}");
    }

    #[test]
    fn a_faint_tint_under_strong_shading_shows_in_the_second_grey() {
        let shaded = |tint: f32| [0.1, 0.9].map(|level| [level + tint, level, level - tint]).concat();
        assert_eq!(second_grey(&[shaded(0.0), shaded(0.0)].concat()), None);
        let grey = second_grey(&[shaded(0.0), shaded(0.1)].concat()).unwrap();
        assert!((grey[0] - grey[1]).abs() < 0.01 && (grey[0] - grey[2]).abs() > 0.09, "{grey:?}");
    }
}
