//! Rotation-invariant products: Güler's Eq. 19 and its third-order analogue, in the angular Fourier basis, with the
//! shared weights factorised to low rank.
//!
//! A turn by t multiplies harmonic m by exp(-imt), so a product whose harmonics sum to zero does not change.

use nuclet_kernels::{Axis, Finish, Matrix, Rows, matmul_into, transpose, vectorised};
use serde::{Deserialize, Serialize};

use super::stage::{Backward, Forward, Operation};
use super::{Shape, bounded, draw_weights};
use crate::random::Random;

const LANES: usize = 8;
type Lanes = [f32; LANES];

/// The input is, for each harmonic from 0 on, the real and then the imaginary parts of `rings` coefficients, followed by
/// any values that pass through unchanged.
///
/// The parameters are, for each harmonic and ring, the real and then the imaginary weights of the filters. The output
/// is harmonic 0's filters, then the real and imaginary parts of each of [`products`](Self::products), then the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Polar {
    pub harmonics: usize,
    pub rings: usize,
    /// A multiple of 8.
    pub filters: usize,
}

#[derive(Debug)]
pub(super) struct Plan {
    polar: Polar,
    inputs: usize,
    products: Vec<[usize; 2]>,
}

impl Polar {
    /// The filters that multiply each other.
    pub(crate) const GROUP: usize = LANES;

    /// Each `[p, q]` stands for z[p,k] z[q,k+1] conj(z[p+q,k+2]), with the filter k counted round its group of 8.
    /// Where p is 0 its factor is left out, which gives the second-order products.
    pub fn products(self) -> Vec<[usize; 2]> {
        (0..self.harmonics).flat_map(|p| (p..self.harmonics - p).map(move |q| [p, q])).collect()
    }

    /// How many of the inputs are coefficients.
    pub fn coefficients(self) -> usize {
        self.harmonics * 2 * self.rings
    }

    /// How many of the outputs are invariants.
    pub fn invariants(self) -> usize {
        (1 + self.products().len()) * 2 * self.filters
    }

    pub(super) fn plan(self, input: Shape) -> Option<Plan> {
        bounded(&[self.harmonics, self.harmonics, self.rings, self.filters, 2])?;
        let fits = self.harmonics <= 64 && self.filters.is_multiple_of(LANES) && self.coefficients() <= input.size();
        fits.then(|| Plan { polar: self, inputs: input.size(), products: self.products() })
    }
}

/// Eight complex numbers.
#[derive(Clone, Copy)]
struct Complex(Lanes, Lanes);

impl Complex {
    const ONE: Self = Self([1.0; LANES], [0.0; LANES]);

    /// Group number `group` of harmonic `harmonic`, from rows of real and of imaginary parts, each `groups` long.
    #[inline(always)]
    fn read(rows: &[Lanes], groups: usize, harmonic: usize, group: usize) -> Self {
        Self(rows[2 * harmonic * groups + group], rows[(2 * harmonic + 1) * groups + group])
    }

    #[inline(always)]
    fn write(self, rows: &mut [Lanes], groups: usize, harmonic: usize, group: usize) {
        (rows[2 * harmonic * groups + group], rows[(2 * harmonic + 1) * groups + group]) = (self.0, self.1);
    }

    #[inline(always)]
    fn add_to(self, rows: &mut [Lanes], groups: usize, harmonic: usize, group: usize) {
        Self::read(rows, groups, harmonic, group).plus(self).write(rows, groups, harmonic, group);
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(lanes(|k| self.0[k] + other.0[k]), lanes(|k| self.1[k] + other.1[k]))
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self(
            lanes(|k| self.0[k] * other.0[k] - self.1[k] * other.1[k]),
            lanes(|k| self.0[k] * other.1[k] + self.1[k] * other.0[k]),
        )
    }

    #[inline(always)]
    fn conjugate(self) -> Self {
        Self(self.0, lanes(|k| -self.1[k]))
    }

    #[inline(always)]
    fn times_i(self) -> Self {
        Self(lanes(|k| -self.1[k]), self.0)
    }

    /// Lane k takes the value of lane k + `BY`.
    #[inline(always)]
    fn shifted<const BY: usize>(self) -> Self {
        Self(lanes(|k| self.0[(k + BY) % LANES]), lanes(|k| self.1[(k + BY) % LANES]))
    }
}

#[inline(always)]
fn lanes(value: impl Fn(usize) -> f32) -> Lanes {
    [value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)]
}

impl Plan {
    /// One harmonic's coefficients: a row for each example's real and imaginary parts.
    fn coefficients<'a>(&self, input: &'a [f32], harmonic: usize, rows: Axis<'a>) -> Matrix<'a> {
        Matrix { values: &input[harmonic * 2 * self.polar.rings..], rows, columns: Axis::even(self.polar.rings, 1) }
    }

    /// The three factors of a product, the last before its conjugation.
    #[inline(always)]
    fn factors(filtered: &[Lanes], groups: usize, [p, q]: [usize; 2], group: usize) -> [Complex; 3] {
        let first = if p == 0 { Complex::ONE } else { Complex::read(filtered, groups, p, group) };
        [
            first,
            Complex::read(filtered, groups, q, group).shifted::<1>(),
            Complex::read(filtered, groups, p + q, group).shifted::<2>(),
        ]
    }
}

impl Operation for Plan {
    fn output(&self) -> Shape {
        Shape::flat((1 + self.products.len()) * 2 * self.polar.filters + self.inputs - self.polar.coefficients())
    }

    fn parameter_count(&self) -> usize {
        self.polar.coefficients() * self.polar.filters
    }

