//! Back-propagation, and the losses that it descends.

use nuclet_kernels::{math, vectorised};

use super::{Chunk, Lesson};
use crate::data::LabelledRows;
use crate::network::{Network, Pass};
use crate::random::Random;

/// A source of inputs with their targets.
pub trait Examples: Sync {
    /// Fills `input` for example number `example`, and sets its `target`, which starts as zeros.
    fn draw(&self, example: usize, random: &mut Random, input: &mut [f32], target: &mut [f32]);

    /// Fills the pass's input with a chunk's examples, and returns their targets.
    fn load(&self, network: &Network, chunk: Chunk, pass: &mut Pass) -> Vec<f32> {
        let mut targets = vec![0.0; chunk.examples.len() * network.output().size()];
        let inputs = pass.input(network, chunk.examples.len()).chunks_exact_mut(network.input().size());
        for ((&example, input), target) in
            chunk.examples.iter().zip(inputs).zip(targets.chunks_exact_mut(network.output().size()))
        {
            self.draw(example, chunk.random, input, target);
        }
        targets
    }
}

impl<E: Examples + ?Sized> Examples for &E {
    fn draw(&self, example: usize, random: &mut Random, input: &mut [f32], target: &mut [f32]) {
        (**self).draw(example, random, input, target);
    }
}

impl Examples for LabelledRows<'_> {
    fn draw(&self, example: usize, _: &mut Random, input: &mut [f32], target: &mut [f32]) {
        input.copy_from_slice(self.row(example));
        target[self.labels[example] as usize] = 1.0;
    }
}

/// How a network's linear outputs are compared with their targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Of the softmax, against targets that sum to one.
    CrossEntropy,
    /// The summed squared error.
    Squared,
    /// The summed squared error after a logistic function: the nucleus paper's E.
    LogisticSquared,
}

impl Loss {
    /// One example's loss. Its gradient with respect to `outputs` is written to `gradient`.
    #[inline(always)]
    pub fn of(self, outputs: &[f32], targets: &[f32], gradient: &mut [f32]) -> f32 {
        gradient.copy_from_slice(outputs);
        match self {
            Self::CrossEntropy => {
                math::softmax(gradient);
                let best = math::argmax(outputs);
                let log_total = outputs[best] - gradient[best].ln();
                math::add_scaled(gradient, -1.0, targets);
                log_total - math::dot(outputs, targets)
            }
            Self::Squared => {
                gradient.iter_mut().zip(targets).for_each(|(output, target)| *output = 2.0 * (*output - target));
                0.25 * math::dot(gradient, gradient)
            }
            Self::LogisticSquared => {
                gradient.iter_mut().for_each(|output| *output = math::logistic(*output));
                let loss = math::sum_pairs(gradient, targets, |y, target| (y - target) * (y - target));
                gradient.iter_mut().zip(targets).for_each(|(y, target)| *y = 2.0 * (*y - target) * *y * (1.0 - *y));
                loss
            }
        }
    }
}

/// Plain gradient descent on a loss.
pub struct Backpropagation<E> {
    pub examples: E,
    pub loss: Loss,
}

impl<E: Examples> Lesson for Backpropagation<E> {
    fn learn(&self, network: &Network, chunk: Chunk, pass: &mut Pass, gradient: &mut [f32]) -> f32 {
        let targets = self.examples.load(network, chunk, pass);
        descend(network, self.loss, &targets, pass, gradient)
    }
}

fn descend(network: &Network, loss: Loss, targets: &[f32], pass: &mut Pass, gradient: &mut [f32]) -> f32 {
    let width = network.output().size();
    pass.forward(network);
    let (outputs, slopes) = pass.output_and_gradient(network);
    let rows = outputs.chunks_exact(width).zip(targets.chunks_exact(width)).zip(slopes.chunks_exact_mut(width));
    let mut total = 0.0;
    vectorised!(for ((outputs, targets), slopes) in rows {
        total += loss.of(outputs, targets, slopes);
    });
    pass.add_parameter_gradient(network, gradient);
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_loss_has_its_numerical_gradient() {
        let (outputs, targets) = ([0.3, -1.2, 2.0], [0.1, 0.9, 0.0]);
        for loss in [Loss::CrossEntropy, Loss::Squared, Loss::LogisticSquared] {
            let mut gradient = [0.0; 3];
            loss.of(&outputs, &targets, &mut gradient);
            for index in 0..3 {
                let [above, below] = [0.01, -0.01].map(|step| {
                    let mut moved = outputs;
                    moved[index] += step;
                    loss.of(&moved, &targets, &mut [0.0; 3])
                });
                assert!(((above - below) / 0.02 - gradient[index]).abs() < 1e-3, "{loss:?}");
            }
        }
    }
}
