//! The term search on a table: its columns as bipolar inputs, and the terms as features again.

use std::collections::BTreeSet;

use nuclet_kernels::vectorised;

use super::encoding::{Condition, Feature};
use super::goal::Goal;
use super::sum::Sum;
use super::{Learned, Predictor, Training};
use crate::terms::{self, Bipolar, BitMatrix, Candidates, Found, Outcome, Significance, Term};
use crate::{Error, Result};

const DEFAULT_SIGNIFICANCE: f64 = 0.01;
/// Rows that a budget of 1 searches.
const MOST_ROWS: f64 = 100_000.0;
/// A table of fewer cells gets a smaller default budget, since it cannot prove what a long search would find.
const FULL_BUDGET_CELLS: f64 = 20_000.0;
const MOST_COVARIATES: usize = 250;
/// Standard deviations at which a covariate is cut off.
const COVARIATE_REACH: f32 = 1000.0;

/// The terms of each output, with all that was searched.
pub(super) struct Discovery {
    pub rows: Vec<usize>,
    /// One for each bipolar input.
    pub conditions: Vec<Condition>,
    pub covariates: Vec<Feature>,
    pub significance: Significance,
    pub found: Vec<Found>,
}

impl Discovery {
    /// Searches all columns but the covariates.
    pub fn search(training: &Training, notes: &mut Vec<String>) -> Result<Self> {
        let (options, encoding) = (&training.options.table, training.encoding);
        let adjusted = options.covariates.iter().map(|name| training.table.position(name.trim()));
        let adjusted = adjusted
            .collect::<Result<BTreeSet<_>>>()
            .map_err(|error| Error::Options(format!("covariates: {error}")))?;
        let covariates: Vec<_> =
            adjusted.iter().flat_map(|&column| encoding.features(column, COVARIATE_REACH, false)).collect();
        if let Some(&column) = adjusted.iter().find(|&&column| encoding.profiles[column].tests.is_empty()) {
            notes.push(format!(
                "The covariate '{}' is constant or an identifier, and adjusts nothing.",
                encoding.name(column as u32)
            ));
        }
        if covariates.len() > MOST_COVARIATES {
            return Err(Error::Options(format!("the covariates have more than {MOST_COVARIATES} levels in all")));
        }
        let searched = (0..encoding.profiles.len()).filter(|column| !adjusted.contains(column));
        let conditions = searched.flat_map(|column| encoding.conditions(column)).collect();

        let cells = (training.rows.len() * encoding.profiles.len()) as f64;
        let budget = options.budget.unwrap_or((cells / FULL_BUDGET_CELLS).min(1.0));
        let discovery = Self::new(training, conditions, covariates, Candidates::Searched(budget))?;
        if discovery.rows.len() < training.rows.len() {
            notes.push(format!(
                "Terms were sought in {} random rows; a larger --budget takes more.",
                discovery.rows.len()
            ));
        }
        if discovery.found.iter().any(|found| found.cut_short) {
            notes.push(
                "Terms were still being found when their share of the work ran out; the list is not complete.".into(),
            );
        }
        Ok(discovery)
    }

    /// Finds the significant ones among `candidates`. The `conditions` are in the order of their columns.
    pub fn new(
        training: &Training,
        conditions: Vec<Condition>,
        covariates: Vec<Feature>,
        candidates: Candidates,
    ) -> Result<Self> {
        let Training { values, goal, run, .. } = *training;
        let options = &training.options.table;
        let most_rows = (MOST_ROWS * options.budget.unwrap_or(1.0).max(1.0)) as usize;
        let rows = super::sample(training.rows.clone(), most_rows, "term rows", run);

        let mut bits = BitMatrix::new(rows.len());
        for conditions in conditions.chunk_by(|a, b| a.column == b.column) {
            let column = values.column(conditions[0].column as usize, &rows);
            for condition in conditions {
                bits.push(&vectorised!(terms::pack(&column, |&value| !condition.test.holds(value))));
            }
        }
        let by_row = if covariates.is_empty() { Vec::new() } else { values.rows(&rows, &covariates) };
        let covariate = |index: usize| by_row[index..].iter().step_by(covariates.len()).copied().collect();
        let sources = conditions.iter().map(|condition| condition.column).collect();
        let inputs = Bipolar { bits, sources, covariates: (0..covariates.len()).map(covariate).collect() };

        let outcome = |output: usize| {
            let values = rows.iter().map(|&row| goal.value(row, output));
            match goal {
                Goal::Classes { .. } => Outcome::Binary(values.map(|value| 2.0 * value - 1.0).collect()),
                Goal::Values { .. } => Outcome::continuous(values.collect(), &mut run.stream("ties", 0)),
            }
        };
        let level = options.significance.unwrap_or(DEFAULT_SIGNIFICANCE);
        let significance = Significance { bits: conditions.len(), outcomes: goal.outputs(), level };
        let found = terms::find(&inputs, outcome, significance, candidates, run)?;
        Ok(Self { rows, conditions, covariates, significance, found })
    }

    /// The terms of all outputs, each once and sorted.
    pub fn terms(&self) -> Vec<&Term> {
        self.found.iter().flat_map(|found| &found.terms).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn factors(&self, term: &Term) -> Vec<Condition> {
        term.iter().map(|&bit| self.conditions[bit as usize]).collect()
    }
}

/// `--model terms`.
pub(super) fn fit(training: &Training, notes: &mut Vec<String>) -> Result<Learned> {
    let discovery = Discovery::search(training, notes)?;
    let (terms, outputs, fixed) = (discovery.terms(), discovery.found.len(), discovery.covariates.len());
    let products = terms.iter().map(|term| Feature::Product(discovery.factors(term)));
    let features: Vec<Feature> = discovery.covariates.iter().cloned().chain(products).collect();
    let mut sum = Sum::new(features.len(), outputs);
    for (output, found) in discovery.found.iter().enumerate() {
        sum.biases[output] = found.weights[0] as f32;
        let places =
            (0..fixed).chain(found.terms.iter().map(|term| fixed + terms.partition_point(|other| *other < term)));
        places
            .zip(&found.weights[1..])
            .for_each(|(place, &weight)| sum.weights[place * outputs + output] = weight as f32);
    }
    let link = training.goal.link(discovery.found.iter().map(|found| found.flip as f32).collect());
    Ok(Learned { features, predictor: Predictor::Sum(sum), link, discovery: Some(discovery), validation: None })
}
