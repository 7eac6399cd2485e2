//! Lower bounds on eigenvalues, computed in doubles and with every rounding counted.

use super::cholesky::Triangle;
use super::floats::{Floats, LIFT, dot};
use crate::budget::Stop;

/// The most rows of a dense factorisation.
pub(super) const MAX_DENSE: usize = 1 << 14;
/// Twice the unit roundoff. The spare factor covers second orders, and the roundings of the bounds themselves.
const EPSILON: f64 = f64::EPSILON;
/// More than all that underflow can lose.
const UNDERFLOW: f64 = 1e-200;

impl Floats<'_> {
    /// A lower bound on the eigenvalues, with a row and its column perhaps left out.
    ///
    /// It is Gershgorin's theorem for `diag(y)^-1 H diag(y)`, with positive weights y: no eigenvalue is below the least
    /// of `(H[j, j] y[j] - sum(|H[j, k]| y[k]))/y[j]`. A sum of t products errs by under t roundings of its moduli.
    pub fn disc_bound(&self, weights: &[f64], left_out: Option<usize>) -> f64 {
        let row_bound = |row: usize| {
            let (mut sum, mut moduli) = (0.0, 0.0);
            for cell in self.pattern.row(row).iter().filter(|cell| Some(cell.column as usize) != left_out) {
                let (value, radius) = (self.values[cell.value as usize], self.radii[cell.value as usize]);
                let least = if cell.column as usize == row { value } else { -value.abs() } - radius;
                sum += least * weights[cell.column as usize];
                moduli += least.abs() * weights[cell.column as usize];
            }
            let error = (self.pattern.row(row).len() + 4) as f64 * EPSILON * moduli + UNDERFLOW;
            let bound = ((sum - error) / weights[row]).next_down();
            if weights[row] > 0.0 && bound.is_finite() { bound } else { f64::NEG_INFINITY }
        };
        (0..self.side()).filter(|&row| Some(row) != left_out).map(row_bound).fold(f64::INFINITY, f64::min)
    }

    /// That bound, with weights that bring it above `level` if no entry off the diagonal is positive and the
    /// eigenvalues are above it: `y = (H - level)^-1 1` is then positive, and row j gives `level + 1/y[j]`.
    ///
    /// With one row left out, Cauchy's interlacing makes it a bound on the second eigenvalue of the whole.
    pub fn perron_bound(&self, level: f64, left_out: Option<usize>) -> Result<f64, Stop> {
        let tolerance = 0.01 / (self.side() as f64).sqrt();
        Ok(self.disc_bound(&self.solve(level, &[], left_out, vec![1.0; self.side()], tolerance)?, left_out))
    }

    /// About how far below its level [`Floats::count_below`] ends.
    pub fn blur(&self) -> f64 {
        2.0 * EPSILON * (self.side() as f64 + 256.0).powi(2)
    }

    /// A count and a bound just under `level`, such that at most so many eigenvalues are below the bound.
    ///
    /// Cholesky's method runs on `A = H - level + LIFT X X'`, for the k vectors X in `lifted`, and skips m rows that have
    /// no positive pivot. On the others it finds `L L' = A + E` with `|E| <= g |L| |L'|`, for `g = (n + 1) u/(1 - (n + 1) u)`
    /// and any order of summation (Higham, Accuracy and Stability of Numerical Algorithms, Theorem 10.3). So the norm of E
    /// is at most `g/(1 - g)` times the trace of A, and `L L'` has no negative eigenvalue. On the vectors that vanish at
    /// the skipped rows and are orthogonal to X, a space of codimension k + m at most, H is thus at least `level` less
    /// that error and the one in forming A. Courant and Fischer's theorem gives the count.
    pub fn count_below(&self, level: f64, lifted: &[Vec<f64>]) -> Result<(usize, f64), Stop> {
        let mut triangle = Triangle::new(self.side(), self.budget)?;
        // The norm of a symmetric matrix is at most its greatest sum of moduli in a row.
        let (mut radii, mut moduli) = (vec![0.0; self.side()], vec![0.0; self.side()]);
        let (mut trace, mut longest) = (0.0, 0);
        for (row, cells) in self.pattern.rows().enumerate() {
            self.budget.poll()?;
            longest = longest.max(cells.len());
            for cell in cells.iter().filter(|cell| cell.column as usize <= row) {
                let (column, value) = (cell.column as usize, cell.value as usize);
                *triangle.entry(row, column) += self.values[value];
                for end in [row, column] {
                    radii[end] += self.radii[value];
                    moduli[end] += self.values[value].abs();
                }
            }
            lifted.iter().for_each(|vector| triangle.add_to_row(row, LIFT * vector[row], vector));
            *triangle.entry(row, row) -= level;
            trace += triangle.entry(row, row).abs();
        }
        let greatest = |sums: Vec<f64>| sums.into_iter().fold(0.0, f64::max);
        let size = greatest(moduli) + level.abs() + LIFT * lifted.iter().map(|x| dot(x, x)).sum::<f64>();
        let forming = 1.001 * greatest(radii) + (longest + lifted.len() + 4) as f64 * EPSILON * size;
        let error = forming + (self.side() + 2) as f64 * EPSILON * trace + UNDERFLOW;
        let skipped = triangle.factorise(self.budget)?;
        let bound = if (error + trace).is_finite() { (level - error).next_down() } else { f64::NEG_INFINITY };
        Ok((lifted.len() + skipped, bound))
    }
}
