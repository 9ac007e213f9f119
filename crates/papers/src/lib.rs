//! The experiments of the two papers that nuclet implements, beside their published figures.
//!
//! Every network is trained through [`nuclet::Model::train`], so any row can be had again from `nuclet train`.

mod digits;
mod findings;
pub mod higher_order;
mod ledger;
pub mod nucleus;
mod trial;

use std::path::PathBuf;

pub use findings::{Findings, Table};

/// What every reproduction needs.
#[derive(Clone, Debug, clap::Args)]
pub struct Setup {
    /// A folder with MNIST's four IDX files, gzipped or not
    #[arg(value_name = "MNIST")]
    pub mnist: PathBuf,

    /// Where the report and the finished runs go; an interrupted run resumes from it
    #[arg(short, long, value_name = "FOLDER", default_value = "reproduction")]
    pub output: PathBuf,

    /// Few digits and short training: shows that everything runs, and proves nothing
    #[arg(long)]
    pub quick: bool,

    /// Runs of each network [default: 3 for the nucleus paper's full tables, otherwise 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=100))]
    pub seeds: Option<u64>,

    /// Threads to use [default: every core]
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=1024))]
    pub threads: Option<usize>,
}

impl Setup {
    fn describe(&self, training: &digits::Digits, seeds: u64) -> String {
        let seeds = if seeds > 1 { format!("mean and standard deviation of {seeds} seeds") } else { "one seed".into() };
        let quick = if self.quick { " A quick run, which proves nothing." } else { "" };
        format!("Trained on {} digits; {seeds}.{quick}", training.pictures.len())
    }
}
