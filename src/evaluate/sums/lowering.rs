//! A term with many variables as a sum of networks: sums over variables of products of narrow factors.
//!
//! Each rule holds wherever the term has a value. A guard becomes a factor, and what it guards leaves it only if that
//! [is total](Evaluator::is_total).

use crate::budget::Stop;
use crate::evaluate::tables::table::Scope;
use crate::evaluate::{Evaluator, Scalar};
use crate::linalg::Field;
use crate::number::Function;
use crate::term::{Fold, Node, Relation, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// A factor with more entries than this is taken apart even at a price: more networks, or more variables.
pub(in crate::evaluate) const NARROW: u128 = 1 << 10;
/// A product or an exponential of two variables with more entries than this is taken apart.
const TINY: u128 = 36;
const MAX_TENSOR: u128 = 1 << 20;
const MAX_NETWORKS: usize = 512;
const MAX_SELECTED: usize = 8;
const MAX_UNROLLED: u128 = 1 << 14;

/// The product of `factors`, summed over `bound`.
#[derive(Clone, Debug, Default)]
pub(in crate::evaluate) struct Product {
    pub bound: Vec<Var>,
    pub factors: Vec<Term>,
}

/// One step of taking a factor apart.
#[derive(Clone)]
pub(in crate::evaluate) enum Split {
    Keep,
    /// It is this sum of products.
    Into(Product),
    /// It is the sum of these.
    Sum(Vec<Term>),
}

fn factors(factors: Vec<Term>) -> Split {
    Split::Into(Product { bound: Vec::new(), factors })
}

/// A network on its way.
#[derive(Clone, Default)]
struct Draft {
    done: Product,
    pending: Vec<Term>,
    used: FxHashSet<Var>,
    /// What stands for each sum or product that has an accumulator.
    accumulated: FxHashMap<Term, Term>,
}

/// How far to take factors apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::evaluate) enum Grain {
    /// Until their tables are cheap.
    Tables,
    /// Until it shows which variables meet.
    Structure,
}

