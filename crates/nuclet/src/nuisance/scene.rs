//! The recipe: how likely and how strong each nuisance is.

use std::f32::consts::PI;

use nuclet_kernels::math;
use serde::{Deserialize, Serialize};

use super::subject::opacity;
use super::{Plane, Pose, Subject, Textures, tune};
use crate::random::{Draw, Random};
use crate::run::Run;

/// The small changes of pose: the least and greatest zoom, the shift as a share of the frame, and the tilt in radians.
const ZOOMS: [f32; 2] = [0.68, 1.45];
const SHIFT: f32 = 0.11;
const TILT: f32 = 0.26;

/// Which nuisances are drawn. The numbers are shares of the usual small changes of pose: 0 keeps, 1 ignores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranges {
    pub background: bool,
    /// The share of the views that get a strong background, if any do.
    pub busy: f32,
    pub lighting: bool,
    /// At 1, half of the views are inverted.
    pub polarity: f32,
    pub position: f32,
    pub size: f32,
    pub rotation: f32,
    /// How freely shapes bend: 0 not at all, 1 as digits do within thousands of examples, and 2 as few sketches do.
    pub bend: f32,
    /// Left to the caller of [`Studio::view`].
    pub any_angle: bool,
    pub mirror: bool,
    /// Whether every view is off as a finder's windows are, which is most on busy backgrounds.
    pub slack: bool,
}

/// Gives a random other subject of the same set, to stand beside the one in view.
pub type Others<'a> = &'a dyn Fn(&mut Random) -> Subject;

/// A subject in a pose.
pub struct Shot<'a> {
    pub subject: &'a Subject,
    pub others: Others<'a>,
    pub pose: Pose,
    /// Whether it stands on a strong background, or among lesser nuisances.
    pub busy: bool,
}

/// Draws subjects into pictures of one size.
pub struct Studio {
    pub(super) size: [usize; 2],
    pub(super) textures: Textures,
}

impl Studio {
    pub fn new(size: [usize; 2], run: Run) -> Self {
        Self { size, textures: Textures::new(size, run) }
    }

    pub fn textures(&self) -> &Textures {
        &self.textures
    }

    /// Lengths below are in pixels of a 28x28 picture.
    pub(super) fn unit(&self) -> f32 {
        ((self.size[0] * self.size[1]) as f32).sqrt().min(40.0) / 28.0
    }

    /// Fills `out` with one random view of a subject of the studio's size, first `turned` by some radians.
    pub fn view(
        &self,
        subject: &Subject,
        others: Others,
        ranges: &Ranges,
        turned: f32,
        random: &mut Random,
        out: &mut [f32],
    ) {
        // Every nuisance at once would leave nothing to learn from, so a busy background comes with little else.
        let busy = ranges.background && subject.plain && random.chance(ranges.busy);
        let most = ranges.bend.max(1.0) * if busy { 0.6 } else { 2.5 };
        let strength = random.uniform(0.0, most).min(1.0);
        let mut pose = self.pose(subject, ranges, strength, random);
        pose.angle += turned;
        if ranges.slack {
            let zoom = (ranges.size.min(0.4) * tune("szoom", 0.25) * random.normal()).exp();
            pose.zoom = pose.zoom.map(|along| along * zoom);
            pose.target = pose.target.map(|at| at + tune("sshift", 1.1) * self.unit() * random.normal());
        }
        self.stage(Shot { subject, others, pose, busy }, ranges, random, out);
    }

