//! The product of a nucleus's inputs and their weights, which is most of its work.

use nuclet_kernels::{Axis, Buffer, Finish, Matrix, Rows, matmul_into, vectorised};

use super::Nucleus;
use crate::network::stage::Forward;

/// For prediction, wider weights are stored again in panels of this many targets, so that they stream from memory in order.
const PANEL: usize = 48;

/// Fills the first of the pass's memories with a row for each example: every target's bias, and what the first `reach`
/// targets hear from the inputs.
pub(super) fn hear_inputs(nucleus: &Nucleus, reach: usize, pass: &mut Forward) {
    let (examples, inputs, step) = (pass.examples, nucleus.inputs, nucleus.step());
    // Absent connections have zero weights, so the reach is widened to whole vectors.
    let (reach, biases) = (reach.next_multiple_of(8), &pass.weights[nucleus.sources() * step..][..step]);
    let [potentials, _, live, live_weights, _] = &mut *pass.memory;
    let (potentials, rows) = (potentials.resize(examples * step), Axis::even(examples, step));
    potentials.chunks_exact_mut(step).for_each(|row| row[reach..].copy_from_slice(&biases[reach..]));
    let (all, finish) =
        (Matrix::new(pass.input, examples, inputs), |first| Finish::Bias { bias: &biases[first..], rectify: false });
    if reach <= PANEL || !pass.settled {
        return matmul_into(all, Rows::strided(pass.weights, reach, step), potentials, rows, finish(0));
    }
    let panels = pass.derived.get(|panels| {
        for (panel, first) in
            panels.resize(reach.next_multiple_of(PANEL) * inputs).chunks_mut(PANEL * inputs).zip((0..).step_by(PANEL))
        {
            let (width, rows) =
                (PANEL.min(reach - first), panel.as_chunks_mut::<PANEL>().0.iter_mut().zip(pass.weights.chunks(step)));
            rows.for_each(|(copy, row)| copy[..width].copy_from_slice(&row[first..][..width]));
        }
    });
    let live = live_inputs(pass.input, inputs, live);
    let live_weights: &mut [u32] = bytemuck::cast_slice_mut(live_weights.resize(live.len()));
    live_weights.iter_mut().zip(live).for_each(|(start, input)| *start = input * PANEL as u32);
    let (heard, starts) = (Matrix { columns: Axis::repeat(live, 1, 0), ..all }, Axis::repeat(live_weights, 1, 0));
    for first in (0..reach).step_by(PANEL) {
        let weights = Rows { values: &panels[first * inputs..], width: PANEL.min(reach - first), starts };
        matmul_into(heard, weights, &mut potentials[first..], rows, finish(first));
    }
}

/// The inputs that are not zero in every example. After a ReLU, or on blank paper, that may be half or fewer.
fn live_inputs<'a>(examples: &[f32], inputs: usize, room: &'a mut Buffer) -> &'a [u32] {
    let live: &mut [u32] = bytemuck::cast_slice_mut(room.zeroed(inputs));
    vectorised!(for example in examples.chunks_exact(inputs) {
        live.iter_mut().zip(example).for_each(|(bits, value)| *bits |= value.to_bits());
    });
    let mut count = 0;
    for input in 0..inputs {
        let is_live = live[input] << 1 != 0;
        live[count] = input as u32;
        count += usize::from(is_live);
    }
    &live[..count]
}
