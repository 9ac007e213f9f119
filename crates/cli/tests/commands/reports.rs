//! What the commands print and write when all goes well.

use crate::formats::png;
use crate::scratch::{SHAPES, Scratch, shape};

fn assert_self_contained(page: &str, headings: &[&str]) {
    assert!(
        page.starts_with("<!DOCTYPE html>")
            && !page.contains("<script")
            && !page.contains("href=")
            && !page.contains("NaN\"")
    );
    assert_eq!(page.matches("src=").count(), page.matches("src=\"data:image/png").count());
    for heading in headings {
        assert!(page.contains(&format!(">{heading}</h")), "{heading}");
    }
}

#[test]
fn rows_come_in_sorted_order_whatever_the_threads() {
    let scratch = Scratch::with_model();
    scratch.classes("data", &SHAPES, 12);
    let outcome = scratch.ok("predict model data/tall/3.png data --threads 2");
    let inputs = outcome.column("input");
    assert!(inputs[0] == "data/tall/3.png" && inputs[1..].is_sorted() && inputs.len() == 37);
    assert!(outcome.rows().iter().all(|row| row["input"].contains(&row["label"]) && row["runner_up"] != row["label"]));
    assert_eq!(outcome.out, scratch.ok("predict model data/tall/3.png data --threads 1").out);
    assert_eq!(scratch.ok("predict model data/flat --threshold 0").column("sure"), ["true"; 12]);
}

#[test]
fn evaluation_names_the_misread_picture() {
    let scratch = Scratch::with_model();
    scratch.classes("data", &SHAPES, 3);
    scratch.write("data/flat/stray.png", png(shape(1, 0)));
    scratch.ok("evaluate model data").says("90.00% of 10 examples").says("stray.png");
    let scores = scratch.ok("evaluate model data --json --report page.html").json();
    assert_eq!((&scores["accuracy"], &scores["misread"][0]["predicted"]), (&0.9.into(), &"ring".into()));
    assert!(["auc", "average_precision"].iter().all(|name| (0.7..=1.0).contains(&scores[name].as_f64().unwrap())));
    assert_self_contained(
        &scratch.text("page.html"),
        &["Misread", "Confusion matrix", "ROC", "Accuracy against coverage"],
    );
}

#[test]
fn a_regressor_gives_values_and_r2() {
    let scratch = Scratch::new();
    let row = |at: usize| format!("{},{},{}\n", at % 17, at % 5, (at % 17) as f32 * 0.25 - (at % 5) as f32);
    scratch.write("table.csv", "a,b,height\n".to_owned() + &(0..300).map(row).collect::<String>());
    scratch.ok("train table.csv -o model").says("validation R²");
    assert!(scratch.ok("predict model table.csv").out.starts_with("input,value\n0,"));
    let scores = scratch.ok("evaluate model table.csv --json --report page.html").json();
    assert!(scores["r2"].as_f64().unwrap() > 0.9 && scores["rmse"].as_f64().unwrap() < 0.6);
    assert_self_contained(&scratch.text("page.html"), &["Predicted against actual"]);
}

#[test]
fn stress_finds_that_a_quarter_turn_swaps_two_classes() {
    let scratch = Scratch::with_model();
    scratch.classes("data", &SHAPES, 9);
    let result = scratch.ok("stress model data --photos data/ring --json --report page.html").json();
    let angle = &result["curves"][7];
    assert_eq!((&result["accuracy"], &result["photos"], &angle["trial"]), (&1.0.into(), &9.into(), &"angle".into()));
    assert!((5.0..90.0).contains(&angle["tolerated"][1].as_f64().unwrap()), "{angle}");
    assert_eq!(result["curves"][0]["trained_against"], true);
    assert_self_contained(&scratch.text("page.html"), &["Accuracy under stress"]);
    assert_eq!(scratch.ok("stress model data --threads 1").out, scratch.ok("stress model data --threads 2").out);
}

#[test]
fn the_demo_says_where_it_put_its_files() {
    let scratch = Scratch::new();
    let outcome = scratch.ok("demo --text 17 --epochs 20");
    outcome.says("demo-results.png");
    assert!(image::open(scratch.path("nuclet-demo/demo-results.png")).unwrap().width() > 500);
    assert_self_contained(&scratch.text("nuclet-demo/demo-report.html"), &["Curves", "Accuracy under stress"]);
    assert_eq!(scratch.ok(outcome.out.split_once("Next: nuclet ").unwrap().1).rows().len(), 1);
}
