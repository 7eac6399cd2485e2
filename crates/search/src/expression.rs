//! Normal forms as terms again, to be given as hints, and the atoms inside them.

use certensor_kernel::evaluate::Context;
pub(crate) use certensor_kernel::number::all_atoms;
use certensor_kernel::number::{Exponent, Form};
use certensor_kernel::term::{Fold, Op, Term};
use rug::Rational;

pub(crate) fn rational(q: Exponent) -> Rational {
    q.into_raw().into()
}

pub(crate) fn term_of(form: &Form) -> Term {
    form.term()
}

/// The hypotheses, with each conjunction taken apart.
pub(crate) fn conjuncts(context: Context) -> Vec<Term> {
    let (mut pending, mut found) = (context.hypotheses(), Vec::new());
    while let Some(truth) = pending.pop() {
        match truth.node().parts() {
            (Op::And | Op::Pole, parts) => pending.extend(parts),
            _ => found.push(truth),
        }
    }
    found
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

impl Relation {
    /// That it holds of a number.
    pub fn of(self, number: Term) -> Term {
        match self {
            Relation::Zero => number.equals(0),
            Relation::Nonzero => !number.equals(0),
            Relation::Positive => Term::ZERO.less(number),
            Relation::Nonnegative => Term::ZERO.at_most(number),
        }
    }
}

/// A term with some of its parts replaced, outside binders.
pub(crate) fn replaced(term: Term, replacement: &impl Fn(Term) -> Option<Term>) -> Term {
    term.replaced(replacement, &mut Default::default())
}

pub(crate) fn is_zero(context: Context, number: Term) -> bool {
    context.normal(&context.form(number)).is_zero()
}

/// The parts of a term that have a meaning outside it.
pub(crate) fn closed_parts(term: Term) -> impl Iterator<Item = Term> {
    term.subterms().into_iter().filter(move |part| part.free().iter().all(|&var| term.mentions(var)))
}

/// A term in which the outermost sums over digits are written out.
pub(crate) fn written_out(term: Term) -> Term {
    replaced(term, &|part| matches!(part.node().op, Op::Fold(Fold::Sum, _)).then(|| written_out(part.written_out())))
}
