//! Tests that need only the syntax, the kernel and the search, in one binary that builds in seconds.

mod reader;
mod support;
