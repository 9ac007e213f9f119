//! Seeing a picture with its background: whole, or through the windows that a finder proposes.

use serde::{Deserialize, Serialize};

use super::finder::Finder;
use super::{Looks, Symmetry};
use crate::model::Inspection;
use crate::network::Network;
use crate::nuisance::Ranges;
use crate::prepare::{Framing, Window, standardise};
use crate::{Error, Picture, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SceneSight {
    pub framing: Framing,
    /// What training varied. Frames are standardised if that includes the lighting.
    pub ranges: Ranges,
    pub symmetry: Symmetry,
    pub finder: Option<Finder>,
}

/// Turns a frame into a network's input, in place.
pub(super) fn normalise(frame: &mut [f32], ranges: &Ranges) {
    if ranges.lighting {
        standardise(frame);
    }
}

impl SceneSight {
    pub(super) fn look(&self, picture: &Picture, looks: &mut Looks) {
        let mut add = |window: Window, share: f32| {
            let start = looks.inputs.len();
            looks.inputs.resize(start + self.framing.frame.size(), 0.0);
            self.framing.crop(picture, window, &mut looks.inputs[start..]);
            normalise(&mut looks.inputs[start..], &self.ranges);
            self.symmetry.extend(&mut looks.inputs, self.framing.frame);
            looks.shares.push(share);
        };
        match &self.finder {
            Some(finder) => finder.find(picture).into_iter().for_each(|(window, share)| add(window, share)),
            None => add(self.framing.window([picture.width(), picture.height()]), 1.0),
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
        if self.symmetry.turns && self.framing.frame.width != self.framing.frame.height {
            return Err(Error::Data("its frame cannot be turned".into()));
        }
        Ok(self.framing.frame.size())
    }
}
