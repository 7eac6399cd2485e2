//! A product of sums of products, enclosed at each listed row and not summed. Eight factors fill the lanes.
//!
//! **The bound.** Let `e` be the error of one operation on two limbs. A term is a product of `sites` entries, each
//! with a relative error of at most `d`, so a sum of terms errs by at most `k = sites (d + e) + terms e` times the sum of
//! their moduli. The kernel adds up, in `K`, an upper bound on that sum over the modulus of the result. The product of
//! all the sums then has the relative error `K k + (units + 8) e` to first order. A row is given up unless this is under
//! 2^-24, so a factor 1.02 covers the higher orders and the roundings of the bound itself. Powers of two are kept
//! apart, and every term has a modulus in `[1, 2^MAX_GROUPS]`: what underflows is under `2^-700` of its sum's size.

use super::limbs::{Number, normal_limbs, operation_error};
use crate::budget::{Budget, Stop};
use crate::number::column::Entry;
use crate::number::lanes::{Lanes, dispatch};
use crate::number::{Ball, RealBall};
use fearless_simd::{Level, Simd};
use rayon::prelude::*;

const FEWEST_BITS: u32 = 24;
const MAX_GROUPS: usize = 256;
/// Neighbouring sites are premultiplied into tables of at most this many entries.
const GROUP_ENTRIES: usize = 64;
const TILE_ROWS: usize = 2048;
/// Eight numbers in memory: four limbs and an exponent for each.
type Stored = [f64; 40];

/// The sizes in `prod(sum(prod(entry[unit, term, site, row[site]] for site) for term) for unit)`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each counts the index of its name")]
pub struct Extents {
    pub units: usize,
    pub terms: usize,
    pub sites: usize,
    /// How many values a site takes.
    pub values: usize,
}

/// A product at one row: each part is within `radius` of the sum of its two limbs, times `2^exponent`.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    limbs: [[f64; 2]; 2],
    radius: f64,
    exponent: i64,
    /// Whether it is known to be real.
    pub is_real: bool,
}

impl Found {
    /// The same numbers, or the unknown ball.
    pub fn ball(found: Option<Found>) -> Ball {
        let Some(Found { limbs: [re, im], radius, exponent, is_real }) = found else { return Ball::unknown() };
        let part = |limbs: [f64; 2]| RealBall::from_doubles(&limbs, radius, exponent, 128);
        Ball::new(part(re), if is_real { RealBall::zero() } else { part(im) })
    }

    /// Its real and its imaginary part.
    #[inline]
    pub fn parts(self) -> [Entry; 2] {
        let Found { limbs: [re, im], radius, exponent, .. } = self;
        [Entry::around(re, radius, exponent), Entry::around(im, radius, exponent)]
    }

    /// The parts of a number near 1, and the power of two by which it is to be multiplied.
    pub fn split(self) -> ([Entry; 2], i64) {
        (Found { exponent: 0, ..self }.parts(), self.exponent)
    }
}

/// That product at each row, or None where fewer than `bits` good bits are left. At best there are about 90.
///
/// `entries(unit, site)` lists the entries by term and then by value, each finite and non-zero; if one is
/// not, there is no result. A row is one byte for each site.
pub fn each_row(
    extents: Extents,
    entries: impl Fn(usize, usize) -> Vec<Ball> + Sync,
    rows: &[u8],
    bits: u32,
    budget: &Budget,
) -> Result<Vec<Option<Found>>, Stop> {
    each_row_at(Level::new(), extents, entries, rows, bits, budget)
}

