//! Isometric networks as models of text: learning one, and drawing from it.

use super::{Engine, Error, Model};
use crate::array::Float;
use crate::budget::Budget;
use crate::isometric::{self, Alphabet, Corpus, Sampler, Settings, Shape, Unit, Unsampled};
use crate::model::{self, Conventions, Loaded, Quantity};
use crate::report::fitting;
use std::fmt;
use std::time::{Duration, Instant};

/// The longest sequence, and the widest bond.
const MOST: usize = 4096;
/// Batches grow until one takes this long, or has this many symbols. Their sizes do not change the samples.
const LONG_BATCH: Duration = Duration::from_millis(250);
const MOST_SYMBOLS: usize = 1 << 19;

/// What to learn. The fields are the options of `certensor fit`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Training {
    /// The network's shape.
    pub shape: Shape,
    /// The symbols in a sequence. Shorter lines are padded, and longer ones left out.
    pub length: usize,
    /// The most values of an inner edge.
    pub bond: usize,
    /// Chooses the held-out lines, the start and the batches.
    pub seed: u64,
    /// Whether words are the symbols, and not characters.
    pub words: bool,
    /// Whether to round to exactly isometric fractions.
    pub exact: bool,
    /// The share of lines that is kept from training. The default is a tenth, or none of under 100 lines.
    pub holdout: Option<f64>,
    /// A factor on the work after which training stops unconverged.
    pub effort: f64,
}

/// A network that has been learned. It prints its scores as `certensor fit` does.
#[derive(Clone)]
pub struct Fitted {
    model: Model,
    text: String,
    json: String,
}

/// How to draw. The fields are the options of `certensor sample`.
#[derive(Clone, Debug, Default)]
pub struct Sampling {
    /// The text with which every sample begins.
    pub prefix: String,
    /// One seed gives the same samples on each run.
    pub seed: u64,
    /// Whether to draw again where padding comes first, or before a symbol.
    pub well_formed: bool,
}

/// Samples as text, a batch at a time.
pub(crate) struct Lines {
    sampler: Sampler,
    alphabet: Alphabet,
    well_formed: bool,
    batch: usize,
}

impl Engine<'_> {
    /// Learns an isometric network from a text with a sequence on each line, within one timeout.
    pub fn fit(&self, text: &str, training: Training) -> Result<Fitted, Error> {
        let text = text.to_owned();
        self.run_one("training", move |budget| {
            let (alphabet, corpus) = training.corpus(&text, "the text", budget)?;
            training.train(&alphabet, &corpus, budget, &|progress| budget.report_progress(progress.share as f32))
        })
    }

    /// Independent samples of an isometric network.
    pub fn sample(&self, model: &Model, count: usize, sampling: &Sampling) -> Result<Vec<String>, Error> {
        let (model, sampling) = (model.clone(), sampling.clone());
        self.run_one("sampling", move |budget| {
            let (mut lines, mut found) = (Lines::new(model.loaded(), "this", &sampling, budget)?, Vec::new());
            budget.allow(count as u128 * (32 + 4 * model.sites() as u128))?;
            while found.len() < count {
                budget.poll()?;
                found.extend(lines.draw(count - found.len(), budget)?);
            }
            Ok(found)
        })
    }
}

impl Training {
    /// Characters as symbols, the seed 0, and the usual effort.
    pub fn new(shape: Shape, length: usize, bond: usize) -> Self {
        Training { shape, length, bond, seed: 0, words: false, exact: false, holdout: None, effort: 1.0 }
    }

