//! The ways in which pictures are made harder, and their levels.

use std::fmt;

use serde::Serialize;

use crate::options::Nuisance;
use crate::{Kind, Model};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trial {
    Background,
    Noise,
    Blur,
    Contrast,
    Clutter,
    Shift,
    Size,
    Angle,
}

impl fmt::Display for Trial {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Trial {
    pub const ALL: [Self; 8] = [
        Self::Background,
        Self::Noise,
        Self::Blur,
        Self::Contrast,
        Self::Clutter,
        Self::Shift,
        Self::Size,
        Self::Angle,
    ];

    /// Rising, with the [`neutral`](Self::neutral) one among them.
    pub fn levels(self) -> &'static [f64] {
        match self {
            Self::Background => &[0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 1.0],
            Self::Noise => &[0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75],
            Self::Blur => &[0.0, 0.02, 0.03, 0.04, 0.06, 0.08, 0.1],
            Self::Contrast => &[0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0],
            Self::Clutter => &[0.0, 1.0, 2.0, 3.0, 5.0, 8.0, 12.0],
            Self::Shift => &[0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3],
            Self::Size => &[0.4, 0.55, 0.7, 0.85, 1.0, 1.2, 1.4, 1.7, 2.0],
            Self::Angle => &[0.0, 5.0, 10.0, 15.0, 20.0, 30.0, 45.0, 90.0, 180.0],
        }
    }

    /// The level that changes nothing.
    pub fn neutral(self) -> f64 {
        f64::from(matches!(self, Self::Contrast | Self::Size))
    }

    /// What a level measures.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Background => "its contrast over the object's",
            Self::Noise => "deviation over the object's contrast",
            Self::Blur => "deviation over the shorter side",
            Self::Contrast => "share of the contrast left",
            Self::Clutter => "stray lines",
            Self::Shift => "distance over the picture's side",
            Self::Size => "size over the original's",
            Self::Angle => "degrees, either way",
        }
    }

    pub fn level_text(self, level: f64) -> String {
        match self {
            Self::Clutter => level.to_string(),
            Self::Angle => format!("{level}°"),
            _ => format!("{:.0}%", 100.0 * level),
        }
    }

    /// Whether training varied this, or the model ignores it by construction.
    pub(super) fn is_known_to(self, model: &Model) -> bool {
        let ignores = |nuisance| model.summary().ignored.contains(&nuisance);
        // The default model's scenes are spoiled as by a camera whenever they are varied at all.
        let saw_spoiled = model.kind() == Kind::Auto && (ignores(Nuisance::Background) || ignores(Nuisance::Lighting));
        match self {
            Self::Background => ignores(Nuisance::Background),
            Self::Contrast => saw_spoiled || ignores(Nuisance::Lighting),
            Self::Noise | Self::Blur | Self::Clutter => saw_spoiled,
            Self::Shift => ignores(Nuisance::Position),
            Self::Size => ignores(Nuisance::Size),
            Self::Angle => ignores(Nuisance::Rotation),
        }
    }
}
