//! The trusted kernel of certensor. It reads a claim by the definitions of the language, and checks a certificate for it.
//!
//! ```text
//! syntax tree --read--> terms --rules, steered by a certificate--> goals --evaluate--> nothing left
//! ```
//!
//! A certificate is a tree of [`Step`]s with hints. Whatever it holds, [`Claim::verify`] gives no wrong verdict: a step only
//! ever replaces a goal by goals that imply it. A search may use all that is public here, and none of it can make a
//! theorem. Everything runs inside a [`work::session`].
//!
//! Read the modules in this order: [`term`], `read`, [`number`], [`evaluate`], `rules`, `claim`.
#![forbid(unsafe_code)]

#[macro_use]
mod macros;

mod certificate;
pub mod chain;
mod claim;
pub mod evaluate;
pub mod number;
mod read;
mod rules;
pub mod term;
pub mod work;

pub use certificate::{Hint, Rejection, Rule, Step};
pub use claim::{Claim, Theorem};
pub use read::{Array, Loader, Value, read_truth};
pub use rules::{Goal, Matrix, Operator};
