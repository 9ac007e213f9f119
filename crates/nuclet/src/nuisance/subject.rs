//! A training picture, split into its paper and what stands out from it.

use nuclet_kernels::math;

use super::Plane;
use crate::Picture;
use crate::prepare::border_median;

/// A background is plain when most of the border is this close to its median, as a share of the contrast.
const PLAIN_WITHIN: f32 = 0.06;
const PLAIN_SHARE: f32 = 0.6;

/// A picture as `paper + contrast * ink`.
#[derive(Clone, Debug)]
pub struct Subject {
    /// One plane for each channel: 0 on the paper, and 1 where the picture differs from it most.
    pub ink: Vec<Plane>,
    pub paper: [f32; 3],
    /// Negative for dark ink.
    pub contrast: f32,
    /// Whether the background is plain, so that the ink is its own mask.
    pub plain: bool,
    /// A transparent drawing's alpha, which also covers its parts of the paper's colour.
    pub mask: Option<Plane>,
}

impl Subject {
    pub fn new(picture: &Picture) -> Self {
        let (size, channels) = ([picture.width(), picture.height()], picture.channels());
        let (samples, paper) = (picture.to_floats(), border_median(picture));
        let plane = |channel: usize| {
            let mut values =
                if channels == 1 { samples.clone() } else { samples[channel..].iter().step_by(3).copied().collect() };
            values.iter_mut().for_each(|value| *value -= paper[channel]);
            Plane { width: size[0], height: size[1], values }
        };
        let mut ink: Vec<Plane> = (0..channels).map(plane).collect();
        let sign = ink
            .iter()
            .map(|plane| math::sum_pairs(&plane.values, &plane.values, |a, _| a * a.abs()))
            .sum::<f32>()
            .signum();
        let contrast = sign * ink.iter().flat_map(Plane::range).fold(1e-3, |most, value| math::max(most, value.abs()));
        ink.iter_mut().for_each(|plane| plane.update(|value| value / contrast));

        let [width, height] = size;
        let border = (0..width)
            .flat_map(|x| [x, (height - 1) * width + x])
            .chain((0..height).flat_map(|y| [y * width, y * width + width - 1]));
        let even = border.filter(|&pixel| ink.iter().all(|plane| plane.values[pixel].abs() < PLAIN_WITHIN)).count();
        Self { ink, paper, contrast, plain: even as f32 > PLAIN_SHARE * 2.0 * (width + height) as f32, mask: None }
    }

    /// The same, cut out by a grey picture of its size.
    pub fn masked(self, mask: &Picture) -> Self {
        let mask = Plane { width: mask.width(), height: mask.height(), values: mask.to_floats() };
        Self { plain: true, mask: Some(mask), ..self }
    }

    /// For a blank picture: nuisances are drawn in units of the contrast, so it gets the most that its paper allows.
    pub fn bare_paper(self) -> Self {
        Self { contrast: f32::from(self.paper[0] < 0.5) - self.paper[0], ..self }
    }

    /// White on black.
    pub fn drawn(ink: Plane, channels: usize) -> Self {
        Self { ink: vec![ink; channels], paper: [0.0; 3], contrast: 1.0, plain: true, mask: None }
    }

    /// The centre and the half-sides of the box round the ink; the whole picture's unless the background is plain.
    pub fn extent(&self) -> ([f32; 2], [f32; 2]) {
        let first = &self.ink[0];
        let (mut low, mut high) = ([usize::MAX; 2], [0; 2]);
        for (y, row) in opacity(&self.ink).values.chunks_exact(first.width).enumerate().filter(|_| self.plain) {
            if let Some(left) = row.iter().position(|&ink| ink > 0.3) {
                let right = row.iter().rposition(|&ink| ink > 0.3).unwrap_or(left);
                (low, high) = ([low[0].min(left), low[1].min(y)], [high[0].max(right), y]);
            }
        }
        if low[0] == usize::MAX {
            return (first.centre(), first.size().map(|side| side as f32 / 2.0));
        }
        (
            [0, 1].map(|axis| (low[axis] + high[axis]) as f32 / 2.0),
            [0, 1].map(|axis| (high[axis] - low[axis] + 1) as f32 / 2.0),
        )
    }
}

/// How much of the paper the ink hides at each pixel, from 0 to 1.
pub(super) fn opacity(ink: &[Plane]) -> Plane {
    let mut opacity = Plane::filled(ink[0].size(), 0.0);
    ink.iter().for_each(|plane| opacity.combine(&plane.values, |most, ink| math::min(math::max(most, ink.abs()), 1.0)));
    opacity
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dark_shape_that_covers_most_of_the_picture_is_still_the_ink() {
        let plane = Plane::from_fn([10, 10], |x, y| if x > 0.0 && x < 9.0 && y > 0.0 { 0.2 } else { 0.9 });
        let subject = Subject::new(&Picture::new(10, 10, 1, plane.values).unwrap());
        assert!(subject.plain && (subject.contrast + 0.7).abs() < 1e-6);
        assert_eq!(subject.extent(), ([4.5, 5.0], [4.0, 4.5]));
    }
}
