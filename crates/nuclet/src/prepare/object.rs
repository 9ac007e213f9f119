//! Finding one object on a plain background by its moments, and cutting it out at a standard size.

use nuclet_kernels::{Finish, Matrix, Rows, math, matmul, vectorised};

use super::{Window, border_median, resample};
use crate::Picture;

/// Larger pictures are first shrunk to this side.
pub(crate) const LARGEST_SIDE: usize = 1024;
/// Differences from the paper under this share of the greatest are noise, and would drag the centroid.
pub(crate) const NOISE_FLOOR: f32 = 0.15;
/// A pixel's own second moment, about both axes.
pub(crate) const PIXEL_MOMENT: f32 = 1.0 / 6.0;

/// What stands out from a picture's paper, of either polarity and any colour.
pub struct Object {
    /// From 0 to 1 for each pixel.
    ink: Vec<f32>,
    size: [usize; 2],
    /// The original's pixels to one of ours.
    scale: f32,
    centre: [f32; 2],
    radius: f32,
    /// The ink's mean red less green, and blue less green.
    pub tint: [f32; 2],
}

impl Object {
    pub fn find(picture: &Picture) -> Self {
        let (size, channels) = ([picture.width(), picture.height()], picture.channels());
        let scale = size[0].max(size[1]) as f32 / LARGEST_SIDE as f32;
        if scale > 1.0 {
            let [width, height] = size.map(|side| ((side as f32 / scale) as usize).clamp(1, LARGEST_SIDE));
            let mut small = vec![0.0; width * height * channels];
            resample(picture, Window::whole(picture), [width, height], &mut small);
            return Self {
                scale,
                ..Self::find(&Picture::new(width, height, channels, small).expect("a shrunk picture"))
            };
        }
        let paper = border_median(picture);
        let mut samples = vec![0.0; size[0] * size[1] * channels];
        vectorised!(picture.read_rows(0, &mut samples));
        if channels == 1 {
            vectorised!(samples.iter_mut().for_each(|sample| *sample = (*sample - paper[0]).abs()));
            return Self::of_ink(samples, size);
        }
        let pixels = samples.as_chunks::<3>().0;
        let difference = |pixel: &[f32; 3]| (0..3).map(|c| (pixel[c] - paper[c]).abs()).fold(0.0, math::max);
        let mut object = Self::of_ink(pixels.iter().map(difference).collect(), size);
        let mass = math::sum(&object.ink) + f32::MIN_POSITIVE;
        let mean = |c: usize| {
            pixels.iter().zip(&object.ink).map(|(pixel, ink)| f64::from(ink * (pixel[c] - pixel[1]))).sum::<f64>()
        };
        object.tint = [0, 2].map(|c| mean(c) as f32 / mass);
        object
    }

    /// From each pixel's distance to the paper's colour, which is not negative.
    pub fn of_ink(mut ink: Vec<f32>, size @ [width, height]: [usize; 2]) -> Self {
        let mut sums = vec![0.0; width + height];
        let (columns, rows) = sums.split_at_mut(width);
        vectorised!({
            // Non-negative floats are ordered as their bits, and a maximum of integers vectorises.
            let most =
                f32::from_bits(ink.iter().fold(f32::MIN_POSITIVE.to_bits(), |most, ink| most.max(ink.to_bits())));
            let gain = 1.0 / (most * (1.0 - NOISE_FLOOR));
            ink.iter_mut().for_each(|ink| *ink = math::max(*ink - NOISE_FLOOR * most, 0.0) * gain);
        });
        let ones = [1.0; LARGEST_SIDE];
        matmul(Matrix::new(&ones, 1, height), Rows::new(&ink, width), columns, Finish::Replace);
        matmul(Matrix::new(&ink, height, width), Rows::strided(&ones, 1, 0), rows, Finish::Replace);
        let [(x, across), (y, down)] = [&*columns, &*rows].map(mean_and_variance);
        Self { ink, size, scale: 1.0, centre: [x, y], radius: (across + down + PIXEL_MOMENT).sqrt(), tint: [0.0; 2] }
    }

