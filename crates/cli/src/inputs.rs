//! The arguments that several commands share.

use std::path::{Path, PathBuf};

use nuclet::{Model, Options, Result, Workers};
use nuclet_io::{Data, DataOptions, Purpose};

use crate::console::Console;
use crate::text;

/// A trained model, and how to run it.
#[derive(clap::Args)]
pub struct Trained {
    /// The model file
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,

    /// The confidence from which a prediction is sure [default: the model's own]
    #[arg(long, value_name = "CONFIDENCE")]
    threshold: Option<f32>,

    /// Threads to use [default: every core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

impl Trained {
    pub fn load(&self) -> Result<(Model, Workers)> {
        Options { threshold: self.threshold, threads: self.threads, ..Options::default() }.check()?;
        let model = Model::load(&self.path)?;
        let threshold = self.threshold.unwrap_or(model.threshold());
        Ok((model.with_threshold(threshold)?, Workers::new(self.threads)))
    }
}

/// Labelled examples to measure a model on.
#[derive(clap::Args)]
pub struct Labelled {
    /// A folder with a sub-folder for each class, picture files, an array (NPZ, NPY, IDX, .amat), a table or genotypes
    /// (.bed, .vcf, .raw)
    #[arg(value_name = "DATA", required = true)]
    pub paths: Vec<PathBuf>,

    #[command(flatten, next_help_heading = "Reading the data")]
    pub options: DataOptions,
}

impl Labelled {
    pub fn open(&self, model: &Model, workers: &Workers, console: &Console) -> Result<Data> {
        Data::open(&self.paths, &self.options, Purpose::Model(model), workers, console)
    }

    /// Names the model and the data by their last parts alone, since reports get passed on.
    pub fn subtitle(&self, model: &Trained) -> String {
        let names: Vec<_> = self.paths.iter().map(|path| text::last_part(path)).collect();
        format!("{} on {}", text::last_part(&model.path), nuclet::data::table::listed(&names))
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path).chain(self.options.files())
    }
}
