//! Small positive definite systems.

/// Several times the error of a float32 dot product, relative to the lengths of its columns.
const ROUNDING: f64 = 1e-6;
/// A pivot above this share of its diagonal is beyond any error that the earlier rows can have passed on.
const SAFE: f64 = 0.1;

/// The factor L of L Lᵀ, row after row.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cholesky(Vec<Vec<f64>>);

impl Cholesky {
    /// Factors the matrix whose row `i` is `lower[i][..=i]`, with `ridge` added to its diagonal.
    ///
    /// A direction whose pivot is at most `least(i)` depends on the earlier ones, and is given no freedom. So is one
    /// whose pivot may be all rounding error, as with the curves of two columns that are nearly the same.
    pub fn new(lower: &[Vec<f64>], ridge: f64, least: impl Fn(usize) -> f64) -> Self {
        let mut factor = Self::default();
        for (index, row) in lower.iter().enumerate() {
            let mut solved = factor.whiten(&row[..index]);
            let pivot = row[index] + ridge - dot(&solved, &solved);
            // The pivot is what is left of the direction after a sum of the earlier ones, whose errors add up.
            let rounding = || {
                let weights = factor.unwhiten(solved.clone()).into_iter().zip(lower);
                ROUNDING * weights.map(|(weight, row)| weight * weight * row[row.len() - 1]).sum::<f64>()
            };
            let is_free = pivot > least(index) && (pivot > SAFE * row[index] || pivot > rounding());
            solved.push(if is_free { pivot.sqrt() } else { f64::INFINITY });
            factor.0.push(solved);
        }
        factor
    }

    /// Each direction's pivot; `None` for a dependent one.
    pub fn pivots(&self) -> impl Iterator<Item = Option<f64>> {
        self.0.iter().map(|row| Some(row[row.len() - 1].powi(2)).filter(|pivot| pivot.is_finite()))
    }

    /// L⁻¹ `vector`, so that a dot product of two whitened vectors is aᵀ (L Lᵀ)⁻¹ b.
    pub fn whiten(&self, vector: &[f64]) -> Vec<f64> {
        let mut solved = Vec::with_capacity(vector.len() + 1);
        for (row, value) in self.0.iter().zip(vector) {
            solved.push((value - dot(&row[..solved.len()], &solved)) / row[solved.len()]);
        }
        solved
    }

    /// (L Lᵀ)⁻¹ `vector`.
    pub fn solve(&self, vector: &[f64]) -> Vec<f64> {
        self.unwhiten(self.whiten(vector))
    }

    /// L⁻ᵀ `solved`.
    fn unwhiten(&self, mut solved: Vec<f64>) -> Vec<f64> {
        for (index, row) in self.0.iter().enumerate().rev() {
            let value = solved[index] / row[index];
            solved[index] = value;
            solved[..index].iter_mut().zip(row).for_each(|(earlier, entry)| *earlier -= entry * value);
        }
        solved
    }
}

/// Of equally long vectors. Several partial sums hide the latency of adding.
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let lanes =
        a.iter().zip(b).fold([0.0; 8], |sums, (a, b)| std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]));
    lanes.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_small_pivots_does_not_blow_rounding_errors_up() {
        // Each column is a tenth of a new direction plus the one before. No pivot is tiny, but the matrix is nearly singular.
        let column = |index: usize| (0..12).map(move |row| 0.1 * f64::from(row == index) + f64::from(row + 1 == index));
        let entry = |a: usize, b: usize| column(a).zip(column(b)).map(|(a, b)| a * b).sum::<f64>();
        let lower: Vec<Vec<f64>> = (0..12).map(|row| (0..=row).map(|other| entry(row, other)).collect()).collect();
        let solved = Cholesky::new(&lower, 0.0, |_| 1e-5).solve(&[1e-7; 12]);
        assert!(solved.iter().all(|weight| weight.abs() < 1.0), "{solved:?}");
    }

    #[test]
    fn a_system_is_solved_and_a_repeated_column_stays_at_zero() {
        let factor = Cholesky::new(&[vec![4.0], vec![2.0, 3.0], vec![4.0, 2.0, 4.0]], 0.0, |_| 1e-9);
        let solved = factor.solve(&[8.0, 8.0, 8.0]);
        assert!(solved.iter().zip([1.0, 2.0, 0.0]).all(|(found, wanted)| (found - wanted).abs() < 1e-12), "{solved:?}");
    }
}
