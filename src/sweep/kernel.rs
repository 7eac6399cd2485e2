//! The inner loop: every summand over one strip of inner rows, one to a lane, and many outer rows.

use super::Summand;
use super::limbs::Number;
use super::model::Kind;
use super::tracked::{NO_EXPONENT, Total, Tracked};
use crate::number::lanes::Lanes;
use fearless_simd::Simd;

/// So many outer rows are added at the working precision before their sum joins a total of three limbs.
pub const RUN: usize = 32;

/// So many are taken through one product before the next, whose columns and results then stay in the first cache.
const BATCH: usize = 8;

/// What to do with one block.
pub struct Step {
    pub kind: Kind,
    /// For each term, how many keyed columns it has.
    pub keyed: Vec<usize>,
    /// Whether it has two terms and no keyed column, as a hidden spin does.
    pub is_plain_pair: bool,
    /// Its error: absolute if it is level, and relative to the moduli of the terms if it is varying.
    pub error: f64,
    /// Whether to take out a power of two first.
    pub rescale: bool,
    /// How many blocks it stands for. Only plain pairs of single doubles are repeated.
    pub repeat: usize,
}

pub struct Program<'a> {
    /// The steps of each product, the steady ones first.
    pub chains: Vec<Vec<Step>>,
    pub summands: &'a [Summand],
    /// Whether lanes carry exponents, because the products could leave the range of doubles.
    pub scaled: bool,
}

/// What the outer rows supply, row after row.
#[derive(Clone, Copy)]
pub struct Outer<'a> {
    pub count: usize,
    /// A number for each term.
    pub scalars: &'a [f64],
    /// For each keyed part, the index of its column.
    pub keys: &'a [u32],
    /// How many of those one row has.
    pub scalars_each: usize,
    pub keys_each: usize,
}

/// What a strip of inner rows supplies.
#[derive(Clone, Copy)]
pub struct Strip<'a> {
    /// 1 in the lanes that hold a row and 0 in the others.
    pub mask: &'a [f64],
    /// A column for each term, then the keyed ones.
    pub columns: &'a [f64],
}

/// Reads the terms of one outer row in order.
struct Terms<'a, S: Simd, const W: usize, const L: usize, const C: bool> {
    simd: S,
    scalars: &'a [f64],
    keys: &'a [u32],
    unkeyed: &'a [f64],
    columns: &'a [f64],
}

impl<S: Simd, const W: usize, const L: usize, const C: bool> Terms<'_, S, W, L, C> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self, keyed: usize) -> Number<S, W, L, C> {
        let (doubles, lanes) = (Number::<S, W, L, C>::DOUBLES, Lanes::<S, W>::COUNT);
        let (scalar, column, keys);
        (scalar, self.scalars) = self.scalars.split_at(doubles);
        (column, self.unkeyed) = self.unkeyed.split_at(doubles * lanes);
        (keys, self.keys) = self.keys.split_at(keyed);
        let mut term = Number::splat(self.simd, scalar).mul(Number::load(self.simd, column, lanes));
        for &key in keys {
            term = term.mul(Number::load(
                self.simd,
                &self.columns[key as usize * doubles * lanes..][..doubles * lanes],
                lanes,
            ));
        }
        term
    }

    /// The value of a block and, if `MODULI`, the sum of the moduli of its terms.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn block<const MODULI: bool>(&mut self, step: &Step) -> (Number<S, W, L, C>, Lanes<S, W>) {
        if const { L == 1 } && step.is_plain_pair {
            return self.pairs::<MODULI>(step.repeat);
        }
        let mut sum = self.next(step.keyed[0]);
        let mut moduli = sum.modulus();
        for &keyed in &step.keyed[1..] {
            let term = self.next(keyed);
            (sum, moduli) = (sum.add(term), moduli + term.modulus());
        }
        (sum, moduli)
    }

    /// The product of `count` plain pairs and, if `MODULI`, at least that of the sums of their moduli. The loop has no branch.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pairs<const MODULI: bool>(&mut self, count: usize) -> (Number<S, W, L, C>, Lanes<S, W>) {
        let (pair, lanes) = (2 * Number::<S, W, L, C>::DOUBLES, Lanes::<S, W>::COUNT);
        let (scalars, columns);
        (scalars, self.scalars) = self.scalars.split_at(count * pair);
        (columns, self.unkeyed) = self.unkeyed.split_at(count * pair * lanes);
        let mut moduli = Lanes::splat(self.simd, 1.0);
        let mut product = Number::real(moduli);
        for (scalars, unkeyed) in scalars.chunks_exact(pair).zip(columns.chunks_exact(pair * lanes)) {
            let mut terms = Terms { scalars, unkeyed, ..*self };
            let (first, second) = (terms.next(0), terms.next(0));
            product = product.mul(first.add(second));
            if MODULI {
                moduli = moduli * (first.taxicab() + second.taxicab());
            }
        }
        (product, moduli)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn product(&mut self, steps: &[Step], scaled: bool) -> Tracked<S, W, L, C> {
        let mut product = Tracked::exact(Lanes::splat(self.simd, 1.0), 0.0);
        let mut steps = steps.iter().peekable();
        while let Some(step) = steps.next_if(|step| step.kind == Kind::Steady) {
            if step.rescale {
                product = Tracked { size: product.value.modulus(), ..product }.rescaled();
            }
            product.value = product.value.mul(self.block::<false>(step).0);
        }
        product.size = product.value.modulus();
        for step in steps {
            if step.rescale {
                product = product.rescaled();
            }
            let error = Lanes::splat(self.simd, step.error);
            if step.kind == Kind::Level {
                product.times(self.block::<false>(step).0, error);
            } else {
                let (value, moduli) = self.block::<true>(step);
                product.times(value, moduli * error);
            }
        }
        if scaled { product.rescaled() } else { product }
    }
}

