//! Number systems. Nothing here knows of spins, and of the claim language only the names of its functions.

pub(crate) mod balanced;
mod ball;
pub(crate) mod column;
pub(crate) mod cyclotomic;
pub(crate) mod doubles;
pub(crate) mod lanes;
pub mod modular;
pub(crate) mod parts;
pub mod primes;
pub(crate) mod rational;
pub(crate) mod remainders;
mod ring;
pub(crate) mod scramble;
#[cfg(test)]
pub(crate) mod simd;
pub(crate) mod slopes;

pub use ball::{Ball, Balls, Decimal, DecimalPart, RealBall, entry_of_dense, from_dense, to_dense};
pub use certensor_syntax::Function;
pub use cyclotomic::{Cyclotomic, Cyclotomics};
pub use rational::Rational;
pub use ring::{Ring, Semiring};
