//! A table model's columns and features, from rows of floats.

use super::graph::{Graph, Value};
use crate::tables::encoding::{Condition, Feature, Reading, Schema, Test};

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
            Reading::Numbers | Reading::Skipped => [-f32::MAX, f32::MAX],
        };
        let fills = columns.iter().enumerate().map(|(place, &column)| fields[column].fill.unwrap_or(unfilled(place)));
        within(cells, &columns.iter().map(bounds).collect::<Vec<_>>()).call("Where", &[cells, graph.vector(fills)], [])
    }

    /// The `wanted` features, of which there must be one, in an order that suits the graph; and that order.
    pub fn features(self, features: &[Feature], mut wanted: Vec<usize>) -> (Value<'g>, Vec<usize>) {
        let factors =
            |&index: &usize| if let Feature::Product(factors) = &features[index] { Some(factors.len()) } else { None };
        wanted.sort_by_key(factors);
        let of_kind = |indices: &[usize]| {
            let alike = indices.iter().map(|&index| &features[index]);
            factors(&indices[0]).map_or_else(|| self.scaled(alike.clone()), |count| self.products(alike.clone(), count))
        };
        let kinds: Vec<Value> = wanted.chunk_by(|a, b| factors(a) == factors(b)).map(of_kind).collect();
        (self.input.graph.concat(1, &kinds), wanted)
    }

    fn scaled<'f>(self, features: impl Iterator<Item = &'f Feature>) -> Value<'g> {
        let parts = features.filter_map(|feature| match *feature {
            Feature::Scaled { column, mean, deviation, reach } => {
                Some((column as usize, [mean, deviation, reach, -reach]))
            }
            Feature::Product(_) => None,
        });
        let (columns, numbers): (Vec<usize>, Vec<[f32; 4]>) = parts.unzip();
        let [mean, deviation, most, least] =
            [0, 1, 2, 3].map(|part| self.input.graph.vector(numbers.iter().map(|numbers| numbers[part])));
        ((self.read(&columns, |place| numbers[place][0]) - mean) / deviation).with("Min", most).with("Max", least)
    }

    /// Products of `count` conditions each.
    fn products<'f>(self, features: impl ExactSizeIterator<Item = &'f Feature>, count: usize) -> Value<'g> {
        let products = features.len();
        if count == 0 {
            let zeros = self.read(&vec![0; products], |_| 0.0) * 0.0;
            return zeros + 1.0;
        }
        let factors = features.filter_map(|feature| if let Feature::Product(all) = feature { Some(all) } else { None });
        let conditions: Vec<Condition> = factors.flatten().copied().collect();
        // Infinity, which no cell reads as, stands for a missing value where that is what is asked.
        let test = |condition: &Condition| match condition.test {
            Test::Within(low, high) => ([low, high], f32::NAN),
            Test::Missing => ([f32::MAX, f32::INFINITY], f32::INFINITY),
        };
        let (bounds, unfilled): (Vec<[f32; 2]>, Vec<f32>) = conditions.iter().map(test).unzip();
        let columns: Vec<usize> = conditions.iter().map(|condition| condition.column as usize).collect();
        let signs = within(self.read(&columns, |place| unfilled[place]), &bounds).to_floats() * 2.0 - 1.0;
        if count == 1 { signs } else { signs.each(&[products, count]).reduce("ReduceProd", &[2]).each(&[products]) }
    }
}

/// Whether each column is above its first bound and at most its second.
fn within<'g>(cells: Value<'g>, bounds: &[[f32; 2]]) -> Value<'g> {
    let [low, high] = [0, 1].map(|end| cells.graph.vector(bounds.iter().map(|bounds| bounds[end])));
    cells.with("Greater", low).with("And", cells.with("LessOrEqual", high))
}
