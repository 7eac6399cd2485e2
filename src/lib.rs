//! Proves or refutes statements about restricted Boltzmann machines, matrix product states and tensor networks.

pub mod array;

pub mod budget;

pub mod linalg;

pub mod number;

pub mod network;

pub mod syntax;

pub mod term;

pub mod evaluate;

pub mod expand;

pub mod decide;

pub mod model;

pub mod audit;

pub mod inspect;

pub mod report;

mod api;
pub use api::{
    Audit, Claim, Claims, Enclosure, Engine, Error, Expression, Findings, Limits, Model, Progress, Report, Value,
    Verdict,
};
pub use array::{Float, Floats};
pub use model::kernels::{Number, Walker, log_cosh};
pub use model::{Layout, Options as ModelOptions, Quantity};
pub use report::Status;

pub mod cli;
pub mod sweep;
