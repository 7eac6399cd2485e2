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

pub mod report;

mod api;
pub use api::{Engine, Error, Limits, Progress};

pub mod cli;
pub mod sweep;
