//! Picture files as users really save them.

use image::imageops::{self, FilterType};
use image::{DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma, Rgba, RgbaImage};
use jpeg_encoder::ColorType;
use nuclet_io::picture::decode_picture;
use tiff::encoder::TiffEncoder;
use tiff::encoder::colortype::Gray8;

use crate::formats::{encoded, floats, jpeg, png, raw_png, raw_tiff};
use crate::scratch::{SHAPES, SIDE, Scratch, shape};

/// Like no turned or mirrored copy of itself.
fn lopsided() -> GrayImage {
    GrayImage::from_fn(SIDE, 16, |x, y| {
        Luma([if (2..6).contains(&x) && y > 3 || (4..7).contains(&y) && x < 18 { 255 } else { 0 }])
    })
}

/// Asserts that the program and the decoder both read each file as the plain picture.
fn assert_plain(plain: &GrayImage, files: &[(String, Vec<u8>)], levels: u8) {
    let scratch = Scratch::with_model();
    scratch.write("plain.png", png(plain.clone()));
    for (name, bytes) in files {
        scratch.write(&format!("files/{name}"), bytes);
        let picture = decode_picture(bytes).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!((picture.width() as u32, picture.height() as u32), plain.dimensions(), "{name}");
        let is_close = |(pixel, &plain): (&[u8], &u8)| pixel.iter().all(|sample| sample.abs_diff(plain) <= levels);
        assert!(picture.to_bytes().chunks(picture.channels()).zip(plain.iter()).all(is_close), "{name}");
    }
    scratch.agrees(
        "files",
        &scratch.probabilities("plain.png").repeat(files.len()),
        if levels == 0 { 1e-4 } else { 0.05 },
    );
}

#[test]
fn files_are_read_by_their_content() {
    use ImageFormat::{Bmp, Gif, Png, Pnm, Tiff, WebP};
    let names = [
        ("a bitmap.jpg", Bmp),
        ("A.JPG", Png),
        ("a.tif", Tiff),
        ("a.webp", WebP),
        ("a.gif", Gif),
        ("a.ppm", Pnm),
        ("bare", Png),
    ];
    let colour = DynamicImage::from(lopsided()).into_rgb8();
    assert_plain(&lopsided(), &names.map(|(name, format)| (name.to_owned(), encoded(colour.clone(), format))), 0);
}

#[test]
fn exif_orientation_is_applied() {
    let upright = lopsided();
    let stored = |orientation: u8| match orientation {
        2 => imageops::flip_horizontal(&upright),
        3 => imageops::rotate180(&upright),
        4 => imageops::flip_vertical(&upright),
        5 => imageops::flip_horizontal(&imageops::rotate90(&upright)),
        6 => imageops::rotate270(&upright),
        7 => imageops::flip_vertical(&imageops::rotate90(&upright)),
        8 => imageops::rotate90(&upright),
        _ => upright.clone(),
    };
    let file = |orientation| {
        let stored = stored(orientation);
        (format!("{orientation}.jpg"), jpeg(&stored, stored.dimensions(), ColorType::Luma, Some(orientation)))
    };
    assert_plain(&upright, &(0..=8).map(file).collect::<Vec<_>>(), 4);
}

#[test]
fn deep_pictures_keep_their_full_contrast() {
    let plain = lopsided();
    let deep = |black: u16, white: u16| {
        let level = |x, y| Luma([if plain[(x, y)][0] > 0 { white } else { black }]);
        (format!("{white}.png"), png(ImageBuffer::from_fn(plain.width(), plain.height(), level)))
    };
    let float =
        raw_tiff(&plain, 32, 1, &[(339, vec![3])], &floats(plain.iter().map(|&pixel| f32::from(pixel) / 255.0)));
    let files =
        [deep(0, 255), deep(0, 1023), deep(0, 4095), deep(0, 65535), deep(30_000, 30_400), ("float.tif".into(), float)];
    assert_plain(&plain, &files, 0);
}

