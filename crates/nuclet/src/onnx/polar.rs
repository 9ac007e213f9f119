//! The angular harmonics of a cut-out, and the polar stage's products of them.

use std::f32::consts::TAU;

use super::graph::{Attribute, Value};
use super::network::Flow;
use super::prepare::Planes;
use crate::network::Polar;
use crate::prepare::harmonics::{ANGLES, CIRCLES, COEFFICIENTS, FLATNESS, HARMONICS, POINTS, RINGS, WAVES};

/// A row of coefficients for each square, and the engine's index of each.
pub(super) fn harmonics(squares: Planes) -> (Value, Vec<usize>) {
    let (graph, points) = (squares.value.graph, POINTS[0].iter().copied().zip(POINTS[1].iter().copied()));
    let samples = squares.sample(points, [ANGLES, CIRCLES + 2]).each(&[CIRCLES + 2, ANGLES]);
    let [inner, middle, outer] = [0, 1, 2].map(|first| samples.slice(1, first..first + CIRCLES));
    let follows = |angle: usize, other: usize| f32::from(angle == (other + 1) % ANGLES);
    let difference = graph.matrix(ANGLES, ANGLES, |from, to| follows(from, to) - follows(to, from));
    let per_arc = graph.matrix(CIRCLES, ANGLES, |circle, _| ANGLES as f32 / (TAU * (circle as f32 + 0.5)));
    let (radial, tangential) = (outer - inner, middle.with("MatMul", difference) * per_arc);
    let squares = [radial * radial, tangential * tangential];
    let length = (squares[0] + squares[1] + FLATNESS).map("Sqrt");
    let edges = graph.concat(1, &[(squares[0] - squares[1]) / length, radial * tangential * 2.0 / length]);

    // A ring is the sum of two circles, so each wave runs twice.
    let waves = graph.matrix(2 * ANGLES, 2 * HARMONICS, |angle, wave| WAVES[wave * ANGLES + angle % ANGLES]);
    let parts = [(middle, CIRCLES / 2), (edges, CIRCLES)].map(|(circles, rings)| {
        let coefficients = circles.each(&[2 * ANGLES]).with("MatMul", waves);
        coefficients.each(&[rings * 2 * HARMONICS]).map("LpNormalization")
    });
    let index = |column| column % (2 * HARMONICS) * RINGS + column / (2 * HARMONICS);
    (graph.concat(1, &parts), (0..COEFFICIENTS).map(index).collect())
}

/// The polar stage. It works with the examples along the second axis, where picking a factor copies whole rows.
pub(super) fn invariants<'g>(rows: Value<'g>, order: &[usize], polar: Polar, parameters: &[f32]) -> Flow<'g> {
    let (graph, Polar { harmonics, rings, filters }) = (rows.graph, polar);
    let passing = order.len() - polar.coefficients();
    // The rows of `filtered`: each harmonic's real and imaginary parts, what passes through, and the parts of 1.
    let row = |harmonic: usize, part: usize, filter: usize| (2 * harmonic + part) * filters + filter;
    let (passed, one) = (row(harmonics, 0, 0), row(harmonics, 0, 0) + passing);
    let weights = graph.matrix(one + 2, order.len(), |row, column| {
        let input = order[column];
        if row >= passed {
            return f32::from(input == polar.coefficients() + row - passed);
        }
        let (harmonic, [part, input_part]) = (row / filters / 2, [row / filters % 2, input / rings % 2]);
        let weight =
            parameters[((harmonic * rings + input % rings) * 2 + (part ^ input_part)) * filters + row % filters];
        let sign = if input_part > part { -1.0 } else { 1.0 };
        if input / rings / 2 == harmonic { sign * weight } else { 0.0 }
    });
    let constants = graph.matrix(one + 2, 1, |row, _| f32::from(row == one));
    let filtered = weights.call("Gemm", &[rows, constants], [Attribute::int("transB", 1)]);

    let products = polar.products();
    let pairs = || (0..products.len()).flat_map(|product| (0..filters).map(move |filter| (product, filter)));
    let [a, b, c] = [0, 1, 2].map(|factor| {
        [0, 1].map(|part| {
            let pick = |(product, filter): (usize, usize)| match (factor, products[product]) {
                (0, [0, _]) => one + part,
                (_, [p, q]) => {
                    let shifted = filter - filter % Polar::GROUP + (filter + factor) % Polar::GROUP;
                    row([p, q, p + q][factor], part, shifted)
                }
            };
            filtered.gather(0, pairs().map(pick))
        })
    });
    let ab = [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]];
    let (real, imaginary) = (ab[0] * c[0] + ab[1] * c[1], ab[1] * c[0] - ab[0] * c[1]);

    let plain = filtered.gather(0, (0..2 * filters).chain(passed..one));
    let places =
        [0, 1].into_iter().flat_map(|part| pairs().map(move |(product, filter)| row(1 + product, part, filter)));
    let order = (0..2 * filters).chain(polar.invariants()..polar.invariants() + passing).chain(places).collect();
    Flow::Rows(graph.concat(0, &[plain, real, imaginary]).transpose([1, 0]), order)
}
