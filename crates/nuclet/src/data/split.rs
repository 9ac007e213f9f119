//! Holding examples out for validation.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use crate::random::Random;

/// Example numbers, each in rising order.
#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    pub training: Vec<usize>,
    pub validation: Vec<usize>,
}

impl Split {
    /// Holds out about `share` of each class. A group stays on one side, and no class loses more than half.
    ///
    /// A continuous target passes one class; examples without groups each pass their own.
    pub fn new(classes: &[u32], groups: &[u32], share: f32, random: &mut Random) -> Self {
        Self::among(classes, groups, |_| true, share, random)
    }

    /// As [`new`](Self::new), but holds out only groups whose examples all `qualify`.
    pub(crate) fn among(
        classes: &[u32],
        groups: &[u32],
        qualify: impl Fn(usize) -> bool,
        share: f32,
        random: &mut Random,
    ) -> Self {
        let mut totals = vec![0_usize; classes.iter().max().map_or(0, |&last| last as usize + 1)];
        classes.iter().for_each(|&class| totals[class as usize] += 1);
        let wanted = |class: usize| (totals[class] as f32 * share).ceil() as usize;

        let mut order: Vec<usize> = (0..classes.len()).collect();
        order.sort_by_key(|&example| groups[example]);
        let mut members: Vec<&[usize]> = order.chunk_by(|&a, &b| groups[a] == groups[b]).collect();
        members.shuffle(random);

        let mut held = vec![0; totals.len()];
        let mut held_out = vec![false; classes.len()];
        for group in members.into_iter().filter(|group| group.iter().all(|&example| qualify(example))) {
            let mut counts = BTreeMap::new();
            group.iter().for_each(|&example| *counts.entry(classes[example] as usize).or_insert(0) += 1);
            let needed: usize =
                counts.iter().filter(|&(&class, _)| held[class] < wanted(class)).map(|pair| pair.1).sum();
            if 2 * needed > group.len()
                && counts.iter().all(|(&class, count)| 2 * (held[class] + count) <= totals[class])
            {
                counts.into_iter().for_each(|(class, count)| held[class] += count);
                group.iter().for_each(|&example| held_out[example] = true);
            }
        }
        let (validation, training) = (0..classes.len()).partition(|&example| held_out[example]);
        Self { training, validation }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::random::stream;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn groups_stay_whole_and_every_class_is_trained(examples in prop::collection::vec((0..5u32, 0..30u32), 1..200)) {
            let (classes, groups): (Vec<u32>, Vec<u32>) = examples.into_iter().unzip();
            let split = Split::new(&classes, &groups, 0.2, &mut stream(0, "test", 0));
            prop_assert_eq!(split.training.len() + split.validation.len(), classes.len());
            for &held in &split.validation {
                prop_assert!(split.training.iter().all(|&kept| groups[kept] != groups[held]));
                prop_assert!(split.training.iter().any(|&kept| classes[kept] == classes[held]));
            }
        }
    }

    #[test]
    fn each_class_gives_its_share() {
        let classes: Vec<u32> = (0..100).map(|example| u32::from(example >= 80)).collect();
        let split = Split::new(&classes, &(0..100).collect::<Vec<_>>(), 0.25, &mut stream(0, "test", 0));
        assert_eq!(split.validation.iter().filter(|&&example| example >= 80).count(), 5);
        assert_eq!(split.validation.len(), 25);
    }
}
