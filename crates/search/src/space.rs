//! The least invariant space of an automaton, by Tzeng's algorithm, with a basis whose entries stay short.

use crate::factors::primitive;
use certensor_kernel::chain::{Automaton, Space, Vector};
use certensor_kernel::number::{Atom, Exponent, Form, Kind, Signs};
use std::collections::BTreeMap;

/// Vectors that are yet to be looked at, the shortest first.
#[derive(Default)]
struct Pending {
    vectors: BTreeMap<(usize, usize), Vector>,
    count: usize,
}

impl Pending {
    fn extend(&mut self, vectors: Vec<Vector>) {
        for vector in vectors {
            self.count += 1;
            self.vectors.insert((vector.values().map(|entry| entry.terms().len()).sum(), self.count), vector);
        }
    }
}

/// The span of all that the start vectors reach, or the value of some word that has one.
pub(crate) fn reached(automaton: &Automaton) -> Result<Space, Form> {
    let context = automaton.context;
    let (mut space, mut pending) = (Space::new(context), Pending::default());
    pending.extend(automaton.starts.clone());
    while let Some((_, vector)) = pending.vectors.pop_first() {
        let value = automaton.value(&vector);
        if context.signs(&value) != Signs::ZERO {
            return Err(value);
        }
        let vector = primitive(context, space.reduced(vector));
        let cost = |(&state, entry): (&usize, &Form)| {
            let is_unit = entry.grouped().count() == 1 && context.signs(entry).within(Signs::NONZERO);
            (!is_unit, root_of(entry).is_some(), entry.terms().len(), std::cmp::Reverse(state))
        };
        let Some((may_vanish, _, _, std::cmp::Reverse(pivot))) = vector.iter().map(cost).min() else { continue };
        let vector = if may_vanish { without_roots(vector, pivot) } else { vector };
        let scale = context.inverse(&if may_vanish { vector[&pivot].monic().0 } else { vector[&pivot].clone() });
        let vector: Vector =
            vector.into_iter().map(|(state, entry)| (state, context.normal(&(&entry * &scale)))).collect();
        pending.extend(automaton.images(&vector));
        space.push(pivot, vector);
    }
    Ok(space)
}

fn root_of(form: &Form) -> Option<Atom> {
    form.atoms().into_iter().find(|atom| matches!(atom.data().kind, Kind::Root(..)))
}

/// A multiple of the vector whose pivot has fewer square roots: `a + b*r` is multiplied by `a - b*r`.
fn without_roots(vector: Vector, pivot: usize) -> Vector {
    let entry = &vector[&pivot];
    let Some(root) = root_of(entry) else { return vector };
    let flipped = entry.clone() - entry.filtered(|monomial| monomial.exponent(root) != Exponent::ZERO) * 2.into();
    let norm = entry * &flipped;
    if norm.is_zero() || norm.atoms().contains(&root) {
        return vector;
    }
    without_roots(vector.iter().map(|(&state, entry)| (state, entry * &flipped)).collect(), pivot)
}
