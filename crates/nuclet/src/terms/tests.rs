//! The searches against planted terms, and what the other tests of this module share.

use super::*;
use crate::random::{Draw, stream};
use crate::{Silent, Workers};

/// Columns of up to eight values get a condition for each level, and the others three cuts.
pub(super) fn with_inputs<T>(columns: &[Vec<f32>], work: impl FnOnce(&Inputs) -> T) -> T {
    let describe = |values: &Vec<f32>| {
        let mut levels: Vec<f32> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        levels.sort_by(f32::total_cmp);
        levels.dedup();
        if levels.len() > 8 {
            let tests = [1, 2, 3].map(|quarter| Test::Within(levels[quarter * levels.len() / 4], f32::INFINITY)).into();
            return Description { tests, is_quantity: true, ..Description::default() };
        }
        let cuts: Vec<f32> = levels.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
        Description { tests: Test::between(&cuts), levels, is_quantity: true, ..Description::default() }
    };
    let read = |column: usize| columns[column].clone();
    work(&Inputs::new(&columns.iter().map(describe).collect::<Vec<_>>(), columns[0].len(), &read, &Workers::serial()))
}

pub(super) fn run(workers: &Workers) -> Run<'_> {
    Run { seed: 0, workers, progress: &Silent }
}

/// Uniform signs, and whether the sum of the `terms` is positive, with a share of the labels flipped.
pub(super) fn planted(bits: usize, rows: usize, terms: &[Vec<u32>], flips: f32) -> (Vec<Vec<f32>>, Vec<u32>) {
    let random = &mut stream(7, "planted", bits as u64);
    let columns: Vec<Vec<f32>> =
        (0..bits).map(|_| (0..rows).map(|_| if random.chance(0.5) { -1.0 } else { 1.0 }).collect()).collect();
    let label = |row: usize| {
        let sum: f32 =
            terms.iter().map(|term| term.iter().map(|&bit| columns[bit as usize][row]).product::<f32>()).sum();
        u32::from((sum > 0.0) != random.chance(flips))
    };
    let labels = (0..rows).map(label).collect();
    (columns, labels)
}

fn search(columns: &[Vec<f32>], labels: &[u32], threads: usize) -> Vec<Finding> {
    with_inputs(columns, |inputs| {
        let (outcomes, significance) = (&[Outcome::Class { labels, class: 1 }], Significance::new(inputs, 1, 0.01));
        let workers = Workers::new(Some(threads));
        let task = Task { inputs, outcomes, significance, budget: 0.3, runners_up: 0, run: run(&workers) };
        task.find(Candidates::Searched).unwrap().remove(0).findings
    })
}

#[test]
fn each_kind_of_search_finds_exactly_the_planted_term() {
    let cases: [(usize, usize, Vec<u32>, f32); 4] = [
        (40, 1500, vec![9, 11, 20, 39], 0.1),
        (600, 1000, vec![17, 200, 599], 0.1),
        (80, 1000, vec![0, 9, 33, 50, 61, 79], 0.05),
        (300, 450, (0..25).map(|bit| 11 * bit).collect(), 0.0),
    ];
    for (bits, rows, term, flips) in cases {
        let (columns, labels) = planted(bits, rows, std::slice::from_ref(&term), flips);
        let found = search(&columns, &labels, 2);
        assert_eq!(found.iter().map(|one| &one.columns).collect::<Vec<_>>(), [&term]);
        assert!(found[0].ln_p_value < -20.0);
    }
}

#[test]
fn threads_do_not_change_the_result() {
    let (columns, labels) = planted(60, 20_000, &[vec![1, 2], vec![3, 4, 5], vec![6, 7, 8, 9]], 0.15);
    let figures = |one: Finding| (one.columns, one.estimate.weight, one.ln_p_value);
    let [one, three] =
        [1, 3].map(|threads| search(&columns, &labels, threads).into_iter().map(figures).collect::<Vec<_>>());
    assert!(one == three && one.len() == 4, "{one:?}");
}
