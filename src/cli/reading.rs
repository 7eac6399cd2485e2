//! The options of every command that reads a model.

use crate::array::LoadError;
use crate::budget::Budget;
use crate::model::{self, Layout, Loaded, Quantity};
use crate::number::Rational;
use std::path::{Path, PathBuf};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Conventions of a model [default: those of its library]")]
pub(super) struct Reading {
    /// Each hidden spin gives 2 cosh, and not cosh
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    hidden_sum: Option<bool>,
    /// The axes of the stored weight matrix
    #[arg(long, value_enum)]
    layout: Option<Layout>,
    /// The values of a visible spin, like 0,1
    #[arg(long, value_name = "VALUES", value_delimiter = ',', allow_hyphen_values = true, value_parser = spin)]
    spins: Option<Vec<Rational>>,
    /// The permutations of a NetKet RBMSymm, one in each row
    #[arg(long, value_name = "FILE")]
    group: Option<PathBuf>,
    /// The axes of an MPS's tensors, as an order of p (physical), l (left) and r (right)
    #[arg(long)]
    axes: Option<String>,
    /// Make a ring of this many sites from one tensor
    #[arg(long, value_name = "N")]
    sites: Option<usize>,
}

fn spin(text: &str) -> Result<Rational, &'static str> {
    text.trim().parse().ok().and_then(Rational::from_f64).ok_or("write numbers like -1,1")
}

impl Reading {
    /// The model in a file. It recurses, so call it on a worker's large stack.
    pub fn read(&self, path: &Path, quantity: Option<Quantity>, budget: &Budget) -> Result<Loaded, LoadError> {
        model::read(path, &self.options(quantity), budget)
    }

    pub fn options(&self, quantity: Option<Quantity>) -> model::Options {
        let Reading { hidden_sum, layout, sites, .. } = *self;
        let (spins, group, axes) = (self.spins.clone(), self.group.clone(), self.axes.clone());
        model::Options { quantity, hidden_sum, layout, spins, group, axes, sites }
    }
}
