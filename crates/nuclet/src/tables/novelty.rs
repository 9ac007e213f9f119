//! Rows whose numbers are each ordinary, but do not go together as they did in training: their Mahalanobis distance.

use std::collections::BTreeMap;

use nuclet_kernels::{math, vectorised};
use serde::{Deserialize, Serialize};

use super::encoding::Block;
use super::{Training, sample};
use crate::terms::Cholesky;

/// With fewer numbers, their ranges say enough. The cost grows with the square of their count.
const COLUMNS: [usize; 2] = [3, 48];
const ROWS: [usize; 2] = [40, 2000];
/// Standard deviations at which a number is cut off, so that one long tail does not decide.
const REACH: f32 = 4.0;
/// Added to the correlations' diagonal, so that a little noise in nearly equal columns is nothing new.
const RIDGE: f64 = 0.03;
/// The limit is this many times the squared distance of nearly every held-out row, and of each class's usual row.
const MARGIN: f32 = 1.5;
const ROWS_OF_A_CLASS: usize = 15;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Novelty {
    /// Each with its mean and standard deviation.
    columns: Vec<(u32, [f32; 2])>,
    /// A lower triangle, row after row, that makes the standardised columns independent.
    whitening: Vec<Vec<f32>>,
    limit: f32,
}

impl Novelty {
    /// From the `used` columns that hold numbers; `None` if too few do, or too few rows have them all.
    pub fn fit(training: &Training, used: &[bool]) -> Option<Self> {
        let Training { encoding, values, run, .. } = *training;
        // Time moves on, and later rows are no stranger for it.
        let is_number =
            |&at: &usize| used[at] && encoding.profiles[at].moments.is_some() && !encoding.schema.fields[at].is_time();
        let columns = sample((0..used.len()).filter(is_number).collect(), COLUMNS[1], "novelty columns", run);
        let columns: Vec<_> =
            columns.into_iter().filter_map(|at| Some((at as u32, encoding.profiles[at].moments?))).collect();
        let mut novelty =
            (columns.len() >= COLUMNS[0]).then_some(Self { columns, whitening: Vec::new(), limit: 0.0 })?;
        let read = |novelty: &Self, rows: &[usize]| {
            novelty.standardised(|column| values.unfilled_column(column as usize, rows))
        };

        let mut rows = sample(training.rows.clone(), ROWS[1], "novelty rows", run);
        let cells = read(&novelty, &rows);
        let mut is_whole = (0..rows.len()).map(|row| cells.iter().all(|column| !column[row].is_nan()));
        rows.retain(|_| is_whole.next() == Some(true));
        if rows.len() < ROWS[0] {
            return None;
        }
        let held_out: Vec<usize> = rows.iter().copied().step_by(4).collect();
        rows.retain(|row| held_out.binary_search(row).is_err());
        novelty.whitening = whitening(&read(&novelty, &rows));

        let quantile = |rows: &[usize], share: f32| {
            let mut distances = novelty.distances(&read(&novelty, rows));
            distances.retain(|distance| !distance.is_nan());
            distances.sort_by(f32::total_cmp);
            distances.get((share * distances.len() as f32) as usize).copied().unwrap_or(0.0)
        };
        // A rare class, such as a fault, may be made of outliers.
        let (strata, mut classes) = (training.goal.strata(), BTreeMap::<u32, Vec<usize>>::new());
        for &row in &training.rows {
            let own = classes.entry(strata[row]).or_default();
            own.extend((own.len() < ROWS_OF_A_CLASS).then_some(row));
        }
        let limit = MARGIN * classes.values().map(|rows| quantile(rows, 0.5)).fold(quantile(&held_out, 0.99), f32::max);
        Some(Self { limit, ..novelty })
    }

    /// For each row of a block that is not filled yet. One with a missing number is not judged.
    pub fn are_novel(&self, block: &Block) -> impl Iterator<Item = bool> + use<> {
        let limit = self.limit;
        self.distances(&self.standardised(|column| block.column(column).to_vec()))
            .into_iter()
            .map(move |one| one > limit)
    }

    /// For one that was read from a file: whether it reads only `used` columns.
    pub fn fits(&self, used: &[bool]) -> bool {
        !self.columns.is_empty() && self.columns.iter().all(|&(column, _)| used.get(column as usize) == Some(&true))
    }

    fn standardised(&self, read: impl Fn(u32) -> Vec<f32>) -> Vec<Vec<f32>> {
        let standardised = |&(column, [mean, deviation]): &(u32, [f32; 2])| {
            let mut cells = read(column);
            vectorised!(cells.iter_mut().for_each(|cell| *cell = ((*cell - mean) / deviation).clamp(-REACH, REACH)));
            cells
        };
        self.columns.iter().map(standardised).collect()
    }

    /// Each row's squared distance.
    fn distances(&self, columns: &[Vec<f32>]) -> Vec<f32> {
        let (mut distances, mut whitened) = (vec![0.0; columns[0].len()], vec![0.0; columns[0].len()]);
        vectorised!(for weights in &self.whitening {
            whitened.fill(0.0);
            weights.iter().zip(columns).for_each(|(&weight, column)| math::add_scaled(&mut whitened, weight, column));
            distances.iter_mut().zip(&whitened).for_each(|(distance, part)| *distance += part * part);
        });
        distances
    }
}

/// The inverse of the Cholesky factor of the columns' second moments.
fn whitening(columns: &[Vec<f32>]) -> Vec<Vec<f32>> {
    let moment = |a: &Vec<f32>, b: &Vec<f32>| f64::from(vectorised!(math::dot(a, b))) / a.len() as f64;
    let lower: Vec<Vec<f64>> = (0..columns.len())
        .map(|row| columns[..=row].iter().map(|other| moment(&columns[row], other)).collect())
        .collect();
    let factor = Cholesky::new(&lower, RIDGE, |_| 0.0);
    let unit = |one: usize| (0..columns.len()).map(|other| f64::from(one == other)).collect::<Vec<_>>();
    let inverse: Vec<Vec<f64>> = (0..columns.len()).map(|column| factor.whiten(&unit(column))).collect();
    (0..columns.len()).map(|row| inverse[..=row].iter().map(|column| column[row] as f32).collect()).collect()
}
