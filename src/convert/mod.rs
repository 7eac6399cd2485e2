//! A model in another form, certified against its source. See `docs/internals/constructions.md`.
//!
//! A construction proves nothing itself: it hands claims about its numbers to the engine, as trees. It then writes its
//! result as JSON, and that text must read back as the same numbers.

mod arrays;
mod chain;
mod cumulant;
mod exact;
mod fourier;
mod lemmas;
mod network;
mod paper;
mod piece;
mod sites;
#[cfg(test)]
mod tests;

pub use arrays::to_arrays;

use crate::budget::{Budget, Stop};
use crate::model::{Loaded, Model, Rbm, room};
use crate::number::Rational;
use crate::syntax::{Reach, Reader};
use rustc_hash::FxHashMap;
use std::fmt;
use std::hash::Hash;
use std::num::NonZeroUsize;

/// The error that [`Method::Paper`] allows unless told otherwise.
pub const DEFAULT_EPSILON: f64 = 1e-6;

/// The form to convert to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// A restricted Boltzmann machine, as JSON or in an .npz file
    Rbm,
    /// A matrix product state, as JSON or in an .npz file
    Mps,
    /// A claims file that defines amplitude(s)
    Claims,
}

/// How to make a machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// Equal amplitudes
    #[default]
    Exact,
    /// From an MPS, by Theorems D.3 to D.11, within --epsilon
    Paper,
    /// The same for real tensors, with the far fewer spins of Theorem D.8
    PaperReal,
    /// From a Jastrow state, with a hidden spin for each visible one (Eq. 28)
    Cumulant,
}

/// What to make. Messages name each field as a flag, such as `--epsilon`.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The form.
    pub to: Target,
    /// The construction.
    pub method: Method,
    /// The most error in a tensor, in an amplitude, and in the state before and after it is normalised.
    pub epsilon: Option<f64>,
    /// How many visible spins make one site of an MPS.
    pub cell: Option<NonZeroUsize>,
}

/// A result that has been certified.
#[derive(Clone, Debug)]
pub struct Converted {
    /// The contents of its file.
    pub text: String,
    /// Its sizes, and what is certified, a line for each.
    pub notes: Vec<String>,
}

/// Why there is no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The request does not fit the model.
    Input(String),
    /// A limit was reached, or a number could not be settled.
    Undecided(String),
    /// The result failed its check, which is a bug.
    Uncertified(String),
}

/// Converts a model, and says first how it was read. It recurses, so call it on a thread with a large stack.
///
/// The result has the same sector. Its amplitudes are certified on all configurations, and so in the sector too.
pub fn convert(loaded: &Loaded, request: Request, budget: &Budget) -> Result<Converted, Refusal> {
    let sector = loaded.conventions.sector.as_ref();
    let mut converted = convert_through(&loaded.model, sector, request, &|text| text, budget)?;
    converted.notes.insert(0, format!("read {}", loaded.conventions));
    Ok(converted)
}

/// The same, with each JSON text passed through `medium` before it is read back.
fn convert_through(
    model: &Model,
    sector: Option<&Rational>,
    request: Request,
    medium: Medium,
    budget: &Budget,
) -> Result<Converted, Refusal> {
    let Request { to, method, epsilon, cell } = request;
    let is_paper = matches!(method, Method::Paper | Method::PaperReal);
    let refuse = |reason: &str| Err(Refusal::Input(reason.into()));
    if epsilon.is_some_and(|epsilon| !(is_paper && epsilon.is_normal() && epsilon > 0.0)) {
        return refuse("--epsilon is a positive number, and goes with --method paper");
    }
    if cell.is_some() && (to != Target::Mps || matches!(model, Model::Mps(_) | Model::Network(_))) {
        return refuse("--cell is for making an MPS of an RBM or a Jastrow state");
    }
    let (cell, epsilon) = (cell.map_or(1, usize::from), epsilon.unwrap_or(DEFAULT_EPSILON));
    if sector.is_some() && (cell > 1 || method != Method::Exact) {
        return refuse("a state in a sector is converted only exactly, and with a site for each spin");
    }
    let fresh = || Output { medium, sector, converted: Converted { text: String::new(), notes: Vec::new() } };
    let mut result = fresh();
    let output = &mut result;
    match (model, to, method) {
        (Model::Mps(mps), Target::Rbm, Method::Exact) => exact::mps::convert(mps, output, budget)?,
        (Model::Mps(mps), Target::Rbm, _) if is_paper => {
            paper::convert(mps, epsilon, method == Method::PaperReal, output, budget)?
        }
        (Model::Jastrow(jastrow), Target::Rbm, Method::Cumulant) => cumulant::convert(jastrow, output, budget)?,
        (Model::Network(source), Target::Mps, Method::Exact) => drop(network::convert(source, output, budget)?),
        (Model::Network(source), Target::Rbm, Method::Exact | Method::Paper | Method::PaperReal) => {
            let Converted { text, notes } =
                convert_through(&network::convert(source, output, budget)?, sector, request, medium, budget)?;
            output.converted.text = text;
            output.converted.notes.extend(notes);
        }
        (_, _, Method::Paper | Method::PaperReal) => return refuse("--method paper makes an RBM of an MPS"),
        (_, _, Method::Cumulant) => return refuse("--method cumulant makes an RBM of a Jastrow state"),
        (Model::Jastrow(jastrow), Target::Rbm, _) => drop(exact::jastrow::convert(jastrow, output, budget)?),
        (Model::Jastrow(jastrow), Target::Mps, _) => {
            chain::convert(&exact::jastrow::convert(jastrow, &mut fresh(), budget)?, cell, output, budget)?
        }
        (Model::Rbm(rbm), Target::Mps, _) => chain::convert(rbm, cell, output, budget)?,
        (Model::Rbm(_), Target::Rbm, _) | (Model::Mps(_), Target::Mps, _) => {
            output.write(model.clone(), budget)?;
            output.note("certified: the file holds the same numbers");
        }
        (_, Target::Claims, _) => {
            model.reserve_text(budget)?;
            output.converted.text = model.to_claims_within(sector);
            Reader::new(&[], room(budget))
                .text("model".as_ref(), &output.converted.text, Reach::default())
                .map_err(|errors| format!("the claims could not be read: {}", errors.message()))?;
            output.note(format!("amplitude(s) takes an array of length {}", model.visible().len()));
        }
        (Model::OneHot(_), ..) => return refuse("a one-hot machine is converted only --to claims"),
        (Model::Powers(_), ..) => {
            return refuse("a product of powers of machines becomes neither an RBM nor an MPS; try --to claims");
        }
    }
    Ok(result.converted)
}

