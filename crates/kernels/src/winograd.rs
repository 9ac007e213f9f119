//! The transforms of Winograd's F(4x4, 3x3) (Lavin and Gray, 2016), which filters a 6x6 tile with 36 multiplications
//! where the definition takes 144: outputs = Aᵀ [(G filter Gᵀ) ⊙ (Bᵀ inputs B)] A.
//!
//! Each transform is linear, so its gradient is the transform by the transposed matrix.

// Bounds are checked once for a whole transform.
#![allow(unsafe_code)]

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};

use crate::{Finish, level};

/// Channels come in whole vectors of this many.
pub const LANES: usize = 8;
/// A cell that reads as zero and is not written.
pub const OUTSIDE: u32 = u32::MAX;

/// The polynomials are evaluated at 0, ±P, ±Q and infinity. These round several times less than the usual 1 and 2.
const P: f32 = 0.625;
const Q: f32 = 1.5;
const PP: f32 = P * P;
const QQ: f32 = Q * Q;

/// Maps a square `x` of side `FROM` to `MATRIX x MATRIXᵀ`.
pub trait Transform<const FROM: usize, const TO: usize> {
    const MATRIX: [[f32; FROM]; TO];
}

/// Bᵀ.
pub struct Inputs;
/// G.
pub struct Filters;
/// Aᵀ.
pub struct Outputs;
/// Takes the gradient of a transform's result to the gradient of its argument.
pub struct Back<T>(pub T);

impl Transform<6, 6> for Inputs {
    const MATRIX: [[f32; 6]; 6] = [
        [PP * QQ, 0.0, -PP - QQ, 0.0, 1.0, 0.0],
        [0.0, -P * QQ, -QQ, P, 1.0, 0.0],
        [0.0, P * QQ, -QQ, -P, 1.0, 0.0],
        [0.0, -Q * PP, -PP, Q, 1.0, 0.0],
        [0.0, Q * PP, -PP, -Q, 1.0, 0.0],
        [0.0, PP * QQ, 0.0, -PP - QQ, 0.0, 1.0],
    ];
}

impl Transform<3, 6> for Filters {
    const MATRIX: [[f32; 3]; 6] = {
        let (at_p, at_q) = (0.5 / (PP * (PP - QQ)), 0.5 / (QQ * (QQ - PP)));
        [
            [1.0 / (PP * QQ), 0.0, 0.0],
            [at_p, P * at_p, PP * at_p],
            [at_p, -P * at_p, PP * at_p],
            [at_q, Q * at_q, QQ * at_q],
            [at_q, -Q * at_q, QQ * at_q],
            [0.0, 0.0, 1.0],
        ]
    };
}

impl Transform<6, 4> for Outputs {
    const MATRIX: [[f32; 6]; 4] = [
        [1.0, 1.0, 1.0, 1.0, 1.0, 0.0],
        [0.0, P, -P, Q, -Q, 0.0],
        [0.0, PP, PP, QQ, QQ, 0.0],
        [0.0, P * PP, -P * PP, Q * QQ, -Q * QQ, 1.0],
    ];
}

impl<const FROM: usize, const TO: usize, T: Transform<TO, FROM>> Transform<FROM, TO> for Back<T> {
    const MATRIX: [[f32; FROM]; TO] = {
        let (mut transposed, mut index) = ([[0.0; FROM]; TO], 0);
        while index < FROM * TO {
            transposed[index / FROM][index % FROM] = T::MATRIX[index % FROM][index / FROM];
            index += 1;
        }
        transposed
    };
}

/// Where the cells of some squares lie. Each cell is a run of channels.
#[derive(Clone, Copy, Debug)]
pub struct Squares<'a, const SIDE: usize> {
    pub cells: &'a [[[u32; SIDE]; SIDE]],
    /// All the squares occur again this much further on.
    pub step: usize,
}

impl<const SIDE: usize> Squares<'_, SIDE> {
    #[inline(always)]
    fn fit(&self, values: &[f32], repeats: usize, channels: usize) -> bool {
        // `OUTSIDE` wraps to zero.
        let cells = self.cells.as_flattened().as_flattened().iter();
        let past = cells.fold(0, |past, cell| past.max(cell.wrapping_add(1))) as usize;
        (repeats - 1).saturating_mul(self.step).saturating_add(past).saturating_add(channels - 1) <= values.len()
    }
}

/// Transforms each channel of each square, `repeats` times over. Panics if a slice is too short for its squares.
pub fn transform<T: Transform<FROM, TO>, const FROM: usize, const TO: usize>(
    _: T,
    (from, from_squares): (&[f32], Squares<FROM>),
    (to, to_squares): (&mut [f32], Squares<TO>),
    [repeats, channels]: [usize; 2],
    finish: Finish,
) {
    assert!(repeats > 0 && channels > 0 && channels.is_multiple_of(LANES), "channels come in whole vectors");
    let job = Job { from, from_squares, to_squares, repeats, channels, finish };
    dispatch!(level(), simd => job.run::<_, T>(simd, to));
}

