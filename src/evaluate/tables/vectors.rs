//! Inexact vectors with an entry for each state of an operator, as in `conj(v) @ (H @ v)`.
//!
//! A product with the operator reads each entry many times. So such a vector is tabulated whole, in columns, and kept for
//! the other sums that read it.

use crate::budget::{Budget, Stop};
use crate::evaluate::{Evaluator, Scalar};
use crate::number::Function;
use crate::number::column::Entry;
use crate::number::parts::Parts;
use crate::spectrum::Pattern;
use crate::term::{KnownVector, Node, Sparse, Term, Var};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A shorter vector is tabulated in balls.
const MANY_STATES: u128 = 1 << 10;
/// The most vectors that are kept.
const MAX_KEPT: usize = 4;
/// A kept vector serves if its tables had so many bits more than are wanted.
const GUARD_BITS: u32 = 20;

/// The parts of some numbers, and whether all are real.
type Entries = (Vec<[Entry; 2]>, bool);

/// The product of a sparse matrix, given by its distinct values, and an array with as many rows.
fn times(pattern: &Pattern, values: &Entries, array: &Entries, budget: &Budget) -> Result<Entries, Stop> {
    let (width, level) = (array.0.len() / pattern.side(), Level::new());
    let entry = |place: usize| {
        place.is_multiple_of(256).then(|| budget.poll()).transpose()?;
        let (cells, vector) = (pattern.row(place / width), &array.0[place % width..]);
        let [mut re, mut im] = [Entry::exact(0.0); 2];
        dispatch!(level, _simd => for cell in cells {
            let ([a, b], [c, d]) = (values.0[cell.value as usize], vector[cell.column as usize * width]);
            re = re.plus(a.times(c));
            if !array.1 {
                im = im.plus(a.times(d));
            }
            if !values.1 {
                (re, im) = (re.plus(b.times(d).negated()), im.plus(b.times(c)));
            }
        });
        Ok([re, im])
    };
    let mut product = vec![[Entry::UNKNOWN; 2]; array.0.len()];
    product.par_iter_mut().enumerate().try_for_each(|(place, target)| entry(place).map(|entry| *target = entry))?;
    Ok((product, values.1 && array.1))
}

impl Evaluator<'_> {
    /// A constant sum with a term for each state of an operator that multiplies some vector, if those terms are inexact.
    pub(in crate::evaluate) fn sum_over_states(
        &mut self,
        variables: &[Var],
        body: Term,
    ) -> Result<Option<Scalar>, Stop> {
        let count = self.terms.count(variables);
        let is_long = count >= MANY_STATES && !self.terms.sparse.is_empty() && **self.terms.free(body) == *variables;
        if !is_long || !self.suits_columns(body) || self.allow(count.saturating_mul(8)).is_err() {
            return Ok(None);
        }
        let fits = |&[matrix, _]: &[Term; 2]| self.terms.sparse_parts(matrix).0.side() as u128 == count;
        if !self.sparse_products(&[&self.terms.wanted[..], &[body]].concat()).iter().any(fits) {
            return Ok(None);
        }
        // One entry of a product would take all its operand, so the innermost operand is asked instead.
        let mut sample = body;
        while let Some(&[_, operand]) = self.sparse_products(&[sample]).first() {
            sample = self.matrix_parts(operand).2;
        }
        if !self.looks_inexact(sample)? {
            return Ok(None);
        }
        self.has_vectors = true;
        let sum = self.column_sum(body, variables);
        self.has_vectors = false;
        self.explanation.extend(matches!(sum, Ok(Some(_))).then(|| format!("tabulated vectors of {count} states")));
        sum
    }

    /// The matrix and the operand of each sparse product in some terms.
    fn sparse_products(&self, roots: &[Term]) -> Vec<[Term; 2]> {
        let operands = |term: Term| match self.terms.node(term) {
            Node::Sparse(Sparse::Product, parts) => Some([parts[0], parts[1]]),
            _ => None,
        };
        self.terms.subterms(roots, |_| true).into_iter().filter_map(operands).collect()
    }

    /// The whole table of a wave function or of a sparse product, in a sum over states.
    pub(super) fn vector(&mut self, term: Term, over: &[Var]) -> Result<Option<Parts>, Stop> {
        if !self.has_vectors || **self.terms.free(term) != *over || self.terms.count(over) < MANY_STATES {
            return Ok(None);
        }
        match self.terms.node(term).clone() {
            Node::Sparse(Sparse::At, parts) if parts[1] == self.terms.position(over) => {
                let Node::Sparse(Sparse::Product, operands) = self.terms.node(parts[0]).clone() else {
                    return Ok(None);
                };
                let (rows, columns, entry) = self.matrix_parts(operands[1]);
                let own = [rows, columns].concat();
                if self.terms.count(&own) != self.terms.count(over) {
                    return Ok(None);
                }
                let array = self.column(entry, &own, &mut FxHashMap::default())?;
                let (product, is_real) = self.sparse_times(operands[0], &(array.entries(), array.1.is_none()))?;
                Ok(Some(Parts::gather(product.iter().copied(), is_real)))
            }
            node if matches!(node, Node::Apply(Function::Exp, _)) || self.has_many_factors(term) => {
                self.kept_wave_function(term, over)
            }
            _ => Ok(None),
        }
    }

    /// The product of a sparse matrix and an array.
    pub(in crate::evaluate) fn sparse_times(&mut self, matrix: Term, array: &Entries) -> Result<Entries, Stop> {
        let values = self.list(matrix)?;
        times(&self.terms.sparse_parts(matrix).0, &self.in_doubles(&values), array, self.numbers.budget)
    }

    fn kept_wave_function(&mut self, term: Term, over: &[Var]) -> Result<Option<Parts>, Stop> {
        let precision = self.numbers.effort.precision;
        for known in self.terms.vectors.clone() {
            let sizes = |variables: &[Var]| Vec::from_iter(variables.iter().map(|&variable| self.terms.size(variable)));
            if known.precision >= precision.min(self.aim + GUARD_BITS)
                && sizes(&known.variables) == sizes(over)
                && self.terms.rename(term, over, &known.variables) == known.term
            {
                return Ok(Some(known.parts));
            }
        }
        let Some(sweep) = self.as_rows(term)? else { return Ok(None) };
        let Some(parts) = self.rows_in_columns(sweep)? else { return Ok(None) };
        self.terms.vectors.insert(0, KnownVector { term, variables: over.into(), precision, parts: parts.clone() });
        self.terms.vectors.truncate(MAX_KEPT);
        Ok(Some(parts))
    }
}
