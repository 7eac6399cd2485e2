//! Equations that rewriting in one direction does not reach.
//!
//! The laws are applied in every direction to the terms of the goal, and then to the terms that this brings in, shortest
//! first. Linear algebra says when the goal is a combination of those multiples. So `trace(B)` is found to be
//! `trace(A @ A @ B)`, and then `-trace(A @ B @ A)`, where `A @ A == eye(d)` and `B` anticommutes with `A`.

use super::rewriting::{Equation, Multiple, Network, subtracting};
use super::{Leaf, induction, number, once, prove};
use crate::expression::{Relation, comparison, conjuncts};
use crate::proof::{evaluation, have};
use certensor_kernel::Step;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Form, Kind, Monomial};
use certensor_kernel::term::{Fold, Nest, Op, Range, Term};
use certensor_syntax::Function::Conj;
use rug::Rational;
use std::collections::{BTreeMap, BTreeSet};

/// The most multiples that are made, and how many more factors a term may have than the longest of the goal.
const MAX_MULTIPLES: usize = 160;
const MAX_GROWTH: usize = 2;

/// A form, and the coefficient of each multiple in it.
type Combination = (Form, BTreeMap<usize, Rational>);

/// The span of some multiples, with a basis in echelon form.
#[derive(Default)]
struct Span {
    multiples: Vec<Multiple>,
    basis: BTreeMap<Monomial, Combination>,
}

impl Span {
    fn reduced(&self, (mut form, mut shares): Combination) -> Combination {
        while let Some((leading, coefficient)) = form.terms().first()
            && let Some((row, theirs)) = self.basis.get(leading)
        {
            let factor = coefficient.clone() / &row.terms()[0].1;
            theirs.iter().for_each(|(&k, share)| *shares.entry(k).or_default() -= factor.clone() * share);
            form = form - row.scaled(&factor);
        }
        (form, shares)
    }

    fn insert(&mut self, multiple: Multiple, form: Form) {
        let row = self.reduced((form, [(self.multiples.len(), 1.into())].into()));
        if let Some((leading, _)) = row.0.terms().first() {
            self.multiples.push(multiple);
            self.basis.insert(leading.clone(), row);
        }
    }

    /// Multiples whose sum is the form.
    fn making(&self, form: &Form) -> Option<Vec<Multiple>> {
        let (rest, shares) = self.reduced((form.clone(), BTreeMap::new()));
        let scaled =
            |(k, share): (usize, Rational)| (share != 0).then(|| self.multiples[k].clone().times((-share).into()));
        rest.is_zero().then(|| shares.into_iter().filter_map(scaled).collect())
    }
}

/// A network with an identity matrix put in at each index, as each law with two indices writes that matrix.
fn insertions(context: Context, network: &Network, free: &[Range]) -> Vec<Multiple> {
    let laws = context.laws().into_iter().enumerate().filter(|(_, law)| {
        let is_delta = |part: &Term| part.node().op == Op::Equal && *part != law.body;
        law.vars.len() == 2 && law.body.node().op == Op::Equal && law.body.subterms().iter().any(is_delta)
    });
    let (laws, mut found) = (Vec::from_iter(laws), Vec::new());
    for (place, &factor) in network.factors.iter().enumerate() {
        let is_conjugated = factor.node().op == Op::Apply(Conj);
        let entry = if is_conjugated { factor.node().operands[0] } else { factor }.node();
        for (axis, &index) in
            entry.operands.iter().enumerate().filter(|_| matches!(entry.op, Op::Name(_) | Op::Inverse))
        {
            let is_index = |range: &&Range| range.lengths.is_empty() && range.var.term() == index;
            let Some(range) = network.ranges.iter().chain(free).find(is_index) else { continue };
            let (bond, mut operands, mut factors) =
                (Range::below(range.radix), entry.operands.clone(), network.factors.clone());
            operands[axis] = bond.var.term();
            factors[place] = Term::new(entry.op.clone(), operands);
            factors[place] = if is_conjugated { factors[place].apply(Conj) } else { factors[place] };
            let is_column = (axis + 1 == entry.operands.len()) != is_conjugated;
            let values = if is_column { vec![bond.var.term(), index] } else { vec![index, bond.var.term()] };
            let nest = Nest { ranges: [&network.ranges[..], &[bond]].concat(), body: Term::product(factors) };
            let inner = context.within(nest.condition(), Term::ONE);
            for (place, law) in &laws {
                let Some([_, body]) = law.at(&values).filter(|x| inner.residue(x[0], None) == Term::ONE) else {
                    continue;
                };
                let multiple = Multiple { place: *place, values: values.clone(), nest: nest.clone() };
                found.extend(comparison(body).map(|equation| multiple.times(equation.0)));
            }
        }
    }
    found
}

pub(super) fn by_span(leaf: &Leaf) -> Option<Step> {
    let (goal, context, (form, Relation::Zero)) = (leaf.goal, leaf.goal.context(), number(leaf)?) else { return None };
    form.atoms().iter().any(|atom| matches!(atom.data().kind, Kind::Opaque(_))).then_some(())?;
    let equations = Some(Equation::in_each_direction(context)).filter(|equations| !equations.is_empty())?;
    let size = |monomial: &Monomial| Network::of(monomial).factors.len();
    let terms = |form: &Form| Vec::from_iter(form.terms().iter().map(|term| (size(&term.0), false, term.0.clone())));
    // A term is marked if identities are to be put into it, which comes after all else of its size.
    let mut pending =
        BTreeSet::from_iter(terms(&form).into_iter().flat_map(|(n, _, x)| [(n + 1, true, x.clone()), (n, false, x)]));
    let (longest, mut seen, mut span, mut count) = (pending.last()?.0 - 1, pending.clone(), Span::default(), 0);
    while let Some((_, is_marked, monomial)) = pending.pop_first().filter(|_| count < MAX_MULTIPLES) {
        let network = Network::of(&monomial);
        let inner = network.context(context);
        let multiples = match is_marked {
            true => insertions(context, &network, &induction::indices(goal)),
            false => equations.iter().flat_map(|equation| equation.multiples(inner, &network, 4)).collect(),
        };
        for multiple in multiples {
            let own = context.normal(&context.form(multiple.nest.closed(Fold::Sum)));
            pending.extend(
                terms(&own).into_iter().filter(|term| term.0 <= longest + MAX_GROWTH && seen.insert(term.clone())),
            );
            span.insert(multiple, own);
            count += 1;
        }
        if let Some(multiples) = span.making(&form) {
            return subtracting(goal, &multiples, &0.into(), Relation::Zero);
        }
    }
    None
}

/// A number is 0 if its product is with one that is assumed not to be, such as the difference of two eigenvalues.
pub(super) fn by_multiple(leaf: &Leaf) -> Option<Step> {
    let (goal, context, (form, Relation::Zero)) = (leaf.goal, leaf.goal.context(), number(leaf)?) else { return None };
    let is_in_laws = |x: Term| {
        x.free().iter().all(|&var| var.variable().arity == 0 && context.laws().iter().any(|law| law.body.mentions(var)))
    };
    let mut factors = conjuncts(context).into_iter().filter_map(comparison).filter(|&(x, relation)| {
        matches!(relation, Relation::Nonzero | Relation::Positive) && !context.form(x).is_integer() && is_in_laws(x)
    });
    once("multiple", || factors.find_map(|(factor, _)| have(goal, (form.term() * factor).equals(0), prove, evaluation)))
}
