//! How close to 0 an algebraic number can be without being 0 (Liouville's inequality).
//!
//! Let `L*x` be an algebraic integer of degree at most `D`, whose conjugates have modulus at most `L*M`, with `L*M >= 1`.
//! If it is not 0 the product of its conjugates is at least 1 in modulus. So `abs(x) >= 1/(L*(L*M)^(D - 1))`.

use super::{Atom, Form, Kind};
use num_integer::Integer;
use rustc_hash::FxHashMap;

/// Upper bounds on `log2(L)` and on `log2(M)`, neither below 0.
type Heights = (u64, u64);

/// A number `b` such that the form is 0 if its modulus is below `2^-b`, for a form in roots of algebraic numbers alone.
pub(crate) fn separation_bits(form: &Form) -> Option<u64> {
    let mut degrees = FxHashMap::default();
    let (denominator, modulus) = heights(form, &mut degrees)?;
    degrees.into_values().try_fold(denominator.checked_add(modulus)?, u64::checked_mul)
}

/// `degrees` gathers, for each atom, the order of the root that is adjoined. Their product bounds `D`.
///
/// If `L*u` is an algebraic integer, so is `L*u^q` for `0 < q <= 1`, and its conjugates have modulus at most `L*M`. For
/// a sum, the product of all the denominators serves.
fn heights(form: &Form, degrees: &mut FxHashMap<Atom, u64>) -> Option<Heights> {
    let (common, mut denominator, mut modulus) = (form.denominator(), 0u64, 0u64);
    for (monomial, coefficient) in form.terms() {
        crate::work::spend(1);
        let mut own = u64::from(coefficient.numer().significant_bits());
        for &(atom, exponent) in monomial.powers() {
            let degree = degrees.entry(atom).or_insert(1);
            *degree = Some(degree.lcm(&exponent.denom().unsigned_abs())).filter(|&degree| degree < 1 << 31)?;
            match &atom.data().kind {
                Kind::Turn => {}
                Kind::Root(radicand, _) => {
                    let inner = heights(radicand, degrees)?;
                    (denominator, own) = (denominator.checked_add(inner.0)?, own.checked_add(inner.1)?);
                }
                _ => return None,
            }
        }
        modulus = modulus.max(own);
    }
    let count = u64::from(form.terms().len().next_power_of_two().ilog2());
    Some((denominator.checked_add(common.significant_bits().into())?, modulus.checked_add(count)?))
}
