//! The terms of a table model, in the user's words.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a table model found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TermsExplanation {
    /// The significant terms, strongest first.
    pub terms: Vec<ExplainedTerm>,
    /// Absent for the kinds of model that look for no terms.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<TermSearch>,
}

/// A product of conditions, each +1 where it holds and -1 where it does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExplainedTerm {
    /// The distinct columns that it is made of.
    pub columns: Vec<String>,
    /// Such as `rs12 = AG` or `age > 61.5`.
    pub conditions: Vec<String>,
    /// What the product is multiplied by: in log-odds of `class`, or in the units of a continuous target.
    pub weight: f64,
    /// Corrected for every term that could have been searched, and given the other terms. It may underflow to 0.
    pub p_value: f64,
    pub log10_p_value: f64,
    /// The class that it tells from the others. Of several, the one with the strongest evidence.
    pub class: Option<String>,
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TermSearch {
    pub rows: usize,
    /// The number of conditions that terms could be made of.
    pub conditions: usize,
    /// Every product of up to this many conditions was scored. It is 0 for the implicit model, which descends a gradient.
    pub exhaustive_order: usize,
    /// The allowed chance of any false term.
    pub significance: f64,
    pub covariates: Vec<String>,
}

impl ExplainedTerm {
    /// Such as `3.1e-412`, which no float can hold.
    pub fn p_value_text(&self) -> String {
        let exponent = (self.log10_p_value - 9.95_f64.log10()).floor() + 1.0;
        format!("{:.1}e{exponent}", 10_f64.powf(self.log10_p_value - exponent))
    }

    /// Three significant digits, with the sign.
    pub fn weight_text(&self) -> String {
        let decimals = (2.0 - self.weight.abs().log10().floor()).clamp(0.0, 12.0) as usize;
        format!("{:+.decimals$}", self.weight)
    }
}

impl TermsExplanation {
    /// One sentence for the model's summary.
    pub(super) fn headline(&self) -> Option<String> {
        let search = self.search.as_ref()?;
        let found = self
            .terms
            .iter()
            .map(|term| term.conditions.len())
            .max()
            .map_or("Nothing found: no significant term".into(), |order| {
                format!("Significant terms: {}, of order up to {order}", self.terms.len())
            });
        Some(match search.exhaustive_order {
            0 => format!("{found}."),
            order => format!("{found}; the search was exhaustive up to order {order}."),
        })
    }

    /// What was found, what was searched and how to read it, one sentence each.
    pub fn sentences(&self) -> Vec<String> {
        let Some(search) = &self.search else { return Vec::new() };
        let (level, conditions, rows) = (search.significance, search.conditions, search.rows);
        let mut sentences = vec![match self.terms.len() {
            0 => format!("Nothing found: no term is significant at {level}, corrected for the whole search."),
            1 => format!("1 term is significant at {level}, corrected for the whole search."),
            count => format!("{count} terms are significant at {level}, corrected for the whole search."),
        }];
        sentences.push(match search.exhaustive_order {
            0 => format!("Gradient descent looked among {conditions} conditions in {rows} rows, and covered no order exhaustively."),
            order if order >= conditions => format!("Every order was covered exhaustively, among {conditions} conditions in {rows} rows."),
            order => format!(
                "Orders up to {order} were covered exhaustively, among {conditions} conditions in {rows} rows; a longer term \
                 may have been missed."
            ),
        });
        if !search.covariates.is_empty() {
            sentences.push(format!("Adjusted for {}.", search.covariates.join(", ")));
        }
        if !self.terms.is_empty() {
            sentences.push("A term is the product of its conditions, each +1 where it holds and -1 elsewhere.".into());
        }
        sentences
    }
}

impl fmt::Display for TermsExplanation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.sentences().iter().try_for_each(|sentence| writeln!(out, "{sentence}"))?;
        if self.terms.is_empty() {
            return Ok(());
        }
        let width = self.terms.iter().filter_map(|term| Some(term.class.as_ref()?.chars().count().max(5) + 2)).max();
        let (class, width) = width.map_or(("", 0), |width| ("class", width));
        writeln!(out, "\n{:>9}  {:>10}  {class:width$}term", "weight", "p-value")?;
        for term in &self.terms {
            let (class, product) = (term.class.as_deref().unwrap_or_default(), term.conditions.join("] × ["));
            writeln!(out, "{:>9}  {:>10}  {class:width$}[{product}]", term.weight_text(), term.p_value_text())?;
        }
        Ok(())
    }
}
