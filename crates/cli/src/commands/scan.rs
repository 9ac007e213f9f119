use std::path::{Path, PathBuf};

use nuclet::model::FileKind;
use nuclet::tables::PairScan;
use nuclet::{Options, Result, Workers};
use nuclet_io::data::TrainingData;
use nuclet_io::{Data, DataOptions, Purpose};

use crate::console::Console;
use crate::outputs::{self, Replacing};

const EXAMPLES: &str = "\
Examples:
  nuclet scan study.bed --model terms --part 1 --parts 2 -o 1.scan
  nuclet scan study.bed --model terms --part 2 --parts 2 -o 2.scan
  nuclet train study.bed --model terms --scans 1.scan 2.scan -o study.nuclet

Give every command the same data and options. The model is then the one that train writes without --scans.";

/// Scan one part of a table's pairs of columns, so that several machines can share the work of train
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Scan {
    /// A table, or genotypes (.bed, .vcf, .raw)
    #[arg(value_name = "DATA")]
    data: PathBuf,

    /// The part to scan, from 1
    #[arg(long, value_name = "N")]
    part: usize,

    /// The number of parts
    #[arg(long, value_name = "N")]
    parts: usize,

    /// The file to write, for train --scans
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    replacing: Replacing,

    #[command(flatten)]
    options: Options,

    #[command(flatten, next_help_heading = "Reading the data")]
    reading: DataOptions,

    #[command(flatten)]
    training: TrainingData,
}

impl Scan {
    pub fn run(self, console: &Console) -> Result<()> {
        let Self { data, part, parts, output, replacing, options, reading, training } = self;
        options.check()?;
        let inputs = reading.files().chain([&*data]).chain(training.groups.iter().map(Path::new));
        replacing.check(&output, FileKind::Scan, inputs)?;
        console.catch_interrupts();

        let (reading, workers) = (DataOptions { training, ..reading }, Workers::new(options.threads));
        let data = Data::open(&[data], &reading, Purpose::Training(options.model), &workers, console)?;
        let scan = PairScan::new(data.dataset(), &options, part, parts, console)?;
        outputs::write(&output, scan.to_json().as_bytes())?;
        console.say(&format!("wrote {}", output.display()));
        Ok(())
    }
}
