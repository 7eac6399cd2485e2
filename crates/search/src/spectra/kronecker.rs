//! Linear and quadratic factors of a monic polynomial whose coefficients are polynomials in atoms.
//!
//! Kronecker's substitution makes each atom a power of 2, so far apart that a polynomial can be read off the digits of its
//! value. The roots modulo a small prime are then lifted by Newton's method (Loos, SIAM J. Comput. 12, 1983). A root, or the
//! sum and the product of two, that is short modulo a high power of the prime gives a factor to be tried.

use certensor_kernel::number::{Atom, Exponent, Form, Monomial};
use certensor_kernel::work;
use rug::ops::Pow;
use rug::{Integer, Rational};

/// A quadratic factor splits modulo every second prime.
const PRIMES: [u32; 10] = [1009, 1013, 1019, 1021, 1031, 1033, 1039, 1049, 1051, 1061];
/// The longest value of a factor's coefficient, and how much longer the modulus is.
const MAX_BITS: u32 = 1 << 14;
const SPARE_BITS: u32 = 64;

/// How polynomials are written as integers.
struct Encoding {
    /// Each atom, its least exponent, and how many multiples of that a coefficient of a factor may have.
    atoms: Vec<(Atom, Exponent, u32)>,
    digit_bits: u32,
    digits: u32,
    /// The roots are multiplied by this, to make all coefficients integers.
    denominator: Integer,
}

impl Encoding {
    fn of(polynomial: &[Form]) -> Option<Encoding> {
        let terms = || polynomial.iter().zip(0u32..).skip(1).flat_map(|(c, k)| c.terms().iter().map(move |t| (t, k)));
        let denominator = terms().fold(Integer::from(1), |all, (term, _)| all.lcm(term.1.denom()));
        let sizes = terms().map(|(term, k)| (term.1.numer().significant_bits() + 16).div_ceil(k));
        let digit_bits = 2 * (sizes.max()? + denominator.significant_bits() + 2);
        let mut atoms = Vec::from_iter(polynomial.iter().flat_map(Form::atoms));
        atoms.sort();
        atoms.dedup();
        let spread = |atom: Atom| {
            let exponents = || terms().map(move |(term, k)| (term.0.exponent(atom), i64::from(k)));
            let order = exponents().fold(Integer::from(1), |all, (q, _)| all.lcm(&(*q.denom()).into())).to_i32()?;
            let degree = exponents().map(|(q, k)| (q * i64::from(order) / k).ceil().to_integer()).max()?;
            let is_polynomial = exponents().all(|(q, _)| q >= Exponent::ZERO);
            is_polynomial.then_some((atom, Exponent::new(1, order.into()), u32::try_from(2 * degree + 1).ok()?))
        };
        let atoms: Vec<_> = atoms.into_iter().map(spread).collect::<Option<_>>()?;
        let digits = atoms.iter().try_fold(1u32, |count, atom| count.checked_mul(atom.2))?;
        (digits.checked_mul(digit_bits)? <= MAX_BITS).then_some(Encoding { atoms, digit_bits, digits, denominator })
    }

    /// The coefficient that is `degree` places below the leading one.
    fn encoded(&self, coefficient: &Form, degree: u32) -> Integer {
        let scale = self.denominator.clone().pow(degree);
        let term = |(monomial, factor): &(Monomial, Rational)| {
            let digit = |place, &(atom, unit, radix): &(Atom, Exponent, u32)| {
                place * radix + (monomial.exponent(atom) / unit).to_integer() as u32
            };
            (factor.clone() * &scale).into_numer_denom().0 << (self.digit_bits * self.atoms.iter().rfold(0, digit))
        };
        coefficient.terms().iter().map(term).sum()
    }

