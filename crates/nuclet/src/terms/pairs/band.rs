//! Neighbouring tiles whose lines fill the kernel's panels, and their overlaps with other columns' lines.

use std::ops::Range;

use nuclet_kernels::fearless_simd::dispatch;
use nuclet_kernels::level;
use nuclet_kernels::overlaps::{self, LINES, Lists, Overlaps, Panel};

use super::layout::Layout;
use super::tile::{Lanes, Tile};
use crate::Workers;

/// Several tiles in one panel, or one tile in several.
pub(super) struct Band {
    pub tiles: Range<usize>,
    panels: Vec<Panel>,
}

/// The overlaps of some lines with all of a band's: panels by those lines.
#[derive(Default)]
pub(super) struct Sums {
    overlaps: Vec<Overlaps>,
    lines: usize,
}

impl Band {
    pub fn all(tiles: &[Tile], layout: &Layout, workers: &Workers) -> Vec<Self> {
        let lines = |range: &Range<usize>| tiles[range.clone()].iter().map(Tile::lines).sum::<usize>();
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for (index, tile) in tiles.iter().enumerate() {
            match ranges.last_mut().filter(|last| lines(last) + tile.lines() <= LINES) {
                Some(last) => last.end += 1,
                None => ranges.push(index..index + 1),
            }
        }
        workers.map(ranges.len(), |band| {
            let range = ranges[band].clone();
            let mut panels: Vec<Panel> =
                (0..lines(&range).div_ceil(LINES)).map(|_| Panel::new(layout.words())).collect();
            let bins = tiles[range.clone()].iter().flat_map(|tile| (0..tile.lines()).map(move |bin| (tile, bin)));
            for (line, (tile, bin)) in bins.enumerate() {
                for (lane, &column) in tile.columns.iter().enumerate() {
                    panels[line / LINES].put(line % LINES, lane, layout.own_line(column, bin));
                }
            }
            Self { tiles: range, panels }
        })
    }

    /// With the `lines` strings of the `lists`.
    pub fn overlap(&self, lists: &Lists, lines: usize, sums: &mut Sums) {
        sums.lines = lines;
        sums.overlaps.resize(self.panels.len() * lines, Overlaps::default());
        for (panel, out) in self.panels.iter().zip(sums.overlaps.chunks_mut(lines.max(1))) {
            dispatch!(level(), simd => overlaps::weighted(simd, lists, panel, out));
        }
    }
}

impl Sums {
    /// Of one of the listed lines with one of the band's.
    #[inline(always)]
    pub fn get(&self, listed: usize, line: usize) -> Lanes {
        self.overlaps[line / LINES * self.lines + listed][line % LINES]
    }
}
