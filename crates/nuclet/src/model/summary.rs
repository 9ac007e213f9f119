//! What a model can say of itself.

use serde::{Deserialize, Serialize};

use crate::Kind;
use crate::classic::NucleusExplanation;
use crate::options::Nuisance;
use crate::tables::TermsExplanation;
use crate::validation::{ClassValidation, Validation};

/// What training saw and chose. It holds no example, no path and no timing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub examples: usize,
    /// Examples of each class, in the order of the labels.
    pub class_counts: Vec<usize>,
    /// Absent when nothing could be held out.
    pub validation: Option<Validation>,
    /// Each class's part in the validation, in the order of the labels.
    #[serde(default)]
    pub class_validation: Vec<ClassValidation>,
    /// The nuisances that training varied, or that the model ignores by construction.
    pub ignored: Vec<Nuisance>,
    /// Training's choices and findings, one sentence each.
    pub notes: Vec<String>,
}

/// The result of [`Model::explain`](crate::Model::explain).
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    pub kind: Kind,
    pub labels: Vec<String>,
    pub threshold: f32,
    pub summary: Summary,
    #[serde(flatten)]
    pub terms: Option<TermsExplanation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nucleus: Option<NucleusExplanation>,
}

impl Summary {
    /// The validation as sentences: the score with its interval, what guessing gives, and each class that is mostly missed.
    pub fn validation_sentences(&self, labels: &[String]) -> Vec<String> {
        /// Classes that are named, of those that are mostly missed.
        const NAMED: usize = 10;
        let Some(held) = self.validation else { return vec!["validation: none, since no example was held out".into()] };
        let (name, text): (_, fn(f64) -> String) = match labels {
            [] => ("R²", |score| format!("{score:.4}")),
            _ => ("accuracy", |share| format!("{:.2}%", 100.0 * share)),
        };
        let interval = held.interval.map(|ends| format!(" (95% interval {})", ends.map(text).join(" to ")));
        let mut sentences = vec![format!(
            "validation {name}: {} on {} examples{}",
            text(held.score),
            held.examples,
            interval.unwrap_or_default()
        )];
        if let (Some(balanced), Some(baseline)) = (held.balanced_accuracy, held.baseline) {
            sentences.push(format!(
                "balanced accuracy: {}; baseline, always naming the commonest class: {}",
                text(balanced),
                text(baseline)
            ));
        }
        let missed = labels.iter().zip(&self.class_validation).filter(|(_, class)| 2 * class.right < class.examples);
        let missed: Vec<String> =
            missed.map(|(label, class)| format!("'{label}' ({} of {} right)", class.right, class.examples)).collect();
        if !missed.is_empty() {
            let more = if missed.len() > NAMED { format!(" and {} more", missed.len() - NAMED) } else { String::new() };
            sentences.push(format!("mostly missed: {}{more}", missed[..missed.len().min(NAMED)].join(", ")));
        }
        sentences
    }
}
