//! Finding copies that were moved a little, as the frames of a video are.
//!
//! Like spectra propose pairs within a class, and alignment decides.
//! Only a copy of a held-out picture can flatter the score, so the search spreads from the pictures that may be held out.

use std::collections::HashSet;

use nuclet_kernels::{Finish, Matrix, Rows, matmul};

use super::alignment::Template;
use super::sets::Sets;
use super::spectra::{WIDTH, spectra};
use crate::Result;
use crate::prepare::Frames;
use crate::run::Run;

/// Smaller frames hold too little to tell a copy from a like picture.
const LEAST_SIDE: usize = 12;
/// While at most this share of a sample has copies, they flatter a score by less than its interval.
const HARMLESS: f32 = 0.03;
const SAMPLE: usize = 200;
/// Pictures that are aligned to each one.
const CANDIDATES: usize = 6;
/// Within this distance two pictures are copies.
const COPIES: f32 = 0.003;
/// Within this one a pair may be. The bound falls with the root of the size of the set that joining would make, since
/// distinct but like pictures, such as handwritten ones, would otherwise chain into one.
const PAIR: f32 = 0.025;
/// Pictures that are searched for and searched among in one product.
const QUERIES: usize = 32;
const BLOCK: usize = 1024;

pub(super) struct Search<'a> {
    frames: &'a Frames,
    classes: &'a [u32],
    /// The pictures that are compared, by class, and their spectra.
    order: Vec<usize>,
    spectra: Vec<f32>,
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
        Self { frames, classes, spectra: spectra(frames, &order, run.workers), order, run }
    }

    /// Whether enough of the `seeds` have copies to move a score, judged on a sample of them.
    pub fn is_needed(&self, seeds: &[usize], roots: &[u32]) -> bool {
        let sample: Vec<usize> = seeds.iter().copied().step_by(seeds.len().div_ceil(SAMPLE).max(1)).collect();
        let copies = self.pairs(&sample, roots).into_iter().filter(|pair| pair.0 < COPIES);
        let copied: HashSet<usize> = copies.map(|(_, [picture, _])| picture).collect();
        copied.len() as f32 > HARMLESS * sample.len() as f32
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
        let class = self.classes[self.order[places[0]]];
        let [start, end] =
            [class, class + 1].map(|class| self.order.partition_point(|&other| self.classes[other] < class));
        let queries: Vec<f32> =
            (0..WIDTH).flat_map(|part| places.iter().map(move |place| self.spectra[place * WIDTH + part])).collect();
        let (mut nearest, mut least) = (vec![Vec::new(); places.len()], vec![0.0; places.len()]);
        let mut likenesses = vec![0.0; BLOCK.min(end - start) * places.len()];
        for first in (start..end).step_by(BLOCK) {
            let others = &self.order[first..end.min(first + BLOCK)];
            let block = Matrix::new(&self.spectra[first * WIDTH..], others.len(), WIDTH);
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