type Medium<'a> = &'a dyn Fn(String) -> String;

struct Output<'a> {
    medium: Medium<'a>,
    sector: Option<&'a Rational>,
    converted: Converted,
}

impl Output<'_> {
    /// Keeps the text of a model, which must read back as that model.
    fn write(&mut self, model: Model, budget: &Budget) -> Result<Model, Refusal> {
        model.reserve_text(budget)?;
        self.converted.text = (self.medium)(model.to_json_within(self.sector));
        let written = Model::from_json(&self.converted.text, budget);
        budget.poll()?;
        let written = written.map_err(|reason| format!("the result cannot be read back: {reason}"))?;
        require(written == model, "the file holds other numbers").map(|()| model)
    }

    fn write_machine(&mut self, rbm: Rbm, budget: &Budget) -> Result<Rbm, Refusal> {
        let Model::Rbm(rbm) = self.write(Model::Rbm(rbm), budget)? else { unreachable!("it is what was built") };
        let hidden: Vec<String> = rbm.layers[1..].iter().map(|layer| layer.bias.len().to_string()).collect();
        self.note(format!(
            "RBM: {} visible spins, and hidden layers of {}",
            rbm.layers[0].bias.len(),
            hidden.join(" and ")
        ));
        Ok(rbm)
    }

    fn note(&mut self, line: impl Into<String>) {
        self.converted.notes.push(line.into());
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal::Uncertified(otherwise.into())) }
}

/// The distinct items in the order in which they first come, and the number among them of each item.
fn distinct<T: Eq + Hash>(items: impl IntoIterator<Item = T>) -> (Vec<T>, Vec<usize>) {
    let mut numbers = FxHashMap::default();
    let number = |item| {
        let next = numbers.len();
        *numbers.entry(item).or_insert(next)
    };
    let order = items.into_iter().map(number).collect();
    let mut kinds: Vec<_> = numbers.into_iter().collect();
    kinds.sort_by_key(|kind| kind.1);
    (kinds.into_iter().map(|kind| kind.0).collect(), order)
}

/// A list in which neighbours that are equal stand once, as in `2, 4 (x5), 2`.
fn runs<T: fmt::Display + PartialEq>(items: impl Iterator<Item = T>) -> String {
    let items: Vec<T> = items.collect();
    let run = |run: &[T]| if run.len() > 1 { format!("{} (x{})", run[0], run.len()) } else { run[0].to_string() };
    items.chunk_by(|a, b| a == b).map(run).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refusal::Input(reason) => f.write_str(reason),
            Refusal::Undecided(reason) => write!(f, "undecided: {reason}"),
            Refusal::Uncertified(reason) => write!(f, "not certified: {reason}"),
        }
    }
}

impl std::error::Error for Refusal {}

impl From<Stop> for Refusal {
    fn from(stop: Stop) -> Self {
        Refusal::Undecided(stop.to_string())
    }
}

/// Why a number could not be evaluated.
impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Refusal::Undecided(reason)
    }
}
