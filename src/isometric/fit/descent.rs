//! Adam on a product of Stiefel manifolds, with its step size and its stop.

use super::Scores;
use super::lines::Lines;
use crate::budget::{Budget, Stop};
use crate::isometric::floats::stiefel;
use crate::isometric::{Kernel, Quiver, Tensors};
use fastrand::Rng;
use num_complex::Complex64;
use rayon::prelude::*;

/// The fewest and the most lines in a batch. It shrinks to leave work for a thousand steps.
const BATCH: [f64; 2] = [32.0, 512.0];
/// The steps between two measurements.
const ROUND: usize = 150;
/// The most distinct training lines that are measured.
const MONITORED: usize = 1 << 15;
/// A round that gains less than this share of the log-likelihood halves the step size.
const LEAST_GAIN: f64 = 1e-4;
/// The halvings after which training has converged.
const HALVINGS: i32 = 7;
/// A loss on held-out lines is put down to chance up to this many standard errors.
const CHANCE: f64 = 1.5;
/// The share of a new gradient in the running means of the gradient and of its square.
const NEWEST: [f64; 2] = [0.1, 0.01];
/// This share of a vertex's mean squared gradient is added to each entry's, so that rare symbols take short steps.
const DAMPING: f64 = 0.3;

/// What a run of training needs.
pub(super) struct Descent<'a> {
    pub quiver: &'a Quiver,
    pub kernel: &'a Kernel,
    pub training: &'a Lines,
    pub held_out: &'a Lines,
    /// The multiply-adds that it may take.
    pub allowed: f64,
    pub budget: &'a Budget,
}

/// Tensors, and how they did.
pub(super) struct Checkpoint {
    pub tensors: Tensors,
    training: f64,
    /// The log-likelihood of each distinct held-out line, at the checkpoint of this run that did best on them.
    held_out: Vec<f64>,
}

/// The end of a run.
pub(super) struct Outcome {
    pub best: Checkpoint,
    pub work: f64,
    pub converged: bool,
}

impl Checkpoint {
    /// Whether it is better on the training lines, and not worse on the held-out ones by more than chance explains.
    pub fn improves_on(&self, other: &Checkpoint, held_out: &Lines) -> bool {
        let gains: Vec<f64> = self.held_out.iter().zip(&other.held_out).map(|(new, old)| new - old).collect();
        let gain = held_out.mean(&gains);
        let variance = held_out.mean(&gains.iter().map(|each| (each - gain).powi(2)).collect::<Vec<_>>());
        self.training > other.training && gain + CHANCE * (variance / held_out.count().max(1) as f64).sqrt() >= 0.0
    }
}

/// The multiply-adds of one update of every vertex.
pub(super) fn update_work(quiver: &Quiver) -> f64 {
    let work = |[rows, columns]: [f64; 2]| rows * columns * (4.0 * columns + 60.0) + 2.0 * columns.powi(3) + 2e4;
    (0..quiver.vertices().len()).map(|at| work(quiver.matrix(at).map(|size| size as f64))).sum()
}

