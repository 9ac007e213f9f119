//! From genotype, phenotype and covariate files to predictions.

use nuclet::random::{Draw, stream};

use crate::formats::gzipped;
use crate::scratch::{SHAPES, Scratch};

const VARIANTS: usize = 6;
const PEOPLE: usize = 300;
const JOINED: &str = "--pheno traits.txt --covar pcs.eigenvec";

/// Writes one cohort as `study.bed`, `study.vcf` and `study.raw`, with `traits.txt` and `pcs.eigenvec` in reverse
/// order. Returns each person's `asthma`, which is 2 where just one of rs1 and rs4 is `A/A`.
pub fn write_cohort(scratch: &Scratch, people: usize) -> Vec<String> {
    let mut random = stream(0, "cohort", 0);
    let copies_of_g: Vec<[usize; VARIANTS]> =
        (0..people).map(|_| std::array::from_fn(|_| [0, 0, 1, 2][random.below(4)])).collect();
    let status = |copies: &[usize; VARIANTS]| 1 + usize::from((copies[1] == 0) != (copies[4] == 0));
    let each = |line: &dyn Fn(usize, &[usize; VARIANTS]) -> String| -> Vec<String> {
        copies_of_g.iter().enumerate().map(|(person, copies)| line(person, copies)).collect()
    };
    let reversed = |lines: Vec<String>| lines.into_iter().rev().collect::<String>();
    let pedigree = |person: usize| format!("=F{} {person:03} 0 0 {} -9", person / 2, 1 + person % 2);

    let (mut bed, mut bim) = (vec![0x6c, 0x1b, 0x01], String::new());
    let names = each(&|person, _| format!(" =F{}_{person:03}", person / 2)).concat();
    let mut vcf = format!("##fileformat=VCFv4.2\n#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT{names}\n");
    let mut raw = "FID IID PAT MAT SEX PHENOTYPE".to_owned();
    for variant in 0..VARIANTS {
        let packed =
            |four: &[[usize; VARIANTS]]| four.iter().rfold(0, |byte, copies| byte << 2 | [0, 2, 3][copies[variant]]);
        bed.extend(copies_of_g.chunks(4).map(packed));
        bim += &format!("{} rs{variant} 0 500 A G\n", variant + 1);
        let calls = each(&|_, copies| [" 1/1:9", " 1|0:9", " 0/0:9"][copies[variant]].to_owned()).concat();
        vcf += &format!("chr{} 500 rs{variant} G A . . . GT:DP{calls}\n", variant + 1);
        raw += &format!(" rs{variant}_G");
    }
    raw +=
        &each(&|person, copies| format!("\n{} {}", pedigree(person), copies.map(|count| count.to_string()).join(" ")))
            .concat();
    let traits = each(&|person, copies| {
        format!("=F{} {person:03} {} {}.5\n", person / 2, status(copies), 60 + 9 * status(copies))
    });
    scratch.write("study.bed", bed);
    scratch.write("study.bim", bim);
    scratch.write("study.fam", each(&|person, _| pedigree(person) + "\n").concat());
    scratch.write("study.vcf", vcf.replace(' ', "\t"));
    scratch.write("study.raw", raw);
    scratch.write("traits.txt", format!("FID IID asthma mass\n{}", reversed(traits)));
    scratch.write(
        "pcs.eigenvec",
        reversed(each(&|person, _| format!("=F{} {person:03} 0.{}\n", person / 2, person * 37 % 100))),
    );
    each(&|_, copies| status(copies).to_string())
}

fn trained(options: &str) -> (Scratch, Vec<String>) {
    let scratch = Scratch::new();
    let asthma = write_cohort(&scratch, PEOPLE);
    scratch.ok(&format!("train study.bed {JOINED} --model terms --budget 0.02 -o model {options}"));
    (scratch, asthma)
}

