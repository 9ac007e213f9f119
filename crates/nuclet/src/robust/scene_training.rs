//! Training a model that sees pictures with their backgrounds.

use std::ops::RangeInclusive;

use super::collisions;
use super::finder::{self, Finder};
use super::scene::{SceneSight, normalise};
use super::symmetry::{MISTURNED, TURNS, angle};
use super::training::{aim, foreign_turn, learn, schedule};
use super::treatment::Treatment;
use super::{Design, RobustModel, Sight, Symmetry, local_network, second_look};
use crate::model::{Fitted, Job};
use crate::network::Shape;
use crate::nuisance::{Ranges, Studio, Subject};
use crate::options::Nuisance;
use crate::prepare::{Frames, Framing, Grey, Object, Survey, Window};
use crate::random::{Draw, Random};
use crate::run::Run;
use crate::train::Examples;
use crate::validation::hold_out;
use crate::{Labels, Picture, Result};

/// Above these areas, time buys little accuracy. Clean drawings have the finer strokes.
const CLEAN_AREAS: RangeInclusive<usize> = 24 * 24..=32 * 32;
const PHOTOGRAPH_AREAS: RangeInclusive<usize> = 24 * 24..=28 * 28;
/// The share of the training that is done before looking for classes that collide.
const TRIAL: f32 = 0.08;

/// Random views of training frames, as a network's inputs. The last output is "none of them".
#[derive(Clone, Copy)]
pub struct SceneViews<'a> {
    pub frames: &'a Frames,
    pub classes: &'a [u32],
    /// The examples that may stand beside another.
    pub among: &'a [usize],
    pub studio: &'a Studio,
    pub ranges: Ranges,
    /// Whether colour frames stay in colour.
    pub colour: bool,
    /// Whether some examples are replaced by foreign pictures.
    pub foreign: bool,
}

impl SceneViews<'_> {
    pub fn input(&self) -> Shape {
        Shape { channels: if self.colour { self.frames.shape().channels } else { 1 }, ..self.frames.shape() }
    }

    pub(super) fn subject(&self, example: usize) -> Subject {
        let (picture, input) = (self.frames.picture(example), self.input());
        let subject = if picture.channels() == input.channels {
            Subject::new(&picture)
        } else {
            let mut grey = vec![0.0; input.size()];
            Grey::Contrast.apply(&picture.to_floats(), &mut grey);
            Subject::new(&Picture::new(input.width, input.height, 1, grey).expect("a frame in grey"))
        };
        match self.frames.mask(example) {
            Some(mask) => subject.masked(&mask),
            None if self.studio.knows_blank() && picture.is_blank() => subject.bare_paper(),
            None => subject,
        }
    }
}

impl Examples for SceneViews<'_> {
    fn draw(&self, example: usize, random: &mut Random, input: &mut [f32], target: &mut [f32]) {
        let others = &|random: &mut Random| self.subject(self.among[random.below(self.among.len())]);
        let foreign = self.foreign && foreign_turn(random);
        // A finder's false alarms are bare background.
        let bare = self.foreign && self.ranges.slack && random.chance(0.06);
        let foreign = foreign || bare;
        let subject = if bare {
            self.studio.bare(self.input().channels, random)
        } else if foreign {
            self.studio.foreign(self.input().channels, random)
        } else {
            self.subject(example)
        };
        let ranges = if foreign { Ranges { polarity: 1.0, ..self.ranges } } else { self.ranges };
        if !ranges.any_angle {
            self.studio.view(&subject, others, &ranges, 0.0, random, input);
            normalise(input, &ranges);
            return aim(target, (!foreign).then(|| self.classes[example]));
        }
        let turn = random.below(TURNS);
        let misturned = self.foreign && random.chance(MISTURNED);
        // The turns next to the right one are neither right nor wrong.
        let error = if misturned { angle(2 + random.below(TURNS - 3)) } else { 0.0 } + random.within(angle(1) / 2.0);
        let mut frame = vec![0.0; input.len()];
        self.studio.view(
            &subject,
            others,
            &Ranges { rotation: 0.5 * ranges.rotation, ..ranges },
            angle(turn) + error,
            random,
            &mut frame,
        );
        normalise(&mut frame, &ranges);
        Symmetry { turns: true, mirror: false }.view(turn, &frame, self.input(), input);
        aim(target, (!foreign && !misturned).then(|| self.classes[example]));
    }
}

