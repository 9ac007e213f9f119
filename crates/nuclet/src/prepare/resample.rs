//! Resampling an upright window of a picture: by area when shrinking, bilinearly when enlarging.

use nuclet_kernels::vectorised;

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
    pub(crate) fn taps(&self, axis: usize, outputs: usize, extent: usize) -> Taps {
        let scale = f64::from(self.size[axis]) / outputs as f64;
        let (reach, end) = (scale.max(1.0) / 2.0, extent as f64);
        let most = ((2.0 * reach).ceil() as usize).saturating_add(1).min(extent);
        let mut taps = Taps { firsts: vec![None; outputs], weights: vec![0.0; outputs * most], count: most };
        for (output, (first, weights)) in taps.firsts.iter_mut().zip(taps.weights.chunks_exact_mut(most)).enumerate() {
            let centre = f64::from(self.centre[axis]) + (output as f64 + 0.5 - outputs as f64 / 2.0) * scale;
            if (0.0..end).contains(&centre) {
                let (low, high) = ((centre - reach).max(0.0), (centre + reach).min(end));
                let (start, gain) = (*first.insert((low as usize).min(extent - most)) as f64, (high - low).recip());
                for (weight, tap) in weights.iter_mut().zip(0_i32..) {
                    let [from, to] = [low, high].map(|edge| (edge - start - f64::from(tap)).clamp(0.0, 1.0));
                    *weight = ((to - from) * gain) as f32;
                }
            }
        }
        taps
    }
}

/// For each step, the weights of `count` adjacent source pixels. Equal counts keep the loops over them predictable.
pub(crate) struct Taps {
    firsts: Vec<Option<usize>>,
    weights: Vec<f32>,
    count: usize,
}

impl Taps {
    /// Each step's first pixel and its weights, which sum to one; `None` for a step outside the picture.
    #[inline(always)]
    pub fn steps(&self) -> impl Iterator<Item = Option<(usize, &[f32])>> {
        self.firsts.iter().zip(self.weights.chunks_exact(self.count)).map(|(first, weights)| Some(((*first)?, weights)))
    }
}

/// Fills `out` with the window at `width` by `height`, in the picture's own channels. What lies outside the picture
/// takes the colour of its border.
pub fn resample(picture: &Picture, window: Window, [width, height]: [usize; 2], out: &mut [f32]) {
    let (channels, line) = (picture.channels(), picture.width() * picture.channels());
    if window == Window::whole(picture) && [width, height] == [picture.width(), picture.height()] {
        return vectorised!(picture.read_rows(0, out));
    }
    let (columns, rows) = (window.taps(0, width, picture.width()), window.taps(1, height, picture.height()));
    let outside = columns.steps().chain(rows.steps()).any(|step| step.is_none());
    let fill = if outside { border_median(picture) } else { [0.0; 3] };
    let firsts = || columns.firsts.iter().flatten();
    let used = firsts().min().map_or(0, |first| first * channels)
        ..firsts().max().map_or(0, |last| (last + columns.count) * channels);
    // One more value lets three channels be read as a vector of four.
    let mut blend = vec![0.0; line + 1];
    vectorised!(for (row, out) in rows.steps().zip(out.chunks_exact_mut(width * channels)) {
        let Some((top, weights)) = row else {
            out.iter_mut().zip(fill[..channels].iter().cycle()).for_each(|(out, &fill)| *out = fill);
            continue;
        };
        blend[used.clone()].fill(0.0);
        for (y, &weight) in (top..).zip(weights).filter(|&(_, &weight)| weight > 0.0) {
            picture.add_samples(y * line + used.start, weight, &mut blend[used.clone()]);
        }
        if channels == 1 {
            narrow::<1, 1>(&blend, &columns, fill, out);
        } else {
            narrow::<3, 4>(&blend, &columns, fill, out);
        }
    });
}

/// Resamples one row, reading each pixel as `LANES` values.
#[inline(always)]
fn narrow<const CHANNELS: usize, const LANES: usize>(row: &[f32], columns: &Taps, fill: [f32; 3], out: &mut [f32]) {
    for (column, pixel) in columns.steps().zip(out.as_chunks_mut::<CHANNELS>().0) {
        let Some((first, weights)) = column else {
            pixel.copy_from_slice(&fill[..CHANNELS]);
            continue;
        };
        let mut sums = [0.0; LANES];
        for (values, weight) in row[first * CHANNELS..].windows(LANES).step_by(CHANNELS).zip(weights) {
            sums = std::array::from_fn(|lane| sums[lane] + weight * values[lane]);
        }
        pixel.copy_from_slice(&sums[..CHANNELS]);
    }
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
