//! The recipe: how likely and how strong each nuisance is.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::reshaping::reweigh;
use super::{Plane, Pose, Subject, Textures};
use crate::random::{Draw, Random};
use crate::run::Run;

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
    knows_blank: bool,
}

impl Studio {
    pub fn new(size: [usize; 2], run: Run) -> Self {
        Self { size, textures: Textures::new(size, run), knows_blank: false }
    }

    /// With a class of blank pictures, a background with nothing on it is that class, and no foreign picture.
    pub fn knowing_blank(self, knows_blank: bool) -> Self {
        Self { knows_blank, ..self }
    }

    pub fn knows_blank(&self) -> bool {
        self.knows_blank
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
            let zoom = (ranges.size.min(0.4) * 0.25 * random.normal()).exp();
            pose.zoom = pose.zoom.map(|along| along * zoom);
            pose.target = pose.target.map(|at| at + 1.1 * self.unit() * random.normal());
        }
        self.stage(Shot { subject, others, pose, busy }, ranges, random, out);
    }

    /// Fills `out` with a shot among random nuisances.
    pub fn stage(&self, shot: Shot, ranges: &Ranges, random: &mut Random, out: &mut [f32]) {
        let Shot { subject, others, pose, busy } = shot;
        let layers: Cow<[Plane]> = match &subject.mask {
            Some(mask) => subject.ink.iter().chain([mask]).cloned().collect(),
            None => subject.ink.as_slice().into(),
        };
        let mut planes = pose.apply(&layers, self.size, subject.plain.then_some(0.0), random);
        let mask = planes.pop_if(|_| subject.mask.is_some());
        if subject.plain && planes.len() == 1 {
            reweigh(&mut planes[0], ranges.size * if busy { 0.4 } else { 1.0 }, random);
        }
        let calm = if busy { 0.15 } else { 1.0 };
        if ranges.background {
            if subject.plain && random.chance(0.15 * calm) {
                self.wear(subject, pose, &mut planes, random);
            }
            if random.chance(0.22 * calm) {
                self.litter(&mut planes, random);
            }
            if random.chance(0.22 * calm) {
                self.surround(subject, pose, others, &mut planes, random);
            }
            if busy || random.chance(0.5) {
                self.background(subject, mask.as_ref(), &mut planes, busy, random);
            }
        }
        if ranges.lighting && random.chance(0.2 * calm) {
            self.shadow(&mut planes, random);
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Picture, Silent, Workers};

    #[test]
    fn no_background_shows_through_a_mask() {
        let run = Run { seed: 0, workers: &Workers::serial(), progress: &Silent };
        let (studio, random) = (Studio::new([24; 2], run), &mut run.stream("masks", 0));
        let disc = |radius: f32| Plane::from_fn([24; 2], |x, y| f32::from((x - 11.5).hypot(y - 11.5) < radius));
        let mask = Picture::new(24, 24, 1, disc(9.0).values).unwrap();
        // A dot on a disc of the paper's colour, and a pixel of that disc.
        let (dot, pixel) = (Subject::drawn(disc(2.0), 1), 12 * 24 + 18);
        let mut clean_views = |subject: Subject| {
            let (ranges, mut view) = (Ranges { background: true, ..Ranges::default() }, [0.0; 24 * 24]);
            let is_clean = |_: &usize| {
                let shot =
                    Shot { subject: &subject, others: &|_| dot.clone(), pose: Pose::about([11.5; 2]), busy: true };
                studio.stage(shot, &ranges, random, &mut view);
                view[pixel].abs() < 0.01
            };
            (0..200).filter(is_clean).count()
        };
        assert!(clean_views(dot.clone()) < 20 && clean_views(dot.clone().masked(&mask)) > 170);
    }
}
