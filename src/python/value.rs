//! `evaluate`, and what it returns.

use super::check::{Folders, allowing};
use super::convert::{self, Object};
use super::limits::{self, Size};
use super::{InputError, UndecidedError};
use crate::array::Floats;
use crate::{Expression, Limits};
use num_complex::Complex64;
use num_rational::BigRational;
use num_traits::Zero;
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyIterator, PyList, PyMapping, PyTuple};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

/// The value of an expression, as text or from SymPy, which may use the definitions of a `file` or a `text`.
///
/// It is exact where an exact form is found, and enclosed to 15 digits. With `digits` it is enclosed to that many, and no
/// time is spent on an exact form. `set` replaces `let`s that have no parameters, and `allow` adds folders that `import`
/// and `load` may reach.
#[pyfunction]
#[pyo3(signature = (expression, file=None, *, text=None, set=None, allow=None, digits=None, jobs=None, timeout=60.0, memory=None))]
#[expect(clippy::too_many_arguments, reason = "Python's keywords")]
pub(super) fn evaluate(
    py: Python,
    expression: &Object,
    file: Option<PathBuf>,
    text: Option<String>,
    set: Option<&Bound<PyMapping>>,
    allow: Option<Folders>,
    digits: Option<i64>,
    jobs: Option<i64>,
    timeout: f64,
    memory: Option<Size>,
) -> PyResult<Value> {
    let (claims, limits) = (convert::claims(Vec::from_iter(file), text, set)?, limits::limits(jobs, timeout, memory)?);
    let claims = allowing(claims, allow).within(limits);
    let expression = &convert::of_sympy(expression)?.map_or_else(|| expression.extract(), Ok)?;
    limits::run(py, limits, |engine| {
        let expression = claims.expression(expression)?;
        let value = match digits {
            Some(digits) => engine.enclose(&expression, digits.try_into().unwrap_or(0))?,
            None => engine.evaluate(&expression)?,
        };
        Ok(Value { value, origin: Arc::new(Origin { expression, limits, doubles: OnceLock::new() }), offset: 0 })
    })
}

/// What a value came from. Its enclosure rarely leaves the nearest doubles open, but then it is evaluated again.
struct Origin {
    expression: Expression,
    limits: Limits,
    doubles: OnceLock<Floats>,
}

#[derive(FromPyObject)]
enum Index {
    #[pyo3(annotation = "int")]
    One(isize),
    #[pyo3(annotation = "tuple[int, ...]")]
    Many(Vec<isize>),
}

/// A certified truth, number or array. `float`, `complex` and `numpy.asarray` give the correctly rounded doubles.
#[pyclass(frozen, module = "certensor")]
pub(super) struct Value {
    value: crate::Value,
    origin: Arc<Origin>,
    /// Where its entries start among those of the whole expression.
    offset: usize,
}

impl Value {
    /// Source text for exactly this value.
    pub fn source(&self) -> PyResult<String> {
        self.value.exact().ok_or_else(|| InputError::new_err(format!("{} has no exact form", self.value)))
    }

    fn row(&self, index: isize) -> PyResult<Value> {
        let length = self.__len__()?;
        let index =
            convert::position(index, length).ok_or_else(|| PyIndexError::new_err(format!("the length is {length}")))?;
        let value = self.value.get(index).expect("the index is in range");
        let offset = self.offset + index * value.shape().iter().product::<usize>();
        Ok(Value { value, origin: self.origin.clone(), offset })
    }

    fn doubles(&self, py: Python) -> PyResult<Floats> {
        if let Some(doubles) = self.value.doubles() {
            return Ok(doubles);
        }
        let Origin { expression, limits, doubles } = &*self.origin;
        if doubles.get().is_none() {
            doubles.set(limits::run(py, *limits, |engine| engine.doubles(expression))?).ok();
        }
        let (whole, shape) = (doubles.get().expect("it was just set"), self.value.shape());
        let entries = (self.offset..).take(shape.iter().product()).map(|offset| whole.get(offset));
        Ok(Floats::narrowest(shape.to_vec(), &Vec::from_iter(entries)))
    }

    fn expect_number(&self) -> PyResult<()> {
        match (self.value.truth(), self.value.shape()) {
            (None, []) => Ok(()),
            (Some(_), _) => Err(PyTypeError::new_err("the value is a truth, not a number")),
            (_, shape) => Err(PyTypeError::new_err(format!("the value is an array of shape {shape:?}, not a number"))),
        }
    }
}

