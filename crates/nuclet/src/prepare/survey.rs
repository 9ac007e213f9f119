//! What a set of pictures is like, judged on an even sample of it.

use std::ops::RangeInclusive;

use super::colour::is_grey;
use super::{Object, Window, resample};
use crate::network::Shape;
use crate::nuisance::Subject;
use crate::run::Run;
use crate::{Picture, PictureSource, Result};

const SAMPLE: usize = 200;
/// Each sampled picture is judged at no more than this side.
const THUMBNAIL: usize = 96;

#[derive(Clone, Copy, Debug)]
pub struct Survey {
    /// The median width and height.
    pub size: [usize; 2],
    /// Whether any picture has colour.
    pub colour: bool,
    /// The share of the pictures whose background is plain.
    pub plain: f32,
    /// The median radius of gyration of what stands out from the background, in pixels.
    pub radius: f32,
}

impl Survey {
    pub fn of(pictures: &dyn PictureSource, run: Run) -> Result<Self> {
        let count = pictures.len().min(SAMPLE);
        let look = |sample: usize| Self::of_one(&pictures.get(sample * pictures.len() / count)?);
        let looks = run.map("looking at the pictures", count, look)?;
        let median = |key: fn(&Self) -> f64| {
            let mut keys: Vec<f64> = looks.iter().map(key).collect();
            keys.sort_by(f64::total_cmp);
            keys.get(count / 2).copied().unwrap_or(1.0)
        };
        let area = median(|look| (look.size[0] * look.size[1]) as f64);
        let aspect = median(|look| look.size[0] as f64 / look.size[1] as f64);
        Ok(Self {
            size: [area * aspect, area / aspect].map(|square| (square.sqrt().round() as usize).max(1)),
            colour: looks.iter().any(|look| look.colour),
            plain: looks.iter().map(|look| look.plain).sum::<f32>() / count as f32,
            radius: median(|look| look.radius.into()) as f32,
        })
    }

    fn of_one(picture: &Picture) -> Result<Self> {
        let (size, channels) = ([picture.width(), picture.height()], picture.channels());
        let scale = (size[0].max(size[1]) as f32 / THUMBNAIL as f32).max(1.0);
        let [width, height] = size.map(|side| ((side as f32 / scale) as usize).max(1));
        let mut values = vec![0.0; width * height * channels];
        resample(picture, Window::whole(picture), [width, height], &mut values);
        let colour = channels == 3 && !is_grey(values.as_chunks().0);
        let thumbnail = Picture::new(width, height, channels, values)?;
        Ok(Self {
            size,
            colour,
            plain: Subject::new(&thumbnail).plain.into(),
            radius: scale * Object::find(&thumbnail).radius(),
        })
    }

    /// The median size, in colour if any picture has it.
    pub fn shape(&self) -> Shape {
        Shape { height: self.size[1], width: self.size[0], channels: if self.colour { 3 } else { 1 } }
    }

    /// The pictures' own size if its area is in `areas`; otherwise their shape at the nearest such area.
    /// No side is shorter than `least_side`.
    pub fn frame(&self, areas: RangeInclusive<usize>, least_side: usize) -> [usize; 2] {
        let area = self.size[0] * self.size[1];
        let scale = (area.clamp(*areas.start(), *areas.end()) as f64 / area as f64).sqrt();
        let longest = (areas.end() / least_side).max(least_side);
        self.size.map(|side| ((side as f64 * scale).round() as usize).clamp(least_side, longest))
    }
}
