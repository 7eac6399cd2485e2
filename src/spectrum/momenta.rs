//! A real symmetric matrix cut into sectors of momentum, so that only those need be factorised.
//!
//! Shifts, reflections and flips of the sites are guesses. One counts only if it permutes the rows and keeps every entry.
//!
//! **Sectors.** Let commuting permutations keep H. For a character `c` of their group, the vectors with `v(g x) = c(g) v(x)`
//! are an invariant subspace, and those of all characters are orthogonal and span everything. An orbit of m rows gives one
//! unit vector `|r>`, with the entry `c(g)/sqrt(m)` at `g r`, if c is 1 wherever `g r = r`. The entry of H between `|r>`
//! and `|s>` is `sqrt(m_r/m_s)` times the sum of `H[r, g s] c(g)` over the rows `g s`. Conjugate characters have the same
//! eigenvalues.
//!
//! **Real form.** With `|r>` and `i |r>` as a real basis, each eigenvalue comes twice, which accounts for the conjugate
//! too. A *mirror* R, which keeps H and has `R R = 1` and `R g R = 1/g`, halves that. For `v(x) -> conj(v(R x))` maps the
//! sector to itself and commutes with H, so H is real on an orthonormal basis that it fixes. If `R s = g r`, it exchanges
//! `a = |r>/sqrt(c(g))` with `b = |s>/sqrt(c(g))`, and so fixes `a + b` and `i (a - b)`.

use super::floats::{Floats, add_multiple, dot};
use super::pattern::{Cell, Pattern};
use crate::budget::{Budget, Stop};
use crate::number::scramble::scramble;
use crate::number::{Ball, Rational};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// The most elements of the group.
const MAX_ORDER: usize = 1 << 10;

type Permutation = Vec<u32>;

/// The images of a matrix's rows under the symmetries that a lattice may have, each with its order. The last is the
/// reversal of the sites. `states` are the rows' places in `digits`, which has the digit of each site in each state.
pub(super) fn guesses<'a>(
    digits: &'a [Vec<u16>],
    states: &'a [u32],
) -> impl Iterator<Item = (Option<Permutation>, usize)> + 'a {
    let sites = digits.len();
    let keys = move |to: &dyn Fn(usize) -> usize, is_flipped: bool| {
        let mut keys = vec![0u64; states.len()];
        for (site, digits) in digits.iter().enumerate() {
            let (weight, top) = (scramble(to(site) as u64 + 1), digits.iter().copied().max().unwrap_or(0));
            for (key, &state) in keys.iter_mut().zip(states) {
                let digit = if is_flipped { top - digits[state as usize] } else { digits[state as usize] };
                *key = key.wrapping_add(weight.wrapping_mul(digit.into()));
            }
        }
        keys
    };
    let rows: FxHashMap<u64, u32> = keys(&|site| site, false).into_iter().zip(0..).collect();
    // One coordinate of a site, given by its length and its stride, is shifted. The longest come first.
    let axes = (2..=sites).rev().flat_map(move |length| {
        (1..=sites / length).filter(move |stride| sites.is_multiple_of(stride * length)).map(move |s| Some((length, s)))
    });
    axes.map(|axis| (axis, false)).chain([(None, true), (None, false)]).map(move |(axis, is_flipped)| {
        let to = |site: usize| match axis {
            Some((length, stride)) if site / stride % length + 1 == length => site + stride - length * stride,
            Some((_, stride)) => site + stride,
            None if is_flipped => site,
            None => sites - 1 - site,
        };
        (keys(&to, is_flipped).iter().map(|key| rows.get(key).copied()).collect(), axis.map_or(2, |axis| axis.0))
    })
}

struct Orbit {
    first: u32,
    size: u32,
    /// The elements that leave `first` where it is.
    stabiliser: Vec<u32>,
}

/// A group of commuting symmetries. Its elements and its characters are numbered in the mixed radix of `orders`.
pub(super) struct Momenta {
    orders: Vec<usize>,
    orbits: Vec<Orbit>,
    /// The orbit of each row, and an element that takes the orbit's first row there.
    places: Vec<(u32, u32)>,
    mirror: Option<Permutation>,
}

/// The real coordinates that an orbit's vector has a part in, each with the angle of its coefficient, and the modulus of those.
type Share = (SmallVec<[(u32, usize); 2]>, f64);

