//! The steps of a plan on the images of its tables under eight maps to prime fields.

use super::images::{Images, Spare};
use super::lanes::{Block, LANES, Lanes, Moduli, TILE};
use super::table::{Table, with_entries};
use crate::budget::{Budget, Stop};
use crate::network::chain::{BLOCK, Chain, Link};
use crate::network::driver::Arithmetic;
use crate::network::meter::Meter;
use crate::network::shape::Shape;
use crate::number::modular::PrimeField;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use std::cell::RefCell;
use std::sync::Mutex;

/// The multiply-adds in one task of a thread.
const PIECE: usize = 1 << 14;

/// The map that sends the field's root to `roots[exponent]`.
pub(super) struct Map<'a> {
    pub prime: PrimeField,
    pub roots: &'a [u64],
    pub exponent: usize,
}

/// Steps on the images under eight maps.
pub(super) struct Pass<'a> {
    level: Level,
    primes: Lanes,
    threads: bool,
    spare: &'a RefCell<Spare>,
}

impl<'a> Pass<'a> {
    /// The arithmetic and the images of the tables. Lanes beyond the last map repeat it.
    pub fn new(
        level: Level,
        maps: &[Map],
        tables: &[Table],
        threads: bool,
        spare: &'a RefCell<Spare>,
        budget: &Budget,
    ) -> Result<(Self, Vec<Images>), Stop> {
        let maps: [&Map; LANES] = std::array::from_fn(|lane| &maps[lane.min(maps.len() - 1)]);
        let (primes, order) = (Lanes(maps.map(|map| map.prime.prime() as f64)), maps[0].roots.len());
        let root = |power| Lanes(maps.map(|map| map.roots[power * map.exponent % order] as f64));
        let roots: Vec<_> = (0..order).map(root).collect();
        let digits = tables.iter().map(Table::bits).max().unwrap_or(0).div_ceil(32);
        let mut powers = maps.map(|map| map.prime.powers(1 << 32));
        let radix = |_| Lanes(powers.each_mut().map(|powers| powers.next().unwrap_or(0) as f64));
        let radices: Vec<_> = (0..digits).map(radix).collect();
        let images = tables.iter().map(|table| {
            budget.poll()?;
            Ok(with_entries!(table, all => dispatch!(level, simd => Moduli::new(simd, &primes).images(all, &roots, &radices))))
        });
        Ok((
            Pass { level, primes, threads, spare },
            images.map(|images| images.map(Images::Small)).collect::<Result<_, _>>()?,
        ))
    }

    fn multiply(level: Level, primes: &Lanes, block: &Block, result: &mut [Lanes]) {
        dispatch!(level, simd => Moduli::new(simd, primes).multiply(block, result));
    }
}

impl Arithmetic for Pass<'_> {
    type Table = Images;

    const CHAINS: bool = true;

    fn step(&self, shape: &Shape, left: &Images, right: Option<&Images>, meter: &Meter) -> Result<Images, Stop> {
        let (level, primes, right) =
            (self.level, &self.primes, right.map_or(&[Lanes([1.0; LANES])][..], |right| right));
        let (mut result, width) = (self.spare.borrow_mut().take(shape.entries())?, shape.columns.len());
        let height = PIECE.div_ceil(width * shape.terms.len()).next_multiple_of(TILE.min(shape.rows.len().div_ceil(8)));
        let band = |(rows, result): (&[[u32; 2]], &mut [Lanes])| {
            Self::multiply(level, primes, &Block { shape, rows, left, right }, result);
            meter.advance((result.len() * shape.terms.len()) as u64)
        };
        if self.threads && shape.cost() >= 4 * PIECE as u64 {
            shape.rows.par_chunks(height).zip(result.par_chunks_mut(height * width)).try_for_each(band)?;
        } else {
            shape.rows.chunks(height).zip(result.chunks_mut(height * width)).try_for_each(band)?;
        }
        Ok(result)
    }

    fn chain(&self, chain: &Chain, source: &Images, rights: &[&Images], meter: &Meter) -> Result<Images, Stop> {
        let (level, primes, last) = (self.level, &self.primes, chain.links.len() - 1);
        let copy =
            |(link, right): (&Link, &&Images)| link.copied.iter().map(|place| right[place[0] as usize]).collect();
        let rights: Vec<Vec<Lanes>> = chain.links.iter().zip(rights).map(copy).collect();
        let length = chain.links[last].shape.entries();
        let cost = chain.links.iter().map(|link| link.shape.cost()).sum();
        let threads = if self.threads { rayon::current_num_threads().min(chain.blocks()) } else { 1 };
        let mut spare = self.spare.borrow_mut();
        let mut result = spare.take(chain.blocks() * length)?;
        let blocks = Mutex::new(result.chunks_mut(length).enumerate());
        let next_block = || blocks.lock().expect("no thread panics").next();
        // Each thread has its own pair of tables for what lies between the links.
        let work = |scratch: &mut [Lanes]| {
            let (mut read, mut write) = scratch.split_at_mut(BLOCK);
            while let Some((block, result)) = next_block() {
                for (place, (Link { shape, starts, .. }, right)) in chain.links.iter().zip(&rights).enumerate() {
                    let left = if place == 0 { &source[starts[block][0] as usize..] } else { &*read };
                    let right = &right[starts[block][1] as usize..];
                    let result = if place == last { &mut *result } else { &mut write[..shape.entries()] };
                    Self::multiply(level, primes, &Block { shape, rows: &shape.rows, left, right }, result);
                    std::mem::swap(&mut read, &mut write);
                }
                meter.advance(cost)?;
            }
            Ok(())
        };
        let scratch = spare.scratch(2 * BLOCK * threads);
        if threads > 1 {
            scratch.par_chunks_mut(2 * BLOCK).try_for_each(work)?
        } else {
            work(scratch)?
        }
        Ok(result)
    }

    fn add(&self, mut a: Images, b: Images) -> Result<Images, Stop> {
        dispatch!(self.level, simd => Moduli::new(simd, &self.primes).add(&mut a, &b));
        self.recycle(b);
        Ok(a)
    }

    fn recycle(&self, table: Images) {
        self.spare.borrow_mut().give(table);
    }
}
