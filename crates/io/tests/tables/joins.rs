//! Phenotype and covariate files.

use nuclet_io::table::{Labelled, Roles, SampleFiles, read_inputs, read_labelled};

use super::genotypes::{BED, BIM, FAM, folder, ids, vcf};
use super::*;

/// A height for each person of the `FAM`, in another order and with a stranger.
const HEIGHTS: &str = "g a 1.5\nf 7 1.4\nh z 9.9\nf 007 1.3\nf b 1.2\nf a 1.1\n";
const BED_FILES: [(&str, &[u8]); 3] = [("s.bed", &BED), ("s.bim", BIM.as_bytes()), ("s.fam", FAM.as_bytes())];

/// Joins `pheno` and `covar`, unless they are empty, to the first of the `data` files.
fn join(data: &[(&str, &[u8])], pheno: &str, covar: &str, roles: &Roles) -> Result<Labelled> {
    let folder = folder(&[data, &[("pheno", pheno.as_bytes()), ("covar", covar.as_bytes())]].concat());
    let file = |name, content: &str| (!content.is_empty()).then(|| folder.path().join(name));
    let files = SampleFiles { pheno: file("pheno", pheno), covar: file("covar", covar) };
    read_labelled(&folder.path().join(data[0].0), &files, roles, None)
}

fn join_bed(pheno: &str, covar: &str) -> Result<Labelled> {
    join(&BED_FILES, pheno, covar, &Roles::default())
}

fn join_vcf(samples: &str, pheno: &str) -> Result<Labelled> {
    let text = vcf(samples, "1 1 rs1 A G . . . GT 0/0 0/1 1/1\n");
    join(&[("s.vcf", text.as_bytes())], pheno, "", &Roles::default())
}

fn values(values: &[f32]) -> Target {
    Target::Values(values.iter().map(|&value| value.into()).collect())
}

