//! Sample ids in a table's columns, and matching those of two files.

use std::collections::{HashMap, HashSet};

use nuclet::data::table::{Column, ColumnBuilder, SampleId};
use nuclet::{Error, Result, Table};

pub(super) const ID_HEADINGS: [&str; 2] = ["FID", "IID"];

/// Whether a column's name is one of PLINK's `headings`, in any letter case and with or without a `#` before it.
pub(super) fn is_heading(name: &str, headings: &[&str]) -> bool {
    headings.iter().any(|heading| name.trim_start_matches('#').trim_start().eq_ignore_ascii_case(heading))
}

/// For a column that its name marks as ids, a builder that keeps their spelling.
pub(super) fn builder(name: &str) -> Option<ColumnBuilder> {
    is_heading(name, &ID_HEADINGS).then(ColumnBuilder::for_texts)
}

pub(super) fn of_columns(fid: Option<&Column>, iid: &Column) -> Vec<SampleId> {
    let id = |row| SampleId { fid: fid.map(|fid| fid.text(row).into_owned()), iid: iid.text(row).into_owned() };
    (0..iid.len()).map(id).collect()
}

/// A genotype file's ids, or those in a table's `FID` and `IID` columns.
pub(super) fn of_table(table: &Table) -> Result<Vec<SampleId>> {
    let column = |heading| Some(&table.columns()[table.names().iter().position(|name| is_heading(name, &[heading]))?]);
    match (table.sample_ids(), ID_HEADINGS.map(column)) {
        (Some(ids), _) => Ok(ids.to_vec()),
        (None, [fid, Some(iid)]) => Ok(of_columns(fid, iid)),
        (None, _) => Err(Error::Data("no column is headed IID, so its rows have no ids: add one".into())),
    }
}

/// As [`of_table`], for joining: fails if an id is empty or repeats.
pub(super) fn distinct(table: &Table) -> Result<Vec<SampleId>> {
    let ids = of_table(table)?;
    if let Some(row) = ids.iter().position(|id| id.iid.is_empty()) {
        return Err(Error::Data(format!("data row {} has no IID: fill it in, or remove the row", row + 1)));
    }
    let mut seen = HashSet::with_capacity(ids.len());
    match ids.iter().find(|&id| !seen.insert(id)) {
        Some(id) => Err(Error::Data(format!("the id '{id}' is there twice: remove or rename one"))),
        None => Ok(ids),
    }
}

/// For each of the `people`, their place among the `listed` ids of another file.
///
/// FID and IID must both agree where both files have them. A lone name is an IID, or PLINK's `FID_IID`.
pub(super) fn matched(people: &[SampleId], listed: &[SampleId]) -> Result<Vec<Option<usize>>> {
    let has_families = |ids: &[SampleId]| ids.iter().all(|id| id.fid.is_some());
    let by_family = has_families(people) && has_families(listed);
    let key = |id: &SampleId| SampleId { fid: id.fid.clone().filter(|_| by_family), iid: id.iid.clone() };
    let mut rows: HashMap<SampleId, Vec<usize>> = HashMap::with_capacity(listed.len());
    for (row, id) in listed.iter().enumerate() {
        let joined =
            id.fid.as_ref().filter(|_| !by_family).map(|fid| SampleId { fid: None, iid: format!("{fid}_{}", id.iid) });
        [key(id)].into_iter().chain(joined).for_each(|key| rows.entry(key).or_default().push(row));
    }

    let mut owners = vec![None; listed.len()];
    let find = |person| match rows.get(&key(person)).map_or(&[][..], Vec::as_slice) {
        [] => Ok(None),
        &[row] => {
            owners[row].replace(person).map_or(Ok(Some(row)), |other| Err(ambiguous(&listed[row], [other, person])))
        }
        &[first, second, ..] => Err(ambiguous(person, [&listed[first], &listed[second]])),
    };
    people.iter().map(find).collect()
}

fn ambiguous(id: &SampleId, [first, second]: [&SampleId; 2]) -> Error {
    Error::Data(format!(
        "the id '{id}' fits both '{first}' and '{second}': give both files an FID, or name a VCF's samples FID_IID"
    ))
}
