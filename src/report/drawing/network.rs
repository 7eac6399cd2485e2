//! The network of a sum.

use super::{Drawing, Edge, Node, Shape};
use crate::inspect::Network;
use crate::report::math::symbol;
use std::collections::VecDeque;

/// Free spins stand lowest. The rest alternate between two layers by their distance from those, which shows a machine of
/// any depth as one of two layers. A factor of two spins is an edge, and a wider one a square.
pub fn network(network: &Network, title: &str) -> Drawing {
    let spins = &network.spins;
    let (mut count, mut edges) = (spins.len(), Vec::new());
    for factor in &network.factors {
        if let [a, b] = factor[..] {
            edges.push([a, b]);
        } else {
            edges.extend(factor.iter().map(|&spin| [spin, count]));
            count += 1;
        }
    }
    let mut layers: Vec<Option<usize>> =
        (0..count).map(|node| spins.get(node).filter(|s| !s.is_summed).map(|_| 0)).collect();
    let mut queue: VecDeque<usize> = (0..count).filter(|&node| layers[node].is_some()).collect();
    while let Some(node) = queue.pop_front() {
        for &[a, b] in edges.iter().filter(|edge| edge.contains(&node)) {
            if layers[a + b - node].is_none() {
                layers[a + b - node] = layers[node].map(|layer| layer % 2 + 1);
                queue.push_back(a + b - node);
            }
        }
    }
    let mut drawing = Drawing::new(title);
    let mut ids = vec![None; count];
    for layer in 0..3 {
        let apart = |node| if node < spins.len() { 1 } else { 2 };
        let mut nodes: Vec<usize> = (0..count).filter(|&node| layers[node].unwrap_or(apart(node)) == layer).collect();
        nodes.sort_by_key(|&node| spins.get(node).map(|spin| spin.place));
        let drawn = |&node: &usize| match spins.get(node) {
            Some(spin) => {
                let has_namesake = spins.iter().filter(|other| other.name == spin.name).count() > 1;
                let shape = if spin.is_summed { Shape::Hidden } else { Shape::Visible };
                Node::new(
                    shape,
                    symbol(&spin.name).to_owned()
                        + &spin.place.filter(|_| has_namesake).map(subscript).unwrap_or_default(),
                )
            }
            None => Node::new(Shape::Tensor, ""),
        };
        if !nodes.is_empty() {
            let label = if layer == 0 {
                "free"
            } else if nodes.iter().any(|&node| node < spins.len()) {
                "summed"
            } else {
                ""
            };
            nodes
                .iter()
                .zip(drawing.layer(label, nodes.iter().map(drawn)))
                .for_each(|(&node, id)| ids[node] = Some(id));
        }
    }
    drawing.edges.extend(edges.iter().filter_map(|&[a, b]| Some(Edge::new(ids[a]?, ids[b]?))));
    drawing
}

fn subscript(place: usize) -> String {
    place.to_string().chars().filter_map(|digit| char::from_u32(u32::from('₀') + digit.to_digit(10)?)).collect()
}
