//! The main job: clean examples in, and a model out that reads them anywhere and knows when it cannot.

use std::sync::LazyLock;

use nuclet::data::Dataset;
use nuclet::nuisance::{Plane, Pose};
use nuclet::random::{Draw, Random};
use nuclet::{Inputs, Labels, Model, Options, Picture, Silent, Target};

use crate::drawing::{Set, coloured, grey, ignoring, sign};

const CLASSES: usize = 5;

fn signs(each: usize, seed: u64, change: impl Fn(Plane, &mut Random) -> Picture<'static>) -> Set {
    Set::new(CLASSES, each, seed, |class, random| change(sign(class, random), random))
}

static MODEL: LazyLock<Model> = LazyLock::new(|| signs(4, 0, |plane, _| grey(plane)).train(&Options::default()));

#[test]
fn twenty_clean_examples_are_read_on_backgrounds_in_colour_and_framed_otherwise() {
    let on_noise = signs(40, 1, |plane, random| {
        grey(Plane::from_fn([28; 2], |x, y| plane.values[y as usize * 28 + x as usize].max(random.uniform(0.0, 0.9))))
    });
    let red_on_green = signs(40, 2, |plane, _| coloured(&plane, [0.1, 0.52, 0.1], [0.9, 0.1, 0.1]));
    let in_a_wide_margin = signs(40, 3, |plane, random| {
        let pose = Pose { target: [random.uniform(40.0, 100.0), 50.0], zoom: [2.0; 2], ..Pose::about([13.5; 2]) };
        coloured(&pose.apply(&[plane], [140, 100], Some(0.0), random)[0], [1.0; 3], [0.1; 3])
    });
    for (index, set) in [on_noise, red_on_green, in_a_wide_margin].iter().enumerate() {
        assert!(set.accuracy(&MODEL) >= 0.95, "set {index}: {}", set.accuracy(&MODEL));
    }
}

#[test]
fn blank_and_foreign_pictures_are_not_sure_and_clean_ones_are() {
    let sure =
        |set: Set| set.read(&MODEL).verdicts().filter(|verdict| verdict.sure).count() as f32 / set.labels.len() as f32;
    assert_eq!(
        sure(signs(4, 1, |_, random| grey(Plane::filled([1 + random.below(40), 28], random.uniform(0.0, 1.0))))),
        0.0
    );
    assert!(sure(signs(20, 2, |_, random| grey(Plane::from_fn([28; 2], |_, _| random.uniform(0.0, 1.0))))) <= 0.05);
    assert!(sure(signs(20, 3, |plane, _| grey(plane))) >= 0.95);
}

#[test]
fn a_picture_of_any_shape_gets_probabilities_that_do_not_depend_on_its_batch() {
    let odd = Set::new(1, 60, 0, |_, random| {
        let size = [(); 2].map(|()| random.log_uniform(1.0, 300.0) as usize);
        grey(Plane::from_fn(size, |_, _| f32::from(random.chance(0.05))))
    });
    let examples = signs(2, 0, |plane, _| grey(plane));
    let posed = ["size", "rotation", "auto,position,size"].map(|list| examples.train(&ignoring(list, Some(2))));
    for model in posed.iter().chain([&*MODEL]) {
        let together = odd.read(model);
        for (index, picture) in odd.pictures.iter().enumerate() {
            assert!((together.row(index).iter().sum::<f32>() - 1.0).abs() < 1e-4, "{:?}", together.row(index));
            assert_eq!(
                Set { pictures: vec![picture.clone()], ..Set::default() }.read(model).row(0),
                together.row(index)
            );
            let inspection = model.inspect(picture).unwrap();
            assert_eq!(inspection.influence.unwrap().len(), inspection.seen.width() * inspection.seen.height());
        }
    }
}

#[test]
fn the_same_seed_gives_the_same_file_on_any_number_of_threads() {
    let set = signs(12, 0, |plane, _| grey(plane));
    for list in ["auto", "rotation,size", "background,position"] {
        let file =
            |threads, seed| set.train(&Options { threads: Some(threads), seed, ..ignoring(list, Some(4)) }).to_bytes();
        let first = file(1, 0);
        assert!(first == file(2, 0) && first != file(2, 1), "{list}");
    }
}

#[test]
fn further_training_learns_a_new_form_of_a_class_and_keeps_the_rest() {
    let variant = |each, seed| Set {
        labels: vec!["4".into(); each],
        ..Set::new(1, each, seed, |_, random| grey(sign(9, random)))
    };
    let (misread, target) = (variant(5, 0), Target::Classes(Labels::new(&["4"; 5])));
    let data = Dataset::new(Inputs::Pictures(&misread.pictures), &target);
    let further = MODEL.train_further(data, &Options::default(), &Silent).unwrap();
    let [before, after] = [&*MODEL, &further].map(|model| variant(50, 1).accuracy(model));
    assert!(before < 0.5 && after >= 0.95, "{before}, {after}");
    assert!(signs(40, 2, |plane, _| grey(plane)).accuracy(&further) >= 0.98);

    let unknown = Target::Classes(Labels::new(&["new"; 5]));
    let refusal = MODEL.train_further(Dataset { target: &unknown, ..data }, &Options::default(), &Silent).unwrap_err();
    assert!(refusal.to_string().contains("no class 'new'"));
}
