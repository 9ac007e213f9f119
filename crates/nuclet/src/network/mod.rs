//! The one engine: a network is a list of stages, each with a forward pass, a parameter gradient and an input gradient.
//!
//! Values are laid out as example, row, column, channel.

mod activation;
mod derived;
mod floats;
mod fold;
mod local;
mod norm;
mod nucleus;
mod pass;
mod polar;
mod pool;
mod product;
mod stage;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use activation::Activation;
use derived::Derived;
pub use floats::Floats;
pub use local::Local;
pub use nucleus::Nucleus;
pub use pass::Pass;
pub use polar::Polar;
pub use pool::Pool;
pub(crate) use product::SOFTENING;
use serde::{Deserialize, Serialize};
use stage::{Operation, Weights};
pub use stage::{Shape, Stage};

use crate::random::{Draw, Random};
use crate::{Error, Result};

/// No stage holds more parameters, or more values for one example, so every offset fits in 32 bits.
const MOST_VALUES: usize = 1 << 29;

/// Stages with their parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Network {
    input: Shape,
    layers: Vec<Layer>,
    parameters: Floats,
}

/// A stage in its place: its shapes, its share of the parameters and its tables of offsets.
#[derive(Clone, Debug)]
pub struct Layer {
    pub stage: Stage,
    pub input: Shape,
    pub output: Shape,
    /// Where the stage's own documentation finds its layout in [`Network::parameters`].
    pub parameters: Range<usize>,
    operation: std::sync::Arc<dyn Operation>,
    /// For the forward pass, and for the backward pass.
    derived: [Derived; 2],
}

#[derive(Serialize, Deserialize)]
struct Stored {
    input: Shape,
    stages: Vec<Stage>,
    parameters: Floats,
}

impl Network {
    /// A network with random weights. Fails if the stages do not fit each other or are too large.
    pub fn new(input: Shape, stages: Vec<Stage>, random: &mut Random) -> Result<Self> {
        let layers = lay_out(input, stages)?;
        let mut parameters = Floats::zeros(parameter_count(&layers));
        for layer in &layers {
            layer.operation.initialise(&mut parameters[layer.parameters.clone()], random);
        }
        let mut network = Self { input, layers, parameters };
        let free = network.free_parameters();
        network.parameters.iter_mut().zip(free).filter(|(_, free)| !free).for_each(|(parameter, _)| *parameter = 0.0);
        Ok(network)
    }

    /// A network with given parameters, in the layout of [`parameters`](Self::parameters).
    pub fn from_parts(input: Shape, stages: Vec<Stage>, parameters: Floats) -> Result<Self> {
        let layers = lay_out(input, stages)?;
        if parameters.len() != parameter_count(&layers) {
            return Err(Error::Data("the parameters do not fit the stages".into()));
        }
        Ok(Self { input, layers, parameters })
    }

    pub fn input(&self) -> Shape {
        self.input
    }

    pub fn output(&self) -> Shape {
        self.layers.last().map_or(self.input, |layer| layer.output)
    }

    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    pub fn stages(&self) -> Vec<Stage> {
        self.layers.iter().map(|layer| layer.stage.clone()).collect()
    }

    /// Every stage's parameters, each starting on a cache line.
    pub fn parameters(&self) -> &[f32] {
        &self.parameters
    }

    /// Weights of absent connections must stay zero.
    pub fn parameters_mut(&mut self) -> &mut [f32] {
        self.layers.iter_mut().flat_map(|layer| &mut layer.derived).for_each(Derived::forget);
        &mut self.parameters
    }

    /// For each parameter, whether it may be learned: false for absent connections and for padding.
    pub fn free_parameters(&self) -> Vec<bool> {
        let mut free = vec![false; self.parameters.len()];
        self.layers.iter().for_each(|layer| layer.operation.mark_free(&mut free[layer.parameters.clone()]));
        free
    }