#[test]
fn strokes_on_a_transparent_canvas_stay_visible() {
    let plain = lopsided();
    let strokes = |ink: u8| png(RgbaImage::from_fn(SIDE, 16, |x, y| Rgba([ink, ink, ink, plain[(x, y)][0]])));
    assert_plain(&plain, &[("white.png".into(), strokes(255))], 0);
    let mut on_paper = plain.clone();
    imageops::invert(&mut on_paper);
    let mut with_clear_corner = DynamicImage::from(on_paper.clone()).into_rgba8();
    with_clear_corner[(SIDE - 1, 15)] = Rgba([0; 4]);
    assert_plain(&on_paper, &[("black.png".into(), strokes(0)), ("corner.png".into(), png(with_clear_corner))], 0);
}

#[test]
fn palette_one_bit_interlaced_and_ink_pictures_are_plain() {
    let (plain, size) = (&lopsided(), [SIDE, 16]);
    let rows = |pack: fn(&[u8]) -> Vec<u8>| {
        plain.chunks(SIDE as usize).flat_map(|row| [vec![0], pack(row)].concat()).collect::<Vec<_>>()
    };
    let indices = rows(|row| row.iter().map(|&pixel| u8::from(pixel == 0)).collect());
    let bits =
        rows(|row| row.chunks(8).map(|eight| eight.iter().fold(0, |byte, pixel| byte << 1 | pixel >> 7)).collect());
    let passes = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)];
    let pass = |(left, top, across, down): (u32, u32, usize, usize)| {
        (top..16)
            .step_by(down)
            .flat_map(move |y| [0].into_iter().chain((left..SIDE).step_by(across).map(move |x| plain[(x, y)][0])))
    };
    let inverse: Vec<u8> = plain.iter().map(|pixel| !pixel).collect();
    let colour_map = (0..768).map(|entry| !(entry % 256 * 257)).collect();
    let exact = [
        ("palette.png", raw_png(size, [8, 3, 0, 0, 0], &[255, 255, 255, 0, 0, 0], &indices)),
        ("one-bit.png", raw_png(size, [1, 0, 0, 0, 0], &[], &bits)),
        ("interlaced.png", raw_png(size, [8, 0, 0, 0, 1], &[], &passes.into_iter().flat_map(pass).collect::<Vec<_>>())),
        ("palette.tif", raw_tiff(plain, 8, 3, &[(320, colour_map)], &inverse)),
    ];
    assert_plain(plain, &exact.map(|(name, bytes)| (name.to_owned(), bytes)), 0);

    let inks: Vec<u8> = inverse.iter().flat_map(|&black| [0, 0, 0, black]).collect();
    let ink = |(name, colour): (&str, _)| (name.to_owned(), jpeg(&inks, plain.dimensions(), colour, None));
    assert_plain(plain, &[("cmyk.jpg", ColorType::Cmyk), ("ycck.jpg", ColorType::CmykAsYcck)].map(ink), 6);
}

