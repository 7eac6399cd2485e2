//! Contraction of balls. At low precision it runs on pairs of doubles, with one binary exponent for each table.

mod disc;
mod slices;
#[cfg(test)]
mod tests;

pub use slices::contract_balls_at;

use super::driver::{Arithmetic, Schedule};
use super::meter::Meter;
use super::shape::Shape;
use super::{Graph, Plan, contract};
use crate::budget::{Budget, Stop};
use crate::number::doubles::exponent_of;
use crate::number::{Ball, Balls};
use disc::{Disc, PRECISION};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

/// No multiply-add is faster than this.
const LEAST_SECONDS: f64 = 1e-9;
/// The multiply-adds in one task of a thread.
const PIECE: usize = 1 << 14;

/// Encloses what [`contract`] encloses with balls of this precision.
///
/// Up to a precision of 128 bits a long contraction of narrow balls is far quicker here, but keeps about 90 bits. Of
/// exact facts it then keeps only that a sum of zeros is 0, and that real tables give real results.
pub fn contract_balls<T: AsRef<[Ball]>>(
    precision: u32,
    graph: &Graph,
    plan: &Plan,
    tables: impl AsRef<[T]>,
    budget: &Budget,
) -> Result<Vec<Ball>, Stop> {
    let tables = graph.borrow_tables(tables.as_ref());
    // Converting an entry takes as long as a few multiply-adds in MPFR.
    let converted = tables.iter().map(|table| table.len() as f64).sum::<f64>() + graph.entries(&graph.open) as f64;
    if precision <= 128
        && plan.cost() > 4096.0 + 8.0 * converted
        && let Some(result) = contract_discs(Level::new(), graph, plan, &tables, budget)?
    {
        return Ok(result);
    }
    contract(&Balls(precision), graph, plan, tables, budget)
}

/// `None` if some table does not suit discs.
fn contract_discs(
    level: Level,
    graph: &Graph,
    plan: &Plan,
    balls: &[&[Ball]],
    budget: &Budget,
) -> Result<Option<Vec<Ball>>, Stop> {
    let tables = balls.iter().map(|balls| Table::new(balls, budget).transpose());
    let Some(tables) = tables.collect::<Option<Result<Vec<_>, _>>>().transpose()? else { return Ok(None) };
    let result = graph.complete(&Balls(PRECISION), budget, || {
        let schedule = Schedule::new(plan, &graph.sizes, size_of::<Disc>(), LEAST_SECONDS, budget)?;
        let (tables, meter) = (tables.iter().collect::<Vec<_>>(), Meter::new(budget, schedule.cost));
        let (layout, table) = schedule.run(&Discs(level), &graph.scopes, &tables, &meter)?;
        let ball = |disc: &Disc| budget.poll().map(|()| disc.ball(table.exponent, table.is_real));
        Ok((layout, table.discs.iter().map(ball).collect::<Result<_, _>>()?))
    });
    result.map(Some)
}

/// Discs of size below 2^64, each times 2 to the `exponent`.
#[derive(Clone)]
struct Table {
    discs: Vec<Disc>,
    exponent: i64,
    /// Whether the centres and the numbers enclosed are real.
    is_real: bool,
}

impl Table {
    /// `None` if a ball is unbounded, extreme or wide: the products of wide intervals are much tighter than of discs.
    fn new(balls: &[Ball], budget: &Budget) -> Result<Option<Self>, Stop> {
        let exponent = balls.iter().filter(|ball| !ball.is_exact_zero()).map(Ball::log2_upper).max().unwrap_or(0);
        if exponent.abs() > 1 << 20 || !balls.iter().all(Ball::is_finite) {
            return Ok(None);
        }
        budget.allow(balls.len() as u128 * size_of::<Disc>() as u128)?;
        let disc = |ball: &Ball| budget.poll().map(|()| Disc::around(&ball.times_two_to(-exponent)));
        let discs: Vec<_> = balls.iter().map(disc).collect::<Result<_, _>>()?;
        let is_narrow = discs.iter().all(|disc| disc.radius < 1e-9 && disc.size < 8.0);
        Ok(is_narrow.then(|| Table { discs, exponent, is_real: balls.iter().all(Ball::is_real) }))
    }

    /// Brings the largest size near 1, if it has drifted far from that.
    fn rescaled(mut self, largest: f64) -> Self {
        let drift = exponent_of(largest).max(-1000);
        if largest > 0.0 && drift.abs() >= 64 {
            let scale = Disc::power_of_two(-drift);
            self.discs.iter_mut().for_each(|disc| *disc = Disc::dot::<false>([(&*disc, &scale)].into_iter()));
            self.exponent += drift;
        }
        self
    }
}

/// The level decides only whether a fused multiply-add is one instruction, so each gives the same result.
struct Discs(Level);

impl Arithmetic for Discs {
    type Table = Table;

    fn step(&self, shape: &Shape, left: &Table, right: Option<&Table>, meter: &Meter) -> Result<Table, Stop> {
        let one = [Disc::power_of_two(0)];
        let (rights, exponent, is_real) = match right {
            Some(right) => (&right.discs[..], left.exponent + right.exponent, left.is_real && right.is_real),
            None => (&one[..], left.exponent, left.is_real),
        };
        let (mut discs, piece) = (vec![Disc::default(); shape.entries()], PIECE.div_ceil(shape.terms.len()));
        let fill = |(index, chunk): (usize, &mut [Disc])| {
            let mut largest = 0f64;
            dispatch!(self.0, _simd => for (entry, disc) in (index * piece..).zip(&mut *chunk) {
                let pairs = shape.products(entry).map(|(a, b)| (&left.discs[a], &rights[b]));
                *disc = if is_real { Disc::dot::<true>(pairs) } else { Disc::dot::<false>(pairs) };
                largest = largest.max(disc.size);
            });
            meter.advance((chunk.len() * shape.terms.len()) as u64).map(|()| largest)
        };
        let largest: Result<Vec<f64>, Stop> = if discs.len() > 2 * piece {
            discs.par_chunks_mut(piece).enumerate().map(fill).collect()
        } else {
            discs.chunks_mut(piece).enumerate().map(fill).collect()
        };
        Ok(Table { discs, exponent, is_real }.rescaled(largest?.into_iter().fold(0.0, f64::max)))
    }

    fn add(&self, mut a: Table, b: Table) -> Result<Table, Stop> {
        // The exponent of a table of zeros says nothing.
        let tables = [&a, &b].into_iter().filter(|table| table.discs.iter().any(|disc| disc.size > 0.0));
        let exponent = tables.map(|table| table.exponent).max().unwrap_or(0);
        let scales = [&a, &b].map(|table| Disc::power_of_two((table.exponent - exponent).min(0)));
        for (a, b) in a.discs.iter_mut().zip(&b.discs) {
            *a = Disc::dot::<false>([&*a, b].into_iter().zip(&scales));
        }
        let largest = a.discs.iter().fold(0f64, |largest, disc| largest.max(disc.size));
        Ok(Table { discs: a.discs, exponent, is_real: a.is_real && b.is_real }.rescaled(largest))
    }
}
