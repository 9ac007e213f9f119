//! An object on a plain background, as a bounded number of weighted points.
//!
//! The paper's pixels are -1 and +1, which on a bounded grid lets background terms see the border; here the background
//! is zero and drops out. Its sums run over pixels, whose number and lattice change with the object's size; here they
//! run over the cells of a lattice that is centred on the object and grows with it.

use crate::Picture;
use crate::prepare::border_median;

const CELLS_PER_RADIUS: f64 = 3.5;
/// Cells on each side of the middle one. At most a sixteenth of the ink can lie further out.
const REACH: usize = 14;
const SIDE: usize = 2 * REACH + 1;
/// A disc, the densest shape, fills 77 cells.
pub(super) const MOST_POINTS: usize = 96;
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
        let (mut total, mut sums, mut squares) = (0.0, [0.0; 2], 0.0);
        differences(picture, background, FLOOR * peak, |x, y, mass| {
            total += mass;
            sums = [sums[0] + mass * x, sums[1] + mass * y];
            squares += mass * (x * x + y * y);
        });
        if total == 0.0 {
            return Self::default();
        }
        let [across, down] = sums.map(|sum| sum / total);
        // A pixel is a square, which adds a sixth.
        let radius = ((squares / total - across * across - down * down).max(0.0) + 1.0 / 6.0).sqrt();

        let (scale, mut cells) = (CELLS_PER_RADIUS / radius, [[[0.0; 3]; SIDE]; SIDE]);
        differences(picture, background, FLOOR * peak, |x, y, mass| {
            for (row, height, y) in overlaps(y - down, scale) {
                for (column, width, x) in overlaps(x - across, scale) {
                    let ([sum, x_sum, y_sum], mass) = (cells[row][column], mass * width * height);
                    cells[row][column] = [sum + mass, x_sum + mass * x, y_sum + mass * y];
                }
            }
        });
        let area = total as f32 / ((1.0 - FLOOR) * peak);
        Self {
            points: heaviest(cells.as_flattened()),
            centroid: [across as f32, down as f32],
            radius: radius as f32,
            area,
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
