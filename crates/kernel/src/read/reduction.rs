//! `sum`, `prod` and their like.

use super::axis::{Axis, Binder, Index, Part, bind};
use super::clauses::{Piece, Use, written_out};
use super::local::Local;
use super::matrix::{chain, kron};
use super::{Array, Read, Reader, Unread, Value};
use crate::term::{Fold, Term};
use certensor_syntax::{Comprehension, Expr, ExprKind, Operator, Reduction};

/// Whether some case occurs whose value passes a test.
fn occurs(pieces: &[Piece], test: fn(&Value) -> bool) -> Term {
    Term::any(pieces.iter().map(|piece| match piece {
        Piece::One(value) => test(value).into(),
        Piece::Guarded(guard, inside) => Term::all([*guard, occurs(inside, test)]),
        Piece::Over(binders, inside) => !bind(Fold::All, binders, !occurs(inside, test)),
    }))
}

/// Spins stay names where the order of the cases does not matter.
fn usage(reduction: Reduction) -> Use {
    match reduction {
        Reduction::Sum => Use::Summed,
        Reduction::All | Reduction::Any => Use::Named,
        Reduction::Prod | Reduction::Kron | Reduction::Min | Reduction::Max => Use::WrittenOut,
    }
}

impl<'p> Reader<'p> {
    pub(super) fn reduce_comprehension(&mut self, reduction: Reduction, what: &'p Comprehension) -> Read<Value> {
        self.comprehension(what, usage(reduction), |this, pieces| this.reduce(reduction, pieces))
    }

    /// An operand, and the truth that it has its shape. Beside `@`, a product of matrices may be empty.
    pub(super) fn operand(&mut self, expr: &'p Expr, operator: Option<Operator>) -> Read<(Value, Term)> {
        let (ExprKind::Reduce(Reduction::Prod, what), Some(Operator::MatrixProduct)) = (&expr.kind, operator) else {
            return Ok((self.read(expr)?, Term::ONE));
        };
        let mut has_shape = Term::ONE;
        let product = self.comprehension(what, Use::WrittenOut, |this, pieces| {
            has_shape = occurs(&pieces, |value| matches!(value, Value::Array(_)));
            this.combined(Fold::Product, &pieces)
        })?;
        Ok(if matches!(product, Value::Array(_)) { (product, has_shape) } else { (product, Term::ONE) })
    }

    /// A reduction of several arguments, or of the elements of one.
    pub(super) fn reduce_arguments(&mut self, reduction: Reduction, values: &[Value]) -> Read<Value> {
        let [only] = values else { return self.reduce(reduction, values.iter().cloned().map(Piece::One).collect()) };
        let elements = self.each_element(&*only.domain()?, 1, usage(reduction), |this| {
            Ok(this.slots[this.slots.len() - 1].0.clone())
        })?;
        let piece = |(binders, value): (Vec<Binder>, Value)| match binders.is_empty() {
            true => Piece::One(value),
            false => Piece::Over(binders, vec![Piece::One(value)]),
        };
        self.reduce(reduction, elements.into_iter().map(piece).collect())
    }

    fn reduce(&mut self, reduction: Reduction, pieces: Vec<Piece>) -> Read<Value> {
        match reduction {
            Reduction::All => self.truths(&pieces, true).map(Value::Truth),
            Reduction::Any => self.truths(&pieces, false).map(|none| Value::Truth(!none)),
            Reduction::Max => self.extreme(&pieces, |a, b| b.less(a)),
            Reduction::Min => self.extreme(&pieces, |a, b| a.less(b)),
            Reduction::Kron => match &pieces[..] {
                [Piece::Over(binders, inside)] => self.kron_along(binders, inside),
                _ => self.kron_of(&written_out(pieces)?),
            },
            Reduction::Sum | Reduction::Prod => {
                // An empty sum of arrays would have no shape. Since it is not empty, an empty part of it may have one.
                match occurs(&pieces, |value| matches!(value, Value::Array(_))) {
                    Term::ZERO => {}
                    has_array if has_array.digits().is_empty() => self.need(has_array)?,
                    has_array => return Err(Unread::Open(has_array)),
                }
                self.combined(if reduction == Reduction::Sum { Fold::Sum } else { Fold::Product }, &pieces)
            }
        }
    }

    /// Whether each value is `wanted`.
    fn truths(&mut self, pieces: &[Piece], wanted: bool) -> Read<Term> {
        let truth = |piece: &Piece| match piece {
            Piece::One(value) => value.truth().map(|truth| if wanted { truth } else { !truth }),
            Piece::Guarded(guard, inside) => Ok(guard.implies(self.truths(inside, wanted)?)),
            Piece::Over(binders, inside) => Ok(bind(Fold::All, binders, self.truths(inside, wanted)?)),
        };
        pieces.iter().map(truth).collect::<Read<Vec<Term>>>().map(Term::all)
    }

