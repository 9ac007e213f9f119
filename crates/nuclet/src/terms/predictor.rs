//! The weights with which the listed effects predict.

use std::sync::Arc;

use super::Found;
use super::effects;
use super::factor::Product;
use super::inputs::Inputs;
use super::regression::{Outcome, Regression, Study};
use super::variable::Role;
use crate::Result;
use crate::run::Run;

/// The ridge beside covariates of many levels. It draws a level towards the others as two more rows would.
const STRATUM_RIDGE: [f64; 2] = [8.0, 2.0];
/// Rounds of fitting each of several classes against the present scores of the others.
const ROUNDS: usize = 4;
const KEPT_VALUES: usize = 10_000_000;

/// For each outcome, products and their weights. The sums of several classes are those of a softmax.
pub(crate) fn fit(
    inputs: &Inputs,
    outcomes: &[Outcome],
    found: &[Found],
    run: Run,
) -> Result<Vec<Vec<(Product, f64)>>> {
    let strata = inputs.variables.iter().filter(|variable| variable.description.role == Role::Stratum);
    let levels: Vec<Product> = strata.flat_map(|variable| &variable.factors).map(|&factor| vec![factor]).collect();
    let included = Arc::new(vec![1.0; inputs.rows]);
    let (mut sums, mut weights) = (vec![Vec::<f32>::new(); outcomes.len()], vec![Vec::new(); outcomes.len()]);
    let mut fits: Vec<Option<Regression>> = vec![None; outcomes.len()];
    // For each row, the sum over classes of e to the score. Before the first round, every score is 0.
    let mut totals = vec![outcomes.len() as f64; inputs.rows];
    let rounds = if outcomes.len() > 1 { ROUNDS } else { 1 };
    for (turn, index) in (0..outcomes.len()).cycle().take(rounds * outcomes.len()).enumerate() {
        run.advance("weights", turn, rounds * outcomes.len())?;
        let mut study = Study::new(inputs, outcomes[index], run.workers);
        if !levels.is_empty() {
            study.ridge = STRATUM_RIDGE[usize::from(study.outcome.is_binary())];
        }
        let own = |sums: &[f32], row: usize| sums.get(row).map_or(1.0, |&sum| f64::from(sum.clamp(-15.0, 15.0)).exp());
        let others: Vec<f64> = (0..inputs.rows).map(|row| (totals[row] - own(&sums[index], row)).max(1e-7)).collect();
        study.offset = (outcomes.len() > 1).then(|| others.iter().map(|others| -others.ln() as f32).collect());
        let mut products = found[index].products.clone();
        effects::extend(&mut products, levels.iter().cloned());
        let earlier = fits[index].take().zip(study.offset.as_ref()).map(|(mut fit, offset)| {
            fit.sums = sums[index].iter().zip(offset).map(|(own, offset)| own + offset).collect();
            fit
        });
        let fit = Regression::new(&study, products, included.clone(), earlier.as_ref());
        if let Some(offset) = &study.offset {
            sums[index] = fit.sums.iter().zip(offset).map(|(sum, offset)| sum - offset).collect();
            totals = others.iter().enumerate().map(|(row, others)| others + own(&sums[index], row)).collect();
        }
        weights[index] = fit.products.iter().cloned().zip(fit.weights.iter().copied()).collect();
        // The next round starts from it, unless one such fit for each class would take too much memory.
        fits[index] = Some(fit).filter(|fit| fit.sums.len() * fit.products.len() * outcomes.len() < KEPT_VALUES);
    }
    Ok(weights)
}
