//! The columns that terms are made of, and those that they are adjusted for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use nuclet_kernels::{bits, math, vectorised};

use super::factor::Factor;
use super::groups::Groups;
use super::matrix::BitMatrix;
use super::variable::{Description, Variable};
use super::{Choice, Term};
use crate::Workers;

/// Values of columns that are kept once read.
const CACHED_VALUES: usize = 1 << 22;
/// Values in the columns that are prepared at a time.
const PREPARED_VALUES: usize = 1 << 24;

/// Variants are linked within this distance or, unless they are known to be on two chromosomes, above this r².
const LINKED_BASES: u64 = 10_000_000;
const LINKED_R2: f32 = 0.1;

/// Reads a column in the searched rows. NaN is missing, and a category is its index.
pub(crate) type Reader<'a> = &'a (dyn Fn(usize) -> Vec<f32> + Sync);

pub(crate) struct Inputs<'a> {
    pub rows: usize,
    /// One for each column of the table.
    pub(super) variables: Vec<Variable>,
    /// The columns that terms may be made of.
    pub(super) searched: Vec<u32>,
    /// The lines of the variables' bins, and where each variable's start.
    pub(super) bins: BitMatrix,
    pub(super) first_bins: Vec<usize>,
    /// A line for each condition of the searched columns, set where it is -1; and which condition that is.
    pub(super) conditions: BitMatrix,
    pub(super) choices: Vec<Choice>,
    /// Covariates of many levels, which a regression absorbs and does not weigh one by one.
    pub strata: Vec<Groups>,
    /// Covariates of whole numbers, which may be codes. They are absorbed if a smooth effect does not account for them.
    pub codes: Vec<Groups>,
    /// Rows that may share more than their inputs.
    pub clusters: Option<Groups>,
    pub(super) read: Reader<'a>,
    cache: Mutex<HashMap<u32, Arc<Vec<f32>>>>,
    sorted: Mutex<HashMap<u32, Arc<Vec<u32>>>>,
}

impl<'a> Inputs<'a> {
    pub fn new(descriptions: &[Description], rows: usize, read: Reader<'a>, workers: &Workers) -> Self {
        let (mut variables, mut first_bins, mut choices) = (Vec::new(), Vec::new(), Vec::new());
        let (mut bins, mut conditions) = (BitMatrix::new(rows), BitMatrix::new(rows));
        for chunk in descriptions.chunks(PREPARED_VALUES.div_ceil(rows)) {
            let first = variables.len();
            let prepared = workers.map(chunk.len(), |index| {
                let values = if chunk[index].tests.is_empty() { Vec::new() } else { read(first + index) };
                vectorised!(Variable::new((first + index) as u32, chunk[index].clone(), &values))
            });
            for ((variable, lines), column) in prepared.into_iter().zip(first as u32..) {
                first_bins.push(bins.lines());
                lines.bins.iter().for_each(|line| bins.push(line));
                for (line, factor) in lines.conditions.iter().zip(0..).filter(|_| variable.is_searched()) {
                    conditions.push(line);
                    choices.push(Choice { column, factor });
                }
                variables.push(variable);
            }
        }
        let searched = (0..variables.len() as u32).filter(|&column| variables[column as usize].is_searched()).collect();
        let (strata, codes, clusters, cache, sorted) = Default::default();
        Self {
            rows,
            variables,
            searched,
            bins,
            first_bins,
            conditions,
            choices,
            strata,
            codes,
            clusters,
            read,
            cache,
            sorted,
        }
    }

    pub(super) fn variable(&self, column: u32) -> &Variable {
        &self.variables[column as usize]
    }

    pub fn factor(&self, choice: Choice) -> Factor {
        self.variable(choice.column).factor(choice.factor as usize)
    }

    pub fn factors(&self, term: &[Choice]) -> Vec<Factor> {
        term.iter().map(|&choice| self.factor(choice)).collect()
    }

    /// The number of factors that terms may be made of.
    pub fn factor_count(&self) -> usize {
        self.searched.iter().map(|&column| self.variable(column).factors.len()).sum()
    }

    /// The term of these conditions, each given as its column and its test; `None` unless all are searched.
    pub fn term(&self, conditions: impl IntoIterator<Item = (u32, super::Test)>) -> Option<Term> {
        let choice = |(column, test)| {
            let variable = Some(self.variable(column)).filter(|variable| variable.is_searched())?;
            // A column of two levels keeps only one of its conditions.
            let only = (variable.factors.len() == 1 && test != super::Test::Missing).then_some(0);
            let factor = variable.factors.iter().position(|factor| factor.test() == Some(test)).or(only)?;
            Some(Choice { column, factor: factor as u32 })
        };
        let mut term = conditions.into_iter().map(choice).collect::<Option<Term>>()?;
        term.sort();
        term.dedup_by_key(|choice| choice.column);
        Some(term)
    }

