//! Small changes to the object itself: its pose, and the weight of its strokes.

use super::{Plane, Pose, Ranges, Studio, Subject};
use crate::random::{Draw, Random};

/// The small changes of pose: the least and greatest zoom, the shift as a share of the frame, and the tilt in radians.
const ZOOMS: [f32; 2] = [0.68, 1.45];
const SHIFT: f32 = 0.11;
const TILT: f32 = 0.26;

impl Studio {
    /// A small change of pose that keeps an object on a plain background nearly inside the frame.
    pub fn pose(&self, subject: &Subject, ranges: &Ranges, strength: f32, random: &mut Random) -> Pose {
        let (centre, radii) = subject.extent();
        let frame = self.size.map(|side| side as f32 / 2.0);
        // A photograph's object is framed as its user frames it, and nothing says where it ends.
        let strength = strength * if subject.plain { 1.0 } else { 0.75 };
        let (size, rotation, position) =
            (strength * ranges.size, strength * ranges.rotation, strength * ranges.position);
        let fills = (frame[0] / radii[0]).min(frame[1] / radii[1]);
        let greatest = if subject.plain { ZOOMS[1].min(fills.max(1.08)) } else { 1.25 };
        // People often crop to the ink, and stretch the crop to a square.
        let cropped = subject.plain && size >= 1.0 && random.chance(0.16);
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
}

/// Makes strokes thicker or thinner, and their edges harder, which also undoes the softening of resampling.
pub(crate) fn reweigh(ink: &mut Plane, strength: f32, random: &mut Random) {
    if strength > 0.0 && random.chance(0.4) {
        ink.thicken(strength * random.uniform(-0.75, 0.95));
        let [low, high] = ink.range();
        let gain = 1.0 / high.max(-low).max(0.3);
        ink.update(|value| value * gain);
    }
    if strength > 0.0 && random.chance(0.5) {
        let hardness = random.uniform(0.0, 1.0);
        ink.update(|value| value + hardness * value * (1.0 - value.abs()) * (2.0 * value.abs() - 1.0) * 2.0);
    }
}
