//! Products of arrays, and what is defined by them.

use super::axis::{Axis, Binder, Index, Part, bind};
use super::expression::scaled;
use super::local::Local;
use super::sites::Segments;
use super::{Array, Read, Reader, Unread, Value};
use crate::term::{Fold, Op, Sort, Term, Var, characteristic};
use certensor_syntax::Function::Floor;
use std::collections::BTreeMap;

/// The most entries of a matrix that are looked at for spins.
const MAX_PROBED: usize = 64;

/// Whether a small matrix depends on spins. A product with it then keeps its bond, so that a sum over them can be contracted.
fn has_spins(matrix: &Array) -> bool {
    let is_small = matrix.shape().is_some_and(|shape| shape.len() == 2 && shape[0] * shape[1] <= MAX_PROBED);
    is_small && matrix.entries().into_iter().flatten().any(|entry| !entry.digits().is_empty())
}

/// The Kronecker product. As in NumPy, an array with fewer axes gets leading axes of length 1.
pub(super) fn kron(arrays: Vec<Array>) -> Array {
    let rank = arrays.iter().map(|array| array.axes().len()).max().unwrap_or(0);
    let axis_of = |array: &Array, place: usize| {
        (place + array.axes().len()).checked_sub(rank).map(|own| array.axes()[own].clone())
    };
    let parts = Vec::from_iter(
        (0..rank).map(|place| Vec::from_iter(arrays.iter().map(|x| axis_of(x, place).unwrap_or_default()))),
    );
    let chains = Vec::from_iter(parts.iter().map(|axes| Segments::of(axes)));
    let axis = |(axes, chain): (&Vec<Axis>, &Option<Segments>)| {
        chain.as_ref().map_or_else(|| Axis(axes.iter().flat_map(|axis| axis.0.clone()).collect()), Segments::axis)
    };
    Array::new(parts.iter().zip(&chains).map(axis).collect(), move |at| {
        let split = |k: usize| chains[k].as_ref().map_or_else(|| at[k].split(&parts[k]), |chain| chain.split(&at[k]));
        let indices = Vec::from_iter((0..rank).map(split));
        Term::product(arrays.iter().enumerate().map(|(k, array)| {
            array.entry(&Vec::from_iter(indices[rank - array.axes().len()..].iter().map(|each| each[k].clone())))
        }))
    })
}

/// The product of a square matrix over the sites, in order.
pub(super) fn chain(site: Binder, side: Axis, matrix: Array) -> Array {
    let (length, [a, b]) = (side.length(), [(); 2].map(|()| Var::fresh(Sort::Integer, 0)));
    let entry = matrix.entry(&[a, b].map(|bond| Index::plain(bond.term(), length)));
    Array::new(vec![side.clone(), side], move |at| {
        Term::new(Op::Chain([site.var, a, b]), vec![entry, site.part.radix, length, at[0].position(), at[1].position()])
    })
}

