//! Spellings that the grammar would accept, but that mean something else where they are pasted from.

use super::{Parsed, Parser};
use crate::lexer::{Bracket, Kind};
use crate::{Diagnostic, Expr, ExprKind, Operator};
use rug::Integer;

impl Parser<'_> {
    /// Refuses the array or domain that opens at the next token if spaces may stand for commas in it, as they do in
    /// Julia, MATLAB and NumPy's printing: `[1 -1]`, `[a -a]`, `[[1] [0]]`.
    ///
    /// Where there are commas, `[n -1, n]` is a difference. Only an entry of bare numbers is doubted there: `[1, 0 -1]`.
    pub(super) fn refuse_spaced_entries(&self) -> Parsed<()> {
        let close = self.partners[self.at];
        let outermost =
            || std::iter::successors(Some(self.at + 1), |&at| Some(self.partners[at] + 1)).take_while(|&at| at < close);
        let is_pasted = outermost().all(|at| !self.kind(at).is_keyword() && self.kind(at) != Kind::Comma);
        let (mut gap, mut is_bare) = (None, true);
        for at in outermost().chain([close]) {
            if at < close && self.kind(at) != Kind::Comma {
                gap = gap.or(self.could_start_an_entry(at).then_some(at));
                is_bare &= matches!(self.kind(at), Kind::Number | Kind::Operator(_));
            } else if let Some(at) = gap.filter(|_| is_pasted || is_bare) {
                let other = match self.word(at) {
                    "[" => "to index, leave out the space".to_owned(),
                    sign => format!("for one entry, write a space after the `{sign}` too"),
                };
                return Err(self
                    .error(at, "this could start a new entry, or go on with the last")
                    .with_help(format!("between entries, write a comma; {other}")));
            } else {
                (gap, is_bare) = (None, true);
            }
        }
        Ok(())
    }

    /// Whether a space parts a token from a value before it, and it is a sign that touches its operand or opens a row.
    fn could_start_an_entry(&self, at: usize) -> bool {
        let row_ends = self.kind(at - 1) == Kind::Close(Bracket::Square);
        let value_ends = matches!(self.kind(at - 1), Kind::Number | Kind::Name | Kind::Close(_));
        !self.touches_previous(at)
            && match self.kind(at) {
                Kind::Operator(Operator::Add | Operator::Subtract) => value_ends && self.touches_previous(at + 1),
                Kind::Open(Bracket::Square) => row_ends,
                _ => false,
            }
    }

    /// Refuses the `//` at `at`, the last operator of a product, if it is spelled as Julia's fractions are: with no
    /// spaces, and either after a 1 or between whole numbers that follow no name, as in `x*1//n` and `-3//2`.
    ///
    /// So `n*3//2` rounds down as it does in Python. In `4//2` the two readings agree.
    pub(super) fn refuse_julia_fraction(&self, at: usize, first: &Expr, rest: &[(Operator, Expr)]) -> Parsed<()> {
        let mut factors = [first].into_iter().chain(rest.iter().map(|step| &step.1)).rev();
        let (Some(below), Some(above)) = (factors.next(), factors.next()) else { return Ok(()) };
        let is_tight = self.kind(at - 1) == Kind::Number && self.touches_previous(at) && self.touches_previous(at + 1);
        let is_fraction = is_tight
            && match (whole(above), whole(below)) {
                (Some(above), Some(below)) if above.is_divisible(below) => false,
                (Some(above), _) if *above == 1 => true,
                (Some(_), Some(_)) => factors.all(|factor| whole(factor).is_some()),
                _ => false,
            };
        if !is_fraction {
            return Ok(());
        }
        Err(Diagnostic::new(above.span.to(below.span), "`//` rounds down here, but makes a fraction in Julia")
            .with_help("for the exact fraction, write `/`; to round down, write ` // ` with spaces"))
    }
}

/// The size of a whole number that is written out, with or without a sign.
fn whole(expr: &Expr) -> Option<&Integer> {
    match &expr.kind {
        ExprKind::Number(value) => value.is_integer().then(|| value.numer()),
        ExprKind::Negate(operand) => whole(operand),
        _ => None,
    }
}
