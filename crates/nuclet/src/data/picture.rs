//! Pictures, and sets of them that are read one at a time, so that memory does not grow with the originals.

use std::borrow::Cow;

use nuclet_kernels::{math, vectorised};

use super::{Transparency, ValueRange, limits};
use crate::{Error, Result};

/// A sample this large is a mistake, and its square would lose all the others.
const FAR_OUTSIDE: f32 = 1e6;

/// Brightness values: bytes from 0 to 255, or floats from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Samples<'a> {
    Bytes(Cow<'a, [u8]>),
    Floats(Cow<'a, [f32]>),
}

impl Samples<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Floats(floats) => floats.len(),
        }
    }

    fn slice(&self, start: usize, count: usize) -> Samples<'_> {
        match self {
            Self::Bytes(bytes) => Samples::Bytes(Cow::Borrowed(&bytes[start..start + count])),
            Self::Floats(floats) => Samples::Floats(Cow::Borrowed(&floats[start..start + count])),
        }
    }
}

impl From<Vec<u8>> for Samples<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes.into())
    }
}

impl From<Vec<f32>> for Samples<'_> {
    fn from(floats: Vec<f32>) -> Self {
        Self::Floats(floats.into())
    }
}

/// One grey or RGB picture: rows from the top, with each pixel's channels together.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture<'a> {
    width: usize,
    height: usize,
    channels: usize,
    samples: Samples<'a>,
    range: Option<ValueRange>,
    transparency: Option<Transparency>,
}

impl<'a> Picture<'a> {
    /// Fails unless there are 1 or 3 channels and the samples fill the shape with finite values.
    pub fn new(width: usize, height: usize, channels: usize, samples: impl Into<Samples<'a>>) -> Result<Self> {
        let samples = samples.into();
        if samples.len() != checked_size(width, height, channels)? {
            let count = samples.len();
            return Err(Error::Data(format!("{count} values do not fill a {width}x{height}x{channels} picture")));
        }
        // Sizes, NaN's too, are ordered as their bits, and comparing integers vectorises.
        if let Samples::Floats(floats) = &samples
            && vectorised!(floats.iter().fold(0, |most, value| most.max(value.abs().to_bits())))
                >= FAR_OUTSIDE.to_bits()
        {
            return Err(Error::Data("a pixel is NaN, infinite or far outside 0 to 1".into()));
        }
        Ok(Self { width, height, channels, samples, range: None, transparency: None })
    }

    /// Records that the samples were scaled by the [levels](ValueRange::levels) of `range`, so that a model can put
    /// them on its own scale.
    pub fn with_range(self, range: Option<ValueRange>) -> Self {
        Self { range, ..self }
    }

    /// Records how a transparent picture was made opaque. Fails unless there is an alpha for each pixel.
    pub fn with_transparency(self, transparency: Transparency) -> Result<Self> {
        if transparency.alpha.len() != self.width * self.height || !(0.0..=1.0).contains(&transparency.backdrop) {
            return Err(Error::Data("transparency needs an alpha for each pixel, and a backdrop from 0 to 1".into()));
        }
        Ok(Self { transparency: Some(transparency), ..self })
    }

    pub(super) fn range(&self) -> Option<ValueRange> {
        self.range
    }

    pub(super) fn transparency(&self) -> Option<&Transparency> {
        self.transparency.as_ref()
    }

    /// A picture of the same shape, with as many other samples.
    pub(super) fn repainted(&self, mut samples: Vec<f32>, transparency: Option<Transparency>) -> Picture<'static> {
        samples
            .iter_mut()
            .for_each(|sample| *sample = math::min(math::max(*sample, -FAR_OUTSIDE / 2.0), FAR_OUTSIDE / 2.0));
        Picture { samples: samples.into(), range: None, transparency, ..*self }
    }

    /// Whether every pixel has the same colour.
    pub(crate) fn is_blank(&self) -> bool {
        let step = self.channels;
        match &self.samples {
            Samples::Bytes(bytes) => bytes[step..] == bytes[..bytes.len() - step],
            Samples::Floats(floats) => floats[step..] == floats[..floats.len() - step],
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn channels(&self) -> usize {
        self.channels
    }

    pub fn samples(&self) -> &Samples<'a> {
        &self.samples
    }

    /// Fills `out` with the rows from `top` on, from 0 to 1.
    #[inline(always)]
    pub fn read_rows(&self, top: usize, out: &mut [f32]) {
        match self.samples.slice(top * self.width * self.channels, out.len()) {
            Samples::Bytes(bytes) => nuclet_kernels::vectorised!(
                out.iter_mut().zip(&*bytes).for_each(|(out, &byte)| *out = brightness(byte))
            ),
            Samples::Floats(floats) => out.copy_from_slice(&floats),
        }
    }

    /// Adds `weight` times the samples from number `first` on, from 0 to 1, to `sums`.
    #[inline(always)]
    pub(crate) fn add_samples(&self, first: usize, weight: f32, sums: &mut [f32]) {
        match &self.samples {
            Samples::Bytes(bytes) => {
                sums.iter_mut().zip(&bytes[first..]).for_each(|(sum, &byte)| *sum += weight * brightness(byte));
            }
            Samples::Floats(floats) => math::add_scaled(sums, weight, &floats[first..]),
        }
    }

    /// Every sample, from 0 to 1.
    pub fn to_floats(&self) -> Vec<f32> {
        let mut floats = vec![0.0; self.samples.len()];
        self.read_rows(0, &mut floats);
        floats
    }

    /// Every sample, from 0 to 255.
    pub fn to_bytes(&self) -> Cow<'_, [u8]> {
        match &self.samples {
            Samples::Bytes(bytes) => Cow::Borrowed(bytes),
            Samples::Floats(floats) => floats.iter().map(|value| (value * 255.0 + 0.5) as u8).collect(),
        }
    }

    /// The same picture, sharing this one's samples.
    pub fn view(&self) -> Picture<'_> {
        Picture { samples: self.samples.slice(0, self.samples.len()), transparency: self.transparency.clone(), ..*self }
    }

    pub fn into_owned(self) -> Picture<'static> {
        let samples = match self.samples {
            Samples::Bytes(bytes) => bytes.into_owned().into(),
            Samples::Floats(floats) => floats.into_owned().into(),
        };
        Picture { samples, ..self }
    }
}

