//! Finding rows that are one example with a little noise: they lie in tight clumps, with a gap around each.

use std::collections::HashMap;

use nuclet_kernels::vectorised;

use super::encoding::{Encoding, Values};
use crate::random::{Draw, Random};
use crate::run::Run;
use crate::terms::Groups;

/// The columns in which rows are compared, and the rows whose distances to all others show whether there is a gap.
const MOST_COLUMNS: usize = 48;
const QUERIES: usize = 96;
/// Squared distances are counted in bins, four to an octave, which are the upper bits of their floats.
const BIN_SHIFT: u32 = 21;
/// Within so many bins, a gap adds less than one neighbour to every so many. The first span is a factor of 1.5 in
/// distance. The second is over 2, and so holds the next step of numbers that were rounded.
const GAP: [(usize, u32); 2] = [(5, 7), (WIDEST, 2)];
const WIDEST: usize = 9;
const FEWEST_NEIGHBOURS: u32 = 24;
/// Neighbours are sought in the cells of so many random grids of so many axes, among a cell's latest rows.
const GRIDS: usize = 20;
const AXES: usize = 10;
const LATEST: usize = 24;

/// Standardised cells, a column at a time. Any two categories are as far apart as two numbers usually are.
struct Points {
    columns: Vec<(Vec<f32>, bool)>,
}

/// The clumps among all `rows` rows, by some of their `columns`; `None` if there is no gap, or only around equal rows.
pub(super) fn clumps(encoding: &Encoding, values: &Values, columns: &[usize], rows: usize, run: Run) -> Option<Groups> {
    let all: Vec<usize> = (0..rows).collect();
    let columns = super::sample(columns.to_vec(), MOST_COLUMNS, "compared columns", run);
    let standardised = |place: usize| {
        let (cells, moments) = (values.column(columns[place], &all), encoding.profiles[columns[place]].moments);
        let standard = |cell: f32| match moments {
            _ if cell.is_nan() => -f32::from(moments.is_none()),
            Some([mean, deviation]) => ((cell - mean) / deviation).clamp(-1e3, 1e3),
            None => cell,
        };
        (cells.into_iter().map(standard).collect(), moments.is_none())
    };
    let points = Points { columns: run.workers.map(columns.len(), standardised) };
    let reach = points.gap(&super::sample(all, QUERIES, "compared rows", run), rows, run)?;
    Some(points.linked(reach, rows, &mut run.stream("neighbours", 0)))
}

#[inline(always)]
fn squared(a: f32, b: f32, is_category: bool) -> f32 {
    if is_category { 2.0 * f32::from(a != b) } else { (a - b) * (a - b) }
}

impl Points {
    /// The least squared distance within which the `queries` have many neighbours, and just beyond which hardly any.
    fn gap(&self, queries: &[usize], rows: usize, run: Run) -> Option<f32> {
        /// Rows whose cells stay in the cache while every query passes over them.
        const STRETCH: usize = 1024;
        let count = |stretch: usize| {
            let (mut counts, mut distances) = (vec![0_u32; 1 << (31 - BIN_SHIFT)], [0.0_f32; STRETCH]);
            let (start, length) = (stretch * STRETCH, STRETCH.min(rows - stretch * STRETCH));
            vectorised!(for &query in queries {
                distances.fill(0.0);
                for (cells, is_category) in &self.columns {
                    let (own, others) = (cells[query], distances.iter_mut().zip(&cells[start..][..length]));
                    others.for_each(|(distance, &other)| *distance += squared(own, other, *is_category));
                }
                distances[..length].iter().for_each(|distance| counts[(distance.to_bits() >> BIN_SHIFT) as usize] += 1);
            });
            counts
        };
        let counts = run.workers.map(rows.div_ceil(STRETCH), count);
        let counts: Vec<u32> =
            (0..counts.first()?.len()).map(|bin| counts.iter().map(|part| part[bin]).sum()).collect();
        // The first bin holds each query itself, and the rows that are equal to it.
        let mut within = 0;
        let is_gap = |bins: &[u32; WIDEST + 1]| {
            within += bins[0];
            within >= FEWEST_NEIGHBOURS
                && GAP.iter().all(|&(span, per_stray)| per_stray * bins[1..=span].iter().sum::<u32>() < within)
        };
        let last = 1 + counts[1..].array_windows().position(is_gap)?;
        let is_whole_table = 8 * counts[..=last].iter().sum::<u32>() as usize > queries.len() * rows;
        (!is_whole_table).then(|| f32::from_bits(((last + 1 + GAP[0].0 / 2) as u32) << BIN_SHIFT))
    }

    /// Links the rows whose squared distance is below `reach`.
    fn linked(&self, reach: f32, rows: usize, random: &mut Random) -> Groups {
        let is_near = |a: usize, b: usize| {
            self.columns.iter().map(|(cells, is_category)| squared(cells[a], cells[b], *is_category)).sum::<f32>()
                < reach
        };
        let mut sets = crate::validation::Sets::new(rows);
        for _ in 0..GRIDS {
            let mut cells = vec![0_u64; rows];
            for _ in 0..AXES {
                // Neighbours differ by about the root of `reach` along a random axis, and a cell is several times that.
                let (mut places, scale) = (vec![random.uniform(0.0, 1.0); rows], 1.0 / (4.0 * reach.sqrt()));
                for (values, _) in &self.columns {
                    nuclet_kernels::math::add_scaled(&mut places, scale * random.normal(), values);
                }
                cells
                    .iter_mut()
                    .zip(places)
                    .for_each(|(cell, place)| *cell = super::copies::mixed(*cell, place.floor()));
            }
            let mut earlier: HashMap<u64, Vec<usize>> = HashMap::with_capacity(rows);
            for (row, cell) in cells.into_iter().enumerate() {
                let others = earlier.entry(cell).or_default();
                match others.iter().rev().take(LATEST).find(|&&other| is_near(row, other)) {
                    Some(&other) => _ = sets.join(row, other),
                    None => others.push(row),
                }
            }
        }
        Groups::new(sets.roots())
    }
}
