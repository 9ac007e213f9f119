//! An object on a plain background, as a bounded number of weighted points.
//!
//! The paper's pixels are -1 and +1, which on a bounded grid lets background terms see the border; here the background
//! is zero and drops out. Its sums run over pixels, whose pattern changes with the object's size and angle; here
//! they run over the cells of a lattice that moves, grows and turns with the object.

use crate::Picture;
use crate::prepare::border_median;

const CELLS_PER_RADIUS: f64 = 3.5;
/// Cells on each side of the middle one. At most a sixteenth of the ink can lie further out.
const REACH: usize = 14;
const SIDE: usize = 2 * REACH + 1;
/// A disc, the densest shape, fills 77 cells.
const MOST_POINTS: usize = 96;
/// Differences from the background below this share of the greatest are noise.
const FLOOR: f32 = 0.15;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Point {
    pub x: f32,
    pub y: f32,
    pub mass: f32,
}

#[derive(Debug, Default)]
pub(super) struct Ink {
    /// From the centroid, in radii. Their masses sum to one. A blank picture has none.
    pub points: Vec<Point>,
    /// In pixels: the centroid from the picture's centre, the root mean square distance from it, and the area inked.
    pub centroid: [f32; 2],
    pub radius: f32,
    pub area: f32,
}

impl Ink {
    pub fn of(picture: &Picture) -> Self {
        let background = border_median(picture);
        let mut peak = 0.0_f32;
        differences(picture, background, 0.0, |_, _, difference| peak = peak.max(difference as f32));
        let mut sums = [0.0; 6];
        differences(picture, background, FLOOR * peak, |x, y, mass| {
            sums.iter_mut().zip([1.0, x, y, x * x, y * y, x * y]).for_each(|(sum, power)| *sum += mass * power);
        });
        if sums[0] == 0.0 {
            return Self::default();
        }
        let [_, across, down, xx, yy, xy] = sums.map(|sum| sum / sums[0]);
        let [xx, yy, xy] = [xx - across * across, yy - down * down, xy - across * down];
        // A pixel is a square, which adds a sixth.
        let radius = ((xx + yy).max(0.0) + 1.0 / 6.0).sqrt();
        // A round object has no long axis, and rounding must not choose one.
        let is_round = (xx - yy).hypot(2.0 * xy) < 1e-6 * radius * radius;
        let (sine, cosine) = if is_round { (0.0, 1.0) } else { ((2.0 * xy).atan2(xx - yy) / 2.0).sin_cos() };

        let (scale, mut cells) = (CELLS_PER_RADIUS / radius, [[[0.0; 3]; SIDE]; SIDE]);
        differences(picture, background, FLOOR * peak, |x, y, mass| {
            let (x, y) = (x - across, y - down);
            for (row, height, v) in overlaps(cosine * y - sine * x, scale) {
                for (column, width, u) in overlaps(cosine * x + sine * y, scale) {
                    let moments = [1.0, cosine * u - sine * v, sine * u + cosine * v];
                    cells[row][column]
                        .iter_mut()
                        .zip(moments)
                        .for_each(|(sum, moment)| *sum += mass * width * height * moment);
                }
            }
        });
        Self {
            points: heaviest(cells.as_flattened()),
            centroid: [across as f32, down as f32],
            radius: radius as f32,
            area: sums[0] as f32 / ((1.0 - FLOOR) * peak),
        }
    }
}

/// Visits each pixel's centre, from the picture's, with how far beyond `floor` it differs from the background.
fn differences(picture: &Picture, background: [f32; 3], floor: f32, mut visit: impl FnMut(f64, f64, f64)) {
    let centred = |index: usize, extent: usize| index as f64 - (extent - 1) as f64 / 2.0;
    let mut row = vec![0.0; picture.width() * picture.channels()];
    for y in 0..picture.height() {
        picture.read_rows(y, &mut row);
        for (x, pixel) in row.chunks_exact(picture.channels()).enumerate() {
            let difference =
                pixel.iter().zip(background).fold(0.0_f32, |most, (value, plain)| most.max((value - plain).abs()));
            if difference > floor {
                visit(centred(x, picture.width()), centred(y, picture.height()), f64::from(difference - floor));
            }
        }
    }
}

/// The cells that a pixel at `offset` from the centroid overlaps along one axis: each one's index, the length of the
/// overlap and its middle, in cells.
fn overlaps(offset: f64, scale: f64) -> impl Iterator<Item = (usize, f64, f64)> {
    const MIDDLE: f64 = SIDE as f64 / 2.0;
    let [low, high] = [-0.5, 0.5].map(|edge| ((offset + edge) * scale + MIDDLE).clamp(0.0, SIDE as f64));
    (low as usize..SIDE.min(high as usize + 1)).map(move |cell| {
        let (from, to) = (low.max(cell as f64), high.min(cell as f64 + 1.0));
        (cell, to - from, (from + to) / 2.0 - MIDDLE)
    })
}

/// Each cell's centre of mass. All lose the mass of the first that is left out, so that no tie can break a symmetry.
fn heaviest(cells: &[[f64; 3]]) -> Vec<Point> {
    let mut masses: Vec<f64> = cells.iter().map(|cell| cell[0]).collect();
    let cut = *masses.select_nth_unstable_by(MOST_POINTS, |a, b| b.total_cmp(a)).1;
    let total: f64 = masses[..MOST_POINTS].iter().map(|mass| mass - cut).sum();
    let point = |&[mass, x, y]: &[f64; 3]| {
        let [x, y] = [x, y].map(|sum| (sum / mass / CELLS_PER_RADIUS) as f32);
        Point { x, y, mass: ((mass - cut) / total) as f32 }
    };
    cells.iter().filter(|cell| cell[0] > cut).map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Draw, stream};

    #[test]
    fn the_points_are_bounded_and_sum_to_one_for_any_ink() {
        let mut random = stream(0, "ink", 0);
        for (side, share) in [(3, 0.3), (40, 0.01), (40, 0.4), (600, 0.001), (600, 0.4)] {
            let values: Vec<f32> =
                (0..side * side).map(|at| f32::from(at == side + 1 || random.chance(share))).collect();
            let points = Ink::of(&Picture::new(side, side, 1, values).unwrap()).points;
            assert!(points.len() <= MOST_POINTS);
            assert!((points.iter().map(|point| point.mass).sum::<f32>() - 1.0).abs() < 1e-4);
        }
    }
}
