//! What every variant of the default model shares in training: the budget, the schedule, validation and calibration.

use nuclet_kernels::math;

use super::further::Memory;
use super::{RobustModel, Sight, probabilities};
use crate::data::{Selection, Split};
use crate::model::{Fitted, Job};
use crate::network::Network;
use crate::random::{Draw, Random};
use crate::run::Run;
use crate::train::{Backpropagation, Examples, Loss, Schedule, fit};
use crate::validation::Scored;
use crate::validation::{Calibration, HeldOut};
use crate::{PictureSource, Result, Workers};

/// The share of each target that is spread over all the outputs.
const SMOOTHING: f32 = 0.04;
/// With fewer examples than this the validation examples are too precious to leave out, so training ends on them too.
const FEW: usize = 10_000;
/// The share of training that comes after validation, in that case.
const ENCORE: f32 = 0.25;
/// The same, with at most this many examples a class: each one held out is then a large part of what is known.
const SCARCE: (usize, f32) = (8, 0.75);

/// Whether to show a foreign picture in place of an example.
pub(super) fn foreign_turn(random: &mut Random) -> bool {
    random.chance(0.09)
}

/// Sets a smoothed target. No class means the last output, "none of them".
pub(super) fn aim(target: &mut [f32], class: Option<u32>) {
    target.fill(SMOOTHING / target.len() as f32);
    target[class.map_or(target.len() - 1, |class| class as usize)] += 1.0 - SMOOTHING;
}

/// Small sets get smaller batches, and so more steps.
pub fn schedule(visits: usize) -> Schedule {
    Schedule {
        batch: if visits < 150_000 { 64 } else { 128 },
        warm_up: 0.06,
        weight_decay: 0.08,
        orthogonal: true,
        ..Schedule::adam(visits, 0.012)
    }
}

/// The inputs of `count` views spread evenly over `examples`, and their targets.
pub(super) fn draw_views(
    network: &Network,
    views: &dyn Examples,
    examples: &[usize],
    count: usize,
    random: &mut Random,
) -> [Vec<f32>; 2] {
    let (size, outputs) = (network.input().size(), network.output().size());
    let (mut inputs, mut targets) = (vec![0.0; count * size], vec![0.0; count * outputs]);
    for (view, (input, target)) in inputs.chunks_exact_mut(size).zip(targets.chunks_exact_mut(outputs)).enumerate() {
        views.draw(examples[view * examples.len() / count], random, input, target);
    }
    [inputs, targets]
}

/// The inputs of `count` random views, in batches the size of training's chunks.
pub fn sample<'a>(
    views: &'a dyn Examples,
    examples: &'a [usize],
    network: &'a Network,
    count: usize,
    run: Run,
) -> impl Iterator<Item = Vec<f32>> + 'a {
    const CHUNK: usize = 32;
    let mut random = run.stream("sample", 0);
    (0..count.div_ceil(CHUNK)).map(move |_| {
        let chosen = [(); CHUNK].map(|()| examples[random.below(examples.len())]);
        let [inputs, _] = draw_views(network, views, &chosen, CHUNK, &mut random);
        inputs
    })
}

/// Trains `network` in place, and returns it folded for prediction.
pub(super) fn learn(
    network: &mut Network,
    views: &dyn Examples,
    examples: &[usize],
    schedule: &Schedule,
    phase: &str,
    run: Run,
) -> Result<Network> {
    fit(network, &Backpropagation { examples: views, loss: Loss::CrossEntropy }, examples, schedule, phase, run)?;
    Ok(network.folded(sample(views, examples, network, (schedule.visits / 50).clamp(256, 2048), run)))
}

