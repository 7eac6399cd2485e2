//! The sweep in one, two or three doubles, and the proof of its error.
//!
//! Write the true value of a block in a row as `x (1 + t) + h`, where `x` is the computed value. For a steady block
//! `h = 0` and `|t|` is at most [`Sum::error`]; for any other `t = 0` and `|h|` is at most a `d` that the kernel
//! knows. It finds `size = prod(|x| + d)` and `error = size - prod(|x|)`. Let `r <= 2^-10` add up every `|t|`, the error
//! of each multiplication of blocks, and that of each addition that a row's value goes through. Then the computed sum is
//! within `1.001 sum(error + r size)` of the true one. These two sums have no cancellation, so their own roundings, with
//! the slack in [`Span`], are covered by taking 1.01.
//!
//! Tracking costs more than a hidden spin does, so a few blocks may be *joined* and tracked as one. If block k errs by at
//! most `e[k] m[k]`, where `m[k]` bounds the sum of the moduli of its terms, their product errs by at most
//! `(prod(1 + e[k]) - 1) prod(m[k])`. That is too wide where several cancel at once, and the sweep is then run again.

use super::Summand;
use super::feed::{Feed, TILE};
use super::kernel::{self, Outer, Program, RUN, Step};
use super::layout::Layout;
use super::limbs::operation_error;
use super::model::{Chain, Kind, Model, Span, Sum};
use super::rows::{Grid, Tile};
use super::tracked::Total;
use crate::budget::{Budget, Stop};
use crate::number::doubles::two_to;
use crate::number::lanes::dispatch;
use crate::number::{Ball, RealBall};
use fearless_simd::Level;

/// Sizes stay within this many bits of 1, so that their squares and last limbs do not underflow.
const RANGE_BITS: i32 = 480;
/// The precision of the sums of tiles.
const PREC: u32 = 192;
/// The most blocks that are joined, and the bits within which every product of some of their moduli stays of 1.
pub const MOST_JOINED: usize = 6;
const JOINED_BITS: i32 = 300;

/// A sweep whose tables are in doubles.
pub struct Floats<'a> {
    pub level: Level,
    pub sizes: &'a [usize],
    pub model: &'a Model,
    pub summands: &'a [Summand],
    pub grid: &'a Grid,
    pub budget: &'a Budget,
}

/// A sum, and about the sum of the moduli of its terms.
#[derive(Clone)]
pub struct Enclosure {
    pub sum: Ball,
    pub size: RealBall,
}

impl Model {
    fn factors<'a>(&'a self, summand: &'a Summand) -> impl Iterator<Item = &'a Chain> {
        summand.factors.iter().map(|&(k, _)| &self.chains[k])
    }

    /// The relative error of a summand: the `r` above if only steady blocks are `counted`.
    fn error(&self, summand: &Summand, limbs: usize, counted: impl Fn(&Sum) -> bool) -> f64 {
        let operation = operation_error(limbs, self.complex);
        let of_sum = |sum: &Sum| operation + if counted(sum) { sum.error(limbs, self.complex) } else { 0.0 };
        let products: f64 =
            self.factors(summand).map(|chain| operation + chain.sums.iter().map(of_sum).sum::<f64>()).sum();
        // A total takes a run from each of at most `TILE[1]/8` vectors, and then adds its 8 lanes. The last 8 are
        // spare: they cover underflow beside a size that is in range.
        let totals = (TILE[0] / RUN * TILE[1] / 8 + 16) as f64;
        products + RUN as f64 * operation + totals * operation_error(3, true)
    }

    /// The relative error of the worst summand, if nothing cancels. A sweep may be run only if it is below `2^-10`.
    fn least_error(&self, summands: &[Summand], limbs: usize) -> f64 {
        summands.iter().map(|summand| self.error(summand, limbs, |_| true)).fold(0.0, f64::max)
    }

