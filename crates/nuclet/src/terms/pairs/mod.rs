//! The scan of all pairs of columns, for every product of a factor of each.
//!
//! Rows are sorted by their residual and packed, so that runs of words share a weight. One population count a word then
//! gives the residuals' sum in a cell of two columns' bins, and every centred product is a combination of those sums.

mod layout;
#[cfg(test)]
mod tests;
mod tile;

use layout::Layout;
use nuclet_kernels::fearless_simd::dispatch;
use nuclet_kernels::level;
use nuclet_kernels::overlaps::LANES;
use tile::{Room, Tile};

use super::Choice;
use super::inputs::Inputs;
use super::significance::gain_for;
use crate::Result;
use crate::run::Run;

/// Pairs that a scan returns, and about as many as pass its bar by chance.
const KEPT: usize = 2000;
/// Each column keeps only its best partners, so that the neighbours of one strong pair cannot crowd out the next.
const PARTNERS_IN_ALL: usize = 400;
/// The bytes of the tiles in one parallel piece, and each thread's pieces between two looks at whether the user has cancelled.
const CACHED_BYTES: usize = 1 << 17;
const PIECES_AT_ONCE: usize = 8;

/// A product of two factors, with its rough gain.
pub(crate) type Pair = (f32, [Choice; 2]);

/// The work of a whole scan.
pub(super) fn work(inputs: &Inputs) -> f64 {
    let lines = inputs.bins.lines() as f64;
    (lines * lines / 1000.0 + lines / 4.0 + 40.0) * inputs.rows as f64
}

/// The best pairs against the `slopes` of a fit, in one `part` of so many `parts`.
pub(super) fn scan(inputs: &Inputs, slopes: &[f32], [part, parts]: [usize; 2], run: Run) -> Result<Vec<Pair>> {
    let layout =
        Layout::new(inputs, slopes, gain_for((2.0 * KEPT as f64).ln() - 2.0 * (inputs.factor_count() as f64).ln()));
    let tiles = Tile::all(&layout, run.workers);
    let partners = (PARTNERS_IN_ALL / inputs.searched.len().max(1)).max(1);
    // A piece's own tiles stay in the cache while all earlier ones pass by. Late pieces meet more, so a part takes a comb.
    let size = (CACHED_BYTES / (inputs.rows * 4)).min(tiles.len() / 64).max(1);
    let own: Vec<usize> = (0..tiles.len()).step_by(size).skip(part).step_by(parts).collect();
    let mut found = Vec::new();
    for batch in own.chunks(PIECES_AT_ONCE * run.workers.threads()) {
        if batch.len() < own.len() {
            run.advance("all pairs", (1000.0 * (batch[0] as f64 / tiles.len() as f64).powi(2)) as usize, 1000)?;
        }
        let piece = |index: usize| {
            best_partners(&layout, &tiles[..tiles.len().min(batch[index] + size)], batch[index], partners)
        };
        found.extend(run.workers.map(batch.len(), piece).concat());
    }
    Ok(merge(found))
}

/// The best of the pairs, in an order that does not depend on how they were cut into parts.
pub(crate) fn merge(mut pairs: Vec<Pair>) -> Vec<Pair> {
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    pairs.truncate(KEPT);
    pairs
}

/// For each column of the tiles from the `first` on, its best `partners` among the columns before it.
fn best_partners(layout: &Layout, tiles: &[Tile], first: usize, partners: usize) -> Vec<Pair> {
    let mut best: Vec<[Vec<Pair>; LANES]> = vec![Default::default(); tiles.len() - first];
    let mut bars = vec![[layout.least_gain; LANES]; tiles.len() - first];
    let (mut room, mut passed) = (Room::default(), Vec::new());
    for (place, right) in tiles.iter().enumerate() {
        for ((left, best), bars) in
            tiles[first..].iter().zip(&mut best).zip(&mut bars).skip(place.saturating_sub(first))
        {
            dispatch!(level(), simd => left.screen(simd, right, layout, bars, &mut room, &mut passed));
            for (own, other) in passed.drain(..).filter(|&(own, other)| other < own || !std::ptr::eq(left, right)) {
                if let Some(pair) =
                    layout.best_product(left.columns[own], right.columns[other]).filter(|pair| pair.0 > bars[own])
                {
                    let best = &mut best[own];
                    best.insert(best.partition_point(|known| known.0 >= pair.0), pair);
                    best.truncate(partners);
                    bars[own] = best.get(partners - 1).map_or(bars[own], |last| last.0);
                }
            }
        }
    }
    best.as_flattened().concat()
}
