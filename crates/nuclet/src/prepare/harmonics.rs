//! The angular harmonics of a centred object: what the polar stage multiplies into invariants.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use nuclet_kernels::{Finish, Matrix, Rows, bilinear, math, matmul, transpose, vectorised};

/// The side of the square that [`harmonics`] reads, and how many radii of gyration it reaches each way.
pub const SIDE: usize = 24;
pub const REACH: f32 = 2.2;
/// Harmonics 0 to 8, which tell an octagon from a disc.
pub const HARMONICS: usize = 9;
/// For each of 8 rings: the ink, and the two components of its edges' orientation.
pub const RINGS: usize = 3 * CIRCLES / 2;
pub const COEFFICIENTS: usize = HARMONICS * 2 * RINGS;
pub(crate) const CIRCLES: usize = 16;
pub(crate) const ANGLES: usize = 48;
/// Keeps the orientation of a flat region finite.
pub(crate) const FLATNESS: f32 = 1e-4;
/// Circles -1 and [`CIRCLES`] are sampled too, for the radial differences.
const SAMPLES: usize = (CIRCLES + 2) * ANGLES;

/// The x and y of each sample, circle by circle, in pixels from the first pixel's centre.
pub(crate) static POINTS: LazyLock<[Vec<f32>; 2]> = LazyLock::new(|| {
    let outermost = (SIDE as f32 - 3.0) / 2.0;
    let point = |index: usize, wave: fn(f32) -> f32| {
        let radius = ((index / ANGLES) as f32 - 0.5) * outermost / (CIRCLES as f32 + 0.5);
        (SIDE as f32 - 1.0) / 2.0 + radius * wave(TAU * (index % ANGLES) as f32 / ANGLES as f32)
    };
    [f32::cos, f32::sin].map(|wave| (0..SAMPLES).map(|index| point(index, wave)).collect())
});

/// For each harmonic, the real and then the imaginary part of its wave at each angle.
pub(crate) static WAVES: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let wave = |row: usize, angle: usize| {
        let (sine, cosine) = (TAU * (row / 2 * angle % ANGLES) as f32 / ANGLES as f32).sin_cos();
        if row.is_multiple_of(2) { cosine } else { -sine }
    };
    (0..2 * HARMONICS * ANGLES).map(|index| wave(index / ANGLES, index % ANGLES)).collect()
});

/// Fills `out` with [`COEFFICIENTS`] values in the polar stage's order. The ink's, and the edges', have unit length.
pub fn harmonics(square: &[f32], out: &mut [f32]) {
    let mut samples = [[0.0; ANGLES]; CIRCLES + 2];
    bilinear(square, SIDE, [0.0; 2], &POINTS[0], &POINTS[1], samples.as_flattened_mut());
    let mut rings = [[0.0; ANGLES]; RINGS];
    vectorised!(for circle in 0..CIRCLES {
        let (inner, middle, outer) = (&samples[circle], &samples[circle + 1], &samples[circle + 2]);
        let mut wrapped = [middle[ANGLES - 1]; ANGLES + 2];
        wrapped[1..=ANGLES].copy_from_slice(middle);
        wrapped[ANGLES + 1] = middle[0];
        let per_arc = ANGLES as f32 / (TAU * (circle as f32 + 0.5));
        let [ink, along, across] =
            rings.get_disjoint_mut([0, 1, 2].map(|kind| kind * CIRCLES / 2 + circle / 2)).expect("three rows");
        for angle in 0..ANGLES {
            let (radial, tangential) = (outer[angle] - inner[angle], (wrapped[angle + 2] - wrapped[angle]) * per_arc);
            let inverse = (radial * radial + tangential * tangential + FLATNESS).sqrt().recip();
            ink[angle] += middle[angle];
            along[angle] += (radial * radial - tangential * tangential) * inverse;
            across[angle] += 2.0 * radial * tangential * inverse;
        }
    });
    let mut by_angle = [0.0; ANGLES * RINGS];
    transpose(rings.as_flattened(), [RINGS, ANGLES], ANGLES, &mut by_angle, RINGS);
    matmul(Matrix::new(&WAVES, 2 * HARMONICS, ANGLES), Rows::new(&by_angle, RINGS), out, Finish::Replace);
    vectorised!({
        let rows = out[..COEFFICIENTS].as_chunks_mut::<RINGS>().0;
        let mut squares = [0.0; RINGS];
        for row in rows.iter() {
            squares.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * value);
        }
        let (ink, edges) = squares.split_at(CIRCLES / 2);
        let [ink, edges] = [ink, edges].map(|squares| math::max(squares.iter().sum::<f32>(), 1e-12).sqrt().recip());
        let gains: [f32; RINGS] = std::array::from_fn(|ring| if ring < CIRCLES / 2 { ink } else { edges });
        for row in rows {
            row.iter_mut().zip(gains).for_each(|(value, gain)| *value *= gain);
        }
    });
}
