//! The vertices of a tensor network, in layers above its outputs.

use super::{Drawing, Edge, Leg, Node, Shape};
use crate::isometric::Network;

pub(super) fn draw(network: &Network, mut drawing: Drawing) -> Drawing {
    let quiver = network.quiver();
    let count = quiver.vertices().len();
    let mut rows = quiver.layers().unwrap_or_else(|_| vec![(0..count).collect()]);
    // A chain has a layer for each vertex, and reads better lying down.
    let chain = rows.iter().take_while(|row| row.len() == 1).count();
    if quiver.is_forest() && chain > 2 {
        let row = rows.drain(..chain).flatten().collect();
        rows.insert(0, row);
    }
    let mut sinks = vec![None; quiver.edges().len()];
    if !quiver.outputs().is_empty() {
        let length = quiver.outputs().len();
        let ids = drawing.layer(format!("outputs\n{length}"), (0..length).map(|site| Node::new(Shape::Visible, site)));
        quiver.outputs().iter().zip(ids).for_each(|(&edge, id)| sinks[edge] = Some(id));
    }
    let node = |&at: &usize| {
        let [outputs, inputs] = quiver.matrix(at);
        let shape = if network.is_isometric() && inputs < outputs { Shape::Isometry } else { Shape::Tensor };
        let open = quiver.vertices()[at].inputs.iter().filter(|&&edge| quiver.source(edge).is_none());
        let legs = open.map(|&edge| Leg { up: true, directed: true, label: quiver.edges()[edge].size.to_string() });
        legs.fold(Node::new(shape, at), Node::with_leg)
    };
    let mut ids = vec![None; count];
    for row in rows.iter().rev() {
        let name = |at: usize| quiver.vertices()[row[at]].name.chars().take(6).collect::<String>();
        let label = if row.len() == 1 { name(0) } else { format!("{} to\n{}", name(0), name(row.len() - 1)) };
        row.iter().zip(drawing.layer(label, row.iter().map(node))).for_each(|(&at, id)| ids[at] = Some(id));
    }
    for (at, edge) in quiver.edges().iter().enumerate() {
        let [source, target] = [quiver.source(at), quiver.target(at)].map(|vertex| ids[vertex?]);
        let ends = source.zip(target.or(sinks[at]));
        drawing.edges.extend(ends.map(|(from, to)| Edge { directed: true, ..Edge::new(from, to).labelled(edge.size) }));
    }
    drawing.caption.push("Vertices are numbered in the file's order, and edges have their sizes.".into());
    drawing.caption.extend(network.is_isometric().then(|| "A triangle is an isometry, and a square a unitary.".into()));
    drawing
}
