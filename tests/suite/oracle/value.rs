//! Values as nested lists, and arithmetic on them.

use super::number::{self, ONE, ZERO, real, tidy};
use super::{Answer, Failure::*};
use certensor::syntax::{Comparison, Operator};
use num_complex::Complex64;

/// The most elements that a power of a domain is listed with.
const LARGEST_DOMAIN: usize = 1 << 17;

#[derive(Clone, Debug)]
pub enum Value {
    Truth(bool),
    Number(Complex64),
    Array(Vec<Value>),
    Domain(Vec<Value>),
}
use Value::*;

impl Value {
    pub fn count(count: usize) -> Value {
        Number((count as f64).into())
    }

    pub fn array(length: usize, entry: impl FnMut(usize) -> Answer<Value>) -> Answer<Value> {
        (0..length).map(entry).collect::<Answer<_>>().map(Array)
    }

    pub fn matrix(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> Answer<Complex64>) -> Answer<Value> {
        Value::array(rows, |j| Value::array(columns, |k| entry(j, k).map(Number)))
    }

    pub fn identity(size: usize) -> Answer<Value> {
        Value::matrix(size, size, |j, k| Ok(if j == k { ONE } else { ZERO }))
    }

    pub fn truth(&self) -> Answer<bool> {
        if let Truth(truth) = self { Ok(*truth) } else { Err(Undefined) }
    }

    pub fn number(&self) -> Answer<Complex64> {
        if let Number(z) = self { Ok(*z) } else { Err(Undefined) }
    }

    pub fn items(&self) -> Answer<&[Value]> {
        if let Array(items) | Domain(items) = self { Ok(items) } else { Err(Undefined) }
    }

    pub fn rows(&self) -> Answer<Vec<Vec<Complex64>>> {
        self.items()?.iter().map(|row| row.items()?.iter().map(Value::number).collect()).collect()
    }

    pub fn shape(&self) -> Vec<usize> {
        let Array(items) = self else { return Vec::new() };
        [vec![items.len()], items.first().map(Value::shape).unwrap_or_default()].concat()
    }

    /// The numbers in row-major order.
    pub fn flat(&self) -> Vec<Complex64> {
        match self {
            Truth(_) => Vec::new(),
            Number(z) => vec![*z],
            Array(items) | Domain(items) => items.iter().flat_map(Value::flat).collect(),
        }
    }

    pub fn map(&self, f: &impl Fn(Complex64) -> Answer<Complex64>) -> Answer<Value> {
        self.zip(self, &|z, _| f(z))
    }

    fn zip(&self, other: &Value, f: &impl Fn(Complex64, Complex64) -> Answer<Complex64>) -> Answer<Value> {
        match (self, other) {
            (Number(a), Number(b)) => f(*a, *b).and_then(tidy).map(Number),
            (Array(a), Array(b)) if a.len() == b.len() => Value::array(a.len(), |k| a[k].zip(&b[k], f)),
            _ => Err(Undefined),
        }
    }

    pub fn equals(&self, other: &Value) -> Answer<bool> {
        let difference = match other {
            Number(ZERO) if !self.shape().is_empty() => self.clone(),
            _ => self.operate(Operator::Subtract, other)?,
        };
        Ok(difference.flat().iter().all(|&z| z == ZERO))
    }

    pub fn compare(&self, comparison: Comparison, other: &Value) -> Answer<bool> {
        let gap = || Ok(tidy((real(self.number()?)? - real(other.number()?)?).into())?.re);
        Ok(match comparison {
            Comparison::Equal => self.equals(other)?,
            Comparison::NotEqual => !self.equals(other)?,
            Comparison::Less => gap()? < 0.0,
            Comparison::LessOrEqual => gap()? <= 0.0,
            Comparison::Greater => gap()? > 0.0,
            Comparison::GreaterOrEqual => gap()? >= 0.0,
        })
    }

    pub fn operate(&self, operator: Operator, other: &Value) -> Answer<Value> {
        use Operator::*;
        let quotient = |a, b| Ok(number::divide(real(a)?.into(), real(b)?.into())?.re.floor());
        match (operator, self, other) {
            (Add, ..) => self.zip(other, &|a, b| Ok(a + b)),
            (Subtract, ..) => self.zip(other, &|a, b| Ok(a - b)),
            (Multiply, Number(c), each) | (Multiply, each, Number(c)) => each.map(&|z| Ok(c * z)),
            (Divide, _, Number(c)) => self.map(&|z| number::divide(z, *c)),
            (FloorDivide, Number(_), Number(_)) => self.zip(other, &|a, b| Ok(quotient(a, b)?.into())),
            (Modulo, Number(_), Number(_)) => self.zip(other, &|a, b| Ok(a - b * quotient(a, b)?)),
            (Power | StarPower, Number(_), Number(_)) => self.zip(other, &number::power),
            (Power | StarPower, Domain(elements), Number(n)) => tuples(elements, number::natural(*n)?),
            (Power, Array(rows), Number(n)) => {
                let n = number::integer(*n)?;
                let base = if n < 0 { super::builtin::inverse(self)? } else { self.clone() };
                (0..n.abs()).try_fold(Value::identity(rows.len())?, |power, _| power.operate(MatrixProduct, &base))
            }
            (MatrixProduct, Array(rows), Array(_)) if self.shape().len() == 2 => {
                Value::array(rows.len(), |j| rows[j].operate(MatrixProduct, other))
            }
            (MatrixProduct, Array(a), Array(b)) if a.len() == b.len() => {
                let terms = a.iter().zip(b).map(|(c, row)| c.operate(Multiply, row));
                terms.reduce(|sum, term| sum?.operate(Add, &term?)).unwrap_or(Ok(Number(ZERO)))
            }
            _ => Err(Undefined),
        }
    }
}

fn tuples(elements: &[Value], length: usize) -> Answer<Value> {
    let size = |length: usize| elements.len().saturating_pow(length as u32);
    if size(length) > LARGEST_DOMAIN {
        return Err(Unsure);
    }
    let tuple =
        |at: usize| Array((0..length).rev().map(|place| elements[at / size(place) % elements.len()].clone()).collect());
    Ok(Domain((0..size(length)).map(tuple).collect()))
}