impl Descent<'_> {
    /// Trains from `tensors`, at first moving each column by about `rate` in a step. That is halved after each round that
    /// does not improve on the best, and falls to 0 over the second half of the work.
    ///
    /// `report` gets the step, the share that is done and the scores.
    pub fn run(
        &self,
        mut tensors: Tensors,
        rate: f64,
        random: &mut Rng,
        report: &dyn Fn(usize, f64, Scores),
    ) -> Result<Outcome, Stop> {
        let (mut pool, monitored) = (self.training.batch(0, usize::MAX), self.training.batch(0, MONITORED));
        let size = (self.allowed / (3000.0 * self.kernel.cost())).clamp(BATCH[0], BATCH[1]) as usize;
        let (epoch, update_work) = (pool.count().div_ceil(size), update_work(self.quiver));
        let mut moments: Vec<_> = tensors.iter().map(|tensor| Moments::new(tensor.len())).collect();
        let (mut work, mut step, mut halvings, mut best) = (0.0, 0, 0, None::<Checkpoint>);
        loop {
            let (last_step, last_work) = (step + ROUND, self.allowed.min(work + self.allowed / 20.0));
            while step < last_step && work < last_work {
                self.budget.poll()?;
                if step % epoch == 0 {
                    pool.shuffle(random);
                }
                let batch = pool.batch(step % epoch * size, size);
                let (gradient, taken) =
                    self.kernel.gradient(&tensors, &batch.sequences, &batch.weights, self.budget)?;
                let rate = rate * 0.5f64.powi(halvings).min(2.0 * (1.0 - work / self.allowed));
                (step, work) = (step + 1, work + taken + update_work);
                let vertices = (&mut tensors, gradient, &mut moments).into_par_iter().enumerate();
                vertices.for_each(|(at, (tensor, slope, moments))| {
                    *tensor = moments.update(tensor, slope, self.quiver.matrix(at), rate, step);
                });
            }
            let mut logs = |lines: &Lines| {
                let (logs, taken) = self.kernel.log_probabilities(&tensors, &lines.sequences, self.budget)?;
                work += taken;
                Ok::<_, Stop>(logs)
            };
            let (training, held_out) = (monitored.mean(&logs(&monitored)?), logs(self.held_out)?);
            let scores = Scores { training, held_out: (!held_out.is_empty()).then(|| self.held_out.mean(&held_out)) };
            let mut current = Checkpoint { tensors: tensors.clone(), training, held_out };
            match best.take() {
                Some(old) if !current.improves_on(&old, self.held_out) => (current, halvings) = (old, halvings + 1),
                Some(old) => {
                    halvings += i32::from(training - old.training < LEAST_GAIN * training.abs().max(1.0));
                    // Small losses must not add up.
                    if self.held_out.mean(&old.held_out) > self.held_out.mean(&current.held_out) {
                        current.held_out = old.held_out;
                    }
                }
                None => {}
            }
            report(step, (work / self.allowed).max(f64::from(halvings) / f64::from(HALVINGS)).min(1.0), scores);
            if halvings == HALVINGS || work >= self.allowed {
                return Ok(Outcome { best: current, work, converged: halvings == HALVINGS });
            }
            best = Some(current);
        }
    }
}

/// Running means of a vertex's gradient and of its squared moduli.
struct Moments {
    first: Vec<Complex64>,
    second: Vec<f64>,
}

impl Moments {
    fn new(entries: usize) -> Self {
        Moments { first: vec![Complex64::ZERO; entries], second: vec![0.0; entries] }
    }

    /// The isometry that follows `u` at the `step`th step.
    fn update(
        &mut self,
        u: &[Complex64],
        mut slope: Vec<Complex64>,
        [rows, columns]: [usize; 2],
        rate: f64,
        step: usize,
    ) -> Vec<Complex64> {
        stiefel::project(u, &mut slope, columns);
        let (newest, mut total) = (NEWEST.map(|share| share.max(1.0 / step as f64)), 0.0);
        for ((slope, first), second) in slope.iter().zip(&mut self.first).zip(&mut self.second) {
            *first += newest[0] * (*slope - *first);
            *second += newest[1] * (slope.norm_sqr() - *second);
            total += *second;
        }
        let (length, floor) = (rate / (rows as f64).sqrt(), DAMPING * total / slope.len() as f64 + 1e-24);
        for (((moved, first), second), u) in slope.iter_mut().zip(&self.first).zip(&self.second).zip(u) {
            *moved = u + first * (length / (second + floor).sqrt());
        }
        // A step that all but cancels a column is not taken.
        Some(stiefel::retract(&slope, columns)).filter(|next| next.iter().all(|z| z.is_finite())).unwrap_or(u.to_vec())
    }
}
