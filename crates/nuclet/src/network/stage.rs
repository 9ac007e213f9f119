//! The kinds of stage, and what each must be able to do.

use std::fmt;
use std::sync::Arc;

use nuclet_kernels::Buffer;
use serde::{Deserialize, Serialize};

use super::derived::Derived;
use super::{Activation, Local, Nucleus, Polar, Pool, activation, bounded, norm, product};
use crate::random::Random;

/// The extent of one example's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

impl Shape {
    /// Values with no spatial order.
    pub fn flat(channels: usize) -> Self {
        Self { height: 1, width: 1, channels }
    }

    pub fn pixels(self) -> usize {
        self.height * self.width
    }

    pub fn size(self) -> usize {
        self.pixels() * self.channels
    }

    pub(crate) fn checked(self) -> Option<Self> {
        bounded(&[self.height, self.width, self.channels]).map(|_| self)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}x{}x{}", self.width, self.height, self.channels)
    }
}

/// One step of a network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    /// First-order units with shared weights: a convolution.
    Local(Local),
    /// Second-order units: the first half of the channels times the second, as p / sqrt(|p| + 0.1).
    Product,
    /// Each channel is brought to mean 0 and variance 1 over the examples of a pass, scaled, shifted and, if
    /// `rectify`, made non-negative. Its parameters are the scales, then the shifts. It serves training only:
    /// [`Network::folded`](super::Network::folded) removes it.
    Norm {
        rectify: bool,
    },
    Activate(Activation),
    /// Over squares of 2x2, without overlap.
    Pool(Pool),
    Polar(Polar),
    Nucleus(Nucleus),
}

impl Stage {
    /// `None` if the stage does not fit the input.
    pub(super) fn plan(&self, input: Shape) -> Option<Arc<dyn Operation>> {
        Some(match self {
            Self::Local(local) => Arc::new(local.plan(input)?),
            Self::Product => Arc::new(product::Plan::new(input)?),
            &Self::Norm { rectify } => Arc::new(norm::Plan { shape: input, rectify }),
            &Self::Activate(activation) => Arc::new(activation::Plan { shape: input, activation }),
            Self::Pool(pool) => Arc::new(pool.plan(input)?),
            Self::Polar(polar) => Arc::new(polar.plan(input)?),
            Self::Nucleus(nucleus) => Arc::new(nucleus.plan(input)?),
        })
    }
}

/// A stage's parameters, followed by at least a vector of other values.
pub(super) type Weights<'a> = &'a [f32];

/// Memory that a stage keeps from its forward pass to its backward pass, and reuses between passes.
pub(super) type Memory = [Buffer; 5];

pub(super) struct Forward<'a> {
    pub examples: usize,
    /// Whether the weights will serve many passes, as in prediction, and are worth rearranging for a small gain.
    pub settled: bool,
    pub weights: Weights<'a>,
    pub derived: &'a Derived,
    pub input: &'a [f32],
    pub output: &'a mut [f32],
    pub memory: &'a mut Memory,
}

pub(super) struct Backward<'a> {
    pub examples: usize,
    pub weights: Weights<'a>,
    pub derived: &'a Derived,
    pub input: &'a [f32],
    pub output: &'a [f32],
    pub memory: &'a mut Memory,
    /// The stage may overwrite it.
    pub output_gradient: &'a mut Buffer,
    /// Added to.
    pub weight_gradient: Option<&'a mut [f32]>,
    /// Overwritten.
    pub input_gradient: Option<&'a mut Buffer>,
}

/// A stage that knows its input's shape.
pub(super) trait Operation: fmt::Debug + Send + Sync {
    fn output(&self) -> Shape;

    fn forward(&self, step: Forward);

    fn backward(&self, step: Backward);

    fn parameter_count(&self) -> usize {
        0
    }

    fn initialise(&self, _parameters: &mut [f32], _random: &mut Random) {}

    fn mark_free(&self, free: &mut [bool]) {
        free.fill(true);
    }

    /// Multiply-adds for one example, by the stage's definition.
    fn work(&self) -> usize {
        0
    }

    /// Those that its matrix products really do.
    fn multiplications(&self) -> usize {
        self.work()
    }
}
