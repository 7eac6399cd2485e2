//! The functions of a matrix that its eigenvalues settle, and its rank modulo a prime.

use super::{Expanded, Expander, Value, error};
use crate::linalg::{Matrix, rank_bounds};
use crate::number::modular::PrimeField;
use crate::syntax::Expr;
use crate::term::Term;

impl Expander<'_> {
    pub(super) fn rank_mod(&mut self, values: &[Value], arguments: &[Expr]) -> Expanded<Value> {
        let (matrix, span) = (values[0].matrix(arguments[0].span)?, arguments[1].span);
        let prime = self.count(values[1].number(span)?, span, "the modulus")? as u64;
        let Some(field) = PrimeField::new(prime) else {
            return error(span, format!("the modulus must be a prime, and this is {prime}"));
        };
        let entries = self.entries(matrix)?;
        let residue = |&entry: &Term| match self.rational(entry, arguments[0].span, "each entry")? {
            value if value.is_integer() => Ok(field.residue(&value).expect("it has no denominator")),
            value => error(arguments[0].span, format!("`rank_mod` takes integers, and one entry is {value}")),
        };
        let residues = entries.iter().map(residue).collect::<Expanded<_>>()?;
        let (rank, _) = rank_bounds(&field, &Matrix::new(matrix.shape()[0], matrix.shape()[1], residues), self.budget)?;
        Ok(Value::Number(self.terms.natural(rank)))
    }
}
