//! The sex and the phenotype that a `.fam` or `.raw` file gives each person.

use nuclet::Result;
use nuclet::data::table::{Column, cell};

use crate::table::values;

pub(crate) const SEX: &str = "sex";
pub(crate) const PHENOTYPE: &str = "phenotype";

/// Both are numbers, and words are missing, as for PLINK.
pub(super) fn columns(sex: &Column, phenotype: &Column) -> Result<Vec<(String, Column)>> {
    values::check_numbers(PHENOTYPE, phenotype)?;
    let known = |column: &Column, zero_is_missing: bool| {
        let numbers = (0..column.len()).map(|row| cell::number(&column.text(row)).unwrap_or(f64::NAN));
        values::blanked(&Column::from_numbers(numbers), zero_is_missing)
    };
    Ok(vec![(SEX.into(), known(sex, true)), (PHENOTYPE.into(), known(phenotype, values::is_status(phenotype)))])
}
