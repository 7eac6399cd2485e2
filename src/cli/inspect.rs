//! `certensor inspect`.

use super::Format;
use super::Refusal;
use super::console::Console;
use super::destination::Destination;
use super::inputs::Settings;
use super::product::Product;
use super::reading::Reading;
use super::workers::Limits;
use crate::Questions;
use crate::array::{LoadError, write_whole};
use crate::budget::Budget;
use crate::isometric::Corpus;
use crate::model::{self, Loaded, OneTensor};
use crate::report::{Status, drawing};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct Options {
    /// A file of weights or tensors
    #[arg(value_name = "MODEL")]
    model: PathBuf,
    /// A claims file that defines the Hamiltonian
    #[arg(long, value_name = "FILE", requires = "hamiltonian")]
    with: Option<PathBuf>,
    /// Certify the energy and the variance of this sum of local terms or operator, and an MPS's entropies
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    hamiltonian: Option<String>,
    /// Certify an MPS's entropies and its distance from canonical form
    #[arg(long)]
    entropies: bool,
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
    settings: Settings,
    #[command(flatten)]
    reading: Reading,
}

pub(super) fn run(options: Options, limits: &Limits, console: &Console) -> Result<Status, Refusal> {
    let Options { model: path, with, hamiltonian, entropies, svg, data, format, settings, reading } = options;
    let inputs = data.iter().chain(&reading.group).chain(&with).chain([&path]);
    let destination = svg.as_ref().map(|svg| Destination::of(Product::Drawing, svg, inputs)).transpose()?;
    let (claims, is_drawn) = (settings.claims(&with).within(limits.chosen()), svg.is_some());
    // With no Hamiltonian there is no file, so this refuses any `--set`.
    let hamiltonian = match hamiltonian {
        Some(name) => Some(claims.expression(&name)?),
        None => claims.program().map(|_| None)?,
    };
    let work = move |budget: &Budget| {
        let budget = &model::alone(budget);
        let (loaded, lacks_length) = read(&path, reading.options(), hamiltonian.is_none() && !entropies, budget)?;
        let picture = is_drawn.then(|| drawing::model(&loaded.model, &loaded.conventions.source, budget).svg());
        let data = data.as_ref().map(|data| Corpus::read_text(data, budget)).transpose()?;
        Ok((
            Questions { hamiltonian: hamiltonian.clone(), entropies, data }.answer(&loaded, budget)?,
            picture,
            lacks_length,
        ))
    };
    let (found, picture, lacks_length) = limits.engine(console).run_one("inspecting", work)?;
    if lacks_length {
        console.say("the file holds one tensor, so this is a ring of 1 site; give another length with --sites");
    }
    console.print(&match format {
        Format::Text => format!("{found}\n"),
        Format::Json => found.to_json(),
    });
    if let (Some(path), Some(destination), Some(picture)) = (&svg, destination, picture) {
        destination.write(|path| write_whole(path, picture))?;
        console.say(&format!("wrote {}", path.display()));
    }
    Ok(found.status())
}

/// The model, and whether it is one tensor with no length. Its sizes and ranks need none.
fn read(
    path: &Path,
    options: model::Options,
    needs_no_length: bool,
    budget: &Budget,
) -> Result<(Loaded, bool), LoadError> {
    match model::read(path, &options, budget) {
        Err(error) if needs_no_length && error.reason.is::<OneTensor>() => {
            Ok((model::read(path, &model::Options { sites: Some(1), ..options }, budget)?, true))
        }
        other => Ok((other?, false)),
    }
}
