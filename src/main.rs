//! The `certensor` command.

fn main() {}
