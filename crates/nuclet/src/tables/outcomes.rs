//! The outcome by combination of a term's levels.

use std::collections::BTreeMap;

use super::encoding::Feature;
use super::{Combination, Training};
use crate::terms::{Factor, Test};

/// A term with more combinations than this is shown by its conditions, and failing that by its sign.
const MOST_COMBINATIONS: usize = 81;
const MOST_AXES: usize = 6;
/// The outcome of fewer rows than this is withheld.
const FEWEST_ROWS: usize = 5;

/// One way to sort rows: its title, the names of its levels, and each row's level.
struct Axis {
    title: String,
    levels: Vec<String>,
    places: Vec<usize>,
}

/// The titles of the axes, and the combinations that occur.
pub(super) fn combinations(
    factors: &[Factor],
    output: usize,
    rows: &[usize],
    training: &Training,
) -> (Vec<String>, Vec<Combination>) {
    let by_column = |all_levels: bool| -> Option<Vec<Axis>> {
        let (mut axes, mut size) = (Vec::new(), 1);
        for &factor in factors {
            let axis = column_axis(factor, all_levels, rows, training);
            size *= (0..axis.levels.len()).filter(|level| axis.places.contains(level)).count();
            if size > MOST_COMBINATIONS || axes.len() == MOST_AXES {
                return None;
            }
            axes.push(axis);
        }
        Some(axes)
    };
    let axes = by_column(true).or_else(|| by_column(false)).unwrap_or_else(|| {
        let signs = training.values.rows(rows, &[Feature::of_term(factors)]);
        let places = signs.iter().map(|&sign| usize::from(sign > 0.0)).collect();
        vec![Axis { title: "product".into(), levels: vec!["< 0".into(), "> 0".into()], places }]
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

/// A column by all its levels, if it has levels and they are wanted; otherwise by its condition, or a number by quarters.
fn column_axis(factor: Factor, all_levels: bool, rows: &[usize], training: &Training) -> Axis {
    let (column, encoding) = (factor.column, training.encoding);
    let profile = &encoding.profiles[column as usize];
    let values = training.values.column(column as usize, rows);
    let cut = |test: &Test| if let Test::Within(low, _) = test { Some(*low) } else { None };
    let mut tests = match factor.test() {
        Some(test) if profile.levels.is_empty() => cut(&test).map_or(Vec::new(), |cut| Test::between(&[cut])),
        Some(test) if !all_levels => vec![test],
        None if profile.levels.is_empty() => {
            let cuts: Vec<f32> = profile.tests.iter().filter_map(cut).collect();
            let step = (cuts.len() + 1).div_ceil(if all_levels { 4 } else { 2 });
            Test::between(&cuts.into_iter().skip(step - 1).step_by(step).collect::<Vec<_>>())
        }
        _ => profile.levels.iter().map(|&level| Test::Within(level.next_down(), level)).collect(),
    };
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
