//! Prints the seconds that one call of `Model::predict` takes on float32 pictures in memory, for `benchmarks/speed.py`.
//!
//! Usage: `time_predict MODEL PICTURES THREADS BATCH COUNT`, which predicts the first COUNT pictures, BATCH at a time.

use std::hint::black_box;
use std::time::Instant;

use nuclet::data::PictureArray;
use nuclet::{Inputs, Model, PictureSource, Silent, Workers};
use nuclet_io::ArrayOptions;
use nuclet_io::data::open_pictures;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, model, pictures, threads, batch, count] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: time_predict MODEL PICTURES THREADS BATCH COUNT".into());
    };
    let (model, workers) = (Model::load(model)?, Workers::new(Some(threads.parse()?)));
    let pictures = open_pictures(&[pictures.into()], &ArrayOptions::default(), &Silent)?;
    let (first, batch, count): (_, usize, usize) = (pictures.get(0)?, batch.parse()?, count.parse()?);
    let load = |start: usize| {
        let mut values = Vec::new();
        for index in start..start + batch {
            values.extend(pictures.get(index)?.to_floats());
        }
        PictureArray::new(first.width(), first.height(), first.channels(), values)
    };
    let batches = (0..count).step_by(batch).map(load).collect::<nuclet::Result<Vec<_>>>()?;

    let mut times = Vec::new();
    while times.len() < 2 || times.iter().sum::<f64>() < 0.1 {
        let started = Instant::now();
        for batch in &batches {
            black_box(model.predict(Inputs::Pictures(batch), &workers)?);
        }
        times.push(started.elapsed().as_secs_f64());
    }
    println!("{}", times.into_iter().fold(f64::MAX, f64::min) / batches.len() as f64);
    Ok(())
}
