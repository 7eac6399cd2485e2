//! Many real balls at once, each a sum of two doubles and a radius, with elementary functions to about 85 bits.
//!
//! Only sums and products have a bound on their rounding. Every function is a formula in those with a bound on its
//! remainder, and what the system's library computes is only a guess. Each operation is one loop over all entries, which
//! runs in SIMD lanes. An entry of which nothing is known holds NaN or infinity, and passes that on.

use super::doubles::{ROUNDING, two_sum, two_to};
use super::{Ball, Rational, RealBall};
use fearless_simd::{Level, dispatch};
use std::cmp::Ordering;
use std::sync::LazyLock;

/// Makes up for the roundings in a radius, and for the low parts that its formula leaves out.
const UPWARDS: f64 = 1.0 + two_to(-40);
/// Makes up for underflow. Its square is still a normal number, with which no processor is slow.
const TINY: f64 = two_to(-400);
/// The precision of conversions.
const BITS: u32 = 128;
/// A long sum is taken in pieces that stay in the cache.
const PIECE: usize = 1 << 12;

/// The numbers within `radius` of `high + low`, where `|low| <= u |high|` for the relative error u of one rounding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    high: f64,
    low: f64,
    radius: f64,
}

impl Entry {
    /// Nothing is known of it.
    pub const UNKNOWN: Entry = Entry::exact(f64::NAN);

    /// One double.
    #[inline(always)]
    pub const fn exact(high: f64) -> Entry {
        Entry { high, low: 0.0, radius: 0.0 }
    }

    /// Entries that hold the real and the imaginary parts of a ball.
    pub fn parts_of(ball: &Ball) -> [Entry; 2] {
        let Some(doubles) = ball.to_doubles() else { return [Entry::UNKNOWN; 2] };
        [doubles.re, doubles.im].map(|[first, second, third]| {
            Entry::around([first, second], doubles.radius + third.abs(), doubles.exponent)
        })
    }

    /// What holds the numbers within `radius` of the sum of two doubles, times `2^exponent`. All three are below `2^64`.
    #[inline]
    pub fn around([first, second]: [f64; 2], radius: f64, exponent: i64) -> Entry {
        // A scale that is flushed to 0 leaves less than the least radius.
        let scale = if exponent < 900 { two_to(exponent) } else { f64::NAN };
        let (high, low) = two_sum(first * scale, second * scale);
        Entry { high, low, radius: radius * scale * UPWARDS + TINY }
    }

    /// What holds a fraction.
    pub fn of(value: &Rational) -> Entry {
        match value.small() {
            Some((numer, denom)) if numer.abs() <= 1 << 53 && denom <= 1 << 53 => {
                // The remainder of a rounded quotient is a double.
                let (numer, denom) = (numer as f64, denom as f64);
                let high = numer / denom;
                let (high, low) = two_sum(high, (-high).mul_add(denom, numer) / denom);
                Entry { high, low, radius: 2.0 * ROUNDING * ROUNDING * high.abs() }
            }
            _ => Entry::parts_of(&Ball::from_rational(value, BITS))[0],
        }
    }

    /// The same numbers.
    pub fn ball(self) -> RealBall {
        RealBall::from_doubles(&[self.low, self.high], self.radius, 0, BITS)
    }

    /// At least the modulus of each of its numbers.
    #[inline(always)]
    pub fn size(self) -> f64 {
        (self.high.abs() + self.radius) * UPWARDS
    }

    /// Whether each of its numbers is positive.
    #[inline(always)]
    pub fn is_positive(self) -> bool {
        (self.high > 2.0 * self.radius) & (self.high + self.low).is_finite()
    }

    /// The sign that all its numbers have, unless one may be 0.
    pub fn sign(self) -> Option<Ordering> {
        [(self, Ordering::Greater), (self.negated(), Ordering::Less)].iter().find(|x| x.0.is_positive()).map(|x| x.1)
    }

    /// How far its numbers are from the centre.
    pub fn radius(self) -> f64 {
        self.radius
    }

