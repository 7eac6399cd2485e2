//! `sum`, `prod` and their like, and the arrays that comprehensions build.

use super::array::{Cut, Place};
use super::assembly::Assembly;
use super::comprehension::{Piece, Purpose};
use super::domain::Domain;
use super::{Array, Expanded, Expander, Halt, Need, Value, error, error_with_help};
use crate::syntax::{Clause, Comprehension, Reduction, Span};
use crate::term::{Fold, Term, Terms, Var};

fn combine(terms: &mut Terms, fold: Fold, items: &[Term]) -> Term {
    match fold {
        Fold::Sum => terms.add(items),
        Fold::Product => terms.mul(items),
        Fold::All => terms.and(items),
        Fold::Max => terms.max(items),
    }
}

fn first_value(pieces: &[Piece<Value>], wanted: &impl Fn(&Value) -> bool) -> Option<Value> {
    pieces.iter().find_map(|piece| match piece {
        Piece::One(value) => wanted(value).then(|| value.clone()),
        Piece::Guarded(_, inside) | Piece::Over(_, inside) => first_value(inside, wanted),
    })
}

fn borrow_shapes(pieces: &mut [Piece<Value>]) {
    for piece in pieces {
        match piece {
            Piece::One(value) => *value = value.borrowed().0,
            Piece::Guarded(_, inside) | Piece::Over(_, inside) => borrow_shapes(inside),
        }
    }
}

type Leaf<'a, 'p> = &'a mut dyn FnMut(&mut Expander<'p>, &Value) -> Expanded<Term>;

impl<'p> Expander<'p> {
    pub(super) fn combine(&mut self, fold: Fold, items: &[Term]) -> Term {
        combine(&mut self.terms, fold, items)
    }

    pub(super) fn reduce_comprehension(&mut self, reduction: Reduction, what: &'p Comprehension) -> Expanded<Value> {
        let is_ordered = matches!(reduction, Reduction::Prod | Reduction::Kron);
        let purpose = if is_ordered { Purpose::Ordered } else { Purpose::Unordered };
        if reduction == Reduction::Sum {
            self.begin_sum(what);
        }
        let mut pieces = self.pieces(&what.clauses, purpose, &mut |this| {
            let value = match this.expand_lent(&what.body)? {
                Value::Lent(array, is_empty)
                    if reduction == Reduction::Sum || reduction == Reduction::Prod && array.is_square() =>
                {
                    return Ok(Value::Lent(array, is_empty));
                }
                value => this.firm(value, what.body.span)?,
            };
            this.check_operand(reduction, &value, what.body.span).map(|()| value)
        })?;
        let mut is_empty = Term::ZERO;
        if first_value(&pieces, &|value| matches!(value, Value::Array(_) | Value::Lent(..))).is_some() {
            is_empty = self.fold(Fold::All, &pieces, Term::ONE, &mut |_, value| Ok(value.borrowed().1))?;
            borrow_shapes(&mut pieces);
        }
        if reduction == Reduction::Sum {
            self.end_sum(&pieces, what.body.span);
        }
        let reduced = self.reduce(reduction, &pieces, what.body.span);
        // Shapes that clash may belong to terms that never occur together.
        match (&reduced, self.guard_variable(&pieces, &[])) {
            (Err(Halt::Error(_)), Some(variable)) => Err(Halt::NeedsValue(variable)),
            _ if reduction == Reduction::Kron => reduced,
            _ => Ok(reduced?.borrowed().0.lent(is_empty)),
        }
    }

    /// A variable of an enclosing clause on which a guard depends.
    fn guard_variable(&self, pieces: &[Piece<Value>], own: &[Var]) -> Option<Var> {
        pieces.iter().find_map(|piece| match piece {
            Piece::One(_) => None,
            Piece::Over(variables, inside) => self.guard_variable(inside, &[own, variables].concat()),
            Piece::Guarded(guard, inside) => {
                let outer = self.terms.free(*guard).iter().copied().find(|variable| !own.contains(variable));
                outer.or_else(|| self.guard_variable(inside, own))
            }
        })
    }

    /// A reduction of several arguments, or of the elements of one.
    pub(super) fn reduce_arguments(&mut self, reduction: Reduction, values: &[Value], span: Span) -> Expanded<Value> {
        let (variables, values) = match values {
            [Value::Array(array)] if array.listed().is_none() => {
                let variables = self.fresh_axis(array, 0);
                let row = self.section(array, &[Cut::Fixed(Place::Spelled(variables.clone()))])?;
                (variables, vec![Value::from_array(row)])
            }
            [only] => {
                let domain = self.finite_domain(only, span)?;
                (Vec::new(), self.elements(&domain, span)?)
            }
            _ => (Vec::new(), values.to_vec()),
        };
        let ((), required) =
            self.apart(|this| values.iter().try_for_each(|value| this.check_operand(reduction, value, span)))?;
        let required = self.terms.fold(Fold::All, &variables, required);
        self.keep(required);
        self.reduce(reduction, &[Piece::Over(variables, values.into_iter().map(Piece::One).collect())], span)
    }

