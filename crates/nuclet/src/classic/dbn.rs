//! The deep belief network (Hinton, Osindero and Teh, 2006): logistic layers of 500 and 300 units, each first trained
//! as a restricted Boltzmann machine by one step of contrastive divergence.

use nuclet_kernels::{math, vectorised};

use super::Teacher;
use crate::Result;
use crate::network::{Activation, Network, Nucleus, Pass, Shape, Stage};
use crate::random::Draw;
use crate::train::{self, Chunk, Lesson, Schedule};

const RATE: f32 = 0.005;
/// Each machine sees this share of the examples that the supervised training sees.
const SHARE_OF_VISITS: usize = 5;

/// The pre-trained layers, and a fresh output layer.
pub(super) fn network(teacher: &Teacher) -> Result<Network> {
    let mut network = Network::from_parts(teacher.input, Vec::new(), Default::default())?;
    let dense = |inputs: usize, outputs: usize, index: u64| {
        let stages = vec![Stage::Nucleus(Nucleus::dense(inputs, outputs))];
        Network::new(Shape::flat(inputs), stages, &mut teacher.run.stream("weights", index))
    };
    for (index, hidden) in (0..).zip([5, 3].map(|halves| (halves * teacher.neurons()).div_ceil(2))) {
        let visible = network.output().size();
        let mut machine = dense(visible, hidden + 1, index)?;
        let lesson = Boltzmann { teacher, below: &network, binary: teacher.unit_range || index > 0 };
        let supervised = teacher.schedule();
        let schedule =
            Schedule { batch: supervised.batch, ..Schedule::adam(supervised.visits.div_ceil(SHARE_OF_VISITS), RATE) };
        let phase = format!("pre-training layer {}", index + 1);
        train::fit(&mut machine, &lesson, teacher.training, &schedule, &phase, teacher.run)?;
        network = network.followed_by(&hidden_layer(&machine, visible, hidden)?)?;
    }
    network.followed_by(&dense(network.output().size(), teacher.classes, 2)?)
}

/// The machine's way up, without the unit that is always on.
fn hidden_layer(machine: &Network, visible: usize, hidden: usize) -> Result<Network> {
    let layer = Nucleus::dense(visible, hidden);
    let mut parameters = vec![0.0; (visible + 1) * layer.step()];
    let learned = machine.parameters().chunks_exact(machine.parameters().len() / (visible + 1));
    for (row, learned) in parameters.chunks_exact_mut(layer.step()).zip(learned) {
        row[..hidden].copy_from_slice(&learned[..hidden]);
    }
    let stages = vec![Stage::Nucleus(layer), Stage::Activate(Activation::Logistic)];
    Network::from_parts(Shape::flat(visible), stages, parameters.into())
}

/// Contrastive divergence on a dense layer. Its last output is always on, so that its weights are the visible biases;
/// and its input gradient is the way down.
struct Boltzmann<'a> {
    teacher: &'a Teacher<'a>,
    below: &'a Network,
    /// Whether the visible units are logistic, or Gaussian.
    binary: bool,
}

impl Lesson for Boltzmann<'_> {
    /// The loss is the squared error of the reconstruction.
    fn learn(&self, machine: &Network, chunk: Chunk, pass: &mut Pass, gradient: &mut [f32]) -> f32 {
        let data = self.below.run(&self.teacher.rows(chunk.examples).0);
        pass.input(machine, chunk.examples.len()).copy_from_slice(&data);
        let hidden = correlate(machine, -1.0, pass, gradient);
        for (state, probability) in pass.output_and_gradient(machine).1.iter_mut().zip(hidden) {
            *state = chunk.random.chance(probability).into();
        }
        let (visible, potentials) = pass.input_gradient(machine);
        visible.copy_from_slice(potentials);
        if self.binary {
            vectorised!(Activation::Logistic.apply(visible));
        }
        let error = vectorised!(math::sum_pairs(visible, &data, |a, b| (a - b) * (a - b)));
        correlate(machine, 1.0, pass, gradient);
        error
    }
}

/// Adds `sign` times the products of the pass's visible units with the hidden probabilities, and returns those.
fn correlate(machine: &Network, sign: f32, pass: &mut Pass, gradient: &mut [f32]) -> Vec<f32> {
    let (mut hidden, width) = (pass.forward(machine).to_vec(), machine.output().size());
    vectorised!(Activation::Logistic.apply(&mut hidden));
    hidden.chunks_exact_mut(width).for_each(|row| row[width - 1] = 1.0);
    pass.output_and_gradient(machine).1.iter_mut().zip(&hidden).for_each(|(slope, hidden)| *slope = sign * hidden);
    pass.add_parameter_gradient(machine, gradient);
    hidden
}
