//! Models written by released versions keep opening, and keep their answers.
//!
//! With `NUCLET_STORE_MODELS` set, models that `tests/stored` lacks are written. Never replace one that is there.

use std::path::Path;

use nuclet::data::Dataset;
use nuclet::random::{Draw, stream};
use nuclet::{Inputs, Labels, Model, Options, Predictions, Silent, Table, Target, Workers};

use crate::drawing::{Set, grey, sign};

const CASES: [(&str, &str); 12] = [
    ("pictures-auto", r#"{"epochs": 200}"#),
    ("pictures-pose", r#"{"epochs": 200, "ignore": "rotation,mirror"}"#),
    ("pictures-found", r#"{"epochs": 200, "ignore": "background,position,size,rotation"}"#),
    ("pictures-lenet", r#"{"epochs": 50, "model": "lenet"}"#),
    ("pictures-nucleus", r#"{"epochs": 50, "model": "nucleus", "neurons": 12}"#),
    ("pictures-higher-order", r#"{"model": "higher-order", "ignore": "position"}"#),
    ("table-auto", "{}"),
    ("table-terms", r#"{"model": "terms"}"#),
    ("table-implicit", r#"{"model": "implicit"}"#),
    ("table-nucleus", r#"{"model": "nucleus", "neurons": 12}"#),
    ("table-higher-order", r#"{"model": "higher-order"}"#),
    ("values-auto", "{}"),
];

fn answers(model: &Model, inputs: Inputs) -> Vec<f64> {
    let all: Vec<f64> = match model.predict(inputs, &Workers::default()).unwrap() {
        Predictions::Classes(probabilities) => probabilities.values().iter().map(|&value| value.into()).collect(),
        Predictions::Values(values) => values,
    };
    all[..18].to_vec()
}

#[test]
fn stored_models_open_whole_and_answer_as_they_did() {
    let signs = Set::new(3, 4, 0, |class, random| grey(sign(class, random)));
    let random = &mut stream(0, "cells", 0);
    let cells: Vec<f32> =
        (0..200 * 5).map(|index| if index % 5 == 4 { random.within(1.0) } else { random.below(2) as f32 }).collect();
    let table = Table::from_rows(&cells, 5).unwrap();
    let parities: Vec<&str> = cells.chunks(5).map(|row| if row[0] == row[1] { "same" } else { "other" }).collect();
    let sums = cells.chunks(5).map(|row| f64::from(row[0] * row[1] + row[4])).collect();
    let targets =
        [Target::Classes(Labels::new(&signs.labels)), Target::Classes(Labels::new(&parities)), Target::Values(sums)];

    for (name, options) in CASES {
        let data = match name.split('-').next() {
            Some("pictures") => Dataset::new(Inputs::Pictures(&signs.pictures), &targets[0]),
            Some("table") => Dataset::new(Inputs::Table(&table), &targets[1]),
            _ => Dataset::new(Inputs::Table(&table), &targets[2]),
        };
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stored/format-1-{name}.nuclet"));
        if std::env::var_os("NUCLET_STORE_MODELS").is_some() && !path.exists() {
            let model = Model::train(data, &serde_json::from_str::<Options>(options).unwrap(), &Silent).unwrap();
            model.save(&path).unwrap();
            std::fs::write(path.with_extension("json"), serde_json::to_string(&answers(&model, data.inputs)).unwrap())
                .unwrap();
        }
        let model = Model::load(&path).unwrap();
        let expected: Vec<f64> = serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap();
        assert!(
            answers(&model, data.inputs).iter().zip(expected).all(|(now, then)| (now - then).abs() < 1e-3),
            "{name}"
        );
        assert_eq!(model.summary().examples, data.inputs.len());

        // Also after it has been saved again, as a pickle does.
        let explained = Model::from_bytes(&model.to_bytes()).unwrap().explain();
        if let Some(terms) = explained.terms.as_ref().filter(|terms| terms.search.is_some()) {
            let (text, json) = (terms.to_string(), serde_json::to_value(&explained).unwrap());
            assert!(
                text.contains("faulty method") && text.contains("train it again") && !text.contains("e-"),
                "{text}"
            );
            assert!(
                !terms.terms.is_empty()
                    && json["terms"].as_array().unwrap().iter().all(|term| term["p_value"].is_null())
            );
            assert!(!explained.summary.notes.concat().contains("Significant"));
        }
    }
}
