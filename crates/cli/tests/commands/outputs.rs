//! What an output may replace, and what writing leaves behind.

use std::fs::File;

use crate::scratch::{SHAPES, Scratch};

#[test]
fn an_output_replaces_only_its_own_kind_unless_forced() {
    let scratch = Scratch::with_model();
    scratch.classes("data", &SHAPES, 1);
    let rows: String = (0..40).map(|row| format!("{},{},{}\n", row % 2, row / 2 % 2, row % 4 / 3)).collect();
    scratch.write("table.csv", "a,b,label\n".to_owned() + &rows);
    let lines = [
        "train data --epochs 1 -o out",
        "train data --epochs 1 -o new --preview out",
        "export model -o out",
        "scan table.csv --model terms --part 1 --parts 1 -o out",
        "evaluate model data --report out",
    ];
    scratch.write("out", "<!DOCTYPE html><title>My page</title>");
    for line in lines {
        // Each meets the file of the one before.
        let earlier = scratch.read("out");
        scratch.exits(1, line).says("out: this file is not").says("--force");
        assert!(scratch.read("out") == earlier, "{line}");
        scratch.ok(&format!("{line} --force"));
        assert!(scratch.read("out") != earlier, "{line}");
        scratch.ok(line);
    }
    scratch.ok("explain model --report out");
    scratch.exits(1, "stress model data --report table.csv").says("not a nuclet report");
    scratch.exits(1, "train missing -o table.csv").says("not a nuclet model");
    scratch.exits(1, "train table.csv -o table.csv --force").says("would overwrite the input");
    for (file, line) in
        [("demo-report.html", "demo -o own"), ("higher-order.html", "reproduce higher-order missing -o own")]
    {
        scratch.write(&format!("own/{file}"), "notes");
        scratch.exits(1, line).says("not a nuclet report");
    }
    scratch.write("empty", "");
    scratch.ok("export model -o empty");
}

#[test]
fn the_library_saves_over_a_model_but_no_other_file() {
    let scratch = Scratch::with_model();
    let model = nuclet::Model::load(scratch.path("model")).unwrap();
    scratch.write("data.csv", "a,b\n");
    assert!(model.save(scratch.path("data.csv")).unwrap_err().to_string().contains("not a nuclet model"));
    assert_eq!(scratch.text("data.csv"), "a,b\n");
    model.save(scratch.path("model")).unwrap();
}

#[cfg(unix)]
#[test]
fn the_next_writer_removes_what_a_killed_one_left() {
    let scratch = Scratch::with_model();
    let hidden = || {
        let names = scratch.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.starts_with('.')).collect::<Vec<_>>()
    };
    // The system kills a process that writes past this limit.
    let line = format!("ulimit -c 0; ulimit -f 1; exec '{}' export model -o killed", env!("CARGO_BIN_EXE_nuclet"));
    let status = std::process::Command::new("sh").args(["-c", &line]).current_dir(scratch.path("")).status().unwrap();
    assert!(status.code().is_none() && !scratch.path("killed").exists());
    let [left] = &hidden()[..] else { panic!("{:?}", hidden()) };

    let living_writer = File::open(scratch.path(left)).unwrap();
    living_writer.lock().unwrap();
    scratch.ok("export model -o other");
    assert_eq!(hidden().len(), 1);
    living_writer.unlock().unwrap();
    scratch.ok("export model -o other");
    assert_eq!(hidden().len(), 0);
}
