use std::path::PathBuf;

use nuclet::model::FileKind;
use nuclet::{Model, Result};

use crate::console::Console;
use crate::outputs::{self, Replacing};

const EXAMPLES: &str = "\
Examples:
  nuclet export model.nuclet -o model.onnx

The graph takes one float32 batch: pictures as (batch, channel, height, width) from 0 to 1, or a table's rows.
Its output is the probabilities. Its metadata holds the class names as `labels`, and the `threshold` of being sure.";

/// Write a model as an ONNX graph, with its preparation inside
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Export {
    /// The model file
    #[arg(value_name = "MODEL")]
    model: PathBuf,

    /// The ONNX file to write
    #[arg(short, long, value_name = "FILE.onnx")]
    output: PathBuf,

    #[command(flatten)]
    replacing: Replacing,
}

impl Export {
    pub fn run(self, console: &Console) -> Result<()> {
        let model = Model::load(&self.model)?;
        self.replacing.check(&self.output, FileKind::Onnx, [&*self.model])?;
        outputs::write(&self.output, &model.to_onnx()?)?;
        console.say(&format!("wrote {}", self.output.display()));
        Ok(())
    }
}
