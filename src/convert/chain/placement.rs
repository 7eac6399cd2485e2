//! Which site of a chain takes each weight of a machine, and which spins the bonds carry.

use super::energy::Energy;
use crate::budget::{Budget, Stop};
use crate::model::{Entry, Rbm, Values};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// Up to this bond the grouping of Appendix B is kept, even if another has smaller tensors.
const MODEST_BOND: f64 = 64.0;
/// The most entries of all tensors together.
const MAX_ENTRIES: f64 = (1 << 24) as f64;

/// The sites `start`, `start + 1`, ... around the ring. A spin is carried over the `bonds` between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Stretch {
    start: usize,
    bonds: usize,
}

/// The part of a machine at one site. Its open spins are those of its three indices, some perhaps of several.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Cell {
    pub energy: Energy,
    /// The spins of the physical, left and right index, the slowest first.
    pub indices: [Vec<usize>; 3],
}

/// The spins of all layers in one list.
struct Spins<'a> {
    values: Vec<&'a Values>,
    biases: Vec<&'a Entry>,
    neighbours: Vec<Vec<(usize, &'a Entry)>>,
    visible: usize,
    /// The visible spins of one site.
    per_site: usize,
    sites: usize,
}

/// A cell for each run of `per_site` visible spins. The trace of their product is the machine without its factor.
///
/// Each spin has a stretch of the ring that is not all of it, and the bonds within the stretch hold its value, so the
/// trace sums over it once. Each bias and weight goes to one site that lies in the stretches of its spins.
pub(super) fn cells(rbm: &Rbm, per_site: usize, budget: &Budget) -> Result<Vec<Cell>, Stop> {
    let spins = Spins::new(rbm, per_site);
    let mut best = spins.place(false, budget)?;
    let (widest, mut entries) = spins.cost(&best.0);
    if widest > MODEST_BOND {
        let other = spins.place(true, budget)?;
        let (_, fewer) = spins.cost(&other.0);
        (best, entries) = if fewer < entries { (other, fewer) } else { (best, entries) };
    }
    if entries > MAX_ENTRIES {
        let widest = spins.cost(&best.0).0;
        return Err(Stop::Limit(format!(
            "the couplings reach too far: a bond of the MPS would have the size {widest:.3e}"
        )));
    }
    budget.allow(256 * entries as u128)?;
    spins.cut(&best.0, &best.1, budget)
}

impl<'a> Spins<'a> {
    fn new(rbm: &'a Rbm, per_site: usize) -> Self {
        let values: Vec<_> = rbm.layers.iter().flat_map(|layer| &layer.values).collect();
        let (mut neighbours, mut first) = (vec![Vec::new(); values.len()], 0);
        for k in 0..rbm.weights.len() {
            let next = first + rbm.layers[k].bias.len();
            for (row, column, weight) in rbm.couplings(k) {
                neighbours[first + row].push((next + column, weight));
                neighbours[next + column].push((first + row, weight));
            }
            first = next;
        }
        let (biases, visible) = (rbm.layers.iter().flat_map(|layer| &layer.bias).collect(), rbm.layers[0].bias.len());
        Spins { values, biases, neighbours, visible, per_site, sites: visible.div_ceil(per_site) }
    }

    fn distance(&self, from: usize, to: usize) -> usize {
        (to + self.sites - from) % self.sites
    }

    /// How far one goes from a site to reach a stretch.
    fn approach(&self, site: usize, stretch: Stretch) -> usize {
        if self.distance(stretch.start, site) <= stretch.bonds { 0 } else { self.distance(site, stretch.start) }
    }

    /// The shortest stretch that meets all of these. It passes the end of the chain only if that makes it shorter.
    fn meeting(&self, mut others: Vec<Stretch>) -> Stretch {
        others.sort_unstable();
        others.dedup();
        let from = |start| Stretch {
            start,
            bonds: others.iter().map(|&other| self.approach(start, other)).max().unwrap_or(0),
        };
        let candidates = others.iter().map(|other| from((other.start + other.bonds) % self.sites));
        let best = candidates.min_by_key(|own| (own.bonds, own.start + own.bonds >= self.sites, own.start));
        best.unwrap_or(Stretch { start: 0, bonds: 0 })
    }

