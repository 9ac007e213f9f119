//! The report of a stress test.

use maud::{Html, html};
use nuclet::stress::{Curve, Point, Stress, TOLERANCE, Trial};

use crate::{Axis, Chart, Mark, figures, page, percent, picture, section};

pub fn stress_page(stress: &Stress, subtitle: &str) -> String {
    let headline =
        [("Accuracy, unchanged", percent(stress.accuracy)), ("Pictures at each level", stress.examples.to_string())];
    page("Stress test", subtitle, html! { (figures(&headline)) (stress_section(stress)) })
}

/// The curves of [`stress_page`], to join with other sections.
pub fn stress_section(stress: &Stress) -> Html {
    let guide = format!(
        "The green range keeps at least {:.0}% of the accuracy on unchanged pictures. Under each chart is one picture at \
         every level. Backgrounds are {}. Training varies shift, size and angle only a little, unless \
         they are named in --ignore.",
        100.0 * TOLERANCE,
        if stress.photos > 0 { "cut from the given photographs" } else { "synthetic, and not those of training" },
    );
    section("Accuracy under stress", &guide, html! { div.grid { @for curve in &stress.curves { (trial(curve)) } } })
}

fn trial(curve: &Curve) -> Html {
    let points = |of: fn(&Point) -> f64| curve.points.iter().map(move |point| (point.level, of(point)));
    let levels = Axis::around(curve.unit, curve.points.iter().map(|point| point.level));
    let levels = if matches!(curve.trial, Trial::Clutter | Trial::Angle) { levels } else { levels.in_percent() };
    let chart = Chart::new(levels, Axis::new("share of the pictures", 0.0, 1.0).in_percent())
        .with("right", Mark::Beads, points(|point| point.accuracy))
        .with("sure", Mark::Dashes, points(|point| point.sure))
        .with("sure but wrong", Mark::Dashes, points(|point| point.sure_but_wrong))
        .shading(curve.tolerated[0], curve.tolerated[1]);
    html! { figure {
        h3 { (curve.trial.to_string()) ": " (curve.tolerated_text()) }
        small.good[curve.trained_against] { @if !curve.trained_against { "not " } "trained against" }
        (chart.render())
        div.strip { @for point in &curve.points { (picture(&point.example, &curve.trial.level_text(point.level))) } }
    } }
}
