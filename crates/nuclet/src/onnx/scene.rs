//! What `SceneSight` shows the network: the whole frame, or the finder's windows.

use super::graph::{Attribute, Value};
use super::network::{self, Flow};
use super::prepare::{Boxes, Planes, blend};
use crate::Result;
use crate::network::Shape;
use crate::prepare::{Framing, Grey, Window};
use crate::robust::finder::{self, CANDIDATES, FIRST_CELL, Finder, RADIUS, REACH, STRIDE, USUAL_SHARE};
use crate::robust::scene::SceneSight;

/// Those that the finder proposes, and the usual one.
pub(super) const WINDOWS: usize = CANDIDATES + 1;

/// Every view of every candidate and, if a picture has several candidates, a row of their shares.
pub(super) fn look<'g>(sight: &SceneSight, pictures: Planes<'g>) -> Result<(Flow<'g>, Option<Value<'g>>)> {
    let Framing { frame, grey, .. } = sight.framing;
    let (frames, shares) = match &sight.finder {
        None => (framed(&sight.framing, pictures), None),
        Some(finder) => {
            let border = pictures.border_median();
            let (windows, shares) = find(finder, pictures, border)?;
            (crop(pictures, windows, frame, border).with_channels(frame.channels, grey), Some(shares))
        }
    };
    let frames = if sight.ranges.lighting { frames.standardise(1.0) } else { frames };
    Ok((Flow::Planes(frames.views(sight.symmetry).value), shares))
}

pub(super) fn framed<'g>(framing: &Framing, pictures: Planes<'g>) -> Planes<'g> {
    let size = [framing.frame.width, framing.frame.height];
    let frames = pictures.resample(framing.window(pictures.size()), size, pictures.border_median());
    frames.with_channels(framing.frame.channels, framing.grey)
}

/// Rows of [`WINDOWS`]: the windows' x, y and size, and their shares.
fn find<'g>(finder: &Finder, pictures: Planes<'g>, border: Value<'g>) -> Result<([Value<'g>; 3], Value<'g>)> {
    let (graph, longer) = (pictures.value.graph, pictures.shape.width.max(pictures.shape.height));
    let whole = Window { size: [longer as f32; 2], ..pictures.whole() };
    // For each cell of each copy: its centre in the picture, and the picture's pixels to one of the copy's.
    let (mut outputs, mut cells) = (Vec::new(), Vec::new());
    for side in finder::sides(longer) {
        let copy = pictures.resample(whole, [side; 2], border).with_channels(1, Grey::Contrast).value;
        let [low, mean, high] = ["ReduceMin", "ReduceMean", "ReduceMax"].map(|operator| copy.reduce(operator, &[2, 3]));
        let levelled = (copy - mean) / (high - low + 1e-6);
        let (across, scale) = (side / STRIDE as usize, longer as f32 / side as f32);
        outputs.push(network::run(&finder.network, Flow::Planes(levelled))?.each(&[4, across * across]));
        let at =
            |axis: usize, cell| whole.centre[axis] + (FIRST_CELL + STRIDE * cell as f32 - side as f32 / 2.0) * scale;
        cells.extend((0..across * across).map(|cell| [at(0, cell % across), at(1, cell / across), scale]));
    }
    let outputs = graph.concat(2, &outputs).split(&[1; 4]);
    let [x, y, scale] = [0, 1, 2].map(|part| graph.vector(cells.iter().map(|cell| cell[part])));
    let radius = match finder.fixed_radius {
        Some(radius) => outputs[3].clamp(radius, radius),
        None => outputs[3].clamp(-1.0, 1.0).map("Exp") * (scale * RADIUS),
    };
    let windows = [x + outputs[1] * (scale * STRIDE), y + outputs[2] * (scale * STRIDE), radius * (2.0 * REACH)];
    let (scores, best) = outputs[0].top(CANDIDATES, true);
    // Sigmoid is too coarse far below zero for the ratios between its values.
    let shares = scores.map("Neg").map("Softplus").map("Neg").map("Softmax");
    let found = windows.map(|part| part.call("GatherElements", &[best], [Attribute::int("axis", 2)]));
    let then =
        |row: Value<'g>, last: f32| row.call("Pad", &[graph.indices([0, 0, 0, 0, 0, 1]), graph.scalar(last)], []);
    let Window { centre: [x, y], size: [size, _] } = finder.usual_window(pictures.size());
    Ok(([then(found[0], x), then(found[1], y), then(found[2], size)], then(shares * (1.0 - USUAL_SHARE), USUAL_SHARE)))
}

/// Each picture's windows, one after another, at the frame's size and in the picture's channels.
fn crop<'g>(pictures: Planes<'g>, windows: [Value<'g>; 3], frame: Shape, border: Value<'g>) -> Planes<'g> {
    let [x, y, size] = windows.map(|part| part.each(&[WINDOWS, 1, 1, 1]));
    let Shape { height, width, channels } = pictures.shape;
    let weights = [(x, frame.width, width), (y, frame.height, height)].map(|(centre, outputs, extent)| {
        let boxes = Boxes::new(centre, size, outputs);
        let inside = boxes.centres.with("GreaterOrEqual", 0.0).with("And", boxes.centres.with("Less", extent as f32));
        let overlaps = boxes.overlaps(extent);
        overlaps * (inside.to_floats() / overlaps.reduce("ReduceSum", &[4]).with("Max", 0.25))
    });
    // Steps outside the picture have no weights, and so come out as the border.
    let relative = (pictures.value - border).each(&[1, channels, height, width]);
    Planes::of(blend(relative, weights) + border.each(&[1, channels, 1, 1]), Shape { channels, ..frame })
}
