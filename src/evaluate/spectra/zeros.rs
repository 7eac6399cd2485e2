//! The entries of a ground state that a symmetry makes 0.
//!
//! Its enclosures suggest a subspace: the vectors that are 0 where it seems to be, and whose entries differ by roots of
//! unity where its own seem to. If the block maps that into itself, as is checked exactly, then the subspace is spanned
//! by eigenvectors. So it holds a simple ground state unless it is orthogonal to it.

use super::exact_levels::row_of;
use crate::budget::Stop;
use crate::evaluate::{Numbers, Scalar};
use crate::linalg::Field;
use crate::number::{Ball, Function, Rational, RealBall, Semiring};
use crate::spectrum::{Block, fraction_in};
use std::collections::BTreeMap;

/// An entry is compared with the first entries of at most so many groups of its modulus.
const MAX_LEADERS: usize = 16;

/// The group of an entry that is not 0, named by its first entry, and the root of unity by which they differ.
type Tie = (usize, Scalar);

/// The root of unity that a ratio seems to be. Their arguments are shown to be within a right angle.
fn root_near(ratio: &Ball, numbers: &Numbers) -> Option<Scalar> {
    let turns = ratio.im().mid_f64().atan2(ratio.re().mid_f64()) / std::f64::consts::TAU;
    let [low, high] = [turns - 1e-9, turns + 1e-9].map(Rational::from_f64);
    let root = Scalar::from(numbers.root_of_unity(&fraction_in(&RealBall::from_bounds(&low?, &high?, 64))?)?);
    ratio.mul(&numbers.ball(&root).conj(), 64).re().is_positive().then_some(root)
}

/// The product of the ground state with a group's vector of roots is its first entry times a sum of numbers with
/// positive real parts, so it is not 0.
fn ties(balls: &[Ball], numbers: &Numbers) -> Result<Vec<Option<Tie>>, Stop> {
    let moduli: Vec<RealBall> = balls.iter().map(|ball| ball.abs(numbers.effort.precision)).collect();
    let mut order: Vec<usize> = (0..balls.len()).filter(|&class| balls[class].excludes_zero()).collect();
    order.sort_by_cached_key(|&class| moduli[class].mid_f64().to_bits());
    let mut ties = vec![None; balls.len()];
    for alike in order.chunk_by(|&j, &k| moduli[j].overlaps(&moduli[k])) {
        let mut leaders: Vec<usize> = Vec::new();
        for &class in alike {
            numbers.budget.poll()?;
            let tie = |&leader: &usize| Some((leader, root_near(&balls[class].div(&balls[leader], 64), numbers)?));
            let found = leaders.iter().take(MAX_LEADERS).find_map(tie);
            leaders.extend(found.is_none().then_some(class));
            ties[class] = found.or(Some((class, Scalar::ONE)));
        }
    }
    Ok(ties)
}

/// Whether the image of each group's vector is 0 outside the groups, and a multiple of their own vectors inside.
fn is_invariant(block: &Block, values: &[Scalar], ties: &[Option<Tie>], numbers: &Numbers) -> Result<bool, Stop> {
    let mut models = BTreeMap::from([(None, BTreeMap::new())]);
    for (class, tie) in ties.iter().enumerate() {
        numbers.budget.poll()?;
        let unturn = tie.as_ref().map_or(Ok(Scalar::ONE), |(_, root)| numbers.apply(Function::Conj, root))?;
        let mut image = BTreeMap::<usize, Scalar>::new();
        for (other, value) in row_of(block, class, values, numbers) {
            let Some((group, root)) = &ties[other] else { continue };
            let sum = image.entry(*group).or_insert(Scalar::ZERO);
            *sum = numbers.add(sum, &numbers.mul(&numbers.mul(&unturn, root)?, &value)?)?;
        }
        let own = tie.as_ref().map(|tie| tie.0);
        let Some(model) = models.get(&own) else {
            models.insert(own, image);
            continue;
        };
        for group in model.keys().chain(image.keys()) {
            let [a, b] = [model, &image].map(|sums| sums.get(group).unwrap_or(&Scalar::ZERO));
            if numbers.is_zero(&numbers.sub(a, b)?)? != Some(true) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// The entries of a simple lowest eigenvector of `block`, with those that are shown to be 0 written as 0.
pub(in crate::evaluate) fn with_zeros(
    block: &Block,
    values: &[Scalar],
    balls: Vec<Ball>,
    numbers: &Numbers,
) -> Result<Vec<Scalar>, Stop> {
    let is_mixed = balls.iter().any(Ball::excludes_zero) && !balls.iter().all(Ball::excludes_zero);
    let has_zeros = is_mixed && is_invariant(block, values, &ties(&balls, numbers)?, numbers)?;
    Ok(balls
        .into_iter()
        .map(|ball| if has_zeros && !ball.excludes_zero() { Scalar::ZERO } else { ball.into() })
        .collect())
}
