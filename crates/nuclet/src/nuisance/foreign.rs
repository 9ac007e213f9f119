//! Pictures of nothing that a model knows, from which it learns when not to be sure.

use std::f32::consts::PI;

use super::{Plane, Studio, Subject};
use crate::random::{Draw, Random};

impl Studio {
    /// A texture with no object on it.
    pub fn bare(&self, channels: usize, random: &mut Random) -> Subject {
        Subject { plain: false, ..Subject::drawn(self.textures.field(self.size, random), channels) }
    }

    /// A bare texture, a textured lump or a scribble.
    pub fn foreign(&self, channels: usize, random: &mut Random) -> Subject {
        let (size, unit) = (self.size, self.unit());
        let mut ink = Plane::filled(size, 0.0);
        let centre = ink.centre();
        let near_centre = |reach: f32, random: &mut Random| centre.map(|middle| middle * (1.0 + random.within(reach)));
        match random.below(10) {
            0 => {}
            1 | 2 => return self.bare(channels, random),
            3..8 => {
                let upright = random.chance(0.6);
                for _ in 0..1 + random.below(4) {
                    let radii = [random.uniform(3.0, 11.0) * unit, random.uniform(5.0, 14.0) * unit];
                    let angle = if upright {
                        random.within(0.15) + PI / 2.0 * f32::from(random.chance(0.3))
                    } else {
                        random.within(PI)
                    };
                    ink.patch(
                        near_centre(0.35, random),
                        radii,
                        angle,
                        random.uniform(0.0, 1.0),
                        random.uniform(0.6, 1.0),
                    );
                }
                for _ in 0..random.below(3) {
                    ink.stroke(
                        near_centre(1.0, random),
                        near_centre(1.0, random),
                        random.uniform(0.7, 3.0) * unit,
                        random.uniform(0.0, 0.5),
                    );
                }
                let depth = random.uniform(0.1, 1.0);
                ink.combine(&self.textures.field(size, random).values, |ink, field| ink * (1.0 - depth * field));
                ink.stretch();
            }
            _ => {
                let thickness = random.log_uniform(0.8, 3.0) * unit;
                for _ in 0..3 + random.below(4) {
                    let ends = [(); 3].map(|()| near_centre(0.85, random));
                    ink.curve(ends, thickness, 1.0);
                }
            }
        }
        Subject::drawn(ink, channels)
    }
}
