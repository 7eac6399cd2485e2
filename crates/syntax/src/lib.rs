//! The claim language of certensor: text to a tree with spans and resolved names, and trees to text.
#![forbid(unsafe_code)]

mod builtin;
mod lexer;
mod meter;
mod parser;
mod print;
mod standard;

mod build;
pub use build::{Builder, Clauses};

mod literal;
pub use literal::decimal;

mod function;
pub use function::Function;

mod diagnostic;
pub use diagnostic::{Diagnostic, Errors, printable, steers};

mod prelude;
pub use prelude::Formula;

mod program;
pub use program::{Program, Setting};

mod reach;
pub use reach::{Reach, folder_of, lies_under};

mod reader;
pub use reader::Reader;

mod source;
pub use source::is_claims_file;

mod suggestion;
pub use suggestion::nearest;

mod tree;
pub use tree::*;

#[cfg(test)]
mod tests;
