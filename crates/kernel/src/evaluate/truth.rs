//! What is left of a truth, and the signs that the structure of a term shows.

use super::{Evaluation, Number};
use crate::number::Signs;
use crate::term::{Fold, Op, Sort, Term, radices};
use certensor_syntax::Function::{Abs, Conj, Cosh, Exp, Re, Sinh, Sqrt, Tanh};

/// The most terms of a sum whose signs are looked at one by one.
const MAX_SIGNED_TERMS: usize = 1 << 12;

impl Evaluation {
    /// A truth with no free digit, which holds just where this one does: 1 or 0 if that is settled.
    pub(super) fn truth(&mut self, term: Term) -> Term {
        if term == Term::ZERO || term == Term::ONE {
            return term;
        }
        self.remembered(
            term,
            |results| &mut results.truths,
            |this, _| {
                let open = this.context.recalled(term).unwrap_or_else(|| this.compute_truth(term));
                this.context.recalled(open).unwrap_or(open)
            },
        )
    }

    fn compute_truth(&mut self, term: Term) -> Term {
        let node = term.node();
        let unless_false = |truth: Term| (truth != Term::ZERO).then_some(truth);
        match node.parts() {
            (Op::Not, &[truth]) => !self.truth(truth),
            (Op::Pole, &[truth]) => self.truth(truth),
            (Op::And, truths) => {
                let open: Option<Vec<Term>> = truths.iter().map(|&truth| unless_false(self.truth(truth))).collect();
                open.map_or(Term::ZERO, Term::all)
            }
            (Op::If, &[condition, a, b]) => match self.truth(condition) {
                Term::ONE => self.truth(a),
                Term::ZERO => self.truth(b),
                open => match [(open, a), (!open, b)].map(|(taken, truth)| self.where_taken(taken, truth)) {
                    [Some(a), Some(b)] => open.choose(a, b),
                    [a, b] => a.or(b).unwrap_or(Term::ONE),
                },
            },
            (Op::Select, [place, items @ ..]) if let Some(item) = self.selected(*place, items) => self.truth(item),
            (Op::Equal, &[a, b]) if self.expansion.width > 0 && a.sort() > Sort::Integer && self.cancels(a - b) => {
                Term::ONE
            }
            (Op::Equal, &[a, b]) => self.compare(term, [a, b], Signs::ZERO),
            (Op::Less, &[a, b]) => self.compare(term, [b, a].map(|side| side.apply(Re)), Signs::POSITIVE),
            (Op::Fold(Fold::All, digits), &[body]) => match body.node().parts() {
                // Each part is enumerated over its own digits only.
                (Op::And, truths) => self.truth(Term::all(truths.iter().map(|&x| Term::fold(Fold::All, digits, x)))),
                (Op::If, &[_, narrower, Term::ONE])
                    if narrower.digits().len() < body.digits().len()
                        && self.truth(Term::fold(Fold::All, digits, narrower)) == Term::ONE =>
                {
                    Term::ONE
                }
                _ => self.each(digits, |this| unless_false(this.truth(body))).map_or(Term::ZERO, Term::all),
            },
            _ if self.closed(term) != term => self.truth(self.closed(term)),
            (Op::Over(Fold::All, _), _) => self.context.everywhere(term),
            // Equal entries give the same truth, however they are written.
            (Op::Similar(_), entries) => {
                Term::new(node.op.clone(), entries.iter().map(|&x| self.context.form(x).term()).collect())
            }
            (Op::Bounded(_), _) if let Ok(terms) = self.context.unbounded_terms(term) => {
                self.truth(Term::all(terms.iter().map(|(_, coefficient)| coefficient.term().equals(0))))
            }
            _ => term,
        }
    }

    /// A truth under a condition, unless the hypotheses rule that out.
    fn where_taken(&mut self, condition: Term, truth: Term) -> Option<Term> {
        if truth == Term::ONE {
            return Some(truth);
        }
        self.under(condition, |this| (!this.context.is_absurd()).then(|| this.truth(truth)))
    }

