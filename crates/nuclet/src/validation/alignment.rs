//! How unlike two frames are once one has been moved onto the other: a search over whole pixels, then Lucas-Kanade.

use std::array::from_fn;

use nuclet_kernels::{math, vectorised};

use crate::nuisance::Plane;
use crate::prepare::Frames;

/// The largest shift in pixels, turn in radians, and change of size.
const REACH: usize = 4;
const MOST_TURN: f32 = 0.2;
const MOST_ZOOM: f32 = 0.05;
/// In pixels: enough to hide how each copy was interpolated.
const BLUR: f32 = 0.7;
/// Each step is taken only from below this distance, which spares most of the work on distinct pictures.
const HOPELESS: [f32; 4] = [0.4, 0.25, 0.2, 0.2];
/// A step that leaves more than this share of the distance is the last.
const CONVERGED: f32 = 0.85;
/// The most distance that is put down to noise.
const MOST_NOISE: f32 = 0.15;

/// A frame in grey, less its mean, and blurred.
fn smooth(frames: &Frames, index: usize) -> Plane {
    let (shape, bytes) = (frames.shape(), frames.bytes(index));
    let values = match shape.channels {
        1 => bytes.iter().map(|&byte| f32::from(byte)).collect(),
        _ => bytes.as_chunks::<3>().0.iter().map(|pixel| pixel.iter().map(|&byte| f32::from(byte)).sum()).collect(),
    };
    let mut plane = Plane { width: shape.width, height: shape.height, values };
    let mean = math::sum(&plane.values) / plane.values.len() as f32;
    plane.update(|value| value - mean);
    plane.blur([BLUR; 2]);
    plane
}

/// A frame that others are aligned to.
pub(super) struct Template<'a> {
    frames: &'a Frames,
    plane: Plane,
    /// Each pixel's place, from the centre.
    places: [Vec<f32>; 2],
    /// The plane's change with a shift across, a shift down, a turn and a zoom.
    slopes: [Vec<f32>; 4],
    /// The slopes' products with each other.
    normal: [[f32; 4]; 4],
}

impl<'a> Template<'a> {
    pub fn new(frames: &'a Frames, index: usize) -> Self {
        let plane = smooth(frames, index);
        let (size, centre, values) = (plane.size(), plane.centre(), &plane.values);
        let [xs, ys] = [0, 1].map(|axis| Plane::from_fn(size, |x, y| [x, y][axis] - centre[axis]).values);
        let slope = |step: usize, at: usize| match is_inside([xs[at], ys[at]], centre) {
            true => (values[at + step] - values[at - step]) / 2.0,
            false => 0.0,
        };
        let each = |value: &dyn Fn(usize) -> f32| (0..values.len()).map(value).collect::<Vec<f32>>();
        let [across, down] = [1, plane.width].map(|step| each(&|at| slope(step, at)));
        let turn = each(&|at| down[at] * xs[at] - across[at] * ys[at]);
        let zoom = each(&|at| across[at] * xs[at] + down[at] * ys[at]);
        let slopes = [across, down, turn, zoom];
        let normal = from_fn(|row| from_fn(|column| math::dot(&slopes[row], &slopes[column])));
        Self { frames, plane, places: [xs, ys], slopes, normal }
    }

    /// One less the correlation of the aligned frames, without the part that noise explains. `None` if it is large.
    pub fn distance(&self, other: usize) -> Option<f32> {
        let other = smooth(self.frames, other);
        let [across, down] = self.best_shift(&other);
        let mut motion = [across, down, 0.0, 0.0];
        let (mut residual, mut energy) = self.residual(&other, motion)?;
        let distance = |residual: &[f32], energy: f32| vectorised!(math::dot(residual, residual)) / (2.0 * energy);
        for hopeless in HOPELESS {
            let before = distance(&residual, energy);
            if before > hopeless {
                return None;
            }
            let step = self.step(&residual);
            let limits = [REACH as f32 + 1.0, REACH as f32 + 1.0, MOST_TURN, MOST_ZOOM];
            motion = from_fn(|part| (motion[part] + step[part]).clamp(-limits[part], limits[part]));
            (residual, energy) = self.residual(&other, motion)?;
            if distance(&residual, energy) > CONVERGED * before {
                break;
            }
        }
        // Noise is everywhere and fine, so it shows in the median difference of neighbours; another shape does not.
        let mut steps: Vec<f32> =
            residual.array_windows().map(|[a, b]| (a - b).abs()).filter(|&step| step > 0.0).collect();
        let (count, middle) = (steps.len(), steps.len() / 2);
        let median = if count > 0 { *steps.select_nth_unstable_by(middle, f32::total_cmp).1 } else { 0.0 };
        // The median of a normal's size is 0.67 deviations, and the blur leaves neighbours correlated by 0.6. Noise that
        // is clipped at black or white is stronger on the object than the median shows.
        let noise = 1.5 * count as f32 * (median / 0.67).powi(2) / (2.0 * (1.0 - 0.6)) / (2.0 * energy);
        Some(distance(&residual, energy) - noise.min(MOST_NOISE))
    }

