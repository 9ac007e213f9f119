//! Line and scatter charts as inline SVG.

use maud::{Html, html};

const COLOURS: [&str; 8] = ["#3b76f0", "#e8833a", "#d64570", "#1f9e6b", "#8b62d9", "#17a2b8", "#a68a1f", "#7c8798"];
const WIDTH: f64 = 340.0;
const HEIGHT: f64 = 240.0;
/// The plot's left, top, right and bottom edges.
const PLOT: [f64; 4] = [52.0, 10.0, WIDTH - 16.0, HEIGHT - 38.0];

/// One axis. Values outside its range are cut off.
#[derive(Clone, Debug)]
pub struct Axis {
    title: String,
    low: f64,
    high: f64,
    is_share: bool,
}

impl Axis {
    pub fn new(title: &str, low: f64, high: f64) -> Self {
        let (low, high) = if high > low { (low, high) } else { (low - 0.5, low + 0.5) };
        Self { title: title.into(), low, high, is_share: false }
    }

    /// Just wide enough for `values`.
    pub fn around(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let range = finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = range.unwrap_or_default();
        Self::new(title, low, high)
    }

    /// Shows 0.5 as 50%.
    pub fn in_percent(self) -> Self {
        Self { is_share: true, ..self }
    }

    fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        let share = (value - self.low) / (self.high - self.low);
        (10.0 * (from + share * (to - from))).round() / 10.0
    }

    /// Round values, and their text.
    fn ticks(&self) -> Vec<(f64, String)> {
        let least = (self.high - self.low) / 6.0;
        let power = 10_f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|factor| factor * power)
            .find(|&step| step >= least)
            .unwrap_or(10.0 * power);
        let (scale, unit) = if self.is_share { (100.0, "%") } else { (1.0, "") };
        let decimals = (-(step * scale).log10() - 1e-9).ceil().max(0.0) as usize;
        let text = |value: f64| match value.abs() >= 1e6 || decimals > 5 {
            true => format!("{:.1e}", value * scale),
            false => format!("{:.decimals$}{unit}", value * scale),
        };
        let first = (self.low / step - 1e-6).ceil();
        let values = (0..8).map(|index| (first + f64::from(index)) * step + 0.0);
        values.filter(|&value| value <= self.high + 1e-6 * step).map(|value| (value, text(value))).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Line,
    Dashes,
    /// A line with a dot at each point.
    Beads,
    Dots,
}

/// Built up series by series, then put in a page as `(chart.render())`.
pub struct Chart {
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    band: Option<(f64, f64)>,
}

struct Series {
    name: String,
    mark: Mark,
    points: Vec<(f64, f64)>,
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, series: Vec::new(), band: None }
    }

    /// Adds a series in the next colour. One without a name is left out of the legend.
    pub fn with(mut self, name: &str, mark: Mark, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()).collect();
        self.series.push(Series { name: name.into(), mark, points });
        self
    }

    /// Shades a range of x.
    pub fn shading(self, from: f64, to: f64) -> Self {
        Self { band: Some((from, to)), ..self }
    }

    pub fn render(&self) -> Html {
        let [left, top, right, bottom] = PLOT;
        let (x, y) = (|value| self.x.place(value, left, right), |value| self.y.place(value, bottom, top));
        let path = |points: &[(f64, f64)]| {
            points.iter().map(|point| format!("{},{} ", x(point.0), y(point.1))).collect::<String>()
        };
        let coloured = || self.series.iter().zip(COLOURS.iter().cycle());
        // An inner picture clips the series, with a little room for dots on the edge.
        let (clip_x, clip_y, clip_width, clip_height) = (left - 4.0, top - 4.0, right - left + 8.0, bottom - top + 8.0);
        html! {
            svg.chart viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label={ (self.y.title) " against " (self.x.title) } {
                @if let Some((from, to)) = self.band {
                    rect x=(x(from)) y=(top) width=((x(to) - x(from)).max(1.0)) height=(bottom - top) fill="#1f9e6b" opacity="0.13" {}
                }
                @for (value, text) in self.x.ticks() {
                    line.rule x1=(x(value)) x2=(x(value)) y1=(top) y2=(bottom) {}
                    text x=(x(value)) y=(bottom + 15.0) text-anchor="middle" { (text) }
                }
                @for (value, text) in self.y.ticks() {
                    line.rule x1=(left) x2=(right) y1=(y(value)) y2=(y(value)) {}
                    text x=(left - 5.0) y=(y(value) + 4.0) text-anchor="end" { (text) }
                }
                text x=((left + right) / 2.0) y=(HEIGHT - 6.0) text-anchor="middle" { (self.x.title) }
                text transform={ "translate(9," ((top + bottom) / 2.0) ") rotate(-90)" } text-anchor="middle" { (self.y.title) }
                svg x=(clip_x) y=(clip_y) width=(clip_width) height=(clip_height) viewBox=(format!("{clip_x} {clip_y} {clip_width} {clip_height}")) {
                    @for (series, colour) in coloured().collect::<Vec<_>>().into_iter().rev() {
                        @if series.mark != Mark::Dots {
                            polyline points=(path(&series.points)) fill="none" stroke=(colour) stroke-width="1.8" stroke-linejoin="round"
                                stroke-dasharray=[(series.mark == Mark::Dashes).then_some("4 3")] {}
                        }
                        @if matches!(series.mark, Mark::Beads | Mark::Dots) {
                            g fill=(colour) fill-opacity=(if series.points.len() > 100 { 0.35 } else { 1.0 }) {
                                @for point in &series.points { circle cx=(x(point.0)) cy=(y(point.1)) r="2.6" {} }
                            }
                        }
                    }
                }
            }
            div.legend {
                @for (series, colour) in coloured().filter(|pair| !pair.0.name.is_empty()) {
                    span { i style={ "border-color:" (colour) } {} (series.name) }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_inside_the_range() {
        let texts = |axis: Axis| axis.ticks().into_iter().map(|tick| tick.1).collect::<Vec<_>>();
        assert_eq!(texts(Axis::new("", 0.0, 1.0).in_percent()), ["0%", "20%", "40%", "60%", "80%", "100%"]);
        assert_eq!(texts(Axis::new("", 0.987, 1.0).in_percent()), ["99.0%", "99.5%", "100.0%"]);
        assert_eq!(texts(Axis::around("", [-3.0, f64::NAN, 14.0])), ["0", "5", "10"]);
        assert!(!texts(Axis::around("", [])).is_empty());
    }
}
