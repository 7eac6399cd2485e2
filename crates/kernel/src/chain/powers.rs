//! Powers, conjugates and functions of what grows along the chain, as products that a step takes apart.

use super::linear::Linear;
use super::names::Names;
use super::rewrite::Rewriter;
use crate::number::Signs;
use crate::term::{Fold, Op, Sort, Term, definition};
use certensor_syntax::Function::{Abs, Conj, Cos, Cosh, Exp, Im, Re, Sin, Sinh, Sqrt};

/// Whether a function of the term takes finitely many forms along the chain, so that it may stay as it is.
fn is_inert(names: &mut Names, term: Term) -> bool {
    let is_digit = |names: &Names, var| names.families.contains_key(var) || var.variable().arity == 0;
    names.reads(term).is_some() && term.free().iter().all(|var| is_digit(names, var))
}

fn has_signs(rewriter: &Rewriter, term: Term, signs: Signs) -> bool {
    !rewriter.names.varies(term) && term.digits().is_empty() && rewriter.context.signs_of(term).within(signs)
}

/// The same number with its outermost function moved inwards, if that helps.
pub(super) fn opened(rewriter: &mut Rewriter, term: Term) -> Option<Term> {
    let node = term.node();
    let x = *node.operands.first().filter(|_| matches!(node.op, Op::Apply(_) | Op::Pow))?;
    if is_inert(rewriter.names, x) {
        return None;
    }
    let inner = x.node();
    let each = |change: &dyn Fn(Term) -> Term| {
        Term::new(inner.op.clone(), inner.operands.iter().map(|&x| change(x)).collect())
    };
    Some(match (node.parts(), inner.parts()) {
        ((&Op::Apply(function @ (Cos | Cosh | Im | Re | Sin | Sinh | Sqrt)), _), _) => definition(function, x)?,
        // Conditions, places, sizes and whole exponents are their own conjugates.
        ((Op::Apply(Conj), _), (Op::Add | Op::Mul | Op::If | Op::Select | Op::Chain(_) | Op::Apply(Exp), _))
        | (
            (Op::Apply(Conj), _),
            (Op::Over(Fold::Sum | Fold::Product, _) | Op::Fold(Fold::Sum | Fold::Product, _), _),
        ) if inner.op != Op::Select || inner.operands[0].sort() <= Sort::Real => each(&|x| x.apply(Conj)),
        ((Op::Apply(Conj), _), (Op::Pow, &[base, n])) if n.sort() <= Sort::Integer => base.apply(Conj).pow(n),
        ((Op::Apply(Conj), _), (Op::Pow, &[base, y])) if has_signs(rewriter, base, Signs::POSITIVE) => {
            base.pow(y.apply(Conj))
        }
        ((Op::Apply(Conj), _), (Op::Apply(Conj), &[x])) => x,
        ((Op::Pow, &[_, n]), (Op::Pow, &[base, y]))
            if y.sort() <= Sort::Real && has_signs(rewriter, base, Signs::POSITIVE) =>
        {
            base.pow(y * n)
        }
        ((Op::Pow, &[_, n]), _) if n.sort() > Sort::Integer => return None,
        ((Op::Pow, &[_, n]), (Op::Apply(Abs), &[x])) if n.as_integer()? % 2 == 0 => {
            x.pow(n / 2) * x.apply(Conj).pow(n / 2)
        }
        ((Op::Pow, &[_, n]), (Op::Apply(Sqrt), &[x])) if n.as_integer()? % 2 == 0 => x.pow(n / 2),
        ((Op::Pow, &[_, n]), (Op::Apply(Exp), &[x])) => (x * n).apply(Exp),
        // These hold at 0 too, since `1/0` is 0.
        ((Op::Pow, &[_, n]), (Op::Pow, &[base, y])) if y.sort() <= Sort::Integer => base.pow(y * n),
        ((Op::Pow, &[_, n]), (Op::Mul, _)) => each(&|x| x.pow(n)),
        ((Op::Pow, &[_, n]), (Op::Over(Fold::Product, _), &[body, count])) if n.is_number() => {
            Term::new(inner.op.clone(), vec![body.pow(n), count])
        }
        _ => return None,
    })
}

/// `base^exponent`. The power of a sum is the product of the powers, if the base is not 0 or no part is negative.
pub(super) fn power(rewriter: &mut Rewriter, base: Term, exponent: Term) -> Term {
    if rewriter.names.varies(exponent) && has_signs(rewriter, base, Signs::NONZERO) {
        return spread(rewriter.names, exponent, &|x| base.pow(x));
    }
    match rewriter.ranges().least(exponent).filter(|least| *least > 0 && !is_inert(rewriter.names, exponent)) {
        Some(least) => base.pow(least.clone()) * base.pow(Linear::of(exponent - least).term()),
        None => base.pow(exponent),
    }
}

/// A function that turns sums into products, of `x`.
pub(super) fn spread(names: &mut Names, x: Term, function: &dyn Fn(Term) -> Term) -> Term {
    let factors = if x.node().op == Op::Mul { x.node().operands.clone() } else { vec![x] };
    for (place, &factor) in factors.iter().enumerate().filter(|_| names.varies(x)).collect::<Vec<_>>() {
        if is_inert(names, factor) {
            continue;
        }
        let others = Term::product([&factors[..place], &factors[place + 1..]].concat());
        let mut of = |part: Term| spread(names, others * part, function);
        match factor.node().parts() {
            (Op::Add, terms) => return Term::product(terms.iter().map(|&term| of(term))),
            (&Op::Over(Fold::Sum, site), &[body, count]) if !others.mentions(site) => {
                return Term::new(Op::Over(Fold::Product, site), vec![of(body), count]);
            }
            (Op::If, &[condition, a, b]) => return condition.choose(of(a), of(b)),
            _ => {}
        }
    }
    function(x)
}
