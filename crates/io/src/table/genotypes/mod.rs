//! Genotype files. Each gives a row for each person, with its sample id, and a marked column for each variant.
//!
//! Genotypes are spelled by their alleles, such as `A/G`, so that two files agree whichever allele each counts.

mod bed;
mod companion;
mod pedigree;
mod raw;
mod site;
mod vcf;

pub use companion::companions;
use nuclet::data::table::{Column, SampleId, Variant};
use nuclet::{Error, Result, Table};
pub(super) use pedigree::{PHENOTYPE, SEX};

use super::Reader;

/// The reader for a file's ending.
pub(super) fn reader(ending: &str) -> Option<Reader> {
    Some(match ending {
        "bed" => bed::read,
        "raw" => raw::read,
        "vcf" => vcf::read,
        "bcf" => |_| unread("BCF", "bcftools view -Oz -o FILE.vcf.gz FILE.bcf"),
        "pgen" => |_| unread("PLINK 2's .pgen format", "plink2 --pfile FILE --make-bed --out FILE"),
        "bgen" => |_| unread("BGEN", "plink2 --bgen FILE.bgen ref-first --sample FILE.sample --make-bed --out FILE"),
        _ => return None,
    })
}

fn unread(format: &str, command: &str) -> Result<Table> {
    Err(Error::Data(format!("{format} is not read: convert it with {command}")))
}

/// One variant's column.
struct Genotypes {
    name: String,
    variant: Variant,
    column: Column,
}

/// What a file holds of its people beside their genotypes.
struct People {
    ids: Vec<SampleId>,
    columns: Vec<(String, Column)>,
}

/// The variants, and then the people's other columns.
fn table(genotypes: Vec<Genotypes>, people: People) -> Result<Table> {
    let part = |Genotypes { name, variant, column }| ((name.clone(), variant), (name, column));
    let (variants, columns): (Vec<_>, Vec<_>) = genotypes.into_iter().map(part).unzip();
    Table::new(columns.into_iter().chain(people.columns))?.with_variants(variants).with_sample_ids(people.ids)
}
