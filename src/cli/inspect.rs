//! `certensor inspect`.

use super::Format;
use super::Refusal;
use super::console::Console;
use super::reading::Reading;
use super::workers::Limits;
use crate::array::write_whole;
use crate::budget::Budget;
use crate::inspect::{Norm, Structure, inspect, inspect_network};
use crate::model::isometric::Corpus;
use crate::model::{Loaded, Model};
use crate::report::{Status, drawing, inspection};
use std::fs;
use std::path::PathBuf;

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
    if svg
        .as_ref()
        .and_then(|svg| fs::canonicalize(svg).ok())
        .is_some_and(|svg| data.iter().chain([&path]).any(|read| fs::canonicalize(read).is_ok_and(|read| read == svg)))
    {
        return Err("--svg names the model's own file, or its data".into());
    }
    let is_drawn = svg.is_some();
    let work = move |budget: &Budget| {
        let Loaded { model, conventions } = reading.read(&path, None, budget)?;
        let picture = is_drawn.then(|| drawing::model(&model, &conventions.source, budget).svg());
        let text = data.as_ref().map(|data| Corpus::read_text(data, budget)).transpose()?;
        let found = match (&model, text) {
            (Model::Network(network), text) => {
                inspect_network(network, conventions.float.is_some(), text.as_deref(), budget)
                    .map_err(|reason| format!("--data cannot be scored: {reason}"))
            }
            (_, Some(_)) => Err(format!("--data needs an isometric network, and this is a {}", conventions.source)),
            (_, None) => inspect(&model, budget),
        };
        Ok((found.map_err(crate::Error::Input)?, conventions, picture))
    };
    let (found, conventions, picture) = limits.engine(console).run_one("inspecting", work)?;
    console.print(&match format {
        Format::Text => inspection::text(&found, &conventions),
        Format::Json => inspection::json(&found, &conventions),
    });
    if let Some((path, picture)) = svg.zip(picture) {
        write_whole(&path, picture).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        console.say(&format!("wrote {}", path.display()));
    }
    Ok(match (&found.structure, &found.norm) {
        (Structure::Network(network), _) if network.is_refuted() => Status::Opposite,
        (Structure::Network(network), _) if network.is_undecided() => Status::Undecided,
        (_, Norm::Undecided(_)) => Status::Undecided,
        _ => Status::AsStated,
    })
}