fn each_row_at(
    level: Level,
    extents: Extents,
    entries: impl Fn(usize, usize) -> Vec<Ball> + Sync,
    rows: &[u8],
    bits: u32,
    budget: &Budget,
) -> Result<Vec<Option<Found>>, Stop> {
    let Extents { units, terms, sites, values } = extents;
    if terms * sites == 0 || !rows.len().is_multiple_of(sites) || rows.iter().any(|&at| usize::from(at) >= values) {
        return Err(Stop::Limit("the rows of a sweep do not fit its tables".into()));
    }
    let group = GROUP_ENTRIES.ilog(values.max(2)).max(1) as usize;
    let strips = units.div_ceil(8);
    budget.allow((strips * sites) as u128 * (terms * values * size_of::<Stored>()) as u128)?;
    let strip = |strip: usize| budget.poll().map(|()| stored_strip(extents, strip, &entries));
    let stored: Option<Vec<_>> = (0..strips).into_par_iter().map(strip).collect::<Result<_, _>>()?;
    let Some(stored) = stored.filter(|_| sites.div_ceil(group) <= MAX_GROUPS) else {
        return Ok(vec![None; rows.len() / sites]);
    };
    let is_real = stored.iter().all(|strip| strip.is_real);
    let entry_error = stored.iter().map(|strip| strip.error).fold(0.0, f64::max);
    let widest = 1.0 / (1u128 << bits.clamp(FEWEST_BITS, 127)) as f64;
    let e = operation_error(2, true);
    let per_sum = sites as f64 * (entry_error + e) + terms as f64 * e;
    let finish = |Total { limbs, exponent, cancellation }: Total| {
        let relative = 1.02 * (cancellation * per_sum + (8 * strips + 8) as f64 * e);
        let (radius, [a, b, c, d]) = (relative * (limbs[0].abs() + limbs[2].abs()), limbs);
        (relative <= widest).then_some(Found { limbs: [[a, b], [c, d]], radius, exponent: exponent as i64, is_real })
    };
    let tile = |(rows, found): (&[u8], &mut [Option<Found>])| {
        let place = |digits: &[u8]| digits.iter().fold(0, |place, &digit| place * values + usize::from(digit));
        let mut places = Vec::with_capacity(rows.len() / sites * sites.div_ceil(group));
        rows.chunks(sites).for_each(|row| places.extend(row.chunks(group).map(place)));
        let kernel = Kernel { extents, group, strips: &stored, places: &places, budget };
        let totals = match is_real {
            true => dispatch!(level, simd => kernel.run::<_, false>(simd))?,
            false => dispatch!(level, simd => kernel.run::<_, true>(simd))?,
        };
        found.iter_mut().zip(totals).for_each(|(found, total)| *found = finish(total));
        Ok(())
    };
    let mut found = vec![None; rows.len() / sites];
    rows.par_chunks(TILE_ROWS * sites).zip(found.par_chunks_mut(TILE_ROWS)).try_for_each(tile).map(|()| found)
}

/// Eight units. A lane with no unit sums to 1.
struct Strip {
    /// By site, term and value.
    entries: Vec<Stored>,
    is_real: bool,
    /// The greatest relative error of an entry.
    error: f64,
}

fn stored_strip(
    Extents { units, terms, sites, values }: Extents,
    strip: usize,
    entries: impl Fn(usize, usize) -> Vec<Ball>,
) -> Option<Strip> {
    let (mut stored, mut is_real, mut worst) = (vec![[0.0; 40]; sites * terms * values], true, 0f64);
    for (site, stored) in stored.chunks_mut(terms * values).enumerate() {
        for (lane, unit) in (8 * strip..8 * strip + 8).enumerate() {
            if unit >= units {
                for (place, stored) in stored.iter_mut().enumerate() {
                    // The other terms are flushed to 0 when they are aligned with the first.
                    (stored[lane], stored[32 + lane]) = (1.0, if place < values { 0.0 } else { -2048.0 });
                }
                continue;
            }
            let entries = Some(entries(unit, site)).filter(|entries| entries.len() == stored.len())?;
            for (entry, stored) in entries.iter().zip(stored.iter_mut()) {
                let doubles = entry.to_doubles()?;
                let [re, im] = [doubles.re, doubles.im].map(normal_limbs);
                let modulus = re[0].abs().max(im[0].abs());
                let error = doubles.radius + re[2].abs() + im[2].abs();
                if modulus < 0.25 || doubles.exponent.abs() > 1 << 24 {
                    return None;
                }
                worst = worst.max(2.0 * error / modulus);
                for (k, double) in [re[0], re[1], im[0], im[1], doubles.exponent as f64].into_iter().enumerate() {
                    stored[8 * k + lane] = double;
                }
                is_real &= entry.is_real();
            }
        }
    }
    Some(Strip { entries: stored, is_real, error: worst })
}

