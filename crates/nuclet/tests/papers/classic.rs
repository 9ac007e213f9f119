use nuclet::{Error, Model, Picture};
use serde_json::json;

use crate::shapes::{SIDE, accuracy, difference, drawn, mapped, relit, train, upright};

#[test]
fn every_network_learns_under_both_rules_and_survives_its_file() {
    for model in ["nucleus", "dbn", "lenet"] {
        for (rule, classic) in [("backprop", false), ("backprop", true), ("energy", true)] {
            let options =
                json!({"model": model, "rule": rule, "classic": classic, "neurons": 24, "epochs": 60, "threads": 1});
            let trained = train(&upright(150, 0), 3, options).unwrap();
            let loaded = Model::from_bytes(&trained.to_bytes()).unwrap();
            assert!(accuracy(&loaded, upright(60, 1)) > 0.95, "{model} {rule} {classic}");
            assert_eq!(accuracy(&loaded, (0..3).map(|class| drawn(class, 4 * SIDE, 29.0, 0.0)).collect()), 1.0);
            assert_eq!(loaded.explain().nucleus.is_some(), model == "nucleus");
        }
    }
}

#[test]
fn threads_do_not_change_a_model() {
    for model in ["nucleus", "dbn", "lenet", "higher-order"] {
        let bytes = |threads: usize| {
            let options =
                json!({"model": model, "rule": "energy", "neurons": 8, "grid": 6, "epochs": 1, "threads": threads});
            train(&upright(900, 0), 3, options).unwrap().to_bytes()
        };
        assert!(bytes(1) == bytes(3), "{model}");
    }
}

#[test]
fn a_nucleus_reads_grey_ink_as_white_and_learns_dark_ink_too() {
    for sign in [1.0, -1.0] {
        let inked = |pictures: Vec<Picture>, contrast: f32| -> Vec<Picture> {
            pictures.iter().map(|picture| relit(picture, |ink| 0.5 + sign * contrast * (ink - 0.5))).collect()
        };
        let model =
            train(&inked(upright(90, 0), 1.0), 3, json!({"model": "nucleus", "neurons": 16, "epochs": 20})).unwrap();
        assert!(model.summary().notes.concat().contains(if sign > 0.0 { "brighter than" } else { "darker than" }));
        let (white, grey) = (inked(upright(30, 1), 1.0), inked(upright(30, 1), 0.4));
        assert!(white.iter().zip(&grey).all(|(white, grey)| difference(&model, white, grey) < 0.01));
        assert_eq!(accuracy(&model, grey), 1.0);
    }
}

#[test]
fn a_nucleus_keeps_brightness_when_it_is_the_label() {
    let pictures = |seed| -> Vec<Picture> {
        let dimmed = |(index, picture)| relit(picture, |ink| ink * [1.0, 0.4][index % 2]);
        upright(120, seed).iter().enumerate().map(dimmed).collect()
    };
    let model = train(&pictures(0), 2, json!({"model": "nucleus", "neurons": 16})).unwrap();
    assert!(model.summary().ignored.is_empty());
    assert!(accuracy(&model, pictures(1)) > 0.95);
}

#[test]
fn stacked_nuclei_each_hear_the_neurons_below() {
    let model =
        train(&upright(90, 0), 3, json!({"model": "nucleus", "neurons": 12, "nuclei": 3, "epochs": 10})).unwrap();
    let model = Model::from_bytes(&model.to_bytes()).unwrap();
    assert_eq!(accuracy(&model, upright(30, 1)), 1.0);
    let explanation = model.explain().nucleus.unwrap();
    assert_eq!(explanation.nuclei.len(), 3);
    for pair in explanation.nuclei.windows(2) {
        assert_eq!(pair[1].inputs, pair[0].neurons + 3);
    }
    for density in explanation.nuclei.iter().flat_map(|wiring| &wiring.density) {
        assert!((density.iter().sum::<f32>() - 1.0).abs() < 1e-4);
    }
    assert!(explanation.to_string().contains("Nucleus 3: "));
}

#[test]
fn pictures_of_odd_shapes_train() {
    for size in [[1, 2], [300, 2], [3, 90]] {
        let pictures: Vec<Picture> =
            (0..2).map(|class| mapped(size, |_, y| f32::from((2 * y < size[1]) == (class == 0)))).collect();
        for model in ["nucleus", "dbn", "lenet", "higher-order"] {
            let trained = train(&pictures, 2, json!({"model": model, "neurons": 8, "epochs": 200})).unwrap();
            assert_eq!(accuracy(&trained, pictures.clone()), 1.0, "{model} {size:?}");
        }
    }
}

#[test]
fn what_cannot_be_ignored_is_refused() {
    let refused = train(&upright(6, 0), 3, json!({"model": "lenet", "ignore": "rotation"}));
    assert!(matches!(refused, Err(Error::Options(message)) if message.contains("cannot ignore rotation")));
}
