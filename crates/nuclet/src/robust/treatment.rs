//! From the list of what to ignore to the ranges that training draws.

use super::SceneViews;
use crate::Ignore;
use crate::nuisance::{Ranges, Studio};
use crate::options::Nuisance::{self, Background, Colour, Lighting, Mirror, Polarity, Position, Rotation, Size};
use crate::prepare::Frames;

/// The share of strong backgrounds for ten classes.
pub const BUSY: f32 = 0.45;

/// What is done about each nuisance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Treatment {
    pub ranges: Ranges,
    pub ignores_colour: bool,
}

impl Treatment {
    pub fn asked(ignore: &Ignore) -> Self {
        let mut treatment = Self {
            ranges: Ranges {
                busy: BUSY,
                bend: 1.0,
                any_angle: ignore.names(Rotation),
                mirror: ignore.names(Mirror),
                ..Ranges::default()
            },
            ignores_colour: false,
        };
        for nuisance in [Background, Lighting, Polarity, Colour, Position, Size, Rotation] {
            treatment = treatment.with(nuisance, f32::from(ignore.auto || ignore.names(nuisance)));
        }
        // A background's own brightness cannot be told from the lighting.
        treatment.ranges.lighting |= treatment.ranges.background;
        // An object that is to be found may be of either polarity, and is never drawn quite alike twice.
        if ignore.names_pose() && !ignore.auto {
            for nuisance in [Position, Size, Rotation, Polarity] {
                treatment = treatment.with(nuisance, treatment.amount(nuisance).max(0.5));
            }
        }
        treatment
    }

    /// Without a finder, a named position or size gets the widest range that a frame can hold.
    pub fn widen(&mut self, ignore: &Ignore) {
        self.ranges.position *= if ignore.names(Position) { 3.0 } else { 1.0 };
        self.ranges.size *= if ignore.names(Size) { 2.0 } else { 1.0 };
    }

    /// Behind a finder, only its errors remain.
    pub fn after_finding(&mut self, ignore: &Ignore) {
        self.ranges.slack = true;
        self.ranges.busy *= 1.45;
        self.ranges.position = 0.2;
        self.ranges.size = if ignore.names(Size) { 0.4 } else { self.ranges.size };
    }

    pub fn amount(&self, nuisance: Nuisance) -> f32 {
        match nuisance {
            Background => self.ranges.background.into(),
            Lighting => self.ranges.lighting.into(),
            Polarity => self.ranges.polarity,
            Colour => self.ignores_colour.into(),
            Position => self.ranges.position,
            Size => self.ranges.size,
            Rotation => self.ranges.rotation,
            Mirror => self.ranges.mirror.into(),
        }
    }

    pub fn with(mut self, nuisance: Nuisance, amount: f32) -> Self {
        match nuisance {
            Background => self.ranges.background = amount > 0.0,
            Lighting => self.ranges.lighting = amount > 0.0,
            Polarity => self.ranges.polarity = amount,
            Colour => self.ignores_colour = amount > 0.0,
            Position => self.ranges.position = amount,
            Size => self.ranges.size = amount,
            Rotation => self.ranges.rotation = amount,
            Mirror => self.ranges.mirror = amount > 0.0,
        }
        self
    }

    pub fn views<'a>(
        &self,
        frames: &'a Frames,
        classes: &'a [u32],
        among: &'a [usize],
        studio: &'a Studio,
    ) -> SceneViews<'a> {
        SceneViews { frames, classes, among, studio, ranges: self.ranges, colour: !self.ignores_colour, foreign: true }
    }

    pub fn ignored(&self, ignore: &Ignore) -> Vec<Nuisance> {
        let all = [Background, Lighting, Polarity, Colour, Position, Size, Rotation, Mirror];
        all.into_iter().filter(|&nuisance| self.amount(nuisance) > 0.0 || ignore.names(nuisance)).collect()
    }

    pub fn describe(&self, ignore: &Ignore) -> String {
        let word = |nuisance: Nuisance| match nuisance {
            Position | Size | Rotation if ignore.names(nuisance) => format!("any {nuisance}"),
            Position | Size | Rotation => format!("small changes of {nuisance}"),
            _ => nuisance.to_string(),
        };
        let words: Vec<String> = self.ignored(ignore).into_iter().map(word).collect();
        format!("Ignoring {}.", if words.is_empty() { "nothing".into() } else { words.join(", ") })
    }
}
