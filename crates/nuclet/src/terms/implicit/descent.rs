//! Gradient descent on E₁ + E₂ (Eqs. 35-37).
//!
//! The library's one training loop moves the parameters of a [`Network`], so they are kept as the matrix of one dense
//! stage. Its rows, each with a value for every unit, are: ω for each input, v, α for each l, and g for each output. After
//! those comes a row for each output that starts with its bias.

use std::f32::consts::FRAC_2_PI;

use nuclet_kernels::{Finish, Matrix, Rows, math, matmul};

use super::{Implicit, Settings, Unit};
use crate::data::Split;
use crate::network::{Floats, Network, Nucleus, Pass, Shape, Stage};
use crate::random::{Draw, Random};
use crate::run::Run;
use crate::train::{self, Chunk, Lesson, Schedule};
use crate::{Error, Result};

/// Adam moves every stored parameter at this rate. The others are stored divided by their share of it.
const RATE: f32 = 0.25;
const WEIGHT_SHARE: f32 = 0.15;
const ALPHA_SHARE: f32 = 0.02;
const EXPONENT_SHARE: f32 = 0.1;
/// α is the least plus the logistic function of its parameter, and starts at 3/4.
const LEAST_ALPHA: f32 = 0.5;
const BATCH: usize = 256;
/// The multiples of λ that are tried after the first fit, each for a part of its epochs and at a lower rate.
const LARGER: [f32; 4] = [3.0, 10.0, 30.0, 100.0];
const SHORTER: usize = 8;
const LATER_RATE: f32 = 0.15;

#[derive(Clone, Copy)]
struct Descent<'a> {
    inputs: &'a [f32],
    targets: &'a [f32],
    /// N and M.
    width: usize,
    outputs: usize,
    settings: Settings,
}

pub(crate) struct Validated {
    pub model: Implicit,
    pub lambda: f32,
    /// For the validation rows, before they were learned.
    pub outputs: Vec<f32>,
}

impl Implicit {
    /// Trains on rows of `width` inputs of ±1. `targets` has M values from -1 to 1 for each row.
    pub fn fit(inputs: &[f32], width: usize, targets: &[f32], settings: &Settings, run: Run) -> Result<Self> {
        let descent = Descent::new(inputs, width, targets, *settings)?;
        let network = descent.first_fit(&(0..inputs.len() / width).collect::<Vec<_>>(), run)?;
        Ok(descent.model(network.parameters()))
    }

    /// As [`fit`](Self::fit), and then goes on with ever larger λ, which silences the units that only learned noise. The
    /// validation rows choose among those models, and are then learned too.
    ///
    /// A large λ from the start would also silence units that had yet to find their term.
    pub(crate) fn fit_validated(
        inputs: &[f32],
        width: usize,
        targets: &[f32],
        Split { training, validation }: &Split,
        settings: &Settings,
        run: Run,
    ) -> Result<Validated> {
        let first = Descent::new(inputs, width, targets, *settings)?;
        let go_on = |network: &mut Network, lambda: f32, rows: &[usize]| {
            let settings = Settings { lambda, epochs: settings.epochs.div_ceil(SHORTER), ..*settings };
            Descent { settings, ..first }.train(network, rows, LATER_RATE, "weight elimination", run)
        };
        let (held_inputs, held_targets) =
            (gather(inputs, width, validation), gather(targets, first.outputs, validation));
        let outputs = |network: &Network| first.model(network.parameters()).outputs(&held_inputs);
        let error = |network: &Network| math::sum_pairs(&outputs(network), &held_targets, |a, b| (a - b) * (a - b));

        let mut network = first.first_fit(training, run)?;
        let (mut best, mut lambda) = (network.clone(), settings.lambda);
        if validation.is_empty() {
            return Ok(Validated { model: first.model(best.parameters()), lambda, outputs: Vec::new() });
        }
        for larger in LARGER.map(|factor| factor * settings.lambda) {
            go_on(&mut network, larger, training)?;
            if error(&network) < error(&best) {
                (best, lambda) = (network.clone(), larger);
            }
        }
        let outputs = outputs(&best);
        go_on(&mut best, lambda, &[&training[..], validation].concat())?;
        Ok(Validated { model: first.model(best.parameters()), lambda, outputs })
    }
}

fn gather(values: &[f32], width: usize, rows: &[usize]) -> Vec<f32> {
    rows.iter().flat_map(|row| &values[row * width..][..width]).copied().collect()
}

