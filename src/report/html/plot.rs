//! Curves, and the errors of an audit, as SVG. Only exactly rounded arithmetic places a curve's point, so the bytes are the same on every machine.

use super::curves::{Curve, Curves};
use crate::audit::{Point, Verdict};
use crate::number::{Ball, Function, RealBall};
use crate::report::markup;
use std::collections::BTreeSet;

/// The colours of the style sheet, and so the curves of one plot.
const COLOURS: usize = 12;
const MOST_PLOTS: usize = 4;
/// More points on a curve than this get no marks.
const MOST_MARKS: usize = 80;
const WIDTH: f64 = 440.0;
const HEIGHT: f64 = 300.0;
/// Positive values whose greatest is this many times their least may get a logarithmic axis.
const WIDE_RANGE: f64 = 1e3;
const CHARACTER: f64 = 8.0;
/// The marks of an audit stand on a grid this fine.
const GRAIN: f64 = 4.0;

/// An axis from its first tick to its last.
struct Scale {
    is_logarithmic: bool,
    /// The places, after any logarithm, and their labels.
    ticks: Vec<(f64, String)>,
}

fn log10(value: f64) -> f64 {
    Ball::real(RealBall::from_f64(value)).apply(Function::Log, 64).re().mid_f64() / std::f64::consts::LN_10
}

/// The double nearest to `digits * 10^exponent`.
fn decimal(digits: i64, exponent: i32) -> f64 {
    format!("{digits}e{exponent}").parse().expect("it is a number")
}

/// The least of 1, 2, 5, 10, ... times a power of ten that cuts a span into seven steps at most.
fn step(span: f64) -> (i64, i32) {
    let exponent = log10(span).floor() as i32 - 1;
    ([1, 2, 5, 10, 20].into_iter().find(|&digits| 7.0 * decimal(digits, exponent) >= span).unwrap_or(20), exponent)
}

fn spelled(value: f64) -> String {
    let is_moderate = value == 0.0 || (1e-4..1e7).contains(&value.abs());
    if is_moderate { format!("{value}") } else { format!("{value:e}") }.replace('-', "−")
}

impl Scale {
    fn new(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.collect();
        values.sort_by(f64::total_cmp);
        let (least, median, most) = (values[0], values[values.len() / 2], values[values.len() - 1]);
        let is_logarithmic = least > 0.0 && most >= WIDE_RANGE * least && most >= 8.0 * median;
        let (least, most) = if is_logarithmic { (log10(least) + 1e-9, log10(most) - 1e-9) } else { (least, most) };
        // Values that doubles hardly tell apart are drawn as a constant.
        let size = least.abs().max(most.abs());
        let margin = if most - least > 1e-12 * size + 1e-300 {
            0.0
        } else if size < 1e-290 {
            1.0
        } else {
            size / 10.0
        };
        let (least, most) = (least - margin, most + margin);
        let (digits, exponent) = step(if is_logarithmic { (most - least).max(7.0) } else { most - least });
        let unit = decimal(digits, exponent);
        let steps = (least / unit + 1e-9).floor() as i64..=(most / unit - 1e-9).ceil() as i64;
        let tick = |at: f64| (at, spelled(if is_logarithmic { decimal(1, at as i32) } else { at }));
        Scale { is_logarithmic, ticks: steps.map(|count| tick(decimal(count * digits, exponent))).collect() }
    }

    /// From 0 at the first tick to 1 at the last.
    fn share(&self, place: f64) -> f64 {
        (place - self.ticks[0].0) / (self.ticks[self.ticks.len() - 1].0 - self.ticks[0].0)
    }

    fn share_of_value(&self, value: f64) -> f64 {
        self.share(if self.is_logarithmic { log10(value) } else { value })
    }

    fn title(&self, name: &str) -> String {
        markup(name) + if self.is_logarithmic { " (log scale)" } else { "" }
    }
}

