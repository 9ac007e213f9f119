//! Public sample files, which are not part of the repository.

use std::path::PathBuf;

use super::*;

fn files(folder: &str) -> impl Iterator<Item = PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(folder);
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
#[ignore = "needs ../shared"]
fn parquet_samples_have_their_shapes_and_values() {
    let shapes = files("formats/parquet").find(|path| path.ends_with("expected_shapes.csv")).unwrap();
    for record in csv::Reader::from_path(&shapes).unwrap().into_records().map(Result::unwrap) {
        let path = shapes.with_file_name(&record[0]);
        let read = nuclet_io::table::read(&path);
        if record[5].contains('<') {
            assert_refused(read, "is nested");
            continue;
        }
        let table = read.unwrap();
        assert_eq!(
            [table.rows(), table.names().len()].map(|size| size.to_string()),
            [&record[1], &record[2]],
            "{path:?}"
        );
        if let Ok(text) = nuclet_io::table::read(&shapes.with_file_name(record[0].replace(".parquet", "_expect.csv"))) {
            assert_eq!(shown(&table).split_once(';').unwrap().1, shown(&text).split_once(';').unwrap().1, "{path:?}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn csv_spectrum_is_read_as_its_json_says() {
    // That one's JSON does not match its own CSV.
    for path in files("formats/csv-spectrum/csvs").filter(|path| !path.ends_with("location_coordinates.csv")) {
        let json = path.parent().unwrap().with_file_name("json").join(path.with_extension("json").file_name().unwrap());
        let wanted: Vec<serde_json::Value> = serde_json::from_slice(&std::fs::read(json).unwrap()).unwrap();
        let table = nuclet_io::table::read(&path).unwrap();
        assert_eq!(table.rows(), wanted.len(), "{path:?}");
        for (name, column) in table.names().iter().zip(table.columns()) {
            assert!(
                wanted.iter().enumerate().all(|(row, cells)| cells[name].as_str().unwrap().trim() == column.text(row)),
                "{path:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn gametes_tables_give_exactly_their_causal_snps() {
    let is_simulated =
        |path: &PathBuf| ["GAMETES", "xor_", "3Class"].iter().any(|mark| path.to_string_lossy().contains(mark));
    for path in ["tables/gametes-xor", "tables/pmlb", "tables/rebate"].into_iter().flat_map(files).filter(is_simulated)
    {
        let data = nuclet_io::table::split(nuclet_io::table::read(&path).unwrap(), &Default::default(), None).unwrap();
        let found =
            terms(&train(&data.inputs, &data.target, &Options { model: Kind::Terms, ..Default::default() }).unwrap());
        let is_named = |name: &String| found.terms.iter().any(|term| term.columns.contains(name));
        assert!(data.inputs.names().iter().all(|name| is_named(name) == name.contains('P')), "{path:?}\n{found}");
    }
}
