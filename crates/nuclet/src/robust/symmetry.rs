//! The views of a frame that make a model ignore rotation and mirroring.
//!
//! A network that must know every angle spends its capacity twelve times over. So it learns upright objects only, and
//! to answer "none" for turned ones, and prediction tries twelve turns. The views are closed under quarter turns and
//! mirroring, so those invariances are exact.

use std::f32::consts::TAU;

use nuclet_kernels::math;
use serde::{Deserialize, Serialize};

use crate::network::Shape;
use crate::nuisance::Plane;

pub(crate) const TURNS: usize = 12;
/// The share of the training views that are turned wrongly on purpose.
pub(super) const MISTURNED: f32 = 0.3;
/// Also added to the score of "none", and taken off again once the candidates are mixed. Without it probabilities
/// saturate, and a fair match would count as much as a perfect one.
pub(crate) const HEADROOM: f32 = 3.0;
/// A candidate is fully known once the probabilities of its turns sum to the inverse of this.
pub(crate) const KNOWN_GAIN: f32 = 2.0;
/// Keeps the logarithm of "none" finite.
pub(crate) const LEAST_NONE: f32 = 1e-4;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Symmetry {
    /// It needs a square frame.
    pub turns: bool,
    pub mirror: bool,
}

/// The angle of one of the turns.
pub(super) fn angle(turn: usize) -> f32 {
    TAU * turn as f32 / TURNS as f32
}

/// Added to the score of "none": training shows an upright view far more often than one time in twelve.
pub(crate) fn none_boost() -> f32 {
    ((TURNS - 1) as f32 * (1.0 - MISTURNED) / MISTURNED).ln() + HEADROOM
}

impl Symmetry {
    pub fn views(self) -> usize {
        (if self.turns { TURNS } else { 1 }) * (1 + usize::from(self.mirror))
    }

    /// The x and y in the frame that each pixel of a view shows. View 0 is the frame itself; beyond it, its edge repeats.
    pub fn points(self, view: usize, shape: Shape) -> [Plane; 2] {
        let (mirrored, turn) = if self.mirror { (view % 2 == 1, view / 2) } else { (false, view) };
        let (sine, cosine) = angle(turn % (TURNS / 4)).sin_cos();
        let (sine, cosine) = (0..turn / (TURNS / 4)).fold((sine, cosine), |(sine, cosine), _| (cosine, -sine));
        let (size, flip) = ([shape.width, shape.height], if mirrored { -1.0 } else { 1.0 });
        let [middle_x, middle_y] = size.map(|side| (side as f32 - 1.0) / 2.0);
        [(middle_x, flip * cosine, -flip * sine), (middle_y, sine, cosine)].map(|(middle, by_x, by_y)| {
            Plane::from_fn(size, |x, y| middle + by_x * (x - middle_x) + by_y * (y - middle_y))
        })
    }

    /// Fills `out` with one view of a frame. Turn t makes upright what is turned clockwise by `angle(t)`.
    pub fn view(self, view: usize, frame: &[f32], shape: Shape, out: &mut [f32]) {
        let [xs, ys] = self.points(view, shape);
        for channel in 0..shape.channels {
            let plane = Plane { values: frame[channel..].iter().step_by(shape.channels).copied().collect(), ..xs };
            let sampled = plane.sample(&xs.values, &ys.values, None);
            out[channel..].iter_mut().step_by(shape.channels).zip(sampled).for_each(|(out, value)| *out = value);
        }
    }

    /// Appends the other views of the frame that `values` ends with.
    pub fn extend(self, values: &mut Vec<f32>, shape: Shape) {
        let start = values.len() - shape.size();
        values.resize(start + self.views() * shape.size(), 0.0);
        let (frame, others) = values[start..].split_at_mut(shape.size());
        for (view, out) in (1..).zip(others.chunks_exact_mut(shape.size())) {
            self.view(view, frame, shape, out);
        }
    }

    /// One row of scores from a row for each view: their mean or, over turns, the logarithm of their summed probabilities.
    pub fn combine(self, rows: &mut [f32]) -> Vec<f32> {
        let width = rows.len() / self.views();
        let mut combined = vec![0.0; width];
        for row in rows.chunks_exact_mut(width) {
            if self.turns {
                row[width - 1] += none_boost();
                math::softmax(row);
            }
            math::add_scaled(&mut combined, 1.0 / (1 + usize::from(self.mirror)) as f32, row);
        }
        if self.turns {
            let total: f32 = combined[..width - 1].iter().sum();
            combined[width - 1] = math::max(1.0 / KNOWN_GAIN - total, 0.0) + LEAST_NONE;
            combined.iter_mut().for_each(|probability| *probability = probability.ln());
        }
        combined
    }
}
