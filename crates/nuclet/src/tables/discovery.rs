//! The term search on a table: its columns as the search's inputs, and what is found as features again.

use super::copies::{self, Repeats};
use super::covariates::Covariates;
use super::encoding::{Condition, Feature, Profile};
use super::goal::Goal;
use super::sum::Sum;
use super::{Learned, Predictor, Training, scan};
use crate::data::table::listed;
use crate::terms::{Candidates, Description, Found, Groups, Inputs, Outcome, Product, Significance, Task, predictor};
use crate::{Error, Result};

const DEFAULT_SIGNIFICANCE: f64 = 0.01;
/// Rows that a budget of 1 searches.
const MOST_ROWS: f64 = 100_000.0;
/// A table of fewer cells gets a smaller default budget, since it cannot prove what a long search would find.
const FULL_BUDGET_CELLS: f64 = 20_000.0;
/// With fewer groups, their own variance could not be estimated.
const FEWEST_CLUSTERS: usize = 50;
/// Pairs that are tested although they are not significant: in any table, and among variants.
const RUNNERS_UP: [usize; 2] = [5, 20];

/// What was found for each output, with all that was searched.
pub(super) struct Discovery {
    pub rows: Vec<usize>,
    /// How many factors terms could be made of.
    pub factors: usize,
    pub covariates: Vec<String>,
    pub significance: Significance,
    pub found: Vec<Found>,
}

/// A table made ready for the search.
pub(super) struct Prepared<'a> {
    pub task: Task<'a>,
    rows: Vec<usize>,
    covariates: Vec<String>,
}

impl Discovery {
    /// Searches all columns but the covariates.
    pub fn search(training: &Training, notes: &mut Vec<String>) -> Result<Self> {
        prepare(training, notes, |prepared, notes| prepared.search(training, notes))
    }

    /// Tests some products of conditions, beside the main effects.
    pub fn among(training: &Training, products: &[Vec<Condition>], notes: &mut Vec<String>) -> Result<Self> {
        prepare(training, notes, |prepared, notes| {
            let term =
                |product: &Vec<Condition>| prepared.task.inputs.term(product.iter().map(|one| (one.column, one.test)));
            prepared.find(Candidates::Given(&products.iter().filter_map(term).collect::<Vec<_>>()), notes)
        })
    }

    /// The terms of one output's findings, and its other useful products.
    pub fn terms_of(&self, output: usize) -> impl Iterator<Item = &Product> {
        let Found { findings, useful, .. } = &self.found[output];
        findings.iter().flat_map(|finding| [&finding.factors].into_iter().chain(&finding.refinements)).chain(useful)
    }

    /// Those of all outputs, each once.
    pub fn terms(&self) -> Vec<&Product> {
        let (mut terms, mut features) = (Vec::new(), Vec::new());
        for term in (0..self.found.len()).flat_map(|output| self.terms_of(output)) {
            if let Some(feature) = Some(Feature::of_term(term)).filter(|feature| !features.contains(feature)) {
                terms.push(term);
                features.push(feature);
            }
        }
        terms
    }

    /// The regression columns of all outputs, each once and without the intercept.
    pub fn products(&self) -> Vec<&Product> {
        distinct(self.found.iter().flat_map(|found| &found.products))
    }
}

fn distinct<'a>(all: impl Iterator<Item = &'a Product>) -> Vec<&'a Product> {
    let mut products = Vec::new();
    for product in all.filter(|product| !product.is_empty()) {
        products.extend(Some(product).filter(|product| !products.contains(product)));
    }
    products
}

impl Prepared<'_> {
    fn search(self, training: &Training, notes: &mut Vec<String>) -> Result<Discovery> {
        match training.scans {
            [] => self.find(Candidates::Searched, notes),
            scans => {
                let pairs = scan::merged(scans, self.task)?;
                self.find(Candidates::Scanned(&pairs), notes)
            }
        }
    }

    fn find(self, candidates: Candidates, notes: &mut Vec<String>) -> Result<Discovery> {
        let Self { task, rows, covariates } = self;
        let found = task.find(candidates)?;
        if !covariates.is_empty() && found.iter().all(|found| !found.is_testable) {
            return Err(Error::Data(format!(
                "no term can be tested beside the covariates {}: in these {} rows they leave nothing of the target to explain; \
                 use fewer covariates, and none that follows from the target",
                listed(&covariates),
                rows.len()
            )));
        }
        if found.iter().any(|found| found.cut_short) {
            notes.push(
                "Terms were still being found when their share of the work ran out; the list is not complete.".into(),
            );
        }
        Ok(Discovery { rows, factors: task.inputs.factor_count(), covariates, significance: task.significance, found })
    }
}

