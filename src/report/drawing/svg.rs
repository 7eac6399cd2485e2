//! The marks of a drawing.

use super::layout::Layout;
use super::{Drawing, Edge, Id, Node, Shape};
use crate::report::markup;
use std::collections::BTreeMap;

/// The colours and fonts.
pub const STYLE: &str = include_str!("style.css");

/// More edges than this are bundled.
const MOST_EDGES: usize = 6000;
/// The columns between which bundles run.
const BUNDLE_COLUMNS: f64 = 64.0;
/// More edges than this get no arrows or labels.
const MOST_DECORATED: usize = 300;
/// The steps in which strength is drawn.
const SHADES: f32 = 8.0;
/// Nodes closer than this are drawn as one bar.
const LEAST_PITCH: f64 = 5.0;
const THICKNESS: f64 = 1.3;
const LEG: f64 = 20.0;
const MARGIN: f64 = 16.0;
/// About the width of a character, and the height of a line.
const CHARACTER: f64 = 6.7;
const LINE: f64 = 16.0;

type Point = (f64, f64);

/// Marks by kind, in the order of painting.
#[derive(Default)]
struct Marks {
    /// The outlines of the edges that rise to each layer, by shade.
    edges: BTreeMap<(u32, u8), String>,
    /// How many of those could cross others.
    crowds: BTreeMap<u32, usize>,
    legs: String,
    arrows: String,
    nodes: String,
    labels: String,
    /// How far they reach up and down.
    top: f64,
    bottom: f64,
}

pub(super) fn write(drawing: &Drawing, standalone: bool) -> String {
    let layout = Layout::new(drawing);
    let mut marks = Marks::default();
    let mut caption = drawing.caption.clone();
    if drawing.edges.len() > MOST_EDGES {
        caption.push(format!("The {} edges are drawn in bundles.", drawing.edges.len()));
        marks.bundles(&drawing.edges, &layout);
    } else {
        marks.edges(&drawing.edges, &layout);
    }
    let mut asides = String::new();
    for (layer, (label, nodes)) in (0..).zip(&drawing.layers) {
        marks.layer(layer, nodes, &layout);
        let first = layout.height(layer) + 4.0 - LINE / 2.0 * (label.lines().count() as f64 - 1.0);
        for (line, words) in (0..).zip(label.lines()) {
            asides += &text((-MARGIN, first + LINE * f64::from(line)), words);
        }
    }
    let indent = longest(drawing.layers.iter().flat_map(|(label, _)| label.lines()));
    let left = -MARGIN - if indent > 0.0 { indent + MARGIN } else { 0.0 };
    let (top, mut bottom) = (marks.top - MARGIN, marks.bottom + MARGIN);
    let mut captions = String::new();
    for line in &caption {
        captions += &text((left + MARGIN, bottom + LINE / 2.0), line);
        bottom += LINE;
    }
    let width = (layout.width - left + MARGIN).max(longest(caption.iter().map(String::as_str)) + 2.0 * MARGIN);
    let frame = format!("width=\"{width:.0}\" height=\"{:.0}\"", bottom - top + 4.0);
    let view = format!("{left:.0} {top:.0} {width:.0} {:.0}", bottom - top + 4.0);
    let paper = format!("<style>\n{STYLE}</style>\n<rect class=\"paper\" x=\"{left:.0}\" y=\"{top:.0}\" {frame}/>\n");

    // Many edges are thinner and paler, or together they would be a solid block.
    let shade = |(&(layer, shade), outline): (&(u32, u8), &String)| {
        let crowd = (marks.crowds[&layer] as f64 / (0.15 * layout.width)).max(1.0).sqrt();
        let opacity = f64::from((f32::from(shade) + 0.5) / (SHADES + 0.5)) / crowd.sqrt();
        let thickness = (THICKNESS / crowd).max(0.4);
        format!("<path stroke-opacity=\"{opacity:.2}\" stroke-width=\"{thickness:.2}\" d=\"{outline}\"/>\n")
    };
    let Marks { edges, legs, arrows, nodes, labels, .. } = marks;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"drawing\" role=\"img\" {frame} viewBox=\"{view}\">\n\
         <title>{title}</title>\n{paper}<g class=\"edges\" stroke-width=\"{THICKNESS}\">\n{edges}<path d=\"{legs}\"/></g>\n\
         <path class=\"arrows\" d=\"{arrows}\"/>\n{nodes}<g class=\"labels\">\n{labels}</g>\n\
         <g class=\"legend\"><g text-anchor=\"end\">\n{asides}</g>\n{captions}</g>\n</svg>\n",
        title = markup(&drawing.title),
        paper = if standalone { &paper } else { "" },
        edges = edges.iter().map(shade).collect::<String>(),
    )
}

