//! Results as plain text for a terminal.

use nuclet::model::Summary;

/// Items of a long list that are shown; `--json` has them all.
pub const SHOWN: usize = 40;

pub fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

pub fn last_part(path: &std::path::Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// Spells out control characters, so that a name cannot move the cursor.
pub fn printable(text: &str) -> String {
    let spell = |character: char| match character.is_control() && character != '\n' {
        true => character.escape_default().to_string(),
        false => character.to_string(),
    };
    text.chars().map(spell).collect()
}

/// Aligned columns: the first `names` to the left, and the others to the right.
pub fn columns(names: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<String>> = rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let pad = |(column, (cell, &width)): (usize, (&String, &usize))| match column < names {
            true => format!("{cell:<width$}"),
            false => format!("{cell:>width$}"),
        };
        row.iter().zip(&widths).enumerate().map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

pub fn row<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(str::to_owned).into()
}

/// Such as `2 classes: cat (40), dog (38)`.
pub fn classes(labels: &[String], counts: &[usize]) -> String {
    let shown: Vec<String> =
        labels.iter().zip(counts).take(SHOWN).map(|(label, count)| format!("{label} ({count})")).collect();
    let noun = if labels.len() == 1 { "class" } else { "classes" };
    printable(&format!(
        "{} {noun}: {}{}",
        labels.len(),
        shown.join(", "),
        if labels.len() > SHOWN { ", ..." } else { "" }
    ))
}

/// What training chose, and how the model did on validation.
pub fn summary(summary: &Summary, labels: &[String]) -> String {
    summary.notes.iter().chain(&summary.validation_sentences(labels)).map(|line| printable(line) + "\n").collect()
}