/// `value * 2^exponent` in each lane, complex if `C`.
#[derive(Clone, Copy)]
struct Scaled<S: Simd, const C: bool> {
    value: Number<S, 1, 2, C>,
    exponent: Lanes<S, 1>,
}

impl<S: Simd, const C: bool> Scaled<S, C> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load(simd: S, stored: &Stored) -> Self {
        Scaled { value: Number::load(simd, stored, 8), exponent: Lanes::load(simd, &stored[32..]) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn stored(self) -> Stored {
        let mut stored = [0.0; 40];
        self.value.store(&mut stored, 8);
        self.exponent.store(&mut stored[32..]);
        stored
    }

    /// An assignment that leaves out the unused imaginary part.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn set(&mut self, other: Self) {
        (self.value.re, self.exponent) = (other.value.re, other.exponent);
        if C {
            self.value.im = other.value.im;
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn mul(self, other: Self) -> Self {
        Scaled { value: self.value.mul(other.value), exponent: self.exponent + other.exponent }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_exponent(self, exponent: Lanes<S, 1>) -> Self {
        Scaled { value: self.value.scaled((self.exponent - exponent).exp2()), exponent }
    }

    /// The same with a modulus in `[1, 2)`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn rescaled(self) -> Self {
        self.with_exponent(self.exponent + self.value.modulus().exponent())
    }
}

struct Total {
    limbs: [f64; 4],
    exponent: f64,
    cancellation: f64,
}

struct Kernel<'a> {
    extents: Extents,
    /// How many sites share a table.
    group: usize,
    strips: &'a [Strip],
    /// For each row, its place in each group's table.
    places: &'a [usize],
    budget: &'a Budget,
}

impl Kernel<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run<S: Simd, const C: bool>(&self, simd: S) -> Result<Vec<Total>, Stop> {
        let groups = self.extents.sites.div_ceil(self.group);
        let zero = Lanes::splat(simd, 0.0);
        let one = Scaled::<S, C> { value: Number::real(zero.constant(1.0)), exponent: zero };
        let mut products = vec![(one, zero); self.places.len() / groups];
        // By term, the products of the first groups at the row in hand. Rows in order share most of them.
        let mut partials = vec![one; self.extents.terms * groups];
        for Strip { entries, .. } in self.strips {
            self.budget.poll()?;
            let (tables, mut before) = (self.tables(one, entries), &[][..]);
            for (places, (product, cancellation)) in self.places.chunks(groups).zip(&mut products) {
                let shared = places.iter().zip(before).take_while(|(a, b)| a == b).count();
                before = places;
                let mut top = zero.constant(f64::MIN);
                for first in (0..self.extents.terms).map(|term| term * groups) {
                    let (partials, tables) = (&mut partials[first..][..groups], &tables[first..][..groups]);
                    let mut value = if shared == 0 { tables[0][places[0]] } else { partials[shared - 1] };
                    partials[shared.max(1) - 1].set(value);
                    for group in shared.max(1)..groups {
                        value = value.mul(tables[group][places[group]]);
                        partials[group].set(value);
                    }
                    top = top.max(value.exponent);
                }
                let mut sum = partials[groups - 1].with_exponent(top);
                let mut size = sum.value.taxicab();
                for term in 2..=self.extents.terms {
                    let value = partials[term * groups - 1].with_exponent(top).value;
                    (sum.value, size) = (sum.value.add(value), size + value.taxicab());
                }
                // A sum this small gives its row up.
                let least = (sum.value.taxicab() * zero.constant(if C { 0.7 } else { 1.0 })).max(zero.constant(1e-60));
                *cancellation = *cancellation + size * (-least.exponent()).exp2();
                let whole = product.mul(sum);
                product.set(whole.with_exponent(whole.exponent + whole.value.taxicab().exponent()));
            }
        }
        let mut totals = Vec::with_capacity(products.len());
        for rows in products.chunks(8) {
            // Transposed, so that each lane multiplies the eight of one row.
            let mut turned = [one.stored(); 8];
            for (row, (product, _)) in rows.iter().enumerate() {
                for (part, lanes) in product.stored().as_chunks::<8>().0.iter().enumerate() {
                    for lane in 0..8 {
                        turned[lane][8 * part + row] = lanes[lane];
                    }
                }
            }
            let mut product = Scaled::<S, C>::load(simd, &turned[0]);
            for factor in &turned[1..] {
                product = product.mul(Scaled::load(simd, factor));
            }
            let (stored, mut lanes) = (product.stored(), [0.0; 8]);
            for (row, (_, cancellation)) in rows.iter().enumerate() {
                cancellation.store(&mut lanes);
                let limbs = [stored[row], stored[8 + row], stored[16 + row], stored[24 + row]];
                totals.push(Total { limbs, exponent: stored[32 + row], cancellation: lanes.iter().sum() });
            }
        }
        Ok(totals)
    }

