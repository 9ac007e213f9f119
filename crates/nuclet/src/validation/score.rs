//! A score on held-out examples, with what is needed to judge it: its interval, and what guessing would give.

use std::collections::HashMap;

use nuclet_kernels::math;
use serde::{Deserialize, Serialize};

/// The normal quantile of a 95% interval.
const NORMAL: f64 = 1.96;

/// A score on examples that the model had not seen when it was measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Validation {
    pub examples: usize,
    /// Accuracy, or R² for a regressor.
    pub score: f64,
    /// The score's 95% interval. Examples of one group, such as near-duplicates, count as less than so many.
    pub interval: Option<[f64; 2]>,
    /// For classes: the mean of their accuracies.
    pub balanced_accuracy: Option<f64>,
    /// For classes: the accuracy of always naming the commonest.
    pub baseline: Option<f64>,
}

/// How one class did in validation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClassValidation {
    pub examples: usize,
    pub right: usize,
}

/// A validation, with each class's part in it.
#[derive(Clone, Debug)]
pub(crate) struct Scored {
    pub validation: Validation,
    pub classes: Vec<ClassValidation>,
}

impl Scored {
    /// From a row of `width` scores for each held-out example, and each one's true column and its group.
    pub fn classes(scores: &[f32], width: usize, truth: &[u32], groups: &[u32]) -> Self {
        let is_right = |(row, &class): (&[f32], &u32)| math::argmax(row) == class as usize;
        let rights: Vec<bool> = scores.chunks_exact(width).zip(truth).map(is_right).collect();
        let mut classes = vec![ClassValidation::default(); width];
        for (&class, &right) in truth.iter().zip(&rights) {
            classes[class as usize].examples += 1;
            classes[class as usize].right += usize::from(right);
        }
        let (count, present) = (truth.len() as f64, || classes.iter().filter(|class| class.examples > 0));
        let score = present().map(|class| class.right).sum::<usize>() as f64 / count;
        let recalls = present().map(|class| class.right as f64 / class.examples as f64);

        // Groups are worth between one example each and all their own, as their spread shows.
        let (variance, freedom) = spread(rights.iter().map(|&right| (f64::from(right) - score) / count), groups);
        let fewest = count * count / by_group(std::iter::repeat(1.0), groups).map(|size| size * size).sum::<f64>();
        let shown = score * (1.0 - score) / variance * (NORMAL / student(freedom)).powi(2);
        let validation = Validation {
            examples: truth.len(),
            score,
            interval: Some(wilson(score, if shown.is_finite() { shown.min(count).max(fewest) } else { fewest })),
            balanced_accuracy: Some(recalls.sum::<f64>() / present().count() as f64),
            baseline: present().map(|class| class.examples).max().map(|most| most as f64 / count),
        };
        Self { validation, classes }
    }

    /// From each held-out example's prediction, its true value and its group.
    pub fn values(predicted: &[f64], truth: &[f64], groups: &[u32]) -> Self {
        // In units of the largest, so that no square overflows.
        let unit = truth.iter().fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most));
        let mean = truth.iter().map(|value| value / unit).sum::<f64>() / truth.len() as f64;
        let squares =
            || predicted.iter().zip(truth).map(|(a, b)| [(a / unit - b / unit).powi(2), (b / unit - mean).powi(2)]);
        let [error, total] = [0, 1].map(|part| squares().map(|squares| squares[part]).sum::<f64>());
        // The share that is left unexplained is a ratio, whose logarithm is nearly normal. The jackknife gives its variance.
        let [errors, totals] = [0, 1].map(|part| by_group(squares().map(move |squares| squares[part]), groups));
        let without: Vec<f64> = errors.zip(totals).map(|(own, all)| ((error - own) / (total - all)).ln()).collect();
        let count = without.len() as f64;
        let centre = without.iter().sum::<f64>() / count;
        let variance = without.iter().map(|one| (one - centre).powi(2)).sum::<f64>() * (count - 1.0) / count;
        let reach = (student(count - 1.0) * variance.sqrt()).exp();
        let ends = [reach, reach.recip()].map(|factor| 1.0 - factor * error / total);
        let validation = Validation {
            examples: truth.len(),
            score: if total > 0.0 { 1.0 - error / total } else { 0.0 },
            interval: Some(ends).filter(|ends| ends.iter().all(|end| end.is_finite())),
            ..Validation::default()
        };
        Self { validation, classes: Vec::new() }
    }

    /// For scores from several folds, where this `share` of the rows that trained each fold's model were scored too.
    ///
    /// Two rows that happen to agree then each make the other look right, which up to doubles the variance.
    pub fn cross_validated(mut self, share: f64) -> Self {
        let Validation { score, interval, baseline, .. } = &mut self.validation;
        let least = if baseline.is_some() { 0.0 } else { f64::MIN };
        *interval =
            interval.map(|ends| ends.map(|end| (*score + (1.0 + share).sqrt() * (end - *score)).clamp(least, 1.0)));
        self
    }
}

