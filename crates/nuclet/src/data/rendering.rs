//! One scale and one backdrop for a set of pictures.
//!
//! A reader sees one file at a time, and picks what suits that file. Training picks once for the whole set, and the
//! model applies the same to every later picture, so that two pictures differ only where their files do.

use serde::{Deserialize, Serialize};

use super::{Levels, Picture, PictureSource, Transparency, ValueRange};
use crate::run::Run;
use crate::{Error, Result};

/// A set is read in full only if one of this many pictures is transparent or has no scale of its own.
const SAMPLE: usize = 32;
/// White, black and grey.
const BACKDROPS: [f32; 3] = [1.0, 0.0, 0.5];
/// The contrast from which an outline shows well, and that below which it is lost.
const VISIBLE: f32 = 0.2;
const LOST: f32 = 0.05;

/// How stored values become brightness. The default leaves each picture as its reader made it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rendering {
    /// For pictures whose type has no scale of its own: all but 8-bit ones.
    pub levels: Option<Levels>,
    /// The grey behind transparent pictures, from 0 to 1.
    pub backdrop: Option<f32>,
}

/// What one picture asks of the set's rendering.
struct Needs {
    range: Option<ValueRange>,
    backdrop: Option<f32>,
    contrasts: Option<[f32; 3]>,
}

impl Rendering {
    /// The scale that holds every picture's values, and the backdrop on which every outline shows.
    pub fn of(pictures: &dyn PictureSource, run: Run) -> Result<Self> {
        let look = |count: usize| {
            run.map("looking at the pictures", count, |sample| {
                let picture = pictures.get(sample * pictures.len() / count)?;
                Ok(Needs {
                    range: picture.range(),
                    backdrop: picture.transparency().map(|transparency| transparency.backdrop),
                    contrasts: picture.outline_contrasts(BACKDROPS),
                })
            })
        };
        let mut needs = look(pictures.len().min(SAMPLE))?;
        if needs.len() < pictures.len() && needs.iter().any(|one| one.range.is_some() || one.backdrop.is_some()) {
            needs = look(pictures.len())?;
        }
        let range = needs.iter().filter_map(|one| one.range).reduce(ValueRange::union);

        let votes = BACKDROPS.map(|grey| needs.iter().filter(|one| one.backdrop == Some(grey)).count());
        let worst = |choice: usize| needs.iter().filter_map(|one| Some(one.contrasts?[choice])).fold(VISIBLE, f32::min);
        let best =
            (0..BACKDROPS.len()).rev().max_by(|&a, &b| worst(a).total_cmp(&worst(b)).then(votes[a].cmp(&votes[b])));
        Ok(Self {
            levels: Some(range.map_or(Levels::BYTE, ValueRange::levels_of_set)),
            backdrop: best.filter(|_| votes != [0; 3]).map(|choice| BACKDROPS[choice]),
        })
    }

    /// The picture on this scale and backdrop, unless its values are in another convention or its outline would be lost.
    pub fn apply<'a>(&self, picture: Picture<'a>) -> Picture<'a> {
        let rescaling = self.levels.zip(picture.range()).filter(|(levels, range)| levels.applies_to(*range));
        let [wanted, own] = rescaling.map_or([Levels::UNIT; 2], |(levels, range)| [levels, range.levels()]);
        let shows = |&grey: &f32| picture.outline_contrasts([grey]).is_none_or(|[contrast]| contrast >= LOST);
        let behind = picture.transparency().map(|old| (old, self.backdrop.filter(shows).unwrap_or(old.backdrop)));
        if wanted == own && behind.is_none_or(|(old, backdrop)| old.backdrop == backdrop) {
            return picture.with_range(None);
        }
        let rescaled = |sample: f32| wanted.brightness(own.black + sample * (own.white - own.black));
        let mut samples = picture.to_floats();
        samples.iter_mut().for_each(|sample| *sample = rescaled(*sample));
        let transparency = behind.map(|(old, backdrop)| {
            for (at, pixel) in samples.chunks_exact_mut(picture.channels()).enumerate() {
                let change = (1.0 - old.opacity(at)) * (backdrop - rescaled(old.backdrop));
                pixel.iter_mut().for_each(|sample| *sample += change);
            }
            Transparency { backdrop, ..old.clone() }
        });
        picture.repainted(samples, transparency)
    }

    /// Each of the pictures as [`apply`](Self::apply) gives it.
    pub fn applied_to(self, pictures: &dyn PictureSource) -> impl PictureSource {
        Rendered { pictures, rendering: self }
    }

    /// What a user should know of the choice.
    pub(crate) fn notes(&self) -> impl Iterator<Item = String> {
        let levels = self.levels.filter(|&levels| levels != Levels::BYTE);
        let levels =
            levels.map(|Levels { black, white }| format!("Values are scaled from {black} (black) to {white} (white)."));
        let name = BACKDROPS.into_iter().zip(["white", "black", "grey"]).find(|pair| Some(pair.0) == self.backdrop);
        levels.into_iter().chain(name.map(|(_, name)| format!("Transparent pictures are laid on {name}.")))
    }

    /// For a rendering that was read from a file.
    pub(crate) fn check(&self) -> Result<()> {
        let rises = |Levels { black, white }| black < white && (white - black).is_finite();
        let holds = self.levels.is_none_or(rises) && self.backdrop.is_none_or(|grey| (0.0..=1.0).contains(&grey));
        if holds { Ok(()) } else { Err(Error::Data("its black, white or backdrop is out of range".into())) }
    }
}

struct Rendered<'a> {
    pictures: &'a dyn PictureSource,
    rendering: Rendering,
}

impl PictureSource for Rendered<'_> {
    fn len(&self) -> usize {
        self.pictures.len()
    }

    fn get(&self, index: usize) -> Result<Picture<'_>> {
        Ok(self.rendering.apply(self.pictures.get(index)?))
    }

    fn name(&self, index: usize) -> String {
        self.pictures.name(index)
    }
}
