//! Number systems. Nothing here knows of spins or syntax.

mod ball;
pub use ball::{Ball, Balls, Decimal, DecimalPart, RealBall};

pub(crate) mod cyclotomic;
pub use cyclotomic::{Cyclotomic, Cyclotomics};

mod function;
pub use function::Function;

pub mod modular;

pub mod primes;

pub(crate) mod rational;
pub use rational::Rational;

pub(crate) mod scramble;

mod ring;
pub use ring::Ring;

mod exact;
#[cfg(test)]
pub(crate) mod simd;
pub use exact::{Algebra, Bound, Condition, Conditions, Exact, ExactFacts, Parameter, Region};
