//! `certensor inspect`.

use super::Format;
use super::Refusal;
use super::console::Console;
use super::destination::Destination;
use super::product::Product;
use super::reading::Reading;
use super::workers::Limits;
use crate::Error;
use crate::array::{LoadError, write_whole};
use crate::budget::Budget;
use crate::inspect::{Norm, Structure, inspect, inspect_network};
use crate::isometric::Corpus;
use crate::model::{self, Loaded, Model, OneTensor};
use crate::report::{Status, drawing, inspection};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct Options {
    /// A file of weights or tensors
    #[arg(value_name = "MODEL")]
    model: PathBuf,
    /// Draw its layers
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Enclose the log-likelihood and KL divergence of this text's lines in an isometric network
    #[arg(long, value_name = "TEXT")]
    data: Option<PathBuf>,
    /// How to write the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    reading: Reading,
}

pub(super) fn run(options: Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let Options { model: path, svg, data, format, reading } = options;
    let inputs = data.iter().chain(&reading.group).chain([&path]);
    let destination = svg.as_ref().map(|svg| Destination::of(Product::Drawing, svg, inputs)).transpose()?;
    let is_drawn = svg.is_some();
    let work = move |budget: &Budget| {
        let budget = &model::alone(budget);
        let (Loaded { model, conventions }, lacks_length) = read(&path, reading.options(), budget)?;
        let picture = is_drawn.then(|| drawing::model(&model, &conventions.source, budget).svg());
        let text = data.as_ref().map(|data| Corpus::read_text(data, budget)).transpose()?;
        let found = match (&model, text) {
            (Model::Network(network), text) => {
                inspect_network(network, conventions.float.is_some(), text.as_deref(), budget)
                    .map_err(|reason| Error::unread("--data cannot be scored", reason))
            }
            (_, Some(_)) => {
                Err(Error::Input(format!("--data needs an isometric network, and this is a {}", conventions.source)))
            }
            (_, None) => inspect(&model, conventions.sector.as_ref(), budget)
                .map_err(|reason| Error::unread(path.display(), reason)),
        };
        Ok((found?, conventions, picture, lacks_length))
    };
    let (found, conventions, picture, lacks_length) = limits.engine(console).run_one("inspecting", work)?;
    if lacks_length {
        console.say("the file holds one tensor, so this is a ring of 1 site; give another length with --sites");
    }
    console.print(&match format {
        Format::Text => inspection::text(&found, &conventions),
        Format::Json => inspection::json(&found, &conventions),
    });
    if let (Some(path), Some(destination), Some(picture)) = (&svg, destination, picture) {
        destination.write(|path| write_whole(path, picture))?;
        console.say(&format!("wrote {}", path.display()));
    }
    Ok(match (&found.structure, &found.norm) {
        (Structure::Network(network), _) if network.is_refuted() => Status::Opposite,
        (Structure::Network(network), _) if network.is_undecided() => Status::Undecided,
        (_, Norm::Undecided(_)) => Status::Undecided,
        _ => Status::AsStated,
    })
}

/// The model, and whether it is one tensor with no length. Its sizes and ranks need none.
fn read(path: &Path, options: model::Options, budget: &Budget) -> Result<(Loaded, bool), LoadError> {
    match model::read(path, &options, budget) {
        Err(error) if error.reason.is::<OneTensor>() => {
            Ok((model::read(path, &model::Options { sites: Some(1), ..options }, budget)?, true))
        }
        other => Ok((other?, false)),
    }
}