impl Momenta {
    /// From those `guesses` that keep a matrix, in which cells of one `colour` are equal. None if there is none.
    pub fn find(
        pattern: &Pattern,
        colours: &[u32],
        guesses: impl Iterator<Item = (Option<Permutation>, usize)>,
        budget: &Budget,
    ) -> Result<Option<Momenta>, Stop> {
        let side = pattern.side() as u32;
        let all = |holds: &dyn Fn(u32) -> bool| (0..side).all(holds);
        let (mut generators, mut mirror) = (Vec::<(Permutation, usize)>::new(), None);
        let mut momenta = Momenta::new(side, &generators);
        for (guess, order) in guesses {
            budget.poll()?;
            let Some(guess) = guess else { continue };
            let at = |map: &Permutation, row: u32| map[row as usize];
            let orbit = |row: u32| momenta.places[row as usize].0;
            let joins_orbits = !all(&|row| orbit(at(&guess, row)) == orbit(row));
            // A map of which a power is the identity is a permutation.
            if !joins_orbits && order != 2
                || !keeps(pattern, colours, &guess)
                || !all(&|row| (0..order).fold(row, |row, _| at(&guess, row)) == row)
            {
                continue;
            }
            let commutes = |(g, _): &(Permutation, usize)| all(&|row| at(g, at(&guess, row)) == at(&guess, at(g, row)));
            if !generators.iter().all(commutes) {
                mirror = if order == 2 { Some(guess) } else { mirror };
            } else if joins_orbits && momenta.order() * order <= MAX_ORDER {
                generators.push((guess, order));
                momenta = Momenta::new(side, &generators);
            }
        }
        let inverts = |mirror: &Permutation| {
            let twice = |g: &Permutation, row: u32| g[mirror[g[mirror[row as usize] as usize] as usize] as usize];
            generators.iter().all(|(g, _)| all(&|row| twice(g, row) == row))
        };
        Ok((!generators.is_empty()).then(|| Momenta { mirror: mirror.filter(inverts), ..momenta }))
    }

    fn new(side: u32, generators: &[(Permutation, usize)]) -> Momenta {
        let (mut orbits, mut places) = (Vec::new(), vec![(u32::MAX, 0); side as usize]);
        for first in 0..side {
            if places[first as usize].0 != u32::MAX {
                continue;
            }
            let mut images = vec![first];
            for (generator, order) in generators {
                let count = images.len();
                (0..count * (order - 1)).for_each(|element| images.push(generator[images[element] as usize]));
            }
            (0..).zip(&images).for_each(|(element, &row)| places[row as usize] = (orbits.len() as u32, element));
            let stabiliser: Vec<u32> = (0..).zip(&images).filter(|pair| *pair.1 == first).map(|pair| pair.0).collect();
            orbits.push(Orbit { first, size: (images.len() / stabiliser.len()) as u32, stabiliser });
        }
        Momenta { orders: generators.iter().map(|generator| generator.1).collect(), orbits, places, mirror: None }
    }

    /// The number of elements.
    pub fn order(&self) -> usize {
        self.orders.iter().product()
    }

    /// At least the rows of each sector's real form.
    pub fn side(&self) -> usize {
        self.orbits.len() * if self.mirror.is_none() && self.orders.iter().any(|&order| order > 2) { 2 } else { 1 }
    }

    /// Angles are counted in these parts of a turn, so that half a character's and a right angle are whole.
    fn turn(&self) -> usize {
        4 * self.order()
    }

    /// The angle of a character at each element.
    fn angles(&self, mut character: usize) -> Vec<usize> {
        let mut angles = vec![0];
        for &order in &self.orders {
            let (count, step) = (angles.len(), character % order * (self.turn() / order));
            (0..count * (order - 1)).for_each(|element| angles.push((angles[element] + step) % self.turn()));
            character /= order;
        }
        angles
    }

    /// The share of each orbit in the real form of a sector, the number of its coordinates, and how often each of its
    /// eigenvalues counts for the sector and its conjugate.
    fn basis(&self, angles: &[usize]) -> (Vec<Share>, u32, usize) {
        let (turn, mut count) = (self.turn(), 0);
        let is_real = angles.iter().all(|angle| 2 * angle % turn == 0);
        let mut shares: Vec<Share> = vec![Default::default(); self.orbits.len()];
        for (own, orbit) in self.orbits.iter().enumerate() {
            if !shares[own].0.is_empty() || orbit.stabiliser.iter().any(|&element| angles[element as usize] != 0) {
                continue;
            }
            match self.mirror.as_ref().map(|mirror| self.places[mirror[orbit.first as usize] as usize]) {
                None if is_real => shares[own] = (smallvec![(count, 0)], 1.0),
                None => shares[own] = (smallvec![(count, 0), (count + 1, turn / 4)], 1.0),
                Some((other, element)) => {
                    let angle = turn - angles[element as usize] / 2;
                    let pair = |quarters: usize| smallvec![(count, angle), (count + 1, angle + quarters * turn / 4)];
                    shares[own] = (pair(1), std::f64::consts::FRAC_1_SQRT_2);
                    shares[other as usize] = match other as usize == own {
                        true => (smallvec![(count, angle)], 1.0),
                        false => (pair(3), std::f64::consts::FRAC_1_SQRT_2),
                    };
                }
            }
            count += shares[own].0.len() as u32;
        }
        (shares, count, if is_real || self.mirror.is_none() { 1 } else { 2 })
    }

