//! The papers' networks on tables: the implicit model, the nucleus, the DBN and the explicit higher-order network.

use super::discovery::Discovery;
use super::encoding::{Condition, Feature};
use super::goal::Goal;
use super::link::Link;
use super::{Learned, Predictor, Training};
use crate::classic::RowNetwork;
use crate::data::{LabelledRows, Split};
use crate::higher_order::RowPolynomial;
use crate::terms::Test;
use crate::terms::implicit::{Implicit, Settings, Validated};
use crate::{Error, Kind, Result};

/// These networks hold their inputs in memory, up to 200 MB of them.
const MOST_VALUES: usize = 50_000_000;
/// Standard deviations at which an input is cut off.
const REACH: f32 = 6.0;
/// Examples that the implicit model sees by default, within bounds on its epochs.
const VISITS: usize = 400_000;
/// The share of the rows that chooses the implicit model's λ. With fewer rows, none are held out.
const VALIDATION: f32 = 0.15;
const FEWEST_VALIDATED: usize = 100;
/// Thresholds that the implicit model takes of a number: its gradient fades fast as inputs are added.
const IMPLICIT_CUTS: usize = 3;
/// A table with no more conditions than this keeps them all.
const FEW_CONDITIONS: usize = 45;

/// `--model nucleus`, `dbn` and `higher-order`.
pub(super) fn fit_network(training: &Training, notes: &mut Vec<String>) -> Result<Learned> {
    let Training { encoding, options, run, .. } = *training;
    let Goal::Classes { indices, names } = training.goal else {
        return Err(Error::Data(format!(
            "the {} model needs classes, but the target is continuous: use auto, terms or implicit, or pass --task classes",
            options.model
        )));
    };
    let mut features: Vec<_> =
        (0..encoding.profiles.len()).flat_map(|column| encoding.features(column, REACH, false)).collect();
    let (rows, values) = inputs(training, &mut features, notes);
    let labels: Vec<u32> = rows.iter().map(|&row| indices[row]).collect();
    let rows = LabelledRows { values: &values, width: features.len(), labels: &labels, classes: names.len() };
    let predictor = if options.model == Kind::HigherOrder {
        let network = RowPolynomial::fit(rows, options, run)?;
        notes.extend(network.notes());
        Predictor::Polynomial(network)
    } else {
        let network = RowNetwork::fit(rows, options, run)?;
        notes.extend(network.notes());
        Predictor::Network(network, features.iter().map(|feature| encoding.describe(feature)).collect())
    };
    Ok(Learned { features, predictor, link: Link::Identity, discovery: None, validation: None })
}

/// `--model implicit`. Its terms are those of its units that pass the same test as the search's.
pub(super) fn fit_implicit(training: &Training, notes: &mut Vec<String>) -> Result<Learned> {
    let Training { encoding, goal, options, run, .. } = *training;
    let are_many = encoding.profiles.iter().map(|profile| profile.tests.len()).sum::<usize>() > FEW_CONDITIONS;
    let thinned = |column: usize| {
        let profile = &encoding.profiles[column];
        let step = if are_many && profile.levels.is_empty() {
            profile.tests.len().div_ceil(IMPLICIT_CUTS + 1).max(1)
        } else {
            1
        };
        let is_kept =
            move |(condition, place): &(Condition, usize)| place % step == 0 || condition.test == Test::Missing;
        encoding.conditions(column).zip(1..).filter(is_kept).map(|(condition, _)| condition)
    };
    let conditions: Vec<Condition> = (0..encoding.profiles.len()).flat_map(thinned).collect();
    let mut features = conditions.iter().map(|&condition| Feature::Product(vec![condition])).collect();
    let (rows, inputs) = inputs(training, &mut features, notes);

    // Outputs lie between -1 and 1, so a continuous target is scaled to lie well inside that.
    let outputs = goal.outputs();
    let values = || rows.iter().flat_map(|&row| (0..outputs).map(move |output| goal.value(row, output)));
    let (targets, link): (Vec<f32>, _) = match *goal {
        Goal::Classes { .. } => (values().map(|value| 2.0 * value - 1.0).collect(), Link::Bipolar),
        Goal::Values { mean, scale, .. } => {
            let reach = 1.1 * values().fold(1.0, |most, value| value.abs().max(most));
            (values().map(|value| value / reach).collect(), Link::Value { mean, scale: scale * f64::from(reach) })
        }
    };
    let defaults = Settings::default();
    let settings = Settings {
        units: options.table.units.unwrap_or(defaults.units * outputs.min(2)),
        epochs: options.epochs.unwrap_or((VISITS / rows.len()).clamp(5, 400)),
        ..defaults
    };
    let [strata, groups] =
        [&goal.strata()[..], training.groups].map(|all| rows.iter().map(|&row| all[row]).collect::<Vec<_>>());
    let share = options.validation.unwrap_or(if rows.len() < FEWEST_VALIDATED { 0.0 } else { VALIDATION });
    let split = Split::new(&strata, &groups, share, &mut run.stream("validation", 0));
    let Validated { model, lambda, outputs } =
        Implicit::fit_validated(&inputs, features.len(), &targets, &split, &settings, run)?;
    drop(inputs);
    let held_out: Vec<usize> = split.validation.iter().map(|&place| rows[place]).collect();
    let validation =
        (!held_out.is_empty()).then(|| goal.score(&held_out, &link.apply(outputs, held_out.len()), training.groups));

    let terms = model.terms().into_iter().filter(|_| !conditions.is_empty());
    let terms: Vec<Vec<Condition>> =
        terms.map(|term| term.into_iter().map(|input| conditions[input]).collect()).collect();
    notes.push(format!(
        "Weight elimination, at λ = {lambda:.3}, left {} distinct products among {} units.",
        terms.len(),
        settings.units
    ));
    let discovery = Discovery::among(training, &terms, notes)?;
    Ok(Learned { features, predictor: Predictor::Implicit(model), link, discovery: Some(discovery), validation })
}

/// The rows to train on, and their features. Where no column varies, a constant feature is added.
fn inputs(training: &Training, features: &mut Vec<Feature>, notes: &mut Vec<String>) -> (Vec<usize>, Vec<f32>) {
    if features.is_empty() {
        features.push(Feature::Product(Vec::new()));
    }
    let rows =
        super::sample(training.rows.clone(), (MOST_VALUES / features.len()).max(1000), "network rows", training.run);
    if rows.len() < training.rows.len() {
        notes.push(format!("The network was trained on {} random rows, to bound its memory.", rows.len()));
    }
    let values = training.values.rows(&rows, features);
    (rows, values)
}
