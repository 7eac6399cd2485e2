//! Numbers, sums, products and powers.

use super::Typesetter;
use super::piece::{BREAK, Level, Piece, operator};
use crate::syntax::{Expr, ExprKind, Operator};

/// A number as it is written, with any exponent raised.
pub(super) fn literal(text: &str) -> Piece {
    let text = text.replace('_', "").replace('-', "−");
    let Some((digits, exponent)) = text.split_once(['e', 'E']) else { return Piece::digits(&text) };
    let power = Piece::digits("10").raised(&Piece::digits(exponent.trim_start_matches('+')));
    // It is bracketed in a product, so that no neighbouring factor seems to belong to it.
    if digits == "1" { power } else { Piece::digits(digits).then(&operator("×"), power, Level::Tensor) }
}

impl<'p> Typesetter<'p> {
    /// Operators of one precedence, from left to right.
    pub(super) fn arithmetic(&mut self, first: &'p Expr, rest: &'p [(Operator, Expr)]) -> Piece {
        if matches!(rest[0].0, Operator::Add | Operator::Subtract) {
            return self.sum(first, rest);
        }
        // The source's -a*b/c is ((-a)*b)/c. The sign commutes with these operators, though not with `//`, `%` or `^`.
        let is_linear = |operator| matches!(operator, Operator::Multiply | Operator::Divide | Operator::MatrixProduct);
        let (first, is_negative) = match &first.kind {
            ExprKind::Negate(operand) if rest.iter().all(|step| is_linear(step.0)) => (&**operand, true),
            _ => (first, false),
        };
        let first = self.expr(first);
        let value = rest.iter().fold(first, |left, (operation, right)| self.apply(left, *operation, right));
        if is_negative { value.negated() } else { value }
    }

    /// A big operator is bracketed if it might seem to take in the next term, unless that has one of its own.
    fn sum(&mut self, first: &'p Expr, rest: &'p [(Operator, Expr)]) -> Piece {
        let (mut sum, mut last) = (Piece::list([]), self.expr(first).at_least(Level::Signed));
        let mut sign = String::new();
        for (operation, term) in rest {
            let term = self.expr(term).at_least(Level::Tensor);
            sum = sum.then(&sign, if term.is_open { last } else { last.closed() }, Level::Sum);
            let symbol = if *operation == Operator::Add { "+" } else { "−" };
            (sign, last) = (format!("{BREAK}<mo form=\"infix\">{symbol}</mo>"), term);
        }
        sum.then(&sign, last, Level::Sum)
    }

    fn apply(&mut self, left: Piece, operation: Operator, right: &'p Expr) -> Piece {
        match operation {
            Operator::Add | Operator::Subtract => unreachable!("a run has one precedence"),
            Operator::Multiply => left.times(self.expr(right)),
            Operator::MatrixProduct => {
                let right = self.expr(right).at_least(Level::Operator);
                left.at_least(Level::Product).closed().then(&operator("⋅"), right, Level::Product)
            }
            Operator::Divide => left.over(self.expr(right)),
            Operator::FloorDivide => left.over(self.expr(right)).between("⌊", "⌋"),
            Operator::Modulo => {
                let sign = "<mo lspace=\"0.28em\" rspace=\"0.28em\">mod</mo>";
                left.at_least(Level::Fraction).then(sign, self.expr(right).at_least(Level::Fraction), Level::Modulo)
            }
            Operator::Power | Operator::StarPower => left.raised(&self.exponent(right)),
        }
    }

    /// A quotient of two atoms is written with a slash, which is legible at that size.
    pub(super) fn exponent(&mut self, expr: &'p Expr) -> Piece {
        if let ExprKind::Arithmetic(first, rest) = &expr.kind
            && let [(Operator::Divide, second)] = &rest[..]
            && is_single(if let ExprKind::Negate(operand) = &first.kind { operand } else { first })
            && is_single(second)
        {
            let (first, second) = (self.expr(first), self.expr(second).at_least(Level::Raised));
            return first.then("<mo lspace=\"0\" rspace=\"0\">/</mo>", second, Level::Signed);
        }
        self.expr(expr)
    }
}

fn is_single(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Defined(_, arguments) => arguments.is_empty(),
        kind => matches!(kind, ExprKind::Number(_) | ExprKind::Pi | ExprKind::Local(_)),
    }
}
