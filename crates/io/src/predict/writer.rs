//! Predictions as CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;
use std::io::Write;

use nuclet::{Error, Model, Result};

use super::Reading;

pub(super) struct RowWriter<'a, W: Write> {
    out: csv::Writer<W>,
    model: &'a Model,
    with_probabilities: bool,
    /// The headings of the ids that end each row, and are empty for an input that has none. The first row fixes them.
    id_headings: Vec<String>,
    /// The header waits for the first row, so that a failure before it leaves no output.
    started: bool,
}

impl<'a, W: Write> RowWriter<'a, W> {
    pub fn new(out: W, model: &'a Model, with_probabilities: bool, id_headings: Vec<String>) -> Self {
        Self { out: csv::Writer::from_writer(out), model, with_probabilities, id_headings, started: false }
    }

    /// Gives the rows a column of ids, unless they have ids or have begun. Returns whether that is their column.
    pub fn carry(&mut self, heading: &str) -> bool {
        let is_taken = self.headings().any(|own| own == heading) && self.id_headings != [heading];
        let heading = if is_taken || heading.is_empty() { "id" } else { heading };
        if !self.started && self.id_headings.is_empty() {
            self.id_headings.push(heading.into());
        }
        self.id_headings == [heading]
    }

    /// `probabilities` is empty for an input that could not be read.
    pub fn reading(&mut self, input: &str, reading: &Reading, probabilities: &[f32], ids: &[Cow<str>]) -> Result<()> {
        self.start()?;
        self.text(input)?;
        self.text(&reading.label)?;
        self.number(reading.confidence)?;
        self.text(if reading.sure { "true" } else { "false" })?;
        self.text(&reading.runner_up)?;
        self.number(reading.runner_up_confidence)?;
        for class in 0..if self.with_probabilities { self.model.labels().len() } else { 0 } {
            match probabilities.get(class) {
                Some(&value) => self.number(value)?,
                None => self.text("")?,
            }
        }
        self.end_row(ids)
    }

    pub fn value(&mut self, input: &str, value: f64, ids: &[Cow<str>]) -> Result<()> {
        self.start()?;
        self.text(input)?;
        self.number(value)?;
        self.end_row(ids)
    }

    fn text(&mut self, text: &str) -> Result<()> {
        self.out.write_field(as_text(text).as_bytes()).map_err(unwritten)
    }

    /// The shortest text that reads back exactly.
    fn number(&mut self, value: impl ryu::Float) -> Result<()> {
        self.out.write_field(ryu::Buffer::new().format(value)).map_err(unwritten)
    }

    fn end_row(&mut self, ids: &[Cow<str>]) -> Result<()> {
        (0..self.id_headings.len()).try_for_each(|place| self.text(ids.get(place).map_or("", |id| id)))?;
        self.out.write_record(None::<&[u8]>).map_err(unwritten)
    }

    pub fn start(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.started, true) {
            return Ok(());
        }
        let headings: Vec<String> = self.headings().map(|heading| as_text(&heading).into_owned()).collect();
        self.out.write_record(headings).map_err(unwritten)
    }

    fn headings(&self) -> impl Iterator<Item = String> {
        let fixed: &[&str] = match self.model.is_regressor() {
            true => &["input", "value"],
            false => &["input", "label", "confidence", "sure", "runner_up", "runner_up_confidence"],
        };
        let classes = self.model.labels().iter().filter(|_| self.with_probabilities).map(|label| format!("p_{label}"));
        fixed.iter().map(|&name| name.to_owned()).chain(classes).chain(self.id_headings.iter().cloned())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.out.flush().map_err(|error| unwritten(error.into()))
    }
}

fn unwritten(error: csv::Error) -> Error {
    let csv::ErrorKind::Io(cause) = error.into_kind() else { unreachable!("every row has the header's length") };
    Error::Io { path: "the output".into(), cause }
}

/// Puts an apostrophe before a cell that a spreadsheet would run. Numbers and bare signs can run nothing.
fn as_text(cell: &str) -> Cow<'_, str> {
    let visible = cell.trim_start();
    let is_number = || visible.parse::<f64>().is_ok_and(f64::is_finite);
    let is_signs = || visible.chars().all(|character| character.is_ascii_punctuation());
    if visible.starts_with(['=', '+', '-', '@']) && !is_number() && !is_signs() {
        format!("'{cell}").into()
    } else {
        cell.into()
    }
}

#[cfg(test)]
mod tests {
    use super::as_text;

    #[test]
    fn formulas_are_neutralised_and_signs_are_not() {
        for plain in ["-1", "+", "-", "=", "+-", "-1.5e3", "a=b", "007", ""] {
            assert_eq!(as_text(plain), plain);
        }
        for formula in ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=A1", "-inf"] {
            assert_eq!(as_text(formula), format!("'{formula}"));
        }
    }
}
