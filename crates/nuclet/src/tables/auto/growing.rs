//! Growing one regression tree on gradients, best leaf first, from histograms.

use std::ops::Range;

use super::bins::Bins;
use crate::tables::tree::{Node, Tree};

/// Added to a leaf's curvature, which shrinks the leaves of few or well-fitted rows.
const RIDGE: f32 = 1.0;
/// A split must lower the summed loss by half this.
const LEAST_GAIN: f32 = 1e-3;
/// Rows that one thread adds to a histogram.
const PIECE: usize = 16_384;

/// The sums of the slopes, the curvatures and the rows, padded to one vector.
type Sums = [f32; 4];

#[inline(always)]
fn plus(a: Sums, sign: f32, b: Sums) -> Sums {
    std::array::from_fn(|lane| a[lane] + sign * b[lane])
}

/// Sends the bins from `low` to `high` left, and the missing values too if `missing`.
#[derive(Clone, Copy, Default)]
pub(super) struct Rule {
    input: usize,
    low: u8,
    high: u8,
    missing: bool,
}

impl Rule {
    #[inline(always)]
    pub fn goes_left(self, row: &[u8]) -> bool {
        let bin = row[self.input];
        (self.low <= bin) & (bin <= self.high) | (bin == 0) & self.missing
    }
}

/// A row in training, with the first two derivatives of its loss.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub row: u32,
    pub slope: f32,
    pub curvature: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Growth {
    pub leaves: usize,
    pub fewest_rows: usize,
    /// The share of each leaf's Newton step that is taken.
    pub rate: f32,
}

struct Leaf {
    node: usize,
    samples: Range<usize>,
    histogram: Vec<Sums>,
    total: Sums,
    best: Option<(f32, Rule)>,
}

/// Returns the tree, and each node's rule over bins. `add(row, value)` hears what the tree adds to each sample.
pub(super) fn grow(
    bins: &Bins,
    mut samples: Vec<Sample>,
    growth: Growth,
    output: u32,
    mut add: impl FnMut(u32, f32),
) -> (Tree, Vec<Rule>) {
    let leaf = |node, samples, histogram: Vec<Sums>| {
        let total = histogram[..bins.inputs[0].end()].iter().fold([0.0; 4], |total, &bin| plus(total, 1.0, bin));
        Leaf { node, samples, best: best_split(bins, &histogram, total, growth.fewest_rows as f32), histogram, total }
    };
    let (mut nodes, mut rules) = (vec![Node::default()], vec![Rule::default()]);
    let mut leaves = vec![leaf(0, 0..samples.len(), histogram(bins, &samples))];
    let mut spare = samples.clone();
    while leaves.len() < growth.leaves {
        let splits = leaves.iter().enumerate().filter_map(|(index, leaf)| Some((index, leaf.best?)));
        let Some((index, (_, rule))) = splits.max_by(|a, b| a.1.0.total_cmp(&b.1.0)) else { break };
        let Leaf { node, samples: range, histogram: mut larger, .. } = leaves.swap_remove(index);
        let middle =
            range.start + partition(&mut samples[range.clone()], &mut spare, |row| rule.goes_left(bins.row(row)));

        let (input, left) = (&bins.inputs[rule.input], nodes.len());
        let value = usize::from(rule.high).checked_sub(1).map_or(f32::NEG_INFINITY, |edge| input.edges[edge]);
        let (is_equality, missing_goes_left) = (input.is_category, rule.missing);
        (nodes[node], rules[node]) =
            (Node { left: left as u32, input: input.place, value, is_equality, missing_goes_left }, rule);
        nodes.extend([Node::default(); 2]);
        rules.extend([Rule::default(); 2]);

        // Only the smaller child is counted; the larger is what remains of the parent.
        let mut children = [(left, range.start..middle), (left + 1, middle..range.end)];
        children.sort_by_key(|(_, range)| range.len());
        let [(small, small_range), (large, large_range)] = children;
        let smaller = histogram(bins, &samples[small_range.clone()]);
        larger.iter_mut().zip(&smaller).for_each(|(bin, &other)| *bin = plus(*bin, -1.0, other));
        leaves.extend([leaf(small, small_range, smaller), leaf(large, large_range, larger)]);
    }
    for Leaf { node, samples: range, total, .. } in leaves {
        nodes[node].value = -growth.rate * total[0] / (total[1].max(0.0) + RIDGE);
        samples[range].iter().for_each(|sample| add(sample.row, nodes[node].value));
    }
    (Tree { output, nodes }, rules)
}

/// Moves the samples that go left to the front, keeping their order, and counts them.
fn partition(samples: &mut [Sample], spare: &mut [Sample], goes_left: impl Fn(u32) -> bool) -> usize {
    let mut lefts = 0;
    for index in 0..samples.len() {
        // Writing to both sides spares a branch that cannot be predicted.
        let sample = samples[index];
        (samples[lefts], spare[index - lefts]) = (sample, sample);
        lefts += usize::from(goes_left(sample.row));
    }
    let rights = samples.len() - lefts;
    samples[lefts..].copy_from_slice(&spare[..rights]);
    lefts
}

fn histogram(bins: &Bins, samples: &[Sample]) -> Vec<Sums> {
    let offsets: Vec<u32> = bins.inputs.iter().map(|input| input.offset as u32).collect();
    let count = |samples: &[Sample]| {
        let mut histogram = vec![[0.0; 4]; bins.inputs.last().map_or(0, |input| input.end())];
        for sample in samples {
            let sums = [sample.slope, sample.curvature, 1.0, 0.0];
            for (&offset, &bin) in offsets.iter().zip(bins.row(sample.row)) {
                let bin = &mut histogram[offset as usize + usize::from(bin)];
                *bin = plus(*bin, 1.0, sums);
            }
        }
        histogram
    };
    if samples.len() <= PIECE {
        return count(samples);
    }
    let (first, second) = samples.split_at(samples.len() / 2);
    let (mut first, second) = rayon::join(|| histogram(bins, first), || histogram(bins, second));
    first.iter_mut().zip(second).for_each(|(bin, other)| *bin = plus(*bin, 1.0, other));
    first
}

fn best_split(bins: &Bins, histogram: &[Sums], total: Sums, fewest_rows: f32) -> Option<(f32, Rule)> {
    if total[2] < 2.0 * fewest_rows {
        return None;
    }
    let merit = |sums: Sums| sums[0] * sums[0] / (sums[1] + RIDGE);
    let (mut bar, mut best) = (merit(total) + LEAST_GAIN, None);
    for (index, input) in bins.inputs.iter().enumerate() {
        let own = &histogram[input.offset..input.end() - 1];
        let mut consider = |left: Sums, low: usize, high: usize, missing: bool| {
            let right = plus(total, -1.0, left);
            let merit = merit(left) + merit(right);
            if merit > bar && left[2].min(right[2]) >= fewest_rows {
                // Where no missing value was seen, one follows the crowd.
                let missing = if own[0][2] > 0.0 { missing } else { left[2] > right[2] };
                (bar, best) = (merit, Some(Rule { input: index, low: low as u8, high: high as u8, missing }));
            }
        };
        let mut left = [0.0; 4];
        for (bin, &sums) in own.iter().enumerate().skip(1) {
            left = if input.is_category { sums } else { plus(left, 1.0, sums) };
            let low = if input.is_category { bin } else { 1 };
            consider(left, low, bin, false);
            if own[0][2] > 0.0 {
                consider(plus(left, 1.0, own[0]), low, bin, true);
            }
        }
        consider(own[0], 1, 0, true);
    }
    best.map(|rule| (bar - merit(total), rule))
}
