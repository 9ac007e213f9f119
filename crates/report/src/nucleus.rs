//! The wiring and maps of a nucleus.

use maud::{Html, html};
use nuclet::classic::{NucleusExplanation, NucleusWiring};
use nuclet::network::Shape;

use crate::{figures, heat_map, section, table};

const WIDTH: f32 = 900.0;
const HEIGHT: f32 = 380.0;
/// More lines than this hide each other, and more names than this do not fit.
const MOST_LINES: usize = 900;
const MOST_NAMES: usize = 26;
const MOST_MAPS: usize = 60;
/// The longest side of the picture of the whole wiring.
const MOST_CELLS: usize = 1200;

/// For each nucleus, its wiring; and for the first, each class's relevance and density.
pub(crate) fn sections(explanation: &NucleusExplanation, labels: &[String]) -> Html {
    html! {
        @for (level, wiring) in explanation.nuclei.iter().enumerate() {
            @let title = if explanation.nuclei.len() > 1 { format!("Wiring of nucleus {}", level + 1) } else { "Wiring".into() };
            @let kinds = wiring.connections_by_kind().map(|(kind, count)| vec![kind.into(), count.to_string()]);
            (figures(&[
                ("Neurons", wiring.neurons.to_string()),
                ("Connections", wiring.connections.to_string()),
                ("Longest path", wiring.depth.to_string()),
                ("Objective J", format!("{:.1}", wiring.objective)),
            ]))
            (section(&title, "Signals flow to the right. Lines from the inputs are red, and a bolder input has more.", html! {
                (wiring_graph(explanation, level, labels))
                h3 { "Every connection" }
                figure { (matrix(wiring)) figcaption { "Across: the inputs, then the neurons. Down: the neurons, then the outputs." } }
                (table(&["From and to", "Connections"], kinds))
            }))
        }
        @if let Some(wiring) = explanation.nuclei.first() {
            (section(
                "Relevance and density",
                "Relevance is what an input tells of a class, and density how much of it the wiring carries there. The search makes them alike.",
                match explanation.frame {
                    Some(frame) => picture_maps(wiring, frame, labels),
                    None => column_maps(wiring, &explanation.input_names, labels),
                },
            ))
        }
    }
}

/// One nucleus as a graph. A large one is drawn with an even sample of its connections.
pub fn wiring_graph(explanation: &NucleusExplanation, level: usize, labels: &[String]) -> Html {
    let wiring = &explanation.nuclei[level];
    let (frame, names) = if level == 0 { (explanation.frame, &explanation.input_names[..]) } else { (None, &[][..]) };
    let (inputs, neurons, outputs) =
        (input_places(wiring.inputs, frame), neuron_places(wiring.neurons), column(WIDTH - 130.0, wiring.outputs));
    let mut feeds = vec![0; wiring.inputs + wiring.neurons];
    wiring.sources.iter().flatten().for_each(|&source| feeds[source] += 1);
    let most_feeds = feeds[..wiring.inputs].iter().copied().max().unwrap_or(0).max(1) as f32;

    let every = wiring.connections.div_ceil(MOST_LINES).max(1);
    let lines = |from_inputs: bool| -> String {
        let all = neurons
            .iter()
            .chain(&outputs)
            .zip(&wiring.sources)
            .flat_map(|(to, sources)| sources.iter().map(move |&source| (source, to)));
        let line = |(source, [x, y]): (usize, &[f32; 2])| {
            let [left, top] = if from_inputs { inputs[source] } else { neurons[source - wiring.inputs] };
            format!("M{left:.0} {top:.0}L{x:.0} {y:.0}")
        };
        all.step_by(every).filter(|&(source, _)| (source < wiring.inputs) == from_inputs).map(line).collect()
    };
    let opacity = (6.0 / (wiring.connections as f32).sqrt()).clamp(0.12, 0.8);
    let radius = |count: usize| (50.0 / (count as f32).sqrt()).clamp(1.0, 7.0);
    let named = |places: &[[f32; 2]], names: &[String], shift: f32, anchor: &str| {
        html! {
            @if places.len() <= MOST_NAMES { @for ([x, y], name) in places.iter().zip(names) {
                text x=(x + shift) y=(y + 4.0) text-anchor=(anchor) { (name.chars().take(18).collect::<String>()) }
            } }
        }
    };
    html! { figure {
        svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label="the wiring" style="fill: var(--ink); font-size: 12px" {
            @for (from_inputs, colour) in [(true, "--bad"), (false, "--accent")] {
                path d=(lines(from_inputs)) style={ "fill: none; stroke: var(" (colour) ")" } stroke-opacity=(opacity) stroke-width="0.8" {}
            }
            @for ([x, y], &count) in inputs.iter().zip(&feeds).step_by(wiring.inputs.div_ceil(4096)) {
                circle cx=(x) cy=(y) r=(radius(wiring.inputs / 2 + 1)) fill-opacity=(format!("{:.2}", 0.1 + 0.9 * count as f32 / most_feeds)) {}
            }
            @for [x, y] in &neurons { circle cx=(x) cy=(y) r=(radius(wiring.neurons)) style="fill: var(--accent); stroke: var(--card)" {} }
            @for [x, y] in &outputs { circle cx=(x) cy=(y) r=(radius(wiring.outputs)) style="fill: var(--good)" {} }
            (named(&inputs, names, -12.0, "end")) (named(&outputs, labels, 12.0, "start"))
        }
        @if every > 1 { figcaption { "One connection in " (every) " is drawn." } }
    } }
}