    /// The relative error to aim at: about `bits`, or what the widths of the entries allow.
    pub fn goal(&self, summands: &[Summand], bits: u32) -> f64 {
        let from_entries = Some(4.0 * self.least_error(summands, 3)).filter(|&error| error > two_to(-120));
        two_to(2 - i64::from(bits)).max(from_entries.unwrap_or(0.0)).min(two_to(-10))
    }

    /// The numbers of limbs that might reach the goal.
    pub fn ladder(&self, summands: &[Summand], goal: f64) -> impl Iterator<Item = usize> {
        (1..=3).filter(move |&limbs| self.least_error(summands, limbs) <= goal)
    }

    /// Whether some product has several blocks that may cancel.
    pub fn may_join(&self) -> bool {
        self.chains.iter().any(|chain| chain.sums.iter().filter(|sum| sum.kind != Kind::Steady).count() > 1)
    }

    /// How many of a summand's blocks are not steady.
    fn cancelling(&self, summand: &Summand) -> usize {
        self.factors(summand).flat_map(|chain| &chain.sums).filter(|sum| sum.kind != Kind::Steady).count()
    }

    /// Whether lanes need exponents. If not, every partial product is below `2^400`, so an underflow, which errs by
    /// under `2^-1060`, moves a row's value by under `2^-660`. Steady blocks alone stay above `2^-400`.
    fn needs_scaling(&self, summands: &[Summand]) -> bool {
        let span =
            |chain: &Chain| chain.sums.iter().fold(Span::ONE, |all, sum| all.times(sum.moduli().hull(Span::ONE)));
        summands.iter().any(|summand| {
            !self.factors(summand).map(span).fold(Span::ONE, Span::times).is_within(400)
                || self.cancelling(summand) > 128
        })
    }
}

