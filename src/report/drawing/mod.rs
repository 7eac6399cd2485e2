//! Layered graphs as SVG, legible on a light or a dark page.
//!
//! The first layer is the lowest, and is evenly spaced. A node of a higher layer stands over its neighbours below.
//! A crowded layer loses its labels, and a crowd of edges is drawn in bundles, so the size of the file is bounded.

mod layout;
mod model;
mod network;
mod quiver;
mod svg;
#[cfg(test)]
mod tests;

pub use model::model;
pub use network::network;
pub(super) use svg::STYLE;

/// A graph whose nodes stand in rows.
#[derive(Clone, Debug, Default)]
pub struct Drawing {
    /// What it shows, for those who cannot see it.
    pub title: String,
    /// Lines of text below it.
    pub caption: Vec<String>,
    /// Its edges, in any order.
    pub edges: Vec<Edge>,
    layers: Vec<(String, Vec<Node>)>,
}

/// A node of a drawing, as [`Drawing::layer`] returns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    layer: u32,
    index: u32,
}

/// A spin or a tensor.
#[derive(Clone, Debug)]
pub struct Node {
    /// How it is drawn.
    pub shape: Shape,
    /// A few characters, written inside it if there is room.
    pub label: String,
    /// Edges with a free end.
    pub legs: Vec<Leg>,
}

/// Each shape has its own colour too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A circle: a visible spin.
    Visible,
    /// A diamond: a hidden spin.
    Hidden,
    /// A square: a tensor.
    Tensor,
    /// A triangle: an isometry.
    Isometry,
}

/// An edge with a free end.
#[derive(Clone, Debug)]
pub struct Leg {
    /// Whether it leaves upwards and not downwards.
    pub up: bool,
    /// Whether it has an arrow, which points down.
    pub directed: bool,
    /// A few characters, written at its end if there is room.
    pub label: String,
}

/// A weight or a bond.
#[derive(Clone, Debug)]
pub struct Edge {
    /// Its nodes, which may be in one layer.
    pub ends: [Id; 2],
    /// Whether it has an arrow, which points to the second end.
    pub directed: bool,
    /// How strongly it is drawn, from 0 to 1.
    pub strength: f32,
    /// A few characters, written beside it if there is room.
    pub label: Option<Box<str>>,
}

impl Node {
    /// A node with no legs.
    pub fn new(shape: Shape, label: impl ToString) -> Self {
        Node { shape, label: label.to_string(), legs: Vec::new() }
    }

    /// The same with one more leg.
    pub fn with_leg(mut self, leg: Leg) -> Self {
        self.legs.push(leg);
        self
    }
}

impl Leg {
    /// A plain leg that leaves downwards.
    pub fn down(label: impl ToString) -> Self {
        Leg { up: false, directed: false, label: label.to_string() }
    }
}

impl Edge {
    /// A plain edge of full strength.
    pub fn new(from: Id, to: Id) -> Self {
        Edge { ends: [from, to], directed: false, strength: 1.0, label: None }
    }

    /// The same with a label.
    pub fn labelled(self, label: impl ToString) -> Self {
        Edge { label: Some(label.to_string().into()), ..self }
    }
}

impl Drawing {
    /// An empty drawing.
    pub fn new(title: impl ToString) -> Self {
        Drawing { title: title.to_string(), ..Drawing::default() }
    }

    /// Adds a layer above the others. Its label stands to the left, and may have several lines.
    pub fn layer(&mut self, label: impl ToString, nodes: impl IntoIterator<Item = Node>) -> Vec<Id> {
        let (layer, nodes): (_, Vec<_>) = (self.layers.len() as u32, nodes.into_iter().collect());
        let ids = (0..nodes.len() as u32).map(|index| Id { layer, index }).collect();
        self.layers.push((label.to_string(), nodes));
        ids
    }

    /// A file that stands alone, with its own style and background.
    pub fn svg(&self) -> String {
        svg::write(self, true)
    }

    /// An element for a page whose style has [`STYLE`].
    pub(super) fn element(&self) -> String {
        svg::write(self, false)
    }
}
