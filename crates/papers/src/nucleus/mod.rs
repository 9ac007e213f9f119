//! Liu, Gong and He: Tables 1-3, the networks' sizes, and Figs. 2-7.

mod backgrounds;
mod published;
mod toys;

use std::path::Path;

use maud::{Html, html};
use nuclet::classic::{NucleusOptions, Rule};
use nuclet::run::Run;
use nuclet::wiring::Method;
use nuclet::{Kind, Options, Progress, Result, Workers};
use nuclet_report::{Axis, Chart, Mark, page, section};
use published::Published;

use crate::digits::{Digits, gallery};
use crate::findings::spread;
use crate::trial::{Bench, Outcome, Score};
use crate::{Findings, Setup, Table};

/// What the energy rule gains on backgrounds fades with training, so the nucleus is also shown after this many epochs.
const EARLY: usize = 2;

/// A network under a rule.
struct Row {
    name: String,
    /// For each test set.
    published: Option<[Published; 3]>,
    outcomes: Vec<Outcome>,
}

/// `backgrounds` is a folder of photographs, or of the original `.amat` test sets.
pub fn reproduce(setup: &Setup, backgrounds: &Path, progress: &dyn Progress) -> Result<Findings> {
    let [training, clean] = Digits::mnist(setup)?;
    let [on_photographs, on_noise] = backgrounds::test_sets(&clean, backgrounds, setup, progress)?;
    let tests = [clean, on_photographs, on_noise];
    let seeds = setup.seeds.unwrap_or(if setup.quick { 1 } else { 3 });
    let rows = rows(&Bench::new(&training, &tests, seeds, setup, progress)?, setup.quick)?;

    let run = Run { seed: 0, workers: &Workers::new(setup.threads), progress };
    let ((wired, wiring), (sampled, samples)) = (toys::wiring(run)?, toys::sampling(run)?);
    let scores: Vec<Table> = tests.iter().enumerate().map(|(set, test)| scores(&rows, set, test)).collect();
    let sizes = sizes(&rows);
    let body = html! {
        (section("Fig. 4: the digits", "Every network is trained on the first kind alone.", gallery([&training, &tests[1], &tests[2]])))
        @for (set, table) in scores.iter().enumerate() {
            @let guide = format!("The curves, for the first seed of the paper's six rows, are its Fig. {}.", set + 5);
            (section(&table.title, &guide, html! { (table.html()) (curves(&rows, set)) }))
        }
        (section(&sizes.title, "", sizes.html()))
        (wiring) (samples)
    };
    let tables = scores.into_iter().chain([sizes, wired, sampled]).collect();
    Ok(Findings { tables, page: page("The nucleus network, reproduced", &setup.describe(&training, seeds), body) })
}

fn rows(bench: &Bench, quick: bool) -> Result<Vec<Row>> {
    let networks = [
        ("DBN", Kind::Dbn, true, None, Some(published::DBN)),
        ("CNN", Kind::Lenet, true, None, Some(published::CNN)),
        ("Nucleus", Kind::Nucleus, true, None, Some(published::NUCLEUS)),
        ("Nucleus stopped early", Kind::Nucleus, true, Some(EARLY), None),
        ("CNN with ReLU", Kind::Lenet, false, None, None),
    ];
    let mut rows = Vec::new();
    for (network, model, classic, epochs, published) in networks {
        for (index, (rule, rule_name)) in [(Rule::Backprop, "BP"), (Rule::Energy, "energy")].into_iter().enumerate() {
            let search_steps = quick.then_some(5);
            let nucleus = NucleusOptions { search: Method::Swarm, search_steps, rule, classic, ..Default::default() };
            let epochs = epochs.or(quick.then_some(3));
            let options = Options { model, epochs, validation: Some(0.0), nucleus, ..Default::default() };
            let name = format!("{network}, {rule_name}");
            let outcomes = bench.run(&name, &options)?;
            rows.push(Row { name, published: published.map(|rules| rules[index]), outcomes });
        }
    }
    Ok(rows)
}

fn scores(rows: &[Row], set: usize, test: &Digits) -> Table {
    let line = |row: &Row| {
        let ours =
            |of: fn(&Score) -> f64, decimals| spread(row.outcomes.iter().map(|run| of(&run.scores[set])), decimals);
        let theirs = |at: usize, decimals: usize| {
            row.published.map_or(String::new(), |sets| format!("{:.decimals$}", sets[set][at]))
        };
        let (accuracy, auc) = (ours(|score| 100.0 * score.accuracy, 2), ours(|score| score.auc, 4));
        vec![
            row.name.clone(),
            accuracy,
            theirs(2, 2),
            auc,
            theirs(0, 4),
            ours(|score| score.average_precision, 4),
            theirs(1, 4),
        ]
    };
    let title = format!("Table {}: {}, {} digits", set + 1, test.name, test.pictures.len());
    Table::new(&title, &["Network, rule", "Accuracy %", "paper", "AUC", "paper", "AP", "paper"], rows.iter().map(line))
}

fn sizes(rows: &[Row]) -> Table {
    let line = |(row, published): (&Row, &str)| {
        vec![row.name.replace(", BP", ""), row.outcomes[0].size.clone(), published.into()]
    };
    Table::new(
        "Sizes",
        &["Network", "Ours, first seed", "paper"],
        rows.iter().step_by(2).zip(published::SIZES).map(line),
    )
}

fn curves(rows: &[Row], set: usize) -> Html {
    let chart = |x: &str, y: &str, curve: fn(&Score) -> &[(f64, f64)]| {
        let frame = Chart::new(Axis::new(x, 0.0, 1.0), Axis::new(y, 0.0, 1.0));
        let with =
            |chart: Chart, row: &Row| chart.with(&row.name, Mark::Line, curve(&row.outcomes[0].scores[set]).to_vec());
        rows.iter().filter(|row| row.published.is_some()).fold(frame, with).render()
    };
    html! { div.pair {
        figure { h3 { "ROC" } (chart("False positive rate", "True positive rate", |score| &score.roc)) }
        figure { h3 { "Precision and recall" } (chart("Recall", "Precision", |score| &score.precision_recall)) }
    } }
}