impl<'a> Descent<'a> {
    fn new(inputs: &'a [f32], width: usize, targets: &'a [f32], settings: Settings) -> Result<Self> {
        let rows = inputs.len().checked_div(width).unwrap_or(0);
        let outputs = targets.len().checked_div(rows).unwrap_or(0);
        if outputs == 0 || settings.units == 0 || rows * width != inputs.len() || rows * outputs != targets.len() {
            return Err(Error::Data("the implicit model needs units, and whole rows of inputs and targets".into()));
        }
        Ok(Self { inputs, targets, width, outputs, settings })
    }

    fn first_fit(&self, rows: &[usize], run: Run) -> Result<Network> {
        let mut network = self.start(&mut run.stream("implicit start", 0))?;
        self.train(&mut network, rows, RATE, "implicit", run)?;
        Ok(network)
    }

    fn train(&self, network: &mut Network, rows: &[usize], rate: f32, phase: &str, run: Run) -> Result<()> {
        let visits = self.settings.epochs.saturating_mul(rows.len());
        let schedule = Schedule { batch: BATCH.min(rows.len()), ..Schedule::adam(visits, rate) };
        train::fit(network, self, rows, &schedule, phase, run).map(drop)
    }

    /// The first row of ω, v, α, g and the biases, and the number of rows.
    fn starts(&self) -> [usize; 6] {
        let weights = 2 * self.width + 5;
        [0, self.width, self.width + 1, weights, weights + self.outputs, weights + 2 * self.outputs]
    }

    fn store(&self) -> Nucleus {
        // A dense stage has one more row than inputs.
        Nucleus::dense(self.starts()[5] - 1, self.settings.units)
    }

    fn step(&self) -> usize {
        self.settings.units.next_multiple_of(16)
    }

    fn start(&self, random: &mut Random) -> Result<Network> {
        let [_, offsets, alphas, weights, biases, rows] = self.starts();
        let shape = Shape { height: 1, width: 1, channels: rows - 1 };
        let mut network = Network::new(shape, vec![Stage::Nucleus(self.store())], random)?;
        // At this opening, a unit's expected correlation with a short term no longer falls with the other inputs.
        let open = if self.settings.sparse_start { FRAC_2_PI * (0.5 / self.width as f32).sqrt().asin() } else { 0.5 };
        for (row, values) in network.parameters_mut().chunks_mut(self.step()).take(rows).enumerate() {
            values[..self.settings.units].fill_with(|| match row {
                _ if row < offsets && self.settings.unit == Unit::Product => {
                    open * (1.0 + 0.3 * random.normal()) / EXPONENT_SHARE
                }
                _ if row < offsets => (open / (1.0 - open)).ln() + 0.3 * random.normal(),
                _ if row < alphas => random.normal(),
                _ if row < weights => -(3.0_f32.ln()) / ALPHA_SHARE,
                _ if row < biases => random.within(0.02) / WEIGHT_SHARE,
                _ => 0.0,
            });
        }
        Ok(network)
    }

    fn model(&self, parameters: &[f32]) -> Implicit {
        let (starts, Settings { units, unit, .. }) = (self.starts(), self.settings);
        let part = |index: usize, width: usize, value: fn(f32) -> f32| {
            let rows = parameters.chunks(self.step()).take(starts[index + 1]).skip(starts[index]);
            Floats::from(rows.flat_map(|row| &row[..width]).map(|&stored| value(stored)).collect::<Vec<_>>())
        };
        let gates =
            part(0, units, if unit == Unit::Product { |stored| EXPONENT_SHARE * stored } else { math::logistic });
        let offsets = match unit {
            Unit::Product => {
                (0..units).map(|unit| gates[unit..].iter().step_by(units).sum()).collect::<Vec<f32>>().into()
            }
            _ => part(1, units, math::logistic),
        };
        let alphas = part(2, units, |stored| LEAST_ALPHA + math::logistic(ALPHA_SHARE * stored));
        let [weights, biases] =
            [(3, units), (4, 1)].map(|(index, width)| part(index, width, |stored| WEIGHT_SHARE * stored));
        Implicit { unit, gates, offsets, alphas, weights, biases }
    }