#[test]
fn reversed_bits_big_tiff_and_unspecified_extra_samples_are_plain() {
    let plain = &lopsided();
    let lowest_first: Vec<u8> =
        plain.chunks(8).map(|eight| eight.iter().rfold(0, |byte, pixel| byte << 1 | !pixel >> 7)).collect();
    let mut encoder = fax::encoder::Encoder::new(fax::VecWriter::new());
    for row in plain.chunks(SIDE as usize) {
        let colours = row.iter().map(|&pixel| if pixel == 0 { fax::Color::Black } else { fax::Color::White });
        encoder.encode_line(colours, SIDE).unwrap();
    }
    let group_4: Vec<u8> = encoder.finish().unwrap().finish().iter().map(|byte| byte.reverse_bits()).collect();
    // Group 3 starts each row with an end of line, and has a code for each run, from a white one.
    let mut group_3 = fax::VecWriter::new();
    for row in plain.chunks(SIDE as usize) {
        let runs = (row[0] > 0).then_some(0).into_iter().chain(row.chunk_by(PartialEq::eq).map(<[u8]>::len));
        let codes =
            runs.enumerate().map(|(at, run)| [&fax::maps::white::ENTRIES, &fax::maps::black::ENTRIES][at % 2][run].1);
        [fax::maps::EOL]
            .into_iter()
            .chain(codes)
            .try_for_each(|code| fax::BitWriter::write(&mut group_3, code))
            .unwrap();
    }
    let group_3: Vec<u8> = group_3.finish().iter().map(|byte| byte.reverse_bits()).collect();
    let mut big = std::io::Cursor::new(Vec::new());
    TiffEncoder::new_big(&mut big).unwrap().write_image::<Gray8>(SIDE, 16, plain).unwrap();
    let with_extra = |colours: usize| {
        let samples: Vec<u8> = plain.iter().flat_map(|&pixel| [vec![pixel; colours], vec![0]].concat()).collect();
        raw_tiff(plain, 8, 1 + u16::from(colours == 3), &[(277, vec![colours as u16 + 1]), (338, vec![0])], &samples)
    };
    let files = [
        ("reversed.tif", raw_tiff(plain, 1, 0, &[(266, vec![2])], &lowest_first)),
        ("fax.tif", raw_tiff(plain, 1, 0, &[(259, vec![4]), (266, vec![2])], &group_4)),
        ("old-fax.tif", raw_tiff(plain, 1, 1, &[(259, vec![3]), (266, vec![2])], &group_3)),
        ("big", big.into_inner()),
        ("grey-extra.tif", with_extra(1)),
        ("colour-extra.tif", with_extra(3)),
    ];
    assert_plain(plain, &files.map(|(name, bytes)| (name.to_owned(), bytes)), 0);
}

