//! How far a state moves when its tensors do: the replacement of Lemma D.10.
//!
//! Regard the tensor of site j as a map from its right bond to its left bond and its spin, of operator norm at most
//! `t[j]`, and let the error in it have Frobenius norm at most `e[j]`. The product of these maps has the norm
//! `prod(t)` at most, and expanding in the errors shows that it moves by at most `prod(t + e) - prod(t)`. The state is
//! the sum of D diagonal entries of that product, where D is the size of the outer bond. So, in the 2-norm,
//!
//! `|error| <= |factor| D (prod(t + e) - prod(t))`.
//!
//! That bounds the error of each amplitude too. The normalised states differ by at most `2 |error| / |state|`.

use crate::budget::Budget;
use crate::convert::Refusal;
use crate::convert::sites::Sites;
use crate::model::Tensor;
use crate::network::{Graph, Plan, contract};
use crate::number::{Ball, Balls, Function, RealBall};

const PREC: u32 = 128;

pub(super) struct Sensitivity {
    /// For each kind of site, an enclosure of a bound on its norm.
    norms: Vec<RealBall>,
    /// The kind of each site.
    order: Vec<usize>,
    /// `|factor| D`.
    scale: RealBall,
    /// The norm of the state, if it is seen not to be 0.
    pub state: Option<RealBall>,
}

pub(super) fn root(square: RealBall) -> RealBall {
    Ball::real(square.abs()).apply(Function::Sqrt, PREC).re().clone()
}

fn exponent(size: &RealBall) -> i64 {
    Ball::real(size.clone()).log2_upper()
}

impl Sensitivity {
    pub fn new(sites: &Sites, budget: &Budget) -> Result<Self, Refusal> {
        let enclose = |tensor: &Tensor| tensor.entries.iter().map(|entry| entry.ball(4 * PREC, budget)).collect();
        let tensors = sites.kinds.iter().map(|site| enclose(&site.tensor)).collect::<Result<Vec<Vec<_>>, _>>()?;
        let norms =
            sites.kinds.iter().zip(&tensors).map(|(site, entries)| norm(entries, site.tensor.shape[2])).collect();
        let factor = sites.mps.factor.ball(PREC, budget)?.abs(PREC);
        let state = Some(state_norm(sites, &tensors, budget)?.mul(&factor, PREC)).filter(RealBall::is_positive);
        let outer = RealBall::from(1 << sites.kinds[sites.order[0]].bits[1]);
        Ok(Sensitivity { norms, order: sites.order.clone(), scale: factor.mul(&outer, PREC), state })
    }

    /// For each kind of site, the binary logarithm of an error that keeps every bound below `epsilon`.
    ///
    /// If each `e/t` is at most `y/2N` with `y <= 1`, then `prod(1 + e/t) - 1 <= exp(y/2) - 1 < y`.
    pub fn allowances(&self, epsilon: f64) -> Vec<i64> {
        let most = exponent(&RealBall::from_f64(epsilon)) - 2;
        let relative = self.state.as_ref().map_or(0, |norm| (-exponent(&RealBall::one().div(norm, PREC)) - 1).min(0));
        let reach = self.order.iter().fold(self.scale.clone(), |reach, &kind| reach.mul(&self.norms[kind], PREC));
        let ratio = (most + relative - exponent(&reach)).min(0) - i64::from(self.order.len().ilog2()) - 2;
        self.norms.iter().map(|norm| most.min(ratio + exponent(norm) - 1)).collect()
    }

    /// Encloses the bound on the error of the state, given that of each site.
    pub fn error<'a>(&self, errors: impl IntoIterator<Item = &'a RealBall>) -> RealBall {
        // The difference of the two products is carried, so that nothing cancels.
        let (mut product, mut difference) = (RealBall::one(), RealBall::zero());
        for (&kind, error) in self.order.iter().zip(errors) {
            difference = difference.mul(&self.norms[kind].add(error, PREC), PREC).add(&product.mul(error, PREC), PREC);
            product = product.mul(&self.norms[kind], PREC);
        }
        difference.mul(&self.scale, PREC)
    }

    /// The same for the normalised states.
    pub fn normalised(&self, error: &RealBall) -> Option<RealBall> {
        self.state.as_ref().map(|norm| error.add(error, PREC).div(norm, PREC))
    }
}

/// The square root of the largest sum of moduli in a row of `dagger(T) @ T`, which no eigenvalue of that exceeds.
/// For a tensor that is 0 it is 1, which serves as well.
fn norm(entries: &[Ball], columns: usize) -> RealBall {
    let gram = |j: usize, k: usize| {
        let terms = entries.chunks(columns).map(|row| row[j].conj().mul(&row[k], PREC));
        terms.fold(Ball::zero(), |sum, term| sum.add(&term, PREC)).abs(PREC)
    };
    let row = |j| (0..columns).fold(RealBall::zero(), |sum, k| sum.add(&gram(j, k), PREC));
    let largest = (0..columns).fold(RealBall::zero(), |largest, j| largest.max(&row(j)));
    if largest.is_positive() { root(largest) } else { largest.add(&RealBall::one(), PREC) }
}

/// Encloses the norm of the trace of the tensors.
fn state_norm(sites: &Sites, tensors: &[Vec<Ball>], budget: &Budget) -> Result<RealBall, Refusal> {
    let (count, mut graph, mut tables) = (sites.order.len(), Graph::default(), Vec::new());
    let conjugates: Vec<Vec<Ball>> = tensors.iter().map(|entries| entries.iter().map(Ball::conj).collect()).collect();
    for (at, &kind) in sites.order.iter().enumerate() {
        let [physical, left, _] = sites.kinds[kind].tensor.shape;
        graph.sizes.extend([physical, left, left]);
        let bonds =
            |copy| [3 * at + copy, 3 * ((at + 1) % count) + copy].into_iter().take(if count > 1 { 2 } else { 0 });
        graph.scopes.extend([1, 2].map(|copy| std::iter::once(3 * at).chain(bonds(copy)).collect()));
        tables.extend([&tensors[kind], &conjugates[kind]]);
    }
    // Each product of complex enclosures can cost a bit or two.
    let prec = 4 * PREC + 4 * count.min(1000) as u32;
    let square = contract(&Balls(prec), &graph, &Plan::search(&graph, budget)?, tables, budget)?;
    Ok(root(square[0].re().clone()))
}
