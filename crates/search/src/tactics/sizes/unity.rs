//! Roots of unity of any order.

use super::rewriting::{Multiple, Network, subtracting};
use super::{Leaf, binder, deeper, number, once, prove};
use crate::expression::{Relation, rational};
use crate::proof::{by, evaluation, fact, have};
use crate::sample::Point;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Kind, Monomial};
use certensor_kernel::term::{Fold, Nest, Op, Range, Term};
use certensor_kernel::{Goal, Rule, Step};
use certensor_syntax::Function::{Abs, Re};

/// The logarithm of a product of exponentials.
fn exponent(monomial: &Monomial) -> Option<Term> {
    let part = |&(atom, q): &(certensor_kernel::number::Atom, _)| match &atom.data().kind {
        Kind::Exp(x) => Some(x.term() * rational(q)),
        _ => None,
    };
    monomial.powers().iter().map(part).collect::<Option<Vec<Term>>>().map(Term::sum)
}

/// The integer `m` for which a body is `exp(2*pi*i*m*k/n)`, where `k` runs up to `n`.
fn turns(context: Context, range: &Range, body: Term) -> Option<Term> {
    let ([(powers, _)], []) = (&context.form(body).terms().to_vec()[..], &range.lengths[..]) else { return None };
    let turns = exponent(powers)? * range.radix / (Term::pi() * Term::i() * 2);
    let m = context.normal(&context.form(turns.substitute(&[(range.var, Term::ONE)]))).term().apply(Re);
    let is_linear = !powers.powers().is_empty() && super::is_zero(context, turns - m * range.var.term());
    (is_linear && context.residue(m.is_integer(), None) == Term::ONE).then_some(m)
}

/// A sum of the powers of one root of unity is 0, unless that root is 1.
pub(super) fn by_orthogonality(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    deeper("orthogonality", 8, || {
        leaf.atoms.iter().filter_map(|&atom| binder(atom)).find_map(|(_, sum)| {
            let Nest { ranges, body } = Nest::of(Fold::Sum, sum);
            let [range] = &ranges[..] else { return None };
            let (n, m) = (range.radix, turns(context, range, body)?);
            let by_cases = |goal| {
                let each = |_, goal| {
                    evaluation(goal).or_else(|| fact(goal, "roots_of_unity", vec![n.into(), m.into()], prove))
                };
                by(goal, Rule::Cases, vec![m.modulo(n).equals(0).into()], each)
            };
            // The goal's own test of that root, in place of cases, keeps equations out of its other factors.
            let is_test = |&truth: &Term| !Point::refutes(goal, sum.equals(n * truth));
            let by_test = super::conditions(leaf)
                .find(is_test)
                .and_then(|truth| have(goal, sum.equals(n * truth), by_cases, prove));
            by_test.or_else(|| by_cases(goal))
        })
    })
}

/// Two exponentials differ if their exponents do by less than a period, as in `sin(pi*k/N) != 0` for `0 < k < N`.
pub(super) fn by_period(leaf: &Leaf) -> Option<Step> {
    let Some((number, _, Relation::Nonzero)) = &leaf.comparison else { return None };
    let (goal, context) = (leaf.goal, leaf.goal.context());
    let mut moduli = super::closed_parts(*number).filter(|part| part.node().op == Op::Apply(Abs));
    if let Some(x) = moduli.find(|&x| context.residue(x.equals(0), None) != Term::ZERO) {
        return once("modulus", || have(goal, !x.node().operands[0].equals(0), prove, prove));
    }
    let form = context.fraction(&context.form(*number)).0.without_content().1;
    let [(first, a), (second, b)] = <[_; 2]>::try_from(Vec::from_iter(form.grouped())).ok()?;
    let difference = exponent(&first)? - exponent(&second)?;
    let half_turn = Term::pi() * Term::i();
    let shifts = if a == -b { [0, 2, -2] } else { [1, -1, 3] };
    shifts.into_iter().find_map(|shift| {
        let z = difference + half_turn * shift;
        let absurd = |goal| fact(goal, "exp_is_one", vec![z.into()], evaluation);
        let next = |place, goal| if place == 0 { absurd(goal) } else { evaluation(goal) };
        once("period", || by(goal, Rule::Cases, vec![form.term().equals(0).into()], next))
    })
}

/// The same for one index of several that are summed together, if only exponentials have it, as in Parseval's identity.
pub(super) fn in_nest(leaf: &Leaf) -> Option<Step> {
    let (goal, context, (form, relation)) = (leaf.goal, leaf.goal.context(), number(leaf)?);
    let networks = form.terms().iter().map(|term| (Network::of(&term.0), &term.1));
    networks.filter(|x| x.0.ranges.len() > 1 && x.0.ranges.iter().all(|range| range.lengths.is_empty())).find_map(
        |(network, coefficient)| {
            network.ranges.iter().find_map(|range| {
                let (phases, rest): (Vec<Term>, Vec<Term>) =
                    network.factors.iter().partition(|x| x.mentions(range.var));
                let (inner, phase) = (network.context(context), Term::product(phases));
                let m = turns(inner, range, phase)?;
                let ranges = Vec::from_iter(network.ranges.iter().filter(|other| *other != range).cloned());
                let is_small =
                    inner.residue(Term::all([m.less(range.radix), (-m).less(range.radix)]), None) == Term::ONE;
                let is_one = if is_small { m } else { m.modulo(range.radix) }.equals(0);
                let error = range.over(Fold::Sum, phase) - range.radix * is_one;
                let each = Nest { ranges: ranges.clone(), body: error.equals(0) }.closed(Fold::All);
                let values = Vec::from_iter(ranges.iter().map(|range| range.var.term()));
                let nest = Nest { ranges, body: error * Term::product(rest) * coefficient.clone() };
                let left = form.clone() - context.form(nest.closed(Fold::Sum));
                let using = |goal: Goal| {
                    let multiple =
                        Multiple { place: goal.context().laws().len() - 1, values: values.clone(), nest: nest.clone() };
                    subtracting(goal, &[multiple], &left, relation)
                };
                deeper("nested roots", 4, || have(goal, each, prove, using))
            })
        },
    )
}
