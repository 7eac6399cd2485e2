//! Hidden spins that impose a constraint: `sum(exp(2*pi*i*h*k/m) for h in range(m))` is m if m divides k, else 0.

use super::piece::{Affine, Draft, counting};
use crate::budget::Stop;
use crate::model::{Entry, Values};
use crate::number::Rational;
use num_bigint::BigInt;
use num_integer::Integer;
use rustc_hash::FxHashSet;

/// The most values of such a spin.
const MAX_MODULUS: usize = 1 << 12;

impl Draft {
    /// Multiplies by 1 where `modulus` divides `sum(multiple * spin) - offset`, an integer, and by 0 elsewhere.
    pub fn constrain(&mut self, terms: &[(usize, Rational)], offset: &Rational, modulus: usize) {
        let turn = |count: &Rational| Entry::half_turns(&(count * &Rational::new(2, modulus as i64)));
        self.add_unit(
            counting(modulus),
            turn(&-offset),
            terms.iter().map(|(spin, count)| (Affine::whole(*spin), turn(count))),
        );
        self.factors.push(Rational::new(1, modulus as i64).into());
    }
}

/// The largest step of which the differences between the values of each spin are multiples; 1 if there are none.
pub(super) fn common_step<'a>(spins: impl IntoIterator<Item = &'a Values>) -> Rational {
    let differences = spins.into_iter().flat_map(|values| values.iter().map(|value| value - &values[0]));
    let gcd = |a: Rational, b: Rational| Rational::from_big(a.numer().gcd(&b.numer()), a.denom().lcm(&b.denom()));
    Some(differences.fold(Rational::ZERO, gcd)).filter(|step| !step.is_zero()).unwrap_or(Rational::ONE)
}

/// A count of values for a constraint, unless it is too large.
pub(super) fn modulus(count: Option<usize>) -> Result<usize, Stop> {
    let limit = || Stop::Limit(format!("a constraint on the spins needs a hidden spin of over {MAX_MODULUS} values"));
    count.filter(|&count| count <= MAX_MODULUS).ok_or_else(limit)
}

/// The bits that stand for a spin of more than two values, as in Eq. A.1.
pub(super) struct Tie {
    pub lowest: Rational,
    pub step: Rational,
    /// For each value, the steps from the lowest, modulo `modulus`.
    pub codes: Vec<usize>,
    pub modulus: usize,
}

impl Tie {
    /// With as few codes as tell the values apart. The bits may also spell a code plus `modulus`.
    pub fn compact(values: &Values) -> Result<Self, Stop> {
        let mut ties = (values.len()..=MAX_MODULUS).map(|modulus| Tie::new(values, modulus));
        let tie = ties.find(|tie| tie.codes.iter().collect::<FxHashSet<_>>().len() == values.len());
        modulus(tie.as_ref().map(|tie| tie.modulus))?;
        Ok(tie.expect("it has a modulus"))
    }

    /// With the spin equal to `lowest` plus `step` times what the bits spell.
    pub fn linear(values: &Values) -> Result<Self, Stop> {
        let Tie { lowest, step, .. } = Tie::new(values, 1);
        let span = values.iter().max().and_then(|highest| (&(highest - &lowest) / &step).to_usize());
        Ok(Tie::new(values, modulus(span.and_then(|span| (span + 1).checked_next_power_of_two()))?))
    }

    fn new(values: &Values, modulus: usize) -> Self {
        let (lowest, step) = (values.iter().min().expect("a spin has a value").clone(), common_step([values]));
        let code = |value| usize::try_from(&*(&(value - &lowest) / &step).numer() % BigInt::from(modulus));
        let codes = values.iter().map(|value| code(value).expect("it is a remainder")).collect();
        Tie { lowest, step, codes, modulus }
    }

    pub fn bits(&self) -> usize {
        bits(self.modulus)
    }

    /// Ties `spin` to the bits from `first_bit` on, the lowest first.
    pub fn add_to(&self, draft: &mut Draft, spin: usize, first_bit: usize) {
        let bits = (0..self.bits()).map(|k| (first_bit + k, Rational::from(-1 << k)));
        let terms: Vec<_> = bits.chain([(spin, &Rational::ONE / &self.step)]).collect();
        draft.constrain(&terms, &(&self.lowest / &self.step), self.modulus);
    }
}

/// How many bits tell so many values apart.
pub(super) fn bits(count: usize) -> usize {
    count.next_power_of_two().ilog2() as usize
}
