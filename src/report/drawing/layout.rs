//! Where each node stands.

use super::{Drawing, Id};

/// The distance between neighbours where there is room.
const PITCH: f64 = 46.0;
const WIDEST: f64 = 1100.0;
const RADIUS: f64 = 13.0;
/// Neighbours further apart than this share of the width are taken to meet round a ring.
const WRAP: f64 = 0.6;

pub(super) struct Layout {
    /// The width that the nodes take.
    pub width: f64,
    /// The distance between layers.
    pub rise: f64,
    /// For each layer, the distance of each node from the left.
    places: Vec<Vec<f64>>,
}

impl Layout {
    pub fn new(drawing: &Drawing) -> Self {
        let counts = || drawing.layers.iter().map(|(_, nodes)| nodes.len());
        let width = (PITCH * counts().max().unwrap_or(0) as f64).clamp(2.0 * PITCH, WIDEST);
        let rise = (width / 5.0).clamp(70.0, 420.0 / (drawing.layers.len().clamp(3, 7) - 1) as f64);
        let mut below: Vec<Vec<Vec<Id>>> = counts().map(|count| vec![Vec::new(); count]).collect();
        for edge in &drawing.edges {
            let [a, b] = edge.ends;
            if a.layer != b.layer {
                below[a.max(b).layer as usize][a.max(b).index as usize].push(a.min(b));
            }
        }
        let mut layout = Layout { width, rise, places: Vec::new() };
        for nodes in below {
            let even = width / nodes.len() as f64;
            let wish = |(index, below): (usize, &Vec<Id>)| layout.over(below).unwrap_or((index as f64 + 0.5) * even);
            let wishes: Vec<f64> = nodes.iter().enumerate().map(wish).collect();
            layout.places.push(spread(&wishes, even.min(PITCH), width));
        }
        layout
    }

    /// The median place of some nodes.
    fn over(&self, nodes: &[Id]) -> Option<f64> {
        let mut places: Vec<f64> = nodes.iter().map(|&node| self.point(node).0).collect();
        places.sort_by(f64::total_cmp);
        let (right, left) = (*places.get(places.len() / 2)?, places[(places.len() - 1) / 2]);
        Some(if right - left > WRAP * self.width { right } else { (left + right) / 2.0 })
    }

    /// The first layer is at height 0, and the others at negative heights, as SVG counts.
    pub fn point(&self, node: Id) -> (f64, f64) {
        (self.places[node.layer as usize][node.index as usize], self.height(node.layer))
    }

    pub fn height(&self, layer: u32) -> f64 {
        0.0 - f64::from(layer) * self.rise
    }

    /// The least distance between two nodes of a layer.
    pub fn pitch(&self, layer: u32) -> f64 {
        (self.width / self.places[layer as usize].len() as f64).min(PITCH)
    }

    pub fn radius(&self, layer: u32) -> f64 {
        (0.36 * self.pitch(layer)).min(RADIUS)
    }

    /// Whether the straight line between two nodes meets a node of a layer between them.
    pub fn is_blocked(&self, [a, b]: [Id; 2]) -> bool {
        let ((x0, y0), (x1, y1)) = (self.point(a), self.point(b));
        (a.min(b).layer + 1..a.max(b).layer).any(|layer| {
            let x = x0 + (x1 - x0) * (self.height(layer) - y0) / (y1 - y0);
            self.places[layer as usize].iter().any(|place| (place - x).abs() < 1.2 * self.radius(layer))
        })
    }
}

/// The places nearest to the wishes, in least squares, that keep their order, a gap apart and within the width.
///
/// Less the gaps before them the places only need to rise, which pooling adjacent violators achieves.
fn spread(wishes: &[f64], gap: f64, width: f64) -> Vec<f64> {
    let mut order: Vec<usize> = (0..wishes.len()).collect();
    order.sort_by(|&a, &b| wishes[a].total_cmp(&wishes[b]));
    let mut pools: Vec<(f64, usize)> = Vec::new();
    for (rank, &node) in order.iter().enumerate() {
        let (mut sum, mut count) = (wishes[node] - (rank as f64 + 0.5) * gap, 1);
        while let Some((more, others)) = pools.pop_if(|pool| pool.0 / pool.1 as f64 > sum / count as f64) {
            (sum, count) = (sum + more, count + others);
        }
        pools.push((sum, count));
    }
    let slack = (width - gap * wishes.len() as f64).max(0.0);
    let shifts = pools.iter().flat_map(|&(sum, count)| std::iter::repeat_n(sum / count as f64, count));
    let mut places = vec![0.0; wishes.len()];
    for (rank, (node, shift)) in order.into_iter().zip(shifts).enumerate() {
        places[node] = shift.clamp(0.0, slack) + (rank as f64 + 0.5) * gap;
    }
    places
}
