//! Drawn shapes to train on, and short ways to train and predict.

use nuclet::data::Dataset;
use nuclet::random::{Draw, stream};
use nuclet::{Inputs, Labels, Model, Options, Picture, PictureSource, Probabilities, Result, Silent, Target, Workers};
use serde_json::Value;

pub const SIDE: usize = 24;

/// Three classes with no symmetry, as rectangles: left, top, right, bottom.
const SHAPES: [&[[f32; 4]]; 3] = [
    &[[-0.6, -1.0, -0.2, 1.0], [-0.6, 0.6, 0.6, 1.0]],
    &[[-0.9, -0.9, 0.7, -0.5], [0.0, -0.9, 0.4, 1.0]],
    &[[-0.8, -0.9, 0.8, 0.1], [-0.8, -0.9, -0.4, 0.9]],
];

/// A light shape on black, reaching `radius` pixels from the centre and turned by `angle`.
pub fn drawn(class: usize, side: usize, radius: f32, angle: f32) -> Picture<'static> {
    let (sine, cosine) = angle.sin_cos();
    let inside = |x: f32, y: f32| {
        let (x, y) = ((cosine * x + sine * y) / radius, (cosine * y - sine * x) / radius);
        SHAPES[class].iter().any(|&[left, top, right, bottom]| (left..right).contains(&x) && (top..bottom).contains(&y))
    };
    let at = |pixel: usize, part: usize| pixel as f32 + (part as f32 + 0.5) / 3.0 - side as f32 / 2.0;
    mapped([side; 2], |x, y| (0..9).filter(|part| inside(at(x, part % 3), at(y, part / 3))).count() as f32 / 9.0)
}

pub fn mapped([width, height]: [usize; 2], value: impl Fn(usize, usize) -> f32) -> Picture<'static> {
    Picture::new(width, height, 1, (0..width * height).map(|at| value(at % width, at / width)).collect::<Vec<_>>())
        .unwrap()
}

pub fn relit(picture: &Picture, change: impl Fn(f32) -> f32) -> Picture<'static> {
    let values = picture.to_floats();
    mapped([picture.width(), picture.height()], |x, y| change(values[y * picture.width() + x]))
}

/// Nearly upright shapes, whose classes take turns.
pub fn upright(count: usize, seed: u64) -> Vec<Picture<'static>> {
    let mut random = stream(seed, "shapes", 0);
    (0..count).map(|index| drawn(index % 3, SIDE, random.uniform(6.5, 8.0), random.within(0.2))).collect()
}

/// The classes take turns, and the options are as Python would pass them.
pub fn train(pictures: &dyn PictureSource, classes: usize, options: Value) -> Result<Model> {
    let names: Vec<String> = (0..pictures.len()).map(|index| (index % classes).to_string()).collect();
    let options: Options = serde_json::from_value(options).unwrap();
    Model::train(Dataset::new(Inputs::Pictures(pictures), &Target::Classes(Labels::new(&names))), &options, &Silent)
}

pub fn read(model: &Model, pictures: Vec<Picture>) -> Probabilities {
    model.predict_readable(&pictures, &Workers::new(Some(1))).unwrap().0
}

pub fn accuracy(model: &Model, pictures: Vec<Picture>) -> f32 {
    let read = read(model, pictures);
    read.verdicts().enumerate().filter(|(index, verdict)| verdict.class == index % read.classes()).count() as f32
        / read.len() as f32
}

/// The largest change in a log-probability, which shows even when a model is certain.
pub fn difference(model: &Model, a: &Picture, b: &Picture) -> f32 {
    let read = read(model, vec![a.view(), b.view()]);
    read.row(0).iter().zip(read.row(1)).map(|(a, b)| (a / b).ln().abs()).fold(0.0, f32::max)
}
