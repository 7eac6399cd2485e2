//! `certensor convert`.

use super::Refusal;
use super::console::Console;
use super::destination::Destination;
use super::product::Product;
use super::reading::Reading;
use super::workers::Limits;
use crate::array::write_whole;
use crate::budget::Budget;
use crate::convert::{self, Method, Target};
use crate::model;
use crate::report::Status;
use crate::{Conversion, Converted, Error};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

#[derive(Clone, clap::Args)]
pub(super) struct Options {
    /// An RBM, an MPS, a Jastrow state or a network, in any format that is read
    #[arg(value_name = "MODEL")]
    model: PathBuf,
    /// The form to write [default: that of an RBM or an MPS itself]
    #[arg(long, value_enum)]
    to: Option<Target>,
    /// The file to write, once the result is certified. An .npz file gets the nearest doubles
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How to make an RBM
    #[arg(long, value_enum, default_value = "exact")]
    method: Method,
    /// The most error of --method paper: in a tensor, an amplitude, the state and the normalised state [default: 1e-6]
    #[arg(long, value_name = "E", allow_negative_numbers = true)]
    epsilon: Option<f64>,
    /// Join this many visible spins into each site of an MPS, whose values are then 0, 1, ...
    #[arg(long, value_name = "K")]
    cell: Option<NonZeroUsize>,
    #[command(flatten)]
    reading: Reading,
}

pub(super) fn run(options: &Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let out = options.out.display();
    let destination =
        Destination::of(Product::Conversion, &options.out, options.reading.group.iter().chain([&options.model]))?;
    let own = options.clone();
    let refusal = match limits.engine(console).run_one("converting", move |budget| work(&own, budget))? {
        Ok(converted) => {
            destination.write(|path| write_whole(path, converted.bytes()))?;
            console.print(&format!("{converted}\n"));
            let misleads = options.out.extension().is_some_and(|extension| extension == "npy");
            console
                .say(&format!("wrote {out}{}", if misleads { ", which is text that NumPy does not load" } else { "" }));
            return Ok(Status::AsStated);
        }
        Err(refusal @ convert::Refusal::Input(_)) => return Err(refusal.into()),
        Err(refusal) => refusal,
    };
    console.say(&format!("{refusal}; nothing was written"));
    Ok(if matches!(refusal, convert::Refusal::Undecided(_)) { Status::Undecided } else { Status::Opposite })
}

/// Whether a file is to hold arrays.
pub(crate) fn names_arrays(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npz"))
}

fn work(options: &Options, budget: &Budget) -> Result<Result<Converted, convert::Refusal>, Error> {
    let budget = &model::alone(budget);
    let loaded = model::read(&options.model, &options.reading.options(), budget)?;
    let Options { to, method, epsilon, cell, .. } = *options;
    Ok(Conversion { to, method, epsilon, cell, as_arrays: names_arrays(&options.out) }.apply(&loaded, budget))
}
