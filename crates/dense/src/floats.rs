//! Factorisations in doubles. They only guess: whoever needs a bound measures a residual.

use faer::linalg::solvers::DenseSolveCore;
use faer::linalg::triangular_inverse::{invert_unit_lower_triangular, invert_upper_triangular};
use faer::traits::ComplexField;
use faer::{Mat, MatRef, Par, Side};
use num_complex::Complex64;

/// A matrix of complex doubles. The factors of a real one are real where they can be.
#[derive(Clone, Debug)]
pub struct Floats(Mat<Complex64>);

/// Calls a generic function on a matrix of doubles if that is real, and else on one of complex doubles.
macro_rules! narrowest {
    ($floats:expr, $function:ident) => {
        if $floats.is_real() {
            $function(
                Mat::from_fn($floats.rows(), $floats.columns(), |row, column| $floats.at(row, column).re).as_ref(),
            )
        } else {
            $function($floats.0.as_ref())
        }
    };
}

trait Number: ComplexField + Copy + Into<Complex64> {}

impl Number for f64 {}
impl Number for Complex64 {}

/// None if an entry is not finite.
fn finite<T: Number>(matrix: MatRef<T>) -> Option<Floats> {
    let floats = Floats::from_fn(matrix.nrows(), matrix.ncols(), &|row, column| matrix[(row, column)].into());
    let is_finite = floats.entries().all(Complex64::is_finite);
    is_finite.then_some(floats)
}

impl Floats {
    /// The matrix of `entry(row, column)`.
    pub fn from_fn(rows: usize, columns: usize, entry: &dyn Fn(usize, usize) -> Complex64) -> Floats {
        Floats(Mat::from_fn(rows, columns, entry))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.nrows()
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.0.ncols()
    }

    /// One entry.
    pub fn at(&self, row: usize, column: usize) -> Complex64 {
        self.0[(row, column)]
    }

    /// The entries, row by row.
    pub fn entries(&self) -> impl Iterator<Item = Complex64> {
        (0..self.rows()).flat_map(move |row| (0..self.columns()).map(move |column| self.at(row, column)))
    }

    /// Whether every entry is real.
    pub fn is_real(&self) -> bool {
        self.entries().all(|z| z.im == 0.0)
    }

    /// The inverse, unless a pivot is 0.
    pub fn inverse(&self) -> Option<Floats> {
        fn inverse<T: Number>(matrix: MatRef<T>) -> Option<Floats> {
            finite(matrix.partial_piv_lu().inverse().as_ref())
        }
        narrowest!(self, inverse)
    }

    /// An order of the rows and the inverses of L and U, where the rows in that order are `L U`.
    pub fn triangular_inverses(&self) -> Option<(Vec<usize>, [Floats; 2])> {
        fn inverses<T: Number>(matrix: MatRef<T>) -> Option<(Vec<usize>, [Floats; 2])> {
            let (factors, side) = (matrix.partial_piv_lu(), matrix.nrows());
            let (mut lower, mut upper) = (Mat::identity(side, side), Mat::zeros(side, side));
            invert_unit_lower_triangular(lower.as_mut(), factors.L(), Par::Seq);
            invert_upper_triangular(upper.as_mut(), factors.U(), Par::Seq);
            Some((factors.P().arrays().0.to_vec(), [finite(lower.as_ref())?, finite(upper.as_ref())?]))
        }
        narrowest!(self, inverses)
    }

    /// The rising eigenvalues of the Hermitian matrix that has this lower triangle, and its eigenvectors as columns.
    pub fn hermitian_eigenpairs(&self) -> Option<(Vec<f64>, Floats)> {
        fn eigenpairs<T: Number>(matrix: MatRef<T>) -> Option<(Vec<f64>, Floats)> {
            let found = matrix.self_adjoint_eigen(Side::Lower).ok()?;
            Some((found.S().column_vector().iter().map(|&value| value.into().re).collect(), finite(found.U())?))
        }
        narrowest!(self, eigenpairs)
    }

    /// The eigenvectors of any square matrix, as columns of unit length.
    pub fn eigenvectors(&self) -> Option<Floats> {
        let found = self.0.eigen().ok()?;
        let lengths: Vec<f64> = found.U().col_iter().map(|column| column.norm_l2()).collect();
        finite(
            Mat::from_fn(self.rows(), self.rows(), |row, column| found.U()[(row, column)] / lengths[column]).as_ref(),
        )
    }

    /// Q with orthonormal columns and R, whose product is this matrix. Q lacks the directions whose pivots are below
    /// `tolerance` times the first, so it has as many columns as the matrix has rank.
    pub fn orthonormal_factors(&self, tolerance: f64) -> [Floats; 2] {
        let found = self.0.col_piv_qr();
        let (r, places) = (found.thin_R(), found.P().arrays().1);
        let rank = (0..r.nrows()).take_while(|&k| r[(k, k)].norm() > tolerance * r[(0, 0)].norm()).count();
        let unpivoted = Floats::from_fn(rank, self.columns(), &|row, column| r[(row, places[column])]);
        [Floats(found.compute_thin_Q().subcols(0, rank).to_owned()), unpivoted]
    }
}
