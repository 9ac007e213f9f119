//! LeNet-5: 6 and 16 filters of 5x5, the first padded by 2, each pooled; then 120 and 84 units.
//!
//! The classic form has tanh units and average pooling. Departures from LeCun and others (1998): every filter hears
//! every channel, pooling has no weights, and the outputs are ordinary units.

use super::Teacher;
use crate::Result;
use crate::network::{Activation, Local, Network, Nucleus, Pool, Stage};
use crate::prepare::Survey;

/// The least side that leaves a 2x2 map after both stages.
const LEAST_SIDE: usize = 16;

/// The pictures' own shape, within what the stages suit, and divisible by both poolings.
pub(super) fn frame(survey: &Survey) -> [usize; 2] {
    survey.frame(28 * 28..=32 * 32, LEAST_SIDE).map(|side| (side + 2) / 4 * 4)
}

pub(super) fn network(teacher: &Teacher) -> Result<Network> {
    let classic = teacher.options.nucleus.classic;
    let mut stages = Vec::new();
    for (filters, padding) in [(6, 2), (16, 0)] {
        stages.push(Stage::Local(Local { filters, size: 5, stride: 1, padding, rectify: !classic }));
        stages.extend(classic.then_some(Stage::Activate(Activation::Tanh)));
        stages.push(Stage::Pool(if classic { Pool::Mean } else { Pool::Max }));
    }
    let mut width = 16 * (teacher.input.width / 4).saturating_sub(2) * (teacher.input.height / 4).saturating_sub(2);
    for units in [120, 84] {
        stages.push(Stage::Nucleus(Nucleus::dense(width, units)));
        stages.push(Stage::Activate(if classic { Activation::Tanh } else { Activation::Relu }));
        width = units;
    }
    stages.push(Stage::Nucleus(Nucleus::dense(width, teacher.classes)));
    Network::new(teacher.input, stages, &mut teacher.run.stream("weights", 0))
}
