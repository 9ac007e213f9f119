//! The default picture model.

use serde::{Deserialize, Serialize};

use crate::model::{Fitted, Inspection, Reader};
use crate::run::Run;
use crate::{Error, Labels, Options, Picture, PictureSource, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RobustModel {}

pub(crate) fn fit(
    _: &dyn PictureSource,
    _: &Labels,
    _groups: Option<&Labels>,
    _: &Options,
    _: Run,
) -> Result<Fitted<RobustModel>> {
    Err(Error::Unsupported("not built yet".into()))
}

impl Reader for RobustModel {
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