    /// By term and group, the product of the group's entries at each of its configurations. A product with 1 is exact.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn tables<S: Simd, const C: bool>(&self, one: Scaled<S, C>, entries: &[Stored]) -> Vec<Vec<Scaled<S, C>>> {
        let Extents { terms, values, .. } = self.extents;
        let mut tables = Vec::new();
        for term in 0..terms {
            for group in entries.chunks(self.group * terms * values) {
                let mut table = vec![one];
                for site in group.chunks(terms * values) {
                    let mut longer = Vec::with_capacity(table.len() * values);
                    for start in table {
                        for entry in &site[term * values..][..values] {
                            longer.push(start.mul(Scaled::load(one.exponent.simd(), entry)).rescaled());
                        }
                    }
                    table = longer;
                }
                tables.push(table);
            }
        }
        tables
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::number::{Function, Rational, simd};

    const PREC: u32 = 400;

    fn each_row(
        extents: Extents,
        entries: impl Fn(usize, usize) -> Vec<Ball> + Sync,
        rows: &[u8],
        bits: u32,
    ) -> Vec<Ball> {
        super::each_row(extents, entries, rows, bits, &Budget::generous())
            .unwrap()
            .into_iter()
            .map(Found::ball)
            .collect()
    }

    fn entry(scale: i64, unit: usize, site: usize, place: usize) -> Ball {
        let part = |seed: usize| {
            let numerator = ((seed + unit * 37 + site * site * 11 + place * (53 + unit + site)) % 101) as i64 - 50;
            RealBall::from_rational(&Rational::new(numerator * scale, 50), PREC)
        };
        Ball::new(part(0), part(unit + 29)).apply(Function::Exp, PREC)
    }

    #[test]
    fn each_result_holds_the_true_product_and_is_narrow() {
        for (units, terms, sites, values, scale) in [(11, 2, 13, 2, 1), (3, 3, 4, 3, 900), (16, 1, 1, 70, 5)] {
            let entries = |unit, site| (0..terms * values).map(|place| entry(scale, unit, site, place)).collect();
            let rows: Vec<u8> = (0..5 * sites).map(|k| (k * k / 3 % values) as u8).collect();
            let truth = |row: &[u8]| {
                let term = |unit, term| {
                    let factor = |site: usize| entry(scale, unit, site, term * values + usize::from(row[site]));
                    (0..sites).fold(Ball::one(), |product, site| product.mul(&factor(site), PREC))
                };
                let sum = |unit| (0..terms).fold(Ball::zero(), |sum, k| sum.add(&term(unit, k), PREC));
                (0..units).fold(Ball::one(), |product, unit| product.mul(&sum(unit), PREC))
            };
            for level in simd::levels() {
                let extents = Extents { units, terms, sites, values };
                let found = each_row_at(level, extents, entries, &rows, 70, &Budget::generous()).unwrap();
                assert_eq!(found.len(), 5);
                for (found, row) in found.iter().zip(rows.chunks(sites)) {
                    let [re, im] = found.unwrap().parts().map(Entry::ball);
                    let found = Found::ball(*found);
                    assert!(Ball::new(re, im).encloses(&truth(row)));
                    assert!(found.encloses(&truth(row)) && found.accuracy_bits() > 75, "{found:?}");
                }
            }
        }
    }

