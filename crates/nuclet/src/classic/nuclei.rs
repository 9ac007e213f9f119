//! The nucleus network, and stacks of nuclei, which the paper leaves as future work.
//!
//! A stack grows greedily. A trained nucleus passes on its neurons beside its scores; the next is wired to their
//! relevance, and starts by repeating those scores; then all are trained together.

use rand::seq::IndexedRandom;

use super::rows::{Findings, RowNetwork};
use super::teacher::Teacher;
use crate::Result;
use crate::data::LabelledRows;
use crate::network::{Activation, Network, Nucleus, Shape, Stage};
use crate::wiring::{self, Bins, Search};

/// Values from which relevance is counted, unless that would leave a class with few examples.
const RELEVANCE_VALUES: usize = 10_000_000;
const ROWS_PER_CLASS: usize = 20;
/// Where the training pictures are always black, only the first weights decide what a background does.
const FIRST_WEIGHTS: f32 = 0.2;

pub(super) fn train(teacher: &Teacher) -> Result<RowNetwork> {
    let options = &teacher.options.nucleus;
    let count = (RELEVANCE_VALUES / teacher.input.size()).max(ROWS_PER_CLASS * teacher.classes);
    let sample: Vec<usize> = teacher.training.sample(&mut teacher.run.stream("relevance", 0), count).copied().collect();
    let usual = Search::new(options.search);
    let mut search = Search {
        neurons: teacher.neurons(),
        activation: if options.classic { Activation::Logistic } else { Activation::Relu },
        lambda: options.lambda,
        steps: options.search_steps.unwrap_or(usual.steps),
        bins: teacher.bins,
        population: Some(teacher.training.len()),
        ..usual
    };
    let mut network = Network::from_parts(teacher.input, Vec::new(), Default::default())?;
    let mut findings = Vec::new();
    for level in 0..options.nuclei {
        let (mut values, labels) = teacher.rows(&sample);
        if level > 0 {
            network = with_neurons_passed_on(&network)?;
            (values, search.bins) = (network.run(&values), Bins::Quartiles);
        }
        let rows =
            LabelledRows { values: &values, width: network.output().size(), labels: &labels, classes: teacher.classes };
        let searched = wiring::search(rows, &search, teacher.run)?;
        drop(values);
        network = network.followed_by(&fresh(&searched.nucleus, level, teacher)?)?;
        teacher.train(&mut network)?;
        findings.push(Findings { objective: searched.objective, relevance: searched.relevance.into() });
    }
    Ok(RowNetwork { network, findings })
}

fn fresh(searched: &Nucleus, level: usize, teacher: &Teacher) -> Result<Network> {
    let [inputs, neurons, classes] = [searched.inputs(), searched.neurons(), searched.outputs()];
    let repeats = |source: usize, target: usize| level > 0 && source < classes && target == neurons + source;
    let wired = |source, target| searched.connects(source, target) || repeats(source, target);
    let stages = vec![Stage::Nucleus(Nucleus::new([inputs, neurons, classes], searched.activation(), wired))];
    let mut network = Network::new(Shape::flat(inputs), stages, &mut teacher.run.stream("weights", level as u64))?;
    for (source, row) in network.parameters_mut().chunks_exact_mut(searched.step()).take(inputs).enumerate() {
        for (target, weight) in row.iter_mut().enumerate() {
            *weight = if repeats(source, target) { 1.0 } else { FIRST_WEIGHTS * *weight };
        }
    }
    if level == 0 {
        // Up to ten outputs start at one half, from where the energy rule gains most on backgrounds.
        teacher.start_at_odds(&mut network, classes as f32 / 10.0);
    }
    Ok(network)
}

/// The same network, whose last nucleus has one more output for each neuron: a copy of it.
fn with_neurons_passed_on(network: &Network) -> Result<Network> {
    let (below, last) = network.split_at(network.layers().len() - 1);
    let Stage::Nucleus(old) = &last.layers()[0].stage else { unreachable!("a stack holds only nuclei") };
    let copy_of = |source: usize| source.checked_sub(old.inputs()).map(|neuron| old.targets() + neuron);
    let wired = |source, target| {
        if target < old.targets() { old.connects(source, target) } else { copy_of(source) == Some(target) }
    };
    let new = Nucleus::new([old.inputs(), old.neurons(), old.targets()], old.activation(), wired);
    let mut parameters = vec![0.0; (new.sources() + 1) * new.step()];
    let rows = parameters.chunks_exact_mut(new.step()).zip(last.parameters().chunks_exact(old.step()));
    for (source, (row, learned)) in rows.enumerate() {
        row[..old.targets()].copy_from_slice(&learned[..old.targets()]);
        if let Some(copy) = copy_of(source).filter(|_| source < old.sources()) {
            row[copy] = 1.0;
        }
    }
    below.followed_by(&Network::from_parts(last.input(), vec![Stage::Nucleus(new)], parameters.into())?)
}
