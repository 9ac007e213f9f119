//! Every training option, with its default and its check, once for Rust, the command line and Python.

mod ignore;

use std::fmt;

pub use ignore::{Ignore, Nuisance};
use serde::{Deserialize, Serialize};

use crate::classic::NucleusOptions;
use crate::higher_order::HigherOrderOptions;
use crate::tables::TableOptions;
use crate::{Error, Result};

/// A kind of model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The robust picture model, or the general table model
    #[default]
    Auto,
    /// The nucleus network, with searched wiring
    Nucleus,
    /// Güler's explicit network, with shared weights under --ignore
    HigherOrder,
    /// Güler's implicit model, for tables
    Implicit,
    /// A sum of the significant main effects and interactions, for tables
    Terms,
    /// The classic convolutional network, for pictures
    Lenet,
    /// A deep belief network
    Dbn,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// How to train. `Options::default()` suits most data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Options {
    /// The kind of model
    #[cfg_attr(feature = "clap", arg(long, value_name = "KIND", value_enum, default_value_t))]
    pub model: Kind,

    /// What must not matter: auto, none, or a list of background, lighting, polarity, colour, position, size,
    /// rotation and mirror
    #[cfg_attr(feature = "clap", arg(long, value_name = "LIST", default_value_t))]
    pub ignore: Ignore,

    /// Passes over the training examples [default: chosen from the data]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub epochs: Option<usize>,

    /// The share of the examples held out for validation; 0 holds out none [default: chosen from the data]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE"))]
    pub validation: Option<f32>,

    /// The confidence from which a prediction is sure [default: chosen on the validation examples]
    #[cfg_attr(feature = "clap", arg(long, value_name = "CONFIDENCE"))]
    pub threshold: Option<f32>,

    /// The same seed gives the same model, at any number of threads
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t))]
    pub seed: u64,

    /// Threads to use [default: every core]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub threads: Option<usize>,

    #[cfg_attr(feature = "clap", command(flatten, next_help_heading = "Nucleus, LeNet and DBN"))]
    #[serde(flatten)]
    pub nucleus: NucleusOptions,

    #[cfg_attr(feature = "clap", command(flatten, next_help_heading = "Higher-order networks"))]
    #[serde(flatten)]
    pub higher_order: HigherOrderOptions,

    #[cfg_attr(feature = "clap", command(flatten, next_help_heading = "Tables"))]
    #[serde(flatten)]
    pub table: TableOptions,
}

/// More threads than this is a typing mistake, and starting them would take minutes.
const MOST_THREADS: usize = 1024;

impl Options {
    /// Fails on a value out of range, before any data is read.
    pub fn check(&self) -> Result<()> {
        require(
            self.epochs.is_none_or(|epochs| (1..=100_000_000).contains(&epochs)),
            "epochs must be from 1 to 100,000,000",
        )?;
        require(self.validation.is_none_or(|share| (0.0..=0.5).contains(&share)), "validation must be from 0 to 0.5")?;
        self.threshold.map_or(Ok(()), check_threshold)?;
        require(
            self.threads.is_none_or(|count| (1..=MOST_THREADS).contains(&count)),
            "threads must be from 1 to 1024",
        )?;
        self.nucleus.check()?;
        self.higher_order.check()?;
        self.table.check()
    }
}

pub(crate) fn check_threshold(threshold: f32) -> Result<()> {
    require((0.0..=1.0).contains(&threshold), "threshold must be from 0 to 1")
}

/// An [`Error::Options`] unless `holds`.
pub(crate) fn require(holds: bool, message: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Options(message.into())) }
}
