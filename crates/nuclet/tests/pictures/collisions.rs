//! With no option, whatever alone tells two classes apart is kept.

use nuclet::nuisance::Plane;
use nuclet::random::{Draw, Random};
use nuclet::{Options, Picture};

use crate::drawing::{Set, coloured, grey};

fn bar(shift: f32, size: f32, degrees: f32, random: &mut Random) -> Plane {
    let mut plane = Plane::filled([32; 2], 0.0);
    let centre = [15.5 + 32.0 * shift + random.within(1.0), 15.5 + random.within(1.0)];
    let size = size * (1.0 + random.within(0.04));
    plane.patch(
        centre,
        [4.5 * size, 8.0 * size],
        (degrees + random.within(1.5)).to_radians(),
        0.0,
        random.uniform(0.8, 1.0),
    );
    plane
}

fn assert_kept(what: &str, draw: impl Fn(f32, &mut Random) -> Picture<'static>) {
    let set = |each, seed| Set::new(2, each, seed, |class, random| draw(class as f32, random));
    let model = set(20, 0).train(&Options::default());
    let notes = &model.summary().notes;
    let changes: Vec<&String> =
        notes.iter().filter(|note| note.starts_with("Kept") || note.starts_with("Narrowed")).collect();
    assert!(changes.len() == 1 && changes[0].contains(what), "{notes:?}");
    let accuracy = set(200, 1).accuracy(&model);
    assert!(accuracy >= 0.98, "{accuracy}: {notes:?}");
}

#[test]
fn colour() {
    assert_kept("colour", |class, random| {
        coloured(&bar(0.0, 1.0, 0.0, random), [0.0; 3], [0.9 - 0.7 * class, 0.2 + 0.4 * class, 0.2])
    });
}

#[test]
fn polarity() {
    assert_kept("polarity", |class, random| {
        let mut plane = bar(0.0, 1.0, 0.0, random);
        plane.update(|value| (class - value).abs());
        grey(plane)
    });
}

#[test]
fn a_quarter_in_size() {
    assert_kept("size", |class, random| grey(bar(0.0, 1.0 + 0.25 * class, 0.0, random)));
}

#[test]
fn a_tenth_of_the_width_in_position() {
    assert_kept("position", |class, random| grey(bar(0.1 * class - 0.05, 1.0, 0.0, random)));
}

#[test]
fn ten_degrees_of_rotation() {
    assert_kept("rotation", |class, random| grey(bar(0.0, 1.0, 10.0 * class, random)));
}

#[test]
fn brightness() {
    assert_kept("lighting", |class, random| {
        let mut plane = bar(0.0, 1.0, 0.0, random);
        plane.update(|value| value * (0.4 + 0.6 * class));
        grey(plane)
    });
}
