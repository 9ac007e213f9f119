//! Classes that collide when a nuisance is ignored: finding them, and keeping what tells them apart.
//!
//! A briefly trained model names the pairs that it confuses. For each, tiny networks are trained on that pair alone,
//! with one nuisance left out at a time. A nuisance is blamed only if leaving it out cures the pair.

use std::collections::BTreeMap;

use nuclet_kernels::math;
use rand::seq::SliceRandom;

use super::SceneViews;
use super::networks::probe_network;
use super::training::{FEW, Job, learn, schedule};
use crate::data::Selection;
use crate::network::Network;
use crate::nuisance::{Ranges, Studio, tune};
use crate::options::Nuisance::{self, Background, Colour, Lighting, Mirror, Polarity, Position, Rotation, Size};
use crate::prepare::{Frames, Framing, Survey};
use crate::run::Run;
use crate::train::{Examples, Schedule};
use crate::{Ignore, Result};

/// The share of strong backgrounds for ten classes.
pub const BUSY: f32 = 0.45;
/// A pair is tried if this share of its views is read as the other class, and at most so many pairs are tried.
const SUSPECT: f32 = 0.13;
const PAIRS: usize = 5;
/// A probe that is right this often has told its pair apart.
const APART: f32 = 0.88;
/// Leaving a nuisance out must gain this much for it to be blamed.
const CURE: f32 = 0.12;
/// Where two nuisances cure alike, the earlier is blamed.
const BLAMED_FIRST: [Nuisance; 6] = [Colour, Polarity, Size, Position, Rotation, Lighting];

/// What is done about each nuisance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Treatment {
    pub ranges: Ranges,
    pub ignores_colour: bool,
}

impl Treatment {
    pub fn asked(ignore: &Ignore) -> Self {
        let mut treatment = Self {
            ranges: Ranges {
                busy: BUSY,
                bend: 1.0,
                any_angle: ignore.names(Rotation),
                mirror: ignore.names(Mirror),
                ..Ranges::default()
            },
            ignores_colour: false,
        };
        for nuisance in BLAMED_FIRST.into_iter().chain([Background]) {
            treatment = treatment.with(nuisance, f32::from(ignore.auto || ignore.names(nuisance)));
        }
        // A background's own brightness cannot be told from the lighting.
        treatment.ranges.lighting |= treatment.ranges.background;
        // An object that is to be found may be of either polarity, and is never drawn quite alike twice.
        if ignore.names_pose() && !ignore.auto {
            for nuisance in [Position, Size, Rotation, Polarity] {
                treatment = treatment.with(nuisance, treatment.amount(nuisance).max(0.5));
            }
        }
        treatment
    }

    /// Without a finder, a named position or size gets the widest range that a frame can hold.
    pub fn widen(&mut self, ignore: &Ignore) {
        self.ranges.position *= if ignore.names(Position) { 3.0 } else { 1.0 };
        self.ranges.size *= if ignore.names(Size) { 2.0 } else { 1.0 };
    }

    /// Behind a finder, only its errors remain.
    pub fn after_finding(&mut self, ignore: &Ignore) {
        self.ranges.slack = true;
        self.ranges.busy *= 1.45;
        self.ranges.position = 0.2;
        self.ranges.size = if ignore.names(Size) { 0.4 } else { self.ranges.size };
    }

    fn amount(&self, nuisance: Nuisance) -> f32 {
        match nuisance {
            Background => self.ranges.background.into(),
            Lighting => self.ranges.lighting.into(),
            Polarity => self.ranges.polarity,
            Colour => self.ignores_colour.into(),
            Position => self.ranges.position,
            Size => self.ranges.size,
            Rotation => self.ranges.rotation,
            Mirror => self.ranges.mirror.into(),
        }
    }

    fn with(mut self, nuisance: Nuisance, amount: f32) -> Self {
        match nuisance {
            Background => self.ranges.background = amount > 0.0,
            Lighting => self.ranges.lighting = amount > 0.0,
            Polarity => self.ranges.polarity = amount,
            Colour => self.ignores_colour = amount > 0.0,
            Position => self.ranges.position = amount,
            Size => self.ranges.size = amount,
            Rotation => self.ranges.rotation = amount,
            Mirror => self.ranges.mirror = amount > 0.0,
        }
        self
    }

    pub fn views<'a>(
        &self,
        frames: &'a Frames,
        classes: &'a [u32],
        among: &'a [usize],
        studio: &'a Studio,
    ) -> SceneViews<'a> {
        SceneViews { frames, classes, among, studio, ranges: self.ranges, colour: !self.ignores_colour, foreign: true }
    }

    pub fn ignored(&self, ignore: &Ignore) -> Vec<Nuisance> {
        let all = [Background, Lighting, Polarity, Colour, Position, Size, Rotation, Mirror];
        all.into_iter().filter(|&nuisance| self.amount(nuisance) > 0.0 || ignore.names(nuisance)).collect()
    }

    pub fn describe(&self, ignore: &Ignore) -> String {
        let word = |nuisance: Nuisance| match nuisance {
            Position | Size | Rotation if ignore.names(nuisance) => format!("any {nuisance}"),
            Position | Size | Rotation => format!("small changes of {nuisance}"),
            _ => nuisance.to_string(),
        };
        let words: Vec<String> = self.ignored(ignore).into_iter().map(word).collect();
        format!("Ignoring {}.", if words.is_empty() { "nothing".into() } else { words.join(", ") })
    }
}