fn strings(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

#[track_caller]
fn assert_noted(labelled: &Labelled, words: &str) {
    assert!(labelled.notes.iter().any(|note| note.contains(words)), "{:?}", labelled.notes);
}

#[test]
fn every_way_of_writing_a_phenotype_file_is_joined_by_id() {
    let headed = format!("FID IID height\n{HEIGHTS}");
    let forms = [
        HEIGHTS.to_owned(),
        HEIGHTS.replace(' ', "\t").replace('\n', "\t\n"),
        HEIGHTS.replace(" 1.", "\t1.").replace(" 9.", "\t9."),
        format!("#{}", headed.replace(' ', "\t")),
        format!("\u{feff}{}", headed.to_lowercase().replace(' ', ",").replace('\n', "\r\n")),
        headed.replace(' ', "   ").replace('\n', " \n "),
        headed.replace(' ', ";").replace('.', ","),
        format!("FID IID height\n{}", HEIGHTS.replace(' ', "\t")),
        format!("FID\tIID\theight\n{HEIGHTS}"),
        format!("## exported today\n{headed}"),
        "\"IID\",\"height\",\"FID\"\na,1.1,f\na,1.5,g\nb,1.2,f\n\"007\",1.3,f\n7,1.4,f\n".into(),
    ];
    for form in forms {
        let found = join_bed(&form, "").unwrap_or_else(|error| panic!("{form}: {error}"));
        assert_eq!(found.target, values(&[1.1, 1.2, 1.3, 1.4, 1.5]), "{form}");
        assert_eq!(found.inputs.names(), ["rs1", "2:555:C:T", "sex"], "{form}");
    }
}

#[test]
fn zero_is_missing_only_beside_twos() {
    for (cells, labels, rows) in [
        (["1", "2", "0", "-9", "2.0"], &["1", "2", "2"][..], &[0, 1, 4][..]),
        (["1", "0", "NA", "-9.0", "0"], &["1", "0", "0"], &[0, 1, 4]),
        (["0", "1", "2", "3", "nan"], &["0", "1", "2", "3"], &[0, 1, 2, 3]),
        (["ill", "NA", "well", "-9", "ill"], &["ill", "well", "ill"], &[0, 2, 4]),
    ] {
        let lines = ["f a", "f b", "f 007", "f 7", "g a"].iter().zip(cells).map(|(id, cell)| format!("{id} {cell}\n"));
        let found = join_bed(&lines.collect::<String>(), "").unwrap();
        assert_eq!((found.target, &found.rows[..]), (classes(labels), rows));
    }
    // The only case is a stranger.
    assert_eq!(join_bed("f a 1\nf b 0\nh z 2\n", "").unwrap().target, classes([1]));
}

#[test]
fn the_target_is_chosen_and_no_other_phenotype_is_an_input() {
    let pheno = "FID IID ill mass\ng a 2 70.5\nf b 1 NA\nf a 1 60.5\n";
    let first = join_bed(pheno, "").unwrap();
    assert_eq!((&first.target, first.inputs.target_name()), (&classes([1, 1, 2]), Some("ill")));
    assert_noted(&first, "The target is 'ill', the first phenotype");
    assert_noted(&first, "lacks 2 of the 5 people ('f 007', 'f 7'), who are left out");

    let named = |name: &str| join(&BED_FILES, pheno, "", &Roles { target: Some(name.into()), ..Roles::default() });
    let mass = named("Mass").unwrap();
    assert_eq!(
        (&mass.target, &mass.rows[..], ids(&mass.inputs)),
        (&values(&[60.5, 70.5]), &[0, 4][..], "f a,g a".into())
    );
    assert_eq!(shown(&mass.inputs), "rs1,2:555:C:T,sex;G/G,C/C,1;A/G,C/C,2");
    assert_refused(named("phenotype"), "no phenotype 'phenotype': choose one of 'ill', 'mass'");
}

#[test]
fn covariates_are_marked_replace_their_namesakes_and_outlast_a_choice_of_columns() {
    let covar = "FID IID PAT MAT SEX PHENOTYPE PC1 site\ng a 0 0 0 2 -9 Oslo\nf b 0 0 1 2 0 NA\nf a 0 0 1 1 0.5 Rome\n";
    let found = join_bed("", covar).unwrap();
    assert_eq!(shown(&found.inputs), "rs1,2:555:C:T,SEX,PC1,site;G/G,C/C,1,0.5,Rome;,C/C,1,0,;A/G,C/C,0,,Oslo");
    assert_eq!(found.inputs.covariates().collect::<Vec<_>>(), ["SEX", "PC1", "site"]);
    assert_eq!(found.target, classes([1, 2, 2]));

    let roles = Roles { columns: strings(&["rs1"]), drop: strings(&["site"]), ..Roles::default() };
    let found = join(&BED_FILES, HEIGHTS, covar, &roles).unwrap();
    assert_eq!((found.inputs.names(), found.target), (&strings(&["rs1", "SEX", "PC1"])[..], values(&[1.1, 1.2, 1.5])));
    assert_eq!(found.inputs.covariates().collect::<Vec<_>>(), ["SEX", "PC1"]);
}

#[test]
fn one_file_for_both_does_not_make_the_target_a_covariate() {
    for (header, covariate) in [("FID IID y age\n", "age"), ("", "COVAR2")] {
        let content = format!("{header}f a 1 30\nf b 2 40\n");
        let folder = folder(&[&BED_FILES[..], &[("both", content.as_bytes())]].concat());
        let files = SampleFiles { pheno: Some(folder.path().join("both")), covar: Some(folder.path().join("both")) };
        let found = read_labelled(&folder.path().join("s.bed"), &files, &Roles::default(), None).unwrap();
        assert_eq!(found.inputs.names(), ["rs1", "2:555:C:T", "sex", covariate]);
    }
}

#[test]
fn a_sample_name_is_an_iid_or_both_ids() {
    assert_eq!(join_vcf("7 g_a f_007", HEIGHTS).unwrap().target, values(&[1.4, 1.5, 1.3]));
    assert_eq!(join_vcf("x y z", "#IID\ty\nz\t0.5\nx\t1.5\n").unwrap().target, values(&[1.5, 0.5]));
    assert_eq!(join_bed("IID y\n7 0.5\n007 1.5\n", "").unwrap().target, values(&[1.5, 0.5]));
}

#[test]
fn a_table_with_id_columns_is_joined_and_its_ids_stay_text() {
    // More than a column spells out, and pairs that are one number.
    let spellings = |n: usize| {
        [format!("{n}.1"), format!("{n}.10"), format!("{n}e3"), format!("{n}000"), format!("9007199254740{n:03}")]
    };
    let people: Vec<String> = (1..40).flat_map(spellings).collect();
    let table: String = people.iter().map(|id| format!("7,{id},1,2,3\n")).collect();
    let pheno: String = people.iter().enumerate().rev().map(|(row, id)| format!("7 {id} {row}.5 2\n")).collect();
    let (table, pheno) = (format!("FID,IID,dose,mass,Phenotype\n{table}"), format!("FID IID y mass\n{pheno}"));
    let found = join(&[("t.csv", table.as_bytes())], &pheno, "", &Roles::default()).unwrap();
    assert_eq!(found.target, Target::Values((0..people.len()).map(|row| row as f64 + 0.5).collect()));
    assert_eq!(found.inputs.names(), ["dose"]);

    let table = b"iid,dose,ill\na,1,no\nb,2,yes\n";
    let found = join(&[("t.csv", table)], "", "IID age\nb 40\na 30\n", &Roles::default()).unwrap();
    assert_eq!((shown(&found.inputs), found.target), ("dose,age;1,30;2,40".into(), classes(["no", "yes"])));
}

#[test]
fn a_doubtful_join_is_refused_with_the_file_and_an_example() {
    for (pheno, cause) in [
        ("f a 1\nf b 2\nf a 2\n", "pheno: the id 'f a' is there twice"),
        ("x a 1\nx b 2\n", "pheno: none of its ids, such as 'x a', is among those of"),
        ("IID y\na 1\nb 2\n", "the id 'a' fits both 'f a' and 'g a'"),
        ("a 1\nb 2\n", "pheno: it holds no values"),
        ("FID IID\nf a\n", "pheno: it holds no values"),
        ("FID,IID,y\nf,a,1\nf,,2\n", "data row 2 has no IID"),
        ("f a 0.5\nf b (0.5)\n", "pheno: column 'PHENO1' has '(0.5)' in data row 2"),
        ("f a NA\nf b -9\n", "pheno: the target 'PHENO1' has no values"),
        ("f a 1 2\nf b 2\n", "pheno: line 2 has 3 cells"),
    ] {
        assert_refused(join_bed(pheno, ""), cause);
    }
    assert_refused(join_bed("f a 1\n", "f b 1\n"), "none of its people is in both");
    assert_refused(join_vcf("a b 7", HEIGHTS), "the id 'a' fits both 'g a' and 'f a'");
    assert_refused(join_vcf("b b 7", HEIGHTS), "s.vcf: the id 'b' is there twice");
    assert_refused(join_vcf("a b 7", ""), "s.vcf: it holds no phenotype: give --pheno");
    let unknown =
        [BED_FILES[0], BED_FILES[1], ("s.fam", b"f a 0 0 1 -9\nf b 0 0 1 0\nf c 0 0 1 NA\nf d 0 0 1 0\nf e 0 0 1 0\n")];
    assert_refused(join(&unknown, "", HEIGHTS, &Roles::default()), "s.bed: it holds no phenotype");
    assert_refused(join(&[("t.csv", b"a,b\n1,2\n")], HEIGHTS, "", &Roles::default()), "t.csv: no column is headed IID");
}

#[test]
fn prediction_needs_the_covariates_of_everyone() {
    let folder = folder(&[&BED_FILES[..], &[("all", HEIGHTS.as_bytes()), ("some", &HEIGHTS.as_bytes()[8..])]].concat());
    let inputs = |covar| read_inputs(&folder.path().join("s.bed"), Some(&folder.path().join(covar)), None, &Silent);
    assert_eq!(shown(&inputs("all").unwrap().retain(|column| column == 4).unwrap()), "COVAR1;1.1;1.2;1.3;1.4;1.5");
    assert_refused(inputs("some"), "some lacks 1 of the 5 people ('g a')");
}
