//! Picture models, from the input to the probabilities.

use super::graph::{Attribute, Graph, Value};
use super::network::{self, Flow};
use super::prepare::Planes;
use super::{object, scene};
use crate::classic::{ClassicModel, Contrast};
use crate::model::Reader;
use crate::network::Shape;
use crate::robust::symmetry::{HEADROOM, KNOWN_GAIN, LEAST_NONE, Symmetry, TURNS, none_boost};
use crate::robust::{LEAST_KNOWN, RobustModel, Sight};
use crate::{Probabilities, Result};

pub(super) fn classic<'g>(graph: &'g Graph, model: &ClassicModel, classes: usize) -> Result<Value<'g>> {
    let pictures = input(graph, model.framing.source);
    let frames = scene::framed(&model.framing, pictures);
    let frames = match model.contrast {
        Contrast::Raw => frames,
        Contrast::Standardised => frames.standardise(1.0),
        Contrast::Ink { dark } => {
            let signed = frames.standardise(if dark { -1.0 } else { 1.0 });
            Planes { value: signed.value.map("Relu"), ..signed }.standardise(1.0)
        }
    };
    let scores = network::run(&model.rows.network, Flow::Planes(frames.value))?;
    Ok(unless_blank(model, pictures, scores.map("Softmax"), classes))
}

pub(super) fn robust<'g>(graph: &'g Graph, model: &RobustModel, classes: usize) -> Result<Value<'g>> {
    let (pictures, (views, shares)) = match &model.sight {
        Sight::Scene(sight) => {
            let pictures = input(graph, sight.framing.source);
            (pictures, scene::look(sight, pictures)?)
        }
        Sight::Object(sight) => {
            let pictures = input(graph, sight.source);
            (pictures, (object::look(sight, pictures), None))
        }
    };
    let (mut scores, width) =
        (combine(network::run(&model.network, views)?, model.sight.symmetry(), classes), classes + 1);
    if let Some(shares) = shares {
        scores = logarithm(shares.with("MatMul", scores.map("Softmax").each(&[scene::WINDOWS, width])).each(&[width]));
    }
    if model.sight.symmetry().turns {
        scores = scores + only_none(graph, -HEADROOM, classes);
    }
    let (scores, even) = (scores / model.temperature, Probabilities::even(classes));
    let known = (graph.scalar(1.0) - scores.map("Softmax").slice(1, classes..width)).with("Max", LEAST_KNOWN);
    Ok(unless_blank(model, pictures, (scores.slice(1, 0..classes).map("Softmax") - even) * known + even, classes))
}

/// As [`Symmetry::combine`].
fn combine(scores: Value, symmetry: Symmetry, classes: usize) -> Value {
    let (graph, views, width) = (scores.graph, symmetry.views(), classes + 1);
    let mean = |rows| Value::each(rows, &[views, width]).reduce("ReduceMean", &[1]).each(&[width]);
    if !symmetry.turns {
        return if views == 1 { scores } else { mean(scores) };
    }
    let known =
        mean((scores + only_none(graph, none_boost(), classes)).map("Softmax")).slice(1, 0..classes) * TURNS as f32;
    let none = (graph.scalar(1.0 / KNOWN_GAIN) - known.reduce("ReduceSum", &[1])).map("Relu") + LEAST_NONE;
    logarithm(graph.concat(1, &[known, none]))
}

/// A row of scores that is zero but for "none".
fn only_none(graph: &Graph, score: f32, classes: usize) -> Value<'_> {
    graph.vector((0..=classes).map(|output| if output == classes { score } else { 0.0 }))
}

/// The engine's probabilities never reach zero.
fn logarithm(probabilities: Value) -> Value {
    probabilities.with("Max", nuclet_kernels::math::exp(f32::MIN)).map("Log")
}

fn input(graph: &Graph, shape: Shape) -> Planes<'_> {
    Planes { value: graph.input(&[shape.channels, shape.height, shape.width]), shape }
}

/// A picture of one colour gets even probabilities, unless the model has a class of them.
fn unless_blank<'g>(model: &dyn Reader, pictures: Planes<'g>, probabilities: Value<'g>, classes: usize) -> Value<'g> {
    if model.knows_blank() {
        return probabilities;
    }
    let graph = probabilities.graph;
    let [low, high] = ["ReduceMin", "ReduceMax"]
        .map(|operator| pictures.value.call(operator, &[graph.indices([2, 3])], [Attribute::int("keepdims", 0)]));
    let blank = match pictures.shape.channels {
        1 => low.with("Equal", high),
        _ => (high - low).reduce("ReduceMax", &[1]).with("Equal", 0.0),
    };
    blank.call("Where", &[graph.scalar(Probabilities::even(classes)), probabilities], [])
}