    /// Multiply-adds of one example's forward pass, by the stages' definitions.
    pub fn work(&self) -> usize {
        self.layers.iter().map(|layer| layer.operation.work()).sum()
    }

    /// The multiply-adds that the matrix products really do, which for local stages are fewer.
    pub fn multiplications(&self) -> usize {
        self.layers.iter().map(|layer| layer.operation.multiplications()).sum()
    }

    /// The same stages and weights over another input. Fails unless the parameters suit both, as local stages' do.
    pub fn over(&self, input: Shape) -> Result<Self> {
        Self::from_parts(input, self.stages(), self.parameters.clone())
    }

    /// The stages before number `at`, and the rest.
    pub fn split_at(&self, at: usize) -> (Self, Self) {
        let (mut stages, middle) = (self.stages(), &self.layers[at]);
        let rest = stages.split_off(at);
        let (before, after) = self.parameters.split_at(middle.parameters.start);
        let part = |input, stages, parameters: &[f32]| Self::from_parts(input, stages, parameters.into());
        let parts = part(self.input, stages, before).and_then(|first| Ok((first, part(middle.input, rest, after)?)));
        parts.expect("parts of a valid network are valid")
    }

    /// This network, then `next`.
    pub fn followed_by(&self, next: &Self) -> Result<Self> {
        let parameters = [self.parameters(), next.parameters()].concat();
        Self::from_parts(self.input, [self.stages(), next.stages()].concat(), parameters[..].into())
    }

    /// For a network that was read from a file: whether it maps `inputs` values to `outputs`, one example at a time.
    pub fn check(&self, inputs: usize, outputs: usize) -> Result<()> {
        let unfolded = self.layers.iter().any(|layer| matches!(layer.stage, Stage::Norm { .. }));
        if self.input.size() != inputs || self.output().size() != outputs || unfolded {
            return Err(Error::Data("its network does not fit its inputs or outputs".into()));
        }
        Ok(())
    }

    fn weights(&self, layer: &Layer) -> Weights<'_> {
        &self.parameters.with_slack()[layer.parameters.start..]
    }
}

fn lay_out(input: Shape, stages: Vec<Stage>) -> Result<Vec<Layer>> {
    let mut layers: Vec<Layer> = Vec::with_capacity(stages.len());
    let unfit = |what: String| Error::Options(format!("{what} is empty, too large or does not fit"));
    input.checked().ok_or_else(|| unfit(format!("a network's input of {input}")))?;
    for stage in stages {
        let shape = layers.last().map_or(input, |layer| layer.output);
        let operation = stage.plan(shape).ok_or_else(|| unfit(format!("stage {} over {shape}", layers.len() + 1)))?;
        let start = parameter_count(&layers);
        let parameters = start..start + operation.parameter_count();
        layers.push(Layer {
            stage,
            input: shape,
            output: operation.output(),
            parameters,
            operation,
            derived: Default::default(),
        });
    }
    Ok(layers)
}

fn parameter_count(layers: &[Layer]) -> usize {
    layers.last().map_or(0, |layer| layer.parameters.end.next_multiple_of(16))
}

/// Uniform weights whose sum over `fan_in` inputs of unit variance has variance `gain`.
fn draw_weights(weights: &mut [f32], fan_in: usize, gain: f32, random: &mut Random) {
    let reach = (3.0 * gain / fan_in.max(1) as f32).sqrt();
    weights.fill_with(|| random.within(reach));
}

/// The product of `factors`, unless it is zero or too large.
fn bounded(factors: &[usize]) -> Option<usize> {
    let product = factors.iter().try_fold(1_usize, |product, &factor| product.checked_mul(factor))?;
    (1..=MOST_VALUES).contains(&product).then_some(product)
}

impl TryFrom<Stored> for Network {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        Self::from_parts(stored.input, stored.stages, stored.parameters)
    }
}

impl From<Network> for Stored {
    fn from(network: Network) -> Self {
        Self { input: network.input, stages: network.stages(), parameters: network.parameters }
    }
}
