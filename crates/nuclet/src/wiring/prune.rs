//! From a searched mask to a nucleus with no unused neurons.

use super::Layout;
use crate::network::{Activation, Nucleus};

/// Keeps the neurons that lie on a path from an input to an output. An output that no input reaches could never be
/// learned, so it is wired to every input.
pub(super) fn pruned(layout: Layout, mask: &[f32], activation: Activation) -> Nucleus {
    let Layout { inputs, neurons, outputs } = layout;
    let wired = |source: usize, target: usize| mask[source * layout.step() + target] > 0.0;
    let mut reached = vec![false; neurons + outputs];
    for source in 0..layout.sources() {
        if source < inputs || reached[source - inputs] {
            layout.targets_of(source).for_each(|target| reached[target] |= wired(source, target));
        }
    }
    let mut used = vec![true; neurons + outputs];
    for neuron in (0..neurons).rev() {
        let source = inputs + neuron;
        used[neuron] = reached[neuron] && layout.targets_of(source).any(|target| used[target] && wired(source, target));
    }
    let kept: Vec<usize> = (0..neurons + outputs).filter(|&target| used[target]).collect();
    Nucleus::new([inputs, kept.len() - outputs, outputs], activation, |source, target| {
        match source.checked_sub(inputs) {
            None => wired(source, kept[target]) || !reached[kept[target]],
            Some(neuron) => wired(inputs + kept[neuron], kept[target]),
        }
    })
}
