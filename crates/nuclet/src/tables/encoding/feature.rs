//! What models see of a row.

use nuclet_kernels::math;
use serde::{Deserialize, Serialize};

use super::Block;

/// A question about one value. NaN is within no interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Test {
    /// Above the first bound, and at most the second. Either may be infinite.
    Within(f32, f32),
    Missing,
}

impl Test {
    #[inline(always)]
    pub fn holds(self, value: f32) -> bool {
        match self {
            Self::Within(low, high) => (value > low) & (value <= high),
            Self::Missing => value.is_nan(),
        }
    }

    /// The intervals that rising `cuts` part the numbers into.
    pub fn between(cuts: &[f32]) -> Vec<Self> {
        let bounds = [&[f32::NEG_INFINITY], cuts, &[f32::INFINITY]].concat();
        bounds.windows(2).map(|pair| Self::Within(pair[0], pair[1])).collect()
    }
}

/// A bipolar input: +1 where the test holds of the column, and -1 elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Condition {
    pub column: u32,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Feature {
    /// (value - mean) / deviation, cut off at ±`reach`; 0 where the value is missing.
    Scaled { column: u32, mean: f32, deviation: f32, reach: f32 },
    /// The product of bipolar inputs.
    Product(Vec<Condition>),
}

impl Feature {
    /// The feature in each row of a block.
    #[inline(always)]
    pub fn fill(&self, block: &Block, out: &mut [f32]) {
        match *self {
            Self::Scaled { column, mean, deviation, reach } => {
                for (out, value) in out.iter_mut().zip(block.column(column)) {
                    let scaled = (value - mean) / deviation;
                    *out = if scaled.is_nan() { 0.0 } else { math::max(-reach, math::min(reach, scaled)) };
                }
            }
            Self::Product(ref conditions) => {
                out.fill(1.0);
                for &Condition { column, test } in conditions {
                    for (out, &value) in out.iter_mut().zip(block.column(column)) {
                        *out = if test.holds(value) { *out } else { -*out };
                    }
                }
            }
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        let (scaled, conditions) = match self {
            Self::Scaled { column, .. } => (Some(*column), &[][..]),
            Self::Product(conditions) => (None, &conditions[..]),
        };
        scaled.into_iter().chain(conditions.iter().map(|condition| condition.column)).map(|column| column as usize)
    }

    /// For a feature that was read from a file: whether it is finite on any row of so many columns.
    pub fn fits(&self, columns: usize) -> bool {
        self.columns().all(|column| column < columns)
            && !matches!(self, Self::Scaled { reach, .. } if !reach.is_finite())
    }
}
