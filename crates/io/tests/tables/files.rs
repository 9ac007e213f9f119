//! Files as people save them.

use std::io::{Cursor, Write};
use std::sync::Arc;

use parquet::data_type::{ByteArrayType, DoubleType, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use proptest::prelude::*;

use super::*;

const CLEAN: &str = "age,dose,city\n31,1234.5,Köln\n58,-0.25,New York\n44,,Oslo\n";
const SHOWN: &str = "age,dose,city;31,1234.5,Köln;58,-0.25,New York;44,,Oslo";

#[test]
fn every_way_of_saving_gives_the_clean_table() {
    let semicolons = CLEAN.replace(',', ";");
    let texts = [
        CLEAN.to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ", ").replace("New York", "\"New\u{a0}York\""),
        CLEAN.replace('\n', ",\n,,,\n\n"),
        CLEAN.replace("1234.5", "\"1,234.5\"").replace('-', "−").replace('ö', "o\u{308}"),
        format!("Trial 7\nExported,today\n\n{CLEAN}"),
        format!("person,,place\n{CLEAN}"),
        format!("sep=;\n{semicolons}"),
        semicolons.replace('.', ","),
        semicolons.replace('.', ",").replace("1234", "1.234"),
        semicolons.replace('.', ",").replace("1234", "1\u{202f}234"),
    ];
    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzipped.write_all(CLEAN.as_bytes()).unwrap();
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in texts.into_iter().map(String::into_bytes).chain([gzipped.finish().unwrap(), utf16]) {
        assert_eq!(shown(&read("t.CSV", &content).unwrap()), SHOWN, "{}", String::from_utf8_lossy(&content));
    }
}

#[test]
fn headers_may_be_absent_short_or_doubled() {
    for (content, wanted) in [
        ("5.1,3,a\n4.9,3,b\n4.7,2,a\n", "x0,x1,x2;5.1,3,a;4.9,3,b;4.7,2,a"),
        ("0,1,2\n5,3,1\n4,3,0\n", "0,1,2;5,3,1;4,3,0"),
        (",a,y\n0,5,x\n1,6,z\n", ",a,y;0,5,x;1,6,z"),
        ("a y\nr1  5 x\nr2  6 z\n", ",a,y;r1,5,x;r2,6,z"),
        ("count,count,mass,mass\nred,blue,red,blue\n1,2,3,4\n", "count red,count blue,mass red,mass blue;1,2,3,4"),
    ] {
        assert_eq!(shown(&read("t.txt", content).unwrap()), wanted);
    }
}

#[test]
fn a_doubtful_file_is_refused_with_the_cause() {
    for (content, cause) in [
        (&b""[..], "is empty"),
        (b"a,b\n", "no rows"),
        (b"a,a\nx,y\n", "both named 'a'"),
        (b"a,b,c\n1,2,3\n4,5,6\n7,8\n", "line 4 has 2 cells"),
        (b"a;b\n1,234;x\n5,678;y\n", "line 2, column 'a'"),
        (b"a,b\nkg,cm\n1,2\n3,4\n", "line 2 holds units"),
        (b"a,b,c\n,-,-\nx,1,2\ny,3,4\n", "line 2 holds units"),
        (b"a,b\nx,1\ny,2\nz,3\nTotal,6\n", "line 5 is a row of totals"),
        (b"a,b\n1,\"x\n2,y\n3,z\n4,w\n", "line 2 is never closed"),
        (b"a,b\n1,K\xf6ln\n", "line 2 is not UTF-8"),
        (b"\x1f\x8b\x08\x00", "damaged"),
    ] {
        assert_refused(read("t.csv", content), cause);
    }
    for name in ["t.xlsx", "t.xls", "t.parquet", "t.bed"] {
        assert_refused(read(name, CLEAN), name);
    }
}