fn longest<'a>(lines: impl Iterator<Item = &'a str>) -> f64 {
    lines.map(|line| line.chars().count() as f64 * CHARACTER).fold(0.0, f64::max)
}

fn text((x, y): Point, words: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\">{}</text>\n", markup(words))
}

impl Marks {
    fn reach(&mut self, y: f64) {
        (self.top, self.bottom) = (self.top.min(y), self.bottom.max(y));
    }

    fn edges(&mut self, edges: &[Edge], layout: &Layout) {
        let mut seen = BTreeMap::new();
        for edge in edges {
            let [a, b] = edge.ends;
            let twins = seen.entry((a.min(b), a.max(b))).and_modify(|count| *count += 1).or_insert(0);
            let (from, to, room) = (layout.point(a), layout.point(b), layout.pitch(a.layer).min(layout.pitch(b.layer)));
            let bend = if a.layer == b.layer {
                let is_next = a.index.abs_diff(b.index) == 1 && *twins == 0;
                (0.0, if is_next { 0.0 } else { -arch(from.0 - to.0) })
            } else {
                let is_blocked = edges.len() <= MOST_DECORATED && layout.is_blocked(edge.ends);
                (0.45 * room * f64::from(*twins + u32::from(is_blocked)), 0.0)
            };
            let middle = self.line(edge.ends, layout, bend, edge.strength);
            if edges.len() <= MOST_DECORATED && edge.directed {
                self.arrow(middle, (to.0 - from.0, to.1 - from.1), room);
            }
            if let Some(label) = edge.label.as_deref().filter(|_| edges.len() <= MOST_DECORATED) {
                let (length, is_level) = (longest(label.lines()), a.layer == b.layer);
                if length < 0.5 * room || bend.1 != 0.0 {
                    let (x, y) = if is_level { (0.0, -5.0) } else { (length / 2.0 + 5.0, 0.0) };
                    self.labels += &text((middle.0 + x, middle.1 + y), label);
                    self.reach(middle.1 - LINE);
                }
            }
        }
    }

    /// One line for all the edges between two columns, drawn as the strongest of them.
    fn bundles(&mut self, edges: &[Edge], layout: &Layout) {
        let column = layout.width / BUNDLE_COLUMNS;
        let mut bundles = BTreeMap::new();
        for edge in edges {
            let key = edge.ends.map(|end| (end.layer, (layout.point(end).0 / column) as u32));
            let (_, strength) = bundles.entry(key).or_insert((edge.ends, 0.0));
            *strength = edge.strength.max(*strength);
        }
        for &([a, b], strength) in bundles.values() {
            let (from, to) = (layout.point(a), layout.point(b));
            self.line([a, b], layout, (0.0, if a.layer == b.layer { -arch(from.0 - to.0) } else { 0.0 }), strength);
        }
    }

    /// A line whose middle is moved by `bend`. Returns that middle.
    fn line(&mut self, [a, b]: [Id; 2], layout: &Layout, bend: Point, strength: f32) -> Point {
        let ((x0, y0), (x1, y1), layer) = (layout.point(a), layout.point(b), a.layer.max(b.layer));
        *self.crowds.entry(layer).or_default() += usize::from(a.layer != b.layer || bend != (0.0, 0.0));
        let outline = self.edges.entry((layer, (strength * SHADES).ceil().clamp(1.0, SHADES) as u8)).or_default();
        *outline += &if bend == (0.0, 0.0) {
            format!("M{x0:.1} {y0:.0}L{x1:.1} {y1:.0}")
        } else {
            // The middle of a cubic moves by 3/4 of what its handles do. A loop needs its handles apart.
            let (dx, dy, open) = (bend.0 / 0.75, bend.1 / 0.75, if (x0, y0) == (x1, y1) { 36.0 } else { 0.0 });
            let handles = [x0 + dx - open, y0 + dy, x1 + dx + open, y1 + dy].map(|number| format!("{number:.1}"));
            format!("M{x0:.1} {y0:.0}C{} {x1:.1} {y1:.0}", handles.join(" "))
        };
        let middle = ((x0 + x1) / 2.0 + bend.0, (y0 + y1) / 2.0 + bend.1);
        self.reach(middle.1);
        middle
    }

