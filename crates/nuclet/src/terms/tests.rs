//! The searches against planted terms, and the fast scores against plain sums.

use super::scorer::{Scorer, Space};
use super::shortlist::Shortlist;
use super::*;
use crate::random::{Draw, stream};
use crate::{Silent, Workers};

/// Uniform bits, and the sign of the sum of `terms` with a share of the labels flipped.
fn planted(bits: usize, rows: usize, terms: &[Term], flips: f32) -> (Bipolar, Vec<f32>) {
    let random = &mut stream(7, "planted", bits as u64);
    let mut matrix = BitMatrix::new(rows);
    for _ in 0..bits {
        matrix.push(&pack(&(0..rows).map(|_| random.chance(0.5)).collect::<Vec<_>>(), |&bit| bit));
    }
    let products: Vec<_> = terms.iter().map(|term| matrix.product(term)).collect();
    let label = |row| {
        let sum: f32 = products.iter().map(|product| if matrix::is_set(product, row) { -1.0 } else { 1.0 }).sum();
        if random.chance(flips) { -sum.signum() } else { sum.signum() }
    };
    let labels = (0..rows).map(label).collect();
    (Bipolar { bits: matrix, sources: (0..bits as u32).collect(), covariates: Vec::new() }, labels)
}

fn significance(inputs: &Bipolar) -> Significance {
    Significance { bits: inputs.bits.lines(), outcomes: 1, level: 0.01 }
}

fn search(inputs: &Bipolar, labels: &[f32], threads: usize) -> Found {
    let run = Run { seed: 0, workers: &Workers::new(Some(threads)), progress: &Silent };
    find(inputs, |_| Outcome::Binary(labels.to_vec()), significance(inputs), Candidates::Searched(0.3), run)
        .unwrap()
        .remove(0)
}

#[test]
fn each_kind_of_search_finds_exactly_the_planted_terms() {
    let cases: [(usize, usize, Vec<Term>, f32); 4] = [
        (40, 1500, vec![vec![3], vec![5, 8, 30], vec![9, 11, 20, 39]], 0.1),
        (600, 1000, vec![vec![17, 200, 599]], 0.1),
        (80, 1000, vec![vec![0, 9, 33, 50, 61, 79]], 0.05),
        (300, 450, vec![(0..25).map(|bit| 11 * bit).collect()], 0.0),
    ];
    for (bits, rows, terms, flips) in cases {
        let (inputs, labels) = planted(bits, rows, &terms, flips);
        let mut found = search(&inputs, &labels, 2);
        found.terms.sort();
        assert_eq!(found.terms, terms);
        assert!(found.ln_p_values.iter().all(|&ln_p| ln_p < -20.0));
    }
}

#[test]
fn threads_do_not_change_the_result_and_the_flip_rate_is_recovered() {
    let (inputs, labels) = planted(60, 9000, &[vec![1, 2], vec![3, 4, 5], vec![6, 7, 8, 9]], 0.15);
    let [one, three] = [1, 3].map(|threads| search(&inputs, &labels, threads));
    assert_eq!((&one.terms, &one.weights, &one.ln_p_values), (&three.terms, &three.weights, &three.ln_p_values));
    assert!((one.flip - 0.15).abs() < 0.02, "{}", one.flip);
}

#[test]
fn the_exhaustive_search_ranks_as_plain_sums_do() {
    let (inputs, labels) = planted(19, 333, &[vec![2, 7, 18]], 0.25);
    let random = &mut stream(0, "sizes", 0);
    let residuals: Vec<f32> = labels.iter().map(|label| label * random.log_uniform(0.1, 3.0)).collect();
    let plain = |term: &Term| {
        let product = inputs.bits.product(term);
        (0..333)
            .map(|row| if matrix::is_set(&product, row) { -residuals[row] } else { residuals[row] })
            .sum::<f32>()
            .abs()
    };
    let mut all: Vec<Term> =
        (0..19).flat_map(|c| (0..c).flat_map(move |b| (0..b).map(move |a| vec![a, b, c]))).collect();
    all.sort_by(|a, b| plain(b).total_cmp(&plain(a)));

    let space = Space::new(&inputs, (0..19).collect());
    let scorer = Scorer::new(&space, &residuals, significance(&inputs));
    let run = Run { seed: 0, workers: &Workers::new(Some(1)), progress: &Silent };
    let walked = exhaustive::all_of_order(&scorer, 3, run).unwrap();
    let mut one_by_one = Shortlist::default();
    all.iter().for_each(|term| scorer.offer(term, &mut one_by_one));
    assert!(walked.terms().zip(one_by_one.terms()).all(|(a, b)| a == b));
    assert_eq!(walked.terms().next(), all.first());
}

#[test]
fn two_levels_of_a_three_level_column_become_the_third() {
    let mut bits = BitMatrix::new(70);
    (0..3).for_each(|level| bits.push(&pack(&(0..70).collect::<Vec<_>>(), |row| row % 3 != level)));
    bits.push(&pack(&(0..70).collect::<Vec<_>>(), |row| row % 2 == 0));
    let inputs = Bipolar { bits, sources: vec![0, 0, 0, 1], covariates: Vec::new() };
    assert_eq!(inputs.shortest(&vec![0, 2, 3]), [1, 3]);
    assert_eq!(inputs.shortest(&vec![0, 1, 2, 3]), [3]);
}
