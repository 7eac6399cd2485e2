//! From images modulo primes back to cyclotomic numbers.

use super::integral::Integral;
use super::kernel::{Grid, Kernel};
use super::map_all;
use crate::budget::{Budget, Stop};
use crate::number::cyclotomic::basis::basis_powers;
use crate::number::cyclotomic::embeddings::Embeddings;
use crate::number::modular::PrimeField;
use crate::number::rational::from_rug;
use crate::number::remainders::Remainders;
use crate::number::{Cyclotomic, Rational};
use rug::Integer;

/// A list of numbers whose coefficients are known modulo some primes.
pub(super) struct Lift<'a> {
    embeddings: &'a Embeddings,
    pub fields: Vec<PrimeField>,
    /// For each prime, the coefficients of each number in turn.
    residues: Vec<Vec<i32>>,
}

impl<'a> Lift<'a> {
    pub fn new(embeddings: &'a Embeddings) -> Self {
        Lift { embeddings, fields: Vec::new(), residues: Vec::new() }
    }

    /// Adds a prime, given the list's images under each embedding.
    pub fn push(&mut self, field: PrimeField, images: &[Vec<f64>], budget: &Budget) -> Result<(), Stop> {
        let (kernel, count, degree) = (Kernel::new(field, true, budget), images[0].len(), self.embeddings.degree());
        // An integer will take as much room as its residues, and some more for itself.
        budget.allow(count as u128 * degree as u128 * (8 * self.fields.len() as u128 + 32))?;
        let (stride, mut values) = (Grid::stride(count), Grid::zeros(images.len(), count, budget)?);
        values.chunks_mut(stride).zip(images).for_each(|(row, image)| row[..count].copy_from_slice(image));
        let weights = self.embeddings.interpolation(field, budget)?;
        let weights: Vec<_> = weights.into_iter().map(|weight| kernel.reduce(-(weight as f64))).collect();
        let mut coefficients = Grid::zeros(degree, count, budget)?;
        kernel.subtract_product(&mut coefficients, &weights, &values, stride, 0..count)?;
        let mut residues = Vec::with_capacity(count * degree);
        for number in 0..count {
            residues.extend(coefficients[number..].iter().step_by(stride).map(|&residue| residue as i32));
        }
        self.residues.push(residues);
        self.fields.push(field);
        Ok(())
    }

    fn coefficient(&self, remainders: &Remainders, place: usize) -> Integer {
        if self.residues.iter().all(|residues| residues[place] == 0) {
            return Integer::new();
        }
        remainders.combine(&|prime| self.residues[prime][place].into())
    }

    /// `finish` of the least coefficients that are congruent to those of `multiplier` times each number.
    fn map<T: Send>(
        &self,
        remainders: &Remainders,
        multiplier: &Integer,
        budget: &Budget,
        finish: impl Fn(Vec<Integer>) -> T + Sync,
    ) -> Result<Vec<T>, Stop> {
        let (degree, length) = (self.embeddings.degree(), self.residues[0].len());
        let starts: Vec<_> = (0..length).step_by(degree).collect();
        map_all(&starts, length * self.fields.len() >= 1 << 14, |&start| {
            budget.poll()?;
            let coefficient = |place| remainders.centre(self.coefficient(remainders, place) * multiplier);
            Ok(finish((start..start + degree).map(coefficient).collect()))
        })
    }

    /// The numbers, if `denominator` times them have integer coefficients below half the product of the primes.
    pub fn numbers(&self, denominator: &Integer, budget: &Budget) -> Result<Vec<Cyclotomic>, Stop> {
        let (order, divisor) = (self.embeddings.order, from_rug(denominator));
        let basis = basis_powers(order)?;
        self.map(&Remainders::new(&self.fields), denominator, budget, |coefficients| {
            let terms = basis.iter().zip(&coefficients).filter(|term| !term.1.is_zero());
            let terms = terms.map(|(&power, value)| (power, Rational::from_big(from_rug(value), divisor.clone())));
            Cyclotomic::from_basis_powers(order, terms)
        })
    }

    /// A guess at a common denominator that is short beside the product of the primes.
    fn guess_denominator(&self, remainders: &Remainders, budget: &Budget) -> Result<Option<Integer>, Stop> {
        let (bound, mut denominator) = ((remainders.modulus().clone() / 2u32).sqrt(), Integer::from(1));
        for place in 0..self.residues[0].len() {
            if place % 64 == 0 {
                budget.poll()?;
            }
            let scaled = remainders.centre(self.coefficient(remainders, place) * &denominator);
            if *scaled.as_abs() > bound {
                denominator *= remainders.denominator(&scaled, &bound);
                if denominator > bound {
                    return Ok(None);
                }
            }
        }
        Ok(Some(denominator))
    }
}

/// A proof that the other columns of a matrix are its independent `pivots` columns times a matrix X.
pub(super) struct Relation<'a> {
    pub pivots: Vec<usize>,
    /// X, row by row, and a common denominator of its coefficients.
    pub solution: Lift<'a>,
    pub denominator: Integer,
}

/// Looks for a relation short enough to be proved with these primes, with pivots from the first `width` columns.
///
/// Let d be the denominator and Y the integers congruent to d X. Then `d * other columns - pivot columns * Y` vanishes
/// under every embedding modulo every prime, so its entries are multiples of their product P. Their conjugates are at
/// most the length of a row times the larger of d and the lengths in Y. If that is below P, they are 0.
pub(super) fn short_relation<'a>(
    matrix: &Integral,
    embeddings: &'a Embeddings,
    fields: &[PrimeField],
    width: usize,
    budget: &Budget,
) -> Result<Option<Relation<'a>>, Stop> {
    let (mut solution, mut first_pivots) = (Lift::new(embeddings), None);
    for (count, &field) in (1usize..).zip(fields) {
        let images = matrix.eliminate(&[field], embeddings, width, budget, |_, echelon| echelon.solution())?;
        let (all_pivots, images): (Vec<_>, Vec<_>) = images.into_iter().flatten().unzip();
        let pivots = first_pivots.get_or_insert_with(|| all_pivots[0].clone());
        let spans = width == matrix.columns || pivots.len() == matrix.rows;
        if !spans || all_pivots.iter().any(|others| others != pivots) {
            return Ok(None);
        }
        solution.push(field, &images, budget)?;
        if !count.is_power_of_two() && count < fields.len() {
            continue;
        }
        let remainders = Remainders::new(&solution.fields);
        let Some(denominator) = solution.guess_denominator(&remainders, budget)? else { continue };
        let length = |coefficients: Vec<Integer>| coefficients.into_iter().map(Integer::abs).sum::<Integer>();
        let lengths = solution.map(&remainders, &denominator, budget, length)?;
        let longest = lengths.iter().fold(&denominator, Ord::max);
        if matrix.heights.row_length_bound() * longest < *remainders.modulus() {
            return Ok(Some(Relation { pivots: pivots.clone(), solution, denominator }));
        }
    }
    Ok(None)
}
