//! Scores that are a weighted sum of features plus decision trees.

use nuclet_kernels::{math, vectorised};
use serde::{Deserialize, Serialize};

use super::encoding::Block;
use super::tree::Tree;
use crate::network::Floats;

/// One score for each output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sum {
    pub biases: Floats,
    /// Features by outputs.
    pub weights: Floats,
    pub trees: Vec<Tree>,
}

impl Sum {
    /// No trees, and zeros everywhere.
    pub fn new(features: usize, outputs: usize) -> Self {
        Self { biases: Floats::zeros(outputs), weights: Floats::zeros(features * outputs), trees: Vec::new() }
    }

    /// Rows by outputs. Each is added up in one order, whatever else is in the block.
    pub fn scores(&self, block: &Block) -> Vec<f32> {
        let (rows, outputs) = (block.rows, self.biases.len());
        let mut scores: Vec<f32> = self.biases.iter().flat_map(|&bias| std::iter::repeat_n(bias, rows)).collect();
        vectorised!(for (feature, weights) in block.features.chunks(rows).zip(self.weights.chunks(outputs)) {
            for (scores, &weight) in scores.chunks_mut(rows).zip(weights).filter(|(_, weight)| **weight != 0.0) {
                math::add_scaled(scores, weight, feature);
            }
        });
        let mut room = Vec::new();
        for tree in &self.trees {
            tree.add_to(&mut scores[tree.output as usize * rows..][..rows], block, &mut room);
        }
        let mut by_row = vec![0.0; scores.len()];
        nuclet_kernels::transpose(&scores, [outputs, rows], rows, &mut by_row, outputs);
        by_row
    }

    /// For a sum that was read from a file.
    pub fn fits(&self, columns: usize, features: usize, outputs: usize) -> bool {
        self.biases.len() == outputs
            && self.weights.len() == features * outputs
            && self.trees.iter().all(|tree| tree.fits(columns + features, outputs))
    }
}
