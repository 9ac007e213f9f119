//! Güler's paper has no experiments. These put each of its constructions, and its two claims for the implicit model,
//! to the test.

mod implicit;
mod poses;

use maud::html;
use nuclet::higher_order::{HigherOrderOptions, Learning};
use nuclet::run::Run;
use nuclet::{Kind, Options, Progress, Result, Workers};
use nuclet_report::{page, section};

use crate::digits::{Digits, gallery};
use crate::findings::spread;
use crate::trial::Bench;
use crate::{Findings, Setup, Table};

/// Each construction's name, what it ignores, its order, and whether its grid is periodic.
const CONSTRUCTIONS: [(&str, &str, usize, bool); 11] = [
    ("Eq. 1, first order", "none", 1, false),
    ("Eq. 1, second order", "none", 2, false),
    ("Eqs. 10-11, bipolar and periodic", "position", 2, true),
    ("Eqs. 10-11", "position", 2, false),
    ("Eqs. 13-17", "size", 2, false),
    ("Eqs. 18-19", "rotation", 2, false),
    ("Eqs. 18-19 about the centroid", "position,rotation", 2, false),
    ("Eq. 24", "position,size", 2, false),
    ("Eq. 27", "size,rotation", 2, false),
    ("Eq. 27 about the centroid", "position,size,rotation", 2, false),
    ("Triangles", "position,size,rotation", 3, false),
];

/// Trains each construction on upright digits, and tests it on moved ones.
pub fn reproduce(setup: &Setup, progress: &dyn Progress) -> Result<Findings> {
    let [training, upright] = Digits::mnist(setup)?;
    let tests = poses::test_sets(upright);
    let bench = Bench::new(&training, &tests, setup.seeds.unwrap_or(1), setup, progress)?;
    let line = |name: &str, ignore: &str, model, higher_order| {
        let (epochs, validation) = (setup.quick.then_some(5), (model == Kind::HigherOrder).then_some(0.0));
        let options =
            Options { model, ignore: ignore.parse()?, epochs, validation, higher_order, ..Default::default() };
        let outcomes = bench.run(name, &options)?;
        let accuracy = |set: usize| spread(outcomes.iter().map(|outcome| 100.0 * outcome.scores[set].accuracy), 1);
        Ok([name.into(), ignore.into()].into_iter().chain((0..tests.len()).map(accuracy)).collect())
    };
    let headings: Vec<&str> =
        ["Construction", "Ignores"].into_iter().chain(tests.iter().map(|test| test.name)).collect();

    let mut tables = Vec::new();
    for (learning, rule) in
        [(Learning::Gradient, "gradient descent (Eq. 29)"), (Learning::Perceptron, "the perceptron rule (Eq. 28)")]
    {
        let construction = |&(name, ignore, order, periodic): &(&str, &str, usize, bool)| {
            line(
                name,
                ignore,
                Kind::HigherOrder,
                HigherOrderOptions { order: Some(order), learning, grid: None, periodic },
            )
        };
        let mut lines = CONSTRUCTIONS.iter().map(construction).collect::<Result<Vec<_>>>()?;
        if learning == Learning::Gradient {
            lines.push(line(
                "The default model, by its own rule",
                "position,size,rotation",
                Kind::Auto,
                Default::default(),
            )?);
        }
        tables.push(Table::new(&format!("Accuracy in %, trained by {rule}"), &headings, lines));
    }
    let run = Run { seed: 0, workers: &Workers::new(Some(1)), progress };
    tables.extend([implicit::cost(setup.quick, run)?, implicit::minima(setup.quick, run)?]);

    let body = html! {
        (section("The test sets", "Every network is trained on upright digits alone.", gallery(&tests)))
        @for table in &tables { (section(&table.title, "", table.html())) }
    };
    Ok(Findings {
        tables,
        page: page("Higher-order networks, put to the test", &setup.describe(&training, bench.seeds), body),
    })
}
