use nuclet::metrics::{self, ClassFigures, ClassScores, Evaluation, Misread};
use nuclet::{Inputs, Progress, Result};
use nuclet_report::evaluation_page;

use crate::console::{Console, Watched};
use crate::inputs::{Labelled, Trained};
use crate::outputs::Results;
use crate::text::{SHOWN, columns, percent, row};

const EXAMPLES: &str = "\
Examples:
  nuclet evaluate model.nuclet held-out/
  nuclet evaluate model.nuclet test.npz --json
  nuclet evaluate model.nuclet photos/ --labels labels.csv --report report.html
  nuclet evaluate study.nuclet cohort.bed --pheno traits.txt --covar pcs.eigenvec";

/// The most classes whose confusion matrix fits a terminal.
const MATRIX_CLASSES: usize = 16;
/// Rows in the lists of confusions and of misread inputs.
const LISTED: usize = 10;

/// Measure a model on labelled examples
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Evaluate {
    #[command(flatten)]
    model: Trained,

    #[command(flatten)]
    results: Results,

    #[command(flatten)]
    data: Labelled,
}

impl Evaluate {
    pub fn run(self, console: &Console) -> Result<()> {
        let (model, workers) = self.model.load()?;
        self.results.check(self.data.files().chain([&*self.model.path]))?;
        let data = self.data.open(&model, &workers, console)?;
        let inputs = match data.examples.inputs() {
            Inputs::Pictures(pictures) => Inputs::Pictures(&Watched::new(pictures, console)),
            table => table,
        };
        let evaluation = metrics::evaluate(&model, inputs, &data.target, &workers)?;
        if let Evaluation::Classes(scores) = &evaluation
            && !scores.unknown_classes.is_empty()
        {
            let unknown = nuclet::data::table::listed(&scores.unknown_classes);
            console
                .warn(&format!("the model does not know these classes, so their examples count as misread: {unknown}"));
        }
        let page = || evaluation_page(&model, data.examples.inputs(), &evaluation, &self.data.subtitle(&self.model));
        self.results.deliver(&evaluation, || describe(&evaluation, model.threshold()), page, console)
    }
}

fn describe(evaluation: &Evaluation, threshold: f32) -> String {
    match evaluation {
        Evaluation::Classes(scores) => {
            [headline(scores, threshold), per_class(scores), confusion(scores), coverage(scores), misread(scores)]
                .join("\n")
        }
        Evaluation::Values(scores) => format!(
            "examples  {}\nR²        {:.4}\nRMSE      {:.6}\nMAE       {:.6}",
            scores.examples, scores.r2, scores.rmse, scores.mean_absolute_error
        ),
    }
}

fn area(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.4}"))
}

fn headline(scores: &ClassScores, threshold: f32) -> String {
    let when_sure =
        scores.accuracy_when_sure.map_or(String::new(), |share| format!(", and right on {} of those", percent(share)));
    let rows = [
        row(["accuracy", &format!("{} of {} examples", percent(scores.accuracy), scores.examples)]),
        row(["balanced accuracy", &percent(scores.balanced_accuracy)]),
        row(["AUC", &area(scores.auc)]),
        row(["average precision", &area(scores.average_precision)]),
        row(["sure", &format!("of {} at a threshold of {threshold:.3}{when_sure}", percent(scores.sure))]),
    ];
    columns(2, rows)
}

fn per_class(scores: &ClassScores) -> String {
    let mut classes: Vec<&ClassFigures> = scores.classes.iter().filter(|class| class.examples > 0).collect();
    let title = if classes.len() > SHOWN { "weakest classes" } else { "class" };
    if classes.len() > SHOWN {
        classes.sort_by(|a, b| a.f1.total_cmp(&b.f1));
        classes.truncate(LISTED);
    }
    let figures = |class: &ClassFigures| {
        let (precision, recall, f1) = (percent(class.precision), percent(class.recall), percent(class.f1));
        row([&class.label, &class.examples.to_string(), &precision, &recall, &f1, &area(class.auc)])
    };
    columns(
        1,
        [row([title, "examples", "precision", "recall", "F1", "AUC"])]
            .into_iter()
            .chain(classes.into_iter().map(figures)),
    )
}

fn confusion(scores: &ClassScores) -> String {
    let label = |class: usize| scores.classes[class].label.clone();
    let count = scores.classes.len();
    if count > MATRIX_CLASSES {
        let mut cells: Vec<_> = scores.confusion.iter().filter(|cell| cell.actual != cell.predicted).collect();
        cells.sort_by_key(|cell| std::cmp::Reverse(cell.count));
        let rows = cells
            .iter()
            .take(LISTED)
            .map(|cell| vec![label(cell.actual), label(cell.predicted), cell.count.to_string()]);
        return columns(2, [row(["most confused", "read as", "times"])].into_iter().chain(rows));
    }
    let mut rows: Vec<_> = (0..count).map(|class| [vec![label(class)], vec![".".into(); count]].concat()).collect();
    scores.confusion.iter().for_each(|cell| rows[cell.actual][1 + cell.predicted] = cell.count.to_string());
    columns(
        1,
        [["actual \\ read as".into()].into_iter().chain((0..count).map(label)).collect()].into_iter().chain(rows),
    )
}

fn coverage(scores: &ClassScores) -> String {
    let reaching = |share: f64| scores.coverage.iter().find(|point| point.coverage >= share);
    let mut points: Vec<_> = [1.0, 0.98, 0.94, 0.9, 0.8, 0.5].into_iter().filter_map(reaching).collect();
    points.dedup();
    let rows = points
        .iter()
        .map(|point| vec![format!("{:.3}", point.threshold), percent(point.coverage), percent(point.accuracy)]);
    columns(0, [row(["threshold", "coverage", "accuracy"])].into_iter().chain(rows))
}

fn misread(scores: &ClassScores) -> String {
    if scores.misread.is_empty() {
        return "nothing was misread".into();
    }
    let title = format!("misread ({} of {})", scores.misread.len().min(LISTED), scores.misread.len());
    let line = |one: &Misread| row([&one.input, &one.actual, &one.predicted, &format!("{:.3}", one.confidence)]);
    columns(
        3,
        [row([&title, "actual", "read as", "confidence"])]
            .into_iter()
            .chain(scores.misread.iter().take(LISTED).map(line)),
    )
}
