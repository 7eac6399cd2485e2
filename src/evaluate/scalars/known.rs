//! Enclosures that one evaluation asks for many times.

use crate::number::{Ball, Cyclotomic, Function, Rational, RealBall};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::Mutex;

/// The most bits that each store holds.
const MAX_BITS: usize = 1 << 24;

type Store<K> = Mutex<FxHashMap<K, Ball>>;

/// Balls at one precision. A ball is the same whether it was remembered or not.
pub(in crate::evaluate) struct KnownBalls {
    precision: u32,
    enclosures: Store<Cyclotomic>,
    moduli: Store<Rational>,
    phases: Store<Rational>,
}

impl KnownBalls {
    pub fn new(precision: u32) -> Self {
        KnownBalls { precision, enclosures: Store::default(), moduli: Store::default(), phases: Store::default() }
    }

    fn recall<K: Clone + Eq + Hash, T>(
        &self,
        store: &Store<K>,
        key: &K,
        compute: impl FnOnce() -> Ball,
        then: impl FnOnce(&Ball) -> T,
    ) -> T {
        let mut store = store.lock().expect("no holder of the lock panics");
        if let Some(ball) = store.get(key) {
            return then(ball);
        }
        let ball = compute();
        let result = then(&ball);
        if store.len() * (self.precision as usize) < MAX_BITS {
            store.insert(key.clone(), ball);
        }
        result
    }

    pub fn enclosure(&self, value: &Cyclotomic) -> Ball {
        self.recall(&self.enclosures, value, || value.enclose(self.precision), Ball::clone)
    }

    /// `exp(a + b i)`, if a and b are fractions. Weights come with both signs, and the phases are then conjugates.
    pub fn exp(&self, exponent: &Cyclotomic) -> Option<Ball> {
        let (mut re, mut im) = (&Rational::ZERO, &Rational::ZERO);
        for (turns, coefficient) in exponent.terms() {
            match turns.small()? {
                (0, _) => re = coefficient,
                (1, 4) => im = coefficient,
                _ => return None,
            }
        }
        let exp = |x: &Rational, on_axis: fn(RealBall) -> Ball| {
            on_axis(RealBall::from_rational(x, self.precision)).apply(Function::Exp, self.precision)
        };
        let angle = im.abs();
        let scaled = |phase: &Ball| {
            self.recall(&self.moduli, re, || exp(re, Ball::real), |r| phase.scale(r.re(), self.precision))
        };
        let value = self.recall(&self.phases, &angle, || exp(&angle, Ball::imaginary), scaled);
        Some(if angle == *im { value } else { value.conj() })
    }
}
