//! Table models.

use serde::{Deserialize, Serialize};

use crate::data::Labels;
use crate::model::Fitted;
use crate::run::Run;
use crate::{Error, Options, Result, Table, Target, Workers};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableModel {}

#[derive(Clone, Debug, Serialize)]
pub struct TermsExplanation {}

impl std::fmt::Display for TermsExplanation {
    fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result {
        Ok(())
    }
}

pub(crate) fn fit(_: &Table, _: &Target, _groups: Option<&Labels>, _: &Options, _: Run) -> Result<Fitted<TableModel>> {
    Err(Error::Unsupported("tables are not built yet".into()))
}

impl TableModel {
    /// The columns that the model was trained on, in order.
    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        std::iter::empty()
    }

    /// The column that the target came from, if it had a name.
    pub fn target_name(&self) -> Option<&str> {
        None
    }

    /// Rows by classes; one value a row for a regressor.
    pub(crate) fn predict(&self, _: &Table, _: &Workers) -> Result<Vec<f64>> {
        Err(Error::Unsupported("tables are not built yet".into()))
    }

    /// After loading: whether the parts fit together, so that prediction cannot panic. No classes means a regressor.
    pub(crate) fn check(&self, _classes: usize) -> Result<()> {
        Ok(())
    }

    pub(crate) fn terms(&self) -> Option<TermsExplanation> {
        None
    }

    pub(crate) fn nucleus(&self) -> Option<crate::classic::NucleusExplanation> {
        None
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct TableOptions {}

impl TableOptions {
    pub(crate) fn check(&self) -> Result<()> {
        Ok(())
    }
}
