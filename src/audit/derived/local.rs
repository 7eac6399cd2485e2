//! Ratios of amplitudes, and the local energies that are sums of them.
//!
//! A program may compute the two amplitudes apart, so a ratio is allowed what both are.

use super::{Derived, Warp, narrow, wide};
use crate::audit::hamiltonian::{Hamiltonian, changed};
use crate::audit::{PREC, Reference, Refusal, SLACK, exponential, middle, summation};
use crate::budget::Budget;
use crate::number::{Ball, RealBall};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// An amplitude whose logarithm is allowed more than this is too near 0 to divide by.
const VANISHING: f64 = 0.25;
/// The most amplitudes that are found together, and the most that are kept for a diagnosis.
const TOGETHER: usize = 1 << 16;
const REMEMBERED: usize = 1 << 12;

/// The logarithm of `after/before`.
fn ratio(before: &Reference, after: &Reference) -> Reference {
    match (before, after) {
        (Reference::Open(_), _) => before.clone(),
        (Reference::Known { value, allowance }, after) if *allowance < VANISHING => match after {
            Reference::Known { value: log, allowance: more } => {
                Reference::Known { value: log.sub(value, PREC), allowance: allowance + more }
            }
            // What rounding leaves of the one amplitude is divided by the other, which is within a factor of 2.
            Reference::Vanishing { amplitude, level } => Reference::Vanishing {
                amplitude: amplitude.mul(&exponential(&value.neg()), PREC),
                level: level - middle(value).re + std::f64::consts::LN_2,
            },
            other => other.clone(),
        },
        _ => Reference::Excused,
    }
}

impl Derived {
    pub(super) fn ratios(&self, pairs: &[u8], u: f64, budget: &Budget) -> Result<Vec<Reference>, Refusal> {
        let amplitudes = self.state.references(pairs, u, None, budget)?;
        Ok(amplitudes.par_chunks(2).map(|pair| ratio(&pair[0], &pair[1])).collect())
    }

    pub(super) fn local_energies(
        &self,
        hamiltonian: &Hamiltonian,
        rows: &[u8],
        u: f64,
        budget: &Budget,
    ) -> Result<Vec<Reference>, Refusal> {
        let (sites, mut found) = (hamiltonian.sizes.len(), Vec::new());
        for rows in rows.chunks(sites * TOGETHER.div_ceil(hamiltonian.row_length() + 1)) {
            budget.poll()?;
            let (mut places, mut needed) = (FxHashMap::default(), Vec::new());
            let mut place = |row: Vec<u8>| {
                *places.entry(row.clone()).or_insert_with(|| {
                    needed.push(row);
                    needed.len() - 1
                })
            };
            let entries = |row: &[u8]| {
                let (state, mut entries) = (wide(row), Vec::new());
                let own = place(row.into());
                let visit = |changes: &[_], value, roundings| {
                    entries.push((place(narrow(&changed(&state, changes))), value, roundings))
                };
                hamiltonian.row(&state, visit).map(|()| (own, entries))
            };
            let rows = Vec::from_iter(rows.chunks(sites).map(entries));
            let amplitudes = self.amplitudes(needed, u, budget)?;
            found.par_extend(rows.into_par_iter().map(|row| {
                let Some((own, entries)) = row else {
                    return Reference::Open("it is not in the operator's basis".into());
                };
                let (mut sum, mut allowance, in_sum) = (Ball::zero(), 0.0, SLACK + summation(entries.len()));
                if let lacking @ (Reference::Excused | Reference::Open(_)) = ratio(&amplitudes[own], &amplitudes[own]) {
                    return lacking;
                }
                for (other, entry, roundings) in entries {
                    let (ratio, error) = match self.warped(ratio(&amplitudes[own], &amplitudes[other])) {
                        Reference::Known { value, allowance } => {
                            (exponential(&value), middle(&value).re.exp() * allowance.exp_m1())
                        }
                        Reference::Vanishing { amplitude, level } => (amplitude, level.exp()),
                        other => return other,
                    };
                    allowance += entry.size() * error + u * (roundings + in_sum * entry.size()) * middle(&ratio).norm();
                    sum = sum.add(&ratio.mul(&entry.ball(), PREC), PREC);
                }
                Reference::known(sum, allowance + u * hamiltonian.floor)
            }));
        }
        Ok(found)
    }

    fn warped(&self, ratio: Reference) -> Reference {
        let Reference::Known { value, allowance } = &ratio else { return ratio };
        let (value, stretch) = match self.warp {
            Warp::None | Warp::Uncentred => return ratio,
            Warp::Power(power) => (value.scale(&RealBall::from_f64(power), PREC), power.abs()),
            Warp::Modulus => (Ball::real(value.re().clone()), 1.0),
            Warp::Conjugate => (value.conj(), 1.0),
        };
        Reference::Known { value, allowance: stretch * allowance }
    }

    /// The references of some configurations. A diagnosis asks for the same few again and again.
    fn amplitudes(&self, rows: Vec<Vec<u8>>, u: f64, budget: &Budget) -> Result<Vec<Reference>, Refusal> {
        let kept = || self.memo.amplitudes.lock().expect("nothing panics while it is held");
        let known: Option<Vec<Reference>> = {
            let kept = kept();
            rows.iter().map(|row| kept.get(row).cloned()).collect()
        };
        if let Some(known) = known {
            return Ok(known);
        }
        let found = self.state.references(&rows.concat(), u, None, budget)?;
        if rows.len() <= REMEMBERED && kept().len() < TOGETHER {
            kept().extend(rows.into_iter().zip(found.clone()).filter(|(_, each)| !matches!(each, Reference::Open(_))));
        }
        Ok(found)
    }
}
