//! Training one kind of network under several seeds, and scoring it on several test sets.

use nuclet::data::Dataset;
use nuclet::metrics::ClassScores;
use nuclet::{Inputs, Model, Options, Progress, Result, Target, Workers};
use serde::{Deserialize, Serialize};

use crate::Setup;
use crate::digits::Digits;
use crate::ledger::{ENGINE, Ledger};

/// One trained network.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    /// What training said of the network's size.
    pub size: String,
    /// One for each test set.
    pub scores: Vec<Score>,
}

/// Areas and curves are macro averages, one class against the rest.
#[derive(Serialize, Deserialize)]
pub struct Score {
    pub accuracy: f64,
    pub auc: f64,
    pub average_precision: f64,
    pub roc: Vec<(f64, f64)>,
    pub precision_recall: Vec<(f64, f64)>,
}

pub struct Bench<'a> {
    training: &'a Digits,
    tests: &'a [Digits],
    pub seeds: u64,
    setup: &'a Setup,
    ledger: Ledger,
    progress: &'a dyn Progress,
}

impl<'a> Bench<'a> {
    pub fn new(
        training: &'a Digits,
        tests: &'a [Digits],
        seeds: u64,
        setup: &'a Setup,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        Ok(Self {
            training,
            tests,
            seeds,
            setup,
            ledger: Ledger::open(&setup.output, ENGINE, (training, tests))?,
            progress,
        })
    }

    /// One outcome for each seed.
    pub fn run(&self, name: &str, options: &Options) -> Result<Vec<Outcome>> {
        let one = |seed: u64| {
            let options = Options { seed, ..options.clone() };
            let progress = Named { name: format!("{name}, seed {seed}"), progress: self.progress };
            self.ledger.recall(&format!("{options:?}"), || {
                self.train(Options { threads: self.setup.threads, ..options }, &progress)
            })
        };
        (0..self.seeds).map(one).collect()
    }

    fn train(&self, options: Options, progress: &Named) -> Result<Outcome> {
        let target = Target::Classes(self.training.labels.clone());
        let model = Model::train(Dataset::new(Inputs::Pictures(&self.training.pictures), &target), &options, progress)?;
        let workers = Workers::new(options.threads);
        let score = |test: &Digits| {
            let (probabilities, _) = model.predict_readable(&test.pictures, &workers)?;
            let scores = ClassScores::new(model.labels(), &probabilities, &test.labels)?;
            let (roc, precision_recall) =
                scores.ranking.map(|ranking| (ranking.roc, ranking.precision_recall)).unwrap_or_default();
            let (auc, average_precision) =
                (scores.auc.unwrap_or(f64::NAN), scores.average_precision.unwrap_or(f64::NAN));
            Ok(Score { accuracy: scores.accuracy, auc, average_precision, roc, precision_recall })
        };
        let scores = self.tests.iter().map(score).collect::<Result<_>>()?;
        self.progress.warn(&format!("finished {}", progress.name));
        Ok(Outcome { size: model.summary().notes.last().cloned().unwrap_or_default(), scores })
    }
}

/// Progress whose phases say which run they belong to.
struct Named<'a> {
    name: String,
    progress: &'a dyn Progress,
}

impl Progress for Named<'_> {
    fn advance(&self, phase: &str, done: usize, total: usize) {
        self.progress.advance(&format!("{}: {phase}", self.name), done, total);
    }

    fn cancelled(&self) -> bool {
        self.progress.cancelled()
    }
}
