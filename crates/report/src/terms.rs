//! The terms of a table model, each with the outcome by combination of its levels.

use maud::{Markup, html};
use nuclet::tables::{Combination, ExplainedTerm, TermsExplanation};

use crate::{percent, section, table};

/// Terms whose combinations are drawn.
const MOST_DRAWN: usize = 12;
const GUIDE: &str = "Each cell gives the outcome among the training rows that have its levels, and their number. Blue is above \
                     the overall outcome and red below. The outcome of fewer than five rows is withheld.";

/// The list of terms and the grids of the strongest; nothing for a model that looks for no terms.
pub fn terms_sections(explanation: &TermsExplanation) -> Markup {
    let terms = &explanation.terms;
    let has_classes = terms.iter().any(|term| term.class.is_some());
    let headings = &["Term", "Weight", "Corrected p-value", "Class"][..3 + usize::from(has_classes)];
    let row = |term: &ExplainedTerm| {
        [product(term), term.weight_text(), term.p_value_text()].into_iter().chain(term.class.clone()).collect()
    };
    // Terms of the same columns often share one grid.
    let is_new = |&(index, term): &(usize, &ExplainedTerm)| {
        terms[..index].iter().all(|earlier| earlier.combinations != term.combinations)
    };
    html! {
        @if explanation.search.is_some() {
            (section("Terms", &explanation.sentences().join(" "), html! { @if !terms.is_empty() { (table(headings, terms.iter().map(row))) } }))
        }
        @if !terms.is_empty() {
            (section("Outcome by combination of levels", GUIDE, html! { div.pair {
                @for (_, term) in terms.iter().enumerate().filter(is_new).take(MOST_DRAWN) { (grid(term)) }
            } }))
        }
    }
}

fn product(term: &ExplainedTerm) -> String {
    format!("[{}]", term.conditions.join("] × ["))
}

/// The first half of the axes runs down the grid, and the rest across.
fn grid(term: &ExplainedTerm) -> Markup {
    let down = term.axes.len().div_ceil(2);
    let (lines, columns) = (distinct(term, |levels| levels.get(..down)), distinct(term, |levels| levels.get(down..)));
    let known = || term.combinations.iter().filter_map(|cell| Some((cell.outcome?, cell.rows as f64)));
    let overall =
        known().map(|(outcome, rows)| outcome * rows).sum::<f64>() / known().map(|(_, rows)| rows).sum::<f64>();
    let reach = known().fold(f64::MIN_POSITIVE, |reach, (outcome, _)| (outcome - overall).abs().max(reach));
    let cell = |Combination { rows, outcome, .. }: &Combination| {
        let lean = outcome.map_or(0.0, |outcome| (outcome - overall) / reach);
        let colour = if lean > 0.0 { "37,99,235" } else { "209,52,47" };
        let text =
            outcome.map_or(
                "–".into(),
                |outcome| if term.class.is_some() { percent(outcome) } else { rounded(outcome, reach) },
            );
        html! { td style=(format!("background:rgba({colour},{:.2});min-width:56px", 0.5 * lean.abs())) { (text) small { (rows) } } }
    };
    let heading = |axes: &[String], levels: &[String]| html! { @for (axis, level) in axes.iter().zip(levels) { div { (axis) " " (level) } } };
    html! { figure {
        figcaption {
            b { (term.columns.join(" × ")) }
            small { @if let Some(class) = &term.class { "Share of class " (class) } @else { "Mean of the target" } }
        }
        div.scroll { table.matrix {
            tr { th {} @for column in &columns { th style="max-width:none" { (heading(&term.axes[down..], column)) } } }
            @for line in &lines { tr {
                th style="max-width:none;text-align:right" { (heading(&term.axes, line)) }
                @for column in &columns {
                    @let levels = [*line, *column].concat();
                    @if let Some(found) = term.combinations.iter().find(|cell| cell.levels == levels) { (cell(found)) } @else { td {} }
                }
            } }
        } }
    } }
}

/// The distinct `part`s of the combinations' levels, in their order.
fn distinct<'a>(term: &'a ExplainedTerm, part: impl Fn(&'a [String]) -> Option<&'a [String]>) -> Vec<&'a [String]> {
    let mut parts = Vec::new();
    for levels in term.combinations.iter().filter_map(|cell| part(&cell.levels)) {
        if !parts.contains(&levels) {
            parts.push(levels);
        }
    }
    parts
}

/// With enough decimals to show differences of a hundredth of `reach`.
fn rounded(value: f64, reach: f64) -> String {
    format!("{value:.*}", (2.0 - reach.log10()).clamp(0.0, 9.0) as usize)
}
