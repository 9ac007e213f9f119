//! A mixed model for genotypes: people who share more variants have more similar residuals.
//!
//! The residuals' correlation is h K + (1 - h) I, where K is the kinship of all variants and h the likeliest
//! heritability. That covers families and population structure alike. Many people are cut into blocks of close relatives.

mod blocks;
mod triangle;

use std::sync::Arc;

use nuclet_kernels::{Buffer, Finish, Matrix, Rows, matmul, vectorised};
use triangle::Triangle;

use super::Choice;
use super::inputs::Inputs;
use super::regression::dot;
use crate::run::Run;
use crate::{Result, Workers};

/// Fewer variants say too little of kinship, and more add nothing.
pub(crate) const FEWEST_VARIANTS: usize = 50;
const MOST_VARIANTS: usize = 20_000;
/// A variant whose commonest genotype has more than this share would only give a few people huge weights.
const MOST_COMMON: f32 = 0.98;
/// Variants that are multiplied at a time, and the people in one parallel piece of that.
const VARIANTS_AT_ONCE: usize = 512;
const PANEL: usize = 192;
/// The heritabilities that are tried, while the likelihood rises.
const HERITABILITIES: [f32; 7] = [0.05, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9];
/// Nats by which relatedness must raise the likelihood to be worth its time.
const WORTHWHILE: f64 = 0.5;

pub(super) struct Kinship {
    /// The rows of each block, and the upper triangle of their kinship, whose diagonal is about 1.
    blocks: Vec<(Arc<Vec<u32>>, Vec<f32>)>,
}

/// The correlation of one outcome's residuals, factored as Uᵀ U.
pub(super) struct Relatives {
    pub heritability: f32,
    blocks: Vec<(Arc<Vec<u32>>, Triangle)>,
}

impl Kinship {
    /// `None` unless the table has enough common variants.
    pub fn new(inputs: &Inputs, run: Run) -> Result<Option<Self>> {
        let dose = |&column: &u32| {
            let variable = inputs.variable(column);
            let is_common = variable.description.variant.is_some() && *variable.shares.last()? <= MOST_COMMON;
            is_common.then(|| Choice { column, factor: variable.factors.len() as u32 - 1 })
        };
        let doses: Vec<Choice> = inputs.searched.iter().filter_map(dose).collect();
        if doses.len() < FEWEST_VARIANTS {
            return Ok(None);
        }
        let count = doses.len().min(MOST_VARIANTS);
        let doses: Vec<Choice> = (0..count).map(|index| doses[index * doses.len() / count]).collect();
        let blocks = blocks::of_relatives(inputs, &doses, run)?;

        let panels =
            |(block, rows): (usize, &Vec<u32>)| (0..rows.len()).step_by(PANEL).map(move |first| (block, first));
        let panels: Vec<(usize, usize)> = blocks.iter().enumerate().flat_map(panels).collect();
        let order = blocks.concat();
        let starts: Vec<usize> = (0..blocks.len()).map(|block| blocks[..block].iter().map(Vec::len).sum()).collect();
        let mut matrices: Vec<Vec<f32>> = blocks.iter().map(|rows| vec![0.0; rows.len().pow(2)]).collect();
        let width = inputs.rows.next_multiple_of(16);
        let mut genotypes = Buffer::zeros(VARIANTS_AT_ONCE.min(count) * width);
        for (index, doses) in doses.chunks(VARIANTS_AT_ONCE).enumerate() {
            run.advance("kinship", index, count.div_ceil(VARIANTS_AT_ONCE))?;
            let lines = run.workers.map(doses.len(), |variant| standardised(inputs, doses[variant], &order, count));
            genotypes.chunks_mut(width).zip(lines).for_each(|(out, line)| out[..line.len()].copy_from_slice(&line));
            let products = run.workers.map(panels.len(), |panel| {
                let (block, first) = panels[panel];
                let (values, rest) = (&genotypes[starts[block] + first..], blocks[block].len() - first);
                let mut product = vec![0.0; PANEL.min(rest) * rest];
                let left = Matrix::strided(values, doses.len(), PANEL.min(rest), width).transposed();
                matmul(left, Rows::strided(values, rest, width), &mut product, Finish::Replace);
                product
            });
            for (&(block, first), product) in panels.iter().zip(products) {
                let size = blocks[block].len();
                for (line, part) in matrices[block].chunks_mut(size).skip(first).zip(product.chunks(size - first)) {
                    line[first..].iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
                }
            }
        }
        Ok(Some(Self { blocks: blocks.into_iter().map(Arc::new).zip(matrices).collect() }))
    }

