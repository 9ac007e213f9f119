//! A shared weight as a function of a few coordinates, interpolated between the points of a grid.
//!
//! Hard bins would make the output jump as a product crosses from one to the next.

use std::f32::consts::TAU;

/// One coordinate of a weight.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    points: usize,
    low: f32,
    step: f32,
    wraps: bool,
}

impl Scale {
    /// Values beyond the ends count as the ends.
    pub const fn line(points: usize, low: f32, high: f32) -> Self {
        Self { points, low, step: (high - low) / (points - 1) as f32, wraps: false }
    }

    /// Angles in radians, above minus two turns.
    pub const fn circle(points: usize) -> Self {
        Self { points, low: -2.0 * TAU, step: TAU / points as f32, wraps: true }
    }

    /// The grid points on each side of a value, with their shares of it.
    #[inline(always)]
    fn neighbours(self, value: f32) -> [(usize, f32); 2] {
        let place = (value - self.low) * self.step.recip();
        let place = if self.wraps { place } else { place.clamp(0.0, (self.points - 1) as f32) };
        let (below, beyond) = (place as u16 as usize, place - f32::from(place as u16));
        [(below % self.points, 1.0 - beyond), ((below + 1) % self.points, beyond)]
    }
}

/// The grid of one family of shared weights.
pub(super) struct Grid<const N: usize>(pub [Scale; N]);

impl<const N: usize> Grid<N> {
    pub fn len(&self) -> usize {
        self.0.iter().map(|scale| scale.points).product()
    }

    /// Shares a product among the weights around its coordinates.
    #[inline(always)]
    pub fn add(&self, sums: &mut [f32], coordinates: [f32; N], product: f32) {
        let neighbours: [_; N] = std::array::from_fn(|axis| self.0[axis].neighbours(coordinates[axis]));
        for corner in 0..1 << N {
            let (mut index, mut share) = (0, product);
            for (axis, neighbours) in neighbours.iter().enumerate() {
                let (point, part) = neighbours[corner >> axis & 1];
                (index, share) = (index * self.0[axis].points + point, share * part);
            }
            sums[index] += share;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_is_shared_across_the_seam_and_held_at_the_ends() {
        let (grid, mut sums) = (Grid([Scale::line(2, 0.0, 1.0), Scale::circle(4)]), [0.0; 8]);
        grid.add(&mut sums, [7.0, -TAU / 16.0], 4.0);
        assert_eq!(sums.map(f32::round), [0.0, 0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 1.0]);
    }
}
