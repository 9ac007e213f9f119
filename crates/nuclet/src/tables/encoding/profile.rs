//! What one column holds, and the bipolar inputs that are made of it.

use nuclet_kernels::vectorised;

use super::familiar::Familiar;
use super::reader::Reader;
use super::{Field, Reading};
use crate::Result;
use crate::data::table::Column;
use crate::terms::{Test, round_between};

/// Rows that quantiles and moments are taken from.
pub(super) const MOST_ROWS: usize = 50_000;
/// Numbers with at most this many values get an input for each.
const MOST_LEVELS: usize = 8;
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
    /// The share of the cells that are missing.
    pub missing: f64,
}

impl Profile {
    /// The fields that the column at `position` gives: its own, or its parts.
    ///
    /// `sample` holds the rows to look at, and `width` is the number of columns in the table.
    pub(super) fn survey(
        name: &str,
        column: &Column,
        position: usize,
        sample: &[usize],
        width: usize,
    ) -> Result<Vec<(Field, Self)>> {
        let ((fields, is_crowded), mut dates) = (Field::choose(name, column, position)?, None);
        let survey = |mut field: Field| {
            let mut values = vec![0.0; sample.len()];
            Reader::of_column(&field, name, column, &mut dates)?.read(sample, &mut values);
            let missing = values.iter().filter(|value| value.is_nan()).count() as f64 / sample.len() as f64;
            let profile = Self { is_crowded, missing, ..Self::default() }.of_values(&mut field, values, width);
            Ok((field, profile))
        };
        fields.into_iter().map(survey).collect()
    }

    /// Also gives the field what prediction needs of the values.
    fn of_values(self, field: &mut Field, mut values: Vec<f32>, width: usize) -> Self {
        let (mut profile, rows) = (self, values.len());
        match &field.reading {
            // Counting is faster than sorting, which a table of genotypes would spend seconds on.
            Reading::Categories(categories) if categories.len() <= MOST_LEVELS => {
                let count =
                    |level: f32| vectorised!(values.iter().map(|&value| u32::from(value == level)).sum::<u32>());
                let counts: Vec<_> = (0..categories.len()).map(|level| (level as f32, count(level as f32))).collect();
                values.clear();
                counts.into_iter().for_each(|(level, count)| values.resize(values.len() + count as usize, level));
            }
            _ => {
                values.retain(|value| value.is_finite());
                values.sort_unstable_by(f32::total_cmp);
            }
        }
        if values.is_empty() {
            // A part keeps its place after the table's own columns.
            if !matches!(field.reading, Reading::Part { .. }) {
                field.reading = Reading::Skipped;
            }
            return profile;
        }

        let runs = || {
            let mut rest = &values[..];
            std::iter::from_fn(move || {
                rest.split_off(..rest.first().map(|&first| rest.partition_point(|&value| value <= first))?)
            })
        };
        let is_number = field.is_number();
        let keeps_missing = (rows - values.len()) as f64 >= TELLING_MISSING * rows as f64;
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
        let seen_missing = if keeps_missing { rows - values.len() } else { 0 };
        field.familiar = Some(Familiar::new(&values, &profile.levels, is_number, seen_missing, profile.is_crowded));
        profile
    }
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
