//! Classes that collide when a nuisance is ignored: finding them, and keeping what tells them apart.
//!
//! A briefly trained model names the pairs that it confuses. For each, tiny networks are trained on that pair alone,
//! with one nuisance left out at a time. A nuisance is blamed only if leaving it out cures the pair.

use std::collections::BTreeMap;

use super::SceneViews;
use super::probe::{Probe, members, read_views};
use super::treatment::Treatment;
use crate::Result;
use crate::data::Selection;
use crate::model::Job;
use crate::network::Network;
use crate::nuisance::{Ranges, Studio};
use crate::options::Nuisance::{self, Background, Colour, Lighting, Polarity, Position, Rotation, Size};
use crate::prepare::{Frames, Framing, Survey};
use crate::train::Examples;

/// A pair is tried if this share of its views is read as the other class, and at most so many pairs are tried.
const SUSPECT: f32 = 0.13;
const PAIRS: usize = 5;
/// A probe that is right this often has told its pair apart.
const APART: f32 = 0.88;
/// Leaving a nuisance out must gain this much for it to be blamed.
const CURE: f32 = 0.12;
/// Where two nuisances cure alike, the earlier is blamed.
const BLAMED_FIRST: [Nuisance; 6] = [Colour, Polarity, Size, Position, Rotation, Lighting];

/// Narrows or keeps whatever makes classes collide, and explains each change in `notes`.
///
/// A network `tried` on very few views confuses everything, so fewer of its pairs are believed.
pub(super) fn settle(
    job: Job,
    (tried, visits): (&Network, usize),
    views: SceneViews,
    mut treatment: Treatment,
    notes: &mut Vec<String>,
) -> Result<Treatment> {
    let calm = SceneViews { ranges: Ranges { background: false, ..views.ranges }, foreign: false, ..views };
    let everything: Vec<usize> = (0..job.labels.len()).collect();
    for (pair, _) in confusions(job, tried, &calm, &everything)
        .into_iter()
        .take_while(|pair| pair.1 >= SUSPECT)
        .take(PAIRS.min(visits.div_ceil(2000)))
    {
        let probe = Probe::new(job, pair, views.frames, views.studio);
        let accuracy = |treatment: Treatment| probe.accuracy(treatment.with(Background, 0.0), Probe::VISITS);
        let colliding = accuracy(treatment)?;
        if colliding >= APART {
            continue;
        }
        let free = |&nuisance: &Nuisance| treatment.amount(nuisance) > 0.0 && !job.options.ignore.names(nuisance);
        let possible = |&nuisance: &Nuisance| nuisance != Colour || views.frames.shape().channels == 3;
        let (mut blamed, mut best) = (None, (colliding + CURE).max(APART));
        for nuisance in BLAMED_FIRST.into_iter().filter(free).filter(possible) {
            let cured = if best < 1.0 { accuracy(treatment.with(nuisance, 0.0))? } else { break };
            if cured >= best {
                (blamed, best) = (Some((nuisance, cured)), cured + 0.03);
            }
        }
        let Some((nuisance, cured)) = blamed else { continue };
        // A pair that is merely hard yields to longer training; one that collides never does.
        if probe.accuracy(treatment.with(Background, 0.0), 4 * Probe::VISITS)? > cured - CURE {
            continue;
        }
        // Many classes would lose more by a rigid pose than one pair gains.
        let least = if nuisance >= Position && job.labels.names().len() > 20 { 0.5 } else { 0.0 };
        let mut amount = least;
        for narrower in [0.5, 0.25]
            .map(|share| share * treatment.amount(nuisance))
            .into_iter()
            .filter(|&narrower| nuisance >= Position && narrower > least)
        {
            if accuracy(treatment.with(nuisance, narrower))? >= cured - 0.01 {
                amount = narrower;
                break;
            }
        }
        if amount >= treatment.amount(nuisance) {
            continue;
        }
        let names = pair.map(|class| &job.labels.names()[class as usize]);
        let because = format!("ignoring it makes '{}' and '{}' collide", names[0], names[1]);
        notes.push(if amount > 0.0 {
            format!("Narrowed {nuisance} to {:.0}% of its usual range: {because}.", 100.0 * amount)
        } else {
            format!("Kept {nuisance}: {because}.")
        });
        treatment = treatment.with(nuisance, amount);
        // The colour or brightness that tells the pair apart may be the background's own.
        let may_be_the_background = matches!(nuisance, Colour | Lighting)
            && treatment.ranges.background
            && !job.options.ignore.names(Background);
        if may_be_the_background && probe.accuracy(treatment, Probe::VISITS)? < cured - 0.2 {
            treatment = treatment.with(Background, 0.0);
            notes.push(format!("Kept background: {because}."));
        }
    }
    Ok(treatment)
}

