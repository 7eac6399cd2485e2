//! An equation between constants in roots of unity of a high order, as a [`Circuit`].

use crate::budget::Stop;
use crate::evaluate::Evaluator;
use crate::number::cyclotomic::basis::common_order;
use crate::number::cyclotomic::circuit::{Circuit, Wire};
use crate::number::{Function, Rational};
use crate::term::{Fold, Node, Relation, Term, Terms, Var};
use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

/// Below these orders a basis is short, and a contraction may pay.
const ORDERS: RangeInclusive<u64> = 100..=1 << 20;
/// The most values of all subterms together.
const MAX_CASES: u128 = 1 << 23;

/// The most levels of a term, and the most parts of an angle once it is written out.
const MAX_DEPTH: usize = 128;
const MAX_ANGLE: usize = 256;

/// The values of a term at each value of one variable, or its only one.
type Column = Rc<[Wire]>;

/// Whether a walk over an angle, which remembers nothing, is short.
fn is_short(terms: &Terms, angle: Term) -> bool {
    let mut pending = vec![angle];
    for _ in 0..MAX_ANGLE {
        let Some(term) = pending.pop() else { return true };
        pending.extend(terms.node(term).children().into_iter().filter(|&x| terms.as_number(x).is_none()));
    }
    false
}

/// `term/unit`, if each of its addends has that factor.
fn over(terms: &mut Terms, term: Term, unit: Term) -> Option<Term> {
    match terms.node(term).clone() {
        _ if term == unit => Some(Term::ONE),
        Node::Add(items) => {
            items.iter().map(|&x| over(terms, x, unit)).collect::<Option<Vec<_>>>().map(|x| terms.add(&x))
        }
        Node::Mul(items) => {
            let (place, rest) = (0..items.len()).find_map(|k| Some((k, over(terms, items[k], unit)?)))?;
            Some(terms.mul(&[&items[..place], &[rest], &items[place + 1..]].concat()))
        }
        _ => None,
    }
}

/// A guess at a common denominator of a term's values.
fn denominator(terms: &Terms, term: Term) -> Option<u64> {
    match terms.node(term) {
        _ if terms.facts(term).integer => Some(1),
        Node::Number(value) => Some(value.small()?.1 as u64),
        Node::Mul(items) => items.iter().try_fold(1, |all: u64, &x| all.checked_mul(denominator(terms, x)?)),
        node => node.children().iter().try_fold(1, |all, &x| common_order(all, denominator(terms, x)?)),
    }
}

/// A natural number `m` and a fraction `q` such that a square root of a fraction is `q*sqrt(m)`.
fn surd(terms: &Terms, node: &Node) -> Option<(i64, Rational)> {
    let radicand = match *node {
        Node::Apply(Function::Sqrt, x) => x,
        Node::Pow(x, half) if terms.as_number(half)?.small() == Some((1, 2)) => x,
        _ => return None,
    };
    let (numer, denom) = terms.as_number(radicand)?.small()?;
    Some((numer.checked_mul(denom).filter(|m| (1..1 << 20).contains(m))?, Rational::new(1, denom)))
}

/// What a look at the terms finds.
#[derive(Default)]
struct Shape {
    /// The order of the roots in each term. It is 1 for one that is taken to be rational.
    orders: FxHashMap<Term, u64>,
    /// The angle of each exponential or circular function, in turns.
    turns: FxHashMap<Term, Term>,
    cases: u128,
}

impl Shape {
    fn order(&mut self, terms: &mut Terms, term: Term, depth: usize) -> Option<u64> {
        if let Some(&known) = self.orders.get(&term) {
            return Some(known);
        }
        let node = terms.node(term).clone();
        let order = match node {
            _ if depth > MAX_DEPTH => return None,
            Node::I => 4,
            _ if let Some((m, _)) = surd(terms, &node) => 4 * m as u64,
            Node::Apply(function @ (Function::Exp | Function::Sin | Function::Cos | Function::Tan), x) => {
                is_short(terms, x).then_some(())?;
                let angle = if function == Function::Exp { over(terms, x, Term::I)? } else { x };
                let parts = [over(terms, angle, Term::PI)?, terms.fraction(1, 2)];
                let turns = *self.turns.entry(term).or_insert(terms.mul(&parts));
                common_order(denominator(terms, turns)?, if function == Function::Exp { 2 } else { 4 })?
            }
            Node::Pi | Node::Parameter(_) | Node::Matrix(..) | Node::Sparse(..) => return None,
            _ => {
                let least = if let Node::Apply(Function::Im, _) = node { 4 } else { 1 };
                node.children().iter().try_fold(least, |all, &x| common_order(all, self.order(terms, x, depth + 1)?))?
            }
        };
        self.cases = self.cases.saturating_add(if order > 1 { terms.count(terms.free(term)) } else { 0 });
        (self.cases <= MAX_CASES).then(|| *self.orders.entry(term).or_insert(order))
    }
}

