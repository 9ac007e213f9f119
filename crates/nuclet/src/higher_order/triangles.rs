//! Third-order weights shared by similar triangles, which ignore position, size and rotation at once.
//!
//! Departures: the angles keep their cyclic order, so a triangle and its mirror image differ; and three points on a
//! line belong to no class. The ink has a bounded number of points, so no picture has more than 142,880 triangles.

use std::f32::consts::PI;
use std::sync::LazyLock;

use super::ink::Point;

/// Directions of a line. Rounding them, and not the angles, makes the class independent of the order of the corners.
const DIRECTIONS: usize = 64;
/// Ways to cut half a turn into three angles, up to their cyclic order.
pub(super) const SHAPES: usize = (DIRECTIONS - 1) * (DIRECTIONS - 2) / 6;

/// The class of each pair of turns between sides.
static SHAPE_OF: LazyLock<Vec<Option<u16>>> = LazyLock::new(|| {
    let angles = |index: usize| {
        let (a, b) = (index / DIRECTIONS, index % DIRECTIONS);
        // Turns that sum to more than half a turn belong to corners listed clockwise.
        let (a, b) = if a + b > DIRECTIONS { (DIRECTIONS - b, DIRECTIONS - a) } else { (a, b) };
        let c = DIRECTIONS - a - b;
        (a * b * c > 0).then(|| [a, b].min([b, c]).min([c, a]))
    };
    let mut shapes: Vec<[usize; 2]> = (0..DIRECTIONS * DIRECTIONS).filter_map(angles).collect();
    shapes.sort_unstable();
    shapes.dedup();
    (0..DIRECTIONS * DIRECTIONS).map(|index| Some(shapes.binary_search(&angles(index)?).ok()? as u16)).collect()
});

pub(super) fn add_sums(points: &[Point], sums: &mut [f32]) {
    let direction = |j: &Point, k: &Point| ((k.y - j.y).atan2(k.x - j.x) * (DIRECTIONS as f32 / PI) + 128.5) as u8;
    // Row j holds the directions to the later points.
    let later = |(index, j): (usize, &Point)| points[index + 1..].iter().map(|k| direction(j, k)).collect();
    let directions: Vec<Vec<u8>> = points.iter().enumerate().map(later).collect();
    let mut by_turns = [[0.0; DIRECTIONS]; DIRECTIONS];
    for (j, from_j) in directions.iter().enumerate() {
        for (k, &jk) in (j + 1..).zip(from_j) {
            let pair = points[j].mass * points[k].mass;
            for ((l, jl), &kl) in points[k + 1..].iter().zip(&from_j[k - j..]).zip(&directions[k]) {
                let [a, b] = [jl.wrapping_sub(jk), jk.wrapping_sub(kl)].map(|turn| usize::from(turn) % DIRECTIONS);
                by_turns[a][b] += pair * l.mass;
            }
        }
    }
    for (sum, shape) in by_turns.as_flattened().iter().zip(&*SHAPE_OF) {
        shape.iter().for_each(|&shape| sums[usize::from(shape)] += sum);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(corners: [(f32, f32); 3]) -> Option<usize> {
        let mut sums = [0.0; SHAPES];
        add_sums(&corners.map(|(x, y)| Point { x, y, mass: 1.0 }), &mut sums);
        sums.iter().position(|&sum| sum == 1.0)
    }

    #[test]
    fn similar_triangles_share_a_weight_and_mirror_images_do_not() {
        let [a, b, c] = [(0.0, 0.0), (4.0, 0.0), (0.0, 3.0)];
        let own = shape([a, b, c]);
        assert!(own.is_some());
        for listed in [[a, c, b], [b, a, c], [b, c, a], [c, a, b], [c, b, a]] {
            assert_eq!(shape(listed.map(|(x, y)| (5.0 - 2.0 * y, 2.0 * x))), own);
        }
        assert_ne!(shape([a, (-4.0, 0.0), c]), own);
        assert_eq!(shape([a, b, (9.0, 0.0)]), None);
        assert_eq!(SHAPE_OF.iter().flatten().max(), Some(&(SHAPES as u16 - 1)));
    }
}
