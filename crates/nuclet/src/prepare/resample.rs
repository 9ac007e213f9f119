//! Resampling an upright window of a picture: by area when shrinking, bilinearly when enlarging.

use nuclet_kernels::{math, vectorised};

use crate::Picture;
use crate::data::Samples;

/// A rectangle in a picture's own coordinates, in which pixel (0, 0) spans 0 to 1. Pairs are (x, y).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub centre: [f32; 2],
    pub size: [f32; 2],
}

impl Window {
    pub fn whole(picture: &Picture) -> Self {
        let size = [picture.width() as f32, picture.height() as f32];
        Self { centre: size.map(|extent| extent / 2.0), size }
    }

    /// For each of `outputs` steps along `axis`, the source pixels that it averages.
    pub(crate) fn taps(&self, axis: usize, outputs: usize, extent: usize) -> Vec<Taps> {
        let scale = f64::from(self.size[axis]) / outputs as f64;
        let (reach, extent) = (scale.max(1.0) / 2.0, extent as f64);
        let taps = |output: usize| {
            let centre = f64::from(self.centre[axis]) + (output as f64 + 0.5 - outputs as f64 / 2.0) * scale;
            if !(0.0..extent).contains(&centre) {
                return Taps::default();
            }
            let (low, high) = ((centre - reach).max(0.0), (centre + reach).min(extent));
            let overlap = |pixel: usize| (high.min(pixel as f64 + 1.0) - low.max(pixel as f64)) / (high - low);
            Taps {
                first: low as usize,
                weights: (low as usize..high.ceil() as usize).map(|pixel| overlap(pixel) as f32).collect(),
            }
        };
        (0..outputs).map(taps).collect()
    }
}

/// Weights of adjacent source pixels that sum to one; none for a step outside the picture.
#[derive(Default)]
pub(crate) struct Taps {
    pub first: usize,
    pub weights: Vec<f32>,
}

/// Fills `out` with the window at `width` by `height`, in the picture's own channels. What lies outside the picture
/// takes the colour of its border.
pub fn resample(picture: &Picture, window: Window, [width, height]: [usize; 2], out: &mut [f32]) {
    let channels = picture.channels();
    if window == Window::whole(picture) && [width, height] == [picture.width(), picture.height()] {
        return vectorised!(picture.read_rows(0, out));
    }
    let (columns, rows) = (window.taps(0, width, picture.width()), window.taps(1, height, picture.height()));
    let outside = columns.iter().chain(&rows).any(|taps| taps.weights.is_empty());
    let fill = if outside { border_median(picture) } else { [0.0; 3] };
    let (mut line, mut blend) = (vec![0.0; picture.width() * channels], vec![0.0; picture.width() * channels]);
    vectorised!(for (row, out) in rows.iter().zip(out.chunks_exact_mut(width * channels)) {
        blend.fill(0.0);
        for (y, &weight) in (row.first..).zip(&row.weights) {
            picture.read_rows(y, &mut line);
            math::add_scaled(&mut blend, weight, &line);
        }
        for (column, pixel) in columns.iter().zip(out.chunks_exact_mut(channels)) {
            for (channel, out) in pixel.iter_mut().enumerate() {
                let terms =
                    (column.first..).zip(&column.weights).map(|(x, weight)| weight * blend[x * channels + channel]);
                *out = if row.weights.is_empty() || column.weights.is_empty() { fill[channel] } else { terms.sum() };
            }
        }
    });
}

/// For each channel, the median of the picture's outermost pixels: the best guide to a plain background's colour.
pub fn border_median(picture: &Picture) -> [f32; 3] {
    let mut median = [0.0; 3];
    for (channel, median) in median[..picture.channels()].iter_mut().enumerate() {
        *median = match picture.samples() {
            Samples::Bytes(bytes) => f32::from(median_of_border(picture, &bytes[channel..])) / 255.0,
            Samples::Floats(floats) => median_of_border(picture, &floats[channel..]),
        };
    }
    median
}

/// The corners count twice, which makes the result the same after a quarter turn.
fn median_of_border<T: Copy + PartialOrd>(picture: &Picture, samples: &[T]) -> T {
    let (width, height, step) = (picture.width(), picture.height(), picture.channels());
    let line = width * step;
    let sides = [(0, step, width), ((height - 1) * line, step, width), (0, line, height), (line - step, line, height)];
    let sides = sides.map(|(start, step, count)| (0..count).map(move |index| samples[start + index * step]));
    let like_the_corner = sides.clone().map(|side| side.filter(|&sample| sample == samples[0]).count());
    if like_the_corner.iter().sum::<usize>() > width + height {
        return samples[0];
    }
    let mut border: Vec<T> = sides.into_iter().flatten().collect();
    *border.select_nth_unstable_by(width + height, |a, b| a.partial_cmp(b).expect("samples are finite")).1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_averages_enlarging_interpolates_and_the_outside_takes_the_border() {
        let picture = Picture::new(4, 1, 1, vec![0.0, 0.2, 0.6, 0.2]).unwrap();
        let sampled = |centre: f32, size: f32, width: usize| {
            let mut out = vec![0.0; width];
            resample(&picture, Window { centre: [centre, 0.5], size: [size, 1.0] }, [width, 1], &mut out);
            out.into_iter().map(|value| (value * 100.0).round() as i32).collect::<Vec<_>>()
        };
        assert_eq!(sampled(2.0, 4.0, 2), [10, 40]);
        assert_eq!(sampled(1.0, 2.0, 4), [0, 5, 15, 30]);
        assert_eq!(sampled(0.0, 4.0, 4), [20, 20, 0, 20]);
    }
}
