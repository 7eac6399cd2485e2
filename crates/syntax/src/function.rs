//! The built-in functions of one complex number.

/// A function on its principal branch. The formulas settle the values on the cuts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the plain ones are their names")]
pub enum Function {
    Exp,
    /// `log|z| + i arg(z)`; undefined at 0.
    Log,
    /// `exp(log(z)/2)`, and 0 at 0.
    Sqrt,
    Sin,
    Cos,
    /// Undefined where `cos` is 0.
    Tan,
    Sinh,
    Cosh,
    /// Undefined where `cosh` is 0.
    Tanh,
    /// `-i log(iz + sqrt(1 - z^2))`.
    Asin,
    /// `pi/2 - asin(z)`.
    Acos,
    /// `i/2 (log(1 - iz) - log(1 + iz))`; undefined at `i` and `-i`.
    Atan,
    /// `log(z + sqrt(z^2 + 1))`.
    Asinh,
    /// `log(z + sqrt(z + 1) sqrt(z - 1))`.
    Acosh,
    /// `(log(1 + z) - log(1 - z))/2`; undefined at 1 and -1.
    Atanh,
    Abs,
    /// In `(-pi, pi]`; undefined at 0.
    Arg,
    Re,
    Im,
    Conj,
    /// Of the real part.
    Floor,
}

impl Function {
    /// The name in the claim language.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
