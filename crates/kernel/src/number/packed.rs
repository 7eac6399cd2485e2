//! Long polynomials with short integer coefficients. All exponents of a term share one number (Kronecker's substitution).

use crate::work;

/// A key and a coefficient.
type Term = (i128, i128);
const ONE: Term = (0, 1);

/// A Laurent polynomial. Work ends if an exponent would leave its field, or a coefficient its 127 bits.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Packed {
    /// Rising keys `sum(exponent[k] << width*k)`, with coefficients that are not 0.
    pub terms: Vec<Term>,
    /// Bounds on each exponent. Those that are left out are 0.
    ranges: Vec<[i64; 2]>,
}

fn fitting<T>(value: Option<T>) -> T {
    value.unwrap_or_else(|| work::give_up())
}

/// The bounds of two polynomials, combined. They keep each key to one set of exponents.
fn ranges(a: &Packed, b: &Packed, combine: impl Fn([i64; 2], [i64; 2]) -> [i64; 2]) -> Vec<[i64; 2]> {
    let at = |x: &Packed, k: usize| x.ranges.get(k).copied().unwrap_or_default();
    (0..a.ranges.len().max(b.ranges.len())).map(|k| combine(at(a, k), at(b, k))).collect()
}

fn key(exponents: impl DoubleEndedIterator<Item = i64>, width: u32) -> i128 {
    exponents.rfold(0, |key, exponent| {
        let is_short = exponent.unsigned_abs() < 1 << (width - 1);
        fitting(key.checked_mul(1 << width).filter(|key| is_short && key.unsigned_abs() < 1 << 125))
            + i128::from(exponent)
    })
}

/// The sum of two lists of terms, each times one term.
fn merged([(a, p), (b, q)]: [(&[Term], Term); 2]) -> Vec<Term> {
    work::spend(1 + (a.len() + b.len()) / 16);
    let times = |(key, c): Term, (shift, factor): Term| {
        (
            key + shift,
            if factor == 1 { c } else { fitting(if factor == -1 { c.checked_neg() } else { c.checked_mul(factor) }) },
        )
    };
    let (mut terms, mut j, mut k) = (Vec::with_capacity(a.len() + b.len()), 0, 0);
    while j < a.len() && k < b.len() {
        let (x, y) = (times(a[j], p), times(b[k], q));
        (j, k) = (j + usize::from(x.0 <= y.0), k + usize::from(y.0 <= x.0));
        let term = if x.0 == y.0 {
            (x.0, fitting(x.1.checked_add(y.1)))
        } else if x.0 < y.0 {
            x
        } else {
            y
        };
        if term.1 != 0 {
            terms.push(term);
        }
    }
    terms.extend(a[j..].iter().map(|&x| times(x, p)).chain(b[k..].iter().map(|&y| times(y, q))));
    terms
}

fn sparse_product(a: &[Term], b: &[Term]) -> Vec<Term> {
    match *a {
        [] => Vec::new(),
        [p] => merged([(b, p), (&[], ONE)]),
        [p, q] => merged([(b, p), (b, q)]),
        _ => merged([(&sparse_product(&a[..a.len() / 2], b), ONE), (&sparse_product(&a[a.len() / 2..], b), ONE)]),
    }
}

impl Packed {
    /// One term, whose coefficient is not 0. The width is from 2 to 32 bits.
    pub fn term(coefficient: &rug::Integer, exponents: &[i64], width: u32) -> Packed {
        let exponents = &exponents[..exponents.iter().rposition(|&n| n != 0).map_or(0, |last| last + 1)];
        let terms = vec![(key(exponents.iter().copied(), width), fitting(coefficient.to_i128()))];
        Packed { terms, ranges: exponents.iter().map(|&exponent| [exponent; 2]).collect() }
    }

    /// The exponents of one of its keys.
    pub fn exponents(&self, own: i128, width: u32) -> impl Iterator<Item = i64> {
        let above = own - key(self.ranges.iter().map(|range| range[0]), width);
        let field = move |k: u32| (above.unbounded_shr(width * k) & ((1 << width) - 1)) as i64;
        self.ranges.iter().zip(0..).map(move |(range, k)| range[0] + field(k))
    }

    pub fn add(&self, other: &Packed) -> Packed {
        let ranges = ranges(self, other, |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        Packed { terms: merged([(&self.terms, ONE), (&other.terms, ONE)]), ranges }
    }

    /// Where the terms of the product are many for the box of its exponents, they are added up in a table of that box.
    pub fn mul(&self, other: &Packed, width: u32) -> Packed {
        let ranges = ranges(self, other, |a, b| [a[0] + b[0], a[1] + b[1]]);
        let [least, _] = [0, 1].map(|end| key(ranges.iter().map(|range| range[end]), width));
        let (a, b) = if self.terms.len() <= other.terms.len() { (self, other) } else { (other, self) };
        let (sides, pairs) =
            (Vec::from_iter(ranges.iter().map(|x| (x[1] - x[0]) as usize + 1)), a.terms.len() * b.terms.len());
        let volume = sides.iter().copied().fold(1, usize::saturating_mul);
        work::spend(2 + b.terms.len() / 16 + pairs / 64);
        // With such coefficients, no sum of so many products overflows.
        let is_short = |x: &Packed| x.terms.iter().all(|term| term.1.unsigned_abs() < 1 << 51);
        if a.terms.len() < 16 || volume > (4 * pairs).min(1 << 24) || !is_short(a) || !is_short(b) {
            return Packed { terms: sparse_product(&a.terms, &b.terms), ranges };
        }
        let placed = |x: &Packed| {
            let step = |(at, stride), ((exponent, range), side): ((i64, &[i64; 2]), &usize)| {
                (at + (exponent - range[0]) as usize * stride, stride * side)
            };
            let place = |key| x.exponents(key, width).zip(&x.ranges).zip(&sides).fold((0, 1), step).0;
            Vec::from_iter(x.terms.iter().map(|&(key, c)| (place(key), c as i64)))
        };
        let (mut table, right) = (vec![0i128; volume], placed(b));
        for (start, factor) in placed(a) {
            right.iter().for_each(|&(place, c)| table[start + place] += i128::from(factor) * i128::from(c));
        }
        let step = |(key, rest): (i128, usize), (side, k): (&usize, u32)| {
            (key + ((rest % side) as i128).unbounded_shl(width * k), rest / side)
        };
        let term = |(place, c)| (sides.iter().zip(0..).fold((least, place), step).0, c);
        Packed { terms: table.into_iter().enumerate().filter(|entry| entry.1 != 0).map(term).collect(), ranges }
    }
}
