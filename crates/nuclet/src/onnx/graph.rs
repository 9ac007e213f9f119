//! Writing a graph as expressions: each operation on a [`Value`] appends a node.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

pub(super) use super::proto::AttributeProto as Attribute;
use super::proto::{FLOAT, GraphProto, INT64, NodeProto, TensorProto, ValueInfoProto};

/// The domain of the tree operator.
pub(super) const MACHINE_LEARNING: &str = "ai.onnx.ml";

#[derive(Default)]
pub(super) struct Graph {
    proto: RefCell<GraphProto>,
    values: Cell<usize>,
}

/// A tensor in a graph. The first axis of one that depends on the input runs over the examples.
#[derive(Clone, Copy)]
pub(super) struct Value<'g> {
    pub graph: &'g Graph,
    id: usize,
}

impl Graph {
    /// The graph's one input.
    pub fn input(&self, shape: &[usize]) -> Value<'_> {
        let value = self.value();
        self.proto.borrow_mut().input = vec![ValueInfoProto::batch(&value.name(), shape)];
        value
    }

    pub fn floats(&self, shape: &[usize], values: impl IntoIterator<Item = f32>) -> Value<'_> {
        self.constant(FLOAT, shape, values.into_iter().flat_map(f32::to_le_bytes).collect())
    }

    /// A constant of one axis.
    pub fn vector(&self, values: impl IntoIterator<Item = f32>) -> Value<'_> {
        let values: Vec<f32> = values.into_iter().collect();
        self.floats(&[values.len()], values)
    }

    pub fn matrix(&self, rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f32) -> Value<'_> {
        self.floats(&[rows, columns], (0..rows * columns).map(|at| entry(at / columns, at % columns)))
    }

    pub fn scalar(&self, value: f32) -> Value<'_> {
        self.floats(&[], [value])
    }

    /// A list of indices, axes or extents.
    pub fn indices(&self, values: impl IntoIterator<Item = usize>) -> Value<'_> {
        self.integers(values.into_iter().map(|value| value as i64))
    }

    fn integers(&self, values: impl Iterator<Item = i64>) -> Value<'_> {
        let bytes: Vec<u8> = values.flat_map(i64::to_le_bytes).collect();
        self.constant(INT64, &[bytes.len() / 8], bytes)
    }

    fn constant(&self, data_type: i32, shape: &[usize], raw_data: Vec<u8>) -> Value<'_> {
        let (value, dims) = (self.value(), shape.iter().map(|&extent| extent as i64).collect());
        self.proto.borrow_mut().initializer.push(TensorProto { dims, data_type, name: value.name(), raw_data });
        value
    }

    /// A node with `count` results. An operator outside the default domain is named `domain.Operator`.
    pub fn node(&self, operator: &str, inputs: &[Value], attribute: Vec<Attribute>, count: usize) -> Vec<Value<'_>> {
        let results: Vec<Value> = (0..count).map(|_| self.value()).collect();
        let (domain, op_type) = operator.rsplit_once('.').unwrap_or(("", operator));
        self.proto.borrow_mut().node.push(NodeProto {
            input: inputs.iter().map(Value::name).collect(),
            output: results.iter().map(Value::name).collect(),
            op_type: op_type.into(),
            attribute,
            domain: domain.into(),
        });
        results
    }

    pub fn concat<'g>(&'g self, axis: usize, parts: &[Value<'g>]) -> Value<'g> {
        if let [only] = parts {
            *only
        } else {
            self.node("Concat", parts, vec![Attribute::int("axis", axis as i64)], 1)[0]
        }
    }

    /// Names the result, which has rows of `width`, and drops all that it does not depend on.
    pub fn finish(&self, result: Value, name: &str, width: usize) -> GraphProto {
        self.node("Identity", &[result], Vec::new(), 1);
        let mut proto = self.proto.take();
        proto.node.last_mut().expect("one was just added").output = vec![name.into()];
        let mut needed = HashSet::from([name.to_owned()]);
        for node in proto.node.iter().rev() {
            if node.output.iter().any(|output| needed.contains(output)) {
                needed.extend(node.input.iter().cloned());
            }
        }
        proto.node.retain(|node| node.output.iter().any(|output| needed.contains(output)));
        proto.initializer.retain(|constant| needed.contains(&constant.name));
        GraphProto { name: "nuclet".into(), output: vec![ValueInfoProto::batch(name, &[width])], ..proto }
    }

    fn value(&self) -> Value<'_> {
        Value { graph: self, id: self.values.replace(self.values.get() + 1) }
    }
}

