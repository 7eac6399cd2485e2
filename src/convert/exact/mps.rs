//! An MPS as an exact machine of two hidden layers.

use super::{settled, table};
use crate::budget::Budget;
use crate::convert::lemmas::Lemmas;
use crate::convert::sites::Sites;
use crate::convert::{Output, Refusal};
use crate::model::Mps;
use rayon::prelude::*;

/// The memory of one weight: built, written, and read back.
const WEIGHT_BYTES: u128 = 512;

pub(in crate::convert) fn convert(mps: &Mps, output: &mut Output, budget: &Budget) -> Result<(), Refusal> {
    let (mut sites, lemmas) = (Sites::new(mps, budget)?, Lemmas::new(budget));
    for entry in sites.kinds.iter_mut().flat_map(|site| &mut site.tensor.entries) {
        *entry = settled(entry.clone(), budget)?;
    }
    let pieces = sites.kinds.par_iter().map(|site| table::piece(site, &lemmas)).collect::<Result<Vec<_>, _>>()?;
    let weights: Vec<usize> =
        pieces.iter().map(|piece| piece.units.iter().map(|unit| 2 + unit.weights.len()).sum()).collect();
    budget.allow(sites.order.iter().map(|&kind| WEIGHT_BYTES * (4 + weights[kind]) as u128).sum())?;
    output.write_machine(sites.machine(&pieces), budget)?;
    output
        .note("certified: every tensor is proved equal to the sum over its hidden spins, so the amplitudes are equal");
    Ok(())
}
