//! Sums of products modulo eight primes at once, exactly, in doubles.

use super::coefficient::Coefficient;
use super::table::Entries;
use crate::network::shape::Shape;
use crate::number::doubles::ROUNDER;
use fearless_simd::{Simd, f64x8, prelude::*};

pub(super) const LANES: usize = 8;
/// Every prime p has this many bits: 2^46 < p < 2^47.
pub(super) const PRIME_BITS: u32 = 47;
/// The most products between two reductions.
const BATCH: usize = 16;
/// 1.5 * 2^100. Doubles within 2^99 of it are the multiples of 2^48.
const OFFSET: f64 = (3u128 << 99) as f64;

/// One residue for each of eight primes, which need not differ. Each is an integer of modulus at most its prime.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Lanes(pub [f64; LANES]);

/// The primes of the lanes, in registers.
#[derive(Clone, Copy)]
pub(super) struct Moduli<S: Simd> {
    simd: S,
    negated: f64x8<S>,
    reciprocals: f64x8<S>,
}

/// The integer `high - OFFSET + low`: a residue plus at most [`BATCH`] products of residues, so below 2^98.
#[derive(Clone, Copy)]
struct Total<S: Simd> {
    high: f64x8<S>,
    low: f64x8<S>,
}

impl<S: Simd> Total<S> {
    /// `high` stays a multiple of 2^48, so its change is exact. What that leaves of the product is an integer of modulus
    /// at most 2^47, so it is exact too, and `low` stays below 17 * 2^47.
    #[inline(always)]
    fn add(&mut self, a: f64x8<S>, b: f64x8<S>) {
        let high = a.mul_add_precise(b, self.high);
        self.low += a.mul_add_precise(b, self.high - high);
        self.high = high;
    }
}

impl<S: Simd> Moduli<S> {
    #[inline(always)]
    pub fn new(simd: S, primes: &Lanes) -> Self {
        let primes = f64x8::load_array_ref(simd, &primes.0);
        Moduli { simd, negated: -primes, reciprocals: f64x8::splat(simd, 1.0) / primes }
    }

    #[inline(always)]
    fn load(self, lanes: &Lanes) -> f64x8<S> {
        f64x8::load_array_ref(self.simd, &lanes.0)
    }

    #[inline(always)]
    fn splat(self, value: f64) -> f64x8<S> {
        f64x8::splat(self.simd, value)
    }

    #[inline(always)]
    fn total(self, residue: f64x8<S>) -> Total<S> {
        Total { high: self.splat(OFFSET), low: residue }
    }

    /// Rounding the total T errs by at most 2^44 < p/4, and the reciprocal errs by at most 2^-100, which is 1/4 in the
    /// quotient. So the integer quotient q, which is below 2^51, has `|T - q p| <= p/4 + p/4 + p/2`. Then
    /// `high - q p` is an integer below 2^53, and nothing more is rounded.
    #[inline(always)]
    fn reduce(self, total: Total<S>) -> f64x8<S> {
        let high = total.high - OFFSET;
        let quotient = (high + total.low).mul_add_precise(self.reciprocals, ROUNDER) - ROUNDER;
        quotient.mul_add_precise(self.negated, high) + total.low
    }

    /// The sum over `k < count` of the products of `pair(k)`.
    #[inline(always)]
    fn dot(self, count: usize, mut pair: impl FnMut(usize) -> (f64x8<S>, f64x8<S>)) -> f64x8<S> {
        let mut residue = self.splat(0.0);
        for start in (0..count).step_by(BATCH) {
            let mut total = self.total(residue);
            for place in start..count.min(start + BATCH) {
                let (a, b) = pair(place);
                total.add(a, b);
            }
            residue = self.reduce(total);
        }
        residue
    }

    /// `a += b`.
    #[inline(always)]
    pub fn add(self, a: &mut [Lanes], b: &[Lanes]) {
        for (a, b) in a.iter_mut().zip(b) {
            a.0 = self.reduce(self.total(self.load(a) + self.load(b))).to_array();
        }
    }

    /// The images of cyclotomic integers, given those of the powers of the field's root and of 2^32.
    #[inline(always)]
    pub fn images<C: Coefficient>(self, entries: &Entries<C>, roots: &[Lanes], radices: &[Lanes]) -> Vec<Lanes> {
        let mut images = Vec::with_capacity(entries.len());
        for entry in 0..entries.len() {
            let terms = entries.get(entry);
            let image = self.dot(
                terms.len(),
                #[inline(always)]
                |term| (self.integer(&terms[term].1.digits(), radices), self.load(&roots[terms[term].0 as usize])),
            );
            images.push(Lanes(image.to_array()));
        }
        images
    }

    #[inline(always)]
    fn integer(self, digits: &[i64], radices: &[Lanes]) -> f64x8<S> {
        if let [digit] = *digits {
            return self.splat(digit as f64);
        }
        self.dot(
            digits.len(),
            #[inline(always)]
            |place| (self.splat(digits[place] as f64), self.load(&radices[place])),
        )
    }

