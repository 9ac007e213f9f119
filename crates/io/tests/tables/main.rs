//! Tables from the file to the prediction.

mod encoding;
mod files;
mod genotypes;
mod interactions;
mod joins;
mod models;
mod relatives;
mod roles;
mod samples;
mod search;

use std::path::Path;

use nuclet::data::Dataset;
use nuclet::data::table::Column;
use nuclet::random::{Draw, stream};
use nuclet::tables::{TableOptions, TermsExplanation};
use nuclet::{Inputs, Kind, Labels, Model, Options, Predictions, Result, Silent, Table, Target, Workers};

/// A small budget, which keeps the tests quick.
fn options(model: Kind) -> Options {
    Options { model, table: TableOptions { budget: Some(0.02), ..Default::default() }, ..Default::default() }
}

fn train(table: &Table, target: &Target, options: &Options) -> Result<Model> {
    Model::train(Dataset::new(Inputs::Table(table), target), options, &Silent)
}

/// Rows by classes, or a value for each row.
fn predict(model: &Model, table: &Table) -> Result<Vec<f64>> {
    Ok(match model.predict(Inputs::Table(table), &Workers::default())? {
        Predictions::Classes(probabilities) => probabilities.values().iter().map(|&chance| chance.into()).collect(),
        Predictions::Values(values) => values,
    })
}

/// Accuracy, or R².
fn score(model: &Model, table: &Table, target: &Target) -> f64 {
    let evaluation = nuclet::metrics::evaluate(model, Inputs::Table(table), target, &Workers::default()).unwrap();
    serde_json::to_value(evaluation).unwrap()[if model.is_regressor() { "r2" } else { "accuracy" }].as_f64().unwrap()
}

fn terms(model: &Model) -> TermsExplanation {
    model.explain().terms.unwrap()
}

/// Each term's columns, joined by spaces, in sorted order.
fn named(model: &Model) -> Vec<String> {
    let mut named: Vec<String> = terms(model).terms.iter().map(|term| term.columns.join(" ")).collect();
    named.sort();
    named
}

fn classes<T: ToString>(labels: impl IntoIterator<Item = T>) -> Target {
    Target::Classes(Labels::new(&labels.into_iter().map(|label| label.to_string()).collect::<Vec<_>>()))
}

/// Rows of standard normal values.
fn normal(rows: usize, columns: usize, seed: u64) -> Vec<Vec<f32>> {
    let mut random = stream(seed, "test rows", 0);
    (0..rows).map(|_| (0..columns).map(|_| random.normal()).collect()).collect()
}

/// Rows of ±1.
fn signs(rows: usize, columns: usize, seed: u64) -> Vec<Vec<f32>> {
    normal(rows, columns, seed).into_iter().map(|row| row.into_iter().map(f32::signum).collect()).collect()
}

fn array(rows: &[Vec<f32>]) -> Table {
    Table::from_rows(&rows.concat(), rows[0].len()).unwrap()
}

/// Reads `content` from a file of this name.
fn read(name: &str, content: impl AsRef<[u8]>) -> Result<Table> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    assert!(nuclet_io::table::is_table(Path::new(name)));
    nuclet_io::table::read(&folder.path().join(name))
}

/// The names and then the rows, with commas between cells and semicolons between rows.
fn shown(table: &Table) -> String {
    let row = |row| table.columns().iter().map(|column: &Column| column.text(row)).collect::<Vec<_>>().join(",");
    [table.names().join(",")].into_iter().chain((0..table.rows()).map(row)).collect::<Vec<_>>().join(";")
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, cause: &str) {
    let message = result.err().expect("this should be refused").to_string();
    assert!(message.contains(cause), "{message}");
}
