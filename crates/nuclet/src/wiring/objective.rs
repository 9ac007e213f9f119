//! The product-of-experts objective (Eqs. 3-6): J is the sum over the examples of the product over the outputs of the
//! cosine between density and relevance, less lambda times the densities' norms.
//!
//! Departures: the sum is estimated on a sample and scaled up; an output to which nothing in an example is relevant has
//! no cosine and abstains; and past ten classes the product, which would underflow, is the geometric mean to the tenth.

use nuclet_kernels::{math, vectorised};
use rand::seq::index;

use super::density::Density;
use super::{Layout, Relevance, Search};
use crate::Workers;
use crate::data::LabelledRows;
use crate::run::Run;

const MOST_SAMPLES: usize = 3000;
/// Inputs times classes times samples: very large problems take fewer samples, down to a tenth.
const MOST_WORK: usize = 300_000_000;
const MOST_EXPERTS: f64 = 10.0;
/// Keeps one blind output from zeroing the product, and with it the other outputs' gradient.
const LEAST_COSINE: f32 = 1e-6;
/// Classes that are summed together in registers.
const BLOCK: usize = 8;

/// For each class of a block, a value for its output being off and one for its being on: one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([f32; 2 * BLOCK]);

pub(super) struct Objective<'a> {
    pub layout: Layout,
    relevance: &'a Relevance,
    samples: Vec<Sample>,
    /// By sample and class: one over the norm of the relevance, or zero where the output abstains.
    inverse_norms: Vec<f32>,
    /// How many training examples one sample stands for.
    scale: f64,
    lambda: f32,
}

/// Most inputs of an example are in their usual bin, so sums over its inputs visit only the others.
struct Sample {
    class: usize,
    unusual: Vec<u32>,
}

impl Sample {
    fn lane(&self, class: usize) -> usize {
        2 * (class % BLOCK) + usize::from(class == self.class)
    }
}

struct Score {
    value: f32,
    /// Of each output's density.
    norms: Vec<f32>,
    /// By sample and class: the derivative of J by the cosine's logarithm, and the cosine's numerator.
    pulls: Vec<f32>,
    dots: Vec<f32>,
}

impl<'a> Objective<'a> {
    pub fn new(relevance: &'a Relevance, rows: LabelledRows, layout: Layout, search: &Search, run: Run) -> Self {
        let affordable = (MOST_WORK / (rows.width * rows.classes)).clamp(MOST_SAMPLES / 10, MOST_SAMPLES);
        let chosen =
            index::sample(&mut run.stream("objective", 0), rows.labels.len(), affordable.min(rows.labels.len()));
        let sample = |row: usize| {
            let slots = relevance.slots(rows.row(row)).zip(&relevance.usual);
            let unusual = slots.filter(|&(slot, &usual)| slot != usual).map(|pair| pair.0).collect();
            Sample { class: rows.labels[row] as usize, unusual }
        };
        let samples: Vec<Sample> = chosen.iter().map(sample).collect();
        let scale = search.population.unwrap_or(rows.labels.len()) as f64 / samples.len() as f64;
        let mut objective =
            Self { layout, relevance, samples, inverse_norms: Vec::new(), scale, lambda: search.lambda };
        let squares = objective.sums(run.workers, |_, _, relevance| relevance * relevance);
        // What is left of a sum of zeros is rounding.
        let noise = 1e-6 * squares.iter().copied().fold(1e-20, f32::max);
        objective.inverse_norms =
            squares.iter().map(|&sum| if sum > noise { sum.sqrt().recip() } else { 0.0 }).collect();
        objective
    }

    /// J of a wiring.
    pub fn of(&self, mask: &[f32], workers: &Workers) -> f32 {
        self.score(Density::of(self.layout, mask).at_inputs(), workers).value
    }

    /// J, with its gradient with respect to the mask.
    pub fn with_gradient(&self, mask: &[f32], workers: &Workers, gradient: &mut [f32]) -> f32 {
        let (density, classes) = (Density::of(self.layout, mask), self.layout.outputs);
        let Score { value, norms, pulls, dots } = self.score(density.at_inputs(), workers);
        let weights: Vec<f32> = pulls.iter().zip(dots).map(|(pull, dot)| pull / dot.max(1e-20)).collect();
        let mut slopes = self.weighted_relevance(&weights, workers);
        let mut totals = vec![0.0; classes];
        pulls.chunks_exact(classes).for_each(|pulls| math::add_scaled(&mut totals, 1.0, pulls));
        let shrinks: Vec<f32> =
            totals.iter().zip(norms).map(|(total, norm)| (total / norm + self.lambda) / norm).collect();
        for (slopes, densities) in slopes.chunks_exact_mut(classes).zip(density.at_inputs().chunks_exact(classes)) {
            (0..classes).for_each(|class| slopes[class] -= shrinks[class] * densities[class]);
        }
        density.pull_back(slopes, gradient);
        value
    }

