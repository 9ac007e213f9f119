//! Meeting in the middle: a term of order k is found in about N^(k/2) steps a pass.
//!
//! On a few rows whose labels are all unflipped, the true term matches the residuals' signs exactly. Those rows make a
//! key for each bit; products of bits from the left half go into a hash table, and products from the right half look for
//! their partner. A pass succeeds if the split parts the term evenly and no key row is flipped, so passes are repeated.

use nuclet_kernels::bits::toggle;
use rand::RngExt;
use rand::seq::SliceRandom;
use statrs::function::factorial::binomial;

use super::scorer::{Scorer, is_unusual};
use super::shortlist::Shortlist;
use crate::random::Random;
use crate::terms::matrix::is_set;

/// Four members of 16 bits fit a word, on each side.
pub(super) const HIGHEST_ORDER: usize = 8;
/// Products in the table, which then takes 4 MB, and products that look into it.
const MOST_STORED: f64 = (1 << 18) as f64;
const MOST_PROBES: f64 = (1 << 23) as f64;
/// Key bits beyond the logarithm of the stored products. Each halves the false matches, and risks one more flipped row.
const SPARE_BITS: u32 = 3;
/// Keys that share a slot of the table, which leaves two to four slots for each product.
const KEYS_A_SLOT: usize = 4;
/// Matches that are fetched together, so that their cache misses overlap.
const BATCH: usize = 256;
/// Words of sampled rows that screen a match before it is scored; the first two do most of it.
const SCREEN: usize = 8;
/// The work of storing or probing for one product, and of screening one match.
const STEP_WORK: f64 = 3.0;
const MATCH_WORK: f64 = 12.0;

/// How one pass for terms of up to some order is laid out.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// For the stored side and the probing side: its bits, and the most that one product takes.
    sides: [(usize, usize); 2],
    key_bits: u32,
    pub work: f64,
}

impl Plan {
    /// `None` if so few of the bits fit one pass that success would be a fluke.
    pub fn new(bits: usize, order: usize, budget: f64) -> Option<Self> {
        let products =
            |(size, depth): (usize, usize)| (0..=depth).map(|k| binomial(size as u64, k as u64)).sum::<f64>();
        let mut covered = 1.0;
        let sides = [(order / 2, MOST_STORED), (order.div_ceil(2), MOST_PROBES)].map(|(depth, most)| {
            let (share, most) = (bits * depth / order, most.min(budget / 50.0));
            let size = (1..=share.min(u16::MAX.into())).take_while(|&size| products((size, depth)) <= most).count();
            covered *= (size as f64 / share as f64).powi(depth as i32);
            (size, depth)
        });
        let key_bits = products(sides[0]).log2().ceil() as u32 + SPARE_BITS;
        let work = STEP_WORK * (products(sides[0]) + products(sides[1])) + 60.0 * bits as f64 + 500.0;
        (covered > 0.01).then_some(Self { sides, key_bits, work })
    }
}

/// The bits of one side. Member 0 stands for no bit.
struct Side {
    bits: Vec<u32>,
    keys: Vec<u32>,
    screens: Vec<[u64; SCREEN]>,
    depth: usize,
}

