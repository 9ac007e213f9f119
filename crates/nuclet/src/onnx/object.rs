//! What `ObjectSight` shows the network: the object, found by its moments and cut out.

use super::graph::Value;
use super::network::Flow;
use super::polar::harmonics;
use super::prepare::{Boxes, Planes, blend};
use crate::network::Shape;
use crate::prepare::object::{LARGEST_SIDE, NOISE_FLOOR, PIXEL_MOMENT};
use crate::robust::object::{Kept, ObjectSight};

/// Lengths are in the pixels of `pictures`, and every value has four axes.
struct Object<'g> {
    pictures: Planes<'g>,
    /// The original's pixels to one of ours.
    scale: f32,
    ink: Value<'g>,
    mass: Value<'g>,
    centre: [Value<'g>; 2],
    radius: Value<'g>,
}

/// Every view of every picture.
pub(super) fn look<'g>(sight: &ObjectSight, pictures: Planes<'g>) -> Flow<'g> {
    let (graph, object) = (pictures.value.graph, Object::find(pictures));
    let squares = Planes::of(object.cut_out(sight.cut()), sight.square()).views(sight.symmetry);
    let count = sight.kept.len();
    let kept = (count > 0).then(|| {
        let kept: Vec<Value> = sight.kept.iter().map(|&kept| object.measure(kept, pictures.size())).collect();
        let mirrored = |view: usize, place: usize| view == 1 && sight.kept[place] == Kept::Offset(0);
        let signs = graph.matrix(sight.symmetry.views(), count, |view, at| if mirrored(view, at) { -1.0 } else { 1.0 });
        graph.concat(3, &kept) * signs
    });
    let joined = |first: Value<'g>, kept: Option<Value<'g>>| graph.concat(1, &[&[first], kept.as_slice()].concat());
    let Some(scaling) = &sight.harmonics else {
        let fill = |kept: Value<'g>| kept.each(&[count, 1, 1]).with("Expand", graph.indices(squares.size()));
        return Flow::Planes(joined(squares.value, kept.map(fill)));
    };
    let (coefficients, mut order) = harmonics(squares);
    let [gains, offsets] = [&scaling.gains, &scaling.offsets].map(|all| graph.vector(order.iter().map(|&at| all[at])));
    order.extend(order.len()..order.len() + count);
    Flow::Rows(joined(coefficients * gains + offsets, kept.map(|kept| kept.each(&[count]))), order)
}

impl<'g> Object<'g> {
    fn find(original: Planes<'g>) -> Self {
        let graph = original.value.graph;
        let scale = (original.shape.width.max(original.shape.height) as f32 / LARGEST_SIDE as f32).max(1.0);
        let size = original.size().map(|side| ((side as f32 / scale) as usize).clamp(1, LARGEST_SIDE));
        let pictures = original.resample(original.whole(), size, original.border_median());

        let distances = (pictures.value - pictures.border_median()).map("Abs");
        let distances = if pictures.shape.channels == 1 { distances } else { distances.reduce("ReduceMax", &[1]) };
        // Without this floor a blank picture would give NaN.
        let most = distances.reduce("ReduceMax", &[2, 3]).with("Max", 1e-30);
        let ink = (distances / (most * (1.0 - NOISE_FLOOR)) - NOISE_FLOOR / (1.0 - NOISE_FLOOR)).map("Relu");

        let sums = [0, 1].map(|axis| ink.reduce("ReduceSum", &[2 + axis]).each(&[1, 1, size[axis]]));
        let mass = sums[0].reduce("ReduceSum", &[3]) + 1e-30;
        let [(x, across), (y, down)] = [0, 1].map(|axis| {
            let places = graph.vector((0..size[axis]).map(|pixel| pixel as f32 + 0.5));
            let mean = (sums[axis] * places).reduce("ReduceSum", &[3]) / mass;
            let offsets = places - mean;
            (mean, (sums[axis] * offsets * offsets).reduce("ReduceSum", &[3]))
        });
        let radius = ((across + down) / mass + PIXEL_MOMENT).map("Sqrt");
        Self { pictures, scale, ink, mass, centre: [x, y], radius }
    }

    fn cut_out(&self, (side, reach): (usize, f32)) -> Value<'g> {
        let Shape { height, width, .. } = self.pictures.shape;
        let size = self.radius.each(&[1; 4]) * (2.0 * reach);
        let boxes = self.centre.map(|centre| Boxes::new(centre.each(&[1; 4]), size, side));
        let sums = blend(self.ink.each(&[1, 1, height, width]), [boxes[0].overlaps(width), boxes[1].overlaps(height)]);
        sums / (boxes[0].span * boxes[1].span)
    }

    /// As [`Kept::of`], for originals of this size.
    fn measure(&self, kept: Kept, size: [usize; 2]) -> Value<'g> {
        let side = (size[0] as f32 * size[1] as f32).sqrt();
        let offset =
            |axis: usize| (self.centre[axis] * self.scale - size[axis] as f32 / 2.0) * (Kept::OFFSET_GAIN / side);
        match kept {
            Kept::Size { usual, relative } => {
                (self.radius * (self.scale / usual / if relative { side } else { 1.0 })).map("Log") * Kept::SIZE_GAIN
            }
            Kept::Offset(axis) => offset(axis),
            Kept::Distance => self.ink.graph.concat(3, &[offset(0), offset(1)]).reduce("ReduceL2", &[3]),
            Kept::Tint(_) if self.pictures.shape.channels == 1 => self.mass * 0.0,
            Kept::Tint(component) => {
                let [channel, green] =
                    [2 * component, 1].map(|channel| self.pictures.value.slice(1, channel..channel + 1));
                ((channel - green) * self.ink).reduce("ReduceSum", &[2, 3]) / self.mass * Kept::TINT_GAIN
            }
        }
    }
}