/// A note for each pair that `network` confuses although a tiny network that ignores nothing tells it apart.
pub(super) fn name_pairs(
    job: Job,
    network: &Network,
    [exact, deformed]: [&dyn Examples; 2],
    validation: &[usize],
) -> Result<Vec<String>> {
    let everything: Vec<usize> = (0..job.labels.len()).collect();
    let least = job.labels.select(validation).counts().into_iter().min().unwrap_or(0);
    let worse_than = |least_rate: f32, views, examples| {
        confusions(job, network, views, examples).into_iter().take_while(move |pair| pair.1 >= least_rate)
    };
    // Training pictures are known by heart unless they are deformed, which adds confusions of its own.
    let mut pairs: Vec<_> = worse_than(SUSPECT, deformed, &everything).collect();
    if least > 0 {
        pairs.splice(0..0, worse_than((0.45 / (least as f32).sqrt()).max(0.028), exact, validation));
    }
    let mut seen = std::collections::BTreeSet::new();
    let (studio, mut notes) = (Studio::new([24; 2], job.run), Vec::new());
    for (pair, rate) in pairs.into_iter().filter(|pair| seen.insert(pair.0)).take(4 * PAIRS) {
        let members: Vec<usize> = members(job, &everything, pair).concat();
        let (pictures, labels) = (Selection { pictures: job.pictures, indices: &members }, job.labels.select(&members));
        let survey = Survey::of(&pictures, job.run)?;
        let framing = Framing::new(&survey, [24; 2], false);
        let frames = Frames::read(&pictures, framing.frame, |_, picture, out| framing.apply(picture, out), job.run)?;
        let upright = Treatment {
            ranges: Ranges { position: 0.5, size: 0.3, rotation: 0.3, ..Ranges::default() },
            ignores_colour: true,
        };
        if 1.0 - Probe::new(Job { labels: &labels, ..job }, pair, &frames, &studio).accuracy(upright, Probe::VISITS)?
            < rate / 2.0
        {
            let names = pair.map(|class| &job.labels.names()[class as usize]);
            notes.push(format!(
                "'{}' and '{}' collide when {} is ignored: {:.0}% of them are read as each other.",
                names[0],
                names[1],
                job.options.ignore,
                100.0 * rate
            ));
        }
    }
    Ok(notes)
}

/// Pairs of classes, with the share of their views that `network` reads as the other of the two; the worst first.
fn confusions(job: Job, network: &Network, views: &dyn Examples, examples: &[usize]) -> Vec<([u32; 2], f32)> {
    let classes = job.labels.names().len();
    let mut by_class = vec![Vec::new(); classes];
    examples.iter().for_each(|&example| by_class[job.labels.indices()[example] as usize].push(example));
    let readings = job.run.workers.map(classes, |class| {
        read_views(network, views, &by_class[class], (3000 / classes).clamp(12, 300), class, job.run)
    });
    let mut counts = BTreeMap::new();
    for (truth, readings) in (0..).zip(readings) {
        readings.into_iter().for_each(|read| *counts.entry([truth, read]).or_insert(0.0) += 1.0);
    }
    let count = |a: u32, b: u32| counts.get(&[a, b]).copied().unwrap_or(0.0);
    let pairs: std::collections::BTreeSet<[u32; 2]> =
        counts.keys().filter(|[a, b]| a != b).map(|&[a, b]| [a.min(b), a.max(b)]).collect();
    // The added count keeps a few stray readings of two unlearned classes from looking like a collision.
    let rate =
        |[a, b]: [u32; 2]| (count(a, b) + count(b, a)) / (count(a, b) + count(b, a) + count(a, a) + count(b, b) + 10.0);
    let mut rates: Vec<([u32; 2], f32)> = pairs.into_iter().map(|pair| (pair, rate(pair))).collect();
    rates.sort_by(|a, b| b.1.total_cmp(&a.1));
    rates
}
