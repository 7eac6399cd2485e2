//! Guesses at exact answers. Whoever uses one checks it.

use super::Block;
use super::ritz::subtract_multiple;
use crate::budget::{Budget, Stop};
use crate::number::{Rational, RealBall};

/// The fraction in a ball whose denominator is too short for chance, if there is one.
pub fn fraction_in(ball: &RealBall) -> Option<Rational> {
    const SPARE_BITS: i64 = 10;
    let (low, high) = ball.bounds()?;
    if low == high {
        return Some(low);
    }
    let bits = -ball.sub(ball, 32).log2_upper();
    // The convergents of a continued fraction, each as its numerator and denominator.
    let mut rest = &(&low + &high) * &Rational::new(1, 2);
    let (mut last, mut before) = ([Rational::ONE, Rational::ZERO], [Rational::ZERO, Rational::ONE]);
    loop {
        let whole = rest.floor();
        let next = [0, 1].map(|k| &(&whole * &last[k]) + &before[k]);
        if 2 * next[1].bits() as i64 + SPARE_BITS > bits {
            return None;
        }
        let fraction = &next[0] / &next[1];
        if low <= fraction && fraction <= high {
            return Some(fraction);
        }
        rest = (&rest - &whole).recip()?;
        before = std::mem::replace(&mut last, next);
    }
}

impl Block {
    /// Vectors of fractions, as the real and imaginary part for each class, that seem to span the lowest `count`
    /// eigenvectors. Each has a 1 where the others have 0, so they span `count` complex dimensions at least.
    pub fn rational_span(&self, count: usize, budget: &Budget) -> Result<Option<Vec<Vec<[Rational; 2]>>>, Stop> {
        let (parts, sizes) = (self.sector.parts, &self.sector.sizes);
        let Some(cluster) = self.isolated().filter(|cluster| cluster.vectors.len() >= count * parts) else {
            return Ok(None);
        };
        let accuracy = (-cluster.radius.log2_upper()).clamp(0, self.precision().into());
        let bits = accuracy as u32 + 40;
        let lengths: Vec<RealBall> = sizes.iter().map(|&size| RealBall::from_f64(size.into()).sqrt(bits)).collect();
        let by_class = |vector: &Vec<RealBall>| {
            vector.iter().enumerate().map(|(place, x)| x.div(&lengths[place / parts], bits).centre(bits)).collect()
        };
        let mut vectors: Vec<Vec<RealBall>> = cluster.vectors[..count * parts].iter().map(by_class).collect();
        let mut pivots = Vec::new();
        for place in 0..vectors.len() {
            let own = std::mem::take(&mut vectors[place]);
            let pivot = (0..own.len()).max_by_key(|&k| own[k].log2_upper()).expect("a block has a row");
            let own: Vec<RealBall> = own.iter().map(|entry| entry.div(&own[pivot], bits).centre(bits)).collect();
            for other in vectors.iter_mut().filter(|other| !other.is_empty()) {
                budget.poll()?;
                let factor = other[pivot].centre(bits);
                subtract_multiple(other, &factor, &own, bits);
            }
            vectors[place] = own;
            pivots.push(pivot);
        }
        let slack = RealBall::one().times_two_to(24 - accuracy).symmetric();
        let mut span = Vec::new();
        for (place, vector) in vectors.iter().enumerate() {
            let mut fractions = Vec::new();
            for entry in vector {
                budget.poll()?;
                let Some(fraction) = fraction_in(&entry.add(&slack, bits)) else { return Ok(None) };
                fractions.push(fraction);
            }
            pivots.iter().enumerate().for_each(|(k, &pivot)| fractions[pivot] = i64::from(k == place).into());
            let entry = |parts: &[Rational]| [parts[0].clone(), parts.get(1).cloned().unwrap_or(Rational::ZERO)];
            span.push(fractions.chunks(parts).map(entry).collect());
        }
        Ok(Some(span))
    }
}
