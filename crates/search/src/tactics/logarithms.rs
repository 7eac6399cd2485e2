//! Linear relations among logarithms, such as Machin's `4*atan(1/5) - atan(1/239) == pi/4`.
//!
//! Digits suggest a combination `L`. Its exponential is a product of the operands, which the normal form shows to be 1, so
//! `L` is 0 once its imaginary part is within `2*pi`. As an equation it then removes one logarithm, from roots too.

use super::{Leaf, prove};
use crate::expression::term_of;
use crate::lattice::{precision, relations};
use crate::proof::fact;
use crate::sample::Point;
use certensor_kernel::Step;
use certensor_kernel::number::{Kind, Side, Signs};
use certensor_kernel::term::Term;
use certensor_syntax::Function::{Conj, Log};

/// The most logarithms among which a relation is sought.
const MAX_LOGARITHMS: usize = 24;

pub(super) fn by_relation(leaf: &Leaf) -> Option<Step> {
    let (goal, context) = (leaf.goal, leaf.goal.context());
    let mut logarithms = Vec::new();
    for atom in &leaf.atoms {
        if let Kind::Log(x, side) | Kind::Root(x, side) = &atom.data().kind
            && context.signs(x).within(Signs::NONZERO)
        {
            let x = term_of(x);
            logarithms.push(if *side == Side::Upper { x.apply(Log) } else { x.apply(Conj).apply(Log).apply(Conj) });
        }
    }
    logarithms.first()?;
    // The square roots of these primes are hidden in the roots of unity.
    logarithms.extend([2, 3, 5].map(|prime| Term::from(prime).apply(Log)));
    logarithms.sort();
    logarithms.dedup();
    logarithms.push(Term::pi() * Term::i());
    let (points, bits) = (Point::several(goal, 4), precision(logarithms.len()));
    if points.is_empty() || logarithms.len() > MAX_LOGARITHMS {
        return None;
    }
    let digits = |&logarithm: &Term| {
        let parts = points.iter().map(|point| point.ball(logarithm, bits + 32)).flat_map(|ball| [ball.re, ball.im]);
        parts.map(|part| part.ends()[0].clone()).collect::<Option<Vec<_>>>()
    };
    let combination =
        |relation: Vec<i32>| Term::sum(logarithms.iter().zip(relation).map(|(&logarithm, n)| logarithm * n));
    let found = relations(&logarithms.iter().map(digits).collect::<Option<Vec<_>>>()?).into_iter().map(combination);
    let fresh: Vec<Term> = found.filter(|&sum| !context.normal(&context.form(sum)).is_zero()).collect();
    fn using(goal: certensor_kernel::Goal, relations: &[Term]) -> Option<Step> {
        let Some((&first, rest)) = relations.split_first() else { return prove(goal) };
        fact(goal, "exp_is_one", vec![first.into()], |goal| using(goal, rest))
    }
    (!fresh.is_empty()).then(|| using(goal, &fresh))?
}
