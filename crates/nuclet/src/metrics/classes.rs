//! A classifier's figures. Classes are matched by name, so the examples may lack some and add others.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::{Ranking, check_counts};
use crate::model::Verdict;
use crate::{Labels, Probabilities, Result};

/// Points on the curve of accuracy against coverage.
const COVERAGE_POINTS: usize = 50;

#[derive(Clone, Debug, Serialize)]
pub struct ClassScores {
    pub examples: usize,
    pub accuracy: f64,
    /// The mean recall of the classes that have examples.
    pub balanced_accuracy: f64,
    /// Macro one-against-rest, over the model's classes that have examples. It needs examples of two classes.
    pub auc: Option<f64>,
    pub average_precision: Option<f64>,
    /// The macro curves behind `auc` and `average_precision`.
    #[serde(skip)]
    pub ranking: Option<Ranking>,
    /// The share of the examples that the model is sure of.
    pub sure: f64,
    pub accuracy_when_sure: Option<f64>,
    /// The model's classes in its order, then the unknown ones.
    pub classes: Vec<ClassFigures>,
    /// Classes of the examples that the model does not know. Their examples count as misread.
    pub unknown_classes: Vec<String>,
    /// The confusion matrix's cells that are not zero, row by row.
    pub confusion: Vec<Confusion>,
    /// From the highest threshold to the lowest.
    pub coverage: Vec<Coverage>,
    /// The most confident first.
    pub misread: Vec<Misread>,
}

/// One class's figures. A ratio of nothing to nothing is 0.
#[derive(Clone, Debug, Serialize)]
pub struct ClassFigures {
    pub label: String,
    pub examples: usize,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub auc: Option<f64>,
    pub average_precision: Option<f64>,
    #[serde(skip)]
    pub ranking: Option<Ranking>,
}

/// How often one class was read as another. Classes are indices into [`ClassScores::classes`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Confusion {
    pub actual: usize,
    pub predicted: usize,
    pub count: usize,
}

/// What a threshold would keep: a share of the examples, and the accuracy on those.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Coverage {
    pub threshold: f32,
    pub coverage: f64,
    pub accuracy: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Misread {
    pub index: usize,
    /// The file's path, or the row's number.
    pub input: String,
    pub actual: String,
    pub predicted: String,
    pub confidence: f32,
    pub sure: bool,
}

impl ClassScores {
    /// `labels` names the columns of `probabilities`.
    pub fn new(labels: &[String], probabilities: &Probabilities, truth: &Labels) -> Result<Self> {
        check_counts(probabilities.len(), truth.len())?;
        let (names, actual) = match_by_name(labels, truth);
        let verdicts: Vec<Verdict> = probabilities.verdicts().collect();
        let right = |&example: &usize| verdicts[example].class == actual[example];
        let examples = actual.len();

        let mut cells = BTreeMap::new();
        for (&actual, verdict) in actual.iter().zip(&verdicts) {
            *cells.entry((actual, verdict.class)).or_insert(0) += 1;
        }
        let (mut present, mut chosen) = (vec![0; names.len()], vec![0; names.len()]);
        for (&(actual, predicted), count) in &cells {
            present[actual] += count;
            chosen[predicted] += count;
        }
        let figures = |(class, &label): (usize, &&str)| {
            let scores = (0..examples).map(|example| (probabilities.row(example)[class], actual[example] == class));
            let ranking =
                (class < labels.len() && present[class] > 0).then(|| Ranking::new(scores.collect())).flatten();
            let found = cells.get(&(class, class)).copied().unwrap_or(0);
            ClassFigures {
                label: label.to_owned(),
                examples: present[class],
                precision: ratio(found, chosen[class]),
                recall: ratio(found, present[class]),
                f1: ratio(2 * found, chosen[class] + present[class]),
                auc: ranking.as_ref().map(|ranking| ranking.auc),
                average_precision: ranking.as_ref().map(|ranking| ranking.average_precision),
                ranking,
            }
        };
        let classes: Vec<ClassFigures> = names.iter().enumerate().map(figures).collect();
        let ranking = Ranking::mean(&classes.iter().flat_map(|class| &class.ranking).collect::<Vec<_>>());

        let mut by_confidence: Vec<usize> = (0..examples).collect();
        by_confidence.sort_by(|&a, &b| verdicts[b].confidence.total_cmp(&verdicts[a].confidence));
        let misread = |index: usize| {
            let Verdict { class, confidence, sure, .. } = verdicts[index];
            let (actual, predicted) = (names[actual[index]].to_owned(), names[class].to_owned());
            Misread { index, input: index.to_string(), actual, predicted, confidence, sure }
        };
        let outcome =
            |at: &usize| (if probabilities.is_doubted(*at) { 0.0 } else { verdicts[*at].confidence }, right(at));
        let mut outcomes: Vec<(f32, bool)> = by_confidence.iter().map(outcome).collect();
        outcomes.sort_by_key(|outcome| outcome.0 == 0.0);
        let sure: Vec<usize> = (0..examples).filter(|&example| verdicts[example].sure).collect();
        Ok(Self {
            examples,
            accuracy: ratio((0..examples).filter(right).count(), examples),
            balanced_accuracy: classes.iter().map(|class| class.recall).sum::<f64>()
                / present.iter().filter(|&&count| count > 0).count() as f64,
            auc: ranking.as_ref().map(|ranking| ranking.auc),
            average_precision: ranking.as_ref().map(|ranking| ranking.average_precision),
            ranking,
            sure: ratio(sure.len(), examples),
            accuracy_when_sure: (!sure.is_empty())
                .then(|| ratio(sure.iter().copied().filter(right).count(), sure.len())),
            classes,
            unknown_classes: names[labels.len()..].iter().map(|&name| name.to_owned()).collect(),
            confusion: cells
                .into_iter()
                .map(|((actual, predicted), count)| Confusion { actual, predicted, count })
                .collect(),
            coverage: coverage(&outcomes),
            misread: by_confidence.into_iter().filter(|example| !right(example)).map(misread).collect(),
        })
    }
}

