//! Certified amplitudes of sequences, and the likelihood of a corpus.

use super::certificate::PRECISION;
use super::{Certificate, Corpus, Network};
use crate::budget::{Budget, Stop};
use crate::entry::{Entry, holds};
use crate::network::{Graph, contract_balls_at};
use crate::number::{Ball, Function, Rational, RealBall};
use crate::syntax::{Clauses, Expr};
use rayon::prelude::*;

/// The correct bits of an amplitude that is not 0.
const ACCURACY: i64 = 56;
/// No amplitude is sought with more bits.
const MOST_BITS: u32 = 1 << 20;

/// How well a model explains a corpus, in nats.
#[derive(Clone, Debug)]
pub enum Likelihood {
    /// Every line has a positive probability.
    Finite {
        /// The sum over the lines of the logarithms of their probabilities.
        total: RealBall,
        /// That, divided by the number of lines.
        mean: RealBall,
        /// The KL divergence of the model from the lines' frequencies.
        divergence: RealBall,
    },
    /// Some lines are proved to have probability 0, so the log-likelihood and the divergence are infinite.
    Impossible {
        /// How many lines do.
        count: usize,
        /// The number of the first.
        line: usize,
        /// Its text.
        text: String,
    },
}

impl Network {
    /// The entries of an acyclic network at these settings of its outputs and then its inputs, which must be in range.
    /// Each is exactly 0 or has 56 correct bits.
    ///
    /// It recurses, so call it on a thread with a large stack.
    pub fn amplitudes(&self, settings: &[&[u32]], budget: &Budget) -> Result<Vec<Ball>, Stop> {
        let quiver = &self.quiver;
        quiver.layers().map_err(Stop::Limit)?;
        let graph = Graph {
            sizes: quiver.edges().iter().map(|edge| edge.size).collect(),
            scopes: quiver.vertices().iter().map(|vertex| vertex.legs().collect()).collect(),
            open: [quiver.outputs(), quiver.inputs()].concat(),
        };
        let (mut found, mut engine) = (vec![Ball::unknown(); settings.len()], None);
        let mut open: Vec<usize> = (0..settings.len()).collect();
        // Enclosures widen by a few bits at each vertex.
        let enough = 2 * PRECISION + 4 * self.tensors.len() as u32;
        let precisions = std::iter::successors(Some(enough), |bits| Some(4 * bits).filter(|&bits| bits <= MOST_BITS));
        for precision in [PRECISION].into_iter().chain(precisions) {
            let tables: Result<Vec<_>, _> =
                self.tensors.par_iter().map(|entries| balls(entries, precision, budget)).collect();
            let rows: Vec<&[u32]> = open.iter().map(|&at| settings[at]).collect();
            for (&at, mut ball) in open.iter().zip(contract_balls_at(precision, &graph, &rows, &tables?, budget)?) {
                // No enclosure shows that terms cancel exactly.
                if precision == enough && !ball.excludes_zero() && !ball.is_exact_zero() {
                    let (program, amplitude) = engine.get_or_insert_with(|| self.program());
                    let setting = Expr::list(settings[at].iter().map(|&value| (value as usize).into()));
                    if holds(
                        program,
                        Clauses::default(),
                        Expr::defined(*amplitude, [setting]).equals(0.into()),
                        budget,
                    )? {
                        ball = Ball::zero();
                    }
                }
                found[at] = ball;
            }
            open.retain(|&at| !found[at].is_exact_zero() && found[at].accuracy_bits() < ACCURACY);
            if open.is_empty() {
                return Ok(found);
            }
        }
        Err(Stop::Limit("an amplitude is too near 0 to be enclosed".into()))
    }

    /// The likelihood of a corpus of this model's length under the Born rule: a sequence's probability is its squared
    /// amplitude divided by the squared norm, which the certificate encloses.
    pub fn likelihood(&self, corpus: &Corpus, certificate: &Certificate, budget: &Budget) -> Result<Likelihood, Stop> {
        let norm = certificate.squared_norm();
        if !norm.is_positive() {
            return Err(Stop::Limit("the vertices are too far from isometries to bound the norm".into()));
        }
        let (sequences, counts): (Vec<_>, Vec<_>) = corpus.distinct().into_iter().unzip();
        // Outputs may differ in size, and a symbol that one of them lacks is never drawn there.
        let fits =
            |sequence: &&[u32]| sequence.iter().zip(&self.values).all(|(&s, values)| (s as usize) < values.len());
        let mut amplitudes =
            self.amplitudes(&sequences.iter().copied().filter(fits).collect::<Vec<_>>(), budget)?.into_iter();
        let amplitudes: Vec<Ball> =
            sequences.iter().map(|s| fits(s).then(|| amplitudes.next()).flatten().unwrap_or(Ball::zero())).collect();
        let zeros = (0..counts.len()).filter(|&at| amplitudes[at].is_exact_zero());
        if let Some(first) = zeros.clone().min_by_key(|&at| counts[at].0) {
            let (count, text) = (zeros.map(|at| counts[at].1).sum(), self.alphabet().decode(sequences[first]));
            return Ok(Likelihood::Impossible { count, line: counts[first].0, text });
        }
        let log = |x: RealBall| Ball::real(x).apply(Function::Log, PRECISION).re().clone();
        let whole = |count: usize| RealBall::from_rational(&Rational::from(count as i64), PRECISION);
        let lines = whole(corpus.lines.len());
        // With frequencies m/n, the divergence is the mean over the lines of log(m/n) - log(p).
        let (mut total, mut empirical) = (RealBall::zero(), RealBall::zero());
        for (amplitude, &(_, count)) in amplitudes.iter().zip(&counts) {
            budget.poll()?;
            let probability = amplitude.abs_squared(PRECISION).div(&norm, PRECISION);
            total = total.add(&log(probability).mul(&whole(count), PRECISION), PRECISION);
            empirical = empirical.add(&log(whole(count)).mul(&whole(count), PRECISION), PRECISION);
        }
        let divergence = empirical.sub(&total, PRECISION).div(&lines, PRECISION).sub(&log(lines.clone()), PRECISION);
        Ok(Likelihood::Finite { mean: total.div(&lines, PRECISION), total, divergence })
    }
}

fn balls(entries: &[Entry], precision: u32, budget: &Budget) -> Result<Vec<Ball>, Stop> {
    budget.allow(256 * entries.len() as u128)?;
    entries.iter().map(|entry| budget.poll().and_then(|()| entry.enclose(precision, budget))).collect()
}