    /// Adds the gradient of E over some rows, and returns E.
    fn descend(&self, parameters: &[f32], rows: &[usize], gradient: &mut [f32]) -> f32 {
        let (model, units, step) = (self.model(parameters), self.settings.units, self.step());
        let [_, offsets_at, alphas_at, weights_at, biases_at, _] = self.starts().map(|row| row * step);
        let inputs = gather(self.inputs, self.width, rows);
        let responses = model.responses(&inputs);
        let outputs = model.outputs_of(&responses);

        let (mut cost, mut by_sums) = (0.0, vec![0.0; responses.len()]);
        for (index, (responses, by_sums)) in responses.chunks(units).zip(by_sums.chunks_mut(units)).enumerate() {
            for (output, weights) in model.weights.chunks(units).enumerate() {
                let found = outputs[index * self.outputs + output];
                let error = found - self.targets[rows[index] * self.outputs + output];
                let slope = error * (1.0 - found * found);
                cost += 0.5 * error * error;
                gradient[biases_at + output * step] += WEIGHT_SHARE * slope;
                for (by_weight, response) in gradient[weights_at + output * step..].iter_mut().zip(responses) {
                    *by_weight += WEIGHT_SHARE * slope * response.value;
                }
                math::add_scaled(by_sums, slope, weights);
            }
            // So far `by_sums` holds the derivatives by A.
            for (unit, (by_sum, response)) in by_sums.iter_mut().zip(responses).enumerate() {
                for (row, by_alpha) in response.by_alphas {
                    let opening = model.alphas[row as usize * units + unit] - LEAST_ALPHA;
                    gradient[alphas_at + row as usize * step + unit] +=
                        *by_sum * by_alpha * ALPHA_SHARE * opening * (1.0 - opening);
                }
                *by_sum *= response.by_sum;
            }
        }

        let mut by_gates = vec![0.0; model.gates.len()];
        matmul(
            Matrix::new(&inputs, rows.len(), self.width).transposed(),
            Rows::new(&by_sums, units),
            &mut by_gates,
            Finish::Replace,
        );
        for unit in 0..units {
            let by_offset = -by_sums[unit..].iter().step_by(units).sum::<f32>();
            for input in 0..self.width {
                let (gate, by_gate) = (model.gates[input * units + unit], by_gates[input * units + unit]);
                gradient[input * step + unit] += if model.unit == Unit::Product {
                    EXPONENT_SHARE * (by_gate + by_offset)
                } else {
                    by_gate * gate * (1.0 - gate)
                };
            }
            if model.unit != Unit::Product {
                gradient[offsets_at + unit] += by_offset * model.offsets[unit] * (1.0 - model.offsets[unit]);
            }
        }

        let lambda = self.settings.lambda * rows.len() as f32;
        for (index, g) in model.weights.iter().enumerate() {
            cost += 0.5 * lambda * g * g / (1.0 + g * g);
            gradient[weights_at + index / units * step + index % units] +=
                WEIGHT_SHARE * lambda * g / (1.0 + g * g).powi(2);
        }
        cost
    }
}

impl Lesson for Descent<'_> {
    fn learn(&self, network: &Network, chunk: Chunk, _: &mut Pass, gradient: &mut [f32]) -> f32 {
        self.descend(network.parameters(), chunk.examples, gradient)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::stream;

    #[test]
    fn every_unit_has_its_numerical_gradient() {
        let random = &mut stream(0, "test", 0);
        let signs: Vec<f32> = (0..6 * 7).map(|_| if random.chance(0.5) { 1.0 } else { -1.0 }).collect();
        for unit in [Unit::Gaussians, Unit::Cosine, Unit::Product] {
            let settings = Settings { units: 3, unit, lambda: 0.2, ..Settings::default() };
            let descent = Descent { inputs: &signs[..30], targets: &signs[30..], width: 5, outputs: 2, settings };
            assert_eq!(descent.step(), descent.store().step());
            let start = descent.start(random).unwrap();
            let parameters: Vec<f32> = start.parameters().iter().map(|value| value + 2.0 * random.normal()).collect();
            let (rows, mut gradient) = ([0, 1, 2, 3, 4, 5], vec![0.0; parameters.len()]);
            descent.descend(&parameters, &rows, &mut gradient);
            for index in 0..parameters.len() {
                let [above, below] = [0.02, -0.02].map(|step| {
                    let mut moved = parameters.clone();
                    moved[index] += step;
                    descent.descend(&moved, &rows, &mut vec![0.0; moved.len()])
                });
                assert!(((above - below) / 0.04 - gradient[index]).abs() < 3e-4, "{unit:?}, parameter {index}");
            }
        }
    }
}
