//! Choosing the frame that a network sees, and fitting any picture into it.

use nuclet_kernels::{math, vectorised};
use serde::{Deserialize, Serialize};

use super::colour::is_grey;
use super::{Grey, Window, resample};
use crate::network::Shape;
use crate::run::Run;
use crate::{Error, Picture, PictureSource, Result};

/// A picture of another shape than the frame is stretched by at most this, and padded for the rest.
const MOST_STRETCH: f32 = 1.25;
/// Keeps the noise of a nearly flat picture from being raised to full contrast.
pub const VARIANCE_FLOOR: f32 = 1e-5;

/// What a set of pictures is like, judged on an even sample of it.
#[derive(Clone, Copy, Debug)]
pub struct Survey {
    /// The median width and height.
    pub size: [usize; 2],
    /// Whether any picture has colour.
    pub colour: bool,
}

impl Survey {
    pub fn of(pictures: &dyn PictureSource, run: Run) -> Result<Self> {
        let count = pictures.len().min(200);
        let look = |sample: usize| {
            run.advance("looking at the pictures", sample, count)?;
            let picture = pictures.get(sample * pictures.len() / count)?;
            let mut row = vec![0.0; picture.width() * picture.channels()];
            let mut has_colour = |y| {
                picture.read_rows(y, &mut row);
                !is_grey(row.as_chunks().0)
            };
            Ok((
                picture.width(),
                picture.height(),
                picture.channels() == 3 && (0..picture.height()).any(&mut has_colour),
            ))
        };
        let mut looks = run.workers.map(count, look).into_iter().collect::<Result<Vec<_>>>()?;
        let colour = looks.iter().any(|look| look.2);
        let mut median = |key: &dyn Fn(f64, f64) -> f64| {
            looks.sort_by(|a, b| key(a.0 as f64, a.1 as f64).total_cmp(&key(b.0 as f64, b.1 as f64)));
            looks.get(count / 2).map_or(1.0, |look| key(look.0 as f64, look.1 as f64))
        };
        let (area, aspect) = (median(&|width, height| width * height), median(&|width, height| width / height));
        Ok(Self { size: [area * aspect, area / aspect].map(|square| (square.sqrt().round() as usize).max(1)), colour })
    }

    /// The pictures' own size if its area is in `areas`; otherwise their shape at the nearest such area.
    /// No side is shorter than `least_side`.
    pub fn frame(&self, areas: std::ops::RangeInclusive<usize>, least_side: usize) -> [usize; 2] {
        let area = self.size[0] * self.size[1];
        let scale = (area.clamp(*areas.start(), *areas.end()) as f64 / area as f64).sqrt();
        let longest = (areas.end() / least_side).max(least_side);
        self.size.map(|side| ((side as f64 * scale).round() as usize).clamp(least_side, longest))
    }
}

/// The stored rule that turns any picture into values from 0 to 1 of one shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Framing {
    /// With 1 or 3 channels.
    pub frame: Shape,
    /// Used when the frame is grey and the picture is not.
    pub grey: Grey,
    /// The training pictures' shape if they all had one, and otherwise their median.
    pub source: Shape,
}

impl Framing {
    /// A frame of `[width, height]`, in colour if `keep_colour` and the pictures have any.
    pub fn new(survey: &Survey, [width, height]: [usize; 2], keep_colour: bool) -> Self {
        let channels = |colour: bool| if colour { 3 } else { 1 };
        Self {
            frame: Shape { height, width, channels: channels(keep_colour && survey.colour) },
            grey: Grey::Brightness,
            source: Shape { height: survey.size[1], width: survey.size[0], channels: channels(survey.colour) },
        }
    }

    /// The part of the plane that a picture of `[width, height]` shows in the frame: all of it, and any padding.
    pub fn window(&self, [width, height]: [usize; 2]) -> Window {
        let (width, height) = (width as f32, height as f32);
        let usual = self.source.width as f32 / self.source.height as f32;
        let wider = width / height / usual;
        let size = [width * (1.0 / (wider * MOST_STRETCH)).max(1.0), height * (wider / MOST_STRETCH).max(1.0)];
        Window { centre: [width / 2.0, height / 2.0], size }
    }

    /// Fills `out`, which has the frame's size.
    pub fn apply(&self, picture: &Picture, out: &mut [f32]) {
        self.crop(picture, self.window([picture.width(), picture.height()]), out);
    }

    /// Fills `out` with a chosen window of the picture.
    pub fn crop(&self, picture: &Picture, window: Window, out: &mut [f32]) {
        let size = [self.frame.width, self.frame.height];
        if picture.channels() == self.frame.channels {
            return resample(picture, window, size, out);
        }
        let mut own = vec![0.0; self.frame.pixels() * picture.channels()];
        resample(picture, window, size, &mut own);
        if picture.channels() == 3 {
            self.grey.apply(&own, out);
        } else {
            out.chunks_exact_mut(3).zip(own).for_each(|(pixel, grey)| pixel.fill(grey));
        }
    }

    /// Framed values as a picture, stretched to the full range, to show what a model sees.
    pub fn picture(&self, framed: &[f32]) -> Picture<'static> {
        let (low, high) =
            framed.iter().fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        let bytes: Vec<u8> = framed.iter().map(|value| ((value - low) / (high - low) * 255.0 + 0.5) as u8).collect();
        Picture::new(self.frame.width, self.frame.height, self.frame.channels, bytes)
            .expect("a frame is a valid picture")
    }

    /// For a framing that was read from a file.
    pub fn check(&self) -> Result<()> {
        let valid = |shape: Shape| shape.checked().is_some() && matches!(shape.channels, 1 | 3);
        let fits = valid(self.frame) && valid(self.source) && self.frame.pixels() <= 1 << 22;
        if fits { Ok(()) } else { Err(Error::Data("its frame is not a picture's shape".into())) }
    }
}

/// Brings values to mean 0 and variance 1 in place, which removes brightness and contrast.
pub fn standardise(values: &mut [f32]) {
    vectorised!({
        let count = values.len() as f32;
        let mean = math::sum(values) / count;
        let variance = math::sum_pairs(values, values, |value, _| (value - mean) * (value - mean)) / count;
        let gain = (variance + VARIANCE_FLOOR).sqrt().recip();
        values.iter_mut().for_each(|value| *value = (*value - mean) * gain);
    });
}