/// The model's names followed by the unknown ones, and each example's index into them.
fn match_by_name<'a>(labels: &'a [String], truth: &'a Labels) -> (Vec<&'a str>, Vec<usize>) {
    let mut names: Vec<&str> = labels.iter().map(String::as_str).collect();
    let mut index: HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
    let class_of = |example| {
        let name = truth.name_of(example);
        *index.entry(name).or_insert_with(|| {
            names.push(name);
            names.len() - 1
        })
    };
    let actual = (0..truth.len()).map(class_of).collect();
    (names, actual)
}

/// `outcomes` holds each confidence, falling, and whether its prediction was right.
fn coverage(outcomes: &[(f32, bool)]) -> Vec<Coverage> {
    let (mut kept, mut right, mut points) = (0, 0, Vec::new());
    let step = |kept: usize| kept * COVERAGE_POINTS / outcomes.len();
    for tied in outcomes.chunk_by(|a, b| a.0 == b.0) {
        kept += tied.len();
        right += tied.iter().filter(|outcome| outcome.1).count();
        if step(kept) > step(kept - tied.len()) {
            let (coverage, accuracy) = (ratio(kept, outcomes.len()), ratio(right, kept));
            points.push(Coverage { threshold: tied[0].0, coverage, accuracy });
        }
    }
    points
}

fn ratio(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_are_matched_by_name_and_unknown_ones_are_misread() {
        let labels = ["a", "b", "c"].map(String::from);
        let rows = [[0.1, 0.9, 0.0], [0.1, 0.3, 0.6], [0.0, 0.2, 0.8], [0.95, 0.05, 0.0]];
        let probabilities = Probabilities::new(3, rows.concat(), 0.75);
        let scores = ClassScores::new(&labels, &probabilities, &Labels::new(&["b", "b", "c", "A"])).unwrap();
        assert_eq!((scores.accuracy, scores.balanced_accuracy, scores.auc), (0.5, 0.5, Some(1.0)));
        assert_eq!((scores.sure, scores.accuracy_when_sure), (0.75, Some(2.0 / 3.0)));
        assert_eq!(scores.unknown_classes, ["A"]);
        assert_eq!(scores.misread.iter().map(|one| (one.index, one.sure)).collect::<Vec<_>>(), [(3, true), (1, false)]);
        assert_eq!((scores.classes[2].precision, scores.classes[2].recall, scores.classes[0].auc), (0.5, 1.0, None));
        assert_eq!(scores.confusion.last(), Some(&Confusion { actual: 3, predicted: 0, count: 1 }));
        assert_eq!(scores.coverage[2], Coverage { threshold: 0.8, coverage: 0.75, accuracy: 2.0 / 3.0 });
    }
}
