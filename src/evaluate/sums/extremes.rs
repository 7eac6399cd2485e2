//! The greatest value of a sum of narrow terms, such as a classical energy, by contraction.
//!
//! Addition distributes over `max` as multiplication does over addition. So the greatest value is a contraction in
//! which the "product" adds, the "sum" takes the greater, and a case that a guard excludes is the "zero".

use super::lowering::{Grain, Product};
use crate::budget::{Stop, within_limits};
use crate::evaluate::search::counterexample::Assignment;
use crate::evaluate::{Evaluator, Numbers, Scalar, Search};
use crate::network::contract;
use crate::number::{Function, Rational, Semiring};
use crate::term::{Fold, Node, Relation, Term, Var};

/// A relation, a guard, and the excess that must stand in that relation to 0 wherever the guard holds.
type Order = (Relation, Term, Term);

/// Real numbers under `max` and `+`, with `None` below them all.
struct MaxPlus<'n, 'a>(&'n Numbers<'a>);

impl Semiring for MaxPlus<'_, '_> {
    type Element = Option<Scalar>;

    fn zero(&self) -> Option<Scalar> {
        None
    }

    fn one(&self) -> Option<Scalar> {
        Some(Scalar::ZERO)
    }

    fn add(&self, a: &Option<Scalar>, b: &Option<Scalar>) -> Result<Option<Scalar>, Stop> {
        match (a, b) {
            (Some(a), Some(b)) => self.0.max(a, b).map(Some),
            _ => Ok(a.as_ref().or(b.as_ref()).cloned()),
        }
    }

    fn mul(&self, a: &Option<Scalar>, b: &Option<Scalar>) -> Result<Option<Scalar>, Stop> {
        a.as_ref().zip(b.as_ref()).map(|(a, b)| self.0.add(a, b)).transpose()
    }

    fn is_plainly_zero(&self, a: &Option<Scalar>) -> bool {
        a.is_none()
    }
}

