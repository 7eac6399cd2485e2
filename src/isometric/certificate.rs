//! Whether each vertex is an isometry, and what follows for the whole network.

use super::Network;
use crate::budget::{Budget, Stop};
use crate::decide::{Demand, Precision};
use crate::entry::{Entry, Script, holds, number};
use crate::number::{Function, Rational, RealBall};
use crate::syntax::{Builtin, Clauses, Expr};
use rayon::prelude::*;

/// The bits of every enclosure that has no reason for more.
pub(super) const PRECISION: u32 = 128;
/// The correct digits of a defect.
const DIGITS: u32 = 12;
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
    pub fn certify(&self, has_floats: bool, budget: &Budget) -> Result<Certificate, Stop> {
        self.quiver.layers().map_err(Stop::Limit)?;
        let vertex = |(at, entries): (usize, &Vec<Entry>)| {
            decide_vertex(entries, self.quiver.matrix(at), has_floats && entries.iter().all(is_double), budget)
        };
        Ok(Certificate { vertices: self.tensors.par_iter().enumerate().map(vertex).collect::<Result<_, _>>()? })
    }
}

/// The engine's verdict on `dagger(u) @ u == eye(n)`, and its value of the defect.
fn decide_vertex(entries: &[Entry], shape: [usize; 2], is_float: bool, budget: &Budget) -> Result<Isometry, Stop> {
    budget.allow(256 * entries.len() as u128)?;
    let (mut script, mut clauses) = (Script::new(entries), Clauses::default());
    let u = script.array("u", &shape, entries);
    let (gram, one) = (Expr::call(Builtin::Dagger, [u.clone()]).dot(u), Expr::call(Builtin::Eye, [shape[1].into()]));
    let place = ["j", "k"].map(|name| clauses.each(name, Expr::call(Builtin::Range, [shape[1].into()])));
    let norm = clauses.sum((gram.clone() - one.clone()).at(place).apply(Function::Abs).pow(2)).apply(Function::Sqrt);
    let (program, demand) =
        (script.builder.finish(), Demand { exact: false, precision: Precision::EnclosedOrTiny(DIGITS) });
    let defect = || number(&program, &norm, demand, budget).map(|found| found.ball.re().clone());
    // Floats are seldom exact isometries, and a defect above 0 spares the exact product.
    let early = is_float.then(defect).transpose()?;
    let verdict = match &early {
        Some(defect) if defect.is_positive() => Ok(false),
        _ => holds(&program, Clauses::default(), gram.equals(one), budget),
    };
    if verdict == Ok(true) {
        return Ok(Isometry::Proved);
    }
    let defect = early.map_or_else(defect, Ok)?;
    Ok(match verdict {
        _ if is_float && defect.bounds_f64().0 <= TOLERANCE => Isometry::Rounded(defect),
        Ok(_) => Isometry::Refuted(defect),
        Err(stop) => Isometry::Undecided(defect, stop.to_string()),
    })
}

fn is_double(entry: &Entry) -> bool {
    let is_held = |part: &Rational| Rational::from_f64(part.to_f64()).as_ref() == Some(part);
    entry.fraction().is_some_and(|z| is_held(&z.re) && is_held(&z.im))
}
