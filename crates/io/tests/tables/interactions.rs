//! No interaction where the outcome is additive, and the textbook ones where it is not.

use nuclet::random::Random;
use nuclet::tables::ExplainedTerm;

use super::*;

/// Draws one row's inputs and its outcome.
type Draft = fn(&mut Random) -> (Vec<f32>, f32);

/// Whole outcomes are classes.
fn drawn(draft: Draft, rows: usize, seed: u64) -> (Vec<Vec<f32>>, Target) {
    let random = &mut stream(seed, "interactions", 0);
    let (inputs, outcomes): (Vec<_>, Vec<f32>) = (0..rows).map(|_| draft(random)).unzip();
    let are_whole = outcomes.iter().all(|outcome| outcome.fract() == 0.0);
    (inputs, if are_whole { classes(outcomes) } else { Target::Values(outcomes.into_iter().map(f64::from).collect()) })
}

fn explained(draft: Draft, rows: usize, seed: u64) -> TermsExplanation {
    let (inputs, target) = drawn(draft, rows, seed);
    terms(&train(&array(&inputs), &target, &options(Kind::Terms)).unwrap())
}

fn interactions(explanation: &TermsExplanation) -> Vec<String> {
    explanation.terms.iter().filter(|term| term.is_interaction()).map(|term| term.columns.join(" ")).collect()
}

fn coin(random: &mut Random, odds: f32) -> f32 {
    f32::from(random.chance(1.0 / (1.0 + (-odds).exp())))
}

fn flags(random: &mut Random, count: usize, chance: f32) -> Vec<f32> {
    (0..count).map(|_| f32::from(random.chance(chance))).collect()
}

fn doses(random: &mut Random, count: usize, frequency: f32) -> Vec<f32> {
    (0..count).map(|_| flags(random, 2, frequency).iter().sum()).collect()
}

/// Five normal values with a correlation of 0.7.
fn related(random: &mut Random) -> Vec<f32> {
    let shared = random.normal();
    (0..5).map(|_| 0.55 * random.normal() + 0.84 * shared).collect()
}

fn with(inputs: Vec<f32>, outcome: impl FnOnce(&[f32]) -> f32) -> (Vec<f32>, f32) {
    let outcome = outcome(&inputs);
    (inputs, outcome)
}