impl Evaluator<'_> {
    /// The greatest value of `body`, whose open variables are `variables`, unless no contraction is worth while.
    pub(in crate::evaluate) fn contracted_max(
        &mut self,
        variables: &[Var],
        body: Term,
    ) -> Result<Option<Scalar>, Stop> {
        let (mut guards, mut value, mut otherwise) = (Vec::new(), body, None);
        while let Node::If(guard, inner, other) = *self.terms.node(value)
            && self.width(other) == 1
            && *otherwise.get_or_insert(other) == other
        {
            guards.push(guard);
            value = inner;
        }
        let guard = self.terms.and(&guards);
        let Some(greatest) = self.greatest_where(guard, value, variables)? else { return Ok(None) };
        let Some(otherwise) = otherwise else { return Ok(greatest) };
        let otherwise = self.value(otherwise)?;
        let Some(greatest) = greatest else { return Ok(Some(otherwise)) };
        if self.numbers.compare(Relation::LessOrEqual, &otherwise, &greatest)? == Some(true) {
            return Ok(Some(greatest));
        }
        let excludes_none = self.terms.fold(Fold::All, variables, guard);
        let excludes_none = self.value(excludes_none)?;
        self.numbers.choose(&excludes_none, &greatest, &self.numbers.max(&greatest, &otherwise)?).map(Some)
    }

    /// Decides an order between sums by the greatest excess of its lesser side, unless no contraction is worth while.
    pub(in crate::evaluate) fn search_at_extreme(&mut self, guard: Term, truth: Term) -> Result<Option<Search>, Stop> {
        let Node::Compare(relation @ (Relation::Less | Relation::LessOrEqual), a, b) = *self.terms.node(truth) else {
            return Ok(None);
        };
        let (excess, claim) = (self.terms.sub(a, b), self.terms.implies(guard, truth));
        let variables = self.scope(claim);
        let Some(greatest) = self.greatest_where(guard, excess, &variables)? else { return Ok(None) };
        Ok(Some(match self.stays_below(relation, greatest)? {
            Some(true) => Search::None,
            Some(false) => {
                let mut case = Assignment::new();
                self.extend_failure(&mut case, (relation, guard, excess), &variables)?;
                self.confirmed(claim, case)?
            }
            None => Search::Unknown(Vec::new()),
        }))
    }

    fn stays_below(&self, relation: Relation, greatest: Option<Scalar>) -> Result<Option<bool>, Stop> {
        greatest.map_or(Ok(Some(true)), |greatest| self.numbers.compare(relation, &greatest, &Scalar::ZERO))
    }

    /// Gives each variable in turn the least value at which an order that is known to fail is still seen to.
    fn extend_failure(&mut self, case: &mut Assignment, order: Order, variables: &[Var]) -> Result<(), Stop> {
        let Some((&variable, rest)) = variables.split_first() else { return Ok(()) };
        self.numbers.budget.allow_stack(0)?;
        let (last, explained) = (self.terms.size(variable) - 1, self.explanation.len());
        let mut value = 0;
        while value < last && !self.with(&[variable], &[value], |this| this.still_fails(order, rest))? {
            value += 1;
        }
        self.explanation.truncate(explained);
        case.push((variable, value));
        self.with(&[variable], &[value], |this| this.extend_failure(case, order, rest))
    }

    fn still_fails(&mut self, (relation, guard, excess): Order, variables: &[Var]) -> Result<bool, Stop> {
        if let Some(greatest) = self.greatest_where(guard, excess, variables)? {
            return Ok(self.stays_below(relation, greatest)? == Some(false));
        }
        let truth = self.terms.compare(relation, excess, Term::ZERO);
        Ok(matches!(self.search(guard, truth)?, Search::Found(_)))
    }

    /// The greatest `value` where `guard` holds, which is `None` inside if it never does.
    ///
    /// A guard is a sum of networks. If no entry of their tables is negative, it holds exactly where, for some network
    /// and some values of its inner variables, no factor is 0. `value` is real there, so real parts add up to it.
    fn greatest_where(&mut self, guard: Term, value: Term, over: &[Var]) -> Result<Option<Option<Scalar>>, Stop> {
        if guard != Term::ONE && !self.is_total(value)? {
            return Ok(None);
        }
        let mut addends = self.exponent_parts(value)?;
        addends.iter_mut().for_each(|addend| *addend = self.terms.apply(Function::Re, *addend));
        let with_addends = |guards: Product| Product { factors: [&addends[..], &guards.factors].concat(), ..guards };
        let products: Vec<Product> = self.lower(guard, Grain::Tables)?.into_iter().map(with_addends).collect();
        let Some(networks) = self.networks(&products, over, &[])? else { return Ok(None) };
        let mut greatest = None;
        for network in &networks {
            let mut tables = self.factor_tables(network)?;
            let Some(guards) = super::contraction::convert(&tables.split_off(addends.len()), as_guard) else {
                return Ok(None);
            };
            let addends = tables.into_iter().map(|table| table.into_iter().map(Some).collect());
            let tables: Vec<Vec<Option<Scalar>>> = addends.chain(guards).collect();
            let semiring = MaxPlus(&self.numbers);
            let found = contract(&semiring, &network.graph, &network.plan, tables, self.numbers.budget);
            let Some(found) = within_limits(found)? else { return Ok(None) };
            greatest = semiring.add(&greatest, &found[0])?;
            self.explain(network, "maxima of sums".to_owned());
        }
        self.has_contracted = true;
        Ok(Some(greatest))
    }
}

/// An entry of a guard's table, as one that excludes a case or adds nothing to it.
fn as_guard(entry: &Scalar) -> Option<Option<Scalar>> {
    let weight = entry.as_rational().filter(|&weight| *weight >= Rational::ZERO)?;
    Some((!weight.is_zero()).then_some(Scalar::ZERO))
}
