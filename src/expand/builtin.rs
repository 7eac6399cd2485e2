//! The built-in functions of values.

use super::array::{Cut, Place, counted, size};
use super::assembly::Assembly;
use super::domain::Domain;
use super::{Array, Expanded, Expander, Need, Value, error, error_with_help};
use crate::number::{Function, Rational};
use crate::syntax::{Builtin, Expr, Span};
use crate::term::{Fold, MatrixFunction, Node, Term};

pub(super) const EMPTY_TRACE: &str = "this product is empty, so the size of its identity matrix is not known";

impl<'p> Expander<'p> {
    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &'p [Expr], span: Span) -> Expanded<Value> {
        let values = match builtin {
            Builtin::Trace => match self.expand_lent(&arguments[0])? {
                Value::Lent(matrix, is_empty) if matrix.is_square() => {
                    return self.lent_trace(&matrix, is_empty, arguments[0].span).map(Value::Number);
                }
                value => vec![self.firm(value, arguments[0].span)?],
            },
            Builtin::Overlap if let Some(value) = self.overlap_of_lists(arguments)? => return Ok(value),
            _ => self.expand_all(arguments)?,
        };
        let number = |place: usize| values[place].number(arguments[place].span);
        let (first, first_span) = (&values[0], arguments[0].span);
        Ok(match builtin {
            Builtin::On => self.on(&values, arguments)?,
            Builtin::Basis => self.basis(first, first_span)?,
            Builtin::Energy => self.energy(first, first_span)?,
            Builtin::Ground => self.ground(first, first_span)?,
            Builtin::Overlap => self.overlap(&values, arguments, span)?,
            Builtin::Norm => {
                let square = self.norm(first.array(first_span)?)?;
                Value::Number(self.terms.apply(Function::Sqrt, square))
            }
            Builtin::Expm => self.spectral(MatrixFunction::Exponential, first, first_span)?,
            Builtin::Eigenvalues => self.spectral(MatrixFunction::Eigenvalues, first, first_span)?,
            Builtin::RankMod => self.rank_mod(&values, arguments)?,
            Builtin::Matrices(kind) => self.matrices(kind, &values, arguments)?,
            Builtin::Dagger if let Value::Local(products) = first => self.adjoint_locals(products)?,
            Builtin::Scalar(Function::Re | Function::Im) if matches!(first, Value::Local(_)) => {
                return super::local::needs_basis(first_span);
            }
            Builtin::Scalar(function @ (Function::Conj | Function::Re | Function::Im)) => {
                let value = self.scale(first, Term::ONE, first_span)?;
                self.transformed(&value, |terms, entry| terms.apply(function, entry))?
            }
            Builtin::Scalar(_) | Builtin::Asech if matches!(first, Value::Array(_)) => {
                let help = match builtin {
                    Builtin::Scalar(Function::Exp) => {
                        "write `expm(A)` for the matrix exponential, or `[exp(x) for x in A]` for each entry"
                    }
                    Builtin::Scalar(Function::Abs) => {
                        "write `norm(A)` for its length, or `[abs(x) for x in A]` for each entry"
                    }
                    _ => "apply it to each entry with a comprehension, as in `[exp(x) for x in A]`",
                };
                return error_with_help(span, format!("this function takes a number, not {}", first.describe()), help);
            }
            Builtin::Scalar(function) => Value::Number(self.function(function, number(0)?, span)?),
            Builtin::Asech => {
                self.require_nonzero(number(0)?, span, "`asech` is undefined at 0")?;
                let inverse = self.terms.inv(number(0)?);
                Value::Number(self.terms.apply(Function::Acosh, inverse))
            }
            Builtin::Reduce(reduction) => self.reduce_arguments(reduction, &values, span)?,
            Builtin::Factorial => {
                let n = number(0)?;
                let is_natural = self.terms.is_natural(n);
                self.require(Need::Meaningful, is_natural, span, "`factorial` takes a whole number from 0 up")?;
                Value::Number(self.terms.build(Node::Factorial(n)))
            }
            Builtin::Binomial => {
                let (n, k) = (number(0)?, number(1)?);
                let conditions = [self.terms.is_integer(n), self.terms.is_integer(k)];
                let are_integers = self.terms.and(&conditions);
                self.require(Need::Meaningful, are_integers, span, "`binomial` takes integers")?;
                Value::Number(self.terms.build(Node::Binomial(n, k)))
            }
            Builtin::Range => {
                let bound = |place: usize| Ok((number(place)?, arguments[place].span));
                self.range(&(0..values.len()).map(bound).collect::<Expanded<Vec<_>>>()?)?
            }
            Builtin::Interval => {
                self.require_real(number(0)?, first_span)?;
                self.require_real(number(1)?, arguments[1].span)?;
                Value::Domain(Domain::Interval(number(0)?, number(1)?).into())
            }
            Builtin::AtLeast => {
                let start = self.rational(number(0)?, first_span, "the argument of `at_least`")?;
                if !start.is_integer() {
                    return error(first_span, format!("`at_least` takes an integer, and this is {start}"));
                }
                Value::Domain(Domain::AtLeast(start).into())
            }
            Builtin::Trace | Builtin::Transpose | Builtin::Dagger if *first == Value::Empty(Term::ZERO) => {
                first.clone()
            }
            Builtin::Transpose | Builtin::Dagger if matches!(first, Value::Empty(_)) => {
                let function = if builtin == Builtin::Dagger { Function::Conj } else { return Ok(first.clone()) };
                self.transformed(first, |terms, entry| terms.apply(function, entry))?
            }
            Builtin::Trace if matches!(first, Value::Empty(_)) => return error(first_span, EMPTY_TRACE),
            Builtin::Trace => Value::Number(self.trace(first.square(first_span)?)?),
            Builtin::Transpose => {
                let array = first.array(first_span)?;
                let transposed = self.transpose(array)?;
                Value::Array(self.assembled(transposed, || Assembly::Transpose(array.clone())))
            }
            Builtin::Dagger => {
                let array = first.array(first_span)?;
                let transposed = self.transpose(array)?;
                let adjoint = self.map(&transposed, |terms, entry| terms.apply(Function::Conj, entry))?;
                Value::Array(self.assembled(adjoint, || Assembly::Adjoint(array.clone())))
            }
            Builtin::Eye => {
                let side = self.count(number(0)?, first_span, "the size of a matrix")?;
                Value::Array(self.identity(side, Term::ONE)?)
            }
            Builtin::Inv => Value::Array(self.inverse(first.square(first_span)?, first_span)?),
            Builtin::Det => Value::Number(self.determinant(first.square(first_span)?)),
            Builtin::Rank if first.matrix(first_span)?.size() == 0 => Value::Number(Term::ZERO),
            Builtin::Rank => {
                let operand = self.operand(first.matrix(first_span)?);
                Value::Number(self.terms.build(Node::Rank(operand)))
            }
            Builtin::Len => {
                let radices = self.finite_domain(first, first_span)?.radices(&self.terms);
                let radices: Vec<Term> = radices.into_iter().map(|radix| self.terms.natural(radix)).collect();
                Value::Number(self.terms.mul(&radices))
            }
            Builtin::Diag => Value::Array(match first.array(first_span)? {
                vector if vector.shape().len() == 1 => {
                    self.diagonal(vector.shape()[0], |this, position| this.entry(vector, &[Place::At(position)]))?
                }
                _ => self.main_diagonal(first.matrix(first_span)?)?,
            }),
            Builtin::Concat => self.concat(&values, arguments, span)?,
            Builtin::Zeros => {
                let shape = self.shape(first, first_span, None)?;
                Value::from_array(self.generate(shape, |_, _| Term::ZERO)?)
            }
            Builtin::Reshape => {
                let array = first.array(first_span)?;
                let shape = self.shape(&values[1], arguments[1].span, Some(counted(array.size())?))?;
                if size(&shape) != array.size() {
                    return error(span, format!("{} cannot take the shape {shape:?}", first.describe()));
                }
                Value::from_array(self.reshaped(array, shape)?)
            }
            Builtin::Put => self.put(first.array(first_span)?, number(1)?, &values[2], arguments)?,
            Builtin::Proportional => Value::Truth(self.proportional(first, &values[1], span)?),
            Builtin::Similar => Value::Truth(self.similar(first, &values[1], span)?),
        })
    }

    fn concat(&mut self, values: &[Value], arguments: &[Expr], span: Span) -> Expanded<Value> {
        let (mut rows, mut model) = (Vec::new(), None);
        for (value, argument) in values.iter().zip(arguments) {
            let array = value.array(argument.span)?;
            // An empty comprehension does not know the shape of its rows, so `[]` fits any.
            if array.shape() == [0] {
                continue;
            }
            let first: &Value = model.get_or_insert(value);
            if first.array(span)?.shape()[1..] != array.shape()[1..] {
                let message = format!("the rows of {} and of {} differ in shape", first.describe(), value.describe());
                return error(span, message);
            }
            rows.extend(self.elements(&Domain::Rows(array.clone()), span)?);
        }
        match model {
            Some(without_rows) if rows.is_empty() => Ok(without_rows.clone()),
            _ => self.array_of(&rows, span),
        }
    }

    /// A list of lengths. If a total is given, one of them may be -1, for the length that makes it up.
    fn shape(&mut self, value: &Value, span: Span, total: Option<usize>) -> Expanded<Vec<usize>> {
        let lengths = match value {
            Value::Array(array) if array.shape().len() == 1 => self.entries(array)?,
            _ => [value.number(span)?].into(),
        };
        let open = lengths.iter().position(|&length| length == Term::MINUS_ONE).zip(total);
        let mut shape = Vec::new();
        for (place, &length) in lengths.iter().enumerate() {
            let is_open = open.is_some_and(|open| open.0 == place);
            shape.push(if is_open { 1 } else { self.count(length, span, "a length")? });
        }
        if let Some((place, total)) = open {
            shape[place] = total.checked_div(size(&shape)).unwrap_or(0);
        }
        Ok(shape)
    }

    pub(super) fn trace(&mut self, matrix: &Array) -> Expanded<Term> {
        let diagonal = self.main_diagonal(matrix)?;
        Ok(self.fold_entries(Fold::Sum, &diagonal))
    }

    fn main_diagonal(&mut self, matrix: &Array) -> Expanded<Array> {
        let length = counted(matrix.shape()[0].min(matrix.shape()[1]))?;
        if let Some(entries) = matrix.listed() {
            let diagonal: Vec<Term> = entries.iter().step_by(matrix.shape()[1] + 1).take(length).copied().collect();
            return Ok(Array::new(vec![length], diagonal));
        }
        let axis = self.fresh_axis(matrix, usize::from(matrix.shape()[0] > length));
        let entry = self.entry_along(matrix, &[axis.clone(), axis.clone()]);
        Ok(Array::from_formula(&self.terms, vec![axis], entry))
    }

    /// Reverses the axes.
    pub fn transpose(&mut self, array: &Array) -> Expanded<Array> {
        if array.listed().is_some() {
            return self.tabulate(array.shape().iter().rev().copied().collect(), |this, index| {
                let places: Vec<Place> = index.iter().rev().map(|&at| Place::At(this.terms.natural(at))).collect();
                this.entry(array, &places)
            });
        }
        let (axes, entry) = self.open(array);
        Ok(Array::from_formula(&self.terms, axes.into_iter().rev().collect(), entry))
    }

    fn put(&mut self, array: &Array, position: Term, new: &Value, arguments: &[Expr]) -> Expanded<Value> {
        let position = self.checked_index(position, array.shape()[0], arguments[1].span)?;
        self.prefer_unrolled(array, &[position])?;
        self.allow_entries(array.shape()[0])?;
        let mut rows = Vec::new();
        for row in 0..array.shape()[0] {
            let row = self.terms.number(Rational::from(row as i64));
            let old = Value::from_array(self.section(array, &[Cut::Fixed(Place::At(row))])?);
            let Some(pair) = self.aligned(&[new.clone(), old.clone()])? else {
                return error(arguments[2].span, format!("{} cannot replace {}", new.describe(), old.describe()));
            };
            let is_here = self.terms.equal(position, row);
            rows.push(self.zip(&pair, |terms, both| terms.choose(is_here, both[0], both[1]))?);
        }
        Ok(Value::Array(self.stack(&rows)?))
    }
}
