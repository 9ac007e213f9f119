//! A table model's columns and features, from rows of floats.

use super::graph::{Graph, Value};
use crate::tables::encoding::{Condition, Feature, Reading, Schema};
use crate::terms::{Factor, Form, Test};

/// The graph's input: a number or a category's index for each column of the schema.
#[derive(Clone, Copy)]
pub(super) struct Cells<'g, 'a> {
    input: Value<'g>,
    schema: &'a Schema,
}

impl<'g, 'a> Cells<'g, 'a> {
    pub fn new(graph: &'g Graph, schema: &'a Schema) -> Self {
        Self { input: graph.input(&[schema.fields.len()]), schema }
    }

    /// Some columns. A missing cell becomes its column's fill or, without one, the column's entry in `unfilled`.
    pub fn read(self, columns: &[usize], unfilled: impl Fn(usize) -> f32) -> Value<'g> {
        let (graph, fields) = (self.input.graph, &self.schema.fields);
        let is_whole = columns.iter().copied().eq(0..fields.len());
        let cells = if is_whole { self.input } else { self.input.gather(1, columns.iter().copied()) };
        let bounds = |&column: &usize| match &fields[column].reading {
            Reading::Categories(categories) => [-0.5, categories.len() as f32 - 0.5],
            Reading::Numbers | Reading::Skipped | Reading::Part { .. } => [-f32::MAX, f32::MAX],
        };
        let fills = columns.iter().enumerate().map(|(place, &column)| fields[column].fill.unwrap_or(unfilled(place)));
        within(cells, &columns.iter().map(bounds).collect::<Vec<_>>()).call("Where", &[cells, graph.vector(fills)], [])
    }

    /// The `wanted` features, of which there must be one, in an order that suits the graph; and that order.
    pub fn features(self, features: &[Feature], mut wanted: Vec<usize>) -> (Value<'g>, Vec<usize>) {
        let kind = |&index: &usize| match &features[index] {
            Feature::Scaled { .. } => (0, 0),
            Feature::Product(conditions) => (1, conditions.len()),
            Feature::Centred(factors) => (2, factors.len()),
        };
        wanted.sort_by_key(kind);
        let of_kind = |indices: &[usize]| {
            let alike = indices.iter().map(|&index| &features[index]);
            match &features[indices[0]] {
                Feature::Scaled { .. } => self.scaled(alike),
                Feature::Product(conditions) => self.products(alike, conditions.len()),
                Feature::Centred(factors) => self.centred(alike, factors.len()),
            }
        };
        let kinds: Vec<Value> = wanted.chunk_by(|a, b| kind(a) == kind(b)).map(of_kind).collect();
        (self.input.graph.concat(1, &kinds), wanted)
    }

    fn scaled<'f>(self, features: impl Iterator<Item = &'f Feature>) -> Value<'g> {
        let parts = features.filter_map(|feature| match *feature {
            Feature::Scaled { column, mean, deviation, reach } => Some((column, [mean, deviation, -reach, reach])),
            _ => None,
        });
        self.numbers(parts.collect())
    }

    /// Products of `count` conditions each.
    fn products<'f>(self, features: impl ExactSizeIterator<Item = &'f Feature>, count: usize) -> Value<'g> {
        let products = features.len();
        if count == 0 {
            let zeros = self.read(&vec![0; products], |_| 0.0) * 0.0;
            return zeros + 1.0;
        }
        let factors = features.filter_map(|feature| if let Feature::Product(all) = feature { Some(all) } else { None });
        multiplied(self.hold(factors.flatten().copied()) * 2.0 - 1.0, products, count)
    }

    /// Products of `count` centred factors each.
    fn centred<'f>(self, features: impl ExactSizeIterator<Item = &'f Feature>, count: usize) -> Value<'g> {
        let (graph, products) = (self.input.graph, features.len());
        let factors = features.filter_map(|feature| if let Feature::Centred(all) = feature { Some(all) } else { None });
        let (mut conditions, mut numbers, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for &Factor { column, form } in factors.flatten() {
            places.push(if let Form::Condition { .. } = form {
                (false, conditions.len())
            } else {
                (true, numbers.len())
            });
            match form {
                Form::Condition { test, mean } => conditions.push((Condition { column, test }, mean)),
                Form::Number { mean, deviation, low, high } => numbers.push((column, [mean, deviation, low, high])),
            }
        }
        let mut parts = Vec::new();
        if !conditions.is_empty() {
            let signs = self.hold(conditions.iter().map(|pair| pair.0)) * 2.0 - 1.0;
            let gaps = self.hold(conditions.iter().map(|pair| Condition { test: Test::Missing, ..pair.0 }));
            let vanishes = graph.vector(conditions.iter().map(|pair| -f32::from(pair.0.test != Test::Missing)));
            parts.push((signs - graph.vector(conditions.iter().map(|pair| pair.1))) * (gaps * vanishes + 1.0));
        }
        parts.extend((!numbers.is_empty()).then(|| self.numbers(numbers)));
        let places = places.into_iter().map(|(is_number, place)| place + usize::from(is_number) * conditions.len());
        multiplied(graph.concat(1, &parts).gather(1, places), products, count)
    }

    /// For each column with a mean, a deviation and two bounds: its standardised value, or 0 if that is missing.
    fn numbers(self, numbers: Vec<(u32, [f32; 4])>) -> Value<'g> {
        let columns: Vec<usize> = numbers.iter().map(|number| number.0 as usize).collect();
        let [mean, deviation, least, most] =
            [0, 1, 2, 3].map(|part| self.input.graph.vector(numbers.iter().map(|number| number.1[part])));
        ((self.read(&columns, |place| numbers[place].1[0]) - mean) / deviation).with("Min", most).with("Max", least)
    }

    /// 1 where each condition holds, and 0 elsewhere.
    fn hold(self, conditions: impl Iterator<Item = Condition>) -> Value<'g> {
        // Infinity, which no cell reads as, stands for a missing value where that is what is asked.
        let test = |Condition { column, test }| match test {
            Test::Within(low, high) => (column as usize, [low, high], f32::NAN),
            Test::Missing => (column as usize, [f32::MAX, f32::INFINITY], f32::INFINITY),
        };
        let (columns, bounds, unfilled): (Vec<usize>, Vec<[f32; 2]>, Vec<f32>) = conditions.map(test).collect();
        within(self.read(&columns, |place| unfilled[place]), &bounds).to_floats()
    }
}

/// The products of every `count` consecutive factors.
fn multiplied(factors: Value<'_>, products: usize, count: usize) -> Value<'_> {
    if count == 1 { factors } else { factors.each(&[products, count]).reduce("ReduceProd", &[2]).each(&[products]) }
}

/// Whether each column is above its first bound and at most its second.
fn within<'g>(cells: Value<'g>, bounds: &[[f32; 2]]) -> Value<'g> {
    let [low, high] = [0, 1].map(|end| cells.graph.vector(bounds.iter().map(|bounds| bounds[end])));
    cells.with("Greater", low).with("And", cells.with("LessOrEqual", high))
}
