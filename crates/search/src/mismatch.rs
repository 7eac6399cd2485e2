//! By how much a claim fails at a case, for a reader and for the search for a repair.

use crate::readable;
use crate::spectra::resolving;
use certensor_kernel::evaluate::{Context, Scale};
use certensor_kernel::number::Form;
use certensor_kernel::term::{Fold, Op, Sort, Term, Var};
use certensor_kernel::{Claim, Hint, Value};
use certensor_syntax::{Function, Limit, Order};
use rug::Rational;
use std::cmp::Reverse;

/// The equations and the limits of which a claim's body at a case is the conjunction.
fn parts(claim: &Claim, case: &[String]) -> Option<Vec<Term>> {
    let [_, _, body] = claim.at(&Vec::from_iter(case.iter().cloned().map(Hint::Text)))?;
    let (mut pending, mut found) = (vec![body], Vec::new());
    while let Some(truth) = pending.pop() {
        match truth.node().parts() {
            (Op::And, each) => pending.extend(each.iter().rev()),
            (Op::Fold(Fold::All, _), _) => pending.push(truth.written_out()),
            _ => found.push(truth),
        }
    }
    Some(found)
}

fn unbounded_terms(limit: Term) -> Vec<(Option<Scale>, Form)> {
    let context = resolving(Context::empty(), limit);
    let mut terms = context.unbounded_terms(limit).unwrap_or_default();
    terms.retain(|term| context.residue(term.1.term().equals(0), None) != Term::ONE);
    terms
}

/// The leading term of `a - b` at a case in which `a == b + O(g)` is false, given the text of `g`. For arrays it is that of an entry.
pub fn leading_term(claim: &Claim, case: &[String], order: &Order, gauge: &str) -> Option<String> {
    let first = |part: Term| unbounded_terms(part).into_iter().next();
    let limits = parts(claim, case)?.into_iter().filter(|part| matches!(part.node().op, Op::Bounded(_)));
    let (scale, coefficient) = limits.filter_map(first).min_by_key(|found| found.0.clone())?;
    let Some((q, Reverse(k))) = scale else { return Some(format!("an exponential in {}", order.name)) };
    let (t, sign) =
        (Var::named(order.name.clone(), Sort::Real, 0).term(), if order.limit == Limit::Zero { 1 } else { -1 });
    let logarithm = (t.apply(Function::Log) * sign).pow(k as i32);
    let ratio = coefficient.term() * t.pow(q * sign) * logarithm;
    let positive = Context::empty().assuming(Term::ZERO.less(t));
    let text = Hint::Text(gauge.to_owned())
        .value(&t.free())
        .and_then(|value| match value {
            Value::Number(gauge) => Some(readable(&positive.normal(&positive.form(ratio * gauge)).term().into())),
            _ => None,
        })
        .unwrap_or_else(|| format!("{}*({gauge})", readable(&ratio.into())));
    Some(text)
}

/// Bounds on the real part of a fixed combination of the differences that should be 0 at a case.
pub fn mismatch(claim: &Claim, case: &[String], bits: u32) -> Option<[Rational; 2]> {
    let weight = |place: usize, more: u64| Term::from(crate::sample::share(place, more)) + Term::i() / 3;
    let weighted = |(place, part): (usize, Term)| match part.node().parts() {
        (Op::Equal, &[a, b]) => weight(place, 0) * (a - b),
        (Op::Bounded(_), _) => Term::sum(unbounded_terms(part).into_iter().filter_map(|(scale, coefficient)| {
            let (q, k) = scale?;
            Some(weight(place, (q.to_f64() * -64.0) as u64 + u64::from(k.0)) * coefficient.term())
        })),
        _ => Term::ZERO,
    };
    let sum = Term::sum(parts(claim, case)?.into_iter().enumerate().map(weighted));
    let context = resolving(Context::empty(), sum);
    let [low, high] = context.enclosed(sum, bits).ball(context, bits).re.ends();
    Some([low?, high?])
}
