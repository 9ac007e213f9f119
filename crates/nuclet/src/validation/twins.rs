//! Finding near-duplicates in n log n time: random projections propose pairs, and their correlation decides.

use nuclet_kernels::{Finish, Matrix, Rows, matmul, vectorised};

use super::sets::Sets;
use crate::prepare::Frames;
use crate::random::Draw;
use crate::run::Run;

const TWIN_CORRELATION: f32 = 0.99;
/// Pictures of different classes conflict only if no value differs by more than this, as after saving a JPEG again:
/// two classes may differ in nothing but brightness.
const SAME_WITHIN: u8 = 24;
/// Pictures are summed onto a grid of this many cells a side before they are projected.
const GRID: usize = 8;
const BITS: usize = 128;
/// Twins are 8 degrees apart at most, so about 6 bits differ.
const MOST_DIFFERING_BITS: u32 = 13;
/// The signatures are sorted in this many rotations, and each is compared with a few neighbours.
const SORTINGS: usize = 8;
const NEIGHBOURS: usize = 4;
const CHUNK: usize = 512;

pub(super) struct Twins {
    /// Each picture with its twins and the rest of its named group.
    pub sets: Sets,
    /// Pictures that repeat another.
    pub duplicates: usize,
    pub conflicts: Vec<[usize; 2]>,
}

pub(super) fn find(frames: &Frames, classes: &[u32], named_groups: Option<&[u32]>, run: Run) -> Twins {
    let signatures = signatures(frames, run);
    let are_twins = |a: usize, b: usize| {
        let (first, second) = (frames.bytes(a), frames.bytes(b));
        if classes[a] == classes[b] {
            first == second || frames.correlation(a, b) > TWIN_CORRELATION
        } else {
            first.iter().zip(second).all(|(a, b)| a.abs_diff(*b) <= SAME_WITHIN)
                && frames.correlation(a, b) > TWIN_CORRELATION
        }
    };
    let pairs = run.workers.map(SORTINGS, |sorting| {
        let rotation = (sorting * BITS / SORTINGS) as u32;
        let mut order: Vec<(u128, usize)> = signatures.iter().map(|bits| bits.rotate_left(rotation)).zip(0..).collect();
        order.sort_unstable();
        let mut pairs = Vec::new();
        for (place, &(bits, picture)) in order.iter().enumerate() {
            let neighbours = order[place + 1..].iter().take(NEIGHBOURS);
            let close = neighbours.filter(|other| (other.0 ^ bits).count_ones() <= MOST_DIFFERING_BITS);
            pairs.extend(close.filter(|other| are_twins(picture, other.1)).map(|other| [picture, other.1]));
        }
        pairs
    });

    let mut twins = Twins { sets: Sets::new(frames.len()), duplicates: 0, conflicts: Vec::new() };
    for [a, b] in pairs.into_iter().flatten() {
        if twins.sets.join(a, b) {
            twins.duplicates += 1;
            twins.conflicts.extend((classes[a] != classes[b]).then_some([a.min(b), a.max(b)]));
        }
    }
    let mut firsts = std::collections::HashMap::new();
    for (picture, group) in named_groups.unwrap_or_default().iter().enumerate() {
        twins.sets.join(*firsts.entry(group).or_insert(picture), picture);
    }
    twins.conflicts.sort_unstable();
    twins
}

fn signatures(frames: &Frames, run: Run) -> Vec<u128> {
    let shape = frames.shape();
    let mut random = run.stream("twins", 0);
    let planes: Vec<f32> = (0..GRID * GRID * BITS).map(|_| random.normal()).collect();
    let line = shape.width * shape.channels;
    let column_cells: Vec<usize> = (0..line).map(|index| index * GRID / line).collect();
    let chunks = run.workers.map(frames.len().div_ceil(CHUNK), |chunk| {
        let pictures = chunk * CHUNK..frames.len().min((chunk + 1) * CHUNK);
        let (mut grids, mut bands) = (vec![0.0; pictures.len() * GRID * GRID], vec![0.0; GRID * line]);
        vectorised!(for (picture, grid) in pictures.clone().zip(grids.as_chunks_mut::<{ GRID * GRID }>().0) {
            let bytes = frames.bytes(picture);
            let mean = bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>() as f32 / bytes.len() as f32;
            bands.fill(0.0);
            for (y, row) in bytes.chunks_exact(line).enumerate() {
                let band = &mut bands[y * GRID / shape.height * line..];
                band.iter_mut().zip(row).for_each(|(sum, &byte)| *sum += f32::from(byte) - mean);
            }
            for (band, cells) in bands.chunks_exact(line).zip(grid.as_chunks_mut::<GRID>().0) {
                band.iter().zip(&column_cells).for_each(|(sum, &cell)| cells[cell] += sum);
            }
        });
        let mut sides = vec![0.0; pictures.len() * BITS];
        matmul(Matrix::new(&grids, pictures.len(), GRID * GRID), Rows::new(&planes, BITS), &mut sides, Finish::Replace);
        let bits = |sides: &[f32; BITS]| sides.iter().fold(0, |bits, &side| bits << 1 | u128::from(side > 0.0));
        sides.as_chunks().0.iter().map(bits).collect::<Vec<u128>>()
    });
    chunks.concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::PictureArray;
    use crate::network::Shape;
    use crate::random::stream;
    use crate::{Silent, Workers};

    #[test]
    fn noisy_copies_are_joined_and_conflicts_are_named() {
        let mut random = stream(0, "pictures", 0);
        let originals: Vec<f32> = (0..300 * 256).map(|_| random.uniform(0.1, 0.9)).collect();
        let copies: Vec<f32> = originals.iter().map(|value| value + random.within(0.02)).collect();
        let pictures = PictureArray::new(16, 16, 1, [originals, copies].concat()).unwrap();
        let run = Run { seed: 0, workers: &Workers::new(Some(2)), progress: &Silent };
        let shape = Shape { height: 16, width: 16, channels: 1 };
        let frames = Frames::read(&pictures, shape, |_, picture, out| picture.read_rows(0, out), run).unwrap();
        let classes: Vec<u32> = (0..600).map(|picture| u32::from(picture == 307)).collect();
        let mut twins = find(&frames, &classes, None, run);
        assert_eq!(twins.sets.roots(), (0..600).map(|picture| picture % 300).collect::<Vec<u32>>());
        assert_eq!((twins.duplicates, twins.conflicts), (300, vec![[7, 307]]));
    }
}
