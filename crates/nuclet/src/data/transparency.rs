//! A picture's alpha, kept beside its samples so that it can be laid on another backdrop.

use std::sync::Arc;

use super::Picture;

/// How a transparent picture was made opaque.
#[derive(Clone, Debug, PartialEq)]
pub struct Transparency {
    /// For each pixel, from 0 where it is clear to 255.
    pub alpha: Arc<[u8]>,
    /// The grey, from 0 to 1, that the samples show where the picture is clear.
    pub backdrop: f32,
}

impl Transparency {
    pub(super) fn opacity(&self, pixel: usize) -> f32 {
        f32::from(self.alpha[pixel]) / 255.0
    }
}

impl Picture<'_> {
    /// The alpha as a grey picture, if it is the mask of an object: most of the border is clear.
    pub(crate) fn mask(&self) -> Option<Picture<'_>> {
        let (alpha, width, height) = (&self.transparency()?.alpha, self.width(), self.height());
        let across = (0..width).flat_map(|x| [x, (height - 1) * width + x]);
        let border = across.chain((0..height).flat_map(|y| [y * width, y * width + width - 1]));
        let is_cut_out = border.filter(|&pixel| alpha[pixel] == 0).count() > width + height;
        is_cut_out.then(|| Picture::new(width, height, 1, super::Samples::Bytes(alpha[..].into())).ok())?
    }

    /// How far the outline of a masked object stands out from each of the `greys`, from 0 to 1.
    pub(super) fn outline_contrasts<const N: usize>(&self, greys: [f32; N]) -> Option<[f32; N]> {
        let (width, transparency) = (self.mask()?.width(), self.transparency()?);
        let (mut total, mut sums) = (0.0, [0.0; N]);
        for (at, pixel) in self.to_floats().chunks_exact(self.channels()).enumerate() {
            let beside = [at.wrapping_sub(width), at.wrapping_sub(1), at + 1, at + width];
            let clearest = beside.iter().filter_map(|&at| transparency.alpha.get(at)).min().copied().unwrap_or(0);
            let (step, opacity) =
                (f32::from(transparency.alpha[at].saturating_sub(clearest)), transparency.opacity(at));
            total += step * opacity;
            for (sum, grey) in sums.iter_mut().zip(greys) {
                let unseen = opacity * grey + (1.0 - opacity) * transparency.backdrop;
                *sum += step * pixel.iter().fold(0.0, |most: f32, sample| most.max((sample - unseen).abs()));
            }
        }
        (total > 0.0).then(|| sums.map(|sum| sum / total))
    }
}
