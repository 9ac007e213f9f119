use std::path::{Path, PathBuf};
use std::time::Instant;

use nuclet::data::Rendering;
use nuclet::model::FileKind;
use nuclet::run::Run;
use nuclet::tables::PairScan;
use nuclet::{Error, Model, Options, Progress, Result, Target, Workers};
use nuclet_io::data::TrainingData;
use nuclet_io::font::draw_fonts;
use nuclet_io::picture::{encode_png, preview};
use nuclet_io::{Data, DataOptions, Purpose};

use crate::console::Console;
use crate::outputs::Replacing;
use crate::{outputs, text};

const EXAMPLES: &str = "\
Examples:
  nuclet train pictures/ -o model.nuclet                       a sub-folder for each class
  nuclet train photos/ --labels labels.csv -o model.nuclet     a CSV of path and label
  nuclet train parts/ --ignore auto,rotation -o model.nuclet   objects at any angle
  nuclet train --font /usr/share/fonts --text 0123456789 -o digits.nuclet
  nuclet train misread/ --from digits.nuclet -o better.nuclet
  nuclet train study.csv --target outcome --model terms -o terms.nuclet
  nuclet train study.bed --pheno traits.txt --covar pcs.eigenvec --model terms -o terms.nuclet";

/// Train a model on pictures, fonts or a table
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Train {
    /// A folder with a sub-folder for each class, picture files, an array (NPZ, NPY, IDX, .amat), a table or genotypes
    /// (.bed, .vcf, .raw)
    #[arg(value_name = "DATA", required_unless_present = "font")]
    data: Vec<PathBuf>,

    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    #[command(flatten)]
    replacing: Replacing,

    /// Font files, or folders of them, to draw --text in; with or without DATA
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "text", conflicts_with_all = ["pheno", "covar"])]
    font: Vec<PathBuf>,

    /// The characters to learn from the fonts, each a class
    #[arg(long, value_name = "CHARACTERS", requires = "font", allow_hyphen_values = true)]
    text: Option<String>,

    /// Train this picture model further on a few pictures, in seconds and without forgetting the rest
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["model", "ignore"])]
    from: Option<PathBuf>,

    /// Every part of the scan of a table's pairs, from nuclet scan with the same data and options
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "from")]
    scans: Vec<PathBuf>,

    /// Write a PNG of some pictures of each class as they were read, before training starts
    #[arg(long, value_name = "FILE.png")]
    preview: Option<PathBuf>,

    #[command(flatten)]
    options: Options,

    #[command(flatten, next_help_heading = "Reading the data")]
    reading: DataOptions,

    #[command(flatten)]
    training: TrainingData,
}

impl Train {
    pub fn run(self, console: &Console) -> Result<()> {
        self.options.check()?;
        self.replacing.check(&self.output, FileKind::Model, self.files())?;
        if let Some(preview) = &self.preview {
            self.replacing.check(preview, FileKind::Png, self.files())?;
            if outputs::is_same(preview, &self.output) {
                return Err(Error::Options("--preview and --output are the same file".into()));
            }
        }
        console.catch_interrupts();

        let started = Instant::now();
        let earlier = self.from.as_ref().map(Model::load).transpose()?;
        let scans = self.scans.iter().map(PairScan::load).collect::<Result<Vec<_>>>()?;
        let data =
            self.open(earlier.as_ref().map_or(Purpose::Training(self.options.model), Purpose::Model), console)?;
        console.say(&match &data.target {
            Target::Classes(labels) => {
                format!("{} examples in {}", labels.len(), text::classes(labels.names(), &labels.counts()))
            }
            Target::Values(values) => format!("{} examples of a continuous target", values.len()),
        });
        if let Some(path) = &self.preview {
            let (pictures, labels) = data.pictures()?;
            let run = Run { seed: self.options.seed, workers: &Workers::new(self.options.threads), progress: console };
            let rendering =
                earlier.as_ref().map_or_else(|| Rendering::of(pictures, run), |model| Ok(model.rendering()))?;
            outputs::write(path, &encode_png(&preview(&rendering.applied_to(pictures), labels)?))?;
            console.say(&format!("wrote {}", path.display()));
        }
        let model = match &earlier {
            Some(earlier) => earlier.train_further(data.dataset(), &self.options, console)?,
            None => Model::train_with_scans(data.dataset(), &self.options, &scans, console)?,
        };
        if console.cancelled() {
            return Err(Error::Cancelled);
        }
        outputs::write(&self.output, &model.to_bytes())?;
        console.clear();
        let seconds = started.elapsed().as_secs_f64();
        outputs::print(&format!(
            "{}wrote {} in {seconds:.1} s",
            text::summary(model.summary(), model.labels()),
            self.output.display()
        ))
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        let paths = self.data.iter().chain(&self.font).chain(&self.from).chain(&self.scans).map(PathBuf::as_path);
        paths.chain(self.reading.files()).chain(self.training.groups.iter().map(Path::new))
    }

    fn open(&self, purpose: Purpose, console: &Console) -> Result<Data> {
        let mut parts = Vec::new();
        if let Some(text) = &self.text {
            parts.push(draw_fonts(&self.font, text, console)?);
        }
        if !self.data.is_empty() {
            let options = DataOptions { training: self.training.clone(), ..self.reading.clone() };
            parts.push(Data::open(&self.data, &options, purpose, &Workers::new(self.options.threads), console)?);
        }
        Data::join(parts)
    }
}
