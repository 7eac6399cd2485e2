//! `certensor sample`.

use super::Refusal;
use super::console::Console;
use super::workers::Limits;
use crate::Error;
use crate::isometric::{Sampler, Unsampled};
use crate::model::{self, Model};
use crate::report::Status;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// Batches grow until one takes this long, or has this many symbols. Their sizes do not change the samples.
const LONG_BATCH: Duration = Duration::from_millis(250);
const MOST_SYMBOLS: usize = 1 << 19;

#[derive(clap::Args)]
pub(super) struct Options {
    /// An isometric network, as `fit` writes one
    #[arg(value_name = "MODEL")]
    model: PathBuf,
    /// How many samples to draw
    #[arg(long, value_name = "K", default_value_t = 10)]
    count: usize,
    /// Draw only sequences that begin with this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prefix: Option<String>,
    /// Gives the same samples on each run [default: a new one, which is reported]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Draw again where padding comes first, or before a symbol
    #[arg(long)]
    well_formed: bool,
}

impl From<Unsampled> for Error {
    fn from(unsampled: Unsampled) -> Self {
        match unsampled {
            Unsampled::Invalid(reason) => Error::Input(format!("cannot sample: {reason}")),
            Unsampled::Undecided(reason) => Error::Undecided(reason),
        }
    }
}

pub(super) fn run(options: &Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let seed = options.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let (mut sampler, alphabet) = limits.install(|| {
        let loaded = model::read(&options.model, &model::Options::default(), &limits.budget())?;
        let Model::Network(network) = loaded.model else {
            let (path, source) = (options.model.display(), loaded.conventions.source);
            return Err(Error::Input(format!("only an isometric network can be sampled, and {path} is a {source}")));
        };
        let alphabet = network.alphabet();
        let prefix = alphabet.encode(options.prefix.as_deref().unwrap_or_default());
        let prefix = prefix.map_err(|reason| Error::Input(format!("the prefix has an {reason}")))?;
        if options.well_formed && !alphabet.is_line(&prefix) {
            return Err(Error::Input("no well-formed line begins with the prefix".into()));
        }
        Ok((Sampler::new(&network, &prefix, seed, &limits.budget())?, alphabet))
    })??;
    if options.seed.is_none() {
        console.say(&format!("drawn with --seed {seed}"));
    }
    let (mut left, mut batch, mut budget) = (options.count, 4, limits.budget());
    let whole = limits.budget_if_given();
    while left > 0 && console.has_reader() {
        whole.poll().map_err(Error::from)?;
        let (start, count) = (Instant::now(), if options.well_formed { batch } else { batch.min(left) });
        let drawn = limits.install(|| sampler.draw(count, &budget))?.map_err(Error::from)?;
        let kept = drawn.iter().filter(|sequence| !options.well_formed || alphabet.is_line(sequence)).take(left);
        let lines: Vec<String> = kept.map(|sequence| alphabet.decode(sequence) + "\n").collect();
        if start.elapsed() < LONG_BATCH && 2 * batch * drawn[0].len() <= MOST_SYMBOLS {
            batch *= 2;
        }
        console.print_data(&lines.concat());
        if !lines.is_empty() {
            (left, budget) = (left - lines.len(), whole.lasting(whole.remaining().min(limits.budget().remaining())));
        }
    }
    Ok(Status::AsStated)
}
