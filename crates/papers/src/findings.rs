//! What a reproduction found, as tables and as a page.

use std::fmt;

use maud::Html;
use serde::Serialize;

/// Its `Display` is Markdown.
#[derive(Clone, Debug, Serialize)]
pub struct Findings {
    pub tables: Vec<Table>,
    /// A self-contained HTML report, with the figures too.
    #[serde(skip)]
    pub page: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Table {
    pub title: String,
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub(crate) fn new(title: &str, headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let headings = headings.iter().map(|&heading| heading.into()).collect();
        Self { title: title.into(), headings, rows: rows.into_iter().collect() }
    }

    pub(crate) fn html(&self) -> Html {
        nuclet_report::table(&self.headings.iter().map(String::as_str).collect::<Vec<_>>(), self.rows.clone())
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for Table { title, headings, rows } in &self.tables {
            let width = |column: usize| rows.iter().chain([headings]).map(|row| row[column].chars().count()).max();
            let widths: Vec<usize> = (0..headings.len()).filter_map(width).collect();
            let rule = widths.iter().map(|&width| "-".repeat(width)).collect();
            writeln!(formatter, "### {title}\n")?;
            for row in [headings, &rule].into_iter().chain(rows) {
                let cells: Vec<String> =
                    row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
                writeln!(formatter, "| {} |", cells.join(" | "))?;
            }
            writeln!(formatter)?;
        }
        Ok(())
    }
}

/// The mean, with the sample standard deviation if there are several values.
pub(crate) fn spread(values: impl IntoIterator<Item = f64>, decimals: usize) -> String {
    let values: Vec<f64> = values.into_iter().collect();
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
    if values.len() > 1 { format!("{mean:.decimals$} ± {deviation:.decimals$}") } else { format!("{mean:.decimals$}") }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_spread_needs_two_values() {
        assert_eq!(super::spread([1.0, 2.0, 3.0], 1), "2.0 ± 1.0");
        assert_eq!(super::spread([0.256], 2), "0.26");
    }
}
