//! Deciding whether differently framed pictures may get a second look.

use nuclet_kernels::math;

use super::scene::SceneSight;
use super::{Looks, RobustModel, SceneViews};
use crate::model::Job;
use crate::{Result, Workers};

const SAMPLE: usize = 300;

/// The share of the frame that a training object spans, unless bringing every object to that size and to the centre
/// loses the training pictures' own labels: size or position may be what the classes mean.
pub(super) fn usual_span(job: Job, model: &RobustModel, sight: &SceneSight, views: SceneViews) -> Result<Option<f32>> {
    let count = SAMPLE.min(job.labels.len());
    let mut sample: Vec<usize> = (0..job.labels.len()).collect();
    rand::seq::SliceRandom::shuffle(&mut sample[..], &mut job.run.stream("second look", 0));
    let span = |&example: &usize| {
        let (radii, frame) = (views.subject(example).extent().1, sight.framing.frame);
        (2.0 * radii[0] / frame.width as f32).max(2.0 * radii[1] / frame.height as f32)
    };
    let mut spans: Vec<f32> = sample[..count].iter().map(span).collect();
    let usual = *spans.select_nth_unstable_by(count / 2, f32::total_cmp).1;

    let loses = |place: usize| {
        let mut looks = Looks::default();
        sight.look_twice(&job.pictures.get(sample[place])?, usual, &mut looks);
        let (scores, classes) = (model.candidates(&looks, &Workers::serial()), job.labels.names().len());
        let [second, first] = [0, 1].map(|look| math::argmax(&scores[look * (classes + 1)..][..classes]));
        let truth = job.labels.indices()[sample[place]] as usize;
        Ok((first == truth && second != truth).then_some(truth))
    };
    let lost: Vec<usize> =
        job.run.workers.map(count, loses).into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    // One class that loses most of its pictures is a meaning lost; scattered losses are the cost of any change.
    let sampled = job.labels.select(&sample[..count]).counts();
    let erased = |&class: &usize| {
        let losses = lost.iter().filter(|&&other| other == class).count();
        2 * losses >= sampled[class] && (losses >= 3 || losses == job.labels.counts()[class])
    };
    Ok((10 * lost.len() <= count && !lost.iter().any(erased)).then_some(usual))
}