/// A summand with some factor, at the row whose value of the first product comes first.
#[cfg_attr(not(debug_assertions), inline(always))]
fn summand<S: Simd, const W: usize, const L: usize, const C: bool>(
    Summand { factors }: &Summand,
    products: &[Tracked<S, W, L, C>],
    scaled: bool,
) -> Tracked<S, W, L, C> {
    let mut value = products[factors[0].0 * BATCH].conjugated(factors[0].1);
    for &(k, is_conjugated) in &factors[1..] {
        value = value.mul(products[k * BATCH].conjugated(is_conjugated));
        if scaled {
            value = value.rescaled();
        }
    }
    value
}

/// Each summand's sum over the outer rows and the strips. The program may be scaled only if `MAY_SCALE`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn run<S: Simd, const W: usize, const L: usize, const C: bool, const MAY_SCALE: bool>(
    simd: S,
    program: &Program,
    outer: Outer,
    strips: &[Strip],
    is_stopped: &dyn Fn() -> bool,
) -> Vec<Total> {
    let Program { chains, summands, scaled } = program;
    assert!(MAY_SCALE || !scaled);
    let scaled = MAY_SCALE && *scaled;
    let zero = Tracked::<S, W, L, C>::exact(Lanes::splat(simd, 0.0), if scaled { NO_EXPONENT } else { 0.0 });
    let one = Tracked::exact(Lanes::splat(simd, 1.0), 0.0);
    let (mut products, mut sums) = (vec![one; chains.len() * BATCH], vec![zero; summands.len()]);
    let mut totals = vec![zero.widened(0); summands.len()];
    for strip in strips {
        // A lane without a row repeats one, so it holds numbers, which a product with 0 removes.
        let mask = Tracked::exact(Lanes::load(simd, strip.mask), 0.0);
        let mask = if scaled { mask.rescaled() } else { mask };
        for start in (0..outer.count).step_by(BATCH) {
            let count = BATCH.min(outer.count - start);
            let (scalars, keys) =
                (&outer.scalars[start * outer.scalars_each..], &outer.keys[start * outer.keys_each..]);
            let mut first = Terms { simd, scalars, keys, unkeyed: strip.columns, columns: strip.columns };
            for (products, steps) in products.chunks_mut(BATCH).zip(chains) {
                let Terms { scalars, keys, unkeyed, .. } = first;
                // The first row comes last, and so leaves its reader at the next product.
                for (row, product) in products[..count].iter_mut().enumerate().rev() {
                    let (scalars, keys) = (&scalars[row * outer.scalars_each..], &keys[row * outer.keys_each..]);
                    first = Terms { scalars, keys, unkeyed, ..first };
                    product.set(first.product(steps, scaled), scaled);
                }
            }
            for (stored, own) in sums.iter_mut().zip(*summands) {
                let mut sum = *stored;
                for row in 0..count {
                    sum = sum
                        .add(if own.factors.is_empty() { one } else { summand(own, &products[row..], scaled) }, scaled);
                }
                stored.set(sum, scaled);
            }
            if !(start + BATCH).is_multiple_of(RUN) && start + BATCH < outer.count {
                continue;
            }
            for (total, sum) in totals.iter_mut().zip(&mut sums) {
                let masked = sum.mul(mask);
                for k in 0..W {
                    *total = total.join(masked.widened(k), scaled);
                }
                *sum = zero;
            }
            if is_stopped() {
                return Vec::new();
            }
        }
    }
    let mut results = Vec::new();
    for total in totals {
        results.push(total.total(scaled));
    }
    results
}
