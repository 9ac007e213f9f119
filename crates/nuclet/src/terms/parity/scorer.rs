//! Fast estimates of what any product would gain, from its correlation with the residuals.
//!
//! Rows are sorted by the size of their residual and packed so that the rows of one word share a weight. A weighted
//! correlation then costs one population count a word, and rows that the model already explains cost nothing.

use nuclet_kernels::bits::{self, TILE};
use nuclet_kernels::fearless_simd::Simd;
use nuclet_kernels::vectorised;
use rand::RngExt;

use super::Parity;
use super::shortlist::Shortlist;
use crate::random::Random;
use crate::terms::matrix::{BitMatrix, pack};
use crate::terms::significance::Significance;

/// The weight of the heaviest word.
const HEAVIEST: f32 = 1024.0;
/// A row whose residual is below this share of its word's first starts a new word.
const SPREAD: f32 = 0.6;
/// Rows are left out below this share of the root mean square residual.
const NEGLIGIBLE: f32 = 0.1;

/// Some of the inputs' bits, which the searches number from 0.
pub(super) struct Space {
    /// Each one's number among all bits, rising.
    pub bits: Vec<u32>,
    /// A line for each row.
    pub by_row: BitMatrix,
    /// Padded to whole tiles.
    means: Vec<f32>,
}

impl Space {
    pub fn new(conditions: &BitMatrix, bits: Vec<u32>) -> Self {
        let mut means: Vec<f32> = bits.iter().map(|&bit| conditions.mean(bit as usize)).collect();
        means.resize(bits.len().next_multiple_of(TILE), 0.0);
        Self { by_row: conditions.transposed(&bits.iter().copied().map(Some).collect::<Vec<_>>()), bits, means }
    }

    pub fn len(&self) -> usize {
        self.bits.len()
    }
}

/// A space, weighted by the residuals of one model.
pub(super) struct Scorer<'a> {
    pub space: &'a Space,
    pub significance: Significance,
    pub residuals: &'a [f32],
    /// A line for each bit, over the sorted rows.
    pub by_bit: BitMatrix,
    /// The residuals' signs, over the sorted rows.
    pub signs: Vec<u64>,
    tiles: Vec<[u64; TILE]>,
    weights: Vec<u32>,
    /// Sums over rows of the weights, the signed weights and twice the squared weights.
    total: f32,
    signed_total: f32,
    energy: f32,
}

impl<'a> Scorer<'a> {
    pub fn new(space: &'a Space, residuals: &'a [f32], significance: Significance) -> Self {
        let mean_square = residuals.iter().map(|&r| f64::from(r * r)).sum::<f64>() / residuals.len() as f64;
        let sizes = residuals.iter().map(|residual| residual.abs()).zip(0..);
        let mut sorted: Vec<(f32, u32)> = sizes.filter(|row| row.0 > NEGLIGIBLE * mean_square.sqrt() as f32).collect();
        sorted.sort_by(|a, b| b.0.total_cmp(&a.0));

        let (mut rows, mut weights, mut rest) = (Vec::new(), Vec::new(), &sorted[..]);
        let [mut total, mut signed_total, mut energy] = [0.0; 3];
        while let Some(&(first, _)) = rest.first() {
            let word;
            (word, rest) = rest.split_at(rest.iter().take(64).take_while(|row| row.0 >= SPREAD * first).count());
            let weight =
                (word.iter().map(|row| row.0).sum::<f32>() / word.len() as f32 / sorted[0].0 * HEAVIEST).ceil();
            weights.push(weight as u32);
            total += weight * word.len() as f32;
            signed_total += weight * word.iter().map(|row| residuals[row.1 as usize].signum()).sum::<f32>();
            energy += 2.0 * weight * weight * word.len() as f32;
            rows.extend((0..64).map(|slot| word.get(slot).map(|row| row.1)));
        }
        let by_bit = space.by_row.transposed(&rows);
        let mut tiles = vec![[0; TILE]; space.len().div_ceil(TILE) * weights.len()];
        for bit in 0..space.len() {
            let tile = &mut tiles[bit / TILE * weights.len()..];
            tile.iter_mut().zip(by_bit.line(bit)).for_each(|(lanes, &word)| lanes[bit % TILE] = word);
        }
        let signs = signs(residuals, &rows);
        Self {
            space,
            significance,
            residuals,
            by_bit,
            signs,
            tiles,
            weights,
            total,
            signed_total,
            energy: energy + 1.0,
        }
    }

