//! What the term search claims of a table.

use super::*;

#[test]
fn a_continuous_outcome_gives_its_terms_with_their_weights() {
    let (rows, noise) = (signs(1500, 25, 1), normal(1500, 1, 2));
    let value =
        |(x, noise): (&Vec<f32>, &Vec<f32>)| f64::from(50.0 + 3.0 * x[2] - 2.0 * x[4] * x[9] * x[20] + noise[0]);
    let model =
        train(&array(&rows), &Target::Values(rows.iter().zip(&noise).map(value).collect()), &options(Kind::Terms))
            .unwrap();
    assert_eq!(named(&model), ["x2", "x4 x9 x20"]);
    assert!(terms(&model).terms.iter().zip([3.0, -2.0]).all(|(term, wanted)| (term.weight - wanted).abs() < 0.1));
}

#[test]
fn many_classes_are_told_apart() {
    let label = |x: &Vec<f32>| {
        if x[0] * x[1] * x[2] > 0.0 {
            "a"
        } else if x[3] * x[4] > 0.0 {
            "b"
        } else {
            "c"
        }
    };
    let [rows, unseen] = [3, 4].map(|seed| signs(900, 15, seed));
    let model = train(&array(&rows), &classes(rows.iter().map(label)), &options(Kind::Terms)).unwrap();
    assert_eq!(named(&model), ["x0 x1 x2", "x3 x4"]);
    assert_eq!(score(&model, &array(&unseen), &classes(unseen.iter().map(label))), 1.0);
}

#[test]
fn a_covariate_explains_away_what_merely_goes_with_it() {
    let mut rows = normal(2000, 6, 5);
    let target =
        classes(rows.iter().zip(normal(2000, 1, 6)).map(|(x, noise)| x[0] + (x[2] * x[3]).signum() > 1.5 * noise[0]));
    rows.iter_mut().for_each(|x| (x[1], x[2], x[3]) = ((x[0] + 0.3 * x[1]).signum(), x[2].signum(), x[3].signum()));
    let mut adjusted = options(Kind::Terms);
    adjusted.table.covariates = vec!["x0".into()];
    assert_eq!(named(&train(&array(&rows), &target, &adjusted).unwrap()), ["x2 x3"]);
    let without = array(&rows).retain(|column| column != 0).unwrap();
    assert_eq!(named(&train(&without, &target, &options(Kind::Terms)).unwrap()), ["x1", "x2 x3"]);
    assert_refused(train(&without, &target, &adjusted), "no column 'x0'");
}

#[test]
fn noise_gives_no_term_even_when_it_is_rare_or_skewed() {
    let outcomes: [fn(&mut dyn Iterator<Item = f32>) -> Target; 4] = [
        |noise| classes(noise.map(|value| value > 0.0)),
        |noise| classes(noise.map(|value| value > 2.0)),
        |noise| Target::Values(noise.map(|value| f64::from(3.0 * value).exp()).collect()),
        |noise| Target::Values(noise.map(|value| f64::from(value - 1.8).max(0.0)).collect()),
    ];
    for (kind, outcome) in (0..).zip(outcomes) {
        let has_terms = |seed: u64| {
            // Levels as rare as one row in a hundred.
            let mut rows = normal(600, 10, seed);
            rows.iter_mut().flatten().for_each(|value| *value = (1.3 * *value).floor().clamp(0.0, 3.0));
            let target = outcome(&mut normal(600, 1, 1000 + seed).into_iter().flatten());
            let found = terms(&train(&array(&rows), &target, &options(Kind::Terms)).unwrap());
            assert_eq!(found.terms.is_empty(), found.to_string().starts_with("Nothing found"));
            !found.terms.is_empty()
        };
        assert!((50 * kind..50 * kind + 40).filter(|&seed| has_terms(seed)).count() <= 2, "outcome {kind}");
    }
}

#[test]
fn the_implicit_model_reads_out_a_short_term() {
    let rows = signs(1500, 10, 7);
    let target = classes(rows.iter().map(|x| x[1] * x[5] * x[6] > 0.0));
    let model = train(&array(&rows), &target, &options(Kind::Implicit)).unwrap();
    assert_eq!(named(&model), ["x1 x5 x6"]);
    assert_eq!(model.summary().validation.unwrap().score, 1.0);
}

#[test]
fn a_crowd_of_small_effects_does_not_hide_a_long_term() {
    let rows = signs(4000, 140, 14);
    let value = |x: &Vec<f32>| f64::from(x[3..].iter().sum::<f32>() + 4.0 * x[0] * x[1] * x[2]);
    let mut options = options(Kind::Terms);
    options.table.budget = Some(0.2);
    let model = train(&array(&rows), &Target::Values(rows.iter().map(value).collect()), &options).unwrap();
    assert!(named(&model).contains(&"x0 x1 x2".into()));
}
