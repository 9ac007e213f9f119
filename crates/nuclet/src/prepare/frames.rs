//! The training pictures after framing, a byte for each value.

use std::sync::atomic::{AtomicBool, Ordering};

use nuclet_kernels::vectorised;
use rayon::prelude::*;

use super::{Framing, Window, resample};
use crate::data::Samples;
use crate::network::Shape;
use crate::run::Run;
use crate::{Picture, PictureSource, Result};

/// Pictures read between two reports of progress, for each thread.
const ROUND: usize = 64;
/// Blank pictures are a class's own from one in this many; fewer are strays.
const BLANK_ONE_IN: usize = 5;

/// Many small pictures of one shape.
pub struct Frames {
    shape: Shape,
    bytes: Vec<u8>,
    /// The framed alpha of each transparent drawing, and zeros for other pictures.
    masks: Option<Box<Frames>>,
}

impl Frames {
    /// Reads every picture once, in parallel. `frame` fills a shape's worth of values from 0 to 1.
    pub fn read(
        pictures: &dyn PictureSource,
        shape: Shape,
        frame: impl Fn(usize, &Picture, &mut [f32]) + Sync,
        run: Run,
    ) -> Result<Self> {
        let mut bytes = vec![0; pictures.len() * shape.size()];
        let round = ROUND * run.workers.threads();
        run.workers.install(|| {
            for (first, bytes) in (0..).step_by(round).zip(bytes.chunks_mut(round * shape.size())) {
                run.advance("reading the pictures", first, pictures.len())?;
                let read = |values: &mut Vec<f32>, (offset, bytes): (usize, &mut [u8])| {
                    frame(first + offset, &pictures.get(first + offset)?, values);
                    bytes.iter_mut().zip(&*values).for_each(|(byte, value)| *byte = (value * 255.0 + 0.5) as u8);
                    Ok(())
                };
                let slots = bytes.par_chunks_mut(shape.size()).enumerate();
                let results: Vec<Result<()>> = slots.map_init(|| vec![0.0; shape.size()], read).collect();
                results.into_iter().collect::<Result<()>>()?;
            }
            Ok(())
        })?;
        Ok(Self { shape, bytes, masks: None })
    }

    /// Reads the `window` of each picture, and of its mask where it has one.
    pub(crate) fn crop(
        pictures: &dyn PictureSource,
        framing: &Framing,
        window: impl Fn(&Picture) -> Window + Sync,
        run: Run,
    ) -> Result<Self> {
        let (shape, any_mask) = (framing.frame, AtomicBool::new(false));
        let frame = |_, picture: &Picture, out: &mut [f32]| {
            any_mask.fetch_or(picture.mask().is_some(), Ordering::Relaxed);
            framing.crop(picture, window(picture), out);
        };
        let mut frames = Self::read(pictures, shape, frame, run)?;
        if any_mask.into_inner() {
            let mask = |_, picture: &Picture, out: &mut [f32]| match picture.mask() {
                Some(mask) => resample(&mask, window(picture), [shape.width, shape.height], out),
                None => out.fill(0.0),
            };
            frames.masks = Some(Box::new(Self::read(pictures, Shape { channels: 1, ..shape }, mask, run)?));
        }
        Ok(frames)
    }

    pub(crate) fn mask(&self, index: usize) -> Option<Picture<'_>> {
        Some(self.masks.as_ref()?.picture(index)).filter(|mask| !mask.is_blank())
    }

    /// Whether frames of one flat colour are a fair part of some class. `classes` has each frame's.
    pub(crate) fn has_blank_class(&self, classes: &[u32]) -> bool {
        let mut counts = vec![[0; 2]; classes.iter().max().map_or(0, |&last| last as usize + 1)];
        for (index, &class) in classes.iter().enumerate() {
            counts[class as usize][usize::from(self.picture(index).is_blank())] += 1;
        }
        counts.iter().any(|&[others, blank]| blank > 0 && BLANK_ONE_IN * blank >= others + blank)
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / self.shape.size()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn bytes(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.shape.size()..][..self.shape.size()]
    }

    pub fn picture(&self, index: usize) -> Picture<'_> {
        let samples = Samples::Bytes(self.bytes(index).into());
        Picture::new(self.shape.width, self.shape.height, self.shape.channels, samples).expect("frames are grey or RGB")
    }

    /// Pearson's correlation of two frames; 0 if either is flat.
    pub fn correlation(&self, a: usize, b: usize) -> f32 {
        let mut totals = [0.0; 5];
        // Runs this short cannot overflow 32 bits.
        vectorised!(for (a, b) in self.bytes(a).chunks(1 << 15).zip(self.bytes(b).chunks(1 << 15)) {
            let pairs = a.iter().zip(b).map(|(&a, &b)| (i32::from(a), i32::from(b)));
            let sums = pairs.fold([0; 5], |s, (a, b)| [s[0] + a, s[1] + b, s[2] + a * a, s[3] + b * b, s[4] + a * b]);
            totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += f64::from(sum));
        });
        let ([sum_a, sum_b, square_a, square_b, cross], count) = (totals, self.shape.size() as f64);
        let spread = (count * square_a - sum_a * sum_a) * (count * square_b - sum_b * sum_b);
        ((count * cross - sum_a * sum_b) / spread.sqrt().max(1.0)) as f32
    }

    /// Fills `out` with one frame, from 0 to 1.
    pub fn load(&self, index: usize, out: &mut [f32]) {
        vectorised!(out.iter_mut().zip(self.bytes(index)).for_each(|(out, &byte)| *out = f32::from(byte) / 255.0));
    }
}
