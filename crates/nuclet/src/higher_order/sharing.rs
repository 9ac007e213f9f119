//! The paper's constructions of shared weights (section 2), as sums of products of ink.
//!
//! Departures: ratios are taken as angles, which keeps their signs and never divides by zero; where size is ignored the
//! ink sums to one, which supplies the Jacobian that Eqs. 12-17 and 20-27 omit; and Eqs. 19 and 27, which hold about a
//! known origin, take the centroid for it when position is ignored too.

use serde::{Deserialize, Serialize};

use super::histogram::{Grid, Scale};
use super::ink::Point;
use super::triangles;

// Lengths are in the training objects' usual radius.
const OFFSETS: Grid<2> = Grid([Scale::line(21, -3.0, 3.0); 2]);
const BEARINGS: Grid<1> = Grid([Scale::circle(24)]);
const BEARING_PAIRS: Grid<2> = Grid([Scale::circle(16); 2]);
const SLOPES: Grid<1> = Grid([Scale::circle(36)]);
const RING: Scale = Scale::line(7, 0.0, 1.8);
const RINGS: Grid<1> = Grid([RING]);
const RING_PAIRS: Grid<3> = Grid([RING, RING, Scale::circle(16)]);
const RATIOS: Grid<2> = Grid([Scale::line(13, -1.5, 1.5), Scale::circle(24)]);
/// Ink fades out within this distance of the origin, where it has no bearing.
const CORE: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Sharing {
    Translation,
    Scale,
    Rotation,
    TranslationScale,
    ScaleRotation,
    Triangles,
}

/// A point with its polar coordinates.
struct Polar {
    at: Point,
    radius: f32,
    log_radius: f32,
    bearing: f32,
}

impl Sharing {
    pub fn equations(self) -> &'static str {
        match self {
            Self::Translation => "Eqs. 10-11",
            Self::Scale => "Eqs. 13-17",
            Self::Rotation => "Eqs. 18-19",
            Self::TranslationScale => "Eq. 24",
            Self::ScaleRotation => "Eq. 27",
            Self::Triangles => "the angles of triangles",
        }
    }

    pub fn ignores_size(self) -> bool {
        !matches!(self, Self::Translation | Self::Rotation)
    }

    /// The weights of the first order, and of the highest. None of the first means that their one sum is constant.
    pub fn counts(self) -> [usize; 2] {
        match self {
            Self::Translation => [1, OFFSETS.len()],
            Self::Scale => [BEARINGS.len(), 2 * BEARING_PAIRS.len() + SLOPES.len()],
            Self::Rotation => [RINGS.len(), RING_PAIRS.len()],
            Self::TranslationScale => [0, SLOPES.len()],
            Self::ScaleRotation => [0, RATIOS.len()],
            Self::Triangles => [0, triangles::SHAPES],
        }
    }

    /// Adds each weight's sum of products to `sums`, which holds the first order's and, if wanted, the highest's.
    pub fn add_sums(self, points: &[Point], sums: &mut [f32]) {
        let (first, highest) = sums.split_at_mut(self.counts()[0]);
        let about_origin = matches!(self, Self::Scale | Self::Rotation | Self::ScaleRotation);
        let polar = |&point: &Point| {
            let radius = point.x.hypot(point.y).max(1e-6);
            let mass = if about_origin { point.mass * (radius / CORE).min(1.0) } else { point.mass };
            Polar { at: Point { mass, ..point }, radius, log_radius: radius.ln(), bearing: point.y.atan2(point.x) }
        };
        let polar: Vec<Polar> = points.iter().map(polar).collect();
        for j in &polar {
            match self {
                Self::Translation => first[0] += j.at.mass,
                Self::Scale => BEARINGS.add(first, [j.bearing], j.at.mass),
                Self::Rotation => RINGS.add(first, [j.radius], j.at.mass),
                _ => {}
            }
        }
        match self {
            _ if highest.is_empty() => {}
            Self::Translation => {
                pairs(&polar, |j, k, product| OFFSETS.add(highest, [j.at.x - k.at.x, j.at.y - k.at.y], product));
            }
            Self::Scale => {
                let (bearings, rest) = highest.split_at_mut(BEARING_PAIRS.len());
                let (ratios, slopes) = rest.split_at_mut(BEARING_PAIRS.len());
                pairs(&polar, |j, k, product| {
                    BEARING_PAIRS.add(bearings, [j.bearing, k.bearing], product);
                    BEARING_PAIRS.add(ratios, [j.at.x.atan2(k.at.x), j.at.y.atan2(k.at.y)], product);
                    add_slope(slopes, j.at, k.at, product);
                });
            }
            Self::Rotation => pairs(&polar, |j, k, product| {
                RING_PAIRS.add(highest, [j.radius, k.radius, j.bearing - k.bearing], product);
            }),
            Self::TranslationScale => pairs(&polar, |j, k, product| add_slope(highest, j.at, k.at, product)),
            Self::ScaleRotation => pairs(&polar, |j, k, product| {
                RATIOS.add(highest, [j.log_radius - k.log_radius, j.bearing - k.bearing], product);
            }),
            Self::Triangles => triangles::add_sums(points, highest),
        }
    }
}

/// Every ordered pair of different points, with the product of their ink.
#[inline(always)]
fn pairs(points: &[Polar], mut visit: impl FnMut(&Polar, &Polar, f32)) {
    for j in points {
        points.iter().filter(|&k| !std::ptr::eq(j, k)).for_each(|k| visit(j, k, j.at.mass * k.at.mass));
    }
}

/// Eqs. 17 and 24. A slope repeats after half a turn.
#[inline(always)]
fn add_slope(sums: &mut [f32], j: Point, k: Point, product: f32) {
    SLOPES.add(sums, [2.0 * (j.y - k.y).atan2(j.x - k.x)], product);
}
