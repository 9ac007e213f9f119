//! From stored values to what a viewer sees: bit depth, transparency, and grey that is stored as colour.

use nuclet::data::{Samples, Transparency, limits};
use nuclet::{Error, Picture, Result};

/// Refuses a declared size before anything is allocated for it.
pub(crate) fn check_pixels(width: usize, height: usize) -> Result<()> {
    if width.saturating_mul(height) > limits::PIXELS {
        return Err(Error::Data(format!("a {width}x{height} picture is past the limit of {} pixels", limits::PIXELS)));
    }
    Ok(())
}

/// Makes a picture of grey, grey and alpha, RGB or RGBA samples.
pub(crate) fn flatten(width: usize, height: usize, channels: usize, samples: Samples) -> Result<Picture> {
    let (channels, samples, transparency) = match (channels, samples) {
        (2 | 4, Samples::Bytes(bytes)) => {
            let (shown, transparency) = composite(&bytes, channels, |byte| f32::from(byte) / 255.0, to_byte);
            (channels - 1, shown.into(), transparency)
        }
        (2 | 4, Samples::Floats(floats)) => {
            let (shown, transparency) = composite(&floats, channels, |one| one, |one| one);
            (channels - 1, shown.into(), transparency)
        }
        (channels, opaque) => (channels, opaque, None),
    };
    let grey = match &samples {
        _ if channels != 3 => None,
        Samples::Bytes(bytes) => as_grey(bytes).map(Samples::from),
        Samples::Floats(floats) => as_grey(floats).map(Samples::from),
    };
    let picture = match grey {
        Some(grey) => Picture::new(width, height, 1, grey),
        None => Picture::new(width, height, channels, samples),
    }?;
    transparency.into_iter().try_fold(picture, Picture::with_transparency)
}

fn to_byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

fn as_grey<T: Copy + PartialEq>(samples: &[T]) -> Option<Vec<T>> {
    let (pixels, _) = samples.as_chunks();
    pixels
        .iter()
        .all(|[red, green, blue]| red == green && red == blue)
        .then(|| pixels.iter().map(|pixel| pixel[0]).collect())
}

/// Lays a picture over black or white, whichever keeps it visible. A model may then choose another backdrop.
fn composite<T: Copy>(
    samples: &[T],
    channels: usize,
    read: impl Fn(T) -> f32,
    write: impl Fn(f32) -> T,
) -> (Vec<T>, Option<Transparency>) {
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
    let alpha = || pixels().map(|(_, alpha)| to_byte(alpha));
    (shown, alpha().any(|alpha| alpha < u8::MAX).then(|| Transparency { alpha: alpha().collect(), backdrop }))
}
