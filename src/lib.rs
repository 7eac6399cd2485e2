#![doc = include_str!("../docs/rust.md")]
#![deny(unsafe_code)]
// The hidden modules are open to the binary, the tests and the benchmarks. They may change in any release.

#[doc(hidden)]
pub mod algebra;

#[doc(hidden)]
pub mod array;

#[doc(hidden)]
pub mod budget;

#[doc(hidden)]
pub mod linalg;

#[doc(hidden)]
pub mod number;

#[doc(hidden)]
pub mod network;

#[doc(hidden)]
pub mod spectrum;

#[doc(hidden)]
pub use certensor_syntax as syntax;

#[doc(hidden)]
pub mod term;

#[doc(hidden)]
pub mod evaluate;

#[doc(hidden)]
pub mod expand;

#[doc(hidden)]
pub mod decide;

#[doc(hidden)]
pub mod entry;

#[doc(hidden)]
pub mod isometric;

#[doc(hidden)]
pub mod model;

#[doc(hidden)]
pub mod audit;

#[doc(hidden)]
pub mod inspect;

#[doc(hidden)]
pub mod convert;

#[doc(hidden)]
pub mod report;

mod session;

mod api;
pub use api::{
    Audit, Claim, Claims, Conversion, Converted, Enclosure, Engine, Error, Expression, Findings, Fitted, Inspection,
    Limits, Model, Progress, Questions, Report, Sampling, Training, Value, Verdict,
};
pub use array::{Float, Floats, Matrix};
pub use audit::{InputType, Of};
pub use convert::{Method, Target};
pub use decide::{Certificates, Difference, Differences};
pub use isometric::Shape;
pub use model::kernels::{Number, Walker, log_cosh};
pub use model::{Layout, Options as ModelOptions, Quantity};
pub use num_complex::{Complex32, Complex64};
pub use num_rational::BigRational;
pub use report::Status;

#[cfg(feature = "python")]
mod python;

#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod sweep;
