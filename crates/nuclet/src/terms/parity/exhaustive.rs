//! Scoring every term of an order, and every neighbour of a term.

use nuclet_kernels::bits::{TILE, toggle};
use nuclet_kernels::fearless_simd::dispatch;
use nuclet_kernels::level;
use statrs::function::factorial::binomial;

use super::scorer::Scorer;
use super::shortlist::Shortlist;
use super::{Parity, times};
use crate::Result;
use crate::run::Run;

/// The work of one parallel piece, and the pieces between two looks at whether the user has cancelled.
const PIECE: f64 = 1e6;
const PIECES_AT_ONCE: usize = 128;
/// Terms that gain less than this share of their cost are not worth a second look.
const WORTH_A_LOOK: f32 = 0.3;
/// Longer terms are only extended and shortened, since swapping each bit takes a scan.
const LONGEST_SWAPPED: usize = 8;

/// The work of [`all_of_order`].
pub(super) fn work(scorer: &Scorer, order: usize) -> f64 {
    let count = |order: usize| binomial(scorer.space.len() as u64, order as u64);
    (count(order) + count(order - 1) * TILE as f64) * (0.23 * scorer.words() as f64 + 0.5)
}

/// The best among all terms of `order`, which is at least 3.
pub(super) fn all_of_order(scorer: &Scorer, order: usize, run: Run) -> Result<Shortlist> {
    let (bits, cost) = (scorer.space.len(), scorer.significance.usual_cost(order) as f32);
    let pieces = ((work(scorer, order) / PIECE) as usize).min(bits).max(1);
    let mut shortlist = Shortlist::default();
    for first in (0..pieces).step_by(PIECES_AT_ONCE) {
        let found = run.workers.map(PIECES_AT_ONCE.min(pieces - first), |piece| {
            let mut walk = Walk { scorer, cost, members: Vec::new(), shortlist: shortlist.clone() };
            let mut prefixes = scorer.signs.repeat(order);
            // Late bits head more terms, so each piece takes a comb of them.
            (first + piece..bits).step_by(pieces).for_each(|bit| walk.extend(bit, order - 1, &mut prefixes));
            walk.shortlist
        });
        found.into_iter().for_each(|found| shortlist.merge(found));
        if pieces > PIECES_AT_ONCE {
            run.advance(&format!("all terms of order {order}"), pieces.min(first + PIECES_AT_ONCE), pieces)?;
        }
    }
    Ok(shortlist)
}

/// A depth-first walk over falling sequences of bits. The last bit of each term is left to one vectorised scan.
struct Walk<'a> {
    scorer: &'a Scorer<'a>,
    cost: f32,
    members: Vec<u32>,
    shortlist: Shortlist,
}

impl Walk<'_> {
    /// Adds `bit` and then `more` lower ones. `prefixes` starts with the product so far, and has room for the later ones.
    fn extend(&mut self, bit: usize, more: usize, prefixes: &mut [u64]) {
        if bit < more {
            return;
        }
        let scorer = self.scorer;
        let (before, after) = prefixes.split_at_mut(scorer.words());
        for ((after, before), word) in after.iter_mut().zip(&*before).zip(scorer.by_bit.line(bit)) {
            *after = before ^ word;
        }
        self.members.push(bit as u32);
        if more > 1 {
            (0..bit).for_each(|next| self.extend(next, more - 1, after));
        } else {
            let bar = (self.shortlist.bar() + self.cost).max(WORTH_A_LOOK * self.cost);
            let (prefix, mean) = (&after[..scorer.words()], scorer.mean(&self.members));
            let meet = |last, gain| {
                self.shortlist.offer(gain - self.cost, scorer.term(&[&self.members[..], &[last]].concat()));
            };
            dispatch!(level(), simd => scorer.scan(simd, prefix, mean, bit, bar, meet));
        }
        self.members.pop();
    }
}

/// Offers `term` with one bit added, removed or swapped, and returns the work. The scorer's space holds all bits.
pub(super) fn neighbours(scorer: &Scorer, term: &Parity, shortlist: &mut Shortlist) -> f64 {
    let swapped = if (2..=LONGEST_SWAPPED).contains(&term.len()) { &term[..] } else { &[] };
    let stems = swapped.iter().map(|&bit| times(term, &[bit])).chain([term.clone()]);
    for stem in stems {
        let mut prefix = scorer.by_bit.product(&stem);
        toggle(&mut prefix, &scorer.signs);
        let [shorter, longer] =
            [stem.len().max(1) - 1, stem.len() + 1].map(|order| scorer.significance.usual_cost(order) as f32);
        let bar = shortlist.bar() + shorter.min(longer);
        let meet = |bit, gain: f32| {
            let merit = gain - if stem.contains(&bit) { shorter } else { longer };
            if merit > shortlist.bar() {
                shortlist.offer(merit, times(&stem, &[bit]));
            }
        };
        dispatch!(level(), simd => scorer.scan(simd, &prefix, scorer.mean(&stem), scorer.space.len(), bar, meet));
    }
    (swapped.len() + 1) as f64 * work(scorer, 1)
}
