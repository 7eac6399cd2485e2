//! The shape of an open tensor network: a directed multigraph with a boundary, and a size for each edge.

use crate::array::ensure;
use rustc_hash::FxHashSet;

/// An edge, which stands for a space of this many dimensions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// No other edge has it.
    pub name: String,
    /// At least 1.
    pub size: usize,
}

/// A linear map from the product of its inputs to that of its outputs. Both are indices of edges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vertex {
    /// No other vertex has it.
    pub name: String,
    /// The edges that leave it, which are the first axes of its tensor.
    pub outputs: Vec<usize>,
    /// The edges that enter it, which are the last axes.
    pub inputs: Vec<usize>,
}

impl Vertex {
    /// Its edges, in the order of its tensor's axes.
    pub fn legs(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.outputs.iter().chain(&self.inputs).copied()
    }
}

/// A directed multigraph in which each edge has one source and one target, at most one of them the boundary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quiver {
    edges: Vec<Edge>,
    vertices: Vec<Vertex>,
    outputs: Vec<usize>,
    inputs: Vec<usize>,
    /// The source and the target of each edge. The boundary is `None`.
    ends: Vec<[Option<usize>; 2]>,
}

/// The real dimensions of a space of isometric networks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimensions {
    /// That of all choices of a complex isometry at each vertex.
    pub parameters: u128,
    /// What is left of it when networks are identified that differ by phases, or by unitaries on inner edges and inputs.
    pub moduli: u128,
}

impl Quiver {
    /// The graph with this boundary. It may have cycles.
    pub fn new(
        edges: Vec<Edge>,
        vertices: Vec<Vertex>,
        outputs: Vec<usize>,
        inputs: Vec<usize>,
    ) -> Result<Self, String> {
        ensure(!vertices.is_empty(), || "the network has no vertex".into())?;
        distinct("vertices", vertices.iter().map(|vertex| &vertex.name))?;
        distinct("edges", edges.iter().map(|edge| &edge.name))?;
        let place = |end: Option<usize>, side: usize| match end {
            Some(vertex) => format!("vertex {:?}", vertices[vertex].name),
            None => format!("the network's {}", ["inputs", "outputs"][side]),
        };
        let mut found = vec![[None; 2]; edges.len()];
        let lists = vertices.iter().enumerate().map(|(at, vertex)| (Some(at), [&vertex.outputs, &vertex.inputs]));
        for (end, lists) in lists.chain([(None, [&inputs, &outputs])]) {
            for (side, &edge) in (0..2).flat_map(|side| lists[side].iter().map(move |edge| (side, edge))) {
                let slots = found.get_mut(edge).ok_or_else(|| format!("there is no edge {edge}"))?;
                if let Some(other) = slots[side].replace(end) {
                    let (name, role) = (&edges[edge].name, ["sources", "targets"][side]);
                    return Err(format!(
                        "edge {name:?} has two {role}: {} and {}",
                        place(other, side),
                        place(end, side)
                    ));
                }
            }
        }
        let ends = edges.iter().zip(found).map(|(Edge { name, size }, found)| match found {
            _ if *size == 0 => Err(format!("edge {name:?} has size 0")),
            [None, _] => Err(format!("edge {name:?} has no source: no vertex has it as an output")),
            [_, None] => {
                Err(format!("edge {name:?} has no target: it enters no vertex and is not an output of the network"))
            }
            [Some(None), Some(None)] => Err(format!("edge {name:?} meets no vertex")),
            [Some(source), Some(target)] => Ok([source, target]),
        });
        Ok(Quiver { ends: ends.collect::<Result<_, _>>()?, edges, vertices, outputs, inputs })
    }

    /// Every edge, inner or not.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The vertices.
    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    /// The edges that leave the network. For a state they are the places of a sequence.
    pub fn outputs(&self) -> &[usize] {
        &self.outputs
    }

    /// The edges that enter the network.
    pub fn inputs(&self) -> &[usize] {
        &self.inputs
    }

    /// The vertex that an edge leaves, unless it is an input of the network.
    pub fn source(&self, edge: usize) -> Option<usize> {
        self.ends[edge][0]
    }

    /// The vertex that an edge enters, unless it is an output of the network.
    pub fn target(&self, edge: usize) -> Option<usize> {
        self.ends[edge][1]
    }

    /// The size of each of some edges.
    pub fn sizes(&self, edges: &[usize]) -> Vec<usize> {
        edges.iter().map(|&edge| self.edges[edge].size).collect()
    }

    /// The dimension of the product of some edges, saturating.
    pub fn volume(&self, edges: &[usize]) -> usize {
        edges.iter().fold(1, |volume, &edge| volume.saturating_mul(self.edges[edge].size))
    }

    /// The size of each axis of a vertex's tensor.
    pub fn shape(&self, vertex: usize) -> Vec<usize> {
        self.vertices[vertex].legs().map(|edge| self.edges[edge].size).collect()
    }

    /// The rows and columns of a vertex as a matrix, saturating.
    pub fn matrix(&self, vertex: usize) -> [usize; 2] {
        let Vertex { outputs, inputs, .. } = &self.vertices[vertex];
        [self.volume(outputs), self.volume(inputs)]
    }