/// Narrows or keeps whatever makes classes collide, and explains each change in `notes`.
pub(super) fn settle(
    job: Job,
    tried: &Network,
    views: SceneViews,
    mut treatment: Treatment,
    notes: &mut Vec<String>,
) -> Result<Treatment> {
    let calm = SceneViews { ranges: Ranges { background: false, ..views.ranges }, foreign: false, ..views };
    let everything: Vec<usize> = (0..job.labels.len()).collect();
    for (pair, _) in
        confusions(job, tried, &calm, &everything).into_iter().take_while(|pair| pair.1 >= SUSPECT).take(PAIRS)
    {
        let probe = Probe::new(job, pair, views.frames, views.studio);
        let accuracy = |treatment: Treatment| probe.accuracy(treatment.with(Background, 0.0), Probe::VISITS);
        let colliding = accuracy(treatment)?;
        if tune("debug", 0.0) > 0.0 {
            eprintln!("pair {pair:?} {colliding}");
        }
        if colliding >= APART {
            continue;
        }
        let free = |&nuisance: &Nuisance| treatment.amount(nuisance) > 0.0 && !job.options.ignore.names(nuisance);
        let possible = |&nuisance: &Nuisance| nuisance != Colour || views.frames.shape().channels == 3;
        let (mut blamed, mut best) = (None, (colliding + CURE).max(APART));
        for nuisance in BLAMED_FIRST.into_iter().filter(free).filter(possible) {
            let cured = if best < 1.0 { accuracy(treatment.with(nuisance, 0.0))? } else { break };
            if tune("debug", 0.0) > 0.0 {
                eprintln!("  without {nuisance} {cured}");
            }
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
    let enough = job.labels.select(validation).counts().iter().all(|&count| count >= 20);
    // Training pictures are known by heart unless they are deformed, which adds confusions of its own.
    let (views, examples, noticeable) = if enough && everything.len() >= FEW {
        (exact, validation, 0.028)
    } else {
        (deformed, &everything[..], SUSPECT)
    };
    let (studio, mut notes) = (Studio::new([24; 2], job.run), Vec::new());
    for (pair, rate) in
        confusions(job, network, views, examples).into_iter().take_while(|pair| pair.1 >= noticeable).take(4 * PAIRS)
    {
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

/// The class that `network` reads in each of `count` views, spread evenly over `examples`.
fn read_views(
    network: &Network,
    views: &dyn Examples,
    examples: &[usize],
    count: usize,
    stream: usize,
    run: Run,
) -> Vec<u32> {
    let (random, outputs) = (&mut run.stream("views", stream as u64), network.output().size());
    let mut inputs = vec![0.0; count * network.input().size()];
    for (view, input) in inputs.chunks_exact_mut(network.input().size()).enumerate() {
        views.draw(examples[view * examples.len() / count], random, input, &mut vec![0.0; outputs]);
    }
    network.run(&inputs).chunks_exact(outputs).map(|scores| math::argmax(&scores[..outputs - 1]) as u32).collect()
}

/// Up to 600 of `examples` for each class of a pair, in random order.
fn members(job: Job, examples: &[usize], pair: [u32; 2]) -> [Vec<usize>; 2] {
    pair.map(|class| {
        let mut members: Vec<usize> =
            examples.iter().copied().filter(|&example| job.labels.indices()[example] == class).collect();
        members.shuffle(&mut job.run.stream("members", 0));
        members.truncate(600);
        members
    })
}

/// Two classes, to be learned by a tiny network.
struct Probe<'a> {
    frames: &'a Frames,
    studio: &'a Studio,
    /// 1 for the second class's examples, and 0 for all others.
    sides: Vec<u32>,
    training: Vec<usize>,
    /// By side. With too few examples to hold any out, they are the training examples.
    validation: [Vec<usize>; 2],
    run: Run<'a>,
}

impl<'a> Probe<'a> {
    const VISITS: usize = 10_000;
    const VIEWS: usize = 300;

    fn new(job: Job<'a>, pair: [u32; 2], frames: &'a Frames, studio: &'a Studio) -> Self {
        let mut sides = members(job, &(0..job.labels.len()).collect::<Vec<_>>(), pair);
        let validation = sides
            .each_mut()
            .map(|side| if side.len() >= 8 { side.split_off(side.len() * 3 / 5) } else { side.clone() });
        let longest = sides[0].len().max(sides[1].len());
        let training = sides.iter().flat_map(|side| side.iter().copied().cycle().take(longest)).collect();
        Self {
            frames,
            studio,
            sides: job.labels.indices().iter().map(|&class| u32::from(class == pair[1])).collect(),
            training,
            validation,
            run: job.run,
        }
    }

    fn accuracy(&self, mut treatment: Treatment, visits: usize) -> Result<f32> {
        treatment.ranges.bend = 0.0;
        let views =
            SceneViews { foreign: false, ..treatment.views(self.frames, &self.sides, &self.training, self.studio) };
        let mut network = probe_network(views.input(), &mut self.run.stream("probe", 0))?;
        let schedule = Schedule { rate: 0.02, ..schedule(visits) };
        let network = learn(&mut network, &views, &self.training, &schedule, "probing classes that collide", self.run)?;
        let right = |side: usize| {
            let readings = read_views(&network, &views, &self.validation[side], Self::VIEWS, side, self.run);
            readings.into_iter().filter(|&read| read as usize == side).count()
        };
        Ok(self.run.workers.map(2, right).into_iter().sum::<usize>() as f32 / (2 * Self::VIEWS) as f32)
    }
}
