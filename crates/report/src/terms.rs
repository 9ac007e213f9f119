//! The terms of a table model: interactions with their tables of outcomes, and main effects with their curves.

use maud::{Html, html};
use nuclet::tables::{Combination, ExplainedTerm, TermList, TermsExplanation};

use crate::{Axis, Chart, Mark, percent, section, table};

/// Terms of each list that are drawn.
const MOST_DRAWN: usize = 24;
const GUIDE: &str = "A table gives the outcome among the training rows that have each cell's levels, and their number. Blue is \
                     above the overall outcome and red below. The outcome of fewer than five rows is withheld. A curve \
                     gives a number's effect with the other terms held fixed.";

/// The lists of terms, with a drawing of each significant one; nothing for a model that looks for no terms.
pub fn terms_sections(explanation: &TermsExplanation) -> Html {
    let is_drawn = explanation.warning.is_none() && !(explanation.terms.is_empty() && explanation.linked.is_empty());
    html! {
        @if explanation.search.is_some() {
            (section("Terms", &explanation.sentences().join(" "), html! { @if is_drawn { p { (GUIDE) } } }))
        }
        @for list in explanation.lists() { (list_section(&list)) }
    }
}

fn list_section(list: &TermList) -> Html {
    let mut cells = list.cells().into_iter();
    let headings = cells.next().unwrap_or_default();
    let body = html! {
        (table(&headings.iter().map(String::as_str).collect::<Vec<_>>(), cells))
        @if list.is_claimed { div.pair {
            @for term in list.terms.iter().take(MOST_DRAWN) { @if term.curve.is_empty() { (grid(term)) } @else { (curve(term)) } }
        } }
    };
    section(list.title, list.guide, body)
}

fn curve(term: &ExplainedTerm) -> Html {
    let (name, points) = (term.columns.join(" "), || term.curve.iter().map(|&[value, effect]| (value, effect)));
    let unit = term.class.as_ref().map_or("Change in the target".into(), |class| format!("Log-odds of {class}"));
    let chart = Chart::new(
        Axis::around(&name, points().map(|point| point.0)),
        Axis::around(&unit, points().map(|point| point.1)),
    );
    html! { figure { figcaption { b { (name) } small { "Effect, less that at the median" } } (chart.with("", Mark::Line, points()).render()) } }
}

/// The first half of the axes runs down the grid, and the rest across.
fn grid(term: &ExplainedTerm) -> Html {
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