    /// Only the two additions of low parts are rounded.
    #[inline(always)]
    pub fn plus(self, other: Entry) -> Entry {
        let ((sum, error), lows) = (two_sum(self.high, other.high), self.low + other.low);
        let rest = error + lows;
        let (high, low) = two_sum(sum, rest);
        Entry {
            high,
            low,
            radius: (self.radius + other.radius + ROUNDING * (lows.abs() + rest.abs())) * UPWARDS + TINY,
        }
    }

    /// With p the product of the high parts, the two roundings in `rest` are at most `2 u^2 |p|` and `3 u^2 |p|`, and the
    /// product of the low parts is at most `u^2 |p|`. Moving to the centres costs each radius times the other size.
    #[inline(always)]
    pub fn times(self, other: Entry) -> Entry {
        let (a, b, product) = (self.high, other.high, self.high * other.high);
        let rest = self.low.mul_add(b, a.mul_add(other.low, a.mul_add(b, -product)));
        let (high, low) = two_sum(product, rest);
        let moved = self.radius * (b.abs() + other.radius) + a.abs() * other.radius;
        Entry { high, low, radius: (moved + 6.0 * ROUNDING * ROUNDING * product.abs()) * UPWARDS + TINY }
    }

    /// `-self`.
    #[inline(always)]
    pub fn negated(self) -> Entry {
        Entry { high: -self.high, low: -self.low, ..self }
    }

    /// The same with so much more radius if a condition holds, and else unknown.
    #[inline(always)]
    fn widened(self, by: f64, holds: bool) -> Entry {
        Entry { radius: if holds { (self.radius + by) * UPWARDS + TINY } else { f64::NAN }, ..self }
    }
}

struct Constants {
    /// `1/n!`.
    series: Vec<Entry>,
    log_two: Entry,
    half_pi: Entry,
}

static CONSTANTS: LazyLock<Constants> = LazyLock::new(|| {
    let entry = |ball: RealBall| Entry::parts_of(&Ball::real(ball))[0];
    let series = (1..=29).scan(Rational::ONE, |term, n| Some(std::mem::replace(term, &*term / &Rational::from(n))));
    Constants {
        series: series.map(|term| Entry::of(&term)).collect(),
        log_two: entry(RealBall::from(2).log(BITS)),
        half_pi: entry(RealBall::pi(BITS).times_two_to(-1)),
    }
});

/// The entries, stored part by part.
#[derive(Clone, Debug)]
pub struct Column([Vec<f64>; 3]);

impl FromIterator<Entry> for Column {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let (high, low, radius) = entries.into_iter().map(|entry| (entry.high, entry.low, entry.radius)).collect();
        Column([high, low, radius])
    }
}

