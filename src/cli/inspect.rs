//! `certensor inspect`.

use super::Refusal;
use super::console::Console;
use super::reading::Reading;
use super::workers::Limits;
use crate::array::write_whole;
use crate::budget::Budget;
use crate::inspect::{Norm, inspect};
use crate::model::Loaded;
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
    /// How to write the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(options: Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let Options { model: path, svg, format, reading } = options;
    if svg
        .as_ref()
        .and_then(|svg| fs::canonicalize(svg).ok())
        .is_some_and(|svg| fs::canonicalize(&path).ok() == Some(svg))
    {
        return Err("--svg names the model's own file".into());
    }
    let is_drawn = svg.is_some();
    let work = move |budget: &Budget| {
        let Loaded { model, conventions } = reading.read(&path, None, budget)?;
        let picture = is_drawn.then(|| drawing::model(&model, &conventions.source, budget).svg());
        Ok((inspect(&model, budget).map_err(crate::Error::Input)?, conventions, picture))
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
    Ok(if matches!(found.norm, Norm::Undecided(_)) { Status::Undecided } else { Status::AsStated })
}
