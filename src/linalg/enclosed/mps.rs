//! Expectation values and entropies of an open matrix product state, with errors that do not grow along the chain.
//!
//! A sweep carries matrices `E[a]`, one for each state a of the operator's bond, through `E'[b] = sum(O[a, b][s, t] A[s]*
//! E[a] A[t])`. In any fixed norm each site stretches an error by a few bits. So the norm moves with the sweep: let
//! `F(B) = sum(A[s]* B A[s])`, and keep a positive B with `B' >= F(B) + c`, for a number c of the size of the Gram matrix.
//! Say that an error D has the *weight* w if `|x* D y| <= w |x| |y|` for all vectors, where `|x|^2 = x* B x`.
//!
//! By Cauchy and Schwarz, `sum(O[s, t] A[s]* D A[t])` then has the weight `w o` for `F(B)`, where o is the norm of the
//! matrix of the moduli of O, and 1 for an identity. A new rounding error of norm e has the weight `e/c` for c. Their sum
//! has the greater of the two weights for B'. For a Hamiltonian, weights thus grow as a power of the length, and so does B
//! over the Gram matrix, unless the gauge is ill-conditioned.

use super::{NEAR, Products, rounds};
use crate::budget::{Budget, Stop};
use crate::linalg::Matrix;
use crate::number::{Ball, RealBall, from_dense};
use certensor_dense::{Dense, Floats, Magnitude};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// One site of a matrix product operator: for each pair of a left and a right state of its bonds, the matrix from a ket's
/// value to a bra's, unless it is 0. The operator runs from state 0 to state 0.
pub type Operators = BTreeMap<[usize; 2], Matrix<Ball>>;

/// An open matrix product state.
pub struct Mps<'a> {
    sites: Vec<Dense>,
    /// For each bond, from the left end on.
    metrics: Vec<Metric>,
    products: Products<'a>,
    bits: u32,
}

/// What the sweep of the identity leaves at a bond.
struct Metric {
    /// Holds the Gram matrix of the states to the left, but with a radius in the spectral norm.
    gram: Dense,
    /// At least the norm of B.
    norm: Magnitude,
    /// At least `1/c`.
    per_floor: Magnitude,
}

impl<'a> Mps<'a> {
    /// Each site is a stack with a matrix for each of its values. Panics unless they chain, from one row to one column.
    /// A vector at an end is a site with one value.
    pub fn new(sites: Vec<Dense>, bits: u32, budget: &'a Budget) -> Result<Self, Stop> {
        let columns = sites.iter().try_fold(1, |bond, site| (site.shape()[1] == bond).then(|| site.shape()[2]));
        assert_eq!(columns, Some(1), "the matrices do not chain");
        // A variance is the small difference of numbers that grow as the square of the length.
        let products = Products::new(bits + 12 + 3 * (sites.len() + 1).ilog2(), budget);
        products.allow(3 * sites.iter().map(Dense::size).sum::<usize>())?;
        let (mut gram, mut majorant, mut weight) = (Dense::identity(1), Dense::identity(1), Magnitude::ZERO);
        let mut metrics = vec![Metric { gram: gram.clone(), norm: 1.0.into(), per_floor: 1.0.into() }];
        for site in &sites {
            let next = products.transfer(&gram, site, None)?;
            let rough = Products { planes: 1, budget };
            // B is the Hermitian part of a member of the majorant. That of the image's centre is within its radius of `F(B)`.
            let image = rough.transfer(&majorant, site, None)?;
            let floor = next.norm().log2().max(image.radius().log2()).clamp(-1e9, 1e9) as i64;
            let (lift, exponent) = (Magnitude::two_to(floor) + image.radius()).parts();
            let lift = rough.scaled(&Dense::identity(site.shape()[2]), &Ball::real(RealBall::from_f64(lift)))?;
            majorant = rough.plus(&image.centre(), &lift.times_two_to(exponent));
            let (norm, per_floor) = (majorant.norm(), Magnitude::two_to(-floor));
            weight = weight.max(next.radius() * per_floor);
            gram = next.centre();
            metrics.push(Metric { gram: gram.clone().widened(weight * norm), norm, per_floor });
        }
        Ok(Mps { sites, metrics, products, bits })
    }

    /// The inner product of the state with itself.
    pub fn squared_norm(&self) -> RealBall {
        self.number(&self.metrics[self.sites.len()].gram).re().clone()
    }

    fn number(&self, dense: &Dense) -> Ball {
        from_dense(dense, self.products.bits()).next().expect("it has an entry")
    }

