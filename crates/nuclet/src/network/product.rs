//! Second-order local units: Güler's Eq. 11 with each unit's weights factorised to rank one.
//!
//! A product of two filters does not change when the picture's polarity does. Its square root brings it back to the
//! scale of the picture's contrast.

use nuclet_kernels::{math, vectorised};

use super::Shape;
use super::stage::{Backward, Forward, Operation};

/// Keeps the root's slope finite at zero.
pub(crate) const SOFTENING: f32 = 0.1;
const LANES: usize = 8;

#[derive(Debug)]
pub(super) struct Plan {
    output: Shape,
}

impl Plan {
    /// The units come in whole vectors.
    pub fn new(input: Shape) -> Option<Self> {
        input
            .channels
            .is_multiple_of(2 * LANES)
            .then_some(Self { output: Shape { channels: input.channels / 2, ..input } })
    }
}

impl Operation for Plan {
    fn output(&self) -> Shape {
        self.output
    }

    fn forward(&self, step: Forward) {
        let vectors = self.output.channels / LANES;
        let inputs = step.input.as_chunks::<LANES>().0.chunks_exact(2 * vectors);
        vectorised!({
            let outputs = step.output.as_chunks_mut::<LANES>().0.chunks_exact_mut(vectors);
            for (factors, products) in inputs.zip(outputs) {
                for (vector, products) in products.iter_mut().enumerate() {
                    let (a, b) = (factors[vector], factors[vectors + vector]);
                    *products = std::array::from_fn(|lane| a[lane] * b[lane]);
                }
            }
            step.output.iter_mut().for_each(|product| *product *= math::inverse_root(product.abs() + SOFTENING));
        });
    }

    fn backward(&self, step: Backward) {
        let Some(input_gradient) = step.input_gradient else { return };
        let vectors = self.output.channels / LANES;
        let inputs = step.input.as_chunks::<LANES>().0.chunks_exact(2 * vectors);
        let outgoing = input_gradient.as_chunks_mut::<LANES>().0.chunks_exact_mut(2 * vectors);
        let incoming = step.output_gradient.as_chunks::<LANES>().0.chunks_exact(vectors);
        vectorised!({
            for ((factors, outgoing), incoming) in inputs.zip(outgoing).zip(incoming) {
                for (vector, &incoming) in incoming.iter().enumerate() {
                    let (a, b) = (factors[vector], factors[vectors + vector]);
                    let mut slope = incoming;
                    for lane in 0..LANES {
                        let inverse = math::inverse_root((a[lane] * b[lane]).abs() + SOFTENING);
                        slope[lane] *= inverse * (0.5 + 0.5 * SOFTENING * inverse * inverse);
                    }
                    outgoing[vector] = std::array::from_fn(|lane| slope[lane] * b[lane]);
                    outgoing[vectors + vector] = std::array::from_fn(|lane| slope[lane] * a[lane]);
                }
            }
        });
    }
}
