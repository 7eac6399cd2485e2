//! Comparisons of numbers and arrays, `proportional` and `similar`.

use super::array::counted;
use super::{Array, Expanded, Expander, Need, Remark, Value, error, error_with_help};
use crate::number::Function;
use crate::syntax::{Comparison, Expr, Span};
use crate::term::{Fold, Node, Relation, Term, Terms};

/// Up to this many entries, proportion is the vanishing of all 2 x 2 minors, which needs no conjugates.
const FEW_ENTRIES: usize = 64;

impl<'p> Expander<'p> {
    pub(super) fn chain(&mut self, first: &'p Expr, rest: &'p [(Comparison, Expr)]) -> Expanded<Term> {
        let mut left = (self.expand_lent(first)?, first);
        self.in_turn(rest.len(), |this, place| {
            let (comparison, operand) = &rest[place];
            let right = (this.expand_lent(operand)?, operand);
            let left = std::mem::replace(&mut left, right.clone());
            let spans = (left.1.span, right.1.span);
            let [a, b] = match comparison {
                Comparison::Equal | Comparison::NotEqual => this.sides_of_equation([left, right])?,
                _ => [this.firm(left.0, spans.0)?, this.firm(right.0, spans.1)?],
            };
            this.last_sides = Some(([a.clone(), b.clone()], Term::ZERO));
            this.compare(*comparison, (a, spans.0), (b, spans.1))
        })
    }

    /// A literal 0 beside an array is the zero of that shape.
    pub(super) fn sides_of_equation(&mut self, sides: [(Value, &Expr); 2]) -> Expanded<[Value; 2]> {
        let [mut a, mut b] = sides.clone().map(|(value, expr)| (value, expr.span));
        for (side, expr, other) in [(&mut a, sides[0].1, &sides[1].0), (&mut b, sides[1].1, &sides[0].0)] {
            side.0 = match other {
                Value::Array(array) if expr.is_zero() && array.is_square() && array.shape()[0] < usize::MAX => {
                    Value::Array(self.identity(array.shape()[0], Term::ZERO)?)
                }
                Value::Array(_) | Value::Lent(..) if expr.is_zero() => Value::Empty(Term::ZERO),
                _ => continue,
            };
        }
        self.firm_sides(a, b)
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        left: (Value, Span),
        right: (Value, Span),
    ) -> Expanded<Term> {
        let (relation, (a, a_span), (b, b_span)) = match comparison {
            Comparison::Equal | Comparison::NotEqual => {
                let span = Span { end: right.1.end, ..left.1 };
                let Some(equal) = self.equality(&left.0, &right.0, span)? else {
                    return mismatch(&left.0, &right.0, span);
                };
                return Ok(if comparison == Comparison::Equal { equal } else { self.terms.not(equal) });
            }
            Comparison::Less => (Relation::Less, left, right),
            Comparison::LessOrEqual => (Relation::LessOrEqual, left, right),
            Comparison::Greater => (Relation::Less, right, left),
            Comparison::GreaterOrEqual => (Relation::LessOrEqual, right, left),
        };
        if [&a, &b].iter().any(|side| matches!(side, Value::Local(_)) || side.square(a_span).is_ok()) {
            return error_with_help(a_span, "matrices have no order", "for `A >= B` as operators, write `psd(A - B)`");
        }
        let (a, b) = (a.number(a_span)?, b.number(b_span)?);
        self.require_real(a, a_span)?;
        self.require_real(b, b_span)?;
        Ok(self.terms.compare(relation, a, b))
    }

    /// Whether two values are equal, unless they differ in kind or shape.
    pub fn equality(&mut self, a: &Value, b: &Value, span: Span) -> Expanded<Option<Term>> {
        match (a, b) {
            (Value::Array(a), Value::Array(b))
                if a.shape() == b.shape()
                    && let Some(equal) = self.sparse_equality([a, b], span)? =>
            {
                Ok(Some(equal))
            }
            (Value::Local(_), Value::Local(_) | Value::Number(_) | Value::Empty(_))
            | (Value::Number(_) | Value::Empty(_), Value::Local(_)) => self.local_equality(a, b, span).map(Some),
            (Value::Truth(a), Value::Truth(b)) | (Value::Number(a), Value::Number(b)) => {
                Ok(Some(self.terms.equal(*a, *b)))
            }
            _ => self.in_each_entry(a, b, Terms::equal),
        }
    }

    fn in_each_entry(
        &mut self,
        a: &Value,
        b: &Value,
        mut test: impl FnMut(&mut Terms, Term, Term) -> Term,
    ) -> Expanded<Option<Term>> {
        let Some(arrays) = self.aligned(&[a.clone(), b.clone()])? else { return Ok(None) };
        let truths = self.zip(&arrays, |terms, pair| test(terms, pair[0], pair[1]))?;
        Ok(Some(self.fold_entries(Fold::All, &truths)))
    }