    /// The entries of all tensors together.
    pub fn entries(&self) -> u128 {
        let entries = |[rows, columns]: [usize; 2]| rows.saturating_mul(columns) as u128;
        (0..self.vertices.len()).map(|vertex| entries(self.matrix(vertex))).sum()
    }

    /// Whether no vertex has two inputs, which makes an acyclic graph a set of trees. A chain is one.
    pub fn is_forest(&self) -> bool {
        self.vertices.iter().all(|vertex| vertex.inputs.len() <= 1)
    }

    /// The vertices in layers, from the inputs down, each as low as it can be. Every inner edge leads to a later layer.
    ///
    /// Fails, naming a cycle, if there is one.
    pub fn layers(&self) -> Result<Vec<Vec<usize>>, String> {
        let below = |vertex: usize| self.vertices[vertex].outputs.iter().filter_map(|&edge| self.target(edge));
        let mut waiting: Vec<usize> = (0..self.vertices.len()).map(|vertex| below(vertex).count()).collect();
        let mut layer: Vec<usize> = (0..waiting.len()).filter(|&vertex| waiting[vertex] == 0).collect();
        let mut layers = Vec::new();
        while !layer.is_empty() {
            let entering = layer.iter().flat_map(|&vertex| &self.vertices[vertex].inputs);
            let above = entering.filter_map(|&edge| self.source(edge)).filter(|&vertex| {
                waiting[vertex] -= 1;
                waiting[vertex] == 0
            });
            let mut above: Vec<usize> = above.collect();
            above.sort_unstable();
            layers.push(std::mem::replace(&mut layer, above));
        }
        let Some(start) = waiting.iter().position(|&count| count > 0) else {
            layers.reverse();
            return Ok(layers);
        };
        // A vertex that still waits has a successor that does, so a walk along those ends up in a cycle.
        let next = |vertex| below(vertex).find(|&next| waiting[next] > 0).expect("it waits for one");
        let first = (0..waiting.len()).fold(start, |vertex, _| next(vertex));
        let rest = std::iter::successors(Some(first), |&vertex| Some(next(vertex)).filter(|&next| next != first));
        let names: Vec<_> = rest.chain([first]).map(|vertex| format!("{:?}", self.vertices[vertex].name)).collect();
        Err(format!("the network has a cycle, {}", names.join(" -> ")))
    }

    /// Fails unless some network of isometries has this shape.
    pub fn check_isometric(&self) -> Result<(), String> {
        self.layers().map_err(|cycle| format!("{cycle}, and an isometric network may have none"))?;
        self.vertices.iter().enumerate().try_for_each(|(vertex, Vertex { name, .. })| {
            let [rows, columns] = self.matrix(vertex);
            ensure(columns <= rows, || {
                format!(
                    "vertex {name:?} cannot be an isometry: its inputs have {columns} dimensions, and its outputs \
                     hold only {rows}"
                )
            })
        })
    }

    /// The dimensions for a shape that passes [`Quiver::check_isometric`].
    ///
    /// The isometries from v to w dimensions are U(w)/U(w - v), of dimension 2wv - v^2. The gauge group has the
    /// dimension of SU(D) for each edge that is not an output, and a phase for each vertex. Its stabilisers are finite
    /// at every point: if the matrices on a vertex's outputs are scalars, then, as it is injective, so is the product of
    /// those on its inputs, and so is each of them; by induction from the outputs all are roots of unity, and the phases
    /// follow. So an orbit has the group's dimension. For one vertex this leaves 2v(w - v), the Grassmannian's.
    pub fn dimensions(&self) -> Dimensions {
        let stiefel = |[w, v]: [u128; 2]| 2 * w * v - v * v;
        let parameters = (0..self.vertices.len()).map(|at| stiefel(self.matrix(at).map(|size| size as u128))).sum();
        let entering = self.vertices.iter().flat_map(|vertex| &vertex.inputs);
        let gauge: u128 = entering.map(|&edge| (self.edges[edge].size as u128).pow(2) - 1).sum();
        Dimensions { parameters, moduli: parameters - gauge - self.vertices.len() as u128 }
    }

    /// The causal cone of some edges: the vertices from which a path leads to one of them, in increasing order.
    pub fn cone(&self, edges: &[usize]) -> Vec<usize> {
        let (mut is_inside, mut pending) = (vec![false; self.vertices.len()], edges.to_vec());
        while let Some(edge) = pending.pop() {
            if let Some(vertex) = self.source(edge).filter(|&vertex| !is_inside[vertex]) {
                is_inside[vertex] = true;
                pending.extend(&self.vertices[vertex].inputs);
            }
        }
        (0..is_inside.len()).filter(|&vertex| is_inside[vertex]).collect()
    }
}

fn distinct<'a>(what: &str, mut names: impl Iterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = FxHashSet::default();
    names.find(|&name| !seen.insert(name)).map_or(Ok(()), |name| Err(format!("two {what} are named {name:?}")))
}
