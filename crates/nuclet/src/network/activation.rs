//! Activation functions, alone as a stage or inside a nucleus.

use nuclet_kernels::{math, vectorised};
use serde::{Deserialize, Serialize};

use super::Shape;
use super::stage::{Backward, Forward, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activation {
    Relu,
    Logistic,
    Tanh,
}

impl Activation {
    /// In place.
    #[inline(always)]
    pub fn apply(self, values: &mut [f32]) {
        match self {
            Self::Relu => values.iter_mut().for_each(|value| *value = math::max(*value, 0.0)),
            Self::Logistic => values.iter_mut().for_each(|value| *value = math::logistic(*value)),
            Self::Tanh => values.iter_mut().for_each(|value| *value = math::tanh(*value)),
        }
    }

    /// Multiplies `gradient` by the slope where the function gave `outputs`.
    #[inline(always)]
    pub fn pull_back(self, outputs: &[f32], gradient: &mut [f32]) {
        let pairs = gradient.iter_mut().zip(outputs);
        match self {
            Self::Relu => pairs.for_each(|(gradient, &y)| *gradient = if y > 0.0 { *gradient } else { 0.0 }),
            Self::Logistic => pairs.for_each(|(gradient, y)| *gradient *= y * (1.0 - y)),
            Self::Tanh => pairs.for_each(|(gradient, y)| *gradient *= 1.0 - y * y),
        }
    }
}

#[derive(Debug)]
pub(super) struct Plan {
    pub shape: Shape,
    pub activation: Activation,
}

impl Operation for Plan {
    fn output(&self) -> Shape {
        self.shape
    }

    fn forward(&self, step: Forward) {
        step.output.copy_from_slice(step.input);
        vectorised!(self.activation.apply(step.output));
    }

    fn backward(&self, step: Backward) {
        if let Some(gradient) = step.input_gradient {
            gradient.copy_from_slice(step.output_gradient);
            vectorised!(self.activation.pull_back(step.output, gradient));
        }
    }
}
