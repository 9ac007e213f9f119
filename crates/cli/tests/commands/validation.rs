//! The score that training prints is what fresh pictures would give.

use nuclet::nuisance::{Plane, Pose};
use nuclet::random::{Draw, Random, stream};

use crate::formats::npy;
use crate::scratch::{SHAPES, Scratch};

const SIDE: usize = 28;

fn scribble(random: &mut Random) -> Plane {
    let mut plane = Plane::filled([SIDE; 2], 0.0);
    for _ in 0..3 {
        plane.curve([(); 3].map(|()| [(); 2].map(|()| random.uniform(5.0, 22.0))), 2.5, 1.0);
    }
    plane
}

/// The validation of a network that learns by heart: `copies` of `distinct` scribbles, which have arbitrary labels.
fn validation(distinct: usize, copies: usize, shift: f32, noise: f32) -> serde_json::Value {
    let (scratch, random) = (Scratch::new(), &mut stream(0, "frames", 0));
    let (mut pixels, mut labels) = (Vec::new(), Vec::new());
    for index in 0..distinct {
        let original = [scribble(random)];
        for _ in 0..copies {
            let centre = original[0].centre();
            let target = centre.map(|at| at + random.within(shift));
            let pose = Pose { target, angle: random.within(0.03 * shift), ..Pose::about(centre) };
            let moved = pose.apply(&original, [SIDE; 2], Some(0.0), random).remove(0);
            pixels.extend(moved.values.iter().map(|ink| (30.0 + 190.0 * ink + noise * random.normal()) as u8));
            labels.push(index as u8 % 2);
        }
    }
    scratch.write("x.npy", npy("|u1", &[labels.len(), SIDE, SIDE], false, &pixels));
    scratch.write("y.npy", npy("|u1", &[labels.len()], false, &labels));
    scratch.ok("train x.npy --labels y.npy --model lenet --epochs 15 --validation 0.3 -o model");
    assert!(scratch.ok("evaluate model x.npy --labels y.npy --json").json()["accuracy"].as_f64() > Some(0.75));
    scratch.ok("explain model --json").json()["summary"]["validation"].take()
}

#[test]
fn repeated_or_moved_pictures_with_arbitrary_labels_validate_at_chance() {
    // The last has more pictures than are all compared.
    for (distinct, copies, shift, noise) in
        [(40, 8, 0.0, 0.0), (40, 12, 1.0, 4.0), (40, 20, 2.0, 15.0), (60, 40, 2.0, 8.0)]
    {
        let held = validation(distinct, copies, shift, noise);
        let [low, high] = [0, 1].map(|end| held["interval"][end].as_f64().unwrap());
        assert!(low < 0.5 && 0.5 < high, "{shift}: {held}");
        // Every copy went with its original, and the interval counts them once.
        assert!(
            held["examples"].as_u64().unwrap().is_multiple_of(copies as u64) && high - low > 0.25,
            "{shift}: {held}"
        );
    }
}

#[test]
fn like_pictures_are_not_chained_into_one_group() {
    let (scratch, random) = (Scratch::new(), &mut stream(0, "strokes", 0));
    // Handwritten ones and dashes: each has many others that it nearly matches.
    let mut stroke = |class: usize| {
        let mut plane = Plane::filled([SIDE; 2], 0.0);
        let points = [5.0, 14.0, 22.0].map(|along| [14.0 + random.within(4.0), along + random.within(3.0)]);
        plane.curve(points.map(|point| [point[class], point[1 - class]]), random.uniform(1.5, 4.0), 255.0);
        plane.values.into_iter().map(|value| value as u8)
    };
    let labels: Vec<u8> = (0..400).map(|index| index as u8 % 2).collect();
    let pixels: Vec<u8> = labels.iter().flat_map(|&class| stroke(class.into())).collect();
    scratch.write("x.npy", npy("|u1", &[400, SIDE, SIDE], false, &pixels));
    scratch.write("y.npy", npy("|u1", &[400], false, &labels));
    scratch.ok("train x.npy --labels y.npy --model lenet --epochs 5 --validation 0.4 -o model");
    let held = &scratch.ok("explain model --json").json()["summary"]["validation"];
    assert!(held["examples"].as_u64() >= Some(160) && held["interval"][0].as_f64() > Some(0.7), "{held}");
}

#[test]
fn further_training_does_not_show_the_earlier_score() {
    let scratch = Scratch::new();
    scratch.classes("data", &SHAPES, 27);
    scratch.ok("train data -o first --epochs 1").says("validation accuracy");
    let further = scratch.ok("train data --from first -o second --epochs 1");
    assert!(!further.says("validation: none").out.contains("validation accuracy"));
    assert!(scratch.ok("explain second --json").json()["summary"]["validation"].is_null());
}
