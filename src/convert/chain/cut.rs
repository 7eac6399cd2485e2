//! An upper bound on the ranks of a cell's matrices.

use super::placement::Cell;
use crate::budget::{Budget, Stop};
use std::collections::{BTreeMap, VecDeque};

/// The fewest values of a set of spins that meets every path of couplings from the left bond to the right one.
///
/// With the visible spins fixed, each value of that set splits the sum into a factor of the row and a factor of the
/// column. So no matrix of the cell has a higher rank. For Eq. B.10 it is `2^min(n_g2, n_h1 + n_g1)`.
///
/// The set is found as a minimum cut, with the logarithm of its count of values as the capacity of a spin. Rounding
/// could only make it a larger cut.
pub(super) fn rank_bound(cell: &Cell, budget: &Budget) -> Result<usize, Stop> {
    let ([physical, left, right], values) = (&cell.indices, &cell.energy.values);
    let size = |spin: usize| if physical.contains(&spin) { 1 } else { values[spin].len() };
    // Flow enters a spin at the node 2*spin, and leaves it at the next.
    let (source, sink) = (2 * values.len(), 2 * values.len() + 1);
    let mut room = vec![BTreeMap::<usize, i64>::new(); sink + 1];
    let pairs = cell.energy.terms.iter().filter_map(|term| <[usize; 2]>::try_from(&term.0[..]).ok());
    let couplings = pairs.flat_map(|[a, b]| [(2 * a + 1, 2 * b), (2 * b + 1, 2 * a)]);
    let ends = left.iter().map(|spin| (source, 2 * spin)).chain(right.iter().map(|spin| (2 * spin + 1, sink)));
    for (from, to) in couplings.chain(ends) {
        room[from].insert(to, i64::MAX / 2);
    }
    for spin in 0..values.len() {
        room[2 * spin].insert(2 * spin + 1, ((size(spin) as f64).log2() * 65536.0) as i64);
    }
    loop {
        budget.poll()?;
        let (mut before, mut queue) = (vec![None; sink + 1], VecDeque::from([source]));
        while let Some(node) = queue.pop_front() {
            for (&next, _) in room[node].iter().filter(|(next, left)| **left > 0 && **next != source) {
                if before[next].is_none() {
                    before[next] = Some(node);
                    queue.push_back(next);
                }
            }
        }
        let path = std::iter::successors(before[sink].map(|from| (from, sink)), |&(to, _)| Some((before[to]?, to)));
        let Some(flow) = path.clone().map(|(from, to)| room[from][&to]).min() else {
            let cut = (0..values.len()).filter(|spin| before[2 * spin].is_some() && before[2 * spin + 1].is_none());
            return Ok(cut.map(size).fold(1, usize::saturating_mul));
        };
        for (from, to) in path {
            *room[from].entry(to).or_default() -= flow;
            *room[to].entry(from).or_default() += flow;
        }
    }
}
