//! Public test suites of picture formats, and public data sets.

use std::path::{Path, PathBuf};

use nuclet::{PictureSource, Silent};
use nuclet_io::picture::{PictureFiles, read_picture, read_reduced};

fn suite(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/formats").join(name)
}

#[test]
#[ignore = "needs ../shared/data/formats"]
fn png_suite_loads_and_matches_its_expected_pixels() {
    let folder = suite("pngsuite");
    let files = PictureFiles::find(&folder, &Silent).unwrap();
    assert_eq!(files.len(), 161);
    let mut compared = 0;
    for path in &files.paths {
        let (picture, name) = (read_picture(path).unwrap(), path.file_stem().unwrap().to_str().unwrap());
        if name.starts_with("basi") {
            assert_eq!(picture, read_picture(&folder.join(name.replace("basi", "basn") + ".png")).unwrap(), "{name}");
        }
        let Ok(expected) = std::fs::read(folder.join(format!("expected_rgba/{name}.json"))) else { continue };
        let white = if name.ends_with("16") { 65535.0 } else { 255.0 };
        let expected: Vec<f32> = serde_json::from_slice(&expected).unwrap();
        for (found, rgba) in
            picture.to_floats().chunks(picture.channels()).zip(expected.chunks(4)).filter(|pair| pair.1[3] == white)
        {
            assert!(found.iter().zip(rgba).all(|(found, expected)| (found - expected / white).abs() < 0.005), "{name}");
        }
        compared += 1;
    }
    assert_eq!(compared, 28);
}

#[test]
#[ignore = "needs ../shared/data/formats"]
fn photographs_of_every_orientation_are_upright() {
    let read = |name: &str| read_picture(&suite("exif-orientation").join(format!("{name}.jpg"))).unwrap();
    assert_eq!(read("v2_Portrait_0").width(), 1200);
    for (kind, width) in [("Landscape", 600), ("Portrait", 450)] {
        let upright = read(&format!("{kind}_1")).to_floats();
        for orientation in 2..=8 {
            let picture = read(&format!("{kind}_{orientation}"));
            let reduced = read_reduced(&suite("exif-orientation").join(format!("{kind}_{orientation}.jpg")), 48);
            assert_eq!(reduced.unwrap().width(), width / 8);
            let difference: f32 = picture.to_floats().iter().zip(&upright).map(|(a, b)| (a - b).abs()).sum();
            assert!(picture.width() == width && difference < 0.08 * upright.len() as f32, "{kind} {orientation}");
        }
    }
}

#[test]
#[ignore = "needs ../shared/data/mnist"]
fn handwritten_digits_are_validated_as_distinct_pictures() {
    let (scratch, mnist) = (crate::scratch::Scratch::new(), suite("../mnist"));
    let mut train = scratch.command("train --model lenet --epochs 1 -o model");
    train.arg(mnist.join("train-images-idx3-ubyte.gz")).arg("--labels").arg(mnist.join("train-labels-idx1-ubyte.gz"));
    assert!(train.output().unwrap().status.success());
    let summary = scratch.ok("explain model --json").json()["summary"].take();
    let [low, high] = [0, 1].map(|end| summary["validation"]["interval"][end].as_f64().unwrap());
    let held = summary["class_validation"].as_array().unwrap().iter().map(|class| class["examples"].as_u64().unwrap());
    assert!(high - low < 0.025 && held.into_iter().all(|examples| (170..500).contains(&examples)), "{summary}");
}
