//! Resampling, colour and contrast, as `crate::prepare` does them.

use super::graph::{Attribute, Value};
use crate::network::Shape;
use crate::prepare::colour::{LUMA, RIDGE, SQUARINGS};
use crate::prepare::{Grey, VARIANCE_FLOOR, Window};
use crate::robust::Symmetry;

/// Pictures of one shape, as example, channel, row, column.
#[derive(Clone, Copy)]
pub(super) struct Planes<'g> {
    pub value: Value<'g>,
    pub shape: Shape,
}

impl<'g> Planes<'g> {
    /// Gives `value` this shape.
    pub fn of(value: Value<'g>, shape: Shape) -> Self {
        Self { value: value.each(&[shape.channels, shape.height, shape.width]), shape }
    }

    pub fn size(self) -> [usize; 2] {
        [self.shape.width, self.shape.height]
    }

    pub fn whole(self) -> Window {
        let size = self.size().map(|extent| extent as f32);
        Window { centre: size.map(|extent| extent / 2.0), size }
    }

    /// For each picture and channel, the median of the outermost pixels.
    pub fn border_median(self) -> Value<'g> {
        let ([width, height], channels) = (self.size(), self.shape.channels);
        let rows = self.value.gather(2, [0, height - 1]).each(&[channels, 1, 2 * width]);
        let columns = self.value.gather(3, [0, width - 1]).each(&[channels, 1, 2 * height]);
        self.value.graph.concat(3, &[rows, columns]).top(width + height + 1, false).0.reduce("ReduceMax", &[3])
    }

    /// A fixed window at `[width, height]`. What lies outside takes the colour of `border`.
    pub fn resample(self, window: Window, size @ [width, height]: [usize; 2], border: Value<'g>) -> Self {
        let graph = self.value.graph;
        if window == self.whole() && size == self.size() {
            return self;
        }
        let taps = [0, 1].map(|axis| window.taps(axis, size[axis], self.size()[axis]));
        let [across, down] = taps.each_ref().map(|taps| taps.steps().collect::<Vec<_>>());
        let weight = |step: Option<(usize, &[f32])>, pixel: usize| {
            step.and_then(|(first, weights)| weights.get(pixel.wrapping_sub(first))).copied().unwrap_or(0.0)
        };
        let columns = graph.matrix(self.shape.width, width, |pixel, output| weight(across[output], pixel));
        let rows = graph.matrix(height, self.shape.height, |output, pixel| weight(down[output], pixel));
        let mut value = rows.with("MatMul", self.value.with("MatMul", columns));
        if across.iter().chain(&down).any(Option::is_none) {
            let outside = |y: usize, x: usize| f32::from(down[y].is_none() || across[x].is_none());
            value = value + border * graph.matrix(height, width, outside);
        }
        Self { value, shape: Shape { width, height, ..self.shape } }
    }

    pub fn with_channels(self, channels: usize, grey: Grey) -> Self {
        let (graph, shape) = (self.value.graph, Shape { channels, ..self.shape });
        match (self.shape.channels, channels, grey) {
            (1, 3, _) => Self { value: graph.concat(1, &[self.value; 3]), shape },
            (3, 1, Grey::Brightness) => {
                Self { value: self.value.with("Conv", graph.floats(&[1, 3, 1, 1], LUMA)), shape }
            }
            (3, 1, Grey::Contrast) => {
                Self::of(most_contrast(self.value.each(&[3, shape.pixels()]), shape.pixels()), shape)
            }
            _ => self,
        }
    }

    /// Each picture at mean 0 and variance 1, times `sign`.
    pub fn standardise(self, sign: f32) -> Self {
        let graph = self.value.graph;
        let normalise = |value: Value<'g>| {
            let floor = Attribute::float("epsilon", VARIANCE_FLOOR);
            value.call("InstanceNormalization", &[graph.vector([sign]), graph.vector([0.0])], [floor])
        };
        match self.shape.channels {
            1 => Self { value: normalise(self.value), ..self },
            _ => Self::of(normalise(self.value.each(&[1, self.shape.size()])), self.shape),
        }
    }

    /// Each picture's views, one after another.
    pub fn views(self, symmetry: Symmetry) -> Self {
        let (graph, views, Shape { height, width, channels }) = (self.value.graph, symmetry.views(), self.shape);
        if views == 1 {
            return self;
        }
        if !symmetry.turns {
            return Self::of(graph.concat(1, &[self.value, self.value.gather(3, (0..width).rev())]), self.shape);
        }
        let points = (0..views).flat_map(|view| {
            let [xs, ys] = symmetry.points(view, self.shape);
            xs.values.into_iter().zip(ys.values)
        });
        let turned = self.sample(points, [width, views * height]).each(&[channels, views, height * width]);
        Self::of(turned.transpose([0, 2, 1, 3]), self.shape)
    }

    /// Each plane's bilinear values at fixed points, of which there are `[columns, rows]`. Beyond it, its edge repeats.
    pub fn sample(self, points: impl Iterator<Item = (f32, f32)>, [columns, rows]: [usize; 2]) -> Value<'g> {
        let Shape { height, width, .. } = self.shape;
        let unit = |at: f32, extent: usize| 2.0 * at / (extent - 1) as f32 - 1.0;
        let grid = self
            .value
            .graph
            .floats(&[1, rows, columns, 2], points.flat_map(|(x, y)| [unit(x, width), unit(y, height)]));
        let attributes = [Attribute::int("align_corners", 1), Attribute::string("padding_mode", "border")];
        // With every plane as a channel of one example, one constant grid serves them all.
        self.value.each(&[1, height, width]).transpose([1, 0, 2, 3]).call("GridSample", &[grid], attributes)
    }
}

