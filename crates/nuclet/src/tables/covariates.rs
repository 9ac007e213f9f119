//! How each covariate enters the tests: as a number, as a few levels, or as strata.

use std::collections::BTreeMap;

use super::Training;
use crate::data::table::cell;
use crate::terms::{FEW_LEVELS, Groups, Role};
use crate::{Error, Result};

/// Columns that covariates may add to a regression. Strata add none.
const MOST_COLUMNS: usize = 1000;

#[derive(Default)]
pub(super) struct Covariates {
    /// By the column's position.
    pub roles: BTreeMap<usize, Role>,
    pub strata: Vec<Groups>,
    /// Whole numbers that repeat, and so may be the codes of families or sites.
    pub codes: Vec<Groups>,
}

impl Covariates {
    /// Those of the options and those that the table marks, in some `rows`.
    pub fn new(training: &Training, rows: &[usize], notes: &mut Vec<String>) -> Result<Self> {
        let Training { table, encoding, .. } = *training;
        let (mut covariates, mut width) = (Self::default(), 0);
        let (schema, mut columns) = (&encoding.schema, Vec::new());
        for name in training.options.table.covariates.iter().chain(table.covariates()) {
            let column = table.position(name.trim()).map_err(|error| Error::Options(format!("covariates: {error}")))?;
            let parts: Vec<usize> =
                (schema.width()..schema.fields.len()).filter(|&part| schema.source(part) == column).collect();
            columns.extend(if parts.is_empty() { vec![column] } else { parts });
        }
        for column in columns {
            if covariates.roles.contains_key(&column) {
                continue;
            }
            // The encoding keeps only the commonest categories, so levels are taken from the cells themselves.
            let levels = match table.columns().get(column) {
                Some(cells) => {
                    Groups::new(rows.iter().map(|&row| Some(cells.text(row)).filter(|text| !cell::is_missing(text))))
                }
                None => Groups::new(training.values.column(column, rows).into_iter().map(f32::to_bits)),
            };
            let (profile, name) = (&encoding.profiles[column], encoding.name(column as u32));
            let is_number = schema.fields[column].is_number();
            let is_stratum = !is_number && (levels.count > FEW_LEVELS || profile.tests.is_empty() && levels.count > 1);
            covariates.roles.insert(column, if is_stratum { Role::Stratum } else { Role::Covariate });
            if levels.count == 1 {
                notes.push(format!("The covariate '{name}' is constant, and adjusts nothing."));
            } else if is_stratum && 10 * levels.count > 9 * rows.len() {
                return Err(Error::Data(format!(
                    "no term can be tested beside the covariate '{name}': it has {} levels in {} rows, so hardly any two rows \
                     can be compared; leave it out, or merge its levels",
                    levels.count,
                    rows.len()
                )));
            } else if is_stratum {
                covariates.strata.push(levels);
            } else {
                width += profile.levels.len().max(2) - 1;
                let is_whole =
                    || training.values.column(column, rows).iter().all(|value| value.fract() == 0.0 || value.is_nan());
                if profile.levels.is_empty() && 3 * levels.count <= 2 * rows.len() && is_whole() {
                    covariates.codes.push(levels);
                }
            }
        }
        if width > MOST_COLUMNS {
            return Err(Error::Options(format!(
                "the covariates have more than {MOST_COLUMNS} numbers and levels in all"
            )));
        }
        Ok(covariates)
    }
}
