//! Test digits that are shifted, scaled and rotated.

use std::f32::consts::TAU;

use nuclet::nuisance::{Plane, Pose};
use nuclet::random::{Draw, Random};

use crate::digits::Digits;

const CANVAS: usize = 72;
/// MNIST's centroids lie here, half a pixel off the centre. Turning about any other point would betray the angle.
const CENTROID: [f32; 2] = [14.0; 2];

pub fn test_sets(upright: Digits) -> [Digits; 6] {
    let posed = |name, side: usize, pose: fn(Pose, &mut Random) -> Pose| {
        upright.changed(name, |digit, random| {
            pose(Pose::about(CENTROID), random).apply(&[digit], [side; 2], Some(0.0), random).swap_remove(0)
        })
    };
    let shifted = posed("shifted", 28, |pose, random| Pose {
        target: CENTROID.map(|at| at + random.within(3.5).round()),
        ..pose
    });
    let wrapped = upright.changed("wrapped", wrap);
    let scaled = posed("scaled", 28, |pose, random| Pose { zoom: [random.log_uniform(0.6, 1.3); 2], ..pose });
    let rotated = posed("rotated", 28, |pose, random| Pose { angle: random.uniform(0.0, TAU), ..pose });
    let anyhow = posed("posed", CANVAS, |pose, random| {
        let zoom = random.log_uniform(0.7, 2.0);
        let target = [0; 2].map(|_| random.uniform(14.0 * zoom, CANVAS as f32 - 14.0 * zoom));
        Pose { target, zoom: [zoom; 2], angle: random.uniform(0.0, TAU), ..pose }
    });
    [Digits { name: "upright", ..upright }, shifted, wrapped, scaled, rotated, anyhow]
}

/// Any shift on a periodic grid.
fn wrap(mut digit: Plane, random: &mut Random) -> Plane {
    let (across, down) = (random.below(digit.width), random.below(digit.height));
    digit.values.rotate_right(down * digit.width);
    digit.values.chunks_exact_mut(digit.width).for_each(|row| row.rotate_right(across));
    digit
}
