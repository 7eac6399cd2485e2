//! The table of the functions: how each is defined, where it has a pole, and its derivative.

use super::{Op, Term};
use certensor_syntax::Function::{self, *};

/// The function in terms of `exp`, `log`, `conj`, `floor` and arithmetic, as the manual defines it. Those four have none.
pub fn definition(function: Function, z: Term) -> Option<Term> {
    let (i, one) = (Term::i(), Term::ONE);
    Some(match function {
        Exp | Log | Conj | Floor => return None,
        Sqrt => z.pow(one / 2),
        Re => (z + z.apply(Conj)) / 2,
        Im => (z.apply(Conj) - z) * i / 2,
        Abs => (z * z.apply(Conj)).apply(Sqrt),
        Arg => z.apply(Log).apply(Im),
        Sinh => (z.apply(Exp) - (-z).apply(Exp)) / 2,
        Cosh => (z.apply(Exp) + (-z).apply(Exp)) / 2,
        Tanh => z.apply(Sinh) / z.apply(Cosh),
        Sin => -i * (i * z).apply(Sinh),
        Cos => (i * z).apply(Cosh),
        Tan => z.apply(Sin) / z.apply(Cos),
        Asin => -i * (i * z + (one - z.pow(2)).apply(Sqrt)).apply(Log),
        Acos => Term::pi() / 2 - z.apply(Asin),
        Atan => i / 2 * ((one - i * z).apply(Log) - (one + i * z).apply(Log)),
        Asinh => (z + (z.pow(2) + 1).apply(Sqrt)).apply(Log),
        Acosh => (z + (z + 1).apply(Sqrt) * (z - 1).apply(Sqrt)).apply(Log),
        Atanh => ((one + z).apply(Log) - (one - z).apply(Log)) / 2,
    })
}

/// Whether a claim may apply the function to `z`.
pub(crate) fn is_regular(function: Function, z: Term) -> Term {
    let is_nonzero = |denominator: Term| Term::new(Op::Pole, vec![!denominator.equals(0)]);
    match function {
        Log | Arg => is_nonzero(z),
        Tan => is_nonzero(z.apply(Cos)),
        Tanh => is_nonzero(z.apply(Cosh)),
        Atan => Term::all([is_nonzero(Term::ONE - Term::i() * z), is_nonzero(Term::ONE + Term::i() * z)]),
        Atanh => Term::all([is_nonzero(Term::ONE + z), is_nonzero(Term::ONE - z)]),
        Floor => z.is_real(),
        Exp | Sqrt | Sin | Cos | Sinh | Cosh | Asin | Acos | Asinh | Acosh | Abs | Re | Im | Conj => Term::ONE,
    }
}

/// Whether a claim may raise `base` to `exponent`.
pub(crate) fn has_power(base: Term, exponent: Term) -> Term {
    let is_harmless = Term::any([exponent.equals(0), Term::ZERO.less(exponent)]);
    let factors = if base.node().op == Op::Mul { base.node().operands.clone() } else { vec![base] };
    Term::all(factors.into_iter().map(|x| Term::new(Op::Pole, vec![Term::any([!x.equals(0), is_harmless])])))
}

/// The derivative of a function that is holomorphic off its cuts and poles, wherever its definition is smooth.
pub(super) fn slope(function: Function, z: Term) -> Option<Term> {
    let one = Term::ONE;
    Some(match function {
        Exp => z.apply(Exp),
        Log => one / z,
        Sqrt => one / (z.apply(Sqrt) * 2),
        Sinh => z.apply(Cosh),
        Cosh => z.apply(Sinh),
        Tanh => one - z.apply(Tanh).pow(2),
        Sin => z.apply(Cos),
        Cos => -z.apply(Sin),
        Tan => one + z.apply(Tan).pow(2),
        Asin => one / (one - z.pow(2)).apply(Sqrt),
        Acos => -one / (one - z.pow(2)).apply(Sqrt),
        Atan => one / (one + z.pow(2)),
        Asinh => one / (one + z.pow(2)).apply(Sqrt),
        Acosh => one / ((z + 1).apply(Sqrt) * (z - 1).apply(Sqrt)),
        Atanh => one / (one - z.pow(2)),
        Abs | Arg | Re | Im | Conj | Floor => return None,
    })
}
