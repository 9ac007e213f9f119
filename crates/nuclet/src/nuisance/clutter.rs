//! What shares a picture with its object: marks across it, and the frames and neighbours round it.

use std::f32::consts::PI;

use super::{Others, Plane, Pose, Studio, Subject};
use crate::random::{Draw, Random};

/// Paints `level` through `marks`, in a colour of its own if there are channels.
fn stamp(planes: &mut [Plane], marks: &Plane, level: f32, random: &mut Random) {
    let grey = planes.len() == 1;
    for plane in planes {
        let level = if grey { level } else { level * random.uniform(0.3, 1.0) };
        plane.combine(&marks.values, |value, mark| value + mark * (level - value));
    }
}

impl Studio {
    /// Stray lines or spots, mostly in ink and sometimes in the paper's colour.
    pub(super) fn litter(&self, planes: &mut [Plane], random: &mut Random) {
        let anywhere = |random: &mut Random| self.size.map(|side| random.uniform(-0.1, 1.1) * side as f32);
        let mut marks = Plane::filled(self.size, 0.0);
        let lines = random.chance(0.7);
        let thickness = random.log_uniform(0.6, 1.6) * self.unit();
        for _ in 0..1 + random.below(if lines { 3 } else { 6 }) {
            let (from, to) = (anywhere(random), anywhere(random));
            if !lines {
                let radii = [(); 2].map(|()| random.log_uniform(0.7, 2.6) * self.unit());
                marks.patch(from, radii, random.within(PI), random.uniform(0.0, 1.0), 1.0);
            } else if random.chance(0.3) {
                marks.curve([from, anywhere(random), to], thickness, 1.0);
            } else {
                let beyond = random.uniform(0.0, 1.5);
                let reach = |a: [f32; 2], b: [f32; 2]| [0, 1].map(|axis| a[axis] + beyond * (a[axis] - b[axis]));
                marks.stroke(reach(from, to), reach(to, from), thickness, 1.0);
            }
        }
        let inked = random.chance(if lines { 0.88 } else { 0.6 });
        stamp(planes, &marks, if inked { random.uniform(0.5, 1.4).min(1.0) } else { 0.0 }, random);
    }

    /// Fades one part of the object, as worn print and failing segments do.
    pub(super) fn wear(&self, subject: &Subject, pose: Pose, planes: &mut [Plane], random: &mut Random) {
        let radii = subject.extent().1;
        let radii = [0, 1].map(|axis| radii[axis] * pose.zoom[axis].abs());
        let centre = [0, 1].map(|axis| pose.target[axis] + random.within(radii[axis]));
        let half_sides = radii.map(|radius| radius * random.uniform(0.2, 0.45));
        let mut marks = Plane::filled(self.size, 0.0);
        marks.patch(centre, half_sides, pose.angle, 0.5, random.uniform(0.5, 1.5).min(1.0));
        stamp(planes, &marks, 0.0, random);
    }

    /// On each side of the object, at random: a neighbour, a line, or the edge of a window.
    pub(super) fn surround(
        &self,
        subject: &Subject,
        pose: Pose,
        others: Others,
        planes: &mut [Plane],
        random: &mut Random,
    ) {
        let (unit, extent, radii) = (self.unit(), self.size.map(|side| side as f32), subject.extent().1);
        let (tilt, neighbours) =
            (pose.angle.clamp(-0.3, 0.3) * random.uniform(0.0, 1.0), subject.plain && random.chance(0.4));
        // A display's rim often has more contrast than its digits.
        let strong = random.log_uniform(0.4, 2.5);
        for (axis, side) in [(0, -1.0), (0, 1.0), (1, -1.0), (1, 1.0)] {
            if random.chance(0.4) {
                continue;
            }
            let rim = (extent[axis] - 1.0 + side * extent[axis]) / 2.0;
            let clear = side * (rim - pose.target[axis]) - radii[axis] * pose.zoom[axis].abs();
            let room = if subject.plain { clear - unit } else { 0.0 }.max(0.1 * extent[axis]);
            let inner = rim - side * room * random.uniform(0.2, 1.0);
            if neighbours && random.chance([0.9, 0.3][axis]) {
                let other = others(random);
                let (anchor, other_radii) = other.extent();
                let mut beside = Pose { anchor, bend: 0.0, ..pose };
                beside.target[axis] = inner + side * (other_radii[axis] * pose.zoom[axis].abs() + 0.5 * unit);
                for (plane, ink) in planes.iter_mut().zip(beside.apply(&other.ink, self.size, Some(0.0), random)) {
                    plane.combine(&ink.values, |value, ink| value + ink * (1.0 - value.abs().min(1.0)));
                }
                continue;
            }
            let thickness = if random.chance(0.55) { extent[axis] } else { random.uniform(0.7, 3.0) * unit };
            // A short bar beside a character would make it another, so rims run the whole way.
            let (mut centre, mut half_sides) = (pose.target, extent);
            (centre[axis], half_sides[axis]) = (inner + side * thickness / 2.0, thickness / 2.0);
            let mut marks = Plane::filled(self.size, 0.0);
            marks.patch(centre, half_sides, tilt * 0.5 + random.within(0.04), 0.1, 1.0);
            let level = strong * random.uniform(0.5, 1.0) * if random.chance(0.65) { 1.0 } else { -1.0 };
            stamp(planes, &marks, level, random);
        }
    }
}
