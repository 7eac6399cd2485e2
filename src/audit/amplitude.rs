//! A model's amplitude at one row, in the form in which it was cheapest to find.

use super::logarithm;
use crate::number::column::{Column, Entry};
use crate::number::parts::Parts;
use crate::number::{Ball, RealBall};
use crate::sweep::Found;

pub(super) enum Amplitude {
    Whole(Ball),
    /// A logarithm, and whether it is known to be the principal one.
    Logarithm(Ball, bool),
}

impl Amplitude {
    /// The rows that a sweep found, whose logarithms are taken in columns.
    pub fn from_sweep(rows: &[Option<Found>]) -> Vec<Option<Amplitude>> {
        let (entries, twos): (Vec<_>, Vec<_>) = rows.iter().flatten().map(|found| found.split()).unzip();
        let is_real = rows.iter().flatten().all(|found| found.is_real);
        let parts = Parts::gather(entries.iter().copied(), is_real);
        let twos = Column::from_iter(twos.iter().map(|&twos| Entry::exact(2.0 * twos as f64)));
        let moduli = parts.norm().log_times_two_to(&twos).scaled(0.5);
        let angles = parts.1.as_ref().map(|im| im.angle(&parts.0));
        let mut amplitudes = entries.iter().enumerate().map(|(place, [re, im])| {
            let angle = match &angles {
                Some(angles) => angles.at(place).ball(),
                None if re.is_positive() => RealBall::zero(),
                None => re.negated().is_positive().then(|| RealBall::pi(super::PREC))?,
            };
            // Off the cut, an angle is the principal one if it has the sign of the imaginary part and is below 2 pi.
            let is_near = |most: f64| angles.as_ref().is_some_and(|angles| angles.at(place).size() < most);
            let has_its_sign =
                im.is_positive() && angle.is_positive() || im.negated().is_positive() && angle.is_negative();
            let is_principal = is_real || is_near(3.0) || is_near(6.0) && has_its_sign;
            let log = Ball::new(moduli.at(place).ball(), angle);
            log.is_finite().then_some(Amplitude::Logarithm(log, is_principal))
        });
        rows.iter().map(|found| found.and_then(|_| amplitudes.next().flatten())).collect()
    }

    /// A logarithm, whether it is known to be the principal one, and the amplitude if it is at hand.
    pub fn into_parts(self) -> (Ball, bool, Option<Ball>) {
        match self {
            Amplitude::Whole(whole) => {
                let is_principal = whole.is_real() || whole.re().is_positive() || whole.im().excludes_zero();
                (logarithm(&whole), is_principal, Some(whole))
            }
            Amplitude::Logarithm(log, is_principal) => (log, is_principal, None),
        }
    }
}