#[test]
fn a_model_of_a_bed_predicts_alike_on_every_format_and_names_the_people() {
    let (scratch, asthma) = trained("");
    let predict = |data: &str| scratch.ok(&format!("predict model {data} --covar pcs.eigenvec --probabilities"));
    let bed = predict("study.bed");
    assert!(bed.out.starts_with("input,label,confidence,sure,runner_up,runner_up_confidence,p_1,p_2,fid,iid\n"));
    assert_eq!(bed.column("label"), asthma);
    assert_eq!(["input", "fid", "iid"].map(|name| bed.rows()[7][name].clone()), ["7", "'=F3", "007"]);
    assert_eq!(predict("study.raw").out, bed.out);

    scratch.write("study.vcf.gz", gzipped(&scratch.read("study.vcf")));
    let vcf = predict("study.vcf.gz");
    assert_eq!(vcf.says("without 'sex'").column("p_2"), bed.column("p_2"));
    assert_eq!(["fid", "iid"].map(|name| vcf.rows()[7][name].clone()), ["", "'=F3_007"]);
    for data in ["study.bed", "study.vcf", "study.raw"] {
        let scores = scratch.ok(&format!("evaluate model {data} {JOINED} --json")).json();
        assert_eq!((scores["examples"].as_u64(), scores["accuracy"].as_f64()), (Some(PEOPLE as u64), Some(1.0)));
    }
}

#[test]
fn a_regressor_remembers_its_phenotype_and_only_genotypes_have_ids() {
    let (scratch, _) = trained("--target mass --columns rs1,rs4 --drop COVAR1");
    assert!(scratch.ok(&format!("evaluate model study.vcf {JOINED} --json")).json()["r2"].as_f64().unwrap() > 0.99);
    assert!(scratch.ok("predict model study.vcf").out.starts_with("input,value,fid,iid\n"));
    scratch.write("plain.csv", "rs1,rs4\nA/A,G/G\n");
    assert!(scratch.ok("predict model plain.csv").out.starts_with("input,value\n"));
    assert_eq!(scratch.ok("predict model plain.csv study.bed").column("iid")[..2], ["", "000"]);
}

#[test]
fn people_without_covariates_are_left_out_of_training_but_stop_a_prediction() {
    let (scratch, _) = trained("");
    scratch.write("fewer", scratch.text("pcs.eigenvec").split_once('\n').unwrap().1);
    let training = scratch.ok("train study.bed --pheno traits.txt --covar fewer --model terms --budget 0.02 -o other");
    training.says("fewer lacks 1 of the 300 people").says("299 examples").says("'asthma', the first phenotype");
    assert!(scratch.exits(1, "predict model study.bed --covar fewer").says("'=F149 299'").out.is_empty());
    scratch.exits(1, "predict model study.bed").says("trained with the covariates 'COVAR1': give them with --covar");
    scratch.exits(1, "evaluate model study.bed --covar fewer").says("no phenotype 'asthma': give --pheno");
}

#[test]
fn parts_of_a_scan_give_the_model_of_one_run_and_wrong_parts_are_refused() {
    let (scratch, _) = trained("");
    let job = format!("study.bed {JOINED} --model terms --budget 0.02");
    for part in [1, 2, 3] {
        scratch.ok(&format!("scan {job} --part {part} --parts 3 -o {part}.scan"));
    }
    scratch.ok(&format!("train {job} --scans 3.scan 1.scan 2.scan -o merged"));
    assert_eq!(scratch.read("merged"), scratch.read("model"));

    scratch.write("cut.scan", &scratch.read("1.scan")[..30]);
    for (options, cause) in [
        ("--scans 1.scan 3.scan", "part 2 of 3 of the scan is missing"),
        ("--scans 1.scan 1.scan 2.scan", "part 1 of the scan is there twice"),
        ("--scans 1.scan 2.scan 3.scan --target mass", "scanned with other data"),
        ("--scans cut.scan", "cut.scan: this is no scan of pairs"),
    ] {
        scratch.exits(1, &format!("train {job} {options} -o merged")).says(cause);
    }
    scratch.exits(2, &format!("scan {job} --part 4 --parts 3 -o 4.scan")).says("from 1 to the number of parts");
}

