//! Changing one picture by one trial at an exact level.

use std::f32::consts::TAU;

use rand::RngExt;

use super::Trial;
use crate::nuisance::{Plane, Pose, Subject, Textures};
use crate::prepare::{Window, resample};
use crate::random::{Draw, Random};
use crate::run::Run;
use crate::{Picture, PictureSource, Result};

/// The longest side at which pictures are changed. It is above every model's frame.
pub const SIDE: usize = 128;
const PHOTO_SIDE: usize = 512;
const MOST_PHOTOS: usize = 100;

/// The picture as bytes, made smaller if a side is longer than `longest`.
pub fn shrunk(picture: &Picture, longest: usize) -> Picture<'static> {
    let original = picture.width().max(picture.height());
    let size = [picture.width(), picture.height()].map(|side| (side * longest.min(original)).div_ceil(original));
    let mut values = vec![0.0; size[0] * size[1] * picture.channels()];
    resample(picture, Window::whole(picture), size, &mut values);
    in_bytes(size, picture.channels(), values.into_iter())
}

/// Rounded and clipped as a camera would.
fn in_bytes([width, height]: [usize; 2], channels: usize, values: impl Iterator<Item = f32>) -> Picture<'static> {
    let bytes: Vec<u8> = values.map(|value| (value * 255.0 + 0.5) as u8).collect();
    Picture::new(width, height, channels, bytes).expect("the shape is a picture's")
}

/// Makes pictures harder, with backgrounds from photographs or else from synthetic textures.
pub struct Stressor {
    backgrounds: Backgrounds,
}

enum Backgrounds {
    Photos(Vec<Picture<'static>>),
    Textures(Textures),
}

impl Stressor {
    /// The textures differ from those that training draws with the same seed.
    pub fn new(photos: Option<&dyn PictureSource>, run: Run) -> Result<Self> {
        let backgrounds = match photos.filter(|photos| !photos.is_empty()) {
            Some(photos) => {
                let count = photos.len().min(MOST_PHOTOS);
                let read = |index: usize| Ok(shrunk(&photos.get(index * photos.len() / count)?, PHOTO_SIDE));
                Backgrounds::Photos(run.workers.map(count, read).into_iter().collect::<Result<_>>()?)
            }
            None => {
                let seed = run.stream("stress textures", 0).random();
                Backgrounds::Textures(Textures::new([SIDE; 2], Run { seed, ..run }))
            }
        };
        Ok(Self { backgrounds })
    }

    pub(super) fn photos(&self) -> usize {
        if let Backgrounds::Photos(photos) = &self.backgrounds { photos.len() } else { 0 }
    }

