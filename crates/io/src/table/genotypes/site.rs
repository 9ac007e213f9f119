//! Naming variants and spelling their genotypes, alike for every format.

use std::collections::{HashMap, HashSet};

use nuclet::data::table::{Column, Variant};

use super::{Genotypes, PHENOTYPE, SEX};

/// The id of a variant that has none.
pub(super) const NO_ID: &str = ".";

/// A variant as its file describes it.
#[derive(Clone)]
pub(super) struct Site {
    pub id: String,
    pub variant: Variant,
    /// In the file's order.
    pub alleles: Vec<String>,
}

impl Site {
    /// Chromosome `0` and position 0 are unknown.
    pub fn new<'a>(chromosome: &str, position: u64, id: &str, alleles: impl IntoIterator<Item = &'a str>) -> Self {
        // PLINK drops the prefix that many a VCF has.
        let bare = ["chr", "Chr", "CHR"].iter().find_map(|prefix| chromosome.strip_prefix(prefix));
        let chromosome = Some(bare.unwrap_or(chromosome)).filter(|name| !["", "0", "."].contains(name));
        let variant = Variant {
            chromosome: chromosome.map(str::to_owned),
            position: Some(position).filter(|&at| at > 0),
            stored_name: None,
        };
        Self { id: id.to_owned(), variant, alleles: alleles.into_iter().map(str::to_owned).collect() }
    }

    /// Such as `2:555:C:T`. The id stands in for an unknown place.
    fn name_by_place(&self) -> String {
        // `0` and `.` stand for an allele that nobody has.
        let mut alleles: Vec<&str> =
            self.alleles.iter().map(String::as_str).filter(|allele| !["0", "."].contains(allele)).collect();
        alleles.sort_unstable();
        let alleles = alleles.join(":");
        match (&self.variant.chromosome, self.variant.position) {
            (Some(chromosome), Some(position)) => format!("{}:{position}:{alleles}", plink_code(chromosome)),
            _ => format!("{}:{alleles}", self.id),
        }
    }
}

/// PLINK 1 writes numbers where other programs write these letters.
fn plink_code(chromosome: &str) -> &str {
    match chromosome {
        "X" => "23",
        "Y" => "24",
        "XY" => "25",
        "M" | "MT" => "26",
        other => other,
    }
}

/// A distinct name for each site: its id if that is its own, and otherwise its place and alleles.
pub(super) fn names(sites: &[Site]) -> Vec<String> {
    let mut ids = HashSet::from([NO_ID, SEX, PHENOTYPE]);
    let shared: HashSet<&str> = sites.iter().map(|site| site.id.as_str()).filter(|id| !ids.insert(id)).collect();
    let mut repeats = HashMap::new();
    let name = |site: &Site| {
        if !shared.contains(site.id.as_str()) {
            return site.id.clone();
        }
        // Another variant may have this very name as its id.
        let name = site.name_by_place();
        let count = repeats.entry(name.clone()).or_insert(usize::from(ids.contains(name.as_str())));
        *count += 1;
        if *count == 1 { name } else { format!("{name} ({count})") }
    };
    sites.iter().map(name).collect()
}

/// Each site's column under its [name](names).
pub(super) fn named(sites: Vec<Site>, columns: Vec<Column>) -> Vec<Genotypes> {
    let parts = names(&sites).into_iter().zip(sites).zip(columns);
    let genotypes = |((name, Site { mut variant, .. }), column): ((String, Site), Column)| {
        variant.stored_name.take_if(|stored| *stored == name);
        Genotypes { name, variant, column }
    };
    parts.map(genotypes).collect()
}

/// A genotype as its alleles in sorted order.
pub(super) fn spelled(alleles: &mut [&str]) -> String {
    alleles.sort_unstable();
    alleles.join("/")
}

/// The genotypes with no, one and two copies of the `counted` allele.
pub(super) fn by_dose(counted: &str, other: &str) -> [String; 3] {
    [[other, other], [counted, other], [counted, counted]].map(|mut alleles| spelled(&mut alleles))
}
