//! What a model can say of itself.

use nuclet_kernels::math;
use serde::{Deserialize, Serialize};

use crate::Kind;
use crate::classic::NucleusExplanation;
use crate::options::Nuisance;
use crate::tables::TermsExplanation;

/// What training saw and chose. It holds no example, no path and no timing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub examples: usize,
    /// Examples of each class, in the order of the labels.
    pub class_counts: Vec<usize>,
    /// Absent when nothing could be held out.
    pub validation: Option<Validation>,
    /// The nuisances that training varied, or that the model ignores by construction.
    pub ignored: Vec<Nuisance>,
    /// Training's choices and findings, one sentence each.
    pub notes: Vec<String>,
}

/// A score on examples that the model had not seen when it was measured.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    pub examples: usize,
    /// Accuracy, or R² for a regressor.
    pub score: f64,
}

/// The result of [`Model::explain`](crate::Model::explain).
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    pub kind: Kind,
    pub labels: Vec<String>,
    pub threshold: f32,
    pub summary: Summary,
    #[serde(flatten)]
    pub terms: Option<TermsExplanation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nucleus: Option<NucleusExplanation>,
}

impl Validation {
    /// From a row of `width` scores for each example, and each example's true column.
    pub(crate) fn accuracy(scores: &[f32], width: usize, truth: &[u32]) -> Self {
        let right = scores.chunks_exact(width).zip(truth).filter(|&(row, &class)| math::argmax(row) == class as usize);
        Self { examples: truth.len(), score: right.count() as f64 / truth.len() as f64 }
    }
}
