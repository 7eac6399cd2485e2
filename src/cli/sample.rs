//! `certensor sample`.

use super::Refusal;
use super::console::Console;
use super::workers::Limits;
use crate::api::Lines;
use crate::model;
use crate::report::Status;
use crate::{Error, Sampling};
use std::path::PathBuf;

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

pub(super) fn run(options: &Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let seed = options.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let sampling =
        Sampling { prefix: options.prefix.clone().unwrap_or_default(), seed, well_formed: options.well_formed };
    let mut sampler = limits.install(|| {
        let loaded = model::read(&options.model, &model::Options::default(), &limits.budget())?;
        Lines::new(&loaded, options.model.display(), &sampling, &limits.budget())
    })??;
    if options.seed.is_none() {
        console.say(&format!("drawn with --seed {seed}"));
    }
    let (mut left, mut budget, whole) = (options.count, limits.budget(), limits.budget_if_given());
    while left > 0 && console.has_reader() {
        whole.poll().map_err(Error::from)?;
        let lines = limits.install(|| sampler.draw(left, &budget))??;
        console.print_data(&String::from_iter(lines.iter().flat_map(|line| [line, "\n"])));
        if !lines.is_empty() {
            (left, budget) = (left - lines.len(), whole.lasting(whole.remaining().min(limits.budget().remaining())));
        }
    }
    Ok(Status::AsStated)
}
