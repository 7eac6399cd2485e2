//! The entropy at each bond of an MPS, and how far its tensors are from canonical form.
//!
//! **The bound.** The Schmidt weights at a bond are the eigenvalues of `L R^T`, for the Gram matrices on either side. They are
//! compared with a list of doubles in the sum of the moduli of the differences, which the trace norm bounds (Lidskii):
//!
//! 1. Raising L and R raises each eigenvalue, so it moves them by what it adds to the trace.
//! 2. Writing L as `X* X` with an error of norm d moves them by at most `d trace(R)`. They are then those of `M = X R^T X*`.
//! 3. If `M = V W V* + E`, they move by the trace norm of E, and then by `|V* V - 1| sum(W)` (Ostrowski).
//!
//! Two lists of n weights whose distance T is under 1/4 have entropies within `T log(n/T)` (Cover and Thomas, *Elements of
//! Information Theory*, 2nd edition, Theorem 17.3.3).

use crate::audit::open_chain::{OpenChain, PREC, dense, matrix, mirror, trace};
use crate::budget::Stop;
use crate::linalg::enclosed::Products;
use crate::model::Mps;
use crate::number::{Ball, Function, RealBall, from_dense};
use certensor_dense::{Dense, Floats, Magnitude};
use rayon::prelude::*;

/// The greatest Frobenius norm of `sum(dagger(A) @ A) - 1` over the tensors left of a site, and of `sum(A @ dagger(A)) - 1`
/// over those right of it. The site itself holds the norm.
#[derive(Clone, Debug)]
pub struct Canonical {
    /// With that site at the right end.
    pub left: RealBall,
    /// With it at the left end.
    pub right: RealBall,
    /// The site that makes it least.
    pub centre: usize,
    /// With that site.
    pub distance: RealBall,
}

/// The eigenvalues of a Hermitian matrix that are not negative, over an even power of two, and its eigenvectors.
fn eigenpairs(matrix: &Dense) -> Result<(Vec<f64>, i64, Floats), Stop> {
    let (floats, exponent) = matrix.floats();
    let (values, vectors) =
        floats.hermitian_eigenpairs().ok_or(Stop::Limit("a Gram matrix could not be diagonalised".into()))?;
    Ok((values.into_iter().map(|value| value.max(0.0) * (1 + (exponent & 1)) as f64).collect(), exponent & !1, vectors))
}

fn log(x: &RealBall) -> RealBall {
    Ball::real(x.clone()).apply(Function::Log, PREC).re().clone()
}

/// The entropy across each inner bond, in natural logarithms.
pub(super) fn entropies(chain: &OpenChain) -> Result<Vec<RealBall>, Stop> {
    let (products, norm) = (chain.products, chain.squared_norm());
    let entropy = |[left, right]: &[Dense; 2]| {
        let side = left.shape()[1];
        let (values, exponent, vectors) = eigenpairs(left)?;
        let root = Dense::from(&Floats::from_fn(side, side, &|k, at| values[k].sqrt() * vectors.at(at, k).conj()))
            .times_two_to(exponent / 2);
        let factoring = products.minus(left, &products.times(&root.adjoint(), &root)?).norm() * trace(right);
        let density = products.times(&products.times(&root, &right.transposed())?, &root.adjoint())?;
        let (weights, exponent, vectors) = eigenpairs(&density)?;
        let (vectors, diagonal) = (
            Dense::from(&vectors),
            Floats::from_fn(side, side, &|j, k| if j == k { weights[j].into() } else { 0.0.into() }),
        );
        let rebuilt = products
            .times(&products.times(&vectors, &Dense::from(&diagonal).times_two_to(exponent))?, &vectors.adjoint())?;
        let skew = products.minus(&products.times(&vectors.adjoint(), &vectors)?, &Dense::identity(side)).norm();
        let total = weights.iter().fold(Magnitude::ZERO, |sum, &weight| sum + Magnitude::new(weight, exponent));
        let distance =
            chain.excess[0] + chain.excess[1] + factoring + trace(&products.minus(&density, &rebuilt)) + skew * total;
        // Any point of the norm's enclosure may stand for it, if the difference is added to the distance.
        let unit = norm.centre(PREC);
        let distance =
            RealBall::within(distance).abs().add(&norm.sub(&unit, PREC).abs(), PREC).div(&unit, PREC).bounds_f64().1;
        let (all, distance) =
            (RealBall::zero().union(&log(&RealBall::from_f64(side as f64))), RealBall::from_f64(distance.max(1e-300)));
        let term = |&weight: &f64| {
            let weight = RealBall::from_f64(weight).times_two_to(exponent).div(&unit, PREC).min(&RealBall::one());
            weight.mul(&log(&weight), PREC)
        };
        let sum = weights
            .iter()
            .filter(|&&weight| weight > 0.0)
            .map(term)
            .fold(RealBall::zero(), |sum, term| sum.sub(&term, PREC));
        let error = distance.mul(&log(&RealBall::from_f64(side as f64).div(&distance, PREC)), PREC);
        let near = Some(sum.add(&error.symmetric(), PREC)).filter(|_| distance.bounds_f64().1 < 0.25);
        Ok(near.and_then(|near| near.intersection(&all)).unwrap_or(all))
    };
    chain.grams[1..chain.grams.len() - 2].par_iter().map(entropy).collect()
}

/// For the tensors as they are stored.
pub(super) fn canonical(mps: &Mps, products: Products) -> Result<Canonical, Stop> {
    let defect = |tensor: &Dense| {
        let [left, physical, right] = tensor.shape();
        let map = matrix(tensor, left * physical);
        let gap = matrix(&products.minus(&products.times(&map.adjoint(), &map)?, &Dense::identity(right)), 1);
        let square = from_dense(&products.times(&gap, &gap.adjoint())?, PREC).next().unwrap_or(Ball::unknown());
        Ok::<_, Stop>(square.re().max(&RealBall::zero()).sqrt(PREC))
    };
    let defects = |tensor: &crate::model::Tensor| {
        let [physical, left, right] = tensor.shape;
        let stored = dense(tensor.shape, &Vec::from_iter(&tensor.entries), products)?;
        let tensor = stored.permuted(&tensor.shape, &[1, 0, 2], [left, physical, right]);
        Ok([defect(&tensor)?, defect(&mirror(&tensor))?])
    };
    let defects = mps.tensors.par_iter().map(defects).collect::<Result<Vec<_>, Stop>>()?;
    let sites = mps.values.len();
    // The greatest defect before each site, on a walk from one end.
    let running = |side: usize, walk: &mut dyn Iterator<Item = usize>| {
        let step = |most: &mut RealBall, site: usize| {
            let next = most.max(&defects[site % defects.len()][side]);
            Some(std::mem::replace(most, next))
        };
        Vec::from_iter(walk.scan(RealBall::zero(), step))
    };
    let (lefts, rights) = (running(0, &mut (0..sites)), running(1, &mut (0..sites).rev()));
    let around = |site: usize| lefts[site].max(&rights[sites - 1 - site]);
    let centre =
        (0..sites).min_by(|&a, &b| around(a).mid_f64().total_cmp(&around(b).mid_f64())).expect("a chain has a site");
    Ok(Canonical { left: around(sites - 1), right: around(0), centre, distance: around(centre) })
}