    pub(super) fn within(&mut self, [a, b, tolerance]: &'p [Expr; 3], span: Span) -> Expanded<Term> {
        let (a, b, eps) = ((self.expand_lent(a)?, a), (self.expand_lent(b)?, b), self.number(tolerance)?);
        let [a, b] = self.sides_of_equation([a, b])?;
        let conditions = [self.terms.is_real(eps), self.terms.compare(Relation::LessOrEqual, Term::ZERO, eps)];
        let is_tolerance = self.terms.and(&conditions);
        self.require(Need::Meaningful, is_tolerance, tolerance.span, "a tolerance must be real and at least 0")?;
        self.last_sides = Some(([a.clone(), b.clone()], eps));
        let is_close = |terms: &mut Terms, a, b| {
            if eps == Term::ZERO {
                return terms.equal(a, b);
            }
            let difference = terms.sub(a, b);
            let distance = terms.apply(Function::Abs, difference);
            terms.compare(Relation::LessOrEqual, distance, eps)
        };
        self.in_each_entry(&a, &b, is_close)?.map_or_else(|| mismatch(&a, &b, span), Ok)
    }

    /// Two vectors that are not 0 are proportional exactly when Cauchy and Schwarz's inequality is an equality.
    pub(super) fn proportional(&mut self, a: &Value, b: &Value, span: Span) -> Expanded<Term> {
        let Some(pair) = self.aligned(&[a.clone(), b.clone()])? else { return mismatch(a, b, span) };
        let (overlap, norms) = (self.inner_product(&pair[1], &pair[0])?, [self.norm(&pair[0])?, self.norm(&pair[1])?]);
        let ratio = self.terms.div(overlap, norms[1]);
        let mut truths = Vec::new();
        if pair[0].size() <= FEW_ENTRIES {
            let (a, b) = (self.entries(&pair[0])?, self.entries(&pair[1])?);
            for entries in [&a, &b] {
                let nonzero: Vec<Term> = entries.iter().map(|&entry| self.terms.is_nonzero(entry)).collect();
                truths.push(self.terms.or(&nonzero));
            }
            for (j, k) in (0..a.len()).flat_map(|j| (0..j).map(move |k| (j, k))) {
                let sides = [self.terms.mul(&[a[j], b[k]]), self.terms.mul(&[a[k], b[j]])];
                truths.push(self.terms.equal(sides[0], sides[1]));
            }
        } else {
            truths.extend(norms.map(|norm| self.terms.is_nonzero(norm)));
            let sides = [self.terms.norm(overlap), self.terms.mul(&norms)];
            truths.push(self.terms.equal(sides[0], sides[1]));
        }
        let holds = self.terms.and(&truths);
        self.remarks.push(Remark::Ratio { holds, ratio });
        Ok(holds)
    }

    pub(super) fn inner_product(&mut self, a: &Array, b: &Array) -> Expanded<Term> {
        let products = self.zip(&[a.clone(), b.clone()], |terms, pair| {
            let conjugate = terms.apply(Function::Conj, pair[0]);
            terms.mul(&[conjugate, pair[1]])
        })?;
        Ok(self.fold_entries(Fold::Sum, &products))
    }

    pub(super) fn norm(&mut self, array: &Array) -> Expanded<Term> {
        let squares = self.map(array, Terms::norm)?;
        Ok(self.fold_entries(Fold::Sum, &squares))
    }

    pub(super) fn similar(&mut self, a: &Value, b: &Value, span: Span) -> Expanded<Term> {
        let Some(pair) = self.aligned(&[a.clone(), b.clone()])? else { return mismatch(a, b, span) };
        let side = match *pair[0].shape() {
            [_, rows, columns] | [rows, columns] if rows == columns && pair[0].size() > 0 => rows,
            _ => return error(span, format!("`similar` compares lists of square matrices, not {}", a.describe())),
        };
        let mut stacks = Vec::new();
        for array in &pair {
            let stack = self.reshaped(array, vec![counted(array.size())? / side, side])?;
            stacks.push(self.operand(&stack));
        }
        self.remarks.push(Remark::Gauge(stacks[0], stacks[1]));
        Ok(self.terms.build(Node::Similar(stacks[0], stacks[1])))
    }
}

fn mismatch<T>(a: &Value, b: &Value, span: Span) -> Expanded<T> {
    let message = format!("{} cannot be compared with {}", a.describe(), b.describe());
    match (a, b) {
        (Value::Array(_), Value::Number(_)) | (Value::Number(_), Value::Array(_)) => {
            error_with_help(span, message, "only the literal 0 stands for an array; write `c*eye(n)`")
        }
        _ => error(span, message),
    }
}
