//! What light and a camera do to a scene.

use std::f32::consts::PI;

use super::{Plane, Studio};
use crate::random::{Draw, Random};

impl Studio {
    pub(super) fn shadow(&self, planes: &mut [Plane], random: &mut Random) {
        let (shade, depth, draw) = (self.shade(random), random.uniform(0.2, 0.75), random.uniform(-2.0, 1.0));
        // Shade scales towards black, which lies at or below the paper or, for dark ink, beyond the ink.
        let black = if draw < 0.0 { (draw + 0.5).clamp(-1.0, 0.0) } else { 1.0 + draw * draw };
        for plane in planes {
            plane.combine(&shade.values, |value, shade| value + depth * shade * (black - value));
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
    pub(super) fn degrade(&self, planes: &mut [Plane], calm: f32, random: &mut Random) {
        if random.chance(0.25 * calm) {
            let deviation = random.uniform(0.4, 1.5) * self.unit();
            let deviations = [(); 2].map(|()| deviation * random.log_uniform(0.6, 1.4));
            planes.iter_mut().for_each(|plane| plane.blur(deviations));
        }
        if random.chance(0.07 * calm) {
            let ((sine, cosine), length) = (random.within(PI).sin_cos(), random.uniform(2.0, 7.0) * self.unit());
            planes.iter_mut().for_each(|plane| plane.smear([length * cosine, length * sine]));
        }
        if random.chance(0.3 * calm) {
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
