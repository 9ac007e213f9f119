//! A gradient search of the same objective, which the paper does not have.
//!
//! Each connection has a logit. A step draws a wiring from them and takes J's gradient straight through the draw. The
//! logits lie in the weights of a fully wired nucleus, so that the one training loop moves them.

use nuclet_kernels::{math, vectorised};
use rand::Rng;

use super::{Layout, Objective};
use crate::network::{Activation, Floats, Network, Nucleus, Pass, Shape, Stage};
use crate::random::Random;
use crate::run::Run;
use crate::train::{self, Chunk, Lesson, Schedule};
use crate::{Result, Workers};

const RATE: f32 = 0.4;

/// Returns a mask drawn from the last logits, and J at each step.
pub(super) fn search(objective: &Objective, steps: usize, run: Run) -> Result<(Vec<f32>, Vec<f32>)> {
    let layout @ Layout { inputs, neurons, outputs } = objective.layout;
    let full = Stage::Nucleus(Nucleus::new([inputs, neurons, outputs], Activation::Relu, |_, _| true));
    let mut logits = Network::from_parts(Shape::flat(inputs), vec![full], Floats::zeros(layout.len() + layout.step()))?;
    let schedule = Schedule { batch: 1, warm_up: f32::MIN_POSITIVE, ..Schedule::adam(steps, RATE) };
    let ascent = Ascent { objective, workers: run.workers };
    let losses = train::fit(&mut logits, &ascent, &[0], &schedule, "searching the wiring", run)?;
    let mut mask = vec![0.0; layout.len()];
    draw(layout, logits.parameters(), &mut run.stream("wiring", 0), &mut mask);
    Ok((mask, losses.into_iter().map(|loss| -loss).collect()))
}

struct Ascent<'a> {
    objective: &'a Objective<'a>,
    workers: &'a Workers,
}

impl Lesson for Ascent<'_> {
    fn learn(&self, logits: &Network, chunk: Chunk, pass: &mut Pass, gradient: &mut [f32]) -> f32 {
        let layout = self.objective.layout;
        // The pass runs nothing here; it lends memory that outlives the step.
        let mask = &mut pass.input(logits, layout.len().div_ceil(layout.inputs))[..layout.len()];
        mask.fill(0.0);
        draw(layout, logits.parameters(), chunk.random, mask);
        let value = self.objective.with_gradient(mask, self.workers, gradient);
        vectorised!(for (slope, &logit) in gradient.iter_mut().zip(logits.parameters()) {
            let probability = math::logistic(logit);
            *slope *= probability * (probability - 1.0);
        });
        -value
    }
}

fn draw(layout: Layout, logits: &[f32], random: &mut Random, mask: &mut [f32]) {
    let mut draws = vec![0_u16; layout.step()];
    for places in layout.possible() {
        random.fill_bytes(bytemuck::cast_slice_mut(&mut draws[..places.len()]));
        let connections = mask[places.clone()].iter_mut().zip(&logits[places]);
        vectorised!(for ((wired, &logit), &draw) in connections.zip(&draws) {
            *wired = if f32::from(draw) + 0.5 < 65536.0 * math::logistic(logit) { 1.0 } else { 0.0 };
        });
    }
}
