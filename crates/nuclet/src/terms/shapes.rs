//! The shapes that one column's effect can take: its levels, a line, a curve or a step.

use std::collections::BTreeMap;

use super::factor::{Factor, Product, Test, round_between};
use super::inputs::Inputs;

/// A category with more levels is freed of them by their means, and not by a column for each.
pub(crate) const FEW_LEVELS: usize = 32;
/// A curve has up to 2 to this power pieces.
pub(super) const DEEPEST: usize = 4;
/// The fewest rows on either side of a knot or a step.
const FEWEST_ROWS: usize = 6;

/// A condition for each level but one.
pub(super) fn levels(inputs: &Inputs, column: u32) -> Vec<Product> {
    let variable = inputs.variable(column);
    let conditions = variable.factors.iter().filter(|factor| factor.test().is_some());
    conditions.take(variable.description.levels.len().max(2) - 1).map(|&factor| vec![factor]).collect()
}

pub(super) fn line(inputs: &Inputs, column: u32) -> Option<Product> {
    let variable = inputs.variable(column);
    variable.number().map(|number| vec![variable.factors[number]])
}

/// What each depth adds to a continuous curve of quadratic pieces. Depth 0 is one parabola, and each further depth
/// halves the pieces. Knots are denser towards the ends, where values are far apart.
pub(super) fn curve(inputs: &Inputs, column: u32, depth: usize) -> Vec<Vec<Product>> {
    let (values, sorted) = (inputs.values(column), inputs.sorted(column));
    let rank = |share: f64| (0.5 * (1.0 - (std::f64::consts::PI * share).cos()) * (sorted.len() - 1) as f64) as usize;
    let ramp = |ends: [usize; 2]| Factor::ramp(column, ends.map(|rank| values[sorted[rank] as usize]), &values);
    let halving = |depth: usize| {
        // The ramp over a piece's first half and its square span, with the piece's own, both halves.
        let knots = |piece: usize| [0, 1, 2].map(|knot| rank((2 * piece + knot) as f64 / (1 << depth) as f64));
        let wide = (0..1 << (depth - 1)).map(knots).filter(|[a, b, c]| (b - a).min(c - b) >= FEWEST_ROWS);
        wide.filter_map(|[a, b, _]| ramp([a, b])).flat_map(|ramp| [vec![ramp], vec![ramp, ramp]]).collect()
    };
    let parabola = line(inputs, column).into_iter().chain(ramp([0, sorted.len() - 1]).map(|ramp| vec![ramp, ramp]));
    [parabola.collect()].into_iter().chain((1..=depth).map(halving)).collect()
}

/// The threshold that best parts the `slopes` of a fit, with a rough gain.
pub(super) fn step(inputs: &Inputs, column: u32, slopes: &[f32]) -> Option<(Product, f64)> {
    let (values, sorted) = (inputs.values(column), inputs.sorted(column));
    let ordered: Vec<f64> = sorted.iter().map(|&row| slopes[row as usize].into()).collect();
    let (total, energy) = (ordered.iter().sum::<f64>(), ordered.iter().map(|slope| slope * slope).sum::<f64>());
    let (mut sum, mut squares, mut best) = (0.0, 0.0, (0.0, None));
    for (below, slope) in (1..).zip(&ordered).take(sorted.len().saturating_sub(FEWEST_ROWS)) {
        (sum, squares) = (sum + slope, squares + slope * slope);
        let share = below as f64 / sorted.len() as f64;
        let sandwich = squares * (1.0 - share).powi(2) + (energy - squares) * share * share;
        let gain = 0.5 * (sum - share * total).powi(2) / sandwich.max(energy * share * (1.0 - share));
        if gain > best.0 && below >= FEWEST_ROWS {
            let [low, high] = [below - 1, below].map(|rank| values[sorted[rank] as usize]);
            best = if low < high { (gain, Some(round_between(low, high))) } else { best };
        }
    }
    Some((vec![Factor::condition(column, Test::Within(best.1?, f32::INFINITY), &values)?], best.0))
}

/// A column's main effect in full, as fine as so many informative `rows` can bear.
pub(super) fn full(inputs: &Inputs, column: u32, rows: usize) -> Vec<Product> {
    match inputs.variable(column).description.levels.len() {
        0 => curve(inputs, column, [120, 500, 2500].partition_point(|&least| least <= rows)).concat(),
        1..=FEW_LEVELS => levels(inputs, column),
        _ => Vec::new(),
    }
}

/// For prediction: each curve of several pieces stays level beyond the values that it was fitted on.
///
/// Its line would otherwise run on alone, with a slope that only the other pieces made up for.
pub(super) fn held(inputs: &Inputs, mut products: Vec<Product>) -> Vec<Product> {
    let is_piece =
        |product: &&Product| product.iter().all(|one| one.column == product[0].column && one.test().is_none());
    let mut pieces: BTreeMap<u32, usize> = BTreeMap::new();
    products
        .iter()
        .filter(is_piece)
        .filter_map(|piece| piece.first())
        .for_each(|one| *pieces.entry(one.column).or_default() += 1);
    for (column, _) in pieces.into_iter().filter(|&(_, count)| count > 2) {
        let (values, sorted, line) = (inputs.values(column), inputs.sorted(column), line(inputs, column));
        let ramp = Factor::ramp(column, [0, sorted.len() - 1].map(|rank| values[sorted[rank] as usize]), &values);
        if let Some((own, ramp)) = products.iter_mut().find(|product| Some(&**product) == line.as_ref()).zip(ramp) {
            *own = vec![ramp];
        }
    }
    products
}