impl Evaluator<'_> {
    /// Networks whose sum is `term`.
    pub(in crate::evaluate) fn lower(&mut self, term: Term, grain: Grain) -> Result<Vec<Product>, Stop> {
        let used = self.terms.free(term).iter().copied().collect();
        let mut drafts = vec![Draft { pending: vec![term], used, ..Draft::default() }];
        let mut networks = Vec::new();
        while let Some(mut draft) = drafts.pop() {
            while let Some(factor) = draft.pending.pop() {
                self.terms.poll(self.numbers.budget)?;
                match self.split(factor, grain)? {
                    Split::Into(mut product) => {
                        if product.bound.iter().any(|variable| draft.used.contains(variable)) {
                            let fresh = self.terms.fresh_like(&product.bound);
                            product.factors = self.terms.rename_all(&product.factors, &product.bound, &fresh);
                            product.bound = fresh;
                        }
                        draft.used.extend(&product.bound);
                        draft.done.bound.extend(product.bound);
                        draft.pending.extend(product.factors.into_iter().rev());
                    }
                    Split::Sum(addends) if networks.len() + drafts.len() + addends.len() <= MAX_NETWORKS => {
                        for &addend in addends[1..].iter().rev() {
                            drafts.push(Draft { pending: [&draft.pending[..], &[addend]].concat(), ..draft.clone() });
                        }
                        draft.pending.push(addends[0]);
                    }
                    _ if self.width(factor) <= NARROW || self.open_variables(factor).nth(2).is_none() => {
                        draft.done.factors.push(factor)
                    }
                    _ => match self.accumulate(factor, &mut draft.accumulated, &mut draft.done)? {
                        Some(narrower) => draft.pending.push(narrower),
                        None => draft.done.factors.push(factor),
                    },
                }
            }
            networks.push(draft.done);
        }
        Ok(networks)
    }

    /// The variables of each factor of a term, if it is one product with no sums inside.
    pub fn factor_scopes(&mut self, term: Term) -> Result<Option<Vec<Vec<Var>>>, Stop> {
        Ok(match &self.lower(term, Grain::Structure)?[..] {
            [Product { bound, factors }] if bound.is_empty() => {
                Some(factors.iter().map(|&factor| self.scope(factor).to_vec()).collect())
            }
            _ => None,
        })
    }

    fn split(&mut self, term: Term, grain: Grain) -> Result<Split, Stop> {
        let (width, variables) = (self.width(term), self.open_variables(term).take(3).count());
        if width == 1
            || variables == 1 && grain == Grain::Tables
            || variables == 2 && width <= TINY && grain == Grain::Tables
        {
            return Ok(Split::Keep);
        }
        // A function of two variables is a matrix, however large, and gets no narrower.
        let is_wide = width > NARROW && variables > 2;
        Ok(match self.terms.node(term).clone() {
            Node::Mul(items) => factors(items.to_vec()),
            Node::And(items) => self.guards_as_factors(&items, grain)?,
            Node::If(guard, value, Term::ZERO) => self.guards_as_factors(&[guard, value], grain)?,
            Node::Fold(Fold::Sum, bound, body) if is_wide || grain == Grain::Structure => {
                Split::Into(Product { bound: bound.to_vec(), factors: vec![body] })
            }
            Node::Fold(Fold::Product | Fold::All, bound, body) if self.terms.count(&bound) <= MAX_UNROLLED => {
                factors(self.terms.instances(body, &bound))
            }
            Node::Apply(Function::Exp, exponent) => self.remembered(term, |this| {
                let parts = this.exponent_parts(exponent)?;
                Ok(this.each_power(parts, |this, part| this.terms.apply(Function::Exp, part)))
            })?,
            Node::Apply(Function::Conj, inner) => match self.split(inner, grain)? {
                Split::Keep => Split::Keep,
                Split::Into(product) => Split::Into(Product { factors: self.conjugates(&product.factors), ..product }),
                Split::Sum(addends) => Split::Sum(self.conjugates(&addends)),
            },
            Node::Apply(Function::Abs, inner) => match self.split(inner, grain)? {
                Split::Into(product) if product.bound.is_empty() => {
                    factors(product.factors.iter().map(|&factor| self.terms.apply(Function::Abs, factor)).collect())
                }
                _ => Split::Keep,
            },
            Node::Pow(base, exponent) => self.split_power(base, exponent, is_wide, grain)?,
            Node::If(condition, value, Term::ONE)
                if self.width(condition) <= TINY
                    && let Split::Into(product) = self.split(value, grain)?
                    && product.bound.is_empty() =>
            {
                factors(product.factors.iter().map(|&factor| self.terms.choose(condition, factor, Term::ONE)).collect())
            }
            _ if !is_wide => Split::Keep,
            // The entries of a small tensor, given by a formula that would get no narrower.
            Node::Add(items)
                if width <= MAX_TENSOR
                    && self.open_variables(term).nth(4).is_none()
                    && !self.terms.has_binders(term)
                    && items.iter().any(|&item| self.width(item) == width && !self.is_product(item)) =>
            {
                Split::Keep
            }
            Node::Add(items) => self.split_sum(&items),
            Node::If(condition, a, b) if self.may_leave_guard(a, grain)? && self.may_leave_guard(b, grain)? => {
                let otherwise = self.terms.not(condition);
                Split::Sum(vec![self.terms.mul(&[condition, a]), self.terms.mul(&[otherwise, b])])
            }
            Node::Not(truth) => Split::Sum(vec![Term::ONE, self.terms.neg(truth)]),
            Node::Apply(function @ (Function::Re | Function::Im), inner) => {
                let (half, conjugate) = (self.terms.fraction(1, 2), self.terms.apply(Function::Conj, inner));
                let weight =
                    if function == Function::Re { half } else { self.terms.mul(&[Term::MINUS_ONE, Term::I, half]) };
                let other = if function == Function::Re { half } else { self.terms.neg(weight) };
                Split::Sum(vec![self.terms.mul(&[weight, inner]), self.terms.mul(&[other, conjugate])])
            }
            Node::Apply(function @ (Function::Cosh | Function::Sinh | Function::Cos | Function::Sin), argument) => {
                self.remembered(term, |this| this.as_hidden_spin(function, argument))?
            }
            _ => Split::Keep,
        })
    }

    /// How a term splits at every grain. A wave function is met again in each term of an energy.
    fn remembered(&mut self, term: Term, split: impl FnOnce(&mut Self) -> Result<Split, Stop>) -> Result<Split, Stop> {
        let (layer, key) = (self.layers.len() - 1, (term, self.width(term)));
        if let Some(known) = self.layers[layer].splits.get(&key) {
            return Ok(known.clone());
        }
        let found = split(self)?;
        self.layers[layer].splits.insert(key, found.clone());
        Ok(found)
    }

    /// Only enclosures and scopes are made of a structure, so nothing need be total there.
    fn may_leave_guard(&mut self, term: Term, grain: Grain) -> Result<bool, Stop> {
        Ok(grain == Grain::Structure || self.is_total(term)?)
    }

    /// The product of `items`, each of which is evaluated only where the truths before it hold.
    fn guards_as_factors(&mut self, items: &[Term], grain: Grain) -> Result<Split, Stop> {
        let mut parts = items.to_vec();
        for place in 1..items.len() {
            if !self.may_leave_guard(items[place], grain)? {
                let guard = self.terms.and(&items[..place]);
                parts[place] = self.terms.choose(guard, items[place], Term::ONE);
            }
        }
        Ok(factors(parts))
    }

    fn conjugates(&mut self, terms: &[Term]) -> Vec<Term> {
        terms.iter().map(|&term| self.terms.apply(Function::Conj, term)).collect()
    }

    fn each_power(&mut self, parts: Vec<Term>, mut power: impl FnMut(&mut Self, Term) -> Term) -> Split {
        if parts.len() > 1 { factors(parts.into_iter().map(|part| power(self, part)).collect()) } else { Split::Keep }
    }

    fn split_power(&mut self, base: Term, exponent: Term, is_wide: bool, grain: Grain) -> Result<Split, Stop> {
        // b^(x + y) = b^x b^y where b is not 0.
        if self.width(exponent) > 1 && self.is_never_zero(base)? {
            let parts = self.exponent_parts(exponent)?;
            if parts.len() > 1 {
                return Ok(self.each_power(parts, |this, part| this.terms.pow(base, part)));
            }
        }
        // (a b)^y = a^y b^y for an integer y, and for a and b from 0 up. A factor that is 0 makes the base 0.
        if let Split::Into(product) = self.split(base, grain)?
            && product.bound.is_empty()
            && (self.terms.facts(exponent).integer || product.factors.iter().all(|&f| self.terms.facts(f).nonnegative))
        {
            return Ok(factors(product.factors.iter().map(|&factor| self.terms.pow(factor, exponent)).collect()));
        }
        let small = |n: i64| usize::try_from(n).ok().filter(|n| is_wide && (1..=8).contains(n));
        if let Some((inner, half)) = self.as_norm_power(base, exponent) {
            let pair = [inner, self.terms.apply(Function::Conj, inner)];
            return Ok(small(half).map_or(Split::Keep, |half| factors(pair.repeat(half))));
        }
        let copies = self.terms.as_number(exponent).and_then(|n| n.to_i64()).and_then(small);
        Ok(copies.map_or(Split::Keep, |copies| factors(vec![base; copies])))
    }

    fn is_never_zero(&mut self, term: Term) -> Result<bool, Stop> {
        if self.terms.facts(term).nonzero || self.width(term) > NARROW {
            return Ok(self.terms.facts(term).nonzero);
        }
        let values: &[Scalar] = &self.table(term)?.values;
        values.iter().try_fold(true, |all, value| Ok(all && self.numbers.is_zero(value)? == Some(false)))
    }

    /// `cosh(x)` is half the sum of `exp(h x)` over h = 1, -1, and the others differ by factors of h and i.
    fn as_hidden_spin(&mut self, function: Function, argument: Term) -> Result<Split, Stop> {
        if self.exponent_parts(argument)?.len() < 2 {
            return Ok(Split::Keep);
        }
        let terms = &mut *self.terms;
        let hidden = terms.fresh(2);
        let position = terms.variable(hidden);
        let spin = terms.select(position, [Term::ONE, Term::MINUS_ONE].into());
        let unit = if matches!(function, Function::Cos | Function::Sin) { Term::I } else { Term::ONE };
        let exponent = terms.mul(&[unit, spin, argument]);
        let mut factors = vec![terms.fraction(1, 2), terms.apply(Function::Exp, exponent)];
        if matches!(function, Function::Sinh | Function::Sin) {
            factors.extend([spin, terms.inv(unit)]);
        }
        Ok(Split::Into(Product { bound: vec![hidden], factors }))
    }

    /// Whether a term is a product of narrow factors and exponentials.
    fn is_product(&self, term: Term) -> bool {
        match self.terms.node(term) {
            _ if self.width(term) <= NARROW => true,
            Node::Mul(items) => items.iter().all(|&item| self.is_product(item)),
            node => matches!(node, Node::Apply(Function::Exp, _)),
        }
    }

    /// A sum as a hidden spin that switches on one addend.
    fn selected(&mut self, addends: &[Term]) -> Split {
        let terms = &mut *self.terms;
        let selector = terms.fresh(addends.len());
        let switched = |(place, &addend): (usize, &Term)| {
            let sides = [terms.variable(selector), terms.natural(place)];
            let is_on = terms.equal(sides[0], sides[1]);
            terms.choose(is_on, addend, Term::ONE)
        };
        Split::Into(Product { bound: vec![selector], factors: addends.iter().enumerate().map(switched).collect() })
    }

    /// Wide addends get a network each, unless they are a few plain products. A long sum of narrow ones is one chain of bonds that step from 0 to 1 once,
    /// and pick up the addend where they do.
    fn split_sum(&mut self, items: &[Term]) -> Split {
        let (mut wide, narrow): (Vec<Term>, Vec<Term>) = items.iter().partition(|&&item| self.width(item) > NARROW);
        if !wide.is_empty() {
            wide.extend((!narrow.is_empty()).then(|| self.terms.add(&narrow)));
            let is_plain = wide.len() <= MAX_SELECTED && wide.iter().all(|&addend| self.is_product(addend));
            return if is_plain { self.selected(&wide) } else { Split::Sum(wide) };
        }
        let addends: Vec<Term> = self.by_scope(&narrow).iter().map(|group| self.terms.add(group)).collect();
        if addends.len() <= 2 || addends.iter().any(|&addend| self.width(addend) > NARROW / 4) {
            return Split::Sum(addends);
        }
        let terms = &mut *self.terms;
        let bound: Vec<Var> = addends[1..].iter().map(|_| terms.fresh(2)).collect();
        let bonds: Vec<Term> =
            [Term::ZERO].into_iter().chain(bound.iter().map(|&v| terms.variable(v))).chain([Term::ONE]).collect();
        let link = |(pair, &addend): (&[Term], &Term)| {
            let (rises, stays) = (terms.compare(Relation::Less, pair[0], pair[1]), terms.equal(pair[0], pair[1]));
            terms.choose(rises, addend, stays)
        };
        let factors = bonds.windows(2).zip(&addends).map(link).collect();
        Split::Into(Product { bound, factors })
    }

    /// Terms gathered by their variables, in the order of the youngest of those.
    pub(in crate::evaluate) fn by_scope(&self, items: &[Term]) -> Vec<Vec<Term>> {
        let mut groups = BTreeMap::<Scope, Vec<Term>>::new();
        for &item in items {
            groups.entry(self.scope(item).into_iter().rev().collect()).or_default().push(item);
        }
        groups.into_values().collect()
    }

    /// Terms with different variables whose sum is `exponent`. Each keeps its constant factor outside.
    pub(in crate::evaluate) fn exponent_parts(&mut self, exponent: Term) -> Result<Vec<Term>, Stop> {
        let (constants, rest): (Vec<Term>, Vec<Term>) = match self.terms.node(exponent) {
            Node::Mul(items) => items.iter().partition(|&&item| self.width(item) == 1),
            _ => (Vec::new(), vec![exponent]),
        };
        let mut pending = vec![self.terms.mul(&rest)];
        let mut addends = Vec::new();
        while let Some(term) = pending.pop() {
            match self.multiplied_out(term) {
                Some(more) => pending.extend(more),
                None => addends.push(term),
            }
            if addends.len() % 64 == 0 {
                self.terms.poll(self.numbers.budget)?;
            }
        }
        let groups = self.by_scope(&addends);
        let part = |group: Vec<Term>| {
            let sum = self.terms.add(&group);
            self.terms.mul(&[&constants[..], &[sum]].concat())
        };
        Ok(groups.into_iter().map(part).collect())
    }

    /// One step of multiplying out.
    fn multiplied_out(&mut self, term: Term) -> Option<Vec<Term>> {
        self.open_variables(term).nth(1)?;
        match self.terms.node(term).clone() {
            Node::Add(items) => Some(items.to_vec()),
            Node::Mul(items) => {
                let mut order: Vec<usize> = (0..items.len()).collect();
                order.sort_by_key(|&place| std::cmp::Reverse(self.width(items[place])));
                let (place, addends) =
                    order.into_iter().find_map(|place| Some((place, self.multiplied_out(items[place])?)))?;
                let product = |addend| self.terms.mul(&[&items[..place], &[addend], &items[place + 1..]].concat());
                Some(addends.into_iter().map(product).collect())
            }
            Node::Pow(base, exponent) => {
                let n = self.terms.as_number(exponent)?.to_i64().filter(|n| (2..=4).contains(n))?;
                let lower = self.terms.fraction(n - 1, 1);
                let rest = self.terms.pow(base, lower);
                Some(self.multiplied_out(base)?.into_iter().map(|addend| self.terms.mul(&[addend, rest])).collect())
            }
            Node::If(guard, value, Term::ZERO) => Some(
                self.multiplied_out(value)?
                    .into_iter()
                    .map(|part| self.terms.choose(guard, part, Term::ZERO))
                    .collect(),
            ),
            Node::Apply(function @ (Function::Conj | Function::Re | Function::Im), inner) => {
                Some(self.multiplied_out(inner)?.into_iter().map(|part| self.terms.apply(function, part)).collect())
            }
            Node::Fold(Fold::Sum, bound, body) if self.terms.count(&bound) <= MAX_UNROLLED => {
                Some(self.terms.instances(body, &bound))
            }
            _ => None,
        }
    }
}
