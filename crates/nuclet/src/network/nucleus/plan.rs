//! Computing a nucleus: one product from the inputs, then blocks of neurons in order.

use std::ops::Range;

use nuclet_kernels::{Axis, Finish, Matrix, Rows, math, matmul, matmul_into, transpose, vectorised};

use super::Nucleus;
use super::inputs::hear_inputs;
use crate::network::stage::{Backward, Forward, Operation};
use crate::network::{Shape, bounded};
use crate::random::{Draw, Random};

/// Neurons that hear each other are computed one by one, this many to a block, with SIMD across as many examples.
const TRIANGLE: usize = 16;

#[derive(Debug)]
pub(in crate::network) struct Plan {
    nucleus: Nucleus,
    input_reach: usize,
    blocks: Vec<Block>,
}

#[derive(Debug)]
struct Block {
    neurons: Range<usize>,
    /// Whether its neurons hear each other.
    triangular: bool,
}

impl Nucleus {
    pub(in crate::network) fn plan(&self, input: Shape) -> Option<Plan> {
        bounded(&[self.outputs])
            .and(bounded(&[self.neurons.checked_add(1)?]))
            .filter(|_| self.inputs == input.size())?;
        bounded(&[self.sources() + 1, self.step()])?;
        (self.wiring.len() == self.sources() * self.targets().div_ceil(8)).then_some(())?;
        let (tiers, mut blocks, mut start) = (self.tiers(), Vec::new(), 0);
        while start < self.neurons {
            let (tier_end, triangle_end) =
                (tiers[tiers.partition_point(|tier| tier.end <= start)].end, self.neurons.min(start + TRIANGLE));
            blocks.push(Block { neurons: start..tier_end.max(triangle_end), triangular: tier_end < triangle_end });
            start = tier_end.max(triangle_end);
        }
        Some(Plan { nucleus: self.clone(), input_reach: self.input_reach(), blocks })
    }
}

impl Plan {
    /// Finishes a block whose `potentials` hold all that comes from outside it. `weights` starts at its first neuron's
    /// weight to itself.
    fn settle_triangle(
        &self,
        count: usize,
        weights: &[f32],
        potentials: &[f32],
        activities: &mut [f32],
        examples: usize,
    ) {
        let step = self.nucleus.step();
        let mut tile = [[0.0; TRIANGLE]; TRIANGLE];
        for first in (0..examples).step_by(TRIANGLE) {
            let rows = TRIANGLE.min(examples - first);
            transpose(&potentials[first * step..], [rows, count], step, tile.as_flattened_mut(), TRIANGLE);
            vectorised!(for neuron in 0..count {
                self.nucleus.activation.apply(&mut tile[neuron]);
                let activity = tile[neuron];
                for (later, &weight) in tile.iter_mut().zip(&weights[neuron * step..][..count]).skip(neuron + 1) {
                    *later = std::array::from_fn(|lane| later[lane] + weight * activity[lane]);
                }
            });
            transpose(tile.as_flattened(), [count, rows], TRIANGLE, &mut activities[first * step..], step);
        }
    }

    /// Each run of targets, with the number of leading neurons that it can hear.
    fn runs(&self) -> impl Iterator<Item = (Range<usize>, usize)> {
        let heard = |block: &Block| if block.triangular { block.neurons.end } else { block.neurons.start };
        let outputs = (self.nucleus.neurons..self.nucleus.targets(), self.nucleus.neurons);
        self.blocks.iter().map(move |block| (block.neurons.clone(), heard(block))).chain([outputs])
    }
}

impl Operation for Plan {
    fn output(&self) -> Shape {
        Shape::flat(self.nucleus.outputs)
    }

    fn parameter_count(&self) -> usize {
        (self.nucleus.sources() + 1) * self.nucleus.step()
    }

    fn initialise(&self, parameters: &mut [f32], random: &mut Random) {
        let nucleus = &self.nucleus;
        let mut fan_in = vec![0_usize; nucleus.targets()];
        for source in 0..nucleus.sources() {
            fan_in
                .iter_mut()
                .enumerate()
                .for_each(|(target, count)| *count += usize::from(nucleus.connects(source, target)));
        }
        let reaches: Vec<f32> = fan_in.into_iter().map(|count| (count.max(1) as f32).sqrt().recip()).collect();
        for row in parameters.chunks_exact_mut(nucleus.step()).take(nucleus.sources()) {
            row.iter_mut().zip(&reaches).for_each(|(weight, &reach)| *weight = random.within(reach));
        }
    }

    fn mark_free(&self, free: &mut [bool]) {
        for (source, row) in free.chunks_exact_mut(self.nucleus.step()).enumerate() {
            for (target, free) in row[..self.nucleus.targets()].iter_mut().enumerate() {
                *free = source == self.nucleus.sources() || self.nucleus.connects(source, target);
            }
        }
    }

