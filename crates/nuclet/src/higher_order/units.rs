//! The higher-order units (Eq. 2) and their two rules. Each class has a unit, whose desired output is +1 or -1.
//!
//! Eq. 29 with tanh is the logistic squared error, but for a factor. Departures: both rules work in batches, and the
//! training loop's optimiser sizes their steps.

use nuclet_kernels::{math, vectorised};

use super::Learning;
use crate::network::{Network, Nucleus, Pass, Shape, Stage};
use crate::random::Random;
use crate::run::Run;
use crate::train::{self, Backpropagation, Chunk, Examples, Lesson, Loss, Schedule};
use crate::{Options, Result};

const MOST_EPOCHS: usize = 30;
const RATE: f32 = 2.0;
const LEAST_STEPS: usize = 500;
/// Weights times examples shown: large networks get fewer epochs, down to two.
const WORK: usize = 50_000_000_000;
/// Examples from which each sum's mean and deviation are judged.
const SAMPLE: usize = 2000;

/// Labelled examples as the values of `count` terms.
#[derive(Clone, Copy)]
pub(super) struct Summed<'a> {
    pub fill: &'a (dyn Fn(usize, &mut [f32]) + Sync),
    pub count: usize,
    pub labels: &'a [u32],
    pub classes: usize,
}

impl Examples for Summed<'_> {
    fn draw(&self, example: usize, _: &mut Random, input: &mut [f32], target: &mut [f32]) {
        (self.fill)(example, input);
        target[self.labels[example] as usize] = 1.0;
    }
}

/// Terms that are `uneven` in size are standardised while training; the result takes them as they are.
pub(super) fn train(
    examples: Summed,
    training: &[usize],
    uneven: bool,
    options: &Options,
    run: Run,
) -> Result<Network> {
    if !uneven {
        return descend(examples, training, options, run);
    }
    let (means, gains) = moments(examples, training);
    let fill = |example: usize, out: &mut [f32]| {
        (examples.fill)(example, out);
        vectorised!(out.iter_mut().zip(&means).zip(&gains).for_each(|((sum, mean), gain)| *sum = (*sum - mean) * gain));
    };
    let mut network = descend(Summed { fill: &fill, ..examples }, training, options, run)?;
    let step = network.parameters().len() / (examples.count + 1);
    let (weights, biases) = network.parameters_mut().split_at_mut(examples.count * step);
    for ((weights, mean), gain) in weights.chunks_exact_mut(step).zip(means).zip(gains) {
        weights.iter_mut().for_each(|weight| *weight *= gain);
        math::add_scaled(biases, -mean, weights);
    }
    Ok(network)
}

/// Each term's mean, and one over its deviation. A tenth of the mean deviation is added, so rare terms stay small.
fn moments(examples: Summed, training: &[usize]) -> (Vec<f32>, Vec<f32>) {
    let sample: Vec<usize> = training.iter().copied().step_by(training.len().div_ceil(SAMPLE)).collect();
    let mut rows = vec![0.0; sample.len() * examples.count];
    rows.chunks_exact_mut(examples.count).zip(&sample).for_each(|(row, &example)| (examples.fill)(example, row));
    let mean = |term: usize, of: &dyn Fn(f32) -> f32| {
        rows[term..].iter().step_by(examples.count).map(|&value| of(value)).sum::<f32>() / sample.len() as f32
    };
    let means: Vec<f32> = (0..examples.count).map(|term| mean(term, &|value| value)).collect();
    let deviations: Vec<f32> =
        (0..examples.count).map(|term| mean(term, &|value| (value - means[term]).powi(2)).sqrt()).collect();
    // The second part keeps rounding from being magnified when no term varies.
    let size = math::sum_pairs(&deviations, &means, |deviation, mean| 0.1 * deviation + 1e-3 * mean.abs());
    let gains = deviations.iter().map(|deviation| (deviation + size / means.len() as f32 + 1e-12).recip()).collect();
    (means, gains)
}

fn descend(examples: Summed, training: &[usize], options: &Options, run: Run) -> Result<Network> {
    let Summed { count, classes, .. } = examples;
    let units = Nucleus::dense(count, classes);
    let mut parameters = vec![0.0; (count + 1) * units.step()];
    // Starting at the prior keeps the many wrong classes from driving a unit into saturation.
    parameters[count * units.step()..][..classes].fill(-((classes - 1).max(1) as f32).ln());
    let mut network = Network::from_parts(Shape::flat(count), vec![Stage::Nucleus(units)], parameters.into())?;

    let batch = (training.len() / 8).clamp(32, 128).min(training.len());
    let wanted = (MOST_EPOCHS * training.len()).max(LEAST_STEPS * batch);
    let usual = wanted.min(WORK / network.parameters().len()).max(2 * training.len());
    let visits = options.epochs.map_or(usual, |epochs| epochs * training.len());
    // Adam moves every weight about as far, and the terms are partly correlated: over a handful of examples wholly,
    // and a larger step would then saturate a unit for good.
    let rate = (RATE * (count as f32).powf(if training.len() < 8 { -1.0 } else { -0.75 })).min(0.1);
    let schedule = Schedule { batch, ..Schedule::adam(visits, rate) };
    let lesson: &dyn Lesson = match options.higher_order.learning {
        Learning::Gradient => &Backpropagation { examples, loss: Loss::LogisticSquared },
        Learning::Perceptron => &Perceptron(examples),
    };
    train::fit(&mut network, lesson, training, &schedule, "training", run)?;
    Ok(network)
}

/// Eq. 28, with the signum for f. The loss is the number of units that were wrong.
struct Perceptron<'a>(Summed<'a>);

impl Lesson for Perceptron<'_> {
    fn learn(&self, network: &Network, chunk: Chunk, pass: &mut Pass, gradient: &mut [f32]) -> f32 {
        let targets = self.0.load(network, chunk, pass);
        pass.forward(network);
        let (potentials, errors) = pass.output_and_gradient(network);
        for ((error, &potential), target) in errors.iter_mut().zip(potentials).zip(targets) {
            *error = 2.0 * (f32::from(potential > 0.0) - target);
        }
        let wrong = errors.iter().filter(|&&error| error != 0.0).count();
        pass.add_parameter_gradient(network, gradient);
        wrong as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_perceptron_rule_moves_only_the_wrong_units() {
        let fill = |_, out: &mut [f32]| out.fill(3.0);
        let lesson = Perceptron(Summed { fill: &fill, count: 1, labels: &[0], classes: 3 });
        let mut parameters = vec![0.0; 32];
        parameters[..3].copy_from_slice(&[-1.0, 1.0, -1.0]);
        let network =
            Network::from_parts(Shape::flat(1), vec![Stage::Nucleus(Nucleus::dense(1, 3))], parameters.into()).unwrap();
        let (mut gradient, random) = (vec![0.0; 32], &mut crate::random::stream(0, "chunk", 0));
        assert_eq!(lesson.learn(&network, Chunk { examples: &[0], random }, &mut Pass::default(), &mut gradient), 2.0);
        // The negative of (d - y) x.
        assert_eq!(gradient[..3], [-6.0, 6.0, 0.0]);
    }
}
