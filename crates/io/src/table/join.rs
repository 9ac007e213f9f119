//! Joining phenotypes and covariates to genotypes, by id and never by row order.

use std::path::{Path, PathBuf};

use nuclet::data::table::{Column, SampleId, listed};
use nuclet::tables::TableModel;
use nuclet::{Error, Model, Progress, Result, Table};

use super::genotypes::{PHENOTYPE, SEX};
use super::ids::{self, ID_HEADINGS, is_heading};
use super::roles::{find_target, named_target};
use super::sample_file::SampleFile;
use super::{Labelled, Roles, read_for, split};
use crate::Naming;

/// Files that say more of the people in a genotype file, or in a table with `FID` and `IID` columns.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct SampleFiles {
    /// Phenotypes to join to the genotypes: FID, IID and values, with or without a header
    #[arg(long, value_name = "FILE")]
    pub pheno: Option<PathBuf>,

    /// Covariates to join to the genotypes and adjust for, in a file like --pheno
    #[arg(long, value_name = "FILE")]
    pub covar: Option<PathBuf>,
}

impl SampleFiles {
    pub(crate) fn any(&self) -> bool {
        self.pheno.is_some() || self.covar.is_some()
    }

    /// The error for data that has no ids.
    pub(crate) fn misplaced() -> Error {
        Error::Options(
            "--pheno and --covar are for genotypes and tables with an IID column, not pictures or arrays".into(),
        )
    }
}

/// Reads a table, joins the `files` to it and [`split`]s it. People whom a file lacks are left out.
pub fn read_labelled(path: &Path, files: &SampleFiles, roles: &Roles, model: Option<&Model>) -> Result<Labelled> {
    // The small files come first, so that a slip in one does not wait for the genotypes.
    let pheno = files.pheno.as_deref().map(|path| SampleFile::read(path, "PHENO")).transpose()?;
    let covar = files.covar.as_deref().map(read_covariates).transpose()?;
    let trained = model.and_then(Model::table_model);
    let (mut table, mut notes) = (read_for(path, trained)?, Vec::new());
    if let Some(model) = trained {
        table = with_unknown_sex(table, model.column_names(), covar.as_ref(), |note| notes.push(note))?;
    }
    let (table, roles, rows) = match files.any() {
        true => Join { path, pheno, covar, notes: &mut notes }.apply(table, roles, model)?,
        false => {
            let rows = (0..table.rows()).collect();
            (table, roles.clone(), rows)
        }
    };
    let source = files
        .pheno
        .as_ref()
        .map_or(path.to_owned(), |pheno| format!("{} with {}", path.display(), pheno.display()).into());
    let labelled = split(table, &roles, model).naming(&source)?;
    notes.extend(labelled.notes);
    Ok(Labelled { rows: labelled.rows.iter().map(|&row| rows[row]).collect(), notes, ..labelled })
}

/// Reads a table for a model to predict. Fails if `covar` lacks one of its people.
pub fn read_inputs(
    path: &Path,
    covar: Option<&Path>,
    model: Option<&TableModel>,
    progress: &dyn Progress,
) -> Result<Table> {
    let covar = covar.map(read_covariates).transpose()?;
    let needed = model.into_iter().flat_map(TableModel::column_names);
    let table = with_unknown_sex(read_for(path, model)?, needed, covar.as_ref(), |note| progress.warn(&note))?;
    let Some(covar) = covar else { return Ok(table) };
    let people = ids::distinct(&table).naming(path)?;
    let rows = covar.rows_of(&people, path)?;
    let Some(rows) = rows.iter().copied().collect::<Option<Vec<usize>>>() else {
        return Err(Error::Data(format!(
            "{}: add their covariates, or leave them out",
            absence(&covar, &people, &rows)
        )));
    };
    with_covariates(table, covar.covariates(&rows))
}

fn read_covariates(path: &Path) -> Result<SampleFile<'_>> {
    SampleFile::read(path, "COVAR")
}

fn with_covariates(table: Table, covariates: Vec<(String, Column)>) -> Result<Table> {
    let names: Vec<String> = covariates.iter().map(|(name, _)| name.clone()).collect();
    Ok(table.with_columns(covariates)?.with_covariates(names))
}

/// A model that was trained on a `.bed` has the column `sex`, which a VCF lacks. It is then missing, as a `.fam`'s 0 is.
fn with_unknown_sex<'a>(
    table: Table,
    needed: impl IntoIterator<Item = &'a str>,
    covar: Option<&SampleFile>,
    note: impl FnOnce(String),
) -> Result<Table> {
    let has_sex = |table: &Table| table.finder()(SEX).is_some();
    let is_known = || has_sex(&table) || covar.is_some_and(|covar| has_sex(&covar.values));
    if table.sample_ids().is_none() || !needed.into_iter().any(|name| name == SEX) || is_known() {
        return Ok(table);
    }
    note(format!("The genotypes come without '{SEX}', so it is taken as unknown; --covar can give it."));
    let unknown = Column::from_f32(vec![f32::NAN; table.rows()]);
    table.with_columns(vec![(SEX.into(), unknown)])
}

