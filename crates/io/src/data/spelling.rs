//! Labels that are a model's classes, spelled in another way.

use std::collections::HashMap;

use nuclet::Labels;
use nuclet::data::table::cell;
use unicode_normalization::UnicodeNormalization;

/// Labels spelled as the model spells them: `1.0` is its `1`, `TRUE` its `true`, and macOS's `é` everyone else's.
///
/// A label stays as it is if the model has several like it, or if it is a code such as `007`.
pub(crate) fn respelled(labels: &Labels, known: &[String]) -> Labels {
    let is_code = |label: &str| matches!(label.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let meaning = |label: &str| match cell::number(label) {
        Some(value) if value.is_finite() && !is_code(label) => value.to_string(),
        _ => label.nfc().collect(),
    };
    let mut meant: HashMap<String, Option<&String>> = HashMap::new();
    for name in known {
        meant.entry(meaning(name)).and_modify(|several| *several = None).or_insert(Some(name));
    }
    let names: Vec<&String> =
        labels.names().iter().map(|label| meant.get(&meaning(label)).copied().flatten().unwrap_or(label)).collect();
    Labels::new(&labels.indices().iter().map(|&index| names[index as usize]).collect::<Vec<_>>())
}