    /// Ball arithmetic gives the true range here, since every entry moves the product the same way.
    #[test]
    fn wide_entries_are_allowed_for_through_cancellation_and_in_any_direction() {
        let shapes = [(8, 1, 0.5), (8, 40, 0.5), (24, 3, 0.5), (8, 1, -1.499), (8, 60, -1.49), (8, 1, 3.9)];
        for ((units, sites, second), width, (re, im)) in
            itertools::iproduct!(shapes, [1e-28, 1e-14, 1e-3], [(1, 0), (0, 1), (1, 1), (1, -1)])
        {
            let phase = Ball::new(re.into(), im.into());
            let wide = |value: f64| {
                let reach = RealBall::from_f64(width * value.abs());
                Ball::real(RealBall::from_f64(value).add(&reach.union(&RealBall::zero()), PREC))
            };
            let entries = |unit: usize, site: usize| {
                let turned = |entry: Ball| if unit + site == 0 { entry.mul(&phase, PREC) } else { entry };
                [1.5, if site == 0 { second } else { 1.5 }].map(wide).map(turned).to_vec()
            };
            let rest = wide(1.5).pow_integer(&(sites - 1).into(), PREC);
            let sum = wide(1.5).add(&wide(second), PREC).mul(&rest, PREC);
            let truth = sum.pow_integer(&units.into(), PREC).mul(&phase, PREC);
            let extents = Extents { units, terms: 2, sites, values: 1 };
            let found = &each_row(extents, entries, &vec![0; sites], 24)[0];
            assert!(found.encloses(&truth), "{extents:?} {width} {phase:?}: {found:?}");
            assert_eq!(found.is_finite(), width < 1e-9, "{extents:?} {width} {phase:?}");
        }
    }

    #[test]
    fn the_widths_of_the_entries_count() {
        let (low, high) = (Rational::ONE, Rational::new((1 << 40) + 1, 1 << 40));
        let entries = |_, _| vec![Ball::real(RealBall::from_bounds(&low, &high, PREC))];
        let extents = Extents { units: 9, terms: 1, sites: 10, values: 1 };
        let found = |bits| each_row(extents, entries, &[0; 10], bits).remove(0);
        assert!(found(30).is_finite() && !found(36).is_finite());
        assert!(found(30).re().contains(&low) && found(30).re().contains(&high.pow(90).unwrap()));
    }

    #[test]
    fn rows_stay_whole_from_tile_to_tile() {
        let entries = |_, site: usize| vec![Ball::one(), Ball::real((2 + site as i32).into())];
        let extents = Extents { units: 1, terms: 1, sites: 3, values: 2 };
        let found = each_row(extents, entries, &[0, 1, 1].repeat(TILE_ROWS + 1), 70);
        assert!(found.len() == TILE_ROWS + 1 && found.iter().all(|ball| ball.re().to_f64() == Some(12.0)));
    }

    #[test]
    fn a_sum_that_cancels_is_given_up() {
        let entries = |_, _| vec![Ball::one(), Ball::one(), Ball::one().neg(), Ball::one()];
        let extents = Extents { units: 1, terms: 2, sites: 1, values: 2 };
        let found = each_row(extents, entries, &[0, 1], 70);
        assert!(!found[0].is_finite() && found[1].re().contains(&2.into()));
    }
}
