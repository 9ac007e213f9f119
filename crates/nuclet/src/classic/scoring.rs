//! From a network's scores to calibrated probabilities, for every model that ends in a nucleus.

use nuclet_kernels::{math, vectorised};

use super::teacher::rows_of;
use crate::network::{Layer, Network, Pass, Stage};
use crate::run::Run;
use crate::train::Examples;
use crate::validation::Calibration;
use crate::validation::Scored;
use crate::{Error, Result};

/// A row of probabilities for each item, which `prepare` turns into the network's input.
pub(crate) fn read<T>(network: &Network, items: impl Iterator<Item = T>, prepare: impl Fn(T, &mut [f32])) -> Vec<f32> {
    let (size, mut scores) = (network.input().size(), Vec::new());
    let (mut items, together) = (items.fuse(), network.pass_size());
    Pass::borrow(|pass| {
        let mut count = together;
        while count == together {
            count = 0;
            for item in items.by_ref().take(together) {
                prepare(item, &mut pass.input(network, count + 1)[count * size..]);
                count += 1;
            }
            pass.input(network, count);
            scores.extend_from_slice(pass.predict(network));
        }
    });
    vectorised!(scores.chunks_exact_mut(network.output().size()).for_each(math::softmax));
    scores
}

/// Folds the best temperature for the `chosen` examples, of these `groups`, into the last weights. Returns the accuracy on them and the
/// threshold for `sure`, unless they are too few.
pub(crate) fn calibrate(
    network: &mut Network,
    examples: &dyn Examples,
    chosen: &[usize],
    groups: &[u32],
    run: Run,
) -> (Option<Scored>, Option<f32>) {
    let (classes, chunks): (_, Vec<&[usize]>) = (network.output().size(), chosen.chunks(network.pass_size()).collect());
    let scored = run.workers.map(chunks.len(), |chunk| {
        let (inputs, truth) = rows_of(examples, chunks[chunk], [network.input().size(), classes]);
        (network.run(&inputs), truth)
    });
    let (scores, truth): (Vec<_>, Vec<_>) = scored.into_iter().unzip();
    let (scores, truth) = (scores.concat(), truth.concat());
    let scored = (!chosen.is_empty()).then(|| Scored::classes(&scores, classes, &truth, groups));
    let Some(Layer { stage: Stage::Nucleus(nucleus), parameters, .. }) =
        network.layers().last().filter(|_| Calibration::covers(&truth, classes))
    else {
        return (scored, None);
    };
    let Calibration { temperature, threshold } = Calibration::fit(&scores, classes, &truth);
    let (range, step, outputs) = (parameters.clone(), nucleus.step(), nucleus.neurons()..nucleus.targets());
    for row in network.parameters_mut()[range].chunks_exact_mut(step) {
        row[outputs.clone()].iter_mut().for_each(|weight| *weight /= temperature);
    }
    (scored, Some(threshold))
}

/// For a model that was read from a file.
pub(crate) fn intact(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Data("its parts do not fit each other".into())) }
}
