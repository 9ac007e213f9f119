//! The frame of a page, and the plain pieces that go in it.

use maud::{DOCTYPE, Html, html};

/// A whole page that needs no other file and runs no script.
pub fn page(title: &str, subtitle: &str, body: Html) -> String {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · nuclet" }
                style { (Html::from_already_escaped_const(include_str!("style.css"))) }
            }
            body { main {
                header { div.brand { "nuclet" } h1 { (title) } p { (subtitle) } }
                (body)
            } }
        }
    }
    .into_string()
}

/// Parts of a page, one after another.
pub fn joined(parts: impl IntoIterator<Item = Html>) -> Html {
    html! { @for part in parts { (part) } }
}

/// A card with a heading and a sentence on how to read it.
pub fn section(title: &str, guide: &str, body: Html) -> Html {
    html! { section { h2 { (title) } @if !guide.is_empty() { p { (guide) } } (body) } }
}

/// A row of headline figures, each a name and a value.
pub fn figures(figures: &[(&str, String)]) -> Html {
    html! { dl.figures { @for (name, value) in figures { div { dt { (name) } dd { (value) } } } } }
}

/// A table that scrolls when it is long.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Html {
    html! { div.scroll { table {
        thead { tr { @for heading in headings { th { (heading) } } } }
        tbody { @for row in rows { tr { @for cell in row { td { (cell) } } } } }
    } } }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
