//! PLINK's `.raw` text: a line for each person, with the dose of one allele of each variant.

use std::collections::HashMap;
use std::path::Path;

use nuclet::data::table::{Column, SampleId};
use nuclet::{Error, Result, Table};

use super::companion::{beside, read_bim};
use super::site::{self, NO_ID, Site};
use super::{Genotypes, People, pedigree};
use crate::table::delimited::{self, Dialect};
use crate::table::grid;
use crate::table::header::Header;
use crate::table::ids::{self, is_heading};

const PEDIGREE: [&str; 6] = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"];

/// A dose column's heading: `rs1_A`, or `rs1_A(/G)` with the other allele.
struct Heading<'a> {
    id: &'a str,
    counted: &'a str,
    other: Option<&'a str>,
}

pub(super) fn read(path: &Path) -> Result<Table> {
    let find = |sample: &[_]| Header::with_ids(sample).unwrap_or_else(|| Err(not_raw()));
    let mut people = grid::columns(delimited::rows(path, Dialect::Plink)?.0, find, Default::default())?.0;
    // An unnamed column is a data frame's index.
    people.retain(|(name, _)| !name.is_empty());
    if people.len() <= PEDIGREE.len()
        || !people.iter().zip(PEDIGREE).all(|((name, _), wanted)| is_heading(name, &[wanted]))
    {
        return Err(not_raw());
    }
    // `--recode AD` follows each dose with a column that says whether it is 1.
    let doses = people.split_off(PEDIGREE.len()).into_iter().filter(|(name, _)| !name.ends_with("_HET"));
    let (titles, columns): (Vec<String>, Vec<Column>) = doses.unzip();
    let ids = ids::of_columns(Some(&people[0].1), &people[1].1);
    let headings = titles.iter().map(|title| Heading::parse(title)).collect::<Result<Vec<_>>>()?;
    // One fraction makes every column a dose, so that a file's columns are all of one kind.
    let mut are_calls = true;
    for (title, column) in titles.iter().zip(&columns) {
        are_calls &= is_whole(title, column, &ids)?;
    }

    let bim = beside(path, "bim");
    let sites = if bim.exists() { in_bim(&headings, &bim)? } else { in_header(&headings, &bim)? };
    let genotypes = |((heading, (name, site)), column): ((Heading, (String, Site)), Column)| match &site.alleles[..] {
        [first, second] if are_calls => {
            let levels = site::by_dose(heading.counted, if first == heading.counted { second } else { first });
            let doses = column.numbers().into_iter().flatten();
            let column = Column::from_codes(&levels, doses.map(|dose| if dose.is_nan() { -1 } else { dose as i64 }));
            Genotypes { name, variant: site.variant, column }
        }
        // The allele stays in the name, so that a file which counts the other one lacks this column.
        _ => Genotypes { name: format!("{name}_{}", heading.counted), variant: site.variant, column },
    };
    let genotypes = headings.into_iter().zip(sites).zip(columns).map(genotypes).collect();
    super::table(genotypes, People { ids, columns: pedigree::columns(&people[4].1, &people[5].1)? })
}

fn not_raw() -> Error {
    Error::Data(format!(
        "this is not a PLINK .raw file, whose header is {} and then the variants: write one with plink --recode A",
        PEDIGREE.join(" ")
    ))
}

impl<'a> Heading<'a> {
    fn parse(title: &'a str) -> Result<Self> {
        let both = title.strip_suffix(')').and_then(|open| open.rsplit_once("(/"));
        let (dose, other) = both.map_or((title, None), |(dose, other)| (dose, Some(other)));
        let (id, counted) = dose.rsplit_once('_').ok_or_else(|| {
            Error::Data(format!(
                "column '{title:.60}' does not name a variant and its allele, as rs1_A does: remove it, and give it \
                 with --pheno or --covar"
            ))
        })?;
        // With several other alleles, a dose does not say which of them a person has.
        Ok(Self { id, counted, other: other.filter(|other| !other.contains(',')) })
    }

    fn fits(&self, site: &Site) -> bool {
        let mut alleles = [self.counted].into_iter().chain(self.other);
        self.id == site.id && alleles.all(|allele| site.alleles.iter().any(|known| known == allele))
    }
}

/// Whether no dose has a fraction. Fails if a cell is no dose.
fn is_whole(title: &str, column: &Column, ids: &[SampleId]) -> Result<bool> {
    let no_dose = |row: usize| {
        Error::Data(format!(
            "column '{title}' has '{:.20}' for '{}': write a dose from 0 to 2 there, or NA",
            column.text(row),
            ids[row]
        ))
    };
    let doses = column.numbers().map_err(no_dose)?;
    match doses.iter().position(|dose| !dose.is_nan() && !(0.0..=2.0).contains(dose)) {
        Some(row) => Err(no_dose(row)),
        None => Ok(doses.iter().all(|dose| dose.is_nan() || [0.0, 1.0, 2.0].contains(dose))),
    }
}

/// Each heading's site and its name in a `.bim`, which may list more variants.
fn in_bim(headings: &[Heading], bim: &Path) -> Result<Vec<(String, Site)>> {
    let sites = read_bim(bim)?;
    let names = site::names(&sites);
    // Only their order tells apart variants that share an id and an allele.
    if sites.len() == headings.len() && headings.iter().zip(&sites).all(|(heading, site)| heading.fits(site)) {
        return Ok(names.into_iter().zip(sites).collect());
    }
    let mut by_id: HashMap<&str, Vec<usize>> = HashMap::new();
    sites.iter().enumerate().for_each(|(at, site)| by_id.entry(&site.id).or_default().push(at));
    let find = |heading: &Heading| {
        let mut fitting = by_id.get(heading.id).into_iter().flatten().filter(|&&at| heading.fits(&sites[at]));
        match (fitting.next(), fitting.next()) {
            (Some(&at), None) => Ok((names[at].clone(), sites[at].clone())),
            (first, _) => Err(Error::Data(format!(
                "column '{}_{}' fits {} in {}: put the .bim of these variants there, or move that one away",
                heading.id,
                heading.counted,
                if first.is_some() { "several variants" } else { "no variant" },
                bim.display()
            ))),
        }
    };
    headings.iter().map(find).collect()
}

/// Each heading's site and its name, from the header alone.
fn in_header(headings: &[Heading], bim: &Path) -> Result<Vec<(String, Site)>> {
    if headings.iter().any(|heading| heading.id == NO_ID) {
        return Err(Error::Data(format!(
            "some variants have the id '{NO_ID}', and the file gives no positions: put {} beside it, or name them with \
             plink --set-missing-var-ids",
            bim.display()
        )));
    }
    let site = |heading: &Heading| Site::new("0", 0, heading.id, [heading.counted].into_iter().chain(heading.other));
    let sites: Vec<Site> = headings.iter().map(site).collect();
    // A lone allele goes into the column's name anyway, and tells apart variants that share an id.
    let name = |(name, site): (String, Site)| (if site.alleles.len() == 1 { site.id.clone() } else { name }, site);
    Ok(site::names(&sites).into_iter().zip(sites).map(name).collect())
}
