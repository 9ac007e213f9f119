//! `--model auto` on a table: a blend of a linear model and boosted trees, fed the terms that they would miss.
//!
//! Validation rows choose each member's size and its weight in the blend, which also calibrates the probabilities. The
//! blend is a sum of scores, so the result is one [`Sum`].

mod bins;
mod boosting;
mod candidates;
mod growing;
mod linear;
mod member;
mod minimise;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use bins::Bins;
use boosting::Boosting;
use candidates::Candidates;
use linear::Linear;
use member::{Judge, Member};
use nuclet_kernels::math;
use rand::seq::SliceRandom;

use super::discovery::Discovery;
use super::encoding::{Encoding, Feature};
use super::goal::Goal;
use super::sum::Sum;
use super::{Learned, Predictor, Training};
use crate::Result;
use crate::data::Split;
use crate::terms::Groups;

const FOLDS: usize = 5;
/// Folds are run until they have held out this many rows, and no fold holds out many more than the most.
const ENOUGH_VALIDATION: usize = 1500;
const MOST_VALIDATION: usize = 20_000;
/// A class with fewer rows needs them all to be scored.
const RARE: f64 = 50.0;
/// With fewer rows or groups, nothing is held out.
const FEWEST_VALIDATED: usize = 10;
/// With this many rows, training again on the held-out ones too is not worth twice the time.
const MANY_ROWS: usize = 100_000;
/// Each class takes a tree a round, so with more than this the trees are left out.
const MOST_TREE_OUTPUTS: usize = 200;
/// Up to this many columns, the linear model also gets each level of a number that has few.
const FEW_COLUMNS: usize = 200;
/// The p-value from which the search's effects are a member, and the levels up to which a pair gets its whole table.
const STRONG_P_VALUE: f64 = 1e-5;
const TABLED_LEVELS: usize = 4;
/// A member whose weight in the blend is below this is left out.
const LEAST_WEIGHT: f32 = 0.05;

pub(super) fn fit(training: &Training, notes: &mut Vec<String>) -> Result<Learned> {
    let discovery = Discovery::search(training, notes)?;
    let folds = folds(training);
    let rows = folds.iter().flat_map(|fold| &fold.validation).copied().collect();
    let judge = Judge { folds, rows, goal: training.goal, prior: training.goal.prior(&training.rows) };
    training.run.workers.install(|| blend(training, &judge, discovery, notes))
}

fn blend(training: &Training, judge: &Judge, discovery: Discovery, notes: &mut Vec<String>) -> Result<Learned> {
    let Training { encoding, goal, run, .. } = *training;
    let (width, outputs) = (encoding.profiles.len(), goal.outputs());
    // A far outlier would swamp a class's odds, while a quantity may well follow it.
    let reach = if let Goal::Classes { .. } = goal { 6.0 } else { 100.0 };
    let columns: Vec<Feature> =
        (0..width).flat_map(|column| encoding.features(column, reach, width <= FEW_COLUMNS)).collect();
    // Declared before the members, which borrow them.
    let (plain_bins, bins) = (OnceCell::new(), OnceCell::new());
    let has_trees = outputs <= MOST_TREE_OUTPUTS && !columns.is_empty();
    let linear = Linear::member(training, judge, "linear model", &columns, 0..columns.len())?;
    let mut candidates = Candidates::new(training, judge, &discovery, &linear.scores);
    let mut members = vec![linear];
    // On a large table chance hardly flatters a term, and growing the trees twice would double the time.
    if has_trees && (candidates.is_empty() || training.rows.len() < MANY_ROWS) {
        members.push(Boosting::member(training, judge, plain_bins.get_or_init(|| Bins::new(training, &[])))?);
        candidates.narrow(&blended(&members, &weigh(&members, judge)));
    }
    let products = candidates.features();
    let effects = effects(&discovery, encoding);
    let features = [&products[..], &columns, &effects].concat();
    let plain = products.len() + columns.len();
    if !products.is_empty() {
        members = vec![
            Linear::member(training, judge, "terms", &features, 0..products.len())?,
            Linear::member(training, judge, "linear model with terms", &features, 0..plain)?,
        ];
        if has_trees {
            members.push(Boosting::member(training, judge, bins.get_or_init(|| Bins::new(training, &products)))?);
        }
    }

    if !effects.is_empty() {
        members.push(Linear::member(training, judge, "curves and interactions", &features, plain..features.len())?);
    }

    let weights = weigh(&members, judge);
    let link = goal.link();
    let validation = (!judge.rows.is_empty()).then(|| {
        let mut scores = blended(&members, &weights);
        scores.chunks_exact_mut(outputs).for_each(|row| math::add_scaled(row, 1.0, &judge.prior));
        goal.score(&judge.rows, &link.apply(scores, judge.rows.len()), training.groups)
            .cross_validated((judge.folds.len() - 1) as f64 / (FOLDS - 1) as f64)
    });
    let (mut sum, mut shares) = (Sum::new(features.len(), outputs), Vec::new());
    sum.biases.copy_from_slice(&judge.prior);
    for (member, weight) in members.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0) {
        shares.push(format!("{weight:.2} × {}", member.name));
        member.add_to(&mut sum, weight, &training.rows, run)?;
    }
    notes.push(match shares[..] {
        [] => "No column helped on the validation rows, so the model predicts the same for every row.".into(),
        _ => format!("The model is {}.", shares.join(" + ")),
    });
    if validation.is_none() {
        notes.push(
            "No rows were held out, so the model's size was not tuned and its probabilities are not calibrated.".into(),
        );
    }
    Ok(Learned { features, predictor: Predictor::Sum(sum), link, discovery: Some(discovery), validation })
}

