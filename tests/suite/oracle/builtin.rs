//! The built-in functions, by their textbook definitions.

use super::number::{self, ONE, ZERO, divide, integer, natural, real, tidy};
use super::value::Value::{self, *};
use super::{Answer, Failure::*};
use certensor::number::Function;
use certensor::syntax::{Builtin, Comparison, Operator, Reduction};
use num_complex::Complex64;

pub fn call(builtin: Builtin, arguments: &[Value]) -> Answer<Value> {
    use Builtin::*;
    let (first, number) = (&arguments[0], |at: usize| arguments[at].number());
    match builtin {
        Scalar(function) => first.map(&|z| number::apply(function, z)),
        Asech => first.map(&|z| number::apply(Function::Acosh, divide(ONE, z)?)),
        Reduce(reduction) if arguments.len() == 1 => reduce(reduction, first.items()?),
        Reduce(reduction) => reduce(reduction, arguments),
        Factorial => (1..=natural(number(0)?)?).try_fold(ONE, |product, k| tidy(product * k as f64)).map(Number),
        Binomial => match (natural(number(0)?).or(Err(Unsure))? as i64, integer(number(1)?)?) {
            (n, k) if k < 0 || k > n => Ok(Number(ZERO)),
            (n, k) => (0..k).try_fold(ONE, |product, j| tidy(product * (n - j) as f64 / (j + 1) as f64)).map(Number),
        },
        Range => match arguments.iter().map(|each| real(each.number()?)).collect::<Answer<Vec<_>>>()?[..] {
            [end] => range(0.0, end, 1.0),
            [start, end] => range(start, end, 1.0),
            [start, end, step, ..] => range(start, end, step),
            [] => Err(Undefined),
        },
        AtLeast => real(number(0)?).and_then(|start| range(start, start + 5.0, 1.0)),
        Interval => {
            let (start, end) = (number(0)?, number(1)?);
            (0..=12)
                .map(|k| tidy(start + (end - start) * f64::from(k) / 12.0).map(Number))
                .collect::<Answer<_>>()
                .map(Domain)
        }
        Trace => tidy(first.rows()?.iter().enumerate().map(|(k, row)| row[k]).sum()).map(Number),
        Transpose => first.rows().and_then(|rows| Value::matrix(rows[0].len(), rows.len(), |j, k| Ok(rows[k][j]))),
        Dagger => call(Transpose, arguments)?.map(&|z| Ok(z.conj())),
        Eye => Value::identity(natural(number(0)?)?),
        Inv => inverse(first),
        Det => determinant(&first.rows()?).map(Number),
        Rank => rank(first.rows()?).map(Value::count),
        Len => Ok(Value::count(first.items()?.len())),
        Diag => match (first.flat(), &first.shape()[..]) {
            (entries, &[n]) => Value::matrix(n, n, |j, k| Ok(if j == k { entries[j] } else { ZERO })),
            (entries, &[m, n]) => Value::array(m.min(n), |k| Ok(Number(entries[k * n + k]))),
            _ => Err(Undefined),
        },
        Concat => Ok(Array(arguments.iter().map(Value::items).collect::<Answer<Vec<_>>>()?.concat())),
        Zeros => shaped(&first.flat(), &mut std::iter::repeat(ZERO)),
        Reshape => shaped(&arguments[1].flat(), &mut first.flat().into_iter()),
        Put => {
            let mut items = first.items()?.to_vec();
            *items.get_mut(natural(number(1)?)?).ok_or(Undefined)? = arguments[2].clone();
            Ok(Array(items))
        }
        Proportional => {
            let rows = vec![first.flat(), arguments[1].flat()];
            Ok(Truth(rows.iter().all(|row| row.iter().any(|&z| z != ZERO)) && rank(rows)? == 1))
        }
        Norm => tidy(first.flat().iter().map(Complex64::norm_sqr).sum::<f64>().sqrt().into()).map(Number),
        Expm => exponential(&first.rows()?),
        Eigenvalues => Ok(Array(eigenvalues(&first.rows()?)?.map(Number).into())),
        Energy if first.equals(&call(Dagger, arguments)?)? => Ok(Number(eigenvalues(&first.rows()?)?[0])),
        Energy => Err(Undefined),
        RankMod => rank_modulo(&first.rows()?, integer(number(1)?)?).map(Value::count),
        Matrices(_) | Similar | On | Basis | Ground | Overlap => Err(Unsure),
    }
}

/// By its series, for a matrix small enough that the terms do not cancel.
fn exponential(rows: &[Vec<Complex64>]) -> Answer<Value> {
    if rows.iter().flatten().map(|z| z.norm()).sum::<f64>() > 8.0 {
        return Err(Unsure);
    }
    let column = |k: usize| {
        let mut term = Vec::from_iter((0..rows.len()).map(|j| if j == k { ONE } else { ZERO }));
        (1..80).fold(term.clone(), |sum, order| {
            let entry = |row: &Vec<Complex64>| row.iter().zip(&term).map(|(a, x)| a * x).sum::<Complex64>();
            term = rows.iter().map(|row| entry(row) / f64::from(order)).collect();
            sum.iter().zip(&term).map(|(a, b)| a + b).collect()
        })
    };
    Value::matrix(rows.len(), rows.len(), |j, k| tidy(column(k)[j]))
}

