//! Table models: a stored encoding, then a predictor over features, then a link. `docs/tables.md` is their guide.

mod auto;
mod copies;
mod covariates;
mod discovery;
mod doubt;
pub(crate) mod encoding;
mod explain;
mod explanation;
mod explanation_text;
mod goal;
pub(crate) mod link;
mod neighbours;
mod networks;
mod novelty;
mod options;
mod outcomes;
mod prediction;
mod scan;
pub(crate) mod sum;
pub(crate) mod tree;

use std::collections::HashSet;

use copies::Repeats;
use discovery::Discovery;
use encoding::{Encoding, Feature, Schema, Values};
pub use explanation::{Combination, ExplainedTerm, TermSearch, TermsExplanation};
pub use explanation_text::TermList;
use goal::Goal;
use link::Link;
use novelty::Novelty;
pub use options::TableOptions;
pub(crate) use prediction::Predicted;
use rand::seq::SliceRandom;
pub use scan::PairScan;
use serde::{Deserialize, Serialize};
use sum::Sum;

use crate::classic::{NucleusExplanation, RowNetwork};
use crate::data::{Labels, Split};
use crate::higher_order::RowPolynomial;
use crate::model::Fitted;
use crate::options::require;
use crate::run::Run;
use crate::terms::implicit::Implicit;
use crate::validation::Scored;
use crate::{Error, Kind, Options, Result, Table, Target};

/// The share that the papers' networks hold out by default, and the fewest rows from which they do.
const VALIDATION: f32 = 0.1;
const FEWEST_VALIDATED: usize = 200;

/// A trained model of a table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableModel {
    pub(crate) schema: Schema,
    target_name: Option<String>,
    /// The columns that came from a file of covariates.
    #[serde(default)]
    joined: Vec<String>,
    #[serde(default)]
    decimal_comma: bool,
    /// The columns that were left out as identifiers.
    #[serde(default)]
    identifiers: Vec<String>,
    /// Of a classifier with several numbers.
    #[serde(default)]
    novelty: Option<Novelty>,
    pub(crate) features: Vec<Feature>,
    pub(crate) predictor: Predictor,
    pub(crate) link: Link,
    explanation: TermsExplanation,
}

/// From a row's features to its scores.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Predictor {
    Sum(Sum),
    Implicit(Implicit),
    /// With the names of its inputs.
    Network(RowNetwork, Vec<String>),
    Polynomial(RowPolynomial),
}

/// What each kind of training is given.
struct Training<'a> {
    table: &'a Table,
    encoding: &'a Encoding,
    values: &'a Values<'a>,
    goal: &'a Goal<'a>,
    /// The rows to learn from, rising.
    rows: Vec<usize>,
    /// Each row's group, which validation keeps on one side; without groups, its own number.
    groups: &'a [u32],
    repeats: Option<&'a Repeats>,
    /// The parts of the scan of all pairs, if that was run beforehand.
    scans: &'a [PairScan],
    options: &'a Options,
    run: Run<'a>,
}

/// What each kind of training returns.
struct Learned {
    features: Vec<Feature>,
    predictor: Predictor,
    link: Link,
    discovery: Option<Discovery>,
    validation: Option<Scored>,
}

type Trainer = fn(&Training, &mut Vec<String>) -> Result<Learned>;

/// What a table model is trained from.
#[derive(Clone, Copy)]
pub(crate) struct TableJob<'a> {
    pub table: &'a Table,
    pub target: &'a Target,
    pub groups: Option<&'a Labels>,
    pub scans: &'a [PairScan],
    pub options: &'a Options,
    pub run: Run<'a>,
}

impl TableJob<'_> {
    pub fn fit(self) -> Result<Fitted<TableModel>> {
        let train: Trainer = match self.options.model {
            Kind::Auto => auto::fit,
            Kind::Terms => discovery::fit,
            Kind::Implicit => networks::fit_implicit,
            Kind::Nucleus | Kind::Dbn | Kind::HigherOrder => networks::fit_network,
            Kind::Lenet => return Err(Error::Data("the lenet model reads pictures, but the data is a table".into())),
        };
        self.prepare(|training, held_out, mut notes| {
            let Training { encoding, values, goal, run, .. } = *training;
            let Learned { features, predictor, link, discovery, mut validation } = train(training, &mut notes)?;
            let explanation = discovery.map(|discovery| explain::explain(&discovery, training)).unwrap_or_default();
            notes.extend(explanation.headline());
            let (schema, target_name) = (encoding.schema.clone(), self.table.target_name().map(str::to_owned));
            let joined = self.table.covariates().cloned().collect();
            let (decimal_comma, identifiers) = (self.table.writing().decimal_comma, encoding.identifiers.clone());
            let mut model = TableModel {
                schema,
                target_name,
                joined,
                decimal_comma,
                identifiers,
                novelty: None,
                features,
                predictor,
                link,
                explanation,
            };
            let used = model.used_columns();
            model.novelty = matches!(goal, Goal::Classes { .. }).then(|| Novelty::fit(training, &used)).flatten();
            let unused = used.into_iter().zip(&mut model.schema.fields).filter(|(used, _)| !used);
            unused.for_each(|(_, field)| field.familiar = None);
            if !held_out.is_empty() {
                let predicted = model.predict_rows(values, held_out, None, run.workers);
                validation = Some(goal.score(held_out, &predicted.values, training.groups));
            }
            Ok(Fitted { model, validation, threshold: None, ignored: Vec::new(), notes })
        })
    }

    /// Encodes and splits the table, and gives `work` the training rows, the held-out ones and the notes so far.
    fn prepare<T>(self, work: impl FnOnce(&Training, &[usize], Vec<String>) -> Result<T>) -> Result<T> {
        let Self { table, target, groups, scans, options, run } = self;
        let searches = matches!(options.model, Kind::Auto | Kind::Terms);
        require(searches || options.table.covariates.is_empty(), "covariates need --model auto or terms")?;
        require(searches || scans.is_empty(), "scans need --model auto or terms")?;
        let share = match options.model {
            // The search needs every row to prove its terms, and `auto` and `implicit` hold out rows of their own.
            Kind::Auto | Kind::Implicit => 0.0,
            Kind::Terms => options.validation.unwrap_or(0.0),
            _ => options.validation.unwrap_or(if table.rows() >= FEWEST_VALIDATED { VALIDATION } else { 0.0 }),
        };
        let mut notes = Vec::new();
        let encoding = &Encoding::fit(table, &mut notes, run)?;
        let (values, goal) = (&encoding.schema.bind(table)?, &Goal::new(target));
        let repeats = Repeats::find(encoding, values, table.rows(), goal, run);
        let groups = &match (groups, repeats.as_ref().filter(|repeats| repeats.are_passing(goal))) {
            (Some(groups), _) => groups.indices().to_vec(),
            (None, Some(Repeats { groups, .. })) => {
                notes.push(format!(
                    "{} rows repeat others, exactly or nearly, and stay with them in validation.",
                    table.rows() - groups.count
                ));
                groups.of_row.clone()
            }
            (None, None) => (0..table.rows() as u32).collect(),
        };
        let repeats = repeats.as_ref();
        let Split { training: rows, validation: held_out } = if share > 0.0 {
            Split::new(&goal.strata(), groups, share, &mut run.stream("table split", 0))
        } else {
            Split { training: (0..table.rows()).collect(), validation: Vec::new() }
        };
        work(&Training { table, encoding, values, goal, rows, groups, repeats, scans, options, run }, &held_out, notes)
    }
}

