//! Networks made from others: slices between layers, adjoints, compositions, and so the flow of operators.
//!
//! These only rearrange vertices. [`Network::evaluate`] gives the numbers.

use super::{Edge, Network, Quiver, Vertex};
use crate::array::ensure;
use crate::entry::Entry;
use rustc_hash::FxHashSet;

impl Quiver {
    /// The edges above layer `level` of [`Quiver::layers`]. The first cut is the inputs and the one below the last layer
    /// is the outputs; the others are in the order of the edges.
    pub fn cut(&self, level: usize) -> Result<Vec<usize>, String> {
        let layers = self.layers()?;
        ensure(level <= layers.len(), || format!("the cuts are 0 to {}, and there is none at {level}", layers.len()))?;
        let above: FxHashSet<usize> = layers[..level].iter().flatten().copied().collect();
        let crosses = |&edge: &usize| {
            self.source(edge).is_none_or(|vertex| above.contains(&vertex))
                && self.target(edge).is_none_or(|vertex| !above.contains(&vertex))
        };
        Ok(match level {
            0 => self.inputs().to_vec(),
            _ if level == layers.len() => self.outputs().to_vec(),
            _ => (0..self.edges().len()).filter(crosses).collect(),
        })
    }

    /// The causal cone of the first `sites` outputs of a state, and the shape of that cone followed by its adjoint. Its
    /// outputs are those sites, and so are its inputs. Vertices outside the cone cancel if they are isometries.
    pub(super) fn doubled_cone(&self, sites: usize) -> (Vec<usize>, Quiver) {
        let (kept, count) = (&self.outputs()[..sites], self.edges().len());
        let cone = self.cone(kept);
        let is_doubled = |edge| self.target(edge).map_or(kept.contains(&edge), |at| cone.binary_search(&at).is_ok());
        let mirrored = |edges: &[usize]| edges.iter().map(|&e| if is_doubled(e) { count + e } else { e }).collect();
        let kets = cone.iter().map(|&at| self.vertices()[at].clone());
        let bras = kets.clone().map(|Vertex { name, outputs, inputs }| Vertex {
            name,
            outputs: mirrored(&inputs),
            inputs: mirrored(&outputs),
        });
        let (edges, vertices) = ([self.edges(); 2].concat(), kets.chain(bras).collect());
        let doubled = assemble(&edges, vertices, kept.to_vec(), mirrored(kept));
        (cone, doubled)
    }
}

impl Network {
    /// A square matrix on some `places` among edges of these `sizes`, and the identity on the others.
    pub fn operator(sizes: &[usize], places: &[usize], matrix: Vec<Entry>) -> Result<Network, String> {
        let count = sizes.len();
        let edges = (0..2 * count).map(|at| Edge { name: format!("o{at}"), size: sizes[at % count] }).collect();
        ensure(places.iter().all(|&place| place < count), || format!("the places are not all below {count}"))?;
        let vertex = |name, places: &[usize]| Vertex {
            name,
            outputs: places.to_vec(),
            inputs: places.iter().map(|place| count + place).collect(),
        };
        let (mut vertices, mut tensors) = (vec![vertex("operator".into(), places)], vec![matrix]);
        for place in (0..count).filter(|place| !places.contains(place)) {
            vertices.push(vertex(format!("identity{place}"), &[place]));
            tensors.push(identity(sizes[place]));
        }
        Network::new(Quiver::new(edges, vertices, (0..count).collect(), (count..2 * count).collect())?, tensors)
    }

    /// The map from cut `upper` down to cut `lower`, with an identity on each edge that skips the layers between them.
    ///
    /// From cut 0 of a state it is the intermediate state at `lower`.
    pub fn between(&self, upper: usize, lower: usize) -> Result<Network, String> {
        ensure(upper < lower, || format!("there is no layer between cuts {upper} and {lower}"))?;
        let quiver = &self.quiver;
        let (inputs, mut outputs, mut edges) = (quiver.cut(upper)?, quiver.cut(lower)?, quiver.edges().to_vec());
        let kept = quiver.layers()?[upper..lower].concat();
        let (mut vertices, mut tensors): (Vec<_>, Vec<_>) =
            kept.iter().map(|&at| (quiver.vertices()[at].clone(), self.tensors[at].clone())).unzip();
        for output in outputs.iter_mut().filter(|output| inputs.contains(output)) {
            let (skipping, edge) = (std::mem::replace(output, edges.len()), edges.len());
            edges.push(edges[skipping].clone());
            vertices.push(Vertex { name: "identity".into(), outputs: vec![edge], inputs: vec![skipping] });
            tensors.push(identity(edges[edge].size));
        }
        let slice = Network::new(assemble(&edges, vertices, outputs, inputs), tensors)?;
        Ok(Network { is_isometric: self.is_isometric, ..slice })
    }

