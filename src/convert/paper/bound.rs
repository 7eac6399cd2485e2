//! How far a state moves when its tensors do: the replacement of Lemma D.10.
//!
//! Regard the tensor of site j as a map from its right bond to its left bond and its spin, of operator norm at most
//! `t[j]`, and let the error in it have Frobenius norm at most `e[j]`. The product of these maps has the norm
//! `prod(t)` at most, and expanding in the errors shows that it moves by at most `prod(t + e) - prod(t)`. The state is
//! the sum of D diagonal entries of that product, where D is the size of the outer bond. So, in the 2-norm,
//!
//! `|error| <= |factor| D (prod(t + e) - prod(t))`.
//!
//! That bounds the error of each amplitude too. The normalised states differ by at most `2 |error| / |state|`.

use crate::budget::{Budget, Stop};
use crate::convert::sites::Sites;
use crate::decide::{Demand, Precision};
use crate::entry::{Entry, Script, number};
use crate::model::{Model, Tensor};
use crate::number::{Ball, Function, Rational};
use crate::syntax::{Builtin, Clauses, Expr, Reduction};

/// Enough for the two digits that are printed, after a product over a million sites.
const DIGITS: u32 = 10;

pub(super) struct Sensitivity {
    /// For each kind of site, a bound on its norm, and how often it occurs.
    norms: Vec<(Rational, usize)>,
    /// At least `|factor| D`.
    scale: Rational,
    /// At most the norm of the state, if that is seen not to be 0.
    state: Option<Rational>,
}

/// The ends of the engine's enclosure of a real number.
pub(super) fn bounds(script: Script, value: &Expr, budget: &Budget) -> Result<(Rational, Rational), Stop> {
    let demand = Demand { exact: false, precision: Precision::EnclosedOrTiny(DIGITS) };
    let ball = number(&script.builder.finish(), value, demand, budget)?.ball;
    ball.re().bounds().ok_or_else(|| Stop::Limit("a bound on the error is out of range".into()))
}

/// A binary logarithm, rounded up.
pub(super) fn exponent(size: &Rational) -> i64 {
    Ball::from_rational(size, 64).log2_upper()
}

impl Sensitivity {
    pub fn new(sites: &Sites, budget: &Budget) -> Result<Self, Stop> {
        let mut norms =
            sites.kinds.iter().map(|site| Ok((norm(&site.tensor, budget)?, 0))).collect::<Result<Vec<_>, Stop>>()?;
        sites.order.iter().for_each(|&kind| norms[kind].1 += 1);
        let (model, script) = (Model::Mps(sites.mps.clone()), Script::new([&sites.mps.factor]));
        let outer = Expr::from(1 << sites.kinds[sites.order[0]].bits[1]);
        let scale = script.tree(&sites.mps.factor).apply(Function::Abs) * outer;
        let scale = bounds(script, &scale, budget)?.1;
        let mut script = Script::new(model.entries());
        let state = model.squared_norm(model.define(&mut script, None), None).apply(Function::Sqrt);
        Ok(Sensitivity {
            norms,
            scale,
            state: Some(bounds(script, &state, budget)?.0).filter(|least| least.sign().is_gt()),
        })
    }

    /// For each kind of site, the binary logarithm of an error that keeps every bound below `epsilon`.
    ///
    /// If each `e/t` is at most `y/2N` with `y <= 1`, then `prod(1 + e/t) - 1 <= exp(y/2) - 1 < y`.
    pub fn allowances(&self, epsilon: &Rational, budget: &Budget) -> Result<Vec<i64>, Stop> {
        let most = exponent(epsilon) - 2;
        let relative = self.state.as_ref().map_or(0, |norm| (-exponent(&(&Rational::ONE / norm)) - 1).min(0));
        let reach = bounds(Script::new([]), &self.reach(std::iter::repeat(&Rational::ZERO)), budget)?.1;
        let sites: usize = self.norms.iter().map(|norm| norm.1).sum();
        let ratio = (most + relative).saturating_sub(exponent(&reach)).min(0) - i64::from(sites.ilog2()) - 2;
        Ok(self.norms.iter().map(|(norm, _)| most.min(ratio + exponent(norm) - 1)).collect())
    }

    /// `|factor| D prod(t + e)`.
    fn reach<'a>(&self, errors: impl IntoIterator<Item = &'a Rational>) -> Expr {
        let power = |((norm, count), error): (&(Rational, usize), _)| Expr::from(&(norm + error)).pow(*count);
        Expr::from(&self.scale) * Expr::product(self.norms.iter().zip(errors).map(power))
    }

    /// Bounds on the error of the state and of the normalised state, given that of each kind of site.
    pub fn errors(&self, errors: &[Rational], budget: &Budget) -> Result<(Rational, Option<Rational>), Stop> {
        let difference = self.reach(errors) - self.reach(std::iter::repeat(&Rational::ZERO));
        let error = bounds(Script::new([]), &difference, budget)?.1;
        let normalised = self.state.as_ref().map(|norm| &(&error + &error) / norm);
        Ok((error, normalised))
    }
}

/// The square root of the largest sum of moduli in a row of `dagger(T) @ T`, which no eigenvalue of that exceeds.
/// For a tensor that is 0 it is 1, which serves as well.
fn norm(Tensor { shape: [physical, left, right], entries }: &Tensor, budget: &Budget) -> Result<Rational, Stop> {
    if entries.iter().all(|entry| *entry == Entry::ZERO) {
        return Ok(Rational::ONE);
    }
    let (mut script, mut rows) = (Script::new(entries), Clauses::default());
    let t = script.array("T", &[physical * left, *right], entries);
    let j = rows.each("j", Expr::call(Builtin::Range, [(*right).into()]));
    let mut columns = rows.nested();
    let k = columns.each("k", Expr::call(Builtin::Range, [(*right).into()]));
    let entry = Expr::call(Builtin::Dagger, [t.clone()]).dot(t).at([j, k]).apply(Function::Abs);
    Ok(bounds(script, &rows.reduce(Reduction::Max, columns.sum(entry)).apply(Function::Sqrt), budget)?.1)
}
