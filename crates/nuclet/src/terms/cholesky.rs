//! Small positive definite systems.

/// The factor L of L Lᵀ, row after row.
#[derive(Clone, Debug, Default)]
pub(super) struct Cholesky(Vec<Vec<f64>>);

impl Cholesky {
    /// Factors the matrix whose row `i` is `lower[i][..=i]`. A dependent direction is given no freedom.
    pub fn new(lower: &[Vec<f64>]) -> Self {
        let mut factor = Self::default();
        for (index, row) in lower.iter().enumerate() {
            let mut solved = factor.whiten(&row[..index]);
            let pivot = row[index] - dot(&solved, &solved);
            solved.push(if pivot > 1e-7 * row[index] { pivot.sqrt() } else { f64::INFINITY });
            factor.0.push(solved);
        }
        factor
    }

    /// L⁻¹ `vector`, so that a dot product of two whitened vectors is aᵀ (L Lᵀ)⁻¹ b.
    pub fn whiten(&self, vector: &[f64]) -> Vec<f64> {
        let mut solved = Vec::with_capacity(vector.len() + 1);
        for (row, value) in self.0.iter().zip(vector) {
            solved.push((value - dot(row, &solved)) / row[solved.len()]);
        }
        solved
    }

    /// (L Lᵀ)⁻¹ `vector`.
    pub fn solve(&self, vector: &[f64]) -> Vec<f64> {
        let mut solved = self.whiten(vector);
        for (index, row) in self.0.iter().enumerate().rev() {
            solved[index] /= row[index];
            (0..index).for_each(|earlier| solved[earlier] -= row[earlier] * solved[index]);
        }
        solved
    }
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_system_is_solved_and_a_repeated_column_stays_at_zero() {
        let factor = Cholesky::new(&[vec![4.0], vec![2.0, 3.0], vec![4.0, 2.0, 4.0]]);
        let solved = factor.solve(&[8.0, 8.0, 8.0]);
        assert!(solved.iter().zip([1.0, 2.0, 0.0]).all(|(found, wanted)| (found - wanted).abs() < 1e-12), "{solved:?}");
    }
}