fn column(x: f32, count: usize) -> Vec<[f32; 2]> {
    (0..count).map(|index| [x, (HEIGHT * (index as f32 + 0.5) / count as f32).round()]).collect()
}

/// Pixels keep their places in the picture.
fn input_places(inputs: usize, frame: Option<Shape>) -> Vec<[f32; 2]> {
    let Some(Shape { width, height, channels }) = frame else { return column(140.0, inputs) };
    let step = (200.0 / width as f32).min(HEIGHT / height as f32);
    let place = |pixel: usize| [(pixel % width) as f32 + 1.0, (pixel / width) as f32 - (height - 1) as f32 / 2.0];
    (0..inputs).map(|input| place(input / channels)).map(|[x, y]| [x * step, HEIGHT / 2.0 + y * step]).collect()
}

/// Evenly over a disc, and in order from the left, so that no connection runs backwards.
fn neuron_places(neurons: usize) -> Vec<[f32; 2]> {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let place = |index: usize| {
        let radius = 0.46 * HEIGHT * ((index as f32 + 0.5) / neurons as f32).sqrt();
        let (sine, cosine) = (GOLDEN_ANGLE * index as f32).sin_cos();
        [0.52 * WIDTH + radius * cosine, HEIGHT / 2.0 + radius * sine].map(f32::round)
    };
    let mut places: Vec<[f32; 2]> = (0..neurons).map(place).collect();
    places.sort_by(|a, b| a[0].total_cmp(&b[0]));
    places
}

fn matrix(wiring: &NucleusWiring) -> Html {
    let (sources, targets) = (wiring.inputs + wiring.neurons, wiring.sources.len());
    let (width, height) = (sources.min(MOST_CELLS), targets.min(MOST_CELLS));
    let mut cells = vec![0.0; width * height];
    for (target, heard) in wiring.sources.iter().enumerate() {
        heard.iter().for_each(|source| cells[target * height / targets * width + source * width / sources] += 1.0);
    }
    html! { div style={ "max-width: " (320 * width / height) "px" } { (heat_map(width, &cells, "every connection")) } }
}

fn picture_maps(wiring: &NucleusWiring, frame: Shape, labels: &[String]) -> Html {
    let map = |values: &[f32], name| {
        let pixels: Vec<f32> = values.chunks(frame.channels).map(|pixel| pixel.iter().sum()).collect();
        html! { figure style="flex: 1" { (heat_map(frame.width, &pixels, name)) small { (name) } } }
    };
    html! {
        div.gallery style="grid-template-columns: repeat(auto-fill, minmax(190px, 1fr))" {
            @for ((label, relevance), density) in labels.iter().zip(&wiring.relevance).zip(&wiring.density).take(MOST_MAPS) {
                figure { figcaption { b { (label) } } div style="display: flex; gap: 4px" { (map(relevance, "relevance")) (map(density, "density")) } }
            }
        }
        @if labels.len() > MOST_MAPS { small { "The first " (MOST_MAPS) " classes are shown; --json has them all." } }
    }
}

/// The densest inputs, against the first few classes.
fn column_maps(wiring: &NucleusWiring, names: &[String], labels: &[String]) -> Html {
    let classes = || labels.iter().zip(&wiring.relevance).zip(&wiring.density).take(MOST_NAMES);
    let titles: Vec<String> =
        classes().flat_map(|((label, _), _)| [format!("{label}: relevance"), "density".into()]).collect();
    let row = |(input, _): (usize, f32)| {
        let values = classes().flat_map(|((_, relevance), density)| [relevance[input], density[input]]);
        let name = names.get(input).cloned().unwrap_or_else(|| input.to_string());
        [name].into_iter().chain(values.map(|value| format!("{value:.3}"))).collect()
    };
    let headings: Vec<&str> = ["Input"].into_iter().chain(titles.iter().map(String::as_str)).collect();
    table(&headings, wiring.densest_inputs().into_iter().take(MOST_MAPS).map(row))
}
