//! PLINK's files and VCF.

use std::io::Write;

use nuclet::data::table::SampleId;

use super::*;

pub(super) const BED: [u8; 7] = [0x6c, 0x1b, 0x01, 0b11_10_01_00, 0b10, 0b00_00_11_11, 0b11];
pub(super) const BIM: &str = "1\trs1\t0\t100\tG\tA\n2\t.\t0\t555\tT\tC\n";
pub(super) const FAM: &str = "f a 0 0 1 1\nf b 0 0 2 2\nf 007 0 0 0 -9\nf 7 0 0 1 0\ng a 0 0 2 2\n";
const SHOWN: &str = "rs1,2:555:C:T,sex,phenotype;G/G,C/C,1,1;,C/C,2,2;A/G,T/T,,;A/A,T/T,1,;A/G,C/C,2,2";
const RAW: &str = "FID IID PAT MAT SEX PHENOTYPE rs1_A ._T\n\
                   f a 0 0 1 1 0 0\nf b 0 0 2 2 NA 0\nf 007 0 0 0 -9 1 2\nf 7 0 0 1 0 2 2\ng a 0 0 2 2 1 0\n";

/// A temporary folder of these files.
pub(super) fn folder(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, content)| std::fs::write(folder.path().join(name), content).unwrap());
    folder
}

/// Reads the first of the files.
fn read_first(files: &[(&str, &[u8])]) -> Result<Table> {
    nuclet_io::table::read(&folder(files).path().join(files[0].0))
}

fn bed(bed: &[u8], bim: &str, fam: &str) -> Result<Table> {
    read_first(&[("s.v2.bed", bed), ("s.v2.bim", bim.as_bytes()), ("s.v2.fam", fam.as_bytes())])
}

/// Spaces become tabs.
pub(super) fn vcf(samples: &str, records: &str) -> String {
    let body = format!("#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {samples}\n{records}");
    format!("##fileformat=VCFv4.2\n##INFO=<ID=AF,not well formed>\n{}", body.replace(' ', "\t"))
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut file = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    file.write_all(text.as_bytes()).unwrap();
    file.finish().unwrap()
}

/// Each column's chromosome and position, or `-` if it is no variant.
fn places(table: &Table) -> String {
    let place = |column| match table.variant(column) {
        Some(at) => format!(
            "{}@{}",
            at.chromosome.as_deref().unwrap_or("?"),
            at.position.map_or("?".into(), |at| at.to_string())
        ),
        None => "-".into(),
    };
    (0..table.names().len()).map(place).collect::<Vec<_>>().join(" ")
}

pub(super) fn ids(table: &Table) -> String {
    table.sample_ids().unwrap().iter().map(SampleId::to_string).collect::<Vec<_>>().join(",")
}

#[test]
fn a_bed_spells_genotypes_by_their_alleles_and_marks_its_variants() {
    let table = bed(&BED, BIM, FAM).unwrap();
    assert_eq!((shown(&table), places(&table)), (SHOWN.into(), "1@100 2@555 - -".into()));
    assert_eq!(ids(&table), "f a,f b,f 007,f 7,g a");
    let table = table.select(&[4, 2]).retain(|column| column > 0).unwrap();
    assert_eq!((ids(&table), places(&table)), ("g a,f 007".into(), "2@555 - -".into()));

    assert_refused(read_first(&[("s.v2.bed", &BED)]), "s.v2.bim");
    assert_refused(bed(&BED[..6], BIM, FAM), "need 7");
    assert_refused(bed(&BED, &BIM.replace("555", "far"), FAM), "'far', not a number");
}

#[test]
fn variants_without_an_id_of_their_own_are_named_by_place_and_alleles() {
    let bim =
        "1 rs1 0 5 G A\n1 rs1 0 5 T A\n23 . 0 1e+05 C A\n0 rs2 0 0 C A\n1 rs3 0 -9 C A\n1 sex 0 7 0 A\n1 . 0 5 A G\n";
    let table = bed(&[&BED[..3], &[0; 7]].concat(), bim, "f a 0 0 1 1\n").unwrap();
    assert_eq!(table.names()[..7], ["1:5:A:G", "1:5:A:T", "23:100000:A:C", "rs2", "rs3", "1:7:A", "1:5:A:G (2)"]);
    assert_eq!(places(&table), "1@5 1@5 23@100000 ?@? 1@? 1@7 1@5 - -");
    let records = "chrX 100000 . A C . . . GT 1\nchr1 5 rs1 A T . . . GT 1\nchr1 5 rs1 A G . . . GT 1\n";
    assert_eq!(read("s.vcf", vcf("a", records)).unwrap().names(), ["23:100000:A:C", "1:5:A:T", "1:5:A:G"]);
}

