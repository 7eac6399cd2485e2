//! Chains, trees and MERA of any length.

use super::{Edge, Quiver, Vertex};

/// Above this many entries a vertex takes its symbols through narrower edges.
const LARGEST_VERTEX: usize = 1 << 18;
/// The most values of a symbol that is disentangled although the bonds are smaller.
const SMALL_ALPHABET: usize = 8;

/// A family of isometric networks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Shape {
    /// A matrix product state: each vertex gives one symbol and passes a bond to the next.
    #[value(name = "mps", alias = "chain", help = "A chain")]
    Chain,
    /// A binary tree. Where a level has an odd number of edges, the last skips it.
    #[value(help = "A binary tree")]
    Tree,
    /// The tree, with a unitary across each boundary between two pairs, at every level. Symbols themselves get none
    /// if they have more values than both 8 and a bond, since it would outweigh the rest of the network.
    #[value(help = "A tree with disentanglers, trained from the tree")]
    Mera,
}

impl Shape {
    /// The state on `length` outputs of `symbols` values, whose inner edges have `bond` values, or fewer where a
    /// vertex's outputs cannot hold so many. All three must be positive.
    ///
    /// If a vertex on whole symbols would pass 2^18 entries, each symbol gets an isometry from `bond` values of its own.
    /// A MERA's vertices have the names and shapes of the tree's, apart from the unitaries.
    pub fn quiver(self, length: usize, symbols: usize, bond: usize) -> Quiver {
        let edges = (0..length).map(|site| Edge { name: format!("s{site}"), size: symbols }).collect();
        let mut builder = Builder { edges, vertices: Vec::new(), height: 0, bond };
        let mut wires: Vec<usize> = (0..length).collect();
        let third = if self == Shape::Chain { bond } else { symbols };
        if length > 1 && symbols > bond && symbols.saturating_mul(bond).saturating_mul(third) > LARGEST_VERTEX {
            wires = wires.iter().map(|&site| builder.isometry(format!("leaf{site}"), &[site])).collect();
        }
        let mut level = 0;
        while wires.len() > 2 && self != Shape::Chain {
            level += 1;
            builder.height += 1;
            if self == Shape::Mera && builder.edges[wires[0]].size <= bond.max(SMALL_ALPHABET) {
                for (at, pair) in wires[1..].chunks_exact_mut(2).enumerate() {
                    let above = [0, 1].map(|side| builder.edge(builder.edges[pair[side]].size));
                    builder.vertex(format!("u{level}.{at}"), pair, &above);
                    pair.copy_from_slice(&above);
                }
            }
            builder.height += 1;
            let merged = wires.chunks(2).enumerate().map(|(at, pair)| match pair {
                [odd] => *odd,
                _ => builder.isometry(format!("w{level}.{at}"), pair),
            });
            wires = merged.collect();
        }
        builder.height += 1;
        if self == Shape::Chain {
            let mut outputs = vec![wires[length - 1]];
            for site in (1..length).rev() {
                outputs = vec![wires[site - 1], builder.isometry(format!("a{site}"), &outputs)];
                builder.height += 1;
            }
            builder.vertex("a0".into(), &outputs, &[]);
        } else {
            builder.vertex("top".into(), &wires, &[]);
        }
        builder.vertices.sort_by_key(|&(height, _)| std::cmp::Reverse(height));
        let vertices = builder.vertices.into_iter().map(|(_, vertex)| vertex).collect();
        Quiver::new(builder.edges, vertices, (0..length).collect(), Vec::new()).expect("each edge has two ends")
    }
}

/// Builds from the outputs up.
struct Builder {
    edges: Vec<Edge>,
    /// Each with the height that orders it.
    vertices: Vec<(usize, Vertex)>,
    height: usize,
    bond: usize,
}

impl Builder {
    fn edge(&mut self, size: usize) -> usize {
        self.edges.push(Edge { name: format!("e{}", self.edges.len()), size });
        self.edges.len() - 1
    }

    fn vertex(&mut self, name: String, outputs: &[usize], inputs: &[usize]) {
        self.vertices.push((self.height, Vertex { name, outputs: outputs.to_vec(), inputs: inputs.to_vec() }));
    }

    /// Adds a vertex with one input, which it returns.
    fn isometry(&mut self, name: String, outputs: &[usize]) -> usize {
        let room = outputs.iter().fold(1, |room: usize, &edge| room.saturating_mul(self.edges[edge].size));
        let input = self.edge(room.min(self.bond));
        self.vertex(name, outputs, &[input]);
        input
    }
}
