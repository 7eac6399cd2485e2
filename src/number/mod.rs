//! Number systems. Nothing here knows of spins or syntax.

mod function;
pub use function::Function;

mod rational;
pub use rational::Rational;

mod ring;
pub use ring::Ring;