#[test]
fn a_vcf_gives_the_genotypes_of_the_bed_however_it_is_packed() {
    let text = vcf(
        "a b 007 7 e",
        "1 100 rs1 G A . . . GT 0/0 ./. 1|0 1/1 0/1\nchr2 555 . C T 9 PASS AF=1 GT 0|0 0/0 1/1 1|1 0/0\n",
    );
    let wanted = shown(&bed(&BED, BIM, FAM).unwrap().retain(|column| column < 2).unwrap());
    // bgzip writes blocks that end anywhere, and then an empty one.
    let blocks = [&text[..150], &text[150..], ""].map(gzipped).concat();
    let windows = text.replace('\n', "\r\n") + "\r\n";
    for (name, content) in [
        ("s.vcf", text.trim_end().as_bytes()),
        ("s.VCF", windows.as_bytes()),
        ("s.vcf.gz", &gzipped(&text)),
        ("s.vcf.bgz", &blocks),
    ] {
        let table = read(name, content).unwrap();
        assert_eq!(
            (shown(&table), places(&table), ids(&table)),
            (wanted.clone(), "1@100 2@555".into(), "a,b,007,7,e".into())
        );
    }
}

#[test]
fn every_kind_of_call_is_read() {
    let alternates: Vec<String> = (1..=30).map(|length| "T".repeat(length)).collect();
    let records = format!(
        "1 1 missing A G . . . GT . ./1 0|.\n\
         X 2 haploid A G . . . GT 0 1 |1|0\n\
         1 3 multi T G,CA . . . GT:DP:GL 2/1:3:1,2 0/2 .:0\n\
         1 4 many A {} . . . GT 10/1 0/0/2 2|2\n\
         1 5 fixed A . . . . GT 0/0 0/0 ./.\n",
        alternates.join(",")
    );
    let wanted = "missing,haploid,multi,many,fixed;,A/A,CA/G,T/TTTTTTTTTT,A/A;,G/G,CA/T,A/A/TT,A/A;,A/G,,TT/TT,";
    assert_eq!(shown(&read("s.vcf", vcf("a b c", &records)).unwrap()), wanted);

    // More genotypes than a byte can tell apart.
    let pairs: Vec<_> = (1..=30).flat_map(|first| (first..=30).map(move |second| (first, second))).collect();
    let calls: Vec<String> = pairs.iter().map(|(first, second)| format!("{second}/{first}")).collect();
    let record = format!("1 4 many A {} . . . GT {}\n", alternates.join(","), calls.join(" "));
    let table = read("s.vcf", vcf(&calls.join(" "), &record)).unwrap();
    for (row, (first, second)) in pairs.into_iter().enumerate() {
        assert_eq!(table.columns()[0].text(row), format!("{}/{}", alternates[first - 1], alternates[second - 1]));
    }
}

#[test]
fn a_vcf_that_cannot_give_genotypes_is_refused_with_the_cause() {
    for (content, cause) in [
        (vcf("", "1 1 a A G . . .\n"), "no samples"),
        (vcf("a b", ""), "no variants"),
        (vcf("a b", "1 1 a A G . . . DS 0.1 1.9\n"), "line 4: there are no genotypes"),
        (vcf("a b", "1 1 a A G . . . GT 0/1\n"), "line 4: there are 1 genotypes for the header's 2"),
        (vcf("a b", "1 1 a A G . . . GT 0/1 0/1 0/1\n"), "3 genotypes"),
        (vcf("a b", "1 1 a A G . . . GT 0/1 0/2\n"), "sample 'b' has the genotype '0/2'"),
        (vcf("a b", "1 one a A G . . . GT 0/1 0/1\n"), "POS"),
        ("a,b\n1,2\n".into(), "not a VCF"),
    ] {
        assert_refused(read("s.vcf", content), cause);
    }
    assert_refused(read("s.vcf.gz", &gzipped(&vcf("a", "1 1 a A G . . . GT 0/1\n"))[..90]), "cut short");
    assert_refused(read("s.bcf", "BCF"), "BCF is not read: convert it with bcftools");
    assert_refused(read("s.pgen", ""), "--make-bed");
}

