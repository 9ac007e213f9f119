//! An explanation as sentences and lists, for the terminal and the report.

use std::fmt;

use super::{ExplainedTerm, TermsExplanation};

/// Some of an explanation's terms, under a title.
pub struct TermList<'a> {
    pub title: &'static str,
    /// How to read it.
    pub guide: &'static str,
    pub terms: Vec<&'a ExplainedTerm>,
    /// Whether its terms are significant.
    pub is_claimed: bool,
}

impl ExplainedTerm {
    /// Such as `3.1e-412`, which no float can hold.
    pub fn p_value_text(&self) -> String {
        power_of_ten(self.log10_p_value)
    }

    /// Three significant digits, with the sign.
    pub fn weight_text(&self) -> String {
        self.like_weight(self.weight)
    }

    /// The factors, with what else there is to say of the term.
    pub fn product_text(&self) -> String {
        let mut text = format!("[{}]", self.conditions.join("] × ["));
        if !self.follows_from.is_empty() {
            let parts: Vec<String> = self.follows_from.iter().map(|columns| columns.join(" × ")).collect();
            text += &format!(", follows from ({})", parts.join(") and ("));
        }
        text + if self.is_curved { ", curved" } else { "" } + if self.is_linked { ", linked" } else { "" }
    }

    fn like_weight(&self, value: f64) -> String {
        let size = self.interval.map_or(0.0, |[low, high]| 0.5 * (high - low)).max(self.weight.abs());
        format!("{value:+.*}", (2.0 - size.log10().floor()).clamp(0.0, 12.0) as usize)
    }

    fn place_text(&self) -> String {
        let place = |(chromosome, position): (&Option<String>, &Option<u64>)| match (chromosome, position) {
            (Some(chromosome), Some(position)) => format!("{chromosome}:{position}"),
            _ => "–".into(),
        };
        let places = self.chromosomes.iter().zip(&self.positions).map(place);
        if self.positions.iter().any(Option::is_some) { places.collect::<Vec<_>>().join(", ") } else { String::new() }
    }
}

impl TermList<'_> {
    /// The headings and then a line for each term, without the columns that no term fills.
    pub fn cells(&self) -> Vec<Vec<String>> {
        let headings =
            ["term", "position", "class", "weight", "95% interval", "p-value", "uncorrected"].map(String::from);
        let line = |term: &&ExplainedTerm| {
            let interval = term.interval.map(|ends| ends.map(|end| term.like_weight(end)).join(" to "));
            let uncorrected = term.log10_uncorrected_p_value.filter(|_| !self.is_claimed).map(power_of_ten);
            let [class, interval, uncorrected] =
                [term.class.clone(), interval, uncorrected].map(Option::unwrap_or_default);
            [
                term.product_text(),
                term.place_text(),
                class,
                term.weight_text(),
                interval,
                term.p_value_text(),
                uncorrected,
            ]
        };
        let lines: Vec<[String; 7]> = self.terms.iter().map(line).collect();
        let filled: Vec<usize> =
            (0..headings.len()).filter(|&column| lines.iter().any(|line| !line[column].is_empty())).collect();
        [&headings]
            .into_iter()
            .chain(&lines)
            .map(|line| filled.iter().map(|&column| line[column].clone()).collect())
            .collect()
    }
}

impl TermsExplanation {
    /// One sentence for the model's summary.
    pub(super) fn headline(&self) -> Option<String> {
        let found = self
            .counts()
            .map_or("Nothing found: no significant term".into(), |counts| format!("Significant: {counts}"));
        Some(match self.search.as_ref()?.exhaustive_order {
            0 => format!("{found}."),
            order => format!("{found}; the search was exhaustive up to order {order}."),
        })
    }

