//! Samples of trees and chains, in one pass over the vertices.
//!
//! A vertex takes a vector to a pure state of its outputs. What is drawn below one output does not depend on what is done
//! to the others, since isometries follow them. So we may measure the others, draw below the first from the pure state
//! that is left, and then forget that measurement: projecting on what was drawn leaves a pure state of the others.

use super::{Draw, Unsampled, too_unlikely};
use crate::budget::Budget;
use crate::isometric::floats::{stiefel, times};
use crate::isometric::{Quiver, Tensors, transposed};
use crate::number::doubles::normalise;
use num_complex::Complex64;

pub(super) struct Trees {
    nodes: Vec<Node>,
    roots: Vec<usize>,
}

/// A vertex of the state after the prefix.
#[derive(Clone, Default)]
struct Node {
    /// What follows each output that is not in the prefix, and its size.
    outputs: Vec<(Below, usize)>,
    /// An isometry, with a row for each value of the outputs.
    matrix: Vec<Complex64>,
    transpose: Vec<Complex64>,
}

#[derive(Clone, Copy)]
enum Below {
    Site(usize),
    Vertex(usize),
}

impl Trees {
    /// Fixing symbols spoils the isometries above them. Factoring each vertex as Q R, and handing R to its parent, makes
    /// a tree of isometries again.
    pub fn new(quiver: &Quiver, tensors: &Tensors, prefix: &[u32], budget: &Budget) -> Result<Self, Unsampled> {
        let mut sites = vec![0; quiver.edges().len()];
        quiver.outputs().iter().enumerate().for_each(|(site, &edge)| sites[edge] = site);
        let (mut nodes, mut handed) = (vec![Node::default(); tensors.len()], vec![Vec::new(); tensors.len()]);
        for at in quiver.layers().map_err(Unsampled::Invalid)?.into_iter().rev().flatten() {
            budget.poll()?;
            let (mut tensor, mut outputs) = (tensors[at].clone(), Vec::new());
            let mut after = tensor.len();
            for &edge in &quiver.vertices()[at].outputs {
                let size = quiver.edges()[edge].size;
                let blocks = tensor.chunks_exact(after);
                after /= size;
                match (quiver.target(edge), prefix.get(sites[edge])) {
                    (Some(child), _) => {
                        outputs.push((Below::Vertex(child), handed[child].len() / size));
                        tensor = blocks.flat_map(|block| times(&handed[child], block, after)).collect();
                    }
                    (None, Some(&symbol)) => {
                        tensor = blocks.flat_map(|block| &block[symbol as usize * after..][..after]).copied().collect();
                    }
                    (None, None) => outputs.push((Below::Site(sites[edge]), size)),
                }
            }
            normalise(&mut tensor);
            let (matrix, r) = stiefel::factor(&tensor, after);
            if r.is_empty() {
                return Err(too_unlikely());
            }
            nodes[at] = Node { outputs, transpose: transposed(&matrix, r.len() / after).copied().collect(), matrix };
            handed[at] = r;
        }
        Ok(Trees { nodes, roots: (0..tensors.len()).filter(|&at| quiver.vertices()[at].inputs.is_empty()).collect() })
    }

    pub fn complete(&self, draw: &mut Draw, budget: &Budget) -> Result<(), Unsampled> {
        self.roots.iter().try_for_each(|&root| self.descend(root, &[Complex64::ONE], draw, budget).map(drop))
    }

    /// Draws the symbols below a vertex that is given `input`. Returns their amplitudes for each value of its input, up
    /// to a factor.
    fn descend(
        &self,
        at: usize,
        input: &[Complex64],
        draw: &mut Draw,
        budget: &Budget,
    ) -> Result<Vec<Complex64>, Unsampled> {
        budget.poll()?;
        let Node { outputs, matrix, transpose } = &self.nodes[at];
        let (mut state, mut pulled) =
            (times(input, transpose, transpose.len() / input.len()), std::borrow::Cow::from(matrix));
        for &(below, size) in outputs {
            normalise(&mut state);
            let others = state.len() / size;
            let weight = |entries: &mut dyn Iterator<Item = &Complex64>| entries.map(Complex64::norm_sqr).sum::<f64>();
            let project: &dyn Fn(&[Complex64]) -> Vec<Complex64> = match below {
                Below::Site(site) => {
                    let symbol =
                        draw.choose(&state.chunks(others).map(|row| weight(&mut row.iter())).collect::<Vec<_>>())?;
                    draw.symbols[site] = symbol as u32;
                    &move |table| table[symbol * table.len() / size..][..table.len() / size].to_vec()
                }
                Below::Vertex(child) => {
                    let column = |other: usize| state[other..].iter().step_by(others);
                    let other =
                        draw.choose(&(0..others).map(|other| weight(&mut column(other))).collect::<Vec<_>>())?;
                    let vector = self.descend(child, &column(other).copied().collect::<Vec<_>>(), draw, budget)?;
                    &move |table| times(&vector, table, table.len() / size)
                }
            };
            (state, pulled) = (project(&state), project(&pulled).into());
        }
        normalise(pulled.to_mut());
        Ok(pulled.into_owned())
    }
}
