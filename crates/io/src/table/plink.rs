//! PLINK 1 genotypes: a `.bed` file with the `.bim` and `.fam` of the same name.
//!
//! Genotypes are spelled by their alleles, such as `A/G`, so that two files agree whichever allele each counts.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use nuclet::data::table::{Column, cell};
use nuclet::{Error, Result, Table};

/// The last byte says that each variant's genotypes lie together.
const MAGIC: [u8; 3] = [0x6c, 0x1b, 0x01];

pub(super) fn read(path: &Path) -> Result<Table> {
    let mut bed = BufReader::new(File::open(path).map_err(Error::io(path))?);
    let mut magic = [0; 3];
    if bed.read_exact(&mut magic).is_err() || magic != MAGIC {
        return Err(Error::Data("this is not a variant-major PLINK .bed file: write one with plink --make-bed".into()));
    }
    let [bim, fam] = ["bim", "fam"].map(|ending| path.with_extension(ending));
    let (bim_text, fam_text) = (companion(&bim)?, companion(&fam)?);
    let (variants, people) = (records(&bim_text, &bim)?, records(&fam_text, &fam)?);
    Table::check_size(people.len(), variants.len())?;
    let mut packed = vec![0; people.len().div_ceil(4)];
    let (found, wanted) =
        (bed.get_ref().metadata().map_err(Error::io(path))?.len(), MAGIC.len() + variants.len() * packed.len());
    if found != wanted as u64 {
        let (variants, people) = (variants.len(), people.len());
        return Err(Error::Data(format!(
            "it has {found} bytes, but the {variants} variants of its .bim and the {people} people of its .fam need {wanted}"
        )));
    }

    let (mut columns, mut taken) = (Vec::with_capacity(variants.len() + 2), HashSet::new());
    for (line, [chromosome, id, _, position, first, second]) in (1..).zip(variants) {
        bed.read_exact(&mut packed).map_err(Error::io(path))?;
        let mixed = format!("{}/{}", first.min(second), first.max(second));
        let levels = [format!("{first}/{first}"), String::new(), mixed, format!("{second}/{second}")];
        let codes = (0..people.len()).map(|person| i64::from(packed[person / 4] >> (person % 4 * 2) & 3));
        let name = if id == "." { format!("{chromosome}:{position}") } else { id.to_owned() };
        let name = if taken.insert(name.clone()) { name } else { format!("{name} (line {line})") };
        columns.push((name, Column::from_codes(&levels, codes)));
    }
    // Zero is missing only where the other values are 1 and 2, for controls and cases.
    let is_status = people.iter().all(|person| {
        cell::number(person[5]).is_none_or(|value| value.is_nan() || [-9.0, 0.0, 1.0, 2.0].contains(&value))
    });
    let known = |text: &str, zero_is_missing: bool| match cell::number(text) {
        Some(value) if value != -9.0 && !(zero_is_missing && value == 0.0) => value,
        _ => f64::NAN,
    };
    columns.push(("sex".into(), Column::from_numbers(people.iter().map(|person| known(person[4], true)))));
    columns.push(("phenotype".into(), Column::from_numbers(people.iter().map(|person| known(person[5], is_status)))));
    Table::new(columns)
}

fn companion(path: &Path) -> Result<String> {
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
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).map(record).collect()
}