struct Builder {
    shape: Shape,
    circuit: Circuit,
    /// The terms whose variables are all fixed, by the values of those.
    known: FxHashMap<(Term, Vec<usize>), Column>,
    /// Why evaluation ended, if it did.
    stop: Option<Stop>,
}

/// The one variable that is not fixed, and the columns that are known over it.
#[derive(Default)]
struct Lane(Option<Var>, FxHashMap<Term, Column>);

fn entry(column: &Column, place: usize) -> &Wire {
    &column[place.min(column.len() - 1)]
}

impl Builder {
    fn unless_stopped<T>(&mut self, result: Result<T, Stop>) -> Option<T> {
        result.map_err(|stop| self.stop = Some(stop)).ok()
    }

    fn column(&mut self, evaluator: &mut Evaluator, term: Term, lane: &mut Lane) -> Option<Column> {
        let values = evaluator.terms.free(term).iter().map(|variable| Some(evaluator.fixed.get(variable)?.1));
        let key = values.collect::<Option<Vec<_>>>().map(|values| (term, values));
        if let Some(known) = key.as_ref().map_or_else(|| lane.1.get(&term), |key| self.known.get(key)) {
            return Some(known.clone());
        }
        self.unless_stopped(evaluator.numbers.budget.poll())?;
        let column = self.compute(evaluator, term, lane)?;
        match key {
            Some(key) => self.known.insert(key, column.clone()),
            None => lane.1.insert(term, column.clone()),
        };
        Some(column)
    }

    fn rationals(&mut self, evaluator: &mut Evaluator, term: Term) -> Option<Vec<Rational>> {
        let values = self.unless_stopped(evaluator.tabulate(term, &evaluator.scope(term)))?;
        values.iter().map(|value| value.as_rational().cloned()).collect()
    }

    /// `exp(2 pi i turns)`.
    fn roots(&mut self, evaluator: &mut Evaluator, turns: Term) -> Option<Column> {
        if let Some(table) =
            evaluator.fractions(turns).filter(|table| table.words().len() as u128 == evaluator.width(turns))
        {
            return table
                .words()
                .map(|parts| parts.and_then(|(numer, denom)| self.circuit.root(numer, denom)))
                .collect();
        }
        let parts = self.rationals(evaluator, turns)?.into_iter().map(|turns| (&turns - &turns.floor()).small());
        parts.map(|parts| parts.and_then(|(numer, denom)| self.circuit.root(numer, denom))).collect()
    }

    fn compute(&mut self, evaluator: &mut Evaluator, term: Term, lane: &mut Lane) -> Option<Column> {
        let (node, length) = (evaluator.terms.node(term).clone(), evaluator.width(term) as usize);
        if self.shape.orders[&term] == 1 {
            return Some(self.rationals(evaluator, term)?.into_iter().map(Wire::from).collect());
        }
        if let Some((m, factor)) = surd(evaluator.terms, &node) {
            // Gauss's sum of order `4*m` is `2*(1 + i)*sqrt(m)`.
            let terms: Vec<_> = (0..4 * m).map(|k| self.circuit.root(k * k % (4 * m), 4 * m)).collect::<Option<_>>()?;
            let unit = [self.circuit.root(0, 1)?, self.circuit.root(1, 4)?];
            let [sum, unit] = [self.circuit.sum(&terms)?, self.circuit.sum(&unit)?.scaled(&2.into())];
            return Some([self.circuit.product([(&sum, 1), (&unit, -1)])?.scaled(&factor)].into());
        }
        let operands = match node {
            Node::I => return Some([self.circuit.root(1, 4)?].into()),
            Node::Fold(..)
                if let Some(variable) = lane.0.filter(|&variable| evaluator.scope(term).contains(&variable)) =>
            {
                let at = |k| evaluator.with(&[variable], &[k], |this| self.column(this, term, &mut Lane::default()));
                return (0..length).map(at).map(|column| Some(column?[0].clone())).collect();
            }
            Node::Fold(fold @ (Fold::Sum | Fold::Product), variables, body) => {
                return self.fold(evaluator, fold, &variables, body).map(|wire| [wire].into());
            }
            Node::Fold(..) => return None,
            Node::Apply(Function::Exp, _) => return self.roots(evaluator, self.shape.turns[&term]),
            _ if let Some(&turns) = self.shape.turns.get(&term) => vec![self.roots(evaluator, turns)?],
            Node::Pow(base, n) if let Some((x, half)) = evaluator.as_norm_power(base, n) => {
                let (column, half) = (self.column(evaluator, x, lane)?, i32::try_from(half).ok()?);
                let norm = |x| self.circuit.conj(x).and_then(|conj| self.circuit.product([(x, half), (&conj, half)]));
                return column.iter().map(norm).collect();
            }
            _ => node.children().iter().map(|&x| self.column(evaluator, x, lane)).collect::<Option<Vec<_>>>()?,
        };
        let at = |k: usize| {
            self.unless_stopped(if k % 256 == 255 { evaluator.numbers.budget.poll() } else { Ok(()) })?;
            self.operate(&node, &Vec::from_iter(operands.iter().map(|column| entry(column, k).clone())))
        };
        (0..length).map(at).collect()
    }

