//! The report of an evaluation.

use maud::{Html, html};
use nuclet::metrics::{ClassFigures, ClassScores, Evaluation, Misread, Ranking, ValueScores};
use nuclet::{Inputs, Model, PictureSource, Result};

use crate::images::inspected;
use crate::{Axis, Chart, Mark, figures, heat_map, page, percent, section, table};

/// The most classes whose confusion matrix is written out in numbers.
const MATRIX_CLASSES: usize = 24;
/// The most pixels along a side of a larger matrix; beyond that, neighbouring classes share one.
const MAP_SIDE: usize = 200;
const MISREAD_PICTURES: usize = 24;
const RIGHT_PICTURES: usize = 8;
const LISTED: usize = 100;
/// Classes whose own curves are drawn beside the mean.
const WEAKEST: usize = 3;

/// A page on `evaluation`, which must have been made with this model on these inputs.
pub fn evaluation_page(model: &Model, inputs: Inputs, evaluation: &Evaluation, subtitle: &str) -> Result<String> {
    Ok(page("Evaluation", subtitle, evaluation_sections(model, inputs, evaluation)?))
}

/// The body of [`evaluation_page`], to join with other sections.
pub fn evaluation_sections(model: &Model, inputs: Inputs, evaluation: &Evaluation) -> Result<Html> {
    let scores = match evaluation {
        Evaluation::Classes(scores) => scores,
        Evaluation::Values(scores) => return Ok(regression(scores)),
    };
    Ok(html! {
        (figures(&[
            ("Accuracy", format!("{:.2}%", 100.0 * scores.accuracy)),
            ("Examples", scores.examples.to_string()),
            ("Sure of", percent(scores.sure)),
            ("Right when sure", scores.accuracy_when_sure.map_or("–".into(), |share| format!("{:.2}%", 100.0 * share))),
            ("AUC", area(scores.auc)),
            ("Average precision", area(scores.average_precision)),
        ]))
        @if !scores.unknown_classes.is_empty() {
            (section("Unknown classes", "The model was not trained on these, so their examples count as misread.",
                html! { (nuclet::data::table::listed(&scores.unknown_classes)) }))
        }
        @match inputs {
            Inputs::Pictures(pictures) => (galleries(model, pictures, scores)?),
            Inputs::Table(_) => (misread_rows(&scores.misread)),
        }
        (curves(scores, model.threshold()))
        (confusion(scores))
        (per_class(scores))
    })
}

fn area(value: Option<f64>) -> String {
    value.map_or("–".into(), |value| format!("{value:.4}"))
}

fn regression(scores: &ValueScores) -> Html {
    let values = || scores.sample.iter().flat_map(|&(actual, predicted)| [actual, predicted]);
    let chart = Chart::new(Axis::around("actual", values()), Axis::around("predicted", values()))
        .with("examples", Mark::Dots, scores.sample.iter().copied())
        .with(
            "exactly right",
            Mark::Dashes,
            values().reduce(f64::min).into_iter().chain(values().reduce(f64::max)).map(|at| (at, at)),
        );
    html! {
        (figures(&[
            ("R²", format!("{:.4}", scores.r2)),
            ("RMSE", format!("{:.4}", scores.rmse)),
            ("Mean absolute error", format!("{:.4}", scores.mean_absolute_error)),
            ("Examples", scores.examples.to_string()),
        ]))
        (section("Predicted against actual", &format!("{} evenly spaced examples.", scores.sample.len()), chart.render()))
    }
}

fn galleries(model: &Model, pictures: &dyn PictureSource, scores: &ClassScores) -> Result<Html> {
    let wrong = |one: &Misread| {
        let sure = if one.sure { "sure" } else { "not sure" };
        let caption = html! { b { (one.actual) } " read as " b.bad { (one.predicted) } " · " (percent(one.confidence.into())) ", " (sure) };
        inspected(model, pictures, one.index, caption)
    };
    let misread: std::collections::HashSet<usize> = scores.misread.iter().map(|one| one.index).collect();
    let right: Vec<usize> = (0..scores.examples).filter(|index| !misread.contains(index)).collect();
    let shown = right.iter().step_by(right.len().div_ceil(RIGHT_PICTURES).max(1));
    let guide = format!("{} of {}, the most confident first.", misread.len().min(MISREAD_PICTURES), misread.len());
    Ok(html! {
        @if !right.is_empty() {
            (section("Read correctly", crate::explanation::INSPECTION_GUIDE, crate::explanation::gallery(model, pictures, shown.copied())?))
        }
        @if !misread.is_empty() {
            (section("Misread", &guide, html! { div.gallery { @for one in scores.misread.iter().take(MISREAD_PICTURES) { (wrong(one)?) } } }))
        }
    })
}

fn misread_rows(misread: &[Misread]) -> Html {
    let row = |one: &Misread| {
        vec![one.input.clone(), one.actual.clone(), one.predicted.clone(), percent(one.confidence.into())]
    };
    let guide = format!("{} of {}, the most confident first.", misread.len().min(LISTED), misread.len());
    let rows = table(&["Row", "Actual", "Read as", "Confidence"], misread.iter().take(LISTED).map(row));
    html! { @if !misread.is_empty() { (section("Misread", &guide, rows)) } }
}

