//! The `.bim` and `.fam` files that lie beside PLINK's genotypes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use nuclet::data::table::{Column, SampleId, Variant};
use nuclet::{Error, Result};

use super::site::{NO_ID, Site};
use super::{People, pedigree};
use crate::Naming;
use crate::table::ending;

/// The other files that reading this one may read.
pub fn companions(path: &Path) -> Vec<PathBuf> {
    match ending(path).as_deref() {
        Some("bed") => vec![beside(path, "bim"), beside(path, "fam")],
        Some("raw") => vec![beside(path, "bim")],
        _ => Vec::new(),
    }
}

/// `study.bim` for `study.bed` or `study.raw.gz`.
pub(super) fn beside(path: &Path, wanted: &str) -> PathBuf {
    let is_zipped = path.extension().map(|last| last.to_string_lossy().to_lowercase()) != ending(path);
    if is_zipped { path.with_extension("").with_extension(wanted) } else { path.with_extension(wanted) }
}

/// Each site has two alleles.
pub(super) fn read_bim(path: &Path) -> Result<Vec<Site>> {
    let mut taken = HashSet::new();
    let site = |(line, [chromosome, id, _, position, first, second]): (usize, [&str; 6])| {
        let name = if id == NO_ID { format!("{chromosome}:{position}") } else { id.to_owned() };
        let stored_name = Some(if taken.insert(name.clone()) { name } else { format!("{name} (line {line})") });
        // R writes 100000 as 1e+05. A negative position marks an unplaced variant, and becomes 0.
        let position: f64 = position.parse().map_err(|_| {
            Error::Data(format!("the position of '{id}' in {} is '{position}', not a number", path.display()))
        })?;
        let site = Site::new(chromosome, position as u64, id, [first, second]);
        Ok(Site { variant: Variant { stored_name, ..site.variant }, ..site })
    };
    (1..).zip(records(&text(path)?, path)?).map(site).collect()
}

pub(super) fn read_fam(path: &Path) -> Result<People> {
    let text = text(path)?;
    let people = records(&text, path)?;
    let ids = people.iter().map(|[fid, iid, ..]| SampleId { fid: Some((*fid).to_owned()), iid: (*iid).to_owned() });
    let [sex, phenotype] = [4, 5].map(|field| Column::from_texts(people.iter().map(|person| person[field])));
    Ok(People { ids: ids.collect(), columns: pedigree::columns(&sex, &phenotype).naming(path)? })
}

fn text(path: &Path) -> Result<String> {
    std::fs::read_to_string(path)
        .map_err(|cause| Error::Data(format!("it needs {} beside it: {cause}", path.display())))
}

/// The six fields of each line.
fn records<'a>(text: &'a str, path: &Path) -> Result<Vec<[&'a str; 6]>> {
    let record = |(number, line): (usize, &'a str)| {
        let fields: Vec<&str> = line.split_whitespace().take(6).collect();
        fields
            .try_into()
            .map_err(|_| Error::Data(format!("line {number} of {} has fewer than six fields", path.display())))
    };
    let lines = text.trim_start_matches('\u{feff}').lines();
    (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty()).map(record).collect()
}
