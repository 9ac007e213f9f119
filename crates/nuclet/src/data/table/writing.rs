//! What a file shows of its table beyond the cells.

/// How a table was written.
#[derive(Clone, Debug, Default)]
pub struct Writing {
    /// Whether its numbers had a decimal comma. A model keeps this, for files that do not show their mark.
    pub decimal_comma: bool,
    /// The columns that were a data frame's index. They name the rows, and are no inputs or target unless asked for.
    pub index: Vec<String>,
    /// The columns whose type is text. As a target they hold classes, whatever the cells look like.
    pub texts: Vec<String>,
}
