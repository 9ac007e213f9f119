//! The fast scores against plain sums.

use super::*;
use crate::random::{Draw, stream};
use crate::terms::matrix::is_set;
use crate::terms::tests::{planted, run, with_inputs};

#[test]
fn the_exhaustive_search_ranks_as_plain_sums_do() {
    let (columns, labels) = planted(19, 333, &[vec![2, 7, 18]], 0.25);
    let random = &mut stream(0, "sizes", 0);
    let residuals: Vec<f32> =
        labels.iter().map(|&label| (2.0 * label as f32 - 1.0) * random.log_uniform(0.1, 3.0)).collect();
    with_inputs(&columns, |inputs| {
        let plain = |term: &Parity| {
            let product = inputs.conditions.product(term);
            (0..333).map(|row| if is_set(&product, row) { -residuals[row] } else { residuals[row] }).sum::<f32>().abs()
        };
        let mut all: Vec<Parity> =
            (0..19).flat_map(|c| (0..c).flat_map(move |b| (0..b).map(move |a| vec![a, b, c]))).collect();
        all.sort_by(|a, b| plain(b).total_cmp(&plain(a)));

        let space = Space::new(&inputs.conditions, (0..19).collect());
        let scorer = Scorer::new(&space, &residuals, Significance::new(inputs, 1, 0.01));
        let walked = exhaustive::all_of_order(&scorer, 3, run(&crate::Workers::serial())).unwrap();
        let mut one_by_one = Shortlist::default();
        all.iter().for_each(|term| scorer.offer(term, &mut one_by_one));
        assert!(walked.terms().zip(one_by_one.terms()).all(|(a, b)| a == b));
        assert_eq!(walked.terms().next(), all.first());
    });
}
