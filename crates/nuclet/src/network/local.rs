//! First-order local units with shared weights: a convolution, computed directly by the indexed matrix product.

use std::ops::Range;

use nuclet_kernels::{Axis, Finish, Matrix, Rows, matmul, matmul_into, transpose, vectorised};
use serde::{Deserialize, Serialize};

use super::stage::{Backward, Forward, Operation};
use super::{Activation, Shape, bounded, draw_weights};
use crate::random::Random;

/// Output positions handled together, so that their pictures stay in the L2 cache between the products that use them.
const POSITIONS: usize = 288;

/// Square filters. The parameters are the weights, as (row, column, channel) by filter, then a bias for each filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Local {
    pub filters: usize,
    pub size: usize,
    pub stride: usize,
    /// Zeros added on every side.
    pub padding: usize,
    /// Whether a ReLU follows, at no cost.
    pub rectify: bool,
}

#[derive(Debug)]
pub(super) struct Plan {
    local: Local,
    input: Shape,
    padded: Shape,
    output: Shape,
    /// Where each output position's window starts in a padded picture.
    windows: Vec<u32>,
    /// Where each weight's input lies in a window.
    taps: Vec<u32>,
    /// The windows, and where their outputs lie, column by column. Neighbours in a row overlap, and adding to one
    /// straight after the other would stall on the unfinished store.
    by_column: [Vec<u32>; 2],
    /// Where each output position lies.
    positions: Vec<u32>,
    bands: Vec<Band>,
}

/// Output rows whose windows hold the same rows of padding. The forward pass skips those, which on a small map is a
/// sixth of the work.
#[derive(Debug)]
struct Band {
    positions: Range<usize>,
    taps: Range<usize>,
}

impl Local {
    pub(super) fn plan(self, input: Shape) -> Option<Plan> {
        (self.padding < self.size && self.size <= 64 && (1..=self.size).contains(&self.stride)).then_some(())?;
        let padded = Shape { height: input.height + 2 * self.padding, width: input.width + 2 * self.padding, ..input }
            .checked()?;
        let steps = |extent: usize| Some(extent.checked_sub(self.size)? / self.stride + 1);
        let output =
            Shape { height: steps(padded.height)?, width: steps(padded.width)?, channels: self.filters }.checked()?;
        bounded(&[self.size, self.size, input.channels, self.filters])?;
        let line = padded.width * input.channels;
        let grid = |rows: usize, row_step: usize, columns: usize, column_step: usize| {
            (0..rows).flat_map(|y| (0..columns).map(move |x| (y * row_step + x * column_step) as u32)).collect()
        };
        let windows = grid(output.height, self.stride * line, output.width, self.stride * input.channels);
        let by_column = [
            grid(output.width, self.stride * input.channels, output.height, self.stride * line),
            grid(output.width, self.filters, output.height, output.width * self.filters),
        ];
        let positions = grid(1, 0, output.pixels(), self.filters);
        Some(Plan {
            by_column,
            positions,
            bands: self.bands(input, output),
            local: self,
            input,
            padded,
            output,
            windows,
            taps: grid(self.size, line, self.size * input.channels, 1),
        })
    }

    fn bands(self, input: Shape, output: Shape) -> Vec<Band> {
        const SMALL: usize = 9;
        let run = self.size * input.channels;
        let mut bands: Vec<Band> = Vec::new();
        for row in 0..output.height {
            let top = row * self.stride;
            let inside = self.padding.saturating_sub(top) * run..self.size.min(self.padding + input.height - top) * run;
            let taps = if output.height <= SMALL { inside } else { 0..self.size * run };
            match bands.last_mut() {
                Some(band) if band.taps == taps => band.positions.end += output.width,
                _ => bands.push(Band { positions: row * output.width..(row + 1) * output.width, taps }),
            }
        }
        bands
    }
}

impl Plan {
    fn weight_count(&self) -> usize {
        self.taps.len() * self.local.filters
    }

    /// The first example and the size of each group of examples.
    fn groups(&self, examples: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let group = POSITIONS.div_ceil(self.windows.len());
        (0..examples).step_by(group).map(move |first| (first, group.min(examples - first)))
    }

