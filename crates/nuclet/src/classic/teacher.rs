//! Training any of the three networks on any examples: which network, which rule, how long and how fast.

use nuclet_kernels::math;

use super::rows::RowNetwork;
use super::{Energy, Rule, Sampler, dbn, lenet, nuclei};
use crate::network::{Network, Shape, Stage};
use crate::random::Random;
use crate::run::Run;
use crate::train::{self, Backpropagation, Examples, Lesson, Loss, Schedule};
use crate::wiring::Bins;
use crate::{Kind, Options, Result};

/// The paper's nucleus.
const NEURONS: usize = 200;
/// Small sets get more epochs, and large ones fewer, down to two.
const LEAST_STEPS: usize = 400;
const MOST_VISITS: usize = 2_000_000;
/// Algorithm 1 stops when the mean training error is below this.
const GOOD_ENOUGH: f32 = 1e-3;

pub(super) struct Teacher<'a> {
    pub examples: &'a dyn Examples,
    pub training: &'a [usize],
    pub input: Shape,
    pub classes: usize,
    pub bins: Bins,
    /// Whether the inputs lie from 0 to 1; otherwise they are about standardised.
    pub unit_range: bool,
    pub options: &'a Options,
    pub run: Run<'a>,
}

impl Teacher<'_> {
    pub fn teach(&self) -> Result<RowNetwork> {
        let mut network = match self.options.model {
            Kind::Lenet => lenet::network(self)?,
            Kind::Dbn => dbn::network(self)?,
            _ => return nuclei::train(self),
        };
        self.start_at_odds(&mut network, (self.classes - 1) as f32);
        self.train(&mut network)?;
        Ok(RowNetwork { network, findings: Vec::new() })
    }

    /// Sets the outputs' biases to these odds against each class. Under the squared error, outputs that start at one
    /// half can all be driven into saturation by the many wrong classes, and some never return.
    pub fn start_at_odds(&self, network: &mut Network, against: f32) {
        let Some(Stage::Nucleus(last)) = network.layers().last().map(|layer| &layer.stage) else { return };
        let first = network.parameters().len() - last.step() + last.neurons();
        network.parameters_mut()[first..][..self.classes].fill(-against.max(1.0).ln());
    }

    pub fn neurons(&self) -> usize {
        let values = self.training.len() * self.input.size();
        self.options.nucleus.neurons.unwrap_or(values.isqrt().clamp(24, NEURONS))
    }

    /// The inputs and the classes of some examples.
    pub fn rows(&self, examples: &[usize]) -> (Vec<f32>, Vec<u32>) {
        rows_of(self.examples, examples, [self.input.size(), self.classes])
    }

    pub fn schedule(&self) -> Schedule {
        let (classic, energy) = (self.options.nucleus.classic, self.options.nucleus.rule == Rule::Energy);
        let (epochs, rate, weight_decay) = match (self.options.model, classic) {
            (Kind::Lenet, _) => (8, 0.004, 0.0),
            (Kind::Dbn, _) => (10, 0.005, 0.0),
            (_, true) => (15, 0.005, 0.0),
            (_, false) => (15, 0.005, 0.2),
        };
        let count = self.training.len();
        let batch = if self.options.model == Kind::Lenet { 128 } else { (count / 8).clamp(32, 128).min(count) };
        let usual = (epochs * count).min(MOST_VISITS).max(2 * count).max(LEAST_STEPS * batch);
        let visits = self.options.epochs.map_or(usual, |epochs| epochs * count);
        let good_enough = if energy && self.options.epochs.is_none() { GOOD_ENOUGH } else { f32::MIN };
        Schedule { batch, weight_decay, good_enough, ..Schedule::adam(visits, rate) }
    }

    pub fn train(&self, network: &mut Network) -> Result<()> {
        let options = &self.options.nucleus;
        let loss = if options.classic { Loss::LogisticSquared } else { Loss::CrossEntropy };
        let sampler = Sampler::new(if self.unit_range { [0.0, 1.0] } else { [-2.0, 2.0] });
        let lesson: &dyn Lesson = match options.rule {
            Rule::Backprop => &Backpropagation { examples: self, loss },
            Rule::Energy => &Energy { examples: self, sampler },
        };
        train::fit(network, lesson, self.training, &self.schedule(), "training", self.run).map(drop)
    }
}

impl Examples for &Teacher<'_> {
    fn draw(&self, example: usize, random: &mut Random, input: &mut [f32], target: &mut [f32]) {
        self.examples.draw(example, random, input, target);
    }
}

/// The inputs and the classes of some `chosen` examples, which must not be drawn at random.
pub(super) fn rows_of(examples: &dyn Examples, chosen: &[usize], [width, classes]: [usize; 2]) -> (Vec<f32>, Vec<u32>) {
    let (mut values, mut target) = (vec![0.0; chosen.len() * width], vec![0.0; classes]);
    let mut unused = crate::random::stream(0, "", 0);
    let mut class_of = |(input, &example): (&mut [f32], &usize)| {
        target.fill(0.0);
        examples.draw(example, &mut unused, input, &mut target);
        math::argmax(&target) as u32
    };
    let labels = values.chunks_exact_mut(width).zip(chosen).map(&mut class_of).collect();
    (values, labels)
}
