//! One channel of a picture, and the drawing operations that nuisances are made of.

use nuclet_kernels::{math, vectorised};

/// Rows from the top. Coordinates are (x, y), with whole numbers at the pixels' centres.
#[derive(Clone, Debug, PartialEq)]
pub struct Plane {
    pub width: usize,
    pub height: usize,
    pub values: Vec<f32>,
}

impl Plane {
    pub fn filled([width, height]: [usize; 2], value: f32) -> Self {
        Self { width, height, values: vec![value; width * height] }
    }

    #[inline(always)]
    pub fn from_fn(size: [usize; 2], mut value: impl FnMut(f32, f32) -> f32) -> Self {
        let mut plane = Self::filled(size, 0.0);
        for (y, row) in plane.values.chunks_exact_mut(size[0]).enumerate() {
            row.iter_mut().zip(0_i32..).for_each(|(out, x)| *out = value(x as f32, y as f32));
        }
        plane
    }

    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    pub fn centre(&self) -> [f32; 2] {
        self.size().map(|extent| (extent as f32 - 1.0) / 2.0)
    }

    #[inline(always)]
    pub fn update(&mut self, change: impl Fn(f32) -> f32) {
        vectorised!(self.values.iter_mut().for_each(|value| *value = change(*value)));
    }

    /// Changes each value with the help of the same pixel of `other`.
    #[inline(always)]
    pub fn combine(&mut self, other: &[f32], change: impl Fn(f32, f32) -> f32) {
        vectorised!(self.values.iter_mut().zip(other).for_each(|(value, &other)| *value = change(*value, other)));
    }

    /// The least and the greatest value.
    pub fn range(&self) -> [f32; 2] {
        // Comparing integers vectorises, and flipping a negative float's other bits gives them the floats' order.
        let flip = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
        let keys = self.values.iter().map(|value| flip(value.to_bits() as i32));
        let range = vectorised!(keys.fold([i32::MAX, i32::MIN], |[low, high], key| [low.min(key), high.max(key)]));
        range.map(|key| f32::from_bits(flip(key) as u32))
    }

    /// Stretches the values to run from 0 to 1.
    pub fn stretch(&mut self) {
        let [low, high] = self.range();
        let gain = 1.0 / (high - low + 1e-6);
        self.update(|value| (value - low) * gain);
    }

    /// The bilinear value at each of the points. Beyond the edge it is `outside` or, failing that, the edge's value.
    pub fn sample(&self, xs: &[f32], ys: &[f32], outside: Option<f32>) -> Vec<f32> {
        let line = self.width + 3;
        let mut padded = vec![outside.unwrap_or_default(); line * (self.height + 3)];
        for (y, out) in padded.chunks_exact_mut(line).enumerate() {
            if outside.is_none() || (1..=self.height).contains(&y) {
                let row = &self.values[(y.clamp(1, self.height) - 1) * self.width..][..self.width];
                out[1..=self.width].copy_from_slice(row);
                (out[0], out[self.width + 1]) = (outside.unwrap_or(row[0]), outside.unwrap_or(row[self.width - 1]));
            }
        }
        let mut values = vec![0.0; xs.len()];
        nuclet_kernels::bilinear(&padded, line, [1.0; 2], xs, ys, &mut values);
        values
    }

    /// A Gaussian blur with a deviation, in pixels, along x and along y. Edges repeat.
    pub fn blur(&mut self, deviations: [f32; 2]) {
        for (axis, deviation) in deviations.into_iter().enumerate().filter(|pair| pair.1 > 0.2) {
            let reach = (2.2 * deviation).ceil() as usize;
            let weights: Vec<f32> =
                (0..=2 * reach).map(|tap| (-0.5 * (tap.abs_diff(reach) as f32 / deviation).powi(2)).exp()).collect();
            let total: f32 = weights.iter().sum();
            let (padded, line) = self.padded(axis, reach);
            let mut sums = vec![0.0; (self.height - 1) * line + self.width];
            vectorised!(for (tap, weight) in weights.iter().enumerate() {
                math::add_scaled(&mut sums, weight / total, &padded[tap * if axis == 0 { 1 } else { line }..]);
            });
            self.values
                .chunks_exact_mut(self.width)
                .zip(sums.chunks(line))
                .for_each(|(row, sums)| row.copy_from_slice(&sums[..row.len()]));
        }
    }

    /// The blur of a movement along `path`, in pixels.
    pub fn smear(&mut self, path: [f32; 2]) {
        const STEPS: usize = 5;
        let mut sums = vec![0.0; self.values.len()];
        for along in (0..STEPS).map(|step| (step as f32 + 0.5) / STEPS as f32 - 0.5) {
            let xs = Self::from_fn(self.size(), |x, _| x + along * path[0]);
            let ys = Self::from_fn(self.size(), |_, y| y + along * path[1]);
            math::add_scaled(&mut sums, 1.0 / STEPS as f32, &self.sample(&xs.values, &ys.values, None));
        }
        self.values = sums;
    }

    /// Moves each value the share `amount` of the way to its brightest neighbour or, if negative, to its darkest.
    pub fn thicken(&mut self, amount: f32) {
        for axis in 0..2 {
            let (padded, line) = self.padded(axis, 1);
            let (step, sign) = (if axis == 0 { 1 } else { line }, amount.signum());
            vectorised!(for (y, row) in self.values.chunks_exact_mut(self.width).enumerate() {
                for ((value, before), after) in
                    row.iter_mut().zip(&padded[y * line..]).zip(&padded[y * line + 2 * step..])
                {
                    *value += amount * math::max(math::max(sign * before, sign * after) - sign * *value, 0.0);
                }
            });
        }
    }

