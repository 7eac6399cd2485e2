//! Python's objects to the crate's, and back.

use super::InputError;
use crate::Claims;
use crate::array::{self, Floats};
use crate::budget::Budget;
use crate::model::Entry;
use crate::number::Rational;
use num_bigint::BigInt;
use num_complex::Complex;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};
use numpy::PyArray1;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use std::path::PathBuf;

/// The deepest nesting of lists or dictionaries. One that holds itself would have no end.
pub(super) const MAX_DEPTH: usize = 32;

pub(super) type Object<'py> = Bound<'py, PyAny>;

/// The keywords `text` and `set`, with the paths.
pub(super) fn claims(paths: Vec<PathBuf>, text: Option<String>, set: Option<&Bound<PyMapping>>) -> PyResult<Claims> {
    let is_text = |path: &&PathBuf| {
        path.to_str().is_some_and(|path| ["claim ", "refute ", "let "].iter().any(|word| path.contains(word)))
            && !path.exists()
    };
    if paths.iter().any(|path| is_text(&path)) {
        return Err(InputError::new_err("there is no such file; give the text of claims as `text=...`"));
    }
    let mut claims = Claims { paths, text, ..Claims::default() };
    for item in set.map(|set| set.items()).transpose()?.into_iter().flatten() {
        let (name, value): (String, Object) = item.extract()?;
        claims = claims.set(name, source(&value, 0)?);
    }
    Ok(claims)
}

/// Source text for a value. A string is source text already, and a float is the fraction that it stores.
fn source(value: &Object, depth: usize) -> PyResult<String> {
    if depth > MAX_DEPTH {
        return Err(InputError::new_err(format!("a value is nested over {MAX_DEPTH} deep")));
    }
    if value.is_instance_of::<PyString>() {
        value.extract()
    } else if let Ok(value) = value.cast::<super::value::Value>() {
        value.get().source()
    } else if value.is_instance_of::<PyBool>() {
        Ok(value.is_truthy()?.to_string())
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        let items = value.try_iter()?.map(|item| source(&item?, depth + 1)).collect::<PyResult<Vec<_>>>()?;
        Ok(format!("[{}]", items.join(", ")))
    } else if let Some(text) = of_sympy(value)? {
        Ok(text)
    } else if let Some(plain) = unwrapped(value)? {
        source(&plain, depth + 1)
    } else {
        Ok(number(value)?.to_string())
    }
}

/// Source text for a SymPy object.
pub(super) fn of_sympy(value: &Object) -> PyResult<Option<String>> {
    // Long lists of plain numbers are spared the call.
    if value.is_instance_of::<PyFloat>() || value.is_instance_of::<PyInt>() {
        return Ok(None);
    }
    super::objects::call(value.py(), "source", (value,))?.map(|text| text.extract()).transpose()
}

/// An array or a NumPy scalar as Python's own objects. A long double has no such form.
fn unwrapped<'py>(value: &Object<'py>) -> PyResult<Option<Object<'py>>> {
    let plain = value.getattr_opt("tolist")?.map(|method| method.call0()).transpose()?;
    Ok(plain.filter(|plain| !plain.get_type().is(value.get_type())))
}

/// A number, exactly. Nothing passes through a double, so what has no exact reading is refused.
pub(super) fn number(value: &Object) -> PyResult<Entry> {
    let value = &unwrapped(value)?.unwrap_or_else(|| value.clone());
    let parts = match (real(value)?, value.getattr_opt("real")?, value.getattr_opt("imag")?) {
        (Some(re), ..) => Some((re, Rational::ZERO)),
        (None, Some(re), Some(im)) => real(&re)?.zip(real(&im)?),
        _ => None,
    };
    match parts {
        Some((re, im)) => Ok(Entry::Fraction(Complex { re, im })),
        None => Err(PyTypeError::new_err(format!("expected a number, not {}", value.get_type().name()?))),
    }
}

