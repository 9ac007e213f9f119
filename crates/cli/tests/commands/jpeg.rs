//! A JPEG read at an eighth of its size, against the means of the full decoder's blocks.

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use nuclet::random::{Draw, stream};
use nuclet_io::picture::{decode_picture, decode_reduced};

#[test]
fn the_reduced_picture_is_the_mean_of_each_block() {
    let samplings = [SamplingFactor::F_1_1, SamplingFactor::F_2_1, SamplingFactor::F_1_2, SamplingFactor::F_2_2];
    for case in 0..96 {
        let random = &mut stream(0, "jpeg", case as u64);
        let (width, height, channels) = (16 + random.below(70), 16 + random.below(70), [1, 3][case / 4 % 2]);
        // Strong grain at the highest quality fills blocks to their last coefficient, and needs the longest codes.
        let (grain, quality) = [(0.0, 60), (20.0, 90), (70.0, 100)][case % 3];
        let pixel = |at: usize| {
            let (x, y) = ((at % width) as f32, (at / width) as f32);
            let luma = 125.0 + 30.0 * (0.2 * x + 0.13 * y).sin() + random.within(grain);
            [luma + 0.2 * x, luma, luma - 0.2 * y].map(|value| value as u8).into_iter().take(channels)
        };
        let samples: Vec<u8> = (0..width * height).flat_map(pixel).collect();
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, quality);
        encoder.set_sampling_factor(samplings[case % 4]);
        encoder.set_restart_interval([0, 1, 5][case / 8 % 3]);
        // This encoder's progressive files hold each colour in a scan of its own, which goes to the full decoder.
        encoder.set_progressive(channels == 1 && case >= 48);
        encoder.encode(&samples, width as u16, height as u16, [ColorType::Luma, ColorType::Rgb][channels / 3]).unwrap();

        let (full, reduced) = (decode_picture(&file).unwrap(), decode_reduced(&file, 2).unwrap());
        assert_eq!((reduced.width(), reduced.height()), ((width + 4) / 8, (height + 4) / 8), "case {case}");
        assert!(decode_reduced(&file, width.min(height) / 8 + 1).unwrap() == full);
        let (full, found) = (full.to_bytes(), reduced.to_bytes());
        for (x, y, channel) in (0..width / 8).flat_map(|x| (0..height / 8).map(move |y| (x, y, (x + y) % channels))) {
            let block =
                (0..64).map(|at| f32::from(full[((8 * y + at / 8) * width + 8 * x + at % 8) * channels + channel]));
            let error = block.sum::<f32>() / 64.0 - f32::from(found[(y * reduced.width() + x) * channels + channel]);
            assert!(error.abs() < if channels == 1 { 1.1 } else { 4.0 }, "case {case}, block {x}, {y}: {error}");
        }
    }
}
