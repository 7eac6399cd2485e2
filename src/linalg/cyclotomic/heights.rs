//! Proved bounds on the minors of a matrix of cyclotomic integers, in exact integer arithmetic.
//!
//! The length of a number is the sum of the moduli of its coefficients, and bounds all its conjugates. Its energy is the
//! sum of their squares. In the basis of roots, the mean over all conjugates of the squared modulus is a quadratic form:
//! a tensor product, over the odd primes p of the order, of blocks with 1 on the diagonal and -1/(p - 1) elsewhere. The
//! eigenvalues of a block are 1/(p - 1) and p/(p - 1). So that mean lies between `energy/order` and `energy` times the
//! product of p/(p - 1).

use crate::number::balanced::balanced;
use crate::number::primes::smooth_primes;
use rug::{Complete, Integer};
use std::ops::AddAssign;

/// A sum whose short terms stay out of GMP. It has room for 2^32 entries of 2^18 coefficients up to 2^23.
#[derive(Clone, Default)]
struct Sum {
    short: u128,
    long: Integer,
}

impl Sum {
    fn total(&self) -> Integer {
        (&self.long + self.short).complete()
    }

    fn squared(&self) -> Self {
        if self.long.is_zero() {
            Sum { short: self.short * self.short, long: Integer::new() }
        } else {
            Sum { short: 0, long: self.total().square() }
        }
    }
}

impl AddAssign<&Sum> for Sum {
    fn add_assign(&mut self, other: &Sum) {
        self.short += other.short;
        if !other.long.is_zero() {
            self.long += &other.long;
        }
    }
}

/// The sizes of the rows and columns of a matrix.
pub(super) struct Heights {
    order: u64,
    /// For rows and then columns, the sums of the energies of their entries.
    energies: [Vec<Sum>; 2],
    /// For rows and then columns, the sums of the squared lengths of their entries.
    squares: [Vec<Sum>; 2],
    /// Those of the entry being read.
    energy: Sum,
    length: Sum,
}

impl Heights {
    pub fn new(rows: usize, columns: usize, order: u64) -> Self {
        let zeros = [rows, columns].map(|count| vec![Sum::default(); count]);
        Heights { order, energies: zeros.clone(), squares: zeros, energy: Sum::default(), length: Sum::default() }
    }

    /// Counts a coefficient of the current entry.
    #[inline]
    pub fn add_short(&mut self, coefficient: i32) {
        self.length.short += u128::from(coefficient.unsigned_abs());
        self.energy.short += u128::from(u64::from(coefficient.unsigned_abs()).pow(2));
    }

    /// The same, for one of any size.
    pub fn add_long(&mut self, coefficient: &Integer) {
        self.length.long += &*coefficient.as_abs();
        self.energy.long += coefficient * coefficient;
    }

    pub fn end_entry(&mut self, row: usize, column: usize) {
        let (energy, square) = (std::mem::take(&mut self.energy), std::mem::take(&mut self.length).squared());
        for (side, line) in [row, column].into_iter().enumerate() {
            self.energies[side][line] += &energy;
            self.squares[side][line] += &square;
        }
    }

    /// A minor of this size that is a multiple of a larger integer is 0.
    ///
    /// A non-zero multiple of P has a norm of at least P^d, in a field of degree d. By Hadamard's inequality and that of
    /// the means, the norm to the power 2/d is at most the product, over the minor's rows, of their mean squared norms.
    pub fn vanishing_bound(&self, size: usize) -> Integer {
        let (mut numerator, mut denominator) = (hadamard(&self.energies, size), Integer::from(1));
        for prime in smooth_primes(self.order, u64::MAX).into_iter().flatten().filter(|&prime| prime > 2) {
            numerator *= Integer::u_pow_u(prime as u32, size as u32).complete();
            denominator *= Integer::u_pow_u(prime as u32 - 1, size as u32).complete();
        }
        (numerator / denominator).min(hadamard(&self.squares, size)).sqrt()
    }

    /// No coefficient of a minor of this size has a larger modulus.
    pub fn coefficient_bound(&self, size: usize) -> Integer {
        (hadamard(&self.squares, size) * self.order).sqrt()
    }

    /// The lengths of the entries of a row add up to no more, by the Cauchy-Schwarz inequality.
    pub fn row_length_bound(&self) -> Integer {
        let [rows, columns] = &self.squares;
        (rows.iter().map(Sum::total).max().unwrap_or_default() * columns.len()).sqrt()
    }
}

/// The product of the `size` largest sums of rows, or of columns if that is less.
fn hadamard(sides: &[Vec<Sum>; 2], size: usize) -> Integer {
    let [rows, columns] = sides.each_ref().map(|lines| {
        let mut totals: Vec<_> = lines.iter().map(Sum::total).collect();
        totals.sort_unstable_by(|a, b| b.cmp(a));
        balanced(totals.drain(..size), |a, b| a * b).unwrap_or_else(|| 1.into())
    });
    rows.min(columns)
}
