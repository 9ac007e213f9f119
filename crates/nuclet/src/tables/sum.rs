//! Scores that are a weighted sum of features plus decision trees, and the links from scores to predictions.

use nuclet_kernels::{math, vectorised};
use serde::{Deserialize, Serialize};

use super::encoding::Block;
use crate::network::Floats;

/// A saturated output is exactly -1, and a row of those must still have a sum to divide by.
pub(crate) const LEAST_BIPOLAR_CHANCE: f32 = 1e-7;

/// One score for each output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sum {
    pub biases: Floats,
    /// Features by outputs.
    pub weights: Floats,
    pub trees: Vec<Tree>,
}

/// Adds one leaf's value to the score of `output`. The first node is the root.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tree {
    pub output: u32,
    pub nodes: Vec<Node>,
}

/// Stored as a tuple, since field names would be most of the file.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(from = "StoredNode", into = "StoredNode")]
pub(crate) struct Node {
    /// The left child, which the right one follows; 0 in a leaf.
    pub left: u32,
    /// A column of the schema or, past those, a feature.
    pub input: u32,
    /// What the input is compared with, or a leaf's value.
    pub value: f32,
    /// Whether an input goes left when it equals `value`, and not when it is at most that.
    pub is_equality: bool,
    pub missing_goes_left: bool,
}

type StoredNode = (u32, u32, f32, bool, bool);

impl From<StoredNode> for Node {
    fn from((left, input, value, is_equality, missing_goes_left): StoredNode) -> Self {
        Self { left, input, value, is_equality, missing_goes_left }
    }
}

impl From<Node> for StoredNode {
    fn from(node: Node) -> Self {
        (node.left, node.input, node.value, node.is_equality, node.missing_goes_left)
    }
}

impl Tree {
    /// The value of the leaf that a row reaches, where `goes_left(index, node)` steers it.
    #[inline(always)]
    pub fn descend(&self, goes_left: impl Fn(usize, &Node) -> bool) -> f32 {
        let mut at = 0;
        while self.nodes[at].left != 0 {
            at = self.nodes[at].left as usize + usize::from(!goes_left(at, &self.nodes[at]));
        }
        self.nodes[at].value
    }

    fn fits(&self, inputs: usize, outputs: usize) -> bool {
        let fits = |(at, node): (usize, &Node)| match node.left as usize {
            0 => node.value.is_finite(),
            left => at < left && left + 1 < self.nodes.len() && (node.input as usize) < inputs,
        };
        (self.output as usize) < outputs && !self.nodes.is_empty() && self.nodes.iter().enumerate().all(fits)
    }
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
        vectorised!(for (feature, weights) in block.features().chunks(rows).zip(self.weights.chunks(outputs)) {
            for (scores, &weight) in scores.chunks_mut(rows).zip(weights).filter(|(_, weight)| **weight != 0.0) {
                math::add_scaled(scores, weight, feature);
            }
        });
        for tree in &self.trees {
            for (row, score) in scores[tree.output as usize * rows..][..rows].iter_mut().enumerate() {
                *score += tree.descend(|_, node| {
                    let input = block.values[node.input as usize * rows + row];
                    (input == node.value)
                        | (input < node.value) & !node.is_equality
                        | input.is_nan() & node.missing_goes_left
                });
            }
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

/// From a row's scores to its prediction.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Link {
    /// One score s gives the value `mean + scale * s`.
    Value { mean: f64, scale: f64 },
    /// A score for each of three or more classes.
    Softmax,
    /// Each score s gives `flip + (1 - 2 flip) logistic(s)`. One such is the probability of the second of two classes;
    /// more are one for each class, and are divided by their sum.
    Logistic { flips: Vec<f32> },
    /// As `Logistic`, where each score s between -1 and 1 gives (1 + s) / 2.
    Bipolar,
    /// The scores are the probabilities.
    Identity,
}

impl Link {
    /// The scores that a row needs for so many classes, of which a regressor has none; `None` if the link cannot serve.
    pub fn scores(&self, classes: usize) -> Option<usize> {
        let alone = if classes == 2 { 1 } else { classes };
        let scores = match self {
            Self::Value { mean, scale } => usize::from(classes == 0 && mean.is_finite() && scale.is_finite()),
            Self::Softmax | Self::Identity => classes,
            Self::Logistic { flips }
                if flips.len() != alone || !flips.iter().all(|flip| (0.0..=0.5).contains(flip)) =>
            {
                0
            }
            Self::Logistic { .. } | Self::Bipolar => alone,
        };
        (scores > 0).then_some(scores)
    }

    /// `scores` holds `rows` rows.
    pub fn apply(&self, mut scores: Vec<f32>, rows: usize) -> Vec<f64> {
        let width = scores.len() / rows;
        match self {
            Self::Value { mean, scale } => {
                return scores.iter().map(|&score| mean + scale * f64::from(score)).collect();
            }
            Self::Identity => {}
            Self::Softmax => scores.chunks_mut(width).for_each(math::softmax),
            Self::Logistic { flips } => {
                scores = shares(scores, width, |score, output| {
                    flips[output] + (1.0 - 2.0 * flips[output]) * math::logistic(score)
                });
            }
            Self::Bipolar => scores = shares(scores, width, |score, _| (0.5 + 0.5 * score).max(LEAST_BIPOLAR_CHANCE)),
        }
        scores.into_iter().map(f64::from).collect()
    }
}

/// Probabilities from each output's own `chance(score, output)`.
fn shares(mut scores: Vec<f32>, mut width: usize, chance: impl Fn(f32, usize) -> f32) -> Vec<f32> {
    let outputs = width;
    if outputs == 1 {
        (scores, width) = (scores.iter().flat_map(|&score| [-score, score]).collect(), 2);
    }
    for row in scores.chunks_mut(width) {
        row.iter_mut().enumerate().for_each(|(class, score)| *score = chance(*score, class % outputs));
        let total = math::sum(row);
        row.iter_mut().for_each(|chance| *chance /= total);
    }
    scores
}
