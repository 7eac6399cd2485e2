//! Normal forms as terms again, and the atoms inside them.

use super::{Atom, Exponent, Form, Kind, Monomial, Side};
use crate::term::Term;
use certensor_syntax::Function::{Conj, Exp, Floor, Log};
use rug::Rational;
use std::collections::BTreeSet;

impl Form {
    /// A term with its value.
    pub fn term(&self) -> Term {
        Term::sum(self.terms().iter().map(|(monomial, coefficient)| monomial.term() * coefficient.clone()))
    }
}

impl Monomial {
    /// A term with its value.
    pub fn term(&self) -> Term {
        Term::product(self.powers().iter().map(|&(atom, q)| atom.power_term(q)))
    }
}

impl Atom {
    /// A term with the value of its first power.
    pub fn term(self) -> Term {
        *self.data().term.get_or_init(|| self.power_term(Exponent::ONE))
    }

    /// A term with the value of one of its powers.
    pub fn power_term(self, exponent: Exponent) -> Term {
        let q = Rational::from(exponent.into_raw());
        let on_side = |x: &Form, side: Side, function: &dyn Fn(Term) -> Term| match side {
            Side::Upper => function(x.term()),
            Side::Lower => function(x.term().apply(Conj)).apply(Conj),
        };
        let base = match &self.data().kind {
            Kind::Turn if q == 0.25 => return Term::i(),
            Kind::Turn => return (Term::pi() * Term::i() * (q * 2)).apply(Exp),
            Kind::Exp(x) => return (x.term() * q).apply(Exp),
            Kind::Root(x, side) => return on_side(x, *side, &|x| x.pow(q.clone())),
            Kind::Pi => Term::pi(),
            Kind::Name(var, indices) => var.at(&Vec::from_iter(indices.iter().map(|k| k.term().apply(Floor)))),
            Kind::Inverse(x) => x.term().pow(-1),
            Kind::Log(x, side) => on_side(x, *side, &|x| x.apply(Log)),
            Kind::Conj(other) => other.term().apply(Conj),
            Kind::Call(op, operands) => Term::new(op.clone(), operands.iter().map(Form::term).collect()),
            Kind::Opaque(term) => *term,
        };
        base.pow(q)
    }
}

/// The atoms of some forms at every depth, the innermost first.
pub fn all_atoms<'f>(forms: impl IntoIterator<Item = &'f Form>) -> Vec<Atom> {
    let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(forms.into_iter().flat_map(Form::atoms)));
    while let Some(atom) = pending.pop() {
        if found.insert(atom) {
            pending.extend(atom.data().kind.operands().iter().flat_map(Form::atoms));
        }
    }
    found.into_iter().collect()
}
