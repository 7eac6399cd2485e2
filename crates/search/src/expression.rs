//! Normal forms as terms again, to be given as hints, and the atoms inside them.

use certensor_kernel::number::{Atom, Exponent, Form, Kind, Monomial, Side};
use certensor_kernel::term::{Op, Term};
use certensor_syntax::Function::{Conj, Exp, Log};
use rug::Rational;
use std::collections::BTreeSet;

pub(crate) fn rational(q: Exponent) -> Rational {
    q.into_raw().into()
}

pub(crate) fn term_of(form: &Form) -> Term {
    Term::sum(form.terms().iter().map(|(monomial, coefficient)| term_of_monomial(monomial) * coefficient.clone()))
}

pub(crate) fn term_of_monomial(monomial: &Monomial) -> Term {
    Term::product(monomial.powers().iter().map(|&(atom, q)| term_of_power(atom, rational(q))))
}

pub(crate) fn term_of_power(atom: Atom, q: Rational) -> Term {
    let on_side = |x: &Form, side: Side, function: &dyn Fn(Term) -> Term| match side {
        Side::Upper => function(term_of(x)),
        Side::Lower => function(term_of(x).apply(Conj)).apply(Conj),
    };
    let base = match &atom.data().kind {
        Kind::Turn if q == 0.25 => return Term::i(),
        Kind::Turn => return (Term::pi() * Term::i() * (q * 2)).apply(Exp),
        Kind::Exp(x) => return (term_of(x) * q).apply(Exp),
        Kind::Root(x, side) => return on_side(x, *side, &|x| x.pow(q.clone())),
        Kind::Pi => Term::pi(),
        Kind::Name(var, indices) => {
            var.at(&Vec::from_iter(indices.iter().map(|k| term_of(k).apply(certensor_syntax::Function::Floor))))
        }
        Kind::Inverse(x) => term_of(x).pow(-1),
        Kind::Log(x, side) => on_side(x, *side, &|x| x.apply(Log)),
        Kind::Conj(other) => term_of_power(*other, 1.into()).apply(Conj),
        Kind::Call(op, operands) => Term::new(op.clone(), operands.iter().map(term_of).collect()),
        Kind::Opaque(term) => *term,
    };
    base.pow(q)
}

/// The atoms of some forms at every depth, the innermost first.
pub(crate) fn all_atoms<'f>(forms: impl IntoIterator<Item = &'f Form>) -> Vec<Atom> {
    let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(forms.into_iter().flat_map(Form::atoms)));
    while let Some(atom) = pending.pop() {
        if found.insert(atom) {
            pending.extend(atom.data().kind.operands().iter().flat_map(Form::atoms));
        }
    }
    found.into_iter().collect()
}

/// A comparison of a number with 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Zero,
    Nonzero,
    Positive,
    Nonnegative,
}

/// The number that a truth compares with 0, if it is a comparison.
pub(crate) fn comparison(truth: Term) -> Option<(Term, Relation)> {
    use certensor_syntax::Function::Re;
    let (is_negated, inner) = if truth.node().op == Op::Not { (true, !truth) } else { (false, truth) };
    match (inner.node().parts(), is_negated) {
        ((Op::Equal, &[a, b]), false) => Some((a - b, Relation::Zero)),
        ((Op::Equal, &[a, b]), true) => Some((a - b, Relation::Nonzero)),
        ((Op::Less, &[a, b]), false) => Some(((b - a).apply(Re), Relation::Positive)),
        ((Op::Less, &[a, b]), true) => Some(((a - b).apply(Re), Relation::Nonnegative)),
        _ => None,
    }
}
