//! Running a network forwards and backwards, in memory that is reused.

use std::cell::RefCell;

use nuclet_kernels::Buffer;

use super::stage::{Backward, Forward, Memory};
use super::{Layer, Network};

const LARGE_MAP: usize = 4096;
/// The values of the large maps that are alive at once, and of a pass's other maps. Both suit an L2 cache of 512 kB.
const FRONT_VALUES: usize = 100 * 1024;
const PASS_VALUES: usize = 200 * 1024;

thread_local! {
    static SPARE: RefCell<Vec<Pass>> = RefCell::default();
}

/// The values of some examples on their way through a network. It allocates only while it grows.
#[derive(Default)]
pub struct Pass {
    examples: usize,
    predicts: bool,
    /// The input, then each stage's output.
    values: Vec<Buffer>,
    memories: Vec<Memory>,
    gradient: Buffer,
    next_gradient: Buffer,
}

impl Pass {
    /// Lends one of this thread's passes, so that repeated predictions allocate nothing.
    pub fn borrow<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        let mut pass = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        let result = work(&mut pass);
        SPARE.with_borrow_mut(|spare| spare.push(pass));
        result
    }

    /// Room for the inputs of `examples` examples, for the caller to fill. Growing keeps those already there.
    pub fn input(&mut self, network: &Network, examples: usize) -> &mut [f32] {
        if self.values.len() <= network.layers.len() {
            self.values.resize_with(network.layers.len() + 1, Buffer::default);
            self.memories.resize_with(network.layers.len(), Memory::default);
        }
        self.examples = examples;
        self.values[0].resize(examples * network.input.size())
    }

    /// Runs the examples in [`input`](Self::input), and returns the last stage's output.
    pub fn forward(&mut self, network: &Network) -> &[f32] {
        self.predicts = false;
        self.forward_from(network, 0)
    }

    /// [`forward`](Self::forward) where no backward pass follows. The examples then go through the first, large maps a
    /// few at a time, which keeps those in the cache.
    pub fn predict(&mut self, network: &Network) -> &[f32] {
        self.predicts = true;
        let front = network.front();
        let group = (FRONT_VALUES / values_of(&network.layers[..front]).max(1)).max(1);
        for first in (0..self.examples).step_by(group) {
            for index in 0..front {
                let places = [index == 0, index + 1 == front].map(|is_whole| if is_whole { first } else { 0 });
                self.run_layer(network, index, group.min(self.examples - first), places);
            }
        }
        self.forward_from(network, if self.examples > 0 { front } else { 0 })
    }

    fn forward_from(&mut self, network: &Network, first: usize) -> &[f32] {
        (first..network.layers.len()).for_each(|index| self.run_layer(network, index, self.examples, [0, 0]));
        &self.values[network.layers.len()]
    }

    /// Runs `examples` examples from place `from` among a layer's inputs, to place `to` among its outputs.
    fn run_layer(&mut self, network: &Network, index: usize, examples: usize, [from, to]: [usize; 2]) {
        let (layer, memory) = (&network.layers[index], &mut self.memories[index]);
        let [input, output] = self.values.get_disjoint_mut([index, index + 1]).expect("`input` made room");
        let input = &input[from * layer.input.size()..][..examples * layer.input.size()];
        let output = &mut output.resize((to + examples) * layer.output.size())[to * layer.output.size()..];
        if examples > 0 {
            let (weights, derived) = (network.weights(layer), &layer.derived[0]);
            layer.operation.forward(Forward {
                examples,
                settled: self.predicts,
                weights,
                derived,
                input,
                output,
                memory,
            });
        }
    }

    /// After [`forward`](Self::forward): the outputs, and room for the loss's gradient with respect to them.
    pub fn output_and_gradient(&mut self, network: &Network) -> (&[f32], &mut [f32]) {
        let output = &self.values[network.layers.len()];
        (output, self.gradient.resize(output.len()))
    }

    /// Propagates the output gradient back, and adds the parameters' gradient, summed over the examples, to `total`.
    pub fn add_parameter_gradient(&mut self, network: &Network, total: &mut [f32]) {
        self.backward(network, Some(total), false);
    }

    /// Propagates the output gradient back to the inputs, and returns the inputs with their gradient.
    pub fn input_gradient(&mut self, network: &Network) -> (&mut [f32], &[f32]) {
        self.backward(network, None, true);
        (&mut self.values[0], &self.gradient)
    }

    /// The input of stage number `stage` in the last forward pass.
    pub(super) fn stage_input(&self, stage: usize) -> &[f32] {
        &self.values[stage]
    }

    fn backward(&mut self, network: &Network, mut total: Option<&mut [f32]>, to_inputs: bool) {
        for (index, layer) in network.layers.iter().enumerate().rev().filter(|_| self.examples > 0) {
            let input = &self.values[index];
            let is_wanted = index > 0 || to_inputs;
            self.next_gradient.resize(if is_wanted { input.len() } else { 0 });
            layer.operation.backward(Backward {
                examples: self.examples,
                weights: network.weights(layer),
                derived: &layer.derived[1],
                input,
                output: &self.values[index + 1],
                memory: &mut self.memories[index],
                output_gradient: &mut self.gradient,
                weight_gradient: total.as_deref_mut().map(|total| &mut total[layer.parameters.clone()]),
                input_gradient: is_wanted.then_some(&mut self.next_gradient),
            });
            std::mem::swap(&mut self.gradient, &mut self.next_gradient);
        }
    }
}

/// The outputs of some layers for one example.
fn values_of(layers: &[Layer]) -> usize {
    layers.iter().map(|layer| layer.output.size()).sum()
}

impl Network {
    /// How many leading layers it takes to be past every large map.
    fn front(&self) -> usize {
        self.layers.iter().rposition(|layer| layer.input.size() > LARGE_MAP).map_or(0, |last| last + 1)
    }

    /// How many examples to predict in one pass: so many that large weights are fetched seldom, while the values stay
    /// near the core.
    pub fn pass_size(&self) -> usize {
        let each = self.input.size() + values_of(&self.layers[self.front().saturating_sub(1)..]);
        [96, 48, 24, 12].into_iter().find(|examples| examples * each <= PASS_VALUES).unwrap_or(6)
    }

    /// The outputs for whole examples laid one after another, on the calling thread.
    pub fn run(&self, inputs: &[f32]) -> Vec<f32> {
        let mut outputs = Vec::with_capacity(inputs.len() / self.input.size() * self.output().size());
        Pass::borrow(|pass| {
            for inputs in inputs.chunks(self.pass_size() * self.input.size()) {
                pass.input(self, inputs.len() / self.input.size()).copy_from_slice(inputs);
                outputs.extend_from_slice(pass.predict(self));
            }
        });
        outputs
    }

    /// For one example: how much each of the input's pixels moves output number `output`, scaled so that the most is 1.
    pub fn influence(&self, input: &[f32], output: usize) -> Vec<f32> {
        let mut pass = Pass::default();
        pass.input(self, 1).copy_from_slice(input);
        pass.forward(self);
        let gradient = pass.output_and_gradient(self).1;
        // Against the mean of the outputs, since moving all alike decides nothing.
        gradient.fill(-1.0 / gradient.len() as f32);
        gradient[output] += 1.0;
        let pixels = pass.input_gradient(self).1.chunks_exact(self.input.channels);
        let sizes: Vec<f32> = pixels.map(|pixel| pixel.iter().map(|slope| slope.abs()).sum()).collect();
        let most = sizes.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        sizes.into_iter().map(|size| size / most).collect()
    }
}