    /// The mean of an operator in the normalised state. Panics unless it has a site for each of the state's.
    pub fn expectation(&self, operator: &[Operators]) -> Result<Ball, Stop> {
        assert_eq!(operator.len(), self.sites.len(), "the lengths differ");
        let (mut carried, mut weights) = (Dense::identity(1), vec![Magnitude::ZERO]);
        for (place, (site, links)) in self.sites.iter().zip(operator).enumerate() {
            let onward = operator.get(place + 1).into_iter().flat_map(BTreeMap::keys).map(|ends| ends[0]);
            let ([values, ..], states) = (site.shape(), 1 + onward.max().unwrap_or(0));
            let mut mixing = Matrix::from_fn(states * values, weights.len() * values, |_, _| Ball::zero());
            let mut inherited = vec![Magnitude::ZERO; states];
            for (&[from, to], matrix) in links.iter().filter(|(ends, _)| ends[0] < weights.len() && ends[1] < states) {
                assert!(matrix.side() == values, "an operator does not fit its site");
                inherited[to] = inherited[to] + weights[from] * norm_of_moduli(matrix);
                for (s, t) in (0..values * values).map(|at| (at / values, at % values)) {
                    mixing[(to * values + s, from * values + t)] = matrix[(s, t)].clone();
                }
            }
            let Some(mixing) = self.products.dense(&mixing)? else { return Ok(Ball::unknown()) };
            let next = self.products.transfer(&carried, site, Some(&mixing))?;
            let own = next.radius() * self.metrics[place + 1].per_floor;
            (carried, weights) = (next.centre(), inherited.into_iter().map(|weight| weight.max(own)).collect());
        }
        let total = self.number(&carried.widened(weights[0] * self.metrics[self.sites.len()].norm));
        Ok(total.div(&Ball::real(self.squared_norm()), self.products.bits()))
    }

    /// The mean and the variance of an operator, if that is Hermitian.
    pub fn energy_and_variance(&self, operator: &[Operators]) -> Result<[RealBall; 2], Stop> {
        let (prec, budget) = (self.products.bits() + 32, self.products.budget);
        let states = 1 + operator.iter().flat_map(BTreeMap::keys).flatten().max().unwrap_or(&0);
        let square = |links: &Operators| {
            let pairs = links.iter().flat_map(|first| links.iter().map(move |second| (first, second)));
            let link = |((a, x), (b, y)): ((&[usize; 2], &Matrix<Ball>), (&[usize; 2], _))| {
                Ok(([0, 1].map(|end| a[end] * states + b[end]), x.mul(y, &crate::number::Balls(prec), budget)?))
            };
            pairs.map(link).collect::<Result<Operators, Stop>>()
        };
        let square: Vec<Operators> = operator.iter().map(square).collect::<Result<_, _>>()?;
        let (mean, second) = rayon::join(|| self.expectation(operator), || self.expectation(&square));
        let mean = mean?.re().clone();
        let variance = second?.re().sub(&mean.square(prec), prec).max(&RealBall::zero());
        Ok([mean, variance])
    }

    /// For each site, the Frobenius norms of `sum(A[s]* A[s]) - 1` and of `sum(A[s] A[s]*) - 1`. They are 0 in the left and
    /// in the right canonical form.
    pub fn distances_from_isometry(&self) -> Result<Vec<[RealBall; 2]>, Stop> {
        let (products, prec) = (self.products, self.products.bits());
        let distance = |site: &Dense| {
            let [_, rows, columns] = site.shape();
            let excess =
                products.minus(&products.transfer(&Dense::identity(rows), site, None)?, &Dense::identity(columns));
            let row = excess.clone().centre().reshaped([1, 1, columns * columns]);
            let norm = self.number(&products.times(&row, &row.adjoint())?).re().max(&RealBall::zero()).sqrt(prec);
            Ok(norm.add(&RealBall::within(excess.radius()), prec).max(&RealBall::zero()))
        };
        self.sites.iter().map(|site| Ok([distance(site)?, distance(&site.adjoint())?])).collect()
    }

    /// The entanglement entropy of the normalised state at each inner bond, with natural logarithms.
    ///
    /// With L the Gram matrix from the left, and R that of the adjoint chain, the squared Schmidt values are the
    /// eigenvalues of `sqrt(R) L sqrt(R)`. With `C C*` for L they move by at most `|L - C C*| |R|` (Weyl), and become
    /// those of `C* R C`.
    pub fn entropies(&self) -> Result<Vec<RealBall>, Stop> {
        let mirror = Mps::new(self.sites.iter().rev().map(Dense::adjoint).collect(), self.bits, self.products.budget)?;
        let (products, norm, prec) = (self.products, self.squared_norm(), self.products.bits());
        let entropy = |bond: usize| {
            // Here every radius serves only as a bound on a spectral norm, which it stays under products.
            let (left, right) = (&self.metrics[bond].gram, &mirror.metrics[self.sites.len() - bond].gram);
            let Some(root) = products.gram_factor(left, self.bits + 16)? else { return Ok(RealBall::unknown()) };
            let misfit = products.minus(left, &products.times(&root, &root.adjoint())?).norm() * right.norm();
            let reduced = products.times(&root.adjoint(), &products.times(right, &root)?)?.widened(misfit);
            let share = |value: RealBall| entropy_term(&value.div(&norm, prec), prec);
            let values = products.hermitian_eigenvalues(&reduced, self.bits + 12)?;
            Ok(values.into_iter().map(share).fold(RealBall::zero(), |sum, term| sum.add(&term, prec)))
        };
        (1..self.sites.len()).into_par_iter().map(entropy).collect()
    }
}

