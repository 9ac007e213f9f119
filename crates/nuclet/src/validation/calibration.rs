//! Temperature scaling, and the threshold for `sure`.

use nuclet_kernels::math;

/// The share of validation examples that should be sure.
const COVERAGE: f32 = 0.98;
/// A hard task must not make guesses sure.
const LEAST_THRESHOLD: f32 = 0.7;

/// How scores become confidences.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    /// Scores are divided by it before the softmax.
    pub temperature: f32,
    pub threshold: f32,
}

impl Calibration {
    /// From held-out `scores`, a row of `width` for each example, and each example's true column.
    pub fn fit(scores: &[f32], width: usize, truth: &[u32]) -> Self {
        let temperature = Self::temperature(scores, width, truth);
        let confidence = |row: &[f32]| {
            let mut row: Vec<f32> = row.iter().map(|score| score / temperature).collect();
            math::softmax(&mut row);
            row[math::argmax(&row)]
        };
        Self { temperature, threshold: Self::threshold(scores.chunks_exact(width).map(confidence).collect()) }
    }

    /// Whether held-out examples of these classes can speak for all. A few easy classes would make the others unsure.
    pub(crate) fn covers(truth: &[u32], classes: usize) -> bool {
        2 * truth.iter().collect::<std::collections::HashSet<_>>().len() > classes
    }

    /// The temperature of the highest likelihood.
    pub fn temperature(scores: &[f32], width: usize, truth: &[u32]) -> f32 {
        // Platt's correction: n right answers out of n justify a confidence of (n + 1) / (n + 2), not certainty.
        let doubt = 1.0 / (truth.len() as f32 + 2.0);
        let mut probabilities = vec![0.0; width];
        // The loss is convex in the inverse temperature, so bisecting on its slope finds the least.
        let mut slope = |temperature: f32| {
            let term = |(row, &truth): (&[f32], &u32)| {
                probabilities.iter_mut().zip(row).for_each(|(out, score)| *out = score / temperature);
                math::softmax(&mut probabilities);
                let others = row.iter().enumerate().filter(|pair| pair.0 != truth as usize);
                let rival = others.fold(f32::MIN, |rival, pair| rival.max(*pair.1));
                math::dot(&probabilities, row) - (1.0 - doubt) * row[truth as usize] - doubt * rival
            };
            scores.chunks_exact(width).zip(truth).map(term).sum::<f32>()
        };
        let (mut low, mut high) = (0.05_f32, 20.0_f32);
        for _ in 0..if truth.is_empty() { 0 } else { 14 } {
            let middle = (low * high).sqrt();
            *(if slope(middle) > 0.0 { &mut low } else { &mut high }) = middle;
        }
        (low * high).sqrt()
    }

    /// The threshold that keeps nearly all of these held-out `confidences`.
    pub fn threshold(mut confidences: Vec<f32>) -> f32 {
        confidences.sort_by(f32::total_cmp);
        let quantile = confidences.get((confidences.len() as f32 * (1.0 - COVERAGE)) as usize);
        // A few easy examples say little about how confident right answers will be elsewhere.
        let most = 0.93 + 0.06 * (confidences.len() as f32 / 1500.0).min(1.0);
        // The least of a handful is no low quantile, so it gets a margin.
        let margin = (20.0 / confidences.len() as f32).clamp(1.0, 4.0);
        quantile.map_or(LEAST_THRESHOLD, |quantile| (1.0 - margin * (1.0 - quantile)).clamp(LEAST_THRESHOLD, most))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Draw, stream};

    #[test]
    fn scores_three_times_too_large_get_a_temperature_of_three() {
        let mut random = stream(0, "scores", 0);
        let odds: Vec<f32> = (0..5000).map(|_| 2.0 * random.normal()).collect();
        let truth: Vec<u32> = odds.iter().map(|&odds| u32::from(random.chance(math::logistic(odds)))).collect();
        let scores: Vec<f32> = odds.iter().flat_map(|odds| [0.0, 3.0 * odds]).collect();
        let calibration = Calibration::fit(&scores, 2, &truth);
        assert!((calibration.temperature - 3.0).abs() < 0.2, "{calibration:?}");
        assert_eq!(Calibration::fit(&[], 2, &[]), Calibration { temperature: 1.0, threshold: 0.7 });
    }
}