    /// The symbols and the sequences of a text, which messages call by its `name`.
    pub(crate) fn corpus(
        &self,
        text: &str,
        name: impl fmt::Display,
        budget: &Budget,
    ) -> Result<(Alphabet, Corpus), Error> {
        let checks = [
            (
                [self.length, self.bond].iter().all(|size| (1..=MOST).contains(size)),
                "the length and the bond must be from 1 to 4096",
            ),
            (
                self.holdout.is_none_or(|share| (0.0..1.0).contains(&share)),
                "the share that is held out must be from 0 to below 1",
            ),
            (self.effort > 0.0 && self.effort.is_finite(), "the effort must be a positive number"),
        ];
        if let Some((_, reason)) = checks.iter().find(|(holds, _)| !holds) {
            return Err(Error::Input((*reason).into()));
        }
        let alphabet = Alphabet::of_text(text, if self.words { Unit::Words } else { Unit::Characters }, self.length)
            .map_err(Error::Input)?;
        let corpus = alphabet.corpus(text, self.length, budget).map_err(|reason| Error::unread(name, reason))?;
        Ok((alphabet, corpus))
    }

    pub(crate) fn train(
        &self,
        alphabet: &Alphabet,
        corpus: &Corpus,
        budget: &Budget,
        report: &dyn Fn(isometric::Progress),
    ) -> Result<Fitted, Error> {
        let Training { shape, bond, seed, holdout, effort, exact, .. } = *self;
        let settings = &Settings { shape, bond, seed, holdout, effort };
        let fitted = isometric::fit(corpus, alphabet.symbols().len(), settings, budget, report)?;
        let model = model::Model::Network(fitted.network(alphabet.clone(), exact, budget)?.into());
        let mut conventions = Conventions::plain("learned isometric network".into(), Quantity::Amplitude);
        conventions.float = (!exact).then_some(Float::Double);
        let [text, json] = [fitting::text, fitting::json].map(|describe| describe(&fitted, settings, alphabet, corpus));
        Ok(Fitted { model: Model::new(Loaded { model, conventions }), text, json })
    }
}

impl Fitted {
    /// The network.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// What `certensor fit --format json` prints.
    pub fn to_json(&self) -> String {
        self.json.clone()
    }
}

impl fmt::Display for Fitted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::syntax::printable(self.text.trim_end()))
    }
}

impl fmt::Debug for Fitted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Lines {
    /// Messages call the model by its `name`.
    pub fn new(loaded: &Loaded, name: impl fmt::Display, sampling: &Sampling, budget: &Budget) -> Result<Self, Error> {
        let (model::Model::Network(network), &Sampling { ref prefix, seed, well_formed }) = (&loaded.model, sampling)
        else {
            let source = &loaded.conventions.source;
            return Err(Error::Input(format!("only an isometric network can be sampled, and {name} is a {source}")));
        };
        let alphabet = network.alphabet();
        let prefix = alphabet.encode(prefix).map_err(|reason| Error::Input(format!("the prefix has an {reason}")))?;
        if well_formed && !alphabet.is_line(&prefix) {
            return Err(Error::Input("no well-formed line begins with the prefix".into()));
        }
        Ok(Lines { sampler: Sampler::new(network, &prefix, seed, budget)?, alphabet, well_formed, batch: 4 })
    }

    /// The next lines, of which there are at most so many and perhaps none.
    pub fn draw(&mut self, most: usize, budget: &Budget) -> Result<Vec<String>, Error> {
        let start = Instant::now();
        let drawn = self.sampler.draw(if self.well_formed { self.batch } else { self.batch.min(most) }, budget)?;
        if start.elapsed() < LONG_BATCH && 2 * self.batch * drawn[0].len() <= MOST_SYMBOLS {
            self.batch *= 2;
        }
        let kept = drawn.iter().filter(|sequence| !self.well_formed || self.alphabet.is_line(sequence)).take(most);
        Ok(kept.map(|sequence| self.alphabet.decode(sequence)).collect())
    }
}

impl From<Unsampled> for Error {
    fn from(unsampled: Unsampled) -> Self {
        match unsampled {
            Unsampled::Invalid(reason) => Error::Input(format!("cannot sample: {reason}")),
            Unsampled::Undecided(reason) => Error::Undecided(reason),
        }
    }
}
