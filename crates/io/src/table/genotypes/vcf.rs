//! The Variant Call Format, read a variant at a time.

use std::collections::HashMap;
use std::io::{BufRead, Read};
use std::path::Path;

use noodles_vcf::Record;
use noodles_vcf::io::Reader;
use noodles_vcf::record::Samples;
use nuclet::data::table::{Column, SampleId};
use nuclet::{Error, Result, Table};

use super::People;
use super::site::{self, NO_ID, Site};
use crate::array::unzipped;
use crate::table::delimited::{LONGEST_LINE, damaged, too_long};

/// The fields before the first sample's, from `CHROM` to `FORMAT`.
const FIXED_FIELDS: usize = 9;

pub(super) fn read(path: &Path) -> Result<Table> {
    let mut file = unzipped(path).map_err(Error::io(path))?;
    let (mut line, mut record) = (Vec::new(), Record::default());
    let (mut ids, mut sites, mut columns) = (Vec::new(), Vec::new(), Vec::new());
    for number in 1_u64.. {
        line.clear();
        match file.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).map_err(damaged)? as u64 {
            0 => break,
            LONGEST_LINE => return Err(too_long(number)),
            _ => {}
        }
        match line.trim_ascii_end() {
            // The meta-information is not needed, and many a file's would not pass a strict parser.
            [] | [b'#', b'#', ..] => {}
            header if ids.is_empty() => ids = sample_ids(header)?,
            text => {
                Table::check_size(ids.len(), sites.len() + 1)?;
                let (site, column) =
                    variant(text, &mut record, &ids).map_err(|cause| Error::Data(format!("line {number}: {cause}")))?;
                sites.push(site);
                columns.push(column);
            }
        }
    }
    if sites.is_empty() {
        return Err(Error::Data("the VCF has no variants".into()));
    }
    super::table(site::named(sites, columns), People { ids, columns: Vec::new() })
}

fn sample_ids(header: &[u8]) -> Result<Vec<SampleId>> {
    let Some(header) = str::from_utf8(header).ok().filter(|header| header.starts_with("#CHROM\t")) else {
        return Err(Error::Data(
            "this is not a VCF: it needs a line of #CHROM, POS and so on, parted by tabs, before its variants".into(),
        ));
    };
    let names = header.split('\t').skip(FIXED_FIELDS);
    let ids: Vec<SampleId> = names.map(|name| SampleId { fid: None, iid: name.trim().to_owned() }).collect();
    if ids.is_empty() {
        return Err(Error::Data("the VCF lists sites but no samples: give one that has genotypes".into()));
    }
    Ok(ids)
}

fn variant(line: &[u8], record: &mut Record, ids: &[SampleId]) -> Result<(Site, Column), String> {
    Reader::new(line).read_record(record).map_err(|cause| cause.to_string())?;
    let samples = record.samples();
    if samples.keys().iter().next() != Some("GT") {
        return Err("there are no genotypes: FORMAT must start with GT, and have the samples after it; for dosages, \
                    write a .raw file with plink2 --export A"
            .into());
    }
    let position = record.variant_start().transpose().map_err(|_| "POS is not a whole number")?;
    let (id, alternates) = (record.ids(), record.alternate_bases());
    let id = Some(id.as_ref()).filter(|id| !id.is_empty()).unwrap_or(NO_ID);
    let alleles = [record.reference_bases()].into_iter().chain(alternates.as_ref().split_terminator(','));
    let site = Site::new(record.reference_sequence_name(), position.map_or(0, |at| at.get() as u64), id, alleles);
    let column = genotypes(&samples, &site.alleles, ids)?;
    Ok((site, column))
}

/// Each distinct call is spelled once. The usual ones are then found without hashing.
fn genotypes(samples: &Samples, alleles: &[String], ids: &[SampleId]) -> Result<Column, String> {
    let (mut usual, mut others) = ([[None; 10]; 10], HashMap::new());
    let (mut levels, mut codes) = (Vec::new(), Vec::with_capacity(ids.len()));
    let mut samples = samples.iter();
    for (id, sample) in ids.iter().zip(&mut samples) {
        let call = sample.as_ref().as_bytes().split(|&byte| byte == b':').next().unwrap_or_default();
        let known = match *call {
            [a @ b'0'..=b'9', b'/' | b'|', b @ b'0'..=b'9'] => &mut usual[usize::from(a - b'0')][usize::from(b - b'0')],
            _ => others.entry(call.to_vec()).or_default(),
        };
        if known.is_none() {
            let call = String::from_utf8_lossy(call);
            levels.push(spelled(&call, alleles).ok_or_else(|| {
                format!(
                    "sample '{id}' has the genotype '{call:.20}', but the alleles are numbered 0 to {}",
                    alleles.len() - 1
                )
            })?);
        }
        codes.push(*known.get_or_insert(levels.len() as u32 - 1));
    }
    match codes.len() + samples.count() {
        found if found == ids.len() => Ok(Column::from_codes(&levels, codes.into_iter().map(i64::from))),
        found => Err(format!("there are {found} genotypes for the header's {} samples", ids.len())),
    }
}

/// Empty if any allele is missing, and `None` if one is not among the site's. A haploid call is homozygous.
fn spelled(call: &str, alleles: &[String]) -> Option<String> {
    // Since VCF 4.4 the first allele may have a phase too.
    let indices = call.strip_prefix(['/', '|']).unwrap_or(call).split(['/', '|']);
    let allele = |index: &str| match index {
        "." => Some(""),
        _ => alleles.get(index.parse::<usize>().ok()?).map(String::as_str),
    };
    let mut called: Vec<&str> = indices.map(allele).collect::<Option<_>>()?;
    if let [only] = called[..] {
        called.push(only);
    }
    Some(if called.contains(&"") { String::new() } else { site::spelled(&mut called) })
}