    /// The conjugate transpose: every edge is reversed.
    pub fn adjoint(&self) -> Network {
        let quiver = &self.quiver;
        let reversed = |Vertex { name, outputs, inputs }| Vertex { name, outputs: inputs, inputs: outputs };
        let vertices = quiver.vertices().iter().cloned().map(reversed).collect();
        let shape = assemble(quiver.edges(), vertices, quiver.inputs().to_vec(), quiver.outputs().to_vec());
        let tensors = (0..self.tensors.len()).map(|vertex| self.adjoint_of(vertex)).collect();
        Network::new(shape, tensors).expect("the sizes are kept")
    }

    /// This map, and then `next` on its outputs.
    pub fn then(&self, next: &Network) -> Result<Network, String> {
        let (first, second) = (&self.quiver, &next.quiver);
        let (given, taken) = (first.sizes(first.outputs()), second.sizes(second.inputs()));
        ensure(given == taken, || format!("outputs of sizes {given:?} do not fit inputs of sizes {taken:?}"))?;
        let mut renamed: Vec<usize> = (first.edges().len()..).take(second.edges().len()).collect();
        second.inputs().iter().zip(first.outputs()).for_each(|(&input, &output)| renamed[input] = output);
        let rename = |edges: &[usize]| edges.iter().map(|&edge| renamed[edge]).collect();
        let later = second.vertices().iter().map(|Vertex { name, outputs, inputs }| Vertex {
            name: name.clone(),
            outputs: rename(outputs),
            inputs: rename(inputs),
        });
        let (edges, vertices) =
            ([first.edges(), second.edges()].concat(), first.vertices().iter().cloned().chain(later));
        let shape = assemble(&edges, vertices.collect(), rename(second.outputs()), first.inputs().to_vec());
        let whole = Network::new(shape, [&self.tensors[..], &next.tensors].concat())?;
        Ok(Network { is_isometric: self.is_isometric && next.is_isometric, ..whole })
    }

    /// `u* o u`, for this map `u` and an operator on its outputs. For a state it is the expectation value.
    pub fn pull_up(&self, operator: &Network) -> Result<Network, String> {
        self.then(operator)?.then(&self.adjoint())
    }

    /// `u o u*`, for this map `u` and an operator on its inputs.
    pub fn push_down(&self, operator: &Network) -> Result<Network, String> {
        self.adjoint().then(operator)?.then(self)
    }

    /// The density matrix of the first `sites` outputs of an isometric state, as a network on their causal cone alone.
    pub fn marginal(&self, sites: usize) -> Result<Network, String> {
        let length = self.length()?;
        ensure((1..=length).contains(&sites), || format!("a marginal has 1 to {length} sites, not {sites}"))?;
        let (cone, shape) = self.quiver.doubled_cone(sites);
        let kets = cone.iter().map(|&vertex| self.tensors[vertex].clone());
        Network::new(shape, kets.chain(cone.iter().map(|&vertex| self.adjoint_of(vertex))).collect())
    }

    fn adjoint_of(&self, vertex: usize) -> Vec<Entry> {
        super::transposed(&self.tensors[vertex], self.quiver.matrix(vertex)[1]).map(Entry::conj).collect()
    }
}

fn identity(size: usize) -> Vec<Entry> {
    (0..size * size).map(|at| if at % (size + 1) == 0 { Entry::ONE } else { Entry::ZERO }).collect()
}

/// The quiver of these vertices, less the edges that they do not use, and with primes on repeated names.
fn assemble(edges: &[Edge], mut vertices: Vec<Vertex>, mut outputs: Vec<usize>, mut inputs: Vec<usize>) -> Quiver {
    let mut used: Vec<usize> = vertices.iter().flat_map(Vertex::legs).collect();
    used.sort_unstable();
    used.dedup();
    let legs = vertices.iter_mut().flat_map(|vertex| vertex.outputs.iter_mut().chain(&mut vertex.inputs));
    for edge in legs.chain(&mut outputs).chain(&mut inputs) {
        *edge = used.binary_search(edge).expect("the boundary meets a vertex");
    }
    let mut edges: Vec<Edge> = used.iter().map(|&edge| edges[edge].clone()).collect();
    make_distinct(edges.iter_mut().map(|edge| &mut edge.name));
    make_distinct(vertices.iter_mut().map(|vertex| &mut vertex.name));
    Quiver::new(edges, vertices, outputs, inputs).expect("each edge keeps two ends")
}

fn make_distinct<'a>(names: impl Iterator<Item = &'a mut String>) {
    let mut seen = FxHashSet::default();
    for name in names {
        while !seen.insert(name.clone()) {
            name.push('\'');
        }
    }
}
