//! `certensor fit`.

use super::console::Console;
use super::destination::Destination;
use super::product::Product;
use super::workers::Limits;
use super::{Format, Refusal};
use crate::isometric::{Corpus, Progress, Shape};
use crate::report::{Status, fitting};
use crate::{Error, Training, array};
use clap::value_parser;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

#[derive(clap::Args)]
pub(super) struct Options {
    /// One sequence on each line. Shorter lines are padded; longer ones are left out, and counted
    #[arg(value_name = "TEXT")]
    text: PathBuf,
    /// The network's shape
    #[arg(long, value_enum)]
    shape: Shape,
    /// The symbols in a sequence
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=4096))]
    length: u32,
    /// The most values of an inner edge
    #[arg(long, value_name = "D", value_parser = value_parser!(u32).range(1..=4096))]
    bond: u32,
    /// Where to write the model
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// Chooses the held-out lines, the start and the batches
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Take words as symbols, and not characters
    #[arg(long)]
    words: bool,
    /// Round to exactly isometric fractions, so that the probabilities provably sum to 1
    #[arg(long)]
    exact: bool,
    /// The share of lines kept from training [default: 0.1, or 0 for under 100 lines]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    holdout: Option<f64>,
    /// A factor on the work after which training stops unconverged
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = factor)]
    effort: f64,
    /// How to write the scores
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..1.0).contains(share)).ok_or("write a number from 0 to below 1, like 0.1")
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&factor: &f64| factor > 0.0 && factor.is_finite()).ok_or("write a positive number")
}

pub(super) fn run(options: &Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let Options { text: ref path, ref out, shape, seed, words, exact, holdout, effort, .. } = *options;
    let destination = Destination::of(Product::Fit, out, [path])?;
    let training = Training {
        shape,
        length: options.length as usize,
        bond: options.bond as usize,
        seed,
        words,
        exact,
        holdout,
        effort,
    };
    let budget = &limits.budget_if_given();
    let (alphabet, corpus) =
        &training.corpus(&Corpus::read_text(path, budget).map_err(Error::from)?, path.display(), budget)?;
    corpus.omission().inspect(|omission| console.say(&format!("warning: {omission} (see --length)")));

    let (sender, reports) = mpsc::channel();
    let work = move || {
        let fitted = training.train(alphabet, corpus, budget, &|progress| sender.send(progress).unwrap_or_default())?;
        Ok::<_, Error>((fitted.model().to_json(), fitted))
    };
    let (file, fitted) = thread::scope(|scope| {
        let training = scope.spawn(|| limits.install(work).map_err(|refusal| refusal.to_string()));
        show(reports.iter(), console);
        training.join().expect("panics are caught")
    })??;
    destination.write(|path| array::write_whole(path, file))?;
    console.print(&if matches!(options.format, Format::Json) { fitted.to_json() } else { format!("{fitted}\n") });
    Ok(Status::AsStated)
}

/// Moves the bar at each report, and leaves a line for each tenth of the way.
fn show(reports: impl Iterator<Item = Progress>, console: &Console) {
    let mut last = None;
    for progress in reports {
        let (line, stage) =
            (fitting::progress(&progress), (progress.shape, progress.start, (progress.share * 10.0) as u8));
        if last.replace(stage) != Some(stage) {
            console.say(&line);
        }
        console.show_progress(progress.share, line);
    }
}