/// `-p log(p)` for the points of a ball from 0 to 1. It rises up to `1/e`, where it is `1/e`.
fn entropy_term(share: &RealBall, prec: u32) -> RealBall {
    let term = |p: &RealBall| p.mul(&p.log(prec), prec).neg();
    let (fraction, exponent) = Ball::real(share.clone()).magnitude().min(0.368.into()).parts();
    match share.is_positive() {
        true => term(share),
        false if fraction == 0.0 => RealBall::zero(),
        // The factor covers the way from 0.368 back to the top.
        false => term(&RealBall::from_f64(fraction).times_two_to(exponent))
            .mul(&RealBall::from_f64(1.001), prec)
            .union(&RealBall::zero()),
    }
}

/// At least the spectral norm of the matrix of moduli: the root of the greatest sums in a row and in a column.
fn norm_of_moduli(matrix: &Matrix<Ball>) -> Magnitude {
    let greatest_sum = |matrix: &Matrix<Ball>| {
        let sum = |row: usize| matrix.row(row).iter().fold(Magnitude::ZERO, |sum, entry| sum + entry.magnitude());
        (0..matrix.rows()).map(sum).fold(Magnitude::ZERO, Magnitude::max)
    };
    (greatest_sum(matrix) * greatest_sum(&matrix.transpose())).sqrt()
}

impl Products<'_> {
    /// One step of a sweep. `mixing` has a row for each new state and bra's value, and a column for each old state and
    /// ket's value. With none, it is the identity.
    fn transfer(self, carried: &Dense, site: &Dense, mixing: Option<&Dense>) -> Result<Dense, Stop> {
        let ([values, left, right], states) = (site.shape(), carried.shape()[0]);
        let ket = site.permuted(&site.shape(), &[1, 0, 2], [1, left, values * right]);
        let half = self.times(&carried.clone().reshaped([1, states * left, left]), &ket)?;
        let half = half.permuted(&[states, left, values, right], &[0, 2, 1, 3], [1, states * values, left * right]);
        let half = if let Some(mixing) = mixing { self.times(mixing, &half)? } else { half };
        let states = half.shape()[1] / values;
        let half = half.permuted(&[states, values * left, right], &[0, 2, 1], [1, states * right, values * left]);
        let whole = self.times(&half, &site.clone().conj().reshaped([1, values * left, right]))?;
        Ok(whole.reshaped([states, right, right]).transposed())
    }

    /// A matrix C for which `C C*` should agree with a positive matrix M to about `bits` bits. Nothing is promised.
    ///
    /// M is lifted by that much, and Y is improved until `Y* M Y` is the identity. Then C is `M Y`.
    fn gram_factor(self, matrix: &Dense, bits: u32) -> Result<Option<Dense>, Stop> {
        let (products, side) = (Products::new(2 * bits + 8, self.budget), matrix.shape()[1]);
        let (identity, centre) = (Dense::identity(side), matrix.clone().centre());
        let lift = matrix.norm().times_two_to(-i64::from(bits)).max(matrix.radius().times_two_to(2)).parts().1;
        let hermitian = products.plus(&centre, &centre.adjoint()).times_two_to(-1);
        let lifted = products.plus(&hermitian, &identity.clone().times_two_to(lift)).centre();
        let mut basis = identity.clone();
        for _ in rounds(products) {
            let image = products.times(&lifted, &basis)?;
            let gram = products.times(&basis.adjoint(), &image)?;
            let excess = products.minus(&gram, &identity);
            if excess.centre_norm() <= Magnitude::two_to(-i64::from(bits)).max(excess.radius()) {
                return Ok(Some(image.centre()));
            }
            let step = if excess.norm() < NEAR.into() {
                products.minus(&identity, &excess.times_two_to(-1).rounded(bits))
            } else {
                let (floats, exponent) = self.floats(&gram)?;
                let Some((values, vectors)) = floats.hermitian_eigenpairs() else { break };
                let scale =
                    |k: usize| values[k].max(1e-14).sqrt().recip() / if exponent & 1 == 1 { 2f64.sqrt() } else { 1.0 };
                let step = Floats::from_fn(side, side, &|j, k| vectors.at(j, k) * scale(k));
                Dense::from(&step).times_two_to(-(exponent >> 1))
            };
            basis = products.times(&basis, &step)?.centre();
        }
        Ok(None)
    }
}