    pub fn words(&self) -> usize {
        self.weights.len()
    }

    /// The mean that a product would have if its bits were independent.
    pub fn mean(&self, members: &[u32]) -> f32 {
        members.iter().map(|&member| self.space.means[member as usize]).product()
    }

    /// Offers the product of `members`, which are numbered within the space.
    pub fn offer(&self, members: &[u32], shortlist: &mut Shortlist) {
        let distance = vectorised!({
            let words = self.by_bit.product(members).into_iter().zip(&self.signs).zip(&self.weights);
            words.map(|((word, sign), weight)| u64::from((word ^ sign).count_ones() * weight)).sum::<u64>()
        });
        let merit = self.gain(distance, self.mean(members)) - self.significance.usual_cost(members.len()) as f32;
        shortlist.offer(merit, self.term(members));
    }

    /// Calls `meet(bit, gain)` for each bit below `end` whose product with a prefix gains more than `bar`.
    ///
    /// `prefix` is the prefix's product with the signs, and `mean` its mean.
    #[inline(always)]
    pub fn scan<S: Simd>(
        &self,
        simd: S,
        prefix: &[u64],
        mean: f32,
        end: usize,
        bar: f32,
        mut meet: impl FnMut(u32, f32),
    ) {
        let means = self.space.means.as_chunks::<TILE>().0;
        for (index, means) in means.iter().enumerate().take(end.div_ceil(TILE)) {
            let tile = &self.tiles[index * self.words()..][..self.words()];
            let distances = bits::weighted_distances(simd, prefix, &self.weights, tile);
            let mut gains = [0.0; TILE];
            for lane in 0..TILE {
                gains[lane] = self.gain(distances[lane], mean * means[lane]);
            }
            if gains.iter().fold(false, |any, &gain| any | (gain > bar)) {
                let bits = (index * TILE..end).zip(gains);
                bits.filter(|&(_, gain)| gain > bar).for_each(|(bit, gain)| meet(bit as u32, gain));
            }
        }
    }

    /// The term that `members` of the space stand for.
    pub fn term(&self, members: &[u32]) -> Parity {
        let mut term: Parity = members.iter().map(|&member| self.space.bits[member as usize]).collect();
        term.sort_unstable();
        term
    }

    /// Up to `count` rows, drawn without replacement by the size of their residual: their bits and their signs.
    pub fn sample(&self, count: usize, random: &mut Random) -> (BitMatrix, Vec<u64>) {
        let wait = |residual: &f32| -(1.0 - random.random::<f32>()).ln() / (residual.abs() + 1e-20);
        let mut order: Vec<(f32, u32)> = self.residuals.iter().map(wait).zip(0..).collect();
        if count < order.len() {
            order.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
            order.truncate(count);
        }
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let rows: Vec<Option<u32>> = order.into_iter().map(|(_, row)| Some(row)).collect();
        (self.space.by_row.transposed(&rows), signs(self.residuals, &rows))
    }

    /// Half the squared z-score of a product, centred and scaled by its mean so that rare levels compete fairly.
    #[inline(always)]
    fn gain(&self, distance: u64, mean: f32) -> f32 {
        // Through 32 bits, which convert in one instruction; the shift makes room for any number of rows.
        let score = self.total - 32.0 * (distance >> 4) as i32 as f32 - mean * self.signed_total;
        score * score / (self.energy * (1.01 - mean * mean))
    }
}

fn signs(residuals: &[f32], rows: &[Option<u32>]) -> Vec<u64> {
    pack(rows, |row| row.is_some_and(|row| residuals[row as usize] < 0.0))
}

/// The least |agreements - disagreements| over `rows` rows that is `deviations` standard deviations from chance, as a
/// test on the number of disagreements.
pub(super) fn is_unusual(rows: usize, deviations: f32) -> impl Fn(u32) -> bool + Copy {
    let least = (deviations * (rows as f32).sqrt()).ceil() as u32;
    move |disagreements| (2 * disagreements).abs_diff(rows as u32) >= least
}
