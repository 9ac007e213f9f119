//! One member of the blend: a learner that grows in steps, stopped where its validation loss is least.

use rayon::prelude::*;

use crate::Result;
use crate::data::Split;
use crate::run::Run;
use crate::tables::goal::Goal;
use crate::tables::sum::Sum;

/// A step must lower the loss by this share of itself, and by a tenth of this share of the prior's loss.
const LEAST_GAIN: f64 = 1e-3;

/// A model in training. Its scores are what it adds to the prior's.
pub(super) trait Learner: Send {
    /// Fits the training rows more closely.
    fn advance(&mut self) -> Result<()>;

    /// Validation rows by outputs.
    fn validation_scores(&self) -> &[f32];

    /// Adds `weight` times the model as it was after so many `steps`.
    fn add_to(&self, sum: &mut Sum, steps: usize, weight: f32);
}

/// How long a kind of learner may grow.
#[derive(Clone, Copy)]
pub(super) struct Steps {
    pub most: usize,
    /// Steps without gain after which it stops.
    pub patience: usize,
    /// Steps that are taken when no rows can be held out.
    pub unvalidated: usize,
    /// Whether, on a large table, the validated learner is kept in place of training another.
    pub is_costly: bool,
}

/// Makes a learner for a split of the rows.
pub(super) type Start<'a> = Box<dyn Fn(&Split) -> Box<dyn Learner + 'a> + Sync + 'a>;

/// The rows that judge the members.
pub(super) struct Judge<'a> {
    pub folds: Vec<Split>,
    /// The validation rows of each fold in turn.
    pub rows: Vec<usize>,
    pub goal: &'a Goal<'a>,
    pub prior: Vec<f32>,
}

impl Judge<'_> {
    /// Turns what is added to the prior into the derivatives of the loss, and returns the loss.
    pub fn descend(&self, rows: &[usize], scores: &mut [f32]) -> f64 {
        let mut loss = 0.0;
        for (&row, scores) in rows.iter().zip(scores.chunks_mut(self.prior.len())) {
            scores.iter_mut().zip(&self.prior).for_each(|(score, prior)| *score += prior);
            loss += f64::from(self.goal.descend(row, scores));
        }
        loss
    }
}

pub(super) struct Member<'a> {
    pub name: &'static str,
    /// Its share of the blend, relative to the others', where the validation rows say little.
    pub trust: f32,
    start: Start<'a>,
    steps: usize,
    /// For the judge's rows, each from the learner that did not see it.
    pub scores: Vec<f32>,
    /// The learner of the only fold, where that saw nearly all rows.
    kept: Option<Box<dyn Learner + 'a>>,
}

impl<'a> Member<'a> {
    /// Grows a learner for each fold, in step. Call it within the workers' pool.
    pub fn tune(name: &'static str, start: Start<'a>, steps: Steps, judge: &Judge, run: Run) -> Result<Self> {
        let mut learners: Vec<_> = judge.folds.par_iter().map(&start).collect();
        let scores = vec![0.0; judge.rows.len() * judge.prior.len()];
        let prior_loss = judge.descend(&judge.rows, &mut scores.clone());
        let mut member = Self { name, trust: 1.0, start, steps: steps.unvalidated, scores, kept: None };
        let mut lowest = f64::INFINITY;
        for step in (1..=steps.most).take_while(|_| !judge.rows.is_empty()) {
            learners.par_iter_mut().try_for_each(|learner| learner.advance())?;
            // Early stopping rarely gets near the most, which would make the time left seem far too long.
            run.advance(name, step, steps.most.min(member.steps + steps.patience).max(step))?;
            let scores = learners.iter().map(|learner| learner.validation_scores()).collect::<Vec<_>>().concat();
            let loss = judge.descend(&judge.rows, &mut scores.clone());
            if step == 1 || loss < lowest - LEAST_GAIN * (lowest + 0.1 * prior_loss) {
                (lowest, member.steps, member.scores) = (loss, step, scores);
            } else if step >= member.steps + steps.patience {
                break;
            }
        }
        if let [fold] = &judge.folds[..]
            && steps.is_costly
            && fold.training.len() >= super::MANY_ROWS
        {
            member.kept = learners.pop();
        }
        Ok(member)
    }

    pub fn trusted(self, trust: f32) -> Self {
        Self { trust, ..self }
    }

    /// Trains on all `rows`, and adds `weight` times the result.
    pub fn add_to(self, sum: &mut Sum, weight: f32, rows: &[usize], run: Run) -> Result<()> {
        let learner = match self.kept {
            Some(learner) => learner,
            None => {
                let mut learner = (self.start)(&Split { training: rows.to_vec(), validation: Vec::new() });
                (1..=self.steps)
                    .try_for_each(|step| learner.advance().and_then(|()| run.advance("refitting", step, self.steps)))?;
                learner
            }
        };
        learner.add_to(sum, self.steps, weight);
        Ok(())
    }
}
