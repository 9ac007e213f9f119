//! One contract for every kind of table model, and what `auto` adds.

use nuclet_io::array::Array;

use super::*;

const CLASSIFIERS: [Kind; 6] = [Kind::Auto, Kind::Terms, Kind::Implicit, Kind::Nucleus, Kind::Dbn, Kind::HigherOrder];

fn blobs(rows: usize) -> (Vec<Vec<f32>>, Target) {
    let mut points = normal(rows, 2, 8);
    points.iter_mut().enumerate().filter(|(row, _)| row % 3 < 2).for_each(|(row, point)| point[row % 3] += 6.0);
    (points, classes((0..rows).map(|row| row % 3)))
}

#[test]
fn every_kind_learns_blobs_alike_on_any_threads_and_survives_its_file() {
    let (points, target) = blobs(150);
    for kind in CLASSIFIERS {
        let [model, other] = [1, 3].map(|threads| {
            train(&array(&points), &target, &Options { threads: Some(threads), ..options(kind) }).unwrap()
        });
        assert_eq!(model.to_bytes(), other.to_bytes(), "{kind}");
        let model = Model::from_bytes(&model.to_bytes()).unwrap();
        assert!(score(&model, &array(&points), &target) > 0.93, "{kind}");
        let all = predict(&model, &array(&points)).unwrap();
        assert!(all.chunks(3).all(|row| (row.iter().sum::<f64>() - 1.0).abs() < 1e-5), "{kind}");
        assert_eq!(predict(&model, &array(&points[77..78])).unwrap(), all[3 * 77..3 * 78], "{kind}");
    }
}

#[test]
fn degenerate_tables_train_and_predict_finite_values() {
    let extreme = [f32::MAX, f32::MIN, f32::NAN, f32::INFINITY, 1e-44, 0.0];
    let tables = [
        normal(2, 1, 0),
        normal(3, 40, 0),
        vec![vec![1.0, f32::NAN]; 12],
        (0..30).map(|row| vec![extreme[row % 6], extreme[row % 2], extreme[4 + row % 2]]).collect(),
    ];
    for rows in tables {
        let targets = [
            classes((0..rows.len()).map(|row| row.min(2))),
            Target::Values((0..rows.len()).map(|row| row as f64 * 1e200).collect()),
            Target::Values(vec![4.0; rows.len()]),
        ];
        for (target, kind) in targets.iter().flat_map(|target| CLASSIFIERS[..3].iter().map(move |&kind| (target, kind)))
        {
            let model = Model::from_bytes(&train(&array(&rows), target, &options(kind)).unwrap().to_bytes()).unwrap();
            assert!(
                predict(&model, &array(&rows)).unwrap().iter().all(|value| value.is_finite()),
                "{kind} on {rows:?}"
            );
        }
    }
}

#[test]
fn regressors_follow_a_linear_target() {
    let [rows, unseen] = [9, 10].map(|seed| normal(200, 10, seed));
    let target = |rows: &[Vec<f32>]| Target::Values(rows.iter().map(|x| 1000.0 + 40.0 * f64::from(x[3])).collect());
    for (kind, least) in [(Kind::Auto, 0.99), (Kind::Terms, 0.85), (Kind::Implicit, 0.6)] {
        let model = train(&array(&rows), &target(&rows), &options(kind)).unwrap();
        assert!(score(&model, &array(&unseen), &target(&unseen)) > least, "{kind}");
    }
}

#[test]
fn the_implicit_model_does_not_learn_flipped_labels() {
    let [rows, unseen] = [13, 14].map(|seed| signs(1000, 12, seed));
    let (mut random, truth) = (stream(0, "flips", 0), |x: &Vec<f32>| x[1] * x[5] * x[6] > 0.0);
    let noisy = classes(rows.iter().map(|x| truth(x) != random.chance(0.1)));
    let model = train(&array(&rows), &noisy, &options(Kind::Implicit)).unwrap();
    assert!(score(&model, &array(&unseen), &classes(unseen.iter().map(truth))) > 0.99);
    assert_eq!(named(&model), ["x1 x5 x6"]);
}

