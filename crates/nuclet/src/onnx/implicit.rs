//! The implicit model's alternating Gaussians (Güler's Eqs. 30-32).

use super::graph::{Attribute, Value};
use super::proto::INT64;
use super::refusal;
use crate::Result;
use crate::terms::implicit::{Implicit, NEAREST, Unit};

/// `order` gives the model's index of each column of `inputs`.
pub(super) fn outputs<'g>(model: &Implicit, (inputs, order): (Value<'g>, Vec<usize>)) -> Result<Value<'g>> {
    if model.unit != Unit::Gaussians {
        return Err(refusal("its units are of a kind that only the papers' experiments train"));
    }
    let (graph, width, units) = (inputs.graph, model.inputs() as f32, model.units());
    let gates = graph.matrix(order.len(), units, |row, unit| model.gates[order[row] * units + unit]);
    let offsets = graph.vector(model.offsets.iter().map(|offset| -offset));
    let sums = inputs.call("Gemm", &[gates, offsets], []).each(&[1, units]);

    // Example, Gaussian, unit.
    let half = |value: Value<'g>| (value * 0.5).map("Floor");
    let l = half(sums) + graph.matrix(NEAREST, 1, |gaussian, _| gaussian as f32 - 1.0);
    let plus = half(inputs.reduce("ReduceSum", &[1]) + width).each(&[1, 1]);
    let counts = l.with("Greater", half(plus - width - 5.0)).with("And", l.with("LessOrEqual", half(plus + 3.0)));
    let row = (l - (((-width - 5.0) / 2.0).floor() + 1.0)).clamp(0.0, width + 3.0);
    let places = row * units as f32 + graph.vector((0..units).map(|unit| unit as f32));
    let places = places.call("Cast", &[], [Attribute::int("to", INT64.into())]);
    let scaled = graph.vector(model.alphas.iter().copied()).with("Gather", places) * (sums - l * 2.0);
    let signs = (half(l) * 4.0 - l * 2.0 + 1.0) * counts.to_floats();
    let responses = ((scaled * scaled).map("Neg").map("Exp") * signs).reduce("ReduceSum", &[1]).each(&[units]);

    let weights = graph.matrix(units, model.biases.len(), |unit, output| model.weights[output * units + unit]);
    Ok(responses.call("Gemm", &[weights, graph.vector(model.biases.iter().copied())], []).map("Tanh"))
}
