//! What one column holds, and the bipolar inputs that are made of it.

use std::collections::BTreeMap;

use super::schema::{Field, Reading};
use crate::Result;
use crate::data::table::{Cells, Column, cell};
use crate::terms::{Test, round_between};

/// Rows that quantiles and moments are taken from.
pub(super) const MOST_ROWS: usize = 50_000;
/// Numbers with at most this many values get an input for each.
const MOST_LEVELS: usize = 8;
const MOST_CATEGORIES: usize = 200;
/// Up to this many categories, even one that is seen once is kept.
const FEW_CATEGORIES: usize = 16;
/// Missing cells get an input of their own from this share on. Rarer ones are filled in.
const TELLING_MISSING: f64 = 0.01;

#[derive(Default)]
pub(crate) struct Profile {
    /// The values of a category, or of a number that has few.
    pub levels: Vec<f32>,
    /// One for each bipolar input.
    pub tests: Vec<Test>,
    /// The mean and the standard deviation, of a number that varies.
    pub moments: Option<[f32; 2]>,
    /// Whether some categories were too rare to keep.
    pub is_crowded: bool,
}

impl Profile {
    /// `sample` holds the rows to look at, and `width` is the number of columns in the table.
    pub(super) fn survey(name: &str, column: &Column, sample: &[usize], width: usize) -> Result<(Field, Self)> {
        let mut profile = Self::default();
        let reading = match column.first_word() {
            None => Reading::Numbers,
            Some(row) if is_mostly_numbers(column) => return Err(column.not_a_number(name, row)),
            Some(_) => Reading::Categories(profile.categories(column)),
        };
        let mut field = Field { name: name.to_owned(), reading, fill: None };
        let mut values = vec![0.0; sample.len()];
        field.bind(column)?.read(sample, &mut values);
        values.retain(|value| !value.is_nan());
        values.sort_unstable_by(f32::total_cmp);
        if values.is_empty() {
            return Ok((Field::skipped(name), profile));
        }

        let runs = || values.chunk_by(|a, b| a == b);
        let is_number = matches!(field.reading, Reading::Numbers);
        let keeps_missing = (sample.len() - values.len()) as f64 >= TELLING_MISSING * sample.len() as f64;
        if !is_number || runs().nth(MOST_LEVELS).is_none() {
            profile.levels = runs().map(|run| run[0]).collect();
            let cuts: Vec<f32> = profile.levels.windows(2).map(|pair| round_between(pair[0], pair[1])).collect();
            profile.tests = Test::between(&cuts);
            if cuts.len() <= 1 && !(keeps_missing && cuts.len() == 1) {
                // It is the complement of the other input, or constant.
                profile.tests.remove(0);
            } else if is_number {
                // The outer cuts are there already, as the first and the last level.
                profile
                    .tests
                    .extend(cuts[..cuts.len() - 1].iter().skip(1).map(|&cut| Test::Within(cut, f32::INFINITY)));
            }
        } else {
            // More cuts follow a threshold more closely, but multiply the terms to search.
            let count = [(30, 15), (500, 7)].into_iter().find(|(most, _)| width <= *most).map_or(3, |(_, count)| count);
            profile.tests =
                quantile_cuts(&values, count).into_iter().map(|cut| Test::Within(cut, f32::INFINITY)).collect();
        }
        if keeps_missing {
            profile.tests.push(Test::Missing);
        } else {
            field.fill = if is_number {
                Some(values[values.len() / 2])
            } else {
                runs().max_by_key(|run| run.len()).map(|run| run[0])
            };
        }
        profile.moments = moments(&values).filter(|_| is_number);
        Ok((field, profile))
    }

    /// The most frequent categories, sorted as text.
    fn categories(&mut self, column: &Column) -> Vec<String> {
        let mut counts: Vec<_> = counts(column).into_iter().collect();
        let all = counts.len();
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        counts.retain(|&(_, count)| count > 1 || all <= FEW_CATEGORIES);
        counts.truncate(MOST_CATEGORIES);
        counts.sort();
        self.is_crowded = counts.len() < all;
        counts.into_iter().map(|(text, _)| text.to_owned()).collect()
    }
}

/// How often each text is there, but for the missing ones.
fn counts(column: &Column) -> BTreeMap<&str, usize> {
    let Cells::Coded(texts, codes) = &column.0 else { return BTreeMap::new() };
    let (mut by_code, mut counts) = (vec![0; texts.len()], BTreeMap::new());
    codes.iter().for_each(|code| by_code[code] += 1);
    for (text, count) in texts.iter().zip(by_code).filter(|(text, count)| *count > 0 && !cell::is_missing(text)) {
        *counts.entry(&**text).or_default() += count;
    }
    counts
}

/// Whether a column with text in it is meant to hold quantities: many distinct numbers, and few spellings of anything else.
pub(super) fn is_mostly_numbers(column: &Column) -> bool {
    if matches!(&column.0, Cells::Coded(texts, _) if texts.len() <= FEW_CATEGORIES) {
        return false;
    }
    let counts = counts(column);
    let bare = |text: &str| cell::number(text.trim_matches(['$', '€', '£', '¥', '%', ' ']).replace(',', "").as_str());
    let numbers = counts.keys().filter(|text| bare(text).is_some()).count();
    numbers > FEW_CATEGORIES && numbers >= 5 * (counts.len() - numbers)
}

fn moments(values: &[f32]) -> Option<[f32; 2]> {
    let (mean, deviation) = crate::tables::mean_and_deviation(values.iter().map(|&value| f64::from(value)));
    (values[0] < values[values.len() - 1] && deviation as f32 > 0.0).then_some([mean as f32, deviation as f32])
}

/// Up to `count` rising cuts that part sorted values evenly. A wide gap nearby draws a cut into it, as between clusters.
fn quantile_cuts(sorted: &[f32], count: usize) -> Vec<f32> {
    let gap = |above: usize| f64::from(sorted[above]) - f64::from(sorted[above - 1]);
    let place = |halves: usize| (halves * sorted.len() / (2 * count + 2)).clamp(1, sorted.len() - 1);
    let mut places: Vec<usize> = Vec::new();
    for cut in 1..=count {
        let (window, even) = (place(2 * cut - 1)..=place(2 * cut + 1), place(2 * cut));
        let widest = window.clone().max_by(|&a, &b| gap(a).total_cmp(&gap(b))).unwrap_or(even);
        let chosen = if 2.0 * gap(widest) > window.map(gap).sum::<f64>() { widest } else { even };
        // Within a run of equal values, take its nearer end.
        let ends = [sorted.partition_point(|&v| v < sorted[chosen]), sorted.partition_point(|&v| v <= sorted[chosen])];
        places.extend(
            ends.into_iter().filter(|&end| 0 < end && end < sorted.len()).min_by_key(|end| end.abs_diff(chosen)),
        );
    }
    places.sort_unstable();
    places.dedup();
    places.into_iter().map(|above| round_between(sorted[above - 1], sorted[above])).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn cuts_rise_and_each_parts_the_values(
            mut values in prop::collection::vec(prop_oneof![prop::num::f32::NORMAL, Just(0.0), -1.0..1.0_f32], 2..80),
        ) {
            values.sort_by(f32::total_cmp);
            let below: Vec<usize> = quantile_cuts(&values, 7).iter().map(|cut| values.partition_point(|v| v <= cut)).collect();
            prop_assert!(below.is_sorted_by(|a, b| a < b) && below.iter().all(|&count| 0 < count && count < values.len()));
            prop_assert_eq!(below.is_empty(), values[0] == values[values.len() - 1]);
        }
    }
}
