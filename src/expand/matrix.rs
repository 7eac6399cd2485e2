//! Products of arrays. Each is a sum over bond variables, unless it is small enough to write out.

use super::array::{Axes, Place, counted, size};
use super::assembly::Assembly;
use super::{Array, Expanded, Expander, Value, error, error_with_help};
use crate::budget::Stop;
use crate::syntax::Span;
use crate::term::{Fold, MatrixFunction, Node, Term, Var};
use num_traits::Signed;

/// The most products of entries that one operation on constant arrays writes out.
const WRITTEN_OUT: usize = 1 << 13;
/// The most rows of a matrix whose powers are found as a whole.
const MAX_WHOLE_SIDE: usize = 1 << 11;

impl Expander<'_> {
    pub(super) fn identity(&mut self, side: usize, scale: Term) -> Expanded<Array> {
        let identity = self.diagonal(side, |_, _| scale)?;
        Ok(self.assembled(identity, || Assembly::Identity(scale)))
    }

    /// The square matrix with `entry` of each position on its diagonal.
    pub(super) fn diagonal(&mut self, side: usize, mut entry: impl FnMut(&mut Self, Term) -> Term) -> Expanded<Array> {
        self.generate(vec![counted(side)?; 2], |this, index| {
            let on_diagonal = this.terms.equal(index[0], index[1]);
            let value = if on_diagonal == Term::ZERO { Term::ZERO } else { entry(this, index[0]) };
            this.terms.choose(on_diagonal, value, Term::ZERO)
        })
    }

    /// The array of `entry` at each index, listed if it is small.
    pub(super) fn generate(
        &mut self,
        shape: Vec<usize>,
        mut entry: impl FnMut(&mut Self, &[Term]) -> Term,
    ) -> Expanded<Array> {
        if size(&shape) <= WRITTEN_OUT {
            return self.tabulate(shape, |this, index| {
                let index: Vec<Term> = index.iter().map(|&position| this.terms.natural(position)).collect();
                entry(this, &index)
            });
        }
        let axes: Axes = shape.iter().map(|&length| self.fresh_run(length)).collect();
        let index: Vec<Term> = axes.iter().map(|axis| self.terms.position(axis)).collect();
        let entry = entry(self, &index);
        Ok(Array::from_formula(&self.terms, axes, entry))
    }

    /// A matrix with entries as the operand of `rank` and its like.
    pub(super) fn operand(&mut self, matrix: &Array) -> Term {
        let (axes, entry) = self.open(matrix);
        self.terms.build(Node::Matrix(axes[0][..].into(), axes[1][..].into(), entry))
    }

    pub(super) fn determinant(&mut self, matrix: &Array) -> Term {
        match matrix.listed().map(|entries| &entries[..]) {
            Some([]) => Term::ONE,
            Some(&[only]) => only,
            _ => {
                let operand = self.operand(matrix);
                self.terms.build(Node::Determinant(operand))
            }
        }
    }

    pub(super) fn inverse(&mut self, matrix: &Array, span: Span) -> Expanded<Array> {
        let determinant = self.determinant(matrix);
        self.require_nonzero(determinant, span, "this matrix is singular")?;
        if matrix.size() <= 1 {
            return self.map(matrix, |terms, entry| terms.inv(entry));
        }
        self.function_of(matrix, MatrixFunction::Inverse)
    }

    /// A function of a square matrix that has the matrix's shape.
    pub(super) fn function_of(&mut self, matrix: &Array, function: MatrixFunction) -> Expanded<Array> {
        let (operand, side) = (self.operand(matrix), self.terms.natural(matrix.shape()[0]));
        self.generate(matrix.shape().to_vec(), |this, index| {
            let start = this.terms.mul(&[index[0], side]);
            let position = this.terms.add(&[start, index[1]]);
            this.terms.build(Node::Of(function, operand, position))
        })
    }

    /// Whether a power is best found as a whole: the matrix is constant, and has no structure that a network could use.
    fn is_powered_whole(&mut self, matrix: &Array, exponent: u64) -> bool {
        let side = matrix.shape()[0];
        if side.saturating_pow(3) <= WRITTEN_OUT || side > MAX_WHOLE_SIDE || exponent <= 4 {
            return false;
        }
        let is_plain = (0..2).all(|axis| matrix.spelling(axis).is_none_or(|variables| variables.len() == 1));
        let operand = self.operand(matrix);
        self.terms.is_constant(operand) && (is_plain || exponent >= 64)
    }

    pub(super) fn matrix_product(
        &mut self,
        left: (&Value, Span),
        right: (&Value, Span),
        span: Span,
    ) -> Expanded<Value> {
        let (a, b) = match (left.0, right.0) {
            (Value::Empty(scale), other @ (Value::Array(_) | Value::Empty(_)))
            | (other @ Value::Array(_), Value::Empty(scale)) => {
                return self.scale(other, *scale, span);
            }
            (Value::Number(_), _) | (_, Value::Number(_)) => {
                return error_with_help(
                    span,
                    "`@` multiplies matrices and vectors",
                    "write `*` to multiply by a number",
                );
            }
            (a, b) => (a.array(left.1)?, b.array(right.1)?),
        };
        let (a_rank, b_rank) = (a.shape().len(), b.shape().len());
        if a_rank > 2 || b_rank > 2 {
            return error_with_help(span, "`@` multiplies matrices and vectors", "write `einsum` for more axes");
        }
        if !a.axis_fits(a_rank - 1, b, 0, &self.terms) {
            return error(span, format!("{} cannot multiply {}", left.0.describe(), right.0.describe()));
        }
        if let Some(product) = self.sparse_product(a, b, span)? {
            return Ok(Value::Array(product));
        }
        // A bond that picks among spins would hide which of them meet.
        let holds_spins = |x: &Array| x.shape().len() == 1 && x.listed().is_some() && x.has_variables(&self.terms);
        let is_fixed = |x: &Array| x.listed().is_some() && !x.has_variables(&self.terms);
        let is_small = a.size().saturating_mul(size(&b.shape()[1..])) <= WRITTEN_OUT;
        let varies = |x: &Array| x.shape().len() == 2 && x.has_variables(&self.terms);
        let meets_spins = (holds_spins(a) || holds_spins(b)) && (!varies(a) && !varies(b) || a_rank + b_rank == 2);
        Ok(Value::from_array(
            if meets_spins || is_small && is_fixed(a) && is_fixed(b) || a.size() == 0 || b.size() == 0 {
                self.written_product(a, b)?
            } else {
                self.bonded_product(&[a.clone(), b.clone()])
            },
        ))
    }

    fn written_product(&mut self, a: &Array, b: &Array) -> Expanded<Array> {
        let (inner, columns) = (b.shape()[0], size(&b.shape()[1..]));
        let outer = &a.shape()[..a.shape().len() - 1];
        let (left, right) = (self.entries(a)?, self.entries(b)?);
        let shape = [outer, &b.shape()[1..]].concat();
        self.allow_entries(size(&shape))?;
        let mut entries = Vec::with_capacity(size(&shape));
        for (row, column) in (0..size(outer)).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            self.spend(inner)?;
            let product = |k| self.terms.mul(&[left[row * inner + k], right[k * columns + column]]);
            let products: Vec<Term> = (0..inner).map(product).collect();
            entries.push(self.terms.add(&products));
        }
        Ok(Array::new(shape, entries))
    }

    /// One sum over all the bonds of a chain of arrays with entries, whose shapes fit.
    fn bonded_product(&mut self, chain: &[Array]) -> Array {
        let last = &chain[chain.len() - 1];
        let mut outer = Axes::new();
        outer.extend((chain[0].shape().len() == 2).then(|| self.fresh_axis(&chain[0], 0)));
        let (mut previous, mut bonds, mut factors) = (outer.first().cloned(), Vec::new(), Vec::new());
        for (place, array) in chain.iter().enumerate() {
            let next = match chain.get(place + 1) {
                Some(next) if next.listed().is_none() => Some(self.fresh_axis(next, 0)),
                Some(_) => Some(self.fresh_axis(array, array.shape().len() - 1)),
                None => (last.shape().len() == 2).then(|| self.fresh_axis(last, 1)),
            };
            let axes: Axes = previous.into_iter().chain(next.clone()).collect();
            factors.push(self.entry_along(array, &axes));
            if place + 1 < chain.len() {
                bonds.extend(next.iter().flatten())
            } else {
                outer.extend(next.clone())
            }
            previous = next;
        }
        let product = self.terms.mul(&factors);
        let entry = self.terms.fold(Fold::Sum, &bonds, product);
        let product = Array::from_formula(&self.terms, outer, entry);
        self.assembled(product, || Assembly::Product(chain.to_vec()))
    }

    /// `prod` of matrices.
    pub(super) fn ordered_product(&mut self, factors: &[Value], span: Span) -> Expanded<Value> {
        let chain: Vec<Array> = factors.iter().filter_map(|factor| factor.matrix(span).ok().cloned()).collect();
        if chain.len() == factors.len()
            && chain.iter().all(|matrix| matrix.size() > 0)
            && chain.windows(2).all(|pair| pair[0].axis_fits(1, &pair[1], 0, &self.terms))
            && chain.iter().any(|matrix| matrix.listed().is_none() || matrix.has_variables(&self.terms))
        {
            self.spend(chain.len() * 16)?;
            return Ok(Value::Array(self.bonded_product(&chain)));
        }
        // Halving keeps the term shallow.
        match factors {
            [] => Ok(Value::Empty(Term::ONE)),
            [Value::Number(_)] => error(span, "this product mixes numbers and matrices"),
            [only] => Ok(only.clone()),
            _ => {
                let (first, second) = factors.split_at(factors.len() / 2);
                let (first, second) = (self.ordered_product(first, span)?, self.ordered_product(second, span)?);
                self.matrix_product((&first, span), (&second, span), span)
            }
        }
    }

    pub(super) fn matrix_power(
        &mut self,
        (base, span): (&Value, Span),
        exponent: Term,
        exponent_span: Span,
    ) -> Expanded<Value> {
        let mut matrix = base.square(span)?.clone();
        let exponent = self.rational(exponent, exponent_span, "the power of a matrix")?;
        if !exponent.is_integer() {
            return error(exponent_span, format!("the power of a matrix must be an integer, and this is {exponent}"));
        }
        if exponent.numer().is_negative() {
            matrix = self.inverse(&matrix, span)?;
        }
        let exponent = exponent.numer().magnitude().clone();
        if exponent.bits() > 64 {
            return Err(Stop::Limit("the power of a matrix is above 2^64".into()).into());
        }
        let Some(top) = exponent.bits().checked_sub(1) else {
            return Ok(Value::Array(self.identity(matrix.shape()[0], Term::ONE)?));
        };
        if let Some(exponent) = u64::try_from(&exponent).ok().and_then(std::num::NonZeroU64::new)
            && self.is_powered_whole(&matrix, exponent.get())
        {
            return self.function_of(&matrix, MatrixFunction::Power(exponent)).map(Value::Array);
        }
        // Written out, squares share their entries; as sums over bonds they would double in length.
        let write_out = exponent.bits() > 6 || matrix.shape()[0].saturating_pow(3) <= WRITTEN_OUT;
        let mut power = matrix.clone();
        for bit in (0..top).rev() {
            for factor in [Some(power.clone()), exponent.bit(bit).then(|| matrix.clone())].into_iter().flatten() {
                power = if write_out {
                    self.written_product(&power, &factor)?
                } else {
                    self.bonded_product(&[power, factor])
                };
            }
        }
        Ok(Value::Array(power))
    }

    pub(super) fn kron(&mut self, factors: &[Value], span: Span) -> Expanded<Value> {
        // It could stand for a number or for a matrix of any size, and the result's shape depends on which.
        if factors.iter().any(|factor| matches!(factor, Value::Empty(_))) {
            let reason = "an empty sum or product has no shape for `kron`; write that case with `eye` or `zeros`";
            return Err(Stop::Limit(reason.into()).into());
        }
        let mut arrays = Vec::new();
        for factor in factors {
            arrays.push(if let Value::Array(array) = factor {
                array.clone()
            } else {
                Array::scalar(factor.number(span)?)
            });
        }
        // As in NumPy, an array with fewer axes gets leading axes of length 1.
        let rank = arrays.iter().map(|array| array.shape().len()).max().unwrap_or(0);
        if arrays.iter().any(|array| array.size() == 0) {
            return error(span, "`kron` needs arrays that have entries");
        }
        let (mut axes, mut entries) = (vec![Vec::<Var>::new(); rank], Vec::new());
        for array in &arrays {
            let (own, entry) = self.open(array);
            axes[rank - own.len()..].iter_mut().zip(own).for_each(|(axis, more)| axis.extend(more));
            entries.push(entry);
        }
        let entry = self.terms.mul(&entries);
        let product = Array::from_formula(&self.terms, axes, entry);
        let product = self.listed_if_small(product, &arrays)?;
        Ok(Value::from_array(self.assembled(product, || Assembly::Kron(arrays))))
    }

    /// Lists a small result of listed operands, so that what follows is written out too.
    pub(super) fn listed_if_small(&mut self, result: Array, operands: &[Array]) -> Expanded<Array> {
        if result.size() <= 256 && operands.iter().all(|array| array.listed().is_some()) {
            return Ok(Array::new(result.shape().to_vec(), self.entries(&result)?));
        }
        Ok(result)
    }

    /// The same entries in another shape of the same size.
    pub(super) fn reshaped(&mut self, array: &Array, shape: Vec<usize>) -> Expanded<Array> {
        if let Some(entries) = array.listed() {
            return Ok(Array::new(shape, entries.clone()));
        }
        let (old, entry) = self.open(array);
        let mut variables = old.concat().into_iter().peekable();
        let mut axes = Axes::new();
        for &length in &shape {
            let mut axis = Vec::new();
            while let Some(variable) = variables.next_if(|_| self.terms.count(&axis) < length as u128) {
                axis.push(variable);
            }
            axes.push(axis);
        }
        if axes.iter().zip(&shape).all(|(axis, &length)| self.terms.count(axis) == length as u128) {
            return Ok(Array::from_formula(&self.terms, axes, entry));
        }
        // The new axes cut across the old variables.
        let axes: Axes = shape.iter().map(|&length| self.fresh_run(length)).collect();
        let position = self.terms.position(&axes.concat());
        let places: Vec<Place> = self.digits(position, array.shape()).into_iter().map(Place::At).collect();
        let entry = self.entry(array, &places);
        Ok(Array::from_formula(&self.terms, axes, entry))
    }
}