/// Counts and names the `people` who have none of the file's `rows`.
fn absence(file: &SampleFile, people: &[SampleId], rows: &[Option<usize>]) -> String {
    let absent: Vec<String> =
        people.iter().zip(rows).filter(|(_, row)| row.is_none()).map(|(id, _)| id.to_string()).collect();
    format!("{} lacks {} of the {} people ({})", file.path.display(), absent.len(), people.len(), listed(&absent))
}

/// The files to join to the table at `path`, for training or evaluation.
struct Join<'a> {
    path: &'a Path,
    pheno: Option<SampleFile<'a>>,
    covar: Option<SampleFile<'a>>,
    notes: &'a mut Vec<String>,
}

impl Join<'_> {
    /// The joined table, its columns' roles, and the row of the file that each of its rows was.
    fn apply(self, mut table: Table, roles: &Roles, model: Option<&Model>) -> Result<(Table, Roles, Vec<usize>)> {
        let Self { path, pheno, covar, notes } = self;
        let people = ids::distinct(&table).naming(path)?;
        let rows_in = |file: &Option<SampleFile>| file.as_ref().map(|file| file.rows_of(&people, path)).transpose();
        let (pheno_rows, covar_rows) = (rows_in(&pheno)?, rows_in(&covar)?);
        let mut kept: Vec<usize> = (0..people.len()).collect();
        for (file, rows) in pheno.iter().zip(&pheno_rows).chain(covar.iter().zip(&covar_rows)) {
            if rows.contains(&None) {
                notes.push(format!("{}, who are left out.", absence(file, &people, rows)));
                kept.retain(|&person| rows[person].is_some());
            }
        }
        if kept.is_empty() {
            let remedy =
                "none of its people is in both the --pheno and the --covar file: give files of the same people";
            return Err(Error::Data(remedy.into())).naming(path);
        }
        if kept.len() < people.len() {
            table = table.select(&kept);
        }
        let kept_rows = |rows: Vec<Option<usize>>| kept.iter().filter_map(|&person| rows[person]).collect::<Vec<_>>();
        let mut covariates =
            covar.as_ref().zip(covar_rows).map_or(Vec::new(), |(file, rows)| file.covariates(&kept_rows(rows)));

        let mut roles = roles.clone();
        let target = match pheno.as_ref().zip(pheno_rows) {
            Some((file, rows)) => {
                let position = choose_phenotype(file, &roles, model, notes).naming(file.path)?;
                if covar.as_ref().is_some_and(|covar| covar.path == file.path) {
                    // Without a header the column has another name there.
                    covariates[position].0.clone_from(&file.values.names()[position]);
                }
                table = table.with_columns(vec![file.phenotype(position, &kept_rows(rows))])?;
                file.values.names()[position].clone()
            }
            None => table.names()[find_target(&table, &roles, model, notes).naming(path)?].clone(),
        };
        for (name, _) in covariates.extract_if(.., |(name, _)| is_heading(name, &[&target, PHENOTYPE])) {
            notes.push(format!("'{name}' in the --covar file is a phenotype, so it is no covariate."));
        }
        let table = with_covariates(table, covariates)?;
        roles.target = Some(target);
        let withheld = withheld(&table, pheno.as_ref(), &roles, notes);
        roles.drop.extend(withheld);
        Ok((table, roles, kept))
    }
}

/// The position of the target among a file's phenotypes.
fn choose_phenotype(file: &SampleFile, roles: &Roles, model: Option<&Model>, notes: &mut Vec<String>) -> Result<usize> {
    let names = file.values.names();
    let named = named_target(roles, model);
    match (named, named.and_then(file.values.finder())) {
        (_, Some(position)) => Ok(position),
        // A model may know a file's only phenotype by another name, such as the .fam's.
        (Some(name), None) if roles.target.is_some() || names.len() > 1 => {
            Err(Error::Data(format!("it has no phenotype '{name}': choose one of {} with --target", listed(names))))
        }
        _ => {
            let others = if names.len() > 1 { "; --target names another" } else { "" };
            notes.push(format!(
                "The target is '{}', the first phenotype in {}{others}.",
                names[0],
                file.path.display()
            ));
            Ok(0)
        }
    }
}

/// The table's own columns that must not be inputs: the ids, and phenotypes that would give the target away.
fn withheld(table: &Table, pheno: Option<&SampleFile>, roles: &Roles, notes: &mut Vec<String>) -> Vec<String> {
    let own = table.names().iter().filter(|&name| Some(name) != roles.target.as_ref());
    let (mut withheld, others): (Vec<&String>, Vec<&String>) =
        own.partition(|name| is_heading(name, &ID_HEADINGS) || pheno.is_some() && is_heading(name, &[PHENOTYPE]));
    // An ordinary table may hold copies of the other phenotypes.
    if let (Some(file), None) = (pheno, table.sample_ids()) {
        let find = file.values.finder();
        let asked: Vec<&String> = roles.columns.iter().chain(table.covariates()).collect();
        let copies: Vec<&String> =
            others.into_iter().filter(|name| find(name).is_some() && !asked.contains(name)).collect();
        if !copies.is_empty() {
            notes.push(format!(
                "These columns are also in {}, so they are no inputs: {}.",
                file.path.display(),
                listed(&copies)
            ));
        }
        withheld.extend(copies);
    }
    withheld.into_iter().cloned().collect()
}