    fn initialise(&self, parameters: &mut [f32], random: &mut Random) {
        draw_weights(parameters, self.polar.rings, 0.5, random);
    }

    fn work(&self) -> usize {
        2 * self.parameter_count() + 8 * self.products.len() * self.polar.filters
    }

    fn forward(&self, step: Forward) {
        let Polar { harmonics, rings, filters } = self.polar;
        let (groups, width, size) = (filters / LANES, 2 * filters, harmonics * 2 * filters);
        let [halves, filtered, ..] = step.memory;
        // The weights times the real parts, and times the imaginary parts.
        let (halves, filtered) = (halves.resize(step.examples * 2 * size), filtered.resize(step.examples * size));
        let (parts, half_rows) = ([0, rings as u32], [0, size as u32]);
        for harmonic in 0..harmonics {
            let coefficients =
                self.coefficients(step.input, harmonic, Axis::repeat(&parts, step.examples, self.inputs));
            let weights = Rows::new(&step.weights[harmonic * rings * width..], width);
            let rows = Axis::repeat(&half_rows, step.examples, 2 * size);
            matmul_into(coefficients, weights, &mut halves[harmonic * width..], rows, Finish::Replace);
        }
        let examples = step.input.chunks_exact(self.inputs).zip(step.output.chunks_exact_mut(self.output().size()));
        let passing = self.inputs - self.polar.coefficients();
        vectorised!(for ((input, output), (halves, filtered)) in
            examples.zip(halves.chunks_exact(2 * size).zip(filtered.chunks_exact_mut(size)))
        {
            let (invariants, rest) = output.split_at_mut(output.len() - passing);
            rest.copy_from_slice(&input[input.len() - passing..]);
            let (halves, filtered, invariants) =
                (halves.as_chunks().0, filtered.as_chunks_mut().0, invariants.as_chunks_mut().0);
            for group in 0..groups {
                for harmonic in 0..harmonics {
                    let of_imaginary = Complex::read(halves, groups, harmonics + harmonic, group).times_i();
                    Complex::read(halves, groups, harmonic, group)
                        .plus(of_imaginary)
                        .write(filtered, groups, harmonic, group);
                }
                Complex::read(filtered, groups, 0, group).write(invariants, groups, 0, group);
                for (index, &product) in self.products.iter().enumerate() {
                    let [a, b, c] = Self::factors(filtered, groups, product, group);
                    a.times(b).times(c.conjugate()).write(invariants, groups, 1 + index, group);
                }
            }
        });
    }

    fn backward(&self, mut step: Backward) {
        let Polar { harmonics, rings, filters } = self.polar;
        let (groups, width, size) = (filters / LANES, 2 * filters, harmonics * 2 * filters);
        let [halves, filtered, flipped, ..] = step.memory;
        let halves = halves.zeroed(step.examples * 2 * size);
        let incoming = step.output_gradient.chunks_exact(self.output().size());
        vectorised!(for (incoming, (halves, filtered)) in
            incoming.clone().zip(halves.chunks_exact_mut(2 * size).zip(filtered.chunks_exact(size)))
        {
            let (incoming, halves, filtered) =
                (incoming.as_chunks().0, halves.as_chunks_mut().0, filtered.as_chunks().0);
            for group in 0..groups {
                Complex::read(incoming, groups, 0, group).write(halves, groups, 0, group);
                for (index, &[p, q]) in self.products.iter().enumerate() {
                    let [a, b, c] = Self::factors(filtered, groups, [p, q], group);
                    let gradient = Complex::read(incoming, groups, 1 + index, group);
                    if p > 0 {
                        gradient.times(c).times(b.conjugate()).add_to(halves, groups, p, group);
                    }
                    gradient.times(c).times(a.conjugate()).shifted::<{ LANES - 1 }>().add_to(halves, groups, q, group);
                    gradient.conjugate().times(a).times(b).shifted::<{ LANES - 2 }>().add_to(
                        halves,
                        groups,
                        p + q,
                        group,
                    );
                }
                for harmonic in 0..harmonics {
                    let over_i = Complex::read(halves, groups, harmonic, group).conjugate().times_i().conjugate();
                    over_i.write(halves, groups, harmonics + harmonic, group);
                }
            }
        });
        let parts = [0, rings as u32];
        let rows = Axis::repeat(&parts, step.examples, self.inputs);
        for harmonic in 0..harmonics {
            let (halves, weights) = (&halves[harmonic * width..], harmonic * rings * width);
            if let Some(total) = step.weight_gradient.as_deref_mut() {
                let coefficients = self.coefficients(step.input, harmonic, rows).transposed();
                nuclet_kernels::matmul(
                    coefficients,
                    Rows::strided(halves, width, size),
                    &mut total[weights..],
                    Finish::Add,
                );
            }
            if let Some(outgoing) = step.input_gradient.as_deref_mut() {
                transpose(&step.weights[weights..], [rings, width], width, flipped.resize(rings * width), rings);
                let halves = Matrix::strided(halves, 2 * step.examples, width, size);
                matmul_into(
                    halves,
                    Rows::new(flipped, rings),
                    &mut outgoing[harmonic * 2 * rings..],
                    rows,
                    Finish::Replace,
                );
            }
        }
        let passing = self.inputs - self.polar.coefficients();
        let Some(outgoing) = step.input_gradient else { return };
        for (outgoing, incoming) in outgoing.chunks_exact_mut(self.inputs).zip(incoming) {
            outgoing[self.inputs - passing..].copy_from_slice(&incoming[incoming.len() - passing..]);
        }
    }
}
