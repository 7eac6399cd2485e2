//! Text to a tree with spans and resolved names.

mod tree;
pub use tree::*;
