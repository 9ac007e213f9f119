//! Running a network forwards and backwards, in memory that is reused.

use std::cell::RefCell;

use nuclet_kernels::Buffer;

use super::Network;
use super::stage::{Backward, Forward, Memory};

thread_local! {
    static SPARE: RefCell<Vec<Pass>> = RefCell::default();
}

/// The values of some examples on their way through a network. It allocates only while it grows.
#[derive(Default)]
pub struct Pass {
    examples: usize,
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
        let examples = self.examples;
        for (index, (layer, memory)) in network.layers.iter().zip(&mut self.memories).enumerate() {
            let [input, output] = self.values.get_disjoint_mut([index, index + 1]).expect("`input` made room");
            let output = output.resize(examples * layer.output.size());
            if examples > 0 {
                layer.operation.forward(Forward { examples, weights: network.weights(layer), input, output, memory });
            }
        }
        &self.values[network.layers.len()]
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
            layer.operation.backward(Backward {
                examples: self.examples,
                weights: network.weights(layer),
                input,
                output: &self.values[index + 1],
                memory: &mut self.memories[index],
                output_gradient: &mut self.gradient,
                weight_gradient: total.as_deref_mut().map(|total| &mut total[layer.parameters.clone()]),
                input_gradient: (index > 0 || to_inputs).then(|| self.next_gradient.resize(input.len())),
            });
            std::mem::swap(&mut self.gradient, &mut self.next_gradient);
        }
    }
}

impl Network {
    /// How many examples to predict in one pass: as many as keep every stage's values in the L2 cache, so that large
    /// weights are fetched seldom.
    pub fn pass_size(&self) -> usize {
        const VALUES: usize = 112 * 1024;
        let each: usize = self.layers.iter().map(|layer| layer.output.size()).sum();
        6 * (VALUES / (each + self.input.size()) / 6).clamp(1, 16)
    }

    /// The outputs for whole examples laid one after another, on the calling thread.
    pub fn run(&self, inputs: &[f32]) -> Vec<f32> {
        let mut outputs = Vec::with_capacity(inputs.len() / self.input.size() * self.output().size());
        Pass::borrow(|pass| {
            for inputs in inputs.chunks(self.pass_size() * self.input.size()) {
                pass.input(self, inputs.len() / self.input.size()).copy_from_slice(inputs);
                outputs.extend_from_slice(pass.forward(self));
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
