use nuclet::classic::RowNetwork;
use nuclet::data::LabelledRows;
use nuclet::higher_order::RowPolynomial;
use nuclet::random::{Draw, stream};
use nuclet::run::Run;
use nuclet::{Kind, Options, Silent, Workers};
use nuclet_kernels::math::argmax;

const KINDS: [Kind; 3] = [Kind::Nucleus, Kind::Dbn, Kind::HigherOrder];

/// On the training rows.
fn accuracy(values: &[f32], labels: &[u32], options: &Options) -> f32 {
    let (width, classes) = (values.len() / labels.len(), *labels.iter().max().unwrap() as usize + 1);
    let (rows, run) = (
        LabelledRows { values, width, labels, classes },
        Run { seed: 0, workers: &Workers::new(Some(1)), progress: &Silent },
    );
    let probabilities = if options.model == Kind::HigherOrder {
        let model = RowPolynomial::fit(rows, options, run).unwrap();
        assert!(model.check(width, classes).is_ok() && model.check(width + 1, classes).is_err());
        model.predict(values)
    } else {
        let model = RowNetwork::fit(rows, options, run).unwrap();
        assert!(model.check(width, classes).is_ok() && model.check(width, classes + 1).is_err());
        model.predict(values)
    };
    let right = probabilities.chunks(classes).zip(labels).filter(|&(row, &label)| argmax(row) == label as usize);
    right.count() as f32 / labels.len() as f32
}

#[test]
fn tiny_constant_and_many_class_tables_are_learned() {
    let mut random = stream(0, "rows", 0);
    let centres: Vec<f32> = (0..200 * 16).map(|_| random.normal()).collect();
    let blobs: Vec<f32> = centres.repeat(5).iter().map(|centre| centre + 0.1 * random.normal()).collect();
    let classes: Vec<u32> = (0..1000).map(|row| row % 200).collect();
    for model in KINDS {
        let options = Options { model, ..Default::default() };
        assert_eq!(accuracy(&[-1.0, 1.0], &[0, 1], &options), 1.0, "{model}");
        assert_eq!(accuracy(&[0.0; 8], &[0, 1, 1, 1], &options), 0.75, "{model}");
        let accuracy = accuracy(&blobs, &classes, &options);
        assert!(accuracy > 0.95, "{model}: {accuracy}");
    }
}

#[test]
fn parity_needs_its_own_order() {
    let values: Vec<f32> = (0..32 * 5).map(|cell| if (cell / 5) >> (cell % 5) & 1 == 1 { 1.0 } else { -1.0 }).collect();
    let labels: Vec<u32> = values.chunks(5).map(|x| u32::from(x[0] * x[2] * x[3] > 0.0)).collect();
    let at_order = |order: usize| {
        let mut options = Options { model: Kind::HigherOrder, ..Default::default() };
        options.higher_order.order = Some(order);
        accuracy(&values, &labels, &options)
    };
    assert!(at_order(2) < 0.9);
    assert_eq!(at_order(3), 1.0);
}
