//! Fits and tests against their textbook forms.

use super::*;
use crate::random::{Draw, stream};
use crate::terms::tests::with_inputs;

fn fit(study: &Study, products: Vec<Product>) -> Null {
    Null::new(study, Regression::new(study, products, Arc::new(study.included(|_| true)), None), None)
}

#[test]
fn two_flags_give_the_log_odds_ratio_of_their_table_with_its_error_and_likelihood_ratio() {
    // Each cell's cases and controls.
    let cells: [[f64; 2]; 4] = [[100.0, 300.0], [60.0, 150.0], [90.0, 250.0], [130.0, 70.0]];
    let rows = cells.iter().zip(0..).flat_map(|(cell, index)| {
        (0..(cell[0] + cell[1]) as u32).map(move |row| (index, u32::from(f64::from(row) < cell[0])))
    });
    let (indices, labels): (Vec<u32>, Vec<u32>) = rows.unzip();
    let columns = [1, 2].map(|bit| indices.iter().map(|index| f32::from(index & bit != 0)).collect());
    with_inputs(&columns, |inputs| {
        let ([a, b], workers) = ([0, 1].map(|column| inputs.variable(column).factors[0]), Workers::serial());
        let study = Study::new(inputs, Outcome::Class { labels: &labels, class: 1 }, &workers);
        let null = fit(&study, vec![vec![], vec![a], vec![b]]);
        let full = null.refit(&study, vec![vec![], vec![a], vec![b], vec![a, b]]);

        let odds = cells.map(|[cases, controls]| (cases / controls).ln());
        let estimate = full.estimate(&study, &vec![a, b]).scaled(4.0);
        let error = cells.as_flattened().iter().map(|count| count.recip()).sum::<f64>().sqrt();
        assert!((estimate.weight - (odds[0] + odds[3] - odds[1] - odds[2])).abs() < 0.02, "{estimate:?}");
        assert!((estimate.error / error - 1.0).abs() < 0.03, "{estimate:?} for {error}");
        let gain = null.score(&study, &null.directions(&study, &[vec![a, b]])[0]).gain(&study);
        assert!((gain / (null.fit.loss - full.fit.loss) - 1.0).abs() < 0.05, "{gain}");
    });
}

#[test]
fn absorbed_strata_fit_as_their_own_columns_do() {
    let random = &mut stream(0, "strata", 0);
    let level: Vec<f32> = (0..900).map(|_| random.below(6) as f32).collect();
    let x: Vec<f32> = level.iter().map(|level| level + random.normal()).collect();
    let values: Vec<f32> =
        level.iter().zip(&x).map(|(level, x)| (2.0 * level).sin() + 0.3 * (x - 2.5) + random.normal()).collect();
    let labels: Vec<u32> = values.iter().map(|&value| u32::from(value > 0.0)).collect();
    let (strata, workers) = (Groups::new(level.iter().map(|level| level.to_bits())), Workers::serial());
    with_inputs(&[level.clone(), x.clone()], |inputs| {
        for outcome in
            [Outcome::Class { labels: &labels, class: 1 }, Outcome::Values { values: &values, precision: 0.0 }]
        {
            let (mut study, line) = (Study::new(inputs, outcome, &workers), vec![inputs.variable(1).factors[3]]);
            let levels = crate::terms::shapes::levels(inputs, 0);
            let dense = fit(&study, [vec![vec![], line.clone()], levels].concat());
            let wanted = dense.estimate(&study, &line);
            study.strata.push(&strata);
            let absorbed = fit(&study, vec![vec![], line.clone()]);
            let found = absorbed.estimate(&study, &line);
            assert!((absorbed.fit.loss - dense.fit.loss).abs() < 0.05);
            assert!(
                (found.weight / wanted.weight - 1.0).abs() < 0.02 && (found.error / wanted.error - 1.0).abs() < 0.02
            );
        }
    });
}

#[test]
fn a_fit_from_an_earlier_one_is_the_fit_from_nothing() {
    let random = &mut stream(0, "refit", 0);
    let columns: Vec<Vec<f32>> = (0..6).map(|_| (0..700).map(|_| random.normal()).collect()).collect();
    let values: Vec<f32> =
        (0..700).map(|row| columns[0][row] + columns[3][row] - columns[5][row] + random.normal()).collect();
    let (labels, workers) = (values.iter().map(|&value| u32::from(value > 1.0)).collect::<Vec<_>>(), Workers::serial());
    with_inputs(&columns, |inputs| {
        let lines = |columns: &[u32]| {
            [vec![]].into_iter().chain(columns.iter().map(|&one| vec![inputs.variable(one).factors[3]])).collect()
        };
        for outcome in
            [Outcome::Class { labels: &labels, class: 1 }, Outcome::Values { values: &values, precision: 0.0 }]
        {
            let study = Study::new(inputs, outcome, &workers);
            let (warm, cold) = (
                fit(&study, lines(&[0, 1, 2, 3])).refit(&study, lines(&[5, 3, 4, 1])),
                fit(&study, lines(&[5, 3, 4, 1])),
            );
            assert!(warm.fit.weights.iter().zip(&cold.fit.weights).all(|(warm, cold)| (warm - cold).abs() < 0.02));
        }
    });
}
