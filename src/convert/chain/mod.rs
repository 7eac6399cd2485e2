//! A finitely connected machine as an MPS (Appendix B), and the ranks of its matrices.

mod cut;
mod placement;
mod terms;

use super::piece::counting;
use super::{Output, Refusal, distinct, require, runs};
use crate::array::position;
use crate::budget::{Budget, Stop};
use crate::inspect::Ranks;
use crate::model::{Entry, Model, Mps, Rbm, Tensor, Values, nonzero};
use crate::network::Plan;
use crate::number::Ball;
use placement::{Cell, cells};
use std::time::Duration;
use terms::Terms;

/// The precision at which the written entries are compared with the machine.
const PRECISION: u32 = 256;
/// The most sums and products in all entries together, and the memory that each takes.
const MAX_OPERATIONS: f64 = (1 << 22) as f64;
const OPERATION_BYTES: u128 = 1024;
/// Ranks that enclosures and cuts leave open get a share of this time.
const RANK_TIME: Duration = Duration::from_secs(40);

pub(super) fn convert(rbm: &Rbm, per_site: usize, output: &mut Output, budget: &Budget) -> Result<(), Refusal> {
    let (kinds, order) = distinct(cells(rbm, per_site, budget)?);
    let plans = kinds.iter().map(|cell| Plan::search(&cell.energy.graph(), budget)).collect::<Result<Vec<_>, _>>()?;
    let operations: f64 = plans.iter().map(Plan::cost).sum();
    if operations > MAX_OPERATIONS {
        return Err(Stop::Limit(format!("the entries of the MPS would have {operations:.1e} terms, over 2^22")).into());
    }
    budget.allow(OPERATION_BYTES * operations as u128)?;
    let tensors = kinds.iter().zip(&plans).map(|(cell, plan)| tensor(cell, plan, budget));
    let tensors = tensors.collect::<Result<Vec<_>, _>>()?;
    let values = |spins: &[Values]| match spins {
        [values] => values.clone(),
        _ => counting(spins.iter().map(Vec::len).product()),
    };
    let stored = if kinds.len() == 1 { &order[..1] } else { &order };
    let mps = Mps {
        values: rbm.layers[0].values.chunks(per_site).map(values).collect(),
        tensors: stored.iter().map(|&kind| tensors[kind].clone()).collect(),
        ends: None,
        factor: rbm.factor.clone(),
    };

    let built = Model::Mps(mps);
    let written = output.write(&built, budget)?;
    let Model::Mps(mps) = &written else { return Err(Refusal::Uncertified("the file holds no MPS".into())) };
    require(written == built, || "the file does not hold the sums over the hidden spins".into())?;
    let first = |kind| mps.tensor(order.iter().position(|&own| own == kind).unwrap_or(0));
    for (kind, (cell, plan)) in kinds.iter().zip(&plans).enumerate() {
        compare(cell, plan, first(kind), budget)?;
    }
    let shapes = (0..order.len()).map(|site| mps.tensor(site).shape);
    let form = if mps.tensor(0).shape[1] > 1 { "a ring" } else { "an open chain" };
    output.note(format!(
        "MPS: {form} of {} sites, with bonds of size {}",
        order.len(),
        runs(shapes.map(|shape| shape[2]))
    ));
    let ranks = Ranks::new(&budget.lasting(budget.remaining().min(RANK_TIME)));
    let mut lists = Vec::new();
    for (kind, cell) in kinds.iter().enumerate() {
        let (Tensor { shape: [_, rows, columns], entries }, most) = (first(kind), cut::rank_bound(cell, budget)?);
        let each = entries
            .chunks(rows * columns)
            .map(|matrix| ranks.at_most(most, nonzero(matrix, *columns).collect()).to_string());
        lists.push(format!("[{}]", each.collect::<Vec<_>>().join(", ")));
    }
    output.note(format!("ranks of each site's matrices: {}", runs(order.iter().map(|&kind| &lists[kind]))));
    output.note("certified: every entry is the sum over its site's hidden spins, so the amplitudes are equal");
    Ok(())
}

/// Sums the cell in a ring of expressions, so each entry is that sum, rearranged by the distributive law.
fn tensor(cell: &Cell, plan: &Plan, budget: &Budget) -> Result<Tensor, Refusal> {
    let terms = Terms(budget);
    let table = cell.energy.sum(&terms, plan, |exponent| terms.exp(exponent), budget)?;
    let table = table.iter().map(|term| terms.entry(term)).collect::<Result<_, _>>()?;
    Ok(Tensor { shape: cell.shape(), entries: cell.spread(table, Entry::ZERO) })
}

/// Sums the cell again in enclosures, with no expression between the weights and the result.
fn compare(cell: &Cell, plan: &Plan, tensor: &Tensor, budget: &Budget) -> Result<(), Refusal> {
    let sums = cell.spread(cell.energy.enclose(plan, PRECISION, budget)?, Ball::zero());
    for (entry, sum) in tensor.entries.iter().zip(sums) {
        let ball = entry.ball(PRECISION, budget)?;
        if !(ball.is_finite() && sum.is_finite()) {
            return Err(Stop::Limit("an entry of the MPS is too large to be enclosed".into()).into());
        }
        require(ball.overlaps(&sum), || "an entry differs from the sum over its hidden spins".into())?;
    }
    Ok(())
}

impl Cell {
    fn shape(&self) -> [usize; 3] {
        self.indices.each_ref().map(|spins| spins.iter().map(|&spin| self.energy.values[spin].len()).product())
    }

    /// A table over the open spins as the entries of a tensor. Indices that share a spin must agree on it.
    fn spread<T: Clone>(&self, table: Vec<T>, zero: T) -> Vec<T> {
        let sizes: Vec<usize> = self.energy.open.iter().map(|&spin| self.energy.values[spin].len()).collect();
        let mut entries = vec![zero; self.shape().iter().product()];
        for (at, entry) in table.into_iter().enumerate() {
            let digits = position(at, &sizes);
            entries[self.indices.iter().flatten().fold(0, |place, &spin| place * sizes[spin] + digits[spin])] = entry;
        }
        entries
    }
}
