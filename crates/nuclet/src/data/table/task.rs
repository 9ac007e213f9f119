//! Telling a target that holds quantities from one that numbers its classes.

use std::collections::BTreeMap;

use super::{Column, Table, words};

/// Whole numbers with no more distinct values than this are classes, however few the rows.
const FEW_VALUES: usize = 10;
/// Inputs, and rows of them, that are asked whether they change smoothly with the target.
const ASKED: [usize; 2] = [50, 20_000];
const CLASS_WORDS: [&str; 9] = ["class", "label", "category", "type", "code", "id", "cluster", "group", "species"];
const QUANTITY_WORDS: [&str; 9] = ["age", "year", "years", "days", "count", "price", "score", "amount", "quantity"];

/// Whether a target holds classes or quantities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Task {
    /// Each distinct value is a class
    Classes,
    /// The values are quantities
    Regression,
}

impl Column {
    /// Regression if the cells are numbers, with fractions or with mostly distinct values. [`Table::task`] sees more.
    pub fn task(&self) -> Task {
        self.plain_numbers().map_or(Task::Classes, |numbers| self.task_of(&numbers, rows_by_value(&numbers).len()))
    }

    /// Given its `numbers`, and how many of them are `distinct`.
    fn task_of(&self, numbers: &[f64], distinct: usize) -> Task {
        let present = numbers.iter().filter(|value| !value.is_nan());
        let rows = present.clone().count();
        // Ages or counts repeat in a long table, but leave far fewer rows to each value than classes do.
        let scattered = 2 * distinct > rows || distinct > 3 * FEW_VALUES && distinct.pow(2) > 4 * rows;
        // A few rates or prices, such as `5%` and `10%`, are labels.
        let has_fractions =
            present.clone().any(|value| value.fract() != 0.0) && (distinct > FEW_VALUES || self.unit().is_none());
        if has_fractions || distinct > FEW_VALUES && scattered { Task::Regression } else { Task::Classes }
    }
}

impl Table {
    /// What the column at `position` holds as a target.
    ///
    /// Many whole numbers are a quantity if their name says so, if they fill a range that does not start at 0 or 1, or
    /// if neighbouring values are alike in their counts or their inputs.
    pub fn task(&self, position: usize) -> Task {
        let (name, column) = (&self.names[position], &self.columns[position]);
        let Some(numbers) = column.plain_numbers() else { return Task::Classes };
        let rows = rows_by_value(&numbers);
        let is_called = |names: &[&str]| words(name).last().is_some_and(|word| names.contains(&word.as_str()));
        if self.writing.texts.contains(name) && rows.len() <= FEW_VALUES.max(self.rows().isqrt()) {
            return Task::Classes;
        }
        let own = column.task_of(&numbers, rows.len());
        if own == Task::Regression || rows.len() <= FEW_VALUES || is_called(&CLASS_WORDS) {
            return own;
        }
        let (first, last) = (numbers[rows[0][0]], numbers[rows[rows.len() - 1][0]]);
        let fills_a_range = (2.0..1e4).contains(&first.abs()) && last - first < 1.5 * rows.len() as f64;
        let counts = || is_smooth(&rows.iter().map(|rows| [(rows.len() as f64).sqrt(), 1.0]).collect::<Vec<_>>());
        let others = self.columns.iter().enumerate().filter(|&(other, _)| other != position).take(ASKED[0]);
        let inputs = || others.filter_map(|(_, input)| means(input, &rows)).any(|means| is_smooth(&means));
        let is_quantity =
            is_called(&QUANTITY_WORDS) || column.unit().is_some() || fills_a_range || counts() || inputs();
        if is_quantity { Task::Regression } else { Task::Classes }
    }
}

/// The rows of each value, from the least.
fn rows_by_value(numbers: &[f64]) -> Vec<Vec<usize>> {
    let mut rows: BTreeMap<i64, Vec<usize>> = BTreeMap::new();
    for (row, value) in numbers.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
        let size = value.abs().to_bits().cast_signed();
        rows.entry(if *value < 0.0 { -size } else { size }).or_default().push(row);
    }
    rows.into_values().collect()
}

/// An input's mean in each set of rows, with the count behind it. `None` for text, and for a count of the rows.
fn means(input: &Column, sets: &[Vec<usize>]) -> Option<Vec<[f64; 2]>> {
    // A file that is sorted by its classes has row numbers that rise with them.
    let numbers = input.numbers().ok().filter(|numbers| !numbers.is_sorted())?;
    let mean = |rows: &Vec<usize>| {
        let values = rows.iter().map(|&row| numbers[row]).filter(|value| value.is_finite());
        let (sum, count) =
            values.take(ASKED[1] / sets.len() + 1).fold((0.0_f64, 0.0_f64), |(sum, n), one| (sum + one, n + 1.0));
        (count > 0.0).then_some([sum / count, count])
    };
    Some(sets.iter().filter_map(mean).collect())
}

/// Whether weighted values differ far less from their neighbours than from their mean: von Neumann's ratio is small.
fn is_smooth(series: &[[f64; 2]]) -> bool {
    let total: f64 = series.iter().map(|[_, weight]| weight).sum();
    let mean = series.iter().map(|[value, weight]| value * weight).sum::<f64>() / total;
    let spread: f64 = series.iter().map(|[value, weight]| weight * (value - mean).powi(2)).sum();
    let steps: f64 = series.array_windows().map(|[[a, u], [b, v]]| (a - b).powi(2) / (1.0 / u + 1.0 / v)).sum();
    // In a random order the ratio is 1, give or take the root of one over the length.
    series.len() > FEW_VALUES && steps < spread * (1.0 - 3.5 / (series.len() as f64).sqrt()).clamp(0.12, 0.35)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Draw, Random, stream};

    #[test]
    fn ages_scores_and_counts_are_quantities_and_class_numbers_are_not() {
        let task = |name: &str, row: &dyn Fn(&mut Random) -> [f32; 2]| {
            let random = &mut stream(1, name, 0);
            let (target, input): (Vec<f32>, Vec<f32>) = (0..3000).map(|_| <(f32, f32)>::from(row(random))).collect();
            Table::new([(name, Column::from_f32(target)), ("x", Column::from_f32(input))]).unwrap().task(0)
        };
        assert_eq!(task("y", &|random| [(18 + random.below(60)) as f32, random.normal()]), Task::Regression);
        assert_eq!(task("y", &|random| [(4.0 * random.normal()).abs().floor(), random.normal()]), Task::Regression);
        let rising = |random: &mut Random| {
            let score = random.below(21) as f32;
            [score, score + 5.0 * random.normal()]
        };
        assert_eq!(task("y", &rising), Task::Regression);
        assert_eq!(task("class", &rising), Task::Classes);
        for classes in [11, 26, 100] {
            let scattered = |random: &mut Random| {
                let class = random.below(classes);
                [class as f32, stream(2, "centre", class as u64).normal() + 0.1 * random.normal()]
            };
            assert_eq!(task("y", &scattered), Task::Classes, "{classes}");
        }
    }
}