#[test]
fn additive_tables_have_no_interaction() {
    let cases: [(&str, usize, Draft); 15] = [
        ("a derived column", 2000, |random| {
            let [a, b] = [(); 2].map(|()| 3.0 + random.normal());
            with(vec![a, b, a * b], |x| x[2].abs().ln_1p() + 0.2 * random.normal())
        }),
        ("rare flags", 2000, |random| with(flags(random, 5, 0.05), |x| x[0] + x[1] + random.normal())),
        ("rare flags, classes", 2000, |random| {
            with(flags(random, 5, 0.05), |x| coin(random, 2.0 * (x[0] + x[1]) - 1.0))
        }),
        ("sum", 2000, |random| with(related(random), |x| x[0] + x[1] + x[2] + 0.5 * random.normal())),
        ("sum, classes", 2000, |random| with(related(random), |x| coin(random, 2.0 * (x[0] + x[1] - x[2])))),
        ("curves", 2000, |random| with(related(random), |x| x[0] * x[0] + x[1].exp() + 0.5 * random.normal())),
        ("a step", 8000, |random| {
            with(related(random), |x| f32::from(x[0] > 0.37) + x[1].abs() + 0.05 * random.normal())
        }),
        ("uneven noise", 2000, |random| with(related(random), |x| x[0] + random.normal() * (0.7 * x[1]).exp())),
        ("doses, a rare class", 3000, |random| {
            with(doses(random, 20, 0.15), |x| coin(random, x[0] + x[1] + x[2] - 5.0))
        }),
        ("no noise", 1000, |random| with(doses(random, 4, 0.4), |x| 1000.0 + 0.1 * x[0] + 0.7 * x[1])),
        ("few rows", 40, |random| with(related(random), |x| x[0] + x[1].exp() + 0.1 * random.normal())),
        ("skewed inputs", 2000, |random| {
            with(related(random).into_iter().map(|x| (1.5 * x).exp()).collect(), |x| {
                x[0].ln() + x[1].sqrt() + 0.3 * random.normal()
            })
        }),
        ("rare levels", 2000, |random| {
            with(related(random).into_iter().map(|x| x.exp().floor().min(7.0)).collect(), |x| {
                coin(random, x[0].sin() + x[1] - 2.0)
            })
        }),
        ("missing cells", 4000, |random| {
            let (inputs, outcome) = with(related(random), |x| x[0] + x[1] + 0.2 * random.normal());
            (
                inputs
                    .into_iter()
                    .zip([0.15, 0.008].repeat(3))
                    .map(|(x, share)| if random.chance(share) { f32::NAN } else { x })
                    .collect(),
                outcome,
            )
        }),
        ("three classes", 4000, |random| {
            with(related(random), |x| {
                let scores = [2.0 * x[0], -2.0 * x[1], 1.0 - x[2] * x[2]]
                    .map(|score| score - (-random.uniform(1e-7, 1.0).ln()).ln());
                nuclet_kernels::math::argmax(&scores) as f32
            })
        }),
    ];
    let runs = cases.iter().flat_map(|case| (0..6).map(move |seed| (case, seed)));
    let mut false_runs = Vec::new();
    for (&(name, rows, draft), seed) in runs {
        let found = explained(draft, rows, seed);
        assert!(!found.terms.is_empty() || rows < 100, "{name} has main effects");
        false_runs.extend(interactions(&found).first().map(|term| format!("{name}, seed {seed}: {term}")));
    }
    assert!(false_runs.len() <= 1, "{false_runs:?}");
}

#[test]
fn auto_and_implicit_list_what_passes_the_same_test() {
    let additive: Draft = |random| with(flags(random, 5, 0.1), |x| 2.0 * (x[0] + x[1]) + random.normal());
    let and: Draft = |random| with(flags(random, 4, 0.5), |x| f32::from(random.chance(0.25 + 0.4 * x[0] * x[1])));
    for kind in [Kind::Auto, Kind::Implicit] {
        for (draft, wanted) in [(additive, &[][..]), (and, &["x0 x1"])] {
            let (inputs, target) = drawn(draft, 3000, 0);
            assert_eq!(
                interactions(&terms(&train(&array(&inputs), &target, &options(kind)).unwrap())),
                wanted,
                "{kind}"
            );
        }
    }
}

#[test]
fn textbook_interactions_are_found_and_their_intervals_hold_their_weights() {
    let cases: [(&[&str], f64, Draft); 5] = [
        (&["x0 = 1", "x1 = 1"], 1.718 / 4.0, |random| {
            with(flags(random, 4, 0.5), |x| f32::from(random.chance(0.25 + 0.4 * x[0] * x[1])))
        }),
        (&["x0 = 1", "x1 = 1", "x2 = 1"], 3.296 / 8.0, |random| {
            with(flags(random, 4, 0.5), |x| f32::from(random.chance(0.25 + 0.65 * x[0] * x[1] * x[2])))
        }),
        (&["x0", "x1"], 0.02, |random| {
            with((0..5).map(|_| 3.0 * random.normal() + 50.0).collect(), |x| {
                x[2] + 0.02 * x[0] * x[1] + 0.5 * random.normal()
            })
        }),
        (&["x0", "x1"], 0.6, |random| with(doses(random, 30, 0.3), |x| 0.6 * x[0] * x[1] + random.normal())),
        (&["x0 = 1", "x1"], 0.5, |random| {
            with([flags(random, 1, 0.3), related(random)].concat(), |x| coin(random, x[1] * (0.3 + x[0])))
        }),
    ];
    let mut held = 0;
    for ((conditions, weight, draft), seed) in cases.iter().flat_map(|case| (0..20).map(move |seed| (case, seed))) {
        let found = explained(*draft, 3000, seed);
        let term = found.terms.iter().find(|term| term.conditions == *conditions).unwrap_or_else(|| panic!("{found}"));
        let [low, high] = term.interval.unwrap();
        assert!(term.follows_from.is_empty() && high - low < *weight, "{found}");
        held += usize::from((low..high).contains(weight));
    }
    assert!(held >= 88, "{held} of 100");
}

