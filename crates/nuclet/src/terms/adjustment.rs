//! What every test is adjusted for before any interaction is sought: covariates, strata, relatedness and main effects.

use super::groups::Groups;
use super::kinship::Kinship;
use super::main_effects::block_cost;
use super::regression::{Null, dot};
use super::selection::Selection;
use super::shapes;
use super::variable::Role;

/// Below this many nats, the covariates have left nothing to explain.
const NOTHING_LEFT: f64 = 2.0;

impl Selection<'_> {
    /// Returns whether any term could still be tested.
    pub fn adjust(&mut self, kinship: Option<&Kinship>) -> bool {
        let inputs = self.study.inputs;
        for (variable, column) in inputs.variables.iter().zip(0..) {
            if variable.description.role == Role::Covariate && (!variable.factors.is_empty() || variable.gap.is_some())
            {
                let line = shapes::line(inputs, column).filter(|_| variable.is_continuous());
                self.add_pieces(column, line.map_or_else(|| shapes::levels(inputs, column), |line| vec![line]));
            }
        }
        self.study.strata.extend(&inputs.strata);
        self.start_afresh();
        while self.refine_shapes() {}
        for codes in &inputs.codes {
            if self.differ(codes) {
                self.study.strata.push(codes);
                self.start_afresh();
            }
        }
        let can_test = self.null.can_test() && self.null.unexplained() > NOTHING_LEFT;
        self.grow_before_yielding();
        // Structure must be allowed for before main effects are chosen, and a strong variant then passes for heritability.
        for round in 0..2 {
            if let Some(kinship) = kinship.filter(|_| can_test && (round == 0 || self.study.relatives.is_some())) {
                self.fit_relatives(kinship);
            }
            if !self.grow_main_effects() {
                break;
            }
        }
        can_test
    }

    fn fit_relatives(&mut self, kinship: &Kinship) {
        self.study.relatives = None;
        let unrelated = Null::new(&self.study, self.null.fit.clone(), None);
        self.study.relatives = kinship.fit(unrelated.residuals(), self.study.workers);
        self.null = Null::new(&self.study, unrelated.fit, None);
    }

    /// Whether the residuals differ between groups by more than chance.
    fn differ(&self, groups: &Groups) -> bool {
        let (residuals, rows) = (self.null.residuals(), &self.null.fit.included);
        let sums = groups.sums(residuals.iter().copied()).into_iter().zip(groups.sums(rows.iter().copied()));
        let between: f64 = sums.map(|(sum, rows)| sum * sum / rows.max(1.0)).sum();
        0.5 * between * dot(rows, rows) / dot(residuals, residuals)
            > block_cost(groups.count) - 0.7 * (groups.count as f64).sqrt()
    }

    fn start_afresh(&mut self) {
        self.null = Null::of_all_rows(&self.study, self.effects.products(self.study.inputs));
    }
}
