//! The claim language of certensor: text to a tree with spans and resolved names.
#![forbid(unsafe_code)]

mod builtin;
mod lexer;
mod parser;

mod literal;
pub use literal::decimal;

mod function;
pub use function::Function;

mod diagnostic;
pub use diagnostic::{Diagnostic, Errors, printable};

mod program;
pub use program::{Program, Setting};

mod source;
pub use source::is_claims_file;

mod suggestion;
pub use suggestion::nearest;

mod tree;
pub use tree::*;

#[cfg(test)]
mod tests;
