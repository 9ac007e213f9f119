//! Labels that are one class, spelled in several ways.

use std::collections::HashMap;

use nuclet::Labels;
use nuclet::data::table::{Spellings, commonest_spellings};

/// Labels spelled as the model spells them: `1.0` is its `1`, `Cat.` its `cat`, and macOS's `é` everyone else's.
///
/// A label stays as it is if the model has several like it, or if the labels tell it from the model's, as `a` from `A`.
pub fn respelled(labels: &Labels, known: &[String]) -> Labels {
    let (spellings, commonest) = (Spellings::new(known), commonest(labels));
    let places: HashMap<&String, usize> = labels.names().iter().zip(0..).collect();
    let respell = |(place, label): (usize, &String)| {
        let found = spellings.find(label).map(|class| &known[class]);
        let is_alike = |name: &&String| places.get(name).is_none_or(|&other| commonest[other] == commonest[place]);
        found.filter(is_alike).unwrap_or(label).clone()
    };
    renamed(labels, &labels.names().iter().enumerate().map(respell).collect::<Vec<_>>())
}

/// For training: each class in its commonest spelling. `notes` learns what was merged, and what might have been.
pub(crate) fn merged(labels: &Labels, notes: &mut Vec<String>) -> Labels {
    let names: Vec<String> = commonest(labels).into_iter().map(|place| labels.names()[place].clone()).collect();
    let mut kept = HashMap::new();
    for (label, name) in labels.names().iter().zip(&names) {
        let bare = label.trim_matches(['0', '.']).to_lowercase();
        let looks_alike =
            |twin: &&String| label.parse::<f64>().map_or(bare.len() > 2, |value| twin.parse() == Ok(value));
        if label != name {
            notes.push(format!("'{label}' is taken as the class '{name}'; rename it if it is another."));
        } else if let Some(twin) = kept.insert(bare.clone(), label).filter(looks_alike) {
            notes.push(format!("'{twin}' and '{label}' are taken as two classes; spell them alike if they are one."));
        }
    }
    renamed(labels, &names)
}

fn commonest(labels: &Labels) -> Vec<usize> {
    commonest_spellings(&labels.names().iter().map(String::as_str).zip(labels.counts()).collect::<Vec<_>>())
}

/// With one of the `names` for each class.
fn renamed(labels: &Labels, names: &[String]) -> Labels {
    match names == labels.names() {
        true => labels.clone(),
        false => Labels::new(&labels.indices().iter().map(|&index| &names[index as usize]).collect::<Vec<_>>()),
    }
}
