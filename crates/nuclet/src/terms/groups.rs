//! Rows sorted into groups: the levels of a covariate, the cells of a grid, or clusters.

use std::collections::HashMap;
use std::hash::Hash;

#[derive(Clone, Debug)]
pub(crate) struct Groups {
    /// Each row's group, numbered in the order of their first rows.
    pub of_row: Vec<u32>,
    pub count: usize,
}

impl Groups {
    /// Rows with equal keys share a group.
    pub fn new<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Self {
        let mut numbers = HashMap::new();
        let number = |key| {
            let next = numbers.len() as u32;
            *numbers.entry(key).or_insert(next)
        };
        let of_row = keys.into_iter().map(number).collect();
        Self { of_row, count: numbers.len() }
    }

    /// Each group's sum of one value a row.
    pub fn sums(&self, values: impl IntoIterator<Item = f32>) -> Vec<f64> {
        let mut sums = vec![0.0; self.count];
        self.of_row.iter().zip(values).for_each(|(&group, value)| sums[group as usize] += f64::from(value));
        sums
    }

    /// Takes each group's weighted mean out of `values`, which have been multiplied by the `roots` of the weights.
    pub fn remove_means(&self, roots: &[f32], values: &mut [f32]) {
        let weights = self.sums(roots.iter().map(|root| root * root));
        let sums = self.sums(roots.iter().zip(&*values).map(|(root, value)| root * value));
        let means: Vec<f32> = sums.iter().zip(weights).map(|(sum, weight)| (sum / weight.max(1e-30)) as f32).collect();
        for ((value, root), &group) in values.iter_mut().zip(roots).zip(&self.of_row) {
            *value -= root * means[group as usize];
        }
    }
}