    /// The coefficient of a factor, if its value is short enough to be one.
    fn decoded(&self, mut value: Integer, degree: u32) -> Option<Form> {
        (value.significant_bits() <= self.digits * self.digit_bits).then_some(())?;
        let mut terms = Vec::new();
        for mut place in 0..self.digits {
            let digit;
            (value, digit) = value.div_rem_round(Integer::from(1) << self.digit_bits);
            let power = |&(atom, unit, radix): &(Atom, Exponent, u32)| {
                let exponent = place % radix;
                place /= radix;
                Monomial::power(atom, unit * i64::from(exponent)).form()
            };
            let factor = Rational::from((digit, self.denominator.clone().pow(degree)));
            terms.extend((factor != 0).then(|| Form::product(self.atoms.iter().map(power)).scaled(&factor)));
        }
        Some(Form::sum(terms))
    }
}

fn value_at(polynomial: &[Integer], x: &Integer, modulus: &Integer) -> Integer {
    work::spend(polynomial.len() * (1 + modulus.significant_bits() as usize / 256) / 4);
    polynomial.iter().fold(Integer::new(), |value, c| (value * x + c) % modulus)
}

fn derivative(polynomial: &[Integer]) -> Vec<Integer> {
    polynomial.iter().zip((1..polynomial.len()).rev()).map(|(c, degree)| c.clone() * degree).collect()
}

/// The roots modulo a power of a prime that has at least `bits`, and that power. A multiple root is lifted on a derivative.
fn lifted_roots(polynomial: &[Integer], prime: u32, bits: u32) -> (Vec<Integer>, Integer) {
    let squares = |modulus: &Integer| (modulus.significant_bits() < bits).then(|| modulus.clone().square());
    let mut moduli = Vec::from_iter(std::iter::successors(Some(Integer::from(prime)), squares));
    let residues = Vec::from_iter(polynomial.iter().map(|c| c.mod_u(prime)));
    let lifted = |root: u32| {
        let (mut root, mut lowest) = (Integer::from(root), polynomial.to_vec());
        while value_at(&derivative(&lowest), &root, &moduli[0]) == 0 {
            lowest = derivative(&lowest);
        }
        for modulus in &moduli[1..] {
            let slope = value_at(&derivative(&lowest), &root, modulus).invert(modulus).expect("the root is simple");
            root = (root.clone() - value_at(&lowest, &root, modulus) * slope) % modulus;
        }
        root
    };
    let is_root = |x: &u32| residues.iter().fold(0, |value, c| (value * x + c) % prime) == 0;
    let roots = (0..prime).filter(is_root).map(lifted).collect();
    (roots, moduli.pop().expect("there is one"))
}

/// Monic polynomials that are likely to be factors, the linear ones first. Coefficients run from the highest down.
pub(super) fn small_factors(polynomial: &[Form]) -> Vec<Vec<Form>> {
    let Some(code) = Encoding::of(polynomial) else { return Vec::new() };
    let values = Vec::from_iter(polynomial.iter().zip(0..).map(|(c, degree)| code.encoded(c, degree)));
    let mut found: Vec<Vec<Form>> = Vec::new();
    for prime in PRIMES {
        let (roots, modulus) = lifted_roots(&values, prime, code.digits * code.digit_bits + SPARE_BITS);
        let coefficient = |value: Integer, degree| code.decoded(value.div_rem_round(modulus.clone()).1, degree);
        let (mut factors, mut others) = (Vec::new(), Vec::<&Integer>::new());
        for root in &roots {
            if let Some(constant) = coefficient(-root.clone(), 1) {
                factors.push(vec![1.into(), constant]);
                continue;
            }
            let paired = |&other: &&Integer| {
                Some(vec![1.into(), coefficient(-root.clone() - other, 1)?, coefficient(root.clone() * other, 2)?])
            };
            factors.extend(others.iter().filter_map(paired));
            others.push(root);
        }
        factors.retain(|factor| !found.contains(factor));
        found.extend(factors);
        if found.iter().map(|factor| factor.len() - 1).sum::<usize>() + 3 >= polynomial.len() {
            break;
        }
    }
    found.sort_by_key(Vec::len);
    found
}
