//! The built-in functions of values.

use super::axis::{Axis, Index};
use super::domain::Domain;
use super::local::Local;
use super::{Array, Read, Reader, Unread, Value};
use crate::term::{Fold, Op, Term, is_regular};
use certensor_syntax::Function::{Abs, Acosh, Conj, Floor, Im, Re, Sqrt};
use certensor_syntax::{Builtin, Continuum};

/// The sum of `conj(a)*b` over the entries.
fn inner(a: &Array, b: &Array) -> Term {
    Array::zip(vec![a.clone(), b.clone()], |pair| pair[0].apply(Conj) * pair[1]).fold(Fold::Sum)
}

impl Reader<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, values: &[Value]) -> Read<Value> {
        let (first, number) = (&values[0], |place: usize| values[place].number());
        Ok(match builtin {
            Builtin::Scalar(function @ (Conj | Re | Im)) => first.map(move |entry| entry.apply(function))?,
            Builtin::Scalar(function) => {
                self.need(is_regular(function, number(0)?))?;
                Value::Number(number(0)?.apply(function))
            }
            Builtin::Asech => Value::Number(self.power(number(0)?, (-1).into())?.apply(Acosh)),
            Builtin::Reduce(reduction) => self.reduce_arguments(reduction, values)?,
            Builtin::Factorial => {
                self.need(Term::all([number(0)?.is_integer(), Term::ZERO.at_most(number(0)?)]))?;
                Value::Number(Term::new(Op::Factorial, vec![number(0)?.apply(Floor)]))
            }
            Builtin::Binomial => {
                self.need(Term::all([number(0)?.is_integer(), number(1)?.is_integer()]))?;
                Value::Number(Term::new(Op::Binomial, vec![number(0)?.apply(Floor), number(1)?.apply(Floor)]))
            }
            Builtin::Range => self.range(values)?,
            Builtin::Interval => Domain::Interval(self.real(first)?, self.real(&values[1])?).into(),
            Builtin::AtLeast => self.need(number(0)?.is_integer()).and(number(0)).map(Domain::AtLeast)?.into(),
            Builtin::Trace if matches!(first, Value::Empty(Term::ZERO)) => first.clone(),
            Builtin::Trace => Value::Number(self.trace(first)?),
            Builtin::Transpose if matches!(first, Value::Empty(_)) => first.clone(),
            Builtin::Transpose => first.array(..)?.transposed().into(),
            Builtin::Dagger if let Value::Local(local) = first => {
                self.need(!local.is_number())?;
                Value::Local(local.adjoint())
            }
            Builtin::Dagger => self.builtin(Builtin::Transpose, values)?.map(|entry| entry.apply(Conj))?,
            Builtin::Eye => Array::identity(Axis::plain(self.count(number(0)?)?), Term::ONE).into(),
            Builtin::Inv => self.inverse(first)?,
            Builtin::Det if first.array(..)?.is_sized() => Value::Number(self.sized_inverse(first)?.0),
            Builtin::Det => Value::Number(crate::term::determinant(&self.rows(first)?)),
            Builtin::Rank if first.array(2..=2)?.is_sized() => {
                let matrix = first.array(2..=2)?;
                let is_whole = |axis: &Axis| axis.0.iter().all(|part| part.guard == Term::ONE);
                matrix.axes().iter().all(is_whole).then_some(()).ok_or(Unread::Meaningless)?;
                Value::Number(Term::new(Op::Rank, vec![matrix.spread(matrix.axes())]))
            }
            Builtin::Rank => Value::Number(first.array(2..=2)?.rank()),
            Builtin::Len => Value::Number(first.domain()?.axis().ok_or(Unread::Meaningless)?.length()),
            Builtin::Diag => diag(first.array(1..=2)?.clone()).into(),
            Builtin::Concat => self.concat(values)?,
            Builtin::Zeros => {
                let lengths = lengths(first)?.into_iter().map(|length| self.count(length).map(Axis::plain));
                Array::new(lengths.collect::<Read<_>>()?, |_| Term::ZERO).into()
            }
            Builtin::Reshape => self.reshaped(first.array(..)?, lengths(&values[1])?)?,
            Builtin::Put => {
                let old = first.array(..)?.clone();
                let place = self.position(&values[1], &old.axes()[0])?;
                let new = self.aligned(&[values[2].clone(), old.row(place.clone()).into()])?.swap_remove(0);
                let is_here = move |at: &[Index]| at[0].position().equals(place.position());
                let axes = old.axes().to_vec();
                Array::new(axes, move |at| is_here(at).choose_with(|| new.entry(&at[1..]), || old.entry(at))).into()
            }
            // Vectors that are not 0 are proportional just where Cauchy and Schwarz's inequality is an equality.
            Builtin::Proportional => {
                let [a, b] = &self.aligned(values)?[..] else { unreachable!("it takes two") };
                let (norms, overlap) = ([inner(a, a), inner(b, b)], inner(a, b));
                let is_tight = (overlap * overlap.apply(Conj)).equals(norms[0] * norms[1]);
                Value::Truth(Term::all([!norms[0].equals(0), !norms[1].equals(0), is_tight]))
            }
            Builtin::Overlap => {
                let [u, v] = &self.aligned(values)?[..] else { unreachable!("it takes two") };
                values.iter().try_for_each(|value| value.array(1..=1).map(drop))?;
                let norms = self.power(inner(u, u) * inner(v, v), (-1).into())?;
                Value::Number((inner(u, v).apply(Abs).pow(2) * norms).apply(Sqrt))
            }
            Builtin::Similar => {
                let stacks = self.aligned(values)?;
                let listed = stacks[0].shape().zip(stacks[0].entries().zip(stacks[1].entries()));
                let (shape, (a, b)) = listed.ok_or(Unread::Meaningless)?;
                let (&[side, columns] | &[_, side, columns]) = &shape[..] else { return Err(Unread::Meaningless) };
                self.need((side == columns && !a.is_empty()).into())?;
                Value::Truth(Term::new(Op::Similar(side), [a, b].concat()))
            }
            Builtin::On => {
                let sites = match &values[1] {
                    Value::Number(site) => vec![*site],
                    list => list.array(1..=1)?.entries().ok_or(Unread::Meaningless)?,
                };
                self.side(first)?;
                for (place, &site) in sites.iter().enumerate() {
                    let differs = sites[..place].iter().map(|&other| !site.equals(other));
                    self.need(Term::all(differs.chain([site.is_integer(), Term::ZERO.at_most(site)])))?;
                }
                Value::Local(Local::on(first.array(2..=2)?.clone(), sites))
            }
            Builtin::Basis => first.array(..)?.basis().ok_or(Unread::Meaningless)?.into(),
            Builtin::Norm => Value::Number(first.array(..)?.map(|x| x.apply(Abs).pow(2)).fold(Fold::Sum).apply(Sqrt)),
            Builtin::Expm => self.matrix_function(Op::Exponential, first)?.into(),
            Builtin::Eigenvalues => self.matrix_function(Op::Eigenvalue, first)?.into(),
            Builtin::Energy => Value::Number(self.energy(first)?),
            Builtin::RankMod => Value::Number(self.rank_mod(first, number(1)?)?),
            Builtin::Matrices(kind) => {
                let shape = [self.count(number(0)?)?, self.count(number(values.len() - 1)?)?];
                self.need(Term::all(shape.map(|length| Term::ZERO.less(length))))?;
                Domain::Matrices(kind, Domain::arrays(Domain::Continuum(Continuum::Complex).into(), &shape)).into()
            }
            Builtin::Ground => return Err(Unread::Meaningless),
        })
    }

    fn concat(&mut self, values: &[Value]) -> Read<Value> {
        let mut arrays = values.iter().map(|value| value.array(..).cloned()).collect::<Read<Vec<Array>>>()?;
        // An empty comprehension does not know the shape of its rows, so `[]` fits any.
        arrays.retain(|array| array.lengths() != [Term::ZERO]);
        let Some(last) = arrays.pop() else { return self.stacked(&[]) };
        let joined = arrays.into_iter().try_rfold(last, |tail, head| {
            let (above, below) = (head.lengths(), tail.lengths());
            self.need((above.len() == below.len()).into())?;
            self.need(Term::all(above.iter().zip(&below).skip(1).map(|(a, &b)| a.equals(b))))?;
            let axes = [&[Axis::plain(above[0] + below[0])], &head.axes()[1..]].concat();
            Ok(Array::new(axes, move |at| {
                let place = at[0].position();
                let of = |array: &Array, row, rows| array.entry(&[&[Index::plain(row, rows)], &at[1..]].concat());
                place
                    .less(above[0])
                    .choose_with(|| of(&head, place, above[0]), || of(&tail, place - above[0], below[0]))
            }))
        });
        joined.map(Value::from)
    }
}

/// A list of lengths, or one.
pub(super) fn lengths(value: &Value) -> Read<Vec<Term>> {
    value.number().map(|length| vec![length]).or_else(|_| value.array(1..=1)?.entries().ok_or(Unread::Meaningless))
}

/// The matrix with a vector on its diagonal, or the diagonal of a matrix.
fn diag(array: Array) -> Array {
    let lengths = array.lengths();
    match array.axes().to_vec()[..] {
        [ref axis] => {
            Array::new(vec![axis.clone(); 2], move |at| at[0].equals(&at[1]).choose(array.entry(&at[..1]), Term::ZERO))
        }
        _ => Array::new(vec![Axis::plain(lengths[0].less(lengths[1]).choose(lengths[0], lengths[1]))], move |at| {
            array.entry(&Vec::from_iter(lengths.iter().map(|&length| Index::plain(at[0].position(), length))))
        }),
    }
}
