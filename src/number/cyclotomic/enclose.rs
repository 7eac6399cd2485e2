//! Enclosures, and the signs that they settle.

use super::Cyclotomic;
use crate::budget::{Budget, Stop};
use crate::number::{Ball, RealBall};
use std::cmp::Ordering;

/// The most bits spent on a sign, since one sine cannot be interrupted.
const MAX_SIGN_BITS: u32 = 1 << 20;

impl Cyclotomic {
    /// A ball around the number, with a radius near `2^-prec` times its largest coefficient.
    ///
    /// A part that is 0 is exactly 0, unless the conjugate is too long to form.
    pub fn enclose(&self, prec: u32) -> Ball {
        let ball = self.sum_terms(prec, || Ok(())).expect("nothing stops the sum");
        let unsettled = |part: &RealBall| !part.excludes_zero() && !part.is_exact_zero();
        if !unsettled(ball.re()) && !unsettled(ball.im()) {
            return ball;
        }
        match self.checked_conj(&Budget::generous()) {
            Ok(conjugate) if conjugate == *self => Ball::real(ball.re().clone()),
            Ok(conjugate) if conjugate == self.neg() => Ball::new(RealBall::zero(), ball.im().clone()),
            _ => ball,
        }
    }

    /// How the number compares with 0, or `None` if it is not real.
    pub fn sign(&self, budget: &Budget) -> Result<Option<Ordering>, Stop> {
        if let Some(value) = self.as_rational() {
            return Ok(Some(value.sign()));
        }
        if self.checked_conj(budget)? != *self {
            return Ok(None);
        }
        // The number is not 0, so some precision separates it from 0.
        for prec in (6..=MAX_SIGN_BITS.ilog2()).map(|exponent| 1 << exponent) {
            if let Some(sign) = self.sum_terms(prec, || budget.poll())?.re().sign() {
                return Ok(Some(sign));
            }
        }
        Err(Stop::Limit("the sign of an exact number needs over 2^20 bits".into()))
    }

    fn sum_terms(&self, prec: u32, poll: impl Fn() -> Result<(), Stop>) -> Result<Ball, Stop> {
        if let Some(value) = self.as_rational() {
            return Ok(Ball::from_rational(&value, prec));
        }
        // Each of n additions errs by up to n times the largest term.
        let work = prec.saturating_add(4 + 2 * self.term_count().ilog2());
        // One square root is far cheaper than the many sines of its Gauss sum.
        if self.term_count() >= 8
            && self.conductor() <= 64 * self.term_count() as u64
            && let Some(surds) = self.as_surds()
        {
            return surds.iter().try_fold(Ball::zero(), |sum, (radicand, coefficient)| {
                poll()?;
                let root = RealBall::from_rational(&radicand.abs().into(), work).sqrt(work);
                let term = root.mul(&RealBall::from_rational(coefficient, work), work);
                Ok(sum.add(&if *radicand < 0 { Ball::imaginary(term) } else { Ball::real(term) }, work))
            });
        }
        self.terms().try_fold(Ball::zero(), |sum, (turns, coefficient)| {
            poll()?;
            let term = Ball::root_of_unity(&turns, work).scale(&RealBall::from_rational(coefficient, work), work);
            Ok(sum.add(&term, work))
        })
    }
}
