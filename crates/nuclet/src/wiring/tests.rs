use super::*;
use crate::random::{Draw, stream};
use crate::{Silent, Workers};

fn with_run<T>(threads: usize, work: impl FnOnce(Run) -> T) -> T {
    work(Run { seed: 0, workers: &Workers::new(Some(threads)), progress: &Silent })
}

fn mask_of(layout: Layout, connections: &[(usize, usize)]) -> Vec<f32> {
    let mut mask = vec![0.0; layout.len()];
    connections.iter().for_each(|(source, target)| mask[source * layout.step() + target] = 1.0);
    mask
}

/// Noisy rows whose first `informative` columns depend on the class.
fn blobs(count: usize, width: usize, informative: usize, classes: usize) -> (Vec<f32>, Vec<u32>) {
    let mut random = stream(1, "blobs", 0);
    let centres: Vec<f32> = (0..classes * informative).map(|_| 2.0 * random.normal()).collect();
    let centre =
        |row: usize, column| if column < informative { centres[row % classes * informative + column] } else { 0.0 };
    let values = (0..count * width).map(|cell| centre(cell / width, cell % width) + random.normal()).collect();
    (values, (0..count).map(|row| (row % classes) as u32).collect())
}

/// Eqs. 1-6 as the paper writes them.
fn plain_objective(layout: Layout, mask: &[f64], relevance: &Relevance, rows: LabelledRows) -> f64 {
    let unit = |input| (0..layout.inputs).map(|other| f64::from(other == input)).collect();
    let mut density: Vec<Vec<f64>> = (0..layout.inputs).map(unit).collect();
    for target in 0..layout.neurons + layout.outputs {
        let sources = 0..layout.inputs + target.min(layout.neurons);
        let sum = |value: &dyn Fn(usize) -> f64| -> f64 {
            sources.clone().map(|source| mask[source * layout.step() + target] * value(source)).sum()
        };
        density.push((0..layout.inputs).map(|input| sum(&|source| density[source][input]) / sum(&|_| 1.0)).collect());
    }
    let density = &density[layout.sources()..];
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let product = |row: usize| {
        let cosine = |(class, density): (usize, &Vec<f64>)| {
            let on = usize::from(rows.labels[row] as usize == class);
            let relevant: Vec<f64> =
                relevance.slots(rows.row(row)).map(|slot| relevance.of(slot as usize)[class][on].into()).collect();
            let cosine = dot(density, &relevant) / (dot(density, density) * dot(&relevant, &relevant)).sqrt();
            if cosine.is_nan() { 1.0 } else { cosine }
        };
        density.iter().enumerate().map(cosine).product::<f64>().powf((10.0 / layout.outputs as f64).min(1.0))
    };
    (0..rows.labels.len()).map(product).sum::<f64>() - density.iter().map(|row| dot(row, row).sqrt()).sum::<f64>()
}

#[test]
fn npmi_of_worked_cases() {
    assert_eq!(relevance::npmi(2, 2, 2, 8), 1.0);
    assert_eq!(relevance::npmi(2, 4, 4, 8), 0.0);
    assert_eq!(relevance::npmi(0, 4, 4, 8), -1.0);
    // log(1/4 / (1/4 * 1/2)) / log 4
    assert_eq!(relevance::npmi(2, 2, 4, 8), 0.5);
}

#[test]
fn density_of_a_worked_case() {
    // Neuron 0 hears inputs 0 and 1; neuron 1 hears neuron 0 and input 2; the output hears neuron 1 and input 0.
    let connections = [(0, 0), (1, 0), (3, 1), (2, 1), (4, 2), (0, 2)];
    let nucleus = Nucleus::new([3, 2, 1], Activation::Relu, |source, target| connections.contains(&(source, target)));
    assert_eq!(densities(&nucleus), [0.625, 0.125, 0.25]);
}

#[test]
fn objective_of_a_worked_case() {
    // Input 0 is the class and input 1 is independent of it, so every relevance vector is (1, 0).
    let rows = LabelledRows { values: &[0., 0., 0., 1., 1., 0., 1., 1.], width: 2, labels: &[0, 0, 1, 1], classes: 2 };
    let layout = Layout { inputs: 2, neurons: 0, outputs: 2 };
    with_run(1, |run| {
        let relevance = Relevance::count(rows, Bins::At(0.5), run);
        assert_eq!(relevance.means, [1.0, 0.0, 1.0, 0.0]);
        let search = Search { lambda: 0.5, ..Search::new(Method::Swarm) };
        let objective = Objective::new(&relevance, rows, layout, &search, run);
        // The densities are (1, 0) and (1/2, 1/2): cosines and norms of 1 and 1/sqrt(2).
        let (value, root) = (objective.of(&mask_of(layout, &[(0, 0), (0, 1), (1, 1)]), run.workers), 0.5_f32.sqrt());
        assert!((value - (4.0 * root - 0.5 * (1.0 + root))).abs() < 1e-5, "{value}");
    });
}