    fn check_operand(&mut self, reduction: Reduction, value: &Value, span: Span) -> Expanded<()> {
        match (reduction, value) {
            (Reduction::All | Reduction::Any, _) => value.truth(span).map(drop),
            (Reduction::Min | Reduction::Max, _) => self.require_real(value.number(span)?, span),
            (Reduction::Prod, Value::Array(array)) if array.shape().len() != 2 => error_with_help(
                span,
                format!("`prod` multiplies numbers or matrices, and this is {}", value.describe()),
                "`kron` gives the tensor product",
            ),
            (_, Value::Array(_)) | (Reduction::Sum | Reduction::Prod, Value::Local(_)) => Ok(()),
            _ => value.number(span).map(drop),
        }
    }

    fn reduce(&mut self, reduction: Reduction, pieces: &[Piece<Value>], span: Span) -> Expanded<Value> {
        if first_value(pieces, &|value| matches!(value, Value::Local(_))).is_some() {
            return self.reduce_locals(reduction, pieces, span);
        }
        let model = first_value(pieces, &|value| matches!(value, Value::Array(_)));
        let is_empty = first_value(pieces, &|value| !matches!(value, Value::Empty(_))).is_none();
        let scalar = if is_empty { Value::Empty } else { Value::Number };
        let number: Leaf = &mut |_, value| value.number(span);
        Ok(match (reduction, model) {
            (Reduction::All, _) => Value::Truth(self.fold(Fold::All, pieces, Term::ONE, &mut |_, v| v.truth(span))?),
            (Reduction::Any, _) => {
                let none =
                    self.fold(Fold::All, pieces, Term::ONE, &mut |this, v| Ok(this.terms.not(v.truth(span)?)))?;
                Value::Truth(self.terms.not(none))
            }
            (Reduction::Max, _) => Value::Number(self.extreme(pieces, Term::ONE, span)?),
            (Reduction::Min, _) => Value::Number(self.extreme(pieces, Term::MINUS_ONE, span)?),
            (Reduction::Sum, None) => scalar(self.fold(Fold::Sum, pieces, Term::ZERO, number)?),
            (Reduction::Prod, None) => scalar(self.fold(Fold::Product, pieces, Term::ONE, number)?),
            (Reduction::Kron, None) => Value::Number(self.fold(Fold::Product, pieces, Term::ONE, number)?),
            (Reduction::Sum, Some(model)) => self.sum_of_arrays(pieces, &model, span)?,
            (Reduction::Prod, Some(_)) => {
                let mut factors = Vec::new();
                for (guard, value) in self.spell_out(pieces)? {
                    let options = [value, Value::Empty(Term::ONE)];
                    factors.push(match guard {
                        Term::ONE => options[0].clone(),
                        _ => {
                            self.merge(guard, &options, span, |terms, both| terms.choose(guard, both[0], both[1]))?
                                .borrowed()
                                .0
                        }
                    });
                }
                self.ordered_product(&factors, span)?
            }
            (Reduction::Kron, Some(_)) => {
                let factors = self.list(pieces, span)?;
                self.kron(&factors, span)?
            }
        })
    }

    /// Folds what `leaf` makes of each value. A case that a guard excludes counts as `neutral`.
    fn fold(&mut self, fold: Fold, pieces: &[Piece<Value>], neutral: Term, leaf: Leaf<'_, 'p>) -> Expanded<Term> {
        let mut items = Vec::with_capacity(pieces.len());
        for piece in pieces {
            items.push(match piece {
                Piece::One(value) => leaf(self, value)?,
                Piece::Guarded(guard, inside) => {
                    let inside = self.fold(fold, inside, neutral, leaf)?;
                    self.terms.choose(*guard, inside, neutral)
                }
                Piece::Over(variables, inside) => {
                    let inside = self.fold(fold, inside, neutral, leaf)?;
                    self.terms.fold(fold, variables, inside)
                }
            });
        }
        self.spend(items.len())?;
        Ok(if items.is_empty() { neutral } else { self.combine(fold, &items) })
    }

