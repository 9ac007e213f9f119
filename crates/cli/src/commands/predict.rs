use std::path::PathBuf;

use nuclet::{Error, Result};
use nuclet_io::predict::{PredictOptions, write_csv};

use crate::console::Console;
use crate::inputs::Trained;

const EXAMPLES: &str = "\
Examples:
  nuclet predict model.nuclet photo.jpg
  nuclet predict model.nuclet inbox/ --probabilities > results.csv
  nuclet predict digits.nuclet meter/ --crop 120,80,400,90 --cells 5
  nuclet predict study.nuclet cohort.vcf.gz --covar pcs.eigenvec";

/// Write a CSV row for each input, with its label, the confidence, and whether the model is sure
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Predict {
    #[command(flatten)]
    model: Trained,

    /// Picture files, folders of them, arrays (NPZ, NPY, IDX, .amat), tables or genotypes (.bed, .vcf, .raw)
    #[arg(value_name = "DATA", required = true)]
    data: Vec<PathBuf>,

    #[command(flatten)]
    options: PredictOptions,
}

impl Predict {
    pub fn run(self, console: &Console) -> Result<()> {
        let (model, workers) = self.model.load()?;
        match write_csv(&model, &self.data, &self.options, std::io::stdout().lock(), &workers, console)? {
            0 => Ok(()),
            1 => Err(Error::Data("1 input could not be read".into())),
            count => Err(Error::Data(format!("{count} inputs could not be read"))),
        }
    }
}
