//! From colour to grey.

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
        if self == Self::Brightness {
            return LUMA;
        }
        let count = rgb.len() as f32;
        let mean = rgb.iter().fold([0.0; 3], |sum, pixel| [0, 1, 2].map(|c| sum[c] + pixel[c])).map(|sum| sum / count);
        let mut spread = [[0.0; 3]; 3];
        for pixel in rgb {
            let centred = [0, 1, 2].map(|c| pixel[c] - mean[c]);
            spread = [0, 1, 2].map(|a| [0, 1, 2].map(|b| spread[a][b] + centred[a] * centred[b]));
        }
        (0..3).for_each(|c| spread[c][c] += RIDGE * count);
        for _ in 0..SQUARINGS {
            let trace = spread[0][0] + spread[1][1] + spread[2][2];
            let unit = spread.map(|row| row.map(|value| value / trace));
            spread = unit.map(|row| unit.map(|column| dot(row, column)));
        }
        // Starting from brightness keeps the lighter colour the lighter grey.
        let axis = spread.map(|row| dot(row, LUMA));
        let size: f32 = axis.iter().map(|weight| weight.abs()).sum();
        axis.map(|weight| weight / (size + f32::MIN_POSITIVE))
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
    let first = Grey::Contrast.weights(pixels);
    let without_first =
        |&pixel: &[f32; 3]| [0, 1, 2].map(|c| pixel[c] - first[c] * dot(pixel, first) / dot(first, first));
    let second = Grey::Contrast.weights(&pixels.iter().map(without_first).collect::<Vec<_>>());
    let [along_first, second] =
        [first, second].map(|axis| pixels.iter().map(|&pixel| dot(pixel, axis)).collect::<Vec<f32>>());
    let spread = |values: &[f32]| {
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        values.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / values.len() as f32
    };
    // Where nothing is left, the search falls back on brightness, which the first grey already shows.
    let rest: f32 =
        (0..3).map(|c| spread(&pixels.iter().map(|pixel| without_first(pixel)[c]).collect::<Vec<_>>())).sum();
    (rest > 3.0 * LEAST_SHARE * spread(&along_first) + 1e-4).then_some(second)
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
