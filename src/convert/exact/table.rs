//! A tensor, as a table over its index bits, as a machine of one hidden layer, exactly.
//!
//! A few hidden spins vanish on the zeros of the table and nowhere else. The logarithm `L` of what remains is a
//! polynomial in the signs of the bits, and each of its terms is a bias or one more hidden spin.
//!
//! The engine proves that the first spins times `exp(L)` give the tensor, that each step of the transform of `L` can be
//! undone, and that each term's spins give its exponential. So the product of them all is the tensor.

use super::gadgets::{Gadget, PRECISION, is_clear, is_regular};
use crate::budget::{Budget, Stop};
use crate::convert::lemmas::Lemmas;
use crate::convert::piece::Piece;
use crate::convert::sites::Site;
use crate::convert::{Refusal, require};
use crate::entry::{Entry, Script, holds};
use crate::number::{Function, Rational};
use crate::syntax::{Clauses, Expr, ExprKind};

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

/// The piece whose sum over the bits of the visible spin is the site's tensor.
pub(in crate::convert) fn piece(site: &Site, lemmas: &Lemmas) -> Result<Piece, Refusal> {
    let (table, width, first, budget) = (site.table(), site.width(), site.first_bit(), lemmas.budget);
    budget.allow(TERM_BYTES * (width * table.len()) as u128)?;
    let bits = |set: usize| (0..width).filter(move |k| set >> k & 1 == 1);
    let (mut draft, cubes) = (site.draft(0), cover_zeros(&table, budget)?);
    for cube in &cubes {
        draft.add_zero(&bits(cube.fixed).map(|k| (first + k, cube.ones >> k & 1 == 1)).collect::<Vec<_>>());
    }
    let mean = Rational::new(1, table.len() as i64);
    let shares: Vec<Entry> = logarithms(&table, &cubes, budget)?.iter().map(|value| value.times(&mean)).collect();
    prove_table(site, &draft.clone().finish(), &shares, budget)?;
    let mut coefficients = transform(shares, lemmas)?;
    let is_turn = settle_turns(&mut coefficients, budget)?;
    for (set, v) in coefficients.iter().enumerate().filter(|term| *term.1 != Entry::ZERO) {
        let gadget = if is_turn[set] || set.count_ones() < 2 { Gadget::Bias } else { Gadget::Parity };
        draft.add_term(gadget, &bits(set).map(|k| first + k).collect::<Vec<_>>(), v, lemmas)?;
    }
    Ok(draft.finish())
}

/// Proves that a piece times `exp(L)` gives the site's tensor, where `shares` is L divided by its length.
pub(in crate::convert) fn prove_table(
    site: &Site,
    piece: &Piece,
    shares: &[Entry],
    budget: &Budget,
) -> Result<(), Refusal> {
    let mut script = site.script(piece, shares);
    let table = script.array("shares", &[shares.len()], shares);
    let weight = |position| (Expr::from(shares.len()) * table.at([position])).apply(Function::Exp);
    let (clauses, [sum, entry]) = site.sides(piece, &mut script, weight);
    require(holds(&script.builder.finish(), clauses, sum.equals(entry), budget)?, "the logarithms do not give a tensor")
}

/// Which coefficients are multiples of `i*pi/2`, which they become. If the engine does not soon prove it of all that
/// seem to be, none counts, which only costs spins.
fn settle_turns(coefficients: &mut [Entry], budget: &Budget) -> Result<Vec<bool>, Stop> {
    let mut guesses = Vec::new();
    for (set, v) in coefficients.iter().enumerate().filter(|term| *term.1 != Entry::ZERO) {
        if !is_regular(v, budget)? {
            let quarters = (v.ball(PRECISION, budget)?.im().mid_f64() / std::f64::consts::FRAC_PI_2).round();
            let turns = Entry::half_turns(&Rational::new(quarters as i64, 2));
            guesses.extend((!v.minus(&turns).ball(PRECISION, budget)?.excludes_zero()).then_some((set, turns)));
        }
    }
    let script = Script::new(guesses.iter().flat_map(|(set, turns)| [&coefficients[*set], turns]));
    let each = guesses.iter().map(|(set, turns)| script.tree(&coefficients[*set]).equals(script.tree(turns)));
    let (all, mut is_turn) = (ExprKind::And(each.collect()).into(), vec![false; coefficients.len()]);
    if holds(&script.builder.finish(), Clauses::default(), all, &budget.lasting(budget.remaining() / 4)) == Ok(true) {
        guesses.into_iter().for_each(|(set, turns)| (coefficients[set], is_turn[set]) = (turns, true));
    }
    Ok(is_turn)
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
            let log = turned.apply(Function::Log).plus(&Entry::half_turns(&Rational::new(quarters, 2)));
            return Ok(if log == Entry::ZERO { log } else { log.shared() });
        }
        turned = Entry::product([turned, Entry::I.negated()]);
    }
    Err(Refusal::Undecided("an entry of a tensor is not proved to be 0, nor seen to differ from it".into()))
}

/// The fast Walsh-Hadamard transform: the coefficient of each product of signs, in the polynomial whose values are
/// these times their count.
///
/// The sum and the difference of the two results of a step are twice its two inputs. So, by induction on the bits, the
/// sum of the coefficients with the signs of an index is its input times 2 for each bit.
fn transform(mut values: Vec<Entry>, lemmas: &Lemmas) -> Result<Vec<Entry>, Refusal> {
    for bit in 0..values.len().ilog2() {
        for low in (0..values.len()).filter(|x| x >> bit & 1 == 0) {
            let (a, b) = (&values[low], &values[low | 1 << bit]);
            let (even, odd) = if a == b { (a.times(&2.into()), Entry::ZERO) } else { (a.plus(b), a.minus(b)) };
            lemmas.prove("a step of the transform is wrong", &[a, b], |_, spell| {
                let undone = Expr::list([spell(&even) + spell(&odd), spell(&even) - spell(&odd)]);
                undone.equals(Expr::from(2) * Expr::list([spell(a), spell(b)]))
            })?;
            (values[low], values[low | 1 << bit]) = (even, odd);
        }
    }
    Ok(values)
}