impl Floats<'_> {
    /// The sums with `limbs` doubles to a number. With one, up to `joined` blocks that may cancel are tracked together.
    pub fn sweep(&self, limbs: usize, joined: usize) -> Result<Vec<Enclosure>, Stop> {
        // As many vectors at once as the registers hold.
        match (limbs, self.model.complex, self.model.needs_scaling(self.summands)) {
            (1, false, false) => self.sweep_as::<4, 1, false, false>(joined),
            (1, true, false) => self.sweep_as::<2, 1, true, false>(joined),
            (1, false, _) => self.sweep_as::<2, 1, false, true>(joined),
            (1, true, _) => self.sweep_as::<2, 1, true, true>(joined),
            (2, false, _) => self.sweep_as::<2, 2, false, true>(1),
            (2, true, _) => self.sweep_as::<1, 2, true, true>(1),
            (_, false, _) => self.sweep_as::<1, 3, false, true>(1),
            (_, true, _) => self.sweep_as::<1, 3, true, true>(1),
        }
    }

    fn program<const L: usize>(&self, layout: &Layout<L>, joined: usize) -> Program<'_> {
        let (scaled, mut terms) = (self.model.needs_scaling(self.summands), layout.terms.iter());
        let mut steps = |chain: &Chain| {
            let run = |sum: &Sum| {
                let splits = terms.by_ref().take(sum.terms.len());
                let keyed: Vec<usize> = splits.flat_map(|term| vec![term.keyed.len(); term.copies()]).collect();
                let (error, moduli) = (sum.error(L, self.model.complex), sum.moduli());
                let step =
                    Step { kind: sum.kind, is_plain_pair: keyed == [0, 0], keyed, error, rescale: false, repeat: 1 };
                (step, moduli, moduli.hull(Span::ONE))
            };
            let mut runs: Vec<_> = chain.sums.iter().map(run).collect();
            runs.dedup_by(|(next, next_moduli, next_partial), (step, moduli, partial)| {
                let has_room = step.kind == Kind::Steady || step.repeat < joined;
                let is_alike = L == 1 && step.is_plain_pair && next.is_plain_pair && step.kind == next.kind;
                let joins = is_alike && has_room && partial.times(*next_partial).is_within(JOINED_BITS);
                if joins {
                    // The factor covers the products of errors, which are below 2^-10, and the roundings of the moduli.
                    (step.repeat, step.error) = (step.repeat + 1, step.error + 1.01 * next.error);
                    (*moduli, *partial) = (moduli.times(*next_moduli), partial.times(*next_partial));
                }
                joins
            });
            let fresh = Span { least: 1.0, greatest: 2.0 };
            let mut sizes = fresh;
            let step = |(step, moduli, _): (Step, Span, Span)| {
                // The factor `|x| + d` of the size is 0 or in this span, which is within 460 bits of 1.
                let least = moduli.least * if step.kind == Kind::Steady { 0.99 } else { 0.99 * step.error };
                let factor = Span { least, greatest: 1.02 * moduli.greatest };
                let rescale = scaled && !sizes.times(factor).is_within(RANGE_BITS);
                sizes = if rescale { fresh } else { sizes }.times(factor);
                let error = if step.kind == Kind::Level { step.error * moduli.greatest } else { step.error };
                Step { error, rescale, ..step }
            };
            runs.into_iter().map(step).collect()
        };
        Program { chains: self.model.chains.iter().map(&mut steps).collect(), summands: self.summands, scaled }
    }

    fn sweep_as<const W: usize, const L: usize, const C: bool, const MAY_SCALE: bool>(
        &self,
        joined: usize,
    ) -> Result<Vec<Enclosure>, Stop> {
        let Floats { level, sizes, model, summands, grid, budget } = *self;
        let count = grid.count();
        let layout = Layout::<L>::new(level, model, sizes, grid.split, count, budget)?;
        let (program, feed) = (self.program(&layout, joined), Feed::new(&layout, C));
        let longest = grid.rectangles.iter().map(|rectangle| rectangle.outer.len()).max().unwrap_or(0);
        budget.allow(feed.bytes(longest, TILE[1] * rayon::current_num_threads()))?;
        let relative: Vec<f64> = summands.iter().map(|s| model.error(s, L, |sum| sum.kind == Kind::Steady)).collect();
        let mut results = vec![Enclosure { sum: Ball::zero(), size: RealBall::zero() }; summands.len()];
        let mut done = 0.0;
        for rectangle in &grid.rectangles {
            let (scalars, keys) = feed.outer(&rectangle.outer, budget)?;
            let job = |tile: &Tile| {
                let (start, count) = (tile.outer.start, tile.outer.len());
                let (scalars_each, keys_each) = (feed.terms * feed.doubles, feed.keyed.len());
                let (scalars, keys) = (&scalars[start * scalars_each..], &keys[start * keys_each..]);
                let outer = Outer { count, scalars, keys, scalars_each, keys_each };
                let is_stopped = || budget.poll().is_err();
                feed.inner(rectangle, tile, 8 * W, budget, |strips| {
                    dispatch!(level, simd => kernel::run::<_, W, L, C, MAY_SCALE>(simd, &program, outer, strips, &is_stopped))
                })
            };
            let consume = |tile: &Tile, totals: Vec<Total>| {
                for (k, Total { parts, size, error, exponent }) in totals.into_iter().enumerate() {
                    // There are far fewer than 2^60 operations in a row.
                    let may_underflow = !program.scaled && model.cancelling(&summands[k]) > 0;
                    let underflow = if may_underflow { tile.count() * two_to(-600) } else { 0.0 };
                    let radius = 1.01 * (error + relative[k] * size + underflow);
                    let exponent =
                        exponent as i64 + model.factors(&summands[k]).map(|chain| chain.exponent).sum::<i64>();
                    let [re, im] = parts.map(|part| RealBall::from_doubles(&part, radius, exponent, PREC));
                    results[k].sum = results[k].sum.add(&Ball::new(re, im), PREC);
                    results[k].size = results[k].size.add(&RealBall::from_doubles(&[size], 0.0, exponent, 53), 53);
                }
                done += tile.count();
                budget.report_progress((done / count) as f32);
            };
            rectangle.for_tiles(TILE, job, consume)?;
        }
        Ok(results)
    }
}
