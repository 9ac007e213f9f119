//! The list of what must not matter.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A change to a picture that a model can be told to ignore.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Nuisance {
    Background,
    Lighting,
    Polarity,
    #[serde(alias = "color")]
    Colour,
    Position,
    Size,
    Rotation,
    Mirror,
}

impl fmt::Display for Nuisance {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Parsed from text such as `auto`, `none` or `auto,rotation`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Ignore {
    /// Ignore what usually does not matter, except where that makes classes collide.
    pub auto: bool,
    /// Ignored in full, whatever collides.
    pub named: BTreeSet<Nuisance>,
}

impl Ignore {
    pub fn names(&self, nuisance: Nuisance) -> bool {
        self.named.contains(&nuisance)
    }

    /// Whether position, size, rotation or mirror is named.
    pub fn names_pose(&self) -> bool {
        self.named.iter().any(|&nuisance| nuisance >= Nuisance::Position)
    }
}

impl Default for Ignore {
    fn default() -> Self {
        Self { auto: true, named: BTreeSet::new() }
    }
}

impl FromStr for Ignore {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let mut ignore = Self { auto: false, named: BTreeSet::new() };
        let list = list.trim().to_lowercase();
        for word in list.split(',').map(str::trim).filter(|_| list != "none") {
            if word == "auto" {
                ignore.auto = true;
                continue;
            }
            let nuisance = Nuisance::deserialize(word.into_deserializer()).map_err(|_: serde::de::value::Error| {
                Error::Options(format!(
                    "cannot ignore '{word}': give none alone, or a list of auto, background, lighting, polarity, \
                     colour, position, size, rotation and mirror"
                ))
            })?;
            ignore.named.insert(nuisance);
        }
        Ok(ignore)
    }
}

impl fmt::Display for Ignore {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let auto = self.auto.then(|| "auto".to_owned());
        let words: Vec<String> = auto.into_iter().chain(self.named.iter().map(Nuisance::to_string)).collect();
        formatter.write_str(&if words.is_empty() { "none".to_owned() } else { words.join(",") })
    }
}

impl TryFrom<String> for Ignore {
    type Error = Error;

    fn try_from(list: String) -> Result<Self> {
        list.parse()
    }
}

impl From<Ignore> for String {
    fn from(ignore: Ignore) -> Self {
        ignore.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_read_as_typed_and_written_in_one_form() {
        for (typed, written) in [("auto", "auto"), ("None", "none"), ("size, Color,auto", "auto,colour,size")] {
            assert_eq!(typed.parse::<Ignore>().unwrap().to_string(), written);
        }
        for wrong in ["", "scale", "none,size"] {
            assert!(wrong.parse::<Ignore>().is_err(), "{wrong}");
        }
    }
}
