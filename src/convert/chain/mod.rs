//! A finitely connected machine as an MPS (Appendix B), and the ranks of its matrices.

mod cut;
mod energy;
mod placement;
mod terms;

use super::piece::counting;
use super::{Output, Refusal, distinct, require, runs};
use crate::array::position;
use crate::budget::{Budget, Stop};
use crate::entry::{Script, holds};
use crate::inspect::Ranks;
use crate::model::{Entry, Model, Mps, Rbm, Tensor, Values, nonzero};
use crate::network::Plan;
use crate::number::Rational;
use crate::syntax::{Clauses, Expr, ExprKind};
use placement::{Cell, cells};
use std::time::Duration;
use terms::{Term, Terms};

/// The precision at which the entries are sized, and the bits of the largest to which they are compared with the machine.
const PRECISION: u32 = 192;
const AGREEMENT: i64 = 96;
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

    let Model::Mps(mps) = output.write(Model::Mps(mps), budget)? else { unreachable!("it is what was built") };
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
        let (Tensor { shape: [_, rows, columns], entries }, most) = (&tensors[kind], cut::rank_bound(cell, budget)?);
        let each = entries
            .chunks(rows * columns)
            .map(|matrix| ranks.at_most(most, nonzero(matrix, *columns).collect()).to_string());
        lists.push(format!("[{}]", each.collect::<Vec<_>>().join(", ")));
    }
    output.note(format!("ranks of each site's matrices: {}", runs(order.iter().map(|&kind| &lists[kind]))));
    output.note("certified: every entry is the sum over its site's hidden spins, so the amplitudes are equal");
    Ok(())
}

/// Sums the cell in a ring of expressions, and has the engine compare that with the plain sum: exactly if every entry
/// was worked out, and else in enclosures, since multiplying the expressions out would take exponential time.
fn tensor(cell: &Cell, plan: &Plan, budget: &Budget) -> Result<Tensor, Refusal> {
    let terms = cell.energy.sum(plan, budget)?;
    let table = terms.iter().map(|term| Terms(budget).entry(term)).collect::<Result<Vec<_>, _>>()?;
    let mut script = Script::new(table.iter().chain(cell.energy.terms.iter().map(|term| &term.1)));
    let (entries, sums) = (script.array("T", &[table.len()], &table), cell.energy.tree(&script));
    let truth = if terms.iter().all(|term| matches!(term, Term::Known(_))) {
        entries.equals(sums)
    } else {
        let balls = table.iter().map(|entry| entry.ball(PRECISION, budget)).collect::<Result<Vec<_>, _>>()?;
        if !balls.iter().all(|ball| ball.is_finite()) {
            return Err(Stop::Limit("an entry of the MPS is too large to be enclosed".into()).into());
        }
        let top = balls.iter().filter(|ball| ball.excludes_zero()).map(|ball| ball.log2_upper()).max().unwrap_or(0);
        ExprKind::Within([entries, sums, Expr::from(2).pow(&Rational::from(top - AGREEMENT))].into()).into()
    };
    let is_sum = holds(&script.builder.finish(), Clauses::default(), truth, budget)?;
    require(is_sum, "an entry differs from the sum over its hidden spins")?;
    Ok(Tensor { shape: cell.shape(), entries: cell.spread(table) })
}

impl Cell {
    fn shape(&self) -> [usize; 3] {
        self.indices.each_ref().map(|spins| spins.iter().map(|&spin| self.energy.values[spin].len()).product())
    }

    /// A table over the open spins as the entries of a tensor. Indices that share a spin must agree on it.
    fn spread(&self, table: Vec<Entry>) -> Vec<Entry> {
        let sizes: Vec<usize> = self.energy.open.iter().map(|&spin| self.energy.values[spin].len()).collect();
        let mut entries = vec![Entry::ZERO; self.shape().iter().product()];
        for (at, entry) in table.into_iter().enumerate() {
            let digits = position(at, &sizes);
            entries[self.indices.iter().flatten().fold(0, |place, &spin| place * sizes[spin] + digits[spin])] = entry;
        }
        entries
    }
}