    /// [`Floats::count_below`], sector by sector.
    pub fn count_below(&self, whole: &Floats, level: f64, lifted: &[Vec<f64>]) -> Result<(usize, f64), Stop> {
        let turn = self.turn();
        let cosine = |angle: usize| Ball::root_of_unity(&Rational::new(angle as i64, turn as i64), 64).re().mid_f64();
        let cosines: Vec<f64> =
            (0..turn).map(|at| if 4 * at % (2 * turn) == turn { 0.0 } else { cosine(at) }).collect();
        let in_sector = |character: usize| {
            let angles = self.angles(character);
            // Of two conjugate characters, the one with the lesser angles stands for both.
            let is_second = angles.iter().copied().gt(angles.iter().map(|angle| (turn - angle) % turn));
            let (shares, side, copies) = self.basis(&angles);
            if is_second || side == 0 {
                return Ok((0, f64::INFINITY));
            }
            let sector =
                Sector { momenta: self, angles: &angles, shares: &shares, side: side as usize, cosines: &cosines };
            let (pattern, values, radii) = sector.matrix(whole);
            let floats = Floats { pattern: &pattern, values, radii, momenta: None, budget: whole.budget };
            floats.count_below(level, &sector.projected(lifted)).map(|(count, bound)| (copies * count, bound))
        };
        let found = (0..self.order()).into_par_iter().map(in_sector).collect::<Result<Vec<_>, Stop>>()?;
        Ok(found.into_iter().fold((0, f64::INFINITY), |all, own| (all.0 + own.0, all.1.min(own.1))))
    }
}

/// Whether moving rows and columns alike leaves every row with the same cells.
fn keeps(pattern: &Pattern, colours: &[u32], map: &[u32]) -> bool {
    let (mut moved, mut found) = (Vec::new(), Vec::new());
    pattern.rows().zip(map).all(|(cells, &image)| {
        let key = |column: u32, cell: &Cell| u64::from(column) << 32 | u64::from(colours[cell.value as usize]);
        moved.clear();
        moved.extend(cells.iter().map(|cell| key(map[cell.column as usize], cell)));
        moved.sort_unstable();
        found.clear();
        found.extend(pattern.row(image as usize).iter().map(|cell| key(cell.column, cell)));
        found.sort_unstable();
        moved == found
    })
}

/// The real form of one sector.
struct Sector<'a> {
    momenta: &'a Momenta,
    angles: &'a [usize],
    shares: &'a [Share],
    side: usize,
    cosines: &'a [f64],
}

