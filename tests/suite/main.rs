//! Tests of the whole product, in one binary so that it is linked once.

mod audit;
mod audit_run;
mod bad_input;
mod commands;
mod convert;
mod damage;
mod differential;
mod generator;
mod hamiltonians;
mod index;
mod inspect;
mod isometric;
mod laws;
mod limits;
mod manual;
mod models;
mod oracle;
mod planted;
mod proofs;
mod ranges;
mod reports;
mod shell;
mod support;
mod verdicts;