#[test]
fn a_format_that_is_not_read_is_named_with_the_remedy() {
    let (scratch, whole) = (Scratch::with_model(), jpeg(&lopsided(), (SIDE, 16), ColorType::Luma, None));
    let frame = whole.array_windows().position(|&marker| marker == [0xff, 0xc0]).unwrap();
    let changed = |at: usize, byte: u8| [&whole[..frame + at], &[byte], &whole[frame + at + 1..]].concat();
    let files = [
        ("HEIC", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic".to_vec()),
        ("AVIF", b"\0\0\0\x1cftypmif1\0\0\0\0mif1avifmiaf".to_vec()),
        ("JPEG XL", b"\xff\x0a\0\0".to_vec()),
        ("arithmetic-coded JPEG", changed(1, 0xc9)),
        ("lossless JPEG", changed(1, 0xc3)),
        ("12-bit JPEG", changed(4, 12)),
    ];
    for (name, bytes) in files {
        scratch.write("photo.jpg", bytes);
        scratch.exits(1, "predict model photo.jpg").says(&format!("{name} pictures are not read: convert it to PNG"));
    }
}

#[test]
fn size_shape_and_polarity_do_not_matter() {
    let scratch = Scratch::with_model();
    for (class, name) in SHAPES.iter().enumerate() {
        let mut inverted = shape(class, 4);
        imageops::invert(&mut inverted);
        scratch.write(&format!("mixed/{name}/dark.png"), png(inverted));
        for (width, height) in [(16, 16), (24, 24), (90, 80), (1200, 1400)] {
            let resized = imageops::resize(&shape(class, 13), width, height, FilterType::Triangle);
            scratch.write(&format!("mixed/{name}/{width}.png"), png(DynamicImage::from(resized).into_rgb8()));
        }
    }
    assert_eq!(scratch.ok("evaluate model mixed --json").json()["accuracy"], 1.0);
    scratch.ok("train mixed -o mixed.nuclet --epochs 1").says("15 examples in 3 classes");
}

#[test]
fn a_shape_that_covers_most_of_the_frame_is_still_the_object() {
    let scratch = Scratch::with_model();
    let ring = GrayImage::from_fn(SIDE, SIDE, |x, y| {
        Luma([255 * u8::from((4.5..12.0).contains(&(x as f32 - 11.5).hypot(y as f32 - 11.5)))])
    });
    scratch.write("ring.png", png(ring));
    assert_eq!(scratch.ok("predict model ring.png").column("label"), ["ring"]);
}

#[test]
fn a_blank_picture_is_never_sure() {
    let scratch = Scratch::with_model();
    scratch.write("blank/black.png", png(GrayImage::new(1, 1)));
    scratch.write("blank/white.png", png(GrayImage::from_pixel(40, 30, Luma([255]))));
    scratch.write("blank/clear.png", png(RgbaImage::new(24, 24)));
    assert_eq!(scratch.ok("predict model blank --threshold 0").column("sure"), ["false"; 3]);
    assert!(scratch.probabilities("blank").iter().flatten().all(|probability| probability.is_finite()));
}

#[test]
fn an_unreadable_file_stops_training_but_not_prediction() {
    let scratch = Scratch::with_model();
    scratch.classes("data", &SHAPES, 2);
    let whole = jpeg(&lopsided(), (SIDE, 16), ColorType::Luma, None);
    scratch.write("data/flat/cut.jpg", &whole[..whole.len() - 20]);
    scratch.write("data/ring/page.png", "<html>");
    scratch.exits(1, "train data -o new --epochs 1").says("cut.jpg").says("cut short");
    scratch.ok("train data -o new --epochs 1 --skip-unreadable").says("2 of 8 pictures").says("6 examples");

    scratch.write("notes.txt", "a,b\n1,2\n");
    let outcome = scratch.exits(1, "predict model data gone.png notes.txt");
    outcome.says("cut.jpg: ").says("page.png: ").says("gone.png: ");
    assert_eq!(outcome.column("label"), ["flat", "flat", "", "ring", "ring", "", "tall", "tall", "", ""]);
}

#[test]
fn a_large_photograph_is_read_whole_or_cropped_at_its_full_size() {
    let scratch = Scratch::with_model();
    let mut photo = imageops::resize(&shape(1, 4), 1680, 1680, FilterType::Nearest);
    imageops::replace(&mut photo, &shape(2, 4), 1600, 1600);
    scratch.write("photo.jpg", jpeg(&photo, photo.dimensions(), ColorType::Luma, None));
    scratch.write("photo.png", png(photo));
    scratch.agrees("photo.jpg", &scratch.probabilities("photo.png"), 0.01);
    assert_eq!(scratch.ok("predict model photo.jpg --crop 1600,1600,24,24").column("label"), ["tall"]);
}

#[test]
fn a_display_is_cropped_and_split_into_cells() {
    let scratch = Scratch::with_model();
    let mut panel = GrayImage::from_pixel(120, 50, Luma([128]));
    for (cell, class) in [2, 1, 0, 1].into_iter().enumerate() {
        imageops::replace(&mut panel, &shape(class, 4), 10 + 24 * cell as i64, 24);
    }
    scratch.write("panel.png", png(panel));
    assert_eq!(
        scratch.ok("predict model panel.png --crop 10,24,96,24 --cells 4").column("label"),
        ["tallringflatring"]
    );
    let grid = "predict model panel.png --crop 10,0,96,48 --cells 4 --rows 2 --blank _";
    assert_eq!(scratch.ok(grid).column("label"), ["____/tallringflatring"]);
    assert_eq!(scratch.ok("predict model panel.png --crop 34,24,24,24").column("label"), ["ring"]);
    scratch.exits(1, "predict model panel.png --crop 30,20,96,24").says("panel.png").says("outside the 120x50 picture");
}
