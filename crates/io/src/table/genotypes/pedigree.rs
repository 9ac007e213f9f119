//! The sex and the phenotype that a `.fam` or `.raw` file gives each person.

use nuclet::data::table::{Column, cell};

use crate::table::missing;

pub(crate) const SEX: &str = "sex";
pub(crate) const PHENOTYPE: &str = "phenotype";

/// Both are numbers, and anything else is missing, as for PLINK.
pub(super) fn columns(sex: &Column, phenotype: &Column) -> Vec<(String, Column)> {
    let known = |column: &Column, zero_is_missing: bool| {
        let numbers = (0..column.len()).map(|row| cell::number(&column.text(row)).unwrap_or(f64::NAN));
        missing::blanked(&Column::from_numbers(numbers), zero_is_missing)
    };
    vec![(SEX.into(), known(sex, true)), (PHENOTYPE.into(), known(phenotype, missing::is_status(phenotype)))]
}