/// The columns of the search's own regression, unless they are only lines and levels, which the linear model has.
///
/// A pair of columns with few levels also gets every cell of its table, since the search keeps only the fewest that fit.
fn effects(discovery: &Discovery, encoding: &Encoding) -> Vec<Feature> {
    let findings = || discovery.found.iter().flat_map(|found| &found.findings);
    // They were chosen on all rows, so validation flatters them; that matters little once the evidence is strong.
    let strong = || findings().filter(|one| one.ln_p_value < STRONG_P_VALUE.ln());
    if !strong().any(|one| one.is_curve || one.columns.len() > 1) {
        return Vec::new();
    }
    let mut features: Vec<Feature> = discovery.products().into_iter().cloned().map(Feature::Centred).collect();
    let has_few = |column: u32| (2..=TABLED_LEVELS).contains(&encoding.profiles[column as usize].levels.len());
    let pairs: BTreeSet<[u32; 2]> = strong().filter_map(|one| one.columns[..].try_into().ok()).collect();
    for [first, second] in pairs.into_iter().filter(|&[first, second]| has_few(first) && has_few(second)) {
        for one in encoding.conditions(first as usize) {
            features.extend(encoding.conditions(second as usize).map(|other| Feature::Product(vec![one, other])));
        }
    }
    features
}

/// What the weighted members add to the prior, in the judge's rows.
fn blended(members: &[Member], weights: &[f32]) -> Vec<f32> {
    let mut scores = vec![0.0; members[0].scores.len()];
    members.iter().zip(weights).for_each(|(member, &weight)| math::add_scaled(&mut scores, weight, &member.scores));
    scores
}

/// The weights, none negative, with which the members' scores have the least validation loss.
fn weigh(members: &[Member], judge: &Judge) -> Vec<f32> {
    /// Draws the weights towards each member's trust, which decides where few rows or no errors leave them open.
    const PULL: f32 = 16.0;
    let mut kept: Vec<usize> = (0..members.len()).collect();
    loop {
        let trust: f32 = kept.iter().map(|&at| members[at].trust).sum();
        let mut weights: Vec<f32> = kept.iter().map(|&at| members[at].trust / trust).collect();
        minimise::minimise(&mut weights, 50, |weights, gradient| {
            let mut scores = vec![0.0; members[0].scores.len()];
            kept.iter()
                .zip(weights)
                .for_each(|(&at, &weight)| math::add_scaled(&mut scores, weight, &members[at].scores));
            let mut loss = judge.descend(&judge.rows, &mut scores);
            // A quantity's squared error is in units of its variance, and not of the noise that is left.
            let pull = if let Goal::Values { .. } = judge.goal { PULL / 400.0 } else { PULL };
            for ((&at, weight), gradient) in kept.iter().zip(weights).zip(gradient) {
                let excess = weight - members[at].trust / trust;
                *gradient = math::dot(&scores, &members[at].scores) + pull * excess;
                loss += f64::from(0.5 * pull * excess * excess);
            }
            loss
        });
        match (0..kept.len()).min_by(|&a, &b| weights[a].total_cmp(&weights[b])) {
            Some(lightest) if weights[lightest] < LEAST_WEIGHT => kept.remove(lightest),
            _ => {
                return (0..members.len())
                    .map(|member| kept.binary_search(&member).map_or(0.0, |at| weights[at]))
                    .collect();
            }
        };
    }
}

/// Up to five folds of whole groups, with each class spread evenly; or one split, if the user gave its share.
fn folds(training: &Training) -> Vec<Split> {
    let (strata, groups, rows) = (training.goal.strata(), training.groups, training.rows.len());
    let random = &mut training.run.stream("table folds", 0);
    let single = training
        .options
        .validation
        .or((rows > FOLDS * MOST_VALIDATION).then_some(MOST_VALIDATION as f32 / rows as f32));
    if let Some(share) = single {
        return Some(Split::new(&strata, groups, share, random))
            .filter(|split| !split.validation.is_empty())
            .into_iter()
            .collect();
    }
    let mut order = training.rows.clone();
    order.sort_by_key(|&row| groups[row]);
    let mut members: Vec<&[usize]> = order.chunk_by(|&a, &b| groups[a] == groups[b]).collect();
    if rows < FEWEST_VALIDATED || members.len() < 2 {
        return Vec::new();
    }
    members.shuffle(random);
    members.sort_by_key(|group| strata[group[0]]);
    let mut fold_of = vec![0; rows];
    for (group, fold) in members.iter().zip((0..FOLDS).cycle()) {
        group.iter().for_each(|&row| fold_of[row] = fold);
    }
    // Groups differ from each other more than rows do, so they get every fold, as does a rare class.
    let rarest = Groups::new(&strata).sums(std::iter::repeat(1.0)).into_iter().fold(f64::MAX, f64::min);
    let count = if members.len() < rows || rarest < RARE { FOLDS } else { (FOLDS * ENOUGH_VALIDATION).div_ceil(rows) };
    let fold = |fold: usize| {
        let (validation, training) = (0..rows).partition(|&row| fold_of[row] == fold);
        Split { training, validation }
    };
    (0..count.min(FOLDS).min(members.len())).map(fold).collect()
}
