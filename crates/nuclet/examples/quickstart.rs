//! Trains on clean crosses and rings, saves the model, and reads a dark ring on striped paper.

use nuclet::data::Dataset;
use nuclet::{Inputs, Labels, Model, Options, Picture, Predictions, Silent, Target, Workers};

const SIDE: usize = 28;

fn draw(name: &str, radius: f32, ink: f32, paper: impl Fn(usize) -> f32) -> nuclet::Result<Picture<'static>> {
    let pixel = |index: usize| {
        let (x, y) = ((index % SIDE) as f32 - 13.5, (index / SIDE) as f32 - 13.5);
        let from_stroke = if name == "ring" { (x.hypot(y) - radius).abs() } else { x.abs().min(y.abs()) };
        if from_stroke < 1.5 && x.hypot(y) < radius + 1.5 { ink } else { paper(index) }
    };
    Picture::new(SIDE, SIDE, 1, (0..SIDE * SIDE).map(pixel).collect::<Vec<f32>>())
}

fn main() -> nuclet::Result<()> {
    let names = ["cross", "ring"].repeat(5);
    let clean = names.iter().zip(0_u8..).map(|(name, index)| draw(name, 6.0 + 0.5 * f32::from(index), 1.0, |_| 0.0));
    let pictures = clean.collect::<nuclet::Result<Vec<_>>>()?;
    let target = Target::Classes(Labels::new(&names));
    let model = Model::train(Dataset::new(Inputs::Pictures(&pictures), &target), &Options::default(), &Silent)?;

    let model = Model::from_bytes(&model.to_bytes())?; // or `save` and `load`, with a path
    let unseen = vec![draw("ring", 9.0, 0.1, |index| 0.5 + 0.1 * (index % 5) as f32)?];
    if let Predictions::Classes(probabilities) = model.predict(Inputs::Pictures(&unseen), &Workers::default())? {
        let verdict = probabilities.verdict(0);
        println!("{} ({:.2})", model.labels()[verdict.class], verdict.confidence);
        assert_eq!(model.labels()[verdict.class], "ring");
    }
    Ok(())
}
