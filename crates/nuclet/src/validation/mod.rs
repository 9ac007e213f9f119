//! Honest validation: which pictures are held out, the score on held-out examples, and calibration.

mod alignment;
mod calibration;
mod moved;
mod score;
mod sets;
mod spectra;
mod twins;

pub use calibration::Calibration;
pub(crate) use score::Scored;
pub use score::{ClassValidation, Validation};
pub(crate) use sets::Sets;

use crate::data::Split;
use crate::model::Job;
use crate::prepare::Frames;
use crate::{Labels, Result};

/// The default holds out this share, but no more than [`ENOUGH`] examples.
const SHARE: f32 = 0.15;
const ENOUGH: f32 = 2000.0;
/// Up to this many pictures, moved copies are sought of all, and not only of those that may be held out.
const FEW: usize = 2000;
const NAMED_AT_MOST: usize = 5;

/// A split, with what the user should know about it.
pub(crate) struct HeldOut {
    pub split: Split,
    /// For each validation example, a number shared by its near-duplicates and by the rest of its named group.
    pub groups: Vec<u32>,
    pub notes: Vec<String>,
}

/// Splits so that neither a named group nor a set of near-duplicates straddles the sides, and warns of duplicates
/// whose labels conflict.
pub(crate) fn hold_out(frames: &Frames, Job { pictures, labels, groups, options, run }: Job) -> Result<HeldOut> {
    let mut twins = twins::find(frames, labels.indices(), groups.map(Labels::indices), run);
    let share = options.validation.unwrap_or(SHARE.min(ENOUGH / labels.len() as f32));
    let split_of = |groups: &[u32], spared: &[bool]| {
        Split::among(labels.indices(), groups, |picture| spared[picture], share, &mut run.stream("validation", 0))
    };
    let mut settled = vec![true; labels.len()];
    if share > 0.0 {
        let seeds = match labels.len() {
            count @ ..=FEW => (0..count).collect(),
            _ => split_of(&twins.sets.roots(), &settled).validation,
        };
        // Named groups say what belongs together. Two fonts stay apart, although their dashes are alike.
        let sizes = groups.map(|groups| (groups.indices(), groups.counts()));
        let is_alone =
            |&picture: &usize| sizes.as_ref().is_none_or(|(groups, sizes)| sizes[groups[picture] as usize] == 1);
        let search = moved::Search::new(frames, labels.indices(), (0..labels.len()).filter(is_alone).collect(), run);
        if search.is_needed(&seeds, &twins.sets.roots()) {
            let moved = search.join(&seeds, &mut twins.sets)?;
            (settled, twins.duplicates) = (moved.settled, twins.duplicates + moved.copies);
        }
    }
    let roots = twins.sets.roots();
    // A set of copies far larger than the share is a whole look of its class, which training cannot spare.
    let counts = labels.counts();
    let most = |picture: usize| 2 * (counts[labels.indices()[picture] as usize] as f32 * share).ceil() as usize;
    let spared = |picture: usize| settled[picture] && (groups.is_some() || twins.sets.size(picture) <= most(picture));
    let split = split_of(&roots, &(0..labels.len()).map(spared).collect::<Vec<_>>());

    let mut notes = Vec::new();
    for &[a, b] in twins.conflicts.iter().take(NAMED_AT_MOST) {
        let describe = |example| format!("{} ('{}')", pictures.name(example), labels.name_of(example));
        run.progress.warn(&format!("duplicate pictures have conflicting labels: {} and {}", describe(a), describe(b)));
    }
    if !twins.conflicts.is_empty() {
        notes.push(format!("Duplicates with conflicting labels: {}.", twins.conflicts.len()));
    }
    if share > 0.0 && twins.duplicates > 0 {
        notes
            .push(format!("Near-duplicates, kept on their twin's side of the validation split: {}.", twins.duplicates));
    }
    let held = labels.select(&split.validation).counts();
    let unseen: Vec<&str> = labels.names().iter().zip(held).filter(|pair| pair.1 == 0).map(|pair| &**pair.0).collect();
    if share > 0.0 && !unseen.is_empty() {
        let which = match unseen.len() {
            count if count == labels.names().len() => "any class".to_owned(),
            count if count > NAMED_AT_MOST => format!("{count} classes"),
            _ => format!("'{}'", unseen.join("', '")),
        };
        notes.push(format!("Could not validate {which}: too few distinct pictures or groups."));
    }
    let groups = split.validation.iter().map(|&picture| roots[picture]).collect();
    Ok(HeldOut { split, groups, notes })
}
