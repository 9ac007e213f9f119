//! Pictures of nothing that a model knows, from which it learns when not to be sure.

use std::f32::consts::PI;

use super::{Plane, Studio, Subject};
use crate::random::{Draw, Random};

impl Studio {
    /// A texture with no object on it.
    pub fn bare(&self, channels: usize, random: &mut Random) -> Subject {
        Subject { plain: false, ..Subject::drawn(self.textures.field(self.size, random), channels) }
    }

    /// A bare texture, a textured lump, a scribble or a sign.
    pub fn foreign(&self, channels: usize, random: &mut Random) -> Subject {
        let ink = match if self.knows_blank() { 9 + random.below(41) } else { random.below(50) } {
            0..3 => Plane::filled(self.size, 0.0),
            3..9 => return self.bare(channels, random),
            9..24 => self.lump(random),
            24..30 => self.scribble(random),
            _ => self.sign(random),
        };
        Subject::drawn(ink, channels)
    }

    /// A point within the share `reach` of the way from the centre to the rim.
    fn near_centre(&self, reach: f32, random: &mut Random) -> [f32; 2] {
        self.size.map(|side| (side as f32 - 1.0) / 2.0 * (1.0 + random.within(reach)))
    }

    fn lump(&self, random: &mut Random) -> Plane {
        let (mut ink, unit, upright) = (Plane::filled(self.size, 0.0), self.unit(), random.chance(0.6));
        for _ in 0..1 + random.below(4) {
            let radii = [random.uniform(3.0, 11.0) * unit, random.uniform(5.0, 14.0) * unit];
            let angle = if upright {
                random.within(0.15) + PI / 2.0 * f32::from(random.chance(0.3))
            } else {
                random.within(PI)
            };
            ink.patch(self.near_centre(0.35, random), radii, angle, random.uniform(0.0, 1.0), random.uniform(0.6, 1.0));
        }
        for _ in 0..random.below(3) {
            let [from, to] = [(); 2].map(|()| self.near_centre(1.0, random));
            ink.stroke(from, to, random.uniform(0.7, 3.0) * unit, random.uniform(0.0, 0.5));
        }
        let depth = random.uniform(0.1, 1.0);
        ink.combine(&self.textures.field(self.size, random).values, |ink, field| ink * (1.0 - depth * field));
        ink.stretch();
        ink
    }

    fn scribble(&self, random: &mut Random) -> Plane {
        let (mut ink, thickness) = (Plane::filled(self.size, 0.0), random.log_uniform(0.8, 3.0) * self.unit());
        for _ in 0..3 + random.below(4) {
            ink.curve([(); 3].map(|()| self.near_centre(0.85, random)), thickness, 1.0);
        }
        ink
    }

    /// A character of no alphabet: bars and arcs, many of them upright or level and most of them joined, as in writing.
    fn sign(&self, random: &mut Random) -> Plane {
        let (mut ink, unit) = (Plane::filled(self.size, 0.0), self.unit());
        let (thickness, centre) = (random.log_uniform(0.7, 2.6) * unit, ink.centre());
        let reach = centre.map(|middle| middle * random.uniform(0.45, 0.85));
        let anywhere =
            |random: &mut Random| [0, 1].map(|axis| centre[axis] + reach[axis] * random.within(1.3).clamp(-1.0, 1.0));
        let halfway = |from: [f32; 2], to: [f32; 2]| [0, 1].map(|axis| from[axis].midpoint(to[axis]));
        let mut joint = anywhere(random);
        for _ in 0..3 + random.below(4) {
            let (from, mut to) = (if random.chance(0.7) { joint } else { anywhere(random) }, anywhere(random));
            let is_aligned = random.chance(0.57);
            if is_aligned {
                let axis = random.below(2);
                to[axis] = from[axis] + random.within(unit);
            }
            let bow = if random.chance(if is_aligned { 0.65 } else { 0.3 }) { 0.0 } else { 11.0 * unit };
            let pull = halfway(from, to).map(|at| at + random.within(bow));
            ink.curve([from, pull, to], thickness, 1.0);
            joint = if random.chance(0.6) { to } else { halfway(halfway(from, to), pull) };
        }
        ink
    }
}
