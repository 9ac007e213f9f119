//! The paper's two test sets: the originals (Larochelle and others, 2007), or sets made by their recipe.

use std::path::Path;

use nuclet::nuisance::Plane;
use nuclet::prepare::Grey;
use nuclet::random::{Draw, Random};
use nuclet::{Error, PictureSource, Progress, Result};
use nuclet_io::picture::PictureFiles;

use crate::Setup;
use crate::digits::{Digits, find};

/// The recipe passes over flatter patches.
const LEAST_VARIANCE: f32 = 0.01;
const TRIES: usize = 2000;
/// So that a photo library does not fill the memory.
const MOST_PHOTOGRAPHS: usize = 100;
const LONGEST_SIDE: usize = 1024;

/// bg-img and bg-rand: each pixel is the brighter of the digit's and the background's.
pub fn test_sets(clean: &Digits, folder: &Path, setup: &Setup, progress: &dyn Progress) -> Result<[Digits; 2]> {
    let original = |kind| find(folder, &[kind, "test.amat"]);
    match (original("background_images")?, original("background_random")?) {
        (Some(images), Some(noise)) => {
            return Ok([Digits::amat("bg-img", &images, setup)?, Digits::amat("bg-rand", &noise, setup)?]);
        }
        (None, None) => {}
        _ => {
            return Err(Error::Data(format!(
                "{}: both mnist_background_images_test.amat and mnist_background_random_test.amat are needed",
                folder.display()
            )));
        }
    }
    let photographs = photographs(folder, progress)?;
    let mut usable = !photographs.is_empty();
    let on_photographs = clean.changed("bg-img", |mut digit, random| {
        let found = (0..if usable { TRIES } else { 0 })
            .find_map(|_| patch(&photographs[random.below(photographs.len())], random));
        usable = found.is_some();
        digit.combine(&found.unwrap_or_default(), f32::max);
        digit
    });
    if !usable {
        return Err(Error::Data(format!(
            "{}: the photographs are too small or too flat to give 28x28 backgrounds",
            folder.display()
        )));
    }
    let on_noise = clean.changed("bg-rand", |mut digit, random| {
        digit.values.iter_mut().for_each(|value| *value = value.max(random.uniform(0.0, 1.0)));
        digit
    });
    Ok([on_photographs, on_noise])
}

fn photographs(folder: &Path, progress: &dyn Progress) -> Result<Vec<Plane>> {
    let files = PictureFiles::find(folder, progress)?;
    let grey = |index| {
        let photograph = nuclet::stress::shrunk(&files.get(index)?, LONGEST_SIDE);
        let mut plane = Plane::filled([photograph.width(), photograph.height()], 0.0);
        match photograph.channels() {
            1 => plane.values = photograph.to_floats(),
            _ => Grey::Brightness.apply(&photograph.to_floats(), &mut plane.values),
        }
        Ok(plane)
    };
    (0..files.len().min(MOST_PHOTOGRAPHS)).map(grey).collect()
}

fn patch(photograph: &Plane, random: &mut Random) -> Option<Vec<f32>> {
    let left = random.below(photograph.width.checked_sub(28)? + 1);
    let top = random.below(photograph.height.checked_sub(28)? + 1);
    let rows = photograph.values.chunks_exact(photograph.width).skip(top).take(28);
    let patch: Vec<f32> = rows.flat_map(|row| &row[left..left + 28]).copied().collect();
    let mean = |power| patch.iter().map(|value| value.powi(power)).sum::<f32>() / patch.len() as f32;
    (mean(2) - mean(1).powi(2) > LEAST_VARIANCE).then_some(patch)
}
