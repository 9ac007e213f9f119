//! The nucleus: a masked acyclic graph with no layers (Liu, Gong and He, section 2).
//!
//! Sources are the inputs and then the neurons; targets are the neurons and then the outputs. A neuron may feed any
//! later neuron and any output. Outputs are linear: the loss applies the last activation.

mod inputs;
mod plan;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Activation;

/// The parameters are a row for each source and then a row of biases, each row [`step`](Self::step) long.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Nucleus {
    inputs: usize,
    neurons: usize,
    outputs: usize,
    activation: Activation,
    /// Sources by targets, a bit each, with each source's row starting on a byte.
    #[serde(with = "serde_bytes")]
    wiring: Vec<u8>,
}

impl Nucleus {
    /// Connects each (source, target) for which `wired` holds, except those that would feed back.
    pub fn new(
        [inputs, neurons, outputs]: [usize; 3],
        activation: Activation,
        wired: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut nucleus = Self { inputs, neurons, outputs, activation, wiring: Vec::new() };
        let row_bytes = nucleus.targets().div_ceil(8);
        nucleus.wiring = vec![0; nucleus.sources() * row_bytes];
        for source in 0..nucleus.sources() {
            for target in
                ((source + 1).saturating_sub(inputs)..nucleus.targets()).filter(|&target| wired(source, target))
            {
                nucleus.wiring[source * row_bytes + target / 8] |= 1 << (target % 8);
            }
        }
        nucleus
    }

    /// With no neurons, a nucleus is a dense linear layer.
    pub fn dense(inputs: usize, outputs: usize) -> Self {
        Self::new([inputs, 0, outputs], Activation::Relu, |_, _| true)
    }

    /// ReLU neurons in tiers of `tier`, each hearing the inputs and every earlier tier. The outputs hear every neuron.
    pub fn tiered([inputs, neurons, outputs]: [usize; 3], tier: usize) -> Self {
        Self::new([inputs, neurons, outputs], Activation::Relu, |source, target| match source.checked_sub(inputs) {
            None => target < neurons,
            Some(neuron) => target >= neurons || neuron / tier < target / tier,
        })
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    pub fn neurons(&self) -> usize {
        self.neurons
    }

    pub fn outputs(&self) -> usize {
        self.outputs
    }

    pub fn activation(&self) -> Activation {
        self.activation
    }

    pub fn sources(&self) -> usize {
        self.inputs + self.neurons
    }

    pub fn targets(&self) -> usize {
        self.neurons + self.outputs
    }

    /// The distance between rows of parameters: the targets, padded to whole cache lines.
    pub fn step(&self) -> usize {
        self.targets().next_multiple_of(16)
    }

    pub fn connects(&self, source: usize, target: usize) -> bool {
        self.wiring[source * self.targets().div_ceil(8) + target / 8] >> (target % 8) & 1 == 1
    }

    pub fn connections(&self) -> usize {
        self.wiring.iter().map(|byte| byte.count_ones() as usize).sum()
    }

    /// The neurons, cut into the fewest runs in which none hears another: each run is one matrix product.
    pub fn tiers(&self) -> Vec<Range<usize>> {
        let mut tiers: Vec<Range<usize>> = Vec::new();
        for neuron in 0..self.neurons {
            match tiers.last_mut() {
                Some(tier) if !tier.clone().any(|earlier| self.connects(self.inputs + earlier, neuron)) => {
                    tier.end += 1
                }
                _ => tiers.push(neuron..neuron + 1),
            }
        }
        tiers
    }

    /// How many leading targets cover all that hear an input.
    pub fn input_reach(&self) -> usize {
        let mut heard = vec![0_u8; self.targets().div_ceil(8)];
        for row in self.wiring.chunks_exact(heard.len()).take(self.inputs) {
            heard.iter_mut().zip(row).for_each(|(heard, byte)| *heard |= byte);
        }
        (0..self.targets()).rfind(|target| heard[target / 8] >> (target % 8) & 1 == 1).map_or(0, |last| last + 1)
    }
}