    /// A sum, or a product in order.
    fn combined(&mut self, fold: Fold, pieces: &[Piece]) -> Read<Value> {
        let neutral = Term::combined(fold, []);
        let mut values = Vec::new();
        for piece in pieces {
            values.push(match piece {
                Piece::One(value) => value.clone(),
                Piece::Guarded(guard, inside) => {
                    let (guard, inside) = (*guard, self.combined(fold, inside)?);
                    let both = [inside, Value::Empty(neutral)];
                    let both = match &both[0] {
                        Value::Array(_) => self.aligned(&both)?.into_iter().map(Value::from).collect(),
                        _ => both.to_vec(),
                    };
                    self.merged(guard, &both, move |both| guard.choose(both[0], both[1]))?
                }
                Piece::Over(binders, inside) => {
                    let (inside, needs) = self.apart(|this| this.combined(fold, inside))?;
                    self.need(bind(Fold::All, binders, needs))?;
                    self.combined_over(fold, binders.clone(), inside).and_then(|value| self.unguarded(value))?
                }
            });
        }
        match fold {
            Fold::Sum => self.sum(&values),
            _ => self.product(&values),
        }
    }

    fn combined_over(&mut self, fold: Fold, binders: Vec<Binder>, inside: Value) -> Read<Value> {
        match (fold, &inside, &binders[..]) {
            (Fold::Sum, Value::Local(local), _) => Ok(Value::Local(local.summed(binders))),
            (Fold::Product, Value::Local(local), [site]) if site.part.lengths.is_empty() => {
                local.string(site.clone()).map(Value::Local)
            }
            (Fold::Product, Value::Array(_), [site]) if site.part.lengths.is_empty() => {
                let (side, matrix) = (self.side(&inside)?, inside.uniform(&binders)?);
                Ok(chain(site.clone(), side, matrix).into())
            }
            (Fold::Product, Value::Array(_), _) => Err(Unread::Meaningless),
            _ => inside.uniform(&binders).and_then(|_| inside.map(move |entry| bind(fold, &binders, entry))),
        }
    }

    /// Numbers, or matrices or local terms in order.
    pub(super) fn product(&mut self, factors: &[Value]) -> Read<Value> {
        if let Ok(numbers) = factors.iter().map(Value::number).collect::<Read<Vec<Term>>>() {
            let is_empty = factors.iter().all(|factor| matches!(factor, Value::Empty(_)));
            return Ok(if is_empty { Value::Empty } else { Value::Number }(Term::product(numbers)));
        }
        if factors.iter().any(|factor| matches!(factor, Value::Local(_))) {
            let locals = factors.iter().map(Local::of).collect::<Read<Vec<Local>>>()?;
            return Ok(Value::Local(locals.into_iter().reduce(|a, b| a.times(&b)).expect("there is one")));
        }
        factors.iter().try_fold(Value::Empty(Term::ONE), |product, factor| match factor {
            Value::Empty(_) => self.matrix_product(&product, factor),
            _ => factor.array(2..=2).and_then(|_| self.matrix_product(&product, factor)),
        })
    }

    /// The value that `beats` all others, of which there needs to be one.
    fn extreme(&mut self, pieces: &[Piece], beats: fn(Term, Term) -> Term) -> Read<Value> {
        let mut pending = Vec::from_iter(pieces.iter().rev().map(|piece| (Term::ONE, piece)));
        let (mut is_found, mut best) = (Term::ZERO, Term::ZERO);
        while let Some((guard, piece)) = pending.pop() {
            match piece {
                Piece::One(value) => {
                    let Some(next) = self.under(guard, |this| this.real(value))? else { continue };
                    let wins = Term::all([guard, is_found.implies(beats(next, best))]);
                    (is_found, best) = (Term::any([is_found, guard]), wins.choose(next, best));
                }
                Piece::Guarded(more, inside) => {
                    pending.extend(inside.iter().rev().map(|x| (Term::all([guard, *more]), x)))
                }
                Piece::Over(..) => return Err(Unread::Meaningless),
            }
        }
        self.need(is_found).map(|()| Value::Number(best))
    }

    fn kron_of(&mut self, factors: &[Value]) -> Read<Value> {
        let mut arrays = Vec::new();
        for factor in factors {
            let array =
                factor.tensor().ok().filter(|_| !matches!(factor, Value::Empty(_))).ok_or(Unread::Meaningless)?;
            self.need(Term::all(array.lengths().into_iter().map(|length| Term::ZERO.less(length))))?;
            arrays.push(array);
        }
        Ok(kron(arrays).into())
    }

    /// A Kronecker product along a chain: each axis is a family of digits, and an entry is a product over the sites.
    fn kron_along(&mut self, binders: &[Binder], inside: &[Piece]) -> Read<Value> {
        let ([site @ Binder { part: Part { lengths, radix: length, .. }, .. }], [Piece::One(Value::Array(_))]) =
            (binders, inside)
        else {
            return Err(Unread::Meaningless);
        };
        let (Piece::One(factor), site) = (&inside[0], site.clone()) else { unreachable!("it is matched above") };
        let factor = factor.uniform(binders)?;
        let sizes = factor.lengths().into_iter().chain([*length]);
        self.need(Term::all(sizes.map(|size| Term::ZERO.less(size)).chain([lengths.is_empty().into()])))?;
        let along = |radix| Axis(vec![Part::family(vec![*length], radix)]);
        let axes: Vec<Axis> = factor.lengths().into_iter().map(along).collect();
        let entry = {
            let axes = axes.clone();
            move |at: &[Index]| {
                let at_site =
                    |(index, axis): (&Index, &Axis)| Index(vec![index.spelled(axis).0[0].at(&[site.var.term()])]);
                bind(
                    Fold::Product,
                    std::slice::from_ref(&site),
                    factor.entry(&Vec::from_iter(at.iter().zip(&axes).map(at_site))),
                )
            }
        };
        Ok(Array::new(axes, entry).into())
    }
}
