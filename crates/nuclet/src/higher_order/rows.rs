//! The explicit network over rows of floats.

use serde::{Deserialize, Serialize};

use super::options::MOST_ORDER;
use super::{monomials, units};
use crate::classic::scoring;
use crate::data::LabelledRows;
use crate::network::Network;
use crate::run::Run;
use crate::{Options, Result};

/// For each class, a weight on every product of up to `order` columns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowPolynomial {
    width: usize,
    order: usize,
    network: Network,
}

impl RowPolynomial {
    /// The columns should be standardised, or -1 and +1.
    pub fn fit(rows: LabelledRows, options: &Options, run: Run) -> Result<Self> {
        rows.check()?;
        let (width, order) = (rows.width, options.higher_order.order.unwrap_or(2));
        monomials::afford(
            width,
            order,
            rows.classes,
            "lower --order, use fewer columns, or search with --model terms",
        )?;
        let fill = |row: usize, out: &mut [f32]| monomials::expand(rows.row(row), order, out);
        let count = monomials::count(width, order) as usize;
        let examples = units::Summed { fill: &fill, count, labels: rows.labels, classes: rows.classes };
        let network = units::train(examples, &(0..rows.labels.len()).collect::<Vec<_>>(), false, options, run)?;
        Ok(Self { width, order, network })
    }

    /// A row of probabilities for each row of `values`, on the calling thread.
    pub fn predict(&self, values: &[f32]) -> Vec<f32> {
        scoring::read(&self.network, values.chunks_exact(self.width), |row, out| {
            monomials::expand(row, self.order, out)
        })
    }

    /// For a network that was read from a file.
    pub fn check(&self, width: usize, classes: usize) -> Result<()> {
        scoring::intact(width == self.width && (1..=MOST_ORDER).contains(&self.order))?;
        self.network.check(monomials::count(width, self.order) as usize, classes)
    }

    /// What was built.
    pub fn notes(&self) -> Vec<String> {
        let (weights, Self { width, order, .. }) = (self.network.input().size() + 1, self);
        vec![format!("Each class has {weights} weights: every product of up to {order} of {width} inputs (Eq. 1).")]
    }
}