impl TableModel {
    /// The columns that the model was trained on, in order.
    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.schema.fields[..self.schema.width()].iter().map(|field| &field.name[..])
    }

    /// The column that the target came from, if it had a name.
    pub fn target_name(&self) -> Option<&str> {
        self.target_name.as_deref()
    }

    /// Whether the training file had decimal commas, as a later file that does not show its mark then has.
    pub fn has_decimal_comma(&self) -> bool {
        self.decimal_comma
    }

    /// The column that names the rows of a `table` to predict: its index, or an identifier that is no input.
    pub fn identifier(&self, table: &Table) -> Option<usize> {
        let find = table.finder();
        let known = self.identifiers.iter().chain(&table.writing().index).find_map(|name| find(name));
        known.filter(|_| table.is_named()).or_else(|| {
            let read: HashSet<usize> = self.column_names().chain(self.target_name()).filter_map(&find).collect();
            let names = |&at: &usize| encoding::is_identifier(&table.names()[at], &table.columns()[at]);
            (0..table.names().len()).filter(|at| table.is_named() && !read.contains(at)).find(names)
        })
    }

    /// After loading: whether the parts fit together, so that prediction cannot panic. No classes means a regressor.
    pub(crate) fn check(&self, classes: usize) -> Result<()> {
        let misfit = || Error::Data("the table model's parts do not fit each other".into());
        let (columns, width) = (self.schema.fields.len(), self.features.len());
        let scores = self.link.scores(classes).ok_or_else(misfit)?;
        match &self.predictor {
            _ if !self.schema.is_sound() || !self.features.iter().all(|feature| feature.fits(columns)) => Err(misfit()),
            Predictor::Sum(sum) if sum.fits(columns, width, scores) => Ok(()),
            Predictor::Implicit(model) => model.check(width, scores),
            Predictor::Network(network, names) if names.len() == width && width > 0 => network.check(width, scores),
            Predictor::Polynomial(network) if width > 0 => network.check(width, scores),
            _ => Err(misfit()),
        }?;
        self.novelty.as_ref().is_none_or(|novelty| novelty.fits(&self.used_columns())).then_some(()).ok_or_else(misfit)
    }

    /// For a model of format 1, whose test found interactions where there were none.
    pub(crate) fn withdraw_p_values(&mut self, notes: &mut [String]) {
        self.explanation.withdraw();
        let claims = notes
            .iter_mut()
            .filter(|note| note.starts_with("Significant terms:") || note.starts_with("Nothing found:"));
        claims.for_each(|note| *note = "The terms were tested by a faulty method.".into());
    }

    pub(crate) fn terms(&self) -> Option<TermsExplanation> {
        Some(self.explanation.clone())
    }

    pub(crate) fn nucleus(&self) -> Option<NucleusExplanation> {
        if let Predictor::Network(network, names) = &self.predictor { network.nucleus(names.clone()) } else { None }
    }
}

/// At most `most` of the rows, drawn at random and kept in order.
fn sample(mut rows: Vec<usize>, most: usize, purpose: &str, run: Run) -> Vec<usize> {
    if rows.len() > most {
        rows = rows.partial_shuffle(&mut run.stream(purpose, 0), most).0.to_vec();
        rows.sort_unstable();
    }
    rows
}

fn mean_and_deviation(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    // In units of the largest, so that no square overflows.
    let (count, unit) =
        (values.len() as f64, values.clone().fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most)));
    let mean = values.clone().map(|value| value / unit).sum::<f64>() / count;
    (unit * mean, unit * (values.map(|value| (value / unit - mean).powi(2)).sum::<f64>() / count).sqrt())
}
