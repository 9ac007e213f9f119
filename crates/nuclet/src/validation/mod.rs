//! Honest validation: which pictures are held out, the score on held-out examples, and calibration.

mod calibration;
mod score;
mod sets;
mod twins;

pub use calibration::Calibration;
pub(crate) use score::Scored;
pub use score::{ClassValidation, Validation};
pub(crate) use sets::Sets;

use crate::Labels;
use crate::data::Split;
use crate::model::Job;
use crate::prepare::Frames;

/// The default holds out this share, but no more than [`ENOUGH`] examples.
const SHARE: f32 = 0.15;
const ENOUGH: f32 = 2000.0;
const NAMED_AT_MOST: usize = 5;

/// A split, with what the user should know about it.
pub(crate) struct HeldOut {
    pub split: Split,
    pub notes: Vec<String>,
}

/// Splits so that neither a named group nor a set of near-duplicates straddles the sides, and warns of duplicates
/// whose labels conflict.
pub(crate) fn hold_out(frames: &Frames, Job { pictures, labels, groups, options, run }: Job) -> HeldOut {
    let twins = twins::find(frames, labels.indices(), groups.map(Labels::indices), run);
    let share = options.validation.unwrap_or(SHARE.min(ENOUGH / labels.len() as f32));
    let split = Split::new(labels.indices(), &twins.groups, share, &mut run.stream("validation", 0));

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
    HeldOut { split, notes }
}
