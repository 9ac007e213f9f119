//! Recognising genotypes, whose dose can be a factor and whose rows may be relatives.

use super::{Encoding, Reading};
use crate::Table;
use crate::data::table::{Variant, alleles};

/// From this many columns that look like genotypes, a file of any kind is taken to hold variants.
const FEWEST_UNMARKED: usize = 100;

impl Encoding {
    /// For categories such as `A/A`, `A/G` and `G/G`, or `AA`, `AG` and `GG`: the allele that their index counts.
    pub fn counted_allele(&self, column: usize) -> Option<&str> {
        let Reading::Categories(categories) = &self.schema.fields[column].reading else { return None };
        let [none, one, two] = &categories[..] else { return None };
        let ((other, other_twin), mixed, (counted, twin)) = (alleles(none)?, alleles(one)?, alleles(two)?);
        (other == other_twin && counted == twin && [(other, counted), (counted, other)].contains(&mixed))
            .then_some(counted)
    }

    /// For each column, what is known of it as a variant.
    pub fn variants(&self, table: &Table) -> Vec<Option<Variant>> {
        let columns = 0..self.profiles.len();
        let looks_so = |&column: &usize| {
            self.counted_allele(column).is_some()
                || self.profiles[column].moments.is_some() && self.profiles[column].levels == [0.0, 1.0, 2.0]
        };
        let are_many = columns.clone().filter(looks_so).count() >= FEWEST_UNMARKED;
        columns
            .map(|column| {
                table
                    .variant(self.schema.source(column))
                    .cloned()
                    .or((are_many && looks_so(&column)).then(Variant::default))
            })
            .collect()
    }
}
