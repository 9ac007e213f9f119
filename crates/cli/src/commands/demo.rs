use std::path::PathBuf;

use nuclet::metrics::{self, Evaluation};
use nuclet::model::FileKind;
use nuclet::random::Draw;
use nuclet::run::Run;
use nuclet::stress::{self, StressOptions, Stressor, Trial};
use nuclet::{Error, Inputs, Labels, Model, Options, Picture, PictureSource, Result, Target, Workers};
use nuclet_io::font::{BuiltIn, draw_built_in_fonts};
use nuclet_io::picture::{Tile, contact_sheet, encode_png};
use nuclet_report::{evaluation_sections, joined, page, stress_section, training_section};

use crate::console::Console;
use crate::outputs::Replacing;
use crate::{outputs, text};

const EXAMPLES: &str = "\
Examples:
  nuclet demo
  nuclet demo -o trial/ --text ABCDEF";

const TEST_PICTURES: usize = 1200;
const SHOWN: usize = 48;
const RIGHT: [u8; 3] = [19, 128, 75];
const WRONG: [u8; 3] = [209, 52, 47];

/// Train on clean characters from built-in fonts, and test on backgrounds that the model has never seen
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Demo {
    /// The folder for the model, the picture of the results and the report
    #[arg(short, long, value_name = "FOLDER", default_value = "nuclet-demo")]
    output: PathBuf,

    #[command(flatten)]
    replacing: Replacing,

    /// The characters to learn
    #[arg(long, value_name = "CHARACTERS", default_value = "0123456789", allow_hyphen_values = true)]
    text: String,

    /// Passes over the training pictures [default: chosen from the data]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,

    /// Threads to use [default: every core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

impl Demo {
    pub fn run(self, console: &Console) -> Result<()> {
        let options = Options { epochs: self.epochs, threads: self.threads, ..Options::default() };
        options.check()?;
        let clean = draw_built_in_fonts(BuiltIn::Training, &self.text, console)?;
        let unseen = draw_built_in_fonts(BuiltIn::Testing, &self.text, console)?;
        std::fs::create_dir_all(&self.output).map_err(Error::io(&self.output))?;
        let paths = ["demo.nuclet", "demo-results.png", "demo-report.html", "demo-example.png"]
            .map(|name| self.output.join(name));
        let kinds = [FileKind::Model, FileKind::Png, FileKind::Report, FileKind::Png];
        paths.iter().zip(kinds).try_for_each(|(path, kind)| self.replacing.check(path, kind, []))?;
        console.catch_interrupts();

        console.say(&format!("training on {} clean pictures, drawn from built-in fonts", clean.target.len()));
        let model = Model::train(clean.dataset(), &options, console)?;
        let workers = Workers::new(self.threads);
        let (scenes, target) =
            scenes(unseen.pictures()?, Run { seed: options.seed + 1, workers: &workers, progress: console })?;
        let evaluation = metrics::evaluate(&model, Inputs::Pictures(&scenes), &target, &workers)?;
        let (Evaluation::Classes(scores), Target::Classes(labels)) = (&evaluation, &target) else {
            unreachable!("characters are classes");
        };

        let (probabilities, _) = model.predict_readable(&scenes, &workers)?;
        let tile = |(index, verdict): (usize, nuclet::model::Verdict)| {
            let label = &model.labels()[verdict.class];
            let caption = format!("{label}{}", if verdict.sure { "" } else { " ?" });
            Tile::new(&scenes[index], &caption, if label == labels.name_of(index) { RIGHT } else { WRONG })
        };
        let sheet = contact_sheet(&probabilities.verdicts().enumerate().take(SHOWN).map(tile).collect::<Vec<_>>());
        let stress = stress::stress(&model, unseen.pictures()?, None, &StressOptions::default(), &workers, console)?;
        let evaluated = evaluation_sections(&model, Inputs::Pictures(&scenes), &evaluation)?;
        let body = joined([evaluated, stress_section(&stress), training_section(&model)]);
        let subtitle = format!(
            "Trained on {} clean pictures; tested on other faces over synthetic backgrounds.",
            clean.target.len()
        );

        let contents =
            [model.to_bytes(), encode_png(&sheet), page("Demo", &subtitle, body).into_bytes(), encode_png(&scenes[0])];
        paths.iter().zip(contents).try_for_each(|(path, bytes)| outputs::write(path, &bytes))?;
        console.clear();
        let [model, sheet, report, example] = paths.each_ref().map(|path| path.display());
        outputs::print(&format!(
            "accuracy on {} pictures of other faces over synthetic backgrounds: {}\n\n\
             model    {model}\nresults  {sheet}\nreport   {report}\n\nNext: nuclet predict {model} {example}",
            scores.examples,
            text::percent(scores.accuracy),
        ))
    }
}

/// Characters drawn at random, each turned a little, on a background, and sometimes dark on light.
fn scenes((pictures, labels): (&dyn PictureSource, &Labels), run: Run) -> Result<(Vec<Picture<'static>>, Target)> {
    let stressor = Stressor::new(None, run)?;
    let scene = |index: usize| {
        let random = &mut run.stream("demo", index as u64);
        let source = random.below(pictures.len());
        let mut picture = pictures.get(source)?.into_owned();
        for (trial, low, high) in [
            (Trial::Angle, 0.0, 10.0),
            (Trial::Shift, 0.0, 0.06),
            (Trial::Background, 0.6, 1.0),
            (Trial::Noise, 0.0, 0.08),
        ] {
            picture = stressor.apply(&picture, trial, random.uniform(low, high).into(), random);
        }
        if random.chance(0.5) {
            let inverted: Vec<u8> = picture.to_bytes().iter().map(|byte| !byte).collect();
            picture = Picture::new(picture.width(), picture.height(), picture.channels(), inverted)?;
        }
        Ok((picture, source))
    };
    let (scenes, sources): (_, Vec<usize>) =
        run.workers.map(TEST_PICTURES, scene).into_iter().collect::<Result<_>>()?;
    Ok((scenes, Target::Classes(labels.select(&sources))))
}