    /// The likeliest correlation of some residuals; `None` if that is no correlation.
    pub fn fit(&self, residuals: &[f32], workers: &Workers) -> Option<Relatives> {
        let ln_likelihood = |whitened: &[f32]| -0.5 * whitened.len() as f64 * dot(whitened, whitened).ln();
        let (mut best, mut highest) = (None, ln_likelihood(residuals));
        let least = highest + WORTHWHILE;
        for heritability in HERITABILITIES {
            let factor = |(rows, kinship): &(Arc<Vec<u32>>, Vec<f32>)| {
                let mut correlation: Vec<f32> = kinship.iter().map(|kinship| heritability * kinship).collect();
                correlation.iter_mut().step_by(rows.len() + 1).for_each(|own| *own += 1.0 - heritability);
                (rows.clone(), Triangle::factor(correlation, rows.len(), workers))
            };
            let relatives = Relatives { heritability, blocks: self.blocks.iter().map(factor).collect() };
            let mut whitened = [residuals.to_vec()];
            relatives.decorrelate(&mut whitened, workers);
            let height = ln_likelihood(&whitened[0])
                - relatives.blocks.iter().map(|block| block.1.ln_determinant()).sum::<f64>();
            if height.is_nan() || height <= highest {
                break;
            }
            (best, highest) = (Some(relatives), height);
        }
        best.filter(|_| highest > least)
    }
}

/// A variant's dose in each of the rows in `order`, scaled so that the squares of `count` variants sum to about 1.
fn standardised(inputs: &Inputs, dose: Choice, order: &[u32], count: usize) -> Vec<f32> {
    let (values, mut doses) = ((inputs.read)(dose.column as usize), vec![1.0; order.len()]);
    vectorised!(inputs.factor(dose).multiply(&values, &mut doses));
    let scale = (order.len() as f64 / count as f64 / dot(&doses, &doses)).sqrt() as f32;
    order.iter().map(|&row| scale * doses[row as usize]).collect()
}

impl Relatives {
    /// Multiplies each column by U⁻ᵀ, after which residuals are uncorrelated.
    pub fn decorrelate(&self, columns: &mut [Vec<f32>], workers: &Workers) {
        /// Columns that share one pass over a triangle.
        const SHARING: usize = 24;
        let parts = columns.len().div_ceil(SHARING);
        let solved = workers.map(parts * self.blocks.len(), |piece| {
            let ((rows, triangle), columns) =
                (&self.blocks[piece / parts], columns.iter().skip(piece % parts * SHARING));
            let mut lines: Vec<f32> =
                columns.take(SHARING).flat_map(|column| rows.iter().map(|&row| column[row as usize])).collect();
            triangle.solve_transposed(&mut lines);
            lines
        });
        for (piece, lines) in solved.into_iter().enumerate() {
            let rows = &self.blocks[piece / parts].0;
            for (column, line) in columns.iter_mut().skip(piece % parts * SHARING).zip(lines.chunks(rows.len())) {
                rows.iter().zip(line).for_each(|(&row, &value)| column[row as usize] = value);
            }
        }
    }

    /// Multiplies a column by U⁻¹, the transpose of what [`decorrelate`](Self::decorrelate) multiplies by.
    pub fn transposed(&self, column: &mut [f32]) {
        for (rows, triangle) in &self.blocks {
            let mut line: Vec<f32> = rows.iter().map(|&row| column[row as usize]).collect();
            triangle.solve(&mut line);
            rows.iter().zip(line).for_each(|(&row, value)| column[row as usize] = value);
        }
    }
}