#[derive(Clone, Copy)]
struct Job<'a, const FROM: usize, const TO: usize> {
    from: &'a [f32],
    from_squares: Squares<'a, FROM>,
    to_squares: Squares<'a, TO>,
    repeats: usize,
    channels: usize,
    finish: Finish<'a>,
}

impl<const FROM: usize, const TO: usize> Job<'_, FROM, TO> {
    #[inline(always)]
    fn run<S: Simd, T: Transform<FROM, TO>>(self, simd: S, to: &mut [f32]) {
        if S::f32s::LEN <= LANES || self.channels.is_multiple_of(S::f32s::LEN) {
            self.run_in::<S, S::f32s, T>(simd, to);
        } else {
            self.run_in::<S, f32x8<S>, T>(simd, to);
        }
    }

    /// The channels are whole vectors of type `V`.
    #[inline(always)]
    fn run_in<S: Simd, V: Vector<S>, T: Transform<FROM, TO>>(self, simd: S, to: &mut [f32]) {
        let Self { from, from_squares, to_squares, repeats, channels, finish } = self;
        let fit = from_squares.fit(from, repeats, channels) && to_squares.fit(to, repeats, channels);
        assert!(fit, "a slice is too short for its squares");
        let mut halfway = [[V::splat(simd, 0.0); TO]; FROM];
        for repeat in 0..repeats {
            for (from_cells, to_cells) in from_squares.cells.iter().zip(to_squares.cells) {
                for channel in (0..channels).step_by(V::LEN) {
                    let from = (from[repeat * from_squares.step + channel..].as_ptr(), from_cells);
                    let to = (to[repeat * to_squares.step + channel..].as_mut_ptr(), to_cells);
                    // SAFETY: `fit` found a vector at every cell.
                    unsafe { square::<S, V, T, FROM, TO>(simd, from, &mut halfway, to, channel, finish) };
                }
            }
        }
    }
}

trait Vector<S: Simd>: SimdFloat<S, Element = f32> {}

impl<S: Simd, V: SimdFloat<S, Element = f32>> Vector<S> for V {}

/// # Safety
/// Each pointer has a vector at each of its cells that is not [`OUTSIDE`].
#[inline(always)]
unsafe fn square<S: Simd, V: Vector<S>, T: Transform<FROM, TO>, const FROM: usize, const TO: usize>(
    simd: S,
    (from, from_cells): (*const f32, &[[u32; FROM]; FROM]),
    rows: &mut [[V; TO]; FROM],
    (to, to_cells): (*mut f32, &[[u32; TO]; TO]),
    channel: usize,
    finish: Finish,
) {
    let zero = V::splat(simd, 0.0);
    for row in 0..FROM {
        let mut values = [zero; FROM];
        for (value, &cell) in values.iter_mut().zip(&from_cells[row]) {
            if cell != OUTSIDE {
                // SAFETY: promised by the caller; a vector is nothing but its floats.
                *value = unsafe { from.add(cell as usize).cast::<V>().read_unaligned() };
            }
        }
        rows[row] = line::<S, V, T, FROM, TO>(simd, values);
    }
    for column in 0..TO {
        let mut values = [zero; FROM];
        for row in 0..FROM {
            values[row] = rows[row][column];
        }
        let values = line::<S, V, T, FROM, TO>(simd, values);
        for row in 0..TO {
            if to_cells[row][column] == OUTSIDE {
                continue;
            }
            // SAFETY: as above.
            unsafe {
                let to = to.add(to_cells[row][column] as usize).cast::<V>();
                to.write_unaligned(match finish {
                    Finish::Replace => values[row],
                    Finish::Add => values[row] + to.read_unaligned(),
                    Finish::Bias { bias, rectify } => {
                        let sum = values[row] + V::from_slice(simd, &bias[channel..][..V::LEN]);
                        if rectify { zero.max(sum) } else { sum }
                    }
                });
            }
        }
    }
}

/// The matrix times a vector. Its zeros and ones cost nothing, since the loops unroll.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant indices keep the values in registers")]
fn line<S: Simd, V: Vector<S>, T: Transform<FROM, TO>, const FROM: usize, const TO: usize>(
    simd: S,
    values: [V; FROM],
) -> [V; TO] {
    // Adding to negative zero changes nothing, so the compiler leaves it out.
    let mut sums = [V::splat(simd, -0.0); TO];
    for to in 0..TO {
        for from in (0..FROM).rev() {
            match T::MATRIX[to][from] {
                0.0 => {}
                1.0 => sums[to] += values[from],
                factor => sums[to] = values[from].mul_add(V::splat(simd, factor), sums[to]),
            }
        }
    }
    sums
}