    /// Whether two of a term's variants lie so near each other that they may merely tag one cause that is not in the table.
    pub fn is_linked(&self, term: &[Choice]) -> bool {
        let correlation = |a: u32, b: u32| {
            let dose =
                |column: u32| self.evaluate(self.variable(column).factors.last().map_or(&[], std::slice::from_ref));
            let (a, b) = (dose(a), dose(b));
            math::dot(&a, &b).powi(2) / (math::dot(&a, &a) * math::dot(&b, &b))
        };
        let are_linked = |a: u32, b: u32| {
            let [Some(first), Some(second)] = [a, b].map(|column| self.variable(column).description.variant.as_ref())
            else {
                return false;
            };
            let share_chromosome = first.chromosome.as_ref().zip(second.chromosome.as_ref()).map(|(a, b)| a == b);
            let is_near = first.position.zip(second.position).is_some_and(|(a, b)| a.abs_diff(b) <= LINKED_BASES);
            share_chromosome == Some(true) && is_near
                || share_chromosome != Some(false) && correlation(a, b) > LINKED_R2
        };
        (0..term.len()).any(|later| term[..later].iter().any(|earlier| are_linked(earlier.column, term[later].column)))
    }

    pub(super) fn values(&self, column: u32) -> Arc<Vec<f32>> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if cache.len() * self.rows > CACHED_VALUES && !cache.contains_key(&column) {
            cache.clear();
        }
        cache.entry(column).or_insert_with(|| Arc::new((self.read)(column as usize))).clone()
    }

    /// The rows that have a value, by rising value.
    pub(super) fn sorted(&self, column: u32) -> Arc<Vec<u32>> {
        let sort = || {
            let values = self.values(column);
            let mut rows: Vec<(f32, u32)> = values.iter().copied().zip(0..).filter(|row| !row.0.is_nan()).collect();
            rows.sort_by(|a, b| a.0.total_cmp(&b.0));
            Arc::new(rows.into_iter().map(|row| row.1).collect())
        };
        self.sorted.lock().unwrap_or_else(PoisonError::into_inner).entry(column).or_insert_with(sort).clone()
    }

    /// A product's value in each row.
    pub(super) fn evaluate(&self, factors: &[Factor]) -> Vec<f32> {
        let mut product = vec![1.0; self.rows];
        for factor in factors {
            let values = self.values(factor.column);
            vectorised!(factor.multiply(&values, &mut product));
        }
        product
    }

    /// The sum of `values` in each bin of a column, given their `total`.
    #[inline(always)]
    pub(super) fn bin_sums(&self, column: u32, values: &[f32], total: f32, sums: &mut Vec<f32>) {
        sums.clear();
        for line in (self.first_bins[column as usize]..).take(self.variable(column).lines()) {
            sums.push(bits::masked_sum(self.bins.line(line), values));
        }
        sums.push(total - math::sum(sums));
    }

    /// The rows grouped by their cell in a grid over some columns: every level, and even slices of each number.
    ///
    /// The numbers are sliced so that there are about `cells` in all.
    pub(super) fn grid(&self, columns: &[u32], cells: f64) -> Groups {
        let levels = |&column: &u32| self.variable(column).description.levels.len();
        let numbers = columns.iter().filter(|column| levels(column) == 0).count();
        let fixed: f64 = columns.iter().map(|column| levels(column).max(1) as f64).product();
        let slices = (cells / fixed).powf(1.0 / numbers.max(1) as f64).max(2.0) as usize;
        let mut keys = vec![0_u64; self.rows];
        for &column in columns {
            let (values, levels) = (self.values(column), &self.variable(column).description.levels);
            keys.iter_mut().for_each(|key| *key <<= 16);
            if levels.is_empty() {
                let (sorted, mut rank) = (self.sorted(column), 0);
                for tied in sorted.chunk_by(|&a, &b| values[a as usize] == values[b as usize]) {
                    let slice = 1 + (rank + tied.len() / 2) * slices / sorted.len();
                    tied.iter().for_each(|&row| keys[row as usize] += slice as u64);
                    rank += tied.len();
                }
            } else {
                let place = |value: &f32| levels.partition_point(|level| level <= value) as u64;
                keys.iter_mut().zip(&*values).for_each(|(key, value)| *key += place(value));
            }
        }
        Groups::new(keys)
    }
}
