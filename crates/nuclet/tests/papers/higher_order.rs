use std::sync::LazyLock;

use nuclet::random::{Draw, stream};
use nuclet::{Error, Model, Picture};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::shapes::{SIDE, accuracy, difference, drawn, mapped, relit, train, upright};

/// What the rounding of sums may leave of an exact invariance, in log-probability.
const ROUNDING: f32 = 0.02;

fn trained(ignore: &str, mut options: Value) -> Result<Model, Error> {
    (options["model"], options["ignore"], options["epochs"]) = ("higher-order".into(), ignore.into(), 20.into());
    (options["validation"], options["threads"]) = (0.into(), 1.into());
    train(&upright(60, 0), 3, options).and_then(|model| Model::from_bytes(&model.to_bytes()))
}

/// Every construction, by what it ignores.
static MODELS: LazyLock<Vec<(String, Model)>> = LazyLock::new(|| {
    let poses = [
        "position",
        "size",
        "rotation",
        "position,size",
        "position,rotation",
        "size,rotation",
        "position,size,rotation",
    ];
    let lists = poses.into_iter().flat_map(|pose| [pose.to_owned(), format!("{pose},mirror")]).chain(["mirror".into()]);
    let about_centroid = ("position,size,rotation".into(), json!({"order": 2}));
    let all = lists.map(|list| (list, json!({}))).chain([about_centroid]);
    all.map(|(list, options)| (list.clone(), trained(&list, options).unwrap())).collect()
});

static PERIODIC: LazyLock<Model> = LazyLock::new(|| trained("position", json!({"periodic": true})).unwrap());

/// `picture` with each pixel taken from `source(x, y)`, or black where that is outside it.
fn moved(picture: &Picture, size: [usize; 2], source: impl Fn(usize, usize) -> [usize; 2]) -> Picture<'static> {
    let values = picture.to_floats();
    mapped(size, |x, y| match source(x, y) {
        [x, y] if x < picture.width() && y < picture.height() => values[y * picture.width() + x],
        _ => 0.0,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn exact_invariances_hold(class in 0..3_usize, radius in 2.0..7.5_f32, angle in 0.0..6.3_f32, shift in [0..30_usize, 0..30]) {
        let picture = drawn(class, SIDE, radius, angle);
        let changes = [
            ("position", moved(&picture, [SIDE + 30, SIDE + 41], |x, y| [x.wrapping_sub(shift[0]), y.wrapping_sub(shift[1])])),
            ("rotation", moved(&picture, [SIDE; 2], |x, y| [y, SIDE - 1 - x])),
            ("mirror", moved(&picture, [SIDE; 2], |x, y| [SIDE - 1 - x, y])),
        ];
        for (list, model) in &*MODELS {
            for (name, changed) in changes.iter().filter(|change| list.contains(change.0)) {
                let difference = difference(model, &picture, changed);
                prop_assert!(difference < ROUNDING, "{name} under {list}: {difference}");
            }
            let inverted = relit(&picture, |ink| 0.9 - 0.5 * ink);
            prop_assert!(list == "mirror" || difference(model, &picture, &inverted) < ROUNDING, "polarity under {list}");
        }
        let wrapped = moved(&picture, [SIDE; 2], |x, y| [(x + shift[0]) % SIDE, (y + shift[1]) % SIDE]);
        prop_assert_eq!(difference(&PERIODIC, &picture, &wrapped), 0.0);
    }
}

#[test]
fn each_construction_reads_what_it_ignores_and_still_sees_a_mirror() {
    let mut random = stream(0, "poses", 0);
    for (list, model) in MODELS.iter().filter(|pair| pair.0 != "mirror") {
        let pose = |index: usize| {
            let (side, radius) = if list.contains("size") { (100, random.uniform(6.0, 34.0)) } else { (SIDE, 7.2) };
            drawn(index % 3, side, radius, random.within(if list.contains("rotation") { 3.2 } else { 0.1 }))
        };
        let accuracy = accuracy(model, (0..30).map(pose).collect());
        assert!(accuracy > 0.9, "{list}: {accuracy}");
        let picture = drawn(0, SIDE, 7.0, 0.0);
        let mirrored = moved(&picture, [SIDE; 2], |x, y| [SIDE - 1 - x, y]);
        assert!(list.contains("mirror") || difference(model, &picture, &mirrored) > 5.0 * ROUNDING, "{list}");
    }
}

#[test]
fn any_picture_gives_finite_probabilities() {
    let awkward = || {
        let dot = mapped([9, 9], |x, y| f32::from((x, y) == (4, 4)));
        let corners = mapped([700, 500], |x, y| f32::from(x % 699 == 0 && y % 499 == 0));
        let checks = mapped([300, 300], |x, y| ((x + y) % 2) as f32);
        vec![dot, corners, checks, mapped([2, 1], |x, _| x as f32), mapped([5, 5], |x, _| x as f32 * 1e-30)]
    };
    for model in MODELS.iter().map(|pair| &pair.1).chain([&*PERIODIC]) {
        assert!(crate::shapes::read(model, awkward()).values().iter().all(|value| value.is_finite()));
    }
}

#[test]
fn both_rules_learn_without_sharing() {
    for learning in ["gradient", "perceptron"] {
        let model = trained("auto", json!({"learning": learning, "grid": 8})).unwrap();
        assert_eq!(accuracy(&model, upright(30, 1)), 1.0, "{learning}");
    }
}

#[test]
fn impossible_requests_are_refused_with_a_remedy() {
    for (ignore, options, expected) in [
        // C(196 + 4, 4) for each of three classes.
        ("none", json!({"order": 4}), "needs 194054850 weights"),
        ("none", json!({"order": 4}), "use --grid 7 or less"),
        ("background,size", json!({}), "use the default model"),
        ("rotation", json!({"order": 3}), "leave out --order"),
        ("size", json!({"periodic": true}), "needs --ignore position"),
    ] {
        let refused = trained(ignore, options).map(drop);
        assert!(matches!(&refused, Err(Error::Options(message)) if message.contains(expected)), "{refused:?}");
    }
}
