//! What genotype files say of their rows.

use std::fmt;

/// Whose genotypes a row holds. Both parts are text, so `007` is not `7`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SampleId {
    /// The family, which a VCF does not give.
    pub fid: Option<String>,
    /// The individual; in a VCF, the sample's name.
    pub iid: String,
}

impl fmt::Display for SampleId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.fid {
            Some(fid) => write!(out, "{fid} {}", self.iid),
            None => out.write_str(&self.iid),
        }
    }
}
