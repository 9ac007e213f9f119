//! The toy experiments of Figs. 2 and 3. The paper gives their outline; the distributions' parameters are ours.

use maud::{Html, html};
use nuclet::Result;
use nuclet::classic::{Energy, NucleusExplanation, NucleusWiring, Sampler};
use nuclet::data::LabelledRows;
use nuclet::network::{Activation, Network, Pass, Shape, Stage};
use nuclet::random::{Draw, Random};
use nuclet::run::Run;
use nuclet::train::{Schedule, fit};
use nuclet::wiring::{Method, Search, Searched, search};
use nuclet_report::{Axis, Chart, Mark, section, wiring_graph};

use crate::Table;
use crate::findings::spread;

const ROWS: usize = 600;

/// Two classes, each a Gaussian over `informative` inputs, and one last input that is drawn alike for both.
struct Toy {
    values: Vec<f32>,
    labels: Vec<u32>,
    searched: Searched,
}

impl Toy {
    fn new(informative: usize, last: fn(&mut Random) -> f32, run: Run) -> Result<Self> {
        let (mut values, mut random) = (Vec::new(), run.stream("toy", informative as u64));
        let labels: Vec<u32> = (0..ROWS as u32).map(|row| row % 2).collect();
        for &label in &labels {
            let (centre, deviation) = if label == 0 { (0.3, 0.06) } else { (0.7, 0.08) };
            values.extend((0..informative).map(|_| centre + deviation * random.normal()));
            values.push(last(&mut random));
        }
        let rows = LabelledRows { values: &values, width: informative + 1, labels: &labels, classes: 2 };
        let settings = Search { neurons: 10, activation: Activation::Logistic, ..Search::new(Method::Swarm) };
        Ok(Self { searched: search(rows, &settings, run)?, values, labels })
    }
}

/// Fig. 2: three Gaussian inputs and a uniform one.
pub fn wiring(run: Run) -> Result<(Table, Html)> {
    let Searched { nucleus, objective, relevance, .. } = Toy::new(3, |random| random.uniform(0.0, 1.0), run)?.searched;
    let wiring = NucleusWiring::of(&nucleus, objective, &relevance);
    let names = ["Gaussian 1", "Gaussian 2", "Gaussian 3", "uniform"].map(String::from);
    let line = |(input, name): (usize, &String)| {
        let connections = wiring.sources.iter().filter(|sources| sources.contains(&input)).count();
        let both = |maps: &[Vec<f32>]| format!("{:.3}, {:.3}", maps[0][input], maps[1][input]);
        vec![name.clone(), connections.to_string(), both(&wiring.relevance), both(&wiring.density)]
    };
    let title = format!("Fig. 2: a toy's wiring, which uses {} of 10 neurons", wiring.neurons);
    let headings = ["Input", "Connections", "Relevance to each class", "Density to each class"];
    let table = Table::new(&title, &headings, names.iter().enumerate().map(line));
    let explanation = NucleusExplanation { frame: None, input_names: names.into(), nuclei: vec![wiring] };
    let figure = html! { (wiring_graph(&explanation, 0, &["class 1".into(), "class 2".into()])) (table.html()) };
    Ok((table, section(&title, "The paper expects the uniform input to get the fewest connections.", figure)))
}

/// Fig. 3: two Gaussian inputs and a constant one, with the network's samples at three stages of learning.
pub fn sampling(run: Run) -> Result<(Table, Html)> {
    let Toy { values, labels, searched } = Toy::new(2, |_| 0.5, run)?;
    let mut network =
        Network::new(Shape::flat(3), vec![Stage::Nucleus(searched.nucleus)], &mut run.stream("weights", 0))?;
    let sampler = Sampler { range: [0.0, 1.0], moves: 30, step: 0.2 };
    let lesson = Energy { examples: LabelledRows { values: &values, width: 3, labels: &labels, classes: 2 }, sampler };
    let targets: Vec<f32> = labels.iter().flat_map(|&label| [label == 0, label == 1].map(f32::from)).collect();

    let (mut lines, mut charts) = (vec![summary("observed", &values)], Vec::new());
    for (stage, epochs) in [("sampled at the start", 0), ("sampled while learning", 20), ("sampled at the end", 100)] {
        if epochs > 0 {
            // Without decay the units saturate, and Eq. 11 has no slope to move a sample along.
            let schedule = Schedule { weight_decay: 0.1, ..Schedule::adam(epochs * ROWS, 0.05) };
            fit(&mut network, &lesson, &(0..ROWS).collect::<Vec<_>>(), &schedule, stage, run)?;
        }
        let samples = sampler.sample(&network, &targets, &mut run.stream("samples", 0), &mut Pass::default());
        lines.push(summary(stage, &samples));
        charts.push((stage, [scatter(&values, &samples, 1, "Gaussian 2"), scatter(&values, &samples, 2, "constant")]));
    }
    let headings = ["Points", "Class 1, Gaussian 1", "Class 2, Gaussian 1", "Constant input"];
    let table = Table::new("Fig. 3: a toy's observed and sampled points", &headings, lines);
    let figure = html! {
        div.grid { @for (stage, pair) in &charts { figure { h3 { (stage) } (pair[0]) (pair[1]) } } }
        (table.html())
    };
    let guide =
        "The paper expects samples to follow the data in the Gaussian inputs, and to stay uniform in the constant one.";
    Ok((table.clone(), section(&table.title, guide, figure)))
}

/// Points alternate between the classes.
fn summary(name: &str, points: &[f32]) -> Vec<String> {
    let column = |first: usize, step: usize| spread(points[first..].iter().step_by(step).map(|&value| value.into()), 2);
    vec![name.into(), column(0, 6), column(3, 6), column(2, 3)]
}

fn scatter(observed: &[f32], sampled: &[f32], input: usize, name: &str) -> Html {
    let points = |values: &[f32]| -> Vec<_> {
        values.chunks(3).take(300).map(|point| (point[0].into(), point[input].into())).collect()
    };
    let chart = Chart::new(Axis::new("Gaussian 1", 0.0, 1.0), Axis::new(name, 0.0, 1.0));
    chart.with("observed", Mark::Dots, points(observed)).with("sampled", Mark::Dots, points(sampled)).render()
}