    /// What was found, what was searched and how to read it, one sentence each.
    pub fn sentences(&self) -> Vec<String> {
        let Some(search) = self.search.as_ref().filter(|_| self.warning.is_none()) else {
            return Vec::from_iter(self.warning.clone());
        };
        let (level, columns, rows) = (search.significance, search.columns, search.rows);
        let mut sentences = vec![match self.counts() {
            None => format!("Nothing found: no term is significant at {level}, corrected for the whole search."),
            Some(counts) => format!("Significant at {level}, corrected for the whole search: {counts}."),
        }];
        sentences.push(match search.exhaustive_order {
            0 => format!("Gradient descent looked among {columns} columns in {rows} rows, and covered no order exhaustively."),
            order if order >= columns => format!("Every order was covered exhaustively, among {columns} columns in {rows} rows."),
            order => format!(
                "Orders up to {order} were covered exhaustively, among {columns} columns in {rows} rows; a longer term may \
                 have been missed."
            ),
        });
        if !search.covariates.is_empty() {
            sentences.push(format!("Adjusted for {}.", search.covariates.join(", ")));
        }
        sentences.extend(search.heritability.map(|share| {
            format!(
                "Adjusted for relatedness and population structure, which account for about {:.0}% of the variance.",
                100.0 * share
            )
        }));
        if !self.lists().is_empty() {
            sentences
                .push("A condition is +1 where it holds and -1 elsewhere, and a number is in its own units.".into());
        }
        sentences
    }

    /// The terms by their kind, without the empty lists.
    pub fn lists(&self) -> Vec<TermList<'_>> {
        let list = |title, guide, terms, is_claimed| TermList { title, guide, terms, is_claimed };
        let (interactions, mains) = self.terms.iter().partition(|term| term.is_interaction());
        let lists = match self.warning {
            Some(_) => vec![list(
                "Untested terms",
                "These are part of the model, and no findings.",
                self.terms.iter().collect(),
                false,
            )],
            None => vec![
                list(
                    "Interactions",
                    "Each adds to its columns' main effects and lower interactions.",
                    interactions,
                    true,
                ),
                list("Main effects", "Each is one column's effect, averaged over the others.", mains, true),
                list(
                    "Linked",
                    "These variants lie close together. They may only tag one cause that is not in the table, so they are not \
                     counted as interactions.",
                    self.linked.iter().collect(),
                    true,
                ),
                list(
                    "Best pairs",
                    "The pairs with the most evidence, significant or not.",
                    self.best_pairs.iter().collect(),
                    false,
                ),
            ],
        };
        lists.into_iter().filter(|list| !list.terms.is_empty()).collect()
    }

    /// Such as `2 main effects and no interaction`; `None` if nothing is significant.
    fn counts(&self) -> Option<String> {
        let counted = |count: usize, noun: &str| match count {
            0 => format!("no {noun}"),
            1 => format!("1 {noun}"),
            _ => format!("{count} {noun}s"),
        };
        let interactions = self.terms.iter().filter(|term| term.is_interaction()).count();
        let mut text = [counted(self.terms.len() - interactions, "main effect"), counted(interactions, "interaction")]
            .join(" and ");
        if !self.linked.is_empty() {
            text += &format!(", besides {}", counted(self.linked.len(), "linked term"));
        }
        (self.terms.len() + self.linked.len() > 0).then_some(text)
    }
}

impl fmt::Display for TermsExplanation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.sentences().iter().try_for_each(|sentence| writeln!(out, "{sentence}"))?;
        for list in self.lists() {
            writeln!(out, "\n{}. {}", list.title, list.guide)?;
            let cells = list.cells();
            let width = |column: usize| cells.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
            let widths: Vec<usize> = (0..cells[0].len()).map(width).collect();
            for line in &cells {
                // The term comes last, since it may be far longer than the rest.
                line.iter().zip(&widths).skip(1).try_for_each(|(cell, width)| write!(out, "  {cell:>width$}"))?;
                writeln!(out, "  {}", line[0])?;
            }
        }
        Ok(())
    }
}

/// Empty for NaN.
fn power_of_ten(log10: f64) -> String {
    let exponent = (log10 - 9.95_f64.log10()).floor() + 1.0;
    match log10 {
        _ if log10.is_nan() => String::new(),
        -2.0.. => format!("{:.3}", 10_f64.powf(log10)),
        _ => format!("{:.1}e{exponent}", 10_f64.powf(log10 - exponent)),
    }
}
