//! Eigenvalues and the exponential of a matrix, and its rank modulo a prime.

use super::axis::bind;
use super::{Array, Read, Reader, Unread, Value};
use crate::term::{Fold, Op, Square, Term};
use certensor_syntax::Function::{Conj, Floor, Re};
use rug::Integer;

impl Reader<'_> {
    /// The operand that stands for a square matrix, which needs to have an entry.
    fn square(&mut self, matrix: &Value) -> Read<Term> {
        let side = self.side(matrix)?;
        self.need(Term::ZERO.less(side.length()))?;
        Ok(if side.count().is_some() { Square::operand(&self.rows(matrix)?) } else { matrix.array(2..=2)?.operand() })
    }

    /// The entries of `expm` or `eigenvalues`, which have as many axes as they take indices.
    pub(super) fn matrix_function(&mut self, op: Op, matrix: &Value) -> Read<Array> {
        let (operand, axes) = (self.square(matrix)?, matrix.array(2..=2)?.axes());
        Ok(Array::new(axes[..if op == Op::Exponential { 2 } else { 1 }].to_vec(), move |at| {
            Term::new(op.clone(), [operand].into_iter().chain(at.iter().map(|k| k.position().apply(Floor))).collect())
        }))
    }

    /// Local terms as a matrix with the same levels. Any other value stays.
    pub(super) fn on_own_sites(&mut self, value: &Value) -> Read<Value> {
        let Value::Local(local) = value else { return Ok(value.clone()) };
        self.need(local.occurs)?;
        self.placed(std::slice::from_ref(value)).map(|mut only| only.remove(0))
    }

    /// The operand of a matrix that needs to be Hermitian. On a chain, its rows and columns stay states.
    fn hermitian(&mut self, matrix: &Value) -> Read<Term> {
        let (plain, side, array) = (self.square(matrix)?, self.side(matrix)?, matrix.array(2..=2)?);
        let adjoint = array.transposed().map(|entry| entry.apply(Conj));
        self.equality(matrix, &adjoint.into()).and_then(|is_hermitian| self.need(is_hermitian))?;
        if !side.is_chain() {
            return Ok(plain);
        }
        let [(rows, j), (columns, k)] = [(); 2].map(|()| side.generic());
        Ok(bind(Fold::Rows, &rows, bind(Fold::Columns, &columns, array.entry(&[j, k]))))
    }

    /// The lowest eigenvalue.
    pub(super) fn energy(&mut self, matrix: &Value) -> Read<Term> {
        let matrix = &self.on_own_sites(matrix)?;
        Ok(Term::new(Op::Eigenvalue, vec![self.hermitian(matrix)?, Term::ZERO]).apply(Re))
    }

    /// The gap of a Hermitian operator on a chain, which has one unless it is a multiple of the identity.
    pub(super) fn gap(&mut self, matrix: &Value) -> Read<Term> {
        let (operand, side) = (self.hermitian(matrix)?, self.side(matrix)?);
        let corner = matrix.array(2..=2)?.entry(&[side.first(), side.first()]);
        self.equality(matrix, &Value::Empty(corner)).and_then(|is_multiple| self.need(!is_multiple))?;
        Ok(Term::new(Op::Gap, vec![operand]))
    }

    /// By Gauss's elimination, without dividing. Below 2^64, GMP's test of primality has no exception.
    pub(super) fn rank_mod(&mut self, matrix: &Value, prime: Term) -> Read<Term> {
        let mut integer = |term: Term| {
            let value = self.size(term)?.as_number().ok_or(Unread::Open(term))?;
            self.need(value.is_integer().into()).map(|()| value.into_numer_denom().0)
        };
        let (prime, matrix) = (integer(prime)?, matrix.array(2..=2)?);
        let (shape, entries) = matrix.shape().zip(matrix.entries()).ok_or(Unread::Meaningless)?;
        let residues = entries
            .into_iter()
            .map(|entry| Ok(integer(entry)? % &prime.clone().max(1.into())))
            .collect::<Read<Vec<_>>>()?;
        self.need((prime.to_u64().is_some() && prime.is_probably_prime(24) != rug::integer::IsPrime::No).into())?;
        let (mut rows, mut rank) = (Vec::from_iter(residues.chunks(shape[1].max(1)).map(<[Integer]>::to_vec)), 0);
        while let Some(last) = rows.pop() {
            let Some(pivot) = last.iter().position(|x| *x != 0) else { continue };
            for row in rows.iter_mut().filter(|row| row[pivot] != 0) {
                crate::work::spend(row.len());
                let factor = row[pivot].clone();
                row.iter_mut().zip(&last).for_each(|(x, y)| *x = (x.clone() * &last[pivot] - &factor * y) % &prime);
            }
            rank += 1;
        }
        Ok(Term::count(rank))
    }
}