    /// The whole pixels by which `other` is best read displaced.
    fn best_shift(&self, other: &Plane) -> [f32; 2] {
        let (line, side) = (other.width + 2 * REACH, 2 * REACH + 1);
        let padded = |plane: &Plane| {
            let mut values = vec![0.0; line * (plane.height + 2 * REACH)];
            let rows = values[REACH * line + REACH..].chunks_mut(line).zip(plane.values.chunks_exact(plane.width));
            rows.for_each(|(out, row)| out[..row.len()].copy_from_slice(row));
            values
        };
        let (own, other, length) = (padded(&self.plane), padded(other), self.plane.height * line - 2 * REACH);
        let (own, mut fits) = (&own[REACH * line + REACH..][..length], vec![0.0; side * side]);
        vectorised!(for (shift, fit) in fits.iter_mut().enumerate() {
            *fit = math::dot(own, &other[shift / side * line + shift % side..][..length]);
        });
        let best = math::argmax(&fits);
        [best % side, best / side].map(|shift| shift as f32 - REACH as f32)
    }

    /// This frame less the moved `other` at equal brightness and contrast, and its own energy, both where they overlap.
    fn residual(&self, other: &Plane, [across, down, turn, zoom]: [f32; 4]) -> Option<(Vec<f32>, f32)> {
        let ([xs, ys], centre, count) = (&self.places, other.centre(), other.values.len());
        let [cosine, sine] = [turn.cos(), turn.sin()].map(|part| part * (1.0 + zoom));
        let [mut us, mut vs, mut overlap] = from_fn(|_| vec![0.0; count]);
        vectorised!(for (((u, v), inside), (&x, &y)) in
            us.iter_mut().zip(&mut vs).zip(&mut overlap).zip(xs.iter().zip(ys))
        {
            let moved = [cosine * x - sine * y + across, sine * x + cosine * y + down];
            *inside = f32::from(is_inside([x, y], centre) & is_inside(moved, centre));
            (*u, *v) = (moved[0] + centre[0], moved[1] + centre[1]);
        });
        let mut both = [self.plane.values.clone(), other.sample(&us, &vs, None)];
        vectorised!({
            let mut energies = [0.0; 2];
            for (values, energy) in both.iter_mut().zip(&mut energies) {
                let mean = math::dot(values, &overlap) / math::sum(&overlap);
                values.iter_mut().zip(&overlap).for_each(|(value, inside)| *value = (*value - mean) * inside);
                *energy = math::dot(values, values);
            }
            let [own, moved] = &mut both;
            math::add_scaled(own, -(energies[0] / energies[1]).sqrt(), moved);
            // In squared grey levels: below it a frame is flat.
            energies.iter().all(|&energy| energy > 1.0).then(|| (std::mem::take(own), energies[0]))
        })
    }

    /// The change of motion that best explains the residual, by Gauss-Seidel sweeps over the normal equations.
    fn step(&self, residual: &[f32]) -> [f32; 4] {
        let (pulls, mut step): ([f32; 4], _) =
            (vectorised!(from_fn(|part| math::dot(&self.slopes[part], residual))), [0.0; 4]);
        for part in (0..4).cycle().take(40) {
            let explained: f32 = self.normal[part].iter().zip(step).map(|(product, step)| product * step).sum();
            step[part] += (pulls[part] - explained) / (self.normal[part][part] + 1.0);
        }
        step
    }
}

/// Whether a place, from the centre, is off the outermost pixels, into which a moved copy's padding bleeds.
#[inline(always)]
fn is_inside([x, y]: [f32; 2], centre: [f32; 2]) -> bool {
    (x.abs() <= centre[0] - 1.0) & (y.abs() <= centre[1] - 1.0)
}
