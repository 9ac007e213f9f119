//! The report of what a model has learned.

use maud::{Html, html};
use nuclet::data::Selection;
use nuclet::model::Explanation;
use nuclet::{Model, PictureSource, Result, Workers};

use crate::images::inspected;
use crate::{figures, page, percent, section, table};

const MOST_PICTURES: usize = 48;
pub(crate) const INSPECTION_GUIDE: &str =
    "From the left: the input, what the model sees after framing and, where the model can tell, which pixels decided.";

/// A page on the model and, if there are `pictures`, on how it reads some of them.
pub fn explanation_page(model: &Model, pictures: Option<&dyn PictureSource>, subtitle: &str) -> Result<String> {
    let explanation = model.explain();
    let Explanation { kind, labels, summary, .. } = &explanation;
    let mut headline = vec![("Kind", kind.to_string()), ("Training examples", summary.examples.to_string())];
    if !model.is_regressor() {
        headline.extend([("Classes", labels.len().to_string()), ("Sure from", format!("{:.3}", model.threshold()))]);
    }
    headline.extend(summary.validation.map(|held| match model.is_regressor() {
        true => ("Validation R²", format!("{:.4}", held.score)),
        false => ("Validation accuracy", percent(held.score)),
    }));
    let counts = labels.iter().zip(&summary.class_counts).map(|(label, count)| vec![label.clone(), count.to_string()]);
    let body = html! {
        (figures(&headline))
        @if let Some(terms) = &explanation.terms { (crate::terms_sections(terms)) }
        @if let Some(nucleus) = &explanation.nucleus { (crate::nucleus::sections(nucleus, labels)) }
        @if let Some(pictures) = pictures {
            @let shown = (0..pictures.len()).step_by(pictures.len().div_ceil(MOST_PICTURES).max(1));
            (section("How it reads", INSPECTION_GUIDE, gallery(model, pictures, shown)?))
        }
        (training_section(model))
        @if !model.is_regressor() { (section("Classes", "", table(&["Class", "Training examples"], counts))) }
    };
    Ok(page("Model", subtitle, body))
}

/// What training chose and found.
pub fn training_section(model: &Model) -> Html {
    let notes = [model.summary().notes.clone(), model.summary().validation_sentences(model.labels())].concat();
    let list = html! { ul { @for note in &notes { li { (note) } } } };
    section("What training chose", "", list)
}

/// Some pictures, each with the model's verdict and a look inside it.
pub(crate) fn gallery(model: &Model, pictures: &dyn PictureSource, shown: impl Iterator<Item = usize>) -> Result<Html> {
    let indices: Vec<usize> = shown.collect();
    let (probabilities, _) =
        model.predict_readable(&Selection { pictures, indices: &indices }, &Workers::new(Some(1)))?;
    Ok(html! { div.gallery { @for (&index, verdict) in indices.iter().zip(probabilities.verdicts()) {
        @let sure = if verdict.sure { "sure" } else { "not sure" };
        @let caption = html! { b { (model.labels()[verdict.class]) } " · " (percent(verdict.confidence.into())) ", " (sure) };
        (inspected(model, pictures, index, caption)?)
    } } })
}
