//! From stored values to what a viewer sees: bit depth, transparency, and grey that is stored as colour.

use nuclet::data::{Samples, limits};
use nuclet::{Error, Picture, Result};

/// Refuses a declared size before anything is allocated for it.
pub(crate) fn check_pixels(width: usize, height: usize) -> Result<()> {
    if width.saturating_mul(height) > limits::PIXELS {
        return Err(Error::Data(format!("a {width}x{height} picture is past the limit of {} pixels", limits::PIXELS)));
    }
    Ok(())
}

/// The stored values that mean black and white.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Levels {
    black: f32,
    white: f32,
}

impl Levels {
    pub const BYTE: Self = Self { black: 0.0, white: 255.0 };
    pub const UNIT: Self = Self { black: 0.0, white: 1.0 };

    /// The usual scale that holds values from `low` to `high`, or that range itself when none fits it well.
    pub fn spanning(low: f64, high: f64) -> Self {
        let up_to = |white| Self { black: 0.0, white };
        let stretched = Self { black: low as f32, white: high.max(low + 1e-6) as f32 };
        match high {
            // Noise and resampling overshoot the ends of a scale.
            ..=2.0 if low >= -0.75 => Self::UNIT,
            ..=16.0 if low >= 0.0 => up_to(16.0),
            ..=255.0 if low >= 0.0 => Self::BYTE,
            128.0..=510.0 if (-190.0..0.0).contains(&low) || (high.fract() != 0.0 && low >= 0.0) => Self::BYTE,
            // A sensor's few hundred levels on a high pedestal would otherwise be one flat grey.
            _ if low < 0.0 || (64.0..high / 8.0).contains(&(high - low)) => stretched,
            _ => [1023.0, 4095.0, 16383.0, 65535.0]
                .into_iter()
                .find(|&white| high <= white.into())
                .map_or(stretched, up_to),
        }
    }

    pub fn brightness(self, value: f32) -> f32 {
        (value - self.black) / (self.white - self.black)
    }
}

/// Makes a picture of grey, grey and alpha, RGB or RGBA samples.
pub(crate) fn flatten(width: usize, height: usize, channels: usize, samples: Samples) -> Result<Picture> {
    let (channels, samples) = match (channels, samples) {
        (2 | 4, Samples::Bytes(bytes)) => {
            let shown =
                composite(&bytes, channels, |byte| f32::from(byte) / 255.0, |value| (value * 255.0 + 0.5) as u8);
            (channels - 1, shown.into())
        }
        (2 | 4, Samples::Floats(floats)) => (channels - 1, composite(&floats, channels, |one| one, |one| one).into()),
        opaque => opaque,
    };
    let grey = match &samples {
        _ if channels != 3 => None,
        Samples::Bytes(bytes) => as_grey(bytes).map(Samples::from),
        Samples::Floats(floats) => as_grey(floats).map(Samples::from),
    };
    match grey {
        Some(grey) => Picture::new(width, height, 1, grey),
        None => Picture::new(width, height, channels, samples),
    }
}

fn as_grey<T: Copy + PartialEq>(samples: &[T]) -> Option<Vec<T>> {
    let (pixels, _) = samples.as_chunks();
    pixels
        .iter()
        .all(|[red, green, blue]| red == green && red == blue)
        .then(|| pixels.iter().map(|pixel| pixel[0]).collect())
}

/// Lays a picture over black or white, whichever keeps it visible.
fn composite<T: Copy>(samples: &[T], channels: usize, read: impl Fn(T) -> f32, write: impl Fn(f32) -> T) -> Vec<T> {
    let pixels = || samples.chunks_exact(channels).map(|pixel| (&pixel[..channels - 1], read(pixel[channels - 1])));
    let (mut weight, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for (colour, alpha) in pixels() {
        let brightness = f64::from(colour.iter().map(|&sample| read(sample)).sum::<f32>() / colour.len() as f32);
        weight += f64::from(alpha);
        sum += f64::from(alpha) * brightness;
        squares += f64::from(alpha) * brightness * brightness;
    }
    let mean = sum / weight;
    // Strokes need the opposite of their own colour; a sheet with strokes on it and clear corners needs more paper.
    let is_sheet = weight > pixels().len() as f64 / 2.0 && squares / weight - mean * mean > 0.2 * 0.2;
    let backdrop = f32::from((mean < 0.5) != is_sheet);
    let mut shown = Vec::with_capacity(pixels().len() * (channels - 1));
    for (colour, alpha) in pixels() {
        shown.extend(colour.iter().map(|&sample| write(read(sample) * alpha + backdrop * (1.0 - alpha))));
    }
    shown
}
