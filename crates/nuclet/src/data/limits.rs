//! The stated limits on input. Readers check declared sizes against them before allocating.

/// Pixels in one picture.
pub const PIXELS: usize = 250_000_000;
/// Pictures in one set, or rows in one table.
pub const ROWS: usize = 100_000_000;
/// Columns in one table.
pub const COLUMNS: usize = 2_000_000;
/// Classes in one model.
pub const CLASSES: usize = 20_000;
/// Values in one array, or cells in one table.
pub const VALUES: usize = 8_000_000_000;
