//! What genotype files say of their columns.

/// A column of genotypes, with its place in the genome if the file gives one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    pub chromosome: Option<String>,
    /// In base pairs.
    pub position: Option<u64>,
    /// The name by which a model of format 1 knows it, if that is not its column's.
    pub stored_name: Option<String>,
}
