//! PLINK 1 genotypes: a `.bed` file with the `.bim` and `.fam` of the same name.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use nuclet::data::table::Column;
use nuclet::{Error, Result, Table};

use super::companion::{beside, read_bim, read_fam};
use super::site;

/// The last byte says that each variant's genotypes lie together.
const MAGIC: [u8; 3] = [0x6c, 0x1b, 0x01];

pub(super) fn read(path: &Path) -> Result<Table> {
    let mut bed = BufReader::new(File::open(path).map_err(Error::io(path))?);
    let mut magic = [0; 3];
    if bed.read_exact(&mut magic).is_err() || magic != MAGIC {
        return Err(Error::Data("this is not a variant-major PLINK .bed file: write one with plink --make-bed".into()));
    }
    let sites = read_bim(&beside(path, "bim"))?;
    let fam = read_fam(&beside(path, "fam"))?;
    let (variants, people) = (sites.len(), fam.ids.len());
    Table::check_size(people, variants)?;
    let mut packed = vec![0; people.div_ceil(4)];
    let (found, wanted) =
        (bed.get_ref().metadata().map_err(Error::io(path))?.len(), MAGIC.len() + variants * packed.len());
    if found != wanted as u64 {
        return Err(Error::Data(format!(
            "it has {found} bytes, but the {variants} variants of its .bim and the {people} people of its .fam need {wanted}"
        )));
    }

    let (mut columns, mut codes) = (Vec::with_capacity(variants), Vec::new());
    for site in &sites {
        bed.read_exact(&mut packed).map_err(Error::io(path))?;
        codes.clear();
        codes.extend(packed.iter().map(|byte| [0, 2, 4, 6].map(|shift| byte >> shift & 3)));
        let [none, one, two] = site::by_dose(&site.alleles[0], &site.alleles[1]);
        let codes = codes.as_flattened()[..people].iter().map(|&code| code.into());
        columns.push(Column::from_codes(&[two, String::new(), one, none], codes));
    }
    super::table(site::named(sites, columns), fam)
}