    /// The values with `reach` copies of the edge on both ends of `axis`, and the length of a row.
    fn padded(&self, axis: usize, reach: usize) -> (Vec<f32>, usize) {
        let rows = self.values.chunks_exact(self.width);
        let mut padded = Vec::with_capacity((self.width + 2 * reach) * (self.height + 2 * reach));
        if axis == 1 {
            let (first, last) = (&self.values[..self.width], &self.values[self.values.len() - self.width..]);
            let copies = |row| std::iter::repeat_n(row, reach);
            copies(first).chain(rows).chain(copies(last)).for_each(|row| padded.extend_from_slice(row));
            return (padded, self.width);
        }
        for row in rows {
            padded.extend(std::iter::repeat_n(row[0], reach));
            padded.extend_from_slice(row);
            padded.extend(std::iter::repeat_n(row[self.width - 1], reach));
        }
        (padded, self.width + 2 * reach)
    }

    /// Paints `level` wherever `distance`, in pixels from a shape's edge, is negative. The shape lies within `bounds`.
    #[inline(always)]
    pub fn paint(&mut self, bounds: [[f32; 2]; 2], level: f32, distance: impl Fn(f32, f32) -> f32) {
        let span = |axis: usize, extent: usize| {
            (bounds[0][axis] as usize).min(extent)..((bounds[1][axis] + 2.0) as usize).min(extent)
        };
        let (columns, rows) = (span(0, self.width), span(1, self.height));
        vectorised!(for y in rows {
            for (value, x) in self.values[y * self.width..][columns.clone()].iter_mut().zip(columns.start as i32..) {
                *value += (level - *value) * (0.5 - distance(x as f32, y as f32)).clamp(0.0, 1.0);
            }
        });
    }

    /// A straight stroke with round ends.
    pub fn stroke(&mut self, from: [f32; 2], to: [f32; 2], thickness: f32, level: f32) {
        let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
        let inverse = 1.0 / (dx * dx + dy * dy + 1e-6);
        let reach = thickness / 2.0;
        let bounds =
            [[0, 1].map(|axis| from[axis].min(to[axis]) - reach), [0, 1].map(|axis| from[axis].max(to[axis]) + reach)];
        self.paint(bounds, level, |x, y| {
            let (x, y) = (x - from[0], y - from[1]);
            let along = ((x * dx + y * dy) * inverse).clamp(0.0, 1.0);
            ((x - along * dx).powi(2) + (y - along * dy).powi(2)).sqrt() - reach
        });
    }

    /// A quadratic Bézier stroke.
    pub fn curve(&mut self, [from, pull, to]: [[f32; 2]; 3], thickness: f32, level: f32) {
        const PIECES: usize = 6;
        let at = |piece: usize| {
            let t = piece as f32 / PIECES as f32;
            [0, 1].map(|axis| (1.0 - t) * (1.0 - t) * from[axis] + 2.0 * t * (1.0 - t) * pull[axis] + t * t * to[axis])
        };
        (0..PIECES).for_each(|piece| self.stroke(at(piece), at(piece + 1), thickness, level));
    }

    /// A rectangle with half-sides `radii`, turned by `angle`, whose corners are rounded by the share `roundness`.
    pub fn patch(&mut self, centre: [f32; 2], radii: [f32; 2], angle: f32, roundness: f32, level: f32) {
        let ((sine, cosine), reach) = (angle.sin_cos(), radii[0].hypot(radii[1]));
        let corner = roundness * radii[0].min(radii[1]);
        self.paint([centre.map(|at| at - reach), centre.map(|at| at + reach)], level, |x, y| {
            let (x, y) = (x - centre[0], y - centre[1]);
            let (u, v) =
                ((x * cosine + y * sine).abs() - radii[0] + corner, (y * cosine - x * sine).abs() - radii[1] + corner);
            (math::max(u, 0.0).powi(2) + math::max(v, 0.0).powi(2)).sqrt() + math::min(math::max(u, v), 0.0) - corner
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dot() -> Plane {
        Plane::from_fn([9, 7], |x, y| f32::from(x == 4.0 && y == 3.0))
    }

    #[test]
    fn blurring_keeps_the_total_and_the_centre() {
        let mut plane = dot();
        plane.blur([1.2, 0.7]);
        assert!((plane.values.iter().sum::<f32>() - 1.0).abs() < 1e-5);
        assert!(plane.values.iter().zip(plane.values.iter().rev()).all(|(a, b)| (a - b).abs() < 1e-7));
        assert!(plane.values[3 * 9 + 5] > plane.values[4 * 9 + 4]);
    }

    #[test]
    fn thinning_undoes_thickening() {
        let mut plane = dot();
        plane.thicken(1.0);
        assert_eq!(plane.values.iter().sum::<f32>(), 9.0);
        plane.thicken(-1.0);
        assert_eq!(plane, dot());
    }

    #[test]
    fn sampling_interpolates_and_knows_the_outside() {
        let plane = Plane::from_fn([3, 2], |x, y| x + 10.0 * y);
        assert_eq!(plane.sample(&[1.5, 2.0, 9.0], &[0.5, 1.0, -4.0], None), [6.5, 12.0, 2.0]);
        assert_eq!(plane.sample(&[2.5, 9.0], &[0.0, 9.0], Some(-2.0)), [0.0, -2.0]);
    }
}