/// What can stand on the right of an operation.
pub(super) trait Operand<'g> {
    fn within(self, graph: &'g Graph) -> Value<'g>;
}

impl<'g> Operand<'g> for Value<'g> {
    fn within(self, _: &'g Graph) -> Self {
        self
    }
}

impl<'g> Operand<'g> for f32 {
    fn within(self, graph: &'g Graph) -> Value<'g> {
        graph.scalar(self)
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl<'g, Right: Operand<'g>> std::ops::$operator<Right> for Value<'g> {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                self.with(stringify!($operator), right)
            }
        }
    )*};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl<'g> Value<'g> {
    fn name(&self) -> String {
        if self.id == 0 { "input".into() } else { format!("v{}", self.id) }
    }

    /// An operator whose first input is this value.
    pub fn call(self, operator: &str, rest: &[Self], attributes: impl Into<Vec<Attribute>>) -> Self {
        self.graph.node(operator, &[&[self], rest].concat(), attributes.into(), 1)[0]
    }

    /// An operator of one input.
    pub fn map(self, operator: &str) -> Self {
        self.call(operator, &[], [])
    }

    /// An operator of two inputs.
    pub fn with(self, operator: &str, right: impl Operand<'g>) -> Self {
        self.call(operator, &[right.within(self.graph)], [])
    }

    pub fn clamp(self, low: f32, high: f32) -> Self {
        self.call("Clip", &[self.graph.scalar(low), self.graph.scalar(high)], [])
    }

    /// 1 for true and 0 for false.
    pub fn to_floats(self) -> Self {
        self.call("Cast", &[], [Attribute::int("to", FLOAT.into())])
    }

    /// The reduced axes stay, with an extent of 1.
    pub fn reduce(self, operator: &str, axes: &[usize]) -> Self {
        self.with(operator, self.graph.indices(axes.iter().copied()))
    }

    /// As many examples of this shape as the values fill.
    pub fn each(self, shape: &[usize]) -> Self {
        self.with("Reshape", self.graph.integers([-1].into_iter().chain(shape.iter().map(|&extent| extent as i64))))
    }

    pub fn transpose<const N: usize>(self, axes: [usize; N]) -> Self {
        self.call("Transpose", &[], [Attribute::ints("perm", axes)])
    }

    pub fn gather(self, axis: usize, indices: impl IntoIterator<Item = usize>) -> Self {
        self.call("Gather", &[self.graph.indices(indices)], [Attribute::int("axis", axis as i64)])
    }

    pub fn slice(self, axis: usize, range: std::ops::Range<usize>) -> Self {
        self.call("Slice", &[range.start, range.end, axis].map(|index| self.graph.indices([index])), [])
    }

    /// Along the second axis.
    pub fn split(self, sizes: &[usize]) -> Vec<Self> {
        if sizes.len() == 1 {
            return vec![self];
        }
        let inputs = [self, self.graph.indices(sizes.iter().copied())];
        self.graph.node("Split", &inputs, vec![Attribute::int("axis", 1)], sizes.len())
    }

    /// The `count` largest or smallest along the last axis, and their places.
    pub fn top(self, count: usize, largest: bool) -> (Self, Self) {
        let attributes = vec![Attribute::int("largest", largest.into()), Attribute::int("sorted", 0)];
        let results = self.graph.node("TopK", &[self, self.graph.indices([count])], attributes, 2);
        (results[0], results[1])
    }
}