    /// Fills `out` with a shot among random nuisances.
    pub fn stage(&self, shot: Shot, ranges: &Ranges, random: &mut Random, out: &mut [f32]) {
        let Shot { subject, others, pose, busy } = shot;
        let mut planes = pose.apply(&subject.ink, self.size, subject.plain.then_some(0.0), random);
        if subject.plain && planes.len() == 1 {
            reweigh(&mut planes[0], ranges.size * if busy { 0.4 } else { 1.0 }, random);
        }
        let calm = if busy { tune("calm", 0.15) } else { 1.0 };
        if ranges.background {
            if random.chance(tune("clutter", 0.22) * calm) {
                self.litter(&mut planes, random);
            }
            if random.chance(tune("frames", 0.22) * calm) {
                self.surround(subject, pose, others, &mut planes, random);
            }
            if busy || random.chance(0.5) {
                self.background(subject, &mut planes, busy, random);
            }
        }
        if ranges.lighting && random.chance(0.2 * calm) {
            let (shade, depth, paper) = (self.shade(random), random.uniform(0.2, 0.75), random.uniform(-2.0, 1.0));
            // Light multiplies what is there, whose zero may lie below the paper or, for dark ink, beyond the ink.
            let zero = if paper < 0.0 { paper.max(-1.5) + 0.5_f32.min(-paper) } else { 1.0 + paper * paper };
            planes
                .iter_mut()
                .for_each(|plane| plane.combine(&shade.values, |value, shade| value + depth * shade * (zero - value)));
        }
        if ranges.lighting || ranges.background {
            self.degrade(&mut planes, calm, random);
        }
        let inverted = random.chance(0.5 * ranges.polarity);
        for (channel, plane) in planes.iter().enumerate() {
            let (paper, contrast) = if inverted {
                (1.0 - subject.paper[channel], -subject.contrast)
            } else {
                (subject.paper[channel], subject.contrast)
            };
            out[channel..]
                .iter_mut()
                .step_by(planes.len())
                .zip(&plane.values)
                .for_each(|(out, value)| *out = paper + contrast * value);
        }
    }

    /// A small change of pose that keeps an object on a plain background nearly inside the frame.
    pub fn pose(&self, subject: &Subject, ranges: &Ranges, strength: f32, random: &mut Random) -> Pose {
        let (centre, radii) = subject.extent();
        let frame = self.size.map(|side| side as f32 / 2.0);
        // A photograph's object is framed as its user frames it, and nothing says where it ends.
        let strength = strength * if subject.plain { 1.0 } else { tune("photopose", 0.75) };
        let (size, rotation, position) =
            (strength * ranges.size, strength * ranges.rotation, strength * ranges.position);
        let fills = (frame[0] / radii[0]).min(frame[1] / radii[1]);
        let greatest = if subject.plain { ZOOMS[1].min(fills.max(1.08)) } else { 1.25 };
        // People often crop to the ink, and stretch the crop to a square.
        let cropped = subject.plain && size >= 1.0 && random.chance(tune("cropped", 0.16));
        let zoom = if cropped {
            greatest * random.uniform(0.92, 1.0)
        } else {
            random.log_uniform(ZOOMS[0], greatest).powf(size)
        };
        let widen = (size * if cropped { random.uniform(-0.1, 0.55) } else { random.uniform(-0.28, 0.3) }).exp();
        let zoom = [(zoom * widen).min(1.08 * frame[0] / radii[0]).max(zoom * widen.min(1.0)), zoom];
        let target = [0, 1].map(|axis| {
            let room = if subject.plain {
                (frame[axis] - zoom[axis] * radii[axis]).max(0.0) + 0.06 * frame[axis]
            } else {
                f32::MAX
            };
            let start = if cropped { frame[axis] - 0.5 } else { centre[axis] };
            start + position * random.within((2.0 * SHIFT * frame[axis] / zoom[axis].min(1.0)).min(room))
        });
        Pose {
            anchor: centre,
            target,
            zoom: [if ranges.mirror && random.chance(0.5) { -zoom[0] } else { zoom[0] }, zoom[1]],
            shear: rotation * random.within(0.22),
            angle: rotation * random.within(TILT),
            bend: size.min(rotation).min(position)
                * self.unit()
                * ranges.bend
                * random.uniform(-1.0 / ranges.bend.max(1.0).powi(3), 1.5).max(0.0),
        }
    }

