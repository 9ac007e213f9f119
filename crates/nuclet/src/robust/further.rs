//! Training a finished model further on a few pictures, without forgetting the rest.
//!
//! Only the nucleus learns. Beside the new pictures it rehearses imagined ones, drawn from stored statistics of its own
//! inputs, and is held to the answers that it used to give on them. No training picture is stored.

use nuclet_kernels::math;
use serde::{Deserialize, Serialize};

use super::object_training::{ObjectViews, Objects};
use super::training::draw_views;
use super::{RobustModel, SceneViews, Sight};
use crate::network::{Floats, Network};
use crate::nuisance::{Ranges, Studio};
use crate::prepare::Frames;
use crate::random::{Draw, Random};
use crate::run::Run;
use crate::train::{Backpropagation, Examples, Loss, Schedule, fit};
use crate::{Error, Labels, Picture, PictureSource, Result};

/// For each class, the mean and the deviation of each of the nucleus's inputs, over views with random nuisances.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Memory {
    means: Floats,
    deviations: Floats,
}

fn split(network: &Network) -> (Network, Network) {
    network.split_at(network.layers().len() - 1)
}

impl Memory {
    pub fn of(network: &Network, views: &dyn Examples, labels: &Labels, run: Run) -> Self {
        let (body, classes) = (split(network).0, labels.names().len());
        let (width, count) = (body.output().size(), (2000 / classes).clamp(16, 200));
        let mut members = vec![Vec::new(); classes];
        labels.indices().iter().enumerate().for_each(|(example, &class)| members[class as usize].push(example));
        let moments = run.workers.map(classes, |class| {
            if members[class].is_empty() {
                return vec![(0.0, 0.0); width];
            }
            let [inputs, _] =
                draw_views(network, views, &members[class], count, &mut run.stream("memory", class as u64));
            let rows = body.run(&inputs);
            let mean_of = |column: usize, term: &dyn Fn(f32) -> f32| {
                rows[column..].iter().step_by(width).map(|&x| term(x)).sum::<f32>() / count as f32
            };
            let moments = |column| {
                let mean = mean_of(column, &|x| x);
                (mean, mean_of(column, &|x| (x - mean) * (x - mean)).sqrt())
            };
            (0..width).map(moments).collect::<Vec<_>>()
        });
        let (means, deviations): (Vec<f32>, Vec<f32>) = moments.into_iter().flatten().unzip();
        Self { means: means.into(), deviations: deviations.into() }
    }

    pub fn check(&self, network: &Network) -> Result<()> {
        let expected = network.layers().last().map(|nucleus| nucleus.input.size() * (nucleus.output.size() - 1));
        let fits = expected == Some(self.means.len()) && expected == Some(self.deviations.len());
        if fits { Ok(()) } else { Err(Error::Data("its class statistics do not fit its network".into())) }
    }
}

/// Each example is a view of a new picture or, more often, an imagined old one.
struct Rehearsal<'a> {
    memory: &'a Memory,
    before: &'a Network,
    features: &'a [f32],
    targets: &'a [f32],
    noise: &'a [f32],
}

impl Examples for Rehearsal<'_> {
    fn draw(&self, example: usize, random: &mut Random, input: &mut [f32], target: &mut [f32]) {
        let width = input.len();
        if random.chance(0.1) {
            input.copy_from_slice(&self.features[example * width..][..width]);
            return target.copy_from_slice(&self.targets[example * target.len()..][..target.len()]);
        }
        // Between two classes, where a shifted boundary would do its harm.
        let [near, far] = [(); 2].map(|()| random.below(target.len() - 1) * width);
        let (share, spread) = (random.uniform(-0.2, 0.6).max(0.0), random.uniform(0.5, 2.0));
        let noise = &self.noise[random.below(self.noise.len() - width)..];
        for (index, input) in input.iter_mut().enumerate() {
            let mean = self.memory.means[near + index]
                + share * (self.memory.means[far + index] - self.memory.means[near + index]);
            *input = mean + spread * noise[index] * self.memory.deviations[near + index];
        }
        target.copy_from_slice(&self.before.run(input));
        math::softmax(target);
    }
}

/// `classes` are indices into the model's labels.
pub(crate) fn train_further(
    model: &RobustModel,
    pictures: &dyn PictureSource,
    classes: &[u32],
    epochs: Option<usize>,
    run: Run,
) -> Result<RobustModel> {
    const CHUNK: usize = 64;
    let (body, before) = split(&model.network);
    let count = (200 * pictures.len()).clamp(1000, 30_000).max(pictures.len()).next_multiple_of(CHUNK);
    let gather = |views: &dyn Examples| -> Result<[Vec<f32>; 2]> {
        let chunk = |chunk: usize| {
            let examples: Vec<usize> = (chunk * CHUNK..(chunk + 1) * CHUNK).map(|view| view % pictures.len()).collect();
            let [inputs, targets] =
                draw_views(&model.network, views, &examples, CHUNK, &mut run.stream("further", chunk as u64));
            Ok((body.run(&inputs), targets))
        };
        let (features, targets): (Vec<_>, Vec<_>) =
            run.map("looking at the new pictures", count / CHUNK, chunk)?.into_iter().unzip();
        Ok([features.concat(), targets.concat()])
    };
    let mut knows_blank = model.knows_blank;
    let [features, targets] = match &model.sight {
        Sight::Scene(sight) => {
            let (framing, finder) = (&sight.framing, sight.finder.as_ref());
            let window = |picture: &Picture| {
                finder.map_or_else(
                    || framing.window([picture.width(), picture.height()]),
                    |finder| finder.find(picture)[0].0,
                )
            };
            let frames = Frames::crop(pictures, framing, window, run)?;
            knows_blank |= frames.has_blank_class(classes);
            let studio = Studio::new([framing.frame.width, framing.frame.height], run).knowing_blank(knows_blank);
            // The pictures are wanted as they are, so they are changed only a little.
            let Ranges { position, size, rotation, .. } = sight.ranges;
            let ranges = Ranges {
                background: false,
                position: 0.3 * position,
                size: 0.3 * size,
                rotation: 0.3 * rotation,
                ..sight.ranges
            };
            gather(&SceneViews {
                frames: &frames,
                classes,
                among: &[0],
                studio: &studio,
                ranges,
                colour: true,
                foreign: true,
            })?
        }
        Sight::Object(sight) => {
            let objects = Objects::read(pictures, classes, knows_blank, sight, run)?;
            knows_blank = objects.studio.knows_blank();
            gather(&ObjectViews { objects: &objects, classes, sight, deform: true })?
        }
    };
    let mut random = run.stream("imagined", 0);
    let noise: Vec<f32> = (0..(1 << 16) + body.output().size()).map(|_| random.normal()).collect();
    let examples =
        Rehearsal { memory: &model.memory, before: &before, features: &features, targets: &targets, noise: &noise };
    let visits = epochs.map_or(60_000 + 2 * count, |epochs| epochs.saturating_mul(count));
    let (mut nucleus, lesson) = (before.clone(), Backpropagation { examples, loss: Loss::CrossEntropy });
    fit(
        &mut nucleus,
        &lesson,
        &(0..count).collect::<Vec<_>>(),
        &Schedule::adam(visits, 0.0005),
        "training further",
        run,
    )?;
    Ok(RobustModel { network: body.followed_by(&nucleus)?, knows_blank, ..model.clone() })
}
