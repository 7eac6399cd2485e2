//! The domains of matrices of a kind. Their elements are the values of a chart, so a search needs to solve no equation.

use super::domain::Domain;
use super::{Expanded, Expander, Value, error};
use crate::syntax::{Continuum, Expr, MatrixKind, Span};

impl Expander<'_> {
    pub(super) fn matrices(&mut self, kind: MatrixKind, values: &[Value], arguments: &[Expr]) -> Expanded<Value> {
        let mut shape = [0; 2];
        for (length, place) in shape.iter_mut().zip([0, values.len() - 1]) {
            let span = arguments[place].span;
            *length = self.count(values[place].number(span)?, span, "the size of a matrix")?;
            if *length == 0 {
                return error(span, "a matrix of a kind has at least one row and one column");
            }
        }
        self.allow_entries(shape[0].saturating_pow(2))?;
        Ok(Value::Domain(Domain::Matrices(kind, shape).into()))
    }

    /// A matrix of new parameters that runs over all of the kind.
    pub(super) fn matrix_of_kind(
        &mut self,
        kind: MatrixKind,
        [rows, columns]: [usize; 2],
        name: &str,
        span: Span,
    ) -> Expanded<Value> {
        self.suits_kernel = true;
        let (formula, entries, name) = match kind.chart() {
            Some(chart) => (chart, Continuum::Real, format!("coordinates({name})")),
            None => (kind.condition(), Continuum::Complex, name.to_owned()),
        };
        let square = Domain::Power(Domain::Power(Domain::Continuum(entries).into(), rows).into(), rows);
        let square = self.element(&square, &mut [].iter(), &name, span)?;
        if kind.chart().is_some() {
            let columns = Value::Number(self.terms.natural(columns));
            return self.body_at(formula.parameters, &formula.clauses, &formula.body, &[square, columns]);
        }
        let is_member =
            self.body_at(formula.parameters, &formula.clauses, &formula.body, std::slice::from_ref(&square))?;
        self.memberships.push(is_member.truth(span)?);
        Ok(square)
    }
}
