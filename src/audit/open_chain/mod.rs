//! An MPS as an open chain of enclosed tensors, with upper bounds on the Gram matrices of each side of each bond.
//!
//! **The bound.** A tensor takes the Gram matrix on its left to that on its right by a map that keeps the order of Hermitian
//! matrices. Each step is enclosed, and then raised by its radius times the identity, so it stays above the true one with no
//! error to carry on. If step k is raised by at most `2 d[k]`, and the Gram matrix on the other side of that bond has the trace
//! `t[k]`, then the square of the norm is raised by at most `sum(2 d[k] t[k])`. Carrying radii instead would lose a bit at
//! each site.

mod mpo;

use super::{Hamiltonian, SLACK, summation};
use crate::budget::{Budget, Stop};
use crate::linalg::enclosed::Products;
use crate::model::{Entry, Model, Mps};
use crate::number::{Ball, Rational, RealBall, from_dense, to_dense};
use certensor_dense::{Dense, Magnitude, bits_in};
use std::collections::BTreeSet;

pub(crate) const PREC: u32 = 192;
/// The bits of a sweep, in turn, until the norm has [`GOOD_BITS`]. Only an ill-conditioned gauge needs more than the first.
const EFFORTS: [u32; 3] = [80, 160, 640];
const GOOD_BITS: i64 = 56;
/// A ring or a sector widens the bonds of its open chain, so one with no more configurations than this is summed instead.
const FEW_CONFIGURATIONS: f64 = (1 << 14) as f64;

/// The chain begins and ends with a tensor of one value, which holds the factor and the boundary, or closes a ring.
pub(crate) struct OpenChain<'a> {
    /// Each with the shape [left, physical, right].
    pub tensors: Vec<Dense>,
    /// For the bond after each tensor, matrices above the Gram matrices on its left and on its right.
    pub grams: Vec<[Dense; 2]>,
    /// How far those on the left and those on the right can raise the square of the norm.
    pub excess: [Magnitude; 2],
    pub products: Products<'a>,
}

/// Entries as a tensor. Doubles are taken as they are.
pub(crate) fn dense(shape: [usize; 3], entries: &[&Entry], products: Products) -> Result<Dense, Stop> {
    products.allow(4 * entries.len())?;
    products.budget.poll()?;
    let double = |x: &Rational| {
        Some(if x.is_zero() { 0.0 } else { x.to_f64() })
            .filter(|&double| Rational::from_f64(double).as_ref() == Some(x))
    };
    let parts = |entry: &&Entry| entry.fraction().and_then(|z| double(&z.re).zip(double(&z.im)));
    if let Some((re, im)) = entries.iter().map(parts).collect::<Option<(Vec<f64>, Vec<f64>)>>() {
        return Ok(Dense::from_floats(shape, &re, im.iter().any(|&x| x != 0.0).then_some(&im)));
    }
    let balls = entries.iter().map(|entry| entry.enclose(bits_in(products.planes) + 32, products.budget));
    to_dense(shape, &balls.collect::<Result<Vec<_>, _>>()?, products.planes)
        .ok_or(Stop::Limit("an entry has no enclosure".into()))
}

/// The same entries as one matrix of so many rows.
pub(crate) fn matrix(tensor: &Dense, rows: usize) -> Dense {
    tensor.clone().reshaped([1, rows, tensor.size() / rows])
}

/// At least the trace of each member.
pub(crate) fn trace(gram: &Dense) -> Magnitude {
    gram.norm() * Magnitude::from(gram.shape()[1] as f64).sqrt()
}

