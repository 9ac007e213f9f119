//! Arrays of numbers that are read where they lie.

/// Rows by columns of numbers, in any type and order. NaN is missing.
pub trait Numbers: Sync {
    /// The rows, then the columns.
    fn size(&self) -> [usize; 2];

    /// Fills `out` with a column's cells in `rows`.
    fn read(&self, column: usize, rows: &[usize], out: &mut [f64]);
}
