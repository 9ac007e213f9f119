//! Searching the wiring of a nucleus (Liu, Gong and He, section 2).
//!
//! A wiring is good when the connecting density from each input to each output (Eq. 1) follows their relevance (Eq. 2).
//! No weight is involved, so one wiring is scored (Eqs. 3-6) in about a millisecond.
//!
//! During a search a wiring is a *mask*: floats of 0 or 1, laid out as the weights of a [`Nucleus`].

mod density;
mod gradient;
mod objective;
mod prune;
mod relevance;
mod swarm;
#[cfg(test)]
mod tests;

pub use density::densities;
use objective::Objective;
pub use relevance::Bins;
use relevance::Relevance;
use serde::{Deserialize, Serialize};

use crate::data::LabelledRows;
use crate::network::{Activation, Nucleus};
use crate::run::Run;
use crate::{Error, Result};

/// Possible connections that a search may hold in all its candidates, at up to 30 bytes each.
const MOST_CONNECTIONS: usize = 60_000_000;

/// How wirings are searched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Gradient ascent on the paper's objective, which reaches far higher values
    #[default]
    Gradient,
    /// The paper's binary particle swarm
    Swarm,
}

/// What to search for.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// Before unused ones are dropped.
    pub neurons: usize,
    pub activation: Activation,
    /// The weight of the density penalty in Eq. 6.
    pub lambda: f32,
    pub method: Method,
    /// Gradient steps or generations.
    pub steps: usize,
    pub bins: Bins,
    /// The size of the training set, if the rows are only a sample of it: Eq. 6 sums over all of it.
    pub population: Option<usize>,
}

impl Search {
    /// The paper's 200 neurons and lambda of 1, for continuous inputs.
    pub fn new(method: Method) -> Self {
        // A longer gradient search goes on raising J, but leaves too few connections to classify as well.
        let steps = if method == Method::Swarm { 300 } else { 30 };
        let activation = Activation::Relu;
        Self { neurons: 200, activation, lambda: 1.0, method, steps, bins: Bins::Quartiles, population: None }
    }
}

/// The result of a search.
#[derive(Clone, Debug)]
pub struct Searched {
    /// Without its unused neurons.
    pub nucleus: Nucleus,
    /// J of Eq. 6, before they were dropped.
    pub objective: f32,
    /// J at each step: of the swarm's best, or of the gradient search's sample.
    pub history: Vec<f32>,
    /// The mean relevance of Eq. 2 over the rows, as class by input.
    pub relevance: Vec<f32>,
}

/// Wires a nucleus from the rows' columns to their classes.
///
/// ```
/// use nuclet::run::Run;
/// use nuclet::data::LabelledRows;
/// use nuclet::wiring::{Method, Search, search};
///
/// // The first column tells the class, and the second does not.
/// let values = [0., 0., 0., 1., 1., 0., 1., 1.];
/// let rows = LabelledRows { values: &values, width: 2, labels: &[0, 0, 1, 1], classes: 2 };
/// let run = Run { seed: 0, workers: &Default::default(), progress: &nuclet::Silent };
/// let searched = search(rows, &Search { neurons: 4, ..Search::new(Method::Gradient) }, run)?;
/// let density = nuclet::wiring::densities(&searched.nucleus);
/// assert!(density[0] > density[1]);
/// # Ok::<(), nuclet::Error>(())
/// ```
pub fn search(rows: LabelledRows, search: &Search, run: Run) -> Result<Searched> {
    rows.check()?;
    let layout = Layout { inputs: rows.width, neurons: search.neurons, outputs: rows.classes };
    // A particle takes a fifth of the memory of the gradient search.
    let most = MOST_CONNECTIONS / if search.method == Method::Swarm { swarm::PARTICLES / 5 } else { 1 };
    if layout.len() > most {
        return Err(Error::Options(format!(
            "a nucleus of {} inputs, {} neurons and {} classes has about {} possible connections, past this search's \
             limit of {most}: use fewer neurons or fewer inputs",
            layout.inputs,
            layout.neurons,
            layout.outputs,
            layout.len()
        )));
    }
    let relevance = Relevance::count(rows, search.bins, run);
    let objective = Objective::new(&relevance, rows, layout, search, run);
    let (mask, history) = match search.method {
        Method::Gradient => gradient::search(&objective, search.steps, run)?,
        Method::Swarm => swarm::search(&objective, search.steps, run)?,
    };
    let nucleus = prune::pruned(layout, &mask, search.activation);
    Ok(Searched { nucleus, objective: objective.of(&mask, run.workers), history, relevance: relevance.means })
}

/// The shape of a mask: a row for each source (inputs, then neurons) and a column for each target (neurons, then outputs).
#[derive(Clone, Copy, Debug)]
struct Layout {
    inputs: usize,
    neurons: usize,
    outputs: usize,
}

impl Layout {
    fn sources(self) -> usize {
        self.inputs + self.neurons
    }

    /// The distance between rows, as in [`Nucleus::step`].
    fn step(self) -> usize {
        (self.neurons + self.outputs).next_multiple_of(16)
    }

    fn len(self) -> usize {
        self.sources().saturating_mul(self.step())
    }

    /// The targets that `source` may feed: a neuron feeds only later ones.
    fn targets_of(self, source: usize) -> std::ops::Range<usize> {
        (source + 1).saturating_sub(self.inputs)..self.neurons + self.outputs
    }

    /// Each source's possible connections, as places in a mask.
    fn possible(self) -> impl Iterator<Item = std::ops::Range<usize>> {
        (0..self.sources()).map(move |source| {
            let (row, targets) = (source * self.step(), self.targets_of(source));
            row + targets.start..row + targets.end
        })
    }
}