#[test]
fn a_workbook_is_read_past_its_notes_and_margins() {
    let sheet = |rows: &[&str]| {
        let cell = |(column, text): (char, &str), line: usize| match text.parse::<f64>() {
            Ok(_) => format!("<c r='{column}{line}'><v>{text}</v></c>"),
            Err(_) if text.is_empty() => String::new(),
            Err(_) => format!("<c r='{column}{line}' t='inlineStr'><is><t>{text}</t></is></c>"),
        };
        let row = |(line, row): (usize, &&str)| {
            format!(
                "<row r='{line}'>{}</row>",
                ('B'..).zip(row.split(',')).map(|one| cell(one, line)).collect::<String>()
            )
        };
        format!("<worksheet><sheetData>{}</sheetData></worksheet>", (3..).zip(rows).map(row).collect::<String>())
    };
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id, kind, target| format!("<Relationship Id='{id}' Type='{kinds}/{kind}' Target='{target}'/>");
    let links = link("a", "worksheet", "worksheets/a.xml") + &link("b", "worksheet", "worksheets/b.xml");
    let sheets = "<sheet name='Notes' sheetId='1' r:id='a'/><sheet name='Data' sheetId='2' r:id='b'/>";
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("_rels/.rels", format!("<Relationships>{}</Relationships>", link("w", "officeDocument", "xl/workbook.xml"))),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
        ("xl/workbook.xml", format!("<workbook xmlns:r='{kinds}'><sheets>{sheets}</sheets></workbook>")),
        ("xl/worksheets/a.xml", sheet(&["Read me"])),
        ("xl/worksheets/b.xml", sheet(&["Trial 7"].into_iter().chain(CLEAN.lines()).collect::<Vec<_>>())),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.replace('\'', "\"").as_bytes()).unwrap();
    }
    assert_eq!(shown(&read("t.xlsx", archive.finish().unwrap().into_inner()).unwrap()), SHOWN);
}

#[test]
fn parquet_gives_the_same_table_and_names_a_nested_column() {
    let writer = |fields: &str| {
        let schema = parquet::schema::parser::parse_message_type(&format!("message m {{ {fields} }}")).unwrap();
        SerializedFileWriter::new(Vec::new(), Arc::new(schema), Default::default()).unwrap()
    };
    let mut file = writer("required int64 age; optional double dose; required binary city (UTF8);");
    let mut group = file.next_row_group().unwrap();
    for index in 0..3 {
        let mut column = group.next_column().unwrap().unwrap();
        match index {
            0 => column.typed::<Int64Type>().write_batch(&[31, 58, 44], None, None),
            1 => column.typed::<DoubleType>().write_batch(&[1234.5, -0.25], Some(&[1, 1, 0]), None),
            _ => column.typed::<ByteArrayType>().write_batch(&["Köln", "New York", "Oslo"].map(Into::into), None, None),
        }
        .unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    assert_eq!(shown(&read("t.parquet", file.into_inner().unwrap()).unwrap()), SHOWN);
    let nested = writer("required int64 age; optional group visits { required int32 day; }");
    assert_refused(read("t.parquet", nested.into_inner().unwrap()), "'visits' is nested");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 600, ..Default::default() })]
    #[test]
    fn any_text_trains_or_is_refused_without_a_panic(
        pieces in prop::collection::vec(prop::sample::select(vec![",", ",", "\n", "\n", ";", "\"", " ", "1", "0", "2.5", "a", "NA", "1e99", "é"]), 0..60),
    ) {
        let labelled = read("t.txt", pieces.concat()).and_then(|table| nuclet_io::table::split(table, &Default::default(), None));
        if let Ok(labelled) = labelled
            && let Ok(model) = train(&labelled.inputs, &labelled.target, &options(Kind::Auto))
        {
            let model = Model::from_bytes(&model.to_bytes()).unwrap();
            prop_assert!(predict(&model, &labelled.inputs).unwrap().iter().all(|value| value.is_finite()));
        }
    }
}
