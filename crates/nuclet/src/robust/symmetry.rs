//! Symmetries that a pixel grid has exactly. Averaging scores over them makes a model exactly invariant.

use serde::{Deserialize, Serialize};

use crate::network::Shape;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Symmetry {
    /// Quarter turns, which need a square frame.
    pub turns: bool,
    pub mirror: bool,
}

impl Symmetry {
    pub fn views(self) -> usize {
        (if self.turns { 4 } else { 1 }) * (1 + usize::from(self.mirror))
    }

    /// The pixel of the frame that shows at `pixel` of view number `view`. View 0 is the frame itself.
    pub fn source(self, view: usize, pixel: usize, shape: Shape) -> usize {
        let (mirrored, turns) = if self.mirror { (view % 2 == 1, view / 2) } else { (false, view) };
        let (x, y) = (pixel % shape.width, pixel / shape.width);
        let (x, y) = (0..turns).fold((x, y), |(x, y), _| (y, shape.width - 1 - x));
        y * shape.width + if mirrored { shape.width - 1 - x } else { x }
    }

    /// Appends the other views of the frame that `values` ends with.
    pub fn extend(self, values: &mut Vec<f32>, shape: Shape) {
        let start = values.len() - shape.size();
        for view in 1..self.views() {
            for pixel in 0..shape.pixels() {
                let source = start + self.source(view, pixel, shape) * shape.channels;
                values.extend_from_within(source..source + shape.channels);
            }
        }
    }
}
