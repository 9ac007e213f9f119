//! The error-driven probability model (Eqs. 9-11 and Algorithm 1), for any network.
//!
//! The energy E is the squared error of the logistic outputs. The rule lowers it on the examples, and raises it on
//! samples that start as uniform noise and are moved towards the same classes. Departures: samples are clipped to the
//! inputs' range, without which Eq. 9 has no finite denominator; their gradients are averaged, as Eq. 10 asks,
//! where Algorithm 1 writes a sum; and that average is weighted by the examples' mean exp(-E). The weight tends to 1 as
//! they are learned. Without it the two terms cancel for any constant output, and layered networks saturate there.

use nuclet_kernels::math;

use crate::network::{Network, Pass};
use crate::random::{Draw, Random};
use crate::train::{Chunk, Examples, Lesson, Loss};

const EXAMPLES_PER_SAMPLE: usize = 8;

/// Draws inputs to which a network gives a high probability.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// The least and the greatest value of an input.
    pub range: [f32; 2],
    /// How often Eq. 11 moves a sample.
    pub moves: usize,
    /// The factor on Eq. 11's gradient.
    pub step: f32,
}

impl Sampler {
    pub fn new(range: [f32; 2]) -> Self {
        Self { range, moves: 2, step: 1.0 }
    }

    /// One sample for each row of `targets`.
    pub fn sample(&self, network: &Network, targets: &[f32], random: &mut Random, pass: &mut Pass) -> Vec<f32> {
        let ([low, high], size) = (self.range, network.input().size());
        let count = targets.len() / network.output().size();
        pass.input(network, count).fill_with(|| random.uniform(low, high));
        for _ in 0..self.moves {
            let energies = energies(network, targets, pass);
            let (samples, slopes) = pass.input_gradient(network);
            for ((sample, slopes), energy) in
                samples.chunks_exact_mut(size).zip(slopes.chunks_exact(size)).zip(energies)
            {
                math::add_scaled(sample, -self.step * (-energy).exp(), slopes);
                sample.iter_mut().for_each(|value| *value = math::min(math::max(*value, low), high));
            }
        }
        pass.input(network, count).to_vec()
    }
}

/// Eq. 10 as a lesson. The loss that it reports is the training error, which Algorithm 1 stops on.
pub struct Energy<E> {
    pub examples: E,
    pub sampler: Sampler,
}

impl<E: Examples> Lesson for Energy<E> {
    fn learn(&self, network: &Network, chunk: Chunk, pass: &mut Pass, gradient: &mut [f32]) -> f32 {
        let (observed, classes) = (chunk.examples.len(), network.output().size());
        let sampled = observed.div_ceil(EXAMPLES_PER_SAMPLE);
        let mut targets = self.examples.load(network, Chunk { examples: chunk.examples, random: chunk.random }, pass);
        targets.extend_from_within(..sampled * classes);
        let samples =
            Pass::borrow(|own| self.sampler.sample(network, &targets[observed * classes..], chunk.random, own));
        pass.input(network, observed + sampled)[observed * network.input().size()..].copy_from_slice(&samples);

        let energies = energies(network, &targets, pass);
        let weight = -energies[..observed].iter().map(|energy| (-energy).exp()).sum::<f32>() / sampled as f32;
        pass.output_and_gradient(network).1[observed * classes..].iter_mut().for_each(|slope| *slope *= weight);
        pass.add_parameter_gradient(network, gradient);
        energies[..observed].iter().sum()
    }
}

/// Runs the pass's inputs, and leaves the energies' gradient at its outputs.
fn energies(network: &Network, targets: &[f32], pass: &mut Pass) -> Vec<f32> {
    let width = network.output().size();
    pass.forward(network);
    let (outputs, slopes) = pass.output_and_gradient(network);
    let rows = outputs.chunks_exact(width).zip(targets.chunks_exact(width)).zip(slopes.chunks_exact_mut(width));
    rows.map(|((outputs, targets), slopes)| Loss::LogisticSquared.of(outputs, targets, slopes)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::LabelledRows;
    use crate::network::{Activation, Nucleus, Shape, Stage};
    use crate::random::stream;

    fn network() -> Network {
        let nucleus = Nucleus::new([3, 4, 2], Activation::Logistic, |_, _| true);
        Network::new(Shape::flat(3), vec![Stage::Nucleus(nucleus)], &mut stream(0, "weights", 0)).unwrap()
    }

    fn energy(network: &Network, input: &[f32], target: &[f32]) -> f32 {
        Loss::LogisticSquared.of(&network.run(input), target, &mut [0.0; 2])
    }

    fn sample(network: &Network, moves: usize) -> Vec<f32> {
        let sampler = Sampler { range: [-1.0, 1.0], moves, step: 0.5 };
        sampler.sample(network, &[1.0, 0.0], &mut stream(0, "chunk", 0), &mut Pass::default())
    }

    #[test]
    fn a_move_is_the_numerical_gradient_of_the_unnormalised_probability() {
        let network = network();
        let (start, moved) = (sample(&network, 0), sample(&network, 1));
        for input in 0..3 {
            let [above, below] = [0.02, -0.02].map(|change| {
                let mut point = start.clone();
                point[input] += change;
                (-energy(&network, &point, &[1.0, 0.0])).exp()
            });
            assert!((moved[input] - start[input] - 0.5 * (above - below) / 0.04).abs() < 1e-4);
        }
        assert_ne!(start, moved);
    }

    #[test]
    fn the_gradient_is_that_of_the_example_less_that_of_the_sample() {
        let (network, example) = (network(), [0.2, -0.7, 0.5]);
        let sampler = Sampler { range: [-1.0, 1.0], moves: 3, step: 0.5 };
        let lesson =
            Energy { examples: LabelledRows { values: &example, width: 3, labels: &[0], classes: 2 }, sampler };
        let mut gradient = vec![0.0; network.parameters().len()];
        let chunk = Chunk { examples: &[0], random: &mut stream(0, "chunk", 0) };
        let error = lesson.learn(&network, chunk, &mut Pass::default(), &mut gradient);
        assert_eq!(error, energy(&network, &example, &[1.0, 0.0]));
        let sample = sample(&network, 3);
        for (index, _) in network.free_parameters().into_iter().enumerate().filter(|pair| pair.1) {
            let [above, below] = [0.02, -0.02].map(|change| {
                let mut network = network.clone();
                network.parameters_mut()[index] += change;
                energy(&network, &example, &[1.0, 0.0]) - (-error).exp() * energy(&network, &sample, &[1.0, 0.0])
            });
            assert!((gradient[index] - (above - below) / 0.04).abs() < 1e-4, "{index}");
        }
    }
}
