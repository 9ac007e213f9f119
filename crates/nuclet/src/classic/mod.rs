//! The nucleus paper's three networks: the nucleus, the deep belief network and LeNet, each under either rule.
//!
//! None sees a synthetic nuisance. [`ClassicModel`] reads pictures, and [`RowNetwork`] rows of floats.

mod contrast;
mod dbn;
mod energy;
mod explanation;
mod lenet;
mod nuclei;
mod options;
mod rows;
pub(crate) mod scoring;
mod teacher;

pub(crate) use contrast::Contrast;
pub use energy::{Energy, Sampler};
pub use explanation::{NucleusExplanation, NucleusWiring};
use nuclet_kernels::math;
pub use options::{NucleusOptions, Rule};
use rand::seq::IndexedRandom;
pub use rows::RowNetwork;
use serde::{Deserialize, Serialize};
use teacher::Teacher;

use crate::model::{Fitted, Inspection, Job, Reader};
use crate::prepare::{Frames, Framing, Survey};
use crate::random::Random;
use crate::train::Examples;
use crate::validation::{HeldOut, hold_out};
use crate::{Kind, Picture, Result, Workers};

/// Frames keep the pictures' own size between these areas.
const AREAS: std::ops::RangeInclusive<usize> = 1..=32 * 32;

/// One of the three networks, with the preparation of its pictures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClassicModel {
    pub(crate) framing: Framing,
    pub(crate) contrast: Contrast,
    pub(crate) rows: RowNetwork,
    #[serde(default)]
    knows_blank: bool,
}

/// Training pictures as a network's inputs.
pub(crate) struct Prepared<'a> {
    pub frames: &'a Frames,
    pub contrast: Contrast,
    pub classes: &'a [u32],
}

impl Prepared<'_> {
    pub fn fill(&self, example: usize, input: &mut [f32]) {
        self.frames.load(example, input);
        self.contrast.apply(input);
    }
}

impl Examples for Prepared<'_> {
    fn draw(&self, example: usize, _: &mut Random, input: &mut [f32], target: &mut [f32]) {
        self.fill(example, input);
        target[self.classes[example] as usize] = 1.0;
    }
}

pub(crate) fn fit(job: Job) -> Result<Fitted<ClassicModel>> {
    let Job { pictures, labels, options, run, .. } = job;
    let asked = Contrast::asked(options)?;
    let survey = Survey::of(pictures, run)?;
    let size = if options.model == Kind::Lenet { lenet::frame(&survey) } else { survey.frame(AREAS, 1) };
    let framing = Framing::new(&survey, size, !options.ignore.names(crate::options::Nuisance::Colour));
    let frames = Frames::read(pictures, framing.frame, |_, picture, out| framing.apply(picture, out), run)?;
    let HeldOut { split, groups, mut notes } = hold_out(&frames, job)?;

    let contrast = asked.unwrap_or_else(|| {
        let sample: Vec<usize> = split.training.sample(&mut run.stream("contrast", 0), 1000).copied().collect();
        Contrast::choose(&frames, labels, &sample)
    });
    let examples = Prepared { frames: &frames, contrast, classes: labels.indices() };
    let teacher = Teacher {
        examples: &examples,
        training: &split.training,
        input: framing.frame,
        classes: labels.names().len(),
        bins: contrast.bins(),
        unit_range: contrast == Contrast::Raw,
        options,
        run,
    };
    let mut rows = teacher.teach()?;
    notes.push(format!("Pictures are framed to {}{}.", framing.frame, contrast.description()));
    notes.extend(rows.notes());
    let (validation, threshold) = scoring::calibrate(&mut rows.network, &examples, &split.validation, &groups, run);
    Ok(Fitted {
        model: ClassicModel { framing, contrast, rows, knows_blank: frames.has_blank_class(labels.indices()) },
        validation,
        threshold,
        ignored: contrast.ignores(),
        notes,
    })
}

impl ClassicModel {
    fn prepare(&self, picture: &Picture, input: &mut [f32]) {
        self.framing.apply(picture, input);
        self.contrast.apply(input);
    }

    pub(crate) fn nucleus(&self) -> Option<NucleusExplanation> {
        Some(NucleusExplanation { frame: Some(self.framing.frame), ..self.rows.nucleus(Vec::new())? })
    }
}

impl Reader for ClassicModel {
    fn read(&self, pictures: &mut dyn Iterator<Item = Picture>, _: &Workers) -> Vec<f32> {
        scoring::read(&self.rows.network, pictures, |picture, input| self.prepare(&picture, input))
    }

    fn inspect(&self, picture: &Picture) -> Inspection {
        let (mut input, network) = (vec![0.0; self.framing.frame.size()], &self.rows.network);
        self.prepare(picture, &mut input);
        let influence = network.influence(&input, math::argmax(&network.run(&input)));
        Inspection { seen: self.framing.picture(&input), influence: Some(influence) }
    }

    fn knows_blank(&self) -> bool {
        self.knows_blank
    }

    fn check(&self, classes: usize) -> Result<()> {
        self.framing.check()?;
        scoring::intact(self.rows.network.input() == self.framing.frame)?;
        self.rows.check(self.framing.frame.size(), classes)
    }
}
