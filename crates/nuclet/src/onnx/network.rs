//! A network's stages as operators. ONNX wants channels first and the engine has them last, so weights are permuted.

use super::graph::{Attribute, Value};
use super::{polar, refusal};
use crate::Result;
use crate::network::{Activation, Local, Network, Nucleus, Pool, SOFTENING, Shape, Stage};

/// A stage's input.
pub(super) enum Flow<'g> {
    /// Example, channel, row, column.
    Planes(Value<'g>),
    /// A row for each example, and for each of its columns the engine's index of that value.
    Rows(Value<'g>, Vec<usize>),
}

impl<'g> Flow<'g> {
    fn rows(self, shape: Shape) -> (Value<'g>, Vec<usize>) {
        let index = |column| column % shape.pixels() * shape.channels + column / shape.pixels();
        match self {
            Self::Planes(planes) => (planes.map("Flatten"), (0..shape.size()).map(index).collect()),
            Self::Rows(rows, order) => (rows, order),
        }
    }

    fn value(self) -> Value<'g> {
        let (Self::Planes(value) | Self::Rows(value, _)) = self;
        value
    }
}

/// The outputs: rows in the engine's order after a nucleus, and planes after a local stage.
pub(super) fn run<'g>(network: &Network, mut flow: Flow<'g>) -> Result<Value<'g>> {
    let mut layers = network.layers().iter().peekable();
    while let Some(layer) = layers.next() {
        let parameters = &network.parameters()[layer.parameters.clone()];
        flow = match (&layer.stage, flow) {
            (Stage::Local(local), Flow::Planes(planes)) => {
                let convolve = |filters| convolve(planes, *local, layer.input.channels, parameters, filters);
                // A convolution for each factor spares a copy, and lets a runtime keep its own layout for the product.
                Flow::Planes(if layers.next_if(|next| next.stage == Stage::Product).is_some() {
                    let product = convolve(0..local.filters / 2) * convolve(local.filters / 2..local.filters);
                    product / (product.map("Abs") + SOFTENING).map("Sqrt")
                } else {
                    convolve(0..local.filters)
                })
            }
            (Stage::Pool(pool), Flow::Planes(planes)) => {
                let operator = if *pool == Pool::Max { "MaxPool" } else { "AveragePool" };
                let square = ["kernel_shape", "strides"].map(|name| Attribute::ints(name, [2, 2]));
                Flow::Planes(planes.call(operator, &[], square))
            }
            (Stage::Activate(activation), Flow::Planes(planes)) => Flow::Planes(activate(planes, *activation)),
            (Stage::Activate(activation), Flow::Rows(rows, order)) => Flow::Rows(activate(rows, *activation), order),
            (Stage::Polar(stage), flow) => {
                let (rows, order) = flow.rows(layer.input);
                polar::invariants(rows, &order, *stage, parameters)
            }
            (Stage::Nucleus(nucleus), flow) => {
                let (rows, order) = flow.rows(layer.input);
                Flow::Rows(settle(rows, &order, nucleus, parameters), (0..nucleus.outputs()).collect())
            }
            _ => return Err(refusal("its stages are in an order that training never makes")),
        };
    }
    Ok(flow.value())
}

fn activate(values: Value, activation: Activation) -> Value {
    values.map(match activation {
        Activation::Relu => "Relu",
        Activation::Logistic => "Sigmoid",
        Activation::Tanh => "Tanh",
    })
}

fn convolve<'g>(
    planes: Value<'g>,
    local: Local,
    channels: usize,
    parameters: &[f32],
    filters: std::ops::Range<usize>,
) -> Value<'g> {
    let (graph, area) = (planes.graph, local.size * local.size);
    let (weights, biases) = parameters.split_at(area * channels * local.filters);
    let of_filter = |filter| {
        (0..channels * area).map(move |at| weights[(at % area * channels + at / area) * local.filters + filter])
    };
    let weights = graph.floats(&[filters.len(), channels, local.size, local.size], filters.clone().flat_map(of_filter));
    let attributes = [Attribute::ints("strides", [local.stride; 2]), Attribute::ints("pads", [local.padding; 4])];
    let sums = planes.call("Conv", &[weights, graph.vector(biases[filters].iter().copied())], attributes);
    if local.rectify { activate(sums, Activation::Relu) } else { sums }
}

/// A nucleus's outputs: one product for all that hears the inputs, and one for each level of neurons.
fn settle<'g>(rows: Value<'g>, order: &[usize], nucleus: &Nucleus, parameters: &[f32]) -> Value<'g> {
    let (graph, inputs) = (rows.graph, nucleus.inputs());
    let weight = |source: usize, target: usize| parameters[source * nucleus.step() + target];
    let biases = |targets: &[usize]| graph.vector(targets.iter().map(|&target| weight(nucleus.sources(), target)));
    let weights = |sources: &[usize], targets: &[usize]| {
        graph.matrix(sources.len(), targets.len(), |row, column| weight(sources[row], targets[column]))
    };
    let mut levels = levels(nucleus);
    levels.push((nucleus.neurons()..nucleus.targets()).collect());
    let hears_inputs =
        |level: &Vec<usize>| level.iter().any(|&target| (0..inputs).any(|at| nucleus.connects(at, target)));
    let hearing = &levels[..1 + levels.iter().rposition(hears_inputs).unwrap_or(0)];
    let direct = rows.call("Gemm", &[weights(order, &hearing.concat()), biases(&hearing.concat())], []);
    let direct = direct.split(&hearing.iter().map(Vec::len).collect::<Vec<_>>());

    let (mut potentials, mut neurons, mut sources) = (direct[0], Vec::new(), Vec::new());
    for (index, level) in levels.iter().enumerate().skip(1) {
        neurons.push(activate(potentials, nucleus.activation()));
        neurons = vec![graph.concat(1, &neurons)];
        sources.extend(levels[index - 1].iter().map(|neuron| inputs + neuron));
        let start = direct.get(index).copied().unwrap_or_else(|| biases(level));
        potentials = neurons[0].call("Gemm", &[weights(&sources, level), start], []);
    }
    potentials
}

/// The neurons, grouped by the longest path that leads to them.
fn levels(nucleus: &Nucleus) -> Vec<Vec<usize>> {
    let (mut depths, mut levels) = (Vec::new(), Vec::<Vec<usize>>::new());
    for neuron in 0..nucleus.neurons() {
        let heard = (0..neuron).filter(|&earlier| nucleus.connects(nucleus.inputs() + earlier, neuron));
        let depth = heard.map(|earlier| depths[earlier] + 1).max().unwrap_or(0);
        depths.push(depth);
        levels.resize(levels.len().max(depth + 1), Vec::new());
        levels[depth].push(neuron);
    }
    levels
}
