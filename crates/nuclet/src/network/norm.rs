//! Batch normalisation over the examples of one pass.

use nuclet_kernels::{math, vectorised};

use super::Shape;
use super::stage::{Backward, Forward, Operation};
use crate::random::Random;

/// Added to each variance.
pub(super) const EPSILON: f32 = 1e-5;
/// Per-channel constants are repeated to about this length, so that loops are long whatever the channel count.
const SPAN: usize = 512;

#[derive(Debug)]
pub(super) struct Plan {
    pub shape: Shape,
    pub rectify: bool,
}

impl Plan {
    fn span(&self) -> usize {
        SPAN.div_ceil(self.shape.channels) * self.shape.channels
    }

    /// Fills `spans` with copies of what `value` gives for each channel.
    fn repeat(&self, spans: &mut [f32], value: impl Fn(usize) -> f32) {
        let (first, rest) = spans.split_at_mut(self.shape.channels);
        first.iter_mut().enumerate().for_each(|(channel, out)| *out = value(channel));
        rest.chunks_exact_mut(first.len()).for_each(|copy| copy.copy_from_slice(first));
    }

    fn total(&self, sums: &[f32], channel: usize) -> f32 {
        sums[channel..].iter().step_by(self.shape.channels).sum()
    }
}

impl Operation for Plan {
    fn output(&self) -> Shape {
        self.shape
    }

    fn parameter_count(&self) -> usize {
        2 * self.shape.channels
    }

    fn initialise(&self, parameters: &mut [f32], _: &mut Random) {
        parameters[..self.shape.channels].fill(1.0);
    }

    fn forward(&self, step: Forward) {
        let (span, channels) = (self.span(), self.shape.channels);
        let count = (step.examples * self.shape.pixels()) as f32;
        let [mean, inverse, gain, first, second] = step.memory.each_mut().map(|buffer| buffer.zeroed(span));
        vectorised!(for values in step.input.chunks(span) {
            for ((sum, squares), value) in first.iter_mut().zip(&mut *second).zip(values) {
                *sum += value;
                *squares += value * value;
            }
        });
        self.repeat(mean, |channel| self.total(first, channel) / count);
        let variance = |channel: usize| (self.total(second, channel) / count - mean[channel].powi(2)).max(0.0);
        self.repeat(inverse, |channel| (variance(channel) + EPSILON).sqrt().recip());
        self.repeat(gain, |channel| step.weights[channel] * inverse[channel]);
        let offset = first;
        self.repeat(offset, |channel| step.weights[channels + channel] - gain[channel] * mean[channel]);
        let floor = if self.rectify { 0.0 } else { f32::NEG_INFINITY };
        vectorised!(for (values, outputs) in step.input.chunks(span).zip(step.output.chunks_mut(span)) {
            for (((output, value), gain), offset) in outputs.iter_mut().zip(values).zip(&*gain).zip(&*offset) {
                *output = math::max(value * gain + offset, floor);
            }
        });
    }

    fn backward(&self, step: Backward) {
        let (span, channels) = (self.span(), self.shape.channels);
        let count = (step.examples * self.shape.pixels()) as f32;
        let [mean, inverse, gain, first, second] = step.memory;
        let (first, second) = (first.zeroed(span), second.zeroed(span));
        let spans = step.output_gradient.chunks_mut(span).zip(step.input.chunks(span)).zip(step.output.chunks(span));
        vectorised!(for ((gradient, values), outputs) in spans {
            if self.rectify {
                super::Activation::Relu.pull_back(outputs, gradient);
            }
            for (((sum, moment), gradient), value) in first.iter_mut().zip(&mut *second).zip(&*gradient).zip(values) {
                *sum += gradient;
                *moment += gradient * value;
            }
        });
        let of_shift: Vec<f32> = (0..channels).map(|channel| self.total(first, channel)).collect();
        let of_scale: Vec<f32> =
            (0..channels).map(|c| (self.total(second, c) - mean[c] * of_shift[c]) * inverse[c]).collect();
        if let Some(total) = step.weight_gradient {
            math::add_scaled(&mut total[..channels], 1.0, &of_scale);
            math::add_scaled(&mut total[channels..], 1.0, &of_shift);
        }
        let Some(input_gradient) = step.input_gradient else { return };
        let (slope, offset) = (first, second);
        self.repeat(slope, |c| -gain[c] * of_scale[c] * inverse[c] / count);
        self.repeat(offset, |c| -gain[c] * of_shift[c] / count - slope[c] * mean[c]);
        let spans = input_gradient.chunks_mut(span).zip(step.output_gradient.chunks(span)).zip(step.input.chunks(span));
        vectorised!(for ((outgoing, incoming), values) in spans {
            let constants = gain.iter().zip(&*slope).zip(&*offset);
            for (((out, incoming), value), ((gain, slope), offset)) in
                outgoing.iter_mut().zip(incoming).zip(values).zip(constants)
            {
                *out = gain * incoming + slope * value + offset;
            }
        });
    }
}
