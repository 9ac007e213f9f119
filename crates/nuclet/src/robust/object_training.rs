//! Training a model that sees one object on a plain background.

use std::f32::consts::PI;
use std::sync::OnceLock;

use super::networks::polar_network;
use super::object::{Kept, ObjectSight, Scaling};
use super::training::{aim, foreign_turn};
use super::{Design, RobustModel, Sight, Symmetry, collisions, local_network};
use crate::model::{Fitted, Job};
use crate::network::Shape;
use crate::nuisance::{Plane, Pose, Studio, reweigh};
use crate::options::Nuisance;
use crate::prepare::harmonics::{COEFFICIENTS, RINGS, harmonics};
use crate::prepare::{Frames, Object, Survey};
use crate::random::{Draw, Random};
use crate::run::Run;
use crate::train::Examples;
use crate::validation::hold_out;
use crate::{Ignore, Picture, PictureSource, Result};

/// Training objects are stored at this side, out to this many radii of gyration: finer and wider than they are seen.
const STORED: usize = 40;
const STORED_REACH: f32 = 2.7;

/// The training objects, cut out.
pub(super) struct Objects {
    pub frames: Frames,
    /// Each object's kept quantities.
    kept: Vec<Vec<f32>>,
    pub studio: Studio,
}

impl Objects {
    /// `knows_blank` says that an earlier training had a blank class.
    pub fn read(
        pictures: &dyn PictureSource,
        classes: &[u32],
        knows_blank: bool,
        sight: &ObjectSight,
        run: Run,
    ) -> Result<Self> {
        let kept = vec![OnceLock::new(); pictures.len()];
        let cut_out = |index: usize, picture: &Picture, out: &mut [f32]| {
            let object = Object::find(picture);
            kept[index].get_or_init(|| sight.kept.iter().map(|kept| kept.of(&object, picture)).collect());
            object.cut_out(STORED, STORED_REACH, out);
        };
        let frames = Frames::read(pictures, Shape { height: STORED, width: STORED, channels: 1 }, cut_out, run)?;
        let studio = Studio::new([STORED; 2], run).knowing_blank(knows_blank || frames.has_blank_class(classes));
        Ok(Self { frames, kept: kept.into_iter().filter_map(OnceLock::into_inner).collect(), studio })
    }

    fn plane(&self, example: usize) -> Plane {
        let mut plane = Plane::filled([STORED; 2], 0.0);
        self.frames.load(example, &mut plane.values);
        plane
    }
}

/// Random views of the objects, each found and cut out afresh as a new picture's would be.
#[derive(Clone, Copy)]
pub(super) struct ObjectViews<'a> {
    pub objects: &'a Objects,
    pub classes: &'a [u32],
    pub sight: &'a ObjectSight,
    /// Without it, views differ only in what is ignored, and none is foreign.
    pub deform: bool,
}

impl Examples for ObjectViews<'_> {
    fn draw(&self, example: usize, random: &mut Random, input: &mut [f32], target: &mut [f32]) {
        let foreign = self.deform && foreign_turn(random) && random.chance(0.4);
        let plane =
            if foreign { self.objects.studio.foreign(1, random).ink.remove(0) } else { self.objects.plane(example) };
        // Half are barely changed, so that shapes that differ only slightly stay apart.
        let strength = if self.deform { random.uniform(-0.3, 1.2).clamp(0.0, 1.0) } else { 0.0 };
        let zoom =
            if self.deform && random.chance(0.15) { random.log_uniform(0.22, 0.8) } else { random.uniform(0.8, 1.0) };
        let mirrored = self.sight.symmetry.mirror && random.chance(0.5);
        let pose = Pose {
            target: plane.centre().map(|at| at + random.within(0.5)),
            zoom: [if mirrored { -zoom } else { zoom } * (strength * random.within(0.22)).exp(), zoom],
            shear: strength * random.within(0.22),
            angle: if self.sight.harmonics.is_some() { random.within(PI) } else { strength * random.within(0.2) },
            bend: strength * 1.3,
            ..Pose::about(plane.centre())
        };
        let mut plane = pose.apply(&[plane], [STORED; 2], Some(0.0), random).remove(0);
        reweigh(&mut plane, if self.deform { strength.max(0.1) } else { 0.0 }, random);
        plane.update(f32::abs);
        let square = self.sight.cut_out(&Object::of_ink(plane.values, [STORED; 2]));

        // The noise keeps a quantity that training never varies from seeming to matter.
        let mut kept: Vec<f32> = self.objects.kept[example].iter().map(|value| value + 0.3 * random.normal()).collect();
        if mirrored {
            self.sight.mirror(&mut kept);
        }
        self.sight.encode(&square, &kept, input);
        if self.sight.harmonics.is_some() && self.deform {
            let noise = self.objects.studio.textures().normal_noise(random);
            nuclet_kernels::math::add_scaled(&mut input[..COEFFICIENTS], 0.3 * random.uniform(0.0, 1.0), noise);
        }
        aim(target, (!foreign).then(|| self.classes[example]));
    }
}

