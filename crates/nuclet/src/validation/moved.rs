//! Finding copies that were moved a little, as the frames of a video are.
//!
//! The sizes of a frame's low frequencies, which no shift changes, propose pairs within a class, and alignment decides.
//! Only a copy of a held-out picture can flatter the score, so the search spreads from the pictures that may be held out.

use std::f32::consts::TAU;

use nuclet_kernels::{Finish, Matrix, Rows, math, matmul, vectorised};

use super::alignment::{Template, centred_grey};
use super::sets::Sets;
use crate::Result;
use crate::prepare::Frames;
use crate::run::Run;

/// Smaller frames hold too little to tell a copy from a like picture.
const LEAST_SIDE: usize = 12;
/// In cycles a frame.
const HIGHEST_FREQUENCY: i32 = 7;
/// Pictures that are aligned to each one.
const CANDIDATES: usize = 6;
/// Within this distance two pictures are copies.
const COPIES: f32 = 0.003;
/// Within this one a pair may be. The bound falls with the root of the size of the set that joining would make, since
/// distinct but like pictures, such as handwritten ones, would otherwise chain into one.
const PAIR: f32 = 0.025;
/// Pictures that are described, searched for and searched among in one product.
const CHUNK: usize = 256;
const QUERIES: usize = 32;
const BLOCK: usize = 1024;

pub(super) struct Search<'a> {
    frames: &'a Frames,
    classes: &'a [u32],
    /// The pictures that are compared, by class, and a row of `width` for each.
    order: Vec<usize>,
    spectra: Vec<f32>,
    width: usize,
    run: Run<'a>,
}

/// What a search found.
pub(super) struct Moved {
    /// For each picture, whether its set is known to be whole.
    pub settled: Vec<bool>,
    pub copies: usize,
}

impl<'a> Search<'a> {
    /// Prepares to compare the pictures in `order`.
    pub fn new(frames: &'a Frames, classes: &'a [u32], mut order: Vec<usize>, run: Run<'a>) -> Self {
        let shape = frames.shape();
        order.retain(|_| shape.width.min(shape.height) >= LEAST_SIDE);
        order.sort_by_key(|&picture| classes[picture]);
        let (waves, pixels) =
            (if order.is_empty() { Vec::new() } else { waves(shape.width, shape.height) }, shape.pixels());
        let width = waves.len() / pixels / 2;
        let describe = |chunk: usize| {
            let pictures = &order[chunk * CHUNK..order.len().min((chunk + 1) * CHUNK)];
            let mut greys = Vec::with_capacity(pictures.len() * pixels);
            pictures.iter().for_each(|&picture| greys.extend_from_slice(&centred_grey(frames, picture).values));
            let mut parts = vec![0.0; pictures.len() * 2 * width];
            matmul(
                Matrix::new(&greys, pictures.len(), pixels),
                Rows::new(&waves, 2 * width),
                &mut parts,
                Finish::Replace,
            );
            // The root of each size, so that the few strongest do not decide alone.
            let root = |[real, imaginary]: &[f32; 2]| (real * real + imaginary * imaginary).sqrt().sqrt();
            let mut spectra: Vec<f32> = parts.as_chunks().0.iter().map(root).collect();
            vectorised!(for spectrum in spectra.chunks_exact_mut(width) {
                let gain = math::inverse_root(math::dot(spectrum, spectrum) + 1.0);
                spectrum.iter_mut().for_each(|size| *size *= gain);
            });
            spectra
        };
        let spectra = run.workers.map(order.len().div_ceil(CHUNK), describe).concat();
        Self { frames, classes, order, spectra, width, run }
    }

    /// Joins to the sets of the `seeds` their moved copies, and those of the copies in turn.
    pub fn join(&self, seeds: &[usize], sets: &mut Sets) -> Result<Moved> {
        let mut moved = Moved { settled: vec![false; self.frames.len()], copies: 0 };
        let (mut waiting, mut searched) = (Vec::new(), 0);
        let mut settle = |picture: usize, sets: &Sets, waiting: &mut Vec<usize>| {
            if !moved.settled[picture] {
                for member in sets.members(picture) {
                    moved.settled[member] = true;
                    waiting.push(member);
                }
            }
        };
        seeds.iter().for_each(|&seed| settle(seed, sets, &mut waiting));
        while !waiting.is_empty() {
            self.run.advance("looking for copies", searched, searched + waiting.len())?;
            searched += waiting.len();
            for (distance, [a, b]) in self.pairs(&std::mem::take(&mut waiting), &sets.roots()) {
                let size = (sets.size(a) + sets.size(b)) as f32;
                if sets.root(a) != sets.root(b) && distance < COPIES.max(PAIR * (2.0 / size).sqrt()) {
                    settle(b, sets, &mut waiting);
                    sets.join(a, b);
                    if distance < COPIES {
                        moved.copies += 1;
                        // Its nearest were its copies, and may have hidden more.
                        waiting.push(a);
                    }
                }
            }
        }
        Ok(moved)
    }

