//! A nucleus or a deep belief network over rows of floats.

use serde::{Deserialize, Serialize};

use super::teacher::Teacher;
use super::{NucleusExplanation, NucleusWiring, scoring};
use crate::data::LabelledRows;
use crate::network::{Floats, Network, Nucleus, Shape, Stage};
use crate::run::Run;
use crate::wiring::Bins;
use crate::{Options, Result};

/// A trained network, with what the search of its wiring found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowNetwork {
    /// Its outputs are scores, of which the probabilities are the softmax.
    pub(crate) network: Network,
    /// One for each nucleus that was searched.
    pub(super) findings: Vec<Findings>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Findings {
    pub objective: f32,
    /// As class by input.
    pub relevance: Floats,
}

impl RowNetwork {
    /// Trains a deep belief network if `options.model` names one, and otherwise a nucleus, on about standardised rows.
    pub fn fit(rows: LabelledRows, options: &Options, run: Run) -> Result<Self> {
        rows.check()?;
        let teacher = Teacher {
            examples: &rows,
            training: &(0..rows.labels.len()).collect::<Vec<_>>(),
            input: Shape::flat(rows.width),
            classes: rows.classes,
            bins: Bins::Quartiles,
            unit_range: false,
            options,
            run,
        };
        teacher.teach()
    }

    /// A row of probabilities for each row of `values`, on the calling thread.
    pub fn predict(&self, values: &[f32]) -> Vec<f32> {
        let rows = values.chunks_exact(self.network.input().size());
        scoring::read(&self.network, rows, |row, input| input.copy_from_slice(row))
    }

    /// For a network that was read from a file.
    pub fn check(&self, width: usize, classes: usize) -> Result<()> {
        self.network.check(width, classes)?;
        let fits = |(nucleus, findings): (&Nucleus, &Findings)| {
            nucleus.outputs() >= classes && findings.relevance.len() == classes * nucleus.inputs()
        };
        scoring::intact(self.searched().all(fits) && self.searched().count() == self.findings.len())
    }

    /// What was built: a sentence for each nucleus, or one for a layered network.
    pub fn notes(&self) -> Vec<String> {
        if self.findings.is_empty() {
            let weighted = self.network.layers().iter().filter(|layer| !layer.parameters.is_empty());
            let units = weighted.map(|layer| layer.output.size()).sum::<usize>() - self.network.output().size();
            let parameters = self.network.free_parameters().into_iter().filter(|&free| free).count();
            let connections = self.network.work();
            return vec![format!(
                "The network has {units} hidden units, {connections} connections and {parameters} parameters."
            )];
        }
        let describe = |(nucleus, findings): (&Nucleus, &Findings)| {
            let (neurons, connections, objective) = (nucleus.neurons(), nucleus.connections(), findings.objective);
            format!(
                "The nucleus has {neurons} neurons and {connections} connections; its wiring reached J = {objective:.1}."
            )
        };
        self.searched().map(describe).collect()
    }

    /// The wiring, unless none was searched.
    pub fn nucleus(&self, input_names: Vec<String>) -> Option<NucleusExplanation> {
        let describe =
            |(nucleus, findings): (_, &Findings)| NucleusWiring::of(nucleus, findings.objective, &findings.relevance);
        let nuclei: Vec<NucleusWiring> = self.searched().map(describe).collect();
        (!nuclei.is_empty()).then_some(NucleusExplanation { frame: None, input_names, nuclei })
    }

    fn searched(&self) -> impl Iterator<Item = (&Nucleus, &Findings)> {
        let nuclei = self.network.layers().iter().filter_map(|layer| match &layer.stage {
            Stage::Nucleus(nucleus) => Some(nucleus),
            _ => None,
        });
        nuclei.zip(&self.findings)
    }
}
