//! Telling rows that are copies of each other, and so are no further evidence, from rows that are equal by chance.

use std::collections::HashSet;

use super::encoding::{Encoding, Values};
use super::goal::Goal;
use super::neighbours;
use crate::random::{Draw, Random};
use crate::run::Run;
use crate::terms::Groups;

/// Groups of more rows than this on average, unless they are equally large, are levels that fresh data has too.
const MOST_COPIES: f64 = 10.0;
/// With fewer groups for each class, the groups are the classes themselves.
const GROUPS_PER_CLASS: usize = 5;

/// Rows whose inputs are equal or nearly so, more often than independent columns would give.
pub(super) struct Repeats {
    pub groups: Groups,
    /// Whether a group has one outcome, and so is one piece of evidence. Otherwise it is a subject measured several times.
    pub are_copies: bool,
}

impl Repeats {
    /// Among all `rows` rows. `None` also if outcomes differ within groups as those of independent rows do.
    pub fn find(encoding: &Encoding, values: &Values, rows: usize, goal: &Goal, run: Run) -> Option<Self> {
        // A date's other parts follow from its first.
        let mut columns: Vec<usize> =
            (0..encoding.profiles.len()).filter(|&column| !encoding.profiles[column].tests.is_empty()).collect();
        columns.dedup_by_key(|column| encoding.schema.source(*column));
        let clumps = neighbours::clumps(encoding, values, &columns, rows, run).filter(|groups| are_small(groups, goal));
        let (groups, is_beyond_chance) = match clumps {
            Some(groups) => (groups, true),
            None => surplus(values, &columns, rows, &mut run.stream("repeats", 0))?,
        };

        // Related columns repeat too, but then the outcomes within a group differ about as often as any others.
        let outcomes = Groups::new((0..rows).map(|row| match goal {
            Goal::Classes { indices, .. } => indices[row],
            Goal::Values { values, .. } => values[row].to_bits(),
        }));
        let commonest = sizes(&outcomes).into_iter().fold(0.0, f64::max) / rows as f64;
        let sizes = sizes(&groups);
        let expected: f64 = sizes.iter().map(|size| 1.0 - commonest.powf(size - 1.0)).sum();
        let cells = Groups::new(groups.of_row.iter().zip(&outcomes.of_row));
        let mut outcomes_seen = vec![0; groups.count];
        firsts(&cells, 0..rows).for_each(|row| outcomes_seen[groups.of_row[row] as usize] += 1);
        let are_copies = (outcomes_seen.iter().filter(|&&count| count > 1).count() as f64) < 0.25 * expected;
        let are_subjects = is_beyond_chance && sizes.iter().all(|&size| 20.0 * size <= rows as f64);
        (are_copies || are_subjects).then_some(Self { groups, are_copies })
    }

    /// Whether fresh data will have other rows than these, so that validation must keep each group on one side.
    pub fn are_passing(&self, goal: &Goal) -> bool {
        are_small(&self.groups, goal)
    }
}

/// The first of some `rows` in each group.
pub(super) fn firsts(groups: &Groups, rows: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    let mut seen = HashSet::new();
    rows.filter(move |&row| seen.insert(groups.of_row[row]))
}

fn sizes(groups: &Groups) -> Vec<f64> {
    groups.sums(std::iter::repeat(1.0))
}

/// Whether groups are like copies, and not like classes or the levels of a category.
fn are_small(groups: &Groups, goal: &Goal) -> bool {
    let (mean, deviation) = super::mean_and_deviation(sizes(groups).into_iter());
    let is_even = deviation * deviation < 0.25 * mean;
    groups.count < groups.of_row.len()
        && groups.count >= GROUPS_PER_CLASS * goal.outputs().max(2)
        && (mean <= MOST_COPIES && deviation <= 3.0 * MOST_COPIES || is_even)
}

/// The groups of equal rows, if they repeat more than chance has it; and whether far more.
fn surplus(values: &Values, columns: &[usize], rows: usize, random: &mut Random) -> Option<(Groups, bool)> {
    let all: Vec<usize> = (0..rows).collect();
    let groups = equal_rows(columns, rows, |column| values.column(column, &all))?;
    let redrawn = |column| values.column(column, &all.iter().map(|_| random.below(rows)).collect::<Vec<_>>());
    let distinct_by_chance = equal_rows(columns, rows, redrawn).map_or(rows, |groups| groups.count);
    let (repeats, by_chance) = (rows - groups.count, rows - distinct_by_chance);
    (repeats > 2 * by_chance || (groups.count as f64) < 0.85 * distinct_by_chance as f64)
        .then_some((groups, repeats > 10 * by_chance))
}

/// A hash of some cells, with one more.
pub(super) fn mixed(hash: u64, cell: f32) -> u64 {
    (hash ^ u64::from(cell.to_bits())).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

/// The rows grouped by a hash of their cells; `None` if all differ.
fn equal_rows(columns: &[usize], rows: usize, mut read: impl FnMut(usize) -> Vec<f32>) -> Option<Groups> {
    let mut hashes = vec![0_u64; rows];
    for (&column, count) in columns.iter().zip(1_usize..) {
        hashes.iter_mut().zip(read(column)).for_each(|(hash, cell)| *hash = mixed(*hash, cell));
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
