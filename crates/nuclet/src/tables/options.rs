//! The options of table models.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::options::require;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct TableOptions {
    /// Work for the term search beyond all pairs, where 1 is about a second of one core [default: 1; less for a tiny table]
    #[cfg_attr(feature = "clap", arg(long, value_name = "WORK"))]
    pub budget: Option<f64>,

    /// Columns that every term is adjusted for, and that are in no term
    #[cfg_attr(feature = "clap", arg(long, value_name = "LIST", value_delimiter = ','))]
    pub covariates: Vec<String>,

    /// The allowed chance of reporting any false term [default: 0.01]
    #[cfg_attr(feature = "clap", arg(long, value_name = "CHANCE"))]
    pub significance: Option<f64>,

    /// Product units of the implicit model [default: 16; 32 for more than two classes]
    #[cfg_attr(feature = "clap", arg(long, value_name = "K"))]
    pub units: Option<usize>,
}

impl TableOptions {
    pub(crate) fn check(&self) -> Result<()> {
        require(self.budget.is_none_or(|budget| (0.0..=1e6).contains(&budget)), "budget must be from 0 to 1,000,000")?;
        require(
            self.significance.is_none_or(|level| level > 0.0 && level <= 0.5),
            "significance must be above 0 and at most 0.5",
        )?;
        require(self.units.is_none_or(|units| (1..=4096).contains(&units)), "units must be from 1 to 4096")
    }
}
