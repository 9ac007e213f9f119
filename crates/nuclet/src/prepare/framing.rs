//! Choosing the frame that a network sees, and fitting any picture into it.

use nuclet_kernels::{math, vectorised};
use serde::{Deserialize, Serialize};

use super::{Grey, Survey, Window, resample};
use crate::network::Shape;
use crate::{Error, Picture, Result};

/// A picture of another shape than the frame is stretched by at most this, and padded for the rest.
const MOST_STRETCH: f32 = 1.8;
/// Keeps the noise of a nearly flat picture from being raised to full contrast.
pub const VARIANCE_FLOOR: f32 = 1e-5;

/// The stored rule that turns any picture into values from 0 to 1 of one shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Framing {
    /// With 1 or 3 channels.
    pub frame: Shape,
    /// Used when the frame is grey and the picture is not.
    pub grey: Grey,
    /// The training pictures' median shape.
    pub source: Shape,
    /// Whether pictures of the source's shape are stretched to fill the frame, and others by up to 1.8 times more.
    pub stretch: bool,
}

impl Framing {
    /// A frame of `[width, height]`, in colour if `keep_colour` and the pictures have any.
    pub fn new(survey: &Survey, [width, height]: [usize; 2], keep_colour: bool) -> Self {
        Self {
            frame: Shape { height, width, channels: if keep_colour && survey.colour { 3 } else { 1 } },
            grey: Grey::Brightness,
            source: survey.shape(),
            stretch: true,
        }
    }

    /// The part of the plane that a picture of `[width, height]` shows in the frame: all of it, and any padding.
    pub fn window(&self, [width, height]: [usize; 2]) -> Window {
        let (width, height, natural) = (width as f32, height as f32, self.natural_shape());
        let stretch = if self.stretch { MOST_STRETCH } else { 1.0 };
        let wider = width / height / (natural[0] / natural[1]);
        let size = [width * (1.0 / (wider * stretch)).max(1.0), height * (wider / stretch).max(1.0)];
        Window { centre: [width / 2.0, height / 2.0], size }
    }

    /// A width and height that the frame shows as training saw things.
    pub fn natural_shape(&self) -> [f32; 2] {
        let shape = if self.stretch { self.source } else { self.frame };
        [shape.width as f32, shape.height as f32]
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
            out.as_chunks_mut::<3>().0.iter_mut().zip(own).for_each(|(pixel, grey)| pixel.fill(grey));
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
