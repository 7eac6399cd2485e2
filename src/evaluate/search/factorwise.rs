//! An equation between two products, shown one factor at a time.
//!
//! If the factors of both sides can be gathered so that each group on the left is a constant times its partner on the
//! right, then the sides are equal exactly when those constants make up for the rest. That is how a gadget is proved
//! on paper, and its cost does not depend on the lattice.

use crate::budget::Stop;
use crate::evaluate::sums::lowering::{Grain, NARROW};
use crate::evaluate::tables::table::Scope;
use crate::evaluate::{Evaluator, Scalar};
use crate::linalg::Field;
use crate::number::Semiring;
use crate::term::{Fold, Term, Var};
use rustc_hash::FxHashMap;

impl Evaluator<'_> {
    /// Whether the sides, which are defined at every assignment, are shown equal at each. `false` says nothing.
    pub(in crate::evaluate) fn are_equal_factorwise(&mut self, sides: [Term; 2]) -> Result<bool, Stop> {
        let mut factors = Vec::new();
        for (side, term) in sides.into_iter().enumerate() {
            let Some(own) = self.narrow_factors(term)? else { return Ok(false) };
            factors.extend(own.into_iter().map(|factor| (self.scope(factor), side, factor)));
        }
        // Each factor joins the first group that has all its variables, the widest going first.
        factors.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then_with(|| a.0.cmp(&b.0)));
        let mut groups: Vec<(Scope, [Vec<Term>; 2])> = vec![Default::default()];
        let mut holding = FxHashMap::<Var, Vec<usize>>::default();
        for (scope, side, factor) in factors {
            let candidates = scope.first().map_or(&[0][..], |first| holding.get(first).map_or(&[], Vec::as_slice));
            let place = candidates.iter().copied().find(|&place| scope.iter().all(|v| groups[place].0.contains(v)));
            let place = place.unwrap_or_else(|| {
                scope.iter().for_each(|&variable| holding.entry(variable).or_default().push(groups.len()));
                groups.push((scope, Default::default()));
                groups.len() - 1
            });
            groups[place].1[side].push(factor);
        }
        let mut constants = [Vec::new(), Vec::new()];
        for (scope, group) in groups.iter().rev() {
            let [left, right] = [0, 1].map(|side| self.terms.mul(&group[side]));
            let (left, right) = (self.tabulate(left, scope)?, self.tabulate(right, scope)?);
            if scope.is_empty() {
                constants.iter_mut().zip([left, right]).for_each(|(constants, value)| constants.extend(value));
            } else if let Some(ratio) = self.ratio(&left, &right)? {
                constants[0].push(ratio);
            } else if let Some(ratio) = self.ratio(&right, &left)? {
                constants[1].push(ratio);
            } else {
                return Ok(false);
            }
        }
        let [left, right] = constants.map(|constants| self.numbers.balanced(constants, Semiring::mul));
        let difference = self.numbers.sub(&left?.unwrap_or(Scalar::ONE), &right?.unwrap_or(Scalar::ONE))?;
        Ok(self.numbers.is_zero(&difference)? == Some(true))
    }

    /// Narrow factors whose product is `term`, with each hidden variable summed inside one of them.
    fn narrow_factors(&mut self, term: Term) -> Result<Option<Vec<Term>>, Stop> {
        let Ok([network]) = <[_; 1]>::try_from(self.lower(term, Grain::Tables)?) else { return Ok(None) };
        let Some(blocks) = self.blocks(&network.bound, &network.factors) else { return Ok(None) };
        let mut factors = Vec::new();
        for (hidden, inside) in blocks {
            if hidden.is_empty() {
                factors.extend(inside);
            } else {
                // A sum that was kept whole may bind the variable of one that was taken apart.
                let inside: Vec<Term> = inside.iter().map(|&factor| self.terms.with_fresh_binders(factor)).collect();
                let product = self.terms.mul(&inside);
                factors.push(self.terms.fold(Fold::Sum, &hidden, product));
            }
        }
        Ok(factors.iter().all(|&factor| self.width(factor) <= NARROW).then_some(factors))
    }

    /// An exact number c, defined wherever the tables are, such that the first is c times the second.
    fn ratio(&self, first: &[Scalar], second: &[Scalar]) -> Result<Option<Scalar>, Stop> {
        let numbers = &self.numbers;
        let mut ratio = Scalar::ONE;
        if let Some((a, b)) = first.iter().zip(second).find(|(_, b)| !numbers.is_plainly_zero(b))
            && numbers.is_zero(&numbers.sub(a, b)?)? != Some(true)
        {
            ratio = self.simplest(numbers.mul(a, &numbers.inv(b)?)?)?;
            if ratio.as_cyclotomic().is_none() && numbers.is_zero(b)? != Some(false) {
                return Ok(None);
            }
        }
        for (a, b) in first.iter().zip(second) {
            if numbers.is_zero(&numbers.sub(a, &numbers.mul(&ratio, b)?)?)? != Some(true) {
                return Ok(None);
            }
        }
        Ok(Some(ratio))
    }
}
