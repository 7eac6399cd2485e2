//! Sums over many digits, rearranged by the distributive law: `sum(a*f(k) for k) == a*sum(f(k) for k)`.
//!
//! A sum is taken apart into networks of factors with few digits each, and the digits are then summed one at a time, each
//! over the factors that have it (variable elimination). Every step is an identity of terms, in any order.

use crate::term::{Fold, Op, Term, Var, radices};
use crate::work::{self, tables};
use certensor_syntax::Function::{Abs, Conj, Exp};
use std::collections::BTreeMap;

/// A sum with no more cases is enumerated, and a factor with no more is not taken apart at a price.
const NARROW: f64 = 32.0;
const MAX_NETWORKS: usize = 256;
const MAX_COPIES: usize = 8;

/// The product of `factors`, summed over `digits`.
#[derive(Clone, Default)]
pub struct Network {
    /// Distinct, and free only in the factors.
    pub digits: Vec<Var>,
    /// What is multiplied.
    pub factors: Vec<Term>,
}

impl Network {
    /// Its digits that a term has.
    pub fn scope(&self, term: Term) -> Vec<Var> {
        work::spend(term.digits().len() * self.digits.len() / 256);
        term.digits().iter().copied().filter(|digit| self.digits.contains(digit)).collect()
    }
}

fn cases(digits: &[Var]) -> f64 {
    radices(digits).into_iter().map(|radix| radix as f64).product()
}

/// A sum over digits as sums over one digit each.
pub fn contracted(sum: Term) -> Term {
    if let Some(known) = tables(|tables| tables.contexts.contractions.get(&sum).copied()) {
        return known;
    }
    let result = match sum.node().parts() {
        (Op::Fold(Fold::Sum, digits), &[body]) if cases(digits) > NARROW => {
            Term::sum(networks(digits, body, NARROW).into_iter().map(eliminated))
        }
        _ => sum,
    };
    tables(|tables| tables.contexts.contractions.insert(sum, result));
    result
}

/// Each step takes the digit whose factors have the fewest cases together.
fn eliminated(Network { mut digits, mut factors }: Network) -> Term {
    while !digits.is_empty() {
        let mut neighbours = BTreeMap::from_iter(digits.iter().map(|&digit| (digit, vec![digit])));
        for scope in factors.iter().map(|factor| factor.digits()) {
            work::spend(1 + scope.len().pow(2) / 16);
            scope.iter().for_each(|digit| _ = neighbours.get_mut(digit).map(|set| set.extend(scope.iter())));
        }
        let cost = |(digit, mut set): (Var, Vec<Var>)| {
            set.sort();
            set.dedup();
            (cases(&set), digit)
        };
        let (_, digit) = neighbours.into_iter().map(cost).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is one");
        digits.retain(|&other| other != digit);
        let inner: Vec<Term> = factors.extract_if(.., |factor| factor.mentions(digit)).collect();
        let sum = Term::fold(Fold::Sum, &[digit], Term::product(inner));
        tables(|tables| tables.contexts.contractions.insert(sum, sum));
        factors.push(sum);
    }
    Term::product(factors)
}

/// Networks whose sum is that of `body` over `digits`. A factor with up to `narrow` cases gains no digits or networks.
pub fn networks(digits: &[Var], body: Term, narrow: f64) -> Vec<Network> {
    let (mut drafts, mut done) =
        (vec![(Network { digits: digits.to_vec(), factors: Vec::new() }, vec![body])], Vec::new());
    while let Some((mut network, mut pending)) = drafts.pop() {
        while let Some(factor) = pending.pop() {
            work::spend(1);
            let (scope, node) = (network.scope(factor), factor.node());
            let is_wide = cases(&scope) > narrow;
            match node.parts() {
                _ if scope.len() < 2 => network.factors.push(factor),
                (Op::Mul | Op::And, factors) => pending.extend(factors.iter().rev()),
                (Op::If, &[guard, value, Term::ZERO]) => pending.extend([value, guard]),
                (Op::Apply(Conj), &[x]) if let Some(pushed) = conjugate_inside(x) => pending.push(pushed),
                (Op::Apply(Exp), &[x]) => network.factors.extend(parts(&network, x).into_iter().map(|x| x.apply(Exp))),
                (Op::Pow, &[base, x]) if base.as_number().is_some_and(|base| base != 0) => {
                    network.factors.extend(parts(&network, x).into_iter().map(|x| base.pow(x)))
                }
                (Op::Pow, &[base, n]) if is_wide && let Some(n @ ..=MAX_COPIES) = n.as_count() => {
                    match base.node().parts() {
                        (Op::Apply(Abs), &[x]) if n % 2 == 0 => pending.extend([x, x.apply(Conj)].repeat(n / 2)),
                        _ => pending.extend(vec![base; n]),
                    }
                }
                (Op::Fold(Fold::Sum, _), _) if is_wide => {
                    let (fresh, operands) = factor.opened();
                    network.digits.extend(fresh);
                    pending.push(operands[0]);
                }
                (Op::Add, [first, others @ ..])
                    if is_wide && done.len() + drafts.len() + others.len() < MAX_NETWORKS =>
                {
                    drafts.extend(others.iter().map(|&other| (network.clone(), [&pending[..], &[other]].concat())));
                    pending.push(*first);
                }
                _ => network.factors.push(factor),
            }
        }
        done.push(network);
    }
    done
}

/// The conjugate of a term, moved one level inwards.
fn conjugate_inside(term: Term) -> Option<Term> {
    let node = term.node();
    let conjugates = |terms: &[Term]| Vec::from_iter(terms.iter().map(|term| term.apply(Conj)));
    match node.parts() {
        (Op::Add | Op::Mul | Op::If | Op::Apply(Exp) | Op::Fold(Fold::Sum, _), operands) => {
            Some(Term::new(node.op.clone(), conjugates(operands)))
        }
        (Op::Apply(Conj), &[x]) => Some(x),
        _ => None,
    }
}

/// Terms whose sum is `exponent`, one for each set of the network's digits.
fn parts(network: &Network, exponent: Term) -> Vec<Term> {
    let (mut pending, mut groups) = (vec![exponent], BTreeMap::<Vec<Var>, Vec<Term>>::new());
    while let Some(term) = pending.pop() {
        match multiplied_out(network, term) {
            Some(addends) => pending.extend(addends),
            None => groups.entry(network.scope(term)).or_default().push(term),
        }
    }
    groups.into_values().map(Term::sum).collect()
}

/// One step of multiplying out a term that has several of the network's digits.
fn multiplied_out(network: &Network, term: Term) -> Option<Vec<Term>> {
    work::spend(1);
    network.scope(term).get(1)?;
    match term.node().parts() {
        (Op::Add, terms) => Some(terms.to_vec()),
        (Op::Mul, factors) => factors.iter().enumerate().find_map(|(place, &factor)| {
            let times_rest = |addend| Term::product([&factors[..place], &[addend], &factors[place + 1..]].concat());
            Some(multiplied_out(network, factor)?.into_iter().map(times_rest).collect())
        }),
        (Op::If, &[guard, value, Term::ZERO]) => Some(vec![guard * value]),
        (Op::Apply(Conj), &[x]) => conjugate_inside(x).map(|pushed| vec![pushed]),
        (Op::Fold(Fold::Sum, _), _) => Some(term.instances().collect()),
        _ => None,
    }
}
