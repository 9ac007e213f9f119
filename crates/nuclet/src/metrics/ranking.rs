//! How well a score puts the positives before the negatives: the ROC and precision-recall curves and their areas.

/// Points on each stored curve. The areas are exact, and do not come from these.
const POINTS: usize = 201;

/// One class against the rest, or the mean of several.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking {
    /// The area under the ROC curve; a tie counts half.
    pub auc: f64,
    /// The precision at each threshold, weighted by the recall that it adds.
    pub average_precision: f64,
    /// (false positive rate, true positive rate), closer together at low rates, where good models differ.
    pub roc: Vec<(f64, f64)>,
    /// (recall, precision).
    pub precision_recall: Vec<(f64, f64)>,
}

impl Ranking {
    /// From each example's score and whether it is positive. `None` unless there are examples of both kinds.
    pub fn new(mut examples: Vec<(f32, bool)>) -> Option<Self> {
        let positives = examples.iter().filter(|example| example.1).count() as f64;
        let negatives = examples.len() as f64 - positives;
        if positives == 0.0 || negatives == 0.0 {
            return None;
        }
        examples.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));

        // The false and the true positives at each threshold.
        let mut steps = vec![(0.0, 0.0)];
        let (mut auc, mut average_precision) = (0.0, 0.0);
        for tied in examples.chunk_by(|a, b| a.0 == b.0) {
            let (wrong_before, right_before) = steps[steps.len() - 1];
            let found = tied.iter().filter(|example| example.1).count() as f64;
            let (wrong, right) = (wrong_before + tied.len() as f64 - found, right_before + found);
            auc += (wrong - wrong_before) * (right + right_before) / 2.0;
            average_precision += found * right / (right + wrong);
            steps.push((wrong, right));
        }

        let true_rate_at = |rate: f64| {
            let next = steps.partition_point(|step| step.0 <= rate * negatives);
            let (wrong, right) = steps[next - 1];
            let slope = steps.get(next).map_or(0.0, |step| (step.1 - right) / (step.0 - wrong));
            (right + slope * (rate * negatives - wrong)) / positives
        };
        let precision_at = |recall: f64| {
            let (wrong, right) = steps[steps.partition_point(|step| step.1 < recall * positives).max(1)];
            right / (right + wrong)
        };
        let grid = || (0..POINTS).map(|point| (point as f64 / (POINTS - 1) as f64).powi(2));
        Some(Self {
            auc: auc / (positives * negatives),
            average_precision: average_precision / positives,
            roc: grid().map(|rate| (rate, true_rate_at(rate))).collect(),
            precision_recall: grid().rev().map(|missed| (1.0 - missed, precision_at(1.0 - missed))).collect(),
        })
    }

    /// The macro average, in which every class counts the same.
    pub fn mean(rankings: &[&Self]) -> Option<Self> {
        let first = rankings.first()?;
        let mean = |of: &dyn Fn(&Self) -> f64| rankings.iter().map(|&one| of(one)).sum::<f64>() / rankings.len() as f64;
        let curve = |of: fn(&Self) -> &[(f64, f64)]| {
            (0..POINTS).map(|point| (of(first)[point].0, mean(&|one| of(one)[point].1))).collect()
        };
        Some(Self {
            auc: mean(&|one| one.auc),
            average_precision: mean(&|one| one.average_precision),
            roc: curve(|one| &one.roc),
            precision_recall: curve(|one| &one.precision_recall),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn areas_match_their_definitions_with_ties(drawn in prop::collection::vec((0..6u8, any::<bool>()), 0..40)) {
            let examples: Vec<(f32, bool)> = drawn.iter().map(|&(score, positive)| (score.into(), positive)).collect();
            let scores = |kind| examples.iter().filter(|one| one.1 == kind).map(|one| one.0).collect::<Vec<_>>();
            let (positives, negatives) = (scores(true), scores(false));
            let Some(ranking) = Ranking::new(examples.clone()) else {
                prop_assert!(positives.is_empty() || negatives.is_empty());
                return Ok(());
            };
            let from = |scores: &[f32], threshold: f32| scores.iter().filter(|&&score| score >= threshold).count() as f64;
            let pairs = positives.iter().flat_map(|high| negatives.iter().map(move |low| (high, low)));
            let won: f64 = pairs.map(|(high, low)| f64::from(high > low) + f64::from(high == low) / 2.0).sum();
            prop_assert!((ranking.auc - won / (positives.len() * negatives.len()) as f64).abs() < 1e-12);
            let precision = |&at: &f32| from(&positives, at) / (from(&positives, at) + from(&negatives, at));
            let expected = positives.iter().map(precision).sum::<f64>() / positives.len() as f64;
            prop_assert!((ranking.average_precision - expected).abs() < 1e-12);
            prop_assert!(ranking.roc.is_sorted_by(|a, b| a.1 <= b.1 + 1e-12));
            prop_assert_eq!(ranking.roc.last(), Some(&(1.0, 1.0)));
        }
    }
}
