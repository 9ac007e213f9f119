//! Bulk floats, aligned in memory and stored as little-endian bytes.

use std::ops::{Deref, DerefMut};

use nuclet_kernels::Buffer;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Reading refuses NaN and infinity.
#[derive(Clone, Debug, Default)]
pub struct Floats(Buffer);

impl Floats {
    pub fn zeros(len: usize) -> Self {
        Self(Buffer::zeros(len))
    }

    /// See [`Buffer::with_slack`].
    pub fn with_slack(&self) -> &[f32] {
        self.0.with_slack()
    }
}

impl From<&[f32]> for Floats {
    fn from(values: &[f32]) -> Self {
        Self(values.into())
    }
}

impl From<Vec<f32>> for Floats {
    fn from(values: Vec<f32>) -> Self {
        values[..].into()
    }
}

impl PartialEq for Floats {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Deref for Floats {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.0
    }
}

impl DerefMut for Floats {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.0
    }
}

impl Serialize for Floats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>())
    }
}

impl<'de> Deserialize<'de> for Floats {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (words, rest) = <&[u8]>::deserialize(deserializer)?.as_chunks();
        let mut floats = Self::zeros(words.len());
        floats.iter_mut().zip(words).for_each(|(value, &word)| *value = f32::from_le_bytes(word));
        let whole = rest.is_empty() && floats.iter().fold(true, |finite, value| finite & value.is_finite());
        if whole { Ok(floats) } else { Err(D::Error::custom("a weight is not a finite number")) }
    }
}
