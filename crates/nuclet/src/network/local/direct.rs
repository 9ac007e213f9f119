//! Convolution by its definition, through the indexed matrix product.
//!
//! Padding is neither stored nor multiplied: the output positions fall into zones, each of which uses its own part of
//! the filters. On a 4x4 map that saves a third of the work.

use std::ops::Range;

use nuclet_kernels::{Axis, Buffer, Finish, Matrix, Rows, math, matmul_into, transpose};

use super::{Geometry, Method, groups};
use crate::network::stage::{Backward, Forward};

/// The inputs and outputs of the examples that are handled together, so that they stay in the L2 cache.
const GROUP_VALUES: usize = 64 * 1024;
/// Filters too few to fill a vector are computed for this many neighbours at once, as one wider filter bank.
const NEIGHBOURS: usize = 4;
const LANES: usize = 8;

#[derive(Debug)]
pub(super) struct Direct {
    geometry: Geometry,
    /// The output positions that count as one: 1 or [`NEIGHBOURS`].
    span: usize,
    /// The outputs of one such position.
    width: usize,
    /// The taps of one filter row, which are adjacent in the picture.
    run: usize,
    /// Where each tap of a run lies in the picture, and where its weights lie.
    ramps: [Vec<u32>; 2],
    zones: Vec<Zone>,
}

/// The output positions for which the same taps lie inside the picture.
#[derive(Debug)]
struct Zone {
    filter_rows: Range<usize>,
    run: Range<usize>,
    by_row: Places,
    /// Neighbours in a row overlap, and adding to one straight after the other would stall on the unfinished store.
    by_column: Places,
}

#[derive(Debug, Default)]
struct Places {
    /// Of each position's first tap.
    inputs: Vec<u32>,
    outputs: Vec<u32>,
}

/// Steps along one axis whose windows have the same `taps` inside the picture.
struct Stretch {
    taps: Range<usize>,
    /// Each step's number, and the pixel under its first tap.
    steps: Vec<[usize; 2]>,
}

fn stretches(steps: usize, [size, stride, padding]: [usize; 3], extent: usize) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for step in 0..steps {
        let start = step * stride;
        let taps = padding.saturating_sub(start)..size.min(padding + extent - start);
        let place = [step, start + taps.start - padding];
        match stretches.last_mut() {
            Some(stretch) if stretch.taps == taps => stretch.steps.push(place),
            _ => stretches.push(Stretch { taps, steps: vec![place] }),
        }
    }
    stretches
}

impl Direct {
    pub fn new(geometry @ Geometry { local, input, output }: Geometry) -> Self {
        let is_narrow = local.filters < LANES && local.stride < local.size && output.width.is_multiple_of(NEIGHBOURS);
        let span = if is_narrow { NEIGHBOURS } else { 1 };
        let (width, columns) = (span * local.filters, local.size + (span - 1) * local.stride);
        let down = stretches(output.height, [local.size, local.stride, local.padding], input.height);
        let across = stretches(output.width / span, [columns, span * local.stride, local.padding], input.width);
        let zone = |down: &Stretch, across: &Stretch| {
            let add = |mut places: Places, ([row, y], [column, x]): ([usize; 2], [usize; 2])| {
                places.inputs.push(((y * input.width + x) * input.channels) as u32);
                places.outputs.push((row * output.width * local.filters + column * width) as u32);
                places
            };
            let by_row = down.steps.iter().flat_map(|&y| across.steps.iter().map(move |&x| (y, x)));
            let by_column = across.steps.iter().flat_map(|&x| down.steps.iter().map(move |&y| (y, x)));
            Zone {
                filter_rows: down.taps.clone(),
                run: across.taps.start * input.channels..across.taps.end * input.channels,
                by_row: by_row.fold(Places::default(), add),
                by_column: by_column.fold(Places::default(), add),
            }
        };
        let zones = down.iter().flat_map(|down| across.iter().map(|across| zone(down, across))).collect();
        let run = columns * input.channels;
        let ramps = [1, width].map(|step| (0..run).map(|tap| (tap * step) as u32).collect());
        Self { geometry, span, width, run, ramps, zones }
    }

    fn groups(&self, examples: usize) -> impl Iterator<Item = Range<usize>> {
        groups(examples, GROUP_VALUES / (self.geometry.input.size() + self.geometry.output.size()))
    }

    fn line(&self) -> usize {
        self.geometry.input.width * self.geometry.input.channels
    }

    fn weight_count(&self) -> usize {
        self.geometry.local.size * self.run * self.width
    }