    fn work(&self) -> usize {
        self.nucleus.inputs * self.input_reach
            + self.runs().map(|(targets, heard)| targets.len() * heard).sum::<usize>()
    }

    fn forward(&self, mut pass: Forward) {
        let Nucleus { inputs, neurons, outputs, activation, .. } = self.nucleus;
        let (examples, step) = (pass.examples, self.nucleus.step());
        hear_inputs(&self.nucleus, self.input_reach, &mut pass);
        let [potentials, activities, ..] = pass.memory;
        let (activities, rows) = (activities.resize(examples * step), Axis::even(examples, step));
        // Absent connections have zero weights, so ragged runs are widened to whole vectors.
        let weights = |source: usize, targets: Range<usize>| {
            let width = targets.len().next_multiple_of(8).min(step - targets.start);
            Rows::strided(&pass.weights[source * step + targets.start..], width, step)
        };
        for block in &self.blocks {
            let Range { start, end } = block.neurons;
            if start > 0 {
                let (earlier, weights) =
                    (Matrix::strided(activities, examples, start, step), weights(inputs, start..end));
                matmul_into(
                    earlier,
                    Rows { width: end - start, ..weights },
                    &mut potentials[start..],
                    rows,
                    Finish::Add,
                );
            }
            if block.triangular {
                let weights = &pass.weights[(inputs + start) * step + start..];
                self.settle_triangle(end - start, weights, &potentials[start..], &mut activities[start..], examples);
                continue;
            }
            vectorised!(for (activities, potentials) in
                activities.chunks_exact_mut(step).zip(potentials.chunks_exact(step))
            {
                activities[start..end].copy_from_slice(&potentials[start..end]);
                activation.apply(&mut activities[start..end]);
            });
        }
        if neurons > 0 {
            let all = Matrix::strided(activities, examples, neurons, step);
            matmul_into(
                all,
                weights(inputs, neurons..neurons + outputs),
                &mut potentials[neurons..],
                rows,
                Finish::Add,
            );
        }
        for (output, potentials) in pass.output.chunks_exact_mut(outputs).zip(potentials.chunks_exact(step)) {
            output.copy_from_slice(&potentials[neurons..][..outputs]);
        }
    }

    /// Errors are held as target by example, which lets the weights be read as they lie.
    fn backward(&self, pass: Backward) {
        let Nucleus { inputs, neurons, outputs, activation, .. } = self.nucleus;
        let (examples, step, targets) = (pass.examples, self.nucleus.step(), self.nucleus.targets());
        let [by_example, activities, errors, turned, _] = pass.memory;
        let errors = errors.resize(targets * examples);
        transpose(pass.output_gradient, [examples, outputs], outputs, &mut errors[neurons * examples..], examples);
        transpose(activities, [examples, neurons], step, turned.resize(neurons * examples), examples);
        for block in self.blocks.iter().rev() {
            let Range { start, end } = block.neurons;
            let (own, later) = errors.split_at_mut(end * examples);
            let onward =
                Matrix::strided(&pass.weights[(inputs + start) * step + end..], end - start, targets - end, step);
            matmul(onward, Rows::new(later, examples), &mut own[start * examples..], Finish::Replace);
            vectorised!(for neuron in (start..end).rev() {
                let (own, later) = own[neuron * examples..].split_at_mut(examples);
                let weights = &pass.weights[(inputs + neuron) * step + neuron + 1..];
                for (later, &weight) in later.chunks_exact(examples).zip(weights).take_while(|_| block.triangular) {
                    math::add_scaled(own, weight, later);
                }
                activation.pull_back(&turned[neuron * examples..], own);
            });
        }
        if let Some(total) = pass.weight_gradient {
            transpose(errors, [targets, examples], examples, by_example.zeroed(examples * step), step);
            let mut add = |sources: Matrix, count: usize, first: usize, targets: Range<usize>| {
                let errors = Rows::strided(&by_example.with_slack()[targets.start..], targets.len(), step);
                let total = &mut total[first * step + targets.start..];
                matmul_into(sources.transposed(), errors, total, Axis::even(count, step), Finish::Add);
            };
            add(Matrix::new(pass.input, examples, inputs), inputs, 0, 0..self.input_reach.next_multiple_of(8));
            self.runs()
                .for_each(|(run, heard)| add(Matrix::strided(activities, examples, heard, step), heard, inputs, run));
            let biases = &mut total[(inputs + neurons) * step..];
            vectorised!(by_example.chunks_exact(step).for_each(|errors| math::add_scaled(biases, 1.0, errors)));
        }
        if let Some(input_gradient) = pass.input_gradient {
            let weights = Matrix::strided(pass.weights, inputs, self.input_reach, step);
            matmul(weights, Rows::new(errors, examples), turned.resize(inputs * examples), Finish::Replace);
            transpose(turned, [inputs, examples], examples, input_gradient, inputs);
        }
    }
}
