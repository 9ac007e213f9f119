//! The two claims of section 3: that the implicit model's cost is linear in its inputs, and that it is caught in local
//! minima less often than product units are.

use std::time::Instant;

use nuclet::Result;
use nuclet::random::Draw;
use nuclet::run::Run;
use nuclet::terms::implicit::{Implicit, Settings, Unit};

use crate::Table;

const ROWS: usize = 512;
const UNITS: usize = 4;

/// Random bipolar rows, and the product of their first `order` inputs.
fn planted(inputs: usize, order: usize, run: Run, index: u64) -> (Vec<f32>, Vec<f32>) {
    let mut random = run.stream("planted", index);
    let rows: Vec<f32> = (0..ROWS * inputs).map(|_| if random.chance(0.5) { 1.0 } else { -1.0 }).collect();
    let targets = rows.chunks(inputs).map(|row| row[..order].iter().product()).collect();
    (rows, targets)
}

pub fn cost(quick: bool, run: Run) -> Result<Table> {
    let settings = Settings { epochs: if quick { 2 } else { 20 }, ..Settings::default() };
    let line = |inputs: usize| {
        let (rows, targets) = planted(inputs, 3, run, 0);
        let start = Instant::now();
        Implicit::fit(&rows, inputs, &targets, &settings, run)?;
        let each = start.elapsed().as_secs_f64() * 1e9 / (settings.epochs * ROWS) as f64;
        Ok(vec![
            inputs.to_string(),
            format!("{each:.0}"),
            format!("{:.1}", each / inputs as f64),
            format!("2^{inputs}"),
        ])
    };
    let lines = [16, 64, 256, 1024, 4096].into_iter().map(line).collect::<Result<Vec<_>>>()?;
    let title = format!("The cost of training the implicit model, with {} units on one thread", settings.units);
    Ok(Table::new(&title, &["Inputs", "ns for each example", "for each input", "Weights of Eq. 1"], lines))
}

pub fn minima(quick: bool, run: Run) -> Result<Table> {
    let starts = if quick { 2 } else { 20 };
    let mut lines = Vec::new();
    for (inputs, order) in [(6, 3), (8, 5), (12, 3), (12, 6), (20, 3)] {
        let ((rows, targets), (unseen, truth)) = (planted(inputs, order, run, 0), planted(inputs, order, run, 1));
        for sparse_start in [false, true] {
            let gates = if sparse_start { "nearly closed" } else { "half open" };
            let mut line = vec![format!("{order} of {inputs}"), gates.into()];
            for unit in [Unit::Gaussians, Unit::Cosine, Unit::Product] {
                let settings = Settings { units: UNITS, unit, epochs: 200, sparse_start, ..Settings::default() };
                let mut solved = 0;
                for seed in 0..starts {
                    let outputs =
                        Implicit::fit(&rows, inputs, &targets, &settings, Run { seed, ..run })?.outputs(&unseen);
                    let wrong = outputs.iter().zip(&truth).filter(|&(output, truth)| output * truth <= 0.0).count();
                    solved += usize::from(100 * wrong <= ROWS);
                }
                line.push(solved.to_string());
            }
            lines.push(line);
        }
    }
    let title = format!("Of {starts} random starts with {UNITS} units, those that get 99% of fresh rows right");
    let headings =
        ["Inputs in the term", "Gates start", "Gaussians (the paper's)", "Gates under a cosine", "Product units"];
    Ok(Table::new(&title, &headings, lines))
}
