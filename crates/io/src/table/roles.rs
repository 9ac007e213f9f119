//! Which column is the target, which holds the groups, and which are inputs.

use std::collections::HashSet;

use nuclet::data::table::{Task, cell, listed};
use nuclet::{Error, Labels, Model, Result, Table, Target};

use super::genotypes::PHENOTYPE;
use crate::data::{merged, respelled};

/// Names that mark the target when none is given, best first, in any letter case.
const TARGET_NAMES: [&str; 5] = ["target", "class", "label", "outcome", "phenotype"];

/// What the user said of a table's columns. The default takes every column and finds the target.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    pub target: Option<String>,
    /// The only inputs beside the table's covariates; empty means all.
    pub columns: Vec<String>,
    pub drop: Vec<String>,
    /// The column whose equal values stay on one side of a validation split.
    pub groups: Option<String>,
    pub task: Option<Task>,
}

/// A table taken apart. Rows without a target are left out.
#[derive(Debug)]
pub struct Labelled {
    pub inputs: Table,
    pub target: Target,
    pub groups: Option<Labels>,
    /// The row of the file, from 0, that each remaining row was.
    pub rows: Vec<usize>,
    /// What was decided for the user, one sentence each.
    pub notes: Vec<String>,
}

/// Takes a table apart for training or, given the trained `model`, for evaluation.
pub fn split(table: Table, roles: &Roles, model: Option<&Model>) -> Result<Labelled> {
    let mut notes = Vec::new();
    let positions =
        |names: &[String]| names.iter().map(|name| table.position(name.trim())).collect::<Result<HashSet<_>>>();
    let (chosen, dropped) = (positions(&roles.columns)?, positions(&roles.drop)?);
    let grouping = roles.groups.as_deref().map(|name| table.position(name)).transpose()?;

    let position = find_target(&table, roles, model, &mut notes)?;
    let (name, column) = (table.names()[position].clone(), &table.columns()[position]);
    if grouping == Some(position) {
        return Err(Error::Options(format!("column '{name}' cannot be both the target and the groups")));
    }

    let trained_task = model.map(|model| if model.is_regressor() { Task::Regression } else { Task::Classes });
    let task = trained_task.or(roles.task).unwrap_or_else(|| table.task(position));
    let is_text = task == Task::Classes && table.writing().texts.contains(&name);
    let (mut target, rows) = if is_text { column.text_classes() } else { column.target(&name, task)? };
    match (&mut target, model) {
        (Target::Classes(labels), Some(model)) => {
            *labels = respelled(labels, model.labels());
            check_known(labels, &name, model.labels())?;
        }
        (Target::Classes(labels), None) => {
            *labels = merged(labels, &mut notes);
            if roles.task.is_none() {
                check_classes(labels, &name, &mut notes)?;
            }
        }
        (Target::Values(_), None) if roles.task.is_none() => notes.push(format!(
            "The target '{name}' is continuous, so this is a regression; --task classes treats it as classes."
        )),
        _ => {}
    }
    if rows.is_empty() {
        let other = if table.sample_ids().is_some() { ", or give a --pheno file that has some" } else { "" };
        return Err(Error::Data(format!("the target '{name}' has no values; name another with --target{other}")));
    }
    let groups = grouping
        .map(|position| Labels::new(&rows.iter().map(|&row| table.columns()[position].text(row)).collect::<Vec<_>>()));

    let covariates = positions(&table.covariates().cloned().collect::<Vec<_>>())?;
    // A model may have been given the index by name.
    let index: HashSet<usize> = table
        .writing()
        .index
        .iter()
        .filter(|_| model.is_none())
        .map(String::as_str)
        .filter_map(table.finder())
        .collect();
    let is_input = |column: usize| {
        column != position
            && Some(column) != grouping
            && !dropped.contains(&column)
            && (chosen.is_empty() && !index.contains(&column)
                || chosen.contains(&column)
                || covariates.contains(&column))
    };
    let mut inputs = table.retain(is_input)?.with_target_name(&name);
    if rows.len() < inputs.rows() {
        notes.push(format!(
            "{} of {} rows have no '{name}' and are left out.",
            inputs.rows() - rows.len(),
            inputs.rows()
        ));
        inputs = inputs.select(&rows);
    }
    Ok(Labelled { inputs, target, groups, rows, notes })
}

/// The target's name, if the user gave one or the model remembers it.
pub(super) fn named_target<'a>(roles: &'a Roles, model: Option<&'a Model>) -> Option<&'a str> {
    roles.target.as_deref().or_else(|| model?.table_model()?.target_name())
}

