//! Seeing one object on a plain background, centred and at a standard size.
//!
//! Whatever centring removes but the user did not ask to ignore comes back as extra inputs.

use serde::{Deserialize, Serialize};

use super::{Looks, Symmetry};
use crate::model::Inspection;
use crate::network::{Floats, Network, Shape};
use crate::prepare::harmonics::{self, COEFFICIENTS, harmonics};
use crate::prepare::{Framing, Grey, Object};
use crate::{Error, Picture, Result};

/// The cut-out for local stages: its side, and how many radii of gyration it reaches each way.
const UPRIGHT: (usize, f32) = (28, 2.3);

/// A quantity that centring removes. Each is scaled so that a change of about 1 is plain to see.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Kept {
    /// The logarithm of the radius over `usual`: in pixels, or as a share of the picture if `relative`.
    Size { usual: f32, relative: bool },
    /// The centroid's offset from the picture's centre, along x (0) or y (1).
    Offset(usize),
    /// The centroid's distance from the picture's centre.
    Distance,
    /// One component of [`Object::tint`].
    Tint(usize),
}

impl Kept {
    pub const SIZE_GAIN: f32 = 5.0;
    pub const OFFSET_GAIN: f32 = 10.0;
    pub const TINT_GAIN: f32 = 3.0;

    pub fn of(self, object: &Object, picture: &Picture) -> f32 {
        let size = [picture.width() as f32, picture.height() as f32];
        let side = (size[0] * size[1]).sqrt();
        let offset = |axis: usize| Self::OFFSET_GAIN * (object.centre()[axis] - size[axis] / 2.0) / side;
        match self {
            Self::Size { usual, relative } => {
                Self::SIZE_GAIN * (object.radius() / usual / if relative { side } else { 1.0 }).ln()
            }
            Self::Offset(axis) => offset(axis),
            Self::Distance => offset(0).hypot(offset(1)),
            Self::Tint(component) => Self::TINT_GAIN * object.tint[component],
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ObjectSight {
    /// The training pictures' usual shape.
    pub source: Shape,
    pub kept: Vec<Kept>,
    pub symmetry: Symmetry,
    /// If rotation is ignored, the input is the cut-out's harmonics, scaled by these, and then the kept quantities.
    /// Otherwise it is the cut-out, with a constant channel for each kept quantity.
    pub harmonics: Option<Scaling>,
}

/// Each coefficient is multiplied by its gain, and its offset is added.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Scaling {
    pub gains: Floats,
    pub offsets: Floats,
}

impl ObjectSight {
    /// The side of the cut-out, and how many radii of gyration it reaches each way.
    pub fn cut(&self) -> (usize, f32) {
        if self.harmonics.is_some() { (harmonics::SIDE, harmonics::REACH) } else { UPRIGHT }
    }

    pub fn square(&self) -> Shape {
        Shape { height: self.cut().0, width: self.cut().0, channels: 1 }
    }

    pub fn input(&self) -> Shape {
        match self.harmonics {
            Some(_) => Shape::flat(COEFFICIENTS + self.kept.len()),
            None => Shape { channels: 1 + self.kept.len(), ..self.square() },
        }
    }

    pub(super) fn cut_out(&self, object: &Object) -> Vec<f32> {
        let (side, reach) = self.cut();
        let mut square = vec![0.0; side * side];
        object.cut_out(side, reach, &mut square);
        square
    }

    /// Fills one input of the network.
    pub(super) fn encode(&self, square: &[f32], kept: &[f32], input: &mut [f32]) {
        let Some(Scaling { gains, offsets }) = &self.harmonics else {
            for (pixel, &ink) in input.chunks_exact_mut(1 + kept.len()).zip(square) {
                pixel[0] = ink;
                pixel[1..].iter_mut().zip(kept).for_each(|(channel, &kept)| *channel = kept);
            }
            return;
        };
        harmonics(square, input);
        input
            .iter_mut()
            .zip(gains.iter().zip(offsets.iter()))
            .for_each(|(value, (gain, offset))| *value = *value * gain + offset);
        input[COEFFICIENTS..].copy_from_slice(kept);
    }

    pub(super) fn look(&self, picture: &Picture, looks: &mut Looks) {
        let object = Object::find(picture);
        let mut kept: Vec<f32> = self.kept.iter().map(|kept| kept.of(&object, picture)).collect();
        let mut squares = self.cut_out(&object);
        self.symmetry.extend(&mut squares, self.square());
        for square in squares.chunks_exact(self.square().size()) {
            let start = looks.inputs.len();
            looks.inputs.resize(start + self.input().size(), 0.0);
            self.encode(square, &kept, &mut looks.inputs[start..]);
            self.mirror(&mut kept);
        }
        looks.shares.push(1.0);
    }

    /// Changes kept quantities to those of the mirror image.
    pub(super) fn mirror(&self, values: &mut [f32]) {
        values
            .iter_mut()
            .zip(&self.kept)
            .filter(|pair| *pair.1 == Kept::Offset(0))
            .for_each(|(value, _)| *value = -*value);
    }

    /// Influence is measured by hiding each patch of the cut-out in turn, since the harmonics have no backward pass.
    pub(super) fn inspect(&self, picture: &Picture, network: &Network, class: usize) -> Inspection {
        const PATCH: usize = 4;
        let object = Object::find(picture);
        let kept: Vec<f32> = self.kept.iter().map(|kept| kept.of(&object, picture)).collect();
        let (square, side) = (self.cut_out(&object), self.cut().0);
        let patch_of = |pixel: usize| pixel / side / PATCH * side + pixel % side / PATCH;
        let score_without = |patch: Option<usize>| {
            let hidden: Vec<f32> = square
                .iter()
                .zip(0..)
                .map(|(&ink, pixel)| if Some(patch_of(pixel)) == patch { 0.0 } else { ink })
                .collect();
            let mut input = vec![0.0; self.input().size()];
            self.encode(&hidden, &kept, &mut input);
            network.run(&input)[class]
        };
        let whole = score_without(None);
        let mut changes = std::collections::HashMap::new();
        let change = |pixel| {
            *changes.entry(patch_of(pixel)).or_insert_with(|| (whole - score_without(Some(patch_of(pixel)))).abs())
        };
        let mut influence: Vec<f32> = (0..square.len()).map(change).collect();
        let most = influence.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        influence.iter_mut().for_each(|change| *change /= most);
        let framing = Framing { frame: self.square(), grey: Grey::Brightness, source: self.source, stretch: false };
        Inspection { seen: framing.picture(&square), influence: Some(influence) }
    }

    /// Returns the size of the network's input.
    pub(super) fn check(&self) -> Result<usize> {
        let kept_is_valid = |kept: &Kept| match *kept {
            Kept::Size { usual, .. } => usual.is_normal() && usual > 0.0,
            Kept::Offset(index) | Kept::Tint(index) => index < 2,
            Kept::Distance => true,
        };
        let scaled = self
            .harmonics
            .iter()
            .all(|scaling| scaling.gains.len() == COEFFICIENTS && scaling.offsets.len() == COEFFICIENTS);
        if !scaled || self.symmetry.turns || !self.kept.iter().all(kept_is_valid) {
            return Err(Error::Data("its view of the object is inconsistent".into()));
        }
        Framing { frame: self.square(), grey: Grey::Brightness, source: self.source, stretch: false }
            .check()
            .map(|()| self.input().size())
    }
}
