//! A decision tree, as it is stored and as it predicts.

use nuclet_kernels::{math, vectorised};
use serde::{Deserialize, Serialize};

use super::encoding::Block;

/// Rows that are decided together.
const ROWS: usize = 64;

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

impl Node {
    #[inline(always)]
    fn goes_left(self, input: f32) -> bool {
        let low = if self.is_equality { self.value } else { f32::NEG_INFINITY };
        (input >= low) & (input <= self.value) | input.is_nan() & self.missing_goes_left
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

    /// Adds the tree's value in each row of a block to `scores`.
    ///
    /// Walking down mispredicts a branch at every level. It is several times faster to decide every node, from the leaves
    /// up, for a vector of rows at once.
    pub fn add_to(&self, scores: &mut [f32], block: &Block, room: &mut Vec<[f32; ROWS]>) {
        let (whole, rest) = scores.as_chunks_mut::<ROWS>();
        room.resize(self.nodes.len(), [0.0; ROWS]);
        room.iter_mut()
            .zip(&self.nodes)
            .filter(|_| !whole.is_empty())
            .for_each(|(values, node)| values.fill(node.value));
        let branches = || self.nodes.iter().enumerate().rev().filter(|(_, node)| node.left != 0);
        vectorised!(for (index, scores) in whole.iter_mut().enumerate() {
            for (at, node) in branches() {
                let inputs = &block.column(node.input).as_chunks::<ROWS>().0[index];
                let (own, children) = room.split_at_mut(node.left as usize);
                let (own, left, right) = (&mut own[at], &children[0], &children[1]);
                for row in 0..ROWS {
                    let (left, right) = (left[row], right[row]);
                    own[row] = if node.goes_left(inputs[row]) { left } else { right };
                }
            }
            math::add_scaled(scores, 1.0, &room[0]);
        });
        for (score, row) in rest.iter_mut().zip(whole.len() * ROWS..) {
            *score += self.descend(|_, node| node.goes_left(block.column(node.input)[row]));
        }
    }

    pub fn fits(&self, inputs: usize, outputs: usize) -> bool {
        let fits = |(at, node): (usize, &Node)| match node.left as usize {
            0 => node.value.is_finite(),
            left => at < left && left + 1 < self.nodes.len() && (node.input as usize) < inputs,
        };
        (self.output as usize) < outputs && !self.nodes.is_empty() && self.nodes.iter().enumerate().all(fits)
    }
}
