//! The relevance of an input's value to an output's (Eq. 2): their normalised pointwise mutual information, or zero if
//! that is negative. The paper does not say how values are made discrete; here they are binned.

use rand::seq::index;

use crate::data::LabelledRows;
use crate::run::Run;

/// Rows from which quartiles are estimated.
const QUARTILE_ROWS: usize = 1000;

/// How an input's values are binned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bins {
    /// Up to this value, and above it.
    At(f32),
    /// By each input's own quartiles. An input with few distinct values leaves some bins empty.
    Quartiles,
}

pub(super) struct Relevance {
    pub bins: usize,
    classes: usize,
    /// For each input, the upper ends of all its bins but the last.
    cuts: Vec<f32>,
    /// By slot (an input and its bin), class, and whether the output is on.
    table: Vec<[f32; 2]>,
    /// Each input's most frequent slot.
    pub usual: Vec<u32>,
    /// The mean over the rows, by class and input.
    pub means: Vec<f32>,
}

impl Relevance {
    pub fn count(rows: LabelledRows, bins: Bins, run: Run) -> Self {
        let (bins, cuts) = match bins {
            Bins::At(cut) => (2, vec![cut; rows.width]),
            Bins::Quartiles => (4, quartiles(rows, run)),
        };
        let (classes, slots) = (rows.classes, rows.width * bins);
        let mut relevance = Self { bins, classes, cuts, table: Vec::new(), usual: Vec::new(), means: Vec::new() };

        let (mut together, mut of_class) = (vec![0_u32; classes * slots], vec![0_u32; classes]);
        for (row, &label) in rows.values.chunks_exact(rows.width).zip(rows.labels) {
            let counts = &mut together[label as usize * slots..][..slots];
            relevance.slots(row).for_each(|slot| counts[slot as usize] += 1);
            of_class[label as usize] += 1;
        }
        let of_slot: Vec<u32> = (0..slots).map(|slot| together[slot..].iter().step_by(slots).sum()).collect();
        let fullest = |input: usize| (input * bins..(input + 1) * bins).max_by_key(|&slot| of_slot[slot]);
        relevance.usual = (0..rows.width).filter_map(fullest).map(|slot| slot as u32).collect();

        let total = rows.labels.len() as u32;
        relevance.means = vec![0.0; classes * rows.width];
        for (slot, &seen) in of_slot.iter().enumerate() {
            for (class, &members) in of_class.iter().enumerate() {
                let on = together[class * slots + slot];
                let pair = [npmi(seen - on, seen, total - members, total), npmi(on, seen, members, total)];
                let pair = pair.map(|npmi| npmi.max(0.0));
                relevance.table.push(pair);
                relevance.means[class * rows.width + slot / bins] +=
                    ((seen - on) as f32 * pair[0] + on as f32 * pair[1]) / total as f32;
            }
        }
        relevance
    }

    /// The slot of each of a row's values.
    pub fn slots(&self, row: &[f32]) -> impl Iterator<Item = u32> {
        let inputs = row.iter().zip(self.cuts.chunks_exact(self.bins - 1)).enumerate();
        inputs.map(|(input, (value, cuts))| (input * self.bins + cuts.iter().filter(|&cut| value > cut).count()) as u32)
    }

    /// For each class, the relevance of a slot to its output being off, and on.
    pub fn of(&self, slot: usize) -> &[[f32; 2]] {
        &self.table[slot * self.classes..][..self.classes]
    }
}

/// From the counts of both events, of each, and of all rows. Events that always occur tell nothing.
pub(super) fn npmi(both: u32, first: u32, second: u32, total: u32) -> f32 {
    let [joint, first, second] = [both, first, second].map(|count| f64::from(count) / f64::from(total));
    match both {
        0 => -1.0,
        _ if both == total => 0.0,
        _ => ((joint / (first * second)).ln() / -joint.ln()) as f32,
    }
}

fn quartiles(rows: LabelledRows, run: Run) -> Vec<f32> {
    let count = rows.labels.len().min(QUARTILE_ROWS);
    let sample = index::sample(&mut run.stream("quartiles", 0), rows.labels.len(), count).into_vec();
    let of_input = |input: usize| {
        let mut column: Vec<f32> = sample.iter().map(|&row| rows.row(row)[input]).collect();
        column.sort_unstable_by(f32::total_cmp);
        // A cut at the largest value would part nothing, as when a flag is nearly always set.
        let below_top = column[column.partition_point(|&value| value < column[count - 1]).saturating_sub(1)];
        [1, 2, 3].map(|quarter| column[(count - 1) * quarter / 4].min(below_top))
    };
    run.workers.map(rows.width, of_input).into_flattened()
}
