//! What is done to a framed picture's brightness before one of these networks sees it.
//!
//! A background adds a constant times each neuron's weight sum to its potential, which is most of why the paper's
//! networks fail on one. Every rule here is relative to the picture itself, so grey ink reads as white ink does.

use nuclet_kernels::{math, vectorised};
use serde::{Deserialize, Serialize};

use crate::options::Nuisance;
use crate::prepare::{Frames, standardise};
use crate::wiring::Bins;
use crate::{Error, Kind, Labels, Options, Result};

/// A picture is ink on paper when the skewness of its values is beyond this, and a set when nine in ten agree.
const INK_SKEWNESS: f32 = 0.5;
/// Brightness is kept when removing it costs the nearest-mean classifier this much accuracy.
const MOST_LOSS: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Contrast {
    /// From 0 to 1, as in the paper.
    Raw,
    /// Mean 0 and variance 1.
    Standardised,
    /// Standardised, negated if the ink is `dark`, made non-negative, and standardised again. What lies on the paper's
    /// side of the picture's mean is thereby flattened.
    Ink { dark: bool },
}

impl Contrast {
    /// What the options fix; `None` leaves the choice to the data.
    pub fn asked(options: &Options) -> Result<Option<Self>> {
        let (ignore, model) = (&options.ignore, options.model);
        if let Some(named) = ignore.named.iter().find(|named| !matches!(named, Nuisance::Lighting | Nuisance::Colour)) {
            return Err(Error::Options(format!(
                "the {model} model trains without synthetic nuisances and cannot ignore {named}: use the default model"
            )));
        }
        Ok(match ignore.names(Nuisance::Lighting) {
            _ if ignore.auto && model == Kind::Nucleus && !options.nucleus.classic => None,
            true => Some(Self::Standardised),
            false => Some(Self::Raw),
        })
    }

    /// The strongest rule that suits a `sample` of the training pictures and keeps their classes apart.
    pub fn choose(frames: &Frames, labels: &Labels, sample: &[usize]) -> Self {
        let load = |rule: Self| -> Vec<Vec<f32>> {
            let one = |&example: &usize| {
                let mut values = vec![0.0; frames.shape().size()];
                frames.load(example, &mut values);
                rule.apply(&mut values);
                values
            };
            sample.iter().map(one).collect()
        };
        let skewness = |values: Vec<f32>| values.iter().map(|value| value.powi(3)).sum::<f32>() / values.len() as f32;
        let skews: Vec<f32> = load(Self::Standardised).into_iter().map(skewness).collect();
        let mostly =
            |sign: f32| 10 * skews.iter().filter(|&skew| sign * skew > INK_SKEWNESS).count() >= 9 * skews.len();
        let inked = frames.shape().channels == 1 && (mostly(1.0) || mostly(-1.0));
        let rule = if inked { Self::Ink { dark: mostly(-1.0) } } else { Self::Standardised };
        let [raw, ruled] = [Self::Raw, rule].map(|rule| nearest_mean_accuracy(&load(rule), &labels.select(sample)));
        if raw > ruled + MOST_LOSS { Self::Raw } else { rule }
    }

    pub fn apply(self, values: &mut [f32]) {
        if self != Self::Raw {
            standardise(values);
        }
        if let Self::Ink { dark } = self {
            let sign = if dark { -1.0 } else { 1.0 };
            vectorised!(values.iter_mut().for_each(|value| *value = math::max(sign * *value, 0.0)));
            standardise(values);
        }
    }

    /// How the prepared values are binned for their relevance.
    pub fn bins(self) -> Bins {
        Bins::At(if self == Self::Standardised { 0.0 } else { 0.5 })
    }

    pub fn ignores(self) -> Vec<Nuisance> {
        if self == Self::Raw { Vec::new() } else { vec![Nuisance::Lighting] }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Raw => "",
            Self::Standardised => " and standardised",
            Self::Ink { dark: false } => " and standardised, keeping what is brighter than each picture's mean",
            Self::Ink { dark: true } => " and standardised, keeping what is darker than each picture's mean",
        }
    }
}

fn nearest_mean_accuracy(rows: &[Vec<f32>], labels: &Labels) -> f32 {
    let (counts, mut means) = (labels.counts(), std::collections::BTreeMap::new());
    for (row, &class) in rows.iter().zip(labels.indices()) {
        let mean = means.entry(class).or_insert_with(|| vec![0.0; row.len()]);
        math::add_scaled(mean, 1.0 / counts[class as usize] as f32, row);
    }
    let nearest = |row: &[f32]| {
        let distance = |mean: &[f32]| vectorised!(math::sum_pairs(mean, row, |a, b| (a - b) * (a - b)));
        means.iter().map(|(class, mean)| (distance(mean), class)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|pair| pair.1)
    };
    let right = rows.iter().zip(labels.indices()).filter(|&(row, class)| nearest(row) == Some(class)).count();
    right as f32 / rows.len() as f32
}
