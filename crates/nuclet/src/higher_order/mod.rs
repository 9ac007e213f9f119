//! Güler's explicit higher-order networks (sections 1 and 2): one unit for each class, over products of the inputs.
//!
//! A weight that is shared by a class of products multiplies their sum. So every network here is a list of terms
//! and one linear layer, and the invariances are in the terms. [`HigherOrderModel`] reads pictures, and
//! [`RowPolynomial`] rows of floats.

mod histogram;
mod ink;
mod monomials;
mod options;
mod periodic;
mod rows;
mod sharing;
mod terms;
mod triangles;
mod units;

use std::sync::OnceLock;

pub use options::{HigherOrderOptions, Learning};
pub use rows::RowPolynomial;
use serde::{Deserialize, Serialize};
use terms::Terms;

use crate::classic::scoring;
use crate::model::{Fitted, Inspection, Job, Reader};
use crate::network::Network;
use crate::prepare::{Frames, Survey};
use crate::validation::{HeldOut, hold_out};
use crate::{Picture, Result, Workers};

/// An explicit network over pictures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HigherOrderModel {
    terms: Terms,
    network: Network,
    #[serde(default)]
    knows_blank: bool,
}

pub(crate) fn fit(job: Job) -> Result<Fitted<HigherOrderModel>> {
    let Job { pictures, labels, options, run, .. } = job;
    let classes = labels.names().len();
    let terms = Terms::choose(pictures, &Survey::of(pictures, run)?, classes, options, run)?;
    // Sums of shared terms are few and slow, so they are kept. Single products are many and quick, so they are not.
    let kept: Vec<OnceLock<Vec<f32>>> = vec![OnceLock::new(); if terms.are_shared() { pictures.len() } else { 0 }];
    let read = |example: usize, picture: &Picture, frame: &mut [f32]| {
        terms.framing.apply(picture, frame);
        if let Some(slot) = kept.get(example) {
            slot.get_or_init(|| {
                let mut sums = vec![0.0; terms.count()];
                terms.of_picture(picture, &mut sums);
                sums
            });
        }
    };
    let frames = Frames::read(pictures, terms.framing.frame, read, run)?;
    let HeldOut { split, groups, mut notes } = hold_out(&frames, job)?;

    let fill = |example: usize, out: &mut [f32]| match kept.get(example).and_then(OnceLock::get) {
        Some(sums) => out.copy_from_slice(sums),
        None => {
            let mut frame = vec![0.0; frames.shape().size()];
            frames.load(example, &mut frame);
            terms.of_frame(frame, out);
        }
    };
    let examples = units::Summed { fill: &fill, count: terms.count(), labels: labels.indices(), classes };
    let mut network = units::train(examples, &split.training, terms.are_shared(), options, run)?;
    let (validation, threshold) = scoring::calibrate(&mut network, &examples, &split.validation, &groups, run);

    notes.push(format!("Each class has {} weights: {}.", terms.count() + 1, terms.description()));
    let ignored = terms.ignores();
    let model = HigherOrderModel { terms, network, knows_blank: frames.has_blank_class(labels.indices()) };
    Ok(Fitted { model, validation, threshold, ignored, notes })
}

impl Reader for HigherOrderModel {
    fn read(&self, pictures: &mut dyn Iterator<Item = Picture>, _: &Workers) -> Vec<f32> {
        scoring::read(&self.network, pictures, |picture, out| self.terms.of_picture(&picture, out))
    }

    fn inspect(&self, picture: &Picture) -> Inspection {
        let framing = self.terms.framing;
        let mut frame = vec![0.0; framing.frame.size()];
        framing.apply(picture, &mut frame);
        Inspection { seen: framing.picture(&frame), influence: None }
    }

    fn knows_blank(&self) -> bool {
        self.knows_blank
    }

    fn check(&self, classes: usize) -> Result<()> {
        self.terms.check()?;
        self.network.check(self.terms.count(), classes)
    }
}
