//! Rows whose answer rests on cells that are missing, unknown or far from training, and columns that fit nowhere.

use std::collections::{BTreeMap, BTreeSet};

use nuclet_kernels::{math, vectorised};
use rand::seq::SliceRandom;

use super::encoding::{Block, Reading, Schema, Strange, TYPICAL};
use crate::data::table::listed;
use crate::{Error, Progress, Result, Table, random};

/// From this many rows on, a column in which no cell fits is a mistake and no chance.
const FEWEST_REFUSED: usize = 10;
/// A row is unlike training as a whole if more than one cell in this many is far, or if most are strange.
const CELLS_PER_FAR: usize = 10;
/// A column is reported if more than one cell in this many is unknown or far.
const CELLS_PER_REPORTED: usize = 20;

/// The strange cells of one block.
pub(super) struct Doubts {
    /// For each row that has any: their columns.
    rows: BTreeMap<usize, Vec<(usize, Strange)>>,
    /// Rows that cannot be sure, such as those without a single cell.
    ruled_out: Vec<bool>,
}

/// For each column with strange cells: how many are missing, unknown and far.
#[derive(Default)]
pub(super) struct Tally(BTreeMap<usize, [usize; 3]>);

impl Doubts {
    /// `block` is not filled yet.
    pub fn new(schema: &Schema, block: &Block) -> Self {
        // An empty row is an ordinary one where there is a single column, or only columns that are ticked or left empty.
        let varies = |(column, _): &(usize, _)| {
            schema.fields[*column].familiar.as_ref().is_some_and(|all| all.typical.len() > 1)
        };
        let mut may_be_empty = block.columns().filter(varies).nth(1).is_some();
        let mut doubts = Self { rows: BTreeMap::new(), ruled_out: vec![may_be_empty; block.rows] };
        vectorised!(for (column, cells) in block.columns() {
            let Some(familiar) = &schema.fields[column].familiar else { continue };
            if may_be_empty {
                doubts.ruled_out.iter_mut().zip(cells).for_each(|(empty, cell)| *empty &= cell.is_nan());
                may_be_empty = doubts.ruled_out.contains(&true);
            }
            for (row, &cell) in cells.iter().enumerate().take(if familiar.has_all(cells) { 0 } else { usize::MAX }) {
                if let Some(strange) = familiar.judge(cell) {
                    doubts.rows.entry(row).or_default().push((column, strange));
                }
            }
        });
        doubts
    }

    pub fn rule_out(&mut self, rows: impl Iterator<Item = bool>) {
        self.ruled_out.iter_mut().zip(rows).for_each(|(own, other)| *own |= other);
    }

    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        self.rows.values().flatten().for_each(|&(column, why)| tally.0.entry(column).or_default()[why as usize] += 1);
        tally
    }

    /// For each row of the filled `block`, whether it must not be sure, although its `chances` reach the `threshold`.
    ///
    /// Its strange cells are given typical values in turn. Each time the class must be the same, and on average as sure.
    pub fn unsure(
        self,
        schema: &Schema,
        block: &Block,
        chances: &[f64],
        threshold: f32,
        predict: impl Fn(&mut Block) -> Vec<f64>,
    ) -> Vec<bool> {
        let (Self { rows, ruled_out: mut unsure }, classes) = (self, chances.len() / block.rows);
        let best = |chances: &[f64]| math::argmax(&chances.iter().map(|&chance| chance as f32).collect::<Vec<_>>());
        let mut tried = Vec::new();
        for (&row, cells) in &rows {
            let (own, used) = (&chances[row * classes..][..classes], block.columns().len());
            let far = cells.iter().filter(|cell| cell.1 == Strange::Far).count();
            unsure[row] |=
                far * CELLS_PER_FAR > used || 2 * cells.len() > used.max(2) || (own[best(own)] as f32) < threshold;
            tried.extend((!unsure[row]).then_some((row, best(own))));
        }
        let mut draws = BTreeMap::new();
        for tried in tried.chunks(block.rows.div_ceil(TYPICAL).max(8)) {
            let mut copies = block.select(&tried.iter().flat_map(|&(row, _)| [row; TYPICAL]).collect::<Vec<_>>());
            for (place, (row, _)) in tried.iter().enumerate() {
                for &(column, _) in &rows[row] {
                    let values = draws.entry(column).or_insert_with(|| drawn(schema, column));
                    copies.column_mut(column)[place * TYPICAL..][..TYPICAL].copy_from_slice(values);
                }
            }
            for (&(row, class), chances) in tried.iter().zip(predict(&mut copies).chunks(TYPICAL * classes)) {
                let mean = chances.chunks(classes).map(|chances| chances[class]).sum::<f64>() / TYPICAL as f64;
                unsure[row] =
                    (mean as f32) < threshold || chances.chunks(classes).any(|chances| best(chances) != class);
            }
        }
        unsure
    }
}

/// A column's typical values in an order of its own, so that those of two columns meet in many combinations.
fn drawn(schema: &Schema, column: usize) -> [f32; TYPICAL] {
    let typical = &schema.fields[column].familiar.as_ref().expect("only familiar columns have strange cells").typical;
    let mut values = std::array::from_fn(|draw| typical[draw * typical.len() / TYPICAL]);
    values.shuffle(&mut random::stream(0, "typical", column as u64));
    values
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        for (column, counts) in other.0 {
            self.0.entry(column).or_default().iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
    }

    /// Whether there is nothing to [`report`](Self::report) of so many rows.
    pub fn is_slight(&self, rows: usize) -> bool {
        self.0.values().all(|&[missing, unknown, far]| {
            (missing < rows || rows < FEWEST_REFUSED) && (unknown + far) * CELLS_PER_REPORTED <= rows
        })
    }

    /// Refuses a column of the `table` that is empty or has only unknown categories, and reports those with many.
    pub fn report(&self, schema: &Schema, table: &Table, progress: &dyn Progress) -> Result<()> {
        let (rows, mut reported) = (table.rows(), BTreeSet::new());
        // A variant that failed in one batch is no mistake of the user's.
        let may_refuse = rows >= FEWEST_REFUSED && table.sample_ids().is_none();
        for (&column, &[missing, unknown, far]) in &self.0 {
            let name = &schema.fields[schema.source(column)].name;
            if may_refuse && missing == rows {
                return Err(Error::Data(format!(
                    "column '{name}' is empty, but the model uses it: fill it in, or train without it"
                )));
            }
            if let Reading::Categories(categories) = &schema.fields[column].reading
                && may_refuse
                && missing + unknown == rows
                && let Some(given) = table.finder()(name).or((!table.is_named()).then_some(column))
                && let texts = (0..rows).map(|row| table.columns()[given].text(row)).filter(|text| !text.is_empty())
                // One new value may well be a new site or batch.
                && let texts @ [_, _, ..] = &Vec::from_iter(texts.collect::<BTreeSet<_>>())[..]
            {
                return Err(Error::Data(format!(
                    "column '{name}' has {}, but the model knows only {}: write it as it was in training",
                    listed(texts),
                    listed(categories)
                )));
            }
            reported.extend(((unknown + far) * CELLS_PER_REPORTED > rows).then_some(name));
        }
        if !reported.is_empty() {
            progress.warn(&format!(
                "These columns have values unlike those of training, so answers that rest on them are guesses: {}.",
                listed(&Vec::from_iter(reported))
            ));
        }
        Ok(())
    }
}
