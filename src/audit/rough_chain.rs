//! An MPS in doubles: how far rounding may move an amplitude, and configurations drawn from the state.

use super::matrix::Matrix;
use super::provoke::Draw;
use super::sensitivity::doubles;
use super::{Refusal, SLACK, summation};
use crate::budget::Budget;
use crate::model::Mps;
use num_complex::Complex64;
use std::f64::consts::PI;

/// How many vectors of random phases estimate a sum of squares.
const PROBES: usize = 4;
/// A prime, so that the phases do not repeat with the bonds.
const PHASES: usize = 4099;

pub(super) struct RoughChain {
    /// The chain, and its adjoint, which is the same chain from its right end.
    from: [Direction; 2],
    sites: usize,
    log_factor: f64,
    phases: Vec<Complex64>,
}

struct Direction {
    /// A row, or for a ring the identity.
    end: Matrix,
    /// By tensor and physical index, each with its moduli.
    matrices: Vec<Vec<(Matrix, Matrix<f64>)>>,
}

/// What lies on one side of a bond. L is the product of it all.
struct Side {
    /// `|L|`, raised by `u` times the moduli of its terms, since it may be pure rounding.
    moduli: Matrix<f64>,
    /// The sum of `|L'|^2 |P|^2` over all ways to part L into `L' P`, with the squares taken entry by entry.
    variance: Matrix<f64>,
}

impl RoughChain {
    pub fn new(mps: &Mps, budget: &Budget) -> Result<Self, Refusal> {
        let mut matrices: Vec<Vec<Matrix>> = Vec::new();
        for tensor in &mps.tensors {
            let ([_, left, right], entries) = (tensor.shape, doubles(&tensor.entries, budget)?);
            matrices.push(entries.chunks(left * right).map(|part| Matrix::new(right, part.to_vec(), 0.0)).collect());
        }
        let [left, right] = match &mps.ends {
            Some([left, right]) => {
                [Matrix::new(left.len(), doubles(left, budget)?, 0.0), Matrix::new(1, doubles(right, budget)?, 0.0)]
            }
            None => [(); 2].map(|()| Matrix::identity(mps.tensor(0).shape[1])),
        };
        let direction = |end, turn: fn(&Matrix) -> Matrix| {
            let with_moduli = |matrix: Matrix| (matrix.clone(), matrix.moduli());
            let matrices = matrices.iter().map(|tensor| tensor.iter().map(turn).map(with_moduli).collect()).collect();
            Direction { end, matrices }
        };
        let mut draw = Draw::default();
        Ok(RoughChain {
            from: [direction(left, Matrix::clone), direction(right.adjoint(), Matrix::adjoint)],
            sites: mps.values.len(),
            log_factor: mps.factor.to_float(budget)?.norm().ln(),
            phases: (0..PHASES).map(|_| Complex64::cis(PI * draw.real())).collect(),
        })
    }

    /// The logarithm of the error allowed in an amplitude, whatever the order of contraction.
    ///
    /// Any order sums over each bond once, to join two blocks P and Q of consecutive matrices. With L and R the products
    /// outside them, an error E in `P Q` moves the amplitude by `trace(L E R)`, and `|E| <= g |P| |Q|`, where g is the
    /// roundings of one matrix product. Two terms for each site cover that:
    ///
    /// - `g trace(|L| |A| |R|)`, which bounds a contraction from either end, and errors that all have one sign.
    /// - `g sqrt(sum(|L|^2 |P|^2 |Q|^2 |R|^2))`, summed over every entry and every pair of blocks that meet at the bond.
    ///   It lets the errors of a block's entries add as independent ones do (Higham and Mary, SIAM J. Sci. Comput. 41,
    ///   A2815). It is the greater where the amplitude is small because L, the blocks and R cancel.
    ///
    /// The bound `g |A| |A| ... |A|` needs no such model, but exceeds the amplitudes of a long chain exponentially.
    pub fn level(&self, row: &[u8], u: f64) -> f64 {
        let sites = || row.iter().map(|&index| usize::from(index)).enumerate();
        let (lefts, mut rights) = (self.sides(0, sites(), u), self.sides(1, sites().rev(), u));
        rights.reverse();
        let mut logs = Vec::new();
        for (site, index) in sites() {
            let (moduli, right) = (&self.from[0].tensor(site)[index].1, &rights[site + 1]);
            let roundings = (SLACK + summation(moduli.columns)).ln();
            logs.push(roundings + lefts[site].moduli.times(moduli).log_overlap(&right.moduli));
            logs.push(roundings + lefts[site + 1].variance.log_overlap(&right.variance) / 2.0);
        }
        let top = logs.iter().copied().fold(f64::MIN, f64::max);
        self.log_factor + u.ln() + top + logs.iter().map(|log| (log - top).exp()).sum::<f64>().ln()
    }

