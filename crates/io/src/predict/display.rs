//! Reading a display: a region of each picture, split into a row of equal cells.

use std::str::FromStr;

use nuclet::data::Samples;
use nuclet::{Error, Model, Picture, Probabilities, Result, Workers};

/// A rectangle in pixels of the upright picture, parsed from `LEFT,TOP,WIDTH,HEIGHT`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub left: usize,
    pub top: usize,
    pub width: usize,
    pub height: usize,
}

impl FromStr for Region {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<usize>> = text.split(',').map(|word| word.trim().parse().ok()).collect();
        match numbers.as_deref() {
            Some(&[left, top, width, height]) if width > 0 && height > 0 => Ok(Self { left, top, width, height }),
            _ => Err(Error::Options("a region is LEFT,TOP,WIDTH,HEIGHT in whole pixels, and not empty".into())),
        }
    }
}

impl Region {
    /// The region must lie inside the picture.
    fn cut(self, picture: &Picture) -> Result<Picture<'static>> {
        let channels = picture.channels();
        let start = |row: usize| (row * picture.width() + self.left) * channels;
        let rows = (self.top..self.top + self.height).map(|row| start(row)..start(row) + self.width * channels);
        let samples = match picture.samples() {
            Samples::Bytes(bytes) => Samples::Bytes(rows.flat_map(|row| &bytes[row]).copied().collect()),
            Samples::Floats(floats) => Samples::Floats(rows.flat_map(|row| &floats[row]).copied().collect()),
        };
        Picture::new(self.width, self.height, channels, samples)
    }
}

/// Where in each picture the characters are. The default is one character that fills the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::Args)]
pub struct Display {
    /// Read only this region of each picture, in pixels
    #[arg(long, value_name = "LEFT,TOP,WIDTH,HEIGHT")]
    pub crop: Option<Region>,

    /// Split each picture, or its region, into a row of this many equal cells, and join their labels
    #[arg(long, value_name = "N")]
    pub cells: Option<std::num::NonZero<usize>>,
}

impl Display {
    /// The picture's cells, from the left.
    pub fn split(&self, picture: &Picture) -> Result<Vec<Picture<'static>>> {
        let (width, height) = (picture.width(), picture.height());
        let region = self.crop.unwrap_or(Region { left: 0, top: 0, width, height });
        let count = self.cells.map_or(1, Into::into);
        if region.left.saturating_add(region.width) > width || region.top.saturating_add(region.height) > height {
            return Err(Error::Data(format!("the region to crop reaches outside the {width}x{height} picture")));
        }
        if count > region.width {
            return Err(Error::Data(format!("{count} cells do not fit in a width of {} pixels", region.width)));
        }
        let edge = |cell: usize| region.left + (region.width * cell + count / 2) / count;
        (0..count)
            .map(|cell| Region { left: edge(cell), width: edge(cell + 1) - edge(cell), ..region }.cut(picture))
            .collect()
    }

    /// One row of probabilities for each cell, computed on the calling thread.
    pub fn read(&self, model: &Model, picture: &Picture) -> Result<Probabilities> {
        Ok(model.predict_readable(&self.split(picture)?, &Workers::serial())?.0)
    }
}

/// The decision on one input of one or more cells.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    /// The cells' labels, joined.
    pub label: String,
    /// That every cell is right: the product of their confidences.
    pub confidence: f32,
    /// Whether every cell is sure.
    pub sure: bool,
    /// The second likeliest string, which differs in the most doubtful cell.
    pub runner_up: String,
    pub runner_up_confidence: f32,
}

impl Reading {
    /// Joins the `cells` rows of `probabilities`, whose columns are named by `labels`.
    pub fn new(labels: &[String], probabilities: &Probabilities, cells: std::ops::Range<usize>) -> Self {
        let verdicts: Vec<_> = cells.map(|cell| probabilities.verdict(cell)).collect();
        let doubt = |cell: usize| verdicts[cell].runner_up_confidence / verdicts[cell].confidence;
        let doubtful = (0..verdicts.len()).max_by(|&a, &b| doubt(a).total_cmp(&doubt(b)));
        let mut reading = Self { confidence: 1.0, sure: true, runner_up_confidence: 1.0, ..Self::default() };
        for (cell, verdict) in verdicts.iter().enumerate() {
            let (second, second_confidence) = match Some(cell) == doubtful {
                true => (verdict.runner_up, verdict.runner_up_confidence),
                false => (verdict.class, verdict.confidence),
            };
            reading.label += &labels[verdict.class];
            reading.confidence *= verdict.confidence;
            reading.sure &= verdict.sure;
            reading.runner_up += &labels[second];
            reading.runner_up_confidence *= second_confidence;
        }
        reading
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_tile_the_region() {
        let picture = Picture::new(7, 3, 1, (0..21).collect::<Vec<u8>>()).unwrap();
        let display = Display { crop: Some("1, 1, 5, 2".parse().unwrap()), cells: 2.try_into().ok() };
        let cells: Vec<Vec<u8>> = display.split(&picture).unwrap().iter().map(|cell| cell.to_bytes().into()).collect();
        assert_eq!(cells, [vec![8, 9, 10, 15, 16, 17], vec![11, 12, 18, 19]]);
        assert!(Display { crop: "3,0,5,1".parse().ok(), cells: None }.split(&picture).is_err());
        assert!(Display { crop: None, cells: 8.try_into().ok() }.split(&picture).is_err());
    }

    #[test]
    fn the_runner_up_changes_the_most_doubtful_cell() {
        let probabilities = Probabilities::new(2, vec![1.0, 0.0, 0.25, 0.75, 0.5, 0.25], 0.6);
        let reading = Reading::new(&["a".into(), "b".into()], &probabilities, 0..3);
        assert_eq!((&*reading.label, reading.confidence, reading.sure), ("aba", 0.375, false));
        assert_eq!((&*reading.runner_up, reading.runner_up_confidence), ("abb", 0.1875));
    }
}
