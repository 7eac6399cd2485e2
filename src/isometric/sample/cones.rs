//! Samples of any acyclic network of isometries, from the marginals of longer and longer prefixes. A marginal needs only
//! the prefix's causal cone, and is computed once for all draws that share the prefix.

use super::{Draw, Unsampled};
use crate::budget::{Budget, Stop};
use crate::isometric::{Kernel, Quiver, Tensors, transposed};
use num_complex::Complex64;
use rayon::prelude::*;

/// The most symbols in the settings of one call of a kernel.
const MOST_SYMBOLS: usize = 1 << 22;

pub(super) struct Cones {
    tensors: Tensors,
    adjoints: Tensors,
    /// One for each site after the prefix.
    marginals: Vec<Marginal>,
}

struct Marginal {
    site: usize,
    symbols: usize,
    cone: Vec<usize>,
    kernel: Kernel,
}

impl Cones {
    pub fn new(quiver: &Quiver, tensors: Tensors, fixed: usize, budget: &Budget) -> Result<Self, Stop> {
        let marginal = |site: usize| {
            let (cone, doubled) = quiver.doubled_cone(site + 1);
            let symbols = quiver.edges()[quiver.outputs()[site]].size;
            Ok(Marginal { site, symbols, cone, kernel: Kernel::new(&doubled, budget)? })
        };
        let marginals = (fixed..quiver.outputs().len()).into_par_iter().map(marginal).collect::<Result<_, Stop>>()?;
        let adjoint = |at: usize| transposed(&tensors[at], quiver.matrix(at)[1]).map(Complex64::conj).collect();
        Ok(Cones { adjoints: (0..tensors.len()).map(adjoint).collect(), tensors, marginals })
    }

    pub fn complete(&self, draws: &mut [Draw], budget: &Budget) -> Result<(), Unsampled> {
        let mut draws: Vec<&mut Draw> = draws.iter_mut().collect();
        for &Marginal { site, symbols, ref cone, ref kernel } in &self.marginals {
            let halves = [&self.tensors, &self.adjoints].into_iter();
            let tensors = halves.flat_map(|half| cone.iter().map(|&at| half[at].clone())).collect();
            draws.sort_by(|a, b| a.symbols.cmp(&b.symbols));
            let mut alike: Vec<_> = draws.chunk_by_mut(|a, b| a.symbols == b.symbols).collect();
            for groups in alike.chunks_mut((MOST_SYMBOLS / symbols / (site + 1)).max(1)) {
                let prefixes = groups.iter().map(|group| &group[0].symbols[..site]);
                let longer = prefixes
                    .flat_map(|prefix| (0..symbols as u32).flat_map(|last| prefix.iter().copied().chain([last])));
                let (values, _) = kernel.amplitudes(&tensors, &longer.collect::<Vec<_>>(), budget)?;
                for (group, values) in groups.iter_mut().zip(values.chunks(symbols)) {
                    let top = values.iter().filter(|value| value.0.re > 0.0).map(|value| value.1).max().unwrap_or(0);
                    let weight = |&(value, twos): &(Complex64, i64)| {
                        value.re.max(0.0) * 2f64.powi((twos - top).clamp(-2000, 0) as i32)
                    };
                    let weights: Vec<f64> = values.iter().map(weight).collect();
                    for draw in group.iter_mut() {
                        draw.symbols[site] = draw.choose(&weights)? as u32;
                    }
                }
            }
        }
        Ok(())
    }
}