pub(super) fn fit(job: Job) -> Result<Fitted<RobustModel>> {
    let Job { pictures, labels, options, run, .. } = job;
    let ignore = &options.ignore;
    let survey = Survey::of(pictures, run)?;
    let mut treatment = Treatment::asked(ignore);
    let mut notes = Vec::new();

    let roams = ignore.names(Nuisance::Position) || ignore.names(Nuisance::Size);
    let finds = roams && survey.plain > 0.5;
    if roams && !finds {
        treatment.widen(ignore);
        notes.push("The training backgrounds are not plain, so the object cannot be cut out: position and size are ignored only within about a third of the frame.".into());
    }
    let mut size = survey.frame(if survey.plain > 0.5 { CLEAN_AREAS } else { PHOTOGRAPH_AREAS }, 8);
    if finds || treatment.ranges.any_angle {
        size = [((size[0] * size[1]).isqrt()).max(28).next_multiple_of(2); 2];
    }
    let mut framing = Framing { grey: Grey::Contrast, ..Framing::new(&survey, size, true) };
    if treatment.ranges.any_angle {
        framing.stretch = false;
    }
    let fixed_radius = (finds && !ignore.names(Nuisance::Size)).then_some(survey.radius);
    let window = |picture: &Picture| training_window(&framing, finds, fixed_radius, picture);
    let frames = Frames::crop(pictures, &framing, window, run)?;
    let mut held_out = hold_out(&frames, job)?;
    treatment.ranges.bend = bend(&frames, labels, run);
    // Many classes need more of the network for their shapes.
    treatment.ranges.busy *= (10.0 / labels.names().len() as f32).min(1.0).powf(0.3);
    if finds {
        treatment.after_finding(ignore);
    }

    let studio = Studio::new(size, run).knowing_blank(frames.has_blank_class(labels.indices()));
    let training = job.balanced(&held_out.split.training);
    let views = |treatment: &Treatment| treatment.views(&frames, labels.indices(), &training, &studio);
    let outputs = labels.names().len() + 1;
    let fresh = |treatment: &Treatment| {
        local_network(views(treatment).input(), outputs, Design::default(), &mut run.stream("weights", 0))
    };
    let mut network = fresh(&treatment)?;
    let mut visits = budget(job, &survey, &treatment, network.work());
    if ignore.auto {
        let trial = ((TRIAL * visits as f32) as usize)
            .max(6000)
            .min(options.epochs.map_or(usize::MAX, |epochs| epochs.saturating_mul(training.len())));
        let tried =
            learn(&mut network, &views(&treatment), &training, &schedule(trial), "trying to ignore everything", run)?;
        let settled = collisions::settle(job, (&tried, trial), views(&treatment), treatment, &mut notes)?;
        if settled != treatment || options.epochs.is_some() {
            treatment = settled;
            network = fresh(&treatment)?;
        } else {
            visits -= trial;
        }
    }

    let views = views(&treatment);
    framing.frame = views.input();
    let finder = finds
        .then(|| {
            Finder::train(
                views,
                &training,
                fixed_radius,
                survey.radius / (survey.shape().pixels() as f32).sqrt(),
                options.epochs.map_or(visits, |epochs| epochs.saturating_mul(training.len())),
                run,
            )
        })
        .transpose()?;
    let symmetry = Symmetry { turns: treatment.ranges.any_angle, mirror: treatment.ranges.mirror };
    let sight = SceneSight { framing, ranges: treatment.ranges, symmetry, finder, usual_span: None };
    let chosen = format!(
        "Pictures are framed at {}x{} in {}.",
        size[0],
        size[1],
        if framing.frame.channels == 3 { "colour" } else { "grey" }
    );
    held_out.notes.splice(0..0, [chosen, treatment.describe(ignore)].into_iter().chain(notes));
    let examples = held_out.split.validation.clone();
    let (mut fitted, validated) =
        job.complete(Sight::Scene(sight.clone()), network, &views, held_out, visits, studio.knows_blank())?;
    if !finds && treatment.ranges.size >= 1.0 && treatment.ranges.position >= 1.0 {
        let usual_span = second_look::usual_span(job, &fitted.model, &sight, views)?;
        fitted.model.sight = Sight::Scene(SceneSight { usual_span, ..sight });
    }
    if symmetry.views() > 1 || finds {
        let clean = SceneViews { ranges: Ranges { background: false, ..views.ranges }, foreign: false, ..views };
        fitted.notes.extend(collisions::name_pairs(job, &validated, [&clean; 2], &examples)?);
    }
    Ok(Fitted { ignored: treatment.ignored(ignore), ..fitted })
}

/// The part of a training picture that is learned: all of it, or the window that a perfect finder would give.
fn training_window(framing: &Framing, finds: bool, fixed_radius: Option<f32>, picture: &Picture) -> Window {
    if !finds {
        return framing.window([picture.width(), picture.height()]);
    }
    let object = Object::find(picture);
    finder::window(object.centre(), fixed_radius.unwrap_or(object.radius()))
}

/// How freely to bend the examples: the more, the less each resembles the nearest of its own class.
fn bend(frames: &Frames, labels: &Labels, run: Run) -> f32 {
    const SAMPLE: usize = 100;
    const NEIGHBOURS: usize = 300;
    let (classes, random) = (labels.indices(), &mut run.stream("likeness", 0));
    let likeness = |example: usize| {
        let peers = (0..classes.len()).filter(|&other| other != example && classes[other] == classes[example]);
        peers.take(NEIGHBOURS).map(|other| frames.correlation(example, other).abs()).reduce(f32::max)
    };
    let mut nearest: Vec<f32> = (0..SAMPLE).map(|_| random.below(classes.len())).filter_map(likeness).collect();
    nearest.sort_by(f32::total_cmp);
    nearest.get(nearest.len() / 2).map_or(1.0, |median| 1.0 + 2.0 * ((0.75 - median) / 0.3).clamp(0.0, 1.0))
}

/// How many views to learn from. Clean pictures need the most, since everything else must be learned from nuisances.
fn budget(job: Job, survey: &Survey, treatment: &Treatment, work: usize) -> usize {
    /// Multiply-adds of the forward passes, by their definition: about 100 seconds of training on two cores.
    const MOST_WORK: f32 = 2.5e12;
    let (examples, classes) = (job.labels.len() as f32, job.labels.names().len() as f32);
    let clean = if treatment.ranges.background { survey.plain } else { 0.0 };
    let visits =
        (clean * 26_000.0 * examples.cbrt() + (1.0 - clean) * 1800.0 * examples.sqrt()) * (classes / 10.0).powf(0.25);
    let turning = if treatment.ranges.any_angle { 1.6 } else { 1.0 };
    (turning * visits.min(MOST_WORK / work as f32)).max(20_000.0).max(3.0 * examples) as usize
}