/// Gives `work` the table as the search sees it.
pub(super) fn prepare<T>(
    training: &Training,
    notes: &mut Vec<String>,
    work: impl FnOnce(Prepared, &mut Vec<String>) -> Result<T>,
) -> Result<T> {
    let Training { table, encoding, goal, run, .. } = *training;
    let options = &training.options.table;
    let Evidence { rows, clusters, stratum } = evidence(training, notes);
    let Covariates { roles, mut strata, codes } = Covariates::new(training, &rows, notes)?;
    strata.extend(stratum);

    let variants = encoding.variants(table);
    let runners_up = RUNNERS_UP[usize::from(variants.iter().any(Option::is_some))];
    let describe = |(column, variant)| {
        let profile: &Profile = &encoding.profiles[column];
        Description {
            tests: profile.tests.clone(),
            levels: profile.levels.clone(),
            is_quantity: profile.moments.is_some() || encoding.counted_allele(column).is_some(),
            role: roles.get(&column).copied().unwrap_or_default(),
            yields: encoding.schema.fields[column].is_time(),
            variant,
        }
    };
    // A filled cell would be taken for a measured one.
    let read = |column| training.values.unfilled_column(column, &rows);
    let mut inputs = Inputs::new(
        &variants.into_iter().enumerate().map(describe).collect::<Vec<_>>(),
        rows.len(),
        &read,
        run.workers,
    );
    (inputs.strata, inputs.codes, inputs.clusters) = (strata, codes, clusters);

    let (labels, targets): (Vec<u32>, Vec<f32>);
    let outcomes: Vec<Outcome> = match goal {
        Goal::Classes { indices, names } => {
            labels = rows.iter().map(|&row| indices[row]).collect();
            (names.len() - goal.outputs()..names.len())
                .map(|class| Outcome::Class { labels: &labels, class: class as u32 })
                .collect()
        }
        Goal::Values { values, mean, scale } => {
            targets = rows.iter().map(|&row| values[row]).collect();
            // The target was kept as float32, and the fit adds a few rounding errors of its own.
            let precision = f32::EPSILON * (4.0 + (mean / scale).abs().min(1e7) as f32);
            vec![Outcome::Values { values: &targets, precision }]
        }
    };
    let cells = (training.rows.len() * encoding.profiles.len()) as f64;
    let task = Task {
        inputs: &inputs,
        outcomes: &outcomes,
        significance: Significance::new(&inputs, outcomes.len(), options.significance.unwrap_or(DEFAULT_SIGNIFICANCE)),
        budget: options.budget.unwrap_or((cells / FULL_BUDGET_CELLS).min(1.0)),
        runners_up,
        run,
    };
    let covariates = roles.keys().map(|&column| encoding.name(column as u32).to_owned()).collect();
    work(Prepared { task, rows: rows.clone(), covariates }, notes)
}

/// The rows that count as evidence, and the groups among them whose rows are not independent.
struct Evidence {
    rows: Vec<usize>,
    /// Many groups, which the variance allows for.
    clusters: Option<Groups>,
    /// Few groups, each of which gets an intercept.
    stratum: Option<Groups>,
}

fn evidence(training: &Training, notes: &mut Vec<String>) -> Evidence {
    let most = (MOST_ROWS * training.options.table.budget.unwrap_or(1.0).max(1.0)) as usize;
    let (mut rows, mut clusters) = (super::sample(training.rows.clone(), most, "term rows", training.run), None);
    if rows.len() < training.rows.len() {
        notes.push(format!("Terms were sought in {} random rows; a larger --budget takes more.", rows.len()));
    }
    match training.repeats {
        None => {}
        Some(Repeats { groups, are_copies: true }) => {
            let all = rows.len();
            rows = copies::firsts(groups, rows.into_iter()).collect();
            notes.push(format!("{} rows are copies of others, and count once in the p-values.", all - rows.len()));
        }
        Some(Repeats { groups, .. }) => {
            let own = Groups::new(rows.iter().map(|&row| groups.of_row[row]));
            notes.push("Rows with the same inputs count as repeated measurements in the p-values.".into());
            clusters = Some(own);
        }
    }
    let groups = Groups::new(rows.iter().map(|&row| training.groups[row]));
    let mut stratum = None;
    if groups.count < rows.len().min(FEWEST_CLUSTERS) && clusters.is_none() {
        notes.push("There are few groups, so terms are tested within them, and not between them.".into());
        stratum = Some(groups);
    } else if (FEWEST_CLUSTERS..rows.len()).contains(&groups.count) {
        clusters = Some(groups);
    }
    Evidence { rows, clusters, stratum }
}

/// `--model terms`.
pub(super) fn fit(training: &Training, notes: &mut Vec<String>) -> Result<Learned> {
    let (discovery, weights) = prepare(training, notes, |prepared, notes| {
        let Task { inputs, outcomes, run, .. } = prepared.task;
        let discovery = prepared.search(training, notes)?;
        predictor::fit(inputs, outcomes, &discovery.found, run).map(|weights| (discovery, weights))
    })?;
    let products = distinct(weights.iter().flatten().map(|(product, _)| product));
    let (mut sum, outputs) = (Sum::new(products.len(), weights.len()), weights.len());
    for (output, weights) in weights.iter().enumerate() {
        for (product, weight) in weights {
            match products.iter().position(|known| *known == product) {
                Some(place) => sum.weights[place * outputs + output] = *weight as f32,
                None => sum.biases[output] = *weight as f32,
            }
        }
    }
    let features = products.into_iter().map(|product| Feature::Centred(product.clone())).collect();
    Ok(Learned {
        features,
        predictor: Predictor::Sum(sum),
        link: training.goal.link(),
        discovery: Some(discovery),
        validation: None,
    })
}
