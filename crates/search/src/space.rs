//! The least invariant space of an automaton, by Tzeng's algorithm, with a basis whose entries stay short.

use certensor_kernel::chain::{Automaton, Space, Vector};
use certensor_kernel::evaluate::Context;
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

/// The vector without the common factor of its entries.
fn primitive(context: Context, vector: Vector) -> Vector {
    if vector.values().any(Form::is_cyclotomic) {
        return vector;
    }
    let mut entries = Vec::from_iter(vector.values().cloned());
    entries.sort_by_key(|entry| entry.terms().len());
    let monomial = entries.iter().map(|entry| entry.without_content().0).reduce(|a, b| a.zip(&b, Exponent::min));
    let monomial = context.form(monomial.unwrap_or_default().term());
    let factor = monomial * common_factor(entries);
    vector
        .iter()
        .map(|(&state, entry)| Some((state, entry.quotient(&factor)?)))
        .collect::<Option<_>>()
        .unwrap_or(vector)
}

fn common_factor(forms: impl IntoIterator<Item = Form>) -> Form {
    forms.into_iter().reduce(gcd).map_or(1.into(), |factor| factor.without_content().1.monic().1)
}

fn degree(form: &Form, atom: Atom) -> Exponent {
    form.terms().iter().map(|term| term.0.exponent(atom)).max().unwrap_or_default()
}

/// The common factor of the coefficients of the powers of an atom, and the form without it.
fn split(form: &Form, atom: Atom) -> (Form, Form) {
    let powers = std::collections::BTreeSet::from_iter(form.terms().iter().map(|term| term.0.exponent(atom)));
    let content = common_factor(powers.into_iter().map(|q| form.filtered(|monomial| monomial.exponent(atom) == q)));
    let rest = form.quotient(&content).unwrap_or(form.clone());
    (content, rest.without_content().1.monic().1)
}

/// The greatest common divisor up to a monomial, by primitive remainder sequences (Knuth, 4.6.1). Neither form is 0.
fn gcd(a: Form, b: Form) -> Form {
    let [a, b] = [a, b].map(|form| form.without_content().1);
    if a.is_cyclotomic() || b.is_cyclotomic() {
        return 1.into();
    }
    if b.quotient(&a).is_some() {
        return a;
    }
    let atom = a.atoms()[0].max(b.atoms()[0]);
    if atom.data().period.is_some() {
        return 1.into();
    }
    let [(of_a, mut a), (of_b, mut b)] = [a, b].map(|form| split(&form, atom));
    loop {
        if degree(&a, atom) < degree(&b, atom) {
            std::mem::swap(&mut a, &mut b);
        }
        if degree(&b, atom) == Exponent::ZERO {
            return gcd(of_a, of_b);
        }
        let leading = |form: &Form| form.filtered(|monomial| monomial.exponent(atom) == degree(form, atom));
        let rest = &a * &leading(&b) - &b * &leading(&a);
        if rest.is_zero() {
            return b * gcd(of_a, of_b);
        }
        a = split(&rest, atom).1;
    }
}