    /// Each of the `pictures` with those of other sets that may be its copies, the closest pair first.
    fn pairs(&self, pictures: &[usize], roots: &[u32]) -> Vec<(f32, [usize; 2])> {
        let key = |&picture: &usize| (self.classes[picture], picture);
        let mut places: Vec<usize> =
            pictures.iter().filter_map(|picture| self.order.binary_search_by_key(&key(picture), key).ok()).collect();
        places.sort_unstable();
        places.dedup();
        let by_class = places.chunk_by(|&a, &b| self.classes[self.order[a]] == self.classes[self.order[b]]);
        let batches: Vec<&[usize]> = by_class.flat_map(|class| class.chunks(QUERIES)).collect();
        let compare = |batch: usize| {
            let mut pairs = Vec::new();
            for (&place, nearest) in batches[batch].iter().zip(self.nearest(batches[batch], roots)) {
                let (picture, template) = (self.order[place], Template::new(self.frames, self.order[place]));
                pairs.extend(
                    nearest.iter().filter_map(|&(_, other)| Some((template.distance(other)?, [picture, other]))),
                );
            }
            pairs
        };
        let mut pairs = self.run.workers.map(batches.len(), compare).concat();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        pairs
    }

    /// For some `places` of one class in the order, the likest pictures of that class in other sets.
    fn nearest(&self, places: &[usize], roots: &[u32]) -> Vec<Vec<(f32, usize)>> {
        let (class, width) = (self.classes[self.order[places[0]]], self.width);
        let [start, end] =
            [class, class + 1].map(|class| self.order.partition_point(|&other| self.classes[other] < class));
        let queries: Vec<f32> =
            (0..width).flat_map(|part| places.iter().map(move |place| self.spectra[place * width + part])).collect();
        let (mut nearest, mut least) = (vec![Vec::new(); places.len()], vec![0.0; places.len()]);
        let mut likenesses = vec![0.0; BLOCK.min(end - start) * places.len()];
        for first in (start..end).step_by(BLOCK) {
            let others = &self.order[first..end.min(first + BLOCK)];
            let block = Matrix::new(&self.spectra[first * width..], others.len(), width);
            matmul(block, Rows::new(&queries, places.len()), &mut likenesses, Finish::Replace);
            for (&other, row) in others.iter().zip(likenesses.chunks_exact(places.len())) {
                for (query, &likeness) in row.iter().enumerate() {
                    if likeness > least[query] && roots[other] != roots[self.order[places[query]]] {
                        let kept: &mut Vec<(f32, usize)> = &mut nearest[query];
                        kept.insert(kept.partition_point(|kept| kept.0 >= likeness), (likeness, other));
                        kept.truncate(CANDIDATES);
                        least[query] = kept.get(CANDIDATES - 1).map_or(0.0, |last| last.0);
                    }
                }
            }
        }
        nearest
    }
}

/// For each pixel, the cosine and the sine of each low frequency.
fn waves(width: usize, height: usize) -> Vec<f32> {
    let all = || -HIGHEST_FREQUENCY..=HIGHEST_FREQUENCY;
    let frequencies = all().flat_map(|across| all().map(move |down| (across, down)));
    let frequencies: Vec<_> =
        frequencies.filter(|&(u, v)| (u, v) > (0, 0) && u * u + v * v <= HIGHEST_FREQUENCY.pow(2)).collect();
    let wave = |pixel: usize, (across, down): (i32, i32)| {
        let [x, y] = [(pixel % width, width), (pixel / width, height)].map(|(at, side)| at as f32 / side as f32);
        <[f32; 2]>::from((TAU * (across as f32 * x + down as f32 * y)).sin_cos())
    };
    (0..width * height)
        .flat_map(|pixel| frequencies.iter().flat_map(move |&frequency| wave(pixel, frequency)))
        .collect()
}
