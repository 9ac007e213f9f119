//! Classes from folders and from label files.

use crate::formats::png;
use crate::scratch::{SHAPES, Scratch, shape};

#[test]
fn litter_is_never_a_class() {
    let scratch = Scratch::new();
    scratch.classes("data", &["a", "b", ".ipynb_checkpoints", "__MACOSX", "a/.ipynb_checkpoints"], 3);
    for litter in [".DS_Store", "README.md", "index.csv", "a/Thumbs.db", "b/desktop.ini", "b/._0.png", "notes/P1.txt"] {
        scratch.write(&format!("data/{litter}"), "P1, not a picture");
    }
    scratch.ok("train data -o model --epochs 1").says("6 examples in 2 classes: a (3), b (3)");
    assert_eq!(scratch.ok("predict model data").rows().len(), 6);
}

#[test]
fn classes_are_matched_by_name() {
    let scratch = Scratch::with_model();
    scratch.write("test/tall/0.png", png(shape(2, 0)));
    scratch.write("test/ring/0.png", png(shape(1, 0)));
    std::fs::create_dir(scratch.path("test/empty")).unwrap();
    assert_eq!(scratch.ok("evaluate model test --json").json()["accuracy"], 1.0);

    scratch.classes("test", &["arrow"], 2);
    let outcome = scratch.ok("evaluate model test --json");
    outcome.says("does not know");
    assert_eq!((&outcome.json()["accuracy"], &outcome.json()["unknown_classes"][0]), (&0.5.into(), &"arrow".into()));
}

#[test]
fn labels_stay_text_everywhere() {
    let names = ["+", "-", "-1", "007", "10", "2", "<b>", "=1+1", "NA", "NaN", "a,\"b", "é"];
    let scratch = Scratch::new();
    scratch.classes("data", &names, 1);
    scratch.ok("train data -o model --epochs 1");
    assert_eq!(scratch.ok("explain model --json").json()["labels"], serde_json::json!(names));
    let predicted = scratch.ok("predict model data --probabilities");
    assert!(names.iter().all(|name| predicted.rows()[0].contains_key(&format!("p_{name}"))));
    assert!(
        predicted.column("label").iter().all(|label| label == "'=1+1" || names.contains(&&**label) && label != "=1+1")
    );

    for command in ["evaluate model data", "explain model data", "stress model data --examples 2"] {
        scratch.ok(&format!("{command} --report page.html"));
        let page = scratch.text("page.html");
        assert_eq!(
            page.matches("<b>").count() + page.matches("<b ").count(),
            page.matches("</b>").count(),
            "{command}"
        );
    }
    scratch.write("=A1.png", png(shape(0, 0)));
    assert_eq!(scratch.ok("predict model =A1.png").column("input"), ["'=A1.png"]);
}

#[test]
fn other_spellings_of_a_class_or_a_file_still_match() {
    let scratch = Scratch::new();
    scratch.classes("data", &["7", "\u{e9}"], 1);
    scratch.ok("train data -o model --epochs 1");
    scratch.write("labels.csv", "7/0.png,7.0\ne\u{301}/0.png,e\u{301}\n");
    let scores = scratch.ok("evaluate model data --labels labels.csv --json").json();
    assert_eq!((&scores["examples"], &scores["unknown_classes"]), (&2.into(), &serde_json::json!([])));
}

#[test]
fn rare_classes_train_and_are_reported() {
    let scratch = Scratch::new();
    scratch.classes("data", &["common"], 27);
    scratch.write("data/rare/0.png", png(shape(1, 0)));
    let outcome = scratch.ok("train data -o model --epochs 1");
    assert!(outcome.out.lines().any(|line| line.contains("validat") && line.contains("rare")), "{}", outcome.out);
}

/// A model, and `photos/0.png` to `photos/2.png`, one of each shape.
fn flat_folder() -> Scratch {
    let scratch = Scratch::with_model();
    (0..3).for_each(|class| scratch.write(&format!("photos/{class}.png"), png(shape(class, 0))));
    scratch
}

#[test]
fn label_files_are_read_as_people_write_them() {
    let scratch = flat_folder();
    let files = [
        "2.png,tall\n0.png,flat\n1.png,ring",
        "\u{feff}file;kind\r\nphotos\\0.png ; flat\r\n;\r\n./1.png;ring\r\n\"photos/2.png\";tall\r\n",
        "Shapes, by hand\n\nlabel\tid\tnote\nflat\t0\tx\nring\t1\t\ntall\t2\ty\n",
        "id, label\n0.0, \"flat\"\n1.PNG, ring\0\n2.0, tall\u{200b}\n",
        ",path,class\n0,/other/machine/2.png,tall\n1,C:\\data\\1.png,ring\n2,0.png,flat\n3,0.png,flat\n",
    ];
    for text in files {
        scratch.write("labels.csv", text);
        let scores = scratch.ok("evaluate model photos --labels labels.csv --json").json();
        assert_eq!((&scores["examples"], &scores["accuracy"]), (&3.into(), &1.0.into()), "{text}");
    }
    assert_eq!(scratch.ok("evaluate model photos/1.png --labels labels.csv --json").json()["examples"], 1);
    scratch.write("labels.csv", "0.png,007\n1.png,NA\n");
    scratch.ok("train photos --labels labels.csv -o new --epochs 1").says("007 (1), NA (1)").says("want of a label: 1");
}

