//! The options of the explicit higher-order network.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::options::require;

pub(super) const MOST_ORDER: usize = 16;
/// A row of the periodic grid is one machine word.
pub(super) const MOST_GRID: usize = 64;

/// How a higher-order unit learns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Learning {
    /// Gradient descent on the squared error (Eq. 29)
    #[default]
    Gradient,
    /// The perceptron rule (Eq. 28)
    Perceptron,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct HigherOrderOptions {
    /// The most inputs in one product [default: 2, or 3 when position, size and rotation are all ignored]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub order: Option<usize>,

    /// How the weights are learned
    #[cfg_attr(feature = "clap", arg(long, value_name = "RULE", value_enum, default_value_t))]
    pub learning: Learning,

    /// Without shared weights, shrink pictures to about this many pixels a side [default: 14]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SIDE"))]
    pub grid: Option<usize>,

    /// With --ignore position, the paper's exact setting: black and white pixels on a grid that wraps around
    #[cfg_attr(feature = "clap", arg(long))]
    pub periodic: bool,
}

impl HigherOrderOptions {
    pub(crate) fn check(&self) -> Result<()> {
        require(self.order.is_none_or(|order| (1..=MOST_ORDER).contains(&order)), "order must be from 1 to 16")?;
        require(self.grid.is_none_or(|side| (1..=MOST_GRID).contains(&side)), "grid must be from 1 to 64")
    }
}
