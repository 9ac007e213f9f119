//! From the search's findings to their explanation.

use std::collections::{BTreeSet, HashSet};
use std::f64::consts::LN_10;

use super::discovery::Discovery;
use super::goal::Goal;
use super::{ExplainedTerm, TermSearch, TermsExplanation, Training, outcomes};
use crate::terms::Finding;

/// The pairs that are shown whether or not they are significant.
const BEST_PAIRS: usize = 20;
/// Points of a curve, and the share of the rows that it leaves out at either end.
const CURVE_POINTS: usize = 41;
const CURVE_TRIM: f64 = 0.01;
/// The strongest terms that others may be products of.
const MOST_PARTS: usize = 10;

pub(super) fn explain(discovery: &Discovery, training: &Training) -> TermsExplanation {
    let of_outputs = |pick: fn(&crate::terms::Found) -> &[Finding]| {
        discovery
            .found
            .iter()
            .enumerate()
            .flat_map(move |(output, found)| pick(found).iter().map(move |one| (one, output)))
    };
    let significant = strongest_first(of_outputs(|found| &found.findings).collect());
    let pairs = significant
        .iter()
        .copied()
        .chain(of_outputs(|found| &found.runners_up))
        .filter(|(one, _)| one.columns.len() == 2);
    let mut pairs = strongest_first(pairs.collect());
    pairs.truncate(BEST_PAIRS);

    let explained = |findings: &[(&Finding, usize)]| {
        training
            .run
            .workers
            .map(findings.len(), |index| term(findings[index].0, findings[index].1, &discovery.rows, training))
    };
    let (linked, others): (Vec<_>, Vec<_>) = significant.into_iter().partition(|(one, _)| one.is_linked);
    let mut terms = explained(&others);
    if let Goal::Classes { .. } = training.goal {
        mark_products(&mut terms);
    }
    let heritabilities = discovery.found.iter().filter_map(|found| found.heritability);
    let search = TermSearch {
        rows: discovery.rows.len(),
        conditions: discovery.factors,
        exhaustive_order: discovery.found.iter().map(|found| found.exhaustive_order).min().unwrap_or(0),
        columns: discovery.significance.columns(),
        significance: discovery.significance.level,
        covariates: discovery.covariates.clone(),
        heritability: heritabilities.reduce(f32::max),
    };
    TermsExplanation {
        terms,
        linked: explained(&linked),
        best_pairs: explained(&pairs),
        search: Some(search),
        warning: None,
    }
}

/// Each set of columns once, for the class with the most evidence.
fn strongest_first(mut findings: Vec<(&Finding, usize)>) -> Vec<(&Finding, usize)> {
    findings.sort_by(|(a, _), (b, _)| {
        a.ln_p_value.total_cmp(&b.ln_p_value).then(a.ln_plain_p_value.total_cmp(&b.ln_plain_p_value))
    });
    let mut seen = HashSet::new();
    findings.retain(|&(finding, _)| seen.insert(&finding.columns));
    findings
}

fn term(finding: &Finding, output: usize, rows: &[usize], training: &Training) -> ExplainedTerm {
    let Training { table, encoding, goal, .. } = *training;
    let estimate = finding.estimate.scaled(goal.scaling().1);
    let (axes, combinations) = outcomes::combinations(&finding.factors, output, rows, training);
    let variants = || finding.columns.iter().map(|&column| table.variant(encoding.schema.source(column as usize)));
    let placed = || variants().filter(|_| variants().any(|variant| variant.is_some()));
    ExplainedTerm {
        columns: finding.columns.iter().map(|&column| encoding.name(column).to_owned()).collect(),
        conditions: finding.factors.iter().map(|&factor| encoding.factor(factor)).collect(),
        weight: estimate.weight,
        interval: Some(estimate.interval()).filter(|ends| ends.iter().all(|end| end.is_finite())),
        p_value: finding.ln_p_value.exp(),
        log10_p_value: finding.ln_p_value / LN_10,
        log10_uncorrected_p_value: Some(finding.ln_plain_p_value / LN_10),
        class: goal.class(output).map(str::to_owned),
        chromosomes: placed().map(|variant| variant?.chromosome.clone()).collect(),
        positions: placed().map(|variant| variant?.position).collect(),
        is_linked: finding.is_linked,
        follows_from: Vec::new(),
        is_curved: finding.is_curve,
        curve: curve(finding, rows, training),
        axes,
        combinations,
    }
}

/// The main effect of a number at evenly spaced values.
fn curve(finding: &Finding, rows: &[usize], training: &Training) -> Vec<[f64; 2]> {
    let column = finding.columns[0] as usize;
    if finding.shape.is_empty() || !training.encoding.profiles[column].levels.is_empty() {
        return Vec::new();
    }
    let mut values = training.values.column(column, rows);
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f32::total_cmp);
    let trimmed = (CURVE_TRIM * values.len() as f64) as usize;
    let [low, high] = [trimmed, values.len() - 1 - trimmed].map(|rank| f64::from(values[rank]));
    let points: Vec<f32> =
        (0..CURVE_POINTS).map(|step| (low + (high - low) * step as f64 / (CURVE_POINTS - 1) as f64) as f32).collect();
    let mut effects = vec![0.0; CURVE_POINTS];
    for (product, weight) in &finding.shape {
        let mut piece = vec![1.0; CURVE_POINTS];
        product.iter().for_each(|factor| factor.multiply(&points, &mut piece));
        effects.iter_mut().zip(piece).for_each(|(effect, piece)| *effect += weight * f64::from(piece));
    }
    let (level, scale) = (
        effects[points.partition_point(|&point| point < values[values.len() / 2]).min(CURVE_POINTS - 1)],
        training.goal.scaling().1,
    );
    points.into_iter().zip(effects).map(|(point, effect)| [point.into(), scale * (effect - level)]).collect()
}

/// Marks each term that is the product of shorter ones, among them an interaction, and moves it behind the rest.
///
/// A chance that levels off, as under flipped labels, holds such products. An AND is not marked: it comes with its own
/// main effects, which makes its lower interactions no parts in their own right.
fn mark_products(terms: &mut [ExplainedTerm]) {
    let sets: Vec<BTreeSet<String>> = terms.iter().map(|term| term.columns.iter().cloned().collect()).collect();
    let stands_alone =
        |&index: &usize| sets.iter().all(|other| other.len() >= sets[index].len() || !other.is_subset(&sets[index]));
    let parts: Vec<usize> = (0..sets.len()).filter(stands_alone).take(MOST_PARTS).collect();
    let mut masks: Vec<u32> = (1..1 << parts.len()).collect();
    masks.sort_by_key(|mask| mask.count_ones());
    for mask in masks {
        let chosen = || parts.iter().zip(0..).filter(move |(_, bit)| mask >> bit & 1 == 1).map(|pair| &sets[*pair.0]);
        let product = chosen().fold(BTreeSet::new(), |product, set| &product ^ set);
        let longest = chosen().map(BTreeSet::len).max().unwrap_or(0);
        if let Some(index) = sets.iter().position(|set| *set == product && 1 < longest && longest < set.len())
            && terms[index].follows_from.is_empty()
        {
            let names = |set: &BTreeSet<String>| {
                sets.iter().position(|known| known == set).map(|part| terms[part].columns.clone())
            };
            terms[index].follows_from = chosen().filter_map(names).collect();
        }
    }
    terms.sort_by_key(|term| !term.follows_from.is_empty());
}
