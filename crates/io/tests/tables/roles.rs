//! Choosing the target, and what it holds.

use nuclet_io::table::{Labelled, Roles, Task, split};

use super::*;

fn labelled(content: &str, roles: &Roles) -> Result<Labelled> {
    split(read("t.csv", content)?, roles, None)
}

fn target_of(cells: impl IntoIterator<Item = String>, task: Option<Task>) -> Result<Target> {
    let rows: String = cells.into_iter().map(|cell| format!("k,{cell}\n")).collect();
    Ok(labelled(&format!("a,y\n{rows}"), &Roles { task, ..Roles::default() })?.target)
}

#[test]
fn labels_stay_text_and_missing_numbers_are_left_out() {
    let target = |cells: &[&str]| target_of(cells.iter().map(ToString::to_string), None).unwrap();
    for cells in [&["007", "7", "10"][..], &["NA", "EU", "<b>"], &["1.0", "2.0"], &["True", "False"]] {
        assert_eq!(target(cells), classes(cells));
    }
    assert_eq!(target(&["1", "NA", "0", ""]), classes([1, 0]));
    assert_eq!(target(&["1.5", "NA", "2"]), Target::Values(vec![1.5, 2.0]));
    let codes = || (0..900).map(|row| format!("{:03}", row % 300));
    assert_eq!(target_of(codes(), None).unwrap(), classes(codes()));
}

#[test]
fn mostly_distinct_numbers_are_a_regression_unless_the_user_says_otherwise() {
    let counts = || (0..40).map(|row| (3 * row).to_string());
    assert!(matches!(target_of(counts(), None).unwrap(), Target::Values(_)));
    assert_eq!(target_of(counts(), Some(Task::Classes)).unwrap(), classes(counts()));
    assert_refused(target_of(counts().chain(["12 kg".into()]), None), "'12 kg'");
    assert_refused(target_of((0..40).map(|row| format!("P{row}")), None), "like an identifier");
}

#[test]
fn roles_pick_the_columns_and_a_model_remembers_its_target() {
    let content = "a,Class,b,site,c\n1,x,2,s,3\n4,y,5,t,6\n7,x,8,s,9\n";
    let found =
        labelled(content, &Roles { drop: vec!["c".into()], groups: Some("site".into()), ..Roles::default() }).unwrap();
    assert_eq!((shown(&found.inputs), found.target), ("a,b;1,2;4,5;7,8".into(), classes(["x", "y", "x"])));
    assert_eq!(found.groups, Some(Labels::new(&["s", "t", "s"])));
    assert_refused(labelled(content, &Roles { columns: vec!["z".into()], ..Roles::default() }), "no column 'z'");

    let found =
        labelled(content, &Roles { target: Some("site".into()), columns: vec!["b".into()], ..Roles::default() })
            .unwrap();
    let model = train(&found.inputs, &found.target, &options(Kind::Terms)).unwrap();
    assert_eq!(split(read("t.csv", content).unwrap(), &Roles::default(), Some(&model)).unwrap().target, found.target);
}
