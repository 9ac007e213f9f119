//! Where an object lies in a picture, and how it is turned and bent.

use nuclet_kernels::vectorised;

use super::Plane;
use crate::random::{Draw, Random};

/// Knots of the elastic displacement, along each side.
const KNOTS: usize = 4;

/// A map from a source picture to a new one: `anchor` in the source lands on `target`.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    pub anchor: [f32; 2],
    pub target: [f32; 2],
    /// Along x and y; negative mirrors.
    pub zoom: [f32; 2],
    pub shear: f32,
    /// In radians, clockwise.
    pub angle: f32,
    /// The deviation of a smooth random displacement, in source pixels.
    pub bend: f32,
}

impl Pose {
    /// Leaves the picture as it is, with later changes made about `centre`.
    pub fn about(centre: [f32; 2]) -> Self {
        Self { anchor: centre, target: centre, zoom: [1.0; 2], shear: 0.0, angle: 0.0, bend: 0.0 }
    }

    /// New planes of `size`. See [`Plane::sample`] for `outside`.
    pub fn apply(&self, planes: &[Plane], size: [usize; 2], outside: Option<f32>, random: &mut Random) -> Vec<Plane> {
        let (sine, cosine) = self.angle.sin_cos();
        let down = [-sine / self.zoom[1], cosine / self.zoom[1]];
        let across = [(cosine - self.shear * sine) / self.zoom[0], (sine + self.shear * cosine) / self.zoom[0]];
        let [xs, ys] = [(across, self.anchor[0]), (down, self.anchor[1])].map(|([by_x, by_y], anchor)| {
            let start = anchor - by_x * self.target[0] - by_y * self.target[1];
            let mut coordinates = vectorised!(Plane::from_fn(size, |x, y| start + by_x * x + by_y * y));
            if self.bend > 0.0 {
                bend(&mut coordinates, self.bend, random);
            }
            coordinates.values
        });
        let sample = |plane: &Plane| {
            // Shrinking by much would skip pixels, unless they are averaged first.
            let skipped = self.zoom.map(|zoom| 0.4 * (zoom.powi(-2) - 2.0).max(0.0).sqrt());
            let mut smooth = None;
            if skipped != [0.0; 2] {
                smooth.insert(plane.clone()).blur(skipped);
            }
            Plane {
                width: size[0],
                height: size[1],
                values: smooth.as_ref().unwrap_or(plane).sample(&xs, &ys, outside),
            }
        };
        planes.iter().map(sample).collect()
    }
}

/// Adds a bilinear surface through random knots.
fn bend(coordinates: &mut Plane, deviation: f32, random: &mut Random) {
    let place = |index: usize, extent: usize| {
        let at = index as f32 * (KNOTS - 1) as f32 / extent as f32;
        (at as usize, at - at as usize as f32)
    };
    let (width, height) = (coordinates.width, coordinates.height);
    let rows: [Vec<f32>; KNOTS] = std::array::from_fn(|_| {
        let knots: [f32; KNOTS] = std::array::from_fn(|_| deviation * random.normal());
        (0..width)
            .map(|x| place(x, width))
            .map(|(knot, share)| knots[knot] + share * (knots[knot + 1] - knots[knot]))
            .collect()
    });
    vectorised!(for (y, row) in coordinates.values.chunks_exact_mut(width).enumerate() {
        let (knot, share) = place(y, height);
        for ((value, above), below) in row.iter_mut().zip(&rows[knot]).zip(&rows[knot + 1]) {
            *value += above + share * (below - above);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::stream;

    #[test]
    fn a_quarter_turn_takes_the_right_to_the_bottom() {
        let plane = Plane::from_fn([5, 5], |x, y| f32::from(x == 3.0 && y == 2.0));
        let pose = Pose { angle: std::f32::consts::FRAC_PI_2, zoom: [2.0; 2], ..Pose::about(plane.centre()) };
        let turned = pose.apply(&[plane], [5, 5], Some(0.0), &mut stream(0, "pose", 0));
        assert_eq!(nuclet_kernels::math::argmax(&turned[0].values), 4 * 5 + 2);
    }
}
