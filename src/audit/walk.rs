//! Configurations drawn from a state that has a float kernel, by the Metropolis algorithm.

use super::State;
use super::provoke::Draw;
use crate::budget::Budget;
use crate::model::kernels::Kernel;
use num_complex::Complex64;

const WALKERS: usize = 32;
/// A sweep is one step for each site. The rows of the last few are kept.
const SWEEPS: usize = 24;
const KEPT_SWEEPS: usize = 8;

/// Rows at which the amplitude is large. They need not follow its distribution, so a short walk serves.
///
/// In floats a factor that vanishes is about 1e-16, so a walker sheds such factors one by one. That finds the support of
/// a machine whose hidden spins are constraints.
pub(super) fn draw(state: &State, budget: &Budget) -> Vec<Vec<u8>> {
    let Ok(kernel) = Kernel::new(&state.model, budget) else { return Vec::new() };
    let (sites, mut draw, mut kept) = (state.values.len(), Draw::default(), Vec::new());
    let start = |_| {
        let row = state.values.iter().map(|values| draw.below(values.len()) as u8).collect();
        into_sector(state, row, &mut draw)
    };
    let (mut rows, mut logs) = (Vec::from_iter((0..WALKERS).map(start)), [f64::NEG_INFINITY; WALKERS]);
    for step in (0..SWEEPS * sites).take_while(|_| budget.poll().is_ok()) {
        if step % sites == 0 && step > (SWEEPS - KEPT_SWEEPS) * sites {
            kept.extend_from_slice(&rows);
        }
        let moved: Vec<Vec<u8>> = rows.iter().map(|row| neighbour(state, row.clone(), &mut draw)).collect();
        let spins: Vec<f64> = moved.iter().flat_map(|row| state.spins(row)).collect();
        let Ok(found) = kernel.log_amplitudes::<Complex64>(&spins) else { break };
        for (walker, (row, log)) in moved.into_iter().zip(found).enumerate() {
            let chance = (2.0 * (log.re - logs[walker])).exp();
            if state.gap(&row) == 0.0 && (logs[walker] == f64::NEG_INFINITY || draw.real().abs() < chance) {
                (rows[walker], logs[walker]) = (row, log.re);
            }
        }
    }
    [kept, rows].concat()
}

/// The row with one site changed, or with two exchanged, which keeps their sum.
fn neighbour(state: &State, mut row: Vec<u8>, draw: &mut Draw) -> Vec<u8> {
    let [site, other] = [(); 2].map(|()| draw.below(row.len()));
    if row[site] != row[other] && state.values[site] == state.values[other] && draw.below(2) == 0 {
        row.swap(site, other);
    } else {
        let count = state.values[site].len();
        row[site] = ((usize::from(row[site]) + 1 + draw.below((count - 1).max(1))) % count) as u8;
    }
    row
}

/// The row with one site changed, or in a sector with two exchanged, if some tries find one.
pub(super) fn step(state: &State, row: &[u8], draw: &mut Draw) -> Option<Vec<u8>> {
    let count = if state.total().is_some() { 2 } else { 1 };
    let fits = |moved: &Vec<u8>| {
        moved.iter().zip(row).filter(|(a, b)| a != b).count() == count && state.gap(moved) == state.gap(row)
    };
    (0..16 * row.len()).map(|_| neighbour(state, row.to_vec(), draw)).find(fits)
}

/// A row near this one whose spins add up to the state's total, if it has one and a random descent reaches it.
pub(super) fn into_sector(state: &State, mut row: Vec<u8>, draw: &mut Draw) -> Vec<u8> {
    let mut gap = state.gap(&row);
    for _ in 0..16 * row.len() {
        if gap == 0.0 {
            break;
        }
        let moved = neighbour(state, row.clone(), draw);
        if state.gap(&moved) <= gap {
            (gap, row) = (state.gap(&moved), moved);
        }
    }
    row
}
