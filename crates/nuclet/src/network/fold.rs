//! Folding normalisation into the weights beside it, so that a prediction does not depend on its batch.

use super::norm::EPSILON;
use super::{Floats, Network, Pass, Stage};

/// Per channel: the count, the sum and the sum of squares.
type Moments = Vec<[f64; 3]>;

impl Network {
    /// The network without its [`Stage::Norm`] stages, whose statistics are measured on `batches` of inputs.
    ///
    /// Panics unless each follows a local stage with no ReLU, or has no ReLU itself and precedes a nucleus.
    pub fn folded(&self, batches: impl Iterator<Item = Vec<f32>>) -> Self {
        let moments = self.measure(batches);
        let mut parts: Vec<(Stage, Vec<f32>)> = Vec::new();
        let mut pending: Option<(Vec<f32>, Vec<f32>)> = None;
        for (layer, moments) in self.layers.iter().zip(&moments) {
            let mut parameters = self.parameters[layer.parameters.clone()].to_vec();
            if let Stage::Norm { rectify } = layer.stage {
                let (gains, offsets) = affine(&parameters, moments);
                match parts.last_mut() {
                    Some((Stage::Local(local), weights)) if !local.rectify => {
                        local.rectify = rectify;
                        weights.iter_mut().zip(gains.iter().cycle()).for_each(|(weight, gain)| *weight *= gain);
                        weights.iter_mut().rev().zip(offsets.iter().rev()).for_each(|(bias, offset)| *bias += offset);
                    }
                    _ => pending = Some((gains, offsets)),
                }
                assert!(pending.is_none() || !rectify, "a rectified normalisation must follow a local stage");
                continue;
            }
            if let Some((gains, offsets)) = pending.take() {
                let Stage::Nucleus(nucleus) = &layer.stage else { panic!("a normalisation has nothing to fold into") };
                let (weights, biases) = parameters.split_at_mut(nucleus.sources() * nucleus.step());
                let rows = weights.chunks_exact_mut(nucleus.step()).take(nucleus.inputs());
                for (row, (gain, offset)) in rows.zip(gains.iter().zip(&offsets).cycle()) {
                    nuclet_kernels::math::add_scaled(biases, *offset, row);
                    row.iter_mut().for_each(|weight| *weight *= gain);
                }
            }
            parts.push((layer.stage.clone(), parameters));
        }
        assert!(pending.is_none(), "a normalisation has nothing to fold into");
        parts.iter_mut().for_each(|(_, parameters)| parameters.resize(parameters.len().next_multiple_of(16), 0.0));
        let (stages, parameters): (Vec<Stage>, Vec<Vec<f32>>) = parts.into_iter().unzip();
        Self::from_parts(self.input, stages, Floats::from(parameters.concat())).expect("folding keeps every shape")
    }

    fn measure(&self, batches: impl Iterator<Item = Vec<f32>>) -> Vec<Moments> {
        let channels =
            |layer: &super::Layer| if let Stage::Norm { .. } = layer.stage { layer.input.channels } else { 0 };
        let mut moments: Vec<Moments> = self.layers.iter().map(|layer| vec![[0.0; 3]; channels(layer)]).collect();
        let mut pass = Pass::default();
        for batch in batches {
            pass.input(self, batch.len() / self.input.size()).copy_from_slice(&batch);
            pass.forward(self);
            for (stage, moments) in moments.iter_mut().enumerate().filter(|(_, moments)| !moments.is_empty()) {
                for pixel in pass.stage_input(stage).chunks_exact(moments.len()) {
                    for ([count, sum, squares], value) in
                        moments.iter_mut().zip(pixel.iter().map(|&value| f64::from(value)))
                    {
                        (*count, *sum, *squares) = (*count + 1.0, *sum + value, *squares + value * value);
                    }
                }
            }
        }
        moments
    }
}

/// What a normalisation multiplies each channel by, and what it then adds.
fn affine(parameters: &[f32], moments: &Moments) -> (Vec<f32>, Vec<f32>) {
    let (scales, shifts) = parameters.split_at(moments.len());
    let channel = |((&[count, sum, squares], scale), shift): ((&[f64; 3], &f32), &f32)| {
        let mean = sum / count;
        let gain = scale / ((squares / count - mean * mean).max(0.0) as f32 + EPSILON).sqrt();
        (gain, shift - gain * mean as f32)
    };
    moments.iter().zip(scales).zip(shifts).map(channel).unzip()
}