    /// Puts a field behind the ink or, where there is no mask, adds a faint one.
    fn background(&self, subject: &Subject, planes: &mut [Plane], busy: bool, random: &mut Random) {
        let mut field = self.textures.field(self.size, random);
        if !subject.plain {
            let depth = random.uniform(0.0, tune("photobg", 0.6));
            return planes
                .iter_mut()
                .for_each(|plane| plane.combine(&field.values, |value, field| value + depth * field));
        }
        let grain = if busy && random.chance(tune("grain", 0.25)) {
            random.uniform(0.5, 2.0).min(1.0)
        } else {
            random.uniform(0.0, 0.3).powi(2)
        };
        field.combine(self.textures.uniform_noise(random), |field, noise| field + grain * (noise - field));
        // As shares of the way from the paper to the ink.
        let top = if busy { random.uniform(tune("top", 0.6), 1.15).min(1.0) } else { random.uniform(0.1, 0.7) };
        let bottom = top * random.uniform(0.0, 0.6);
        let hidden = opacity(planes);
        if let [plane] = planes {
            field.update(|field| bottom + (top - bottom) * field);
            let blend = random.uniform(0.0, 1.0);
            if blend < tune("lighten", 0.45) {
                return plane.combine(&field.values, |ink, field| math::max(ink, field) + math::min(ink, 0.0));
            }
            if busy && blend > 1.0 - tune("negative", 0.12) {
                return plane.combine(&field.values, |ink, field| (ink - field).abs());
            }
            if blend > tune("mottle", 0.7) {
                let depth = random.uniform(0.2, 1.0) * (1.0 - (top + bottom) / 2.0);
                plane.combine(&self.textures.field(self.size, random).values, |ink, mottle| {
                    ink * (1.0 + depth * (0.5 - mottle))
                });
            }
            field.combine(&hidden.values, |field, hidden| field * (1.0 - hidden));
            return plane.combine(&field.values, |ink, field| ink + field);
        }
        let (tint, chroma) = (self.textures.field(self.size, random), random.uniform(0.0, 1.0).powi(2));
        for (plane, paper) in planes.iter_mut().zip(subject.paper) {
            let (level, by_tint) = (chroma * random.within(0.5), chroma * random.within(0.5));
            let mut behind = field.clone();
            behind.combine(&tint.values, |field, tint| {
                let grey = bottom + (top - bottom) * field;
                let colour = if subject.contrast > 0.0 { grey } else { 1.0 - grey } + level + by_tint * (tint - 0.5);
                (colour.clamp(0.0, 1.0) - paper) / subject.contrast
            });
            behind.combine(&hidden.values, |behind, hidden| behind * (1.0 - hidden));
            plane.combine(&behind.values, |ink, behind| ink + behind);
        }
    }

    /// From 0 in the light to 1 in the shade, with a straight or a ragged edge.
    fn shade(&self, random: &mut Random) -> Plane {
        let mut shade = if random.chance(0.6) {
            let (sine, cosine) = random.within(PI).sin_cos();
            let mut ramp = Plane::from_fn(self.size, |x, y| x * cosine + y * sine);
            ramp.stretch();
            ramp
        } else {
            let mut field = self.textures.field(self.size, random);
            field.blur([1.5; 2]);
            field.stretch();
            field
        };
        let (edge, steepness) = (random.uniform(0.3, 0.7), random.log_uniform(2.0, 40.0));
        shade.update(|value| (0.5 + steepness * (value - edge) / 2.0).clamp(0.0, 1.0));
        shade
    }

    /// What a camera adds: blur, shake, and grain or specks.
    fn degrade(&self, planes: &mut [Plane], calm: f32, random: &mut Random) {
        if random.chance(tune("blur", 0.25) * calm) {
            let deviation = random.uniform(0.4, 1.5) * self.unit();
            let deviations = [(); 2].map(|()| deviation * random.log_uniform(0.6, 1.4));
            planes.iter_mut().for_each(|plane| plane.blur(deviations));
        }
        if random.chance(0.07 * calm) {
            let ((sine, cosine), length) = (random.within(PI).sin_cos(), random.uniform(2.0, 7.0) * self.unit());
            planes.iter_mut().for_each(|plane| plane.smear([length * cosine, length * sine]));
        }
        if random.chance(tune("noise", 0.3) * calm) {
            let (strength, specks) = (random.uniform(0.0, 1.0).powf(1.5), random.chance(0.25));
            for plane in planes {
                if specks {
                    let share = 0.1 * strength + 0.005;
                    plane.combine(self.textures.uniform_noise(random), |value, draw| {
                        if draw < share {
                            0.0
                        } else if draw > 1.0 - share {
                            1.0
                        } else {
                            value
                        }
                    });
                } else {
                    plane.combine(self.textures.normal_noise(random), |value, noise| value + 0.33 * strength * noise);
                }
            }
        }
    }
}

/// Makes strokes thicker or thinner, and their edges harder, which also undoes the softening of resampling.
pub(crate) fn reweigh(ink: &mut Plane, strength: f32, random: &mut Random) {
    if strength > 0.0 && random.chance(tune("thick", 0.4)) {
        ink.thicken(strength * random.uniform(-0.75, tune("thickmax", 0.95)));
        let [low, high] = ink.range();
        let gain = 1.0 / high.max(-low).max(0.3);
        ink.update(|value| value * gain);
    }
    if strength > 0.0 && random.chance(0.5) {
        let hardness = random.uniform(0.0, 1.0);
        ink.update(|value| value + hardness * value * (1.0 - value.abs()) * (2.0 * value.abs() - 1.0) * 2.0);
    }
}
