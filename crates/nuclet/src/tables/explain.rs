//! From found terms to their explanation, with the outcome by combination of levels.

use std::collections::{BTreeMap, HashSet};
use std::f64::consts::LN_10;

use super::discovery::Discovery;
use super::encoding::{Condition, Feature, Test};
use super::{Combination, ExplainedTerm, TermSearch, TermsExplanation, Training};

/// A term with more combinations than this is shown by its conditions, and failing that by its sign.
const MOST_COMBINATIONS: usize = 81;
const MOST_AXES: usize = 6;
/// The outcome of fewer rows than this is withheld.
const FEWEST_ROWS: usize = 5;

pub(super) fn explain(discovery: &Discovery, training: &Training) -> TermsExplanation {
    let mut all = Vec::new();
    for (output, found) in discovery.found.iter().enumerate() {
        let weights = &found.weights[1 + discovery.covariates.len()..];
        all.extend(
            found
                .terms
                .iter()
                .zip(weights)
                .zip(&found.ln_p_values)
                .map(|((term, weight), ln_p)| (*ln_p, term, *weight, output)),
        );
    }
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut seen = HashSet::new();
    all.retain(|&(_, term, ..)| seen.insert(term));

    let terms = training.run.workers.map(all.len(), |index| {
        let (ln_p_value, term, weight, output) = all[index];
        let (factors, encoding) = (discovery.factors(term), training.encoding);
        let columns =
            factors.chunk_by(|a, b| a.column == b.column).map(|same| encoding.name(same[0].column).to_owned());
        let (axes, combinations) = combinations(&factors, output, &discovery.rows, training);
        ExplainedTerm {
            columns: columns.collect(),
            conditions: factors.iter().map(|&factor| encoding.describe(&Feature::Product(vec![factor]))).collect(),
            weight: weight * training.goal.scaling().1,
            p_value: ln_p_value.exp(),
            log10_p_value: ln_p_value / LN_10,
            class: training.goal.class(output).map(str::to_owned),
            axes,
            combinations,
        }
    });
    let search = TermSearch {
        rows: discovery.rows.len(),
        conditions: discovery.conditions.len(),
        exhaustive_order: discovery.found.iter().map(|found| found.exhaustive_order).min().unwrap_or(0),
        significance: discovery.significance.level,
        covariates: training.options.table.covariates.clone(),
    };
    TermsExplanation { terms, search: Some(search) }
}

/// One way to sort rows: its title, the names of its levels, and each row's level.
struct Axis {
    title: String,
    levels: Vec<String>,
    places: Vec<usize>,
}

fn combinations(
    factors: &[Condition],
    output: usize,
    rows: &[usize],
    training: &Training,
) -> (Vec<String>, Vec<Combination>) {
    let by_column = |all_levels: bool| -> Option<Vec<Axis>> {
        let (mut axes, mut size) = (Vec::new(), 1);
        for same in factors.chunk_by(|a, b| a.column == b.column) {
            let axis = column_axis(same, all_levels, rows, training);
            size *= (0..axis.levels.len()).filter(|level| axis.places.contains(level)).count();
            if size > MOST_COMBINATIONS || axes.len() == MOST_AXES {
                return None;
            }
            axes.push(axis);
        }
        Some(axes)
    };
    let axes = by_column(true).or_else(|| by_column(false)).unwrap_or_else(|| {
        let signs = training.values.rows(rows, &[Feature::Product(factors.to_vec())]);
        let places = signs.iter().map(|&sign| usize::from(sign > 0.0)).collect();
        vec![Axis { title: "product".into(), levels: vec!["= -1".into(), "= +1".into()], places }]
    });

    // For each combination: one of its rows, their number and their total.
    let mut cells = BTreeMap::new();
    for (index, &row) in rows.iter().enumerate() {
        let cell = axes.iter().fold(0, |cell, axis| cell * axis.levels.len() + axis.places[index]);
        let (_, count, total) = cells.entry(cell).or_insert((index, 0, 0.0));
        *count += 1;
        *total += f64::from(training.goal.value(row, output));
    }
    let (mean, scale) = training.goal.scaling();
    let combination = |(first, rows, total): (usize, usize, f64)| {
        let levels = axes.iter().map(|axis| axis.levels[axis.places[first]].clone()).collect();
        Combination { levels, rows, outcome: (rows >= FEWEST_ROWS).then(|| mean + scale * total / rows as f64) }
    };
    let combinations = cells.into_values().map(combination).collect();
    (axes.into_iter().map(|axis| axis.title).collect(), combinations)
}

/// A column by all its levels, if it has levels and they are wanted; otherwise by the `factors` that test it.
fn column_axis(factors: &[Condition], all_levels: bool, rows: &[usize], training: &Training) -> Axis {
    let (column, encoding) = (factors[0].column, training.encoding);
    let levels = &encoding.profiles[column as usize].levels;
    let values = training.values.column(column as usize, rows);
    let mut tests: Vec<Test> = factors.iter().map(|factor| factor.test).collect();
    if levels.is_empty() {
        let mut cuts: Vec<f32> =
            tests.iter().filter_map(|test| if let Test::Within(low, _) = test { Some(*low) } else { None }).collect();
        cuts.sort_by(f32::total_cmp);
        tests = if cuts.is_empty() { Vec::new() } else { Test::between(&cuts) };
    } else if all_levels {
        tests = levels.iter().map(|&level| Test::Within(level.next_down(), level)).collect();
    }
    if !tests.contains(&Test::Missing) && values.iter().any(|value| value.is_nan()) {
        tests.push(Test::Missing);
    }
    let place = |&value: &f32| tests.iter().position(|test| test.holds(value)).unwrap_or(tests.len());
    Axis {
        title: encoding.name(column).to_owned(),
        levels: tests.iter().map(|&test| encoding.level(column, test)).chain(["is other".into()]).collect(),
        places: values.iter().map(place).collect(),
    }
}
