//! Connecting density (Eq. 1): a target's density is the mean of its sources'.
//!
//! The paper runs it forwards, with a vector over all inputs at every neuron. Since it is linear, it is run backwards
//! from the outputs here, with a vector over the classes. A target with no sources has density zero.

use nuclet_kernels::{Axis, Finish, Matrix, Rows, math, matmul, matmul_into, transpose, vectorised};

use super::Layout;
use crate::network::Nucleus;

/// The density between each output and each input of a nucleus, as output by input.
pub fn densities(nucleus: &Nucleus) -> Vec<f32> {
    let layout = Layout { inputs: nucleus.inputs(), neurons: nucleus.neurons(), outputs: nucleus.outputs() };
    let mut mask = vec![0.0; layout.len()];
    for (source, row) in mask.chunks_exact_mut(layout.step()).enumerate() {
        layout.targets_of(source).for_each(|target| row[target] = nucleus.connects(source, target).into());
    }
    let mut by_output = vec![0.0; layout.inputs * layout.outputs];
    let density = Density::of(layout, &mask);
    transpose(density.at_inputs(), [layout.inputs, layout.outputs], layout.outputs, &mut by_output, layout.inputs);
    by_output
}

pub(super) struct Density<'a> {
    layout: Layout,
    mask: &'a [f32],
    /// For each target, one over the number of its sources.
    shares: Vec<f32>,
    /// Source by output. An input's row is its density; a neuron's is what it passes to each one of its sources.
    flows: Vec<f32>,
}

impl<'a> Density<'a> {
    pub fn of(layout: Layout, mask: &'a [f32]) -> Self {
        let (Layout { inputs, neurons, outputs }, step) = (layout, layout.step());
        let mut shares = vec![0.0; step];
        vectorised!(mask.chunks_exact(step).for_each(|row| math::add_scaled(&mut shares, 1.0, row)));
        shares.iter_mut().for_each(|count| *count = count.max(1.0).recip());

        let mut flows = Vec::with_capacity(layout.sources() * outputs);
        for row in mask.chunks_exact(step) {
            flows.extend(row[neurons..][..outputs].iter().zip(&shares[neurons..]).map(|(wired, share)| wired * share));
        }
        for neuron in (0..neurons).rev() {
            let (own, later) = flows[(inputs + neuron) * outputs..].split_at_mut(outputs);
            let onward = Matrix::new(&mask[(inputs + neuron) * step + neuron + 1..], 1, neurons - neuron - 1);
            matmul(onward, Rows::new(later, outputs), own, Finish::Add);
            own.iter_mut().for_each(|flow| *flow *= shares[neuron]);
        }
        let (own, later) = flows.split_at_mut(inputs * outputs);
        matmul(Matrix::strided(mask, inputs, neurons, step), Rows::new(later, outputs), own, Finish::Add);
        Self { layout, mask, shares, flows }
    }

    /// As input by output.
    pub fn at_inputs(&self) -> &[f32] {
        &self.flows[..self.layout.inputs * self.layout.outputs]
    }

    /// From a function's `slopes` with respect to [`at_inputs`](Self::at_inputs), its gradient with respect to the mask.
    ///
    /// The slopes travel forwards as Eq. 1's densities would. A connection is then worth what its source carries beyond
    /// the mean at its target, times that target's flow.
    pub fn pull_back(&self, mut slopes: Vec<f32>, gradient: &mut [f32]) {
        let (Layout { inputs, neurons, outputs }, step) = (self.layout, self.layout.step());
        let sources = self.layout.sources();
        slopes.resize(sources * outputs, 0.0);
        let (at_inputs, at_neurons) = slopes.split_at_mut(inputs * outputs);
        let heard = Matrix::strided(self.mask, inputs, neurons, step).transposed();
        matmul(heard, Rows::new(at_inputs, outputs), at_neurons, Finish::Add);
        for neuron in 0..neurons {
            let (earlier, rest) = at_neurons.split_at_mut(neuron * outputs);
            let heard = Matrix::strided(&self.mask[inputs * step + neuron..], neuron, 1, step).transposed();
            matmul(heard, Rows::new(earlier, outputs), rest, Finish::Add);
            rest[..outputs].iter_mut().for_each(|slope| *slope *= self.shares[neuron]);
        }

        let flows = &self.flows[inputs * outputs..];
        let own = at_neurons.chunks_exact(outputs).zip(flows.chunks_exact(outputs));
        let bias: Vec<f32> = own.map(|(slopes, flows)| -math::dot(slopes, flows)).collect();
        let mut by_output = vec![0.0; outputs * neurons];
        transpose(flows, [neurons, outputs], outputs, &mut by_output, neurons);
        let (all, finish) = (Matrix::new(&slopes, sources, outputs), Finish::Bias { bias: &bias, rectify: false });
        matmul_into(all, Rows::new(&by_output, neurons), gradient, Axis::even(sources, step), finish);

        let (shares, mut means) = (&self.shares[neurons..], vec![0.0; outputs]);
        for (row, slopes) in self.mask.chunks_exact(step).zip(slopes.chunks_exact(outputs)) {
            (0..outputs).for_each(|output| means[output] += row[neurons + output] * slopes[output] * shares[output]);
        }
        for (row, slopes) in gradient.chunks_exact_mut(step).zip(slopes.chunks_exact(outputs)) {
            (0..outputs).for_each(|output| row[neurons + output] = (slopes[output] - means[output]) * shares[output]);
        }
    }
}