/// Each group's sum, in the order of the groups' first examples.
fn by_group(parts: impl Iterator<Item = f64>, groups: &[u32]) -> impl Iterator<Item = f64> {
    let (mut places, mut sums) = (HashMap::new(), Vec::new());
    for (part, group) in parts.zip(groups) {
        let place = *places.entry(group).or_insert(sums.len());
        sums.resize(places.len(), 0.0);
        sums[place] += part;
    }
    sums.into_iter()
}

/// The variance of a sum of centred `parts` that are independent between groups, and its degrees of freedom.
fn spread(parts: impl Iterator<Item = f64>, groups: &[u32]) -> (f64, f64) {
    let (squares, count) =
        by_group(parts, groups).fold((0.0, 0.0), |(squares, count), sum| (squares + sum * sum, count + 1.0));
    (squares * count / (count - 1.0), count - 1.0)
}

/// Student's quantile of a 95% interval, by the first terms of Fisher's expansion.
fn student(freedom: f64) -> f64 {
    NORMAL + 2.37 / freedom + 2.82 / freedom.powi(2) + 2.56 / freedom.powi(3)
}

/// Wilson's interval of a share among `count` independent examples.
fn wilson(share: f64, count: f64) -> [f64; 2] {
    let pull = NORMAL * NORMAL / count;
    let reach = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt();
    [-reach, reach].map(|offset| ((share + pull / 2.0 + offset) / (1.0 + pull)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Draw, stream};

    #[test]
    fn a_rare_class_shows_in_the_balanced_accuracy_and_the_interval_is_wilsons() {
        let truth: Vec<u32> = (0..100).map(|example| u32::from(example >= 90)).collect();
        let Scored { validation, classes } =
            Scored::classes(&[1.0, 0.0].repeat(100), 2, &truth, &Vec::from_iter(0..100));
        assert_eq!((validation.score, validation.baseline, validation.balanced_accuracy), (0.9, Some(0.9), Some(0.5)));
        assert_eq!(classes[1], ClassValidation { examples: 10, right: 0 });
        let [low, high] = validation.interval.unwrap();
        assert!((low - 0.8256).abs() < 1e-3 && (high - 0.9448).abs() < 1e-3, "{low} to {high}");
    }

    #[test]
    fn intervals_hold_the_truth_whether_or_not_examples_are_repeated() {
        let random = &mut stream(0, "intervals", 0);
        for (distinct, copies) in [(200, 1), (40, 5), (8, 8)] {
            let groups: Vec<u32> = (0..distinct * copies).map(|example| example / copies).collect();
            let mut repeated = |draw: &dyn Fn(&mut crate::random::Random) -> f64| {
                let own: Vec<f64> = (0..distinct).map(|_| draw(random)).collect();
                groups.iter().map(|&group| own[group as usize]).collect::<Vec<f64>>()
            };
            let mut held = [0, 0];
            for _ in 0..400 {
                let truth: Vec<u32> =
                    repeated(&|random| random.chance(0.3).into()).iter().map(|&one| one as u32).collect();
                let [signal, noise] = [(); 2].map(|()| repeated(&|random| random.normal().into()));
                let values: Vec<f64> = signal.iter().zip(noise).map(|(signal, noise)| signal + noise).collect();
                let classes = Scored::classes(&[1.0, 0.0].repeat(truth.len()), 2, &truth, &groups);
                for (held, (scored, wanted)) in
                    held.iter_mut().zip([(classes, 0.7), (Scored::values(&signal, &values, &groups), 0.5)])
                {
                    let [low, high] = scored.validation.interval.unwrap();
                    *held += usize::from((low..=high).contains(&wanted));
                }
            }
            assert!(held.iter().all(|held| (350..399).contains(held)), "{distinct}: {held:?}");
        }
    }
}
