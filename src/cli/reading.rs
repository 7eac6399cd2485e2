//! The options of every command that reads a model.

use crate::model::{self, Layout};
use crate::number::Rational;
use std::num::NonZeroUsize;
use std::path::PathBuf;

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
    pub group: Option<PathBuf>,
    /// The axes of an MPS's tensors, as an order of p (physical), l (left) and r (right)
    #[arg(long)]
    axes: Option<String>,
    /// Make a ring of this many sites from one tensor or a unit cell; the sites of an RBMMultiVal
    #[arg(long, value_name = "N")]
    sites: Option<NonZeroUsize>,
    /// The state has only the configurations whose values add up to this
    #[arg(long, value_name = "TOTAL", allow_hyphen_values = true, value_parser = spin)]
    sector: Option<Rational>,
}

/// A fraction, or a decimal as the nearest double, which is what a file of inputs would hold.
fn spin(text: &str) -> Result<Rational, &'static str> {
    let fraction = text.trim().parse().ok().map(|fraction| Rational::from_rug(&fraction));
    fraction.or_else(|| Rational::from_f64(text.trim().parse().ok()?)).ok_or("write numbers like -1,1 or 1/2,-1/2")
}

impl Reading {
    pub fn options(&self) -> model::Options {
        let Reading { hidden_sum, layout, sites, .. } = *self;
        let (spins, group, axes) = (self.spins.clone(), self.group.clone(), self.axes.clone());
        let (sites, sector) = (sites.map(usize::from), self.sector.clone());
        model::Options { quantity: None, hidden_sum, layout, spins, group, axes, sites, sector }
    }
}