    /// For each row of `examples` inputs, where it starts in the padded pictures.
    fn padded_rows(&self, examples: usize) -> impl Iterator<Item = usize> + '_ {
        let (padding, Shape { height, width, channels }) = (self.local.padding, self.padded);
        (0..examples).flat_map(move |example| {
            (padding..height - padding).map(move |y| ((example * height + y) * width + padding) * channels)
        })
    }

    /// Positions by taps, over `examples` inputs from number `first` on. Padding goes through `room`, whose border is zero.
    fn windows<'a>(&'a self, inputs: &'a [f32], (first, examples): (usize, usize), room: &'a mut [f32]) -> Matrix<'a> {
        let mut values = &inputs[first * self.input.size()..];
        if self.local.padding > 0 {
            for (row, start) in
                values.chunks_exact(self.input.width * self.input.channels).zip(self.padded_rows(examples))
            {
                room[start..][..row.len()].copy_from_slice(row);
            }
            values = room;
        }
        let rows = Axis::repeat(&self.windows, examples, self.padded.size());
        Matrix { values, rows, columns: Axis::repeat(&self.taps, 1, 0) }
    }

    fn room(&self, examples: usize) -> usize {
        self.groups(examples).next().map_or(0, |(_, group)| group * self.padded.size())
    }
}

impl Operation for Plan {
    fn output(&self) -> Shape {
        self.output
    }

    fn parameter_count(&self) -> usize {
        self.weight_count() + self.local.filters
    }

    fn initialise(&self, parameters: &mut [f32], random: &mut Random) {
        draw_weights(&mut parameters[..self.weight_count()], self.taps.len(), 1.0, random);
    }

    fn work(&self) -> usize {
        self.weight_count() * self.windows.len()
    }

    fn forward(&self, step: Forward) {
        let room = step.memory[0].zeroed(if self.local.padding > 0 { self.room(step.examples) } else { 0 });
        let finish = Finish::Bias { bias: &step.weights[self.weight_count()..], rectify: self.local.rectify };
        for group in self.groups(step.examples) {
            let output = &mut step.output[group.0 * self.output.size()..];
            let values = self.windows(step.input, group, room).values;
            for Band { positions, taps } in &self.bands {
                let rows = Axis::repeat(&self.windows[positions.clone()], group.1, self.padded.size());
                let windows = Matrix { values, rows, columns: Axis::repeat(&self.taps[taps.clone()], 1, 0) };
                let weights = Rows::new(&step.weights[taps.start * self.local.filters..], self.local.filters);
                if self.bands.len() == 1 {
                    matmul(windows, weights, output, finish);
                } else {
                    let out_rows = Axis::repeat(&self.positions[positions.clone()], group.1, self.output.size());
                    matmul_into(windows, weights, output, out_rows, finish);
                }
            }
        }
    }

    fn backward(&self, mut step: Backward) {
        let Local { filters, size, .. } = self.local;
        let [room, flipped, spread, sums, _] = step.memory;
        // The taps of one filter row are adjacent in the picture. Zero weights pad them to whole vectors.
        let (run, line) = (size * self.input.channels, self.padded.width * self.input.channels);
        let padded_run = run.next_multiple_of(8);
        if step.input_gradient.is_some() {
            for (row, out) in
                flipped.zeroed(size * filters * padded_run).chunks_exact_mut(filters * padded_run).enumerate()
            {
                transpose(&step.weights[row * run * filters..], [run, filters], filters, out, padded_run);
            }
        }
        let sums = sums.zeroed(self.output.width * filters);
        for group @ (first, examples) in self.groups(step.examples) {
            let outputs = first * self.output.size()..(first + examples) * self.output.size();
            if self.local.rectify {
                vectorised!(
                    Activation::Relu
                        .pull_back(&step.output[outputs.clone()], &mut step.output_gradient[outputs.clone()])
                );
            }
            let incoming = &step.output_gradient.with_slack()[outputs.start..];
            if let Some(total) = step.weight_gradient.as_deref_mut() {
                matmul(
                    self.windows(step.input, group, room).transposed(),
                    Rows::new(incoming, filters),
                    total,
                    Finish::Add,
                );
                vectorised!(for row in incoming[..outputs.len()].chunks_exact(sums.len()) {
                    sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
                });
            }
            let Some(input_gradient) = step.input_gradient.as_deref_mut() else { continue };
            let spread = spread.zeroed(examples * self.padded.size() + padded_run);
            let rows = Axis::repeat(&self.by_column[1], examples, self.output.size());
            let positions = Matrix { values: incoming, rows, columns: Axis::even(filters, 1) };
            let windows = Axis::repeat(&self.by_column[0], examples, self.padded.size());
            for row in 0..size {
                let weights = Rows::new(&flipped.with_slack()[row * filters * padded_run..], padded_run);
                matmul_into(positions, weights, &mut spread[row * line..], windows, Finish::Add);
            }
            let rows =
                input_gradient[first * self.input.size()..].chunks_exact_mut(self.input.width * self.input.channels);
            for (row, start) in rows.zip(self.padded_rows(examples)) {
                row.copy_from_slice(&spread[start..][..row.len()]);
            }
        }
        if let Some(total) = step.weight_gradient {
            for sums in sums.chunks_exact(filters) {
                nuclet_kernels::math::add_scaled(&mut total[self.weight_count()..], 1.0, sums);
            }
        }
    }
}
