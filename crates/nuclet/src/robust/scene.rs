//! Seeing a picture with its background: whole, or through the windows that a finder proposes.

use serde::{Deserialize, Serialize};

use super::finder::Finder;
use super::{Looks, Symmetry};
use crate::model::Inspection;
use crate::network::Network;
use crate::nuisance::{Ranges, Subject};
use crate::prepare::{Framing, Window, resample, second_grey, standardise};
use crate::{Error, Picture, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SceneSight {
    pub framing: Framing,
    /// What training varied. Frames are standardised if that includes the lighting.
    pub ranges: Ranges,
    pub symmetry: Symmetry,
    pub finder: Option<Finder>,
    /// The share of the frame that a training object spans. With it, a picture of another size than the training
    /// pictures', which was probably framed differently, gets a second look.
    pub usual_span: Option<f32>,
}

/// Turns a frame into a network's input, in place.
pub(super) fn normalise(frame: &mut [f32], ranges: &Ranges) {
    if ranges.lighting {
        standardise(frame);
    }
}

impl SceneSight {
    pub(super) fn look(&self, picture: &Picture, looks: &mut Looks) {
        let size = [picture.width(), picture.height()];
        if let Some(finder) = &self.finder {
            return finder
                .find(picture)
                .into_iter()
                .for_each(|(window, share)| self.look_through(picture, window, share, looks));
        }
        match self.usual_span.filter(|_| size != [self.framing.source.width, self.framing.source.height]) {
            Some(span) => self.look_twice(picture, span, looks),
            None => self.look_through(picture, self.framing.window(size), 1.0, looks),
        }
    }

    /// An object on a plain background is also seen at the training objects' size; a photograph, without its rim.
    pub(super) fn look_twice(&self, picture: &Picture, usual_span: f32, looks: &mut Looks) {
        let whole = self.framing.window([picture.width(), picture.height()]);
        let mut frame = vec![0.0; self.framing.frame.size()];
        self.framing.crop(picture, whole, &mut frame);
        let subject = Subject::new(&self.framing.picture(&frame));
        let ((centre, radii), sides) = (subject.extent(), subject.ink[0].size().map(|side| side as f32));
        // On a photograph, ink that reaches the rim is more likely a neighbour or a frame than the object.
        let is_clear =
            (0..2).all(|axis| centre[axis] - radii[axis] > 0.0 && centre[axis] + radii[axis] < sides[axis] - 1.0);
        let is_drawing =
            3 * subject.ink[0].values.iter().filter(|ink| ink.abs() < 0.005).count() > subject.ink[0].values.len();
        let (second, share) = if subject.plain && (is_clear || is_drawing) {
            let scale = [0, 1].map(|axis| whole.size[axis] / sides[axis]);
            let natural = self.framing.natural_shape();
            let span = (0..2).map(|axis| 2.0 * radii[axis] * scale[axis] / natural[axis]).fold(0.0, f32::max);
            let centre = [0, 1].map(|axis| whole.centre[axis] + (centre[axis] + 0.5 - sides[axis] / 2.0) * scale[axis]);
            (Window { centre, size: natural.map(|side| side * span / usual_span) }, 0.7)
        } else {
            (Window { size: [whole.size[0] * 0.8, whole.size[1] * 0.8], ..whole }, 0.6)
        };
        self.look_through(picture, second, share, looks);
        self.look_through(picture, whole, 1.0 - share, looks);
    }

    fn look_through(&self, picture: &Picture, window: Window, share: f32, looks: &mut Looks) {
        let frame = self.framing.frame;
        let mut add = |share: f32, fill: &dyn Fn(&mut [f32])| {
            let start = looks.inputs.len();
            looks.inputs.resize(start + frame.size(), 0.0);
            fill(&mut looks.inputs[start..]);
            normalise(&mut looks.inputs[start..], &self.ranges);
            self.symmetry.extend(&mut looks.inputs, frame);
            looks.shares.push(share);
        };
        // A model that has seen no colour cannot know which grey shows the ink, so it tries four.
        let tries_greys = self.ranges.lighting && self.ranges.polarity >= 1.0 && self.finder.is_none();
        if !(tries_greys && picture.channels() > self.framing.source.channels.max(frame.channels)) {
            return add(share, &|out| self.framing.crop(picture, window, out));
        }
        let (mut rgb, mut first) = (vec![0.0; 3 * frame.pixels()], vec![0.0; frame.pixels()]);
        resample(picture, window, [frame.width, frame.height], &mut rgb);
        self.framing.grey.apply(&rgb, &mut first);
        let Some(mut second) = second_grey(&rgb) else { return add(share, &|out| out.copy_from_slice(&first)) };
        standardise(&mut first);
        standardise(&mut second);
        for (part, of_first, of_second) in [(0.34, 1.0, 0.0), (0.22, 0.0, 1.0), (0.22, 1.0, 1.0), (0.22, 1.0, -1.0)] {
            let greys = || first.iter().zip(&second).map(|(first, second)| of_first * first + of_second * second);
            add(share * part, &|out| out.iter_mut().zip(greys()).for_each(|(out, grey)| *out = grey));
        }
    }

    pub(super) fn inspect(&self, picture: &Picture, network: &Network, class: usize) -> Inspection {
        let mut looks = Looks::default();
        self.look(picture, &mut looks);
        let first = &looks.inputs[..self.framing.frame.size()];
        Inspection { seen: self.framing.picture(first), influence: Some(network.influence(first, class)) }
    }

    /// Returns the size of the network's input.
    pub(super) fn check(&self) -> Result<usize> {
        self.framing.check()?;
        self.finder.as_ref().map_or(Ok(()), Finder::check)?;
        let turnable = !self.symmetry.turns || self.framing.frame.width == self.framing.frame.height;
        if !turnable || self.usual_span.is_some_and(|span| !(0.001..=1.0).contains(&span)) {
            return Err(Error::Data("its view of the picture is inconsistent".into()));
        }
        Ok(self.framing.frame.size())
    }
}
