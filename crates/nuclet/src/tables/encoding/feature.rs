//! What models see of a row.

use nuclet_kernels::math;
use serde::{Deserialize, Serialize};

use super::Block;
use crate::terms::{Factor, Test};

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
    /// The product of centred factors, which is 0 where a cell is missing.
    Centred(Vec<Factor>),
}

impl Feature {
    /// A term as a plain ±1 product if all its factors are conditions, and otherwise centred.
    pub fn of_term(factors: &[Factor]) -> Self {
        let conditions = factors.iter().map(|factor| Some(Condition { column: factor.column, test: factor.test()? }));
        conditions.collect::<Option<_>>().map_or_else(|| Self::Centred(factors.to_vec()), Self::Product)
    }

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
            Self::Centred(ref factors) => {
                out.fill(1.0);
                for factor in factors {
                    factor.multiply(block.column(factor.column), out);
                }
            }
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        let columns = match self {
            Self::Scaled { column, .. } => vec![*column],
            Self::Product(conditions) => conditions.iter().map(|condition| condition.column).collect(),
            Self::Centred(factors) => factors.iter().map(|factor| factor.column).collect(),
        };
        columns.into_iter().map(|column| column as usize)
    }

    /// For a feature that was read from a file: whether it is finite on any row of so many columns.
    pub fn fits(&self, columns: usize) -> bool {
        self.columns().all(|column| column < columns)
            && match self {
                Self::Scaled { reach, .. } => reach.is_finite(),
                Self::Product(_) => true,
                Self::Centred(factors) => !factors.is_empty() && factors.iter().all(|factor| factor.is_bounded()),
            }
    }
}
