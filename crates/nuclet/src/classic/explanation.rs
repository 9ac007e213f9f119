//! What a nucleus can say of its wiring.

use std::fmt;

use serde::Serialize;

use crate::network::{Nucleus, Shape};
use crate::wiring::densities;

/// Inputs named in the text of a table's nucleus.
const NAMED: usize = 8;

/// The wiring of a nucleus, or of a stack of them.
#[derive(Clone, Debug, Serialize)]
pub struct NucleusExplanation {
    /// For pictures: the shape of the first nucleus's inputs, which run by row, column and channel.
    pub frame: Option<Shape>,
    /// For tables: the names of the first nucleus's inputs.
    pub input_names: Vec<String>,
    /// From the inputs to the classes.
    pub nuclei: Vec<NucleusWiring>,
}

/// One nucleus.
#[derive(Clone, Debug, Serialize)]
pub struct NucleusWiring {
    pub inputs: usize,
    pub neurons: usize,
    /// One for each class. The outputs by which a stacked nucleus passes on its neurons are left out.
    pub outputs: usize,
    pub connections: usize,
    /// Neurons on the longest path from an input to an output.
    pub depth: usize,
    /// J of Eq. 6.
    pub objective: f32,
    /// For each neuron and then each output, what it hears. Neurons are numbered on from the inputs.
    pub sources: Vec<Vec<usize>>,
    /// For each class, each input's mean relevance (Eq. 2).
    pub relevance: Vec<Vec<f32>>,
    /// For each class, each input's connecting density (Eq. 1).
    pub density: Vec<Vec<f32>>,
}

impl NucleusWiring {
    /// `relevance` is class by input.
    pub fn of(nucleus: &Nucleus, objective: f32, relevance: &[f32]) -> Self {
        let (inputs, neurons) = (nucleus.inputs(), nucleus.neurons());
        let outputs = relevance.len() / inputs;
        let heard = |target: usize| {
            (0..inputs + target.min(neurons)).filter(|&source| nucleus.connects(source, target)).collect()
        };
        let sources: Vec<Vec<usize>> = (0..neurons + outputs).map(heard).collect();
        let by_class = |values: &[f32]| values.chunks_exact(inputs).take(outputs).map(<[f32]>::to_vec).collect();
        let mut wiring = Self {
            inputs,
            neurons,
            outputs,
            connections: sources.iter().map(Vec::len).sum(),
            depth: 0,
            objective,
            sources,
            relevance: by_class(relevance),
            density: by_class(&densities(nucleus)),
        };
        wiring.depth = wiring.depths().into_iter().max().unwrap_or(0);
        wiring
    }

    /// For each neuron, the neurons on the longest path that ends with it.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = Vec::with_capacity(self.neurons);
        for sources in &self.sources[..self.neurons] {
            let earlier = sources.iter().filter_map(|source| source.checked_sub(self.inputs));
            depths.push(1 + earlier.map(|neuron| depths[neuron]).max().unwrap_or(0));
        }
        depths
    }

    /// Connections from inputs to neurons, between neurons, from neurons to outputs, and from inputs to outputs.
    pub fn connections_by_kind(&self) -> [(&'static str, usize); 4] {
        let (neurons, outputs) = self.sources.split_at(self.neurons);
        let count = |targets: &[Vec<usize>], from_inputs: bool| {
            targets.iter().flatten().filter(|&&source| (source < self.inputs) == from_inputs).count()
        };
        [
            ("input to neuron", count(neurons, true)),
            ("neuron to neuron", count(neurons, false)),
            ("neuron to output", count(outputs, false)),
            ("input to output", count(outputs, true)),
        ]
    }

    /// The inputs with their mean density over the classes, densest first.
    pub fn densest_inputs(&self) -> Vec<(usize, f32)> {
        let mean = |input: usize| self.density.iter().map(|row| row[input]).sum::<f32>() / self.outputs as f32;
        let mut inputs: Vec<(usize, f32)> = (0..self.inputs).map(|input| (input, mean(input))).collect();
        inputs.sort_by(|a, b| b.1.total_cmp(&a.1));
        inputs
    }
}

impl fmt::Display for NucleusExplanation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (level, wiring) in self.nuclei.iter().enumerate() {
            let NucleusWiring { inputs, neurons, outputs, connections, depth, objective, .. } = wiring;
            let name = if self.nuclei.len() > 1 { format!("Nucleus {}", level + 1) } else { "Nucleus".into() };
            writeln!(formatter, "{name}: {inputs} inputs, {neurons} neurons at most {depth} deep, {outputs} outputs")?;
            writeln!(formatter, "  objective J       {objective:>9.1}")?;
            writeln!(formatter, "  connections       {connections:>9}")?;
            for (kind, count) in wiring.connections_by_kind() {
                writeln!(formatter, "    {kind:<16}{count:>9}")?;
            }
            if level == 0 && self.input_names.len() == *inputs {
                writeln!(formatter, "  densest inputs")?;
                for (input, density) in wiring.densest_inputs().into_iter().take(NAMED) {
                    writeln!(formatter, "    {density:.3}  {}", self.input_names[input].escape_debug())?;
                }
            }
        }
        Ok(())
    }
}
