//! Sets whose classes show only if all their pictures are read alike: flat, 16-bit and transparent ones.

use image::{GrayImage, ImageBuffer, Luma, Rgba, RgbaImage};
use nuclet::random::{Draw, stream};

use crate::formats::{npy, png};
use crate::scratch::{SIDE, Scratch, shape};

#[test]
fn a_class_of_flat_pictures_is_learned() {
    let scratch = Scratch::new();
    for variant in 0..12 {
        scratch.write(&format!("data/ring/{variant}.png"), png(shape(1, 2 * variant)));
        scratch.write(&format!("data/empty/{variant}.png"), png(GrayImage::new(SIDE, SIDE)));
    }
    for options in ["--model nucleus", "--ignore position,size --epochs 100", "--epochs 200"] {
        scratch.ok(&format!("train data -o model {options}"));
        let scores = scratch.ok("evaluate model data --json").json();
        assert_eq!((&scores["accuracy"], &scores["sure"]), (&1.0.into(), &1.0.into()), "{options}");
    }
    let random = &mut stream(0, "grain", 0);
    scratch.write("grainy.png", png(GrayImage::from_fn(SIDE, SIDE, |_, _| Luma([200 + random.below(5) as u8]))));
    assert_eq!(scratch.ok("predict model grainy.png").column("label"), ["empty"]);
}

#[test]
fn deep_pictures_share_the_scale_of_their_training_set() {
    let (scratch, random) = (Scratch::new(), &mut stream(0, "heat", 0));
    let mut heat = |variant: usize, level: f32| {
        let spot = shape(1, variant);
        ImageBuffer::from_fn(SIDE, SIDE, |x, y| {
            Luma([(level * (f32::from(spot[(x, y)][0]) / 255.0 + random.uniform(0.0, 0.015))) as u16])
        })
    };
    for (name, level) in [("cool", 950.0), ("hot", 3800.0)] {
        (0..12).for_each(|variant| scratch.write(&format!("data/{name}/{variant}.png"), png(heat(variant, level))));
        scratch.write(&format!("new/{name}/0.png"), png(heat(13, level)));
    }
    scratch.ok("train data -o model --epochs 300").says("from 0 (black) to 4095 (white)");
    assert_eq!(scratch.ok("evaluate model new --json").json()["accuracy"], 1.0);
    assert_eq!(scratch.ok("stress model new --json").json()["accuracy"], 1.0);

    // Alone, the values of a cool picture would fill a scale of 10 bits.
    let cool: Vec<u8> = heat(14, 950.0).iter().flat_map(|value| value.to_le_bytes()).collect();
    scratch.write("cool.npy", npy("<u2", &[1, SIDE as usize, SIDE as usize], false, &cool));
    for data in ["new/cool/0.png", "new/cool/0.png --crop 0,0,24,24", "cool.npy"] {
        assert_eq!(scratch.ok(&format!("predict model {data}")).column("label"), ["cool"], "{data}");
    }
}

#[test]
fn transparent_drawings_share_a_backdrop_that_shows_their_outlines() {
    let scratch = Scratch::new();
    // On white the two light signs would be the same dot, and on black the dark one would be nothing.
    let sign = |class: usize, variant: usize| {
        RgbaImage::from_fn(SIDE, SIDE, |x, y| {
            let (x, y, reach) = ((x as f32 - 11.5).abs(), (y as f32 - 11.5).abs(), 8.0 + variant as f32);
            let grey = if class == 2 || x.hypot(y) < 3.5 { 0 } else { 255 };
            Rgba([grey, grey, grey, 255 * u8::from([x.max(y), x + y, x.max(3.0 * y)][class] < reach)])
        })
    };
    for (class, name) in ["square", "diamond", "bar"].into_iter().enumerate() {
        (0..3).for_each(|variant| scratch.write(&format!("data/{name}/{variant}.png"), png(sign(class, variant))));
    }
    scratch.ok("train data -o model --epochs 500").says("laid on grey");
    assert_eq!(scratch.ok("evaluate model data --json").json()["accuracy"], 1.0);

    let mut on_grey = RgbaImage::from_pixel(SIDE, SIDE, Rgba([128, 128, 128, 255]));
    image::imageops::overlay(&mut on_grey, &sign(1, 1), 0, 0);
    scratch.write("opaque.png", png(on_grey));
    let confidences = scratch.ok("predict model data/diamond/1.png opaque.png").column("confidence");
    let [transparent, opaque] = [0, 1].map(|row| confidences[row].parse::<f32>().unwrap());
    assert!((transparent - opaque).abs() < 0.01, "{confidences:?}");
}
