//! The options of the nucleus, the deep belief network and LeNet.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::options::require;
use crate::wiring::Method;

/// How weights are learned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// Back-propagation
    #[default]
    Backprop,
    /// The paper's error-driven probability model
    Energy,
}

const LAMBDA: f32 = 1.0;
const NUCLEI: usize = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct NucleusOptions {
    /// Neurons of a nucleus, before unused ones are dropped; a DBN's layers have 2.5 and 1.5 times as many
    /// [default: 200, or fewer for little data]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub neurons: Option<usize>,

    /// The weight of the density penalty in the wiring's objective
    #[cfg_attr(feature = "clap", arg(long, value_name = "WEIGHT", default_value_t = LAMBDA))]
    pub lambda: f32,

    /// How the wiring is searched
    #[cfg_attr(feature = "clap", arg(long, value_name = "METHOD", value_enum, default_value_t))]
    pub search: Method,

    /// The length of that search; more steps leave fewer connections [default: 30, or 300 generations of the swarm]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub search_steps: Option<usize>,

    /// Nuclei to stack, each wired to the neurons of the one below
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = NUCLEI))]
    pub nuclei: usize,

    /// How the weights are learned
    #[cfg_attr(feature = "clap", arg(long, value_name = "RULE", value_enum, default_value_t))]
    pub rule: Rule,

    /// As in the paper: raw pixels, saturating units, average pooling and the squared error
    #[cfg_attr(feature = "clap", arg(long))]
    pub classic: bool,
}

impl Default for NucleusOptions {
    fn default() -> Self {
        let (search, rule) = Default::default();
        Self { neurons: None, lambda: LAMBDA, search, search_steps: None, nuclei: NUCLEI, rule, classic: false }
    }
}

impl NucleusOptions {
    pub(crate) fn check(&self) -> Result<()> {
        require(self.neurons.is_none_or(|count| (1..=4000).contains(&count)), "neurons must be from 1 to 4,000")?;
        require((0.0..=1e9).contains(&self.lambda), "lambda must be from 0 to 1e9")?;
        let steps = self.search_steps.is_none_or(|steps| (1..=1_000_000).contains(&steps));
        require(steps, "search steps must be from 1 to 1,000,000")?;
        require((1..=8).contains(&self.nuclei), "nuclei must be from 1 to 8")
    }
}