/// The position of the column to predict.
pub(super) fn find_target(
    table: &Table,
    roles: &Roles,
    model: Option<&Model>,
    notes: &mut Vec<String>,
) -> Result<usize> {
    match (named_target(roles, model), table.sample_ids()) {
        (named, Some(_)) => own_phenotype(table, named, notes),
        (Some(name), None) => table.position(name).map_err(|error| Error::Data(format!("no target: {error}"))),
        (None, None) => {
            let given = roles.columns.iter().chain(&roles.drop).chain(&roles.groups).chain(table.covariates());
            let given = given.chain(&table.writing().index);
            let taken: HashSet<usize> = given.map(|name| name.trim()).filter_map(table.finder()).collect();
            let trained = model.and_then(Model::table_model);
            let inputs: HashSet<&str> = trained.map(|model| model.column_names().collect()).unwrap_or_default();
            let is_free = |&at: &usize| !taken.contains(&at) && !inputs.contains(table.names()[at].as_str());
            guess_target(table, (0..table.names().len()).filter(is_free).collect(), notes)
        }
    }
}

/// The target in a genotype file, where the last column is no guess at one.
fn own_phenotype(table: &Table, named: Option<&str>, notes: &mut Vec<String>) -> Result<usize> {
    const REMEDY: &str = "give --pheno FILE, with a line of FID, IID and the phenotype for each person";
    let find = table.finder();
    let has_values = |&at: &usize| (0..table.rows()).any(|row| !table.columns()[at].text(row).is_empty());
    match (named, find(PHENOTYPE).filter(has_values)) {
        (None, Some(position)) => guess_target(table, vec![position], notes),
        (None, None) => Err(Error::Data(format!("it holds no phenotype: {REMEDY}"))),
        (Some(name), own) => find(name).ok_or_else(|| {
            let other = if own.is_some() { ", or --target phenotype for this file's own" } else { "" };
            Error::Data(format!("it holds no phenotype '{name}': {REMEDY}{other}"))
        }),
    }
}

/// Among the `free` columns, the one with a target's name, or else the last.
fn guess_target(table: &Table, free: Vec<usize>, notes: &mut Vec<String>) -> Result<usize> {
    let called = |name: &&str| free.iter().find(|&&position| table.names()[position].eq_ignore_ascii_case(name));
    let position = *TARGET_NAMES.iter().find_map(called).or(free.last()).ok_or_else(|| {
        Error::Data(format!("no column is left to be the target among {}: add one", listed(table.names())))
    })?;
    notes.push(format!("The target is column '{}'; --target names another.", table.names()[position]));
    Ok(position)
}

/// Refuses labels of which the model knows none, since they are then surely written in another way.
fn check_known(labels: &Labels, name: &str, known: &[String]) -> Result<()> {
    let is_known: HashSet<&String> = known.iter().collect();
    if labels.is_empty() || labels.names().iter().any(|label| is_known.contains(label)) {
        return Ok(());
    }
    Err(Error::Data(format!(
        "the target '{name}' has {}, but the model's classes are {}: write them as they were in training",
        listed(labels.names()),
        listed(known)
    )))
}

/// Refuses a target that only looks like classes by mistake, and points out labels that may mean "missing".
fn check_classes(labels: &Labels, name: &str, notes: &mut Vec<String>) -> Result<()> {
    /// Fewer classes than this may be meant, even with one row each.
    const MANY: usize = 30;
    let (numbers, words): (Vec<_>, Vec<_>) = labels.names().iter().partition(|label| cell::number(label).is_some());
    if numbers.len() > MANY && !words.is_empty() && numbers.len() > 10 * words.len() {
        return Err(Error::Data(format!(
            "the target '{name}' holds numbers, but also {}: mend those cells, or pass --task classes",
            listed(&words)
        )));
    }
    if labels.names().len() > MANY && 10 * labels.names().len() > 9 * labels.len() {
        return Err(Error::Data(format!(
            "the target '{name}' differs in nearly every row, like an identifier: name another with --target, or pass \
             --task"
        )));
    }
    let lone: Vec<_> =
        labels.names().iter().zip(labels.counts()).filter(|pair| pair.1 == 1).map(|pair| pair.0).collect();
    if !lone.is_empty() {
        notes.push(format!("These classes have only one row each, so they cannot be validated: {}.", listed(&lone)));
    }
    for label in labels.names().iter().filter(|label| cell::is_missing(label)) {
        notes.push(format!("'{label}' in '{name}' is taken as a class; empty those cells if it means missing."));
    }
    Ok(())
}