    /// A zone's positions by its taps.
    fn windows<'a>(&'a self, zone: &'a Zone, inputs: &'a [f32], group: &Range<usize>) -> Matrix<'a> {
        let size = self.geometry.input.size();
        Matrix {
            values: &inputs[group.start * size..],
            rows: Axis::repeat(&zone.by_row.inputs, group.len(), size),
            columns: Axis::repeat(&self.ramps[0][..zone.run.len()], zone.filter_rows.len(), self.line()),
        }
    }

    /// Where a zone's weights start, and where each tap's lie from there.
    fn weight_rows(&self, zone: &Zone) -> (usize, Axis<'_>) {
        let step = self.run * self.width;
        (zone.filter_rows.start * step, Axis::repeat(&self.ramps[1][zone.run.clone()], zone.filter_rows.len(), step))
    }

    /// For each tap and neighbour, where its filters lie among the parameters and in the wider bank.
    fn copies(&self) -> impl Iterator<Item = (usize, usize)> {
        let Geometry { local, input, .. } = self.geometry;
        let (narrow_run, shift) = (local.size * input.channels, local.stride * input.channels);
        (0..self.geometry.fan_in()).flat_map(move |tap| {
            let first = tap / narrow_run * self.run + tap % narrow_run;
            (0..self.span)
                .map(move |next| (tap * local.filters, (first + next * shift) * self.width + next * local.filters))
        })
    }

    /// The weights of the wider bank, and then its biases.
    fn widen(&self, parameters: &[f32], wide: &mut Buffer) {
        let filters = self.geometry.local.filters;
        let (weights, biases) = wide.zeroed(self.weight_count() + self.width).split_at_mut(self.weight_count());
        self.copies().for_each(|(from, to)| weights[to..][..filters].copy_from_slice(&parameters[from..][..filters]));
        let own_biases = &parameters[self.geometry.weight_count()..][..filters];
        biases.chunks_exact_mut(filters).for_each(|biases| biases.copy_from_slice(own_biases));
    }

    fn add_weight_gradient(&self, inputs: &[f32], incoming: &[f32], group: &Range<usize>, total: &mut [f32]) {
        for zone in &self.zones {
            let starts = Axis::repeat(&zone.by_row.outputs, group.len(), self.geometry.output.size());
            let (incoming, (first, rows)) =
                (Rows { values: incoming, width: self.width, starts }, self.weight_rows(zone));
            matmul_into(
                self.windows(zone, inputs, group).transposed(),
                incoming,
                &mut total[first..],
                rows,
                Finish::Add,
            );
        }
    }

    /// Each filter row as outputs by taps, with a vector of zeros after the taps.
    fn flip(&self, parameters: &[f32], flipped: &mut Buffer) {
        let (mut wide, step) = (Buffer::default(), self.run.next_multiple_of(LANES) + LANES);
        self.widen(parameters, &mut wide);
        let rows = flipped.zeroed(self.geometry.local.size * self.width * step).chunks_exact_mut(self.width * step);
        for (flipped, weights) in rows.zip(wide.chunks(self.run * self.width)) {
            transpose(weights, [self.run, self.width], self.width, flipped, step);
        }
    }

    fn add_input_gradient(&self, flipped: &[f32], incoming: &[f32], examples: usize, total: &mut [f32]) {
        let (Geometry { input, output, .. }, step) = (self.geometry, self.run.next_multiple_of(LANES) + LANES);
        for Zone { filter_rows, run, by_column, .. } in &self.zones {
            let rows = Axis::repeat(&by_column.outputs, examples, output.size());
            let incoming = Matrix { values: incoming, rows, columns: Axis::even(self.width, 1) };
            let windows = Axis::repeat(&by_column.inputs, examples, input.size());
            // Whole vectors are faster, and past a run's end they add only zeros.
            let taps = if run.end == self.run { run.len().next_multiple_of(LANES) } else { run.len() };
            for (below, row) in filter_rows.clone().enumerate() {
                let weights = Rows::strided(&flipped[row * self.width * step + run.start..], taps, step);
                matmul_into(incoming, weights, &mut total[below * self.line()..], windows, Finish::Add);
            }
        }
    }
}

impl Method for Direct {
    fn taps(&self) -> usize {
        let taps = |zone: &Zone| zone.by_row.inputs.len() * zone.filter_rows.len() * zone.run.len();
        self.span * self.zones.iter().map(taps).sum::<usize>() / self.geometry.input.channels
    }

    fn forward(&self, step: Forward) {
        let weights =
            if self.span > 1 { step.derived.get(|wide| self.widen(step.weights, wide)) } else { step.weights };
        let (finish, size) = (self.geometry.finish(&weights[self.weight_count()..]), self.geometry.output.size());
        for group in self.groups(step.examples) {
            let output = &mut step.output[group.start * size..];
            for zone in &self.zones {
                let (first, starts) = self.weight_rows(zone);
                let weights = Rows { values: &weights[first..], width: self.width, starts };
                let rows = Axis::repeat(&zone.by_row.outputs, group.len(), size);
                matmul_into(self.windows(zone, step.input, &group), weights, output, rows, finish);
            }
        }
    }

    fn backward(&self, mut step: Backward) {
        let Geometry { local, input, output } = self.geometry;
        let wide_total = step.memory[0].zeroed(if self.span > 1 { self.weight_count() } else { 0 });
        for group in self.groups(step.examples) {
            let incoming = &step.output_gradient.with_slack()[group.start * output.size()..];
            if let Some(total) = step.weight_gradient.as_deref_mut() {
                self.add_weight_gradient(step.input, incoming, &group, if self.span > 1 { wide_total } else { total });
            }
            if let Some(total) = step.input_gradient.as_deref_mut() {
                let flipped = step.derived.get(|flipped| self.flip(step.weights, flipped));
                let total = &mut total.with_slack_mut()[group.start * input.size()..];
                self.add_input_gradient(flipped, incoming, group.len(), total);
            }
        }
        if let Some(total) = step.weight_gradient.filter(|_| self.span > 1) {
            for (to, from) in self.copies() {
                math::add_scaled(&mut total[to..][..local.filters], 1.0, &wide_total[from..]);
            }
        }
    }
}