#[test]
fn doubtful_label_files_are_refused_with_the_line() {
    let scratch = flat_folder();
    let files = [
        ("7.png,flat\n1.png,ring", "line 1: '7.png' is not among the pictures"),
        ("0.png,flat\n0.png,ring", "line 2: '0.png' is both 'flat' and 'ring'"),
        ("path,label\n0.png,flat,wide\n1.png,ring", "line 2: '0.png' has more cells"),
        ("path,a,b\n0.png,flat,1\n1.png,ring,2", "--target"),
        ("0.png,\"flat\n1.png,ring", "line 1: the label runs over several lines"),
        ("path,label,label\n0.png,flat,ring", "two columns are headed 'label'"),
        (",id\n0,1\n1,0", "it holds no labels"),
        ("flat\nring\ntall", "no row names one of the pictures"),
    ];
    for (text, message) in files {
        scratch.write("labels.csv", text);
        scratch.exits(1, "evaluate model photos --labels labels.csv").says("labels.csv").says(message);
    }
    scratch.exits(1, "train photos -o new").says("--labels");
}

#[test]
fn groups_are_held_out_whole() {
    let scratch = Scratch::new();
    scratch.classes("data", &SHAPES, 8);
    let row = |at: usize| format!("{0}/{1}.png,{0},camera {2}\n", SHAPES[at / 8], at % 8, at % 8 / 4);
    scratch.write("labels.csv", "path,label,camera\n".to_owned() + &(0..24).map(row).collect::<String>());
    scratch
        .ok("train data --labels labels.csv --groups camera --validation 0.1 -o model --epochs 1")
        .says("on 12 examples");
    scratch.exits(1, "train data --labels labels.csv --groups site -o model").says("no column 'site'");
}

#[test]
fn a_folder_of_splits_is_not_taken_for_classes() {
    for parts in [
        &["train", "valid", "test"][..],
        &["train_set", "test_set"],
        &["seg_train/seg_train", "seg_test/seg_test"],
        &["b", "a"],
        &["all"],
    ] {
        let scratch = Scratch::new();
        parts.iter().for_each(|part| scratch.classes(&format!("data/{part}"), &SHAPES, 1));
        let advice = std::path::Path::new("data").join(parts[0].replace('/', std::path::MAIN_SEPARATOR_STR));
        scratch.exits(1, "train data -o model").says(&format!("such as {}.", advice.display()));
    }
    let scratch = Scratch::new();
    scratch.classes("unlabelled/train", &SHAPES, 1);
    scratch.classes("unlabelled", &["test"], 5);
    scratch.exits(1, "train unlabelled -o model").says("parts of a data set");

    scratch.classes("data", &["good/north", "good/south", "bad/north", "bad/south"], 1);
    scratch.ok("train data --outer-classes -o model --epochs 1").says("bad (2), good (2)");
    assert_eq!(scratch.ok("evaluate model data --json").json()["examples"], 4);
    scratch.classes("nested", &["car/images", "train/images", "bus/red", "bus/blue"], 1);
    scratch.ok("train nested -o model --epochs 1").says("bus (2), car (1), train (1)");
}

#[test]
fn row_numbers_are_not_taken_for_the_pictures_names() {
    let scratch = flat_folder();
    for index in ["", "Unnamed: 0", "index"] {
        scratch.write("labels.csv", format!("{index},id,shape\n0,2,tall\n1,0,flat\n2,1,ring\n"));
        assert_eq!(scratch.ok("evaluate model photos --labels labels.csv --json").json()["accuracy"], 1.0);
    }
    for text in
        [",label\n2,tall\n0,flat\n1,ring\n", ",0,1\n0,2,tall\n1,0,flat\n2,1,ring\n", "n,id,label\n0,0,flat\n1,1,ring\n"]
    {
        scratch.write("labels.csv", text);
        assert_eq!(scratch.ok("evaluate model photos --labels labels.csv --json").json()["accuracy"], 1.0, "{text}");
    }
    let refused = [
        ("n,id,label\n0,2,tall\n1,0,flat\n2,1,ring\n", "columns 1 and 2 both name the pictures, and line 2"),
        (",id,label\n0,2,tall\n1,7,flat\n2,1,ring\n", "line 3: '7' is not among the pictures"),
    ];
    for (text, message) in refused {
        scratch.write("labels.csv", text);
        scratch.exits(1, "evaluate model photos --labels labels.csv").says(message);
    }
    // Labels that are numbers name pictures too.
    scratch.write("labels.csv", "label,id\n1,0\n2,1\n0,2\n");
    let scores = scratch.ok("evaluate model photos --labels labels.csv --json").json();
    let mut misread = scores["misread"].as_array().unwrap().iter();
    assert!(misread.any(|one| one["actual"] == "1" && one["predicted"] == "flat"), "{scores}");
}

#[test]
fn a_one_hot_sheet_is_read() {
    let scratch = flat_folder();
    let files = [
        "filename, tall, flat, ring\n-,-,-,-\n0.png, 0, 1, 0\n1.png, 0, 0, 1\n2.png, 1, 0, 0\n",
        ",id,label_flat,label_ring,label_tall\n0,2,False,False,True\n1,0,True,False,False\n2,1,False,True,False\n",
        "id,flat,ring,tall,y\n0,1.0,,,0\n1,,1.0,,0\n2,,,1.0,0\n",
    ];
    for text in files {
        scratch.write("labels.csv", text);
        let scores = scratch.ok("evaluate model photos --labels labels.csv --json").json();
        assert_eq!((&scores["examples"], &scores["accuracy"]), (&3.into(), &1.0.into()), "{text}");
    }
    scratch.write("labels.csv", "path,flat,ring\n0.png,1,0\n1.png,1,1\n");
    scratch.exits(1, "evaluate model photos --labels labels.csv").says("line 3").says("this marks 2");
}
