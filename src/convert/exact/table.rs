//! Any table over bits as a machine of one hidden layer, exactly.
//!
//! A few hidden spins vanish on the zeros of the table and nowhere else. The logarithm of what remains is a polynomial
//! in the signs of the bits, and each of its terms is a bias or one more hidden spin.

use super::gadgets::{PRECISION, is_clear, is_regular};
use crate::budget::{Budget, Stop};
use crate::convert::Refusal;
use crate::convert::linear::Linear;
use crate::convert::piece::{Draft, Piece, counting};
use crate::model::Entry;
use crate::number::{Function, Rational};

/// The memory that one term of a transform takes, with its enclosures and its text.
const TERM_BYTES: u128 = 2048;

/// The indices that agree with `ones` on the bits of `fixed`.
#[derive(Clone, Copy)]
struct Cube {
    fixed: usize,
    ones: usize,
}

impl Cube {
    fn distance(self, x: usize) -> usize {
        ((x ^ self.ones) & self.fixed).count_ones() as usize
    }

    fn indices(self, size: usize) -> impl Iterator<Item = usize> {
        let free = (size - 1) & !self.fixed;
        let subsets = std::iter::successors(Some(free), move |&subset| subset.checked_sub(1).map(|less| less & free));
        subsets.map(move |subset| self.ones & self.fixed | subset)
    }
}

/// The piece whose value is `table[x]` where its spin k is bit k of x.
pub(in crate::convert) fn piece(table: &[Entry], budget: &Budget) -> Result<Piece, Refusal> {
    let width = table.len().ilog2() as usize;
    budget.allow(TERM_BYTES * (width * table.len()) as u128)?;
    let spins = |set: usize| (0..width).filter(move |k| set >> k & 1 == 1);
    let mut draft = Draft::new(vec![counting(2); width]);
    let cubes = cover_zeros(table, budget)?;
    for cube in &cubes {
        draft.add_zero(&spins(cube.fixed).map(|k| (k, cube.ones >> k & 1 == 1)).collect::<Vec<_>>());
    }
    for (set, v) in transform(logarithms(table, &cubes, budget)?, budget)?.iter().enumerate() {
        budget.poll()?;
        add_term(&mut draft, &spins(set).collect::<Vec<_>>(), v, budget)?;
    }
    Ok(draft.finish())
}

/// Multiplies by `exp(v*chi)`.
fn add_term(draft: &mut Draft, spins: &[usize], v: &Entry, budget: &Budget) -> Result<(), Refusal> {
    let mut v = v.clone();
    if !is_regular(&v, budget)? {
        match Linear::of(&v).half_turns().filter(|turns| (turns + turns).is_integer()) {
            Some(turns) => v = Entry::half_turns(&turns),
            None if spins.len() > 1 => return draft.add_parity(spins, &v, budget),
            None => {}
        }
    } else if spins.len() > 1 {
        return draft.add_parity(spins, &v, budget);
    }
    // For one spin, or if exp(4v) is 1, exp(v*chi) is exp(v - 2v*sum(bits)).
    spins.iter().for_each(|&spin| draft.add_bias(draft.bit(spin), &v.times(&(-2).into())));
    draft.exponents.push(v);
    Ok(())
}

/// Cubes whose union is the set of zeros. Each is grown until it would reach another entry.
fn cover_zeros(table: &[Entry], budget: &Budget) -> Result<Vec<Cube>, Stop> {
    let size = table.len();
    let (mut cubes, mut is_covered) = (Vec::new(), vec![false; size]);
    // Padding has the high indices, and gives the largest cubes.
    for zero in (0..size).rev().filter(|&x| table[x] == Entry::ZERO) {
        if is_covered[zero] {
            continue;
        }
        budget.poll()?;
        let grow = |cube: Cube, bit: u32| {
            let beside = Cube { ones: cube.ones ^ 1 << bit, ..cube };
            let is_empty = beside.indices(size).all(|x| table[x] == Entry::ZERO);
            if is_empty { Cube { fixed: cube.fixed ^ 1 << bit, ..cube } } else { cube }
        };
        let cube = (0..size.ilog2()).fold(Cube { fixed: size - 1, ones: zero }, grow);
        cube.indices(size).for_each(|x| is_covered[x] = true);
        cubes.push(cube);
    }
    Ok(cubes)
}

/// The logarithm of each entry divided by what the vanishing spins give there.
///
/// Any value would do at a zero. That of the largest entry keeps a zero small when the machine is summed in floats.
fn logarithms(table: &[Entry], cubes: &[Cube], budget: &Budget) -> Result<Vec<Entry>, Refusal> {
    let sizes = table.iter().map(|entry| Ok(entry.ball(PRECISION, budget)?.log2_upper()));
    let sizes = sizes.collect::<Result<Vec<_>, Refusal>>()?;
    let largest = table.iter().zip(sizes).max_by_key(|pair| pair.1).map(|pair| pair.0);
    let filler = largest.filter(|&entry| *entry != Entry::ZERO).unwrap_or(&Entry::ONE);
    let logarithm = |(x, entry): (usize, &Entry)| {
        budget.poll()?;
        let mut counts = [0; usize::BITS as usize];
        cubes.iter().for_each(|cube| counts[cube.distance(x)] += 1);
        let mut scale = Rational::ONE;
        for (distance, &count) in counts.iter().enumerate().skip(1).filter(|pair| *pair.1 > 0) {
            scale = &scale * &Rational::new(1 << distance, (1 << distance) - 1).pow(count)?;
        }
        logarithm(&if *entry == Entry::ZERO { filler } else { entry }.times(&scale), budget)
    };
    table.iter().enumerate().map(logarithm).collect()
}

/// Some logarithm. Quarter turns are taken out, which avoids the cut and lets those of `z` and `-z` cancel.
fn logarithm(entry: &Entry, budget: &Budget) -> Result<Entry, Refusal> {
    let mut turned = entry.clone();
    for quarters in 0..4 {
        let ball = turned.ball(PRECISION, budget)?;
        if ball.re().is_positive() && !ball.im().is_negative() && is_clear(&turned, budget)? {
            return Ok(turned.apply(Function::Log).plus(&Entry::half_turns(&Rational::new(quarters, 2))));
        }
        turned = Entry::product([turned, Entry::I.negated()]);
    }
    Err(Refusal::Undecided("an entry of a tensor is not proved to be 0, nor seen to differ from it".into()))
}

/// The coefficient of each product of signs, by the fast Walsh-Hadamard transform.
fn transform(values: Vec<Entry>, budget: &Budget) -> Result<Vec<Entry>, Stop> {
    let mean = Rational::new(1, values.len() as i64);
    let mut values: Vec<Entry> = values.iter().map(|value| value.times(&mean)).collect();
    for bit in 0..values.len().ilog2() {
        for low in (0..values.len()).filter(|x| x >> bit & 1 == 0) {
            budget.poll()?;
            let (a, b) = (&values[low], &values[low | 1 << bit]);
            (values[low], values[low | 1 << bit]) =
                if a == b { (a.times(&2.into()), Entry::ZERO) } else { (a.plus(b), a.minus(b)) };
        }
    }
    Ok(values)
}