    /// The centroid, in the picture's coordinates.
    pub fn centre(&self) -> [f32; 2] {
        self.centre.map(|at| at * self.scale)
    }

    /// The radius of gyration, in the picture's pixels.
    pub fn radius(&self) -> f32 {
        self.radius * self.scale
    }

    /// Fills `out` with the ink, `side` pixels square, out to `reach` radii each way from the centroid.
    ///
    /// Each output pixel is the mean of its own area, or of one source pixel's if that is larger.
    pub fn cut_out(&self, side: usize, reach: f32, out: &mut [f32]) {
        let [width, height] = self.size;
        let step = 2.0 * reach * self.radius / side as f32;
        let span = step.max(1.0);
        let line = side.next_multiple_of(8);
        // For each source pixel within reach, its share in each output pixel.
        let shares = |centre: f32, extent: usize| {
            let start = centre - (side - 1) as f32 / 2.0 * step - span / 2.0;
            let pixels = start as usize..((start + side as f32 * step + span) as usize + 1).min(extent);
            let mut shares = vec![0.0; pixels.len() * line];
            vectorised!(for (pixel, row) in pixels.clone().zip(shares.chunks_exact_mut(line)) {
                for (vector, first) in row.as_chunks_mut::<8>().0.iter_mut().zip((0_i32..).step_by(8)) {
                    *vector = std::array::from_fn(|lane| {
                        let low = start - pixel as f32 + (first + lane as i32) as f32 * step;
                        math::max(math::min(low + span, 1.0) - math::max(low, 0.0), 0.0) * span.recip()
                    });
                }
            });
            (pixels, shares)
        };
        let ((columns, across), (rows, down)) = (shares(self.centre[0], width), shares(self.centre[1], height));
        let mut narrow = vec![0.0; rows.len() * line];
        let ink = Matrix::strided(&self.ink[rows.start * width + columns.start..], rows.len(), columns.len(), width);
        matmul(ink, Rows::new(&across, line), &mut narrow, Finish::Replace);
        let down = Matrix::strided(&down, rows.len(), side, line).transposed();
        matmul(down, Rows::strided(&narrow, side, line), out, Finish::Replace);
    }
}

/// Of the positions of pixels' centres, weighted by `masses`. With no mass, the middle and zero.
fn mean_and_variance(masses: &[f32]) -> (f32, f32) {
    let middle = masses.len() as f64 / 2.0;
    let terms = masses.iter().zip(0_i32..).map(|(&mass, index)| (f64::from(mass), f64::from(index) + 0.5 - middle));
    let [total, first, second] =
        terms.fold([1e-30, 0.0, 0.0], |[a, b, c], (mass, at)| [a + mass, b + mass * at, c + mass * at * at]);
    ((middle + first / total) as f32, (second / total - (first / total).powi(2)).max(0.0) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nuisance::Plane;

    fn cut_out_of_a_square(canvas: usize, corner: f32, side: f32, [paper, ink]: [f32; 2]) -> Vec<f32> {
        let inside = |at: f32| (corner..corner + side).contains(&at);
        let plane = Plane::from_fn([canvas; 2], |x, y| if inside(x) && inside(y) { ink } else { paper });
        let object = Object::find(&Picture::new(canvas, canvas, 1, plane.values).unwrap());
        assert!(
            (object.centre()[0] - corner - side / 2.0).abs() < 1.0
                && (object.radius() * 6_f32.sqrt() / side - 1.0).abs() < 0.01
        );
        let mut out = vec![0.0; 100];
        object.cut_out(10, 2.0, &mut out);
        out
    }

    #[test]
    fn the_cut_out_forgets_position_size_polarity_and_contrast() {
        let plain = cut_out_of_a_square(40, 5.0, 20.0, [0.0, 1.0]);
        assert!((plain.iter().sum::<f32>() - 37.5).abs() < 0.01);
        for other in
            [cut_out_of_a_square(100, 0.0, 70.0, [0.8, 0.6]), cut_out_of_a_square(1500, 700.0, 600.0, [1.0, 0.0])]
        {
            assert!(plain.iter().zip(other).all(|(a, b)| (a - b).abs() < 0.03));
        }
    }
}