#[test]
fn a_smooth_effect_is_listed_once_with_its_curve_and_a_step_with_its_threshold() {
    let draft: Draft = |random| {
        with((0..4).map(|_| random.within(2.0)).collect(), |x| {
            x[0] * x[0] + 3.0 * x[1] + f32::from(x[2] > 0.7) + 0.1 * random.normal()
        })
    };
    let found = explained(draft, 3000, 0);
    let [curve, line, step] =
        ["x0", "x1", "x2"].map(|name| found.terms.iter().find(|term| term.columns == [name]).unwrap());
    assert!(found.terms.len() == 3 && curve.is_curved && !line.is_curved, "{found}");
    assert!(curve.curve.len() > 20 && curve.curve.iter().all(|[value, effect]| (value * value - effect).abs() < 0.06));
    assert!((line.weight - 3.0).abs() < 0.01 && (step.weight - 0.5).abs() < 0.01, "{found}");
    assert!((step.conditions[0].strip_prefix("x2 > ").unwrap().parse::<f32>().unwrap() - 0.7).abs() < 0.005);
}

#[test]
fn clear_effects_need_few_rows() {
    let draft: Draft = |random| {
        with([flags(random, 2, 0.5), vec![random.normal()]].concat(), |x| x[0] * x[1] + x[2] + 0.02 * random.normal())
    };
    for seed in 0..5 {
        let found = explained(draft, 40, seed);
        assert!(interactions(&found) == ["x0 x1"] && found.terms.iter().any(|term| term.columns == ["x2"]), "{found}");
    }
}

#[test]
fn a_product_of_planted_terms_comes_last_and_is_marked() {
    let draft: Draft = |random| {
        let signs = flags(random, 12, 0.5).into_iter().map(|flag| 2.0 * flag - 1.0).collect();
        with(signs, |x| f32::from((x[0] + x[1] * x[2] + x[3] * x[4] * x[5] > 0.0) != random.chance(0.1)))
    };
    let found = explained(draft, 3000, 0);
    let (product, parts) = found.terms.split_last().unwrap();
    assert_eq!(product.columns.join(" "), "x0 x1 x2 x3 x4 x5");
    assert_eq!(product.follows_from, parts.iter().map(|part| part.columns.clone()).collect::<Vec<_>>());
    assert!(parts.len() == 3 && parts.iter().all(|part: &ExplainedTerm| part.follows_from.is_empty()));
}

#[test]
fn a_column_that_is_ticked_or_left_empty_can_interact() {
    let draft: Draft = |random| {
        let (inputs, outcome) = with(flags(random, 3, 0.5), |x| 2.0 * x[0] * x[1] + random.normal());
        (inputs.into_iter().map(|flag| if flag > 0.0 { flag } else { f32::NAN }).collect(), outcome)
    };
    assert_eq!(interactions(&explained(draft, 500, 0)), ["x0 x1"]);
}

