//! Built-in functions that have a notation of their own.

use super::Typesetter;
use super::piece::{End, Level, Piece, operator};
use crate::number::Function;
use crate::syntax::{Builtin, Expr, ExprKind, Reduction};

/// The longest source text of an exponent that is raised above `e`.
const LONGEST_EXPONENT: usize = 16;

/// The value of an integer that is written out.
pub(super) fn integer(expr: &Expr) -> Option<i128> {
    match &expr.kind {
        ExprKind::Number(value) => value.numer().to_i64().filter(|_| value.is_integer()).map(i128::from),
        ExprKind::Negate(operand) => integer(operand).map(|value| -value),
        _ => None,
    }
}

fn whole(value: i128) -> Piece {
    let digits = Piece::digits(&value.abs().to_string());
    if value < 0 { digits.negated() } else { digits }
}

fn dots() -> Piece {
    Piece::upright("…")
}

/// The elements of a `range` or an `at_least` whose arguments are written out.
fn progression(builtin: Builtin, arguments: &[Expr]) -> Option<Piece> {
    let (start, end, step) = match (builtin, &arguments.iter().map(integer).collect::<Option<Vec<_>>>()?[..]) {
        (Builtin::AtLeast, &[start]) => return Some(Piece::list([whole(start), whole(start + 1), dots()])),
        (_, &[end]) => (0, end, 1),
        (_, &[start, end]) => (start, end, 1),
        (_, &[start, end, step]) if step > 0 => (start, end, step),
        _ => return None,
    };
    let (count, element) = ((end - start + step - 1) / step, |at: i128| whole(start + at * step));
    Some(match count {
        ..=4 => Piece::list((0..count).map(element)),
        _ => Piece::list([element(0), element(1), dots(), element(count - 1)]),
    })
}

impl<'p> Typesetter<'p> {
    /// `text` is the source of the call. Any other function keeps the name that it has there.
    pub(super) fn builtin(&mut self, builtin: Builtin, text: &str, arguments: &'p [Expr]) -> Piece {
        let name = text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(text);
        let mark = |symbol| Piece::leaf(operator(symbol), End::Other);
        match (builtin, arguments) {
            (Builtin::Scalar(Function::Exp), [x])
                if self.program.text(x.span).len() <= LONGEST_EXPONENT
                    && !self.is_taken("e")
                    && let exponent = self.exponent(x)
                    && !exponent.is_tall =>
            {
                Piece::upright("e").raised(&exponent)
            }
            (Builtin::Scalar(Function::Sqrt), [x]) => {
                let inside = self.expr(x);
                let root = Piece::leaf(format!("<msqrt>{}</msqrt>", inside.row()), End::Other);
                Piece { level: Level::Raised, is_tall: inside.is_tall, ..root }
            }
            (Builtin::Scalar(Function::Abs), [x]) => {
                // Bars do not show which way they face.
                let inside = self.expr(x);
                let inside = if inside.xml.contains(">|<") { inside.between("(", ")") } else { inside };
                Piece { ends: [End::Other; 2], ..inside.between("|", "|") }
            }
            (Builtin::Norm, [x]) => self.expr(x).between("‖", "‖"),
            (Builtin::Scalar(Function::Floor), [x]) => self.expr(x).between("⌊", "⌋"),
            (Builtin::Scalar(Function::Conj), [x]) => self.expr(x).raised(&mark("∗")),
            (Builtin::Transpose, [x]) => self.expr(x).raised(&mark("𝖳")),
            (Builtin::Dagger, [x]) => self.expr(x).raised(&mark("†")),
            (Builtin::Inv, [x]) => self.expr(x).raised(&whole(-1)),
            (Builtin::Eye, [size]) => Piece::upright("𝟙").lowered(&self.expr(size)),
            (Builtin::Factorial, [n]) => {
                let sign = Piece::leaf("<mo lspace=\"0\" rspace=\"0\">!</mo>".into(), End::Other);
                self.expr(n).at_least(Level::Lowered).then("", sign, Level::Raised)
            }
            (Builtin::Binomial, [n, k]) => {
                let xml = format!("<mfrac linethickness=\"0\">{}{}</mfrac>", self.expr(n).row(), self.expr(k).row());
                Piece { is_tall: true, ..Piece::leaf(xml, End::Other) }.between("(", ")")
            }
            (Builtin::Reduce(Reduction::Kron), [_, _, ..]) => {
                let factors = self.all(arguments).into_iter().map(|factor| factor.at_least(Level::Raised));
                Piece::joined(factors, &operator("⊗"), Level::Tensor)
            }
            (Builtin::Range | Builtin::AtLeast, _) if let Some(elements) = progression(builtin, arguments) => {
                elements.between("{", "}")
            }
            _ => Piece::upright(name).call(self.all(arguments)),
        }
    }

    /// A function that the language itself defines.
    pub(super) fn derived(&mut self, name: &str, arguments: &'p [Expr]) -> Piece {
        let mut pieces = self.all(arguments);
        match name {
            "ceil" => pieces.remove(0).between("⌈", "⌉"),
            "opnorm" => pieces.remove(0).between("‖", "‖").lowered(&Piece::upright("op")),
            "comm" => Piece::list(pieces).between("[", "]").lowered(&Piece::upright("−")),
            "anticomm" => Piece::list(pieces).between("[", "]").lowered(&Piece::upright("+")),
            "psd" => pieces.remove(0).at_least(Level::Sum).then(&operator("⪰"), Piece::digits("0"), Level::Relation),
            "annihilate" => Piece::upright("ĉ").lowered(&pieces[0]),
            "create" => Piece::upright("ĉ").lowered(&pieces[0]).raised(&Piece::leaf(operator("†"), End::Other)),
            _ => Piece::upright(name).call(pieces),
        }
    }

    pub(super) fn derivative(&mut self, body: &'p Expr, variable: &'p Expr, order: Option<&'p Expr>) -> Piece {
        let order = order.map(|order| self.expr(order));
        let raised = |base: Piece| order.iter().fold(base, Piece::raised);
        let below = Piece::upright("∂").then("", raised(self.expr(variable)), Level::Product);
        let whole =
            raised(Piece::upright("∂")).over(below).then("", self.expr(body).between("(", ")"), Level::Operator);
        Piece { is_open: true, ..whole }
    }
}
