//! The terms of a table model, in the user's words.

use serde::{Deserialize, Serialize};

/// What a table model found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TermsExplanation {
    /// The significant main effects and interactions, strongest first; then those that follow from others.
    pub terms: Vec<ExplainedTerm>,
    /// Significant terms of variants so close together that they may only tag one cause that is not in the table.
    pub linked: Vec<ExplainedTerm>,
    /// The pairs of columns with the most evidence, significant or not.
    pub best_pairs: Vec<ExplainedTerm>,
    /// Absent for the kinds of model that look for no terms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<TermSearch>,
    /// Why the terms must not be believed, for a model whose test was faulty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

/// One column's main effect, or the interaction of several.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExplainedTerm {
    /// The distinct columns that it is made of.
    pub columns: Vec<String>,
    /// The factors that it is the product of. A condition, such as `rs12 = A/G` or `age > 61.5`, is +1 where it holds
    /// and -1 elsewhere. A number or a dose, such as `age` or `rs12 copies of G`, is in its own units.
    pub conditions: Vec<String>,
    /// What the product is multiplied by: in log-odds of `class`, or in the units of a continuous target.
    pub weight: f64,
    /// The weight's 95% interval, which is not corrected for the search.
    pub interval: Option<[f64; 2]>,
    /// Corrected for every term that could have been searched, and given the other terms. It may underflow to 0.
    /// It is NaN if the explanation has a warning.
    pub p_value: f64,
    pub log10_p_value: f64,
    /// As if this term alone had been tested.
    pub log10_uncorrected_p_value: Option<f64>,
    /// The class that it tells from the others. Of several, the one with the strongest evidence.
    pub class: Option<String>,
    /// One for each column, if any is a variant from a genotype file.
    pub chromosomes: Vec<Option<String>>,
    pub positions: Vec<Option<u64>>,
    pub is_linked: bool,
    /// The columns of each of the stronger terms that this one is the product of.
    pub follows_from: Vec<Vec<String>>,
    /// Whether a number's main effect is more than a line or a step. Its weight is then the slope of the best line.
    pub is_curved: bool,
    /// For a number's main effect: values, each with its effect less that at the median.
    pub curve: Vec<[f64; 2]>,
    /// What the `levels` of each combination describe: the columns or, for a long term, its sign.
    pub axes: Vec<String>,
    pub combinations: Vec<Combination>,
}

/// The training rows that share some levels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Combination {
    pub levels: Vec<String>,
    pub rows: usize,
    /// The share of the term's class, or the mean of the target. Withheld for very few rows, which it would disclose.
    pub outcome: Option<f64>,
}

/// What was searched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TermSearch {
    pub rows: usize,
    /// The columns, and the conditions and numbers among them, that terms could be made of.
    pub columns: usize,
    pub conditions: usize,
    /// Every product of up to this many columns was scored. It is 0 for the implicit model, which descends a gradient.
    pub exhaustive_order: usize,
    /// The allowed chance of any false term.
    pub significance: f64,
    pub covariates: Vec<String>,
    /// For genotypes: the share of the variance that the tests put down to kinship. Of several classes, the largest.
    pub heritability: Option<f32>,
}

impl ExplainedTerm {
    pub fn is_interaction(&self) -> bool {
        self.columns.len() > 1
    }
}

impl TermsExplanation {
    /// Takes back the p-values of a model of format 1.
    pub(super) fn withdraw(&mut self) {
        const WARNING: &str = "This model's terms were tested by a faulty method, which reported interactions that do not \
                               exist and missed real ones. Its p-values are withheld: train it again to test the terms. Its \
                               predictions are not affected.";
        self.warning = self.search.as_ref().map(|_| WARNING.into());
        self.terms.iter_mut().for_each(|term| (term.p_value, term.log10_p_value) = (f64::NAN, f64::NAN));
    }
}
