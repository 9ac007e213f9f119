//! Table models, from the features to the prediction.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::features::Cells;
use super::graph::{Attribute, Graph, MACHINE_LEARNING, Value};
use super::network::{self, Flow};
use super::{higher_order, implicit};
use crate::Result;
use crate::tables::encoding::{Feature, Reading};
use crate::tables::link::{LEAST_BIPOLAR_CHANCE, Link};
use crate::tables::sum::Sum;
use crate::tables::tree::Node;
use crate::tables::{Predictor, TableModel};

/// What a caller needs to turn a table into the input.
pub(super) fn metadata(model: &TableModel) -> [(&'static str, String); 4] {
    let fields = &model.schema.fields;
    let [mut categories, mut parts, mut ranges] = [const { BTreeMap::new() }; 3];
    for field in fields {
        match field.reading {
            Reading::Categories(ref names) => drop(categories.insert(&field.name, json!(names))),
            Reading::Part { column, part, .. } => {
                let (part, origin) = part.words();
                parts.insert(
                    &field.name,
                    json!({"column": fields[column as usize].name, "part": part, "origin": origin}),
                );
            }
            Reading::Numbers | Reading::Skipped => {}
        }
        ranges.extend(field.familiar.as_ref().map(|familiar| (&field.name, json!(familiar.bounds()))));
    }
    let columns: Vec<&String> = fields.iter().map(|field| &field.name).collect();
    let all = [
        ("columns", json!(columns)),
        ("categories", json!(categories)),
        ("parts", json!(parts)),
        ("ranges", json!(ranges)),
    ];
    all.map(|(key, value)| (key, value.to_string()))
}

pub(super) fn predict<'g>(graph: &'g Graph, model: &TableModel, classes: usize) -> Result<Value<'g>> {
    let cells = Cells::new(graph, &model.schema);
    let all_features = || cells.features(&model.features, (0..model.features.len()).collect());
    let scores = match &model.predictor {
        Predictor::Sum(sum) => add_up(cells, model, sum),
        Predictor::Implicit(units) => implicit::outputs(units, all_features())?,
        Predictor::Network(rows, _) => {
            let (features, order) = all_features();
            network::run(&rows.network, Flow::Rows(features, order))?.map("Softmax")
        }
        Predictor::Polynomial(_) => return Err(higher_order()),
    };
    let is_alone = model.link.scores(classes) == Some(1);
    let shares = |chances: &dyn Fn(Value<'g>) -> Value<'g>| {
        let chances = chances(if is_alone { scores * graph.vector([-1.0, 1.0]) } else { scores });
        chances / chances.reduce("ReduceSum", &[1])
    };
    Ok(match &model.link {
        Link::Value { mean, scale } => scores * *scale as f32 + *mean as f32,
        Link::Identity => scores,
        Link::Softmax => scores.map("Softmax"),
        Link::Logistic { flips } => shares(&|scores| {
            // Sigmoid is too coarse far below zero for the ratios between its values.
            let odds = scores.clamp(-60.0, 60.0).map("Neg").map("Exp");
            graph.vector(flips.iter().map(|flip| 1.0 - 2.0 * flip)) / (odds + 1.0) + graph.vector(flips.iter().copied())
        }),
        Link::Bipolar => shares(&|scores| (scores * 0.5 + 0.5).with("Max", LEAST_BIPOLAR_CHANCE)),
    })
}

/// Only the columns and features that count are computed.
fn add_up<'g>(cells: Cells<'g, '_>, model: &TableModel, sum: &Sum) -> Value<'g> {
    let (columns, outputs) = (model.schema.fields.len(), sum.biases.len());
    let branches = sum.trees.iter().flat_map(|tree| &tree.nodes).filter(|node| node.left != 0);
    let asked: BTreeSet<usize> = branches.map(|node| node.input as usize).collect();
    let weight = |feature: usize, output: usize| sum.weights.get(feature * outputs + output).copied().unwrap_or(0.0);
    let weighs = |&feature: &usize| (0..outputs).any(|output| weight(feature, output) != 0.0);
    let mut wanted: Vec<usize> = (0..model.features.len()).filter(weighs).collect();
    if wanted.is_empty() {
        // A constant of no weight, which gives the biases their number of rows.
        wanted.push(model.features.len());
    }
    let (features, order) = cells.features(&[&model.features[..], &[Feature::Product(Vec::new())]].concat(), wanted);
    let graph = features.graph;
    let weights = graph.matrix(order.len(), outputs, |row, output| weight(order[row], output));
    let linear = features.call("Gemm", &[weights, graph.vector(sum.biases.iter().copied())], []);
    if sum.trees.is_empty() {
        return linear;
    }

    // The operator needs an input even if no tree asks for one.
    let mut inputs: Vec<usize> = asked.range(..columns).copied().chain(asked.is_empty().then_some(0)).collect();
    let mut parts = Vec::from_iter((!inputs.is_empty()).then(|| cells.read(&inputs, |_| f32::NAN)));
    if asked.last() >= Some(&columns) {
        let (features, order) =
            cells.features(&model.features, asked.range(columns..).map(|at| at - columns).collect());
        parts.push(features);
        inputs.extend(order.into_iter().map(|feature| columns + feature));
    }
    let operator = format!("{MACHINE_LEARNING}.TreeEnsembleRegressor");
    linear + graph.concat(1, &parts).call(&operator, &[], forest(sum, &inputs.into_iter().zip(0..).collect()))
}

/// The trees as attributes. `places` gives each input's column in the operator's input.
fn forest(sum: &Sum, places: &BTreeMap<usize, usize>) -> Vec<Attribute> {
    type Entry<'a> = (usize, usize, &'a Node);
    let trees = sum.trees.iter().enumerate();
    let nodes: Vec<Entry> =
        trees.flat_map(|(tree, all)| all.nodes.iter().enumerate().map(move |(at, node)| (tree, at, node))).collect();
    let leaves = || nodes.iter().filter(|entry| entry.2.left == 0);
    let of_branches = |name, value: &dyn Fn(&Node) -> usize| {
        Attribute::ints(name, nodes.iter().map(|&(.., node)| if node.left == 0 { 0 } else { value(node) }))
    };
    let mode = |&(.., node): &Entry| match node {
        Node { left: 0, .. } => "LEAF",
        Node { is_equality: true, .. } => "BRANCH_EQ",
        _ => "BRANCH_LEQ",
    };
    vec![
        Attribute::int("n_targets", sum.biases.len() as i64),
        Attribute::ints("nodes_treeids", nodes.iter().map(|entry| entry.0)),
        Attribute::ints("nodes_nodeids", nodes.iter().map(|entry| entry.1)),
        Attribute::floats("nodes_values", nodes.iter().map(|entry| entry.2.value)),
        Attribute::strings("nodes_modes", nodes.iter().map(mode)),
        of_branches("nodes_featureids", &|node| places[&(node.input as usize)]),
        of_branches("nodes_truenodeids", &|node| node.left as usize),
        of_branches("nodes_falsenodeids", &|node| node.left as usize + 1),
        of_branches("nodes_missing_value_tracks_true", &|node| node.missing_goes_left.into()),
        Attribute::ints("target_treeids", leaves().map(|entry| entry.0)),
        Attribute::ints("target_nodeids", leaves().map(|entry| entry.1)),
        Attribute::ints("target_ids", leaves().map(|entry| sum.trees[entry.0].output as usize)),
        Attribute::floats("target_weights", leaves().map(|entry| entry.2.value)),
    ]
}
