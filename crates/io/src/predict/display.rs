//! Reading a display: a region of each picture, split into rows of equal cells.

use std::num::NonZero;
use std::str::FromStr;

use nuclet::data::Samples;
use nuclet::{Error, Model, Picture, Probabilities, Result, Workers};

use super::Reading;

/// A cell is blank if its contrast is below this share of the strongest cell's, or below the least that shows.
const FAINT: f32 = 0.25;
const LEAST_CONTRAST: f32 = 0.01;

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
    pub cells: Option<NonZero<usize>>,

    /// Split it into this many equal rows too, whose readings are joined by /
    #[arg(long, value_name = "N")]
    pub rows: Option<NonZero<usize>>,

    /// Read a cell with nothing in it as this character, such as a display's unlit digit
    #[arg(long, value_name = "CHARACTER", allow_hyphen_values = true)]
    pub blank: Option<char>,
}

impl Display {
    fn size(&self) -> [usize; 2] {
        [self.cells, self.rows].map(|count| count.map_or(1, Into::into))
    }

    /// The picture's cells, from the left and then from the top.
    pub fn split(&self, picture: &Picture) -> Result<Vec<Picture<'static>>> {
        let (width, height) = (picture.width(), picture.height());
        let (region, [across, down]) = (self.crop.unwrap_or(Region { left: 0, top: 0, width, height }), self.size());
        if region.left.saturating_add(region.width) > width || region.top.saturating_add(region.height) > height {
            return Err(Error::Data(format!("the region to crop reaches outside the {width}x{height} picture")));
        }
        if across > region.width {
            return Err(Error::Data(format!("{across} cells do not fit in a width of {} pixels", region.width)));
        }
        if down > region.height {
            return Err(Error::Data(format!("{down} rows do not fit in a height of {} pixels", region.height)));
        }
        let part = |index: usize, count: usize, extent: usize| {
            let [start, end] = [index, index + 1].map(|edge| (extent * edge + count / 2) / count);
            (start, end - start)
        };
        let cut = |cell: usize| {
            let (left, width) = part(cell % across, across, region.width);
            let (top, height) = part(cell / across, down, region.height);
            Region { left: region.left + left, top: region.top + top, width, height }.cut(picture)
        };
        (0..across * down).map(cut).collect()
    }

    /// The reading of a picture, and a row of probabilities for each cell; computed on the calling thread.
    pub fn read(&self, model: &Model, picture: &Picture) -> Result<(Reading, Probabilities)> {
        let cells = self.split(&model.rendering().apply(picture.view()))?;
        let probabilities = model.predict_readable(&cells, &Workers::serial())?.0;
        let contrasts: Vec<f32> = cells.iter().map(|cell| self.blank.map_or(0.0, |_| contrast(cell))).collect();
        let faint = contrasts.iter().fold(LEAST_CONTRAST, |faint, contrast| faint.max(FAINT * contrast));
        let mut parts = Vec::new();
        for (cell, verdict) in probabilities.verdicts().enumerate() {
            parts.extend((cell > 0 && cell % self.size()[0] == 0).then(|| Reading::certain('/')));
            parts.push(match self.blank.filter(|_| contrasts[cell] < faint) {
                // A character in deep shade and the ghost of an unlit one look alike.
                Some(blank) => Reading { sure: !verdict.sure, ..Reading::certain(blank) },
                None => Reading::of(model.labels(), verdict),
            });
        }
        Ok((Reading::joined(&parts), probabilities))
    }
}

/// The largest deviation among a cell's channels. The rim is left out, where a frame or a neighbour may show.
fn contrast(cell: &Picture) -> f32 {
    let (width, height, channels, samples) = (cell.width(), cell.height(), cell.channels(), cell.to_floats());
    let rows = height / 8..height - height / 8;
    let pixels = rows.flat_map(|y| (width / 8..width - width / 8).map(move |x| (y * width + x) * channels));
    let deviation = |channel: usize| {
        let values = pixels.clone().map(|pixel| f64::from(samples[pixel + channel]));
        let [count, sum, squares] =
            values.fold([0.0; 3], |[count, sum, squares], x| [count + 1.0, sum + x, squares + x * x]);
        (squares / count - (sum / count).powi(2)).max(0.0).sqrt() as f32
    };
    (0..channels).map(deviation).fold(0.0, f32::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_tile_the_region() {
        let picture = Picture::new(7, 3, 1, (0..21).collect::<Vec<u8>>()).unwrap();
        let cells = |display: Display| -> Result<Vec<Vec<u8>>> {
            Ok(display.split(&picture)?.iter().map(|cell| cell.to_bytes().into()).collect())
        };
        let row = Display { crop: "1, 1, 5, 2".parse().ok(), cells: NonZero::new(2), ..Display::default() };
        assert_eq!(cells(row).unwrap(), [vec![8, 9, 10, 15, 16, 17], vec![11, 12, 18, 19]]);
        let grid = cells(Display { rows: NonZero::new(2), ..row }).unwrap();
        assert_eq!(grid, [vec![8, 9, 10], vec![11, 12], vec![15, 16, 17], vec![18, 19]]);
        assert!(cells(Display { crop: "3,0,5,1".parse().ok(), ..row }).is_err());
        assert!(cells(Display { cells: NonZero::new(6), ..row }).is_err());
        assert!(cells(Display { rows: NonZero::new(3), ..row }).is_err());
    }
}
