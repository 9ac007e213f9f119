//! The terms of a picture network: which construction covers what is to be ignored, and a picture's value of each.

use nuclet_kernels::math;
use serde::{Deserialize, Serialize};

use super::ink::{Ink, Point};
use super::options::{MOST_GRID, MOST_ORDER};
use super::sharing::Sharing;
use super::{monomials, periodic};
use crate::classic::scoring::intact;
use crate::network::Floats;
use crate::options::{Nuisance, require};
use crate::prepare::{Framing, Survey};
use crate::run::Run;
use crate::{Options, Picture, PictureSource, Result};

const GRID: usize = 14;
/// The side of the frames in which near-duplicates are sought, and of the periodic grid.
const WHOLE_GRID: usize = 32;
/// Pictures from which the usual brightness or size is judged.
const SAMPLE: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Terms {
    pub framing: Framing,
    order: usize,
    /// Whether each product shares its weight with its mirror image.
    mirror: bool,
    construction: Construction,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Construction {
    /// Eq. 1 over the frame, less its usual values and times a gain, which changes the conditioning alone.
    Unshared {
        usual: Floats,
        gain: f32,
    },
    Periodic,
    /// `radius` is the training objects' usual one: in pixels if `centred` on the centroid, else in picture widths.
    Shared {
        sharing: Sharing,
        centred: bool,
        radius: f32,
    },
}

impl Terms {
    pub fn choose(
        pictures: &dyn PictureSource,
        survey: &Survey,
        classes: usize,
        options: &Options,
        run: Run,
    ) -> Result<Self> {
        let (own, names) = (&options.higher_order, |nuisance| options.ignore.names(nuisance));
        let sharing = covering(options)?;
        let order = own.order.unwrap_or(if sharing == Some(Sharing::Triangles) { 3 } else { 2 });
        let framed = |side: usize| {
            let size = survey.frame(1..=side * side, side.min(2)).map(|side| side.min(MOST_GRID));
            Framing::new(survey, size, sharing.is_none() && !names(Nuisance::Colour))
        };
        let fits = |side: &usize| monomials::affordable(monomials::count(framed(*side).frame.size(), order), classes);
        // Only an order that was not asked for may shrink the grid unasked.
        let usual = if own.order.is_some() { None } else { (1..=GRID).rfind(fits) };
        let framing = framed(own.grid.unwrap_or(if sharing.is_some() { WHOLE_GRID } else { usual.unwrap_or(GRID) }));

        let count = pictures.len().min(SAMPLE);
        let sample = |index: usize| pictures.get(index * pictures.len() / count);
        let construction = match sharing {
            _ if own.periodic => Construction::Periodic,
            Some(sharing) => {
                let centred = names(Nuisance::Position);
                let radius = |index| sample(index).map(|picture| placed(&picture, centred).1);
                let mut radii = run.workers.map(count, radius).into_iter().collect::<Result<Vec<f32>>>()?;
                radii.sort_by(f32::total_cmp);
                Construction::Shared { sharing, centred, radius: radii[count * 3 / 4].max(1e-6) }
            }
            None => {
                let grid =
                    (1..MOST_GRID).rfind(fits).map_or(String::new(), |side| format!("use --grid {side} or less, "));
                let remedy = format!("{grid}lower --order, or share weights with --ignore position, size or rotation");
                monomials::afford(framing.frame.size(), order, classes, &remedy)?;
                let frame = |index| sample(index).map(|picture| frame_of(&framing, &picture));
                unshared(&run.workers.map(count, frame).into_iter().collect::<Result<Vec<_>>>()?)
            }
        };
        Ok(Self { framing, order, mirror: names(Nuisance::Mirror), construction })
    }

    pub fn are_shared(&self) -> bool {
        !matches!(self.construction, Construction::Unshared { .. })
    }

    pub fn count(&self) -> usize {
        match self.construction {
            Construction::Unshared { .. } => monomials::count(self.framing.frame.size(), self.order) as usize,
            Construction::Periodic => periodic::count(self.framing.frame),
            Construction::Shared { sharing, .. } => sharing.counts().iter().take(self.order).sum(),
        }
    }

    /// Fills `out` with the terms' values.
    pub fn of_picture(&self, picture: &Picture, out: &mut [f32]) {
        let Construction::Shared { sharing, centred, radius: usual } = self.construction else {
            return self.of_frame(frame_of(&self.framing, picture), out);
        };
        let (mut points, radius, area) = placed(picture, centred);
        let [length, mass] =
            if sharing.ignores_size() { [radius.recip(), 1.0] } else { [usual.recip(), area / (usual * usual)] };
        points.iter_mut().for_each(|at| *at = Point { x: at.x * length, y: at.y * length, mass: at.mass * mass });
        out.fill(0.0);
        sharing.add_sums(&points, out);
        if self.mirror {
            points.iter_mut().for_each(|point| point.x = -point.x);
            sharing.add_sums(&points, out);
        }
    }

    /// The same, for the constructions that read a framed picture.
    pub fn of_frame(&self, mut frame: Vec<f32>, out: &mut [f32]) {
        let shape = self.framing.frame;
        let fill = |frame: &[f32], out: &mut [f32]| {
            if let Construction::Unshared { usual, gain } = &self.construction {
                let inputs: Vec<f32> =
                    frame.iter().zip(&**usual).map(|(value, usual)| (value - usual) * gain).collect();
                return monomials::expand(&inputs, self.order, out);
            }
            out.fill(0.0);
            periodic::add_sums(frame, shape, out);
        };
        fill(&frame, out);
        if self.mirror {
            frame.chunks_exact_mut(shape.width * shape.channels).for_each(<[f32]>::reverse);
            frame.chunks_exact_mut(shape.channels).for_each(<[f32]>::reverse);
            let mut mirrored = vec![0.0; out.len()];
            fill(&frame, &mut mirrored);
            math::add_scaled(out, 1.0, &mirrored);
        }
    }

    pub fn description(&self) -> String {
        let frame = self.framing.frame;
        match self.construction {
            Construction::Unshared { .. } => format!("every product of up to {} of {frame} values (Eq. 1)", self.order),
            Construction::Periodic => {
                format!("shared by Eqs. 10-11 on a periodic grid of {}x{}", frame.width, frame.height)
            }
            Construction::Shared { sharing, centred, .. } => {
                let origin = match sharing {
                    Sharing::Rotation | Sharing::ScaleRotation if centred => ", about the object's centroid",
                    _ if centred => "",
                    _ => ", about the picture's centre",
                };
                format!("shared by {}{origin}", sharing.equations())
            }
        }
    }

    pub fn ignores(&self) -> Vec<Nuisance> {
        use Nuisance::*;
        let mut ignored = match self.construction {
            Construction::Unshared { .. } => Vec::new(),
            Construction::Periodic => vec![Lighting, Position],
            Construction::Shared { sharing, centred, .. } => {
                let turns = matches!(sharing, Sharing::Rotation | Sharing::ScaleRotation | Sharing::Triangles);
                let pose =
                    [centred.then_some(Position), sharing.ignores_size().then_some(Size), turns.then_some(Rotation)];
                [Lighting, Polarity, Colour].into_iter().chain(pose.into_iter().flatten()).collect()
            }
        };
        ignored.extend(self.mirror.then_some(Mirror));
        ignored
    }

    /// For terms that were read from a file.
    pub fn check(&self) -> Result<()> {
        self.framing.check()?;
        let frame = self.framing.frame;
        intact((1..=MOST_ORDER).contains(&self.order))?;
        intact(match &self.construction {
            Construction::Unshared { usual, gain } => usual.len() == frame.size() && gain.is_finite(),
            Construction::Periodic => frame.width <= MOST_GRID && frame.channels == 1,
            Construction::Shared { radius, .. } => (1e-6..1e9).contains(radius),
        })
    }
}

/// The construction for the options' `ignore` and `order`; `None` shares no weights.
fn covering(options: &Options) -> Result<Option<Sharing>> {
    let (own, names) = (&options.higher_order, |nuisance| options.ignore.names(nuisance));
    let sharing = match [Nuisance::Position, Nuisance::Size, Nuisance::Rotation].map(names) {
        [false, false, false] => None,
        [true, false, false] => Some(Sharing::Translation),
        [false, true, false] => Some(Sharing::Scale),
        [_, false, true] => Some(Sharing::Rotation),
        [true, true, false] => Some(Sharing::TranslationScale),
        [true, true, true] if own.order != Some(2) => Some(Sharing::Triangles),
        [_, true, true] => Some(Sharing::ScaleRotation),
    };
    require(!names(Nuisance::Background), "no higher-order construction ignores background: use the default model")?;
    require(
        (sharing.is_some() && !own.periodic) || !(names(Nuisance::Lighting) || names(Nuisance::Polarity)),
        "the higher-order model ignores lighting and polarity only with position, size or rotation, and not with --periodic",
    )?;
    require(
        !own.periodic || (sharing == Some(Sharing::Translation) && own.order.is_none_or(|order| order == 2)),
        "--periodic is Eq. 11's setting: it needs --ignore position, without size or rotation, and order 2",
    )?;
    let orders = match sharing {
        None => 1..=MOST_ORDER,
        Some(Sharing::Triangles) => 3..=3,
        Some(Sharing::TranslationScale | Sharing::ScaleRotation) => 2..=2,
        Some(_) => 1..=2,
    };
    require(
        own.order.is_none_or(|order| orders.contains(&order)),
        "the paper shares no weights of that order for this --ignore: leave out --order",
    )?;
    Ok(sharing)
}

fn unshared(frames: &[Vec<f32>]) -> Construction {
    let mut usual = vec![0.0; frames[0].len()];
    frames.iter().for_each(|frame| math::add_scaled(&mut usual, 1.0 / frames.len() as f32, frame));
    let squares: f32 = frames.iter().map(|frame| math::sum_pairs(frame, &usual, |a, b| (a - b) * (a - b))).sum();
    let gain = (squares / (frames.len() * usual.len()) as f32 + 1e-4).sqrt().recip();
    Construction::Unshared { usual: usual.into(), gain }
}

fn frame_of(framing: &Framing, picture: &Picture) -> Vec<f32> {
    let mut frame = vec![0.0; framing.frame.size()];
    framing.apply(picture, &mut frame);
    frame
}

/// The ink's points, their root mean square distance from the origin, and the area inked. About the centroid lengths are
/// in pixels, so that the canvas may grow; about the picture's centre they are relative to it, so that it may be resized.
fn placed(picture: &Picture, centred: bool) -> (Vec<Point>, f32, f32) {
    let Ink { mut points, centroid, radius, area } = Ink::of(picture);
    let side = ((picture.width() * picture.height()) as f32).sqrt();
    let ([x, y], unit) = if centred { ([0.0; 2], 1.0) } else { (centroid, side) };
    points.iter_mut().for_each(|at| (at.x, at.y) = ((x + radius * at.x) / unit, (y + radius * at.y) / unit));
    (points, radius.hypot(x.hypot(y)) / unit, area / (unit * unit))
}
