//! Learning an isometric network from sequences, by minimising the KL divergence from their frequencies.
//!
//! Nothing here reads the clock or depends on the threads, so a seed gives the same tensors on every run.

mod descent;
mod lines;
mod start;

use super::{Alphabet, Corpus, Kernel, Network, Quiver, Shape, Tensors, rounding};
use crate::budget::{Budget, Stop};
use crate::entry::Entry;
use descent::{Checkpoint, Descent, Outcome};
use fastrand::Rng;
use lines::Lines;

/// The multiply-adds that one stage may take at an effort of 1.
const WORK: f64 = 2e11;
/// The first step size.
const RATE: f64 = 0.1;
/// The first step size of a MERA and its share of the work. Short steps are tried if long ones end below the tree.
const WARM_STARTS: [(f64, f64); 2] = [(0.06, 1.0), (0.002, 0.25)];
/// A small problem may have local minima, and can afford this many starts.
const MOST_STARTS: usize = 4;
/// The share of the work beyond which no new start is made.
const CHEAP: f64 = 0.02;
/// A stage that cannot take the gradient at this many sequences is not begun.
const FEWEST_SEQUENCES: f64 = 2000.0;
/// A text of fewer lines is not split unless that is asked for.
const FEWEST_TO_SPLIT: usize = 100;
/// Tensors, moments, gradients, checkpoints and the file's text.
const BYTES_FOR_ENTRY: u128 = 400;

/// What to learn.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// A MERA starts from the tree that the same settings give.
    pub shape: Shape,
    /// The most values of an inner edge. It is positive.
    pub bond: usize,
    /// It chooses the held-out lines, the start and the batches.
    pub seed: u64,
    /// The share of lines, below 1, that is kept from training. The default is a tenth, or none of under 100 lines.
    pub holdout: Option<f64>,
    /// A factor on the work after which training stops although it has not converged.
    pub effort: f64,
}

/// Mean log-likelihoods of a line, in nats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scores {
    /// On the lines that were trained on.
    pub training: f64,
    /// On the others, if there are any.
    pub held_out: Option<f64>,
}

/// How training stands.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// What is being trained.
    pub shape: Shape,
    /// Which start this is, from 1.
    pub start: usize,
    /// The steps taken from it.
    pub step: usize,
    /// Roughly how much of this start is done, from 0 to 1.
    pub share: f64,
    /// Those of the current tensors, perhaps on a part of a long text.
    pub scores: Scores,
}

/// A learned network, in doubles.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// Its shape.
    pub quiver: Quiver,
    /// Isometries, up to rounding.
    pub tensors: Tensors,
    /// Its scores.
    pub scores: Scores,
    /// For a MERA, the scores of the tree that it started from.
    pub tree: Option<Scores>,
    /// How many lines were trained on, and how many were held out.
    pub lines: [usize; 2],
    /// Whether training stopped improving before its work ran out.
    pub converged: bool,
}

impl Settings {
    /// The defaults for a shape and a bond.
    pub fn new(shape: Shape, bond: usize) -> Self {
        Settings { shape, bond, seed: 0, holdout: None, effort: 1.0 }
    }
}

/// Learns the sequences of a corpus, whose symbols are below `symbols`.
pub fn fit(
    corpus: &Corpus,
    symbols: usize,
    settings: &Settings,
    budget: &Budget,
    report: &dyn Fn(Progress),
) -> Result<Fitted, Stop> {
    let allowed = WORK * settings.effort;
    let prepare = |shape: Shape| {
        let quiver = shape.quiver(corpus.length, symbols, settings.bond);
        budget.allow(quiver.entries().saturating_mul(BYTES_FOR_ENTRY))?;
        let kernel = Kernel::new(&quiver, budget)?;
        let cost = 3.0 * kernel.cost();
        if cost * FEWEST_SEQUENCES > allowed || descent::update_work(&quiver) * 10.0 > allowed {
            return Err(Stop::Limit(format!(
                "this network has {} entries and takes {cost:.1e} multiply-adds for each line, too many to train; \
                 lower --bond or raise --effort",
                quiver.entries()
            )));
        }
        Ok((quiver, kernel))
    };
    let shape = if settings.shape == Shape::Mera { Shape::Tree } else { settings.shape };
    let (mut quiver, mut kernel) = prepare(shape)?;
    let mera = (settings.shape == Shape::Mera).then(|| prepare(Shape::Mera)).transpose()?;

    let random = &mut Rng::with_seed(settings.seed);
    let share = settings.holdout.unwrap_or(if corpus.lines.len() < FEWEST_TO_SPLIT { 0.0 } else { 0.1 });
    let [training, held_out] = &Lines::split(corpus, share, random);
    let scores = |kernel: &Kernel, tensors: &Tensors| {
        let score = |lines: &Lines| Ok(lines.mean(&kernel.log_probabilities(tensors, &lines.sequences, budget)?.0));
        let held_out = Some(held_out).filter(|lines| lines.count() > 0).map(score).transpose()?;
        Ok::<_, Stop>(Scores { training: score(training)?, held_out })
    };

    let (mut best, mut spent) = (None::<Outcome>, 0.0);
    for start in 1..=MOST_STARTS {
        let descent = Descent { quiver: &quiver, kernel: &kernel, training, held_out, allowed, budget };
        let report = |step, share, scores| report(Progress { shape, start, step, share, scores });
        let found = descent.run(start::random(&quiver, random, budget)?, RATE, random, &report)?;
        spent += found.work;
        best = Some(best.filter(|known| !found.best.improves_on(&known.best, held_out)).unwrap_or(found));
        if spent > CHEAP * allowed {
            break;
        }
    }
    let Outcome { best: Checkpoint { mut tensors, .. }, mut converged, .. } = best.expect("there was a start");
    let mut tree = None;
    if let Some((wider, its_kernel)) = mera.filter(|(wider, _)| *wider != quiver) {
        let floor = tree.insert(scores(&kernel, &tensors)?).training;
        tensors = start::with_identities(&quiver, tensors, &wider);
        (quiver, kernel) = (wider, its_kernel);
        for (start, (rate, share)) in (1..).zip(WARM_STARTS) {
            let descent =
                Descent { quiver: &quiver, kernel: &kernel, training, held_out, allowed: share * allowed, budget };
            let report = |step, share, scores| report(Progress { shape: Shape::Mera, start, step, share, scores });
            let found = descent.run(tensors.clone(), rate, random, &report)?;
            if scores(&kernel, &found.best.tensors)?.training > floor {
                (tensors, converged) = (found.best.tensors, found.converged);
                break;
            }
        }
    }
    let (scores, lines) = (scores(&kernel, &tensors)?, [training.count(), held_out.count()]);
    Ok(Fitted { quiver, tensors, scores, tree, lines, converged })
}

impl Fitted {
    /// The network with these doubles, or with `exact` one near it whose vertices are exact rational isometries.
    pub fn network(&self, alphabet: Alphabet, exact: bool, budget: &Budget) -> Result<Network, Stop> {
        let fractions = |tensor: &Vec<_>| tensor.iter().map(|&z| Entry::from_float(z).expect("it is finite")).collect();
        let tensors = match exact {
            true => rounding::exact_isometries(&self.quiver, &self.tensors, budget)?,
            false => self.tensors.iter().map(fractions).collect(),
        };
        let network = Network::isometric(self.quiver.clone(), tensors);
        network.and_then(|network| network.with_alphabet(alphabet)).map_err(Stop::Limit)
    }
}