#[test]
fn a_raw_file_beside_its_bim_is_the_bed() {
    let dominance = "FID IID PAT MAT SEX PHENOTYPE rs1_G rs1_HET ._C ._HET\nf a 0 0 1 1 2 0 2 0\nf b 0 0 2 2 NA NA 2 0\n\
                     f 007 0 0 NA NA 1 1 0 0\nf 7 0 0 1 0 0 0 0 0\ng a 0 0 2 2 1 1 2 0\n";
    let longer = format!("1 rs0 0 50 A C\n{BIM}");
    for (name, content, bim) in [
        ("s.v2.raw", RAW.as_bytes(), BIM),
        ("s.v2.raw", dominance.as_bytes(), BIM),
        ("s.v2.raw", RAW.replace(' ', "\t").as_bytes(), &longer),
        ("s.v2.raw.gz", &gzipped(RAW), BIM),
    ] {
        let table = read_first(&[(name, content), ("s.v2.bim", bim.as_bytes())]).unwrap();
        assert_eq!((shown(&table), places(&table)), (SHOWN.into(), "1@100 2@555 - -".into()));
        assert_eq!(ids(&table), "f a,f b,f 007,f 7,g a");
    }
    let beside = |bim: &str| read_first(&[("s.raw", RAW.as_bytes()), ("s.bim", bim.as_bytes())]);
    assert_refused(beside(&BIM.replace('A', "C")), "'rs1_A' fits no variant");
    assert_refused(beside(&format!("{BIM}3 . 0 9 T G\n")), "'._T' fits several variants");
}

#[test]
fn a_raw_file_alone_keeps_doses_unless_it_names_both_alleles() {
    let raw = |titles: &str, doses: [&str; 2]| {
        format!("FID IID PAT MAT SEX PHENOTYPE {titles}\nf a 0 0 1 0.5 {}\nf b p m 2 0 {}\n", doses[0], doses[1])
    };
    for (titles, doses, wanted) in [
        ("rs1_A c_2_T", ["0 NA", "2 1"], "rs1_A,c_2_T,sex,phenotype;0,NA,1,0.5;2,1,2,0"),
        ("rs1_A(/G) c_2_T(/C)", ["0 NA", "2 1"], "rs1,c_2,sex,phenotype;G/G,,1,0.5;A/A,C/T,2,0"),
        ("rs1_A(/G) c_2_T(/C)", ["0 NA", "2 1.25"], "rs1_A,c_2_T,sex,phenotype;0,NA,1,0.5;2,1.25,2,0"),
    ] {
        let table = read("s.raw", raw(titles, doses)).unwrap();
        assert_eq!((shown(&table), places(&table)), (wanted.into(), "?@? ?@? - -".into()));
    }
    let dosages = raw("rs1_A ._T", ["0.1 2", "1 0"]).replace(' ', "\t");
    let table = read_first(&[("s.raw", dosages.as_bytes()), ("s.bim", BIM.as_bytes())]).unwrap();
    assert_eq!(shown(&table), "rs1_A,2:555:C:T_T,sex,phenotype;0.1,2,1,0.5;1,0,2,0");
    assert_eq!(places(&table), "1@100 2@555 - -");

    for (content, cause) in [
        (raw("rs1_A", ["0", "-9"]), "'-9' for 'f b'"),
        (raw("rs1_A", ["AG", "1"]), "'AG' for 'f a'"),
        (raw("age", ["0", "1"]), "'age' does not name a variant"),
        (raw("rs1_A rs2_A", ["0 1", "1"]), "line 3 has 7 cells"),
        (raw("rs1_A", ["0", "1"]).replace("0.5", "0.5-"), "'phenotype' has '0.5-'"),
        (RAW.into(), "--set-missing-var-ids"),
        ("a b\n1 2\n".into(), "not a PLINK .raw file"),
    ] {
        assert_refused(read("s.raw", content), cause);
    }
}
