//! Cutting many people into blocks that keep close relatives together, so that memory grows only with their number.

use nuclet_kernels::{bits, vectorised};

use crate::Result;
use crate::run::Run;
use crate::terms::Choice;
use crate::terms::inputs::Inputs;

/// The most people in the only block and in one of several, and the most entries in all blocks together.
const MOST_PEOPLE: [usize; 2] = [4096, 2048];
const MOST_ENTRIES: usize = 64_000_000;
/// Words of genotypes on which people are compared. These tell first-degree relatives from strangers.
const WORDS: usize = 32;

/// Each block's rows.
pub(super) fn of_relatives(inputs: &Inputs, variants: &[Choice], run: Run) -> Result<Vec<Vec<u32>>> {
    let count = inputs.rows.div_ceil(MOST_PEOPLE[1].min(MOST_ENTRIES / inputs.rows).max(256));
    if inputs.rows <= MOST_PEOPLE[0] {
        return Ok(vec![(0..inputs.rows as u32).collect()]);
    }
    // A variant's last line is its commonest genotype but one, which varies the most.
    let line = |choice: &Choice| inputs.first_bins[choice.column as usize] + inputs.variable(choice.column).lines() - 1;
    let spread =
        variants.iter().step_by((variants.len() / (64 * WORDS)).max(1)).map(|choice| Some(line(choice) as u32));
    let people = inputs.bins.transposed(&spread.chain(std::iter::repeat(None)).take(64 * WORDS).collect::<Vec<_>>());

    // Prim's algorithm visits everyone close to those that it has seen before it moves on, so families are consecutive.
    let mut waiting: Vec<(u32, u32)> = (0..inputs.rows as u32).map(|row| (u32::MAX, row)).collect();
    let (mut order, mut nearest) = (Vec::with_capacity(inputs.rows), 0);
    while !waiting.is_empty() {
        if order.len().is_multiple_of(256) {
            run.advance("finding relatives", order.len(), inputs.rows)?;
        }
        let (_, row) = waiting.remove(nearest);
        order.push(row);
        let mut least = u32::MAX;
        vectorised!(for (place, (distance, other)) in waiting.iter_mut().enumerate() {
            *distance =
                bits::distance(&people.line(row as usize)[..WORDS], people.line(*other as usize)).min(*distance);
            if *distance < least {
                (least, nearest) = (*distance, place);
            }
        });
    }
    Ok(order.chunks(inputs.rows.div_ceil(count)).map(<[u32]>::to_vec).collect())
}
