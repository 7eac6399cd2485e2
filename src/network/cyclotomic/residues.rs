//! Contraction modulo primes that split in the field, and the way back.
//!
//! Sending the field's root to a root of the same order modulo such a prime respects sums and products. A *pass* runs
//! the plan under eight of these maps. The images under all maps of one prime give the coefficients modulo that prime,
//! and primes whose product exceeds twice the [`height`] give the coefficients themselves.

use super::coefficient::Coefficient;
use super::estimate;
use super::field::{Field, Sum};
use super::height::height;
use super::images::{Images, Spare};
use super::lanes::{LANES, Lanes, Moduli, PRIME_BITS};
use super::pass::{Map, Pass};
use super::table::{Entries, Table, numbers, with_entries};
use super::vectors::Vectors;
use crate::budget::{Budget, Stop};
use crate::network::driver::{Remainder, Schedule};
use crate::network::meter::Meter;
use crate::network::plan::entries;
use crate::network::shape::Layout;
use crate::number::balanced::balanced;
use crate::number::cyclotomic::basis::basis_powers;
use crate::number::cyclotomic::embeddings::Embeddings;
use crate::number::modular::PrimeField;
use crate::number::remainders::Remainders;
use crate::number::{Cyclotomic, Rational};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use rug::Integer;
use std::cell::RefCell;

/// No multiply-add of one pass is faster than this.
const LEAST_SECONDS: f64 = 4e-10;

/// The passes that contract what remains of a network.
pub(super) struct Passes<'a> {
    field: &'a Field,
    rest: &'a Remainder<Table>,
    sizes: &'a [usize],
    embeddings: Embeddings,
    /// The product of the primes must reach 2 to this power.
    bits: u64,
}

impl<'a> Passes<'a> {
    pub fn new(
        vectors: &Vectors<'a>,
        rest: &'a Remainder<Table>,
        sizes: &'a [usize],
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let field = vectors.field;
        let mut embeddings = Embeddings::all(field.order as u64);
        let mut tables: Vec<_> = rest.tables.iter().collect();
        embeddings.merge_by(|exponent| {
            budget.poll()?;
            let moved = tables.iter().position(|table| with_entries!(table, all => moves(field, exponent, all)));
            Ok(moved.inspect(|&place| tables.swap(0, place)).is_none())
        })?;
        Ok(Passes { field, rest, sizes, embeddings, bits: height(vectors, rest, sizes, budget)? + 1 })
    }

    /// The number of primes and of passes, but for rounding.
    fn counts(&self) -> (f64, f64) {
        let primes = (self.bits / u64::from(PRIME_BITS) + 1) as f64;
        (primes, (primes * self.embeddings.exponents.len() as f64 / LANES as f64).ceil())
    }

    fn result_entries(&self) -> f64 {
        self.rest.plan.steps().last().map_or(1.0, |(_, step)| entries(&step.scope, self.sizes))
    }

    /// About the nanoseconds that [`Passes::run`] takes.
    pub fn time(&self) -> f64 {
        let (plan, (primes, passes)) = (&self.rest.plan, self.counts());
        let (order, degree) = (self.field.order as f64, self.field.degree() as f64);
        let step =
            |(_, step)| estimate::residue_step(plan.step_cost(step, self.sizes), entries(&step.scope, self.sizes));
        let pass: f64 = self.rest.tables.iter().map(estimate::residue_table).chain(plan.steps().map(step)).sum();
        let coefficient = if primes > 1.0 { 100.0 } else { 5.0 } + self.embeddings.exponents.len() as f64 / 6.0;
        let prime = 2e4 + 8.0 * order * degree + self.result_entries() * degree * coefficient;
        passes * (pass + 30.0 * order) + primes * prime
    }

    pub fn run(&self, level: Level, budget: &Budget) -> Result<(Layout, Vec<Cyclotomic>), Stop> {
        let (rest, (count, passes)) = (self.rest, self.counts());
        let schedule = Schedule::new(&rest.plan, self.sizes, size_of::<Lanes>(), passes * LEAST_SECONDS, budget)?;
        let (inputs, order) = (rest.tables.iter().map(Table::len).sum::<usize>(), self.field.order);
        let per_result = passes * size_of::<Lanes>() as f64 + 8.0 * count * self.field.degree() as f64;
        budget.allow((self.result_entries() * per_result + 8.0 * count * order as f64) as u128)?;
        budget.allow((inputs * size_of::<Lanes>()) as u128)?;

        let primes = self.primes(budget)?;
        let roots: Vec<_> = primes.iter().map(|&prime| self.embeddings.roots(prime)).collect();
        let exponents = &self.embeddings.exponents;
        let maps = primes.iter().zip(&roots).flat_map(|(&prime, roots)| {
            exponents.iter().map(move |&exponent| Map { prime, roots, exponent: exponent as usize })
        });
        let maps: Vec<_> = maps.collect();
        let meter = Meter::new(budget, schedule.cost * maps.len().div_ceil(LANES) as f64);
        let pass = |maps: &[Map], threads: bool, spare: &mut RefCell<Spare>| {
            let (pass, tables) = Pass::new(level, maps, &rest.tables, threads, spare, budget)?;
            let (layout, images) = schedule.run(&pass, &rest.scopes, &tables.iter().collect::<Vec<_>>(), &meter)?;
            // The result may lie in a far larger table, which the next pass can use.
            let result = images.clone();
            spare.borrow_mut().give(images);
            Ok::<_, Stop>((layout, result))
        };
        // Threads take whole passes while the tables are small, and share the steps of one pass once they are large.
        let bytes = (rest.plan.peak() + inputs as f64) * size_of::<Lanes>() as f64;
        let room = (budget.memory() / 4).min(32 << 20) as f64;
        let spare = || RefCell::new(Spare::new((1.6 * bytes + room).min(budget.memory() as f64) as usize));
        let results: Vec<_> = if passes > 1.0
            && self.time() > 1e6
            && bytes * rayon::current_num_threads().max(8) as f64 <= room
        {
            maps.par_chunks(LANES).map_init(spare, |spare, maps| pass(maps, false, spare)).collect::<Result<_, _>>()?
        } else {
            let mut spare = spare();
            maps.chunks(LANES).map(|maps| pass(maps, true, &mut spare)).collect::<Result<_, _>>()?
        };
        let (layouts, images): (Vec<Layout>, Vec<_>) = results.into_iter().unzip();
        Ok((layouts[0].clone(), self.recover(level, &primes, images, budget)?))
    }

