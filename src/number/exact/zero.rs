//! Deciding whether a number is 0.

use super::{Algebra, Exact, Parameter};
use crate::budget::Stop;
use crate::number::Cyclotomic;

impl Algebra {
    /// `Some(true)` if `a` is 0 at every point where it is defined, and `Some(false)` if it is 0 at none of them.
    pub fn is_zero(&self, a: &Exact) -> Result<Option<bool>, Stop> {
        if self.clear_denominators(a)?.0.is_plainly_zero() {
            return Ok(Some(true));
        }
        Ok(self.signs(a)?.is_nonzero().then_some(false))
    }

    /// The same number in its best form for printing.
    pub fn simplify(&self, a: &Exact) -> Result<Exact, Stop> {
        Ok(if self.is_zero(a)? == Some(true) { Exact::zero() } else { a.clone() })
    }

    /// The value, if it is found to be a cyclotomic number.
    pub fn to_cyclotomic(&self, a: &Exact) -> Result<Option<Cyclotomic>, Stop> {
        Ok(self.simplify(a)?.as_cyclotomic())
    }

    /// Whether it is proved that the zeros of `a` have no interior in the parameters' regions.
    pub fn vanishes_rarely(&self, a: &Exact) -> Result<bool, Stop> {
        let is_entire = |generator: &super::Generator| {
            !generator.has_parameters || matches!(generator.kind, super::Kind::Parameter(_) | super::Kind::Exp(_))
        };
        let is_plain = |a: &Exact| a.powers().all(|power| power.1.is_integer() || power.0.as_exp().is_some());
        let generators = a.all_generators();
        let is_analytic = is_plain(a) && generators.iter().all(|g| is_entire(g) && g.kind.operands().all(is_plain));
        Ok(self.signs(a)?.is_nonzero() || is_analytic && a.sample(0, 128).excludes_zero())
    }

    /// Guesses at values of the parameter for which `a` is 0.
    pub fn roots(&self, a: &Exact, parameter: &Parameter) -> Result<Vec<Exact>, Stop> {
        Ok(if a.parameters().contains(parameter) { vec![Exact::zero()] } else { Vec::new() })
    }
}
