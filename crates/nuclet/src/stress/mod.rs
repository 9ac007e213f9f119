//! How a picture model's accuracy falls as its pictures get harder, and the range that it tolerates.

mod stressor;
mod trial;

use rand::seq::index;
use serde::{Deserialize, Serialize};
pub use stressor::{Stressor, shrunk};
pub use trial::Trial;

use crate::options::require;
use crate::run::Run;
use crate::{Error, Labels, Model, Picture, PictureSource, Progress, Result, Workers, metrics};

/// A level is tolerated while it keeps this share of the accuracy on unchanged pictures.
pub const TOLERANCE: f64 = 0.95;
const DEFAULT_EXAMPLES: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct StressOptions {
    /// Pictures to measure on at each level, drawn at random from the data
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = DEFAULT_EXAMPLES))]
    pub examples: usize,

    /// The same seed gives the same pictures and changes
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t))]
    pub seed: u64,
}

impl Default for StressOptions {
    fn default() -> Self {
        Self { examples: DEFAULT_EXAMPLES, seed: 0 }
    }
}

/// The result of [`stress`].
#[derive(Clone, Debug, Serialize)]
pub struct Stress {
    pub examples: usize,
    /// On those examples, unchanged.
    pub accuracy: f64,
    /// How many photographs gave the backgrounds; none means synthetic ones.
    pub photos: usize,
    pub curves: Vec<Curve>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Curve {
    pub trial: Trial,
    pub unit: &'static str,
    /// If so, the curve shows what training achieved, and is no evidence on changes that it never saw.
    pub trained_against: bool,
    /// The lowest and the highest level of the unbroken range, around no change, that is within [`TOLERANCE`].
    pub tolerated: [f64; 2],
    pub points: Vec<Point>,
}

/// Shares of the examples at one level.
#[derive(Clone, Debug, Serialize)]
pub struct Point {
    pub level: f64,
    pub accuracy: f64,
    pub sure: f64,
    pub sure_but_wrong: f64,
    /// The first example at this level.
    #[serde(skip)]
    pub example: Picture<'static>,
}

impl Curve {
    /// Such as `70% to 140%`.
    pub fn tolerated_text(&self) -> String {
        let [low, high] = self.tolerated.map(|level| self.trial.level_text(level));
        if low == high { format!("{low} only") } else { format!("{low} to {high}") }
    }
}

/// Runs every [`Trial`] at each of its levels. Backgrounds are cut from `photos` if there are any.
pub fn stress(
    model: &Model,
    (pictures, labels): (&dyn PictureSource, &Labels),
    photos: Option<&dyn PictureSource>,
    options: &StressOptions,
    workers: &Workers,
    progress: &dyn Progress,
) -> Result<Stress> {
    require(options.examples > 0, "examples must be at least 1")?;
    metrics::check_counts(pictures.len(), labels.len())?;
    let run = Run { seed: options.seed, workers, progress };
    let class_of = |name: &String| model.labels().iter().position(|label| label == name);
    let classes: Vec<Option<usize>> = labels.names().iter().map(class_of).collect();
    let unknown: Vec<&String> =
        labels.names().iter().zip(&classes).filter(|pair| pair.1.is_none()).map(|pair| pair.0).collect();
    let known: Vec<(usize, usize)> =
        labels.indices().iter().enumerate().filter_map(|(at, &name)| Some((at, classes[name as usize]?))).collect();
    if known.is_empty() {
        return Err(Error::Data(format!(
            "the model knows none of the classes {}",
            crate::data::table::listed(&unknown)
        )));
    } else if !unknown.is_empty() {
        progress.warn(&format!(
            "classes that the model does not know are left out: {}",
            crate::data::table::listed(&unknown)
        ));
    }

    let count = options.examples.min(known.len());
    let chosen: Vec<_> =
        index::sample(&mut run.stream("stress examples", 0), known.len(), count).iter().map(|at| known[at]).collect();
    let originals =
        workers.map(count, |at| Ok(shrunk(&model.rendering().apply(pictures.get(chosen[at].0)?), stressor::SIDE)));
    let originals: Vec<Picture> = originals.into_iter().collect::<Result<_>>()?;
    let stressor = Stressor::new(photos, run)?;

    let measure = |trial: Trial, level: f64| {
        // A picture's draws are the same at every level, so that a curve shows the level's effect alone.
        let change = |at: usize| stressor.apply(&originals[at], trial, level, &mut run.stream("stress", at as u64));
        let mut changed = workers.map(count, change);
        let (probabilities, _) = model.predict_readable(&changed, workers)?;
        let share = |counts: fn(bool, bool) -> bool| {
            let outcomes = probabilities.verdicts().zip(&chosen);
            outcomes.filter(|(verdict, (_, class))| counts(verdict.class == *class, verdict.sure)).count() as f64
                / count as f64
        };
        let (accuracy, sure, sure_but_wrong) =
            (share(|right, _| right), share(|_, sure| sure), share(|right, sure| sure && !right));
        Ok(Point { level, accuracy, sure, sure_but_wrong, example: changed.swap_remove(0) })
    };
    let accuracy = measure(Trial::Noise, 0.0)?.accuracy;
    let (mut curves, mut done) = (Vec::new(), 0);
    for trial in Trial::ALL {
        let mut points = Vec::new();
        for &level in trial.levels() {
            run.advance("stressing", done, Trial::ALL.iter().map(|trial| trial.levels().len()).sum())?;
            points.push(measure(trial, level)?);
            done += 1;
        }
        let accuracies: Vec<_> = points.iter().map(|point| (point.level, point.accuracy)).collect();
        let tolerated = tolerated(&accuracies, trial.neutral(), TOLERANCE * accuracy);
        curves.push(Curve { trial, unit: trial.unit(), trained_against: trial.is_known_to(model), tolerated, points });
    }
    Ok(Stress { examples: count, accuracy, photos: stressor.photos(), curves })
}

/// `points` are (level, accuracy), by rising level.
fn tolerated(points: &[(f64, f64)], neutral: f64, least: f64) -> [f64; 2] {
    let (below, above) = points.split_at(points.partition_point(|point| point.0 < neutral));
    let holds = |point: &&(f64, f64)| point.1 >= least;
    [below.iter().rev().take_while(holds).last(), above.iter().take_while(holds).last()]
        .map(|end| end.map_or(neutral, |end| end.0))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tolerated_range_ends_at_the_first_failure_on_each_side() {
        let points = [(0.4, 0.99), (0.5, 0.2), (0.7, 0.96), (1.0, 1.0), (1.5, 0.95), (2.0, 0.5), (3.0, 1.0)];
        assert_eq!(super::tolerated(&points, 1.0, 0.95), [0.7, 1.5]);
        assert_eq!(super::tolerated(&points, 1.0, 0.97), [1.0, 1.0]);
    }
}