/// A figure for every few curves.
pub(super) fn figures(Curves { across, curves }: &Curves, name: &str) -> String {
    let plots = curves.len().div_ceil(COLOURS);
    let figures = curves.chunks(curves.len().div_ceil(plots)).take(MOST_PLOTS).map(|some| figure(some, across, name));
    let note = if plots > MOST_PLOTS { "<p class=\"aside\">The other curves are not drawn.</p>\n" } else { "" };
    figures.collect::<String>() + note
}

fn figure(curves: &[Curve], across: &str, name: &str) -> String {
    let [x, y] = [0, 1].map(|axis| Scale::new(curves.iter().flat_map(|curve| &curve.points).map(|point| point[axis])));
    let (mut marks, mut legend) = (String::new(), String::new());
    for (style, Curve { label, points }) in curves.iter().enumerate() {
        let place =
            |point: &[f64; 2]| [WIDTH * x.share_of_value(point[0]), HEIGHT * (1.0 - y.share_of_value(point[1]))];
        let places: Vec<_> = points.iter().map(place).collect();
        marks += &line(style, &places, if places.len() <= MOST_MARKS { &places } else { &[] });
        legend += &key(style, label, &[[0.0, 6.0], [26.0, 6.0]]);
    }
    framed(
        [(&x, across), (&y, name)],
        &marks,
        &legend,
        "The points are certified values, and the lines only join them.",
    )
}

