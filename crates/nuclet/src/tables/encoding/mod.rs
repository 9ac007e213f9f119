//! From cells to numbers, fitted once and stored in the model.
//!
//! A [`Schema`] reads each cell as one float: a number, a category's index, or NaN. Models then see [`Feature`]s of those.

mod familiar;
mod feature;
mod field;
mod genotypes;
mod identifier;
mod part;
mod profile;
mod reader;
mod schema;
mod values;

pub(crate) use familiar::{Strange, TYPICAL};
pub(crate) use feature::{Condition, Feature};
pub(crate) use field::{Field, Reading};
pub(crate) use identifier::is_identifier;
pub(crate) use profile::Profile;
pub(crate) use schema::Schema;
pub(crate) use values::{Block, Values};

use crate::data::table::listed;
use crate::run::Run;
use crate::terms::{Factor, Test};
use crate::{Error, Result, Table};

/// A schema with what training saw of each column.
pub(crate) struct Encoding {
    pub schema: Schema,
    /// Empty for a column that is skipped.
    pub profiles: Vec<Profile>,
    pub identifiers: Vec<String>,
}

impl Encoding {
    /// Looks at the inputs alone, never at the target, so that no choice made here can fake a term.
    pub fn fit(table: &Table, notes: &mut Vec<String>, run: Run) -> Result<Self> {
        let sample = super::sample((0..table.rows()).collect(), profile::MOST_ROWS, "profile", run);
        let (names, columns) = (table.names(), table.columns());
        let surveyed = run.workers.map(columns.len(), |column| {
            if columns.len() > 1 && is_identifier(&names[column], &columns[column]) {
                return Ok(None);
            }
            Profile::survey(&names[column], &columns[column], column, &sample, columns.len()).map(Some)
        });
        let (mut own, mut parts) = (Vec::new(), Vec::new());
        let (mut identifiers, mut crowded, mut gaps) = (Vec::new(), Vec::new(), Vec::new());
        for (name, surveyed) in names.iter().zip(surveyed) {
            let surveyed = surveyed?;
            identifiers.extend(surveyed.is_none().then_some(name));
            let mut surveyed = surveyed.unwrap_or_default();
            if let Some((_, profile)) = surveyed.first() {
                crowded.extend(profile.is_crowded.then_some(name));
                gaps.extend((profile.missing > 0.0).then_some((name, profile.missing * table.rows() as f64)));
            }
            let whole = surveyed.pop_if(|(field, _)| !matches!(field.reading, Reading::Part { .. }));
            own.push(whole.unwrap_or_else(|| (Field::new(name, Reading::Skipped), Profile::default())));
            parts.extend(surveyed);
        }
        if identifiers.len() == names.len() {
            return Err(Error::Data(format!("every input looks like an identifier: {}", listed(&identifiers))));
        }
        if !identifiers.is_empty() {
            notes.push(format!("Left out, since they look like identifiers: {}.", listed(&identifiers)));
        }
        if !crowded.is_empty() {
            notes.push(format!("Rare categories count as missing in {}.", listed(&crowded)));
        }
        notes.extend(missing_cells(gaps, sample.len() < table.rows()));
        if !parts.is_empty() {
            let names: Vec<&String> = parts.iter().map(|(field, _)| &field.name).collect();
            notes.push(format!("Dates and long numbers are read as {}.", listed(&names)));
        }
        let (fields, profiles) = own.into_iter().chain(parts).unzip();
        Ok(Self { schema: Schema { fields }, profiles, identifiers: identifiers.into_iter().cloned().collect() })
    }

    /// The bipolar inputs of a column, which terms multiply.
    pub fn conditions(&self, column: usize) -> impl Iterator<Item = Condition> + '_ {
        self.profiles[column].tests.iter().map(move |&test| Condition { column: column as u32, test })
    }

    /// A column as inputs of unit size: a number standardised and cut off at `reach`, a category as ±1 for each level.
    ///
    /// With `levels`, a number that has few values also gets ±1 for each.
    pub fn features(&self, column: usize, reach: f32, levels: bool) -> Vec<Feature> {
        let profile = &self.profiles[column];
        let scaled =
            profile.moments.map(|[mean, deviation]| Feature::Scaled { column: column as u32, mean, deviation, reach });
        let is_wanted = |condition: &Condition| {
            scaled.is_none() || condition.test == Test::Missing || levels && profile.levels.len() > 2
        };
        let products: Vec<_> =
            self.conditions(column).filter(is_wanted).map(|one| Feature::Product(vec![one])).collect();
        scaled.into_iter().chain(products).collect()
    }

    /// A feature in words, such as `age` or `rs12 = AG`.
    pub fn describe(&self, feature: &Feature) -> String {
        match feature {
            Feature::Scaled { column, .. } => self.name(*column).to_owned(),
            Feature::Product(conditions) => {
                let words = |&Condition { column, test }| format!("{} {}", self.name(column), self.level(column, test));
                conditions.iter().map(words).collect::<Vec<_>>().join(" × ")
            }
            Feature::Centred(factors) => {
                factors.iter().map(|&factor| self.factor(factor)).collect::<Vec<_>>().join(" × ")
            }
        }
    }

    /// A factor in words, such as `age`, `age > 61.5` or `rs12 copies of G`.
    pub fn factor(&self, factor: Factor) -> String {
        let name = self.name(factor.column);
        match (factor.test(), self.counted_allele(factor.column as usize)) {
            (Some(test), _) => format!("{name} {}", self.level(factor.column, test)),
            (None, Some(allele)) => format!("{name} copies of {allele}"),
            (None, None) => name.to_owned(),
        }
    }

    /// A test of a column in words, such as `= AG` or `> 2.5`.
    pub fn level(&self, column: u32, test: Test) -> String {
        let Test::Within(low, high) = test else { return "is missing".into() };
        let mut held = self.profiles[column as usize].levels.iter().filter(|&&level| test.holds(level));
        match (held.next(), held.next()) {
            (Some(&level), None) => format!("= {}", self.schema.fields[column as usize].spelling(level)),
            _ if high == f32::INFINITY => format!("> {low}"),
            _ if low == f32::NEG_INFINITY => format!("≤ {high}"),
            _ => format!("in ({low}, {high}]"),
        }
    }

    pub fn name(&self, column: u32) -> &str {
        &self.schema.fields[column as usize].name
    }
}

/// A note of how many cells each column lacks, the emptiest first.
fn missing_cells(mut gaps: Vec<(&String, f64)>, are_estimates: bool) -> Option<String> {
    const SHOWN: usize = 6;
    gaps.sort_by(|a, b| b.1.total_cmp(&a.1));
    let total = gaps.iter().map(|gap| gap.1).reduce(|sum, count| sum + count)?;
    let mut named: Vec<_> =
        gaps.iter().take(SHOWN).map(|(name, count)| format!("{count:.0} in '{name:.60}'")).collect();
    named.extend((gaps.len() > SHOWN).then(|| format!("and the rest in {} more columns", gaps.len() - SHOWN)));
    Some(format!("Missing cells: {}{total:.0} ({}).", if are_estimates { "about " } else { "" }, named.join(", ")))
}
