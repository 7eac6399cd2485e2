//! The layers of a model.

use super::{Drawing, Edge, Id, Leg, Node, Shape};
use crate::budget::Budget;
use crate::model::{Entry, Layer, Model, Mps, OneHot, Rbm, nonzero};

/// A model's spins and weights, or its tensors and bonds.
pub fn model(model: &Model, title: &str, budget: &Budget) -> Drawing {
    let mut weights = Weights { drawing: Drawing::new(title), moduli: Vec::new(), budget };
    match model {
        Model::Mps(mps) => return chain(mps, weights.drawing),
        Model::Network(network) => return super::quiver::draw(network, weights.drawing),
        Model::Rbm(rbm) | Model::OneHot(OneHot { rbm, .. }) => weights.machines(&[rbm]),
        Model::Powers(powers) => {
            weights.machines(&powers.iter().map(|power| &power.rbm).collect::<Vec<_>>());
            let exponents: Vec<_> = powers.iter().map(|power| power.exponent.to_string()).collect();
            weights.drawing.caption.push(format!("The machines a, b, ... have the powers {}.", exponents.join(", ")));
        }
        Model::Jastrow(jastrow) => {
            let spins = weights.visible(&jastrow.spins);
            weights.join(&spins, &spins, nonzero(&jastrow.couplings, spins.len()));
        }
    }
    weights.shaded()
}

/// A drawing, and the modulus of each edge's weight.
struct Weights<'a> {
    drawing: Drawing,
    moduli: Vec<f64>,
    budget: &'a Budget,
}

impl<'a> Weights<'a> {
    fn visible(&mut self, layer: &Layer) -> Vec<Id> {
        let count = layer.bias.len();
        self.drawing.layer(format!("visible\n{count}"), (0..count).map(|spin| Node::new(Shape::Visible, spin)))
    }

    /// Machines on the same visible spins stand side by side.
    fn machines(&mut self, machines: &[&'a Rbm]) {
        let mut below = vec![self.visible(&machines[0].layers[0]); machines.len()];
        let depth = machines.iter().map(|rbm| rbm.layers.len()).max().unwrap_or(0);
        for level in 1..depth {
            let counts = machines.iter().map(|rbm| rbm.layers.get(level).map_or(0, |layer| layer.bias.len()));
            let letter = |machine: usize| match machines.len() {
                2..=26 => char::from(b'a' + machine as u8).to_string(),
                _ => String::new(),
            };
            let nodes = counts.clone().enumerate().flat_map(|(machine, count)| {
                (0..count).map(move |spin| Node::new(Shape::Hidden, format!("{}{spin}", letter(machine))))
            });
            let name = if depth == 2 { "hidden".to_owned() } else { format!("hidden {level}") };
            let sizes: Vec<_> = counts.clone().map(|count| count.to_string()).collect();
            let mut ids = self.drawing.layer(format!("{name}\n{}", sizes.join(" + ")), nodes).into_iter();
            for ((rbm, count), below) in machines.iter().zip(counts).zip(&mut below).filter(|each| each.0.1 > 0) {
                let above: Vec<Id> = ids.by_ref().take(count).collect();
                self.join(below, &above, rbm.couplings(level - 1));
                *below = above;
            }
        }
    }

    fn join(&mut self, rows: &[Id], columns: &[Id], weights: impl Iterator<Item = (usize, usize, &'a Entry)>) {
        for (row, column, weight) in weights.filter(|&(row, column, _)| rows[row] != columns[column]) {
            self.moduli.push(weight.to_float(self.budget).map_or(f64::NAN, |z| z.norm_sqr().sqrt()));
            self.drawing.edges.push(Edge::new(rows[row], columns[column]));
        }
    }

    /// A weight that is not known, as when time has run out, is drawn at full strength.
    fn shaded(mut self) -> Drawing {
        let greatest = self.moduli.iter().copied().fold(0.0, f64::max);
        for (edge, modulus) in self.drawing.edges.iter_mut().zip(&self.moduli) {
            edge.strength = (modulus / greatest).min(1.0) as f32;
        }
        if self.drawing.edges.iter().any(|edge| edge.strength < 0.8) {
            self.drawing.caption.push("A stronger line is a weight of greater modulus.".into());
        }
        self.drawing
    }
}

fn chain(mps: &Mps, mut drawing: Drawing) -> Drawing {
    let (sites, outer) = (mps.values.len(), mps.tensor(0).shape[1]);
    let tensors = (0..sites).map(|site| Node::new(Shape::Tensor, site).with_leg(Leg::down(mps.tensor(site).shape[0])));
    let end = |label| mps.ends.iter().map(move |_| Node::new(Shape::Isometry, label));
    let ids = drawing.layer(format!("sites\n{sites}"), end("L").chain(tensors).chain(end("R")));
    let bonds = mps.ends.iter().map(|_| outer).chain((0..sites).map(|site| mps.tensor(site).shape[2]));
    drawing.edges.extend(ids.windows(2).zip(bonds).map(|(pair, size)| Edge::new(pair[0], pair[1]).labelled(size)));
    if mps.ends.is_none() && outer > 1 {
        drawing.edges.push(Edge::new(ids[sites - 1], ids[0]).labelled(outer));
    }
    let greatest = |axis: usize| mps.tensors.iter().map(|tensor| tensor.shape[axis]).max().unwrap_or(1);
    drawing.caption.push(format!("Dimensions: bonds up to {}, legs up to {}.", greatest(2), greatest(0)));
    drawing
}