impl Column {
    /// The entries of one after those of another.
    pub fn concat<'a>(pieces: impl Iterator<Item = &'a Column> + Clone) -> Column {
        Column([0, 1, 2].map(|part| Vec::from_iter(pieces.clone().map(|piece| &piece.0[part][..])).concat()))
    }

    /// The entries at some places.
    pub fn picked(&self, places: &[usize]) -> Column {
        Column(self.0.each_ref().map(|part| places.iter().map(|&place| part[place]).collect()))
    }

    /// How many entries it has.
    pub fn count(&self) -> usize {
        self.0[0].len()
    }

    /// One entry.
    #[inline(always)]
    pub fn at(&self, place: usize) -> Entry {
        Entry { high: self.0[0][place], low: self.0[1][place], radius: self.0[2][place] }
    }

    /// `combine` of the entries of some columns of one length.
    #[inline(always)]
    fn join<const N: usize>(columns: [&Column; N], combine: impl Fn([Entry; N]) -> Entry) -> Column {
        let count = columns[0].count();
        let mut result = Column([(); 3].map(|()| vec![0.0; count]));
        let [high, low, radius] = result.0.each_mut().map(|part| &mut part[..count]);
        dispatch!(Level::new(), _simd => fill(high, low, radius, columns, &combine));
        result
    }

    #[inline(always)]
    fn zip(&self, other: &Column, combine: impl Fn(Entry, Entry) -> Entry) -> Column {
        Column::join(
            [self, other],
            #[inline(always)]
            |[a, b]| combine(a, b),
        )
    }

    #[inline(always)]
    fn map(&self, change: impl Fn(Entry) -> Entry) -> Column {
        self.zip(
            self,
            #[inline(always)]
            |x, _| change(x),
        )
    }

    /// An exact double near `function` of each entry.
    fn guess(&self, function: impl Fn(f64) -> f64) -> Column {
        Column([self.0[0].iter().map(|&x| function(x)).collect(), vec![0.0; self.count()], vec![0.0; self.count()]])
    }

    /// The sums.
    pub fn plus(&self, other: &Column) -> Column {
        self.zip(
            other,
            #[inline(always)]
            |a, b| a.plus(b),
        )
    }

    /// The differences.
    pub fn minus(&self, other: &Column) -> Column {
        self.zip(
            other,
            #[inline(always)]
            |a, b| a.plus(b.negated()),
        )
    }

    /// The products.
    pub fn times(&self, other: &Column) -> Column {
        self.zip(
            other,
            #[inline(always)]
            |a, b| a.times(b),
        )
    }

    /// `a b + c d`, or `a b - c d` if `SUBTRACTS`, with no column in between.
    pub fn two_products<const SUBTRACTS: bool>(columns: [&Column; 4]) -> Column {
        Column::join(
            columns,
            #[inline(always)]
            |[a, b, c, d]| a.times(b).plus(if SUBTRACTS { c.times(d).negated() } else { c.times(d) }),
        )
    }

    /// Each entry times a double.
    pub fn scaled(&self, factor: f64) -> Column {
        self.map(
            #[inline(always)]
            |x| x.times(Entry::exact(factor)),
        )
    }

    /// `self other + term`.
    fn times_plus(&self, other: &Column, term: Entry) -> Column {
        self.zip(
            other,
            #[inline(always)]
            |a, b| a.times(b).plus(term),
        )
    }

    /// `self - multiples unit`.
    fn reduced(&self, multiples: &Column, unit: Entry) -> Column {
        self.zip(
            multiples,
            #[inline(always)]
            |x, k| x.plus(k.times(unit).negated()),
        )
    }

    /// The moduli. They are no further apart than the numbers are.
    pub fn abs(&self) -> Column {
        self.map(
            #[inline(always)]
            |x| if x.high < 0.0 { x.negated() } else { x },
        )
    }

    /// The sum of its entries, and at least that of their moduli.
    pub fn sum(&self) -> (Entry, f64) {
        let piece = |start: usize| {
            Column(self.0.each_ref().map(|part| part[start..part.len().min(start + PIECE)].to_vec())).summed_in_halves()
        };
        let sums: Column = (0..self.count()).step_by(PIECE).map(piece).collect();
        (sums.summed_in_halves(), (0..self.count()).map(|place| self.at(place).size()).sum())
    }

    fn summed_in_halves(self) -> Entry {
        let mut rest = self;
        while rest.count() > 1 {
            let half = rest.count().div_ceil(2);
            rest.0.iter_mut().for_each(|part| part.resize(2 * half, 0.0));
            let upper = Column(rest.0.each_mut().map(|part| part.split_off(half)));
            rest = rest.plus(&upper);
        }
        rest.at(0)
    }

    /// With `e = x y - 1` at most 1/8, `1/x = y/(1 + e)` is within `2 |y| e^2` of `y (1 - e)`.
    pub fn inverse(&self) -> Column {
        let guess = self.guess(f64::recip);
        let excess = self.times_plus(&guess, Entry::exact(-1.0));
        guess.times(&excess.near_zero(Entry::exact(1.0), -1.0, 2.0))
    }

    /// With y positive and `e = x y^2 - 1` at most 1/8, `sqrt(x) = x y/sqrt(1 + e)`, whose last factor is within `e^2` of
    /// `1 - e/2`.
    pub fn sqrt(&self) -> Column {
        let guess = self.guess(|x| x.sqrt().recip());
        let root = self.times(&guess);
        root.times(&root.times_plus(&guess, Entry::exact(-1.0)).near_zero(Entry::exact(1.0), -0.5, 1.0))
    }

    /// `value + slope e`, widened by `curvature e^2`, for entries e of at most 1/8.
    fn near_zero(&self, value: Entry, slope: f64, curvature: f64) -> Column {
        self.map(
            #[inline(always)]
            |e| e.times(Entry::exact(slope)).plus(value).widened(curvature * e.size() * e.size(), e.size() <= 0.125),
        )
    }

    /// The polynomial with the coefficients `1/n!` for these degrees n, the highest first. The first is widened by
    /// `remainder`, and every entry must be at most `reach`.
    fn series(&self, mut degrees: impl Iterator<Item = usize>, remainder: f64, reach: f64) -> Column {
        let first = CONSTANTS.series[degrees.next().expect("there is a term")];
        let start = self.map(
            #[inline(always)]
            |x| first.widened(remainder, x.size() <= reach),
        );
        degrees.fold(start, |sum, degree| sum.times_plus(self, CONSTANTS.series[degree]))
    }

    /// `exp(x) = 2^k exp(t)^16` for `t = (x - k log(2))/16`. For t up to 1/32, the terms after degree 11 add up to at most
    /// `|t|^11 (1/32) 2/12!`. Below -300 the result is within the least radius of 0.
    pub fn exp(&self) -> Column {
        let twos = self.guess(|x| (x * std::f64::consts::LOG2_E).clamp(-900.0, 900.0).round_ties_even());
        let small = self.reduced(&twos, CONSTANTS.log_two).scaled(1.0 / 16.0);
        let root = small.series((0..12).rev(), CONSTANTS.series[12].size() / 16.0, 1.0 / 32.0);
        let power = (0..4).fold(root, |power, _| power.times(&power)).times(&twos.guess(|k| two_to(k as i64)));
        let negligible = Entry { radius: TINY, ..Entry::exact(0.0) };
        power.zip(
            self,
            #[inline(always)]
            |power, x| if x.high + 2.0 * x.radius < -301.0 { negligible } else { power },
        )
    }

    /// With `e = x exp(-y) - 1` at most 1/8, `log(x) = y + log(1 + e)` is within `e^2` of `y + e`.
    pub fn log(&self) -> Column {
        let guess = self.guess(|x| -x.ln());
        self.times_plus(&guess.exp(), Entry::exact(-1.0)).near_zero(Entry::exact(0.0), 1.0, 1.0).minus(&guess)
    }

    /// The sines and the cosines, from those of `t = x - k pi/2`. For t up to 1 the series in `-t^2` alternate and fall,
    /// so what is left out is at most its first term.
    pub fn sin_cos(&self) -> [Column; 2] {
        let quarters = self.guess(|x| (x * std::f64::consts::FRAC_2_PI).clamp(-1e15, 1e15).round_ties_even());
        let small = self.reduced(&quarters, CONSTANTS.half_pi);
        let square = small.times(&small).scaled(-1.0);
        let series =
            |odd: usize| square.series((0..13).rev().map(|n| 2 * n + odd), CONSTANTS.series[26 + odd].size(), 1.0);
        let (sine, cosine) = (series(1).times(&small), series(0));
        let turned = |place: usize, more: i64| match (quarters.0[0][place] as i64 + more) & 3 {
            0 => sine.at(place),
            1 => cosine.at(place),
            2 => sine.at(place).negated(),
            _ => cosine.at(place).negated(),
        };
        [0, 1].map(|more| (0..self.count()).map(|place| turned(place, more)).collect())
    }

    /// An angle of each point `run + i self`: the one within `pi/2` of the guess y.
    ///
    /// Turned back by y, the point is `b + i a`, for `a = self cos(y) - run sin(y)` and `b = run cos(y) + self sin(y)`. If b
    /// is positive, the rest of the angle is the arc tangent of `t = a/b`, which is within `t^2` of t.
    fn angle_near(&self, run: &Column, guess: &Column) -> Column {
        let [sine, cosine] = guess.sin_cos();
        let along = self.times(&sine).plus(&run.times(&cosine)).map(
            #[inline(always)]
            |x| x.widened(0.0, x.is_positive()),
        );
        let across = self.times(&cosine).minus(&run.times(&sine));
        across.times(&along.inverse()).near_zero(Entry::exact(0.0), 1.0, 1.0).plus(guess)
    }

    /// Any other angle of `1 + i x` is at least `3 pi/2` from 0, and so not within `pi/2` of a guess up to 2.
    pub fn atan(&self) -> Column {
        self.angle_near(&self.guess(|_| 1.0), &self.guess(|x| x.atan().clamp(-2.0, 2.0)))
    }

    /// An angle of each point `run + i self`, which stays narrow across the negative axis. It is the principal one wherever
    /// it lies within `(-pi, pi]`.
    pub fn angle(&self, run: &Column) -> Column {
        let guess = (0..self.count()).map(|place| Entry::exact(self.at(place).high.atan2(run.at(place).high)));
        self.angle_near(run, &guess.collect())
    }

    /// `log(self 2^twos)`, for integers `twos`.
    pub fn log_times_two_to(&self, twos: &Column) -> Column {
        self.log().reduced(twos, CONSTANTS.log_two.negated())
    }
}