pub(super) fn fit(job: Job) -> Result<Fitted<RobustModel>> {
    let Job { pictures, labels, options, run, .. } = job;
    let ignore = &options.ignore;
    let survey = Survey::of(pictures, run)?;
    let symmetry = Symmetry { turns: false, mirror: ignore.names(Nuisance::Mirror) };
    let mut sight = ObjectSight { source: survey.shape(), kept: kept(ignore, &survey), symmetry, harmonics: None };
    let objects = Objects::read(pictures, labels.indices(), false, &sight, run)?;
    let mut held_out = hold_out(&objects.frames, job)?;

    let (outputs, random) = (labels.names().len() + 1, &mut run.stream("weights", 0));
    let size = (labels.len() as f32).cbrt() * (labels.names().len() as f32 / 10.0).powf(0.4);
    let (network, visits) = if ignore.names(Nuisance::Rotation) {
        sight.harmonics = Some(scaling(&objects, &held_out.split.training));
        (polar_network(sight.input().size(), outputs, random)?, (size * size * 2500.0).clamp(250_000.0, 3_000_000.0))
    } else {
        (
            local_network(sight.input(), outputs, Design::default(), random)?,
            (size * 10_000.0).clamp(30_000.0, 500_000.0),
        )
    };
    let mut ignored = ignore.named.clone();
    ignored.extend([Nuisance::Lighting, Nuisance::Polarity]);
    ignored.extend((!survey.colour).then_some(Nuisance::Colour));
    let names: Vec<String> = ignored.iter().map(Nuisance::to_string).collect();
    held_out.notes.insert(0, format!("Reading one object on a plain background, ignoring {}.", names.join(", ")));
    if survey.plain < 0.5 {
        held_out
            .notes
            .push("Most training backgrounds are not plain: add background to the list of what to ignore.".into());
    }

    let views = ObjectViews { objects: &objects, classes: labels.indices(), sight: &sight, deform: true };
    let validation = held_out.split.validation.clone();
    let visits = (visits as usize).max(3 * labels.len());
    let (mut fitted, validated) =
        job.complete(Sight::Object(sight.clone()), network, &views, held_out, visits, objects.studio.knows_blank())?;
    fitted.notes.extend(collisions::name_pairs(
        job,
        &validated,
        [&ObjectViews { deform: false, ..views }, &views],
        &validation,
    )?);
    Ok(Fitted { ignored: ignored.into_iter().collect(), ..fitted })
}

fn kept(ignore: &Ignore, survey: &Survey) -> Vec<Kept> {
    let mut kept = Vec::new();
    // An object that may be anywhere may be on a canvas of any size, so its own size counts in pixels.
    let relative = !ignore.names(Nuisance::Position);
    if !ignore.names(Nuisance::Size) {
        let side = if relative { (survey.shape().pixels() as f32).sqrt() } else { 1.0 };
        kept.push(Kept::Size { usual: survey.radius / side, relative });
    }
    if relative {
        kept.extend(if ignore.names(Nuisance::Rotation) {
            vec![Kept::Distance]
        } else {
            vec![Kept::Offset(0), Kept::Offset(1)]
        });
    }
    if survey.colour && !ignore.names(Nuisance::Colour) {
        kept.extend([Kept::Tint(0), Kept::Tint(1)]);
    }
    kept
}

/// Standardises the harmonics. Only harmonic 0 loses its mean, and real and imaginary parts share a gain, since anything
/// else would change with the angle.
fn scaling(objects: &Objects, examples: &[usize]) -> Scaling {
    use crate::prepare::harmonics::{REACH, SIDE};
    let coefficients_of = |&example: &usize| {
        let (mut square, mut coefficients) = (vec![0.0; SIDE * SIDE], vec![0.0; COEFFICIENTS]);
        Object::of_ink(objects.plane(example).values, [STORED; 2]).cut_out(SIDE, REACH, &mut square);
        harmonics(&square, &mut coefficients);
        coefficients
    };
    let rows: Vec<Vec<f32>> = examples.iter().step_by(examples.len().div_ceil(2000)).map(coefficients_of).collect();
    let mean_of = |value: &dyn Fn(&[f32]) -> f32| rows.iter().map(|row| value(row)).sum::<f32>() / rows.len() as f32;
    let means: Vec<f32> =
        (0..COEFFICIENTS).map(|index| if index < RINGS { mean_of(&|row| row[index]) } else { 0.0 }).collect();
    let deviation = |index: usize| {
        let real = index - index / RINGS % 2 * RINGS;
        mean_of(&|row| ((row[real] - means[real]).powi(2) + row[real + RINGS].powi(2)) / 2.0).sqrt()
    };
    let deviations: Vec<f32> = (0..COEFFICIENTS).map(deviation).collect();
    let floor = (0.3 * deviations.iter().sum::<f32>() / COEFFICIENTS as f32).max(0.004);
    let gains: Vec<f32> = deviations.iter().map(|deviation| 1.0 / (deviation + floor)).collect();
    Scaling {
        offsets: gains.iter().zip(means).map(|(gain, mean)| -gain * mean).collect::<Vec<_>>().into(),
        gains: gains.into(),
    }
}
