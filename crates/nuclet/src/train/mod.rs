//! The one training loop.
//!
//! A batch is cut into chunks whose size depends on the network alone. Each chunk has its own random stream and its own
//! gradient, and the gradients are summed in order, so the result does not depend on the number of threads.

mod backpropagation;
mod optimiser;
mod orthogonal;

pub use backpropagation::{Backpropagation, Examples, Loss};
use nuclet_kernels::Buffer;
use optimiser::Optimiser;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::network::{Network, Pass};
use crate::random::Random;
use crate::run::Run;
use crate::{Error, Result};

/// A learning rule with its data.
pub trait Lesson: Sync {
    /// Adds the gradient of the chunk's summed loss to `gradient`, and returns that loss.
    fn learn(&self, network: &Network, chunk: Chunk, pass: &mut Pass, gradient: &mut [f32]) -> f32;
}

/// The part of a batch that one thread learns from.
pub struct Chunk<'a> {
    pub examples: &'a [usize],
    pub random: &'a mut Random,
}

/// How long and how fast to learn. The rate rises linearly over the warm-up, and then falls linearly to zero.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// Examples shown in all: the epochs times the examples.
    pub visits: usize,
    pub batch: usize,
    pub rate: f32,
    /// The share of the steps spent warming up.
    pub warm_up: f32,
    /// Decoupled, as in AdamW.
    pub weight_decay: f32,
    /// Whether local filters take orthogonalised momentum steps (Muon) in place of Adam's.
    pub orthogonal: bool,
    /// Stops after an epoch whose mean loss is below this.
    pub good_enough: f32,
}

impl Schedule {
    /// Adam at batch 128, with a short warm-up and no weight decay.
    pub fn adam(visits: usize, rate: f32) -> Self {
        Self { visits, batch: 128, rate, warm_up: 0.05, weight_decay: 0.0, orthogonal: false, good_enough: f32::MIN }
    }

    fn rate_at(&self, step: usize, steps: usize) -> f32 {
        let done = (step as f32 + 0.5) / steps as f32;
        self.rate * (done / self.warm_up).min((1.0 - done) / (1.0 - self.warm_up))
    }
}

/// Trains on `examples`, shuffled afresh for each epoch, and returns the mean loss of each epoch.
///
/// `phase` names the work to [`Progress`](crate::Progress), and picks its random streams.
pub fn fit(
    network: &mut Network,
    lesson: &dyn Lesson,
    examples: &[usize],
    schedule: &Schedule,
    phase: &str,
    run: Run,
) -> Result<Vec<f32>> {
    if examples.is_empty() {
        return Err(Error::Data("there are no examples to train on".into()));
    }
    let steps = schedule.visits.div_ceil(schedule.batch);
    let chunk = chunk_size(network);
    let mut shuffler = run.stream(phase, u64::MAX);
    let epochs = std::iter::repeat_with(|| {
        let mut order = examples.to_vec();
        order.shuffle(&mut shuffler);
        order
    });
    let mut order = epochs.flatten().take(schedule.visits);
    let mut optimiser = Optimiser::new(network, schedule);
    let mut gradients = vec![Buffer::default(); schedule.batch.div_ceil(chunk)];
    let (mut losses, mut epoch_loss, mut epoch_visits) = (Vec::new(), 0.0, 0);
    run.workers.install(|| {
        for step in 0..steps {
            let batch: Vec<usize> = order.by_ref().take(schedule.batch).collect();
            let first_stream = step * gradients.len();
            let gradients = &mut gradients[..batch.len().div_ceil(chunk)];
            let learn = |(index, (examples, gradient)): (usize, (&[usize], &mut Buffer))| {
                let chunk = Chunk { examples, random: &mut run.stream(phase, (first_stream + index) as u64) };
                Pass::borrow(|pass| lesson.learn(network, chunk, pass, gradient.zeroed(network.parameters().len())))
            };
            let chunk_losses: Vec<f32> = batch.par_chunks(chunk).zip(&mut *gradients).enumerate().map(learn).collect();
            optimiser.step(network.parameters_mut(), gradients, batch.len(), schedule.rate_at(step, steps));
            run.advance(phase, step + 1, steps)?;

            epoch_loss += f64::from(chunk_losses.iter().sum::<f32>());
            epoch_visits += batch.len();
            if epoch_visits >= examples.len() || step + 1 == steps {
                let mean = (epoch_loss / epoch_visits as f64) as f32;
                losses.push(mean);
                (epoch_loss, epoch_visits) = (0.0, 0);
                if mean < schedule.good_enough {
                    break;
                }
            }
        }
        Ok(())
    })?;
    if network.parameters().iter().any(|parameter| !parameter.is_finite()) {
        return Err(Error::Data("training diverged: look for extreme values in the data".into()));
    }
    Ok(losses)
}

/// Each chunk writes a whole gradient, so networks that do little work for each parameter take larger ones.
fn chunk_size(network: &Network) -> usize {
    if network.work() > 2 * network.parameters().len() { 32 } else { 64 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::LabelledRows;
    use crate::network::{Local, Nucleus, Shape, Stage};
    use crate::random::{Draw, stream};
    use crate::{Silent, Workers};

    #[test]
    fn parity_is_learned_alike_on_any_number_of_threads_and_masks_hold() {
        let mut random = stream(0, "rows", 0);
        let rows: Vec<f32> = (0..500 * 36).map(|_| if random.chance(0.5) { 1.0 } else { -1.0 }).collect();
        let classes: Vec<u32> = rows.chunks(36).map(|row| u32::from(row[0] == row[1])).collect();
        let examples = LabelledRows { values: &rows, width: 36, labels: &classes, classes: 2 };
        let lesson = Backpropagation { examples, loss: Loss::CrossEntropy };
        let train = |threads| {
            let local = Local { filters: 8, size: 2, stride: 1, padding: 0, rectify: true };
            let stages = vec![Stage::Local(local), Stage::Nucleus(Nucleus::tiered([32, 32, 2], 16))];
            let mut network =
                Network::new(Shape { height: 3, width: 3, channels: 4 }, stages, &mut stream(0, "weights", 0)).unwrap();
            let schedule = Schedule { orthogonal: true, weight_decay: 0.01, ..Schedule::adam(30_000, 0.02) };
            let run = Run { seed: 0, workers: &Workers::new(Some(threads)), progress: &Silent };
            let losses = fit(&mut network, &lesson, &(0..500).collect::<Vec<_>>(), &schedule, "test", run).unwrap();
            assert!(losses[0] > 0.5 && *losses.last().unwrap() < 0.05, "{losses:?}");
            network
        };
        let network = train(1);
        assert_eq!(network.parameters(), train(3).parameters());
        assert!(
            network.parameters().iter().zip(network.free_parameters()).all(|(&weight, free)| free || weight == 0.0)
        );
    }
}
