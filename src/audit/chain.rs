//! The amplitudes of an MPS at many configurations, in balls.

use super::{GOOD_BITS, PREC};
use crate::budget::Budget;
use crate::model::{Entry, Mps};
use crate::network::{Graph, contract_balls_at};
use crate::number::Ball;

/// The rows that are contracted together.
const BATCH: usize = 1 << 12;

/// The amplitude at each row, given by the index of each site's value, or the unknown ball if terms cancel too far.
pub(super) fn amplitudes(mps: &Mps, rows: &[u8], budget: &Budget) -> Vec<Ball> {
    let sites = mps.values.len();
    let mut found = vec![Ball::unknown(); rows.len() / sites];
    let Some((graph, factors)) = network(mps) else { return found };
    let settings: Vec<u32> = rows.iter().map(|&index| index.into()).collect();
    // Enclosures widen by a few bits at each site.
    for bits in [PREC, 2 * PREC + 4 * sites as u32] {
        let open: Vec<usize> = (0..found.len()).filter(|&row| !found[row].is_finite()).collect();
        let balls = |entries: &&[Entry]| entries.iter().map(|entry| entry.enclose(bits, budget).ok()).collect();
        let tables = (!open.is_empty()).then(|| factors.iter().map(balls).collect::<Option<Vec<Vec<Ball>>>>());
        let Some(tables) = tables.flatten() else { break };
        for batch in open.chunks(BATCH) {
            let rows: Vec<&[u32]> = batch.iter().map(|row| &settings[row * sites..][..sites]).collect();
            let Ok(values) = contract_balls_at(bits, &graph, &rows, &tables, budget) else { return found };
            for (&row, value) in batch.iter().zip(values) {
                if value.is_exact_zero() || value.accuracy_bits() >= i64::from(GOOD_BITS) {
                    found[row] = value;
                }
            }
        }
    }
    found
}

/// The graph, whose variables are the sites and then the bonds, and the entries of its factors. A ring of one site has
/// none.
fn network(mps: &Mps) -> Option<(Graph, Vec<&[Entry]>)> {
    let sites = mps.values.len();
    let bonds = sites + usize::from(mps.ends.is_some());
    let tensors = || (0..sites).map(|site| mps.tensor(site));
    let mut graph = Graph {
        sizes: [0, 1].into_iter().flat_map(|axis| tensors().map(move |tensor| tensor.shape[axis])).collect(),
        scopes: (0..sites).map(|site| vec![site, sites + site, sites + (site + 1) % bonds]).collect(),
        open: (0..sites).collect(),
    };
    let mut factors: Vec<&[Entry]> = tensors().map(|tensor| &tensor.entries[..]).collect();
    if let Some([left, right]) = &mps.ends {
        graph.sizes.push(right.len());
        graph.scopes.extend([vec![sites], vec![2 * sites]]);
        factors.extend([&left[..], right]);
    }
    graph.scopes.push(Vec::new());
    factors.push(std::slice::from_ref(&mps.factor));
    (bonds > 1).then_some((graph, factors))
}