/// Each error against its allowance, with the line on which they are equal. Points that would hide one another are one.
pub(super) fn errors(points: &[Point], noun: &str) -> String {
    let judged = || points.iter().filter(|point| matches!(point.verdict, Verdict::Pass | Verdict::Fail));
    let scale = |sizes: &mut dyn Iterator<Item = f64>| {
        let sizes = sizes.filter(|size| size.is_normal()).map(|size| size.clamp(1e-290, 1e290));
        let (least, most) = sizes.map(|size| (size, size)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        Some(Scale::new([least / 2.0, least / 2.0, (2.0 * most).max(WIDE_RANGE * least)].into_iter()))
    };
    let x = scale(&mut judged().map(|point| point.allowance));
    let Some((x, y)) = x.zip(scale(&mut judged().flat_map(|point| [point.allowance, point.error]))) else {
        return String::new();
    };
    let place =
        |logs: [f64; 2]| [WIDTH * x.share(logs[0]).clamp(0.0, 1.0), HEIGHT * (1.0 - y.share(logs[1]).clamp(0.0, 1.0))];
    let ends = [x.ticks[0].0.max(y.ticks[0].0), x.ticks[x.ticks.len() - 1].0.min(y.ticks[y.ticks.len() - 1].0)];
    let mut marks = line(0, &ends.map(|log| place([log; 2])), &[]);
    let mut legend = String::from("<li>Above the line, an error exceeds its allowance.</li>\n");
    for (style, verdict, label) in [(2, Verdict::Pass, "passes"), (7, Verdict::Fail, "fails")] {
        let cell =
            |point: &Point| place([point.allowance, point.error].map(f64::log10)).map(|at| (at / GRAIN).round() as u32);
        let cells = BTreeSet::from_iter(judged().filter(|point| point.verdict == verdict).map(cell));
        if !cells.is_empty() {
            marks +=
                &line(style, &[], &Vec::from_iter(cells.into_iter().map(|cell| cell.map(|at| GRAIN * f64::from(at)))));
            legend += &key(style, label, &[]);
        }
    }
    let caption = format!(
        "The worst error of each {noun}. An error of 0 is on the lower edge, and an infinite one on the upper."
    );
    framed([(&x, "allowance"), (&y, "error")], &marks, &legend, &caption)
}

/// An item of a legend, unless it has no label.
fn key(style: usize, label: &str, through: &[[f64; 2]]) -> String {
    let sample = line(style, through, &[[13.0, 6.0]]);
    if label.is_empty() {
        String::new()
    } else {
        format!("<li><svg width=\"26\" height=\"12\">{sample}</svg>{}</li>\n", markup(label))
    }
}

/// Marks within two named axes.
fn framed([(x, across), (y, name)]: [(&Scale, &str); 2], inside: &str, legend: &str, caption: &str) -> String {
    let longest =
        |scale: &Scale| scale.ticks.iter().map(|tick| tick.1.chars().count()).max().unwrap_or(0) as f64 * CHARACTER;
    let left = longest(y) + 34.0;
    let mut marks = String::new();
    for (place, label) in &y.ticks {
        let at = HEIGHT * (1.0 - y.share(*place));
        marks += &format!("<path class=\"grid\" d=\"M0 {at:.1}H{WIDTH}\"/>");
        marks += &format!("<text x=\"-8\" y=\"{:.1}\" text-anchor=\"end\">{label}</text>\n", at + 4.5);
    }
    let stride = ((longest(x) + CHARACTER) * x.ticks.len() as f64 / WIDTH).ceil() as usize;
    for (place, label) in x.ticks.iter().step_by(stride) {
        let at = WIDTH * x.share(*place);
        marks += &format!("<path class=\"grid\" d=\"M{at:.1} 0V{HEIGHT}\"/>");
        marks += &format!("<text x=\"{at:.1}\" y=\"{}\">{label}</text>\n", HEIGHT + 20.0);
    }
    marks += &format!(
        "<path class=\"axes\" d=\"M0 0V{HEIGHT}H{WIDTH}\"/><text x=\"{}\" y=\"{}\">{}</text>\n\
         <text transform=\"translate({} {}) rotate(-90)\">{}</text>\n",
        WIDTH / 2.0,
        HEIGHT + 42.0,
        x.title(across),
        14.0 - left,
        HEIGHT / 2.0,
        y.title(name),
    );
    let (width, height) = (left + WIDTH + longest(x) / 2.0 + 6.0, HEIGHT + 62.0);
    format!(
        "<figure class=\"plot\">\n<svg role=\"img\" width=\"{width}\" viewBox=\"-{left} -12 {width} {height}\">\
         <title>{} against {}</title>\n{marks}{inside}</svg>\n<ul>\n{legend}</ul>\n\
         <figcaption>{caption}</figcaption></figure>\n",
        markup(name),
        markup(across),
    )
}

/// Neighbouring colours have different marks, which tell them apart in grey too.
fn line(style: usize, places: &[[f64; 2]], marked: &[[f64; 2]]) -> String {
    const MARKS: [&str; 4] = [
        "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0 -6 0",
        "m-2.7 -2.7h5.4v5.4h-5.4z",
        "m0 -4l3.6 6.4h-7.2z",
        "m0 -4l4 4l-4 4l-4 -4z",
    ];
    let spelled = |[x, y]: &[f64; 2]| format!("{x:.1} {y:.1}");
    let through = places.iter().map(spelled).collect::<Vec<_>>().join("L");
    let marks: String =
        marked.iter().map(|place| format!("M{}{}", spelled(place), MARKS[style % MARKS.len()])).collect();
    let curve = if places.is_empty() { String::new() } else { format!("<path class=\"curve\" d=\"M{through}\"/>") };
    format!("<g class=\"c{style}\">{curve}<path class=\"marks\" d=\"{marks}\"/></g>\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64]) -> String {
        let scale = Scale::new(values.iter().copied());
        assert!(values.iter().all(|&value| (-1e-6..=1.000001).contains(&scale.share_of_value(value))), "{values:?}");
        scale.ticks.iter().map(|tick| tick.1.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_hold_the_values() {
        assert_eq!(labels(&[0.9175, 1.0]), "0.9 0.92 0.94 0.96 0.98 1");
        assert_eq!(labels(&[-0.3, 0.3]), "−0.3 −0.2 −0.1 0 0.1 0.2 0.3");
        assert_eq!(labels(&[1e-6, 1e-4, 1e-2]), "1e−6 1e−5 0.0001 0.001 0.01");
        assert_eq!(labels(&[0.0, 0.0]), "−1 −0.5 0 0.5 1");
        for values in [[2.0, 2.0], [1.0, 1.0 + 1e-15], [-9e299, 9e299], [1e-320, 2e-320], [1e15, 1e15 + 4096.0]] {
            assert!(labels(&values).split(' ').count() > 1);
        }
    }
}
