//! Tests that need only the syntax, the kernel and the search, in one binary that builds in seconds.

mod algebra;
mod certificates;
mod chains;
mod doubles;
mod evaluation;
mod loops;
mod numbers;
mod operators;
mod reader;
mod rules;
mod shapes;
mod sizes;
mod spectra;
mod support;
mod terms;
