//! Gradient-boosted trees, one for each output in each round.

use rayon::prelude::*;

use super::bins::Bins;
use super::growing::{self, Growth, Sample};
use super::member::{Judge, Learner, Member, Start, Steps};
use crate::Result;
use crate::data::Split;
use crate::run::Run;
use crate::tables::Training;
use crate::tables::sum::Sum;
use crate::tables::tree::Tree;

const ROUNDS_A_STEP: usize = 10;
/// A row is left out of a tree when its slope and curvature are below this share of the mean slope.
const TRIMMED: f32 = 0.1;
/// Cells times outputs times rounds. A table too large for many rounds takes fewer and bolder ones.
const MOST_WORK: usize = 15_000_000_000;

/// How the trees of a table are grown.
fn plan(rows: usize, inputs: usize, outputs: usize) -> (Steps, Growth) {
    let rounds = (MOST_WORK / (rows * inputs * outputs)).clamp(50, 1000);
    let steps = Steps {
        most: rounds / ROUNDS_A_STEP,
        patience: 3,
        unvalidated: rounds.min(100) / ROUNDS_A_STEP,
        is_costly: true,
    };
    let (leaves, least_rate) = if rows < 50_000 { (31, 0.1) } else { (63, 0.2) };
    (
        steps,
        Growth { leaves, fewest_rows: (rows / 400).clamp(3, 20), rate: (30.0 / rounds as f32).clamp(least_rate, 0.3) },
    )
}

pub(super) struct Boosting<'a> {
    bins: &'a Bins,
    judge: &'a Judge<'a>,
    growth: Growth,
    split: Split,
    /// For each output, what the trees add in each row of the table.
    scores: Vec<Vec<f32>>,
    validation_scores: Vec<f32>,
    trees: Vec<Tree>,
    run: Run<'a>,
}

impl<'a> Boosting<'a> {
    pub fn member(training: &'a Training, judge: &'a Judge, bins: &'a Bins) -> Result<Member<'a>> {
        let (rows, run) = (training.rows.len(), training.run);
        let (steps, growth) = plan(rows, bins.inputs.len(), judge.prior.len());
        // Trees vary much from one small sample to the next.
        let trust = (rows as f32 / 2000.0).clamp(0.3, 1.0);
        let start: Start = Box::new(move |split| Box::new(Self::new(bins, judge, growth, split, run)));
        Ok(Member::tune("boosted trees", start, steps, judge, run)?.trusted(trust))
    }

    fn new(bins: &'a Bins, judge: &'a Judge, growth: Growth, split: &Split, run: Run<'a>) -> Self {
        let rows = split.training.iter().chain(&split.validation).max().map_or(0, |last| last + 1);
        let scores = vec![vec![0.0; rows]; judge.prior.len()];
        Self {
            bins,
            judge,
            growth,
            split: split.clone(),
            scores,
            validation_scores: Vec::new(),
            trees: Vec::new(),
            run,
        }
    }

    /// Rows by outputs.
    fn scores_of(&self, rows: &[usize]) -> Vec<f32> {
        rows.iter().flat_map(|&row| self.scores.iter().map(move |scores| scores[row])).collect()
    }

    fn round(&mut self) {
        let mut slopes = self.scores_of(&self.split.training);
        self.judge.descend(&self.split.training, &mut slopes);
        let Self { bins, judge, growth, ref split, .. } = *self;
        let grow = |(output, scores): (usize, &mut Vec<f32>)| {
            let slopes = slopes[output..].iter().step_by(judge.prior.len());
            let sample = |(&row, &slope)| Sample { row: row as u32, slope, curvature: judge.goal.curvature(slope) };
            let mut samples: Vec<Sample> = split.training.iter().zip(slopes).map(sample).collect();
            // Rows that are already sure, as most are of most classes, would not move a split.
            let least = TRIMMED
                * (samples.iter().map(|sample| f64::from(sample.slope.abs())).sum::<f64>() / samples.len() as f64)
                    as f32;
            let trimmed: Vec<Sample> =
                samples.extract_if(.., |sample| sample.curvature.max(sample.slope.abs()) < least).collect();
            let (tree, rules) =
                growing::grow(bins, samples, growth, output as u32, |row, value| scores[row as usize] += value);
            for row in trimmed.iter().map(|sample| sample.row as usize).chain(split.validation.iter().copied()) {
                scores[row] += tree.descend(|node, _| rules[node].goes_left(bins.row(row as u32)));
            }
            tree
        };
        let trees: Vec<Tree> = self.scores.par_iter_mut().enumerate().map(grow).collect();
        self.trees.extend(trees);
    }
}

impl Learner for Boosting<'_> {
    fn advance(&mut self) -> Result<()> {
        for _ in 0..ROUNDS_A_STEP {
            if self.run.progress.cancelled() {
                return Err(crate::Error::Cancelled);
            }
            self.round();
        }
        self.validation_scores = self.scores_of(&self.split.validation);
        Ok(())
    }

    fn validation_scores(&self) -> &[f32] {
        &self.validation_scores
    }

    fn add_to(&self, sum: &mut Sum, steps: usize, weight: f32) {
        for mut tree in self.trees[..steps * ROUNDS_A_STEP * self.scores.len()].iter().cloned() {
            tree.nodes.iter_mut().filter(|node| node.left == 0).for_each(|leaf| leaf.value *= weight);
            match tree.nodes[..] {
                [leaf] => sum.biases[tree.output as usize] += leaf.value,
                _ => sum.trees.push(tree),
            }
        }
    }
}
