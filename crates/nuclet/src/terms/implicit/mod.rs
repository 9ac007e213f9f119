//! Güler's implicit model (Eqs. 30-37): each unit gates the inputs, and alternating Gaussians turn their sum into a product.
//!
//! Departures from the paper: each output has its own g and a bias; the constant sign (-1)^lᵢ is dropped; only the four
//! Gaussians nearest to B = 0 are summed; α stays above 1/2, below which a unit is no product; and the descent is Adam's.
//!
//! ```
//! use nuclet::run::Run;
//! use nuclet::terms::implicit::{Implicit, Settings};
//!
//! let sign = |row: usize, bit: usize| if row >> bit & 1 == 1 { -1.0 } else { 1.0 };
//! let inputs: Vec<f32> = (0..256).flat_map(|row| (0..8).map(move |bit| sign(row, bit))).collect();
//! let targets: Vec<f32> = inputs.chunks(8).map(|x| x[1] * x[4] * x[6]).collect();
//! let run = Run { seed: 0, workers: &nuclet::Workers::default(), progress: &nuclet::Silent };
//! let model = Implicit::fit(&inputs, 8, &targets, &Settings { epochs: 300, ..Settings::default() }, run)?;
//! assert!(model.terms().contains(&vec![1, 4, 6]));
//! # Ok::<(), nuclet::Error>(())
//! ```

mod descent;
mod unit;

pub(crate) use descent::Validated;
use nuclet_kernels::{Finish, Matrix, Rows, math, matmul, vectorised};
use serde::{Deserialize, Serialize};
pub(crate) use unit::NEAREST;
use unit::Response;
pub use unit::Unit;

use crate::network::Floats;
use crate::{Error, Result};

/// How to train an [`Implicit`] model.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// K.
    pub units: usize,
    pub unit: Unit,
    pub epochs: usize,
    /// The weight of Eq. 37 against the mean of Eq. 36 over the rows.
    pub lambda: f32,
    /// Whether gates start nearly closed. Half-open gates leave a gradient of 2^(-N/2), which serves up to N = 10.
    pub sparse_start: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { units: 16, unit: Unit::Gaussians, epochs: 60, lambda: 0.003, sparse_start: true }
    }
}

/// A trained model from N inputs of ±1 to M outputs between -1 and 1. β, γ and g* are 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Implicit {
    pub(crate) unit: Unit,
    /// N by K: L(ω) of Eq. 32.
    pub(crate) gates: Floats,
    /// K: L(v) of Eq. 32.
    pub(crate) offsets: Floats,
    /// N + 4 by K: α of Eq. 31, from l = lᵢ upwards.
    pub(crate) alphas: Floats,
    /// M by K: g of Eq. 30.
    pub(crate) weights: Floats,
    /// M.
    pub(crate) biases: Floats,
}

impl Implicit {
    pub fn inputs(&self) -> usize {
        self.gates.len() / self.units()
    }

    pub fn units(&self) -> usize {
        self.offsets.len()
    }

    /// O of Eq. 30: M values for each row of N.
    pub fn outputs(&self, inputs: &[f32]) -> Vec<f32> {
        self.outputs_of(&self.responses(inputs))
    }

    /// The distinct products that the units stand for, weightiest first: the inputs whose gates are more than half open.
    ///
    /// Units that weight elimination has silenced are left out.
    pub fn terms(&self) -> Vec<Vec<usize>> {
        /// A unit with no weight above this share of g* has been eliminated.
        const SILENT: f32 = 0.05;
        let weight =
            |unit: usize| self.weights[unit..].iter().step_by(self.units()).fold(0.0, |most, g| g.abs().max(most));
        let mut units: Vec<usize> = (0..self.units()).filter(|&unit| weight(unit) > SILENT).collect();
        units.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
        let mut terms = Vec::new();
        for unit in units {
            // A free exponent acts modulo 2.
            let is_open = |&input: &usize| self.gates[input * self.units() + unit].round() % 2.0 != 0.0;
            let term: Vec<usize> = (0..self.inputs()).filter(is_open).collect();
            if !term.is_empty() && !terms.contains(&term) {
                terms.push(term);
            }
        }
        terms
    }

    /// For a model that was read from a file: whether it maps `inputs` values to `outputs`.
    pub(crate) fn check(&self, inputs: usize, outputs: usize) -> Result<()> {
        let lengths = [self.gates.len(), self.alphas.len(), self.weights.len()];
        let fits = lengths == [inputs, inputs + 4, outputs].map(|rows| rows * self.units());
        if fits && inputs > 0 && self.units() > 0 && self.biases.len() == outputs {
            return Ok(());
        }
        Err(Error::Data("the implicit model's parts do not fit each other".into()))
    }

    /// Rows by K.
    fn responses(&self, inputs: &[f32]) -> Vec<Response> {
        let (width, units) = (self.inputs(), self.units());
        let rows = inputs.len() / width;
        let mut sums = vec![0.0; rows * units];
        matmul(Matrix::new(inputs, rows, width), Rows::new(self.gates.with_slack(), units), &mut sums, Finish::Replace);
        let mut responses = Vec::with_capacity(sums.len());
        vectorised!(for (row, sums) in inputs.chunks_exact(width).zip(sums.chunks_exact(units)) {
            let limits = unit::limits(width, math::sum(row));
            for (unit, (sum, offset)) in sums.iter().zip(self.offsets.iter()).enumerate() {
                responses
                    .push(self.unit.respond(sum - offset, width, &limits, |index| self.alphas[index * units + unit]));
            }
        });
        responses
    }

    fn outputs_of(&self, responses: &[Response]) -> Vec<f32> {
        let output = |row: &[Response], weights: &[f32], bias: &f32| {
            math::tanh(row.iter().zip(weights).fold(*bias, |sum, (response, weight)| sum + weight * response.value))
        };
        let outputs = || self.weights.chunks_exact(self.units()).zip(self.biases.iter());
        let rows = responses.chunks_exact(self.units());
        rows.flat_map(|row| outputs().map(move |(weights, bias)| output(row, weights, bias))).collect()
    }
}
