//! Lower bounds on eigenvalues, computed in doubles and with every rounding counted.

use super::cholesky::Triangle;
use super::floats::{Floats, LIFT, dot};
use crate::budget::Stop;
use certensor_dense::SparseSymmetric;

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
        2.0 * EPSILON * (self.factorised_side() as f64 + 256.0).powi(2)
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
        if let Some(momenta) = self.momenta {
            return momenta.count_below(self, level, lifted);
        }
        // The norm of a symmetric matrix is at most its greatest sum of moduli in a row.
        let (mut radii, mut moduli) = (vec![0.0; self.side()], vec![0.0; self.side()]);
        let (mut lower, mut trace, mut longest) = (Vec::new(), 0.0, 0);
        for (cells, row) in self.pattern.rows().zip(0..) {
            self.budget.poll()?;
            longest = longest.max(cells.len());
            let mut diagonal = 0.0;
            for cell in cells.iter().filter(|cell| cell.column <= row) {
                let value = self.values[cell.value as usize];
                if cell.column == row {
                    diagonal += value
                } else {
                    lower.push((row, cell.column, value))
                }
                for end in [row, cell.column] {
                    radii[end as usize] += self.radii[cell.value as usize];
                    moduli[end as usize] += value.abs();
                }
            }
            diagonal -= level;
            lower.push((row, row, diagonal));
            trace += diagonal.abs() + LIFT * lifted.iter().map(|x| x[row as usize].powi(2)).sum::<f64>();
        }
        let greatest = |sums: Vec<f64>| sums.into_iter().fold(0.0, f64::max);
        let size = greatest(moduli) + level.abs() + LIFT * lifted.iter().map(|x| dot(x, x)).sum::<f64>();
        let forming = 1.001 * greatest(radii) + (longest + lifted.len() + 4) as f64 * EPSILON * size;
        let error = forming + (self.side() + 2) as f64 * EPSILON * trace + UNDERFLOW;
        let is_positive = lifted.is_empty() && self.has_sparse_factor(&lower)?;
        let skipped = if is_positive { 0 } else { self.skipped_rows(&lower, lifted)? };
        let bound = if (error + trace).is_finite() { (level - error).next_down() } else { f64::NEG_INFINITY };
        Ok((lifted.len() + skipped, bound))
    }

    fn skipped_rows(&self, lower: &[(u32, u32, f64)], lifted: &[Vec<f64>]) -> Result<usize, Stop> {
        let mut triangle = Triangle::new(self.side(), self.budget)?;
        lower.iter().for_each(|&(row, column, value)| *triangle.entry(row as usize, column as usize) += value);
        for row in 0..self.side() {
            self.budget.poll()?;
            lifted.iter().for_each(|vector| triangle.add_to_row(row, LIFT * vector[row], vector));
        }
        triangle.factorise(self.budget)
    }

    /// Whether Cholesky's method runs to its end in an order that keeps a large matrix sparse. `false` says nothing.
    ///
    /// The library multiplies by the inverses of pivots, and those few more roundings are within the spare factor.
    fn has_sparse_factor(&self, lower: &[(u32, u32, f64)]) -> Result<bool, Stop> {
        const LEAST_SIDE: usize = 1 << 10;
        let is_sparse = self.side() >= LEAST_SIDE && lower.len() < self.side() * self.side() / 32;
        let Some(matrix) = is_sparse.then(|| SparseSymmetric::new(self.side(), lower)).flatten() else {
            return Ok(false);
        };
        // It cannot be interrupted, so it must surely end in time.
        let seconds = (matrix.factor_size() as f64).powf(1.5) * 1e-10;
        self.budget.allow(16 * matrix.factor_size() as u128)?;
        Ok(seconds < self.budget.remaining().as_secs_f64().min(30.0) && matrix.has_factor())
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Cell, Pattern};
    use super::*;
    use crate::budget::Budget;
    use crate::number::RealBall;
    use itertools::iproduct;

    const ROUNDOFF: f64 = f64::EPSILON / 2.0;

    /// The rows, given the columns and the places of the values in each.
    fn pattern<I: IntoIterator<Item = (u32, u32)>>(side: u32, cells: impl Fn(u32) -> I) -> Pattern {
        let mut pattern = Pattern::default();
        (0..side)
            .for_each(|row| pattern.push_row(cells(row).into_iter().map(|(column, value)| Cell { column, value })));
        pattern
    }

    #[test]
    fn terms_that_every_addition_loses_are_allowed_for() {
        // The one entry is 1/2 - tiny - ... - tiny - 1/2, which doubles make 0.
        let (tiny, budget) = (ROUNDOFF / 4.0, Budget::generous());
        let balls = [0.5, -tiny, -0.5].map(RealBall::from_f64);
        for count in [1, 30, 1000] {
            let pattern = pattern(1, |_| [vec![(0, 0)], vec![(0, 1); count], vec![(0, 2)]].concat());
            let (floats, truth) = (Floats::new(&pattern, &balls, &budget), -tiny * count as f64);
            let (below, factorised) = floats.count_below(-1e-30, &[]).unwrap();
            assert_eq!(below, 0);
            let discs = [1.0, 0.5f64.powi(40), 2f64.powi(40)].map(|weight| floats.disc_bound(&[weight], None));
            for bound in discs.into_iter().chain([factorised]) {
                assert!(200.0 * truth < bound && bound <= truth, "{count}: {bound}");
            }
        }
    }

    #[test]
    fn radii_are_allowed_for_at_their_worst() {
        // With every entry at its lower end the lowest eigenvalue is -1/2, and with the middles it is 0.
        let (pattern, budget) = (pattern(8, |_| (0..8).map(|column| (column, 0))), Budget::generous());
        let floats = Floats::new(&pattern, &[RealBall::from_f64(1.0 / 16.0).symmetric()], &budget);
        let (below, bound) = floats.count_below(-1e-9, &[]).unwrap();
        assert!(below == 0 && (-0.6..=-0.5).contains(&bound), "{bound}");
        assert!((-0.6..=-0.5).contains(&floats.disc_bound(&[1.0; 8], None)));
    }

    /// No matrix is known that attains the bound on a factorisation, so the allowance is held against the theorem.
    #[test]
    fn the_allowance_covers_forming_and_factorising() {
        let budget = Budget::generous();
        for (side, copies, level, lift) in iproduct!([1, 2, 60], [1, 50], [-1.0, 0.0, 0.4999], [0.0, 30.0]) {
            let pattern = pattern(side, |row| vec![(row, 0); copies]);
            let floats = Floats::new(&pattern, &[RealBall::from_f64(0.5 / copies as f64)], &budget);
            let (side, lifted) = (f64::from(side), vec![vec![lift; side as usize]; 9]);
            let added = 9.0 * LIFT * lift * lift * side;
            let forming = (copies + lifted.len() + 2) as f64 * (0.5 + f64::abs(level) + added);
            let factorising = (side + 1.0) * (side * (0.5 - level) + added);
            let allowance = (level - floats.count_below(level, &lifted).unwrap().1) / ROUNDOFF;
            let share = allowance / (forming + factorising);
            assert!((1.5..6.0).contains(&share), "{side} {copies} {level} {lift}: {share}");
        }
    }

    #[test]
    fn a_zero_pivot_or_weight_bounds_nothing() {
        let (pattern, budget) = (pattern(50, |row| [(row, 0)]), Budget::generous());
        let floats = Floats::new(&pattern, &[RealBall::from_f64(0.5)], &budget);
        assert_eq!([0.49, 0.5].map(|level| floats.count_below(level, &[]).unwrap().0), [0, 50]);
        assert!([0.0, -1.0, f64::NAN].iter().all(|&y| floats.disc_bound(&[y; 50], None) == f64::NEG_INFINITY));
    }
}
