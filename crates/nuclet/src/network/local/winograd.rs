//! 3x3 convolution by Winograd's method, in tiles of 4x4 outputs.
//!
//! Once inputs and filters are transformed, each of a tile's 36 cells is one matrix product of channels by filters. The
//! backward pass differentiates those same steps, and so saves as much.

use std::array::from_fn;
use std::ops::Range;

use nuclet_kernels::winograd::{Back, Filters, Inputs, LANES, OUTSIDE, Outputs, Squares, transform};
use nuclet_kernels::{Buffer, Finish, Matrix, Rows, Stack, matmul_stack, transpose};

use super::{Geometry, Method, groups};
use crate::network::stage::{Backward, Forward};
use crate::network::{Local, Shape, bounded};

const CELLS: usize = 36;
/// Tiles that are handled together: enough to pay for fetching the filters, and few enough for the L2 cache.
const GROUP_TILES: usize = 32;

type Cells<const SIDE: usize> = Vec<[[u32; SIDE]; SIDE]>;

#[derive(Debug)]
pub(super) struct Winograd {
    geometry: Geometry,
    /// The examples in a group.
    group: usize,
    input: Side<6>,
    output: Side<4>,
    /// The distance between the cells of the transformed filters.
    filter_step: usize,
}

/// The tiles of one example's inputs or outputs. Transformed, they lie cell by cell, each a matrix of tiles by channels.
#[derive(Debug)]
struct Side<const SIDE: usize> {
    shape: Shape,
    plain: Cells<SIDE>,
    transformed: Cells<6>,
    cell_step: usize,
}

/// An odd number of cache lines, so that the cells of a tile do not evict each other.
fn cell_step(values: usize) -> usize {
    16 * (values.div_ceil(16) | 1)
}

/// Cells that lie `step` apart, row by row.
fn spaced<const SIDE: usize>(first: usize, step: usize) -> [[u32; SIDE]; SIDE] {
    from_fn(|row| from_fn(|column| (first + (row * SIDE + column) * step) as u32))
}

impl<const SIDE: usize> Side<SIDE> {
    fn new(shape: Shape, group: usize) -> Self {
        let (across, margin) = (shape.width.div_ceil(4), (SIDE - 4) / 2);
        let tiles = across * shape.height.div_ceil(4);
        let cell = |tile: usize, row: usize, column: usize| {
            let [y, x] = [tile / across * 4 + row, tile % across * 4 + column].map(|at| at.wrapping_sub(margin));
            if y < shape.height && x < shape.width { ((y * shape.width + x) * shape.channels) as u32 } else { OUTSIDE }
        };
        let cell_step = cell_step(group * tiles * shape.channels);
        Self {
            shape,
            plain: (0..tiles).map(|tile| from_fn(|row| from_fn(|column| cell(tile, row, column)))).collect(),
            transformed: (0..tiles).map(|tile| spaced(tile * shape.channels, cell_step)).collect(),
            cell_step,
        }
    }

    fn plain(&self) -> Squares<'_, SIDE> {
        Squares { cells: &self.plain, step: self.shape.size() }
    }

    fn transformed(&self) -> Squares<'_, 6> {
        Squares { cells: &self.transformed, step: self.plain.len() * self.shape.channels }
    }

    fn room<'a>(&self, buffer: &'a mut Buffer) -> &'a mut [f32] {
        buffer.resize(CELLS * self.cell_step);
        buffer.with_slack_mut()
    }

    /// The first cell of a group's transformed tiles.
    fn matrix<'a>(&self, transformed: &'a [f32], group: &Range<usize>) -> Matrix<'a> {
        Matrix::new(transformed, group.len() * self.plain.len(), self.shape.channels)
    }
}

impl Winograd {
    pub fn new(geometry @ Geometry { local, input, output }: Geometry) -> Option<Self> {
        let tiles = input.height.div_ceil(4) * input.width.div_ceil(4);
        let suits = matches!(local, Local { size: 3, stride: 1, padding: 1, .. })
            && input.channels.is_multiple_of(LANES)
            && local.filters.is_multiple_of(LANES)
            && bounded(&[CELLS, tiles.max(GROUP_TILES), input.channels.max(local.filters)]).is_some();
        let group = (GROUP_TILES / tiles).max(1);
        suits.then(|| Self {
            geometry,
            group,
            input: Side::new(input, group),
            output: Side::new(output, group),
            filter_step: cell_step(input.channels * local.filters),
        })
    }

