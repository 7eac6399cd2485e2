//! Factorials whose operands differ by small integers, in terms of one of them.
//!
//! The factorial of any number but a natural one is 0, and so is its inverse. Then `1/m!` is `(m + 1)/(m + 1)!` for every
//! `m`, and `binomial(n, k)` is `n!/(k!*(n - k)!)` for all `n` and `k`. But `(m + 1)!` is `(m + 1)*m!` only if `m != -1`.

use super::Context;
use crate::number::{Atom, Form, Kind, Signs};
use crate::term::Op;

/// The greatest difference.
const MAX_SHIFT: i32 = 32;

/// The atom of a factorial and its operand, if the atom is that factorial or its inverse.
fn factorial(atom: Atom) -> Option<(Atom, Form)> {
    match &atom.data().kind {
        Kind::Call(Op::Factorial, operands) => Some((atom, operands[0].clone())),
        Kind::Inverse(x) => x.atoms().first().and_then(|&inner| factorial(inner)).filter(|found| *x == found.0.into()),
        _ => None,
    }
}

impl Context {
    /// The same number with each inverse factorial raised to the highest, or else each factorial lowered to the least.
    pub(super) fn aligned(self, form: Form, is_raised: bool) -> Form {
        let found = Vec::from_iter(form.atoms().into_iter().filter_map(|atom| Some((atom, factorial(atom)?))));
        let pairs = found.iter().flat_map(|a| found.iter().map(move |b| (a, b)));
        let step =
            pairs.filter(|(a, b)| (a.0 != a.1.0) == is_raised && (is_raised || b.0 == b.1.0)).find_map(|(a, b)| {
                let (low, high) = if is_raised { (&a.1.1, &b.1.1) } else { (&b.1.1, &a.1.1) };
                let shift = (high.clone() - low.clone()).as_rational().filter(|shift| shift.is_integer())?;
                let shift = shift.numer().to_i32().filter(|shift| (1..=MAX_SHIFT).contains(shift))?;
                (is_raised || self.signs(low).within(Signs::NONNEGATIVE)).then_some(())?;
                let other = if is_raised { Atom::new(Kind::Inverse(b.1.0.into())) } else { b.0 };
                Some((a.0, Form::product((1..=shift).map(|k| low.clone() + k.into()).chain([other.into()]))))
            });
        let Some((atom, value)) = step else { return form };
        let each = form.terms().iter().map(|(monomial, c)| {
            monomial.filtered(|x| x != atom).form().scaled(c) * value.pow(monomial.exponent(atom).to_integer() as u64)
        });
        self.aligned(Form::sum(each), is_raised)
    }
}
