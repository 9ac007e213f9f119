//! Asking a tiny network whether two classes can be told apart.

use nuclet_kernels::math;
use rand::seq::SliceRandom;

use super::SceneViews;
use super::networks::probe_network;
use super::training::{draw_views, learn, schedule};
use super::treatment::Treatment;
use crate::Result;
use crate::model::Job;
use crate::network::Network;
use crate::nuisance::Studio;
use crate::prepare::Frames;
use crate::run::Run;
use crate::train::{Examples, Schedule};

/// The class that `network` reads in each of `count` views, spread evenly over `examples`.
pub(super) fn read_views(
    network: &Network,
    views: &dyn Examples,
    examples: &[usize],
    count: usize,
    stream: usize,
    run: Run,
) -> Vec<u32> {
    let (random, outputs) = (&mut run.stream("views", stream as u64), network.output().size());
    let count = if examples.is_empty() { 0 } else { count };
    let [inputs, _] = draw_views(network, views, examples, count, random);
    network.run(&inputs).chunks_exact(outputs).map(|scores| math::argmax(&scores[..outputs - 1]) as u32).collect()
}

/// Up to 600 of `examples` for each class of a pair, in random order.
pub(super) fn members(job: Job, examples: &[usize], pair: [u32; 2]) -> [Vec<usize>; 2] {
    pair.map(|class| {
        let mut members: Vec<usize> =
            examples.iter().copied().filter(|&example| job.labels.indices()[example] == class).collect();
        members.shuffle(&mut job.run.stream("members", 0));
        members.truncate(600);
        members
    })
}

/// Two classes, to be learned by a tiny network.
pub(super) struct Probe<'a> {
    frames: &'a Frames,
    studio: &'a Studio,
    /// 1 for the second class's examples, and 0 for all others.
    sides: Vec<u32>,
    training: Vec<usize>,
    /// By side. With too few examples to hold any out, they are the training examples.
    validation: [Vec<usize>; 2],
    run: Run<'a>,
}

impl<'a> Probe<'a> {
    pub const VISITS: usize = 10_000;
    const VIEWS: usize = 300;

    pub fn new(job: Job<'a>, pair: [u32; 2], frames: &'a Frames, studio: &'a Studio) -> Self {
        let mut sides = members(job, &(0..job.labels.len()).collect::<Vec<_>>(), pair);
        let validation = sides
            .each_mut()
            .map(|side| if side.len() >= 8 { side.split_off(side.len() * 3 / 5) } else { side.clone() });
        let longest = sides[0].len().max(sides[1].len());
        let training = sides.iter().flat_map(|side| side.iter().copied().cycle().take(longest)).collect();
        Self {
            frames,
            studio,
            sides: job.labels.indices().iter().map(|&class| u32::from(class == pair[1])).collect(),
            training,
            validation,
            run: job.run,
        }
    }

    pub fn accuracy(&self, mut treatment: Treatment, visits: usize) -> Result<f32> {
        treatment.ranges.bend = 0.0;
        let views =
            SceneViews { foreign: false, ..treatment.views(self.frames, &self.sides, &self.training, self.studio) };
        let mut network = probe_network(views.input(), &mut self.run.stream("probe", 0))?;
        let schedule = Schedule { rate: 0.02, ..schedule(visits) };
        let network = learn(&mut network, &views, &self.training, &schedule, "probing classes that collide", self.run)?;
        let right = |side: usize| {
            let readings = read_views(&network, &views, &self.validation[side], Self::VIEWS, side, self.run);
            readings.into_iter().filter(|&read| read as usize == side).count()
        };
        Ok(self.run.workers.map(2, right).into_iter().sum::<usize>() as f32 / (2 * Self::VIEWS) as f32)
    }
}
