//! The default picture model: product units before a nucleus, trained while all that is irrelevant is resampled.
//!
//! A picture becomes one or more candidates, and each candidate one view for each exact symmetry. The views' scores are
//! averaged, and the candidates' probabilities mixed. The network has one output more than there are classes, for
//! "none of them"; its probability is shared evenly among the classes, which lowers the confidence.

mod collisions;
pub(crate) mod finder;
mod further;
mod networks;
pub(crate) mod object;
mod object_training;
mod probe;
pub(crate) mod scene;
mod scene_training;
mod second_look;
pub(crate) mod symmetry;
mod training;
mod treatment;

pub(crate) use further::train_further;
pub use networks::{Design, local_network};
use nuclet_kernels::{math, vectorised};
use object::ObjectSight;
use scene::SceneSight;
pub use scene_training::SceneViews;
use serde::{Deserialize, Serialize};
pub(crate) use symmetry::Symmetry;
pub use treatment::BUSY;

use crate::model::{Fitted, Inspection, Job, Reader};
use crate::network::Network;
use crate::options::Nuisance;
use crate::{Error, Picture, Result, Workers};
pub use training::{sample, schedule};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RobustModel {
    pub(crate) sight: Sight,
    pub(crate) network: Network,
    /// Scores are divided by it before the softmax.
    pub(crate) temperature: f32,
    memory: further::Memory,
    #[serde(default)]
    knows_blank: bool,
}

/// How a picture becomes the network's inputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Sight {
    Scene(SceneSight),
    Object(ObjectSight),
}

/// The network's inputs for some pictures.
#[derive(Default)]
struct Looks {
    inputs: Vec<f32>,
    /// For each candidate, its share in its picture's result.
    shares: Vec<f32>,
}

pub(crate) fn fit(job: Job) -> Result<Fitted<RobustModel>> {
    let ignore = &job.options.ignore;
    if ignore.names_pose() && !ignore.auto && !ignore.names(Nuisance::Background) {
        object_training::fit(job)
    } else {
        scene_training::fit(job)
    }
}

impl Sight {
    fn look(&self, picture: &Picture, looks: &mut Looks) {
        match self {
            Self::Scene(sight) => sight.look(picture, looks),
            Self::Object(sight) => sight.look(picture, looks),
        }
    }

    pub(crate) fn symmetry(&self) -> Symmetry {
        match self {
            Self::Scene(sight) => sight.symmetry,
            Self::Object(sight) => sight.symmetry,
        }
    }
}

impl RobustModel {
    /// A row for each picture: a score for each class, and one for none of them.
    fn scores(&self, pictures: &mut dyn Iterator<Item = Picture>, workers: &Workers) -> Vec<f32> {
        let (mut looks, mut ends) = (Looks::default(), vec![0]);
        for picture in pictures {
            self.sight.look(&picture, &mut looks);
            ends.push(looks.shares.len());
        }
        let (width, mut candidates) = (self.network.output().size(), self.candidates(&looks, workers));
        let mut scores = vec![0.0; (ends.len() - 1) * width];
        for (row, ends) in scores.chunks_exact_mut(width).zip(ends.windows(2)) {
            mix(&mut candidates[ends[0] * width..ends[1] * width], &looks.shares[ends[0]..ends[1]], row);
            if self.sight.symmetry().turns {
                row[width - 1] -= symmetry::HEADROOM;
            }
        }
        scores
    }

    /// A row of scores for each candidate.
    fn candidates(&self, looks: &Looks, workers: &Workers) -> Vec<f32> {
        /// Fewer views take less time than waking a thread.
        const SHARED: usize = 6;
        let (size, symmetry) = (self.network.input().size(), self.sight.symmetry());
        let views = looks.inputs.len() / size;
        let parts: Vec<&[f32]> = looks.inputs.chunks(views.div_ceil(workers.threads()).max(SHARED) * size).collect();
        let mut scores = workers.map(parts.len(), |part| self.network.run(parts[part])).concat();
        if symmetry.views() == 1 {
            return scores;
        }
        scores
            .chunks_exact_mut(symmetry.views() * self.network.output().size())
            .flat_map(|rows| symmetry.combine(rows))
            .collect()
    }
}

/// Sets `mixture`, which starts as zeros, to the logarithm of the mean of the candidates' probabilities. A candidate
/// that shows nothing known adds only to "none".
fn mix(candidates: &mut [f32], shares: &[f32], mixture: &mut [f32]) {
    if shares.len() == 1 {
        return mixture.copy_from_slice(candidates);
    }
    for (row, &share) in candidates.chunks_exact_mut(mixture.len()).zip(shares) {
        math::softmax(row);
        math::add_scaled(mixture, share, row);
    }
    mixture.iter_mut().for_each(|probability| *probability = probability.ln());
}

/// From rows of `width` scores to rows of one probability fewer.
fn probabilities(mut scores: Vec<f32>, width: usize, temperature: f32) -> Vec<f32> {
    let mut probabilities = Vec::with_capacity(scores.len());
    vectorised!(for row in scores.chunks_exact_mut(width) {
        row.iter_mut().for_each(|score| *score /= temperature);
        // Without "none", so that the classes keep their order however foreign the picture is.
        let (classes, none) = row.split_at_mut(width - 1);
        let best = math::argmax(classes);
        let lead = classes[best] - none[0];
        math::softmax(classes);
        let known = math::max(classes[best].recip() / (classes[best].recip() + math::exp(-lead)), LEAST_KNOWN);
        probabilities.extend(classes.iter().map(|share| known * share + (1.0 - known) / (width - 1) as f32));
    });
    probabilities
}

/// The least weight of the classes' own probabilities, so that rounding cannot erase the best guess.
pub(crate) const LEAST_KNOWN: f32 = 1e-3;

impl Reader for RobustModel {
    fn read(&self, pictures: &mut dyn Iterator<Item = Picture>, workers: &Workers) -> Vec<f32> {
        probabilities(self.scores(pictures, workers), self.network.output().size(), self.temperature)
    }

    fn inspect(&self, picture: &Picture) -> Inspection {
        let class = math::argmax(&self.read(&mut std::iter::once(picture.view()), &Workers::serial()));
        match &self.sight {
            Sight::Scene(sight) => sight.inspect(picture, &self.network, class),
            Sight::Object(sight) => sight.inspect(picture, &self.network, class),
        }
    }

    fn knows_blank(&self) -> bool {
        self.knows_blank
    }

    fn check(&self, classes: usize) -> Result<()> {
        let inputs = match &self.sight {
            Sight::Scene(sight) => sight.check()?,
            Sight::Object(sight) => sight.check()?,
        };
        if !(0.01..=100.0).contains(&self.temperature) {
            return Err(Error::Data("its temperature is out of range".into()));
        }
        self.network.check(inputs, classes + 1)?;
        self.memory.check(&self.network)
    }
}
