//! Trains the default picture network with one part changed at a time, and prints its accuracy on each test set.
//!
//!     cargo run --release --example ablation -- VIEWS SEED TRAIN.npz TEST.npz...

use std::path::PathBuf;

use nuclet::classic::{Energy, Sampler};
use nuclet::data::LabelledRows;
use nuclet::network::{Network, Stage};
use nuclet::nuisance::{Ranges, Studio};
use nuclet::prepare::{Frames, Framing, Survey, standardise};
use nuclet::robust::{Design, SceneViews, local_network, sample, schedule};
use nuclet::run::Run;
use nuclet::train::{Backpropagation, Examples, Lesson, Loss, fit};
use nuclet::wiring::{self, Method, Search};
use nuclet::{Kind, Result, Silent, Workers};
use nuclet_io::{Data, DataOptions, Purpose};

fn read(path: &str, run: Run) -> Result<(Frames, Vec<u32>)> {
    let data = Data::open(
        &[PathBuf::from(path)],
        &DataOptions::default(),
        Purpose::Training(Kind::Auto),
        run.workers,
        &Silent,
    )?;
    let (pictures, labels) = data.pictures()?;
    let framing = Framing::new(&Survey::of(pictures, run)?, [28; 2], false);
    Ok((
        Frames::read(pictures, framing.frame, |_, picture, out| framing.apply(picture, out), run)?,
        labels.indices().to_vec(),
    ))
}

fn accuracy(network: &Network, (frames, classes): &(Frames, Vec<u32>)) -> f32 {
    let mut input = vec![0.0; frames.shape().size()];
    let is_right = |&index: &usize| {
        frames.load(index, &mut input);
        standardise(&mut input);
        let scores = network.run(&input);
        scores[..scores.len() - 1].iter().all(|&score| score <= scores[classes[index] as usize])
    };
    100.0 * (0..frames.len()).filter(is_right).count() as f32 / frames.len() as f32
}

/// Replaces the nucleus by one whose wiring is searched on the features that the local stages have learned so far.
fn rewired(network: &Network, views: SceneViews, run: Run) -> Result<Network> {
    const ROWS: usize = 8000;
    let folded = network.folded(sample(&views, views.among, network, 1024, run));
    let (body, classes) = (folded.split_at(folded.layers().len() - 1).0, network.output().size());
    let (mut inputs, mut labels, random) =
        (vec![0.0; ROWS * body.input().size()], Vec::new(), &mut run.stream("rows", 0));
    for (input, &example) in inputs.chunks_exact_mut(body.input().size()).zip(views.among.iter().cycle()) {
        let mut target = vec![0.0; classes];
        views.draw(example, random, input, &mut target);
        labels.extend((0..).zip(target).find(|pair| pair.1 > 0.5).map(|pair| pair.0));
    }
    let rows = LabelledRows { values: &body.run(&inputs), width: body.output().size(), labels: &labels, classes };
    let search = Search { neurons: 128, population: Some(views.among.len()), ..Search::new(Method::Gradient) };
    let stages = vec![Stage::Nucleus(wiring::search(rows, &search, run)?.nucleus)];
    network.split_at(network.layers().len() - 1).0.followed_by(&Network::new(body.output(), stages, random)?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [visits, seed, training, paths @ ..] = &arguments[..] else {
        return Err("usage: VIEWS SEED TRAIN TEST...".into());
    };
    let (visits, run) =
        (visits.parse::<usize>()?, Run { seed: seed.parse()?, workers: &Workers::default(), progress: &Silent });
    let (frames, classes) = read(training, run)?;
    let tests = paths.iter().map(|path| read(path, run)).collect::<Result<Vec<_>>>()?;
    let (all, studio): (Vec<usize>, _) = ((0..frames.len()).collect(), Studio::new([28; 2], run));
    let outputs = classes.iter().max().map_or(0, |&last| last as usize + 2);
    let ranges = Ranges {
        background: true,
        busy: nuclet::robust::BUSY,
        bend: 1.0,
        lighting: true,
        polarity: 1.0,
        position: 1.0,
        size: 1.0,
        rotation: 1.0,
        ..Ranges::default()
    };
    let views = SceneViews {
        frames: &frames,
        classes: &classes,
        among: &all,
        studio: &studio,
        ranges,
        colour: false,
        foreign: true,
    };
    let clean = SceneViews { ranges: Ranges { lighting: true, ..Ranges::default() }, ..views };

    let (usual, plain) = (Design::default(), Backpropagation { examples: views, loss: Loss::CrossEntropy });
    let variants: [(&str, Design, &dyn Lesson, SceneViews); 7] = [
        ("the default", usual, &plain, views),
        ("no product units", Design { products: false, ..usual }, &plain, views),
        ("no connections inside the nucleus", Design { tiers: 1, ..usual }, &plain, views),
        ("searched wiring", usual, &plain, views),
        ("squared error", usual, &Backpropagation { examples: views, loss: Loss::LogisticSquared }, views),
        (
            "the energy rule, on squared error",
            usual,
            &Energy { examples: views, sampler: Sampler::new([-2.0, 2.0]) },
            views,
        ),
        ("only shadows, blur and grain", usual, &Backpropagation { examples: clean, loss: Loss::CrossEntropy }, clean),
    ];
    println!("| variant | {} |\n|---{}|", paths.join(" | "), "|---".repeat(paths.len()));
    for (name, design, lesson, views) in variants {
        let mut network = local_network(frames.shape(), outputs, design, &mut run.stream("weights", 0))?;
        fit(&mut network, lesson, &all, &schedule(visits / 8), "first", run)?;
        if name == "searched wiring" {
            network = rewired(&network, views, run)?;
        }
        fit(&mut network, lesson, &all, &schedule(visits - visits / 8), "rest", run)?;
        let network = network.folded(sample(&views, &all, &network, 2048, run));
        let cells = run.workers.map(tests.len(), |test| format!("{:.1}", accuracy(&network, &tests[test])));
        println!("| {name} | {} |", cells.join(" | "));
    }
    Ok(())
}
