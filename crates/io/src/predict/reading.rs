//! What a row of `predict` says of one input, which may have several cells.

use nuclet::model::Verdict;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    /// The cells' labels, joined.
    pub label: String,
    /// That every cell is right: the product of their confidences.
    pub confidence: f32,
    /// Whether every cell is sure.
    pub sure: bool,
    /// The second likeliest string, which differs in the most doubtful cell.
    pub runner_up: String,
    pub runner_up_confidence: f32,
}

impl Reading {
    /// Of one cell, whose classes are named by `labels`.
    pub fn of(labels: &[String], verdict: Verdict) -> Self {
        let Verdict { class, confidence, runner_up, runner_up_confidence, sure } = verdict;
        let [label, runner_up] = [class, runner_up].map(|class| labels[class].clone());
        Self { label, confidence, sure, runner_up, runner_up_confidence }
    }

    /// A character that the model did not choose.
    pub(super) fn certain(character: char) -> Self {
        let label = character.to_string();
        Self { runner_up: label.clone(), label, confidence: 1.0, sure: true, runner_up_confidence: 0.0 }
    }

    /// The parts, one after another.
    pub(super) fn joined(parts: &[Self]) -> Self {
        let doubt = |part: usize| parts[part].runner_up_confidence / parts[part].confidence;
        let doubtful = (0..parts.len()).max_by(|&a, &b| doubt(a).total_cmp(&doubt(b)));
        let mut whole = Self { confidence: 1.0, sure: true, runner_up_confidence: 1.0, ..Self::default() };
        for (index, part) in parts.iter().enumerate() {
            let (second, second_confidence) = match Some(index) == doubtful {
                true => (&part.runner_up, part.runner_up_confidence),
                false => (&part.label, part.confidence),
            };
            whole.label += &part.label;
            whole.confidence *= part.confidence;
            whole.sure &= part.sure;
            whole.runner_up += second;
            whole.runner_up_confidence *= second_confidence;
        }
        whole
    }
}

#[cfg(test)]
mod tests {
    use nuclet::Probabilities;

    use super::*;

    #[test]
    fn the_runner_up_changes_the_most_doubtful_cell() {
        let probabilities = Probabilities::new(2, vec![1.0, 0.0, 0.25, 0.75, 0.5, 0.25], 0.6);
        let cells = probabilities.verdicts().map(|verdict| Reading::of(&["a".into(), "b".into()], verdict));
        let reading = Reading::joined(&cells.chain([Reading::certain('_')]).collect::<Vec<_>>());
        assert_eq!((&*reading.label, reading.confidence, reading.sure), ("aba_", 0.375, false));
        assert_eq!((&*reading.runner_up, reading.runner_up_confidence), ("abb_", 0.1875));
    }
}
