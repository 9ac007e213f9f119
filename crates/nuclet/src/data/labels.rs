//! Labels stay text everywhere; networks see their indices.

use std::collections::{BTreeSet, HashMap};

/// One name for each example, stored as indices into the distinct names.
#[derive(Clone, Debug, PartialEq)]
pub struct Labels {
    names: Vec<String>,
    indices: Vec<u32>,
}

impl Labels {
    /// The distinct names are sorted: by value when all are numbers, and otherwise as text.
    pub fn new<S: AsRef<str>>(labels: &[S]) -> Self {
        let mut names: Vec<&str> = labels.iter().map(AsRef::as_ref).collect::<BTreeSet<_>>().into_iter().collect();
        let value = |name: &str| name.parse::<f64>().ok().filter(|value| value.is_finite());
        if names.iter().all(|name| value(name).is_some()) {
            names.sort_by(|a, b| value(a).partial_cmp(&value(b)).expect("finite numbers are ordered"));
        }
        let index: HashMap<&str, u32> = names.iter().copied().zip(0..).collect();
        let indices = labels.iter().map(|label| index[label.as_ref()]).collect();
        Self { names: names.into_iter().map(str::to_owned).collect(), indices }
    }

    /// The distinct names, in the order of a model's probabilities.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each example's index into [`names`](Self::names).
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    pub fn name_of(&self, example: usize) -> &str {
        &self.names[self.indices[example] as usize]
    }

    pub fn len(&self) -> usize {
        self.indices.len()
    }

    pub fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }

    /// How many examples each name has.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        self.indices.iter().for_each(|&index| counts[index as usize] += 1);
        counts
    }

    /// The labels of some examples, with every name kept so that indices keep their meaning.
    pub fn select(&self, examples: &[usize]) -> Self {
        Self { names: self.names.clone(), indices: examples.iter().map(|&example| self.indices[example]).collect() }
    }
}

/// What is to be predicted.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Classes(Labels),
    Values(Vec<f64>),
}

impl Target {
    pub fn len(&self) -> usize {
        match self {
            Self::Classes(labels) => labels.len(),
            Self::Values(values) => values.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
