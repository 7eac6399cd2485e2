//! The tensors that training starts from.

use crate::budget::{Budget, Stop};
use crate::isometric::floats::stiefel;
use crate::isometric::{Quiver, Tensors};
use fastrand::Rng;
use num_complex::Complex64;
use rustc_hash::FxHashMap;

/// Random isometries near the state in which all sequences are equally likely. A likelihood has poles where an
/// amplitude is 0, and that state is far from all of them. They are complex so that a path can go round a pole.
pub(super) fn random(quiver: &Quiver, random: &mut Rng, budget: &Budget) -> Result<Tensors, Stop> {
    let tensor = |at: usize| {
        budget.poll()?;
        // Value 0 of an input goes to value 0 of each inner edge, and to an even sum of the symbols.
        let even = quiver.vertices()[at].outputs.iter().fold(vec![1.0], |outer: Vec<f64>, &edge| {
            let size = quiver.edges()[edge].size;
            let part = |value| quiver.target(edge).map_or((size as f64).sqrt().recip(), |_| f64::from(value == 0));
            outer.iter().flat_map(|outer| (0..size).map(move |value| outer * part(value))).collect()
        });
        let [rows, columns] = quiver.matrix(at);
        let noise = 0.5 / (rows as f64).sqrt();
        let mut draw = || noise * (2.0 * random.f64() - 1.0);
        let mut entries: Vec<_> = (0..rows * columns).map(|_| Complex64::new(draw(), draw())).collect();
        entries.iter_mut().step_by(columns).zip(even).for_each(|(entry, even)| *entry += even);
        // A random square matrix may be ill conditioned, which a second pass repairs.
        Ok(stiefel::retract(&stiefel::retract(&entries, columns), columns))
    };
    (0..quiver.vertices().len()).map(tensor).collect()
}

/// The same state on a shape that has more vertices, which are square.
pub(super) fn with_identities(quiver: &Quiver, tensors: Tensors, wider: &Quiver) -> Tensors {
    let mut known: FxHashMap<_, _> = quiver.vertices().iter().map(|vertex| &vertex.name).zip(tensors).collect();
    let identity = |[size, _]: [usize; 2]| (0..size * size).map(|at| f64::from(at % (size + 1) == 0).into()).collect();
    let vertices = wider.vertices().iter().enumerate();
    vertices.map(|(at, vertex)| known.remove(&vertex.name).unwrap_or_else(|| identity(wider.matrix(at)))).collect()
}