/// Those of a 2 x 2 matrix. The principal root never has a negative real part, so they rise.
fn eigenvalues(rows: &[Vec<Complex64>]) -> Answer<[Complex64; 2]> {
    let [first, second] = rows else { return Err(Unsure) };
    let mean = (first[0] + second[1]) / 2.0;
    let root = number::apply(Function::Sqrt, tidy(mean * mean - determinant(rows)?)?)?;
    Ok([tidy(mean - root)?, tidy(mean + root)?])
}

/// By counting the distinct combinations of the rows.
fn rank_modulo(rows: &[Vec<Complex64>], prime: i64) -> Answer<usize> {
    let mut span = std::collections::BTreeSet::from([vec![0; rows[0].len()]]);
    for row in rows {
        let row = row.iter().map(|&z| integer(z)).collect::<Answer<Vec<i64>>>()?;
        let shifted =
            |old: &Vec<i64>, c: i64| old.iter().zip(&row).map(|(a, b)| (a + c * b).rem_euclid(prime)).collect();
        span = span.iter().flat_map(|old| (0..prime).map(|c| shifted(old, c))).collect();
    }
    Ok(span.len().ilog(prime as usize) as usize)
}

pub fn reduce(reduction: Reduction, values: &[Value]) -> Answer<Value> {
    use Reduction::*;
    let Some((first, rest)) = values.split_first() else {
        return match reduction {
            Sum => Ok(Number(ZERO)),
            Prod => Ok(Number(ONE)),
            All | Any => Ok(Truth(reduction == All)),
            Min | Max => Err(Undefined),
            Kron => Err(Unsure),
        };
    };
    if matches!(reduction, Min | Max) && rest.is_empty() {
        // Whether one value needs an order is open.
        real(first.number()?).or(Err(Unsure))?;
    }
    rest.iter().try_fold(first.clone(), |a, b| match reduction {
        Sum => a.operate(Operator::Add, b),
        Prod if a.shape().is_empty() => a.operate(Operator::Multiply, b),
        Prod => a.operate(Operator::MatrixProduct, b),
        All => Ok(Truth(a.truth()? & b.truth()?)),
        Any => Ok(Truth(a.truth()? | b.truth()?)),
        Min | Max => Ok(if a.compare(Comparison::Less, b)? == (reduction == Min) { a } else { b.clone() }),
        Kron => kron(&a, b),
    })
}

fn kron(a: &Value, b: &Value) -> Answer<Value> {
    let (Array(a), Array(b)) = (a, b) else { return a.operate(Operator::Multiply, b) };
    Value::array(a.len() * b.len(), |k| kron(&a[k / b.len()], &b[k % b.len()]))
}

fn range(start: f64, end: f64, step: f64) -> Answer<Value> {
    let count = divide((end - start).into(), step.into())?.re.ceil() as usize;
    (0..count).map(|k| tidy((start + step * k as f64).into()).map(Number)).collect::<Answer<_>>().map(Domain)
}

fn shaped(shape: &[Complex64], entries: &mut impl Iterator<Item = Complex64>) -> Answer<Value> {
    let Some((&length, inner)) = shape.split_first() else { return entries.next().map(Number).ok_or(Undefined) };
    Value::array(natural(length)?, |_| shaped(inner, entries))
}

fn cofactor(rows: &[Vec<Complex64>], row: usize, column: usize) -> Answer<Complex64> {
    let mut minor = rows.to_vec();
    minor.remove(row);
    for row in &mut minor {
        row.remove(column);
    }
    Ok(determinant(&minor)? * (-1.0f64).powi((row + column) as i32))
}

fn determinant(rows: &[Vec<Complex64>]) -> Answer<Complex64> {
    let Some(first) = rows.first() else { return Ok(ONE) };
    first.iter().enumerate().try_fold(ZERO, |sum, (k, entry)| tidy(sum + tidy(entry * cofactor(rows, 0, k)?)?))
}

pub fn inverse(matrix: &Value) -> Answer<Value> {
    let rows = matrix.rows()?;
    Value::matrix(rows.len(), rows.len(), |j, k| divide(cofactor(&rows, k, j)?, determinant(&rows)?))
}

fn rank(mut rows: Vec<Vec<Complex64>>) -> Answer<usize> {
    let Some(last) = rows.pop() else { return Ok(0) };
    let Some(pivot) = last.iter().position(|&z| z != ZERO) else { return rank(rows) };
    for row in &mut rows {
        let factor = divide(row[pivot], last[pivot])?;
        *row = row.iter().zip(&last).map(|(a, b)| tidy(a - factor * b)).collect::<Answer<_>>()?;
    }
    Ok(1 + rank(rows)?)
}