/// From example, channel, pixel to grey along each picture's principal colour axis.
fn most_contrast(rgb: Value, pixels: usize) -> Value {
    let graph = rgb.graph;
    let diagonal = |value: f32| graph.matrix(3, 3, |row, column| if row == column { value } else { 0.0 });
    let centred = rgb - rgb.reduce("ReduceMean", &[2]);
    let mut spread = centred.with("MatMul", centred.transpose([0, 2, 1])) + diagonal(RIDGE * pixels as f32);
    for _ in 0..SQUARINGS {
        let unit = spread / (spread * diagonal(1.0)).reduce("ReduceSum", &[1, 2]);
        spread = unit.with("MatMul", unit);
    }
    let axis = graph.floats(&[1, 3], LUMA).with("MatMul", spread);
    (axis / (axis.reduce("ReduceL1", &[2]) + f32::MIN_POSITIVE)).with("MatMul", rgb - 0.5) + 0.5
}

/// A window that each example chooses, along one axis: where each output pixel's box lies in the picture.
pub(super) struct Boxes<'g> {
    pub centres: Value<'g>,
    /// An output pixel's own extent, or one source pixel's if that is larger.
    pub span: Value<'g>,
}

impl<'g> Boxes<'g> {
    /// The last two axes of `centre` and `size` have an extent of 1; the outputs take the first of them.
    pub fn new(centre: Value<'g>, size: Value<'g>, outputs: usize) -> Self {
        let places = centre.graph.matrix(outputs, 1, |output, _| output as f32 + 0.5 - outputs as f32 / 2.0);
        let step = size / outputs as f32;
        Self { centres: centre + places * step, span: step.with("Max", 1.0) }
    }

    /// Outputs by pixels: the length that each box has in common with each of `extent` pixels.
    pub fn overlaps(&self, extent: usize) -> Value<'g> {
        let pixels = self.centres.graph.vector((0..extent).map(|pixel| pixel as f32 + 0.5));
        ((self.span + 1.0) * 0.5 - (self.centres - pixels).map("Abs")).clamp(0.0, 1.0)
    }
}

/// Applies weights of outputs by pixels along both axes.
pub(super) fn blend<'g>(pictures: Value<'g>, [across, down]: [Value<'g>; 2]) -> Value<'g> {
    down.with("MatMul", pictures).with("MatMul", across.transpose([0, 1, 2, 4, 3]))
}
