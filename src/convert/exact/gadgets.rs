//! Hidden spins that multiply a piece by an exact function of some two-valued spins.
//!
//! Below, `x` is the bit of a spin, `1 - 2x` its sign, and `chi` the product of the signs.

use crate::budget::{Budget, Stop};
use crate::convert::Refusal;
use crate::convert::lemmas::Lemmas;
use crate::convert::piece::{Draft, Piece, counting};
use crate::entry::{self, Entry};
use crate::number::{Function, Rational};
use crate::syntax::Expr;

/// The precision at which a weight must be well enclosed to be written.
pub(super) const PRECISION: u32 = 164;

/// Whether an enclosure gives it to many digits. It is then defined, not 0, and on no branch cut.
pub(super) fn is_clear(entry: &Entry, budget: &Budget) -> Result<bool, Stop> {
    let ball = entry.ball(PRECISION, budget)?;
    Ok(ball.excludes_zero() && ball.accuracy_bits() > 64)
}

/// Whether `tanh(v)` is seen to be defined and not 0.
pub(super) fn is_regular(v: &Entry, budget: &Budget) -> Result<bool, Stop> {
    is_clear(&v.apply(Function::Tanh), budget)
}

/// The two weights of Lemma C.1: `exp(v*chi)` is the mean of `exp(h*(v1*sign1 + v2*sign2))` over h = 1 and -1.
pub(in crate::convert) fn pair_weights(v: &Entry) -> [Entry; 2] {
    let [same, opposite] = [v.clone(), v.negated()].map(|v| v.apply(Function::Exp).apply(Function::Acosh));
    [same.plus(&opposite), same.minus(&opposite)].map(|twice| twice.times(&Rational::new(1, 2)))
}

/// A way to `exp(v*chi)`.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::convert) enum Gadget {
    /// With no hidden spin: for at most one spin, or if `exp(4v)` is 1.
    Bias,
    /// For two spins: Lemma C.1, unless its weights lie on a cut.
    Pair,
    /// For any spins.
    Parity,
}

impl Draft {
    /// Multiplies by a piece that the engine proves to be `exp(v*chi)`.
    pub(super) fn add_term(
        &mut self,
        gadget: Gadget,
        spins: &[usize],
        v: &Entry,
        lemmas: &Lemmas,
    ) -> Result<(), Refusal> {
        let mut own = Draft::new(spins.iter().map(|&spin| self.values[spin].clone()).collect());
        let v = if gadget == Gadget::Bias { v.clone() } else { v.shared() };
        match gadget {
            Gadget::Bias => own.add_biases(&v),
            Gadget::Pair => own.add_pair(&v, lemmas.budget)?,
            Gadget::Parity => own.add_parity(&v, lemmas.budget)?,
        }
        let piece = own.finish();
        prove_term(&piece, &v, lemmas)?;
        self.include(&piece, spins);
        Ok(())
    }

    fn add_biases(&mut self, v: &Entry) {
        if self.values.len() == 1 {
            return self.add_bias(self.sign(0), v);
        }
        (0..self.values.len()).for_each(|spin| self.add_bias(self.bit(spin), &v.times(&(-2).into())));
        self.exponents.push(v.clone());
    }

    fn add_pair(&mut self, v: &Entry, budget: &Budget) -> Result<(), Stop> {
        let weights = pair_weights(v);
        if !(is_clear(&weights[0], budget)? && is_clear(&weights[1], budget)?) {
            return self.add_parity(v, budget);
        }
        let terms = [self.sign(0), self.sign(1)].into_iter().zip(weights);
        self.add_unit(vec![1.into(), (-1).into()], Entry::ZERO, terms);
        self.factors.push(Rational::new(1, 2).into());
        Ok(())
    }

    /// `exp(v*chi) = cosh(v) * (1 + tanh(v)*chi)`, where the bracket is a sum over one hidden bit.
    ///
    /// If `sinh(2v)` may be 0, the bias has no logarithm; then `v - 1` and 1 get a spin each.
    fn add_parity(&mut self, v: &Entry, budget: &Budget) -> Result<(), Stop> {
        let terms = if is_regular(v, budget)? { vec![v.clone()] } else { vec![v.minus(&Entry::ONE), Entry::ONE] };
        let flips: Vec<_> =
            (0..self.values.len()).map(|spin| (self.bit(spin), Entry::half_turns(&Rational::ONE))).collect();
        for v in terms {
            // The logarithm is kept away from its cut.
            let is_negative = v.apply(Function::Tanh).ball(PRECISION, budget)?.re().is_negative();
            let v = if is_negative { v.negated() } else { v };
            let turn = Entry::half_turns(&i64::from(is_negative).into());
            self.add_unit(counting(2), v.apply(Function::Tanh).apply(Function::Log).plus(&turn), flips.clone());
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

/// 1 at the first of a spin's two values, and -1 at the second.
pub(super) fn sign(spin: &Expr, first: &Rational) -> Expr {
    Expr::from(1).when(spin.clone().equals(first.into()), -Expr::from(1))
}

/// Proves that a piece is `exp(v*chi)`.
pub(in crate::convert) fn prove_term(piece: &Piece, v: &Entry, lemmas: &Lemmas) -> Result<(), Refusal> {
    lemmas.prove("the hidden spins of a term do not give it", &[v], |clauses, spell| {
        let spins = entry::spins(clauses, "s", &piece.values);
        let chi = Expr::product(spins.iter().zip(&piece.values).map(|(spin, values)| sign(spin, &values[0])));
        piece.tree(clauses, &spins, spell).equals((spell(v) * chi).apply(Function::Exp))
    })
}