/// A division, so that bytes and the floats that users derive from them agree exactly.
#[inline(always)]
fn brightness(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}

fn checked_size(width: usize, height: usize, channels: usize) -> Result<usize> {
    if channels != 1 && channels != 3 {
        return Err(Error::Data(format!("a picture has 1 or 3 channels, not {channels}")));
    }
    match width.saturating_mul(height) {
        0 => Err(Error::Data(format!("a {width}x{height} picture has no pixels"))),
        1..=limits::PIXELS => Ok(width * height * channels),
        _ => Err(Error::Data(format!("a {width}x{height} picture is past the limit of {} pixels", limits::PIXELS))),
    }
}

/// An ordered set of pictures. Models call [`get`](Self::get) from several threads and keep no original.
pub trait PictureSource: Sync {
    fn len(&self) -> usize;

    /// An error names the picture.
    fn get(&self, index: usize) -> Result<Picture<'_>>;

    /// What a user calls this picture: its path, or its row's number.
    fn name(&self, index: usize) -> String {
        index.to_string()
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl PictureSource for Vec<Picture<'_>> {
    fn len(&self) -> usize {
        Vec::len(self)
    }

    fn get(&self, index: usize) -> Result<Picture<'_>> {
        Ok(self[index].view())
    }
}

/// Pictures of one shape, one after another in one block of memory.
#[derive(Clone, Debug)]
pub struct PictureArray<'a> {
    width: usize,
    height: usize,
    channels: usize,
    samples: Samples<'a>,
}

impl<'a> PictureArray<'a> {
    pub fn new(width: usize, height: usize, channels: usize, samples: impl Into<Samples<'a>>) -> Result<Self> {
        let samples = samples.into();
        if samples.len() % checked_size(width, height, channels)? != 0 {
            let count = samples.len();
            return Err(Error::Data(format!("{count} values are not whole {width}x{height}x{channels} pictures")));
        }
        Ok(Self { width, height, channels, samples })
    }
}

impl PictureSource for PictureArray<'_> {
    fn len(&self) -> usize {
        self.samples.len() / (self.width * self.height * self.channels)
    }

    fn get(&self, index: usize) -> Result<Picture<'_>> {
        let size = self.width * self.height * self.channels;
        Picture::new(self.width, self.height, self.channels, self.samples.slice(index * size, size))
            .map_err(|error| Error::Data(format!("picture {index}: {error}")))
    }
}

/// Some pictures of a set, in a given order.
pub struct Selection<'a> {
    pub pictures: &'a dyn PictureSource,
    pub indices: &'a [usize],
}

impl PictureSource for Selection<'_> {
    fn len(&self) -> usize {
        self.indices.len()
    }

    fn get(&self, index: usize) -> Result<Picture<'_>> {
        self.pictures.get(self.indices[index])
    }

    fn name(&self, index: usize) -> String {
        self.pictures.name(self.indices[index])
    }
}

/// Several sets, one after another.
#[derive(Default)]
pub struct Chain<'a> {
    parts: Vec<Box<dyn PictureSource + Send + 'a>>,
    ends: Vec<usize>,
}

impl<'a> Chain<'a> {
    pub fn push(&mut self, part: Box<dyn PictureSource + Send + 'a>) {
        self.ends.push(self.len() + part.len());
        self.parts.push(part);
    }

    fn locate(&self, index: usize) -> (&dyn PictureSource, usize) {
        let part = self.ends.partition_point(|&end| end <= index);
        (&*self.parts[part], index + self.parts[part].len() - self.ends[part])
    }
}

impl PictureSource for Chain<'_> {
    fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    fn get(&self, index: usize) -> Result<Picture<'_>> {
        let (part, index) = self.locate(index);
        part.get(index)
    }

    fn name(&self, index: usize) -> String {
        let (part, index) = self.locate(index);
        part.name(index)
    }
}
