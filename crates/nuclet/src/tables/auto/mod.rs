//! `--model auto` on a table: the terms that the search finds, fed to a linear model and to boosted trees, blended.
//!
//! Validation rows choose each member's size and its weight in the blend, which also calibrates the probabilities. The
//! blend is a sum of scores, so the result is one [`Sum`].

mod bins;
mod boosting;
mod linear;
mod member;
mod minimise;
mod tree;

use bins::Bins;
use boosting::Boosting;
use linear::Linear;
use member::{Judge, Member, Start};
use nuclet_kernels::math;
use rand::seq::SliceRandom;

use super::discovery::Discovery;
use super::encoding::Feature;
use super::goal::Goal;
use super::sum::{Link, Sum};
use super::{Learned, Predictor, Training};
use crate::Result;
use crate::data::Split;
use crate::model::Validation;

const FOLDS: usize = 5;
/// Folds are run until they have held out this many rows, and no fold holds out many more than the most.
const ENOUGH_VALIDATION: usize = 1500;
const MOST_VALIDATION: usize = 20_000;
/// With fewer rows or groups, nothing is held out.
const FEWEST_VALIDATED: usize = 10;
/// With this many rows, training again on the held-out ones too is not worth twice the time.
const MANY_ROWS: usize = 100_000;
/// Each class takes a tree a round, so with more than this the trees are left out.
const MOST_TREE_OUTPUTS: usize = 200;
/// Up to this many columns, the linear model also gets each level of a number that has few.
const FEW_COLUMNS: usize = 200;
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
    // Declared before the members, which borrow it.
    let bins = std::cell::OnceCell::new();
    let plain = Linear::member(training, judge, "linear model", &columns, 0..columns.len())?;
    let products = interactions(training, judge, &discovery, &plain.scores);
    let features = [&products[..], &columns].concat();
    let mut members = match products.len() {
        0 => vec![plain],
        count => vec![
            Linear::member(training, judge, "terms", &features, 0..count)?,
            Linear::member(training, judge, "linear model with terms", &features, 0..features.len())?,
        ],
    };
    if outputs <= MOST_TREE_OUTPUTS && !features.is_empty() {
        let bins = bins.get_or_init(|| Bins::new(training, &products));
        let (steps, shape) = boosting::plan(training.rows.len(), bins.inputs.len(), outputs);
        // Trees vary much from one small sample to the next.
        let trust = (training.rows.len() as f32 / 2000.0).clamp(0.3, 1.0);
        let start: Start = Box::new(move |split| Box::new(Boosting::new(bins, judge, shape, split, run)));
        members.push(Member::tune("boosted trees", start, steps, judge, run)?.trusted(trust));
    }

    let weights = weigh(&members, judge);
    let link = if outputs > 1 { Link::Softmax } else { goal.link(vec![0.0]) };
    let validation = (!judge.rows.is_empty()).then(|| {
        let mut scores = judge.prior.repeat(judge.rows.len());
        members
            .iter()
            .zip(&weights)
            .for_each(|(member, &weight)| math::add_scaled(&mut scores, weight, &member.scores));
        Validation { examples: judge.rows.len(), score: goal.score(&judge.rows, &link.apply(scores, judge.rows.len())) }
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

/// The terms that a linear model misses, given its validation `scores`; and if there are any, the terms of one column.
///
/// Terms were chosen on all rows, so those that merely trace a smooth effect would look better in validation than they are.
fn interactions(training: &Training, judge: &Judge, discovery: &Discovery, scores: &[f32]) -> Vec<Feature> {
    let mut slopes = scores.to_vec();
    judge.descend(&judge.rows, &mut slopes);
    let (outputs, rows) = (judge.prior.len(), judge.rows.len() as f64);
    let terms = discovery.terms();
    let products: Vec<Feature> = terms.iter().map(|term| Feature::Product(discovery.factors(term))).collect();
    if judge.rows.is_empty() || products.is_empty() {
        return products;
    }
    let signs = training.values.rows(&judge.rows, &products);
    let is_missed = |index: usize| {
        let signs = signs[index..].iter().step_by(products.len()).map(|&sign| f64::from(sign));
        let mean = signs.clone().sum::<f64>() / rows;
        let owners = (0..outputs).filter(|&output| discovery.found[output].terms.contains(terms[index]));
        let gain = |output: usize| {
            let parts = signs
                .clone()
                .zip(slopes[output..].iter().step_by(outputs))
                .map(|(sign, &slope)| (sign - mean) * f64::from(slope));
            0.5 * parts.clone().sum::<f64>().powi(2) / (parts.map(|part| part * part).sum::<f64>() + 1e-12)
        };
        // A part of the rows shows a part of the evidence.
        let cost =
            discovery.significance.cost(terms[index].len()) * (rows / discovery.rows.len() as f64).clamp(0.3, 1.0);
        owners.map(gain).any(|gain| gain > 0.5 * cost)
    };
    let is_missed: Vec<bool> = (0..terms.len()).map(|index| terms[index].len() > 1 && is_missed(index)).collect();
    let is_fed = |index: &usize| is_missed[*index] || terms[*index].len() == 1 && is_missed.contains(&true);
    (0..terms.len()).filter(is_fed).map(|index| products[index].clone()).collect()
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
    // Groups differ from each other more than rows do, so they get every fold.
    let count = if members.len() < rows { FOLDS } else { (FOLDS * ENOUGH_VALIDATION).div_ceil(rows) };
    let fold = |fold: usize| {
        let (validation, training) = (0..rows).partition(|&row| fold_of[row] == fold);
        Split { training, validation }
    };
    (0..count.min(FOLDS).min(members.len())).map(fold).collect()
}
