//! Genotypes: relatives, populations and linkage fake no interaction.

use nuclet::data::table::Variant;
use nuclet::random::Random;

use super::*;

const VARIANTS: usize = 800;

/// Doses of `families` inbred families of twenty, in no order, and each person's family.
fn cohort(families: usize, random: &mut Random) -> (Vec<Vec<f32>>, Vec<usize>) {
    let frequencies: Vec<Vec<f32>> =
        (0..families).map(|_| (0..VARIANTS).map(|_| [0.05, 0.5, 0.95][random.below(3)]).collect()).collect();
    let person = |_| {
        let family = random.below(families);
        (
            frequencies[family]
                .iter()
                .map(|&chance| f32::from(random.chance(chance)) + f32::from(random.chance(chance)))
                .collect(),
            family,
        )
    };
    (0..20 * families).map(person).unzip()
}

/// Each variant's genotypes are spelled, and `place` gives its chromosome and position.
fn genotypes(doses: &[Vec<f32>], place: impl Fn(usize) -> (usize, u64)) -> Table {
    let column =
        |variant: usize| Column::from_codes(&["A/A", "A/G", "G/G"], doses.iter().map(|person| person[variant] as i64));
    let variant = |(chromosome, position): (usize, u64)| Variant {
        chromosome: Some(chromosome.to_string()),
        position: Some(position),
        ..Variant::default()
    };
    let names = || (0..doses[0].len()).map(|index| (format!("rs{index}"), index));
    let table = Table::new(names().map(|(name, index)| (name, column(index)))).unwrap();
    table.with_variants(names().map(|(name, index)| (name, variant(place(index)))))
}

#[test]
fn families_fake_no_pair_and_hide_no_real_one() {
    // The larger cohort is cut into blocks.
    for (families, seed) in [(40, 0), (40, 1), (40, 2), (220, 3)] {
        let random = &mut stream(seed, "cohort", 0);
        let ((doses, members), effects) = (cohort(families, random), normal(VARIANTS, 1, seed));
        let shared = normal(families, 1, 100 + seed);
        let table = genotypes(&doses, |variant| (variant, 1));
        for (interaction, wanted) in [(0.0, &[][..]), (1.0, &[["rs3 copies of G", "rs9 copies of G"]])] {
            let value = |(person, &family): (&Vec<f32>, &usize)| {
                let polygenic: f32 = person.iter().zip(&effects).map(|(dose, effect)| 0.05 * dose * effect[0]).sum();
                f64::from(polygenic + 0.5 * shared[family][0] + interaction * person[3] * person[9] + random.normal())
            };
            let found = terms(
                &train(&table, &Target::Values(doses.iter().zip(&members).map(value).collect()), &options(Kind::Terms))
                    .unwrap(),
            );
            let pairs: Vec<_> =
                found.terms.iter().filter(|term| term.is_interaction()).map(|term| term.conditions.clone()).collect();
            assert_eq!(pairs, wanted, "{found}");
            assert!(found.search.unwrap().heritability.unwrap() > 0.2 && found.best_pairs.len() == 20);
        }
    }
}

#[test]
fn neighbours_that_tag_an_unseen_cause_are_listed_as_linked() {
    // The cause arose on the haplotype that carries G at both of the first two variants.
    let random = &mut stream(0, "haplotypes", 0);
    let mut person = |_| {
        let [first, second] = [(); 2].map(|()| [(); 4].map(|()| f32::from(random.chance(0.5))));
        let cause = first[0] * first[1] + second[0] * second[1];
        (first.iter().zip(second).map(|(a, b)| a + b).collect::<Vec<f32>>(), f64::from(cause + 0.5 * random.normal()))
    };
    let (doses, values): (Vec<_>, Vec<_>) = (0..2000).map(&mut person).unzip();
    for (distance, is_linked) in [(9_000_000, true), (11_000_000, false)] {
        let table = genotypes(&doses, |variant| (1, 1 + distance * variant as u64));
        let found = terms(&train(&table, &Target::Values(values.clone()), &options(Kind::Terms)).unwrap());
        assert_eq!(found.terms.iter().any(|term| term.is_interaction()), !is_linked);
        assert_eq!(
            found.linked.iter().map(|term| &term.positions[..]).collect::<Vec<_>>(),
            [[Some(1), Some(9_000_001)]][..usize::from(is_linked)]
        );
    }
}