    fn fold(&mut self, evaluator: &mut Evaluator, fold: Fold, variables: &[Var], body: Term) -> Option<Wire> {
        let (&last, others) = variables.split_last()?;
        // A variable may be bound again inside its own scope.
        variables.iter().all(|variable| !evaluator.fixed.contains_key(variable)).then_some(())?;
        let (size, mut wires) = (evaluator.terms.size(last), Vec::new());
        let cases = evaluator.terms.count(others) as usize;
        for case in 0..cases {
            let digit = |rest: &mut usize, &variable| {
                let size = evaluator.terms.size(variable);
                Some(std::mem::replace(rest, *rest / size) % size)
            };
            let values = Vec::from_iter(others.iter().scan(case, digit));
            let mut lane = Lane(Some(last), FxHashMap::default());
            let column = evaluator.with(others, &values, |this| self.column(this, body, &mut lane))?;
            wires.extend((0..size).map(|k| entry(&column, k).clone()));
        }
        if fold == Fold::Sum { self.circuit.sum(&wires) } else { self.circuit.product(wires.iter().map(|x| (x, 1))) }
    }

    /// The operand of a circular function is its root of unity.
    fn operate(&mut self, node: &Node, operands: &[Wire]) -> Option<Wire> {
        let circuit = &mut self.circuit;
        let mut part = |z: &Wire, is_real: bool| {
            let parts = [z.clone(), circuit.conj(z)?.scaled(&if is_real { 1 } else { -1 }.into())];
            let unit = circuit.root(if is_real { 0 } else { -1 }, 4)?.scaled(&Rational::new(1, 2));
            let [a, b] = parts.map(|x| circuit.product([(&x, 1), (&unit, 1)]));
            circuit.sum(&[a?, b?])
        };
        match (node, operands) {
            (Node::Apply(Function::Cos | Function::Re, _), [z]) => part(z, true),
            (Node::Apply(Function::Sin | Function::Im, _), [z]) => part(z, false),
            (Node::Apply(Function::Tan, _), [z]) => {
                let [sine, cosine] = [part(z, false)?, part(z, true)?];
                circuit.product([(&sine, 1), (&cosine, -1)])
            }
            (Node::Apply(Function::Conj, _), [z]) => circuit.conj(z),
            (Node::Add(_), terms) => circuit.sum(terms),
            (Node::Mul(_), factors) => circuit.product(factors.iter().map(|factor| (factor, 1))),
            (Node::Pow(..), [base, n]) => circuit.product([(base, n.as_rational()?.to_i64()?.try_into().ok()?)]),
            (Node::If(..), [test, a, b]) => Some(if test.as_rational()?.is_zero() { b } else { a }.clone()),
            (Node::Select(..), [place, items @ ..]) => items.get(place.as_rational()?.to_usize()?).cloned(),
            _ => None,
        }
    }
}

impl Evaluator<'_> {
    /// If a truth is an equation between constants in roots of unity of a high order, which their images show to hold:
    /// about how many terms it has in a basis. `None` says nothing.
    pub fn holds_by_images(&mut self, truth: Term) -> Result<Option<u64>, Stop> {
        let (&Node::Compare(Relation::Equal, a, b), true) = (self.terms.node(truth), self.terms.is_constant(truth))
        else {
            return Ok(None);
        };
        let (difference, mut shape) = (self.terms.sub(a, b), Shape::default());
        let Some(order) = shape.order(self.terms, difference, 0).filter(|order| ORDERS.contains(order)) else {
            return Ok(None);
        };
        self.numbers.budget.allow(64 * shape.cases)?;
        let mut builder =
            Builder { shape, circuit: Circuit::new(order as u32), known: FxHashMap::default(), stop: None };
        let Some(column) = builder.column(self, difference, &mut Lane::default()) else {
            return builder.stop.map_or(Ok(None), Err);
        };
        let terms = builder.shape.cases as u64 * if builder.circuit.has_inverse() { order } else { 4 };
        Ok(builder.circuit.is_zero(&column[0], self.numbers.budget)?.then_some(terms))
    }
}