/// For each bond, the sums that the sites before it can have, and after which the others can reach the total.
fn partial_sums(mps: &Mps, total: Option<&Rational>) -> Vec<Vec<Rational>> {
    let Some(total) = total else { return vec![vec![Rational::ZERO]; mps.values.len() + 1] };
    let mut sums = vec![BTreeSet::from([Rational::ZERO])];
    for values in &mps.values {
        sums.push(sums[sums.len() - 1].iter().flat_map(|sum| values.iter().map(move |value| sum + value)).collect());
    }
    let mut after = BTreeSet::from([total.clone()]);
    for (site, sums) in sums.iter_mut().enumerate().rev() {
        sums.retain(|sum| after.contains(sum));
        let values = site.checked_sub(1).map_or(&[][..], |before| &mps.values[before]);
        after = sums.iter().flat_map(|sum| values.iter().map(move |value| sum - value)).collect();
    }
    sums.into_iter().map(Vec::from_iter).collect()
}

/// The size of the outer bond, which each inner one of a ring has to carry along.
fn outer(mps: &Mps) -> usize {
    if mps.ends.is_some() { 1 } else { mps.tensor(0).shape[1] }
}

/// Whether an MPS's open chain has no wider bonds than it has.
pub(crate) fn is_plain(mps: &Mps, sector: Option<&Rational>) -> bool {
    sector.is_none() && outer(mps) == 1
}

fn volume(mps: &Mps) -> f64 {
    mps.values.iter().map(|values| values.len() as f64).product()
}

/// The MPS that a model is, if a sweep over it serves better for a Hamiltonian than a sum over all configurations.
pub(crate) fn swept<'m>(model: &'m Model, sector: Option<&Rational>, hamiltonian: &Hamiltonian) -> Option<&'m Mps> {
    let Model::Mps(mps) = model else { return None };
    let is_local = !hamiltonian.is_restricted && hamiltonian.strings().is_some();
    (is_local && (is_plain(mps, sector) || volume(mps) > FEW_CONFIGURATIONS)).then_some(mps)
}

impl<'a> OpenChain<'a> {
    /// The state, with enough bits that its norm is known well.
    pub fn new(mps: &Mps, sector: Option<&Rational>, budget: &'a Budget) -> Result<Self, Stop> {
        for bits in EFFORTS {
            let chain = OpenChain::with(mps, sector, Products::new(bits, budget))?;
            if chain.squared_norm().is_positive() && Ball::real(chain.squared_norm()).accuracy_bits() >= GOOD_BITS {
                return Ok(chain);
            }
        }
        Err(Stop::Limit("the state is not shown to have a norm above 0".into()))
    }

    /// The state in the sector of a total, whose bonds also carry the sum so far.
    fn with(mps: &Mps, total: Option<&Rational>, products: Products<'a>) -> Result<Self, Stop> {
        let (sums, copies, zero, one) = (partial_sums(mps, total), outer(mps), Entry::ZERO, Entry::ONE);
        if sums[0].is_empty() {
            return Err(Stop::Limit("the sector has no configuration".into()));
        }
        let end = |side: usize| match &mps.ends {
            Some(ends) => Vec::from_iter(&ends[side]),
            None => (0..copies * copies).map(|at| if at % (copies + 1) == 0 { &one } else { &zero }).collect(),
        };
        let first = Vec::from_iter(end(0).into_iter().map(|entry| Entry::product([mps.factor.clone(), entry.clone()])));
        let mut tensors = vec![dense([1, 1, first.len()], &Vec::from_iter(&first), products)?];
        for (site, values) in mps.values.iter().enumerate() {
            let (tensor, before, after) = (mps.tensor(site), &sums[site], &sums[site + 1]);
            let [physical, left, right] = tensor.shape;
            let shape = [copies * before.len() * left, physical, copies * after.len() * right];
            products.allow(shape.iter().fold(8, |size: usize, &axis| size.saturating_mul(axis)))?;
            let mut entries = vec![&zero; shape.iter().product()];
            for (row, (index, value)) in
                (0..shape[0]).flat_map(|row| values.iter().enumerate().map(move |each| (row, each)))
            {
                let (copy, sum) = (row / left / before.len(), &before[row / left % before.len()] + value);
                if let Some(next) = total.map_or(Some(0), |_| after.binary_search(&sum).ok()) {
                    let start = (row * physical + index) * shape[2] + (copy * after.len() + next) * right;
                    let own = &tensor.entries[(index * left + row % left) * right..][..right];
                    entries[start..].iter_mut().zip(own).for_each(|(place, entry)| *place = entry);
                }
            }
            tensors.push(dense(shape, &entries, products)?);
        }
        tensors.push(dense([end(1).len(), 1, 1], &end(1), products)?);
        products.allow(3 * tensors.iter().map(Dense::size).sum::<usize>())?;
        let mirrored = Vec::from_iter(tensors.iter().rev().map(mirror));
        let ((lefts, left_steps), (mut rights, mut right_steps)) =
            (sweep(&tensors, products)?, sweep(&mirrored, products)?);
        rights.reverse();
        right_steps.reverse();
        let excess = |steps: &[Magnitude], others: &[Dense]| {
            steps
                .iter()
                .zip(others)
                .fold(Magnitude::ZERO, |sum, (step, other)| sum + step.times_two_to(1) * trace(other))
        };
        let excess = [excess(&left_steps, &rights), excess(&right_steps, &lefts)];
        let grams = lefts.into_iter().zip(rights).skip(1).map(Into::into).collect();
        Ok(OpenChain { tensors, grams, excess, products })
    }