    fn score(&self, density: &[f32], workers: &Workers) -> Score {
        let classes = self.layout.outputs;
        let mut norms = vec![1e-20_f32; classes];
        for row in density.chunks_exact(classes) {
            norms.iter_mut().zip(row).for_each(|(sum, density)| *sum += density * density);
        }
        norms.iter_mut().for_each(|sum| *sum = sum.sqrt());
        let dots = self.sums(workers, |input, class, relevance| relevance * density[input * classes + class]);

        let mut pulls: Vec<f32> = dots.iter().zip(&self.inverse_norms).map(|(dot, inverse)| dot * inverse).collect();
        let (power, mut total) = ((MOST_EXPERTS / classes as f64).min(1.0), 0.0);
        for (cosines, inverses) in pulls.chunks_exact_mut(classes).zip(self.inverse_norms.chunks_exact(classes)) {
            for ((cosine, &inverse), norm) in cosines.iter_mut().zip(inverses).zip(&norms) {
                *cosine = if inverse > 0.0 { (*cosine / norm).clamp(LEAST_COSINE, 1.0) } else { 1.0 };
            }
            // Forty of the least cosine still fit a double.
            let parts = cosines.chunks(40).map(|part| part.iter().map(|&cosine| f64::from(cosine)).product::<f64>());
            let product =
                self.scale * parts.map(|part| if power < 1.0 { part.powf(power) } else { part }).product::<f64>();
            total += product;
            for (cosine, &inverse) in cosines.iter_mut().zip(inverses) {
                *cosine = if inverse > 0.0 && *cosine > LEAST_COSINE { (power * product) as f32 } else { 0.0 };
            }
        }
        Score { value: total as f32 - self.lambda * norms.iter().sum::<f32>(), norms, pulls, dots }
    }

    /// By sample and class, the sum over the inputs of `term(input, class, relevance)`.
    fn sums(&self, workers: &Workers, term: impl Fn(usize, usize, f32) -> f32 + Sync) -> Vec<f32> {
        let bins = self.relevance.bins;
        self.by_blocks(self.samples.len(), workers, |classes, out| {
            let (mut table, mut base) = (vec![Lanes::default(); self.layout.inputs * bins], Lanes::default());
            for (input, (slots, &usual)) in table.chunks_exact_mut(bins).zip(&self.relevance.usual).enumerate() {
                for (slot, lanes) in (input * bins..).zip(&mut *slots) {
                    let pairs = classes.clone().zip(&self.relevance.of(slot)[classes.clone()]);
                    for (lanes, (class, pair)) in lanes.0.as_chunks_mut().0.iter_mut().zip(pairs) {
                        *lanes = pair.map(|relevance| term(input, class, relevance));
                    }
                }
                let usual = slots[usual as usize % bins];
                add(&mut base, 1.0, &usual);
                slots.iter_mut().for_each(|lanes| add(lanes, -1.0, &usual));
            }
            vectorised!(for sample in &self.samples {
                // Two sums, so that each addition need not wait for the last.
                let ((pairs, rest), mut even, mut odd) = (sample.unusual.as_chunks(), base, Lanes::default());
                for &[first, second] in pairs {
                    add(&mut even, 1.0, &table[first as usize]);
                    add(&mut odd, 1.0, &table[second as usize]);
                }
                rest.iter().for_each(|&slot| add(&mut even, 1.0, &table[slot as usize]));
                add(&mut even, 1.0, &odd);
                let Lanes(sum) = std::hint::black_box(even);
                out.extend(classes.clone().map(|class| sum[sample.lane(class)]));
            });
        })
    }

    /// By input and class, the sum over the samples of their relevance times their weight: the transpose of `sums`.
    fn weighted_relevance(&self, weights: &[f32], workers: &Workers) -> Vec<f32> {
        let bins = self.relevance.bins;
        self.by_blocks(self.layout.inputs, workers, |classes, out| {
            let (mut table, mut total) = (vec![Lanes::default(); self.layout.inputs * bins], Lanes::default());
            vectorised!(for (sample, weights) in self.samples.iter().zip(weights.chunks_exact(self.layout.outputs)) {
                let mut lanes = Lanes::default();
                classes.clone().for_each(|class| lanes.0[sample.lane(class)] = weights[class]);
                add(&mut total, 1.0, &lanes);
                for &slot in &sample.unusual {
                    add(&mut table[slot as usize], 1.0, &lanes);
                }
            });
            for (input, (slots, &usual)) in table.chunks_exact_mut(bins).zip(&self.relevance.usual).enumerate() {
                let mut rest = total;
                slots.iter().for_each(|lanes| add(&mut rest, -1.0, lanes));
                slots[usual as usize % bins] = rest;
                out.extend(classes.clone().map(|class| {
                    let weighted = |(slot, lanes): (usize, &Lanes)| {
                        let ([off, on], lane) = (self.relevance.of(slot)[class], 2 * (class % BLOCK));
                        off * lanes.0[lane] + on * lanes.0[lane + 1]
                    };
                    (input * bins..).zip(&*slots).map(weighted).sum::<f32>()
                }));
            }
        })
    }

    /// A matrix with a column for each class, of which `fill` appends the rows of one block of classes.
    fn by_blocks(
        &self,
        rows: usize,
        workers: &Workers,
        fill: impl Fn(std::ops::Range<usize>, &mut Vec<f32>) + Sync,
    ) -> Vec<f32> {
        let classes = self.layout.outputs;
        let blocks = workers.map(classes.div_ceil(BLOCK), |block| {
            let mut out = Vec::with_capacity(rows * BLOCK);
            fill(block * BLOCK..classes.min((block + 1) * BLOCK), &mut out);
            out
        });
        let mut matrix = vec![0.0; rows * classes];
        for (first, block) in (0..).step_by(BLOCK).zip(blocks) {
            for (row, part) in matrix.chunks_exact_mut(classes).zip(block.chunks_exact(block.len() / rows)) {
                row[first..].iter_mut().zip(part).for_each(|(cell, value)| *cell = *value);
            }
        }
        matrix
    }
}

#[inline(always)]
fn add(sum: &mut Lanes, sign: f32, lanes: &Lanes) {
    sum.0 = std::array::from_fn(|lane| sum.0[lane] + sign * lanes.0[lane]);
}
