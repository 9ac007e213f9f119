//! The nucleus paper's three networks.

use serde::{Deserialize, Serialize};

use crate::model::{Fitted, Inspection, Reader};
use crate::run::Run;
use crate::{Error, Labels, Options, Picture, PictureSource, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClassicModel {}

pub(crate) fn fit(
    _: &dyn PictureSource,
    _: &Labels,
    _groups: Option<&Labels>,
    _: &Options,
    _: Run,
) -> Result<Fitted<ClassicModel>> {
    Err(Error::Unsupported("not built yet".into()))
}

impl Reader for ClassicModel {
    fn read(&self, _: &mut dyn Iterator<Item = Picture>) -> Vec<f32> {
        Vec::new()
    }

    fn inspect(&self, picture: &Picture) -> Inspection {
        Inspection { seen: picture.clone().into_owned(), influence: None }
    }

    fn check(&self, _classes: usize) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct NucleusExplanation {}

impl ClassicModel {
    pub(crate) fn nucleus(&self) -> Option<NucleusExplanation> {
        None
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct NucleusOptions {}

impl NucleusOptions {
    pub(crate) fn check(&self) -> Result<()> {
        Ok(())
    }
}
