//! What lies behind the object.

use nuclet_kernels::math;

use super::subject::opacity;
use super::{Plane, Studio, Subject};
use crate::random::{Draw, Random};

impl Studio {
    /// Puts a field behind the ink and its `mask` or, on a background that is not plain, adds a faint one.
    pub(super) fn background(
        &self,
        subject: &Subject,
        mask: Option<&Plane>,
        planes: &mut [Plane],
        busy: bool,
        random: &mut Random,
    ) {
        let mut field = self.textures.field(self.size, random);
        if !subject.plain {
            let depth = random.uniform(0.0, 0.6);
            return planes
                .iter_mut()
                .for_each(|plane| plane.combine(&field.values, |value, field| value + depth * field));
        }
        let grain = if busy && random.chance(0.25) {
            random.uniform(0.5, 2.0).min(1.0)
        } else {
            random.uniform(0.0, 0.3).powi(2)
        };
        field.combine(self.textures.uniform_noise(random), |field, noise| field + grain * (noise - field));
        // As shares of the way from the paper to the ink.
        let top = if busy { random.uniform(0.6, 1.15).min(1.0) } else { random.uniform(0.1, 0.7) };
        let bottom = top * random.uniform(0.0, 0.6);
        let mut hidden = opacity(planes);
        mask.inspect(|mask| hidden.combine(&mask.values, math::max));
        if let [plane] = planes {
            field.update(|field| bottom + (top - bottom) * field);
            mask.inspect(|mask| field.combine(&mask.values, |field, mask| field * (1.0 - mask)));
            let blend = random.uniform(0.0, 1.0);
            // The ink is the lighter of the two, or the background's negative, or lies over it, evenly or mottled.
            if blend < 0.45 {
                return plane.combine(&field.values, |ink, field| math::max(ink, field) + math::min(ink, 0.0));
            }
            if busy && blend > 0.88 {
                return plane.combine(&field.values, |ink, field| (ink - field).abs());
            }
            if blend > 0.7 {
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
}