impl Job<'_> {
    /// The examples, with those of rare classes repeated until each class has the geometric mean of its own count and
    /// the largest. An exact number of epochs repeats none.
    pub(super) fn balanced(&self, examples: &[usize]) -> Vec<usize> {
        let counts = self.labels.select(examples).counts();
        let most = counts.iter().copied().max().unwrap_or(0) as f32;
        let repeats = |example: usize| (most / counts[self.labels.indices()[example] as usize] as f32).sqrt() as usize;
        examples
            .iter()
            .flat_map(|&example| {
                std::iter::repeat_n(example, if self.options.epochs.is_some() { 1 } else { repeats(example) })
            })
            .collect()
    }

    /// Trains for `visits` unless the epochs are given, validates, and calibrates.
    ///
    /// Also returns the network as it was before it saw any validation example.
    pub(super) fn complete(
        &self,
        sight: Sight,
        mut network: Network,
        views: &dyn Examples,
        held_out: HeldOut,
        visits: usize,
        knows_blank: bool,
    ) -> Result<(Fitted<RobustModel>, Network)> {
        let HeldOut { split: Split { training, validation }, groups, mut notes } = held_out;
        let everything: Vec<usize> = (0..self.labels.len()).collect();
        let encore = match everything.len() {
            count if validation.is_empty() || count >= FEW => 0.0,
            count if count <= SCARCE.0 * self.labels.names().len() => SCARCE.1,
            _ => ENCORE,
        };
        let [before, after] = match self.options.epochs {
            Some(epochs) => {
                let last = (epochs as f32 * encore) as usize;
                [(epochs - last).saturating_mul(training.len()), last.saturating_mul(everything.len())]
            }
            None => [1.0 - encore, encore].map(|share| (share * visits as f32) as usize),
        };
        let folded = learn(&mut network, views, &self.balanced(&training), &schedule(before), "training", self.run)?;
        let mut model =
            RobustModel { sight, network: folded, temperature: 1.0, memory: Memory::default(), knows_blank };
        let (validated, threshold) = self.calibrate(&mut model, &validation, &groups)?;
        let validated_network = model.network.clone();
        if after > 0 {
            let longer = schedule(before.max(after));
            let schedule =
                Schedule { visits: after, rate: if after > before { 1.0 } else { 0.5 } * longer.rate, ..longer };
            model.network = learn(
                &mut network,
                views,
                &self.balanced(&everything),
                &schedule,
                "training on every example",
                self.run,
            )?;
            notes.push("After validation, training went on with the validation examples too.".into());
        }
        model.memory = Memory::of(&model.network, views, self.labels, self.run);
        Ok((Fitted { model, validation: validated, threshold, ignored: Vec::new(), notes }, validated_network))
    }

    /// Sets the model's temperature, and returns its accuracy and a threshold.
    fn calibrate(
        &self,
        model: &mut RobustModel,
        validation: &[usize],
        groups: &[u32],
    ) -> Result<(Option<Scored>, Option<f32>)> {
        const CHUNK: usize = 24;
        if validation.is_empty() {
            return Ok((None, None));
        }
        let held = Selection { pictures: self.pictures, indices: validation };
        let score = |chunk: usize| {
            let mut failure = None;
            let indices = chunk * CHUNK..validation.len().min((chunk + 1) * CHUNK);
            let mut pictures = indices.filter_map(|index| held.get(index).map_err(|error| failure = Some(error)).ok());
            let scores = model.scores(&mut pictures, &Workers::serial());
            failure.map_or(Ok(scores), Err)
        };
        let scores = self.run.map("validating", validation.len().div_ceil(CHUNK), score)?.concat();
        let (truth, width) = (self.labels.select(validation), model.network.output().size());
        let covers = Calibration::covers(truth.indices(), width - 1);
        if covers {
            model.temperature = Calibration::temperature(&scores, width, truth.indices());
        }
        let probabilities = probabilities(scores, width, model.temperature);
        let confidences = probabilities.chunks_exact(width - 1).map(|row| row[math::argmax(row)]);
        let accuracy = Scored::classes(&probabilities, width - 1, truth.indices(), groups);
        Ok((Some(accuracy), covers.then(|| Calibration::threshold(confidences.collect()))))
    }
}