    /// The sum of `scalars[k] * vectors[k]`.
    #[inline(always)]
    pub fn combination(self, scalars: &[f64], vectors: &[Lanes]) -> Lanes {
        let sum = self.dot(
            scalars.len(),
            #[inline(always)]
            |place| (self.splat(scalars[place]), self.load(&vectors[place])),
        );
        Lanes(sum.to_array())
    }

    /// Writes some rows of a step's result.
    #[inline(always)]
    pub fn multiply(self, block: &Block, result: &mut [Lanes]) {
        // Before AVX2 a fused multiply-add is long code, and unrolling it would only slow the build.
        if const { cfg!(any(target_arch = "x86", target_arch = "x86_64")) && S::f64s::LEN < 4 } {
            return self.many(block, result);
        }
        // The usual few terms are unrolled, and a row's share of the left table is then found once.
        match block.shape.terms.len() {
            1 => self.few::<1>(block, result),
            2 => self.few::<2>(block, result),
            3 => self.few::<3>(block, result),
            4 => self.few::<4>(block, result),
            8 => self.few::<8>(block, result),
            9 => self.few::<9>(block, result),
            16 => self.few::<16>(block, result),
            _ => self.many(block, result),
        }
    }

    #[inline(always)]
    fn few<const TERMS: usize>(self, block: &Block, result: &mut [Lanes]) {
        let terms: [[u32; 2]; TERMS] = std::array::from_fn(|term| block.shape.terms[term]);
        let (columns, lefts, rights) = (&block.shape.columns[..], block.left, block.right);
        let is_adjacent = (0..).zip(&terms).all(|(place, term)| term[1] == place)
            && (0..).zip(columns).all(|(place, column)| column[1] as usize == place * TERMS);
        for (row, result) in block.rows.iter().zip(result.chunks_exact_mut(columns.len())) {
            let mut left = [self.splat(0.0); TERMS];
            for term in 0..TERMS {
                left[term] = self.load(&lefts[(row[0] + terms[term][0]) as usize]);
            }
            if is_adjacent {
                for (right, result) in rights[row[1] as usize..].as_chunks::<TERMS>().0.iter().zip(result) {
                    result.0 = self.short_dot(&left, |term| &right[term]);
                }
            } else {
                for (column, result) in columns.iter().zip(result) {
                    result.0 = self.short_dot(&left, |term| &rights[(row[1] + column[1] + terms[term][1]) as usize]);
                }
            }
        }
    }

    #[inline(always)]
    fn short_dot<'a, const TERMS: usize>(
        self,
        left: &[f64x8<S>; TERMS],
        right: impl Fn(usize) -> &'a Lanes,
    ) -> [f64; LANES] {
        const { assert!(TERMS <= BATCH) };
        let mut total = self.total(self.splat(-0.0));
        for (term, &left) in left.iter().enumerate() {
            total.add(left, self.load(right(term)));
        }
        self.reduce(total).to_array()
    }

    /// One batch of terms at a time, with its share of the left table copied so that it stays in the nearest cache.
    #[inline(always)]
    fn many(self, block: &Block, result: &mut [Lanes]) {
        let (mut left, width) = ([[Lanes::default(); BATCH]; TILE], block.shape.columns.len());
        result.fill(Lanes::default());
        for (rows, result) in block.rows.chunks(TILE).zip(result.chunks_mut(TILE * width)) {
            for terms in block.shape.terms.chunks(BATCH) {
                for (row, left) in rows.iter().zip(&mut left) {
                    for (term, left) in terms.iter().zip(left) {
                        *left = block.left[(row[0] + term[0]) as usize];
                    }
                }
                let mut right = [Lanes::default(); BATCH];
                for (place, column) in block.shape.columns.iter().enumerate() {
                    let mut held = None;
                    for (index, (row, left)) in rows.iter().zip(&left).enumerate() {
                        if held.replace(row[1]) != Some(row[1]) {
                            for (term, right) in terms.iter().zip(&mut right) {
                                *right = block.right[(row[1] + column[1] + term[1]) as usize];
                            }
                        }
                        let result = &mut result[index * width + place];
                        let mut total = self.total(self.load(result));
                        for (a, b) in left.iter().zip(&right).take(terms.len()) {
                            total.add(self.load(a), self.load(b));
                        }
                        result.0 = self.reduce(total).to_array();
                    }
                }
            }
        }
    }
}

/// The rows that share one reading of the right table.
pub(super) const TILE: usize = 16;

/// Some rows of a step.
pub(super) struct Block<'a> {
    pub shape: &'a Shape,
    pub rows: &'a [[u32; 2]],
    pub left: &'a [Lanes],
    pub right: &'a [Lanes],
}