#[test]
fn terms_are_placed_in_the_genome_and_the_report_shows_their_outcomes() {
    let (scratch, _) = trained("");
    let term = &scratch.ok("explain model --json").json()["terms"][0];
    let places = serde_json::json!([["rs1", "rs4"], ["2", "5"], [500, 500]]);
    assert_eq!(serde_json::json!([term["columns"], term["chromosomes"], term["positions"]]), places);
    scratch.ok("explain model --report page.html").says("Interactions").says("2:500, 5:500").says("Best pairs");
    let page = scratch.text("page.html");
    assert!(
        ["<h2>Interactions</h2>", "95% interval", "rs1 = A/G", "<h2>Best pairs</h2>"]
            .iter()
            .all(|part| page.contains(part))
    );
}

#[test]
fn a_covariate_called_sex_is_never_taken_from_the_fam() {
    let scratch = Scratch::new();
    write_cohort(&scratch, PEOPLE);
    let sexes: String = (0..PEOPLE).map(|person| format!("=F{} {person:03} {}\n", person / 2, person % 2)).collect();
    scratch.write("sexes", format!("FID IID sex\n{sexes}"));
    scratch.ok("train study.bed --pheno traits.txt --covar sexes --model terms --budget 0.02 -o model");
    scratch.exits(1, "predict model study.bed").says("trained with the covariates 'sex'");
}

#[test]
fn variants_are_also_found_by_the_names_that_format_1_gave_them() {
    let scratch = Scratch::new();
    write_cohort(&scratch, PEOPLE);
    let bim = scratch.text("study.bim");
    scratch.write("study.bim", bim.replace("rs1", "2:500").replace("rs0", "rs").replace("rs4", "rs"));
    scratch.ok("train study.bed --pheno traits.txt --model terms --budget 0.02 -o model");
    let wanted = scratch.ok("predict model study.bed").out;
    scratch.write("study.bim", bim.replace("rs1", ".").replace("rs0", "rs").replace("rs4", "rs"));
    assert_eq!(scratch.ok("predict model study.bed").out, wanted);
    let table = nuclet_io::table::read(&scratch.path("study.bed")).unwrap();
    assert_eq!(["rs", "2:500", "rs (line 5)"].map(table.finder()), [Some(0), Some(1), Some(4)]);
}

#[test]
fn doses_of_the_other_allele_are_refused() {
    let scratch = Scratch::new();
    write_cohort(&scratch, PEOPLE);
    scratch.write("alone.raw", scratch.read("study.raw"));
    scratch.write("other.raw", scratch.text("study.raw").replace("rs4_G", "rs4_A"));
    scratch.ok("train alone.raw --pheno traits.txt --model terms --budget 0.02 -o model");
    scratch.exits(1, "predict model other.raw").says("needs: 'rs4_G'");
}

#[test]
fn joined_files_are_never_overwritten_and_are_refused_for_pictures() {
    let (scratch, _) = trained("");
    for input in ["traits.txt", "pcs.eigenvec", "study.bim"] {
        scratch.exits(1, &format!("train study.raw {JOINED} -o {input}")).says("would overwrite");
        scratch.exits(1, &format!("evaluate model study.bed {JOINED} --report {input}")).says("would overwrite");
    }
    scratch.exits(1, "train study.vcf -o other").says("study.vcf: it holds no phenotype");
    scratch.classes("shapes", &SHAPES, 2);
    scratch.exits(2, "train shapes --pheno traits.txt -o other").says("not pictures");
    scratch.exits(2, "predict model shapes --covar pcs.eigenvec").says("not pictures");
    scratch.exits(2, "train --font fonts --text 01 --covar pcs.eigenvec -o other").says("cannot be used with");
}
