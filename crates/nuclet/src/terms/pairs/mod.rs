//! The scan of all pairs of columns, for every product of a factor of each.
//!
//! Rows are sorted by their residual and packed, so that runs of words share a weight. Counting the bits that two lines
//! share then gives the residuals' sum in a cell of two columns' bins, and every centred product is a combination of those.

mod band;
mod layout;
#[cfg(test)]
mod tests;
mod tile;

use std::ops::Range;

use band::{Band, Sums};
use layout::Layout;
use nuclet_kernels::overlaps::Lists;
use nuclet_kernels::vectorised;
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
/// The lines in one parallel piece, whose sums stay in the cache, and each thread's pieces between two looks at whether the
/// user has cancelled.
const CACHED_LINES: usize = 384;
const PIECES_AT_ONCE: usize = 20;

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
    let (bands, places) = (Band::all(&tiles, &layout, run.workers), places(&tiles));
    // A piece's own columns stay in the cache while all earlier ones pass by. Late pieces meet more, so a part takes a comb.
    let own: Vec<Range<usize>> = pieces(&tiles, &places).into_iter().skip(part).step_by(parts).collect();
    let mut found = Vec::new();
    for batch in own.chunks(PIECES_AT_ONCE * run.workers.threads()) {
        if batch.len() < own.len() {
            run.advance("all pairs", (1000.0 * (batch[0].start as f64 / places.len() as f64).powi(2)) as usize, 1000)?;
        }
        // The longest first, so that the threads end together.
        let piece = |index: usize| {
            best_partners(&layout, &tiles, &bands, &places[batch[batch.len() - 1 - index].clone()], partners)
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

/// Each column's tile and lane.
fn places(tiles: &[Tile]) -> Vec<(usize, usize)> {
    tiles.iter().enumerate().flat_map(|(index, tile)| (0..tile.columns.len()).map(move |lane| (index, lane))).collect()
}

/// Runs of the `places`: enough of them for the threads, and none with many more lines than the cache holds.
fn pieces(tiles: &[Tile], places: &[(usize, usize)]) -> Vec<Range<usize>> {
    let most =
        (places.iter().map(|place| tiles[place.0].lines()).sum::<usize>() / 16).clamp(CACHED_LINES / 6, CACHED_LINES);
    let (mut pieces, mut lines) = (Vec::<Range<usize>>::new(), most);
    for (index, place) in places.iter().enumerate() {
        match pieces.last_mut().filter(|_| lines < most) {
            Some(last) => last.end += 1,
            None => {
                pieces.push(index..index + 1);
                lines = 0;
            }
        }
        lines += tiles[place.0].lines();
    }
    pieces
}

/// For the column at each of the `places`, its best `partners` among the columns before it.
fn best_partners(
    layout: &Layout,
    tiles: &[Tile],
    bands: &[Band],
    places: &[(usize, usize)],
    partners: usize,
) -> Vec<Pair> {
    let own_lines = |&(tile, lane): &(usize, usize)| {
        (0..tiles[tile].lines()).map(move |bin| layout.own_line(tiles[tile].columns[lane], bin))
    };
    let strings: Vec<&[u32]> = places.iter().flat_map(own_lines).collect();
    let (lists, last) = (Lists::new(&strings, &layout.runs), places[places.len() - 1].0);
    let (mut best, mut bars) = (vec![Vec::<Pair>::new(); places.len()], vec![layout.least_gain; places.len()]);
    let (mut sums, mut room, mut passed) = (Sums::default(), Room::default(), Vec::new());
    for band in bands.iter().take_while(|band| band.tiles.start <= last) {
        band.overlap(&lists, strings.len(), &mut sums);
        let mut first_own = 0;
        vectorised!(for (own, &(tile, lane)) in places.iter().enumerate() {
            let mut first_other = 0;
            for right in band.tiles.start..band.tiles.end.min(tile + 1) {
                let overlap = |line, other| sums.get(first_own + line, first_other + other);
                if let Some(gains) = tiles[tile].screen(lane, &tiles[right], overlap, bars[own], &mut room) {
                    let earlier = 0..if right == tile { lane } else { tiles[right].columns.len() };
                    passed.extend(earlier.filter(|&other| gains[other] > bars[own]).map(|other| (own, right, other)));
                }
                first_other += tiles[right].lines();
            }
            first_own += tiles[tile].lines();
        });
        for (own, right, other) in passed.drain(..) {
            let (column, best) = (tiles[places[own].0].columns[places[own].1], &mut best[own]);
            if let Some(pair) =
                layout.best_product(column, tiles[right].columns[other]).filter(|pair| pair.0 > bars[own])
            {
                best.insert(best.partition_point(|known| known.0 >= pair.0), pair);
                best.truncate(partners);
                bars[own] = best.get(partners - 1).map_or(bars[own], |last| last.0);
            }
        }
    }
    best.concat()
}