#[test]
fn copies_and_repeated_measurements_are_no_further_evidence() {
    for seed in 0..6 {
        let (subjects, own, noise) = (normal(200, 5, seed), normal(200, 1, 50 + seed), normal(1200, 1, 100 + seed));
        let rows: Vec<Vec<f32>> = (0..1200).map(|row| subjects[row / 6].clone()).collect();
        let measured = (0..1200).map(|row| f64::from(own[row / 6][0] + 0.3 * noise[row][0]));
        for (target, note) in [
            (classes((0..1200).map(|row| own[row / 6][0] > 0.0)), "1000 rows are copies"),
            (Target::Values(measured.collect()), "repeated measurements"),
        ] {
            let model = train(&array(&rows), &target, &options(Kind::Terms)).unwrap();
            assert!(named(&model).is_empty() && model.summary().notes.concat().contains(note), "{:?}", model.summary());
        }
    }
    // Few columns repeat by chance, and then every row counts, even without noise.
    let found = explained(|random| with(flags(random, 3, 0.5), |x| x[0] * x[1] + 0.5), 400, 0);
    assert_eq!((found.search.as_ref().unwrap().rows, interactions(&found)), (400, vec!["x0 x1".to_owned()]));
}

/// Doses whose frequencies differ by family, as the outcome does, and the `family` column's cell for each number.
fn families(size: usize, interaction: f32, seed: u64, cell: fn(usize) -> String) -> (Table, [Target; 2]) {
    let (random, leans) = (&mut stream(seed, "families", 0), normal(3000, 1, seed));
    let rows: Vec<Vec<f32>> =
        (0..3000).map(|row| doses(random, 8, 1.0 / (1.0 + (1.0 - leans[row / size][0]).exp()))).collect();
    let sum = |row: usize| {
        leans[row / size][0].powi(2) - 1.5 + rows[row][2] + interaction * (rows[row][0] - 1.0) * (rows[row][1] - 1.0)
    };
    let targets = [
        classes((0..3000).map(|row| coin(random, sum(row)))),
        Target::Values((0..3000).map(|row| f64::from(sum(row) + random.normal())).collect()),
    ];
    let family = Column::from_texts((0..3000).map(|row| cell(row / size)));
    (array(&rows).with_columns(vec![("family".into(), family)]).unwrap(), targets)
}

fn adjusted_for(covariates: &[&str]) -> Options {
    let mut options = options(Kind::Terms);
    options.table.covariates = covariates.iter().map(|&name| name.into()).collect();
    options
}

#[test]
fn a_covariate_may_have_a_level_for_every_few_rows_as_text_or_as_numbers() {
    let spellings: [fn(usize) -> String; 2] = [|family| format!("f{family}"), |family| family.to_string()];
    for (cell, seed) in spellings.into_iter().cycle().zip(0..4) {
        for (interaction, wanted) in [(0.0, &[][..]), (1.0, &["x0 x1"])] {
            let (table, targets) = families(5, interaction, seed, cell);
            for target in &targets {
                assert_eq!(interactions(&terms(&train(&table, target, &adjusted_for(&["family"])).unwrap())), wanted);
            }
        }
    }
    let (table, [_, values]) = families(5, 0.0, 0, spellings[0]);
    let unadjusted = table.retain(|column| column < 8).unwrap();
    assert!(!interactions(&terms(&train(&unadjusted, &values, &options(Kind::Terms)).unwrap())).is_empty());
}

#[test]
fn twenty_covariates_fake_nothing_and_too_many_are_refused_with_the_reason() {
    let names: Vec<String> = (10..30).map(|column| format!("x{column}")).collect();
    let options = adjusted_for(&names.iter().map(String::as_str).collect::<Vec<_>>());
    let draft: Draft =
        |random| ([doses(random, 10, 0.25), (0..20).map(|_| random.normal()).collect()].concat(), coin(random, 0.0));
    let has_terms = |&seed: &u64| {
        let (inputs, target) = drawn(draft, 500, seed);
        !named(&train(&array(&inputs), &target, &options).unwrap()).is_empty()
    };
    assert!((0..60).filter(has_terms).count() <= 2);
    let (inputs, target) = drawn(draft, 24, 0);
    assert_refused(train(&array(&inputs), &target, &options), "leave nothing of the target to explain");
    let (table, [target, _]) = families(1, 0.0, 0, |family| format!("f{family}"));
    assert_refused(train(&table, &target, &adjusted_for(&["family"])), "3000 levels in 3000 rows");
}