    /// The side of each bond on which a walk from one end has been.
    ///
    /// The blocks would cost `N^2 D^3` to form. But if `|L|` with random phases is added to a probe at each bond, and the
    /// probe is multiplied on, its squared moduli have the sum over all blocks as their mean (Hutchinson's estimator).
    /// [`PROBES`] of them fall 100 times short with a chance of about 1e-7, which the root and [`SLACK`] absorb.
    fn sides(&self, from: usize, walk: impl Iterator<Item = (usize, usize)>, u: f64) -> Vec<Side> {
        let (direction, mut phases) = (&self.from[from], self.phases.iter().cycle());
        let mut scattered = |moduli: &Matrix<f64>| {
            let entries = moduli.entries.repeat(PROBES).into_iter().zip(&mut phases).map(|(size, phase)| size * phase);
            Matrix { columns: moduli.columns, entries: entries.collect(), log_scale: moduli.log_scale }
        };
        let mut product = direction.end.clone();
        let mut probes = scattered(&product.moduli());
        let mut sides = vec![Side::new(product.moduli(), &probes)];
        for (site, index) in walk {
            let (matrix, moduli) = &direction.tensor(site)[index];
            product = product.times(matrix);
            let moduli = product.moduli().plus(&sides[sides.len() - 1].moduli.times(moduli).scaled(u));
            probes = probes.times(matrix).plus(&scattered(&moduli));
            sides.push(Side::new(moduli, &probes));
        }
        sides
    }

    /// About `count` configurations, drawn site by site (Ferris and Vidal, Phys. Rev. B 85, 165146), or fewer if the
    /// budget runs out.
    ///
    /// Every other one has its probabilities flattened, to reach the rare values of a state with a sharp peak. A ring is a
    /// sum of open chains, one for each index of its outer bond, and those are drawn from in turn.
    pub fn draw(&self, count: usize, budget: &Budget) -> Vec<Vec<u8>> {
        let (chains, mut draw) = (self.from[0].end.rows(), Draw::default());
        let mut rows = Vec::new();
        for chain in 0..chains {
            let Some(environments) = self.environments(chain, budget) else { break };
            for k in (0..count.div_ceil(chains)).take_while(|_| budget.poll().is_ok()) {
                let (mut left, power) = (self.from[0].end.row(chain), if k % 2 == 0 { 1.0 } else { 0.25 });
                let choose = |(site, environment): (usize, &Matrix)| {
                    let mut nexts: Vec<_> = self.from[0].tensor(site).iter().map(|(a, _)| left.times(a)).collect();
                    let weight = |next: &Matrix| power * next.times(environment).log_overlap(next);
                    let index = draw.by_logarithms(nexts.iter().map(weight))?;
                    left = nexts.swap_remove(index);
                    Some(index as u8)
                };
                rows.extend(environments.iter().enumerate().map(choose).collect::<Option<Vec<u8>>>());
            }
        }
        rows
    }

    /// For each site, the sum of `R dagger(R)` over the configurations of the sites after it.
    fn environments(&self, chain: usize, budget: &Budget) -> Option<Vec<Matrix>> {
        let end = self.from[1].end.row(chain);
        let mut environments = vec![end.adjoint().times(&end)];
        for site in (1..self.sites).rev() {
            budget.poll().ok()?;
            let pairs = self.from[0].tensor(site).iter().zip(self.from[1].tensor(site));
            let terms =
                pairs.map(|((a, _), (adjoint, _))| a.times(&environments[self.sites - 1 - site]).times(adjoint));
            environments.push(terms.reduce(|sum, term| sum.plus(&term))?);
        }
        environments.reverse();
        Some(environments)
    }
}

impl Direction {
    fn tensor(&self, site: usize) -> &[(Matrix, Matrix<f64>)] {
        &self.matrices[site % self.matrices.len()]
    }
}

impl Side {
    fn new(moduli: Matrix<f64>, probes: &Matrix) -> Self {
        let size = moduli.entries.len();
        let mean = |at| probes.entries[at..].iter().step_by(size).map(Complex64::norm_sqr).sum::<f64>() / PROBES as f64;
        Side { variance: Matrix::new(moduli.columns, (0..size).map(mean).collect(), 2.0 * probes.log_scale), moduli }
    }
}