/// The fraction that a real number stores, if it is of a type that tells.
fn real(value: &Object) -> PyResult<Option<Rational>> {
    let not_finite = || InputError::new_err(format!("{value} is not a finite number"));
    // FLINT's balls show their midpoints as mpmath's numbers.
    if value.hasattr("rad")? && !value.call_method0("is_exact")?.is_truthy()? {
        return Ok(None);
    }
    Ok(Some(if let Some(raw) = value.getattr_opt("_mpf_")? {
        let (is_negative, mantissa, exponent, _): (u8, BigInt, BigInt, Object) = raw.extract()?;
        // mpmath writes infinity and NaN with a mantissa of 0.
        if mantissa.is_zero() && !exponent.is_zero() {
            return Err(not_finite());
        }
        let shift = exponent.magnitude().to_u64().filter(|&bits| bits <= Rational::MAX_BITS);
        let shift =
            shift.ok_or_else(|| InputError::new_err(format!("{value} has over {} bits", Rational::MAX_BITS)))?;
        let (mantissa, power) = (if is_negative == 1 { -mantissa } else { mantissa }, BigInt::from(1) << shift);
        if exponent.is_negative() { Rational::from_big(mantissa, power) } else { (mantissa * power).into() }
    } else if value.hasattr("as_integer_ratio")? {
        let (numerator, denominator) = value.call_method0("as_integer_ratio").map_err(|_| not_finite())?.extract()?;
        Rational::from_big(numerator, denominator)
    } else if value.getattr_opt("is_Rational")?.map_or(Ok(false), |flag| flag.is_truthy())? {
        Rational::from_big(value.getattr("p")?.extract()?, value.getattr("q")?.extract()?)
    } else if let Ok(integer) = value.extract::<BigInt>() {
        integer.into()
    } else {
        return Ok(None);
    }))
}

/// The real and imaginary parts of a number, exactly.
pub(super) fn parts(value: &Object) -> PyResult<[BigRational; 2]> {
    let entry = number(value)?;
    let parts = entry.fraction().expect("Python's numbers are fractions");
    Ok([&parts.re, &parts.im].map(Rational::to_big))
}

/// Whatever NumPy takes for an array, read as its `.npy` file would be.
pub(super) fn floats(value: &Object, what: &str) -> PyResult<Floats> {
    let (numpy, file) = (value.py().import("numpy")?, value.py().import("io")?.call_method0("BytesIO")?);
    let mut array = numpy.call_method1("asarray", (value,))?;
    let kind = array.getattr("dtype")?;
    // JAX's bfloat16 is not a type of NumPy's, but each such number is a float32.
    let is_brain_float = kind.getattr("name")?.eq("bfloat16")?;
    if is_brain_float {
        array = array.call_method1("astype", ("float32",))?;
    } else if !"biufc".contains(kind.getattr("kind")?.extract::<char>()?) {
        return Err(InputError::new_err(format!(
            "cannot read {what}: {} is not an array of numbers",
            value.get_type().name()?
        )));
    }
    numpy.call_method1("save", (&file, array))?;
    let bytes = file.call_method0("getvalue")?;
    let floats = array::parse_floats(bytes.extract()?, &Budget::generous());
    let floats = floats.map_err(|reason| InputError::new_err(format!("cannot read {what}: {reason}")))?;
    Ok(Floats { float: if is_brain_float { Some(array::Float::BFloat16) } else { floats.float }, ..floats })
}

/// An array of `float64`, or of `complex128` if there are imaginary parts.
pub(super) fn ndarray<'py>(py: Python<'py>, floats: &Floats) -> PyResult<Object<'py>> {
    match floats.im {
        None => shaped(py, floats.re.clone(), &floats.shape),
        Some(_) => shaped(py, floats.entries().collect(), &floats.shape),
    }
}

pub(super) fn shaped<'py, T: numpy::Element>(
    py: Python<'py>,
    entries: Vec<T>,
    shape: &[usize],
) -> PyResult<Object<'py>> {
    // Without NumPy, making an array would panic.
    py.import("numpy")?;
    let array = PyArray1::from_vec(py, entries);
    if shape == [array.len()?] { Ok(array.into_any()) } else { array.call_method1("reshape", (shape,)) }
}

/// The dictionary that a script would get from the command.
pub(super) fn dictionary(py: Python, json: String) -> PyResult<Object> {
    py.import("json")?.call_method1("loads", (json,))
}

/// An index that may count from the end.
pub(super) fn position(index: isize, length: usize) -> Option<usize> {
    usize::try_from(index).ok().or(length.checked_add_signed(index)).filter(|&position| position < length)
}