    /// The values of one tap of the filters.
    fn tap_size(&self) -> usize {
        self.geometry.input.channels * self.geometry.local.filters
    }

    fn transform_filters(&self, filters: &[f32], out: &mut Buffer) {
        let from = Squares { cells: &[spaced(0, self.tap_size())], step: 0 };
        let to = Squares { cells: &[spaced(0, self.filter_step)], step: 0 };
        let out = out.resize(CELLS * self.filter_step);
        transform(Filters, (filters, from), (out, to), [1, self.tap_size()], Finish::Replace);
    }

    /// The transformed filters, as filters by channels.
    fn flip(&self, weights: &[f32], out: &mut Buffer) {
        let (channels, filters) = (self.geometry.input.channels, self.geometry.local.filters);
        let mut flipped = vec![0.0; self.geometry.weight_count()];
        for (flipped, tap) in flipped.chunks_exact_mut(self.tap_size()).zip(weights.chunks(self.tap_size())) {
            transpose(tap, [channels, filters], filters, flipped, channels);
        }
        self.transform_filters(&flipped, out);
    }

    fn transform_inputs(&self, inputs: &[f32], group: &Range<usize>, out: &mut [f32]) {
        let Side { shape, .. } = self.input;
        let from = (&inputs[group.start * shape.size()..], self.input.plain());
        transform(Inputs, from, (out, self.input.transformed()), [group.len(), shape.channels], Finish::Replace);
    }
}

fn cells(left_step: usize, right_step: usize, out_step: usize) -> Stack {
    Stack { count: CELLS, left_step, right_step, out_step }
}

impl Method for Winograd {
    fn taps(&self) -> usize {
        CELLS * self.input.plain.len()
    }

    fn forward(&self, step: Forward) {
        let Self { geometry, input, output, filter_step, .. } = self;
        let filters = step.derived.get(|filters| self.transform_filters(step.weights, filters));
        let (width, finish) = (output.shape.channels, geometry.finish(&step.weights[geometry.weight_count()..]));
        let [inputs, products, ..] = step.memory;
        let (inputs, products) = (input.room(inputs), output.room(products));
        for group in groups(step.examples, self.group) {
            self.transform_inputs(step.input, &group, inputs);
            let stack = cells(input.cell_step, *filter_step, output.cell_step);
            matmul_stack(input.matrix(inputs, &group), Rows::new(filters, width), products, stack, Finish::Replace);
            let to = (&mut step.output[group.start * output.shape.size()..], output.plain());
            transform(Outputs, (products, output.transformed()), to, [group.len(), width], finish);
        }
    }

    fn backward(&self, mut step: Backward) {
        let Self { input, output, filter_step, .. } = self;
        let (channels, width) = (input.shape.channels, output.shape.channels);
        let [inputs, incoming, of_filters, ..] = step.memory;
        let (inputs, incoming) = (input.room(inputs), output.room(incoming));
        let of_filters = of_filters.resize(CELLS * filter_step);
        for group in groups(step.examples, self.group) {
            let from = (&step.output_gradient[group.start * output.shape.size()..], output.plain());
            transform(Back(Outputs), from, (incoming, output.transformed()), [group.len(), width], Finish::Replace);
            if step.weight_gradient.is_some() {
                // Again, since fetching the forward pass's result from memory would cost more.
                self.transform_inputs(step.input, &group, inputs);
                let stack = cells(input.cell_step, output.cell_step, *filter_step);
                let finish = if group.start == 0 { Finish::Replace } else { Finish::Add };
                let inputs = input.matrix(inputs, &group).transposed();
                matmul_stack(inputs, Rows::new(incoming, width), of_filters, stack, finish);
            }
            if let Some(total) = step.input_gradient.as_deref_mut() {
                let flipped = Rows::new(step.derived.get(|flipped| self.flip(step.weights, flipped)), channels);
                let stack = cells(output.cell_step, *filter_step, input.cell_step);
                matmul_stack(output.matrix(incoming, &group), flipped, inputs, stack, Finish::Replace);
                let to = (&mut total[group.start * input.shape.size()..], input.plain());
                transform(Back(Inputs), (inputs, input.transformed()), to, [group.len(), channels], Finish::Add);
            }
        }
        if let Some(total) = step.weight_gradient {
            let from = Squares { cells: &[spaced(0, *filter_step)], step: 0 };
            let to = Squares { cells: &[spaced(0, self.tap_size())], step: 0 };
            transform(Back(Filters), (of_filters, from), (total, to), [1, self.tap_size()], Finish::Add);
        }
    }
}