impl Side {
    /// Visits the key and the packed members of every product of up to `depth` members, while `visit` says to go on.
    #[inline(always)]
    fn each_product(&self, start: u32, mut visit: impl FnMut(u32, u64) -> bool) {
        // Members fall strictly until they reach 0, where they stay; levels beyond the depth are always 0.
        let below = |level: usize, above: usize| match level.cmp(&(self.depth - 1)) {
            std::cmp::Ordering::Greater => 0..1,
            std::cmp::Ordering::Equal => 0..self.keys.len(),
            std::cmp::Ordering::Less => 0..above.max(1),
        };
        for a in below(3, 0) {
            for b in below(2, a) {
                for c in below(1, b) {
                    let (key, members) =
                        (start ^ self.keys[a] ^ self.keys[b] ^ self.keys[c], (a << 32 | b << 16 | c) as u64);
                    for (d, last) in self.keys[below(0, c)].iter().enumerate() {
                        if !visit(key ^ last, members << 16 | d as u64) {
                            return;
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn apply<const WORDS: usize>(&self, members: u64, screen: &mut [u64; WORDS]) {
        unpacked(members).into_iter().for_each(|member| toggle(screen, &self.screens[member][..WORDS]));
    }
}

#[inline(always)]
fn unpacked(members: u64) -> [usize; 4] {
    [0, 16, 32, 48].map(|shift| (members >> shift) as u16 as usize)
}

/// One product to a slot, behind a bitmap of keys that turns most probes away from within the cache.
///
/// A product that is overwritten is lost for this pass. That is about one in six, and costs less than chains would.
struct Table {
    present: Vec<u64>,
    slots: Vec<u64>,
}

impl Table {
    fn new(key_bits: u32) -> Self {
        Self { present: vec![0; (1_usize << key_bits).div_ceil(64)], slots: vec![0; (1 << key_bits) / KEYS_A_SLOT] }
    }

    fn fill(&mut self, side: &Side) {
        self.present.fill(0);
        side.each_product(0, |key, members| {
            self.present[key as usize / 64] |= 1 << (key % 64);
            self.slots[key as usize / KEYS_A_SLOT] = members;
            true
        });
    }

    /// Gives `screen` the members of the stored and the probing product of each match, in batches, while it says to go on.
    fn probe(&self, side: &Side, target: u32, mut screen: impl FnMut(&[[u64; 2]]) -> bool) {
        let (mut matches, mut count) = ([[0; 2]; BATCH], 0);
        let mut flush = |matches: &mut [[u64; 2]]| {
            matches.iter_mut().for_each(|[key, _]| *key = self.slots[*key as usize / KEYS_A_SLOT]);
            screen(matches)
        };
        side.each_product(target, |key, members| {
            // Every probe is written and only a match is kept, which spares a branch that cannot be predicted.
            matches[count] = [key.into(), members];
            count += usize::from(is_set(&self.present, key as usize));
            count < BATCH || flush(&mut matches[..std::mem::take(&mut count)])
        });
        flush(&mut matches[..count]);
    }
}

/// Makes passes until `allowance` is spent, and returns the best terms and the work done.
pub(super) fn search(scorer: &Scorer, plan: Plan, allowance: f64, random: &mut Random) -> (Shortlist, f64) {
    let (sample, signs) = scorer.sample(64 * SCREEN, random);
    let padded = |words: &[u64]| -> [u64; SCREEN] { std::array::from_fn(|word| *words.get(word).unwrap_or(&0)) };
    let signs = padded(&signs);
    let (first_screen, second_screen) = (is_unusual(sample.length().min(128), 2.1), is_unusual(sample.length(), 3.6));
    let running_total = |total: &mut f64, residual: &f32| {
        *total += f64::from(residual.abs());
        Some(*total)
    };
    let totals: Vec<f64> = scorer.residuals.iter().scan(0.0, running_total).collect();

    let (mut shortlist, mut table, mut work) =
        (Shortlist::default(), Table::new(plan.key_bits), 15.0 * totals.len() as f64);
    let mut order: Vec<u32> = (0..scorer.space.len() as u32).collect();
    loop {
        let draw = |_| {
            let point = random.random::<f64>() * totals[totals.len() - 1];
            totals.partition_point(|&total| total < point)
        };
        let rows: Vec<usize> = (0..=plan.key_bits).map(draw).collect();
        // Comparing each row with the first cancels the term's unknown sign.
        let key = |is_negative: &dyn Fn(usize) -> bool| {
            rows[1..].iter().fold(0, |key, &row| key << 1 | u32::from(is_negative(row) != is_negative(rows[0])))
        };
        let (mut chosen, _) = order.partial_shuffle(random, plan.sides[0].0 + plan.sides[1].0);
        let [left, right] = plan.sides.map(|(size, depth)| {
            let bits = chosen.split_off_mut(..size).expect("both sides were drawn").to_vec();
            let keys = bits.iter().map(|&bit| key(&|row| is_set(scorer.space.by_row.line(row), bit as usize)));
            let screens = bits.iter().map(|&bit| padded(sample.line(bit as usize)));
            let (keys, screens) =
                ([0].into_iter().chain(keys).collect(), [[0; SCREEN]].into_iter().chain(screens).collect());
            Side { bits, keys, screens, depth }
        });
        table.fill(&left);
        work += plan.work;

        // Rare levels and linked columns match far more often than chance, so a pass may have to be cut short.
        let limit = work + 3.0 * plan.work;
        table.probe(&right, key(&|row| scorer.residuals[row] < 0.0), |matches| {
            nuclet_kernels::vectorised!(for &[stored, probing] in matches {
                let halves = [(&left, stored), (&right, probing)];
                if first_screen(disagreements([signs[0], signs[1]], halves))
                    && second_screen(disagreements(signs, halves))
                {
                    let bits = halves.into_iter().flat_map(|(side, members)| {
                        unpacked(members).into_iter().filter_map(|member| Some(side.bits[member.checked_sub(1)?]))
                    });
                    scorer.offer(&bits.collect::<Vec<_>>(), &mut shortlist);
                    work += 600.0 + 2.0 * scorer.words() as f64;
                }
            });
            work += MATCH_WORK * matches.len() as f64;
            work < limit
        });
        if work + plan.work > allowance {
            return (shortlist, work);
        }
    }
}

#[inline(always)]
fn disagreements<const WORDS: usize>(mut signs: [u64; WORDS], halves: [(&Side, u64); 2]) -> u32 {
    for (side, members) in halves {
        side.apply(members, &mut signs);
    }
    signs.iter().map(|word| word.count_ones()).sum()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_product_up_to_the_depth_is_visited_once() {
        for (depth, expected) in [(1, 8), (2, 29), (3, 64), (4, 99)] {
            let keys = [0].into_iter().chain((0..7).map(|bit| 1 << bit)).collect();
            let side = Side { bits: Vec::new(), keys, screens: Vec::new(), depth };
            let mut seen = BTreeSet::new();
            side.each_product(0, |key, members| {
                assert_eq!(key, unpacked(members).iter().fold(0, |key, &member| key ^ side.keys[member]));
                key.count_ones() as usize <= depth && seen.insert(key)
            });
            assert_eq!(seen.len(), expected);
        }
    }
}
