use std::path::PathBuf;

use nuclet::model::Explanation;
use nuclet::{Model, PictureSource, Result};
use nuclet_io::ArrayOptions;
use nuclet_io::data::open_pictures;
use nuclet_report::explanation_page;

use crate::console::Console;
use crate::outputs::Results;
use crate::text;

const EXAMPLES: &str = "\
Examples:
  nuclet explain terms.nuclet --json
  nuclet explain nucleus.nuclet --report wiring.html
  nuclet explain model.nuclet puzzling.jpg --report why.html";

/// Show what a model has learned: its choices, its terms or its wiring, and which pixels decide
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Explain {
    /// The model file
    #[arg(value_name = "MODEL")]
    model: PathBuf,

    /// Pictures, folders or arrays, to show in the report as the model sees them
    #[arg(value_name = "DATA", requires = "report")]
    data: Vec<PathBuf>,

    #[command(flatten)]
    results: Results,

    #[command(flatten)]
    array: ArrayOptions,
}

impl Explain {
    pub fn run(self, console: &Console) -> Result<()> {
        let model = Model::load(&self.model)?;
        self.results.check(self.data.iter().chain([&self.model]).map(PathBuf::as_path))?;
        let pictures = open_pictures(&self.data, &self.array, console)?;
        let pictures = Some(&pictures as &dyn PictureSource).filter(|pictures| !pictures.is_empty());
        let explanation = model.explain();
        let page = || explanation_page(&model, pictures, &text::last_part(&self.model));
        self.results.deliver(&explanation, || describe(&explanation), page, console)
    }
}

fn describe(explanation: &Explanation) -> String {
    let Explanation { kind, labels, threshold, summary, .. } = explanation;
    let mut text = format!("model: {kind}, trained on {} examples\n", summary.examples);
    if !labels.is_empty() {
        text +=
            &format!("{}\nsure from a confidence of {threshold:.3}\n", text::classes(labels, &summary.class_counts));
    }
    text += &text::summary(summary, labels);
    text.extend(explanation.terms.iter().map(ToString::to_string));
    text.extend(explanation.nucleus.iter().map(ToString::to_string));
    text
}
