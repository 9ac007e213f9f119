//! A regression's columns in coordinates where plain least squares applies.
//!
//! Each row is multiplied by the root of its weight, each stratum loses its mean, and relatives are decorrelated.

use std::collections::HashMap;
use std::sync::Arc;

use nuclet_kernels::vectorised;

use super::cholesky::Cholesky;
use super::{Study, products};

/// A column with no more than this share of its squared length outside the others depends on them.
pub(super) const DEPENDENT: f64 = 1e-5;
/// Rounds of taking out the means of one kind of strata after another.
const ROUNDS: usize = 12;

pub(super) type Column = Arc<Vec<f32>>;

/// The change of coordinates.
#[derive(Clone)]
pub(super) struct Metric {
    pub roots: Column,
    pub decorrelates: bool,
}

impl Metric {
    /// Also returns each column's squared length before anything was taken out of it.
    pub fn whiten(&self, study: &Study, columns: &mut [Vec<f32>]) -> Vec<f64> {
        let scale = |column: &mut Vec<f32>| {
            vectorised!(column.iter_mut().zip(&*self.roots).for_each(|(value, root)| *value *= root));
            products::dot(column, column)
        };
        let lengths = columns.iter_mut().map(scale).collect();
        self.adjust(study, columns);
        lengths
    }

    /// The part of [`whiten`](Self::whiten) that follows the scaling.
    pub fn adjust(&self, study: &Study, columns: &mut [Vec<f32>]) {
        let rounds = if study.strata.len() > 1 { ROUNDS } else { 1 };
        for column in &mut *columns {
            for strata in study.strata.iter().cycle().take(rounds * study.strata.len()) {
                strata.remove_means(&self.roots, column);
            }
        }
        study.charge(columns.len() * self.roots.len() * (20 + 60 * rounds * study.strata.len()));
        if let Some(relatives) = study.relatives.as_ref().filter(|_| self.decorrelates) {
            relatives.decorrelate(columns, study.workers);
        }
    }
}

#[derive(Clone)]
pub(super) struct Basis {
    pub metric: Metric,
    /// The columns as they were given, by which a later basis knows them.
    sources: Vec<Column>,
    columns: Vec<Column>,
    lengths: Vec<f64>,
    gram: Arc<Vec<Vec<f64>>>,
    pub factor: Arc<Cholesky>,
}

impl Basis {
    /// Takes what it can from an `earlier` basis.
    pub fn new(study: &Study, metric: Metric, sources: &[Column], earlier: Option<&Self>) -> Self {
        let earlier = earlier.filter(|earlier| Arc::ptr_eq(&earlier.metric.roots, &metric.roots));
        let known = earlier.iter().flat_map(|earlier| earlier.sources.iter().map(Arc::as_ptr).zip(0..));
        let known: HashMap<_, usize> = known.collect();
        let places: Vec<Option<usize>> =
            sources.iter().map(|source| known.get(&Arc::as_ptr(source)).copied()).collect();
        let (old, new): (Vec<usize>, Vec<usize>) = (0..sources.len()).partition(|&index| places[index].is_some());

        let mut fresh: Vec<Vec<f32>> = new.iter().map(|&index| sources[index].to_vec()).collect();
        let lengths = metric.whiten(study, &mut fresh);
        let mut fresh = fresh.into_iter().zip(lengths);
        let column = |(place, source): (&Option<usize>, &Column)| match earlier.zip(*place) {
            Some((earlier, place)) => (earlier.columns[place].clone(), earlier.lengths[place]),
            None => {
                let (values, length) = fresh.next().expect("each new column was whitened");
                // Plain least squares changes nothing, and then one copy is enough.
                (if values == **source { source.clone() } else { Arc::new(values) }, length)
            }
        };
        let (columns, lengths): (Vec<Column>, Vec<f64>) = places.iter().zip(sources).map(column).unzip();

        let order = [&old[..], &new].concat();
        let ordered: Vec<&[f32]> = order.iter().map(|&index| &columns[index][..]).collect();
        let sums = products::cross(&ordered, &ordered[old.len()..], |index| old.len() + index + 1, study.workers);
        study.charge(metric.roots.len() * new.len() * (old.len() + new.len() / 2) + 2 * sources.len().pow(3));
        let entry = |row: usize, column: usize| {
            let (earlier, row, column) = (earlier?, places[row]?, places[column]?);
            Some(earlier.gram[row.max(column)][row.min(column)])
        };
        let row = |row: usize| (0..=row).map(|column| entry(row, column).unwrap_or(0.0)).collect();
        let mut gram: Vec<Vec<f64>> = (0..sources.len()).map(row).collect();
        for (&row, sums) in new.iter().zip(sums) {
            order.iter().zip(sums).for_each(|(&column, sum)| gram[row.max(column)][row.min(column)] = sum);
        }
        let factor = Arc::new(Cholesky::new(&gram, study.ridge, |index| DEPENDENT * lengths[index]));
        Self { metric, sources: sources.to_vec(), columns, lengths, gram: Arc::new(gram), factor }
    }

    /// The columns that the data, and not the ridge, determine.
    pub fn rank(&self, study: &Study) -> usize {
        self.factor.pivots().flatten().filter(|&pivot| pivot > 3.0 * study.ridge).count()
    }

    /// Each target's dot product with each column.
    pub fn correlate(&self, study: &Study, targets: &[Vec<f32>]) -> Vec<Vec<f64>> {
        let targets: Vec<&[f32]> = targets.iter().map(Vec::as_slice).collect();
        study.charge(self.metric.roots.len() * self.columns.len() * (targets.len() + 3));
        products::cross(&self.slices(), &targets, |_| self.columns.len(), study.workers)
    }

    /// Takes from each target the columns times its `weights`.
    pub fn subtract(&self, study: &Study, targets: &mut [Vec<f32>], weights: &[Vec<f64>]) {
        study.charge(self.metric.roots.len() * self.columns.len() * (2 * targets.len() + 2));
        products::subtract(targets, &self.slices(), weights, study.workers);
    }

    /// Takes from each whitened target what the columns span, and returns the weights of that.
    pub fn project(&self, study: &Study, targets: &mut [Vec<f32>]) -> Vec<Vec<f64>> {
        let weights: Vec<_> = self.correlate(study, targets).iter().map(|sums| self.factor.solve(sums)).collect();
        self.subtract(study, targets, &weights);
        weights
    }

    fn slices(&self) -> Vec<&[f32]> {
        self.columns.iter().map(|column| &column[..]).collect()
    }
}