#[test]
fn velocity_of_worked_cases() {
    assert_eq!(swarm::accelerated(0.5, [0.0, 1.0, 1.0], [0.25, 0.5]), 2.0);
    assert_eq!(swarm::accelerated(0.5, [1.0, 1.0, 0.0], [0.25, 0.5]), -0.5);
    assert_eq!(swarm::accelerated(5.5, [0.0, 1.0, 1.0], [0.25, 0.5]), 6.0);
}

#[test]
fn objective_and_gradient_agree_with_the_plain_equations() {
    for (neurons, classes) in [(0, 2), (5, 3), (19, 14)] {
        let (values, labels) = blobs(60, 9, 6, classes);
        let rows = LabelledRows { values: &values, width: 9, labels: &labels, classes };
        let layout = Layout { inputs: 9, neurons, outputs: classes };
        let (mut mask, mut random) = (vec![0.0; layout.len()], stream(0, "mask", 0));
        layout.possible().flatten().for_each(|place| mask[place] = random.uniform(0.2, 1.0));
        with_run(1, |run| {
            let relevance = Relevance::count(rows, Bins::Quartiles, run);
            let objective = Objective::new(&relevance, rows, layout, &Search::new(Method::Gradient), run);
            let mut gradient = vec![0.0; layout.len()];
            let value = objective.with_gradient(&mask, run.workers, &mut gradient);
            let plain = |place: usize, change: f64| {
                let mut mask: Vec<f64> = mask.iter().map(|&wired| wired.into()).collect();
                mask[place] += change;
                plain_objective(layout, &mask, &relevance, rows)
            };
            assert!((f64::from(value) - plain(0, 0.0)).abs() < 1e-3, "{value} against {}", plain(0, 0.0));
            for place in layout.possible().flatten().step_by(3) {
                let numerical = (plain(place, 1e-4) - plain(place, -1e-4)) / 2e-4;
                assert!((f64::from(gradient[place]) - numerical).abs() < 1e-5 + 1e-3 * numerical.abs(), "{place}");
            }
        });
    }
}

#[test]
fn both_searches_favour_relevant_inputs_at_any_number_of_threads() {
    let (values, labels) = blobs(400, 8, 4, 3);
    let rows = LabelledRows { values: &values, width: 8, labels: &labels, classes: 3 };
    for method in [Method::Gradient, Method::Swarm] {
        let settings = Search { neurons: 10, steps: 80, ..Search::new(method) };
        let [one, three] = [1, 3].map(|threads| with_run(threads, |run| search(rows, &settings, run).unwrap()));
        assert_eq!(one.nucleus, three.nucleus);
        assert!(one.objective > one.history[0], "{method:?}");
        for density in densities(&one.nucleus).chunks(8) {
            assert!(
                density[..4].iter().sum::<f32>() > 2.0 * density[4..].iter().sum::<f32>(),
                "{method:?} {density:?}"
            );
        }
    }
}

#[test]
fn hundreds_of_classes_do_not_underflow() {
    let (values, labels) = blobs(1500, 12, 6, 300);
    let rows = LabelledRows { values: &values, width: 12, labels: &labels, classes: 300 };
    let settings = Search { neurons: 8, lambda: 0.0, steps: 20, ..Search::new(Method::Gradient) };
    let searched = with_run(1, |run| search(rows, &settings, run).unwrap());
    assert!(searched.history[0] > 0.0 && searched.objective > 2.0 * searched.history[0], "{:?}", searched.history);
}

#[test]
fn unused_neurons_are_dropped_and_every_output_is_reached() {
    // Neuron 0 hears nothing, neuron 2 feeds nothing, and output 1 hears neuron 0 alone.
    let layout = Layout { inputs: 2, neurons: 3, outputs: 2 };
    let mask = mask_of(layout, &[(2, 1), (2, 4), (0, 1), (3, 3), (1, 2)]);
    let kept = [(0, 0), (2, 1), (0, 2), (1, 2)];
    let expected = Nucleus::new([2, 1, 2], Activation::Relu, |source, target| kept.contains(&(source, target)));
    assert_eq!(prune::pruned(layout, &mask, Activation::Relu), expected);
}