/// Separate slices tell the compiler that the results overlap nothing.
#[inline(always)]
fn fill<const N: usize>(
    high: &mut [f64],
    low: &mut [f64],
    radius: &mut [f64],
    columns: [&Column; N],
    combine: &impl Fn([Entry; N]) -> Entry,
) {
    let count = high.len();
    let (low, radius) = (&mut low[..count], &mut radius[..count]);
    let (mut highs, mut lows, mut radii) = ([&[][..]; N], [&[][..]; N], [&[][..]; N]);
    for k in 0..N {
        let Column([high, low, radius]) = columns[k];
        (highs[k], lows[k], radii[k]) = (&high[..count], &low[..count], &radius[..count]);
    }
    for place in 0..count {
        let mut entries = [Entry::UNKNOWN; N];
        for k in 0..N {
            entries[k] = Entry { high: highs[k][place], low: lows[k][place], radius: radii[k][place] };
        }
        let entry = combine(entries);
        (high[place], low[place], radius[place]) = (entry.high, entry.low, entry.radius);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::number::Function;
    use crate::number::scramble::scramble;

    const EXACT: u32 = 400;

    fn point(entry: Entry, side: f64) -> Ball {
        Ball::real(RealBall::from_doubles(&[entry.low, entry.high, side * entry.radius], 0.0, 0, EXACT))
    }

    fn holds(entry: Entry, truth: &Ball) -> bool {
        let ball = RealBall::from_doubles(&[entry.low, entry.high], entry.radius, 0, EXACT);
        !ball.is_finite() || truth.is_real() && ball.encloses(truth.re())
    }

    /// Low parts as large as they may be.
    fn random(seed: u64, scale: f64, radius: f64) -> Entry {
        let unit = |seed: u64| (scramble(seed) >> 11) as f64 * two_to(-52) - 1.0;
        let high = unit(2 * seed) * scale;
        let (high, low) = two_sum(high, high * ROUNDING * unit(2 * seed + 1));
        Entry { high, low, radius: radius * high.abs() }
    }

    #[test]
    fn sums_and_products_hold_their_corners_and_come_near_their_radii() {
        for radius in [0.0, 1e-25, 0.3] {
            let mut shares = [0f64; 2];
            for seed in 0..2000 {
                let (a, b) = (random(2 * seed, 2.0, radius), random(2 * seed + 1, 2.0, radius));
                for (j, k) in itertools::iproduct!([-1.0, 1.0], [-1.0, 1.0]) {
                    let (x, y) = (point(a, j), point(b, k));
                    let cases = [(a.plus(b), x.add(&y, EXACT)), (a.times(b), x.mul(&y, EXACT))];
                    for ((found, truth), share) in cases.into_iter().zip(&mut shares) {
                        assert!(found.radius.is_finite() && holds(found, &truth), "{a:?} {b:?}");
                        let error = truth.sub(&point(found, 0.0), EXACT).abs(64).bounds_f64().1;
                        *share = share.max(error / found.radius);
                    }
                }
            }
            assert!(shares.iter().all(|&share| share > if radius == 0.0 { 0.2 } else { 0.99 }), "{shares:?}");
        }
    }

    #[test]
    fn functions_hold_both_ends_of_each_entry() {
        use Function::*;
        let edges = [
            0.0,
            1.0,
            -1.0,
            0.3465,
            std::f64::consts::FRAC_PI_4 - 9.8e-5,
            std::f64::consts::FRAC_PI_2,
            -300.5,
            -302.0,
            620.0,
            800.0,
            1e15,
            1e300,
            1e-300,
        ];
        for radius in [0.0, 1e-20, 1e-3, 0.05, 0.9] {
            let entries = (0..200).map(|seed| random(seed, [1e-5, 1.0, 30.0, 1e6][seed as usize % 4], radius));
            let column: Column = entries.chain(edges.map(|high| Entry { high, low: 0.0, radius })).collect();
            let [sine, cosine] = column.sin_cos();
            let functions = [(Exp, column.exp()), (Log, column.log()), (Sqrt, column.sqrt()), (Atan, column.atan())];
            let others = [(Sin, sine), (Cos, cosine), (Abs, column.abs())];
            let all = functions.into_iter().chain(others).map(|(f, found)| (Some(f), found));
            for (function, found) in all.chain([(None, column.inverse())]) {
                for (place, side) in itertools::iproduct!(0..column.count(), [-1.0, 1.0]) {
                    let (x, y) = (point(column.at(place), side), found.at(place));
                    let truth = function.map_or_else(|| x.inv(EXACT), |function| x.apply(function, EXACT));
                    assert!(holds(y, &truth), "{function:?} of {:?} is not {y:?}", column.at(place));
                    if radius == 0.0 && (1e-3..30.0).contains(&column.at(place).high) {
                        assert!(y.radius < two_to(-84) * y.size().max(1.0), "{function:?} of {x:?}: {y:?}");
                    }
                }
            }
        }
    }

    #[test]
    fn angles_hold_each_corner() {
        for radius in [0.0, 1e-20, 0.05] {
            let column = |start: u64| Column::from_iter((start..start + 200).map(|seed| random(seed, 3.0, radius)));
            let (rise, run) = (column(0), column(200));
            let angles = rise.angle(&run);
            for (place, j, k) in itertools::iproduct!(0..200, [-1.0, 1.0], [-1.0, 1.0]) {
                let z = Ball::new(point(run.at(place), j).re().clone(), point(rise.at(place), k).re().clone());
                let truth = Ball::real(z.apply(Function::Log, EXACT).im().clone());
                assert!(holds(angles.at(place), &truth) && angles.at(place).radius < 4.0 * radius + 1e-25, "{z:?}");
            }
        }
    }

    #[test]
    fn fractions_and_balls_are_held() {
        for (numer, denom) in [(1, 3), (-22, 7), (i64::MAX, 3), ((1 << 53) - 1, (1 << 53) - 3), (0, 1), (5, 1)] {
            let value = Rational::new(numer, denom);
            assert!(
                Entry::of(&value).ball().contains(&value) && Entry::of(&value).radius <= 1e-30 * value.abs().to_f64()
            );
        }
        for exponent in [-2000, -1030, -3, 800, 2000] {
            let ball = Ball::new(RealBall::pi(200), RealBall::from(-7).exp(200)).times_two_to(exponent);
            let [re, im] = Entry::parts_of(&ball).map(Entry::ball);
            assert!(Ball::new(re, im).encloses(&ball), "{exponent}");
        }
    }
}