    /// Whether `a - b` has one of some signs, as the comparison `term` asks.
    fn compare(&mut self, term: Term, [a, b]: [Term; 2], wanted: Signs) -> Term {
        let verdict =
            |signs: Signs| (signs.within(wanted) || signs.within(!wanted)).then(|| signs.within(wanted).into());
        let plain = match [a, b].map(|side| self.number(side)) {
            [a, b] if let (Some(a), Some(b)) = (a.as_rational(), b.as_rational()) => Signs::of(a.cmp(&b)),
            [Number::Exact(a), Number::Exact(b)] => self.context.signs(&(a - b)),
            _ => Signs::ANY,
        };
        verdict(plain).or_else(|| verdict(self.signs(a - b))).unwrap_or_else(|| self.closed(term))
    }

    /// The signs of a number, by its value and by those of its parts: a sum of squares need not look like one once it is
    /// multiplied out. This is what checks a certificate of positivity, or of membership in an ideal.
    pub(super) fn signs(&mut self, term: Term) -> Signs {
        self.remembered(
            term,
            |results| &mut results.structural_signs,
            |this, _| {
                let own = match this.number(term) {
                    Number::Exact(form) => this.context.signs(&form),
                    Number::Enclosed(ball) => return ball.signs(),
                };
                let own = if term.sort() <= Sort::Real { own & Signs::REAL } else { own };
                if own.is_single() { own } else { own & this.signs_by_parts(term) }
            },
        )
    }

    pub(super) fn signs_by_parts(&mut self, term: Term) -> Signs {
        let count = |digits: &[_]| radices(digits).into_iter().fold(1, usize::saturating_mul);
        let of_modulus = |signs: Signs| match signs {
            Signs::ZERO => signs,
            _ => Signs::POSITIVE | signs & Signs::ZERO,
        };
        match term.node().parts() {
            (Op::Add, terms) => {
                terms.iter().fold(Signs::ZERO, |sum, &x| if sum == Signs::ANY { sum } else { sum + self.signs(x) })
            }
            (Op::Mul, &[x, y]) if y == x.apply(Conj) || x == y.apply(Conj) => of_modulus(self.signs(x)),
            (Op::Mul, factors) => factors
                .iter()
                .fold(Signs::POSITIVE, |all, &x| if all == Signs::ZERO { all } else { all * self.signs(x) }),
            (Op::Pow, &[x, y]) => {
                match (self.signs(x), y.as_number().filter(|y| y.is_integer()).and_then(|y| y.numer().to_i32())) {
                    (signs, Some(n)) => signs.pow(n.into()),
                    (Signs::POSITIVE, _) if self.signs(y).within(Signs::REAL) => Signs::POSITIVE,
                    (signs, _) if signs.within(Signs::NONNEGATIVE) && self.signs(y).within(Signs::REAL) => {
                        Signs::NONNEGATIVE
                    }
                    (signs, _) if signs.within(Signs::NONZERO) => Signs::NONZERO,
                    _ => Signs::ANY,
                }
            }
            (Op::Apply(Abs), &[x]) => of_modulus(self.signs(x)),
            (Op::Apply(Conj), &[x]) => self.signs(x),
            (Op::Apply(Re), &[x]) if self.signs(x).within(Signs::REAL) => self.signs(x) & self.signs_by_parts(x),
            // On the real line both rise through 0.
            (Op::Apply(Sinh | Tanh), &[x]) if self.signs(x).within(Signs::REAL) => self.signs(x),
            (Op::Apply(Sqrt), &[x]) if self.signs(x).within(Signs::NONNEGATIVE) => self.signs(x),
            (Op::Apply(Exp | Cosh), &[x]) if self.signs(x).within(Signs::REAL) => Signs::POSITIVE,
            (Op::If, &[condition, a, b]) => match self.truth(condition) {
                Term::ONE => self.signs(a),
                Term::ZERO => self.signs(b),
                open => self.under(open, |this| this.signs(a)) | self.under(!open, |this| this.signs(b)),
            },
            (Op::Fold(Fold::Sum, digits), &[body]) if count(digits) <= MAX_SIGNED_TERMS => {
                let each = self.each(digits, |this| Some(this.signs(body)).filter(|&signs| signs != Signs::ANY));
                each.map_or(Signs::ANY, |each| each.into_iter().fold(Signs::ZERO, |sum, signs| sum + signs))
            }
            (Op::Over(..), _) => self.context.fold_signs(self.closed(term)),
            _ => Signs::ANY,
        }
    }
}