    /// The stretch of each spin, and when it was placed. Hidden spins are placed outwards from the visible ones, each
    /// meeting its neighbours so far. With `carries_visible`, the nearest of them get one site, and the visible spins
    /// come to them.
    fn place(&self, carries_visible: bool, budget: &Budget) -> Result<(Vec<Stretch>, Vec<usize>), Stop> {
        let (count, mut placed) = (self.values.len(), 0);
        let (mut stretches, mut times) = (vec![Stretch { start: 0, bonds: 0 }; count], vec![usize::MAX; count]);
        let (mut queue, mut is_queued): (VecDeque<_>, Vec<_>) =
            ((0..self.visible).collect(), (0..count).map(|spin| spin < self.visible).collect());
        // How far each visible spin is carried backwards and forwards.
        let (mut reaches, mut unseen) = (vec![[0, 0]; self.visible], 0..count);
        while let Some(spin) = queue.pop_front().or_else(|| unseen.find(|&spin| times[spin] == usize::MAX)) {
            budget.poll()?;
            let neighbours = || self.neighbours[spin].iter().map(|pair| pair.0);
            let mut own = self
                .meeting(neighbours().filter(|&other| times[other] < placed).map(|other| stretches[other]).collect());
            if spin < self.visible {
                own.start = spin / self.per_site;
            } else if carries_visible && neighbours().any(|other| other < self.visible) {
                for other in neighbours().filter(|&other| other < self.visible) {
                    let (at, middle, [back, forth]) =
                        (self.distance(own.start, other / self.per_site), own.bonds / 2, reaches[other]);
                    reaches[other] = [back.max(at.saturating_sub(middle)), forth.max(middle.saturating_sub(at))];
                }
                own = Stretch { start: (own.start + own.bonds / 2) % self.sites, bonds: 0 };
            }
            (stretches[spin], times[spin], is_queued[spin]) = (own, placed, true);
            placed += 1;
            queue.extend(neighbours().filter(|&other| !std::mem::replace(&mut is_queued[other], true)));
        }
        for (own, [back, forth]) in stretches.iter_mut().zip(reaches) {
            *own = Stretch { start: self.distance(back, own.start), bonds: (back + forth).min(self.sites - 1) };
        }
        Ok((stretches, times))
    }

    /// The largest bond, and the entries of all tensors.
    fn cost(&self, stretches: &[Stretch]) -> (f64, f64) {
        let mut bonds = vec![1.0; self.sites];
        for (stretch, values) in stretches.iter().zip(&self.values) {
            (0..stretch.bonds).for_each(|k| bonds[(stretch.start + k) % self.sites] *= values.len() as f64);
        }
        let physical = self.values[..self.visible]
            .chunks(self.per_site)
            .map(|spins| spins.iter().map(|values| values.len() as f64).product::<f64>());
        let entries =
            physical.enumerate().map(|(site, size)| size * bonds[self.distance(1 % self.sites, site)] * bonds[site]);
        (bonds.iter().copied().fold(1.0, f64::max), entries.sum())
    }

    fn cut(&self, stretches: &[Stretch], times: &[usize], budget: &Budget) -> Result<Vec<Cell>, Stop> {
        let mut indices = vec![<[Vec<usize>; 3]>::default(); self.sites];
        let (mut present, mut terms) = (vec![Vec::new(); self.sites], vec![Vec::new(); self.sites]);
        for (spin, &Stretch { start, bonds }) in stretches.iter().enumerate() {
            budget.poll()?;
            if spin < self.visible {
                indices[spin / self.per_site][0].push(spin);
            }
            for k in 0..=bonds {
                let site = (start + k) % self.sites;
                present[site].push(spin);
                indices[site][1].extend((k > 0).then_some(spin));
                indices[site][2].extend((k < bonds).then_some(spin));
            }
            terms[start].push((vec![spin], self.biases[spin]));
            for &(other, weight) in self.neighbours[spin].iter().filter(|pair| times[pair.0] < times[spin]) {
                terms[(start + self.approach(start, stretches[other])) % self.sites].push((vec![other, spin], weight));
            }
        }
        Ok(indices
            .into_iter()
            .zip(present)
            .zip(terms)
            .map(|((indices, present), terms)| self.cell(indices, present, terms))
            .collect())
    }

    /// Numbers the spins of a site by their roles, so that the cells of a periodic machine come out equal.
    fn cell(&self, indices: [Vec<usize>; 3], present: Vec<usize>, terms: Vec<(Vec<usize>, &Entry)>) -> Cell {
        let (mut numbers, mut energy) = (FxHashMap::default(), Energy::default());
        let roles = indices.iter().flatten().map(|&spin| (spin, true));
        for (spin, is_open) in roles.chain(present.into_iter().map(|spin| (spin, false))) {
            numbers.entry(spin).or_insert_with(|| {
                energy.open.extend(is_open.then_some(energy.values.len()));
                energy.values.push(self.values[spin].clone());
                energy.values.len() - 1
            });
        }
        let local = |spins: Vec<usize>| spins.iter().map(|spin| numbers[spin]).collect::<Vec<_>>();
        let terms = terms.into_iter().filter(|term| *term.1 != Entry::ZERO);
        energy.terms = terms.map(|(spins, weight)| (local(spins), weight.clone())).collect();
        energy.terms.sort_by(|a, b| a.0.cmp(&b.0));
        Cell { energy, indices: indices.map(local) }
    }
}