#[test]
fn auto_joins_a_smooth_effect_a_bend_and_a_parity_and_is_calibrated() {
    let draw = |seed: u64| {
        let (mut rows, mut random) = (normal(3000, 12, seed), stream(seed, "labels", 0));
        rows.iter_mut().for_each(|x| x[4..].iter_mut().for_each(|value| *value = value.signum()));
        let odds = |x: &Vec<f32>| x[0] + 1.5 * x[1].abs() - 1.2 + 1.5 * x[4] * x[6] * x[8] * x[11];
        let chances: Vec<f32> = rows.iter().map(|x| 1.0 / (1.0 + (-odds(x)).exp())).collect();
        (array(&rows), classes(chances.iter().map(|&chance| random.chance(chance))), chances)
    };
    let ((table, target, _), (unseen, _, chances)) = (draw(11), draw(12));
    for (kind, most) in [(Kind::Auto, 0.065), (Kind::Terms, 0.09)] {
        let model = train(&table, &target, &Options { model: kind, ..Default::default() }).unwrap();
        let found = predict(&model, &unseen).unwrap();
        let error =
            found.chunks(2).zip(&chances).map(|(found, &chance)| (found[1] - f64::from(chance)).abs()).sum::<f64>()
                / 3000.0;
        assert!(error < most && named(&model).contains(&"x4 x6 x8 x11".into()), "{kind} is off by {error}");
    }
}

#[test]
fn groups_keep_their_twins_out_of_validation() {
    // Each site has values of its own and one random class, so only a leak can predict it.
    let sites = normal(40, 2, 13);
    let rows: Vec<Vec<f32>> = (0..400).map(|row| vec![(row / 10) as f32 + (row % 10) as f32 / 10.0]).collect();
    let (table, target) = (array(&rows), classes((0..400).map(|row| sites[row / 10][1] > 0.0)));
    let groups = Labels::new(&(0..400).map(|row| (row / 10).to_string()).collect::<Vec<_>>());
    let [leaky, grouped] = [None, Some(&groups)].map(|groups| {
        let data = Dataset { groups, ..Dataset::new(Inputs::Table(&table), &target) };
        Model::train(data, &options(Kind::Auto), &Silent).unwrap().summary().validation.unwrap().score
    });
    assert!(leaky > 0.75 && grouped < 0.6, "{leaky} and {grouped}");
}

#[test]
fn an_array_is_predicted_in_place_as_its_table_is() {
    let (mut points, target) = blobs(150);
    points.iter_mut().zip(0..).for_each(|(point, row)| point.extend([0.5, (row % 4) as f32, f32::NAN]));
    points.iter_mut().step_by(7).for_each(|point| point[1] = f32::NAN);
    let by_column =
        (0..5).flat_map(|column| points.iter().flat_map(move |point| f64::from(point[column]).to_be_bytes()));
    let stored = Array::new(">f8".parse().unwrap(), &[150, 5], true, by_column.collect::<Vec<u8>>()).unwrap();
    let (numbers, table, workers) = (stored.as_numbers().unwrap(), array(&points), Workers::default());
    for kind in CLASSIFIERS {
        let model = train(&table, &target, &options(kind)).unwrap();
        let copied = model.predict(Inputs::Table(&table), &workers).unwrap();
        assert_eq!(model.predict_array(&numbers, &workers).unwrap(), copied, "{kind}");
    }
    let narrower = train(&array(&blobs(150).0), &target, &options(Kind::Terms)).unwrap();
    assert_refused(narrower.predict_array(&numbers, &workers), "the array has 5 columns");
}

#[test]
fn the_curves_that_the_search_found_help_auto_and_do_not_flatter_it() {
    let draw = |rows: usize, seed: u64| {
        let points = normal(rows, 8, seed);
        (array(&points), classes(points.iter().map(|point| point.iter().map(|x| x * x).sum::<f32>() > 7.3)))
    };
    let ((table, target), (unseen, truth)) = (draw(800, 14), draw(4000, 15));
    let model = train(&table, &target, &Options::default()).unwrap();
    let (validated, fresh) = (model.summary().validation.unwrap().score, score(&model, &unseen, &truth));
    assert!(terms(&model).terms.iter().all(|term| term.is_curved && !term.is_interaction()));
    assert!(fresh > 0.9 && validated < fresh + 0.02, "{validated} and {fresh}");
}
