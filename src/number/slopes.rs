//! The derivatives of the logarithm and the inverse functions, for terms and symbolic numbers alike.

use super::Function;

/// `constant + coefficient * u^degree`, or its principal square root.
pub struct Divisor {
    pub constant: i64,
    pub coefficient: i64,
    pub degree: usize,
    pub is_root: bool,
}

const fn divisor(constant: i64, coefficient: i64, degree: usize, is_root: bool) -> Divisor {
    Divisor { constant, coefficient, degree, is_root }
}

/// The derivative of `function(u)` as a sign over a product of divisors. It holds where each
/// of their polynomials is off the cut of the logarithm.
pub fn algebraic_slope(function: Function) -> Option<(i64, &'static [Divisor])> {
    Some(match function {
        Function::Log => (1, const { &[divisor(0, 1, 1, false)] }),
        Function::Atan => (1, const { &[divisor(1, 1, 2, false)] }),
        Function::Atanh => (1, const { &[divisor(1, -1, 2, false)] }),
        Function::Asin => (1, const { &[divisor(1, -1, 2, true)] }),
        Function::Acos => (-1, const { &[divisor(1, -1, 2, true)] }),
        Function::Asinh => (1, const { &[divisor(1, 1, 2, true)] }),
        Function::Acosh => (1, const { &[divisor(1, 1, 1, true), divisor(-1, 1, 1, true)] }),
        _ => return None,
    })
}
