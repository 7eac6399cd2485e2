//! Points that meet a goal's hypotheses. They suggest relations, and show that a goal is not worth trying.

use certensor_kernel::evaluate::Context;
use certensor_kernel::number::Ball;
use certensor_kernel::term::{Sort, Term, Var};
use certensor_kernel::{Goal, work};
use rug::Rational;

/// How many points are tried.
const TRIALS: u64 = 24;

/// A value for each name.
pub(crate) struct Point(Vec<(Var, Term)>);

/// A fraction between 0 and 1 that obeys no simple relation.
fn share(name: usize, trial: u64) -> Rational {
    let mixed =
        (name as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(trial.wrapping_mul(0xD1B5_4A32_D192_ED03));
    Rational::from(((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 40 | 1, (1u64 << 24) + 43))
}

impl Point {
    /// Up to `count` points within the bounds on each name, at which no hypothesis is seen to fail.
    pub fn several(goal: Goal, count: usize) -> Vec<Point> {
        let (names, context) = (goal.names(), goal.context());
        if names.iter().any(|var| var.variable().arity > 0) {
            return Vec::new();
        }
        let hypotheses = Term::all(context.hypotheses());
        let point = |trial: u64| {
            let value = |(place, &var): (usize, &Var)| {
                let (t, scale) = (share(2 * place, trial), Rational::from([2, 8, 2, 40][trial as usize % 4]));
                let real = match context.enclosed(var.term(), 64).ball(context, 64).re.ends() {
                    [Some(low), Some(high)] => (high - &low) * t + low,
                    [Some(low), None] => low + t * scale,
                    [None, Some(high)] => high - t * scale,
                    [None, None] => (t * 2 - 1) * scale,
                };
                match var.variable().sort {
                    Sort::Complex if trial % 3 != 2 => {
                        (var, Term::from(real) + Term::i() * (share(2 * place + 1, trial) * 4 - 2))
                    }
                    Sort::Complex | Sort::Real => (var, real.into()),
                    _ => (var, real.round().into()),
                }
            };
            Point(names.iter().enumerate().map(value).collect())
        };
        let trials = if names.is_empty() { 1 } else { TRIALS };
        (0..trials).map(point).filter(|point| point.truth(hypotheses) != Some(false)).take(count).collect()
    }

    /// An enclosure of a number there.
    pub fn ball(&self, term: Term, bits: u32) -> Ball {
        Context::empty().enclosed(term.substitute(&self.0), bits).ball(Context::empty(), bits)
    }

    /// Whether a truth holds there, if enclosures tell.
    pub fn truth(&self, truth: Term) -> Option<bool> {
        let residue = work::attempt(1 << 17, || Context::empty().residue(truth.substitute(&self.0), Some(128)))?;
        residue.as_count().map(|value| value == 1)
    }
}
