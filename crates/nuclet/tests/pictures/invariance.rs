//! Named invariances: the exact ones as properties, and the approximate ones by accuracy.

use std::f32::consts::{PI, TAU};

use nuclet::Model;
use nuclet::nuisance::{Plane, Pose};
use nuclet::random::{Draw, Random, stream};

use crate::drawing::{Set, grey, ignoring, sign, silhouette};

fn quarter_turn(plane: &Plane, _: &mut Random) -> Plane {
    Plane::from_fn([plane.height, plane.width], |x, y| {
        plane.values[(plane.height - 1 - x as usize) * plane.width + y as usize]
    })
}

fn mirror(plane: &Plane, _: &mut Random) -> Plane {
    Plane::from_fn(plane.size(), |x, y| plane.values[y as usize * plane.width + plane.width - 1 - x as usize])
}

/// Onto a larger canvas, by whole pixels.
fn shift(plane: &Plane, random: &mut Random) -> Plane {
    let pose = Pose { target: [(); 2].map(|()| random.below(30) as f32), ..Pose::about([0.0; 2]) };
    pose.apply(std::slice::from_ref(plane), [60, 75], Some(0.0), random).remove(0)
}

fn invert(plane: &Plane, _: &mut Random) -> Plane {
    Plane { values: plane.values.iter().map(|value| 0.9 - 0.5 * value).collect(), ..*plane }
}

type Change = fn(&Plane, &mut Random) -> Plane;

/// The most that a probability moves under `change`, over random signs that the model has never seen.
fn movement(model: &Model, change: Change) -> f32 {
    let [before, after] = [false, true].map(|changed| {
        let draw = |class: usize, random: &mut Random| {
            let plane = sign(class, random);
            grey(if changed { change(&plane, &mut stream(0, "change", class as u64)) } else { plane })
        };
        Set::new(24, 1, 5, draw).read(model).into_values()
    });
    before.iter().zip(after).map(|(before, after)| (before - after).abs()).fold(0.0, f32::max)
}

#[test]
fn exact_invariances_hold_for_any_weights_and_only_when_asked() {
    let cases: [(&str, &[Change], Change); 6] = [
        ("position", &[shift, invert], quarter_turn),
        ("rotation", &[quarter_turn, invert], shift),
        ("mirror", &[mirror], quarter_turn),
        ("position,size,rotation", &[shift, quarter_turn, invert], mirror),
        ("position,size,rotation,mirror", &[shift, quarter_turn, mirror], |plane, random| sign(plane.width, random)),
        ("background,rotation,mirror", &[quarter_turn, mirror], shift),
    ];
    let signs = Set::new(4, 8, 0, |class, random| grey(sign(class, random)));
    for (list, exact, other) in cases {
        let model = Model::from_bytes(&signs.train(&ignoring(list, Some(60))).to_bytes()).unwrap();
        for (index, &change) in exact.iter().enumerate() {
            assert!(movement(&model, change) < 1e-3, "{list}, change {index}: {}", movement(&model, change));
        }
        assert!(movement(&model, other) > 1e-2, "{list}");
    }
}

#[test]
fn one_silhouette_a_class_is_known_at_any_angle_from_a_tenth_of_its_size_to_double() {
    // Every third is as large as its picture, and touches the frame.
    let radius = |class: usize| [64.0, 40.0, 52.0][class % 3];
    let examples = Set::new(36, 1, 0, |class, _| grey(silhouette(class, 128, [63.5; 2], radius(class), 0.0)));
    let model = examples.train(&ignoring("position,size,rotation", None));
    let posed = Set::new(36, 15, 1, |class, random| {
        let radius = radius(class) * random.log_uniform(0.1, 2.0);
        let centre = [(); 2].map(|()| 160.0 + random.within((160.0 - 1.2 * radius).max(0.0)));
        grey(silhouette(class, 320, centre, radius, random.uniform(0.0, TAU)))
    });
    let accuracy = posed.accuracy(&model);
    println!("accuracy on posed silhouettes: {accuracy}");
    assert!(accuracy >= 0.95, "{accuracy}");
}

#[test]
fn classes_that_a_named_invariance_merges_are_named() {
    let draw = |class: usize, random: &mut Random| {
        let plane = sign(class.min(2), random);
        grey(if class == 3 { quarter_turn(&quarter_turn(&plane, random), random) } else { plane })
    };
    let model = Set::new(4, 10, 0, draw).train(&ignoring("rotation", Some(800)));
    let named: Vec<&String> = model.summary().notes.iter().filter(|note| note.contains("collide")).collect();
    assert!(named.len() == 1 && named[0].starts_with("'2' and '3'"), "{named:?}");
}

#[test]
fn an_object_is_found_in_any_pose_on_a_background() {
    let model = Set::new(3, 10, 0, |class, random| grey(sign(class, random)))
        .train(&ignoring("background,position,size,rotation", Some(1500)));
    let scenes = Set::new(3, 20, 1, |class, random| {
        let (target, zoom) = ([(); 2].map(|()| random.uniform(22.0, 50.0)), [random.uniform(0.9, 1.6); 2]);
        let pose = Pose { target, zoom, angle: random.within(PI), ..Pose::about([13.5; 2]) };
        let mut plane = pose.apply(&[sign(class, random)], [72; 2], Some(0.0), random).remove(0);
        let waves = Plane::from_fn([72; 2], |x, y| 0.3 + 0.15 * (x / 5.0 + y / 9.0).sin() + random.within(0.1));
        plane.combine(&waves.values, f32::max);
        grey(plane)
    });
    assert!(scenes.accuracy(&model) >= 0.9, "{}", scenes.accuracy(&model));
}
