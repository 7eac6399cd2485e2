//! Hidden spins that multiply a piece by an exact function of some two-valued spins.
//!
//! Below, `x` is the bit of a spin, `1 - 2x` its sign, and `chi` the product of the signs.

use crate::budget::Budget;
use crate::convert::Refusal;
use crate::convert::piece::{Draft, counting};
use crate::model::Entry;
use crate::number::{Function, Rational};

/// The precision at which a weight must be well enclosed to be written.
pub(super) const PRECISION: u32 = 164;

/// Whether an enclosure gives it to many digits. It is then defined, not 0, and on no branch cut.
pub(super) fn is_clear(entry: &Entry, budget: &Budget) -> Result<bool, Refusal> {
    let ball = entry.ball(PRECISION, budget)?;
    Ok(ball.excludes_zero() && ball.accuracy_bits() > 64)
}

/// The two weights of Lemma C.1: `exp(v*chi)` is the mean of `exp(h*(v1*sign1 + v2*sign2))` over h = 1 and -1.
pub(in crate::convert) fn pair_weights(v: &Entry) -> [Entry; 2] {
    let [same, opposite] = [v.clone(), v.negated()].map(|v| v.apply(Function::Exp).apply(Function::Acosh));
    [same.plus(&opposite), same.minus(&opposite)].map(|twice| twice.times(&Rational::new(1, 2)))
}

impl Draft {
    /// Multiplies by `exp(v*chi)` for two spins, by Lemma C.1 unless its weights lie on a cut.
    pub(super) fn add_pair(&mut self, spins: [usize; 2], v: &Entry, budget: &Budget) -> Result<(), Refusal> {
        let weights = pair_weights(v);
        if !(is_clear(&weights[0], budget)? && is_clear(&weights[1], budget)?) {
            return self.add_parity(&spins, v, budget);
        }
        let terms = spins.map(|spin| self.sign(spin)).into_iter().zip(weights);
        self.add_unit(vec![1.into(), (-1).into()], Entry::ZERO, terms);
        self.factors.push(Rational::new(1, 2).into());
        Ok(())
    }

    /// Multiplies by `exp(v*chi) = cosh(v) * (1 + tanh(v)*chi)`, where the bracket is a sum over one hidden bit.
    ///
    /// If `sinh(2v)` may be 0, the bias has no logarithm; then `v - 1` and 1 get a spin each.
    pub(super) fn add_parity(&mut self, spins: &[usize], v: &Entry, budget: &Budget) -> Result<(), Refusal> {
        let terms = if is_regular(v, budget)? { vec![v.clone()] } else { vec![v.minus(&Entry::ONE), Entry::ONE] };
        for v in terms {
            // The logarithm is kept away from its cut.
            let is_negative = v.apply(Function::Tanh).ball(PRECISION, budget)?.re().is_negative();
            let v = if is_negative { v.negated() } else { v };
            let turn = Entry::half_turns(&i64::from(is_negative).into());
            let flips: Vec<_> = spins.iter().map(|&spin| (self.bit(spin), Entry::half_turns(&Rational::ONE))).collect();
            self.add_unit(counting(2), v.apply(Function::Tanh).apply(Function::Log).plus(&turn), flips);
            self.factors.push(v.apply(Function::Cosh));
        }
        Ok(())
    }

    /// Multiplies by `1 - 2^-k`, where k counts the spins whose bits differ from those given.
    pub(super) fn add_zero(&mut self, bits: &[(usize, bool)]) {
        let halving = Entry::from(Rational::from(2)).apply(Function::Log).negated();
        let ones = bits.iter().filter(|bit| bit.1).count() as i64;
        let weight = |is_set| if is_set { halving.negated() } else { halving.clone() };
        let terms: Vec<_> = bits.iter().map(|&(spin, is_set)| (self.bit(spin), weight(is_set))).collect();
        self.add_unit(counting(2), Entry::half_turns(&Rational::ONE).plus(&halving.times(&ones.into())), terms);
    }
}

/// Whether `tanh(v)` is seen to be defined and not 0.
pub(super) fn is_regular(v: &Entry, budget: &Budget) -> Result<bool, Refusal> {
    is_clear(&v.apply(Function::Tanh), budget)
}