#[pymethods]
impl Value {
    /// Source text for exactly this value, if an exact form was found.
    #[getter]
    fn exact(&self) -> Option<String> {
        self.value.exact()
    }

    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.value.shape())
    }

    /// The number as a `Fraction`. It raises `UndecidedError` unless it is known to be one.
    fn fraction(&self) -> PyResult<BigRational> {
        self.expect_number()?;
        self.value
            .fraction()
            .ok_or_else(|| UndecidedError::new_err(format!("{} is not known to be a fraction", self.value)))
    }

    /// The entries as nested lists of `Fraction`s.
    fn fractions<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let Some(&length) = self.value.shape().first() else { return self.fraction()?.into_pyobject(py) };
        let rows = (0..length as isize).map(|index| self.row(index)?.fractions(py));
        Ok(PyList::new(py, rows.collect::<PyResult<Vec<_>>>()?)?.into_any())
    }

    /// Proved bounds on the number.
    fn enclosure(&self) -> PyResult<Enclosure> {
        self.expect_number()?;
        let bounds =
            self.value.enclosure().ok_or_else(|| UndecidedError::new_err("its bounds are too long for fractions"))?;
        Ok(Enclosure(bounds))
    }

    /// The nearest doubles, as `float64`, or as `complex128` if an entry is not real.
    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        convert::ndarray(py, &self.doubles(py)?)
    }

    /// What `certensor eval --format json` prints.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        convert::dictionary(py, self.value.to_json())
    }

    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__<'py>(&self, py: Python<'py>, dtype: Option<Object<'py>>, copy: Option<bool>) -> PyResult<Object<'py>> {
        if copy == Some(false) {
            return Err(pyo3::exceptions::PyValueError::new_err("the doubles of a value are always a copy"));
        }
        py.import("numpy")?.call_method1("asarray", (self.numpy(py)?, dtype))
    }

    fn __complex__(&self, py: Python) -> PyResult<Complex64> {
        self.expect_number()?;
        Ok(self.doubles(py)?.get(0))
    }

    fn __float__(&self, py: Python) -> PyResult<f64> {
        let value = self.__complex__(py)?;
        if value.im == 0.0 { Ok(value.re) } else { Err(PyTypeError::new_err(format!("{} is not real", self.value))) }
    }

    fn __int__(&self) -> PyResult<num_bigint::BigInt> {
        Ok(self.fraction()?.to_integer())
    }

    fn __bool__(&self) -> PyResult<bool> {
        self.value.truth().ok_or_else(|| PyTypeError::new_err("the value is not a truth; compare it in the expression"))
    }

    /// Only what is certain is answered: a silent `False` could be taken for a refutation.
    fn __eq__(&self, other: &Object) -> PyResult<bool> {
        let other = match other.cast::<Value>().map(|other| &other.get().value) {
            Ok(other) => other.truth().map(Err).or(other.fraction().map(|re| Ok([re, Zero::zero()]))),
            Err(_) if other.is_instance_of::<PyBool>() => Some(Err(other.is_truthy()?)),
            Err(_) => convert::parts(other).ok().map(Ok),
        };
        match (self.value.truth(), self.value.fraction(), other) {
            (Some(truth), _, Some(Err(other))) => Ok(truth == other),
            (_, Some(fraction), Some(Ok([re, im]))) => Ok(fraction == re && im.is_zero()),
            _ => Err(PyTypeError::new_err("only truths and fractions compare here; put `==` in the expression")),
        }
    }

    fn __len__(&self) -> PyResult<usize> {
        self.value.shape().first().copied().ok_or_else(|| PyTypeError::new_err("the value is not an array"))
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        let rows = (0..self.__len__()? as isize).map(|index| self.row(index));
        PyList::new(py, rows.collect::<PyResult<Vec<_>>>()?)?.try_iter()
    }

    fn __getitem__(&self, index: Index) -> PyResult<Value> {
        let indices = match index {
            Index::One(index) => vec![index],
            Index::Many(indices) => indices,
        };
        let (first, rest) = indices.split_first().ok_or_else(|| PyIndexError::new_err("there is no index"))?;
        rest.iter().try_fold(self.row(*first)?, |value, &index| value.row(index))
    }

    /// A format such as `.3f` applies to the nearest double.
    fn __format__(&self, py: Python, format: &str) -> PyResult<String> {
        if format.is_empty() {
            return Ok(self.__repr__());
        }
        self.expect_number()?;
        self.numpy(py)?.call_method0("item")?.call_method1("__format__", (format,))?.extract()
    }

    fn __repr__(&self) -> String {
        self.value.to_string()
    }

    fn _repr_html_(&self, py: Python) -> Option<String> {
        py.detach(|| self.value.to_html())
    }
}

/// A rectangle of the complex plane that is proved to hold a number. `x in enclosure` is decided exactly.
#[pyclass(frozen, module = "certensor")]
pub(super) struct Enclosure(pub crate::Enclosure);

#[pymethods]
impl Enclosure {
    /// The least and the greatest that the real part can be.
    #[getter]
    fn real(&self) -> (BigRational, BigRational) {
        self.0.re.clone().into_inner()
    }

    /// The least and the greatest that the imaginary part can be.
    #[getter]
    fn imag(&self) -> (BigRational, BigRational) {
        self.0.im.clone().into_inner()
    }

    /// The double nearest to its centre.
    fn __float__(&self) -> PyResult<f64> {
        let is_real = self.0.im.contains(&BigRational::zero());
        if is_real { Ok(self.0.middle().re) } else { Err(PyTypeError::new_err(format!("{} is not real", self.0))) }
    }

    fn __complex__(&self) -> Complex64 {
        self.0.middle()
    }

    fn __contains__(&self, number: &Object) -> PyResult<bool> {
        let [re, im] = convert::parts(number)?;
        Ok(self.0.re.contains(&re) && self.0.im.contains(&im))
    }

    fn __repr__(&self) -> String {
        format!("<Enclosure {}>", self.0)
    }
}
