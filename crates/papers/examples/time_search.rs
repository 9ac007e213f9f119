//! Times one search of a wiring, for `benchmarks/nucleus.py`: `time_search DIGITS.npz gradient|swarm STEPS THREADS`.
//!
//! The first 3,000 digits stand for them all. Prints the seconds taken and the J reached.

use std::error::Error;
use std::time::Instant;

use clap::ValueEnum;
use nuclet::data::LabelledRows;
use nuclet::run::Run;
use nuclet::wiring::{Bins, Method, Search, search};
use nuclet::{Labels, PictureSource, Silent, Workers};
use nuclet_io::array::ArrayFile;

const DIGITS: usize = 3000;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, path, method, steps, threads] = &arguments[..] else {
        return Err("usage: time_search DIGITS.npz gradient|swarm STEPS THREADS".into());
    };
    let file = ArrayFile::read(path.as_ref())?;
    let labels = Labels::new(&file.y.ok_or("the file has no labels")?.labels()?[..DIGITS]);
    let (pictures, mut values) = (file.x.into_pictures(None)?, Vec::new());
    for index in 0..DIGITS {
        values.extend(pictures.get(index)?.to_floats());
    }
    let rows = LabelledRows {
        values: &values,
        width: values.len() / DIGITS,
        labels: labels.indices(),
        classes: labels.names().len(),
    };
    let usual = Search::new(Method::from_str(method, true)?);
    let settings = Search { steps: steps.parse()?, bins: Bins::At(0.5), population: Some(pictures.len()), ..usual };

    let start = Instant::now();
    let searched =
        search(rows, &settings, Run { seed: 0, workers: &Workers::new(Some(threads.parse()?)), progress: &Silent })?;
    println!("{} {}", start.elapsed().as_secs_f64(), searched.objective);
    Ok(())
}
