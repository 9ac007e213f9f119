//! Information-set decoding over GF(2), which finds a term of any order when few labels are flipped.
//!
//! The bits are code words, and the residuals' signs are a noisy sum of some of them. Elimination finds the one sum that
//! matches N pivot rows; adding up to two reduced words forgives two flipped labels among those rows (Lee and Brickell).
//! Then some pivots move to other rows, and the test is repeated.

use nuclet_kernels::bits::{distance, toggle};
use nuclet_kernels::vectorised;

use super::scorer::{Scorer, is_unusual};
use super::shortlist::Shortlist;
use crate::random::{Draw, Random};
use crate::terms::matrix::{is_set, pack};

/// Rows sampled beyond the number of bits, and the fewest with which a match can be told from chance.
const SPARE_ROWS: usize = 448;
const FEWEST_SPARE_ROWS: usize = 72;

/// The work of the first elimination and test; `None` if there are too few rows.
pub(super) fn least_work(bits: usize, rows: usize) -> Option<f64> {
    (rows >= bits + FEWEST_SPARE_ROWS).then(|| bits as f64 * pivot_work(bits) + test_work(bits))
}

fn pivot_work(bits: usize) -> f64 {
    bits as f64 * (4.0 + bits as f64 / 300.0)
}

fn test_work(bits: usize) -> f64 {
    0.4 * (bits * bits) as f64
}

/// Words in reduced form. Each is its sampled rows, then a record of the bits that were summed into it.
struct Basis {
    /// The last one is the target.
    vectors: Vec<Vec<u64>>,
    rows: usize,
    /// Leading rows that never become pivots, on which sums are screened.
    screened: usize,
}

impl Basis {
    /// Gives vector `index` a row that it has set, at or after `from` and wrapping round; false if it has none.
    #[inline(always)]
    fn pivot(&mut self, index: usize, from: usize) -> bool {
        let own = std::mem::take(&mut self.vectors[index]);
        let row = (from..self.rows).chain(self.screened..from).find(|&row| is_set(&own, row));
        if let Some(row) = row {
            for other in &mut self.vectors {
                if !other.is_empty() && is_set(other, row) {
                    toggle(other, &own);
                }
            }
        }
        self.vectors[index] = own;
        row.is_some()
    }
}

/// Decodes until `allowance` is spent, and returns the best terms and the work done.
pub(super) fn search(scorer: &Scorer, allowance: f64, random: &mut Random) -> (Shortlist, f64) {
    let bits = scorer.space.len();
    let (sample, signs) = scorer.sample(bits + SPARE_ROWS, random);
    let (rows, words) = (sample.length(), sample.words());
    let vector = |line: &[u64], bit: Option<usize>| {
        let record =
            (0..bits.div_ceil(64)).map(|word| bit.filter(|bit| bit / 64 == word).map_or(0, |bit| 1 << (bit % 64)));
        line.iter().copied().chain(record).collect::<Vec<u64>>()
    };
    // The all-ones word absorbs the term's sign.
    let mut vectors = vec![vector(&pack(&vec![(); rows], |()| true), None)];
    vectors.extend((0..bits).map(|bit| vector(sample.line(bit), Some(bit))).chain([vector(&signs, None)]));
    let mut basis = Basis { vectors, rows, screened: if rows >= bits + 160 { 128 } else { 64 } };

    let mut shortlist = Shortlist::default();
    let mut work = 10.0 * scorer.residuals.len() as f64 + bits as f64 * pivot_work(bits);
    vectorised!({
        // A word that depends on earlier ones, as the last level of a category does, is left out.
        let mut rank = 0;
        while rank + 1 < basis.vectors.len() {
            if basis.pivot(rank, basis.screened) { rank += 1 } else { drop(basis.vectors.remove(rank)) }
        }
        let (first_screen, second_screen) = (is_unusual(basis.screened, 3.0), is_unusual(rows - rank, 5.0));
        loop {
            let nothing = vec![0; basis.vectors[0].len()];
            let choices: Vec<&[u64]> = basis.vectors[..rank].iter().chain([&nothing]).map(Vec::as_slice).collect();
            let head = |vector: &[u64]| [vector[0], if basis.screened > 64 { vector[1] } else { 0 }];
            let heads: Vec<[u64; 2]> = choices.iter().map(|vector| head(vector)).collect();
            let mut partial = nothing.clone();
            for (index, first) in choices.iter().enumerate() {
                partial.copy_from_slice(&basis.vectors[rank]);
                toggle(&mut partial, first);
                let [low, high] = head(&partial);
                // Only "nothing" pairs with itself, which tests the target alone.
                let start = (index + 1).min(rank);
                for (other, second) in heads[start..].iter().zip(&choices[start..]) {
                    if first_screen((low ^ other[0]).count_ones() + (high ^ other[1]).count_ones())
                        && second_screen(distance(&partial[..words], &second[..words]))
                        && work < 2.0 * allowance
                    {
                        let differs = |&bit: &u32| {
                            is_set(&partial[words..], bit as usize) != is_set(&second[words..], bit as usize)
                        };
                        let members: Vec<u32> = (0..bits as u32).filter(differs).collect();
                        scorer.offer(&members, &mut shortlist);
                        work += 400.0 + (2 * bits + members.len() * scorer.words() / 4) as f64;
                    }
                }
            }
            let moves = rank / 8 + 1;
            work += test_work(bits) + moves as f64 * pivot_work(bits) + 500.0;
            if work > allowance {
                break;
            }
            for _ in 0..moves {
                basis.pivot(random.below(rank), basis.screened + random.below(rows - basis.screened));
            }
        }
    });
    (shortlist, work)
}