    /// The picture, no larger than 128 pixels a side, changed by `trial` at `level`.
    pub fn apply(&self, picture: &Picture, trial: Trial, level: f64, random: &mut Random) -> Picture<'static> {
        let Subject { mut ink, mut paper, mut contrast, plain, .. } = match picture.width().max(picture.height()) {
            ..=SIDE => Subject::new(picture),
            _ => Subject::new(&shrunk(picture, SIDE)),
        };
        let (size, level) = (ink[0].size(), level as f32);
        let (sides, mut pose) = (size.map(|side| side as f32), Pose::about(ink[0].centre()));
        let shorter = sides[0].min(sides[1]);
        match trial {
            Trial::Background => {
                let field = self.field(size, random);
                let cover: Vec<f32> = (0..field.len())
                    .map(|at| ink.iter().map(|plane| plane.values[at].abs()).fold(0.0, f32::max))
                    .collect();
                // Without a plain background there is no mask, so the field lies over everything, like a reflection.
                let behind = |(field, cover): (&f32, f32)| if plain { field * (1.0 - cover) } else { field - 0.5 };
                let added: Vec<f32> = field.iter().zip(cover).map(behind).collect();
                ink.iter_mut().for_each(|plane| plane.combine(&added, |ink, added| ink + level * added));
            }
            Trial::Noise => {
                ink.iter_mut().flat_map(|plane| &mut plane.values).for_each(|ink| *ink += level * random.normal())
            }
            Trial::Blur => ink.iter_mut().for_each(|plane| plane.blur([level * shorter; 2])),
            Trial::Contrast => (paper, contrast) = (paper.map(|paper| 0.5 + level * (paper - 0.5)), level * contrast),
            Trial::Clutter => (0..level as usize).for_each(|_| {
                let [from, to] = [(); 2].map(|()| sides.map(|side| random.uniform(-0.1 * side, 1.1 * side)));
                let (thickness, strength) = (shorter * random.uniform(0.02, 0.04), random.uniform(0.5, 1.0));
                ink.iter_mut().for_each(|plane| plane.stroke(from, to, thickness, strength));
            }),
            Trial::Shift => {
                let (sine, cosine) = random.uniform(0.0, TAU).sin_cos();
                pose.target = [pose.anchor[0] + level * sides[0] * cosine, pose.anchor[1] + level * sides[1] * sine];
            }
            Trial::Size => pose.zoom = [level; 2],
            Trial::Angle => pose.angle = if random.chance(0.5) { level } else { -level }.to_radians(),
        }
        if matches!(trial, Trial::Shift | Trial::Size | Trial::Angle) {
            ink = pose.apply(&ink, size, plain.then_some(0.0), random);
        }
        let pixel = |at: usize| ink.iter().zip(paper).map(move |(plane, paper)| paper + contrast * plane.values[at]);
        in_bytes(size, ink.len(), (0..size[0] * size[1]).flat_map(pixel))
    }

    /// A grey field that runs from 0 to 1.
    fn field(&self, size: [usize; 2], random: &mut Random) -> Vec<f32> {
        let photo = match &self.backgrounds {
            Backgrounds::Textures(textures) => return textures.field(size, random).values,
            Backgrounds::Photos(photos) => &photos[random.below(photos.len())],
        };
        let whole = Window::whole(photo).size;
        let zoom = random.log_uniform(0.06, 0.5) * (whole[0] / size[0] as f32).min(whole[1] / size[1] as f32);
        let extent = size.map(|side| zoom * side as f32);
        let centre = [0, 1].map(|axis| random.uniform(extent[axis] / 2.0, whole[axis] - extent[axis] / 2.0));
        let mut patch = vec![0.0; size[0] * size[1] * photo.channels()];
        resample(photo, Window { centre, size: extent }, size, &mut patch);
        let values = patch.chunks(photo.channels()).map(|pixel| pixel.iter().sum()).collect();
        let mut field = Plane { width: size[0], height: size[1], values };
        field.stretch();
        field.values
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Silent, Workers};

    #[test]
    fn the_neutral_level_changes_nothing_and_the_others_change_ever_more() {
        let run = Run { seed: 0, workers: &Workers::new(Some(1)), progress: &Silent };
        let ramp = Picture::new(64, 64, 1, (0..64 * 64).map(|at| (at % 251) as u8).collect::<Vec<_>>()).unwrap();
        let stressor = Stressor::new(Some(&vec![ramp]), run).unwrap();
        let in_bar = |at: usize| (12..28).contains(&(at % 40)) && (8..12).contains(&(at / 40));
        let bar = (0..40 * 30).flat_map(|at| if in_bar(at) { [20, 40, 90] } else { [230_u8, 220, 200] });
        let picture = Picture::new(40, 30, 3, bar.collect::<Vec<_>>()).unwrap();
        for trial in Trial::ALL {
            let change = |level: f64| -> u32 {
                let changed = stressor.apply(&picture, trial, level, &mut run.stream("test", 0));
                changed.to_bytes().iter().zip(&*picture.to_bytes()).map(|(a, b)| u32::from(a.abs_diff(*b))).sum()
            };
            assert_eq!(change(trial.neutral()), 0, "{trial}");
            let levels = trial.levels();
            let (mild, strong) = if trial.neutral() > 0.0 { (levels[3], levels[0]) } else { (levels[1], levels[6]) };
            assert!(0 < change(mild) && change(mild) < change(strong), "{trial}");
        }
    }
}