    /// `sign` times the greatest of `sign` times the values.
    fn extreme(&mut self, pieces: &[Piece<Value>], sign: Term, span: Span) -> Expanded<Term> {
        let none = self.fold(Fold::All, pieces, Term::ONE, &mut |_, _| Ok(Term::ZERO))?;
        let some = self.terms.not(none);
        self.require(Need::Meaningful, some, span, "there is no value here to be the least or the greatest")?;
        // An excluded case counts as the least of 0 and the others, which is below or at each of them.
        let opposite: Leaf = &mut |this, value| Ok(this.terms.mul(&[Term::MINUS_ONE, sign, value.number(span)?]));
        let depth = self.fold(Fold::Max, pieces, Term::ZERO, opposite)?;
        let floor = self.terms.neg(depth);
        let floor = self.terms.with_fresh_binders(floor);
        let signed: Leaf = &mut |this, value| Ok(this.terms.mul(&[sign, value.number(span)?]));
        let greatest = self.fold(Fold::Max, pieces, floor, signed)?;
        Ok(self.terms.mul(&[sign, greatest]))
    }

    fn sum_of_arrays(&mut self, pieces: &[Piece<Value>], model: &Value, span: Span) -> Expanded<Value> {
        let mut parts = vec![Value::Empty(Term::ZERO)];
        for piece in pieces {
            parts.push(match piece {
                Piece::One(value) => value.clone(),
                Piece::Guarded(guard, inside) => {
                    let inside = self.sum_of_arrays(inside, model, span)?;
                    self.transformed(&inside, |terms, entry| terms.choose(*guard, entry, Term::ZERO))?
                }
                Piece::Over(variables, inside) => {
                    let inside = self.sum_of_arrays(inside, model, span)?;
                    self.transformed(&inside, |terms, entry| terms.fold(Fold::Sum, variables, entry))?
                }
            });
        }
        parts[0] = self.transformed(model, |_, _| Term::ZERO)?;
        match self.aligned(&parts)? {
            Some(arrays) => {
                let sum = self.zip(&arrays, Terms::add)?;
                Ok(Value::from_array(self.assembled(sum, || Assembly::Sum(arrays[1..].to_vec()))))
            }
            None => error(span, format!("the terms of this sum differ in shape: one is {}", model.describe())),
        }
    }

    /// `[body clauses]`.
    pub(super) fn array_comprehension(&mut self, what: &'p Comprehension, span: Span) -> Expanded<Value> {
        let pieces = self.pieces(&what.clauses, Purpose::Ordered, &mut |this| {
            let value = this.expand(&what.body)?;
            if matches!(value, Value::Array(_)) { Ok(value) } else { value.number(what.body.span).map(|_| value) }
        })?;
        let (mut variables, mut inside) = (Vec::new(), &pieces[..]);
        while let [Piece::Over(more, deeper)] = inside {
            variables.extend(more);
            inside = deeper;
        }
        let array = match inside {
            [Piece::One(Value::Number(entry))] if !variables.is_empty() => {
                self.along(variables, &Array::scalar(*entry))
            }
            [Piece::One(Value::Array(row))] if !variables.is_empty() && row.size() > 0 => {
                self.along(variables, row).with_labels([&[None], row.labels()].concat())
            }
            _ => {
                let rows = self.list(&pieces, span)?;
                self.array_of(&rows, span)?.array(span)?.clone()
            }
        };
        let [Clause::For(names, domain)] = &what.clauses[..] else { return Ok(Value::Array(array)) };
        let value = self.expand(domain)?;
        let domain: std::rc::Rc<Domain> = self.domain(&value, span)?;
        let labels = [&[Some((names.join(", "), domain))], array.labels().get(1..).unwrap_or_default()].concat();
        Ok(Value::Array(array.with_labels(labels)))
    }

    /// `[a, b, ...]`.
    pub(super) fn array_of(&mut self, rows: &[Value], span: Span) -> Expanded<Value> {
        if let Some(entries) = rows.iter().map(|row| if let Value::Number(t) = row { Some(*t) } else { None }).collect()
        {
            return Ok(Value::Array(Array::new::<Vec<Term>>(vec![rows.len()], entries)));
        }
        if let Some(other) = rows.iter().find(|row| matches!(row, Value::Truth(_) | Value::Domain(_) | Value::Local(_)))
        {
            return error(span, format!("an array holds numbers, and one entry here is {}", other.describe()));
        }
        let Some(arrays) = self.aligned(rows)? else {
            let first = rows[0].describe();
            let other = rows.iter().map(Value::describe).find(|other| *other != first).unwrap_or_default();
            return error(span, format!("this array is ragged: one row is {first} and another is {other}"));
        };
        Ok(Value::Array(self.stack(&arrays)?))
    }
}
