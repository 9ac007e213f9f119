//! Telling rows that are copies of each other, and so are no further evidence, from rows that are equal by chance.

use std::collections::HashSet;

use super::encoding::Values;
use super::goal::Goal;
use crate::random::{Draw, Random};
use crate::terms::Groups;

pub(super) enum Repeats {
    /// No more than independent columns would give, or with outcomes that differ as those of independent rows do.
    Chance,
    /// These rows, one for each distinct input, are all the evidence that there is.
    Copies(Vec<usize>),
    /// Inputs that cannot be equal by chance, with differing outcomes: one subject, measured several times.
    Replicates(Groups),
}

/// Looks at the `columns` of some `rows`.
pub(super) fn find(values: &Values, columns: &[usize], rows: &[usize], goal: &Goal, random: &mut Random) -> Repeats {
    let Some(groups) = equal_rows(columns, rows.len(), |column| values.column(column, rows)) else {
        return Repeats::Chance;
    };
    let redrawn =
        |column| values.column(column, &rows.iter().map(|_| rows[random.below(rows.len())]).collect::<Vec<_>>());
    let distinct_by_chance = equal_rows(columns, rows.len(), redrawn).map_or(rows.len(), |groups| groups.count);
    let (repeats, by_chance) = (rows.len() - groups.count, rows.len() - distinct_by_chance);
    if repeats <= 2 * by_chance && groups.count as f64 >= 0.85 * distinct_by_chance as f64 {
        return Repeats::Chance;
    }

    // Related columns repeat too, but then the outcomes within a group differ about as often as any others.
    let outcomes = Groups::new(rows.iter().map(|&row| match goal {
        Goal::Classes { indices, .. } => indices[row],
        Goal::Values { values, .. } => values[row].to_bits(),
    }));
    let ones = || std::iter::repeat(1.0);
    let commonest = outcomes.sums(ones()).into_iter().fold(0.0, f64::max) / rows.len() as f64;
    let sizes = groups.sums(ones());
    let expected: f64 = sizes.iter().map(|size| 1.0 - commonest.powf(size - 1.0)).sum();
    let (mut firsts, mut mixed) = (Vec::new(), HashSet::new());
    for (place, &group) in groups.of_row.iter().enumerate() {
        match firsts.get(group as usize) {
            Some(&first) if outcomes.of_row[first] != outcomes.of_row[place] => drop(mixed.insert(group)),
            Some(_) => {}
            None => firsts.push(place),
        }
    }
    if (mixed.len() as f64) < 0.25 * expected {
        Repeats::Copies(firsts.into_iter().map(|place| rows[place]).collect())
    } else if repeats > 10 * by_chance && sizes.iter().all(|&size| 40.0 * size <= rows.len() as f64) {
        Repeats::Replicates(groups)
    } else {
        Repeats::Chance
    }
}

/// The rows grouped by a hash of their cells; `None` if all differ.
fn equal_rows(columns: &[usize], rows: usize, mut read: impl FnMut(usize) -> Vec<f32>) -> Option<Groups> {
    let mut hashes = vec![0_u64; rows];
    for (&column, count) in columns.iter().zip(1_usize..) {
        for (hash, value) in hashes.iter_mut().zip(read(column)) {
            *hash = (*hash ^ u64::from(value.to_bits())).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        }
        // Most tables show within a few columns that no two rows are equal.
        if count >= 4 && count.is_power_of_two() || count == columns.len() {
            let groups = Some(Groups::new(&hashes)).filter(|groups| groups.count < rows)?;
            if count == columns.len() {
                return Some(groups);
            }
        }
    }
    None
}