    fn arrow(&mut self, (x, y): Point, (dx, dy): Point, room: f64) {
        let scale = (room / 6.0).min(4.5) / (dx * dx + dy * dy).sqrt().max(1.0);
        let corner = |(along, across): Point| {
            format!("{:.1} {:.1}", x + scale * (along * dx - across * dy), y + scale * (along * dy + across * dx))
        };
        self.arrows += &format!("M{}z", [(1.0, 0.0), (-1.0, 0.8), (-1.0, -0.8)].map(corner).join(" "));
    }

    fn layer(&mut self, layer: u32, nodes: &[Node], layout: &Layout) {
        let (y, radius, pitch) = (layout.height(layer), layout.radius(layer), layout.pitch(layer));
        self.reach(y - LINE);
        self.reach(y + LINE);
        let class = |shape: Shape| format!("{shape:?}").to_lowercase();
        if pitch < LEAST_PITCH {
            let bar = format!("y=\"{}\" width=\"{:.0}\" height=\"12\" rx=\"3\"", y - 6.0, layout.width);
            self.nodes += &format!("<rect class=\"{}\" {bar}/>\n", class(nodes[0].shape));
            return;
        }
        let all_fit = |labels: &mut dyn Iterator<Item = &str>, room: f64| radius >= 7.0 && longest(labels) <= room;
        let inside = all_fit(&mut nodes.iter().map(|node| node.label.as_str()), 2.2 * radius);
        let mut outlines = BTreeMap::<_, String>::new();
        for (index, node) in (0..).zip(nodes) {
            let x = layout.point(Id { layer, index }).0;
            *outlines.entry(class(node.shape)).or_default() += &outline(node.shape, (x, y), radius);
            if inside && !node.label.is_empty() {
                self.labels += &text((x, y + 4.0), &node.label);
            }
            for (up, sign) in [(false, 1.0), (true, -1.0)] {
                let legs: Vec<_> = node.legs.iter().filter(|leg| leg.up == up).collect();
                let (room, end) = (pitch / legs.len() as f64, y + sign * (radius + LEG));
                for (at, leg) in (0..).zip(&legs) {
                    let tip = x + (f64::from(at) + 0.5) * room - pitch / 2.0;
                    self.legs += &format!("M{x:.1} {y:.0}L{tip:.1} {end:.1}");
                    if leg.directed {
                        self.arrow(
                            (0.25 * x + 0.75 * tip, 0.25 * y + 0.75 * end),
                            (sign * (tip - x), radius + LEG),
                            pitch,
                        );
                    }
                    if all_fit(&mut leg.label.lines(), room) && !leg.label.is_empty() {
                        self.labels += &text((tip, end + 4.0 + sign * 9.0), &leg.label);
                    }
                    self.reach(end + sign * LINE);
                }
            }
        }
        for (class, outline) in outlines {
            let thickness = (radius / 5.0).clamp(0.6, 1.4);
            self.nodes += &format!("<path class=\"{class}\" stroke-width=\"{thickness:.1}\" d=\"{outline}\"/>\n");
        }
    }
}

/// The height of an edge that passes over nodes of its own layer.
fn arch(span: f64) -> f64 {
    26.0 + 0.06 * span.abs()
}

fn outline(shape: Shape, (x, y): Point, radius: f64) -> String {
    let corners: &[Point] = match shape {
        Shape::Visible => {
            let half = |across: f64| format!("a{radius:.1} {radius:.1} 0 1 0 {across:.1} 0");
            return format!("M{:.1} {y:.0}{}{}z", x - radius, half(2.0 * radius), half(-2.0 * radius));
        }
        Shape::Hidden => &[(0.0, -1.25), (1.25, 0.0), (0.0, 1.25), (-1.25, 0.0)],
        Shape::Tensor => &[(-0.95, -0.95), (0.95, -0.95), (0.95, 0.95), (-0.95, 0.95)],
        Shape::Isometry => &[(0.0, -1.4), (1.3, 0.8), (-1.3, 0.8)],
    };
    let corners = corners.iter().map(|(dx, dy)| format!("{:.1} {:.1}", x + dx * radius, y + dy * radius));
    format!("M{}z", corners.collect::<Vec<_>>().join(" "))
}
