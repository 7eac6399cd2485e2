//! The binary operators and the functions of one number, with what each requires.

use super::assembly::Assembly;
use super::{Expanded, Expander, Need, Value, error, error_with_help};
use crate::number::Function;
use crate::syntax::{Expr, Operator, Span};
use crate::term::{Term, Terms};

const DIVISION: &str = "division by zero";

impl<'p> Expander<'p> {
    pub(super) fn arithmetic(&mut self, first: &'p Expr, rest: &'p [(Operator, Expr)]) -> Expanded<Value> {
        let mut left = self.expand_lent(first)?;
        let mut left_span = first.span;
        // Numbers wait here, so that a long sum or product is built once, and is evaluated in a balanced tree.
        let mut waiting = Vec::new();
        let join = if matches!(rest, [(Operator::Add | Operator::Subtract, _), ..]) { Terms::add } else { Terms::mul };
        let gathered = |terms: &mut Terms, value: Value, waiting: &mut Vec<Term>| match value {
            Value::Number(term) if !waiting.is_empty() => {
                waiting.push(term);
                Value::Number(join(terms, &std::mem::take(waiting)))
            }
            value => value,
        };
        for (operator, operand) in rest {
            let right = self.expand_lent(operand)?;
            match (operator, &left, &right) {
                // Fractions are multiplied as they come, between polls of the budget.
                (Operator::Multiply | Operator::Divide, Value::Number(_), Value::Number(term))
                    if self.terms.as_number(*term).is_some() =>
                {
                    left = self.binary(*operator, (&left, left_span), (&right, operand.span))?;
                }
                (Operator::Add | Operator::Multiply, Value::Number(_), Value::Number(term)) => waiting.push(*term),
                (Operator::Subtract, Value::Number(_), Value::Number(term)) => waiting.push(self.terms.neg(*term)),
                (Operator::Divide, Value::Number(_), Value::Number(term)) => {
                    self.require_divisor(*term, operand.span, left_span)?;
                    waiting.push(self.terms.inv(*term));
                }
                _ => {
                    left = gathered(&mut self.terms, left, &mut waiting);
                    left = self.binary(*operator, (&left, left_span), (&right, operand.span))?;
                }
            }
            left_span.end = operand.span.end;
        }
        Ok(gathered(&mut self.terms, left, &mut waiting))
    }

    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: (&Value, Span),
        right: (&Value, Span),
    ) -> Expanded<Value> {
        let ((a, a_span), (b, b_span)) = (left, right);
        let span = Span { end: b_span.end, ..a_span };
        match (operator, a, b) {
            (_, Value::Lent(..), _) | (_, _, Value::Lent(..)) => self.lent_binary(operator, [left, right]),
            (_, Value::Local(_), _) | (_, _, Value::Local(_)) if operator != Operator::Divide => {
                self.local_arithmetic(operator, left, right)
            }
            (Operator::Add, ..) => self.sum_of_two(left, right, span),
            (Operator::Subtract, ..) => {
                let negated = self.scale(b, Term::MINUS_ONE, b_span)?;
                self.sum_of_two(left, (&negated, b_span), span)
            }
            (Operator::Multiply, Value::Array(_), Value::Array(_)) => error_with_help(
                span,
                "`*` does not multiply two arrays",
                "write `A @ B` for the matrix product, or a comprehension for the product entry by entry",
            ),
            (Operator::Multiply, Value::Array(_), _) | (Operator::Multiply, Value::Empty(_), Value::Number(_)) => {
                self.scale(a, b.number(b_span)?, a_span)
            }
            (Operator::Multiply, ..) => self.scale(b, a.number(a_span)?, b_span),
            (Operator::Divide, _, Value::Array(_)) => {
                error_with_help(b_span, "there is no division by an array", "write `A @ inv(B)`")
            }
            (Operator::Divide, ..) => {
                let divisor = b.number(b_span)?;
                self.require_divisor(divisor, b_span, a_span)?;
                let inverse = self.terms.inv(divisor);
                self.scale(a, inverse, a_span)
            }
            (Operator::FloorDivide | Operator::Modulo, ..) => {
                let (a, b) = (a.number(a_span)?, b.number(b_span)?);
                self.require_real(a, a_span)?;
                self.require_real(b, b_span)?;
                self.require_divisor(b, b_span, a_span)?;
                let operation = if operator == Operator::Modulo { Terms::modulo } else { Terms::floor_div };
                Ok(Value::Number(operation(&mut self.terms, a, b)))
            }
            (Operator::MatrixProduct, ..) => self.matrix_product(left, right, span),
            (_, Value::Domain(_), Value::Array(shape)) if shape.shape().len() == 1 => {
                let lengths = self.entries(shape)?;
                let power = |base: Value, &length: &Term| {
                    self.binary(operator, (&base, a_span), (&Value::Number(length), b_span))
                };
                lengths.iter().rev().try_fold(a.clone(), power)
            }
            (_, Value::Domain(base), _) => self.domain_power(base, b.number(b_span)?, b_span),
            (Operator::StarPower, Value::Array(_), _) => error_with_help(
                span,
                "`**` of an array could mean two things",
                "write `A^n` for the matrix power, or a comprehension for the power of each entry",
            ),
            (_, Value::Array(array), _) if array.shape().len() == 1 => {
                error_with_help(span, "a vector has no powers", "a domain is written in braces: `{0, 1}^3`")
            }
            (_, Value::Array(_), _) => self.matrix_power(left, b.number(b_span)?, b_span),
            _ => {
                let power = self.power(a.number(a_span)?, b.number(b_span)?, span)?;
                Ok(if let Value::Empty(_) = a { Value::Empty(power) } else { Value::Number(power) })
            }
        }
    }

    fn sum_of_two(&mut self, (a, a_span): (&Value, Span), (b, b_span): (&Value, Span), span: Span) -> Expanded<Value> {
        for (value, span) in [(a, a_span), (b, b_span)].into_iter().filter(|side| !matches!(side.0, Value::Array(_))) {
            value.number(span)?;
        }
        if let (Value::Empty(a), Value::Empty(b)) = (a, b) {
            return Ok(Value::Empty(self.terms.add(&[*a, *b])));
        }
        let Some(arrays) = self.aligned(&[a.clone(), b.clone()])? else {
            let message = format!("{} and {} cannot be added", a.describe(), b.describe());
            return match (a, b) {
                (Value::Array(_), Value::Array(_)) => error(span, message),
                _ => error_with_help(span, message, "write `A + c*eye(n)`, or a comprehension to add it to each entry"),
            };
        };
        let sum = self.zip(&arrays, Terms::add)?;
        Ok(Value::from_array(self.assembled(sum, || Assembly::Sum(arrays))))
    }

    /// A number or an array times a number.
    pub(super) fn scale(&mut self, value: &Value, factor: Term, span: Span) -> Expanded<Value> {
        if let Value::Local(products) = value {
            return Ok(self.scaled_locals(products, factor));
        }
        if !matches!(value, Value::Array(_)) {
            value.number(span)?;
        }
        Ok(match (self.transformed(value, |terms, entry| terms.mul(&[factor, entry]))?, value) {
            (Value::Array(multiple), Value::Array(array)) => {
                Value::Array(self.assembled(multiple, || Assembly::Multiple(factor, array.clone())))
            }
            (multiple, _) => multiple,
        })
    }

    fn power(&mut self, base: Term, exponent: Term, span: Span) -> Expanded<Term> {
        let is_defined = self.terms.has_power(base, exponent);
        self.require(Need::Regular, is_defined, span, "0 has no power with a negative or imaginary exponent")?;
        Ok(self.terms.pow(base, exponent))
    }

    /// A definition's text has names of its own, and a built-in one has no text but that of its call.
    fn require_divisor(&mut self, divisor: Term, span: Span, dividend: Span) -> Expanded<()> {
        let (count, whole) = (self.requirements.len(), self.statement);
        self.require_nonzero(divisor, span, DIVISION)?;
        let is_own = span.source == whole.source && whole.start <= span.start && span.end <= whole.end;
        if let Some(new) = self.requirements.get_mut(count).filter(|_| is_own && dividend.start != span.start) {
            let text = Vec::from_iter(self.program.text(span).split_whitespace()).join(" ");
            let inside = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
            let deeper =
                |depth: u32, c| if c == ')' { depth.checked_sub(1) } else { Some(depth + u32::from(c == '(')) };
            let is_whole = |inside: &&str| inside.chars().try_fold(0, deeper).is_some();
            new.zero = Some(inside.filter(is_whole).map_or(text.clone(), str::to_owned));
        }
        Ok(())
    }

    pub(super) fn require_nonzero(&mut self, term: Term, span: Span, message: &'static str) -> Expanded<()> {
        let truth = self.terms.is_nonzero(term);
        self.require(Need::Regular, truth, span, message)
    }

    pub(super) fn require_real(&mut self, term: Term, span: Span) -> Expanded<()> {
        let truth = self.terms.is_real(term);
        self.require(Need::Meaningful, truth, span, "this must be real, since it is ordered or rounded")
    }

    pub(super) fn function(&mut self, function: Function, x: Term, span: Span) -> Expanded<Term> {
        let message = match function {
            Function::Log => "the logarithm of 0 is undefined",
            Function::Arg => "0 has no argument",
            Function::Atan => "`atan` is undefined at i and -i",
            Function::Atanh => "`atanh` is undefined at 1 and -1",
            Function::Tan => "`tan` has a pole here",
            Function::Tanh => "`tanh` has a pole here",
            _ => "this function has a pole here",
        };
        let is_defined = self.terms.is_regular(function, x);
        self.require(Need::Regular, is_defined, span, message)?;
        if function == Function::Floor {
            self.require_real(x, span)?;
        }
        Ok(self.terms.apply(function, x))
    }
}