    pub fn norm(&self) -> Ball {
        Ball::real(self.squared_norm().sqrt(PREC))
    }

    /// The roundings allowed in the mean of an operator of norm 1.
    ///
    /// A product at a bond of size D errs by `8 + D/2` roundings of the Gram matrix on its left, and that reaches the mean
    /// through the one on its right. A short chain may be summed over its configurations instead.
    pub fn roundings(&self, mps: &Mps) -> f64 {
        let norm = Ball::real(self.squared_norm()).magnitude().log2();
        let at_bond = |[left, right]: &[Dense; 2]| {
            (SLACK + summation(left.shape()[1])) * ((left.norm() * right.norm()).log2() - norm).exp2()
        };
        let in_sum = if volume(mps) <= FEW_CONFIGURATIONS { summation(volume(mps) as usize) } else { 0.0 };
        2.0 * self.grams.iter().map(at_bond).sum::<f64>() + in_sum
    }

    pub fn squared_norm(&self) -> RealBall {
        let above = from_dense(&self.grams[self.grams.len() - 1][0], PREC).next().unwrap_or(Ball::unknown());
        above.re().add(&RealBall::within(self.excess[0]), PREC).max(&RealBall::zero())
    }
}

/// A tensor as seen from the right.
pub(crate) fn mirror(tensor: &Dense) -> Dense {
    let [left, physical, right] = tensor.shape();
    tensor.permuted(&tensor.shape(), &[2, 1, 0], [right, physical, left])
}

/// A matrix above the Gram matrix at each bond, from the one before the first tensor on, and the radius of each step.
///
/// The Hermitian part of a centre is no further than that from the true step, which is Hermitian.
fn sweep(tensors: &[Dense], products: Products) -> Result<(Vec<Dense>, Vec<Magnitude>), Stop> {
    let (mut grams, mut steps) = (vec![Dense::identity(1)], vec![Magnitude::ZERO]);
    for tensor in tensors {
        let [left, physical, right] = tensor.shape();
        let half = products.times(&grams[grams.len() - 1], &matrix(tensor, left))?;
        let next =
            products.times(&matrix(tensor, left * physical).adjoint(), &half.reshaped([1, left * physical, right]))?;
        let (radius, centre) = (next.radius(), next.centre());
        if !radius.is_finite() {
            return Err(Stop::Limit("the norm is beyond the range of enclosures".into()));
        }
        // A power of two, so that the raise is exact.
        let exponent = radius.parts().1 + 1;
        let step = if radius == Magnitude::ZERO { radius } else { Magnitude::two_to(exponent) };
        let hermitian = products.plus(&centre, &centre.adjoint()).times_two_to(-1);
        grams.push(if step == Magnitude::ZERO {
            hermitian
        } else {
            products.plus(&hermitian, &Dense::identity(right).times_two_to(exponent))
        });
        steps.push(step);
    }
    Ok((grams, steps))
}