impl Sector<'_> {
    /// The cosine of one angle less another, which is below two turns.
    fn cosine(&self, angle: usize, less: usize) -> f64 {
        self.cosines[(angle + 2 * self.cosines.len() - less) % self.cosines.len()]
    }

    /// Its cells, with the value and the radius of each.
    ///
    /// The cosine errs by under two roundings of 1, and the scale and the products add under eight.
    fn matrix(&self, whole: &Floats) -> (Pattern, Vec<f64>, Vec<f64>) {
        let Momenta { orbits, places, .. } = self.momenta;
        let (mut rows, mut values, mut radii) = (vec![Vec::new(); self.side], Vec::new(), Vec::new());
        for (orbit, (own, own_scale)) in orbits.iter().zip(self.shares) {
            for cell in whole.pattern.row(orbit.first as usize) {
                let (other, element) = places[cell.column as usize];
                let (columns, other_scale) = &self.shares[other as usize];
                let scale =
                    own_scale * other_scale * (f64::from(orbit.size) / f64::from(orbits[other as usize].size)).sqrt();
                let (value, radius) = (whole.values[cell.value as usize], whole.radii[cell.value as usize]);
                for (&(row, row_angle), &(column, angle)) in
                    own.iter().flat_map(|a| columns.iter().map(move |b| (a, b)))
                {
                    let cosine = self.cosine(angle + self.angles[element as usize], row_angle);
                    if cosine != 0.0 {
                        rows[row as usize].push(Cell { column, value: values.len() as u32 });
                        values.push(value * scale * cosine);
                        radii.push((1.001 * radius + 8.0 * f64::EPSILON * value.abs()) * scale);
                    }
                }
            }
        }
        let mut pattern = Pattern::default();
        rows.into_iter().for_each(|row| pattern.push_row(row));
        (pattern, values, radii)
    }

    /// About an orthonormal basis of the part in this sector of what some eigenvectors span. Nothing rests on it.
    fn projected(&self, vectors: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let (Momenta { orbits, places, .. }, mut basis) = (self.momenta, Vec::<Vec<f64>>::new());
        for (vector, less) in vectors.iter().flat_map(|vector| [(vector, 0), (vector, self.cosines.len() / 4)]) {
            let mut part = vec![0.0; self.side];
            for (&(orbit, element), entry) in places.iter().zip(vector) {
                let (own, scale) = &self.shares[orbit as usize];
                let entry = entry * scale / f64::from(orbits[orbit as usize].size).sqrt();
                for &(row, angle) in own {
                    part[row as usize] += entry * self.cosine(angle + self.angles[element as usize], less);
                }
            }
            for other in &basis {
                let share = dot(other, &part);
                add_multiple(&mut part, -share, other);
            }
            let length = dot(&part, &part).sqrt();
            basis.extend((length > 0.01).then(|| part.iter().map(|x| x / length).collect()));
        }
        basis
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::number::RealBall;

    /// Spins on a ring, exchanged with their first and second neighbours. A `twist` weights the pairs after an up spin,
    /// which no reflection keeps. A `flaw` weights the first pair.
    fn ring(sites: usize, twist: u32, flaw: u32) -> (Pattern, Vec<Vec<u16>>) {
        let bit = |state: u32, site: usize| state >> (site % sites) & 1;
        let mut pattern = Pattern::default();
        for state in 0..1u32 << sites {
            let pairs = (0..sites).flat_map(|site| [(site, 1), (site, 2)]);
            pattern.push_row(pairs.map(|(site, step)| {
                let differ = bit(state, site) ^ bit(state, site + step);
                let extra = twist * bit(state, site + sites - 1) + flaw * u32::from(site == 0);
                Cell {
                    column: state ^ differ << site ^ differ << ((site + step) % sites),
                    value: step as u32 - 1 + 2 * extra,
                }
            }));
        }
        (pattern, (0..sites).map(|site| (0..1 << sites).map(|state| bit(state, site) as u16).collect()).collect())
    }

    #[test]
    fn sectors_count_the_levels_that_the_whole_matrix_has() {
        let budget = Budget::generous();
        // The sites, the twist, the flaw, and then the order of the group and whether it has a mirror.
        for (sites, twist, flaw, order, has_mirror) in
            [(6, 0, 0, 12, true), (7, 0, 0, 14, true), (8, 0, 0, 16, true), (6, 1, 0, 6, false), (7, 0, 1, 2, false)]
        {
            let ((pattern, digits), states) = (ring(sites, twist, flaw), Vec::from_iter(0..1 << sites));
            let momenta = Momenta::find(&pattern, &[0, 1, 2, 3], guesses(&digits, &states), &budget).unwrap().unwrap();
            assert_eq!((momenta.order(), momenta.mirror.is_some()), (order, has_mirror), "{sites} {twist} {flaw}");
            let whole = Floats::new(&pattern, &[0.05, 0.021, 0.033, 0.047].map(RealBall::from_f64), &budget);
            let entry = |row: usize, column: usize| {
                let cells = pattern.row(row).iter().filter(|cell| cell.column as usize == column);
                cells.map(|cell| whole.values[cell.value as usize]).sum::<f64>().into()
            };
            let (levels, vectors) =
                certensor_dense::Floats::from_fn(1 << sites, 1 << sites, &entry).hermitian_eigenpairs().unwrap();
            // Just above and below each level, with the vectors of those below lifted away.
            for count in (0..40).filter(|&count| count == 0 || levels[count] - levels[count - 1] > 1e-6) {
                let lifted = Vec::from_iter((0..count).map(|k| (0..1 << sites).map(|j| vectors.at(j, k).re).collect()));
                let (below, bound) = momenta.count_below(&whole, levels[count] - 1e-9, &lifted).unwrap();
                assert!(below == count && levels[count] - bound < 2e-9, "{sites} {twist} {flaw}: {below} for {count}");
                assert!(momenta.count_below(&whole, levels[count] + 1e-9, &lifted).unwrap().0 > count);
            }
        }
    }
}
