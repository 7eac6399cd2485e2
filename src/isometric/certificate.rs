//! Whether each vertex is an isometry, and what follows for the whole network.

use super::Network;
use super::claims::Engine;
use crate::budget::{Budget, Stop};
use crate::decide::Failure;
use crate::entry::{Entry, Names};
use crate::network::{Graph, Plan, contract_balls, contract_cyclotomic};
use crate::number::{Ball, Cyclotomic, Function, Rational, RealBall};
use rayon::prelude::*;

/// The bits of every enclosure that has no reason for more.
pub(super) const PRECISION: u32 = 128;
/// The defect that rounding can explain in a vertex of floats. It leaves room for single precision.
pub const TOLERANCE: f64 = 1e-5;

/// What is known of one vertex `u`. A defect is the Frobenius norm of `u* u - 1`, which bounds its operator norm.
#[derive(Clone, Debug)]
pub enum Isometry {
    /// `u* u` is exactly 1.
    Proved,
    /// Its entries are floats, and its defect is within this ball and the [`TOLERANCE`].
    Rounded(RealBall),
    /// It is not an isometry, nor a rounded one. Its defect is within this ball.
    Refuted(RealBall),
    /// Its defect is within this ball, and whether it is 0 was not settled, for this reason.
    Undecided(RealBall, String),
}

impl Isometry {
    /// An enclosure of the defect.
    pub fn defect(&self) -> RealBall {
        match self {
            Isometry::Proved => RealBall::zero(),
            Isometry::Rounded(defect) | Isometry::Refuted(defect) | Isometry::Undecided(defect, _) => defect.clone(),
        }
    }
}

/// The isometry of an acyclic network.
#[derive(Clone, Debug)]
pub struct Certificate {
    /// One for each vertex.
    pub vertices: Vec<Isometry>,
}

impl Certificate {
    /// Whether every vertex is proved an isometry, and so the network is.
    pub fn is_proved(&self) -> bool {
        self.vertices.iter().all(|verdict| matches!(verdict, Isometry::Proved))
    }

    /// An enclosure of `|u x|^2` for the whole network `u` and every unit vector `x`. For a state it is the sum of the
    /// squared amplitudes of all sequences.
    ///
    /// A vertex of defect at most e multiplies any squared norm by a number from max(0, 1 - e) to 1 + e, and so does its
    /// product with an identity. An acyclic network is a composition of such maps, one for each vertex.
    pub fn squared_norm(&self) -> RealBall {
        let (mut least, mut most) = (RealBall::one(), RealBall::one());
        for defect in self.vertices.iter().map(Isometry::defect) {
            least = least.mul(&RealBall::one().sub(&defect, PRECISION).max(&RealBall::zero()), PRECISION);
            most = most.mul(&RealBall::one().add(&defect, PRECISION), PRECISION);
        }
        least.union(&most)
    }
}

impl Network {
    /// Decides each vertex of an acyclic network. With `has_floats`, a vertex whose entries are all doubles may be
    /// a rounded isometry. It recurses, so call it on threads with large stacks.
    pub fn certify(&self, has_floats: bool, budget: &Budget) -> Result<Certificate, Failure> {
        self.quiver.layers().map_err(Failure::Undecided)?;
        let vertex = |(at, entries): (usize, &Vec<Entry>)| {
            let [rows, columns] = self.quiver.matrix(at);
            let gram =
                Graph { sizes: vec![rows, columns, columns], scopes: vec![vec![0, 1], vec![0, 2]], open: vec![1, 2] };
            let plan = Plan::search(&gram, budget)?;
            let defect = defect(entries, &gram, &plan, budget)?;
            let is_rounded = has_floats && entries.iter().all(is_double) && defect.bounds_f64().0 <= TOLERANCE;
            Ok(match if defect.is_positive() { Ok(false) } else { is_isometry(entries, &gram, &plan, budget) } {
                Ok(true) => Isometry::Proved,
                _ if is_rounded => Isometry::Rounded(defect),
                Ok(false) => Isometry::Refuted(defect),
                Err(Failure::Undecided(reason)) => Isometry::Undecided(defect, reason),
                Err(error) => return Err(error),
            })
        };
        Ok(Certificate { vertices: self.tensors.par_iter().enumerate().map(vertex).collect::<Result<_, _>>()? })
    }
}

fn is_double(entry: &Entry) -> bool {
    let is_held = |part: &Rational| Rational::from_f64(part.to_f64()).as_ref() == Some(part);
    entry.fraction().is_some_and(|z| is_held(&z.re) && is_held(&z.im))
}

/// An enclosure of each entry.
pub(super) fn balls(entries: &[Entry], precision: u32, budget: &Budget) -> Result<Vec<Ball>, Failure> {
    budget.allow(256 * entries.len() as u128)?;
    let ball = |entry: &Entry| {
        budget.poll()?;
        entry.enclose(precision, budget).map_err(Failure::Undecided)
    };
    entries.iter().map(ball).collect()
}

fn defect(entries: &[Entry], gram: &Graph, plan: &Plan, budget: &Budget) -> Result<RealBall, Failure> {
    let u = balls(entries, PRECISION, budget)?;
    let mut products = contract_balls(PRECISION, gram, plan, [u.iter().map(Ball::conj).collect(), u], budget)?;
    products.iter_mut().step_by(gram.sizes[1] + 1).for_each(|entry| *entry = entry.sub(&Ball::one(), PRECISION));
    let sum = products.iter().fold(RealBall::zero(), |sum, entry| sum.add(&entry.abs_squared(PRECISION), PRECISION));
    Ok(Ball::real(sum.max(&RealBall::zero())).apply(Function::Sqrt, PRECISION).re().clone())
}

/// Compares `u* u` with 1 in exact arithmetic.
fn is_isometry(entries: &[Entry], gram: &Graph, plan: &Plan, budget: &Budget) -> Result<bool, Failure> {
    let [rows, columns] = [gram.sizes[0], gram.sizes[1]];
    let Some(fractions) = entries.iter().map(Entry::fraction).collect::<Option<Vec<_>>>() else {
        let names = Names::new(entries);
        let mut engine = Engine::with(&(names.to_claims() + &names.define("u", &[rows, columns], entries)), budget)?;
        return engine.truth(&format!("dagger(u) @ u == eye({columns})"), budget);
    };
    let number = |z: &&num_complex::Complex<_>| {
        budget.poll().map(|()| Cyclotomic::i().scale(&z.im).add(&Cyclotomic::from(z.re.clone())))
    };
    let u = fractions.iter().map(number).collect::<Result<Vec<_>, Stop>>()?;
    let products = contract_cyclotomic(gram, plan, [u.iter().map(Cyclotomic::conj).collect(), u], budget)?;
    Ok(products.iter().enumerate().all(|(at, z)| if at % (columns + 1) == 0 { z.is_one() } else { z.is_zero() }))
}
