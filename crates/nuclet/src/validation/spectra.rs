//! The sizes of a frame's low frequencies, which no shift changes and a small turn hardly does.

use std::f32::consts::TAU;

use nuclet_kernels::{Finish, Matrix, Rows, Stack, math, matmul, matmul_stack, vectorised};

use crate::Workers;
use crate::prepare::Frames;

/// Frequencies along each axis, from 0 cycles a frame.
const FREQUENCIES: usize = 8;
/// A cosine and a sine for each.
const WAVES: usize = 2 * FREQUENCIES;
/// A spectrum has the frequencies within a circle, in half of the plane: the other half repeats them.
pub(super) const WIDTH: usize = 74;
const CHUNK: usize = 64;

/// A row of [`WIDTH`] for each of the `pictures`, of length one.
pub(super) fn spectra(frames: &Frames, pictures: &[usize], workers: &Workers) -> Vec<f32> {
    let (shape, highest) = (frames.shape(), FREQUENCIES as isize - 1);
    let (line, height) = (shape.width * shape.channels, shape.height);
    // Channels share their pixel's waves, and so are summed.
    let across: Vec<f32> = (0..line).flat_map(|at| waves(at / shape.channels, shape.width)).collect();
    let down: Vec<f32> = (0..height).flat_map(|y| waves(y, height)).collect();
    let plane = (0..=highest).flat_map(|u| (-highest..=highest).map(move |v| (u, v)));
    let kept: Vec<(isize, isize)> =
        plane.filter(|&(u, v)| (u, v) > (0, 0) && u * u + v * v <= highest * highest).collect();
    let describe = |chunk: usize| {
        let pictures = &pictures[chunk * CHUNK..pictures.len().min((chunk + 1) * CHUNK)];
        let (count, mut values) = (pictures.len(), vec![0.0; pictures.len() * shape.size()]);
        vectorised!(for (&picture, values) in pictures.iter().zip(values.chunks_exact_mut(shape.size())) {
            values.iter_mut().zip(frames.bytes(picture)).for_each(|(value, &byte)| *value = byte.into());
        });
        let (mut rows, mut sums) = (vec![0.0; count * height * WAVES], vec![0.0; count * WAVES * WAVES]);
        matmul(Matrix::new(&values, count * height, line), Rows::new(&across, WAVES), &mut rows, Finish::Replace);
        let stack = Stack { count, left_step: 0, right_step: height * WAVES, out_step: WAVES * WAVES };
        matmul_stack(
            Matrix::new(&down, height, WAVES).transposed(),
            Rows::new(&rows, WAVES),
            &mut sums,
            stack,
            Finish::Replace,
        );

        let mut spectra = vec![0.0; count * WIDTH];
        vectorised!(for (spectrum, sums) in
            spectra.as_chunks_mut::<WIDTH>().0.iter_mut().zip(sums.as_chunks::<{ WAVES * WAVES }>().0)
        {
            for (power, &(u, v)) in spectrum.iter_mut().zip(&kept) {
                let (at, sign) = (2 * (v.unsigned_abs() * WAVES + u as usize), v.signum() as f32);
                *power =
                    (sums[at] - sign * sums[at + WAVES + 1]).powi(2) + (sums[at + 1] + sign * sums[at + WAVES]).powi(2);
            }
            // The root of each size, so that the few strongest do not decide alone.
            spectrum.iter_mut().for_each(|power| *power = power.sqrt().sqrt());
            let gain = math::inverse_root(math::dot(spectrum, spectrum) + 1.0);
            spectrum.iter_mut().for_each(|size| *size *= gain);
        });
        spectra
    };
    workers.map(pictures.len().div_ceil(CHUNK), describe).concat()
}

fn waves(at: usize, side: usize) -> impl Iterator<Item = f32> {
    (0..FREQUENCIES)
        .map(move |cycles| TAU * (cycles * at) as f32 / side as f32)
        .flat_map(|angle| [angle.cos(), angle.sin()])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::PictureArray;
    use crate::network::Shape;
    use crate::random::Draw;
    use crate::run::Run;

    #[test]
    fn a_shift_changes_no_size_and_a_mirror_does() {
        let run = Run { seed: 0, workers: &Workers::serial(), progress: &crate::Silent };
        let random = &mut run.stream("picture", 0);
        let original: Vec<f32> = (0..20 * 16).map(|_| random.uniform(0.0, 1.0)).collect();
        let moves: [fn(usize, usize) -> usize; 3] =
            [|x, y| y * 20 + x, |x, y| (y + 2) % 16 * 20 + (x + 3) % 20, |x, y| y * 20 + 19 - x];
        let values: Vec<f32> = (0..3 * 320).map(|at| original[moves[at / 320](at % 20, at % 320 / 20)]).collect();
        let (pictures, shape) =
            (PictureArray::new(20, 16, 1, values).unwrap(), Shape { height: 16, width: 20, channels: 1 });
        let frames = Frames::read(&pictures, shape, |_, picture, out| picture.read_rows(0, out), run).unwrap();
        let spectra = spectra(&frames, &[0, 1, 2], run.workers);
        let likeness = |other: usize| math::dot(&spectra[..WIDTH], &spectra[other * WIDTH..][..WIDTH]);
        assert!(likeness(1) > 0.9999 && likeness(2) < 0.97 && spectra.iter().all(|&size| size > 0.0));
    }
}
