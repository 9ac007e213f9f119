//! First-order local units with shared weights: a convolution, by whichever of two methods multiplies less.

mod direct;
mod winograd;

use std::fmt::Debug;
use std::ops::Range;

use direct::Direct;
use nuclet_kernels::{Finish, math, vectorised};
use serde::{Deserialize, Serialize};
use winograd::Winograd;

use super::stage::{Backward, Forward, Operation};
use super::{Activation, Shape, bounded, draw_weights};
use crate::random::Random;

/// Square filters. The parameters are the weights, as (row, column, channel) by filter, then a bias for each filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Local {
    pub filters: usize,
    pub size: usize,
    pub stride: usize,
    /// Zeros added on every side.
    pub padding: usize,
    /// Whether a ReLU follows, at no cost.
    pub rectify: bool,
}

/// A way to convolve. Its backward pass leaves the ReLU and the biases to [`Plan`].
trait Method: Debug + Send + Sync {
    /// How many times one example multiplies a channel by a filter.
    fn taps(&self) -> usize;

    fn forward(&self, step: Forward);

    fn backward(&self, step: Backward);
}

#[derive(Debug)]
pub(super) struct Plan {
    geometry: Geometry,
    method: Box<dyn Method>,
}

#[derive(Clone, Copy, Debug)]
struct Geometry {
    local: Local,
    input: Shape,
    output: Shape,
}

impl Local {
    pub(super) fn plan(self, input: Shape) -> Option<Plan> {
        (self.padding < self.size && self.size <= 64 && (1..=self.size).contains(&self.stride)).then_some(())?;
        let steps = |extent: usize| Some((extent + 2 * self.padding).checked_sub(self.size)? / self.stride + 1);
        let output = Shape { height: steps(input.height)?, width: steps(input.width)?, channels: self.filters };
        // With room for the larger forms that the methods give the weights.
        bounded(&[4, self.size, self.size, input.channels, self.filters, 4])?;
        let geometry = Geometry { local: self, input, output: output.checked()? };
        let direct = Direct::new(geometry);
        let method: Box<dyn Method> = match Winograd::new(geometry) {
            // Its transforms cost about half as much again.
            Some(winograd) if 3 * winograd.taps() < 2 * direct.taps() => Box::new(winograd),
            _ => Box::new(direct),
        };
        Some(Plan { geometry, method })
    }
}

impl Geometry {
    fn fan_in(&self) -> usize {
        self.local.size * self.local.size * self.input.channels
    }

    fn weight_count(&self) -> usize {
        self.fan_in() * self.local.filters
    }

    fn finish<'a>(&self, bias: &'a [f32]) -> Finish<'a> {
        Finish::Bias { bias, rectify: self.local.rectify }
    }
}

/// The examples in nearly equal groups of at most `most`.
fn groups(examples: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let count = examples.div_ceil(most.max(1));
    (0..count).map(move |group| examples * group / count..examples * (group + 1) / count)
}

impl Operation for Plan {
    fn output(&self) -> Shape {
        self.geometry.output
    }

    fn parameter_count(&self) -> usize {
        self.geometry.weight_count() + self.geometry.local.filters
    }

    fn initialise(&self, parameters: &mut [f32], random: &mut Random) {
        draw_weights(&mut parameters[..self.geometry.weight_count()], self.geometry.fan_in(), 1.0, random);
    }

    fn work(&self) -> usize {
        self.geometry.weight_count() * self.geometry.output.pixels()
    }

    fn multiplications(&self) -> usize {
        self.method.taps() * self.geometry.input.channels * self.geometry.local.filters
    }

    fn forward(&self, step: Forward) {
        self.method.forward(step);
    }

    fn backward(&self, mut step: Backward) {
        let Geometry { local, output, .. } = self.geometry;
        let line = output.width * local.filters;
        let sums = step.memory[0].zeroed(line);
        vectorised!(for (gradient, outputs) in step.output_gradient.chunks_mut(line).zip(step.output.chunks(line)) {
            if local.rectify {
                Activation::Relu.pull_back(outputs, gradient);
            }
            sums.iter_mut().zip(gradient).for_each(|(sum, value)| *sum += *value);
        });
        if let Some(total) = step.weight_gradient.as_deref_mut() {
            let biases = &mut total[self.geometry.weight_count()..];
            sums.chunks_exact(local.filters).for_each(|sums| math::add_scaled(biases, 1.0, sums));
        }
        if let Some(input_gradient) = step.input_gradient.as_deref_mut() {
            input_gradient.fill(0.0);
        }
        self.method.backward(step);
    }
}
