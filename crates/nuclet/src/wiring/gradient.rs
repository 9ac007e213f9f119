//! A gradient search of the same objective, which the paper does not have.
//!
//! Each connection has a logit. A step draws a wiring from them and takes J's gradient straight through the draw. The
//! logits lie in the weights of a fully wired nucleus, so that the one training loop moves them.

use nuclet_kernels::{math, vectorised};
use rand::Rng;
use rayon::prelude::*;

use super::{Layout, Objective};
use crate::network::{Activation, Floats, Network, Nucleus, Pass, Shape, Stage};
use crate::random::{Random, stream};
use crate::run::Run;
use crate::train::{self, Chunk, Lesson, Schedule};
use crate::{Result, Workers};

const RATE: f32 = 0.6;
/// Rows of a mask in one piece of parallel work.
const BAND: usize = 64;
/// A connection that J is indifferent to has a logit near zero, and is kept.
const LEAST_LOGIT: f32 = -1e-3;

/// Returns the likeliest mask, which scores far above a drawn one, and J of each step's draw.
pub(super) fn search(objective: &Objective, steps: usize, run: Run) -> Result<(Vec<f32>, Vec<f32>)> {
    let layout @ Layout { inputs, neurons, outputs } = objective.layout;
    let full = Stage::Nucleus(Nucleus::new([inputs, neurons, outputs], Activation::Relu, |_, _| true));
    let mut logits = Network::from_parts(Shape::flat(inputs), vec![full], Floats::zeros(layout.len() + layout.step()))?;
    let schedule = Schedule { batch: 1, warm_up: f32::MIN_POSITIVE, ..Schedule::adam(steps, RATE) };
    let ascent = Ascent { objective, workers: run.workers };
    let losses = train::fit(&mut logits, &ascent, &[0], &schedule, "searching the wiring", run)?;
    let mut mask = vec![0.0; layout.len()];
    layout.possible().flatten().for_each(|place| mask[place] = (logits.parameters()[place] > LEAST_LOGIT).into());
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
        draw(layout, logits.parameters(), chunk.random, mask);
        let value = self.objective.with_gradient(mask, self.workers, gradient);
        let band = BAND * layout.step();
        gradient.par_chunks_mut(band).zip(logits.parameters().par_chunks(band)).for_each(|(slopes, logits)| {
            vectorised!(for (slope, &logit) in slopes.iter_mut().zip(logits) {
                let probability = math::logistic(logit);
                *slope *= probability * (probability - 1.0);
            })
        });
        -value
    }
}

fn draw(layout: Layout, logits: &[f32], random: &mut Random, mask: &mut [f32]) {
    let (seed, step) = (random.next_u64(), layout.step());
    mask.par_chunks_mut(BAND * step).zip(logits.par_chunks(BAND * step)).enumerate().for_each(
        |(band, (mask, logits))| {
            let mut draws = vec![0_u16; mask.len()];
            stream(seed, "band", band as u64).fill_bytes(bytemuck::cast_slice_mut(&mut draws));
            vectorised!(for ((wired, &logit), &draw) in mask.iter_mut().zip(logits).zip(&draws) {
                *wired = if f32::from(draw) + 0.5 < 65536.0 * math::logistic(logit) { 1.0 } else { 0.0 };
            });
            for (source, row) in (band * BAND..).zip(mask.chunks_exact_mut(step)) {
                row[..layout.targets_of(source).start].fill(0.0);
                row[layout.targets_of(source).end..].fill(0.0);
            }
        },
    );
}
