//! What cells mean to a model.

use super::*;

const GENOTYPES: [&str; 3] = ["AA", "AG", "GG"];

/// Rows are sorted by class. It is sick where the genotype is AG or the dose is missing.
fn study() -> (Table, Target) {
    let is_sick = |row: &usize| row % 3 == 1 || row.is_multiple_of(4);
    let mut rows: Vec<usize> = (0..300).collect();
    rows.sort_by_key(is_sick);
    let dose = |row: &usize| if row.is_multiple_of(4) { f64::NAN } else { (row * 37 % 101) as f64 / 10.0 };
    let columns = [
        ("sample", Column::from_numbers((1001..1301).map(f64::from))),
        ("name", Column::from_texts(rows.iter().map(|row| format!("P{row}")))),
        ("snp", Column::from_codes(&GENOTYPES, rows.iter().map(|&row| row as i64 % 3))),
        ("dose", Column::from_numbers(rows.iter().map(dose))),
        ("smoker", Column::from_numbers(rows.iter().map(|row| f64::from(row % 7 < 3)))),
    ];
    (Table::new(columns).unwrap(), classes(rows.iter().map(is_sick)))
}

#[test]
fn terms_name_levels_and_missing_cells_but_never_identifiers() {
    let (table, target) = study();
    let model = train(&table, &target, &options(Kind::Terms)).unwrap();
    let found = terms(&model).terms;
    assert_eq!(found.iter().map(|term| term.conditions.concat()).collect::<Vec<_>>(), ["snp = AG", "dose is missing"]);
    assert!(found.iter().all(|term| term.weight > 2.0 && term.p_value < 1e-20));
    let cell = found[1].combinations.iter().find(|cell| cell.levels == ["is missing"]).unwrap();
    assert_eq!((cell.rows, cell.outcome), (75, Some(1.0)));
    assert!(model.summary().notes[0].contains("identifiers: 'sample', 'name'"));
}

#[test]
fn a_file_and_a_data_frame_give_the_same_model_file() {
    let (frame, target) = study();
    let text =
        shown(&frame).replace(",,", ",NA,").replace(",1;", ",TRUE;").replace(",0;", ",false;").replace(';', "\n");
    let file = read("t.csv", text).unwrap();
    let [from_frame, from_file] = [frame, file].map(|table| train(&table, &target, &options(Kind::Auto)).unwrap());
    assert_eq!(from_frame.to_bytes(), from_file.to_bytes());
}

#[test]
fn prediction_matches_columns_by_name_and_follows_the_stated_rules() {
    let (table, target) = study();
    let model = train(&table, &target, &options(Kind::Auto)).unwrap();
    let predicted = |content: &str| predict(&model, &read("t.csv", content)?);
    let plain = predicted("snp,dose,smoker\nAG,2.5,1\nGG,,0\n").unwrap();
    assert!(plain[1] > 0.9 && plain[3] > 0.9, "{plain:?}");
    assert_eq!(predicted("Smoker,extra,dose,snp\ntrue,x,2.50,AG\nfalse,y,n/a,GG\n").unwrap(), plain);
    assert_eq!(predicted("snp,dose,smoker\nTT,inf,1\n").unwrap(), predicted("snp,dose,smoker\nNA,,1\n").unwrap());
    assert_refused(predicted("snp,smoker\nAG,1\n"), "needs: 'dose'");
    assert_refused(predicted("snp,dose,smoker\nAG,1,1\nAG,high,1\n"), "data row 2 has 'high'");
    assert_refused(predict(&model, &array(&normal(2, 4, 0))), "4 columns");
}

#[test]
fn a_slip_among_numbers_is_named_and_does_not_make_them_categories() {
    for (slip, unit) in [("<0.5", ""), ("37", "%")] {
        let cells = (0..100).map(|row| if row == 0 { slip.to_owned() } else { format!("{row}.5{unit}") });
        let table =
            Table::new([("dose", Column::from_texts(cells)), ("other", Column::from_f32(vec![0.0; 100]))]).unwrap();
        assert_refused(train(&table, &classes((0..100).map(|row| row % 2)), &options(Kind::Auto)), slip);
    }
}