    fn primes(&self, budget: &Budget) -> Result<Vec<PrimeField>, Stop> {
        let (mut primes, mut product) = (Vec::new(), Integer::from(1));
        for prime in PrimeField::splitting(self.field.order as u64, PRIME_BITS) {
            budget.poll()?;
            assert!(prime.prime() >> (PRIME_BITS - 1) == 1, "time runs out long before the primes do");
            product *= prime.prime();
            primes.push(prime);
            if u64::from(product.significant_bits()) > self.bits {
                break;
            }
        }
        Ok(primes)
    }

    /// The numbers, from the result of each pass.
    fn recover(
        &self,
        level: Level,
        primes: &[PrimeField],
        images: Vec<Images>,
        budget: &Budget,
    ) -> Result<Vec<Cyclotomic>, Stop> {
        let (count, order) = (images[0].len(), self.field.order as u64);
        let residues = (0..primes.len()).map(|place| self.coefficients(level, primes[place], place, &images, budget));
        let residues: Vec<_> = residues.collect::<Result<_, _>>()?;
        drop(images);
        let denominators = self.rest.tables.iter().map(|table| table.denominator.clone());
        let denominator = balanced(denominators, |a, b| &a * &b).unwrap_or(Rational::ONE);
        let (basis, remainders) = (basis_powers(order)?, Remainders::new(primes));
        numbers(count, count * basis.len() * primes.len(), budget, |entry| {
            let coefficient = |place: usize| match &residues[..] {
                [residues] => residues[place].over(&denominator),
                _ if residues.iter().all(|residues| residues[place] == 0) => Rational::ZERO,
                _ => remainders.combine(&|prime| residues[prime][place]).over(&denominator),
            };
            let coefficients = (entry * basis.len()..).map(coefficient);
            Cyclotomic::from_basis_powers(order, basis.iter().copied().zip(coefficients))
        })
    }

    /// The coefficients of each entry in turn, as residues of least modulus, for the prime at `place` in the list.
    fn coefficients(
        &self,
        level: Level,
        prime: PrimeField,
        place: usize,
        images: &[Images],
        budget: &Budget,
    ) -> Result<Vec<i64>, Stop> {
        let (maps, degree, modulus) = (self.embeddings.exponents.len(), self.field.degree(), prime.prime() as i64);
        let mut weights = vec![Lanes::default(); degree.div_ceil(LANES) * maps];
        for (index, weight) in self.embeddings.interpolation(prime, budget)?.into_iter().enumerate() {
            let (row, map) = (index / maps, index % maps);
            weights[row / LANES * maps + map].0[row % LANES] = weight as f64;
        }
        let (mut values, mut residues) = (vec![0.0; maps], Vec::with_capacity(images[0].len() * degree));
        dispatch!(level, simd => {
            let moduli = Moduli::new(simd, &Lanes([modulus as f64; LANES]));
            for (entry, _) in images[0].iter().enumerate() {
                if entry % 64 == 0 {
                    budget.poll()?;
                }
                for (map, value) in (place * maps..).zip(&mut values) {
                    *value = images[map / LANES][entry].0[map % LANES];
                }
                for weights in weights.chunks(maps) {
                    residues.extend(moduli.combination(&values, weights).0.map(|residue| least(residue as i64, modulus)));
                }
                residues.truncate((entry + 1) * degree);
            }
            Ok(residues)
        })
    }
}

/// The congruent number nearest to 0, for a residue from `-modulus` to `modulus`.
#[inline(always)]
fn least(residue: i64, modulus: i64) -> i64 {
    residue - modulus * (i64::from(2 * residue > modulus) - i64::from(2 * residue < -modulus))
}

/// Whether raising the field's root to `exponent` changes any entry.
fn moves<C: Coefficient>(field: &Field, exponent: u64, entries: &Entries<C>) -> bool {
    let (mut sum, mut image) = (Sum::<C>::new(field), Vec::new());
    entries.iter().any(|terms| {
        terms.iter().for_each(|(power, value)| *sum.at(*power as usize * exponent as usize % field.order) += value);
        image.clear();
        sum.drain(|term| image.push(term));
        image.len() != terms.len()
            || terms.iter().any(|term| {
                image.binary_search_by_key(&term.0, |term| term.0).map_or(true, |place| image[place] != *term)
            })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lanes leave a residue beyond half the prime only now and then.
    #[test]
    fn residues_are_centred() {
        assert!((-11..=11).all(|residue| least(residue, 11) == (residue + 5).rem_euclid(11) - 5));
    }
}
