use std::path::PathBuf;

use nuclet::stress::{self, Curve, StressOptions, TOLERANCE};
use nuclet::{Error, PictureSource, Result};
use nuclet_io::picture::PictureFiles;
use nuclet_report::stress_page;

use crate::console::Console;
use crate::inputs::{Labelled, Trained};
use crate::outputs::Results;
use crate::text::{columns, percent, row};

const EXAMPLES: &str = "\
Examples:
  nuclet stress model.nuclet held-out/
  nuclet stress model.nuclet held-out/ --photos workshop/ --report stress.html";

/// Measure accuracy against growing background, noise, blur, contrast, clutter, shift, size and angle
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Stress {
    #[command(flatten)]
    model: Trained,

    /// A photograph, or a folder of them, to cut the backgrounds from [default: synthetic backgrounds]
    #[arg(long, value_name = "PATH")]
    photos: Option<PathBuf>,

    #[command(flatten)]
    options: StressOptions,

    #[command(flatten)]
    results: Results,

    #[command(flatten)]
    data: Labelled,
}

impl Stress {
    pub fn run(self, console: &Console) -> Result<()> {
        let (model, workers) = self.model.load()?;
        if model.table_model().is_some() {
            return Err(Error::Unsupported("stress changes pictures, but this model reads tables".into()));
        }
        self.results.check(self.data.files().chain([&*self.model.path]).chain(self.photos.as_deref()))?;
        let photos = self.photos.as_ref().map(|path| PictureFiles::find(path, console)).transpose()?;
        let photos = photos.as_ref().map(|photos| photos as &dyn PictureSource);
        let data = self.data.open(&model, &workers, console)?;
        let result = stress::stress(&model, data.pictures()?, photos, &self.options, &workers, console)?;
        let page = || Ok(stress_page(&result, &self.data.subtitle(&self.model)));
        self.results.deliver(&result, || describe(&result), page, console)
    }
}

fn describe(result: &stress::Stress) -> String {
    let line = |curve: &Curve| {
        let points = curve
            .points
            .iter()
            .map(|point| format!("{}: {:.0}", curve.trial.level_text(point.level), 100.0 * point.accuracy));
        let trained = if curve.trained_against { "yes" } else { "no" };
        row([&curve.trial.to_string(), &curve.tolerated_text(), trained, &points.collect::<Vec<_>>().join("  ")])
    };
    let heading = row(["change", "tolerated", "trained against", "level: accuracy in %"]);
    format!(
        "accuracy on {} unchanged pictures: {}; a level is tolerated while it keeps {:.0}% of that\n\n{}",
        result.examples,
        percent(result.accuracy),
        100.0 * TOLERANCE,
        columns(4, [heading].into_iter().chain(result.curves.iter().map(line)))
    )
}