fn curves(scores: &ClassScores, threshold: f32) -> Html {
    let share = |title, low| Axis::new(title, low, 1.0).in_percent();
    let lowest = scores.coverage.iter().map(|point| point.accuracy).fold(0.99, f64::min);
    let coverage = Chart::new(
        share("share of the examples kept", 0.0),
        share("accuracy", (lowest - 0.1 * (1.0 - lowest)).max(0.0)),
    )
    .with("every threshold", Mark::Line, scores.coverage.iter().map(|point| (point.coverage, point.accuracy)))
    .with(
        &format!("sure, from {threshold:.3}"),
        Mark::Dots,
        scores.accuracy_when_sure.map(|accuracy| (scores.sure, accuracy)),
    );

    let mut weakest: Vec<(&str, &Ranking)> =
        scores.classes.iter().filter_map(|class| Some((&*class.label, class.ranking.as_ref()?))).collect();
    weakest.sort_by(|a, b| a.1.average_precision.total_cmp(&b.1.average_precision));
    let ranked = |mean: &Ranking, x, y, curve: fn(&Ranking) -> Vec<(f64, f64)>| {
        let chart = Chart::new(share(x, 0.0), share(y, 0.0)).with("mean of the classes", Mark::Line, curve(mean));
        let add = |chart: Chart, &(label, own): &(&str, &Ranking)| chart.with(label, Mark::Dashes, curve(own));
        weakest.iter().take(WEAKEST).fold(chart, add).render()
    };
    let guide = "A higher threshold keeps fewer examples and gets more of them right. ROC and precision-recall set each \
                 class against the rest; the weakest classes are dashed.";
    section(
        "Curves",
        guide,
        html! { div.grid {
            figure { h3 { "Accuracy against coverage" } (coverage.render()) }
            @if let Some(mean) = &scores.ranking {
                figure { h3 { "ROC" } (ranked(mean, "false positive rate", "true positive rate", |ranking| [&[(0.0, 0.0)], &ranking.roc[..]].concat())) }
                figure { h3 { "Precision against recall" } (ranked(mean, "recall", "precision", |ranking| ranking.precision_recall.clone())) }
            }
        } },
    )
}

fn confusion(scores: &ClassScores) -> Html {
    let label = |class: usize| scores.classes[class].label.clone();
    let mut mistakes: Vec<_> = scores.confusion.iter().filter(|cell| cell.actual != cell.predicted).collect();
    mistakes.sort_by_key(|cell| std::cmp::Reverse(cell.count));
    let rows = mistakes
        .iter()
        .take(12)
        .map(|cell| vec![format!("{} → {}", label(cell.actual), label(cell.predicted)), cell.count.to_string()]);
    let guide = "Each row is an actual class and each column what it was read as. Blue is right and red is wrong.";
    section(
        "Confusion matrix",
        guide,
        html! { div.pair {
            div { @if scores.classes.len() <= MATRIX_CLASSES { (matrix(scores)) } @else { (matrix_map(scores)) } }
            @if !mistakes.is_empty() { (table(&["Most frequent mistakes", "Times"], rows)) }
        } },
    )
}

fn matrix(scores: &ClassScores) -> Html {
    let cell = |actual: usize, predicted: usize| {
        let found = scores.confusion.iter().find(|cell| (cell.actual, cell.predicted) == (actual, predicted));
        let Some(found) = found else { return html! { td { small { "·" } } } };
        let colour = if actual == predicted { "59,118,240" } else { "224,68,62" };
        // The root keeps rare mistakes visible.
        let strength = 0.65 * (found.count as f64 / scores.classes[actual].examples as f64).sqrt();
        html! { td style=(format!("background:rgba({colour},{strength:.2})")) { (found.count) } }
    };
    let heading = |class: &ClassFigures| html! { th title=(class.label) { (class.label) } };
    html! { div.scroll { table.matrix {
        thead { tr { th {} @for class in &scores.classes { (heading(class)) } } }
        tbody { @for (actual, class) in scores.classes.iter().enumerate() {
            tr { (heading(class)) @for predicted in 0..scores.classes.len() { (cell(actual, predicted)) } }
        } }
    } } }
}

fn matrix_map(scores: &ClassScores) -> Html {
    let side = scores.classes.len().min(MAP_SIDE);
    let place = |class: usize| class * side / scores.classes.len();
    let mut values = vec![0.0; side * side];
    for cell in &scores.confusion {
        let strength = (cell.count as f32 / scores.classes[cell.actual].examples as f32).sqrt().max(0.4);
        values[place(cell.actual) * side + place(cell.predicted)] =
            if cell.actual == cell.predicted { strength } else { -strength };
    }
    heat_map(side, &values, "the confusion matrix")
}

fn per_class(scores: &ClassScores) -> Html {
    let mut classes: Vec<&ClassFigures> = scores.classes.iter().filter(|class| class.examples > 0).collect();
    let is_long = classes.len() > MATRIX_CLASSES;
    if is_long {
        classes.sort_by(|a, b| a.f1.total_cmp(&b.f1));
    }
    let row = |class: &ClassFigures| {
        let (shares, areas) =
            ([class.precision, class.recall, class.f1].map(percent), [class.auc, class.average_precision].map(area));
        [&[class.label.clone(), class.examples.to_string()][..], &shares, &areas].concat()
    };
    let headings = ["Class", "Examples", "Precision", "Recall", "F1", "AUC", "Average precision"];
    section("Classes", if is_long { "The weakest first." } else { "" }, table(&headings, classes.into_iter().map(row)))
}