impl Reader<'_> {
    /// `a @ b`.
    pub(super) fn matrix_product(&mut self, a: &Value, b: &Value) -> Read<Value> {
        let (a, b) = match (a, b) {
            (Value::Local(_), _) | (_, Value::Local(_)) => {
                let [x, y] = [Local::of(a)?, Local::of(b)?];
                self.need(Term::any([x.occurs, y.occurs, Term::all([!x.is_number(), !y.is_number()])]))?;
                return Ok(Value::Local(x.times(&y)));
            }
            (Value::Empty(scale), other @ (Value::Array(_) | Value::Empty(_)))
            | (other @ Value::Array(_), Value::Empty(scale)) => return scaled(other, *scale),
            _ => (a.array(1..=2)?.clone(), b.array(1..=2)?.clone()),
        };
        let (inner, outer) = a.axes().split_last().expect("it has an axis");
        self.need(inner.length().equals(b.lengths()[0]))?;
        let (bond, kept) = (inner.finer(&b.axes()[0]), outer.len());
        let keeps_bond =
            a.axes().len() + b.axes().len() == 4 && bond.count() > Some(1) && (has_spins(&b) || has_spins(&a));
        let axes = [outer, &b.axes()[1..]].concat();
        let product = Array::new(axes, move |at| {
            let term = |k: Index| {
                a.entry(&[&at[..kept], std::slice::from_ref(&k)].concat()) * b.entry(&[&[k], &at[kept..]].concat())
            };
            // Where the row is spelled in digits no term is seen to be 0, and a contraction does better.
            let is_spelled = at.iter().flat_map(|index| &index.0).any(|digit| !digit.value.digits().is_empty());
            if keeps_bond || is_spelled && bond.0.len() > 1 {
                let (binders, k) = bond.generic();
                bind(Fold::Sum, &binders, term(k))
            } else {
                bond.fold(Fold::Sum, term)
            }
        });
        Ok(product.into())
    }

    /// A power of a matrix or of a local term.
    pub(super) fn matrix_power(&mut self, base: &Value, exponent: Term) -> Read<Value> {
        let exponent = self.size(exponent)?;
        // An exponent is taken to be natural unless it is written with an `Integer`, or falls as its names all rise.
        let names =
            Vec::from_iter(exponent.free().iter().filter(|x| x.variable().arity == 0).map(|&x| (x, 1024.into())));
        let falls =
            crate::work::attempt(super::SETTLING_WORK, || exponent.substitute(&names).less(0)) == Some(Term::ONE);
        let may_fall = falls || self.signed.iter().any(|&name| exponent.mentions(name));
        let identity = match base {
            Value::Local(_) => Value::Local(Local::of(&Value::Number(Term::ONE))?),
            _ if exponent.less(0) == Term::ONE => {
                return self.inverse(base).and_then(|inverse| self.matrix_power(&inverse, -exponent));
            }
            _ => Array::identity(self.side(base)?, Term::ONE).into(),
        };
        if may_fall
            && !exponent.is_number()
            && let Value::Array(matrix) = base
            && !matrix.is_sized()
        {
            let power = |this: &mut Self, matrix: &Value, n: Term| -> Read<Value> {
                let rows = this
                    .rows(matrix)?
                    .into_iter()
                    .map(|row| Array::stack(row.into_iter().map(Array::scalar).collect()));
                Ok(chain(Binder::new(Part::plain(n)), this.side(matrix)?, Array::stack(rows.collect())).into())
            };
            let (is_negative, forward) = (exponent.less(0), power(self, base, exponent)?);
            self.need(exponent.is_integer())?;
            let backward =
                self.under(is_negative, |this| this.inverse(base).and_then(|x| power(this, &x, -exponent)))?;
            let both = [backward.unwrap_or(forward.clone()), forward];
            return self.merged(is_negative, &both, move |both| is_negative.choose(both[0], both[1]));
        }
        match self.count(exponent)?.as_count() {
            Some(0) => Ok(identity),
            Some(1) => Ok(base.clone()),
            Some(n) => {
                let half = self.matrix_power(base, Term::count(n / 2))?;
                let square = self.matrix_product(&half, &half)?;
                if n % 2 == 1 { self.matrix_product(&square, base) } else { Ok(square) }
            }
            None => Ok(chain(Binder::new(Part::plain(exponent)), self.side(base)?, base.array(2..=2)?.clone()).into()),
        }
    }

    pub(super) fn trace(&mut self, matrix: &Value) -> Read<Term> {
        let (side, matrix) = (self.side(matrix)?, matrix.array(2..=2)?);
        Ok(side.fold(Fold::Sum, |k| matrix.entry(&[k.clone(), k])))
    }

    /// The rows of a square matrix whose side is a number.
    pub(super) fn rows(&mut self, matrix: &Value) -> Read<Vec<Vec<Term>>> {
        let side = self.side(matrix)?;
        let n = side.count().ok_or(Unread::Open(side.length()))?;
        let entries = matrix.array(2..=2)?.entries().ok_or(Unread::Meaningless)?;
        Ok(entries.chunks(n.max(1)).map(<[Term]>::to_vec).collect())
    }

    /// The determinant and the adjugate.
    pub(super) fn determinant(&mut self, matrix: &Value) -> Read<(Term, Array)> {
        let (coefficients, adjugate) = characteristic(&self.rows(matrix)?);
        let (n, sign) = (adjugate.len(), if adjugate.len() % 2 == 0 { 1 } else { -1 });
        Ok((coefficients[n] * sign, Array::listed(&[n, n], adjugate.concat().into_iter().map(|x| x * -sign).collect())))
    }

    pub(super) fn inverse(&mut self, matrix: &Value) -> Read<Value> {
        if matrix.array(..)?.is_sized() {
            let (determinant, inverse) = self.sized_inverse(matrix)?;
            return self.power(determinant, (-1).into()).map(|_| inverse.into());
        }
        let (determinant, adjugate) = self.determinant(matrix)?;
        scaled(&adjugate.into(), self.power(determinant, (-1).into())?)
    }

    /// A sum, over the letters that the result lacks, of the product of the entries.
    pub(super) fn einsum(&mut self, subscripts: &str, operands: &[Value]) -> Read<Value> {
        let text: String = subscripts.split_whitespace().collect();
        let (inputs, output) = text.split_once("->").map_or((&text[..], None), |(left, right)| (left, Some(right)));
        let words: Vec<Vec<char>> = inputs.split(',').map(|word| word.chars().collect()).collect();
        let (arrays, mut axes) =
            (operands.iter().map(Value::tensor).collect::<Read<Vec<_>>>()?, BTreeMap::<char, Axis>::new());
        self.need((words.len() == arrays.len() && words.iter().flatten().all(|letter| letter.is_alphabetic())).into())?;
        for (word, array) in words.iter().zip(&arrays) {
            self.need((word.len() == array.axes().len()).into())?;
            for (&letter, axis) in word.iter().zip(array.axes()) {
                let known = axes.entry(letter).or_insert(axis.clone());
                self.need(Term::all([known.length().equals(axis.length()), Term::ZERO.less(axis.length())]))?;
            }
        }
        let once = || axes.keys().copied().filter(|&letter| inputs.matches(letter).count() == 1).collect();
        let kept: Vec<char> = output.map_or_else(once, |output| output.chars().collect());
        let result = kept.iter().map(|letter| axes.remove(letter)).collect::<Option<_>>().ok_or(Unread::Meaningless)?;
        let entry = move |at: &[Index]| {
            let (binders, summed): (Vec<_>, Vec<_>) = axes.values().map(Axis::generic).unzip();
            let indices = BTreeMap::from_iter(axes.keys().zip(&summed).chain(kept.iter().zip(at)));
            let factor = |(word, array): (&Vec<char>, &Array)| {
                array.entry(&Vec::from_iter(word.iter().map(|c| indices[c].clone())))
            };
            bind(Fold::Sum, &binders.concat(), Term::product(words.iter().zip(&arrays).map(factor)))
        };
        Ok(Array::new(result, entry).into())
    }

    /// The same entries in another shape, where one length may be -1 for that which makes up the size.
    pub(super) fn reshaped(&mut self, array: &Array, mut lengths: Vec<Term>) -> Read<Value> {
        let size = Term::product(array.lengths());
        if let Some(open) = lengths.iter().position(|&length| length == (-1).into()) {
            lengths[open] = (size / -Term::product(lengths.clone())).apply(Floor);
        }
        let lengths = lengths.into_iter().map(|length| self.count(length)).collect::<Read<Vec<Term>>>()?;
        self.need(Term::product(lengths.clone()).equals(size))?;
        // An axis keeps the digits that make up its length.
        let mut parts = array.axes().iter().flat_map(|axis| axis.0.clone()).peekable();
        let axis = |length: Term| {
            let mut axis = Axis::default();
            while let Some(part) = parts.next_if(|_| axis.length().less(length) == Term::ONE) {
                axis.0.push(part);
            }
            if axis.length() == length && !axis.0.is_empty() { axis } else { Axis::plain(length) }
        };
        let (axes, array) = (Vec::from_iter(lengths.into_iter().map(axis)), array.clone());
        let spelled = axes.clone();
        let entry = move |at: &[Index]| {
            let at = Vec::from_iter(at.iter().zip(&spelled).map(|(index, axis)| index.spelled(axis)));
            array.entry(&Index::joined(&at).split(array.axes()))
        };
        Ok(Array::new(axes, entry).into())
    }
}
